"""A photo as patches: the tokens of the whole picture, and of a close-up of its subject."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from eigenphrase.arrays import Matrix, Pixels, Vector, unit
from eigenphrase.encoders.detail import DETAIL_SIZE, DetailEncoder, folded
from eigenphrase.encoders.hub import DEFAULT
from eigenphrase.encoders.loading import Model, load_encoder
from eigenphrase.encoders.onnx.runtime import OnnxEncoder
from eigenphrase.encoders.protocol import Encoder

# Change this name whenever a change here or to `patch_graph` changes what a token means.
PATCHES = "patches1"
_TOKEN_SIZE = 256
# The close-up spans this many standard deviations of the edges' positions, and no less of the picture.
_SUBJECT_DEVIATIONS, _LEAST_SUBJECT = 5, 0.3
_WHOLE = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Patches:
    """What a `PatchEncoder` gives for n photos. Every vector has length one."""

    embeddings: Matrix
    detail: Matrix
    whole: Matrix
    """(n, patches, d), row by row."""
    close_up: Matrix
    boxes: Matrix
    """(n, 4): the close-up's left, top, right and bottom, as fractions of the picture."""

    @property
    def parts(self) -> list[Matrix]:
        """Each as (n, tokens, d)."""
        return [self.whole, self.close_up, self.detail[:, None]]

    @classmethod
    def split(cls, rows: Matrix, embedding_size: int) -> Self:
        ends = np.cumsum([embedding_size, DETAIL_SIZE, len(_WHOLE)])
        embeddings, detail, boxes, tokens = np.split(rows, ends, axis=1)
        views = tokens.reshape(len(rows), 2, -1, _TOKEN_SIZE)
        return cls(embeddings, unit(detail), views[:, 0], views[:, 1], boxes)


class PatchEncoder:
    """An image encoder whose vectors are for `Patches.split`."""

    reads_text = False
    batch_size = 1

    def __init__(self, plain: OnnxEncoder) -> None:
        self._plain, self._detail = plain, DetailEncoder(plain)
        self.backbone, self.lanes, self.encode_texts = plain.backbone, plain.lanes, plain.encode_texts

    @property
    def key(self) -> str:
        return f"{self._detail.key}/{PATCHES}"

    @property
    def image_size(self) -> int:
        return round(self._plain.image_size / _LEAST_SUBJECT)

    def prepare(self, image: Image.Image) -> Pixels:
        """The whole picture above the close-up."""
        whole = self._plain.prepare(image)
        left, top, right, bottom = np.multiply(subject_box(whole), 2 * image.size)
        close_up = image.crop((int(left), int(top), int(np.ceil(right)), int(np.ceil(bottom))))
        return np.concatenate([whole, self._plain.prepare(close_up)])

    def encode_images(self, pixels: Sequence[Pixels]) -> Matrix:
        return np.stack([self._encode(*np.split(both, 2)) for both in pixels])

    def _encode(self, whole: Pixels, close_up: Pixels) -> Vector:
        box, tokens = subject_box(whole), self._tokens(whole)
        nearer = tokens if box == _WHOLE else self._tokens(close_up)
        return np.concatenate([self._detail.encode_images([whole])[0], box, tokens, nearer], dtype=np.float32)

    def _tokens(self, pixels: Pixels) -> Vector:
        return unit(folded(self._plain.encode_patches(pixels), _TOKEN_SIZE)).ravel()


def patch_encoder(encoder: Encoder) -> PatchEncoder | None:
    """None for a model that gives no patches. The default one moves to the CPU to give them."""
    if not isinstance(encoder, OnnxEncoder) and encoder.backbone.fingerprint == DEFAULT.fingerprint:
        encoder = load_encoder(Model(device="cpu"), encoder.backbone)
    return PatchEncoder(encoder) if isinstance(encoder, OnnxEncoder) else None


def subject_box(pixels: Pixels) -> tuple[float, ...]:
    """The left, top, right and bottom of the part that holds the strong edges, as fractions of the picture.

    A small thing on a plain ground gets a tight box, which follows it about. A busy picture is taken whole.
    """
    grey = np.asarray(Image.fromarray(pixels).convert("L").reduce(2), float)
    energy = np.square(np.gradient(grey)).sum(axis=0)
    strong = np.maximum(energy - energy.mean(), 1e-9)
    (left, right), (top, bottom) = (_span(strong.sum(axis=axis)) for axis in (0, 1))
    return left, top, right, bottom


def _span(weights: Vector) -> tuple[float, float]:
    places = (np.arange(len(weights)) + 0.5) / len(weights)
    centre = np.average(places, weights=weights)
    deviation = np.average((places - centre) ** 2, weights=weights) ** 0.5
    length = float(np.clip(_SUBJECT_DEVIATIONS * deviation, _LEAST_SUBJECT, 1))
    start = float(np.clip(centre - length / 2, 0, 1 - length))
    return start, min(start + length, 1.0)
