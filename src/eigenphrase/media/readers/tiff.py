"""TIFF through tifffile, which reads every number type, band count and compression in use."""

import math
import re
from typing import IO, Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image, ImageOps
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from eigenphrase.errors import UnreadablePhoto
from eigenphrase.media.formats import check_size, why_unread
from eigenphrase.media.pixels import from_array, to_eight_bits
from eigenphrase.media.readers import pillow

_MOST_BANDS = 16
_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_PLAIN = (*_GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.SEPARATED)


def read(file: IO[bytes], side: int | None) -> Image.Image:
    with tifffile.TiffFile(file, name="photo.tif", _multifile=False) as tiff:
        if tiff.is_dng:
            raise UnreadablePhoto(why_unread("photo.dng"))
        series = tiff.series[0]
        page = series.keyframe
        is_jpeg = page.compression == COMPRESSION.JPEG  # whose decoder turns YCbCr into RGB
        if page.photometric not in _PLAIN and not is_jpeg:  # palettes, Lab and YCbCr, which Pillow converts
            return pillow.read(file, side, "TIFF")
        # Slides and maps hold smaller copies of themselves.
        large = [level for level in series.levels if side and min(_size(level.keyframe)) >= side]
        bands = _bands(large[-1] if large else series)
        image = _picture(bands, page)
        image.info = {"orientation": page.tags.valueof("Orientation", 1), "icc_profile": page.iccprofile}
        if large[1:]:
            image.info["full_size"] = _size(page)
    return image


def _size(page: Any) -> tuple[int, int]:
    return page.imagewidth, page.imagelength


def _bands(series: Any) -> NDArray[Any]:
    """The first picture, as (height, width, bands)."""
    page, axes, shape = series.keyframe, series.axes, series.shape
    # tifffile writes a (height, width, bands) array as a page for each row, unless it is told otherwise.
    if axes == "QYX" and shape[2] <= _MOST_BANDS < shape[0]:
        check_size(shape[1], shape[0], shape[2])
        return np.asarray(series.asarray())
    if "C" in axes and len(page.shape) == 2:  # a microscope's channels have a page each
        stride, count = math.prod(shape[axes.index("C") + 1 : -2]), min(shape[axes.index("C")], 3)
        check_size(*_size(page))
        planes = [series.asarray(key=channel * stride) for channel in range(count)]
        return np.dstack(planes + [np.zeros_like(planes[0])] * (3 - count))
    check_size(*_size(page), page.samplesperpixel * page.imagedepth)
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # one of its first and last axes has length 1
    return np.asarray(np.moveaxis(planes[..., 0], 0, -1) if len(planes) > 1 else planes[0])


def _picture(bands: NDArray[Any], page: Any) -> Image.Image:
    if page.bitspersample in (2, 4):
        bands = to_eight_bits(bands, 0, 2**page.bitspersample - 1)
    if page.photometric == PHOTOMETRIC.SEPARATED:
        inks = to_eight_bits(bands[..., :4], 0, 2 ** max(page.bitspersample, 8) - 1)
        return Image.frombytes("CMYK", inks.shape[1::-1], inks.tobytes())

    count = bands.shape[2]
    extras = dict(enumerate(page.extrasamples, count - len(page.extrasamples)))
    alpha = [band for band, kind in extras.items() if kind != EXTRASAMPLE.UNSPECIFIED][:1]
    shown = _named_colours(page) or ([0, 1, 2] if count - len(alpha) >= 3 else [0])
    is_negative = page.photometric == PHOTOMETRIC.MINISWHITE
    chosen = shown if is_negative else shown + alpha
    mark = page.tags.valueof("GDAL_NODATA")
    image = from_array(bands if chosen == list(range(count)) else bands[..., chosen], mark and float(mark))
    if is_negative:
        return ImageOps.invert(image)
    if alpha and extras[alpha[0]] == EXTRASAMPLE.ASSOCALPHA:  # the colours are multiplied by alpha
        return Image.frombytes(image.mode[:-1] + "a", image.size, image.tobytes())
    return image


def _named_colours(page: Any) -> list[int] | None:
    """The bands that GDAL's metadata calls red, green and blue. Satellites store blue first."""
    items = re.findall(r'sample="(\d+)"[^>]*>\s*(\w+)\s*<', page.tags.valueof("GDAL_METADATA", ""))
    named = {name.lower(): int(band) for band, name in items}
    for names in (("red", "green", "blue"), ("b04", "b03", "b02")):  # the second are Sentinel-2's
        if all(name in named for name in names):
            return [named[name] for name in names]
    return None
