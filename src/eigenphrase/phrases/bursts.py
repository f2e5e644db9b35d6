"""Bursts: copies, crops and repeated shots of one scene, which a significance test must count as one photo.

Merging two unrelated photos costs a test next to nothing, so the embeddings alone decide, and generously.
`auditing.duplicates`, whose findings get photos deleted, checks the pixels too.
"""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from eigenphrase.arrays import Indices, Mask, Matrix

# Distances are one less the cosine. The limits are shares of the mean distance within the set.
_NEAR, _CLUMP = 0.12, 0.5
# Rounding in an 8-bit encoder moves a vector about this far, so nearer photos cannot be told apart.
_ROUNDING = 0.005
_FEWEST = 8
"""About how many bursts a side needs to be tested."""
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
    sides = [np.ones(len(photos), bool)] if side is None else [side, ~side]
    merges = hierarchy.linkage(squareform(distances, checks=False), "average")
    # A long burst makes its own side seem less varied than it is, so the more varied side sets the scale.
    # But by the scale of everyday photos all X-rays are one burst, and then theirs must serve.
    least, most = np.quantile([1 - np.square(photos[one].mean(axis=0)).sum() for one in sides], (0, 1))
    # In a set of a few broad kinds, such as day and night, a whole kind may pass for a clump.
    for scale, clump in dict.fromkeys([(most, _CLUMP), (least, _CLUMP), (least, _CLUMP / 2)]):
        clumps = _isolated_clumps(merges, clump * scale)
        bursts = _components((distances <= max(_NEAR * scale, _ROUNDING)) | (clumps[:, None] == clumps))
        if all(len(np.unique(bursts[one])) >= _FEWEST for one in sides):
            break
    return bursts


def _isolated_clumps(merges: Matrix, limit: float) -> Indices:
    """Numbers the largest subtrees that are tighter than `limit` and join the rest much higher up."""
    count = len(merges) + 1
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
