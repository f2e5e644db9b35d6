"""Lasting changes of scene, with no states given: where observations leave their scene and stay away."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenphrase.arrays import Vector, unit
from eigenphrase.phrases.change import ChangeWords
from eigenphrase.watching.motion import changed_cells
from eigenphrase.watching.observations import PATIENCE, UNKNOWN, Change, Observation, has_held, worth

# Cosine distances. Below the first is the model's own noise; up to the second, a change counts only if it
# can be named; a slow drift that cannot be named must reach the third.
_NOISE, _PLAIN, _FAR = 0.025, 0.15, 0.3
# Between scenes at rest, this much in the part that differs counts too. A shadow or a tint makes less.
_PLAIN_UP_CLOSE = 0.12
_SPREADS = 3
_FEWEST_CELLS = 8
_ANCHORS, _LONGEST_RUN, _JUMPS_DATED = 8, 12, 2


@dataclass(frozen=True, eq=False)
class Scene:
    """A few observations of one view. They are its first, so that a slow drift adds up."""

    observations: tuple[Observation, ...]
    centre: Vector
    spread: float
    """The usual cosine distance from the centre."""
    typical: Observation
    stir: float
    """How many cells of a thumbnail usually differ from the typical one."""
    at_rest: bool

    @classmethod
    def of(cls, observations: Sequence[Observation]) -> Self:
        """If `observations` end at rest, the motion that led there is left out."""
        still = [one for one in observations if _alike(one, observations[-1])]
        at_rest = len(observations) > 1 and observations[-2] in still
        kept = tuple(one.alone() for one in (still if at_rest else observations)[-_ANCHORS:])
        vectors = np.stack([one.vector for one in kept])
        centre = unit(np.median(vectors, axis=0))
        distances = 1 - vectors @ centre
        typical = kept[distances.argmin()]
        stirs = [changed_cells(typical.thumbnail, one.thumbnail).sum() for one in kept if one is not typical]
        return cls(kept, centre, float(np.median(distances)), typical, float(np.median(stirs or 0)), at_rest)

    def distance(self, vector: Vector) -> float:
        return float(1 - vector @ self.centre)

    def shows(self, observation: Observation) -> bool:
        """Whether `observation` differs no more than the scene does from itself, in pixels and vector."""
        cells = changed_cells(self.typical.thumbnail, observation.thumbnail).sum()
        return bool(cells < _FEWEST_CELLS) or (
            bool(cells <= _SPREADS * self.stir)
            and self.distance(observation.vector) <= max(_NOISE, _SPREADS * self.spread)
        )

    def is_nearer(self, observation: Observation, than: "Scene") -> bool:
        """Between scenes at rest the pixels that differ tell best: the model hardly notices a small thing."""
        cells = changed_cells(self.typical.thumbnail, than.typical.thumbnail)
        if not (self.at_rest and than.at_rest and cells.any()):
            return self.distance(observation.vector) < than.distance(observation.vector)
        seen = observation.thumbnail[cells].astype(np.int16)
        near, far = (np.abs(seen - scene.typical.thumbnail[cells]).mean() for scene in (self, than))
        return bool(near < far)


# True words for a change of scene, or None; and the distance between the parts that differ.
Describe = Callable[[Scene, Scene], tuple[ChangeWords | None, float]]


class SceneTracker:
    """Follows the scene, and reports the departures from it that can be named or are plain to see."""

    def __init__(self, describe: Describe, hold: float) -> None:
        self._describe, self._hold = describe, hold
        self._names = (f"scene {number}" for number in itertools.count(1))
        self._name: str | None = None
        self._scene: Scene | None = None
        self._dismissed: Scene | None = None
        """The latest departure that was not worth an event."""
        self._way_back: tuple[Scene, ChangeWords] | None = None
        self._run: list[tuple[Observation, float]] = []
        """Observations away from the scene, each with the evidence up to and including it."""
        self._cover: tuple[Observation, float] | None = None
        self._is_covered = False
        self._last: Observation | None = None

    def see(self, observation: Observation) -> Change | None:
        last, self._last = self._last, observation.alone()
        weight = worth(observation.time - last.time if last else math.inf, self._hold)
        if observation.covered:
            return self._see_cover(observation, weight)
        self._cover = None
        if self._scene and not self._is_covered and self._stays(self._scene, observation, last):
            self._run = []
            return None
        self._extend_run(observation, weight)
        after = Scene.of([one for one, _ in self._run])
        if self._scene and not self._is_covered:
            return self._weigh(self._scene, after)
        is_steady = self._has_held(self._start_of(after.shows), 1)
        return self._open(after) if is_steady or self._has_held(0, 2 * PATIENCE) else None

    def interrupt(self) -> None:
        self._run, self._cover, self._last = [], None, None
        self._is_covered = self._scene is not None

    def finish(self) -> Change | None:
        if self._name or self._is_covered:
            return None
        if self._run:
            return self._open(Scene.of([one for one, _ in self._run]))
        return self._close(self._cover[0]) if self._cover else None

    def _see_cover(self, observation: Observation, weight: float) -> Change | None:
        onset, evidence = self._cover or (observation, 0.0)
        self._cover = (onset, evidence + weight)
        if self._is_covered:
            self._run = []
        elif has_held(evidence + weight, observation.time - onset.time, self._hold, PATIENCE):
            return self._close(onset)
        return None

    def _close(self, onset: Observation) -> Change:
        assert self._last
        self._is_covered, self._run = True, []
        before = self._scene.typical if self._scene else None
        words = "the view goes dark or is covered"
        return Change(self._name, UNKNOWN, 1.0, onset, lambda one: one.covered, before, self._last, words)

    def _open(self, after: Scene) -> Change:
        """The first scene, or the first after the lens was covered."""
        onset, before, old = self._run[0][0], self._scene, UNKNOWN if self._is_covered else None
        words = "the view is back"
        if before is None or not before.shows(after.typical):
            named = self._describe(before, after)[0] if before else None
            if named or not before or before.distance(after.centre) >= _PLAIN:
                self._name, self._way_back = named.after if named else next(self._names), None
                words += f", and {named.phrase if named else 'the scene has changed'}" if before else ""
        assert self._name
        self._scene, self._dismissed, self._run, self._is_covered = after, None, [], False
        return Change(old, self._name, 1.0, onset, lambda one: not one.covered, None, after.typical, words)

    def _stays(self, scene: Scene, observation: Observation, last: Observation | None) -> bool:
        rests = last is not None and _alike(last, observation)
        if not scene.shows(observation):
            # Movement that was dismissed says nothing about how things lie once it stops.
            dismissed = self._dismissed
            return dismissed is not None and (dismissed.at_rest or not rests) and dismissed.shows(observation)
        self._dismissed = None
        if not scene.at_rest and last and rests:
            self._scene = Scene.of([last, observation])
        elif not scene.at_rest and len(scene.observations) < _ANCHORS:
            self._scene = Scene.of([*scene.observations, observation])
        return True

    def _extend_run(self, observation: Observation, weight: float) -> None:
        """Keeps memory flat: only observations that follow a jump can date a change."""
        run = self._run
        run.append((observation, weight + (run[-1][1] if run else 0)))
        by_jump = sorted(range(1, len(run)), key=lambda i: -float(run[i][0].vector @ run[i - 1][0].vector))
        for place in by_jump[:-_JUMPS_DATED]:
            if run[place][0].passed_over:
                run[place] = (run[place][0].alone(), run[place][1])
        if len(run) > _LONGEST_RUN:
            del run[next(place for place in by_jump if place < len(run) - 3)]

    def _start_of(self, holds_for: Callable[[Observation], bool]) -> int:
        """The place in the run from which `holds_for` every observation."""
        return max((place + 1 for place, (one, _) in enumerate(self._run) if not holds_for(one)), default=0)

    def _has_held(self, start: int, holds: float) -> bool:
        run = self._run
        evidence = run[-1][1] - (run[start - 1][1] if start else 0)
        return start < len(run) and has_held(
            evidence, run[-1][0].time - run[start][0].time, self._hold, holds
        )

    def _weigh(self, before: Scene, after: Scene) -> Change | None:
        """The change from `before` to the run, if the run has held and is worth telling."""
        recent = self._dismissed or before

        def is_new(one: Observation) -> bool:
            return not one.covered and all(after.is_nearer(one, than=old) for old in {before, recent})

        start = self._start_of(is_new)
        if not self._has_held(start, 1):
            return None
        words, up_close = self._describe(before, after)
        # A hand may yet go, and what cannot be named while it moves may be once it rests.
        is_open = words.fleeting if words else before.at_rest and not after.at_rest
        if is_open and not self._has_held(start, PATIENCE):
            return None
        onset, self._run = self._run[start][0], []
        if not (words := words or self._unnamed(before, after, up_close)):
            if after.at_rest and not before.at_rest:
                self._scene, self._dismissed = after, None
            else:
                self._dismissed = after
            return None
        distance = before.distance(after.centre)
        confidence = distance / (distance + max(before.spread, after.spread, _NOISE / 2))
        self._name, self._scene, self._dismissed = words.after, after, None
        self._way_back = (before, words.reversed())
        return Change(
            words.before, words.after, confidence, onset, is_new, before.typical, after.typical, words.phrase
        )

    def _unnamed(self, before: Scene, after: Scene, up_close: float) -> ChangeWords | None:
        """Words for a change that undoes the last one, or that is too big to pass over."""
        distance = before.distance(after.centre)
        if self._way_back and self._way_back[0].distance(after.centre) < distance / 2:
            return self._way_back[1]
        jump = min(distance, (self._dismissed or before).distance(after.centre))
        is_plain = before.at_rest and after.at_rest and up_close >= _PLAIN_UP_CLOSE
        if not is_plain and jump < max(_PLAIN, 2 * _SPREADS * before.spread) and distance < _FAR:
            return None
        assert self._name
        return ChangeWords(self._name, next(self._names), "the scene changes", "the scene changes back")


def _alike(a: Observation, b: Observation) -> bool:
    return bool(changed_cells(a.thumbnail, b.thumbnail).sum() < _FEWEST_CELLS)
