"""Choosing among several states: a learner's scores, the nearest examples, and the pixels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenphrase.arrays import Indices, Mask, Matrix, Vector
from eigenphrase.encoders.features import Features
from eigenphrase.states.confidence import Evidence, Weights
from eigenphrase.states.methods import Baseline
from eigenphrase.states.novelty import combined, unexplained
from eigenphrase.states.scorer import Scorer
from eigenphrase.states.similarity import Neighbours, appearances, patterns
from eigenphrase.states.verdicts import Verdicts, ruling_out

# Cosine distances under this are rounding, or the noise of the model's 8-bit arithmetic.
LEAST_DISTANCE = 1e-3


@dataclass(frozen=True, eq=False)
class StateJudge:
    kind: str | None
    """The kind of features that it takes; None for plain embeddings."""
    scorer: Scorer | Baseline
    name_trust: float
    """From 0 to 1. The more the states' names explain, the less a single near example counts."""
    by_appearance: Neighbours
    by_pixels: Neighbours | None
    pixel_skill: float
    """From 0 to 1: how much better than chance the pixels alone told held-out examples apart."""
    usual_distance: float
    """The median cosine distance from an example to the nearest other."""
    novelty_limit: float
    weights: Weights
    pixel_limit: float | None = None
    """Like `novelty_limit`, which is for the appearance."""

    def __call__(self, rows: Matrix, possible: Mask | None = None) -> Verdicts:
        evidence, novelty = self.examine(rows)
        probabilities = self.weights.probabilities(evidence, ruling_out(possible, evidence.votes.shape[2]))
        return Verdicts(probabilities, novelty <= 1, novelty)

    def examine(self, rows: Matrix) -> tuple[Evidence, Vector]:
        """The evidence, and the novelty."""
        photos = Features.split(rows, self.kind)
        (scores, cosines), correlations = self._by_appearance(photos), None
        novelty = unexplained(cosines) / self.novelty_limit
        if self.by_pixels and photos.thumbnails is not None:
            correlations = self.by_pixels(patterns(photos.thumbnails))
            if self.pixel_limit:
                novelty = combined(novelty, unexplained(correlations) / self.pixel_limit)
        return self.evidence(scores, cosines, correlations), novelty

    def _by_appearance(self, photos: Features) -> tuple[Matrix, Matrix]:
        """The learner's scores, and the cosine to each state's nearest example."""
        if not (scorer := self._sharing_scorer):
            return self.scorer(photos.appearance), self.by_appearance(appearances(photos))
        scores, cosines = scorer.with_cosines(photos.embeddings, self.by_appearance.points)
        return scores, self.by_appearance.by_state(cosines)

    @cached_property
    def _sharing_scorer(self) -> Scorer | None:
        """The scorer, if its product with the examples serves both: that is most of the work."""
        if self.kind or not isinstance(self.scorer, Scorer):
            return None
        return self.scorer if self.scorer.rests_on(self.by_appearance.points) else None

    def evidence(self, scores: Matrix, cosines: Matrix, correlations: Matrix | None) -> Evidence:
        distances = np.maximum(1 - cosines, LEAST_DISTANCE)
        closeness = -np.log(distances) * (1 - self.name_trust)
        pixels = np.zeros_like(scores) if correlations is None else correlations * self.pixel_skill**2
        excess = np.log(np.maximum(distances.min(axis=1) / self.usual_distance, 1))
        counts = np.bincount(self.by_appearance.labels)
        return Evidence(np.stack([scores, closeness, pixels]), excess, distances, counts)


def skill(held_out: Matrix, labels: Indices) -> float:
    """Cohen's kappa of the nearest example's state, from `Neighbours.held_out`.

    Two imaginary examples of middling skill are added, since few real ones can all be right by luck.
    """
    chance, is_testable = 1 / held_out.shape[1], np.bincount(labels)[labels] > 1
    hits = (held_out.argmax(axis=1) == labels)[is_testable]
    return max(float((np.sum(hits - chance) / (1 - chance) + 2 * chance) / (len(hits) + 2)), 0)
