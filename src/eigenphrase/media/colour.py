"""Convert to sRGB: by an ICC profile, or by the code points (CICP, ITU-T H.273) of video and HDR photos."""

import functools
import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageFilter

BACKGROUND = "white"
ADOBE_RGB = -1
"""Stands for primaries that have no code point."""
LINEAR, SRGB_CURVE, PQ, HLG = 8, 13, 16, 18

_BT709, _BT2020, _DISPLAY_P3 = 1, 9, 12
# The x, y of red, green and blue. All four spaces have the white point D65.
_PRIMARIES = {
    _BT709: ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06)),
    _BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    _DISPLAY_P3: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),
    ADOBE_RGB: ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06)),
}
_D65 = (0.3127, 0.3290)
_PAPER_WHITE_NITS = 203  # ITU-R BT.2408
_KNEE = 0.75
_LUT_SIDE = 52  # a node at every fifth 8-bit level


def to_srgb(image: Image.Image, profile: bytes | None, cicp: tuple[int, int] | None) -> Image.Image:
    """An L, RGB or CMYK image in sRGB. `cicp` is its (primaries, transfer characteristics)."""
    is_hdr = cicp is not None and cicp[1] in (PQ, HLG)  # a profile beside these only approximates them
    if profile and not is_hdr:
        if transform := _profile_transform(profile, image.mode):
            return transform.apply(image)
        cicp = None
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return rgb.filter(table) if cicp and (table := _lookup_table(*cicp)) else rgb


def flattened(image: Image.Image) -> Image.Image:
    """An 8-bit image as L, RGB or CMYK, over `BACKGROUND` where it is transparent."""
    mode = "CMYK" if image.mode == "CMYK" else "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if not image.has_transparency_data:
        return image if image.mode == mode else image.convert(mode)
    overlay = image.convert(mode + "A")
    flat = Image.new(mode, image.size, BACKGROUND)
    flat.paste(overlay, mask=overlay)
    return flat


@functools.lru_cache(maxsize=16)
def _profile_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged, is meant for another colour mode, or is sRGB already."""
    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            ImageCms.Flags.BLACKPOINTCOMPENSATION,
        )
    except ImageCms.PyCMSError:
        return None
    probe = Image.frombytes(mode, (256, 1), np.random.default_rng(0).bytes(256 * len(mode)))
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).mean() > 0.5 else None


@functools.lru_cache(maxsize=4)
def _lookup_table(primaries: int, transfer: int) -> ImageFilter.Color3DLUT | None:
    """None where the pixels are near enough to sRGB.

    FFmpeg's scaler can do this too, but takes 2.3 s to build its table, in each thread. This takes 0.02 s.
    """
    if primaries not in _PRIMARIES:
        primaries = _BT2020 if transfer in (PQ, HLG) else _BT709
    if primaries == _BT709 and transfer not in (LINEAR, PQ, HLG):
        return None
    signal = np.indices((_LUT_SIDE,) * 3).reshape(3, -1)[::-1].T / (_LUT_SIDE - 1)  # red changes fastest
    light = _to_light(signal, transfer) @ np.linalg.solve(_to_xyz(_BT709), _to_xyz(primaries)).T
    if transfer in (PQ, HLG):  # highlights approach white above the knee, and keep their hue
        peak = np.maximum(light.max(axis=1, keepdims=True), _KNEE)
        light *= (1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)) / peak
    light = light.clip(0, 1)
    srgb = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return ImageFilter.Color3DLUT(_LUT_SIDE, srgb.astype(np.float32))


def _to_light(signal: NDArray[np.float64], transfer: int) -> NDArray[np.float64]:
    """Linear light (n, 3) in which paper white is 1. The HDR curves are those of ITU-R BT.2100."""
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        share = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        return np.asarray(share * 10_000 / _PAPER_WHITE_NITS)
    if transfer == HLG:  # as a display of 1,000 nits shows it
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(signal <= 0.5, signal**2 / 3, bright)
        return np.asarray(scene * (scene @ _to_xyz(_BT2020)[1])[:, None] ** 0.2 * 1000 / _PAPER_WHITE_NITS)
    if transfer == LINEAR:
        return signal
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _to_xyz(primaries: int) -> NDArray[np.float64]:
    *colours, white = (np.array([x / y, 1, (1 - x - y) / y]) for x, y in (*_PRIMARIES[primaries], _D65))
    unscaled = np.column_stack(colours)
    return np.asarray(unscaled * np.linalg.solve(unscaled, white))
