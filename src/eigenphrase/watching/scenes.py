"""A scene: how a view looks for a while, and how much it varies meanwhile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenphrase.arrays import Vector, unit
from eigenphrase.watching.motion import FEWEST_CELLS, changed_cells, dimming, greying
from eigenphrase.watching.observations import Observation, has_held

NOISE = 0.025
"""The cosine distance between embeddings of pictures that look the same."""
SPREADS = 3
"""How many times its own variation a frame must differ from a scene to have left it."""
MOST_OBSERVATIONS = 8
_LONGEST_RUN, _JUMPS_DATED = 12, 2


@dataclass(frozen=True, eq=False)
class Scene:
    """The first few observations of a view. Later ones are compared with these, so a slow drift adds up."""

    observations: tuple[Observation, ...]
    centre: Vector
    spread: float
    """The usual cosine distance from the centre."""
    typical: Observation
    restless_cells: float
    """How many cells of a thumbnail usually differ from the typical one."""
    at_rest: bool

    @classmethod
    def of(cls, observations: Sequence[Observation]) -> Self:
        """If `observations` end at rest, the motion that led there is left out."""
        still = [one for one in observations if alike(one, observations[-1])]
        at_rest = len(observations) > 1 and observations[-2] in still
        kept = tuple(one.alone() for one in (still if at_rest else observations)[-MOST_OBSERVATIONS:])
        vectors = np.stack([one.vector for one in kept])
        centre = unit(np.median(vectors, axis=0))
        distances = 1 - vectors @ centre
        typical = kept[distances.argmin()]
        restless = [
            changed_cells(typical.thumbnail, one.thumbnail).sum() for one in kept if one is not typical
        ]
        return cls(
            kept, centre, float(np.median(distances)), typical, float(np.median(restless or 0)), at_rest
        )

    def distance(self, vector: Vector) -> float:
        return float(1 - vector @ self.centre)

    def shows(self, observation: Observation) -> bool:
        """Whether `observation` differs no more than the scene does from itself, in pixels and vector."""
        pair = self.typical.thumbnail, observation.thumbnail
        if greying(*pair) or dimming(*pair):
            return False
        cells = changed_cells(*pair).sum()
        return bool(cells < FEWEST_CELLS) or (
            bool(cells <= SPREADS * self.restless_cells)
            and self.distance(observation.vector) <= max(NOISE, SPREADS * self.spread)
        )

    def is_nearer(self, observation: Observation, than: "Scene") -> bool:
        """Between scenes at rest the pixels that differ tell best: the model hardly notices a small thing."""
        cells = changed_cells(self.typical.thumbnail, than.typical.thumbnail)
        if not (self.at_rest and than.at_rest and cells.any()):
            return self.distance(observation.vector) < than.distance(observation.vector)
        seen = observation.thumbnail[cells].astype(np.int16)
        near, far = (np.abs(seen - scene.typical.thumbnail[cells]).mean() for scene in (self, than))
        return bool(near < far)


@dataclass(frozen=True)
class Run:
    """Observations in a row, each with the share of a hold that it stands for."""

    observations: tuple[Observation, ...] = ()
    weights: tuple[float, ...] = ()

    def then(self, observation: Observation, weight: float) -> "Run":
        """With one more. To keep memory flat, it lets go of what is least like the moment of a change."""
        kept, weights = [*self.observations, observation], [*self.weights, weight]
        by_jump = sorted(range(1, len(kept)), key=lambda i: -float(kept[i].vector @ kept[i - 1].vector))
        for place in by_jump[:-_JUMPS_DATED]:
            if kept[place].passed_over:
                kept[place] = kept[place].alone()
        if len(kept) > _LONGEST_RUN:
            place = next(place for place in by_jump if place < len(kept) - 3)
            weights[place + 1] += weights[place]
            del kept[place], weights[place]
        return Run(tuple(kept), tuple(weights))

    def split(self, after_last: Callable[[Observation], bool]) -> tuple["Run", "Run"]:
        """The run up to the last observation that passes this test, and the rest."""
        end = next((n for n in range(len(self.weights), 0, -1) if after_last(self.observations[n - 1])), 0)
        return Run(self.observations[:end], self.weights[:end]), Run(
            self.observations[end:], self.weights[end:]
        )

    def has_held(self, hold: float, holds: float = 1) -> bool:
        seconds = self.observations[-1].time - self.observations[0].time if self.observations else 0
        return has_held(sum(self.weights), seconds, hold, holds)


def alike(a: Observation, b: Observation) -> bool:
    """Whether nothing has moved between two observations."""
    return bool(changed_cells(a.thumbnail, b.thumbnail).sum() < FEWEST_CELLS)
