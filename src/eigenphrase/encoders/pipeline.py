"""Photos and texts to vectors: through the cache, with decoding a little ahead of the model."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from PIL import Image

from eigenphrase.arrays import Matrix, Pixels, Vector
from eigenphrase.encoders.cache import Cache
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.files import file_stamp
from eigenphrase.media.decoding import Source, decode
from eigenphrase.media.region import Region
from eigenphrase.parallel import batches, cores, map_ahead
from eigenphrase.progress import track

T = TypeVar("T")
# Raise this whenever `decode` gives other pixels for the same file.
DECODING_VERSION = 1


@dataclass(frozen=True)
class View:
    """A way of looking at each photo, such as a crop. `name` goes into the cache key, so it must say all."""

    name: str
    apply: Callable[[Image.Image], Image.Image]
    """Gets the upright photo; may raise `UnreadablePhoto`."""
    full_size: bool = True
    """Whether it needs the photo's own pixel coordinates, which rules out decoding at reduced size."""


def cropping(region: Region | None) -> View | None:
    return View(f"region {region} of {region.frame}", region.crop) if region else None


@dataclass(frozen=True)
class _Photo:
    row: int
    digest: bytes | None
    """None for a file that changed while it was being read, which must not be cached."""
    pixels: Pixels


def encode_photos(
    sources: Sequence[Source], encoder: Encoder, view: View | None = None
) -> list[Vector | UnreadablePhoto]:
    """For each source its unit vector, or why it has none."""
    space = f"{encoder.key}/decoding{DECODING_VERSION}/{view.name if view else ''}"
    results: dict[int, Vector | UnreadablePhoto] = {}
    with Cache() as cache:

        def is_cached(row: int, digest: bytes | None) -> bool:
            if digest and (vector := cache.vector(space, digest)) is not None:
                results[row] = vector
            return row in results

        def load(row: int) -> _Photo | None:
            source, digest, before = sources[row], None, None
            try:
                if path := _file(source):
                    before, digest = file_stamp(os.stat(path)), cache.digest(path)
                    if is_cached(row, digest):
                        return None
                image = decode(source, at_least=None if view and view.full_size else encoder.image_size)
                if not path:
                    digest = hashlib.sha256(f"{image.size}".encode() + image.tobytes()).digest()
                    if is_cached(row, digest):
                        return None
                elif file_stamp(os.stat(path)) != before:
                    digest = None
                return _Photo(row, digest, encoder.prepare(view.apply(image) if view else image))
            except UnreadablePhoto as error:
                results[row] = UnreadablePhoto(str(error))  # without the traceback, which holds the image
            except OSError as error:
                results[row] = UnreadablePhoto((error.strerror or str(error)).lower())
            return None

        new = [row for row, source in enumerate(sources) if not is_cached(row, _known_digest(source, cache))]
        if new:
            encoder.image_size  # noqa: B018 - download here, where Ctrl-C works, and not in every thread
            loaded = filter(None, track(map_ahead(load, new, cores()), "Reading photos", len(new)))
            for photo, vector in _in_lanes(
                lambda b: encoder.encode_images([p.pixels for p in b]), loaded, encoder
            ):
                results[photo.row] = vector
                if photo.digest:
                    cache.keep(space, photo.digest, vector)
    return [results[row] for row in range(len(sources))]


def encode_frames(images: Iterable[Image.Image], encoder: Encoder) -> Iterator[Vector]:
    """The unit vector of each RGB image, in order and past the cache: for pictures seen only once."""
    pixels = map(encoder.prepare, images)
    return (vector for _, vector in _in_lanes(encoder.encode_images, pixels, encoder))


def encode_texts(texts: Sequence[str], encoder: Encoder) -> Matrix:
    """The (len(texts), d) unit vectors of at least one text."""
    if not encoder.reads_text:
        raise InputError(
            f"{encoder.backbone.name} sees images only and cannot match them to words: "
            "use an image-and-text model, such as the default"
        )
    for text in texts:
        if (shown := text.encode(errors="replace").decode()) != text:
            raise InputError(f"{shown!r} is not UTF-8 text: set the terminal, or the file's name, to UTF-8")
    space = f"{encoder.key}/text"
    with Cache() as cache:
        known = {text: cache.vector(space, os.fsencode(text)) for text in texts}
        vectors = {text: vector for text, vector in known.items() if vector is not None}
        if new := [text for text in known if text not in vectors]:
            for text, vector in track(
                _in_lanes(encoder.encode_texts, new, encoder), "Reading words", len(new)
            ):
                vectors[text] = vector
                cache.keep(space, os.fsencode(text), vector)
    return np.stack([vectors[text] for text in texts])


def _in_lanes(
    encode: Callable[[list[T]], Matrix], items: Iterable[T], encoder: Encoder
) -> Iterator[tuple[T, Vector]]:
    for batch, vectors in map_ahead(
        lambda b: (b, encode(b)), batches(items, encoder.batch_size), encoder.lanes
    ):
        yield from zip(batch, vectors, strict=True)


def _file(source: Source) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) and os.path.isfile(source) else None


def _known_digest(source: Source, cache: Cache) -> bytes | None:
    return cache.known_digest(os.fspath(source)) if isinstance(source, str | os.PathLike) else None
