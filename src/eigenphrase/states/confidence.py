"""From the evidence about a photo to each state's probability.

`python -m scripts.fit_confidence` fits the weights, on the tuning tasks of docs/figures/states.md.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenphrase.arrays import Indices, Matrix, Vector, sigmoid, softmax

# A lead in log odds beyond this says no more.
_CLEAR_LEAD = 12
_UNTESTED_ODDS = 4
SURE = 0.9
# Answers that may not be called sure keep this much of their distance from it, and so their order.
_KEPT_APART = 0.1
# The standard deviation of the prior on how much easier one task is than another, in log odds.
_TASK_SPREAD, _STEPS = 0.4, 12
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Evidence:
    """About n photos."""

    votes: Matrix
    """(3, n, states): the learner's scores, closeness in appearance, and closeness in pixels."""
    excess_distance: Vector
    """The logarithm of how many times further from the examples a photo is than they are from one another."""
    distances: Matrix
    """(n, states): the cosine distance to each state's nearest example."""
    counts: Indices
    """(states,): of distinct examples."""


@dataclass(frozen=True)
class Weights:
    votes: tuple[float, ...]
    """Of `Evidence.votes`, in a softmax that chooses the state."""
    signs: tuple[float, ...]
    """Of `signs`, in a logistic regression that says how often such a choice is right, where some photos are
    in a state that was never taught. It decides which answers are `SURE`."""
    signs_if_taught: tuple[float, ...] = ()
    """The same for photos in one of the states, which gives the others' confidence. Version 2 has none."""

    def among_known(self, evidence: Evidence, ruled_out: Vector | float = 0) -> Matrix:
        """(n, states), supposing that each photo is in one of the states."""
        return softmax(np.tensordot(self.votes, evidence.votes, 1) + ruled_out)

    def probabilities(self, evidence: Evidence, ruled_out: Vector) -> Matrix:
        """`among_known`, flattened or sharpened until the likeliest state has its chance of being right."""
        known = self.among_known(evidence, ruled_out)
        top, even = known.max(axis=1), np.broadcast_to(softmax(ruled_out), known.shape)
        found = signs(top, evidence)
        right = np.minimum(sigmoid(found[:, : len(self.signs)] @ self.signs), top)
        if self.signs_if_taught:
            allowed = np.maximum(right, SURE - _KEPT_APART * (SURE - right))
            right = np.minimum(sigmoid(found @ self.signs_if_taught), allowed)
        right = np.minimum(right, _ceiling(known.argmax(axis=1), evidence))
        # A tenth is always kept, so that the states stay in their order.
        flattened = _towards(even, known, right, least=0.1)
        return _towards(flattened, known**2 / np.sum(known**2, axis=1, keepdims=True), right)

    def for_task(self, held_out: Evidence, labels: Indices) -> Self:
        """With the odds moved towards how the task's own examples fared. Rows of NaN were never held out."""
        known = self.among_known(held_out)
        tested = ~np.isnan(known[:, 0])
        log_odds = (signs(known.max(axis=1), held_out) @ self.signs_if_taught)[tested]
        hits, shift = np.sum((known.argmax(axis=1) == labels)[tested]), 0.0
        for _ in range(_STEPS):  # Newton's method, in short steps since it overshoots where the odds are long
            expected = sigmoid(log_odds + shift)
            slope = hits - expected.sum() - shift / _TASK_SPREAD**2
            shift += float(np.clip(slope / (expected @ (1 - expected) + _TASK_SPREAD**-2), -0.5, 0.5))
        *others, constant, last = self.signs_if_taught
        return replace(self, signs_if_taught=(*others, constant + shift, last))


def signs(top: Vector, evidence: Evidence) -> Matrix:
    """(n, 5), from the probability of each photo's likeliest state."""
    lead = np.minimum(np.log(top / np.maximum(1 - top, _TINY)), _CLEAR_LEAD)
    scarcity = np.mean(1 / evidence.counts)
    return np.stack(np.broadcast_arrays(lead, evidence.excess_distance, scarcity, 1, lead * scarcity), axis=1)


def _towards(flat: Matrix, sharp: Matrix, top: Vector, least: float = 0) -> Matrix:
    """The blend of two sets of probabilities whose highest is nearest to `top`."""
    start, end = flat.max(axis=1), sharp.max(axis=1)
    share = np.clip((top - start) / np.maximum(end - start, _TINY), least, 1)[:, None]
    return np.asarray(share * sharp + (1 - share) * flat)


def _ceiling(best: Indices, evidence: Evidence) -> Vector:
    """A state with one example was never tested. Only a photo far nearer to it than to any other is sure."""
    is_best = np.arange(len(evidence.counts)) == best[:, None]
    rival = np.where(is_best, np.inf, evidence.distances).min(axis=1)
    odds = _UNTESTED_ODDS * np.maximum(rival / evidence.distances[is_best], 1)
    return np.where(evidence.counts[best] > 1, 1, odds / (1 + odds))


WITH_PIXELS = Weights(
    votes=(0.59, 3.11, 19.04),
    signs=(0.61, -0.27, -0.31, 0.16),
    signs_if_taught=(1.01, -0.16, -0.06, 0.33, -0.53),
)
EMBEDDINGS_ALONE = Weights(
    votes=(0.56, 1.95, 0.0),
    signs=(0.69, -0.18, -0.46, 0.21),
    signs_if_taught=(1.1, -0.23, -0.09, 0.32, -0.62),
)
# BVM and the baselines choose by their own scores, as published.
LEARNER_ALONE = replace(EMBEDDINGS_ALONE, votes=(1.0, 0.0, 0.0))
