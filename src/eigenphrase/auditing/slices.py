"""Slices of a set, named by one or two conditions, in which an outcome is more common than elsewhere.

Each third of the photos in turn chooses the slices that the other two test, as in `phrases.significance`.
The photos of a slice that passes are set aside before the next is looked for. So a second cause shows once
the first no longer hides it, and what only goes along with the first does not show at all.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from eigenphrase.arrays import Indices, Mask, Matrix, Rows
from eigenphrase.auditing.conditions import Condition
from eigenphrase.auditing.outcomes import Outcome, Target
from eigenphrase.phrases.bursts import find_bursts
from eigenphrase.phrases.sampling import working_rows
from eigenphrase.phrases.significance import PARTS, SMALLEST_P, TRIED, corrections, turns

TESTED = 4000
FEWEST = 5
# The shares of `alpha` for the rarer value, or the longer tail, and for the other.
_TWO_SIDES = [0.75, 0.25]
_LARGEST_SHARE = 0.6
_EXTENDED = 8
# Of so many pairs, some beat the best single condition by chance. This is in log-likelihood.
_PAIR_PENALTY = 6.0
# A second condition that holds for nearly all or hardly any of the first's photos only trims its edge.
_PAIR_KEEPS = 0.75


@dataclass(frozen=True)
class Found:
    conditions: tuple[int, ...]
    outcome: int
    p_value: float
    """From photos that did not choose it, and corrected for all that was tested with it."""
    gain: float
    """In log-likelihood, on all the photos."""


def tested_rows(vectors: Rows, target: Target, same_above: float | None) -> Indices:
    """Up to `TESTED` rows that have a value, one for each burst, in an order that their own does not decide.

    A large set gives equal numbers with and without its first outcome, so that rare errors are all there.
    Fisher's test is as valid on such a sample as on a random one.
    """
    rows = working_rows(vectors, len(vectors))
    rows = rows[~np.isnan(target.codes[rows])]
    if len(rows) > TESTED and target.is_two_sided:
        having = target.questions[0][-1].of(target.codes[rows])
        turn = np.where(having, np.cumsum(having), np.cumsum(~having))
        rows = rows[np.sort(np.argsort(turn, kind="stable")[:TESTED])]
    rows = rows[:TESTED]
    if len(rows) < 2:
        return rows
    return rows[np.sort(np.unique(find_bursts(vectors[rows], None, same_above), return_index=True)[1])]


def explain_target(
    conditions: Sequence[Condition], holds: Mask, target: Target, rows: Indices, alpha: float, k: int
) -> list[tuple[list[Condition], Outcome, float]]:
    """Up to `k` slices, each with its p-value. `holds` says which of `rows` meet each condition."""
    codes, parts = target.codes[rows], np.empty(len(rows), np.intp)
    parts[np.argsort(codes, kind="stable")] = np.arange(len(rows)) % PARTS
    having = [np.column_stack([outcome.of(codes) for outcome in outcomes]) for outcomes in target.questions]
    if target.is_two_sided:  # once "man" explains the errors, "woman" must not come back for the successes
        searches = [dict(enumerate(_TWO_SIDES))]
    else:
        searches = [{question: 1 / len(having)} for question in range(len(having))]
    slices = []
    for budgets in searches:
        questions = {question: (having[question], alpha * budget) for question, budget in budgets.items()}
        slices += [
            (
                [conditions[c] for c in one.conditions],
                target.questions[q][one.outcome],
                one.p_value / budgets[q],
            )
            for q, one in itertools.islice(find_slices(conditions, holds, questions, parts), k)
        ]
    return (slices if target.is_two_sided else sorted(slices, key=lambda one: one[2]))[:k]


def find_slices(
    conditions: Sequence[Condition], holds: Mask, questions: Mapping[int, tuple[Mask, float]], parts: Indices
) -> Iterator[tuple[int, Found]]:
    """Slices with the numbers of their questions, the strongest first.

    `holds` (n, m) says which photos meet each condition. A question is (n, t) outcomes and its `alpha`.
    """
    left = np.ones(len(holds), bool)
    while answers := {
        question: found
        for question, (outcomes, alpha) in questions.items()
        if (found := _strongest(conditions, holds[left], outcomes[left], parts[left], alpha))
    }:
        # A slice of successes has to be much the stronger, since it is often only the rest of one of errors.
        best = max(answers, key=lambda question: answers[question].gain * questions[question][1] ** 0.5)
        left &= ~holds[:, answers[best].conditions].all(axis=1)
        yield best, answers[best]


def _strongest(
    conditions: Sequence[Condition], holds: Mask, outcomes: Mask, parts: Indices, alpha: float
) -> Found | None:
    if len(holds) < 2 * FEWEST or not holds.shape[1]:
        return None
    # Conditions that differ only in their limit have one name.
    names = np.unique([one.phrase for one in conditions], return_inverse=True)[1]
    preferences = np.array([one.preference for one in conditions])
    passed: dict[tuple[int, ...], float] = {}
    for choosing, testing in turns(parts):
        chosen = _choose(holds[choosing], names, outcomes[choosing])
        for (named, outcome), correction in zip(chosen, corrections(1.0), strict=False):
            inside, has = (
                np.logical_and.reduce(holds[:, named][testing], axis=1),
                outcomes[testing, outcome],
            )
            p_value = correction * stats.hypergeom.sf(
                (inside & has).sum() - 1, len(has), has.sum(), inside.sum()
            )
            if p_value <= alpha:
                name = tuple(sorted(names[list(named)].tolist()))
                passed[name] = min(passed.get(name, 1), max(float(p_value), SMALLEST_P))
    # That these are real is settled. All the photos now say which is the best name, and where it starts.
    best, most = None, -np.inf
    for name, p_value in passed.items():
        variants = np.stack(np.meshgrid(*(np.flatnonzero(names == one) for one in name)), -1).reshape(
            -1, len(name)
        )
        gains = _gains(
            np.logical_and.reduce(holds[:, variants], axis=2), outcomes, FEWEST
        ) - _PAIR_PENALTY * (len(name) - 1)
        gains = np.where(gains > 0, gains + preferences[variants].mean(axis=1, keepdims=True), 0)
        variant, outcome = divmod(int(gains.argmax()), gains.shape[1])
        if gains.max() > max(most, 0):
            best, most = Found(tuple(variants[variant].tolist()), outcome, p_value, gains.max()), gains.max()
    return best


def _choose(holds: Mask, names: Indices, outcomes: Mask) -> list[tuple[tuple[int, ...], int]]:
    """The most promising slices, each as its conditions and its outcome."""
    gains = _gains(holds, outcomes, 2)
    singles = _best_of_each_name(gains.max(axis=1), names)
    ranked: dict[tuple[int, ...], tuple[float, tuple[int, ...], int]]
    ranked = {(names[c],): (gains[c].max(), (c,), int(gains[c].argmax())) for c in singles}
    for first in singles[:_EXTENDED]:
        both, outcome = holds & holds[:, [first]], int(gains[first].argmax())
        paired = _gains(both, outcomes[:, [outcome]], 2)[:, 0]
        paired[
            (names == names[first])
            | (both.sum(axis=0) > _PAIR_KEEPS * np.minimum(holds.sum(axis=0), holds[:, first].sum()))
        ] = 0
        for second in _best_of_each_name(paired, names)[:3]:
            if paired[second] > gains[first].max():
                promise = paired[second] - _PAIR_PENALTY / 2
                ranked.setdefault(tuple(sorted(names[[first, second]])), (promise, (first, second), outcome))
    return [(conditions, outcome) for _, conditions, outcome in sorted(ranked.values(), reverse=True)[:TRIED]]


def _best_of_each_name(gains: Matrix, names: Indices) -> list[int]:
    order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]
    best: list[int] = order[np.sort(np.unique(names[order], return_index=True)[1])][:TRIED].tolist()
    return best


def _gains(holds: Mask, outcomes: Mask, fewest: int) -> Matrix:
    """(m, t): the log-likelihood gained by giving a slice its own, higher, rate of an outcome."""
    total, sizes, having = len(holds), holds.sum(axis=0)[:, None], outcomes.sum(axis=0)
    hits = (holds.T.astype(np.float32) @ outcomes.astype(np.float32)).astype(float)

    def fit(yes: Matrix, count: Indices | int) -> Matrix:
        return np.asarray(
            special.xlogy(yes, yes) + special.xlogy(count - yes, count - yes) - special.xlogy(count, count)
        )

    gains = fit(hits, sizes) + fit(having - hits, total - sizes) - fit(having, total)
    return np.where(
        (hits * total > sizes * having) & (sizes >= fewest) & (sizes <= _LARGEST_SHARE * total), gains, 0
    )
