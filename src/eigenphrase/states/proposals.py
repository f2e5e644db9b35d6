"""Which frames to ask about first, before any has a label."""

import numpy as np

from eigenphrase.arrays import Indices, Matrix

_TYPICAL = 0.8


def propose_groups(vectors: Matrix, groups: int, each: int) -> list[Indices]:
    """Up to `groups` unlike groups of the (n, d) frames, the largest first, with up to `each` rows of each.

    The rows are spread over time. A group's least typical frames are left out: they are often halfway between
    two states, and the user is to give the whole group one label.
    """
    from scipy.cluster.hierarchy import fcluster, ward

    numbers = fcluster(ward(vectors), groups, "maxclust") if len(vectors) > 1 else np.ones(len(vectors), int)
    proposed = []
    for rows in sorted((np.flatnonzero(numbers == n) for n in np.unique(numbers)), key=len, reverse=True):
        by_typicality = rows[np.argsort(-vectors[rows] @ vectors[rows].mean(axis=0), kind="stable")]
        typical = np.sort(by_typicality[: max(each, round(_TYPICAL * len(rows)))])
        proposed.append(typical[np.unique(np.linspace(0, len(typical) - 1, each).round().astype(int))])
    return proposed
