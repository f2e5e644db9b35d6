"""The product of photos with all subjects, which is most of the cost of weighing a phrase, made only once.

`cluster` weighs the same photos in a hundred groups, and the app weighs them for one text after another.
Outside `remembering`, nothing is kept.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

import numpy as np

from eigenphrase.arrays import Matrix, Vector
from eigenphrase.phrases.sampling import vector_hashes

Memory: TypeAlias = dict[int, Vector]
"""By the hash of a photo's vector. It holds for one model only."""

_memories: ContextVar[tuple[Memory | None, Memory | None]] = ContextVar("memories", default=(None, None))


@contextmanager
def remembering(*, scores: Memory | None = None, summaries: Memory | None = None) -> Iterator[None]:
    """In this thread, keep the `scores` of each photo, or only their `summaries`, which take little room."""
    token = _memories.set((scores, summaries))
    try:
        yield
    finally:
        _memories.reset(token)


def recalled_scores(photos: Matrix, compute: Callable[[Matrix], Matrix]) -> Matrix:
    return _recalled(_memories.get()[0], photos, compute)


def recalled_summaries(photos: Matrix, compute: Callable[[Matrix], Matrix]) -> Matrix:
    return _recalled(_memories.get()[1], photos, compute)


def _recalled(memory: Memory | None, photos: Matrix, compute: Callable[[Matrix], Matrix]) -> Matrix:
    if memory is None or not len(photos):
        return compute(photos)
    keys = vector_hashes(photos).tolist()
    if new := {key: row for row, key in enumerate(keys) if key not in memory}:
        memory.update(zip(new, compute(photos[list(new.values())]), strict=True))
    return np.stack([memory[key] for key in keys])
