"""The array types that the layers pass to one another."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating[Any]]
Vector = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
EmbedTexts = Callable[[Sequence[str]], Matrix]
"""From texts to their (len(texts), d) unit vectors: how analysis reaches the model without loading it."""


def unit(vectors: Matrix) -> Matrix:
    """`vectors` scaled to length one along the last axis; a zero vector stays zero."""
    scaled: Matrix = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


class Rows(Protocol):
    """An (n, d) matrix that may be too big for memory: an array, or rows read from a file on demand."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice | Indices, /) -> Matrix: ...


def chunks(rows: Rows, size: int = 8192) -> Iterator[Matrix]:
    for start in range(0, len(rows), size):
        yield rows[start : start + size]


def project(rows: Rows, directions: Matrix) -> Matrix:
    """`rows @ directions.T` for (k, d) `directions`, a chunk at a time."""
    return np.concatenate([chunk @ directions.T for chunk in chunks(rows)])


def softmax(scores: Matrix) -> Matrix:
    """Along the last axis. SciPy's would cost `classify` a third of a second to import."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    probabilities: Matrix = odds / odds.sum(axis=-1, keepdims=True)
    return probabilities


def sigmoid(log_odds: Matrix) -> Matrix:
    probabilities: Matrix = (1 + np.tanh(log_odds / 2)) / 2
    return probabilities


def leaders(near: Mask) -> Indices:
    """For each row of the (n, n) `near`, the first leader that it is near, or else itself, as a new leader.

    Unlike connected components, this does not make one long copy of a slow drift.
    """
    leader = np.arange(len(near))
    for row in np.flatnonzero(near.sum(axis=1) > 1).tolist():
        if leader[row] == row:
            later = row + 1 + np.flatnonzero(near[row, row + 1 :])
            leader[later[leader[later] == later]] = row
    return leader
