"""Learnt states: the examples, their scorers, and how they fared when held out."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Indices, Mask, Matrix, Vector, softmax
from eigenphrase.encoders.detail import with_detail
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import ModelLike
from eigenphrase.encoders.protocol import Backbone, Encoder
from eigenphrase.errors import InputError
from eigenphrase.media.region import Region
from eigenphrase.states.methods import Baseline
from eigenphrase.states.names import words
from eigenphrase.states.novelty import Familiarity
from eigenphrase.states.scorer import Scorer
from eigenphrase.states.verdicts import Verdicts

_SURE = 0.8


@dataclass(frozen=True)
class Confusion:
    """`count` examples of `state` were taken for `taken_for` when held out."""

    state: str
    taken_for: str
    count: int


@dataclass(frozen=True)
class Suspect:
    """An example that the other examples confidently put in another state."""

    row: int
    path: str
    state: str
    looks_like: str
    confidence: float


@dataclass(frozen=True, eq=False)
class DetailScorer:
    """A scorer over what the `DetailEncoder` with this `key` gives."""

    key: str
    scorer: Scorer


@dataclass(frozen=True, eq=False, repr=False)
class StateModel:
    """The states of a thing, learnt from examples."""

    states: tuple[str, ...]
    method: str
    examples: Embeddings
    labels: Indices
    """Each example's place in `states`."""
    held_out: Indices
    """The state that each example got when it was held out; -1 for the only example of a state."""
    held_out_confidence: Vector
    scorer: Scorer | Baseline
    """Over plain embeddings."""
    familiarity: Familiarity
    object: str | None = None
    """What the photos show, if that was given."""
    nouns: tuple[str, ...] | None = None
    """For `<adjective> <noun>` states, the noun of each."""
    order: tuple[str, ...] | None = None
    region: Region | None = None
    loss_curve: tuple[float, ...] = ()
    """BVM's loss at each epoch."""
    detail: DetailScorer | None = None
    """A better scorer, for when the photos themselves are at hand."""
    model: ModelLike = None
    """How to run the backbone. It is not stored."""

    @property
    def backbone(self) -> Backbone:
        return self.examples.backbone

    @property
    def counts(self) -> dict[str, int]:
        return dict(zip(self.states, np.bincount(self.labels).tolist(), strict=True))

    @property
    def recalls(self) -> dict[str, float | None]:
        """The share of each state's examples that were right when held out; None with one example."""
        right = np.bincount(self.labels, self.held_out == self.labels).tolist()
        return {
            state: hits / count if count > 1 else None
            for (state, count), hits in zip(self.counts.items(), right, strict=True)
        }

    @property
    def accuracy(self) -> float | None:
        """Cross-validated balanced accuracy, from 0 to 1; None if no state has two examples."""
        recalls = [recall for recall in self.recalls.values() if recall is not None]
        return sum(recalls) / len(recalls) if recalls else None

    @property
    def confusions(self) -> tuple[Confusion, ...]:
        """The commonest first."""
        pairs = Counter((self.labels[row], self.held_out[row]) for row in self._missed)
        return tuple(Confusion(self.states[a], self.states[b], n) for (a, b), n in pairs.most_common())

    @property
    def suspects(self) -> tuple[Suspect, ...]:
        """The examples that look mislabelled, the surest first."""
        confidence = self.held_out_confidence
        rows = sorted(
            (int(row) for row in self._missed if confidence[row] >= _SURE), key=lambda r: -confidence[r]
        )
        return tuple(
            Suspect(
                row,
                self.examples.paths[row],
                self.states[self.labels[row]],
                self.states[self.held_out[row]],
                round(float(confidence[row]), 4),
            )
            for row in rows
        )

    @property
    def _missed(self) -> Indices:
        return np.flatnonzero((self.held_out >= 0) & (self.held_out != self.labels))

    @property
    def departure(self) -> str | None:
        """For a model of one state, the name of whatever departs from it, such as "not good"."""
        return f"not {self.states[0]}" if len(self.states) == 1 else None

    @property
    def outcomes(self) -> tuple[str, ...]:
        """What `judge` chooses among: the states, and then `departure` if there is one."""
        return (*self.states, self.departure) if self.departure else self.states

    def feature_encoder(self, encoder: Encoder) -> Encoder:
        """`encoder`, made to give the features that `judge` does best with. They start with the embedding.

        It shares `encoder`'s weights. Two with the same `key` give the same features.
        """
        return (self.detail and with_detail(encoder, self.detail.key)) or encoder

    def judge(self, features: Matrix) -> Verdicts:
        """From (n, any) rows that `feature_encoder` gave, or from (n, d) plain embeddings."""
        embeddings = features[:, : self.examples.vectors.shape[1]]
        has_detail = features.shape[1] > embeddings.shape[1]
        scorer = self.detail.scorer if self.detail and has_detail else self.scorer
        novelty = self.familiarity.novelty(embeddings)
        return Verdicts(softmax(scorer(features)), novelty <= self.familiarity.limit, novelty)

    def probabilities(self, vectors: Matrix) -> Matrix:
        """(n, states) for (n, d) unit embeddings, supposing that each is in one of the states."""
        return softmax(self.scorer(vectors))

    def familiar(self, vectors: Matrix) -> Mask:
        """Which of (n, d) unit embeddings are like the examples. The others are unknown."""
        return self.familiarity(vectors)

    def possible(self, object: str | None) -> Mask:
        """Which states a photo of `object` can be in."""
        if object is None:
            return np.ones(len(self.states), bool)
        nouns = self.nouns or [words(self.object or "")] * len(self.states)
        if words(object) not in filter(None, nouns):
            known = ", ".join(dict.fromkeys(nouns))
            advice = f"choose from {known}" if known else "they are of one object, so leave it out"
            raise InputError(f"the states know no object {object!r}: {advice}")
        return np.asarray(np.array(nouns) == words(object))
