"""Detail: what a middle layer saw of textures and small marks, which the embedding mostly loses."""

from collections.abc import Sequence

import numpy as np

from eigenphrase.arrays import Matrix, Pixels, Vector, unit
from eigenphrase.encoders.onnx.runtime import OnnxEncoder
from eigenphrase.encoders.protocol import Encoder

# Change this name whenever a change to `activity` or `_summary` changes what a vector means.
DETAIL = "detail1"
DETAIL_SIZE = 1536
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
        return f"{self._plain.key}/{DETAIL}"

    @property
    def image_size(self) -> int:
        return self._plain.image_size

    def encode_images(self, pixels: Sequence[Pixels]) -> Matrix:
        passes = map(self._plain.encode_with_activity, pixels)
        return np.stack([np.concatenate([embedding, _summary(activity)]) for embedding, activity in passes])


def with_detail(encoder: Encoder) -> DetailEncoder | None:
    """None for a back end that gives only embeddings."""
    return DetailEncoder(encoder) if isinstance(encoder, OnnxEncoder) else None


def folded(values: Matrix, size: int) -> Matrix:
    """The last axis shortened to `size` by adding and subtracting slices of it in turn.

    A layer's units come in no order, so this is a random projection that needs no stored matrix.
    """
    padding = [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % size)]
    slices = np.pad(values, padding).reshape(*values.shape[:-1], -1, size)
    return np.asarray(slices[..., ::2, :].sum(axis=-2) - slices[..., 1::2, :].sum(axis=-2))


def _summary(activity: Matrix) -> Vector:
    mean, peak = unit(np.sqrt(activity))
    return folded(mean + _PEAK_WEIGHT * peak, DETAIL_SIZE)
