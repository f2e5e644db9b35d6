"""Tests of a difference between two sides, each chosen on a third of the photos and run on the rest.

Every third takes its turn at choosing. The p-values are corrected by Bonferroni's rule for all that is tried,
with more of the error budget going to the phrases that were chosen first.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import stats

from eigenphrase.arrays import Indices, Mask, Matrix, Vector
from eigenphrase.phrases.separation import auc

PARTS = 3
TRIED = 20
"""How many phrases each third chooses."""
SMALLEST_P = 1e-300
# The shares of `alpha` for the classifier, for the measurements, and for the phrases of each side.
_WORDLESS_BUDGET, _MEASURED_BUDGET, _SIDE_BUDGET = 0.2, 0.05, 0.375
_EXACT_PAIRS = 600


def turns(parts: Indices) -> Iterator[tuple[Mask, Mask]]:
    """For each third, the rows that choose and those that test."""
    return ((parts == part, parts != part) for part in range(PARTS))


def corrections(budget: float) -> Vector:
    """The factor on each phrase's p-value, by its rank in the choosing, that spends a share of `alpha`."""
    weights = 1 / np.arange(1, TRIED + 1)
    factors: Vector = PARTS * weights.sum() / weights / budget
    return factors


def phrase_p_values(scores: Matrix, shown: Mask, side: Mask, parts: Indices) -> Vector:
    """For each of m phrases, the corrected p-value that it is more in `side`; 1 if it was never chosen.

    A phrase is tested by its (n, m) `scores`, which finds a shift of the whole side, or by the count of
    photos in which it is `shown`, which finds a few strays: whichever did better in the choosing.
    """
    p_values = np.ones(scores.shape[1])
    for choosing, testing in turns(parts):
        promise = _both_tests(scores[choosing], shown[choosing], side[choosing])
        order = np.lexsort((-auc(scores[choosing], side[choosing]), promise.min(axis=0)))
        chosen = order[shown[choosing & side][:, order].any(axis=0)][:TRIED]
        outcomes = _both_tests(scores[testing][:, chosen], shown[testing][:, chosen], side[testing])
        outcome = outcomes[promise[:, chosen].argmin(axis=0), np.arange(len(chosen))]
        p_values[chosen] = np.minimum(p_values[chosen], outcome * corrections(_SIDE_BUDGET)[: len(chosen)])
    return np.maximum(p_values, SMALLEST_P)


def quality_p_values(qualities: Matrix, side: Mask) -> Vector:
    """The same for (n, q) measurements. They are few and fixed, so none is chosen and all the photos test."""
    extreme = qualities > np.quantile(qualities, 0.9, axis=0)
    least = _both_tests(qualities, extreme, side).min(axis=0)
    return np.asarray(np.clip(least * 2 * qualities.shape[1] / _MEASURED_BUDGET, SMALLEST_P, 1))


def wordless_test(photos: Matrix, side: Mask, parts: Indices) -> tuple[float, float, Vector]:
    """Whether a classifier can tell `side` from the rest at all.

    Returns the corrected p-value, the held-out AUC, and how far each photo leans towards `side`.
    """
    p_values, aucs, leaning = [], [], np.zeros(len(photos))
    for choosing, testing in turns(parts):
        scores = _kernel_ridge(photos[choosing], side[choosing], photos[testing])[:, None]
        p_values.append(_rank_test(scores, side[testing])[0])
        aucs.append(auc(scores, side[testing])[0])
        leaning[testing] += scores[:, 0]
    p_value = np.clip(min(p_values) * PARTS / _WORDLESS_BUDGET, SMALLEST_P, 1)
    return float(p_value), float(np.mean(aucs)), leaning


def least_p_value(side: Mask, parts: Indices) -> float:
    """The p-value of a phrase that told the sides apart perfectly: the best that so few photos can give."""
    if not all(side[choosing].any() and not side[choosing].all() for choosing, _ in turns(parts)):
        return 1.0
    orders = max(math.comb(int(testing.sum()), int(side[testing].sum())) for _, testing in turns(parts))
    return min(1.0, 1 / orders * float(corrections(_SIDE_BUDGET)[0]))


def count_test(shown: Mask, side: Mask) -> Vector:
    """Fisher's one-sided p-value, uncorrected, that each of the (n, m) columns is `shown` more in `side`."""
    return np.asarray(
        stats.hypergeom.sf(shown[side].sum(axis=0) - 1, len(side), shown.sum(axis=0), side.sum())
    )


def _both_tests(scores: Matrix, shown: Mask, side: Mask) -> Matrix:
    """(2, m) one-sided p-values: Mann-Whitney's on the scores, and Fisher's on the counts."""
    if not scores.shape[1]:
        return np.ones((2, 0))
    return np.stack([_rank_test(scores, side), count_test(shown, side)])


def _rank_test(scores: Matrix, side: Mask) -> Vector:
    method = "exact" if side.sum() * (~side).sum() <= _EXACT_PAIRS else "asymptotic"
    here, there = scores[side].astype(np.float64), scores[~side].astype(np.float64)
    p_values: Vector = stats.mannwhitneyu(here, there, alternative="greater", method=method).pvalue
    return np.nan_to_num(p_values, nan=1)


def _kernel_ridge(photos: Matrix, side: Mask, others: Matrix) -> Vector:
    """Scores of `others` by a classifier fitted to `photos`. Its kernel sees a change of spread too."""
    width = max(1 - float(np.square(photos.mean(axis=0)).sum()), 1e-6)  # the mean cosine distance
    weights = 0.5 / np.where(side, side.mean(), 1 - side.mean())  # the smaller side weighs as much in all

    # scikit-learn's KernelRidge gives the same, but takes longer to import than `compare` takes to test.
    def kernel(rows: Matrix) -> Matrix:
        return np.asarray(np.exp((rows.astype(float) @ photos.T - 1) / width))  # radial, for unit vectors

    return np.asarray(kernel(others) @ np.linalg.solve(kernel(photos) + np.diag(1 / weights), 2.0 * side - 1))
