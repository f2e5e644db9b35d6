"""How like each state's nearest example a photo is, by appearance and by pixels."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenphrase.arrays import Indices, Matrix, chunks, unit
from eigenphrase.encoders.features import THUMBNAIL_SIDE, Features

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# In levels of 255. They keep the noise in a black or a blank picture from counting as a pattern.
_BLACK, _LEAST_CONTRAST = 10, 1 / 60
# How far a nudged camera may move the picture, in cells of the thumbnail.
_NUDGE = 0.7


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Examples as points of length one at most, sorted by state."""

    points: Matrix
    labels: Indices
    are_patterns: bool = False
    """Patterns are also matched a little to each side."""

    def __call__(self, points: Matrix) -> Matrix:
        """(n, states): the cosine to each state's nearest example."""
        return np.concatenate([self.by_state(self._cosines(chunk)) for chunk in chunks(points, 1024)])

    def held_out(self) -> Matrix:
        """The same for the examples, each without itself: -1 for the own state of a state's only example."""
        cosines = self._cosines(self.points)
        np.fill_diagonal(cosines, -1)
        return self.by_state(cosines)

    def _cosines(self, points: Matrix) -> Matrix:
        cosines = points @ self._variants[0].T
        for variant in self._variants[1:]:
            np.maximum(cosines, points @ variant.T, out=cosines)
        return cosines

    def by_state(self, cosines: Matrix) -> Matrix:
        """From the (n, examples) cosines."""
        return np.maximum.reduceat(cosines, np.flatnonzero(np.diff(self.labels, prepend=-1)), axis=1)

    @cached_property
    def _variants(self) -> list[Matrix]:
        if not self.are_patterns:
            return [self.points]
        squares = self.points.reshape(-1, THUMBNAIL_SIDE, THUMBNAIL_SIDE)
        shifts = [_shift(cells) for cells in (-_NUDGE, 0, _NUDGE)]
        moved = (down @ squares @ across.T for down, across in itertools.product(shifts, shifts))
        return [unit(_centred(one.reshape(self.points.shape))) for one in moved]


def appearances(photos: Features) -> Matrix:
    """Unit vectors whose cosine is the mean of the embeddings' cosine and the details'."""
    detail = photos.appearance[:, photos.embeddings.shape[1] :]
    return np.hstack([photos.embeddings, unit(detail)]) * 0.5**0.5 if detail.size else photos.embeddings


def patterns(thumbnails: Matrix) -> Matrix:
    """Where each picture is light and dark, whatever its exposure and colour. A blank one is near zero."""
    logarithms = _centred(np.log(thumbnails.reshape(len(thumbnails), -1, 3) @ LUMA + _BLACK))
    energy = np.square(logarithms).sum(axis=1, keepdims=True) + logarithms.shape[1] * _LEAST_CONTRAST**2
    return np.asarray(logarithms / np.sqrt(energy))


def _centred(rows: Matrix) -> Matrix:
    return np.asarray(rows - rows.mean(axis=1, keepdims=True))


def _shift(cells: float) -> Matrix:
    """The matrix that moves a row of cells by linear interpolation, repeating the edge."""
    places = np.arange(THUMBNAIL_SIDE)
    sources = np.clip(places - cells, 0, THUMBNAIL_SIDE - 1)
    return np.asarray(np.maximum(1 - np.abs(sources[:, None] - places), 0), np.float32)
