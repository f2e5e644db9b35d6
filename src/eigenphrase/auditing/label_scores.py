"""How well each label fits each photo, by ridge regressions that have not seen that photo's own label."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from eigenphrase.arrays import Indices, Matrix, Rows, Vector, chunks
from eigenphrase.auditing.neighbours import spread_rows

KERNEL_UP_TO = 2500
"""Beyond this many photos the regression is linear, so that its cost is too."""
CANDIDATES = 8
_PENALTIES = (0.1, 1.0)
_COMPONENTS, _CHUNK = 256, 8192


@dataclass(frozen=True, eq=False)
class Ridge:
    """The eigenvectors (n, r) and eigenvalues of the photos' kernel, which serve any targets and penalty."""

    basis: Matrix
    spectrum: Vector

    @classmethod
    def of(cls, vectors: Rows) -> "Ridge":
        sample = vectors[spread_rows(len(vectors), 4 * KERNEL_UP_TO)]
        mean = sample.mean(axis=0)
        centred = (sample - mean) / np.sqrt(sample.var(axis=0).sum() + 1e-12)
        if len(vectors) <= KERNEL_UP_TO:
            products = centred @ centred.T
            lengths = np.diag(products)
            spectrum, basis = np.linalg.eigh(np.exp(products - (lengths[:, None] + lengths) / 2))
            return cls(basis, spectrum.clip(min=0))
        axes = np.linalg.eigh(centred.T @ centred)[1][:, -_COMPONENTS:] / np.sqrt(sample.var(axis=0).sum())
        basis = np.empty((len(vectors), axes.shape[1]), np.float32)
        for start, chunk in zip(range(0, len(vectors), _CHUNK), chunks(vectors, _CHUNK), strict=True):
            basis[start : start + _CHUNK] = (chunk - mean) @ axes
        spectrum, turn = np.linalg.eigh(basis.T @ basis)
        for chunk in chunks(basis, _CHUNK):
            chunk[:] = chunk @ (turn / np.sqrt(spectrum.clip(min=1e-3)))
        return cls(basis, spectrum.clip(min=0))


def label_scores(
    vectors: Rows, ridge: Ridge, targets: sparse.csr_array, given: sparse.csr_array, names: Matrix | None
) -> tuple[Indices, Matrix]:
    """Each photo's likeliest labels (n, c), among them all that it was `given`, and (s, n, c) scores of them.

    `targets` (n, labels) are what the regressions learn. `names` are the text vectors of the labels.
    """
    shares = np.asarray(targets.mean(axis=0), np.float32)
    loadings = (targets.T @ ridge.basis).T - np.outer(ridge.basis.sum(axis=0), shares)
    mean = vectors[spread_rows(len(vectors), _CHUNK)].mean(axis=0)
    candidates, scores = [], []
    for start in range(0, len(vectors), _CHUNK):
        part = slice(start, start + _CHUNK)
        basis, own, every = ridge.basis[part], targets[part].toarray() - shares, []
        for penalty in _PENALTIES:
            kept = ridge.spectrum / (ridge.spectrum + penalty)
            leverage = (basis**2 @ kept)[:, None]
            every.append((basis @ (kept[:, None] * loadings) - leverage * own) / (1 - leverage))
        # A regression gives a rare label low scores everywhere, which would make all its photos look wrong.
        every.append(every[-1] / np.sqrt(shares + 1e-9))
        if names is not None:
            every.append((vectors[part] - mean) @ names.T)
        merit = np.where(given[part].toarray() > 0, np.inf, every[len(_PENALTIES)])
        best = np.argpartition(merit, -(count := min(CANDIDATES, len(shares))), axis=1)[:, -count:]
        candidates.append(best)
        scores.append(np.stack([np.take_along_axis(one, best, axis=1) for one in every]))
    stacked = np.concatenate(scores, axis=1)
    stacked -= stacked.mean(axis=2, keepdims=True)
    return np.concatenate(candidates), stacked / (stacked.std(axis=(1, 2), keepdims=True) + 1e-9)
