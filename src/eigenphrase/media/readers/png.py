"""PNG through libpng. Pillow's own reader is slower, drops 8 of 16 bits of colour, and refuses large XMP."""

import struct
import zlib
from contextlib import suppress
from typing import IO

import imagecodecs
from PIL import Image

from eigenphrase.media.colour import LINEAR
from eigenphrase.media.formats import check_size
from eigenphrase.media.pixels import from_array

_LARGEST_PROFILE = 1 << 24


def read(file: IO[bytes], side: int | None) -> Image.Image:
    data = file.read()
    check_size(*struct.unpack_from(">II", data, 16))
    image = from_array(imagecodecs.png_decode(data))
    chunks = _chunks(data)
    image.info = {"exif": bytes(chunks[b"eXIf"])} if b"eXIf" in chunks else {}
    if b"cICP" in chunks:
        image.info["cicp"] = tuple(chunks[b"cICP"][:2])
    elif b"iCCP" in chunks:
        packed = bytes(chunks[b"iCCP"]).partition(b"\0")[2][1:]  # after its name and its compression method
        with suppress(zlib.error):
            image.info["icc_profile"] = zlib.decompressobj().decompress(packed, _LARGEST_PROFILE)
    elif b"sRGB" not in chunks and int.from_bytes(chunks.get(b"gAMA", b"")) == 100_000:
        image.info["cicp"] = 1, LINEAR
    return image


def _chunks(data: bytes) -> dict[bytes, memoryview]:
    """The last chunk of each type. imagecodecs gives the pixels alone."""
    chunks, start = {}, 8
    while start + 8 <= len(data) and b"IEND" not in chunks:
        length, kind = struct.unpack_from(">I4s", data, start)
        chunks[kind] = memoryview(data)[start + 8 : start + 8 + length]
        start += length + 12
    return chunks
