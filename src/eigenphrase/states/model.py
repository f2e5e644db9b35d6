"""Learnt states: the examples, what judges new photos, and how the examples fared when held out."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Indices, Mask, Matrix, Vector
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.features import encoder_of_kind
from eigenphrase.encoders.loading import ModelLike
from eigenphrase.encoders.protocol import Backbone, Encoder
from eigenphrase.errors import InputError
from eigenphrase.media.region import Region
from eigenphrase.states.inspection import Inspector
from eigenphrase.states.names import words
from eigenphrase.states.verdicts import Judge, Verdicts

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
    plain: Judge
    """Judges plain embeddings."""
    full: Judge | None = None
    """A better judge, for when the photos themselves are at hand."""
    object: str | None = None
    """What the photos show, if that was given."""
    nouns: tuple[str, ...] | None = None
    """For `<adjective> <noun>` states, the noun of each."""
    order: tuple[str, ...] | None = None
    region: Region | None = None
    loss_curve: tuple[float, ...] = ()
    """BVM's loss at each epoch."""
    feature_kind: str | None = None
    """What was read of the examples besides their embeddings."""
    extra_features: Matrix | None = None
    """Those features, kept so that examples can be added when the photos are gone."""
    first_copies: Indices | None = None
    """For each example, the first that it is a near-copy of, or itself. Version-1 files do not say."""
    model: ModelLike = None
    """How to run the backbone. It is not stored."""

    @property
    def backbone(self) -> Backbone:
        return self.examples.backbone

    @property
    def counts(self) -> dict[str, int]:
        return dict(zip(self.states, np.bincount(self.labels).tolist(), strict=True))

    @property
    def distinct(self) -> Mask:
        """The examples that count: all but the near-copies of earlier ones."""
        rows = np.arange(len(self.labels))
        return np.asarray(rows == (rows if self.first_copies is None else self.first_copies))

    @property
    def recalls(self) -> dict[str, float | None]:
        """The share of each state's distinct examples that were right when held out; None for only one."""
        tested = self.distinct & (self.held_out >= 0)
        counts, right = (
            np.bincount(self.labels, one) for one in (tested, tested & (self.held_out == self.labels))
        )
        return {
            state: float(hits / count) if count else None
            for state, hits, count in zip(self.states, right, counts, strict=True)
        }

    @property
    def accuracy(self) -> float | None:
        """Cross-validated balanced accuracy, from 0 to 1; None if no state has two distinct examples."""
        recalls = [recall for recall in self.recalls.values() if recall is not None]
        return sum(recalls) / len(recalls) if recalls else None

    @property
    def confusions(self) -> tuple[Confusion, ...]:
        """The commonest first."""
        missed = self._missed[self.distinct[self._missed]]
        pairs = Counter((self.labels[row], self.held_out[row]) for row in missed)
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
        if isinstance(self.full, Inspector):
            return self.full.encoder(encoder, self.examples.vectors.shape[1]) or encoder
        return (self.full and encoder_of_kind(encoder, self.feature_kind)) or encoder

    def judge(self, features: Matrix, possible: Mask | None = None) -> Verdicts:
        """From (n, any) rows that `feature_encoder` gave, or from (n, d) plain embeddings."""
        is_plain = features.shape[1] == self.examples.vectors.shape[1]
        return (self.plain if is_plain or self.full is None else self.full)(features, possible)

    def probabilities(self, vectors: Matrix) -> Matrix:
        """(n, outcomes) for (n, d) unit embeddings, unknown or not."""
        return self.judge(vectors).probabilities

    def familiar(self, vectors: Matrix) -> Mask:
        """Which of (n, d) unit embeddings are like the examples."""
        return self.judge(vectors).novelty <= 1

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
