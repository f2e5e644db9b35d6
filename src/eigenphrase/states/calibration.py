"""From scores to probabilities that come true as often as they say."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from eigenphrase.arrays import Indices, Matrix


def places_in_state(labels: Indices) -> Indices:
    """0 for the first example of each state, 1 for the second, and so on; -1 for a state's only example."""
    order, counts = np.argsort(labels, kind="stable"), np.bincount(labels)
    places = np.empty_like(order)
    places[order] = np.arange(len(labels)) - (np.cumsum(counts) - counts)[labels[order]]
    return np.where(counts[labels] > 1, places, -1)


def balanced_rows(labels: Indices, most: int) -> Indices:
    """At most `most` rows, drawn evenly from the states."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    return np.sort(shuffled[np.argsort(places_in_state(labels[shuffled]), kind="stable")[:most]])


def inverse_temperature(held_out: Matrix, labels: Indices, expected: float, width: float) -> float:
    """The factor on the scores whose softmax best predicts held-out examples, with the states weighted alike.

    Rows of NaN were never held out. A log-normal prior about `expected`, of this `width`, decides where
    few were, and keeps the factor finite where all were right.
    """
    scored = ~np.isnan(held_out[:, 0])
    if not scored.any():
        return expected
    scores, truth = held_out[scored], labels[scored]
    weights = 1 / np.bincount(truth)[truth]
    # Scaled to sum to the effective sample size, which is small if one state has very few examples.
    weights *= weights.sum() / np.sum(weights**2)

    def cost(shift: float) -> float:
        fit = log_softmax(scores * (expected * np.exp(shift)), axis=1)[np.arange(len(truth)), truth]
        return float((shift / width) ** 2 / 2 - weights @ fit)

    return float(expected * np.exp(minimize_scalar(cost, bounds=(-12, 6), options={"xatol": 1e-3}).x))
