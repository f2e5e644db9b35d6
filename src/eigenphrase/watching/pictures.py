"""The small pictures that go with an event."""

import io

import numpy as np
from PIL import Image

from eigenphrase.arrays import Matrix

PICTURE_SIZE = 480
_HEAT = (255, 40, 0)


def small_webp(picture: Image.Image) -> bytes:
    small = picture.copy()
    small.thumbnail((PICTURE_SIZE, PICTURE_SIZE))
    file = io.BytesIO()
    small.save(file, "WEBP", quality=75, method=0)
    return file.getvalue()


def with_heat_map(picture: Image.Image, novelty: Matrix) -> Image.Image:
    """`picture`, reddened where the (rows, columns) `novelty` stands out from its median."""
    excess = np.maximum(novelty - np.median(novelty), 0)
    opacity = 0.7 * (excess / (excess.max() or 1)) ** 2
    mask = Image.fromarray((255 * opacity).astype(np.uint8)).resize(picture.size, Image.Resampling.BILINEAR)
    return Image.composite(Image.new("RGB", picture.size, _HEAT), picture, mask)
