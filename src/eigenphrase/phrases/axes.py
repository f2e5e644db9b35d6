"""Principal phrases: a few true phrases whose scores explain as much of a set as they can."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg

from eigenphrase.arrays import Matrix, Vector

MAX_OVERLAP = 0.6
# Of red, yellow and blue houses, two colours nearly determine the third, which is still worth saying.
_LEAST_NEW = 0.002
_STARTS, _ROUNDS = 8, 5
# An unnamed direction is strong if it holds this share of the variance.
_STRONG, _MOST_UNNAMED = 0.05, 3
_RIDGE = 0.1


def choose_axes(
    photos: Matrix, scores: Matrix, weights: Vector, terms: Sequence[str], k: int, fixed: Sequence[int] = ()
) -> list[int]:
    """Up to `k` of the (n, m) `scores` of (n, d) `photos`, the `fixed` among them, no two overlapping much.

    Each step takes the score that explains the most of what is left, times its weight from 0 to 1; then each
    choice is made again, given the others, until none changes. It tries several starts.
    """
    usable = sorted({*np.flatnonzero(weights).tolist(), *fixed})
    loadings, correlation = _loadings(photos, scores[:, usable])
    gram, weights, names = loadings @ loadings.T, weights[usable], np.array(terms)[usable]
    clash = (np.abs(correlation) > MAX_OVERLAP) | (names[:, None] == names)
    kept, known_worth = [usable.index(column) for column in fixed], dict[frozenset[int], Vector]()

    def worth_beside(others: list[int]) -> Vector:
        if (key := frozenset(others)) not in known_worth:
            related = correlation[others]
            known = np.linalg.solve(related[:, others] + 1e-9 * np.eye(len(others)), related)
            left = 1 - (known * related).sum(axis=0)
            shared = known * (2 * gram[others] - gram[others][:, others] @ known)
            explained = (gram.diagonal() - shared.sum(axis=0)) / np.maximum(left, 1e-9)
            known_worth[key] = explained * weights * (~clash[others].any(axis=0) & (left > _LEAST_NEW))
        return known_worth[key]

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
        return float(_shares(loadings[chosen], correlation[np.ix_(chosen, chosen)]) @ weights[chosen])

    first = worth_beside(kept) * (len(kept) < k)
    starts = [
        [*kept, start] for start in np.argsort(-first, kind="stable")[:_STARTS].tolist() if first[start] > 0
    ]
    return [usable[place] for place in max(map(settled, starts), key=total, default=kept)]


def explained_variance(photos: Matrix, scores: Matrix, first: Sequence[int] = ()) -> Vector:
    """Each score's share of the total variance; the shares add up to what the scores explain together.

    What correlated scores explain in common goes to those in `first`. Otherwise it is split evenly, by
    symmetric (Löwdin) orthogonalisation, so that no share depends on the order of the phrases.
    """
    shares, ahead = np.zeros(scores.shape[1]), np.isin(np.arange(scores.shape[1]), first)
    shares[ahead] = _shares(*_loadings(photos, scores[:, ahead]))
    shares[~ahead] = _shares(*_loadings(photos, _residuals(scores[:, ~ahead], scores[:, ahead])))
    return shares / float(photos.var(axis=0, dtype=np.float64).sum())


def unnamed_directions(photos: Matrix, scores: Matrix) -> tuple[Matrix, Vector]:
    """The strong principal components of what `scores` leave unexplained, and their shares of the variance.

    Each (d,) direction gives the component from a photo's embedding alone, so that new photos can be scored.
    """
    left = _residuals(photos, scores).astype(np.float32)
    gram = left @ left.T if len(left) < left.shape[1] else left.T @ left
    values, vectors = linalg.eigh(gram, subset_by_index=(max(len(gram) - _MOST_UNNAMED, 0), len(gram) - 1))
    shares = values[::-1] / (len(photos) * photos.var(axis=0).sum())
    # The first components of a few photos are large by chance: this is the Marchenko-Pastur edge.
    by_chance = (len(photos) ** -0.5 + left.shape[1] ** -0.5) ** 2
    strong = shares >= max(_STRONG, 2 * by_chance)
    components = (vectors if len(left) < left.shape[1] else left @ vectors)[:, ::-1][:, strong]
    components *= np.where((components**3).sum(axis=0) < 0, -1, 1)  # the longer tail is the high end
    centred = photos - photos.mean(axis=0)
    products = centred.T @ centred
    ridge = _RIDGE * products.diagonal().mean() * np.eye(len(products), dtype=products.dtype)
    return linalg.solve(products + ridge, centred.T @ components, assume_a="pos").T, shares[strong]


def _residuals(values: Matrix, scores: Matrix) -> Matrix:
    """What is left of (n, j) `values` after regression on (n, k) `scores`."""
    centred, columns = values - values.mean(axis=0), scores - scores.mean(axis=0)
    left: Matrix = centred - columns @ (np.linalg.pinv(columns) @ centred)
    return left


def _loadings(photos: Matrix, scores: Matrix) -> tuple[Matrix, Matrix]:
    """The standardised scores' (m, d) covariance with the embeddings, and their (m, m) correlation."""
    centred = (scores - scores.mean(axis=0)).astype(np.float64)
    standard = centred / np.maximum(centred.std(axis=0), 1e-6)
    return standard.T @ (photos - photos.mean(axis=0)) / len(photos), standard.T @ standard / len(photos)


def _shares(loadings: Matrix, correlation: Matrix) -> Vector:
    values, vectors = np.linalg.eigh(correlation)
    whitening = (vectors * np.where(values > 1e-9, np.maximum(values, 1e-9) ** -0.5, 0)) @ vectors.T
    shares: Vector = ((whitening @ loadings) ** 2).sum(axis=1)
    return shares
