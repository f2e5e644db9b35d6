"""The small square pictures on which two photos are compared pixel by pixel."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from eigenphrase.arrays import Pixels

SIDE = 96
# A line of pixels is border if it varies by less than this many grey levels, or less in a faint picture.
_FLAT_LEVELS, _FLAT_SHARE = 2.5, 0.1
_LEAST_KEPT = 8


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """A photo without its plain borders, squeezed into a square."""

    grey: Pixels
    """(SIDE, SIDE)."""
    chroma: Pixels
    """(2, SIDE / 4, SIDE / 4): Cb and Cr."""
    width: int
    height: int
    """Of what was squeezed."""

    @classmethod
    def of(cls, image: Image.Image) -> "Thumbnail":
        luma, *chroma = image.convert("YCbCr").split()
        box = _inside_borders(np.asarray(luma))
        colours = [plane.crop(box).resize((SIDE // 4,) * 2, Image.Resampling.BOX) for plane in chroma]
        grey = luma.crop(box).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
        return cls(np.asarray(grey), np.array(colours), box[2] - box[0], box[3] - box[1])


def _inside_borders(grey: Pixels) -> tuple[int, int, int, int]:
    """Left, top, right and bottom. Padding may surround a plain background, so borders are peeled in turn."""
    left, top, (bottom, right) = 0, 0, grey.shape
    for _ in range(3):
        inside = grey[top:bottom, left:right].astype(np.float32)
        flat = min(_FLAT_LEVELS, _FLAT_SHARE * float(inside.std()))
        rows = np.flatnonzero(inside.std(axis=1) > flat)
        columns = np.flatnonzero(inside.std(axis=0) > flat)
        if min(len(rows), len(columns)) < _LEAST_KEPT:
            break
        left, right = left + int(columns[0]), left + int(columns[-1]) + 1
        top, bottom = top + int(rows[0]), top + int(rows[-1]) + 1
        if (bottom - top, right - left) == inside.shape:
            break
    return left, top, right, bottom
