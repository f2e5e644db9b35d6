"""The phrases that a set's axes are chosen from, and how they stand to one another."""

import numpy as np

from eigenphrase.arrays import Mask, Matrix, Vector, sigmoid
from eigenphrase.phrases.apart import set_apart
from eigenphrase.phrases.axes import MAX_OVERLAP
from eigenphrase.phrases.signs import end_size, ends
from eigenphrase.phrases.truth import LEAST_TRUST, Hearing
from eigenphrase.vocabulary.terms import ancestors

# A subject divides a set if this share of the photos show it, and as many do not.
_DIVIDING = 0.2
_OPPOSED, _ENDS_APART, _OTHER_END = -0.6, 0.6, 0.85


class Pool:
    """Some m `columns` of a hearing, each with a direction that scores the n `photos`. One may come twice."""

    def __init__(self, photos: Matrix, hearing: Hearing, columns: list[int], directions: Matrix) -> None:
        self._photos, self._hearing, self._columns, self.directions = photos, hearing, columns, directions
        self.phrases = hearing.candidates.take(columns).phrases
        self.terms, self.truth = [phrase.term for phrase in self.phrases], hearing.truth[columns]
        self.scores, self._evidence = photos @ directions.T, hearing.evidence(columns)
        standard = (self.scores - self.scores.mean(axis=0)) / np.maximum(self.scores.std(axis=0), 1e-9)
        self._correlation = standard.T @ standard / len(photos)
        self._shares = (self._evidence > 0).mean(axis=0)

    def with_room(self, chosen: list[int]) -> "Pool | None":
        """This pool and, after it, each phrase that can be set apart from the `chosen` that overlap it."""
        crowded = (np.abs(self._correlation[chosen]) > MAX_OVERLAP).any(axis=0)
        # Among cats and dogs, "cat" only says "not dog" again: it is that axis's other end.
        shown = self._evidence > 0
        for axis in chosen:
            crowded &= (shown != shown[:, [axis]]).mean(axis=0) < _OTHER_END
        centred, others = self._photos - self._photos.mean(axis=0), self.directions[chosen]
        moved = {
            column: set_apart(centred, self.directions[place], others, shown[:, place])
            for place, column in enumerate(dict.fromkeys(self._columns))
            if crowded[place]
        }
        apart = {column: direction for column, direction in moved.items() if direction is not None}
        directions = np.vstack([self.directions, *apart.values()])
        return Pool(self._photos, self._hearing, [*self._columns, *apart], directions) if apart else None

    def breadth(self) -> Vector:
        """From about a half to 1: a phrase that divides the set says more than one that marks a handful."""
        breadth: Vector = (np.minimum(self._shares, 1 - self._shares) / _DIVIDING).clip(0.1, 1) ** 0.3
        return breadth

    def includes(self, broad: int, narrow: int) -> bool:
        are_subjects = self.phrases[broad].subject is not None and self.phrases[narrow].subject is not None
        return are_subjects and self.terms[broad] in ancestors(self.terms[narrow]) - {self.terms[narrow]}

    def broader(self, chosen: list[int], kept: list[int], allowed: Mask) -> int | None:
        """A subject that divides the set and has kinds among the `chosen`: "dog" is said before any breed."""
        balance = np.minimum(self._shares, 1 - self._shares)
        new = (np.abs(self._correlation[kept]) <= MAX_OVERLAP).all(axis=0)
        options = [
            column
            for column in np.flatnonzero(allowed & new & (balance >= _DIVIDING)).tolist()
            if any(self.includes(column, other) for other in chosen)
        ]
        return max(options, key=lambda column: (balance[column].round(1), self.terms[column]), default=None)

    def opposite(self, axis: int, chosen: list[int]) -> int | None:
        """A true rival of `axis` that runs against it, and that its lowest photos show."""
        high, low = (sigmoid(self._evidence[end[:, 0]]).mean(axis=0) for end in ends(self.scores[:, [axis]]))
        own, correlation = self.phrases[axis], self._correlation[axis]
        listed = np.array([term == own.opposite for term in self.terms])
        rivals = np.array([other.section == own.section for other in self.phrases])
        fits = (listed & (correlation < 0)) | (rivals & (correlation < _OPPOSED))
        fits &= (low - high >= _ENDS_APART) & ~np.isin(self.terms, [self.terms[column] for column in chosen])
        fits &= self.truth >= LEAST_TRUST
        return int(np.argmax(np.where(fits, listed + self._shares - correlation, 0))) if fits.any() else None

    def limit(self, axis: int, phrase: int, tested: bool = True) -> float:
        """The score on `axis` beyond which lie as many photos as show `phrase`: its own, or its opposite."""
        sign, count = 1 if axis == phrase else -1, len(self.scores)
        least = -(-3 * end_size(count) // 4) if tested else 0  # what being true implies of each end
        shown = int(np.clip((self._evidence[:, phrase] > 0).sum(), least, count - least))
        ordered = np.sort(sign * self.scores[:, axis])[::-1]
        ordered = np.concatenate([[ordered[0] + ordered.std()], ordered, [ordered[-1] - ordered.std()]])
        return sign * float(ordered[shown : shown + 2].mean())
