"""Decode a photo, however it comes, to upright 8-bit RGB."""

import contextlib
import importlib
import io
import math
import os
import stat
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from eigenphrase.errors import UnreadablePhoto
from eigenphrase.media.formats import FORMAT_NAMES, SIGNATURE_LENGTH, photo_format
from eigenphrase.media.pixels import from_array, to_rgb

# The mapping is an undecoded cell of a Hugging Face `datasets` image column: {"bytes": ..., "path": ...}.
Source: TypeAlias = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any] | Mapping[str, Any]

MAX_PIXELS = 300_000_000

_HEADROOM = 1.5
# Readers are called directly because `Image.open` applies Pillow's process-wide pixel limit, which is
# below a phone's 200 megapixels, and would need HEIC registered for the whole process too.
_READERS = {
    "JPEG": ("PIL.JpegImagePlugin", "JpegImageFile"),
    "PNG": ("PIL.PngImagePlugin", "PngImageFile"),
    "WEBP": ("PIL.WebPImagePlugin", "WebPImageFile"),
    "TIFF": ("PIL.TiffImagePlugin", "TiffImageFile"),
    "BMP": ("PIL.BmpImagePlugin", "BmpImageFile"),
    "GIF": ("PIL.GifImagePlugin", "GifImageFile"),
    "AVIF": ("PIL.AvifImagePlugin", "AvifImageFile"),
    "HEIF": ("pillow_heif", "HeifImageFile"),
    "PPM": ("PIL.PpmImagePlugin", "PpmImageFile"),
    "JPEG2000": ("PIL.Jpeg2KImagePlugin", "Jpeg2KImageFile"),
}
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_pillow_limit = threading.Lock()
_callers_image = threading.Lock()


@dataclass(frozen=True)
class Decoded:
    image: Image.Image
    full_size: tuple[int, int]
    """Width and height of the upright photo, however small it was decoded."""
    jpeg_table: tuple[int, ...] | None
    """The luminance quantisation table, if the file is a JPEG."""


def decode(source: Source, at_least: int | None = None) -> Image.Image:
    """A new upright 8-bit RGB image without metadata, or `UnreadablePhoto` with the reason.

    With `at_least`, a big photo may come back smaller, but with both sides at least 1.5 times that:
    enough for an antialiased resize to `at_least` to give nearly the pixels that the full photo would.
    """
    return read(source, at_least).image


def read(source: Source, at_least: int | None = None) -> Decoded:
    """What `decode` gives, with what only the file can tell."""
    side = math.ceil(_HEADROOM * at_least) if at_least else None
    try:
        return _decode(source, side)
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


def _decode(source: Source, side: int | None) -> Decoded:
    if isinstance(source, str | os.PathLike):
        with _open(source) as file:
            return _decode_file(file, side)
    if isinstance(source, bytes):
        return _decode_file(io.BytesIO(source), side)
    if isinstance(source, Image.Image):
        _check_size(source.size)
        with _callers_image:  # Pillow loads lazily, and two threads may be handed the same image
            source.load()
            turn = _turn(source)
        return _finish(source.copy(), turn, side)
    if isinstance(source, np.ndarray):
        image = from_array(source)
        _check_size(image.size)
        return _finish(image, None, side)
    if isinstance(source, Mapping) and (stored := source.get("bytes") or source.get("path")):
        return _decode(stored, side)
    raise UnreadablePhoto(f"expected a path, bytes, a PIL image or an array, not {type(source).__name__}")


def _open(path: str | os.PathLike[str]) -> IO[bytes]:
    mode = os.stat(path).st_mode
    if stat.S_ISDIR(mode):
        os.scandir(path).close()  # a folder that could not be searched gives its own reason
        raise UnreadablePhoto("a folder, not a photo")
    if not stat.S_ISREG(mode):
        raise UnreadablePhoto("not a regular file")
    return open(path, "rb")


def _decode_file(file: IO[bytes], side: int | None) -> Decoded:
    head = file.read(SIGNATURE_LENGTH)
    if not head:
        raise UnreadablePhoto("empty file")
    name = photo_format(head)
    if name is None:
        raise UnreadablePhoto(f"not an image ({FORMAT_NAMES})")
    module, reader = _READERS[name]
    file.seek(0)
    image: Image.Image = getattr(importlib.import_module(module), reader)(file)
    _check_size(image.size)
    stored = image.size
    if side:
        image.draft(None, (side, side))
    with _room_for(image):
        image.load()
    # Loading has already turned a TIFF or HEIC upright and reset its tag.
    return _finish(image, _turn(image), side, image.size if name == "TIFF" else stored)


def _check_size(size: tuple[int, int]) -> None:
    width, height = size
    if width * height == 0:
        raise UnreadablePhoto("the image has no pixels")
    if width * height > MAX_PIXELS:
        raise UnreadablePhoto(
            f"{width} x {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"
        )


@contextlib.contextmanager
def _room_for(image: Image.Image) -> Iterator[None]:
    """Raise Pillow's own pixel limit while a TIFF over it loads: that reader checks it a second time."""
    if image.format != "TIFF":
        yield
        return
    with _pillow_limit:
        limit = Image.MAX_IMAGE_PIXELS
        if limit is not None and image.width * image.height > limit:
            Image.MAX_IMAGE_PIXELS = MAX_PIXELS
            try:
                yield
            finally:
                Image.MAX_IMAGE_PIXELS = limit
            return
    yield


def _turn(image: Image.Image) -> Image.Transpose | None:
    try:
        return _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # corrupt EXIF is no reason to lose the photo
        return None


def _finish(
    image: Image.Image, turn: Image.Transpose | None, side: int | None, size: tuple[int, int] | None = None
) -> Decoded:
    width, height = size or image.size
    if turn in (_UPRIGHT[tag] for tag in (5, 6, 7, 8)):
        width, height = height, width
    table = getattr(image, "quantization", {}).get(0)
    rgb = to_rgb(image)
    if side and (factor := min(rgb.size) // side) > 1:
        rgb = rgb.reduce(factor)
    if turn is not None:
        rgb = rgb.transpose(turn)
    if type(rgb) is not Image.Image:  # a reader keeps its file, its other frames and its EXIF
        rgb = rgb.copy()
    rgb.info = {}
    return Decoded(rgb, (width, height), table and tuple(table))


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
