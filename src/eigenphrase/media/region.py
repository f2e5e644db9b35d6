"""One rectangle of a picture."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from PIL import Image

from eigenphrase.errors import InputError, UnreadablePhoto


@dataclass(frozen=True)
class Region:
    """In pixels of the upright picture, from its top left corner."""

    x: int
    y: int
    width: int
    height: int
    frame: tuple[int, int] | None = None
    """The width and height of the picture that the pixels were counted in. With it, the region covers the
    same part of a picture of any size; without, the same pixels."""

    @classmethod
    def parse(cls, given: "str | Sequence[float] | Region") -> Self:
        """From "X,Y,W,H" or four whole numbers."""
        if isinstance(given, cls) and given.frame:
            return replace(cls.parse(str(given)), frame=given.frame)
        text = str(given)
        parts = re.split(r"\s*[,;\s]\s*", text.strip("()[] \t")) if isinstance(given, str | Region) else given
        try:
            numbers = [float(part) for part in parts]
        except (TypeError, ValueError):
            numbers = []
        if len(numbers) != 4 or not all(number.is_integer() for number in numbers):
            raise InputError(f"a region is four whole numbers of pixels, X,Y,W,H, not {text!r}")
        x, y, width, height = map(int, numbers)
        if min(x, y) < 0 or min(width, height) < 1:
            raise InputError(f"the region {text} needs X and Y of 0 or more, and W and H of 1 or more")
        return cls(x, y, width, height)

    def within(self, size: tuple[int, int]) -> Self:
        """The region in the pixels of a picture of this width and height, which becomes its `frame`."""
        width, height = self.frame or size
        if self.x + self.width > width or self.y + self.height > height:
            raise UnreadablePhoto(f"the region {self} does not fit in {width} x {height} pixels")
        # The axes scale apart, since a camera's second stream may squeeze the same view into another shape.
        left, right = _scaled(self.x, self.width, width, size[0])
        top, bottom = _scaled(self.y, self.height, height, size[1])
        return type(self)(left, top, right - left, bottom - top, size)

    def crop(self, image: Image.Image) -> Image.Image:
        part = self.within(image.size)
        return image.crop((part.x, part.y, part.x + part.width, part.y + part.height))

    def __str__(self) -> str:
        return f"{self.x},{self.y},{self.width},{self.height}"


def _scaled(start: int, length: int, old: int, new: int) -> tuple[int, int]:
    """The ends of a span of `old` pixels among `new` ones. It keeps one pixel at least."""
    first = min(round(start * new / old), new - 1)
    return first, max(round((start + length) * new / old), first + 1)
