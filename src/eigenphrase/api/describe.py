"""`describe`: a set's theme and the phrases along which its photos vary."""

import functools
import heapq
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from eigenphrase.arrays import Vector
from eigenphrase.collection.tables import read_lines
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import ModelLike, load_encoder
from eigenphrase.encoders.pipeline import encode_texts
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError, check_count
from eigenphrase.files import StrPath
from eigenphrase.gathering import Photos, Sample, gather, read_stored
from eigenphrase.phrases.axes import explained_variance, unnamed_directions
from eigenphrase.phrases.copies import distinct_rows, highest_distinct
from eigenphrase.phrases.principal import Principal, principal_phrases
from eigenphrase.phrases.signs import end_size
from eigenphrase.phrases.theme import Theme, find_theme
from eigenphrase.results.description import Axis, Description, Scale, UnnamedAxis
from eigenphrase.vocabulary.terms import ANYTHING, subject_text
from eigenphrase.vocabulary.vectors import text_vectors

if TYPE_CHECKING:
    from eigenphrase.api.paper import PaperOptions

FEWEST_PHOTOS = 6
MOST_AXES = 100
MOST_WORDS = 20_000
# Below this total variance, photos differ by no more than compression and int8 rounding make them.
_LEAST_VARIANCE = 0.01
# An end of an axis is sought among this many photos, of which most may be copies.
_SEARCHED = 1000


def describe(
    photos: Photos,
    k: int = 7,
    *,
    sample: Sample = 1000,
    seed: int = 0,
    words: StrPath | Iterable[str] = (),
    theme: str | None = None,
    axes: Iterable[str] = (),
    exclude: Iterable[str] = (),
    method: str = "fast",
    paper: "PaperOptions | None" = None,
    model: ModelLike = None,
) -> Description:
    """The theme of `photos`, and up to `k` phrases along which they vary.

    Of more than `sample` photos, a sample drawn with `seed` is described. `words` are terms to try beside
    the vocabulary, or a file of them; `theme` and `axes` are used as given, without a test of their truth.
    The phrases in `exclude` are never given.
    """
    words, axes, theme = (
        read_words(words),
        _terms([axes] if isinstance(axes, str) else axes),
        tidy(theme or ""),
    )
    method = method.lower()
    check_count("k", k, MOST_AXES)
    if len(axes) > k:
        raise InputError(f"{len(axes)} axes are fixed but k is {k}: raise k")
    if method not in ("fast", "paper"):
        raise InputError(f"unknown method {method!r}: choose fast or paper")
    if method == "paper" and (words or axes):
        raise InputError("the paper's method writes its own phrases: it takes no words and no fixed axes")
    if method == "fast" and paper:
        raise InputError("the paper's constants need `method=paper`")

    embeddings, encoder = gather_for_words(photos, model, sample, seed)
    if method == "paper":
        found = _describe_as_published(embeddings, encoder, k, theme or None, paper)
    else:
        found = describe_embeddings(
            embeddings,
            encoder,
            k,
            words=words,
            theme=theme or None,
            axes=axes,
            exclude=_terms([exclude] if isinstance(exclude, str) else exclude),
        )
    return replace(found, model=model)


def gather_for_words(
    photos: Photos, model: ModelLike, sample: Sample, seed: int = 0
) -> tuple[Embeddings, Encoder]:
    """`gather`, with its encoder; an image-only model is refused before any photo is encoded."""
    stored = photos if isinstance(photos, Embeddings) else read_stored(photos)
    encoder = load_encoder(model, None if stored is None else stored.backbone, by="the embeddings file")
    if not encoder.reads_text:
        encode_texts([], encoder)
    return gather(photos if stored is None else stored, encoder, sample, seed), encoder


def read_words(words: StrPath | Iterable[str]) -> list[str]:
    """A user's own terms, from a file with one a line or from a list."""
    terms = _terms(read_lines(words) if isinstance(words, str | os.PathLike) else words)
    if len(terms) > MOST_WORDS:
        raise InputError(f"{len(terms):,} words is over the limit of {MOST_WORDS:,}")
    return terms


def describe_embeddings(
    embeddings: Embeddings,
    encoder: Encoder,
    k: int = 7,
    *,
    words: Sequence[str] = (),
    theme: Theme | str | None = None,
    axes: Sequence[str] = (),
    exclude: Sequence[str] = (),
    unnamed: bool = True,
) -> Description:
    """`describe` by the default method. Only a user's own words need the text model."""
    sample, embed_texts = _Sample(embeddings), functools.partial(text_vectors, encoder=encoder)
    if not isinstance(theme, Theme):
        theme = Theme(theme) if theme else find_theme(embeddings.vectors, embed_texts)
    found = principal_phrases(
        sample.photos, sample.measurements, theme, embed_texts, k, words=words, fixed=axes, exclude=exclude
    )
    described = sample.description(theme, embed_texts([subject_text(theme.term or ANYTHING)])[0], found)
    return sample.with_unnamed(described) if unnamed else described


def _describe_as_published(
    embeddings: Embeddings, encoder: Encoder, k: int, theme: str | None, options: "PaperOptions | None"
) -> Description:
    from eigenphrase.api.paper import PaperOptions, generate_phrases

    sample = _Sample(embeddings)
    average, phrases, directions = generate_phrases(embeddings, encoder, k, options or PaperOptions(), theme)
    found = [Principal(*pair) for pair in zip(phrases, directions, strict=True)]
    return sample.description(Theme(average), text_vectors([average], encoder)[0], found, in_order=True)


class _Sample:
    """The distinct photos that a description is worked out on, and the way from them back to all."""

    def __init__(self, embeddings: Embeddings) -> None:
        count = len(embeddings)
        if count < FEWEST_PHOTOS:
            raise InputError(f"too few photos to describe: {count}, and it takes at least {FEWEST_PHOTOS}")
        self._all, (self._rows, self._copy_distance) = embeddings, distinct_rows(embeddings.vectors)
        self.photos = embeddings.vectors[self._rows]
        self.measurements = {name: values[self._rows] for name, values in embeddings.measurements.items()}
        if self.photos.var(axis=0).sum() < _LEAST_VARIANCE:
            raise InputError(f"all {count:,} photos are identical or nearly so: nothing varies")
        if len(self._rows) < FEWEST_PHOTOS:
            raise InputError(
                f"too few photos to describe: {len(self.photos)} and copies, and it takes {FEWEST_PHOTOS}"
            )

    def description(
        self, theme: Theme, theme_vector: Vector, found: Sequence[Principal], in_order: bool = False
    ) -> Description:
        # The last two columns say how typical a photo is. They share the one pass over the vectors.
        directions = [*(one.direction for one in found), theme_vector, self.photos.mean(axis=0)]
        limits = [(one.shown_above, one.opposite_below) for one in found] + [(np.nan, np.nan)] * 2
        scale, scores = Scale.of(self._all, directions, [*(one.measurement for one in found), "", ""], limits)
        broad = [place for place, one in enumerate(found) if one.broad]
        variances = explained_variance(self.photos, scores[self._rows, :-2], broad)
        order = list(range(len(found))) if in_order else np.argsort(-variances, kind="stable").tolist()

        def axis(place: int) -> Axis:
            one, column = found[place], scores[:, place]
            return Axis(
                one.phrase,
                round(float(variances[place]), 6),
                *self._ends(column),
                one.opposite,
                "measured" if one.measurement else "phrase",
                None
                if np.isnan(one.shown_above)
                else round(float((column >= scale.shown_above[place]).mean()), 6),
                None if one.trust is None else round(one.trust, 2),
            )

        kept, fit = scores[:, order], scores[:, -2:].mean(axis=1)
        kept.flags.writeable = False
        axes = tuple(map(axis, order))
        return Description(theme.name, axes, theme.main_subjects, self._all, kept, fit, scale.take(order))

    def with_unnamed(self, description: Description) -> Description:
        directions, variances = unnamed_directions(self.photos, description.scores[self._rows])
        if not len(variances):
            return description
        scale, scores = Scale.of(
            self._all, list(directions), [""] * len(variances), [(np.nan, np.nan)] * len(variances)
        )
        unnamed = tuple(
            UnnamedAxis(round(variance, 6), *self._ends(column))
            for variance, column in zip(variances.tolist(), scores.T, strict=True)
        )
        return replace(description, unnamed=unnamed, unnamed_scale=scale)

    def _ends(self, scores: Vector) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return self._highest(scores), self._highest(-scores)

    def _highest(self, scores: Vector) -> tuple[str, ...]:
        """Ties go by path, so that the order of the files does not matter."""
        paths, rounded, reach = self._all.paths, scores.round(4), min(len(scores), _SEARCHED)
        rows = np.flatnonzero(rounded >= np.partition(rounded, -reach)[-reach]).tolist()
        order = np.array(heapq.nsmallest(reach, rows, key=lambda row: (-rounded[row], paths[row])))
        highest = highest_distinct(order, self._all.vectors, end_size(len(self._rows)), self._copy_distance)
        return tuple(paths[row] for row in highest.tolist())


def _terms(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(tidy, texts))))


def tidy(text: str) -> str:
    return " ".join(text.lower().split())
