"""What `classify` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenphrase.arrays import Indices, Mask, Matrix, Rows, Vector
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.encoders.pipeline import cropping
from eigenphrase.errors import InputError
from eigenphrase.gathering import Photos, gather, is_stored
from eigenphrase.parallel import map_on_cores
from eigenphrase.report import states_page
from eigenphrase.report.layout import Views
from eigenphrase.results.base import Result
from eigenphrase.states.model import StateModel
from eigenphrase.states.nearest import nearest_examples, worth_labelling

_ROWS_AT_ONCE = 1024


@dataclass(frozen=True, slots=True)
class Answer:
    """One photo's state."""

    path: str
    state: str | None
    """None for a photo unlike every example, as is one that departs from a model's only state."""
    confidence: float
    """The chance that `state` is right; 0 where it is None."""
    nearest: tuple[str, ...] = ()
    """The examples of that state (of any state, if it is None) that the photo is most like."""
    novelty: float = 0.0
    """Higher is less like the examples. Above 1, `state` is None."""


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
    novelty: Vector = field(repr=False)
    """Higher is less like the examples; above 1, a photo is not `familiar`."""
    heat_maps: Matrix | None = field(default=None, repr=False)
    """(photos, rows, columns): for one state, the novelty of each part of the photo or of its region."""

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, row: int) -> Answer:
        return Answer(
            self.photos.paths[row],
            self.learned.states[self.best[row]] if self.familiar[row] else None,
            round(float(self.confidence[row]), 4),
            tuple(self.learned.examples.paths[near] for near in self.nearest[row] if near >= 0),
            round(float(self.novelty[row]), 4),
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

    def where(self, row: int) -> tuple[float, float] | None:
        """The x and y of the most novel part of a photo that departs, as fractions of it or of its region."""
        if self.heat_maps is None or self.familiar[row]:
            return None
        rows, columns = self.heat_maps[row].shape
        around = np.lib.stride_tricks.sliding_window_view(np.pad(self.heat_maps[row], 1), (3, 3))
        y, x = divmod(int(around.sum(axis=(2, 3)).argmax()), columns)
        return round((x + 0.5) / columns, 3), round((y + 0.5) / rows, 3)

    def least_certain(self, count: int) -> Indices:
        """The rows of the `count` answers with the lowest confidence, lowest first. Unknown is no answer."""
        answered = np.flatnonzero(self.familiar)
        return answered[np.argsort(self.confidence[answered], kind="stable")[:count]]

    def columns(self) -> Mapping[str, Any]:
        columns = {
            "path": self.photos.paths,
            "state": self.states,
            "confidence": self.confidence.astype(float).round(4).tolist(),
            "novelty": self.novelty.astype(float).round(4).tolist(),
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
        if self.heat_maps is not None:
            columns["where"] = [self.where(row) for row in range(len(self))]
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
    possible = learned.possible(object)
    found, features = _encode(photos, learned)
    examples, size = learned.examples.vectors[:], found.vectors.shape[1]

    def answer(start: int) -> tuple[Any, ...]:
        chunk = features[start : start + _ROWS_AT_ONCE]
        verdicts = learned.judge(chunk, possible)
        probabilities, familiar = verdicts.probabilities[:, : len(learned.states)], verdicts.novelty <= 1
        best = probabilities.argmax(axis=1)
        answers = np.where(familiar, best, -1)
        near = nearest_examples(chunk[:, :size], answers, examples, learned.labels, nearest)
        return (
            best,
            probabilities.max(axis=1) * familiar,
            familiar,
            near,
            verdicts.novelty,
            verdicts.heat_maps,
        )

    first = answer(0)  # alone, since a baseline is fitted on first use
    columns = zip(
        first, *map_on_cores(answer, range(_ROWS_AT_ONCE, len(features), _ROWS_AT_ONCE)), strict=True
    )
    joined: list[Any] = [None if parts[0] is None else np.concatenate(parts) for parts in columns]
    best, confidence, familiar, near, novelty, heat_maps = joined
    to_label = worth_labelling(found.vectors, confidence, familiar, examples, label_next)
    return Classification(learned, found, best, confidence, familiar, near, to_label, novelty, heat_maps)


def _encode(photos: Photos, learned: StateModel) -> tuple[Embeddings, Rows]:
    """The photos' embeddings, and the best features of them that `learned` can judge."""
    view, model = cropping(learned.region), learned.model
    if is_stored(photos):
        stored = gather(photos, model, view=view)
        if stored.backbone.fingerprint != learned.backbone.fingerprint:
            raise InputError(
                f"the states were learnt with the model {learned.backbone.name}, and the embeddings come "
                f"from {stored.backbone.name}, which has other weights: use one `model` for both"
            )
        return stored, stored.vectors
    encoder = load_encoder(model, learned.backbone, by="the states file")
    found = gather(photos, learned.feature_encoder(encoder), view=view)
    embeddings = found.vectors[:][:, : learned.examples.vectors.shape[1]].copy()
    return replace(found, vectors=embeddings), found.vectors
