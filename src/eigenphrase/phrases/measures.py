"""How well a few score columns stand for a set of embeddings."""

import numpy as np

from eigenphrase.arrays import Matrix, Rows, Vector, chunks


def mean_and_covariance(embeddings: Rows) -> tuple[Vector, Matrix]:
    """The (d,) mean and (d, d) covariance of (n, d) rows, in one pass and in float64."""
    origin = embeddings[:1024].mean(axis=0)  # sums about a rough mean keep float32 products exact enough
    total, products = np.zeros(len(origin)), np.zeros((len(origin), len(origin)))
    for chunk in chunks(embeddings):
        shifted = chunk - origin
        total += shifted.sum(axis=0, dtype=np.float64)
        products += shifted.T @ shifted
    shift = total / len(embeddings)
    return origin + shift, products / len(embeddings) - np.outer(shift, shift)


def pca_share(embeddings: Matrix, scores: Matrix, components: int | None = None) -> float:
    """Variance that `scores` (n, k) explain jointly, relative to principal `components` (k by default)."""
    centred, columns = embeddings - embeddings.mean(axis=0), scores - scores.mean(axis=0)
    fitted = columns @ np.linalg.lstsq(columns, centred)[0]
    principal = np.linalg.svd(centred, compute_uv=False)[: components or scores.shape[1]]
    return float((fitted**2).sum() / (principal**2).sum())


def overlap(scores: Matrix) -> float:
    """The largest absolute correlation between two of the (n, k) score columns."""
    return float(np.abs(np.triu(np.corrcoef(scores.T), 1)).max()) if scores.shape[1] > 1 else 0.0


def variance_score(embeddings: Matrix, phrases: Matrix) -> float:
    """Textual-PCA's Eq. 3: the mean variance of the photos' similarity to each of the (k, d) `phrases`."""
    return float((embeddings @ phrases.T).var(axis=0).mean())
