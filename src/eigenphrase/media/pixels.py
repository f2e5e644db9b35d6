"""Bring an array of any number type and bit depth to 8 bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eigenphrase.errors import UnreadablePhoto

_BIT_DEPTHS = (8, 10, 12, 14, 16)
# Map and science files mark missing pixels with values near the largest float, or with one of these.
_HUGE = 1e30
_NO_DATA_MARKS = (-999, -9999, -32767, -32768, -99999, -999999, -(2**31))
_FAINT = 1 / 16
_OUTLIER_SHARE = 0.005
_SAMPLE_SIDE = 512


def from_array(array: NDArray[Any], no_data: float | None = None) -> Image.Image:
    """An 8-bit image from an array of shape (h, w) or (h, w, 1 to 4). A second or fourth channel is alpha."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim < 2 or array.shape[2:] not in ((), (2,), (3,), (4,)):
        raise UnreadablePhoto(f"an array of shape {array.shape} is not height x width (x 1 to 4 channels)")
    if array.dtype.kind not in "buif":
        raise UnreadablePhoto(f"an array of {array.dtype} holds no pixel values")
    if array.dtype != np.uint8 and array.shape[2:] in ((2,), (4,)):
        colour, alpha = np.asarray(from_array(array[..., :-1], no_data)), array[..., -1]
        return Image.fromarray(np.dstack([colour, to_eight_bits(alpha, 0, _full_scale(alpha, alpha.max()))]))
    if array.dtype != np.uint8 and array.size:
        array = to_eight_bits(array, *_black_and_white(array, no_data), no_data)
    return Image.fromarray(array.astype(np.uint8, copy=False))


def to_eight_bits(
    array: NDArray[Any], black: float, white: float, no_data: float | None = None
) -> NDArray[np.uint8]:
    """Scale `black` to 0 and `white` to 255, and clip. Missing values become black."""
    scaled = np.empty(array.shape, np.uint8)
    for start in range(0, len(array), 64):  # a few rows at a time, or the floats would take gigabytes
        rows = array[start : start + 64]
        values = np.where(_is_known(rows, no_data), rows, np.float64(black))
        scaled[start : start + 64] = np.rint((values.clip(black, white) - black) / (white - black) * 255)
    return scaled


def _is_known(values: NDArray[Any], no_data: float | None) -> NDArray[np.bool_]:
    with np.errstate(over="ignore"):  # the limit and the mark may not fit the array's number type
        known = np.abs(values) < _HUGE if values.dtype.kind == "f" else np.ones(values.shape, bool)
        return known if no_data is None else known & (values != no_data)


def _black_and_white(array: NDArray[Any], no_data: float | None) -> tuple[float, float]:
    """The levels to show as black and white.

    They are the ends of the smallest usual scale that holds the values, since 12-bit cameras write
    16-bit files. Values that fit no such scale, or grey that would be faint on it (a thermal image),
    span their own range.
    """
    sample = array[:: len(array) // _SAMPLE_SIDE + 1, :: array.shape[1] // _SAMPLE_SIDE + 1]
    values = np.sort(sample[_is_known(sample, no_data)]).astype(np.float64)
    if values.size == 0:
        raise UnreadablePhoto("no pixel has a finite value")
    if values[0] in _NO_DATA_MARKS and values[0] != values[-1]:
        values = values[values > values[0]]
    low, high = _range_without_outliers(values)
    white = _full_scale(array, high)
    if high > low and (low < 0 or high >= 2**16 or (array.ndim == 2 and high - low < _FAINT * white)):
        return low, high
    return min(low, 0.0), white


def _range_without_outliers(values: NDArray[np.float64]) -> tuple[float, float]:
    """Of sorted values. Hot and dead pixels are few, and further from all the rest than the rest are apart.

    Real highlights are few too, but they trail off without such a gap, so they are kept.
    """
    tail = int(_OUTLIER_SHARE * len(values))
    span = values[-1 - tail] - values[tail]

    def end(outwards: NDArray[np.float64]) -> float:
        gaps = np.flatnonzero(np.abs(np.diff(outwards)) > span)
        return float(outwards[gaps[0] if span and gaps.size else -1])

    return end(values[tail::-1]), end(values[-1 - tail :])


def _full_scale(array: NDArray[Any], high: float) -> float:
    if array.dtype.kind in "bf" and high < _FAINT * 255:
        return max(float(high), 1.0)
    return max(next((2.0**bits - 1 for bits in _BIT_DEPTHS if high < 2**bits), 0), float(high))
