"""The truth test: which photos show a phrase, and whether it is a true axis of their set."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenphrase.arrays import Matrix, Rows, Vector, chunks, sigmoid
from eigenphrase.phrases.candidates import Candidates
from eigenphrase.phrases.evidence import axis_log_odds, photo_log_odds, within_range
from eigenphrase.phrases.signs import margins, read_signs

LEAST_TRUST = 0.65
"""The probability of being true below which a phrase is not given as an axis."""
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
        axis = axis_log_odds(of_phrases, [phrase.section for phrase in candidates.phrases])
        self.of_phrases = of_phrases | {"true axis": axis.clip(-6, 6)}
        self.truth = sigmoid(axis)
        """(m,): the probability that most of a phrase's high end show it, and most of its low end do not."""

    @property
    def trusted(self) -> Vector:
        return np.where(self.truth >= LEAST_TRUST, self.truth, 0)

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
            found = margins(chunk, candidates, chunk @ candidates.names.T)
            return photo_log_odds(
                yardstick.photo_signs(chunk @ yardstick.directions.T, found), self.of_phrases
            )

        return np.concatenate([of_chunk(chunk) for chunk in chunks(rows, _CHUNK)])


def assess(photos: Matrix, candidates: Candidates) -> Assessment:
    hearing = Hearing(photos, candidates)
    return Assessment(hearing.signs.text_scores, hearing.evidence(), hearing.trusted)


def evidence_of(rows: Rows, photos: Matrix, candidates: Candidates) -> Matrix:
    """`assess(photos, candidates).evidence` for any `rows` of the set that `photos` are a sample of."""
    return Hearing(photos, candidates).evidence_of(rows)
