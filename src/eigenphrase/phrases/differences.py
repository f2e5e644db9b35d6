"""The phrases, and the technical qualities, that set two sets of photos apart."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eigenphrase.arrays import Indices, Mask, Matrix, Vector, sigmoid
from eigenphrase.phrases.candidates import Candidates
from eigenphrase.phrases.sampling import working_rows
from eigenphrase.phrases.separation import auc
from eigenphrase.phrases.significance import PARTS, count_test, phrase_p_values, quality_p_values
from eigenphrase.phrases.synonyms import without_synonyms
from eigenphrase.phrases.technical import QUALITIES, is_guess
from eigenphrase.phrases.truth import Hearing

EXAMPLES = 8
# The share of a side's highest photos that the model of evidence must expect to show a phrase. One phrase
# may fall short of the first figure, if it is the truest that captures the difference well.
_SHOWING, _SHOWING_AT_LEAST = 0.8, 0.65
# Shares of what the embeddings themselves achieve, in AUC above chance: to be listed, and to capture it well.
_CAPTURED, _WELL_CAPTURED = 0.3, 0.8
# Cats and dogs differ a little in every measurement. It is drift from this AUC up, or if this share of a
# side lies outside the other's whole range.
_DRIFT, _OUTSIDE = 0.7, 0.1
# Blur or a lower resolution nudges the scores of unrelated phrases, but seldom by this share of the photos.
_BEYOND_DRIFT = 0.35
_STRATA, _HEAD_START = 4, 0.1


@dataclass(frozen=True, eq=False)
class Trial:
    """The photos under test: one for each burst and side."""

    rows: Indices
    """Their places among the photos given."""
    in_a: Mask
    parts: Indices
    """The third that each is in. A burst on both sides is in one third, so no test sees what chose it."""


@dataclass(frozen=True, eq=False)
class Finding:
    """A phrase that is more in one side. Rows are places among the photos under test."""

    phrase: str
    kind: Literal["phrase", "measured"]
    detail: str | None
    auc: float
    p_value: float
    examples: Indices
    counterexamples: Indices


def plan_trial(photos: Matrix, in_a: Mask, bursts: Indices) -> Trial:
    """Take each burst's first photo on each side, and deal the bursts into thirds by a hash of those."""
    rows = np.sort(np.unique(2 * bursts + in_a, return_index=True)[1])
    bursts, in_a = bursts[rows], in_a[rows]
    sums = np.zeros((bursts.max() + 1, photos.shape[1]), np.float32)
    np.add.at(sums, bursts, photos[rows])
    sides = np.bincount(bursts, 1 + in_a)  # 1 for a burst in B alone, 2 in A alone, 3 in both
    order, parts = working_rows(sums, len(sums)), np.zeros(len(sums), np.intp)
    both = order[sides[order] == 3]
    parts[both] = np.arange(len(both)) % PARTS
    for side in (1, 2):
        alone = order[sides[order] == side]
        parts[alone] = (len(both) + np.arange(len(alone))) % PARTS
    return Trial(rows, in_a, parts[bursts])


def find_differences(
    photos: Matrix,
    qualities: Matrix | None,
    trial: Trial,
    candidates: Candidates,
    alpha: float,
    wordless_auc: float,
) -> tuple[list[Finding], list[Finding]]:
    """For A and for B, what is more in it, the strongest first.

    `photos` and their `quality_scores`, if they were measured, are the rows of `trial`.
    """
    sides = trial.in_a, ~trial.in_a
    drift = [[] if qualities is None else _drift(qualities, side, alpha) for side in sides]
    hearing = Hearing(photos, candidates)
    scores, probabilities = hearing.signs.text_scores, sigmoid(hearing.evidence())
    shown = probabilities > 0.5
    sayable = np.array([qualities is None or not is_guess(one) for one in candidates.phrases])

    def more_in(side: Mask, measured: list[tuple[int, Finding]]) -> list[Finding]:
        p_values, aucs = phrase_p_values(scores, shown & sayable, side, trial.parts), auc(scores, side)
        gain = shown[side].mean(axis=0) - shown[~side].mean(axis=0)
        captured = np.maximum(2 * aucs - 1, gain) / max(2 * wordless_auc - 1, 1e-9)
        highest = np.argpartition(-scores[side], min(EXAMPLES, side.sum()) - 1, axis=0)[:EXAMPLES]
        showing = np.take_along_axis(probabilities[side], highest, axis=0).mean(axis=0)
        passed = (p_values <= alpha) & (aucs > 0.5) & (captured >= _CAPTURED)
        # "Wrestler" ranks men above women by association alone, so the photos that show a phrase must
        # themselves be more in the side than chance would put there.
        passed &= count_test(shown, side) <= alpha
        if qualities is not None:
            for column, _ in measured:
                passed &= (gain >= _BEYOND_DRIFT) | (
                    _gain_within(qualities[:, column], shown, side) >= gain / 2
                )
        truest = showing[passed & (captured >= _WELL_CAPTURED)].max(initial=0)
        passed &= (showing >= _SHOWING) | ((showing == truest) & (truest >= _SHOWING_AT_LEAST))
        ranked = [column for column in np.argsort(-aucs, kind="stable").tolist() if passed[column]]
        # "Kitten" may be said of every cat, but less surely than "cat", so it counts as covering fewer.
        covered = gain * hearing.truth
        worded = [
            Finding(
                candidates.terms[c],
                "phrase",
                None,
                float(aucs[c]),
                float(p_values[c]),
                _examples(scores[:, c], side & shown[:, c]),
                _counterexamples(scores[:, c], ~side),
            )
            for c in without_synonyms(ranked, candidates, _within_sides(scores, side), aucs, covered)
        ]
        # Night photos are darker too, and "at night" says more.
        return sorted([*worded, *(one for _, one in measured)], key=lambda one: -round(one.auc, 2))

    return more_in(sides[0], drift[0]), more_in(sides[1], drift[1])


def _drift(qualities: Matrix, side: Mask, alpha: float) -> list[tuple[int, Finding]]:
    """The technical qualities that `side` has more of, by column, less those that another brings along."""
    gaps = np.isnan(qualities)
    known = np.where(gaps, np.nanmedian(np.where(gaps.all(axis=0), 0, qualities), axis=0), qualities)
    p_values, aucs = quality_p_values(known, side), auc(known, side)
    usual = np.median(known[side], axis=0), np.median(known[~side], axis=0)
    outside = (known[side] > known[~side].max(axis=0)).mean(axis=0)
    found = np.flatnonzero((p_values <= alpha) & ((aucs >= _DRIFT) | (outside >= _OUTSIDE))).tolist()
    kept: list[int] = []
    # Darkening lowers contrast even more reliably than brightness, so brightness wins a close call.
    for column in sorted(
        found,
        key=lambda column: (
            -float(aucs[column]) - _HEAD_START * (QUALITIES[column].measurement == "brightness")
        ),
    ):
        if not any(QUALITIES[column].measurement in QUALITIES[cause].causes for cause in kept):
            kept.append(column)
    return [
        (
            c,
            Finding(
                QUALITIES[c].phrase,
                "measured",
                f"{QUALITIES[c].value_text(usual[0][c])} against {QUALITIES[c].value_text(usual[1][c])}",
                float(aucs[c]),
                float(p_values[c]),
                _examples(known[:, c], side),
                _counterexamples(known[:, c], ~side),
            ),
        )
        for c in kept
    ]


def _gain_within(quality: Vector, shown: Mask, side: Mask) -> Vector:
    """How much more often `side` shows each phrase among photos of like `quality`; 0 if none are alike."""
    strata = np.searchsorted(np.nanquantile(quality, np.arange(1, _STRATA) / _STRATA), quality)
    gains, weights = np.zeros(shown.shape[1]), 0.0
    for stratum in np.unique(strata):
        here, there = shown[(strata == stratum) & side], shown[(strata == stratum) & ~side]
        if min(len(here), len(there)) >= 5:
            weight = len(here) * len(there) / (len(here) + len(there))  # Mantel and Haenszel's
            gains, weights = gains + weight * (here.mean(axis=0) - there.mean(axis=0)), weights + weight
    return gains / max(weights, 1)


def _examples(scores: Vector, eligible: Mask) -> Indices:
    rows = np.flatnonzero(eligible)
    return rows[np.argsort(-scores[rows], kind="stable")[:EXAMPLES]]


def _counterexamples(scores: Vector, side: Mask) -> Indices:
    """The photos of `side` whose scores are nearest its median."""
    return _examples(-np.abs(scores - np.median(scores[side])), side)


def _within_sides(scores: Matrix, side: Mask) -> Matrix:
    """Scores less their own side's mean: any two phrases that tell the sides apart correlate across them."""
    means: Matrix = np.where(side[:, None], scores[side].mean(axis=0), scores[~side].mean(axis=0))
    return scores - means
