"""What can be said of each photo: that it shows a phrase, that it does not, or that a measurement is high."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eigenphrase.arrays import Mask, Matrix, Vector
from eigenphrase.phrases.candidates import Candidate
from eigenphrase.phrases.technical import QUALITIES, is_guess
from eigenphrase.vocabulary.terms import ancestors

_FEWEST = 3
# A false phrase can pick out the right photos by association, so the likelier name wins a close call.
_TRUTH_WORTH = 6.0
# A phrase's photos reach from those that may well show it to those that surely do.
_LOG_ODDS = (-0.75, 0.0, 0.75, 1.5, 2.5)
# "Not smiling" names a slice only in a set where smiling is common.
_COMMON, _SAME_PHOTOS = 0.4, 0.75
# One class of low resolution does not make "high resolution" news of all the others.
_MOST = 0.6
_SHARES = (0.01, 0.02, 0.03, 0.045, 0.065, 0.09, 0.12, 0.16, 0.2, 0.25, 0.33, 0.4, 0.5)


@dataclass(frozen=True)
class Condition:
    phrase: str
    kind: Literal["phrase", "measured"]
    column: int
    """Among the candidate phrases, or among `QUALITIES`."""
    limit: float
    """The least log-odds or quality score at which it holds."""
    negated: bool = False
    preference: float = 0.0
    """In log-likelihood. Of two that fit the same photos, "cat" says more than "animal"."""

    @property
    def detail(self) -> str | None:
        """Where a measured condition starts."""
        return QUALITIES[self.column].limit_text(self.limit) if self.kind == "measured" else None


def list_conditions(
    phrases: Sequence[Candidate], evidence: Matrix, truth: Vector, qualities: Matrix | None
) -> list[Condition]:
    """Those worth trying, given the (n, m) `evidence` for `phrases` and the (n, q) `quality_scores`.

    `truth` (m,) is the probability that each phrase is true of its highest photos; 0 leaves it out.
    """
    found, shown = [], evidence >= 0
    for column, phrase in enumerate(phrases):
        if not truth[column] or (qualities is not None and is_guess(phrase)):
            continue
        depth = len(ancestors(phrase.term)) * (phrase.subject is not None)
        limits = [limit for limit in _LOG_ODDS if (evidence[:, column] >= limit).sum() >= _FEWEST]
        found += [
            Condition(phrase.term, "phrase", column, limit, False, depth / 2 + _TRUTH_WORTH * truth[column])
            for limit in limits
        ]
        if shown[:, column].mean() >= _COMMON and not _has_name(~shown[:, column], shown):
            found.append(Condition(_negation(phrase), "phrase", column, 0.0, negated=True))
    # The qualities are listed with causes before their effects, and those are preferred.
    for column, scores in enumerate(() if qualities is None else qualities.T):
        if len(known := scores[~np.isnan(scores)]):
            starts = np.unique(np.quantile(known, 1 - np.array(_SHARES), method="higher"))
            # Sizes come in a few values, so a quantile may fall on the commonest: start above that too.
            starts = np.unique([*starts[starts > known.min()], *np.sort(known[known > np.median(known)])[:1]])
            starts = starts[(known[:, None] >= starts).mean(axis=0) <= _MOST]
            found += [
                Condition(
                    QUALITIES[column].phrase,
                    "measured",
                    column,
                    float(start),
                    False,
                    _TRUTH_WORTH - column / 10,
                )
                for start in starts
            ]
    return found


def margins(conditions: Sequence[Condition], evidence: Matrix, qualities: Matrix | None) -> Matrix:
    """(n, len(conditions)): how far each photo is beyond each limit. From 0 up, the condition holds."""
    beyond = np.empty((len(conditions), len(evidence)), np.float32)
    for place, one in enumerate(conditions):
        values = evidence if one.kind == "phrase" or qualities is None else qualities
        beyond[place] = (values[:, one.column] - one.limit) * (-1 if one.negated else 1)
    return beyond.T


def _has_name(photos: Mask, shown: Mask) -> bool:
    """Whether some phrase is true of about these `photos`: "man" is plainer than "no woman"."""
    both = shown[photos].sum(axis=0)
    return bool((2 * both >= _SAME_PHOTOS * (photos.sum() + shown.sum(axis=0))).any())


def _negation(phrase: Candidate) -> str:
    if phrase.term.startswith("with "):
        return "without " + phrase.term.removeprefix("with ")
    return f"{'no' if phrase.subject is not None else 'not'} {phrase.term}"
