"""What goes with a label without being it: a model may learn "woman" in place of "blond"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from eigenphrase.arrays import EmbedTexts, Indices, Mask, Matrix
from eigenphrase.auditing.conditions import Condition, list_conditions, margins
from eigenphrase.auditing.label_names import restating
from eigenphrase.phrases.candidates import find_candidates
from eigenphrase.phrases.significance import SMALLEST_P
from eigenphrase.phrases.technical import QUALITIES
from eigenphrase.phrases.theme import find_theme
from eigenphrase.phrases.truth import Hearing, plausible

SAMPLE = 8000
_ALPHA = 0.05
# By how much more of a label's photos than of the others a shortcut must be true.
# Any two classes differ somewhat in colour and light, so a measurement needs more.
_LEAST_GAINS = {"phrase": 0.25, "measured": 0.4}
# For each label, of phrases and of measurements.
_MOST_OF_A_KIND, _EXAMPLES = 3, 8


@dataclass(frozen=True, eq=False)
class Found:
    label: int
    condition: Condition
    rate: float
    base_rate: float
    p_value: float
    examples: Indices
    others: Indices


def find_shortcuts(
    photos: Matrix,
    labels: Indices,
    texts: Sequence[str],
    qualities: Matrix | None,
    embed_texts: EmbedTexts,
    words: Sequence[str] = (),
) -> list[Found]:
    """The strongest first. `texts` are the labels' words, and `qualities` the photos' `quality_scores`."""
    candidates = plausible(
        photos, find_candidates(photos, find_theme(photos, embed_texts), embed_texts, words)
    )
    hearing = Hearing(photos, candidates)
    evidence, trusted = hearing.evidence(), np.where(hearing.truth > 0.5, hearing.truth, 0)
    # At a stricter limit a phrase's rates would no longer be the shares of the photos that show it.
    listed = list_conditions(candidates.phrases, evidence, trusted, qualities)
    conditions = [one for one in listed if one.kind == "measured" or (one.limit == 0 and not one.negated)]
    beyond = margins(conditions, evidence, qualities)
    is_label = restating(labels, texts, candidates, evidence > 0, embed_texts)
    present, found = np.unique(labels), []
    for label in present.tolist():
        allowed = [
            c for c, one in enumerate(conditions) if one.kind == "measured" or not is_label[label, one.column]
        ]
        tests = len(present) * len(conditions)
        found += _of_one_label(
            label, labels == label, [conditions[c] for c in allowed], beyond[:, allowed], tests
        )
    return sorted(found, key=lambda one: one.base_rate - one.rate)


def _of_one_label(
    label: int, own: Mask, conditions: Sequence[Condition], beyond: Matrix, tests: int
) -> list[Found]:
    if own.all() or not conditions:
        return []
    holds = beyond >= 0
    hits, totals = holds[own].sum(axis=0), holds.sum(axis=0)
    rates, base_rates = hits / own.sum(), (totals - hits) / (~own).sum()
    strong = np.flatnonzero(rates - base_rates >= [_LEAST_GAINS[one.kind] for one in conditions])
    p_values = np.ones(len(conditions))
    p_values[strong] = tests * stats.hypergeom.sf(hits[strong] - 1, len(own), totals[strong], own.sum())
    kept: list[int] = []
    merits = rates - base_rates + np.array([one.preference for one in conditions]) / 30
    for column in sorted(strong[p_values[strong] <= _ALPHA].tolist(), key=lambda c: -merits[c]):
        earlier = [c for c in kept if conditions[c].kind == conditions[column].kind]
        if len(earlier) < _MOST_OF_A_KIND and not any(
            _follows(conditions[column], conditions[c]) or _alike(holds[:, column], holds[:, c], own)
            for c in earlier
        ):
            kept.append(column)
    return [
        Found(
            label,
            conditions[c],
            float(rates[c]),
            float(base_rates[c]),
            max(float(p_values[c]), SMALLEST_P),
            _highest(beyond[:, c], own & holds[:, c]),
            _scattered(np.flatnonzero(~own & ~holds[:, c])),
        )
        for c in kept
    ]


def _follows(one: Condition, cause: Condition) -> bool:
    """Whether `one` is `cause` at another limit, or a quality that changes with it."""
    if one.kind == "measured" and QUALITIES[one.column].measurement in QUALITIES[cause.column].causes:
        return True
    return one.phrase == cause.phrase


def _alike(one: Mask, other: Mask, own: Mask) -> bool:
    """Whether two conditions hold for the same photos, apart from both going with the label."""
    first, second = (holds - np.where(own, holds[own].mean(), holds[~own].mean()) for holds in (one, other))
    return bool(first @ second > 0.6 * np.linalg.norm(first) * np.linalg.norm(second))


def _highest(scores: Matrix, eligible: Mask) -> Indices:
    rows = np.flatnonzero(eligible)
    return rows[np.argsort(-scores[rows], kind="stable")[:_EXAMPLES]]


def _scattered(rows: Indices) -> Indices:
    """A few at random: the first ones would all come from one folder."""
    return np.random.default_rng(0).permutation(rows)[:_EXAMPLES]
