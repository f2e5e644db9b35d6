"""What `describe` returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from eigenphrase.arrays import Mask, Matrix, Vector, project
from eigenphrase.encoders.embeddings import Embeddings, Skipped
from eigenphrase.encoders.loading import ModelLike, load_encoder
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.gathering import Photos, gather
from eigenphrase.media.decoding import Source
from eigenphrase.outputs import write_output
from eigenphrase.phrases.measured import measured_scores
from eigenphrase.phrases.theme import MIXED
from eigenphrase.report import description_page
from eigenphrase.report.description_text import description_text
from eigenphrase.report.layout import Views
from eigenphrase.report.radar import radar_svg
from eigenphrase.report.spreadsheet import write_columns
from eigenphrase.report.terminal import printable
from eigenphrase.results.base import Result
from eigenphrase.vocabulary.terms import negation, with_article

_SURE = 0.8


@dataclass(frozen=True)
class Axis:
    """A phrase along which the photos vary."""

    phrase: str
    explained_variance: float
    """Its share of the embeddings' variance. The axes' shares add up to what they explain together."""
    high: tuple[str, ...]
    """The paths of the highest photos, highest first."""
    low: tuple[str, ...]
    """The paths of the lowest photos, lowest first."""
    opposite: str | None = None
    """A name for the low end, where a true one exists."""
    kind: Literal["phrase", "measured"] = "phrase"
    """Whether a model chose the words, or they stand for a measurement of the pixels."""
    share: float | None = None
    """The share of the photos that show the phrase. None for a matter of degree."""
    trust: float | None = None
    """The probability that the axis is true. None where that was not tested."""

    @property
    def is_unsure(self) -> bool:
        """Whether it is worth a look at its photos before you rely on it."""
        return self.trust is not None and self.trust < _SURE


@dataclass(frozen=True)
class UnnamedAxis:
    """A strong direction of the photos that no axis names."""

    explained_variance: float
    """Its share of the embeddings' variance, beyond what the named axes explain."""
    high: tuple[str, ...]
    low: tuple[str, ...]


def axis_dict(axis: Axis | UnnamedAxis) -> dict[str, Any]:
    return asdict(axis) | {"high": list(axis.high), "low": list(axis.low)}


@dataclass(frozen=True)
class Placement:
    """Where one photo stands in a described set."""

    caption: str
    phrases: tuple[str, ...]
    scores: tuple[float, ...]

    def save_radar(self, path: StrPath) -> None:
        """Write the radar plot as SVG."""
        with write_output(path, "plot") as temporary:
            temporary.write_text(self._repr_svg_(), "utf-8")

    def __str__(self) -> str:
        return printable(self.caption)

    def _repr_svg_(self) -> str:
        return radar_svg(self.phrases, self.scores, self.caption)


@dataclass(frozen=True, eq=False)
class Scale:
    """From a photo to its standardised score on each of k axes."""

    directions: Matrix
    """(k, d): a raw score is an embedding's projection on these. A measured axis has zeros."""
    means: Vector
    deviations: Vector
    shown_above: Vector
    """The score above which the set's photos show the phrase."""
    opposite_below: Vector
    """The score below which they show its opposite, or else plainly lack it."""
    measurements: tuple[str, ...] = ()
    """For each axis the measurement that is its raw score, or "" for a phrase."""

    @classmethod
    def of(
        cls,
        embeddings: Embeddings,
        directions: Sequence[Vector],
        measurements: Sequence[str],
        limits: Sequence[tuple[float, float]],
    ) -> tuple[Self, Matrix]:
        """The scale of a set, and its scores. `limits` are raw; NaN stands for one standard deviation."""
        stacked = np.array(directions, np.float32)
        raw = _raw_scores(embeddings, stacked, measurements)
        means = np.asarray(np.nanmean(raw, axis=0, dtype=np.float64), np.float32)
        deviations = np.nanstd(raw, axis=0, dtype=np.float64).astype(np.float32).clip(min=1e-9)
        above, below = np.where(np.isnan(limits).T, [[1], [-1]], (np.transpose(limits) - means) / deviations)
        scale = cls(stacked, means, deviations, above, below, tuple(measurements))
        return scale, scale._standard(raw)

    def standardise(self, embeddings: Embeddings) -> Matrix:
        """The (n, k) scores of photos. One that was not measured is average on a measured axis."""
        return self._standard(_raw_scores(embeddings, self.directions, self.measurements))

    def take(self, axes: list[int]) -> Self:
        arrays = {name: values[axes] for name, values in self._arrays().items()}
        return type(self)(**arrays, measurements=tuple(self.measurements[axis] for axis in axes))

    def joined(self, other: Self) -> Self:
        arrays = {name: np.concatenate([own, getattr(other, name)]) for name, own in self._arrays().items()}
        return type(self)(**arrays, measurements=self.measurements + other.measurements)

    def _arrays(self) -> dict[str, Matrix]:
        return {name: values for name, values in vars(self).items() if name != "measurements"}

    def _standard(self, raw: Matrix) -> Matrix:
        return np.nan_to_num((raw - self.means) / self.deviations, copy=False)


def _raw_scores(embeddings: Embeddings, directions: Matrix, measurements: Sequence[str]) -> Matrix:
    raw = project(embeddings.vectors, directions)
    places = [place for place, name in enumerate(measurements) if name]
    raw[:, places] = measured_scores(
        embeddings.measurements, [measurements[place] for place in places], len(raw)
    )
    return raw


@dataclass(frozen=True, eq=False)
class Description(Result):
    _views = Views(description_page.page, description_page.summary)

    theme: str
    """The most specific term that covers the set, or "mixed"."""
    axes: tuple[Axis, ...]
    subjects: tuple[tuple[str, float], ...]
    """Of a mixed set: its main subjects, each with its share of the photos."""
    embeddings: Embeddings = field(repr=False)
    scores: Matrix = field(repr=False)
    """(images, len(axes)), in the order of `paths`."""
    fit: Vector = field(repr=False)
    """How well each photo fits the theme and the set; the lowest are the likely strays."""
    scale: Scale = field(repr=False)
    model: ModelLike = field(default=None, repr=False)
    unnamed: tuple[UnnamedAxis, ...] = ()
    unnamed_scale: Scale | None = field(default=None, repr=False)

    @property
    def unnamed_scores(self) -> Matrix:
        """(images, len(unnamed)), in the order of `paths`."""
        return self.unnamed_scale.standardise(self.embeddings) if self.unnamed_scale else self.scores[:, :0]

    @property
    def shown(self) -> Mask:
        """(images, len(axes)): which photos show each phrase."""
        return self.scores >= self.scale.shown_above

    def named(self, place: int, phrase: str) -> Self:
        """This description with `unnamed[place]` as its last axis, whose high end is called `phrase`."""
        if not (self.unnamed_scale and 0 <= place < len(self.unnamed)):
            raise InputError(
                f"there is no unnamed axis {place}: there are {len(self.unnamed)}, counted from 0"
            )
        one, others = self.unnamed[place], [i for i in range(len(self.unnamed)) if i != place]
        return replace(
            self,
            axes=(*self.axes, Axis(phrase, one.explained_variance, one.high, one.low)),
            scores=np.column_stack([self.scores, self.unnamed_scores[:, place]]),
            scale=self.scale.joined(self.unnamed_scale.take([place])),
            unnamed=tuple(self.unnamed[i] for i in others),
            unnamed_scale=self.unnamed_scale.take(others),
        )

    @property
    def images(self) -> int:
        return len(self.embeddings)

    @property
    def found(self) -> int:
        """How many photos there were; more than `images` when a sample was described."""
        return self.embeddings.found

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(self.embeddings.paths)

    @property
    def phrases(self) -> tuple[str, ...]:
        return tuple(axis.phrase for axis in self.axes)

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return self.embeddings.skipped

    def transform(self, photos: Photos) -> Matrix:
        """The (len(photos), len(axes)) scores of new photos, on this set's scale.

        An unreadable photo in a list is an error, since leaving it out would shift the rows after it.
        """
        new = gather(photos, load_encoder(self.model, self.embeddings.backbone, by="this description"))
        if new.skipped and not isinstance(photos, Embeddings):
            raise InputError(f"cannot score {new.skipped[0].path}: {new.skipped[0].reason}")
        return self.scale.standardise(new)

    def place(self, photo: Source) -> Placement:
        """One photo's scores, caption and radar plot. It need not be one of the set."""
        scores = self.transform([photo])[0]
        return Placement(self.caption(scores), self.phrases, tuple(scores.tolist()))

    def caption(self, scores: Vector) -> str:
        """A line such as "a car: red, rear view, not luxury", from one row of scores."""
        order = np.argsort(-np.abs(scores), kind="stable")
        shown = [self.axes[i].phrase for i in order if scores[i] >= self.scale.shown_above[i]]
        lacking = [self.axes[i] for i in order if scores[i] <= self.scale.opposite_below[i]]
        words = dict.fromkeys(shown + [axis.opposite or negation(axis.phrase) for axis in lacking[:2]])
        subject = with_article("photo" if self.theme == MIXED else self.theme)
        return f"{subject}: {', '.join(words) or 'typical of the set'}"

    def save_scores(self, path: StrPath) -> None:
        """Write a CSV file with a `path` column, one column a phrase, and then the data set's columns."""
        rounded = dict(zip(self.phrases, self.scores.astype(float).round(4).T, strict=True))
        write_columns(path, {**self.table(), **rounded})

    def columns(self) -> dict[str, Any]:
        return {"path": self.embeddings.paths, **dict(zip(self.phrases, self.scores.T, strict=True))}

    def to_dict(self) -> dict[str, Any]:
        return {
            "theme": self.theme,
            "subjects": [{"subject": subject, "share": share} for subject, share in self.subjects],
            "images": self.images,
            "found": self.found,
            "axes": [axis_dict(axis) for axis in self.axes],
            "unnamed": [axis_dict(axis) for axis in self.unnamed],
            "skipped": [asdict(one) for one in self.skipped],
        }

    def __str__(self) -> str:
        return description_text(self)
