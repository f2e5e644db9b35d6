"""What a thumbnail tells without the model: what moved, and whether the lens is covered."""

import functools
from collections.abc import Sequence

import numpy as np
from PIL import Image

from eigenphrase.arrays import Mask, Matrix, Pixels

SIDE = 56
"""A thumbnail is a (SIDE, SIDE, 3) picture. Averaging down to it removes sensor and codec noise."""

# In grey levels: noise in one cell and over all, and a plain difference in a picture of middling brightness.
_CELL_NOISE, _MEAN_NOISE, _PLAINLY_DIFFERENT = 12, 2.5, 24
_TREMOR_CELLS = 0.25
"""How far a camera may shake."""
_MOST_GAIN = 4.0
_MID_GREY, _LEAST_TOLERANCE = 100, 0.4
_GREY, _COLOURED = 0.004, 0.012
"""`_colour`, as a share of the picture's brightness."""
_MUCH_DARKER = 2.5
FEWEST_CELLS = 8
"""The smallest change that counts."""
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_DARK, _FLAT = 20, 4


def thumbnail_of(image: Image.Image, side: int = SIDE) -> Pixels:
    return np.asarray(image.resize((side, side), Image.Resampling.BOX))


def same_picture(a: Pixels, b: Pixels) -> bool:
    """Whether two thumbnails differ by no more than noise and a slight tremor, anywhere."""
    difference = np.abs(a.astype(np.int16) - b)
    return bool(difference.mean() <= _MEAN_NOISE and (difference - _tremor(a, b)).max() <= _CELL_NOISE)


def changed_cells(a: Pixels, b: Pixels) -> Mask:
    """(SIDE, SIDE): where two thumbnails plainly differ, once a change of light is allowed for."""
    tolerance = _PLAINLY_DIFFERENT * np.clip(max(a.mean(), b.mean()) / _MID_GREY, _LEAST_TOLERANCE, 1)

    def differing(one: Matrix, other: Matrix) -> Mask:
        difference = np.abs(one - other)
        if difference.max() > tolerance:
            difference -= _tremor(one, other)
        cells: Mask = functools.reduce(np.logical_or, np.moveaxis(difference > tolerance, 2, 0))
        return cells

    as_taken = differing(a.astype(np.float32), b.astype(np.float32))
    return (
        min(as_taken, differing(*exposed_alike(a, b)), key=np.count_nonzero) if as_taken.any() else as_taken
    )


def exposed_alike(a: Pixels, b: Pixels) -> tuple[Matrix, Matrix]:
    """Two pictures of one size, with the dimmer given the exposure and white balance of the other.

    The gain is the median over the picture, so a thing that covers less than half does not sway it.
    If either picture is grey, both become grey.
    """
    pair = [one.astype(np.float32) for one in (a, b)]
    if _is_grey(a) or _is_grey(b):
        pair = [(one @ _LUMA)[..., None] for one in pair]
    dim = int(pair[1].mean() < pair[0].mean())
    unclipped = (pair[1 - dim] < 250).all(axis=2)
    if unclipped.mean() > 0.1:
        gain = np.median((pair[1 - dim][unclipped] + 1) / (pair[dim][unclipped] + 1), axis=0)
        pair[dim] = np.minimum((pair[dim] + 1) * np.minimum(gain, _MOST_GAIN) - 1, 255)
    return pair[0], pair[1]


def darkening(before: Pixels, after: Pixels) -> float:
    """How many times darker the view has become. A thing that covers less than half does not sway it."""
    return float(np.median((before @ _LUMA + 1) / (after @ _LUMA + 1)))


def dimming(before: Pixels, after: Pixels) -> int:
    """1 if the light has gone down by more than exposure swings, -1 if it has come up so, and else 0."""
    times = darkening(before, after)
    return int(times > _MUCH_DARKER) - int(times < 1 / _MUCH_DARKER)


def greying(before: Pixels, after: Pixels) -> int:
    """1 if all colour has gone, as when a camera switches to infrared; -1 if it has come back; else 0."""
    return int(_is_grey(after) and _is_coloured(before)) - int(_is_grey(before) and _is_coloured(after))


def _colour(picture: Pixels) -> Pixels:
    """The spread between each pixel's channels."""
    spread: Pixels = np.ptp(np.ascontiguousarray(np.moveaxis(picture, 2, 0)), axis=0)
    return spread


def _is_grey(picture: Pixels) -> bool:
    return bool(_colour(picture).mean() < _GREY * picture.mean())


def _is_coloured(picture: Pixels) -> bool:
    """Over most of the view: one coloured thing in front of a grey wall is no change of light."""
    return bool(np.median(_colour(picture)) > _COLOURED * picture.mean())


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


def _tremor(a: Pixels | Matrix, b: Pixels | Matrix) -> Matrix:
    """How much each cell would change if the edges that both thumbnails share moved by a part of a cell."""
    padded = np.pad(np.stack([a, b]), ((0, 0), (1, 1), (1, 1), (0, 0)), "edge")
    extremes = []
    for extreme in (np.maximum, np.minimum):  # of each 3 x 3 neighbourhood: down, and then across
        down = extreme(extreme(padded[:, :-2], padded[:, 1:-1]), padded[:, 2:])
        extremes.append(extreme(extreme(down[:, :, :-2], down[:, :, 1:-1]), down[:, :, 2:]))
    allowance: Matrix = _TREMOR_CELLS * (extremes[0] - extremes[1]).min(axis=0)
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
