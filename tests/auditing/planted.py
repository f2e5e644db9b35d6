"""Pictures of random shapes, and sets of embeddings whose faults are known."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from eigenphrase.arrays import unit
from eigenphrase.media.measurements import NAMES, measure
from tests.cluster.planted import photos_of


def picture(seed, size=(160, 120)):
    draw = np.random.default_rng(seed)
    image = Image.new("RGB", size, tuple(draw.integers(60, 200, 3)))
    pen = ImageDraw.Draw(image)
    for _ in range(70):
        corner, extent = draw.uniform(-10, size), draw.uniform(6, 45, 2)
        shape = pen.ellipse if draw.random() < 0.5 else pen.rectangle
        shape([*corner, *corner + extent], tuple(draw.integers(10, 245, 3)))
    return image


def measured(images):
    return dict(zip(NAMES, np.array([measure(image.convert("RGB")) for image in images]).T, strict=True))


def nudged(vectors, by=0.15, seed=0):
    """What an edit does to a photo's embedding."""
    return unit(vectors + by * unit(np.random.default_rng(seed).standard_normal(vectors.shape, np.float32)))


def with_columns(photos, **columns):
    arrays = {name: np.asarray(values) for name, values in columns.items()}
    return replace(
        photos, columns={n: a.astype(object) if a.dtype.kind == "U" else a for n, a in arrays.items()}
    )


def labelled(counts, seed=0):
    photos = photos_of(counts, seed)
    return with_columns(photos, label=[path.split("/")[0] for path in photos.paths])


def with_pictures(photos, images, folder):
    """`photos` with `images` as their files."""
    for path, image in zip(photos.paths, images, strict=True):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        image.save(folder / path, quality=90)
    return replace(photos, folder=str(folder), measurements=measured(images))
