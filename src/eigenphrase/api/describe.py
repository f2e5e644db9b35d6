"""`describe`: a set's theme and the phrases along which its photos vary."""

import functools
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from eigenphrase.arrays import Matrix, Vector, project
from eigenphrase.collection.tables import read_lines
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import ModelLike, load_encoder
from eigenphrase.encoders.pipeline import encode_texts
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError, check_count
from eigenphrase.files import StrPath
from eigenphrase.gathering import Photos, Sample, gather, read_stored
from eigenphrase.phrases.axes import explained_variance, unnamed_directions
from eigenphrase.phrases.measures import mean_and_covariance
from eigenphrase.phrases.principal import PrincipalPhrases, principal_phrases
from eigenphrase.phrases.sampling import working_rows
from eigenphrase.phrases.theme import Theme
from eigenphrase.phrases.truth import end_size
from eigenphrase.results.description import Axis, Description, Scale, UnnamedAxis
from eigenphrase.vocabulary.vectors import text_vectors

if TYPE_CHECKING:
    from eigenphrase.api.paper import PaperOptions

FEWEST_PHOTOS = 6
MOST_AXES = 100
MOST_WORDS = 20_000
# Below this total variance, photos differ by no more than compression and int8 rounding make them.
_LEAST_VARIANCE = 0.01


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
    exact: bool = True,
) -> Description:
    """`describe` by the default method. Unless `exact`, no text is encoded: see `find_candidates`."""
    working, mean, covariance = _summarise(embeddings)
    embed_texts = functools.partial(text_vectors, encoder=encoder)
    found = principal_phrases(
        working,
        covariance,
        embed_texts,
        k,
        words=words,
        theme=theme,
        fixed=axes,
        exclude=exclude,
        exact=exact,
    )
    return _description(embeddings, found, mean, covariance)


def _describe_as_published(
    embeddings: Embeddings, encoder: Encoder, k: int, theme: str | None, options: "PaperOptions | None"
) -> Description:
    from eigenphrase.api.paper import PaperOptions, generate_phrases

    _, mean, covariance = _summarise(embeddings)
    average, phrases, directions = generate_phrases(embeddings, encoder, k, options or PaperOptions(), theme)
    found = PrincipalPhrases.untested(
        Theme(average), text_vectors([average], encoder)[0], phrases, directions
    )
    return _description(embeddings, found, mean, covariance, in_order=True)


def _summarise(embeddings: Embeddings) -> tuple[Matrix, Vector, Matrix]:
    """A working sample, and the mean and covariance of all, if there is anything to describe."""
    if len(embeddings) < FEWEST_PHOTOS:
        raise InputError(
            f"too few photos to describe: {len(embeddings)}, and it takes at least {FEWEST_PHOTOS}"
        )
    rows = working_rows(embeddings.vectors)
    working = embeddings.vectors[rows]
    mean, covariance = mean_and_covariance(working if len(rows) == len(embeddings) else embeddings.vectors)
    if len(rows) == 1 or working.var(axis=0).sum() < _LEAST_VARIANCE:
        raise InputError(f"all {len(embeddings):,} photos are identical or nearly so: nothing varies")
    if len(rows) < FEWEST_PHOTOS:
        raise InputError(
            f"too few photos to describe: {len(rows)} and their copies, and it takes {FEWEST_PHOTOS}"
        )
    return working, mean, covariance


def _description(
    embeddings: Embeddings,
    found: PrincipalPhrases,
    mean: Vector,
    covariance: Matrix,
    in_order: bool = False,
) -> Description:
    shares = explained_variance(covariance, found.directions)
    order = np.arange(len(shares)) if in_order else np.argsort(-shares, kind="stable")
    directions = found.directions[order]
    means = (directions @ mean).astype(np.float32)
    deviations = np.sqrt(np.maximum(((directions @ covariance) * directions).sum(axis=1), 1e-20)).astype(
        np.float32
    )
    projected = project(
        embeddings.vectors, np.vstack([directions, found.theme_vector, mean], dtype=np.float32)
    )
    scores, typical = (projected[:, :-2] - means) / deviations, projected[:, -2:]
    fit = ((typical - typical.mean(axis=0)) / np.maximum(typical.std(axis=0), 1e-9)).mean(axis=1)
    axes = tuple(
        Axis(
            found.phrases[i],
            round(float(shares[i]), 6),
            _highest(column, embeddings.paths),
            _highest(-column, embeddings.paths),
            found.opposites[i],
            share=round(float((column >= found.shown_above[i]).mean()), 4),
            trust=None if np.isnan(found.trust[i]) else round(float(found.trust[i]), 2),
        )
        for i, column in zip(order, scores.T, strict=True)
    )
    scale = Scale(directions, means, deviations, found.shown_above[order], found.opposite_below[order])
    scores.flags.writeable = False
    rest, variances = unnamed_directions(covariance, directions)
    one = np.ones(len(rest))
    rest_scale = Scale(rest, rest @ mean, np.sqrt(((rest @ covariance) * rest).sum(axis=1)), one, -one)
    unnamed = tuple(
        UnnamedAxis(
            round(variance, 6), _highest(column, embeddings.paths), _highest(-column, embeddings.paths)
        )
        for variance, column in zip(variances.tolist(), rest_scale.standardise(embeddings).T, strict=True)
    )
    return Description(
        found.theme.name,
        axes,
        found.theme.main_subjects,
        embeddings,
        scores,
        fit,
        scale,
        None,
        unnamed,
        rest_scale,
    )


def _highest(scores: Vector, paths: Sequence[str]) -> tuple[str, ...]:
    count, rounded = end_size(len(scores)), scores.round(4)
    rows = np.flatnonzero(rounded >= np.partition(rounded, -count)[-count]).tolist()
    return tuple(paths[row] for row in sorted(rows, key=lambda row: (-rounded[row], paths[row]))[:count])


def _terms(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(tidy, texts))))


def tidy(text: str) -> str:
    return " ".join(text.lower().split())
