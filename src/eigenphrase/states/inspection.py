"""One state, judged by patches. A photo is scored as it is encoded, since its patches are too big to keep."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenphrase.arrays import Indices, Mask, Matrix, Pixels
from eigenphrase.encoders.patches import PATCHES, PatchEncoder, Patches, patch_encoder
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.states.one_state import HEAT_MAP_SIDE, GoodExamples, heat_map
from eigenphrase.states.verdicts import Verdicts


@dataclass(frozen=True, eq=False)
class Inspector:
    good: GoodExamples
    """Of `Patches.parts`."""
    rows: Indices
    """The examples that `good` holds."""
    kind: str = PATCHES

    def encoder(self, encoder: Encoder, embedding_size: int) -> Encoder | None:
        """One that gives the embedding, the novelty and the heat map; None if `encoder` has no patches."""
        patches = patch_encoder(encoder) if self.kind == PATCHES else None
        return patches and _Scoring(patches, self, embedding_size)

    def __call__(self, rows: Matrix, _possible: Mask | None = None) -> Verdicts:
        cells = HEAT_MAP_SIDE**2
        heat_maps = rows[:, -cells:].reshape(-1, HEAT_MAP_SIDE, HEAT_MAP_SIDE)
        return self.good.verdicts(rows[:, -cells - 1], heat_maps)

    def score(self, photos: Patches) -> Matrix:
        novelty, (whole, close_up, _) = self.good.novelty(photos.parts)
        heat = [heat_map(*one).ravel() for one in zip(whole, close_up, photos.boxes, novelty, strict=True)]
        return np.hstack([photos.embeddings, novelty[:, None], heat], dtype=np.float32)

    @cached_property
    def digest(self) -> str:
        content = b"".join([repr(self.good.limit).encode(), *(part.tobytes() for part in self.good.parts)])
        return hashlib.sha256(content).hexdigest()


class _Scoring:
    reads_text = False
    batch_size = 1

    def __init__(self, patches: PatchEncoder, inspector: Inspector, embedding_size: int) -> None:
        self._patches, self._inspector, self._embedding_size = patches, inspector, embedding_size
        self.backbone, self.lanes = patches.backbone, patches.lanes
        self.prepare, self.encode_texts = patches.prepare, patches.encode_texts

    @property
    def key(self) -> str:
        # Raise the number whenever `Inspector.score` changes, or the cache will serve the old scores.
        return f"{self._patches.key}/scores1/{self._inspector.digest}"

    @property
    def image_size(self) -> int:
        return self._patches.image_size

    def encode_images(self, pixels: Sequence[Pixels]) -> Matrix:
        return self._inspector.score(Patches.split(self._patches.encode_images(pixels), self._embedding_size))
