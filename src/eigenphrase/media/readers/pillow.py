"""JPEG, WebP, AVIF and the other formats that Pillow reads."""

import io
import re
import threading
from contextlib import nullcontext
from typing import IO

import numpy as np
from PIL import Image, ImageFile

from eigenphrase.media.formats import MAX_PIXELS, check_size
from eigenphrase.media.pixels import from_array

_JPEG_END = b"\xff\xd9"


class _RaisedLimit:
    """Pillow's pixel limit is below a phone's 200 megapixels, and holds for the whole process.

    So it is raised only while some thread is at a step that checks it, and `check_size` decides instead.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._usual = threading.Lock(), 0, Image.MAX_IMAGE_PIXELS

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._usual = Image.MAX_IMAGE_PIXELS
                # An AVIF frame may have half of the limit.
                Image.MAX_IMAGE_PIXELS = self._usual and max(self._usual, 2 * MAX_PIXELS)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                Image.MAX_IMAGE_PIXELS = self._usual


_raised_limit = _RaisedLimit()


def open_image(file: IO[bytes], name: str) -> ImageFile.ImageFile:
    """`Image.open` for a known format, under this package's pixel limit."""
    Image.preinit()
    if name not in Image.OPEN:
        Image.init()
    file.seek(0)
    with _raised_limit:
        image = Image.OPEN[name][0](file, "")
    check_size(*image.size)
    return image


def read(file: IO[bytes], side: int | None, name: str) -> Image.Image:
    if name in ("JPEG2000", "PPM") and (deep := _deep_colour(file, name)):
        return deep
    try:
        image = _load(file, side, name)
    except OSError:
        if name != "JPEG":
            raise
        # Given an end marker, libjpeg fills in whatever is missing. If nothing but the marker was missing,
        # bytes added before it change no pixel.
        file.seek(0)
        data = file.read()
        image, padded = (_load(io.BytesIO(data + more + _JPEG_END), None, name) for more in (b"", b"Uz" * 99))
        if image.tobytes() != padded.tobytes():
            raise
    if name == "AVIF":  # Pillow does not pass on the code points
        file.seek(0)
        if found := re.search(rb"colrnclx\0(.)\0(.)", file.read(4096), re.DOTALL):
            image.info["cicp"] = ord(found[1]), ord(found[2])
    return image


def _load(file: IO[bytes], side: int | None, name: str) -> Image.Image:
    image = open_image(file, name)
    image.info["full_size"] = image.size
    if side:
        image.draft(None, (side, side))
    with _raised_limit if name == "AVIF" else nullcontext():
        image.load()
    return image


def _deep_colour(file: IO[bytes], name: str) -> Image.Image | None:
    """Pillow keeps only the top 8 bits of colour, which leaves nothing of 12 bits in a 16-bit file."""
    header = open_image(file, name)
    tile = header.tile[0]
    if header.mode != "RGB":
        return None
    if name == "JPEG2000":
        import imagecodecs

        file.seek(0)
        return from_array(imagecodecs.jpeg2k_decode(file.read()))
    if tile.codec_name == "ppm" and tile.args == ("RGB", 65535):
        file.seek(tile.offset)
        samples = np.frombuffer(file.read(6 * header.width * header.height), ">u2")
        return from_array(samples.reshape(header.height, header.width, 3))
    return None
