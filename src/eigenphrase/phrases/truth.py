"""The truth test: which photos show a phrase, and whether it is a true axis of their set."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenphrase.arrays import Mask, Matrix, Rows, Vector, chunks, sigmoid, unit
from eigenphrase.phrases.candidates import Candidates
from eigenphrase.phrases.evidence import axis_log_odds, groups_of, photo_log_odds, within_range
from eigenphrase.phrases.signs import margins, read_signs

LEAST_TRUST = 0.7
"""The probability of being true below which a phrase is not given as an axis."""
_PLAUSIBLE, _SAME_RANKING = 0.3, 0.93
_CHUNK = 1024


class Assessment(NamedTuple):
    """How n photos bear out m candidate phrases."""

    scores: Matrix
    """(n, m): what ranks the photos. Without feedback, which would make "zoo" as good as "giraffe"."""
    evidence: Matrix
    """(n, m): the log-odds that a photo shows the phrase."""
    trusted: Vector
    """(m,): the probability that the phrase is a true axis, or 0 if that is under `LEAST_TRUST`."""

    @property
    def probabilities(self) -> Matrix:
        return sigmoid(self.evidence)


class Hearing:
    """The evidence of (n, d) `photos` on some `candidates`. It is weighed photo by photo only on request."""

    def __init__(self, photos: Matrix, candidates: Candidates) -> None:
        self.candidates, self.signs = candidates, read_signs(photos, candidates)
        of_phrases = within_range(self.signs.of_phrases)
        axis = axis_log_odds(of_phrases, [groups_of(one.term, one.section) for one in candidates.phrases])
        self.of_phrases = of_phrases | {"true axis": axis.clip(-6, 6)}
        self.truth = sigmoid(axis)
        """(m,): the probability that most of a phrase's high end show it, and most of its low end do not."""

    @property
    def trusted(self) -> Vector:
        return np.where(self.truth >= LEAST_TRUST, self.truth, 0)

    def best_wordings(self, allowed: Mask) -> list[int]:
        """The `allowed` columns, best first, less any that ranks the photos just as a better one does.

        The better is the surer. Of two that are sure it is the better caption for its photos,
        and the nearer in meaning to what sets them apart: "at night" rather than "starry sky".
        """
        signs, columns = self.of_phrases, np.flatnonzero(allowed)
        apt = sigmoid(signs["over best name at top"] + signs["alignment"])
        order = columns[np.argsort(-(self.truth + apt / 2)[columns], kind="stable")]
        scores = self.signs.scores[:, order]
        standard = unit((scores - scores.mean(axis=0)).T)
        # "Tabby cat" may rank as "cat" does, but is no other wording of it if it names far fewer photos.
        named = (self.signs.margins[1][:, order] > 0).sum(axis=0) * signs["subject"][order]
        same = (standard @ standard.T > _SAME_RANKING) & ~(
            (named > 1.5 * named[:, None]) & (named[:, None] > 0)
        )
        kept: list[int] = order[~np.triu(same, 1).any(axis=0)].tolist()
        return kept

    def evidence(self, columns: Sequence[int] | slice = slice(None)) -> Matrix:
        """The log-odds that each of the photos shows each of the phrases in `columns`."""
        signs = self.signs.yardstick.take(columns).photo_signs(
            self.signs.scores[:, columns], self.signs.margins[:, :, columns]
        )
        return photo_log_odds(signs, {name: sign[columns] for name, sign in self.of_phrases.items()})

    def evidence_of(self, rows: Rows) -> Matrix:
        """The same for any `rows` of the set that the photos are a sample of."""
        yardstick, candidates = self.signs.yardstick, self.candidates

        def of_chunk(chunk: Matrix) -> Matrix:
            found = margins(chunk, candidates)
            return photo_log_odds(
                yardstick.photo_signs(chunk @ yardstick.directions.T, found), self.of_phrases
            )

        return np.concatenate([of_chunk(chunk) for chunk in chunks(rows, _CHUNK)])


def assess(photos: Matrix, candidates: Candidates) -> Assessment:
    hearing = Hearing(photos, candidates)
    return Assessment(hearing.signs.text_scores, hearing.evidence(), hearing.trusted)


def plausible(photos: Matrix, candidates: Candidates) -> Candidates:
    """The candidates that may be true of `photos`, surest first, and of synonyms only the best.

    A search among many phrases for one that goes with a column would otherwise end on some look-alike.
    """
    hearing = Hearing(photos, candidates)
    return candidates.take(hearing.best_wordings(hearing.truth >= _PLAUSIBLE))


def evidence_of(rows: Rows, photos: Matrix, candidates: Candidates) -> Matrix:
    """`assess(photos, candidates).evidence` for any `rows` of the set that `photos` are a sample of."""
    return Hearing(photos, candidates).evidence_of(rows)
