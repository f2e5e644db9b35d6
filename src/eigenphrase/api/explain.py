"""`explain`: which photos have a high or low value in a column."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from eigenphrase.api.dataset import NO_MEASUREMENTS, PixelReader, check_test_options, gather_with_columns
from eigenphrase.api.describe import MOST_AXES, read_words
from eigenphrase.arrays import Indices, Matrix, Rows, project
from eigenphrase.auditing.conditions import Condition, list_conditions, margins
from eigenphrase.auditing.outcomes import MOST_CATEGORIES, Outcome, Target, read_target
from eigenphrase.auditing.slices import explain_target, tested_rows
from eigenphrase.collection.selection import column_named
from eigenphrase.encoders.embeddings import Embeddings, SomeRows
from eigenphrase.encoders.loading import ModelLike
from eigenphrase.errors import InputError, check_count
from eigenphrase.files import StrPath
from eigenphrase.gathering import Photos
from eigenphrase.phrases.candidates import Candidates, find_candidates
from eigenphrase.phrases.theme import find_theme
from eigenphrase.phrases.truth import Hearing, plausible
from eigenphrase.results.explanation import Explanation, Slice
from eigenphrase.vocabulary.vectors import text_vectors

FEWEST_PHOTOS = 20


def explain(
    photos: Photos,
    by: str,
    k: int = 10,
    *,
    alpha: float = 0.05,
    same_above: float | None = None,
    words: StrPath | Iterable[str] = (),
    model: ModelLike = None,
) -> Explanation:
    """Up to `k` slices of `photos`, named in words, in which the column `by` stands out.

    A column that has nothing to do with the photos gets a slice with a chance of at most `alpha`.
    Near-duplicates count once, as in `compare`. `words` are terms to try beside the vocabulary.
    """
    check_count("k", k, MOST_AXES)
    check_test_options(alpha, same_above)
    words = read_words(words)
    embeddings, encoder = gather_with_columns(photos, [by], model)
    by = column_named(by, embeddings.columns)
    target = read_target(embeddings.columns[by], by)
    known = np.flatnonzero(~np.isnan(target.codes))
    tested = tested_rows(embeddings.vectors, target, same_above)
    if len(tested) < FEWEST_PHOTOS:
        advice = "; with `same_above=1` only exact copies count once" * (len(known) >= FEWEST_PHOTOS)
        raise InputError(
            f"too few distinct photos have a value in {by!r}: {len(tested)} of {len(embeddings):,}, "
            f"and it takes {FEWEST_PHOTOS}{advice}"
        )

    embed_texts, sample = functools.partial(text_vectors, encoder=encoder), embeddings.vectors[tested]
    candidates = plausible(
        sample, find_candidates(sample, find_theme(sample, embed_texts), embed_texts, words)
    )
    hearing = Hearing(sample, candidates)
    evidence, qualities = hearing.evidence(), PixelReader(embeddings).qualities(known)
    sampled = None if qualities is None else qualities[np.searchsorted(known, tested)]
    conditions = list_conditions(candidates.phrases, evidence, hearing.truth, sampled)
    found = explain_target(conditions, margins(conditions, evidence, sampled) >= 0, target, tested, alpha, k)

    # The slices were found in a sample. Their photos and rates are those of the whole set.
    used = [one for named, _, _ in found for one in named]
    beyond = _margins_of_all(SomeRows(embeddings.vectors, known), qualities, used, sample, candidates)
    slices = [
        _slice(
            embeddings, target, known, beyond[:, [used.index(one) for one in named]], named, outcome, p_value
        )
        for named, outcome, p_value in found
    ]
    notes = [f"Resolution, blur and the like were not tried: {NO_MEASUREMENTS}."] * (qualities is None)
    notes += [f"Only the {MOST_CATEGORIES} commonest values were tried."] * target.is_cut_short
    return Explanation(
        by, target.kind, tuple(filter(None, slices)), len(known), len(tested), tuple(notes), embeddings
    )


def _margins_of_all(
    photos: Rows,
    qualities: Matrix | None,
    conditions: Sequence[Condition],
    sample: Matrix,
    candidates: Candidates,
) -> Matrix:
    """`margins` for all the `photos` of the set that `sample` is from."""
    columns = sorted({one.column for one in conditions if one.kind == "phrase"})
    evidence = np.full((len(photos), len(columns)), -np.inf, np.float32)
    if columns:
        hearing = Hearing(sample, few := candidates.take(columns))
        # Weighing is slow, so it skips photos that score below all of the sample that might show a phrase.
        floors = np.where(hearing.evidence() > -1, sample @ few.directions.T, np.inf).min(axis=0) - 1e-5
        possible = np.flatnonzero((project(photos, few.directions) >= floors).any(axis=1))
        if len(possible):
            evidence[possible] = hearing.evidence_of(SomeRows(photos, possible))
    renumbered = [
        replace(one, column=columns.index(one.column)) if one.kind == "phrase" else one for one in conditions
    ]
    return margins(renumbered, evidence, qualities)


def _slice(
    embeddings: Embeddings,
    target: Target,
    known: Indices,
    beyond: Matrix,
    conditions: Sequence[Condition],
    outcome: Outcome,
    p_value: float,
) -> Slice | None:
    """None if its plain rates do not bear it out, as when it shows only once a larger cause is set aside."""
    inside, codes = (beyond >= 0).all(axis=1), target.codes[known]
    having = outcome.of(codes)
    if inside.all() or not inside.any():
        return None
    values = codes if target.kind == "number" else having
    rate, base_rate = float(values[inside].mean()), float(values[~inside].mean())
    if (rate < base_rate) != (target.kind == "number" and outcome.value == "low"):
        return None
    rows = known[inside][np.lexsort((-beyond[inside].min(axis=1), ~having[inside]))]
    return Slice(
        tuple(one.phrase for one in conditions),
        tuple(one.detail for one in conditions if one.detail),
        outcome.value,
        rate,
        base_rate,
        p_value,
        tuple(embeddings.paths[row] for row in rows.tolist()),
        rows,
        int(having[inside].sum()),
    )
