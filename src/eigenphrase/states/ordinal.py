"""States that follow one another: every example also says something about how far along a photo is."""

from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Indices, Matrix, Vector
from eigenphrase.states.kernel_ridge import KernelRidge


@dataclass(frozen=True, eq=False)
class Progress:
    """Each state's log-likelihood, given a photo's place in the order as a regression estimates it."""

    dual_coefficients: Matrix
    """(landmarks, states)"""
    bias: Vector
    held_out: Matrix
    """(n, states); NaN for the only example of a state."""


def fit_progress(
    ridge: KernelRidge, places: Vector, labels: Indices, folds: Indices, noise: float
) -> Progress | None:
    """`places` is each state's place in the order. None unless held-out examples follow it."""
    centred = places - places.mean()
    targets, known = centred[labels, None], folds >= 0
    if len(set(labels[known])) < 2:
        return None
    estimates = targets - ridge.held_out_errors(targets, noise, folds)
    slope, intercept = np.polyfit(targets[known, 0], estimates[known, 0], 1)
    if slope <= 0:
        return None
    expected = slope * centred + intercept
    # As if one more example had missed by a whole step, so that a lucky few do not make it sure.
    variance = (np.sum((estimates[known, 0] - expected[labels[known]]) ** 2) + slope**2) / known.sum()
    weights, bias = expected / variance, -(expected**2) / (2 * variance)
    return Progress(ridge.dual_coefficients(targets, noise) * weights, bias, estimates * weights + bias)
