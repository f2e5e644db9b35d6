"""`compare`: what sets two sets of photos apart."""

import functools
import os
from collections.abc import Iterable, Sequence

import numpy as np

from eigenphrase.api.dataset import NO_MEASUREMENTS, PixelReader, check_test_options, probability
from eigenphrase.api.describe import MOST_AXES, gather_for_words, read_words
from eigenphrase.arrays import Indices, Matrix, Vector
from eigenphrase.auditing.duplicates import find_copies
from eigenphrase.auditing.groups import find_leaks, list_groups
from eigenphrase.auditing.thumbnails import Thumbnail
from eigenphrase.collection.columns import stack
from eigenphrase.collection.selection import Collection
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import ModelLike
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError, check_count
from eigenphrase.files import StrPath
from eigenphrase.gathering import Photos, is_stored, list_sources, read_stored
from eigenphrase.phrases.bursts import find_bursts
from eigenphrase.phrases.candidates import find_candidates
from eigenphrase.phrases.decoder import representative_rows
from eigenphrase.phrases.differences import EXAMPLES, Finding, Trial, find_differences, plan_trial
from eigenphrase.phrases.sampling import working_rows
from eigenphrase.phrases.significance import least_p_value, wordless_test
from eigenphrase.phrases.technical import quality_scores
from eigenphrase.phrases.theme import find_theme
from eigenphrase.results.comparison import Comparison, Difference, SharedPair, Side, Verdict
from eigenphrase.vocabulary.vectors import text_vectors

TESTED = 3000
"""The most photos of a side that are tested."""
SEARCHED = 50_000
"""The most stored photos of a side that are searched for copies of the other's."""


def compare(
    a: Photos,
    b: Photos,
    k: int = 7,
    *,
    alpha: float = 0.05,
    same_above: float | None = None,
    words: StrPath | Iterable[str] = (),
    model: ModelLike = None,
) -> Comparison:
    """Whether `a` and `b` differ, up to `k` phrases that are more in each, and the photos in both.

    Sets that do not differ are said to with a chance of at most `alpha`. Near-duplicates count once; they are
    found from the sets' own variety, or else as photos whose cosine is above `same_above`. `words` are terms
    to try beside the vocabulary, or a file of them.
    """
    check_count("k", k, MOST_AXES)
    check_test_options(alpha, same_above)
    words, names = read_words(words), (_name(a, "A"), _name(b, "B"))
    sets, encoder = _gather_both(a, b, model)
    embed_texts = functools.partial(text_vectors, encoder=encoder)

    searched = [working_rows(one.vectors, SEARCHED) for one in sets]
    samples = [rows[:TESTED] for rows in searched]
    pooled = np.concatenate([one.vectors[rows] for one, rows in zip(sets, samples, strict=True)])
    in_a = np.arange(len(pooled)) < len(samples[0])
    trial = plan_trial(pooled, in_a, find_bursts(pooled, in_a, same_above))
    _check_enough(trial, sets, alpha)
    photos, rows, sides = pooled[trial.rows], np.concatenate(samples)[trial.rows], (trial.in_a, ~trial.in_a)

    p_value, auc, leaning = wordless_test(photos, trial.in_a, trial.parts)
    smaller = min(side.sum() for side in sides)
    theme = find_theme(np.concatenate([photos[side][:smaller] for side in sides]), embed_texts)
    readers = [PixelReader(one) for one in sets]
    qualities = _qualities(readers, [rows[side] for side in sides])
    candidates = find_candidates(photos, theme, embed_texts, words)
    found = [findings[:k] for findings in find_differences(photos, qualities, trial, candidates, alpha, auc)]
    p_value = min([p_value, *(finding.p_value for findings in found for finding in findings)])

    verdict: Verdict = "no_difference"
    if p_value <= alpha:
        verdict = "described_difference" if any(found) else "undescribed_difference"

    def side(place: int, towards: Vector) -> Side:
        own = photos[sides[place]]
        farthest = np.argsort(-towards[sides[place]], kind="stable")[:EXAMPLES]
        distinctive = rows[sides[place]][farthest if p_value <= alpha else representative_rows(own, EXAMPLES)]
        return Side(names[place], find_theme(own, embed_texts).name, len(own), distinctive, sets[place])

    shared = _shared(sets, searched, readers)
    return Comparison(
        verdict,
        p_value,
        round(auc, 4),
        tuple(_difference(finding, rows, sets[0], sets[1]) for finding in found[0]),
        tuple(_difference(finding, rows, sets[1], sets[0]) for finding in found[1]),
        side(0, leaning),
        side(1, -leaning),
        len(shared),
        shared,
        _same_files(*sets),
        _notes(sets, readers, qualities),
    )


def _qualities(readers: Sequence[PixelReader], rows: Sequence[Indices]) -> Matrix | None:
    a, b = (reader.measurements(some) for reader, some in zip(readers, rows, strict=True))
    return None if a is None or b is None else quality_scores(stack([a, b], list(map(len, rows))))


def _shared(
    sets: Sequence[Embeddings], searched: Sequence[Indices], readers: Sequence[PixelReader]
) -> tuple[SharedPair, ...]:
    a, b = (
        np.arange(len(one)) if len(one) <= SEARCHED else np.sort(rows)
        for one, rows in zip(sets, searched, strict=True)
    )
    vectors, rows = np.concatenate([sets[0].vectors[a], sets[1].vectors[b]]), np.concatenate([a, b])

    def load(places: Indices) -> list[Thumbnail | None]:
        in_a, in_b = np.split(rows[places], [np.searchsorted(places, len(a))])
        return [*readers[0].thumbnails(in_a), *readers[1].thumbnails(in_b)]

    sides = np.repeat([0, 1], [len(a), len(b)])
    links = find_copies(vectors, sides, load, across_only=True)
    return tuple(
        SharedPair(
            sets[0].paths[rows[copy]],
            sets[1].paths[rows[own]],
            probability(odds),
            int(rows[copy]),
            int(rows[own]),
        )
        for own, copy, odds in find_leaks(vectors, list_groups(len(rows), links), links, sides)
    )


def _same_files(a: Embeddings, b: Embeddings) -> bool:
    def files(one: Embeddings, ending: str) -> set[str]:
        paths = (path for path in one.paths if path.endswith(ending))
        return {os.path.normpath(os.path.join(one.folder, path)) for path in paths}

    # The files of one name nearly always settle it, which spares the work on a million paths.
    endings = os.path.basename(a.paths[0]), ""
    return (
        len(a) == len(b) and a.originals is b.originals and all(files(a, e) == files(b, e) for e in endings)
    )


def _notes(
    sets: Sequence[Embeddings], readers: Sequence[PixelReader], qualities: Matrix | None
) -> tuple[str, ...]:
    notes = {
        "Shared photos were looked for in a sample; audit searches all of a data set.": any(
            one.found > min(len(one), SEARCHED) for one in sets
        ),
        "Photos are gone, so shared ones were looked for by their embeddings alone.": not all(
            reader.has_photos for reader in readers
        ),
        f"Resolution, blur and the like were not compared: {NO_MEASUREMENTS}.": qualities is None,
    }
    return tuple(note for note, applies in notes.items() if applies)


def _name(photos: Photos, letter: str) -> str:
    if isinstance(photos, Collection):
        return str(photos)
    return os.fspath(photos) if isinstance(photos, str | os.PathLike) else letter


def _gather_both(a: Photos, b: Photos, model: ModelLike) -> tuple[list[Embeddings], Encoder]:
    """Stored embeddings come first, because they decide the model for the other side's photos.

    Both sides are listed before either is encoded, and no more photos are encoded than can be tested.
    """
    given = [p if isinstance(p, Embeddings) else read_stored(p) or list_sources(p) for p in (a, b)]
    sets: dict[int, Embeddings] = {}
    for place, photos in sorted(enumerate(given), key=lambda side: not isinstance(side[1], Embeddings)):
        sets[place], encoder = gather_for_words(photos, model, "all" if is_stored(photos) else TESTED)
        model = encoder
    return [sets[0], sets[1]], encoder


def _check_enough(trial: Trial, sets: Sequence[Embeddings], alpha: float) -> None:
    """Refuse so few photos that even a perfect difference would not pass: "no difference" would mislead."""
    if least_p_value(trial.in_a, trial.parts) <= alpha:
        return
    distinct = [int(trial.in_a.sum()), int((~trial.in_a).sum())]
    advice = "it takes about 8 a side"
    if sum(distinct) < len(sets[0]) + len(sets[1]):
        advice += "; near-duplicates count once, and with `same_above=1` only exact copies do"
    raise InputError(
        f"too few distinct photos to compare: {distinct[0]:,} of {len(sets[0]):,} in A and "
        f"{distinct[1]:,} of {len(sets[1]):,} in B ({advice})"
    )


def _difference(finding: Finding, rows: Indices, own: Embeddings, other: Embeddings) -> Difference:
    examples, counterexamples = rows[finding.examples], rows[finding.counterexamples]
    return Difference(
        finding.phrase,
        round(finding.auc, 4),
        finding.p_value,
        tuple(own.paths[row] for row in examples.tolist()),
        tuple(other.paths[row] for row in counterexamples.tolist()),
        examples,
        counterexamples,
        finding.kind,
        finding.detail,
    )
