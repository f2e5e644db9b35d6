"""Work that an image tower can be spared for nearly the same embedding.

What is safe depends on the weights, so a checkpoint that has not been measured gets none.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from eigenphrase.encoders.hub import DEFAULT


@dataclass(frozen=True)
class Shortcuts:
    """Layers, patches and units are numbered from 0."""

    budgets: Mapping[int, float] = field(default_factory=dict)
    """What merging a token may cost, after the attention of these layers."""
    registers: tuple[int, ...] = ()
    """Patches whose tokens grow to many times the usual length, whatever the photo. They are never merged."""
    lettering: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    """By layer, feed-forward units that fire on text of some size, and hardly on anything else."""
    pooling_known: int = 0
    """From this layer on, the pooling head's attention already tells which tokens it will read."""
    even: tuple[int, ...] = ()
    """Layers whose feed-forward units are alike enough in size to be quantised as they are."""
    sparse: tuple[int, ...] = ()
    """Layers in which most feed-forward units sleep through a whole photo."""


NONE = Shortcuts()
MEASURED = {
    DEFAULT.fingerprint: Shortcuts(
        budgets={3: 0.17, 4: 0.155, 5: 0.14, 7: 0.095, 9: 0.08},
        registers=(1, 13, 55, 183),
        lettering={2: (362, 421, 541, 935, 1003, 1288, 1304, 1507, 1560, 1637, 1699, 2116)},
        pooling_known=7,
        even=(1, 2, 3, 4, 5, 6, 7, 11),
        sparse=(8, 9, 10),
    )
}
