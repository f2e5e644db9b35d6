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
class Probe:
    """A linear model of a token's log saliency, from normalised tokens."""

    token: Sequence[float]
    """Weights for the token itself."""
    photo: Sequence[float]
    """Weights for the mean of the photo's tokens: some photos are touchier throughout."""
    bias: float


@dataclass(frozen=True)
class Shortcuts:
    """Layers and patches are numbered from 0."""

    budget: float = 0.0
    """The most that merging one token may cost."""
    probes: Mapping[int, Probe] = field(default_factory=dict)
    """For each layer that merges."""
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
    probes = {int(layer): Probe(**probe) for layer, probe in fitted.pop("probes").items()}
    return Shortcuts(probes=probes, **fitted)
