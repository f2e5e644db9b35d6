"""`watch`: the moments at which a video, a camera or a time-lapse changes state."""

import os
import re
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from eigenphrase.api.cameras import CameraPlan, ZonePlan, open_cameras, plans_of
from eigenphrase.encoders.loading import ModelLike
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.media.region import Region
from eigenphrase.results.states import States
from eigenphrase.results.timeline import Timeline
from eigenphrase.watching.config import Config, Zone, check_names, read_config
from eigenphrase.watching.events import Event
from eigenphrase.watching.growing import GrowingFolder
from eigenphrase.watching.loop import CameraLoop, all_events
from eigenphrase.watching.sources import FootageLike

if TYPE_CHECKING:
    from eigenphrase.watching.mqtt import Publisher

_EVENTS_WITH_PICTURES, _LIVE_EVENTS = 200, 10_000


def watch(
    source: FootageLike | None = None,
    *,
    learned: States | StrPath | None = None,
    states: str | Sequence[str] | None = None,
    object: str | None = None,
    region: Region | str | Sequence[float] | None = None,
    zones: Iterable[Zone | str] | Mapping[str, States | StrPath] | None = None,
    config: Config | StrPath | None = None,
    hold: float | str | None = None,
    fps: float | None = None,
    retry: float | str | None = None,
    offline_after: float | str | None = None,
    follow: bool | None = None,
    insecure: bool = False,
    mqtt: str | None = None,
    discovery: str | None = None,
    doubtful: StrPath | None = None,
    doubtful_mb: float | None = None,
    every_frame: bool = False,
    progress: bool = False,
    model: ModelLike = None,
) -> "Watch":
    """An iterator over the changes in `source`, each as soon as it has lasted `hold` seconds.

    The states are `learned` ones, or `states` known by name alone (of `object`, if given); with neither,
    any lasting change of scene is put into words. `zones` watches several things in one source, each a
    `Zone` or a text such as "door=door.states@820,140,400,760". `config`, a TOML file, names several sources
    with their zones; the options given here fill in what it leaves out.

    `fps` times still pictures. A broken stream is reconnected for `retry` seconds, by default for ever, and
    is "offline" after `offline_after`. A folder is followed if it is growing, or as `follow` says.
    `insecure` accepts any TLS certificate from a camera. `mqtt` is the address of a broker to publish to,
    with Home Assistant's discovery under the prefix `discovery`. Frames in doubt are kept in the folder
    `doubtful`, up to `doubtful_mb`. `every_frame` turns off the short cuts.
    """
    only_zone = ZonePlan(None, learned, region, states, object)
    if (config is not None or zones is not None) and only_zone != ZonePlan(None):
        raise InputError("each zone has its own states and region: leave out those given beside the zones")
    if config is not None and (source is not None or zones is not None):
        raise InputError("`config` names the sources and their zones: give no others beside it")
    if config is None and source is None:
        raise InputError("name a source to watch, or give `config`")
    camera = CameraPlan(source, (only_zone,), hold, fps, retry, offline_after, follow, insecure)
    if config is not None:
        config = config if isinstance(config, Config) else read_config(config)
        cameras = plans_of(config, camera)
        mqtt, doubtful = mqtt or config.mqtt, doubtful or config.doubtful
        discovery = config.discovery if discovery is None else discovery
        doubtful_mb = config.doubtful_mb if doubtful_mb is None else doubtful_mb
    else:
        cameras = [camera if zones is None else replace(camera, zones=_zone_plans(zones))]
    names = [zone.name for one in cameras for zone in one.zones if zone.name is not None]
    check_names(names)
    if discovery is not None and not mqtt:
        raise InputError("`discovery` goes with `mqtt`: give that too, or leave it out")
    if doubtful_mb is not None and not doubtful:
        raise InputError("`doubtful_mb` goes with `doubtful`: give that too, or leave it out")

    with ExitStack() as resources:
        # A service must outlive a camera that is down just as it starts. Otherwise, that is likely a typo.
        must_answer = config is None and not mqtt
        loops = open_cameras(cameras, model, every_frame, must_answer, doubtful, doubtful_mb, resources)
        publisher, topic = None, _topic_name(learned, object, loops[0].footage.name)
        if mqtt:
            from eigenphrase.watching.mqtt import Publisher

            publisher = Publisher(mqtt, names or [topic], discovery)
            resources.callback(publisher.close)
        return Watch(loops, publisher, topic, progress, resources.pop_all())


class Watch(Iterator[Event]):
    """The events of its sources. It lets go of them at their end, on `close`, or on leaving `with`."""

    def __init__(
        self,
        loops: Sequence[CameraLoop],
        publisher: "Publisher | None",
        topic: str,
        progress: bool,
        resources: ExitStack,
    ) -> None:
        self.timed = all(loop.footage.timed for loop in loops)
        self.zones = tuple(zone.name for loop in loops for zone in loop.zones if zone.name)
        self._loops, self._publisher, self._topic = loops, publisher, topic
        self._coming = all_events(loops, progress)
        resources.callback(self._coming.close)
        self._release = weakref.finalize(self, resources.close)  # a dropped `Watch` frees its cameras too
        self._events: deque[Event] = deque()
        self._count = 0

    @property
    def live(self) -> bool:
        return any(loop.footage.live for loop in self._loops)

    def __next__(self) -> Event:
        try:
            event = next(self._coming)
        except BaseException:
            self.close()
            raise
        if self._publisher:
            self._publisher.publish(event, event.zone or self._topic)
        self._events.append(event)
        self._count += 1
        if len(self._events) > _EVENTS_WITH_PICTURES:
            old = -_EVENTS_WITH_PICTURES - 1
            self._events[old] = replace(self._events[old], before=None, after=None, heat_map=None)
        if len(self._events) > _LIVE_EVENTS and self.live:
            self._events.popleft()
        return event

    def timeline(self, wait: bool = True) -> Timeline:
        """All that was seen. With `wait`, it first watches to the end, which a camera never reaches."""
        loops = self._loops
        if wait:
            self.read_folders_once()
            deque(self, maxlen=0)
        zones = [zone for loop in loops for zone in loop.zones]
        return Timeline(
            ", ".join(loop.footage.name for loop in loops),
            tuple(self._events),
            max(loop.duration for loop in loops),
            sum(loop.frames for loop in loops),
            sum(zone.view.encoded for zone in zones),
            zones[0].hold,
            tuple(dict.fromkeys(state for zone in zones for state in zone.states)),
            self.timed,
            "; ".join(loop.footage.broken for loop in loops if loop.footage.broken) or None,
            self._count - len(self._events),
            {zone.name: (loop.duration, loop.frames) for loop in loops for zone in loop.zones if zone.name},
        )

    def read_folders_once(self) -> None:
        """For a caller that waits for the end: follow only the folders for which that was asked."""
        for loop in self._loops:
            if isinstance(loop.footage, GrowingFolder) and loop.footage.follow is None:
                loop.footage.follow = False

    def close(self) -> None:
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _zone_plans(zones: Iterable[Zone | str] | Mapping[str, States | StrPath]) -> tuple[ZonePlan, ...]:
    if isinstance(zones, Mapping):
        plans = tuple(ZonePlan(name, learned) for name, learned in zones.items())
    else:
        listed = [zones] if isinstance(zones, str | Zone) else zones
        plans = tuple(ZonePlan.of(Zone.parse(zone) if isinstance(zone, str) else zone) for zone in listed)
    if not plans:
        raise InputError("give at least one zone, or leave the zones out")
    return plans


def _topic_name(learned: States | StrPath | None, object: str | None, source: str) -> str:
    """What a source without zones is called on the broker: "door" for door.states."""
    name = (
        Path(learned).stem if isinstance(learned, str | os.PathLike) else object or source.rpartition("@")[2]
    )
    return re.sub(r"\W+", "-", name.rpartition("://")[2]).strip("-") or "camera"
