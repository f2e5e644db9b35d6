"""The photos that a page shows, and their thumbnails."""

import base64
import io
import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenphrase.arrays import Matrix
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.errors import UnreadablePhoto
from eigenphrase.media.decoding import Source, decode, thumbnail
from eigenphrase.media.region import Region
from eigenphrase.parallel import cores, map_ahead
from eigenphrase.progress import track
from eigenphrase.watching.pictures import with_heat_map

MOST_PHOTOS = 1000
"""How many photos a page lays out, apart from a few that illustrate each heading."""
MOST_BYTES = 9_000_000
"""The size of all of a page's thumbnails, before Base64 makes them a third larger."""


@dataclass(frozen=True)
class Photo:
    number: int
    """Its thumbnail's place in the album."""
    name: str
    caption: str = ""
    badge: str = ""
    """A few characters to print under it."""
    scores: tuple[float, ...] = ()


@dataclass(frozen=True)
class Thumbnails:
    addresses: list[str | None]
    """A data URL for each photo of the album, or None where it could not be read."""
    shape: float
    """The usual width over height, kept within what suits a tile."""


class _Picture(NamedTuple):
    source: Source
    region: Region | None = None
    heat_map: Matrix | None = None
    """Over the region."""


class Album:
    """Numbers each photo once, however often a page shows it."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._sources: list[_Picture] = []

    def __len__(self) -> int:
        return len(self._sources)

    def rows(self, embeddings: Embeddings, rows: Iterable[int], region: Region | None = None) -> list[Photo]:
        return self.paths(embeddings, (embeddings.paths[row] for row in rows), region)

    def paths(
        self, embeddings: Embeddings, paths: Iterable[str], region: Region | None = None
    ) -> list[Photo]:
        chosen = replace(embeddings, paths=list(paths))
        return [
            Photo(self._number((id(embeddings), path), _Picture(chosen.source(row), region)), path)
            for row, path in enumerate(chosen.paths)
        ]

    def picture(self, file: bytes, name: str, caption: str) -> Photo:
        return Photo(self._number(file, _Picture(file)), name, caption)

    def add_heat_map(self, photo: Photo, heat_map: Matrix) -> None:
        self._sources[photo.number] = self._sources[photo.number]._replace(heat_map=heat_map)

    def thumbnails(self, size: int) -> Thumbnails:
        """At most `size` pixels wide and high, and smaller if they would not fit in `MOST_BYTES`."""
        files = _thumbnails(self._sources, size)
        while (total := sum(len(file or b"") for file in files)) > MOST_BYTES and size > 16:
            size = int(0.9 * size * math.sqrt(MOST_BYTES / total))
            files = _thumbnails([_Picture(file or b"") for file in files], size)
        sizes = [Image.open(io.BytesIO(file)).size for file in files if file]
        return Thumbnails(
            [f"data:image/webp;base64,{base64.b64encode(file).decode()}" if file else None for file in files],
            float(np.clip(np.median([width / height for width, height in sizes] or [1]), 0.75, 1.6)),
        )

    def _number(self, key: Hashable, picture: _Picture) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self._sources)
            self._sources.append(picture)
        return self._numbers[key]


def fair_shares(sizes: Sequence[int], total: int = MOST_PHOTOS) -> list[int]:
    """How many photos of each group to show: small groups whole, and the others equally."""
    shares = [0] * len(sizes)
    for served, group in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[group] = min(sizes[group], total // (len(sizes) - served))
        total -= shares[group]
    return shares


def _thumbnails(sources: Sequence[_Picture], size: int) -> list[bytes | None]:
    def make(picture: _Picture) -> bytes | None:
        source, region, heat_map = picture
        try:
            source = region.crop(decode(source)) if region else source
            return thumbnail(
                source if heat_map is None else with_heat_map(decode(source, size), heat_map), size
            )
        except UnreadablePhoto:
            return None

    return list(track(map_ahead(make, sources, cores()), "Making thumbnails", len(sources)))
