"""What `classify` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from eigenphrase.arrays import Indices, Mask, Rows, Vector, chunks, softmax
from eigenphrase.encoders.detail import with_detail, without_detail
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.encoders.pipeline import cropping
from eigenphrase.errors import InputError
from eigenphrase.gathering import Photos, gather, is_stored
from eigenphrase.report import states_page
from eigenphrase.report.layout import Views
from eigenphrase.results.base import Result
from eigenphrase.states.model import StateModel
from eigenphrase.states.nearest import nearest_examples, worth_labelling


@dataclass(frozen=True, slots=True)
class Answer:
    """One photo's state."""

    path: str
    state: str | None
    """None for a photo unlike every example."""
    confidence: float
    """The chance that `state` is right; 0 where it is None."""
    nearest: tuple[str, ...] = ()
    """The examples of that state (of any state, if it is None) that the photo is most like."""


@dataclass(frozen=True, eq=False, repr=False)
class Classification(Result):
    """The state of each photo. `results` has one `Answer` a photo; the arrays hold the same by row."""

    _views = Views(states_page.classification_page, states_page.classification_summary)

    learned: StateModel
    photos: Embeddings
    best: Indices
    """The likeliest of `learned.states`, even for a photo that is not `familiar`."""
    confidence: Vector
    familiar: Mask
    nearest: Indices = field(repr=False)
    """(photos, any) rows of `learned.examples`, nearest first; -1 where there are too few."""
    to_label: Indices = field(repr=False)
    """The rows of `photos` that are most worth labelling next, if they were asked for."""

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, row: int) -> Answer:
        return Answer(
            self.photos.paths[row],
            self.learned.states[self.best[row]] if self.familiar[row] else None,
            round(float(self.confidence[row]), 4),
            tuple(self.learned.examples.paths[near] for near in self.nearest[row] if near >= 0),
        )

    def __repr__(self) -> str:
        return f"Classification({self.counts})"

    @cached_property
    def results(self) -> tuple[Answer, ...]:
        return tuple(self[row] for row in range(len(self)))

    @property
    def states(self) -> list[str | None]:
        """Each photo's state, or None where it is unknown."""
        names = np.array([*self.learned.states, None], object)
        return list(names[np.where(self.familiar, self.best, -1)])

    @property
    def counts(self) -> dict[str | None, int]:
        """How many photos each state has, and under None how many are unknown."""
        known = np.bincount(self.best[self.familiar], minlength=len(self.learned.states))
        return dict(
            zip([*self.learned.states, None], [*known.tolist(), len(self) - int(known.sum())], strict=True)
        )

    def columns(self) -> Mapping[str, Any]:
        columns = {
            "path": self.photos.paths,
            "state": self.states,
            "confidence": self.confidence.astype(float).round(4).tolist(),
        }
        if self.learned.nouns:
            nouns = np.array([*self.learned.nouns, None], object)
            columns["object"] = list(nouns[np.where(self.familiar, self.best, -1)])
        examples = np.array([*self.learned.examples.paths, None], object)
        return columns | {f"nearest_{n}": list(examples[rows]) for n, rows in enumerate(self.nearest.T, 1)}

    def to_dict(self) -> dict[str, Any]:
        columns = {name: cells for name, cells in self.columns().items() if not name.startswith("nearest")}
        if self.nearest.size:
            columns["nearest"] = [list(self[row].nearest) for row in range(len(self))]
        return {
            "states": list(self.learned.states),
            "results": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
            "label_next": [self.photos.paths[row] for row in self.to_label],
            "skipped": [vars(one) for one in self.photos.skipped],
        }


def classify_photos(
    learned: StateModel, photos: Photos, object: str | None, nearest: int, label_next: int
) -> Classification:
    if min(nearest, label_next) < 0:
        raise InputError("the numbers of nearest examples and of photos to label cannot be negative")
    ruled_out = np.where(learned.possible(object), 0, -np.inf)
    found, detailed = _encode(photos, learned)
    scorer = learned.detail.scorer if learned.detail and detailed is not None else learned.scorer

    examples, size = learned.examples.vectors[:], found.vectors.shape[1]
    best, confidence, familiar, near = [], [], [], []
    for chunk in chunks(found.vectors if detailed is None else detailed, 2048):
        probabilities = softmax(scorer(chunk) + ruled_out)
        best.append(probabilities.argmax(axis=1))
        familiar.append(learned.familiar(chunk[:, :size]))
        confidence.append(probabilities.max(axis=1) * familiar[-1])
        answers = np.where(familiar[-1], best[-1], -1)
        near.append(nearest_examples(chunk[:, :size], answers, examples, learned.labels, nearest))
    sure, known = np.concatenate(confidence), np.concatenate(familiar)
    to_label = worth_labelling(found.vectors, sure, known, examples, label_next)
    return Classification(learned, found, np.concatenate(best), sure, known, np.concatenate(near), to_label)


def _encode(photos: Photos, learned: StateModel) -> tuple[Embeddings, Rows | None]:
    """The photos' embeddings, and the same with their detail where `learned` can use it."""
    view, model = cropping(learned.region), learned.model
    if is_stored(photos):
        stored = gather(photos, model, view=view)
        if stored.backbone.fingerprint != learned.backbone.fingerprint:
            raise InputError(
                f"the states were learnt with the model {learned.backbone.name}, and the embeddings come "
                f"from {stored.backbone.name}, which has other weights: use one `model` for both"
            )
        return stored, None
    encoder = load_encoder(model, learned.backbone, by="the states file")
    if learned.detail and (detailed := with_detail(encoder, learned.detail.key)):
        both = gather(photos, detailed, view=view)
        return without_detail(both), both.vectors
    return gather(photos, encoder, view=view), None
