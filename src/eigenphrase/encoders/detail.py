"""Detail: what a middle layer saw of textures and small marks, which the embedding has mostly let go."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigenphrase.arrays import Matrix, Pixels, Vector, unit
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.onnx.runtime import OnnxEncoder
from eigenphrase.encoders.protocol import Encoder

# Raise this whenever a change to `activity` or `_summary` changes what a vector means.
_VERSION = 1
_SIZE = 1536
_PEAK_WEIGHT = 0.7


class DetailEncoder:
    """An image encoder whose vectors are the embedding followed by the detail."""

    reads_text = False
    batch_size = 1

    def __init__(self, plain: OnnxEncoder) -> None:
        self._plain = plain
        self.backbone, self.lanes, self.prepare = plain.backbone, plain.lanes, plain.prepare
        self.encode_texts = plain.encode_texts

    @property
    def key(self) -> str:
        return f"{self._plain.key}/detail{_VERSION}"

    @property
    def image_size(self) -> int:
        return self._plain.image_size

    def encode_images(self, pixels: Sequence[Pixels]) -> Matrix:
        passes = map(self._plain.encode_with_activity, pixels)
        return np.stack([np.concatenate([embedding, _summary(activity)]) for embedding, activity in passes])


def with_detail(encoder: Encoder, like: str | None = None) -> DetailEncoder | None:
    """None for a back end that gives only embeddings, or if the key `like` is of another kind of detail.

    The precision may differ, as it may for embeddings.
    """
    is_comparable = like is None or like.endswith(f"/detail{_VERSION}")
    return DetailEncoder(encoder) if is_comparable and isinstance(encoder, OnnxEncoder) else None


def without_detail(photos: Embeddings) -> Embeddings:
    """What a `DetailEncoder` gave, cut back to the embeddings."""
    return replace(photos, vectors=photos.vectors[:][:, :-_SIZE].copy())


def _summary(activity: Matrix) -> Vector:
    mean, peak = unit(np.sqrt(activity))
    # Units come in no order, so adding and subtracting slices of them is a random projection.
    slices = np.pad(mean + _PEAK_WEIGHT * peak, (0, -len(mean) % _SIZE)).reshape(-1, _SIZE)
    return np.asarray(slices[::2].sum(axis=0) - slices[1::2].sum(axis=0))
