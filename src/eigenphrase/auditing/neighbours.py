"""Nearest neighbours in a whitened space, where what a whole set has in common counts for little."""

import numpy as np

from eigenphrase.arrays import Indices, Matrix, Rows, Vector, unit
from eigenphrase.progress import track

DIMENSIONS = 128
EXACT_UP_TO = 8000
"""Among more rows than this, the search is approximate."""
_FITTED_ON = 8000
# An inverted file with lists of a fixed length costs about the same for each row, however many there are.
_LIST_LENGTH, _LISTS_SEARCHED, _TRAINING_ROWS_A_LIST = 400, 5, 20
_BATCH = 32_768


def spread_rows(count: int, most: int) -> Indices:
    """A seeded sample of at most `most` of `count` rows, in order."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))


def whiten(vectors: Rows, rows: Indices) -> Matrix:
    """The `rows` as unit vectors of up to `DIMENSIONS` principal components with nearly even variances.

    Evening them out fully would make a few photos all equally far apart, so the weak components stay weak.
    """
    sample = vectors[rows[spread_rows(len(rows), _FITTED_ON)]]
    mean = sample.mean(axis=0)
    variances, components = np.linalg.eigh((sample - mean).T @ (sample - mean) / len(sample))
    variances, components = variances[-DIMENSIONS:].clip(min=0), components[:, -DIMENSIONS:]
    basis = (components / np.sqrt(variances + variances.mean() + 1e-9)).astype(np.float32)
    whitened = np.empty((len(rows), basis.shape[1]), np.float32)
    for start in range(0, len(rows), 8192):
        whitened[start : start + 8192] = unit((vectors[rows[start : start + 8192]] - mean) @ basis)
    return whitened


def nearest(queries: Matrix, among: Matrix, k: int) -> tuple[Matrix, Indices]:
    """The cosines and rows of each query's `k` nearest, in order; row -1 where none was found."""
    k = min(k, len(among))
    if len(among) > EXACT_UP_TO:
        return _approximately(queries, among, k)
    cosines, rows = np.empty((len(queries), k), np.float32), np.empty((len(queries), k), np.intp)
    for start in range(0, len(queries), 1024):
        block = queries[start : start + 1024] @ among.T
        best = np.argpartition(block, -k, axis=1)[:, -k:]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(block, best, axis=1), axis=1), axis=1)
        cosines[start : start + 1024], rows[start : start + 1024] = np.take_along_axis(block, best, 1), best
    return cosines, rows


def nearest_others(points: Matrix, k: int) -> tuple[Matrix, Indices]:
    """`nearest` within one set, where no row is its own neighbour."""
    cosines, rows = nearest(points, points, k + 1)
    others = rows != np.arange(len(rows))[:, None]
    others[others.all(axis=1), -1] = False
    return cosines[others].reshape(len(rows), -1), rows[others].reshape(len(rows), -1)


def pair_cosines(points: Rows, pairs: Indices) -> Vector:
    """The cosine of each of (p, 2) `pairs` of rows."""
    blocks = (pairs[start : start + 8192] for start in range(0, len(pairs), 8192))
    return np.concatenate([np.zeros(0), *(np.vecdot(points[b[:, 0]], points[b[:, 1]]) for b in blocks)])


def _approximately(queries: Matrix, among: Matrix, k: int) -> tuple[Matrix, Indices]:
    import faiss

    width, lists = among.shape[1], len(among) // _LIST_LENGTH
    centres = faiss.IndexFlatIP(width)
    index = faiss.IndexIVFFlat(centres, width, lists, faiss.METRIC_INNER_PRODUCT)
    index.cp.niter, index.cp.min_points_per_centroid, index.cp.spherical = 5, 1, True
    index.nprobe = _LISTS_SEARCHED
    index.train(among[spread_rows(len(among), lists * _TRAINING_ROWS_A_LIST)])
    index.add(among)
    # Queries that search the same lists go together, so that those stay in the processor's cache.
    closeness, searched = centres.search(queries, _LISTS_SEARCHED)
    order = np.argsort(searched[:, 0], kind="stable")
    cosines, rows = np.empty((len(queries), k), np.float32), np.empty((len(queries), k), np.intp)
    starts = range(0, len(queries), _BATCH)
    for start in track(starts, "Finding neighbours", len(starts)):
        batch = order[start : start + _BATCH]
        cosines[batch], rows[batch] = index.search_preassigned(
            queries[batch], k, searched[batch], closeness[batch]
        )
    return cosines.clip(min=-1), rows
