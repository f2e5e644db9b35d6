"""Counting copies and neighbouring video frames once, so that they cannot make a theme or an axis."""

import numpy as np

from eigenphrase.arrays import Indices, Mask, Rows, leaders
from eigenphrase.phrases.sampling import WORKING_SIZE, working_rows

# A copy is nearer to its original than this share of the distance between two different photos of the set.
_NEAR = 0.12
# In a set with few scenes, as from a fixed camera, small differences are all there is to describe.
_ENOUGH = 32
# Below this cosine distance, photos differ by no more than int8 rounding makes them.
_ROUNDING = 0.004
_PAIRS_OF = 300


def distinct_rows(embeddings: Rows, size: int = WORKING_SIZE) -> tuple[Indices, float]:
    """Up to `size` rows of which none is a copy of another, and the cosine distance that makes a copy.

    Unlike `bursts`, this follows no chains: a video that drifts gives one frame for each new view.
    """
    rows = working_rows(embeddings, size)
    photos = embeddings[rows]
    distances = 1 - photos @ photos.T
    # A high quantile, since in a set full of copies most pairs may be copies too.
    limit = max(_NEAR * float(np.quantile(distances[:_PAIRS_OF, :_PAIRS_OF], 0.75)), _ROUNDING)
    while len(kept := _leaders(distances < limit)) < min(_ENOUGH, len(rows) // 2) and limit > _ROUNDING:
        limit = max(limit / 2, _ROUNDING)
    return rows[kept], limit


def highest_distinct(order: Indices, embeddings: Rows, count: int, limit: float) -> Indices:
    """The first `count` rows of `order`, passing over copies of those before while there are others."""
    for reach in (4 * count, len(order)):  # the first few nearly always do
        photos = embeddings[order[:reach]]
        if len(kept := _leaders(1 - photos @ photos.T < limit)[:count]) == count:
            break
    return order[np.sort(np.append(kept, np.setdiff1d(np.arange(len(order)), kept)[: count - len(kept)]))]


def _leaders(near: Mask) -> Indices:
    """The rows that are not `near` any earlier row that was kept."""
    return np.unique(leaders(near))
