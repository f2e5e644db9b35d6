"""Principal phrases: a few true phrases whose scores explain as much of a set as they can."""

from collections.abc import Sequence

import numpy as np

from eigenphrase.arrays import Matrix, Vector

MAX_OVERLAP = 0.6
# A score that the others nearly determine adds only what is left of its noise.
_LEAST_NEW = 0.15
_STARTS, _ROUNDS = 16, 5


def choose_axes(
    covariance: Matrix,
    directions: Matrix,
    trust: Vector,
    terms: Sequence[str],
    k: int,
    fixed: Sequence[int] = (),
    also: Matrix | None = None,
) -> list[int]:
    """Up to `k` of the (m, d) `directions`, the `fixed` ones among them, no two overlapping much.

    Each step takes the phrase whose score explains the most of what is left, weighted by its `trust` from 0
    to 1; then each choice is made again, given the others, until none changes. It tries several starts.
    `also` is the embeddings' (d, t) covariance with other things that are to be explained.
    """
    usable = sorted({*np.flatnonzero(trust).tolist(), *fixed})
    loadings, correlation = _loadings(covariance, directions[usable], also)
    gram, trust, names = loadings @ loadings.T, trust[usable], np.array(terms)[usable]
    kept = [usable.index(column) for column in fixed]

    def worth_beside(others: list[int]) -> Vector:
        known = np.linalg.lstsq(correlation[np.ix_(others, others)], correlation[others])[0]
        left = 1 - (known * correlation[others]).sum(axis=0)
        shared = known * (2 * gram[others] - gram[np.ix_(others, others)] @ known)
        explained = (np.diag(gram) - shared.sum(axis=0)) / np.maximum(left, 1e-9)
        apart = (np.abs(correlation[others]) <= MAX_OVERLAP) & (names[others, None] != names)
        return np.where(apart.all(axis=0) & (left > _LEAST_NEW), explained * trust, 0)

    def settled(chosen: list[int]) -> list[int]:
        for _ in range(_ROUNDS):
            before = list(chosen)
            while len(chosen) < k and (worth := worth_beside(chosen)).any():
                chosen.append(int(worth.argmax()))
            for place in range(len(kept), len(chosen)):
                if (worth := worth_beside(chosen[:place] + chosen[place + 1 :])).any():
                    chosen[place] = int(worth.argmax())
            if chosen == before:
                break
        return chosen

    def total(chosen: list[int]) -> float:
        return float(_shares(loadings[chosen], correlation[np.ix_(chosen, chosen)]) @ trust[chosen])

    first = worth_beside(kept) * (len(kept) < k)
    order = np.argsort(-first, kind="stable")
    one_a_term = order[np.sort(np.unique(names[order], return_index=True)[1])]
    starts = [[*kept, start] for start in one_a_term[:_STARTS].tolist() if first[start] > 0]
    return [usable[place] for place in max(map(settled, starts), key=total, default=kept)]


def explained_variance(covariance: Matrix, directions: Matrix) -> Vector:
    """Each score's share of the total variance; the shares add up to what the scores explain together.

    What correlated scores explain in common is split evenly, by symmetric (Löwdin) orthogonalisation, so
    that no share depends on the order of the phrases.
    """
    shares: Vector = _shares(*_loadings(covariance, directions)) / np.trace(covariance)
    return shares


def unnamed_directions(covariance: Matrix, directions: Matrix) -> tuple[Matrix, Vector]:
    """The strongest directions of what the scores leave unexplained, and their shares of the variance."""
    loadings, correlation = _loadings(covariance, directions)
    values, vectors = np.linalg.eigh(covariance - loadings.T @ np.linalg.pinv(correlation) @ loadings)
    strong = np.flatnonzero(values > 0.06 * np.trace(covariance))[::-1][:3]
    return vectors[:, strong].T, values[strong] / np.trace(covariance)


def _loadings(covariance: Matrix, directions: Matrix, also: Matrix | None = None) -> tuple[Matrix, Matrix]:
    """The standardised scores' (m, d) covariance with the embeddings, and their (m, m) correlation."""
    loadings = directions @ covariance
    deviations = np.sqrt(np.maximum((loadings * directions).sum(axis=1), 1e-20))
    loadings = loadings / deviations[:, None]
    correlation = loadings @ directions.T / deviations
    if also is not None:
        loadings = np.hstack([loadings, directions @ also / deviations[:, None]])
    return loadings, correlation


def _shares(loadings: Matrix, correlation: Matrix) -> Vector:
    values, vectors = np.linalg.eigh(correlation)
    whitening = (vectors * np.where(values > 1e-9, np.maximum(values, 1e-9) ** -0.5, 0)) @ vectors.T
    shares: Vector = ((whitening @ loadings) ** 2).sum(axis=1)
    return shares
