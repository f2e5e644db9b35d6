"""What a thumbnail tells without the model: what moved, and whether the lens is covered."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from eigenphrase.arrays import Mask, Matrix, Pixels

SIDE = 56
"""A thumbnail is a (SIDE, SIDE, 3) picture. Averaging down to it removes sensor and codec noise."""

_CELL_NOISE, _MEAN_NOISE = 12, 2.5
_PLAINLY_DIFFERENT = 24
_TREMOR_CELLS = 0.25
_MOST_GAIN = 3.0
_DARK, _FLAT = 20, 4


def thumbnail_of(image: Image.Image) -> Pixels:
    return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BOX))


def same_picture(a: Pixels, b: Pixels) -> bool:
    """Whether two thumbnails differ by no more than noise and a slight tremor, anywhere."""
    difference = np.abs(a.astype(np.int16) - b)
    return bool(difference.mean() <= _MEAN_NOISE and (difference - _tremor(a, b)).max() <= _CELL_NOISE)


def changed_cells(a: Pixels, b: Pixels) -> Mask:
    """(SIDE, SIDE): where two thumbnails plainly differ, once a change of exposure is allowed for."""
    dim, bright = (thumbnail.astype(np.float32) for thumbnail in sorted((a, b), key=np.mean))
    unclipped = bright < 250
    gain = np.median((bright[unclipped] + 1) / (dim[unclipped] + 1)) if unclipped.mean() > 0.1 else 1
    exposed = np.minimum(dim * np.clip(gain, 1, _MOST_GAIN), 255)
    masks = [
        (np.abs(guess - bright) - _tremor(a, b)).max(axis=2) > _PLAINLY_DIFFERENT for guess in (dim, exposed)
    ]
    fewest: Mask = min(masks, key=np.count_nonzero)
    return fewest


def changed_box(cells: Mask) -> tuple[float, float, float, float]:
    """Left, top, right and bottom, from 0 to 1, around nearly all `cells` and with some context."""
    rows, columns = np.nonzero(cells)
    (left, right), (top, bottom) = (np.quantile(along, (0.04, 0.96)) for along in (columns, rows))
    reach = 0.15 * max(right - left, bottom - top) + 2
    box = np.clip(np.array([left - reach, top - reach, right + 1 + reach, bottom + 1 + reach]) / SIDE, 0, 1)
    return box[0], box[1], box[2], box[3]


def turning_point(thumbnails: Sequence[Pixels]) -> int:
    """The first of `thumbnails` by which half of all the movement through them has happened: 1 or more."""
    moved = np.cumsum(np.square(np.diff(np.array(thumbnails, np.float32), axis=0)).mean(axis=(1, 2, 3)))
    return 1 + int(np.searchsorted(moved, moved[-1] / 2))


def edges(thumbnail: Pixels) -> Matrix:
    """(SIDE, SIDE): how far each cell stands out from its neighbours. Smooth shading counts for nothing."""
    cells = np.pad(thumbnail.astype(np.float32), ((1, 1), (1, 1), (0, 0)), "reflect", reflect_type="odd")
    around = (cells[:-2, 1:-1] + cells[2:, 1:-1] + cells[1:-1, :-2] + cells[1:-1, 2:]) / 4
    contrast: Matrix = np.abs(cells[1:-1, 1:-1] - around).max(axis=2)
    return contrast


def _tremor(a: Pixels, b: Pixels) -> Matrix:
    """How much each cell would change if the edges that both thumbnails share moved by a part of a cell."""
    padded = np.pad(np.stack([a, b]), ((0, 0), (1, 1), (1, 1), (0, 0)), "edge")
    around = [padded[:, y : y + SIDE, x : x + SIDE] for y in range(3) for x in range(3)]
    allowance: Matrix = _TREMOR_CELLS * np.ptp(around, axis=0).min(axis=0)
    return allowance


class Lens:
    """Tells a black frame or a covered lens from a scene that is merely plain."""

    def __init__(self) -> None:
        self._detailed: Pixels | None = None

    def is_covered(self, thumbnail: Pixels) -> bool:
        """Whether a whole frame is dark, or has lost both the detail and the colours of earlier ones."""
        if np.quantile(thumbnail, 0.995) < _DARK:
            return True
        if np.quantile(edges(thumbnail), 0.995) > _FLAT:
            self._detailed = thumbnail
            return False
        return self._detailed is not None and changed_cells(self._detailed, thumbnail).mean() > 0.5
