"""What a learnt model says of some pictures."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eigenphrase.arrays import Mask, Matrix, Vector


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One row a picture."""

    probabilities: Matrix
    """(n, outcomes), each row summing to 1, in the order of the model's `outcomes`."""
    familiar: Mask
    """False where the picture is unknown. A model of one state has `departure` for that, and no unknown."""
    novelty: Vector
    """Higher is less like the examples. Above 1 a picture is unknown, or departs from the one state."""
    heat_maps: Matrix | None = None
    """(n, rows, columns): the novelty of each part of the picture. Only a model of one state gives them."""


class Judge(Protocol):
    def __call__(self, rows: Matrix, possible: Mask | None = None, /) -> Verdicts:
        """From (n, any) features. States that are not `possible` get no probability."""


def ruling_out(possible: Mask | None, states: int) -> Vector:
    """What to add to the states' scores."""
    return np.zeros(states) if possible is None else np.where(possible, 0, -np.inf)
