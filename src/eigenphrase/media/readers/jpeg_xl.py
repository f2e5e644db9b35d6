"""JPEG XL through libjxl, which also turns the picture upright."""

from typing import IO

import imagecodecs
from PIL import Image

from eigenphrase.media.formats import check_size
from eigenphrase.media.pixels import from_array


def read(file: IO[bytes], side: int | None) -> Image.Image:
    data = file.read()
    check_size(*_size(data))
    return from_array(imagecodecs.jpegxl_decode(data, index=0))


def _size(data: bytes) -> tuple[int, int]:
    """From the codestream's SizeHeader: imagecodecs tells the size only by decoding."""
    start = data.index(b"\xff\x0a", 0 if data[0] else data.index(b"jxl", 24)) + 2
    bits = int.from_bytes(data[start : start + 9], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, taken = divmod(bits, 1 << count)
        return taken

    def length() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    is_small = take(1)
    height, ratio = length(), (0, 1, 6 / 5, 4 / 3, 3 / 2, 16 / 9, 5 / 4, 2)[take(3)]
    return int(height * ratio) or length(), height
