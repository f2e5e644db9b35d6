"""Whether a phrase is true of the photos at the ends of its axis."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenphrase.arrays import Indices, Matrix, Rows, Vector, chunks, sigmoid, unit
from eigenphrase.phrases.candidates import Candidate, Candidates

_FULL_END, _MOSTLY = 8, 0.75
# Evidence is in cosine. At the usual alignment it is taken as it is; 0.1 more or less is worth 0.01.
_USUAL_ALIGNMENT, _ALIGNMENT_WORTH = 0.28, 0.1
_LEAST_EVIDENCE, _LEAST_OVER_THEME = -0.002, 0.01
_DOUBTFUL, _SURE = 0.001, 0.006
# Among hundreds of phrases some fit a few photos by chance, so a shorter end needs more evidence.
_CHANCE = 0.006
_OPPOSED = -0.5
LOG_ODDS_A_COSINE = 100


def end_size(photos: int) -> int:
    """How many photos make an end of an axis."""
    return min(_FULL_END, max(2, photos // 4))


def ends(scores: Matrix) -> tuple[Indices, Indices]:
    """For each of the (n, m) columns, the rows at its high and at its low end: two (count, m) arrays."""
    count = end_size(len(scores))
    by_phrase = np.ascontiguousarray(scores.T)
    high, low = (np.argpartition(sign * by_phrase, count - 1)[:, :count].T for sign in (-1, 1))
    return high, low


def trust(
    photos: Matrix, directions: Matrix, scores: Matrix, evidence: Matrix, ranking: Matrix | None = None
) -> Vector:
    """From 0 to 1, how surely most of each phrase's highest photos show it while its lowest do not.

    A phrase that is the real reason for its highest photos standing out also points the way that they do
    from the mean; one that only goes along with the reason is poorly aligned, and needs more evidence.
    The highest and lowest are those by `scores`, unless another wording's `ranking` is given.
    """
    high, low = ends(scores if ranking is None else ranking)
    shown, over_theme = (
        np.sort(np.take_along_axis(margins, high, axis=0), axis=0)[int(len(high) * (1 - _MOSTLY))]
        for margins in (evidence, scores)
    )
    lacking = np.take_along_axis((evidence < 0) & (scores < _LEAST_OVER_THEME), low, axis=0)
    varies = lacking.mean(axis=0) >= _MOSTLY
    standing_out = unit(photos[high].mean(axis=0) - photos.mean(axis=0))
    strength = shown + _ALIGNMENT_WORTH * ((standing_out * unit(directions)).sum(axis=1) - _USUAL_ALIGNMENT)
    strength -= _CHANCE * (_FULL_END / len(high) - 1)
    is_true = varies & (shown > _LEAST_EVIDENCE) & (over_theme > _LEAST_OVER_THEME) & (strength > _DOUBTFUL)
    return np.where(is_true, np.minimum(strength / _SURE, 1), 0)


class Assessment(NamedTuple):
    """How n photos bear out m candidate phrases."""

    scores: Matrix
    """(n, m): what ranks the photos under each phrase."""
    evidence: Matrix
    """(n, m): the log-odds that a photo shows the phrase."""
    trusted: Vector
    """(m,): see `trust`."""

    @property
    def probabilities(self) -> Matrix:
        return sigmoid(self.evidence)


def assess(photos: Matrix, candidates: Candidates) -> Assessment:
    scores, evidence = photos @ candidates.directions.T, candidates.evidence(photos)
    return Assessment(
        scores, LOG_ODDS_A_COSINE * evidence, trust(photos, candidates.directions, scores, evidence)
    )


def name_of_low_end(
    axis: int,
    chosen: Sequence[int],
    phrases: Sequence[Candidate],
    standard: Matrix,
    evidence: Matrix,
    trusted: Vector,
) -> int | None:
    """A trusted phrase that runs against `axis` and that its lowest photos show; its opposite first."""
    terms, low = [phrase.term for phrase in phrases], ends(standard[:, [axis]])[1][:, 0]
    correlation = standard[:, axis] @ standard / len(standard)
    shown = (evidence[low] > 0).mean(axis=0)
    listed = np.array([term == phrases[axis].opposite for term in terms])
    fits = (listed & (shown >= _MOSTLY) & (correlation < 0)) | ((shown == 1) & (correlation < _OPPOSED))
    fits &= (trusted > 0) & ~np.isin(terms, [terms[column] for column in chosen])
    return int(np.argmax(np.where(fits, listed - correlation, 0))) if fits.any() else None


def thresholds(standard: Vector, evidence: Vector, opposite_evidence: Vector | None) -> tuple[float, float]:
    """The score above which most photos show a phrase, and the one below which they show its opposite."""

    def where_it_starts(scores: Vector, shown: Vector) -> float:
        order = np.argsort(-scores)
        last = np.cumsum(np.sign(shown[order])).argmax()
        return max(0.5, float(scores[order[last : last + 2]].mean()))

    below = 1.0 if opposite_evidence is None else where_it_starts(-standard, opposite_evidence)
    return where_it_starts(standard, evidence), -below


def evidence_of(rows: Rows, photos: Matrix, candidates: Candidates) -> Matrix:
    """`assess(photos, candidates).evidence` for any `rows` of the set that `photos` are a sample of."""
    return np.concatenate([LOG_ODDS_A_COSINE * candidates.evidence(chunk) for chunk in chunks(rows)])
