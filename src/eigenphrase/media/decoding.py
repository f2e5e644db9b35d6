"""The one path from a photo, however it comes, to upright 8-bit sRGB."""

import io
import math
import os
import stat
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from eigenphrase.errors import UnreadablePhoto
from eigenphrase.media.colour import ADOBE_RGB, SRGB_CURVE, flattened, to_srgb
from eigenphrase.media.formats import check_size, why_unread
from eigenphrase.media.pixels import from_array
from eigenphrase.media.readers import read_file

# The mapping is an undecoded cell of a Hugging Face `datasets` image column: {"bytes": ..., "path": ...}.
Source: TypeAlias = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any] | Mapping[str, Any]

_HEADROOM = 1.5
# By EXIF orientation. `ImageOps.exif_transpose` needs the tag on the image, and raises on corrupt EXIF.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_callers_image = threading.Lock()


@dataclass(frozen=True)
class Decoded:
    image: Image.Image
    full_size: tuple[int, int]
    """Width and height of the upright photo, however small it was decoded."""
    jpeg_table: tuple[int, ...] | None
    """The luminance quantisation table, if the file is a JPEG."""


def decode(source: Source, at_least: int | None = None) -> Image.Image:
    """A new upright 8-bit sRGB image without metadata, or `UnreadablePhoto` with the reason.

    With `at_least`, a big photo may come back smaller, but with both sides at least 1.5 times that:
    enough for an antialiased resize to `at_least` to give nearly the pixels that the full photo would.
    """
    return read(source, at_least).image


def read(source: Source, at_least: int | None = None) -> Decoded:
    """What `decode` gives, with what only the file can tell."""
    side = math.ceil(_HEADROOM * at_least) if at_least else None
    try:
        return _finish(_load(source, side), side)
    except UnreadablePhoto:
        raise
    except Exception as error:  # decoders meet damaged files with errors of almost every type
        raise UnreadablePhoto(_reason(error)) from error


def thumbnail(source: Source, size: int) -> bytes:
    """A WebP file, free of metadata, whose longer side is at most `size`."""
    image = decode(source, at_least=size)
    image.thumbnail((size, size), Image.Resampling.LANCZOS)
    file = io.BytesIO()
    image.save(file, "WEBP", quality=75)
    return file.getvalue()


def _load(source: Source, side: int | None) -> Image.Image:
    """An image of our own, as `read_file` gives it."""
    if isinstance(source, str | os.PathLike):
        with _open(source) as file:
            return read_file(file, side)
    if isinstance(source, bytes):
        return read_file(io.BytesIO(source), side)
    if isinstance(source, Image.Image):
        check_size(*source.size)
        with _callers_image:  # Pillow loads lazily, and two threads may be handed the same image
            image = source.copy()
            image.info["orientation"] = _exif_hints(source)[0]
        return image
    if isinstance(source, np.ndarray):
        image = from_array(source)
        check_size(*image.size)
        return image
    if isinstance(source, Mapping) and (stored := source.get("bytes") or source.get("path")):
        return _load(stored, side)
    raise UnreadablePhoto(f"expected a path, bytes, a PIL image or an array, not {type(source).__name__}")


def _open(path: str | os.PathLike[str]) -> IO[bytes]:
    mode = os.stat(path).st_mode
    if stat.S_ISDIR(mode):
        os.scandir(path).close()  # a folder that could not be searched gives its own reason
        raise UnreadablePhoto("a folder, not a photo")
    if not stat.S_ISREG(mode):
        raise UnreadablePhoto("not a regular file")
    if reason := why_unread(os.fspath(path)):  # most raw files are TIFFs that begin with a tiny preview
        raise UnreadablePhoto(reason)
    return open(path, "rb")


def _finish(image: Image.Image, side: int | None) -> Decoded:
    """Reduces before it converts colours and turns, so that those steps have few pixels to work on."""
    info, (orientation, cicp) = image.info, _exif_hints(image)
    orientation = info.get("orientation", orientation)
    width, height = info.get("full_size", image.size)
    table = getattr(image, "quantization", {}).get(0)

    image = flattened(from_array(np.asarray(image)) if image.mode.startswith(("I", "F")) else image)
    if side and (factor := min(image.size) // side) > 1:
        image = image.reduce(factor)
    image = to_srgb(image, info.get("icc_profile"), info.get("cicp", cicp))
    if orientation in _UPRIGHT:
        image = image.transpose(_UPRIGHT[orientation])
    if type(image) is not Image.Image:  # Pillow's readers keep their file and their other frames
        image = image.copy()
    image.info = {}
    image.getexif().clear()  # which Pillow keeps apart from `info`
    size = (height, width) if orientation in (5, 6, 7, 8) else (width, height)
    return Decoded(image, size, table and tuple(table))


def _exif_hints(image: Image.Image) -> tuple[int, tuple[int, int] | None]:
    """The orientation, and the colour space of a camera set to Adobe RGB, which embeds no profile."""
    orientation, cicp = 1, None
    with suppress(Exception):  # corrupt EXIF is no reason to lose the photo
        exif = image.getexif()
        orientation = int(exif.get(ExifTags.Base.Orientation, 1))
        if exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03":
            cicp = ADOBE_RGB, SRGB_CURVE
    return orientation, cicp


def _reason(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such file"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    if isinstance(error, MemoryError):
        return "not enough memory to decode it; scale it down"
    if isinstance(error, Image.DecompressionBombError):
        return "over the pixel limit for its format; scale it down"
    return f"truncated or damaged ({' '.join(str(error).split()) or type(error).__name__})"
