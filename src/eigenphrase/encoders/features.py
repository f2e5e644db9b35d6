"""What `learn` reads of a photo: its embedding, then its detail where that can be had, then a thumbnail."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from PIL import Image

from eigenphrase.arrays import Matrix, Pixels
from eigenphrase.encoders.detail import DETAIL, DETAIL_SIZE, with_detail
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.protocol import Encoder

THUMBNAIL_SIDE = 16
# The kinds of features, as .states files name them. Change a name whenever its numbers change their meaning.
PIXELS = "pixels1"
DETAIL_AND_PIXELS = f"{DETAIL}/{PIXELS}"
_THUMBNAIL_SIZE = 3 * THUMBNAIL_SIDE**2
_BEYOND_EMBEDDING = {
    DETAIL: DETAIL_SIZE,
    PIXELS: _THUMBNAIL_SIZE,
    DETAIL_AND_PIXELS: DETAIL_SIZE + _THUMBNAIL_SIZE,
}


@dataclass(frozen=True, eq=False)
class Features:
    """Of n photos."""

    embeddings: Matrix
    appearance: Matrix
    """The embeddings, followed by the detail if there is any."""
    thumbnails: Matrix | None = None
    """(n, side × side × 3), from 0 to 255."""

    @classmethod
    def split(cls, rows: Matrix, kind: str | None) -> Self:
        """From what the encoder of this `kind` gave. None stands for plain embeddings."""
        embeddings = rows[:, : -_BEYOND_EMBEDDING[kind]] if kind else rows
        if kind in (None, DETAIL):
            return cls(embeddings, rows)
        return cls(embeddings, rows[:, :-_THUMBNAIL_SIZE], rows[:, -_THUMBNAIL_SIZE:])


class _WithThumbnail:
    reads_text = False

    def __init__(self, inner: Encoder) -> None:
        self._inner = inner
        self.backbone, self.lanes, self.batch_size = inner.backbone, inner.lanes, inner.batch_size
        self.prepare, self.encode_texts = inner.prepare, inner.encode_texts

    @property
    def key(self) -> str:
        return f"{self._inner.key}/{PIXELS}"

    @property
    def image_size(self) -> int:
        return self._inner.image_size

    def encode_images(self, pixels: Sequence[Pixels]) -> Matrix:
        size = THUMBNAIL_SIDE, THUMBNAIL_SIDE
        thumbnails = [Image.fromarray(one).resize(size, Image.Resampling.BOX) for one in pixels]
        levels = np.array(thumbnails).reshape(len(pixels), -1)
        return np.hstack([self._inner.encode_images(pixels), levels], dtype=np.float32)


def richest_kind(encoder: Encoder) -> str:
    return DETAIL_AND_PIXELS if with_detail(encoder) else PIXELS


def encoder_of_kind(encoder: Encoder, kind: str | None) -> Encoder | None:
    """`encoder`, made to give that `kind` of features; None if it cannot."""
    if kind not in _BEYOND_EMBEDDING:
        return None
    inner = encoder if kind == PIXELS else with_detail(encoder)
    return inner if inner is None or kind == DETAIL else _WithThumbnail(inner)


def embeddings_alone(photos: Embeddings, kind: str | None) -> Embeddings:
    return replace(photos, vectors=Features.split(photos.vectors[:], kind).embeddings.copy())
