"""The phrases that set two sets of photos apart."""

from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Indices, Mask, Matrix, Vector
from eigenphrase.phrases.candidates import Candidates
from eigenphrase.phrases.sampling import working_rows
from eigenphrase.phrases.separation import auc
from eigenphrase.phrases.significance import PARTS, phrase_p_values
from eigenphrase.phrases.synonyms import without_synonyms
from eigenphrase.phrases.truth import assess, ends

EXAMPLES = 8
# Shares of what the embeddings themselves achieve, in AUC above chance, that a phrase must reach.
_CAPTURED, _WELL_CAPTURED = 0.3, 0.7
# Shares of a side's highest photos that must show it.
_MOSTLY, _SOME = 0.75, 0.35
# "Wrestler" ranks men above women by association alone, so the photos that show a phrase must earn this
# share of its AUC.
_OWN = 0.12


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
    sides = np.bincount(bursts, 1 + in_a)
    order, parts = working_rows(sums, len(sums)), np.zeros(len(sums), np.intp)
    both = order[sides[order] == 3]
    parts[both] = np.arange(len(both)) % PARTS
    for side in (1, 2):
        alone = order[sides[order] == side]
        parts[alone] = (len(both) + np.arange(len(alone))) % PARTS
    return Trial(rows, in_a, parts[bursts])


def find_differences(
    photos: Matrix, trial: Trial, candidates: Candidates, alpha: float, wordless_auc: float, k: int
) -> tuple[list[Finding], list[Finding]]:
    """For A and for B, up to `k` true phrases that are more in it, by `photos`, the rows of `trial`."""
    scores, evidence, trust = assess(photos, candidates)
    shown, trusted = evidence > 0, trust > 0

    def more_in(side: Mask) -> list[Finding]:
        p_values, aucs = phrase_p_values(scores, shown, side, trial.parts), auc(scores, side)
        gain = shown[side].mean(axis=0) - shown[~side].mean(axis=0)
        captured = np.maximum(2 * aucs - 1, gain) / max(2 * wordless_auc - 1, 1e-9)
        at_top = np.take_along_axis(shown[side], ends(scores[side])[0], axis=0).mean(axis=0)
        passed = (p_values <= alpha) & (captured >= _CAPTURED) & (gain > 0) & (aucs > 0.5)
        sure = trusted & (at_top >= _MOSTLY) & (gain >= _OWN * (2 * aucs - 1))
        # The first phrase has the difference itself to vouch for it. A later one may only go along with that.
        may_lead = (at_top >= _MOSTLY) | ((at_top >= _SOME) & (captured >= _WELL_CAPTURED))
        ranked = [c for c in np.argsort(-aucs, kind="stable").tolist() if passed[c] and may_lead[c]]
        ranked[1:] = [column for column in ranked[1:] if sure[column]]
        return [
            Finding(
                candidates.terms[c],
                float(aucs[c]),
                float(p_values[c]),
                _examples(scores[:, c], side & shown[:, c]),
                _counterexamples(scores[:, c], ~side),
            )
            for c in without_synonyms(ranked, candidates, _within_sides(scores, side), aucs, gain)[:k]
        ]

    return more_in(trial.in_a), more_in(~trial.in_a)


def _examples(scores: Vector, eligible: Mask) -> Indices:
    rows = np.flatnonzero(eligible)
    return rows[np.argsort(-scores[rows], kind="stable")[:EXAMPLES]]


def _counterexamples(scores: Vector, side: Mask) -> Indices:
    return _examples(-np.abs(scores - np.median(scores[side])), side)


def _within_sides(scores: Matrix, side: Mask) -> Matrix:
    """Scores less their own side's mean: any two phrases that tell the sides apart correlate across them."""
    means: Matrix = np.where(side[:, None], scores[side].mean(axis=0), scores[~side].mean(axis=0))
    return scores - means
