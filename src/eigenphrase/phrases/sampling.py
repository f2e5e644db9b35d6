"""A working sample of embeddings that does not depend on their order."""

import numpy as np
from numpy.typing import NDArray

from eigenphrase.arrays import Indices, Rows, chunks

WORKING_SIZE = 4000


def working_rows(embeddings: Rows, size: int = WORKING_SIZE) -> Indices:
    """Up to `size` rows with distinct vectors, drawn and ordered by a hash of the vectors themselves."""
    return np.unique(vector_hashes(embeddings), return_index=True)[1][:size]


def vector_hashes(embeddings: Rows) -> NDArray[np.uint64]:
    multipliers = (
        np.random.default_rng(0).integers(1 << 63, size=embeddings.shape[1], dtype=np.uint64) * 2 + 1
    )
    bits = (np.ascontiguousarray(chunk, np.float32).view(np.uint32) for chunk in chunks(embeddings))
    return np.concatenate([chunk @ multipliers for chunk in bits])
