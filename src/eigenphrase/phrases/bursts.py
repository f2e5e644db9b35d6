"""Bursts: copies, crops and repeated shots of one scene, which a significance test must count as one photo.

Merging two unrelated photos costs a test next to nothing, so the embeddings alone decide, and generously.
`auditing.duplicates`, whose findings get photos deleted, checks the pixels too.
"""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from eigenphrase.arrays import Indices, Mask, Matrix

# Distances are one less the cosine. Each limit is a share of the sets' scale, within fixed bounds.
_NEAR, _NEAR_BOUNDS = 0.2, (0.005, 0.06)
_CLUMP, _CLUMP_BOUNDS = 0.5, (0.005, 0.12)
# The mean distance within an ordinary set of one subject.
_VARIED = 0.12
# A clump is isolated if the rest of the set is this many times as far from it as it is wide.
_ISOLATION = 1.5


def find_bursts(photos: Matrix, side: Mask | None, same_above: float | None = None) -> Indices:
    """A number for each of the (n, d) `photos`, shared by near-duplicates whichever side they are on.

    Two photos belong together if a chain of very near ones joins them, or if they lie in a tight clump that
    is far from all else. With `same_above`, only by chains of cosines above that.
    """
    distances = np.maximum(1 - photos @ photos.T, 0)
    if same_above is not None:
        return _components(distances <= 1 - same_above + 1e-5)
    scale = _scale(photos, side)
    clumps = _isolated_clumps(distances, float(np.clip(_CLUMP * scale, *_CLUMP_BOUNDS)))
    return _components((distances <= np.clip(_NEAR * scale, *_NEAR_BOUNDS)) | (clumps[:, None] == clumps))


def _scale(photos: Matrix, side: Mask | None) -> float:
    """The mean distance between two photos of the set, or of its more varied side.

    It is less for sets that hardly vary, as from a fixed camera, where a small distance is a real change.
    """
    sets = [photos] if side is None else [photos[side], photos[~side]]
    typical = max(1 - float((one.mean(axis=0) ** 2).sum()) for one in sets)
    return typical * min(1, typical / _VARIED)


def _isolated_clumps(distances: Matrix, limit: float) -> Indices:
    """Numbers the largest subtrees that are tighter than `limit` and join the rest much higher up."""
    count = len(distances)
    merges = hierarchy.linkage(squareform(distances, checks=False), "average")
    heights = np.concatenate([np.zeros(count), merges[:, 2]])
    clump = np.full(len(heights), -1)
    for node in reversed(range(count, len(heights))):
        for part in merges[node - count, :2].astype(int):
            isolated = heights[part] <= min(limit, heights[node] / _ISOLATION)
            clump[part] = clump[node] if clump[node] >= 0 else part if isolated else -1
    return clump[:count]


def _components(linked: Mask) -> Indices:
    """Connected components by breadth-first search. SciPy's would list a long burst's millions of links."""
    numbers = np.full(len(linked), -1)
    for start in range(len(linked)):
        frontier = np.array([start] if numbers[start] < 0 else [], np.intp)
        while len(frontier):
            numbers[frontier] = start
            frontier = np.flatnonzero(linked[frontier].any(axis=0) & (numbers < 0))
    return np.unique(numbers, return_inverse=True)[1]
