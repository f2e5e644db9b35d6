"""What a learnt model says of some pictures."""

from dataclasses import dataclass

from eigenphrase.arrays import Mask, Matrix, Vector


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One row a picture."""

    probabilities: Matrix
    """(n, outcomes), each row summing to 1, in the order of the model's `outcomes`."""
    familiar: Mask
    """False where the picture is unknown. A model of one state has `departure` for that, and no unknown."""
    novelty: Vector
    """Higher is less like the examples."""
    heat_maps: Matrix | None = None
    """(n, rows, columns): the novelty of each part of the picture. Only a model of one state gives them."""
