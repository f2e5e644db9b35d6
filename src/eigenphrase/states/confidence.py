"""From the evidence about a photo to each state's probability.

`python -m scripts.fit_confidence` fits the weights, on the tuning tasks of docs/figures/states.md.
"""

from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Indices, Matrix, Vector, softmax

# A lead in log odds beyond this says no more.
_CLEAR_LEAD = 12
_UNTESTED_ODDS = 4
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
    """Of `signs`, in a logistic regression that says how often such a choice is right."""

    def among_known(self, evidence: Evidence, ruled_out: Vector | float = 0) -> Matrix:
        """(n, states), supposing that each photo is in one of the states."""
        return softmax(np.tensordot(self.votes, evidence.votes, 1) + ruled_out)

    def probabilities(self, evidence: Evidence, ruled_out: Vector) -> Matrix:
        """`among_known`, drawn towards even odds, since a photo may be in a state that was never taught."""
        known = self.among_known(evidence, ruled_out)
        even, top = softmax(ruled_out), known.max(axis=1)
        right = 1 / (1 + np.exp(-signs(top, evidence) @ self.signs))
        right = np.minimum(right, _ceiling(known.argmax(axis=1), evidence))
        # A tenth is always kept, so that the states stay in their order.
        kept = np.clip((right - even.max()) / np.maximum(top - even.max(), _TINY), 0.1, 1)[:, None]
        return np.asarray(kept * known + (1 - kept) * even)


def signs(top: Vector, evidence: Evidence) -> Matrix:
    """(n, 4), from the probability of each photo's likeliest state."""
    lead = np.minimum(np.log(top / np.maximum(1 - top, _TINY)), _CLEAR_LEAD)
    scarcity = np.mean(1 / evidence.counts)
    return np.stack(np.broadcast_arrays(lead, evidence.excess_distance, scarcity, 1), axis=1)


def _ceiling(best: Indices, evidence: Evidence) -> Vector:
    """A state with one example was never tested. Only a photo far nearer to it than to any other is sure."""
    is_best = np.arange(len(evidence.counts)) == best[:, None]
    rival = np.where(is_best, np.inf, evidence.distances).min(axis=1)
    odds = _UNTESTED_ODDS * np.maximum(rival / evidence.distances[is_best], 1)
    return np.where(evidence.counts[best] > 1, 1, odds / (1 + odds))


WITH_PIXELS = Weights(votes=(0.58, 3.18, 17.74), signs=(0.63, -0.13, -0.31, 0.16))
EMBEDDINGS_ALONE = Weights(votes=(0.55, 2.06, 0.0), signs=(0.71, -0.13, -0.41, 0.19))
# BVM and the baselines choose by their own scores, as published.
LEARNER_ALONE = Weights(votes=(1.0, 0.0, 0.0), signs=EMBEDDINGS_ALONE.signs)
