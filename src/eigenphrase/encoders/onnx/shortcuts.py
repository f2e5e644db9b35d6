"""Work that an image tower can be spared for nearly the same embedding.

What is safe depends on the weights. scripts/fit_shortcuts.py measures it and writes `FILE`, and a checkpoint
that has not been measured gets no shortcuts.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources

FILE = "shortcuts.json"


@dataclass(frozen=True)
class Shortcuts:
    """Layers and patches are numbered from 0."""

    budget: float = 0.0
    """The most that merging one token may cost."""
    probes: Mapping[int, Sequence[float]] = field(default_factory=dict)
    """For each layer that merges: weights, then a bias, from a normalised token to its log saliency."""
    registers: Sequence[int] = ()
    """Patches whose tokens grow to many times the usual length, whatever the photo. They are never merged."""
    even: Sequence[int] = ()
    """Layers whose feed-forward units are alike enough in size to be quantised without a rotation."""
    sparse: Sequence[int] = ()
    """Layers in which most feed-forward units are inactive over a whole photo."""


NONE = Shortcuts()


def shortcuts_for(fingerprint: str) -> Shortcuts:
    fitted = json.loads((resources.files(__package__) / FILE).read_bytes())
    if fitted.pop("fingerprint") != fingerprint:
        return NONE
    return Shortcuts(**fitted | {"probes": {int(layer): probe for layer, probe in fitted["probes"].items()}})
