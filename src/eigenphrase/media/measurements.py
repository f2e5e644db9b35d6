"""Plain statistics of a photo's pixels, taken while it is decoded anyway.

All but the size and the JPEG quality are taken at one working size, about what a model sees. So they mean
the same for a big photo whether it was decoded whole or small, and they cost the same for every photo.
"""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eigenphrase.arrays import Vector
from eigenphrase.media.decoding import Source, read

# Raise this whenever a measurement is added, moved or defined anew, so that cached ones are taken again.
MEASUREMENTS_VERSION = 2
WORKING_SIDE = 192
"""A photo with more pixels than a square of this side is scaled down to that many."""

_COLOUR_SIDE = 48
_BLOCK = 8
_WIDE_STEP = 4
_LEVELS = np.arange(256) / 255
# The luminance table of the JPEG standard (Annex K) sums to this; libjpeg uses it unscaled at quality 50.
_STANDARD_TABLE_SUM = 3688
# Where each hue begins, in degrees round the colour wheel. Orange includes brown, and purple includes pink.
_HUES = {"orange": 14, "yellow": 43, "green": 70, "blue": 175, "purple": 255, "red": 340}
# How far apart a pixel's R, G and B must be for each hue. Nobody calls a faint red or yellow by that name.
_LEAST_CHROMA = np.array([0.3 if hue in ("red", "yellow") else 0.1 for hue in _HUES])
_GRID = 12
# A cell of the grid is empty if its neighbouring pixels differ by less than about one grey level.
_EMPTY = 2.5 / 255

NAMES = (
    *("width", "height", "size", "aspect", "brightness", "contrast", "saturation", "warmth", "tint"),
    *("sharpness", "noise", "texture", "coarseness", "verticality", "slant", "directionality"),
    *("jpeg_quality", "black_point", "white_point", "blown_out", "blacked_out", "entropy"),
    *("peak_saturation", "pixelation", *(f"{hue}_area" for hue in _HUES)),
    *("top_light", "left_light", "centre_light", "top_detail", "left_detail", "emptiness", "symmetry"),
)
"""docs/reference/measurements.md defines each."""


def decode_and_measure(source: Source, at_least: int | None = None) -> tuple[Image.Image, Vector]:
    """What `decode` gives, and the photo's measurements."""
    photo = read(source, at_least)
    # A caller who wants a tiny picture must not get other measurements for it.
    measured = read(source, WORKING_SIDE) if at_least and at_least < WORKING_SIDE else photo
    return photo.image, measure(measured.image, photo.full_size, photo.jpeg_table)


def measure(
    image: Image.Image, full_size: tuple[int, int] | None = None, jpeg_table: tuple[int, ...] | None = None
) -> Vector:
    """The measurements of an RGB image in the order of `NAMES`, with NaN for those that do not apply."""
    width, height = full_size or image.size
    grey = _scaled(image.convert("L"), width, height)
    found = {
        "width": width,
        "height": height,
        "size": math.sqrt(width * height),
        "aspect": width / height,
        "jpeg_quality": _jpeg_quality(jpeg_table) if jpeg_table else math.nan,
        **_tones(grey),
        **_colours(image),
        **(_structure(grey) if min(grey.size) > 2 * _WIDE_STEP + 1 else {}),
    }
    return np.array([found.get(name, math.nan) for name in NAMES], dtype=np.float32)


def _scaled(grey: Image.Image, width: int, height: int) -> Image.Image:
    scale = WORKING_SIDE / math.sqrt(width * height)
    if scale >= 1:
        return grey
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return grey.resize(size, Image.Resampling.BICUBIC, reducing_gap=2)


def _tones(grey: Image.Image) -> dict[str, float]:
    shares = np.array(grey.histogram()) / (grey.width * grey.height)
    mean, used = shares @ _LEVELS, shares[shares > 0]
    black, white = _LEVELS[np.searchsorted(shares.cumsum(), (0.01, 0.99))]
    return {
        "brightness": mean,
        "contrast": math.sqrt(shares @ (_LEVELS - mean) ** 2),
        "black_point": black,
        "white_point": white,
        "blown_out": shares[250:].sum(),
        "blacked_out": shares[:6].sum(),
        "entropy": used @ np.log2(1 / used),
    }


def _colours(image: Image.Image) -> dict[str, float]:
    small = image.reduce((max(image.width // _COLOUR_SIDE, 1), max(image.height // _COLOUR_SIDE, 1)))
    channels = np.asarray(small).reshape(-1, 3).T.astype(np.float32, order="C") / 255
    chroma = channels.max(axis=0) - channels.min(axis=0)
    red, green, blue = channels.mean(axis=1)
    degrees = np.asarray(small.convert("HSV").getchannel("H")).ravel() * (360 / 255)
    hues = (np.digitize(degrees, list(_HUES.values())) - 1) % len(_HUES)
    counts = np.bincount(hues[chroma > _LEAST_CHROMA[hues]], minlength=len(_HUES))
    return {
        "saturation": chroma.mean(),
        "peak_saturation": chroma.max(),
        "warmth": red - blue,
        "tint": green - (red + blue) / 2,
        **{f"{hue}_area": count / len(chroma) for hue, count in zip(_HUES, counts, strict=True)},
    }


def _structure(grey: Image.Image) -> dict[str, float]:
    levels = np.divide(np.asarray(grey), 255, dtype=np.float32)
    across, down = levels[:, 1:] - levels[:, :-1], levels[1:] - levels[:-1]
    steps_across, steps_down = np.abs(across), np.abs(down)
    columns, rows = steps_across.mean(axis=0), steps_down.mean(axis=1)
    found = {"texture": (columns.mean() + rows.mean()) / 2, "noise": _noise(levels)}
    if found["texture"] == 0:
        return found
    patches = np.asarray(grey.resize((_BLOCK, _BLOCK), Image.Resampling.BOX)) / 255
    return {
        **found,
        **_directions(across, down),
        **_layout(_cells(levels), _cells(steps_across) + _cells(steps_down)),
        "sharpness": _sharpness(levels),
        "coarseness": min(patches.var() / levels.var(), 1),
        # Enlarging by repeating pixels puts all the edges on a grid, so lines with and without alternate.
        "pixelation": min(np.abs(np.diff(line)).mean() / (line.mean() or 1) for line in (columns, rows)),
    }


def _cells(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(Image.fromarray(values).resize((_GRID, _GRID), Image.Resampling.BOX))


def _layout(light: NDArray[np.float32], detail: NDArray[np.float32]) -> dict[str, float]:
    """Where the light and the detail lie, from their means over the cells of a grid."""
    third, quarter, towards_start = _GRID // 3, _GRID // 4, np.linspace(1, -1, _GRID)
    middle, energy = light[quarter:-quarter, quarter:-quarter], detail**2
    centred = light - light.mean(axis=1, keepdims=True)
    return {
        "top_light": light[:third].mean() - light[-third:].mean(),
        "left_light": light[:, :third].mean() - light[:, -third:].mean(),
        "centre_light": middle.mean() - (light.sum() - middle.sum()) / (light.size - middle.size),
        "top_detail": energy.sum(axis=1) @ towards_start / energy.sum(),
        "left_detail": energy.sum(axis=0) @ towards_start / energy.sum(),
        "emptiness": (detail < _EMPTY).mean(),
        "symmetry": float(np.vdot(centred, centred[:, ::-1])) / (_energy(centred) or 1),
    }


def _second_difference(levels: NDArray[np.float32], step: int) -> NDArray[np.float32]:
    """Down the first axis."""
    slope = levels[step:] - levels[:-step]
    return slope[step:] - slope[:-step]


def _sharpness(levels: NDArray[np.float32]) -> float:
    """Curvature over one pixel relative to curvature over several: 1/16 for a blur, 0.7 for a clean step.

    Fourth powers let the strongest edges decide, so a sharp thing before a soft background counts as sharp.
    """
    near, wide = (
        sum(_energy(np.square(_second_difference(side, step)).ravel("K")) for side in (levels, levels.T))
        for step in (1, _WIDE_STEP)
    )
    return float(min(near / wide, 1) ** 0.25) if wide else 1.0


def _energy(values: NDArray[np.float32]) -> float:
    return float(np.vdot(values, values))


def _noise(levels: NDArray[np.float32]) -> float:
    """Immerkær's estimate (1996), block by block. The lower quartile leaves out blocks with real detail."""
    residual = np.abs(_second_difference(_second_difference(levels, 1).T, 1).T)
    blocks = np.sort(np.asarray(Image.fromarray(residual).reduce(_BLOCK)), axis=None)
    return float(blocks[len(blocks) // 4]) * math.sqrt(math.pi / 2) / 6


def _directions(across: NDArray[np.float32], down: NDArray[np.float32]) -> dict[str, float]:
    """From the structure tensor, with both gradients taken at the corners between pixels."""
    x, y = across[1:] + across[:-1], down[:, 1:] + down[:, :-1]
    xx, yy = _energy(x), _energy(y)
    verticality, slant = np.array([xx - yy, 2 * np.vdot(x, y)]) / (xx + yy or 1)
    return {"verticality": verticality, "slant": slant, "directionality": math.hypot(verticality, slant)}


def _jpeg_quality(table: tuple[int, ...]) -> float:
    """Inverts libjpeg's scaling of the standard table. Below 25 it reads high, as entries stop at 255."""
    percent = 100 * sum(table) / _STANDARD_TABLE_SUM
    return 100 if max(table) == 1 else round(100 - percent / 2 if percent <= 100 else 5000 / percent)
