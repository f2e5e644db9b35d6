"""Correcting a phrase with a few photos that the user has marked right or wrong."""

from collections.abc import Mapping

import numpy as np

from eigenphrase.arrays import Indices, Mask, Rows, Vector, sigmoid

# Chosen with `python -m benchmarks.sharpening --tuning`.
_STAND_INS, _PHRASE_WEIGHT, _SLOPE = 16, 3, 4
_LAPSE, _USUAL_SHIFT = 0.1, 0.5


def stand_in_examples(
    vectors: Rows, scores: Vector, shown: Mask, marks: Mapping[int, bool]
) -> tuple[Indices, Indices]:
    """Rows that lack the phrase and rows that show it: the marked ones, and some of which the phrase is sure.

    A few marks alone would teach less than the phrase knows already. A stand-in that is more like the marked
    mistakes than like the rest of its side is left out, since it probably shares the mistake.
    """
    order = np.argsort(scores, kind="stable")
    order = order[~np.isin(order, list(marks))]

    def side(shows: bool, surest_first: Indices) -> Indices:
        places = np.linspace(0, len(surest_first) // 2, min(_STAND_INS, len(surest_first))).astype(int)
        marked = np.array([row for row in marks if marks[row] == shows], np.intp)
        rows = np.concatenate([marked, np.unique(surest_first[places])])
        mistakes = np.array([row for row in marks if marks[row] != shows and shown[row] == shows], np.intp)
        if not len(mistakes) or len(rows) < 2:
            return rows
        examples = vectors[rows]
        like_the_rest = (examples @ examples.sum(axis=0) - 1) / (len(rows) - 1)
        like_the_mistakes = examples @ vectors[mistakes].mean(axis=0)
        kept: Indices = rows[np.isin(rows, marked) | (like_the_rest >= like_the_mistakes)]
        return kept

    return side(False, order[~shown[order]]), side(True, order[shown[order]][::-1])


def blend(scores: Vector, shown: Mask, log_odds: Vector, marks: Mapping[int, bool]) -> tuple[Vector, Mask]:
    """Standardised scores from the phrase's and the learner's, and the photos that now show the phrase.

    The learner saw both sides equally often, so its own threshold would overcount a rare phrase. The cut is
    the likeliest under a logistic model of the marks, with a normal prior around the share shown before. The
    model allows for odd photos, so one mistake at the very top does not drag the cut up there.
    """
    from scipy.stats import norm, rankdata

    # By rank, since the scores may be probabilities that crowd at 0 and 1.
    normal = norm.ppf(rankdata(scores) / (len(scores) + 1))
    blended = _standardised(_PHRASE_WEIGHT * normal + _standardised(log_odds))
    rows, labels = np.array(list(marks), np.intp), np.array(list(marks.values()), bool)
    shifts = np.linspace(-3, 3, 241)
    cuts = np.quantile(blended, 1 - shown.mean()) + shifts
    margins = np.where(labels, 1, -1) * (blended[rows] - cuts[:, None])
    surprise = -np.log(_LAPSE + (1 - 2 * _LAPSE) * sigmoid(_SLOPE * margins)).sum(axis=1)
    now_shown = blended > cuts[(surprise + (shifts / _USUAL_SHIFT) ** 2 / 2).argmin()]
    now_shown[rows] = labels
    return blended, now_shown


def _standardised(values: Vector) -> Vector:
    standardised: Vector = (values - values.mean()) / max(values.std(), 1e-9)
    return standardised
