"""Photos and texts to vectors: through the cache, with decoding a little ahead of the model."""

import functools
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from PIL import Image

from eigenphrase.arrays import Matrix, Pixels, Vector
from eigenphrase.collection.parts import Box, Part
from eigenphrase.encoders.cache import Cache
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.files import file_stamp
from eigenphrase.media.decoding import Source, decode
from eigenphrase.media.measurements import MEASUREMENTS_VERSION, decode_and_measure
from eigenphrase.media.region import Region
from eigenphrase.parallel import batches, cores, map_ahead
from eigenphrase.progress import track

T = TypeVar("T")
# Raise this whenever the same file gets other pixels from `decode`, or another vector from an image graph.
IMAGE_VERSION = 4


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
class Encoded:
    vector: Vector
    measurements: Vector | None
    """Of the whole photo, whatever the view, in the order of `measurements.NAMES`."""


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
    results = encode_and_measure(sources, encoder, view, measure=False)
    return [result.vector if isinstance(result, Encoded) else result for result in results]


def encode_and_measure(
    sources: Sequence[Source], encoder: Encoder, view: View | None = None, measure: bool = True
) -> list[Encoded | UnreadablePhoto]:
    """For each source its unit vector and its pixel measurements, or why it has none."""
    with Cache() as cache:
        run = _Run(sources, encoder, view, measure, cache)
        if new := [row for row in range(len(sources)) if not run.is_known(row)]:
            encoder.image_size  # noqa: B018 - download here, where Ctrl-C works, and not in every thread
            new.sort(key=lambda row: _reading_order(sources[row]))
            loading = map_ahead(lambda fetched: run.load(*fetched), map(run.fetch, new), cores())
            loaded = filter(None, track(loading, "Reading photos", len(new)))
            for photo, vector in _in_lanes(
                lambda b: encoder.encode_images([p.pixels for p in b]), loaded, encoder
            ):
                run.keep(photo, vector)
    return [run.result(row) for row in range(len(sources))]


class _Run:
    """What is known of each source so far. Only `load` is called from several threads."""

    def __init__(
        self, sources: Sequence[Source], encoder: Encoder, view: View | None, measure: bool, cache: Cache
    ) -> None:
        self._sources, self._encoder, self._view = sources, encoder, view
        self._measure, self._cache = measure, cache
        self._file_digest = functools.cache(cache.digest)
        self._full_size = bool(view and view.full_size)
        self._vector_space = f"{encoder.key}/image{IMAGE_VERSION}/{view.name if view else ''}"
        # Measurements differ a little with the size at which a photo is decoded, which the model decides.
        size = "full size" if self._full_size else encoder.backbone.fingerprint
        self._measured_space = f"measurements{MEASUREMENTS_VERSION}/image{IMAGE_VERSION}/{size}"
        self._vectors: dict[int, Vector] = {}
        self._measured: dict[int, Vector] = {}
        self._faults: dict[int, UnreadablePhoto] = {}

    def is_known(self, row: int) -> bool:
        """Whether the cache has all that is wanted, as far as it can tell without reading the photo."""
        source = self._sources[row]
        if not isinstance(source, str | os.PathLike):
            return False
        return self._recall(row, self._cache.known_digest(os.fspath(source)))

    def fetch(self, row: int) -> tuple[int, Source | None, bytes | None]:
        """The row, what is left to decode, and its digest. A file's parts are read here, one by one."""
        source = self._sources[row]
        if not isinstance(source, Part):
            return row, source, None
        with self._noting_faults(row):
            if self._recall(row, digest := source.digest(self._file_digest)):
                return row, None, None
            return row, source if isinstance(source, Box) else source.fetch(), digest
        return row, None, None

    def load(self, row: int, source: Source | None, digest: bytes | None) -> _Photo | None:
        """The model's input, unless the vector is cached or the photo is unreadable."""
        if source is None:
            return None
        with self._noting_faults(row):
            if path := _file(source):
                before, digest = file_stamp(os.stat(path)), self._cache.digest(path)
            elif isinstance(source, bytes):
                digest = hashlib.sha256(source).digest()
            if self._recall(row, digest):
                return None
            image = self._decode(row, source)
            if path and file_stamp(os.stat(path)) != before:
                digest = None
                self._vectors.pop(row, None)
            elif digest is None:
                digest = hashlib.sha256(f"{image.size}".encode() + image.tobytes()).digest()
                self._recall(row, digest)
            elif self._measure:
                self._cache.keep(self._measured_space, digest, self._measured[row])
            if row not in self._vectors:
                seen = self._view.apply(image) if self._view else image
                return _Photo(row, digest, self._encoder.prepare(seen))
        return None

    def keep(self, photo: _Photo, vector: Vector) -> None:
        self._vectors[photo.row] = vector
        if photo.digest:
            self._cache.keep(self._vector_space, photo.digest, vector)

    def result(self, row: int) -> Encoded | UnreadablePhoto:
        return self._faults.get(row) or Encoded(self._vectors[row], self._measured.get(row))

    def _decode(self, row: int, source: Source) -> Image.Image:
        at_least = None if self._full_size else self._encoder.image_size
        if not self._measure:
            return decode(source, at_least=at_least)
        image, self._measured[row] = decode_and_measure(source, at_least)
        return image

    def _recall(self, row: int, digest: bytes | None) -> bool:
        """Take what the cache has of a photo, and say whether that is all that is wanted."""
        if digest is None or (vector := self._cache.vector(self._vector_space, digest)) is None:
            return False
        self._vectors[row] = vector
        if self._measure and row not in self._measured:
            if (measured := self._cache.vector(self._measured_space, digest)) is None:
                return False
            self._measured[row] = measured
        return True

    @contextmanager
    def _noting_faults(self, row: int) -> Iterator[None]:
        try:
            yield
        except UnreadablePhoto as error:  # kept without its traceback, which holds the image
            self._faults[row] = UnreadablePhoto(str(error))
        except FileNotFoundError:
            self._faults[row] = UnreadablePhoto("no such file")
        except OSError as error:
            self._faults[row] = UnreadablePhoto((error.strerror or str(error)).lower())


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


def _reading_order(source: Source) -> tuple[str, float]:
    return (source.file, source.place()) if isinstance(source, Part) else ("", 0)
