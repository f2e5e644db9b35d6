"""One zone: its observations in, its events out."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from eigenphrase.media.frames import Frame
from eigenphrase.media.gaps import Gap
from eigenphrase.watching.debounce import Judge
from eigenphrase.watching.doubtful import DoubtfulFrames
from eigenphrase.watching.events import Event
from eigenphrase.watching.judges import LearntJudge, NamesJudge
from eigenphrase.watching.observations import OFFLINE, SURE, Change, Observation, Tracker
from eigenphrase.watching.pictures import small_webp, with_heat_map
from eigenphrase.watching.view import View

log = logging.getLogger(__name__)


@dataclass
class ZoneWatcher:
    name: str | None
    view: View
    tracker: Tracker
    hold: float
    states: tuple[str, ...] = ()
    """Those that are looked for; none in open-ended watching."""
    judge: Judge | None = None
    doubtful: DoubtfulFrames | None = None

    def __post_init__(self) -> None:
        self._state: str | None = None
        self._is_lost = self._has_warned = False
        self._first: Frame | None = None
        """The first frame of all, or the first since the camera came back."""
        self._latest: Frame | None = None

    def see(self, observation: Observation) -> Iterator[Event]:
        self._first, self._latest = self._first or observation.frame, observation.frame
        if self.doubtful and self.judge:
            self._keep_if_doubtful(observation, self.doubtful, self.judge)
        if change := self.tracker.see(observation):
            yield self._event(change)

    def lose(self, gap: Gap) -> Iterator[Event]:
        """The camera is lost. The event is dated to its last picture."""
        if self._first:
            self.tracker.interrupt()
            self._first = None
        if not self._is_lost:
            last, old = self._latest, self._state
            self._state, self._is_lost = OFFLINE, True
            words = f"{old} → {OFFLINE}" if old else f"starts as {OFFLINE}"
            time, taken = (last.time, last.taken) if last and old else (0.0, gap.taken)
            yield Event(
                gap.number if old else 0, time, old, OFFLINE, 1.0, words, taken, zone=self.name, lost=True
            )

    def finish(self) -> Iterator[Event]:
        while self._first and (change := self.tracker.finish()):
            yield self._event(change)

    def _event(self, change: Change) -> Event:
        assert self._first
        old = change.old
        if self._is_lost:
            old, frame, words = OFFLINE, self._first, f"{OFFLINE} → {change.new}"
        elif old is None:
            frame, words = self._first, f"starts as {change.new}"
        else:
            frame, words = self.view.first_frame_of(change), change.words or f"{old} → {change.new}"
        self._state, self._is_lost = change.new, False
        before, after = (
            self.view.picture(one.frame) if one else None for one in (change.before, change.after)
        )
        confidence, novelty, heat_map = change.confidence, None, None
        if isinstance(self.judge, NamesJudge):
            confidence = self._confidence_by_names(change, self.judge)
        if isinstance(self.judge, LearntJudge):
            verdict = self.judge.verdict(change.after)
            novelty = float(verdict.novelty[0])
            if after and verdict.heat_maps is not None and change.new == self.judge.learned.departure:
                heat_map = with_heat_map(after, verdict.heat_maps[0])
        before_file, after_file, heat_file = (
            small_webp(one) if one else None for one in (before, after, heat_map)
        )
        return Event(
            frame.number,
            frame.time,
            old,
            change.new,
            confidence,
            words,
            frame.taken,
            frame.path,
            before_file,
            after_file,
            self.name,
            novelty,
            heat_file,
            unsure=self.judge is not None and confidence < SURE,
        )

    def _confidence_by_names(self, change: Change, judge: NamesJudge) -> float:
        if not (judge.suit_the_view or change.after.covered or self._has_warned):
            self._has_warned = True
            names = " and ".join(self.states)
            log.warning("names alone hardly tell %s apart here: learn them from examples", names)
        if change.new not in self.states:
            return change.confidence
        return float(judge.calibrated(change.after.vector)[self.states.index(change.new)])

    def _keep_if_doubtful(self, observation: Observation, doubtful: DoubtfulFrames, judge: Judge) -> None:
        probabilities, familiar = judge(observation)
        if isinstance(judge, NamesJudge):
            probabilities = judge.calibrated(observation.vector)
        guess = self.states[int(probabilities.argmax())] if familiar else None
        learned = judge.learned if isinstance(judge, LearntJudge) else None
        is_departure = learned is not None and learned.departure is not None and guess == learned.departure
        if doubtful.wants(observation, 0.0 if is_departure or not familiar else float(probabilities.max())):
            # As the examples were given: `learn` crops a new one itself if the states have a region.
            picture = self.view.whole_picture if learned and learned.region else self.view.picture
            if image := picture(observation.frame):
                doubtful.keep(observation, image, guess)
