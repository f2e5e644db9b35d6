"""Lasting changes of scene, with no states given: where observations leave their scene and stay away."""

import functools
import itertools
import math

from eigenphrase.phrases.change import ChangeWords
from eigenphrase.watching.foreground import reaches_border
from eigenphrase.watching.observations import PATIENCE, UNKNOWN, Change, Observation, has_held, worth
from eigenphrase.watching.scene_words import SceneDescriber
from eigenphrase.watching.scenes import MOST_OBSERVATIONS, NOISE, SPREADS, Run, Scene, alike

# The cosine distances at which a change that has no name is told all the same: a sudden one of the whole
# view, a sudden one of the part that differs between two scenes at rest, and a slow drift.
_PLAIN, _PLAIN_UP_CLOSE, _FAR = 0.15, 0.12, 0.3
_HOLDS_TO_SETTLE = 3


class SceneTracker:
    """Follows the scene, and reports the departures from it that can be named or are plain to see."""

    def __init__(self, describer: SceneDescriber, hold: float) -> None:
        self._describer, self._hold = describer, hold
        self._names = (f"scene {number}" for number in itertools.count(1))
        self._name: str | None = None
        self._scene: Scene | None = None
        self._dismissed: Scene | None = None
        """The latest departure that was not worth an event."""
        self._way_back: tuple[Scene, ChangeWords] | None = None
        self._run = Run()
        """The observations since the view left the scene."""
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
            change = self._weigh_passed(self._scene)
            self._run = self._run.then(observation, weight) if change else Run()
            return change
        self._run = self._run.then(observation, weight)
        if self._scene and not self._is_covered:
            return self._weigh(self._scene)
        after = Scene.of(self._run.observations)
        is_steady = self._run.split(lambda one: not after.shows(one))[1].has_held(self._hold)
        return self._open(after) if is_steady or self._run.has_held(self._hold, 2 * PATIENCE) else None

    def interrupt(self) -> None:
        self._run, self._cover, self._last = Run(), None, None
        self._is_covered = self._scene is not None

    def finish(self) -> Change | None:
        if self._is_covered:
            return None
        if self._scene:
            return self._weigh_passed(self._scene)
        if self._run.observations:
            return self._open(Scene.of(self._run.observations))
        return self._close(self._cover[0]) if self._cover else None

    def _see_cover(self, observation: Observation, weight: float) -> Change | None:
        onset, evidence = self._cover or (observation, 0.0)
        self._cover = (onset, evidence + weight)
        if self._is_covered:
            self._run = Run()
        elif has_held(evidence + weight, observation.time - onset.time, self._hold, PATIENCE):
            return self._close(onset)
        return None

    def _close(self, onset: Observation) -> Change:
        assert self._last
        self._is_covered, self._run = True, Run()
        before = self._scene.typical if self._scene else None
        words = "the view goes dark or is covered"
        return Change(self._name, UNKNOWN, 1.0, onset, lambda one: one.covered, before, self._last, words)

    def _open(self, after: Scene) -> Change:
        """The first scene, or the first after the lens was covered."""
        onset, before, old = self._run.observations[0], self._scene, UNKNOWN if self._is_covered else None
        words = "the view is back"
        if before is None or not before.shows(after.typical):
            named = self._words(before, after)[0] if before else None
            if named or not before or before.distance(after.centre) >= _PLAIN:
                self._name, self._way_back = named.after if named else next(self._names), None
                words += f", and {named.phrase if named else 'the scene has changed'}" if before else ""
        assert self._name
        self._scene, self._dismissed, self._run, self._is_covered = after, None, Run(), False
        return Change(old, self._name, 1.0, onset, lambda one: not one.covered, None, after.typical, words)

    def _stays(self, scene: Scene, observation: Observation, last: Observation | None) -> bool:
        rests = last is not None and alike(last, observation)
        # A restless scene varies so much that it may seem to show even the one before it.
        earlier = None if scene.at_rest or not self._way_back else self._way_back[0]
        if not scene.shows(observation) or (earlier and earlier.is_nearer(observation, than=scene)):
            # Movement that was dismissed says nothing about how things lie once it stops.
            dismissed = self._dismissed
            return dismissed is not None and (dismissed.at_rest or not rests) and dismissed.shows(observation)
        self._dismissed = None
        if not scene.at_rest and last and rests:
            self._scene = Scene.of([last, observation])
        elif not scene.at_rest and len(scene.observations) < MOST_OBSERVATIONS:
            self._scene = Scene.of([*scene.observations, observation])
        return True

    def _weigh(self, before: Scene) -> Change | None:
        """The change from `before` to the run, if the run has held and is worth telling."""
        after = Scene.of(self._run.observations)
        if (onset := self._onset(before, after, self._run)) is None:
            return None
        latest = self._run.observations[-1]
        may_wait = not after.at_rest and latest.time - onset.time < _HOLDS_TO_SETTLE * self._hold
        # What moves at the edge of the view is still coming, going or reaching in: its outcome is the news.
        if may_wait:
            _, inside = self._run.split(lambda one: reaches_border(before.typical.thumbnail, one.thumbnail))
            if len(inside.observations) < 2:
                return None
            after = Scene.of(inside.observations)
            if (onset := self._onset(before, after, self._run)) is None:
                return None
        words, up_close = self._words(before, after)
        if may_wait and not words and before.at_rest:  # it may have a name once it rests
            return None
        if not words and after.at_rest and (passed := self._weigh_passed(before, but=after)):
            return passed
        self._run = self._run.split(after.shows)[1]
        if words := words or self._unnamed(before, after, up_close):
            return self._enter(before, after, onset, words)
        if after.at_rest and not before.at_rest:
            self._scene, self._dismissed = after, None
        else:
            self._dismissed = after
        return None

    def _weigh_passed(self, before: Scene, but: Scene | None = None) -> Change | None:
        """Tell of what held, but was gone before it settled. `but` is the scene that it left behind."""
        passing, _ = self._run.split(lambda one: not (but and but.shows(one)))
        if not passing.observations:
            return None
        after = Scene.of(passing.observations)
        run, rest = self._run.split(lambda one: _is_new(one, after, {before, but or before}))
        if (onset := self._onset(before, after, run)) is None:
            return None
        words, up_close = self._words(before, after)
        if not (words := words or self._unnamed(before, after, up_close)):
            return None
        self._run = rest
        return self._enter(before, after, onset, words)

    def _onset(self, before: Scene, after: Scene, run: Run) -> Observation | None:
        """The first of the observations of `after` with which `run` ends, if those have held."""
        _, new = run.split(lambda one: not _is_new(one, after, {before, self._dismissed or before}))
        return new.observations[0] if new.has_held(self._hold) else None

    def _enter(self, before: Scene, after: Scene, onset: Observation, words: ChangeWords) -> Change:
        is_new = functools.partial(_is_new, after=after, earlier={before, self._dismissed or before})
        distance = before.distance(after.centre)
        confidence = distance / (distance + max(before.spread, after.spread, NOISE / 2))
        self._name, self._scene, self._dismissed = words.after, after, None
        self._way_back = (before, words.reversed())
        return Change(
            words.before, words.after, confidence, onset, is_new, before.typical, after.typical, words.phrase
        )

    def _words(self, before: Scene, after: Scene) -> tuple[ChangeWords | None, float]:
        """Also the cosine distance between the two looks of the part that changed."""
        if self._way_back and self._way_back[0].at_rest and self._way_back[0].shows(after.typical):
            return self._way_back[1], 0.0
        if words := self._describer.light(before, after):
            return words, 0.0
        # A thing stands out best against the latest scene, whose shadows lie as they do now.
        words, up_close = self._describer.thing(self._dismissed or before, after)
        if self._dismissed and not words:
            words = self._describer.thing(before, after)[0]
        return words or self._describer.condition(before, after), up_close

    def _unnamed(self, before: Scene, after: Scene, up_close: float) -> ChangeWords | None:
        """Words for a change that undoes the last one, or that is too big to pass over."""
        distance = before.distance(after.centre)
        if self._way_back and self._way_back[0].distance(after.centre) < distance / 2:
            return self._way_back[1]
        jump = min(distance, (self._dismissed or before).distance(after.centre))
        is_plain = before.at_rest and after.at_rest and up_close >= _PLAIN_UP_CLOSE
        if not is_plain and jump < max(_PLAIN, 2 * SPREADS * before.spread) and distance < _FAR:
            return None
        assert self._name
        return ChangeWords(self._name, next(self._names), "the scene changes", "the scene changes back")


def _is_new(observation: Observation, after: Scene, earlier: set[Scene]) -> bool:
    return not observation.covered and all(after.is_nearer(observation, than=old) for old in earlier)
