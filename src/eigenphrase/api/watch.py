"""`watch`: the moments at which a video, a camera or a time-lapse changes state."""

import math
import os
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

from eigenphrase.encoders.loading import ModelLike, load_encoder
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.media.clock import parse_seconds
from eigenphrase.media.frames import Footage
from eigenphrase.media.region import Region
from eigenphrase.results.states import States
from eigenphrase.results.timeline import Timeline
from eigenphrase.watching.events import Event
from eigenphrase.watching.loop import PICTURE_SIZE, FrameLoop
from eigenphrase.watching.observations import Tracker
from eigenphrase.watching.sampler import Sampler
from eigenphrase.watching.sources import FootageLike, open_footage
from eigenphrase.watching.trackers import known_names, learnt_tracker, named_tracker, scene_tracker

HOLD = 1.5
"""Seconds: longer than a hand takes to pass, and shorter than a car does."""
_HOLD_WITHOUT_TIMES = 1.0
_EVENTS_WITH_PICTURES, _LIVE_EVENTS = 200, 10_000


def watch(
    source: FootageLike,
    *,
    learned: States | StrPath | None = None,
    states: str | Sequence[str] | None = None,
    object: str | None = None,
    region: Region | str | Sequence[float] | None = None,
    hold: float | str | None = None,
    fps: float | None = None,
    retry: float | str | None = None,
    every_frame: bool = False,
    progress: bool = False,
    model: ModelLike = None,
) -> "Watch":
    """An iterator over the changes in `source`, each as soon as it has lasted `hold` seconds.

    The states are `learned` ones, or `states` known by name alone (of `object`, if given); with neither,
    any lasting change of scene is put into words. `fps` times still pictures. A broken stream is
    reconnected for `retry` seconds, by default for ever. `every_frame` turns off the short cuts.
    """
    if learned is not None and states is not None:
        raise InputError("give either learned states or the names of states, not both")
    if object is not None and states is None:
        raise InputError("the object goes with the names of states: give those too, or leave it out")
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"the frame rate must be above zero, not {fps}")
    hold, retry = _seconds(hold, "hold"), _seconds(retry, "time to retry")
    names = known_names(states) if states is not None else ()
    region = None if region is None else Region.parse(region)
    if isinstance(learned, str | os.PathLike):
        learned = States.load(learned)
    if learned is not None:
        names, region = learned.order or learned.outcomes, region or learned.region
        encoder = load_encoder(model or learned.model, learned.backbone, by="the states file")
        encoder = learned.feature_encoder(encoder)
    else:
        encoder = load_encoder(model)

    footage = open_footage(source, fps, retry, at_least=None if region else PICTURE_SIZE)
    try:
        if hold is None:
            hold = HOLD if footage.timed else _HOLD_WITHOUT_TIMES
        sampler = Sampler(encoder, region, hold, every_frame)
        if learned is not None:
            tracker = learnt_tracker(learned, hold)
        elif names:
            tracker = named_tracker(names, object, encoder, hold)
        else:
            tracker = scene_tracker(sampler, encoder, hold)
    except BaseException:
        footage.close()
        raise
    return Watch(footage, sampler, tracker, hold, names, progress)


class Watch(Iterator[Event]):
    """The events of one source. It lets go of the source at its end, on `close`, or on leaving `with`."""

    def __init__(
        self,
        footage: Footage,
        sampler: Sampler,
        tracker: Tracker,
        hold: float,
        states: tuple[str, ...],
        progress: bool,
    ) -> None:
        self.live, self.timed = footage.live, footage.timed
        self._footage, self._sampler, self._hold, self._states = footage, sampler, hold, states
        self._loop = FrameLoop(footage, sampler, tracker)
        self._coming = self._loop.events(progress)
        self._events: deque[Event] = deque(maxlen=_LIVE_EVENTS if footage.live else None)
        self._count = 0

    def __next__(self) -> Event:
        event = next(self._coming)
        self._events.append(event)
        self._count += 1
        if len(self._events) > _EVENTS_WITH_PICTURES:
            old = -_EVENTS_WITH_PICTURES - 1
            self._events[old] = replace(self._events[old], before=None, after=None)
        return event

    def timeline(self, wait: bool = True) -> Timeline:
        """All that was seen. With `wait`, it first watches to the end, which a camera never reaches."""
        if wait:
            deque(self, maxlen=0)
        latest = self._loop.latest
        return Timeline(
            self._footage.name,
            tuple(self._events),
            latest.time if latest else 0.0,
            latest.number + 1 if latest else 0,
            self._sampler.encoded,
            self._hold,
            self._states,
            self.timed,
            self._footage.broken,
            self._count - len(self._events),
        )

    def close(self) -> None:
        self._coming.close()
        self._footage.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _seconds(given: float | str | None, what: str) -> float | None:
    seconds = parse_seconds(given) if isinstance(given, str) else given
    if seconds is not None and not 0 <= seconds < math.inf:
        raise InputError(f"the {what} must be zero or more seconds, not {given}")
    return seconds
