"""Teach: draw zones, label frames, see what `watch` would say, and save."""

import itertools
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
from markupsafe import Markup
from msgspec.structs import replace

from eigenphrase.api.learn import learn
from eigenphrase.api.teach import propose, rehearse
from eigenphrase.app.actions import Count, Text, action, templates
from eigenphrase.app.jobs import Memo
from eigenphrase.app.lessons import Lessons, TaughtZone
from eigenphrase.app.notes import Notes
from eigenphrase.app.pictures import jpeg
from eigenphrase.app.project import Project
from eigenphrase.app.reels import CameraReel, Reel
from eigenphrase.encoders.loading import ModelLike
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.media.clock import parse_seconds
from eigenphrase.media.decoding import decode
from eigenphrase.media.frames import Frame
from eigenphrase.media.region import Region
from eigenphrase.report.album import Photo
from eigenphrase.report.terminal import percent, printable
from eigenphrase.report.timeline_page import moment_text
from eigenphrase.report.timeline_plot import MARGIN, timeline_svg
from eigenphrase.results.states import States
from eigenphrase.watching.observations import UNKNOWN

Box = tuple[Count, Count, Count, Count]


class Teach:
    def __init__(self, reel: Reel, notes: Notes, model: ModelLike, config: Path | None = None) -> None:
        self._reel, self._lessons, self._model = reel, Lessons(notes), model
        self._project = Project(reel, notes, config)
        self._foreign = self._project.resume()
        self._once, self._groups = Memo(2), Memo(32)

    def picture(self, number: int, size: int, region: str | None) -> bytes:
        path = str(self._frames()[number].path)
        return jpeg(self._region(Region.parse(region)).crop(decode(path)) if region else path, size)

    @action("Reading the frames")
    def open(self, zone: str | None = None) -> dict[str, Any]:
        """The frames, the zones and the labels: all that needs no model."""
        frames, zones = self._frames(), self._lessons.zones()
        chosen = next((one for one in zones if one.id == zone), next(iter(zones), None))
        labels = self._labels(chosen) if chosen else {}
        by_state: dict[str, list[Photo]] = {state: [] for state in sorted(set(labels.values()))}
        for frame in (frame for frame in frames.values() if frame in labels):
            by_state[labels[frame]].append(self._photo(frame))
        return {
            "size": self._size(),
            "margin": MARGIN,
            "zone": chosen and chosen.id,
            "zones": [{"id": one.id, "name": one.name, "box": self._box(one)} for one in zones],
            "region": chosen and chosen.region and ",".join(map(str, self._box(chosen))),
            "frames": [
                {"number": n, "time": f.time, "when": self._when(f), "label": printable(labels.get(f, ""))}
                for n, f in frames.items()
            ],
            "parts": _parts(
                ("zones", "this-frame", "labelled", "save"),
                zones=zones,
                zone=chosen,
                by_state=by_state,
                foreign=self._foreign,
                live=self._reel.live,
                config=self._project.config,
            ),
        }

    @action("Grouping the frames")
    def groups(self, zone: str) -> dict[str, Any]:
        chosen, frames = self._lessons.zone(zone), list(self._frames().values())
        found = self._groups.get(
            (chosen.region, frames[-1]), lambda: propose(frames, chosen.region, self._model)
        )
        labels = self._labels(chosen)
        groups = [[self._photo(frame, labels.get(frame, "")) for frame in group] for group in found]
        return {"parts": _parts(("groups",), zone=chosen, groups=groups, states=sorted(set(labels.values())))}

    @action("Learning")
    def outcome(self, zone: str) -> dict[str, Any]:
        """The accuracy, the timeline and the doubtful frames, once there is enough to learn from."""
        chosen = self._lessons.zone(zone)
        labels, parts = self._labels(chosen), ("verdict", "plot", "doubtful")
        states = sorted(set(labels.values()))
        if not self._can_learn(chosen, labels):
            return {"answers": {}, "parts": _parts(parts, zone=chosen, learned=None, states=states)}
        learned = self._learn(chosen, labels, lambda frame: str(frame.path))
        seen = rehearse(learned, list(self._frames().values()), self._reel.timed, self._hold(chosen))
        answers = {
            frame.number: printable(state if state == UNKNOWN else f"{state}, {percent(confidence)} sure")
            for frame, state, confidence in zip(seen.frames, seen.states, seen.confidence, strict=True)
        }
        doubtful = [seen.frames[row] for row in seen.doubtful if seen.frames[row] not in labels]
        by_path = {frame.path: frame for frame in labels}
        return {
            "answers": answers,
            "parts": _parts(
                parts,
                zone=chosen,
                learned=learned,
                states=states,
                timeline=seen.timeline,
                complete=self._reel.complete,
                plot=Markup(timeline_svg(seen.timeline)),
                doubtful=[self._photo(frame, answers[frame.number]) for frame in doubtful],
                suspects=[
                    self._photo(by_path[one.path], f"labelled {one.state}, looks {one.looks_like}")
                    for one in learned.suspects
                ],
            ),
        }

    @action()
    def place(self, box: Box | None = None, zone: str | None = None) -> dict[str, str]:
        """Give `zone`, or a new zone, a region. Without a `box` it is the whole picture."""
        region = box and self._region(Region.parse(box))
        taken = {one.name for one in self._lessons.zones()} | set(self._foreign)
        name = next(name for n in itertools.count(1) if (name := f"zone {n}") not in taken)
        placed = replace(self._lessons.zone(zone) if zone else TaughtZone(name), region=region)
        self._lessons.keep(placed)
        return {"zone": placed.id}

    @action()
    def rename(self, zone: str, name: Text) -> None:
        self._lessons.keep(replace(self._lessons.zone(zone), name=name.strip()))

    @action()
    def remove(self, zone: str) -> None:
        self._lessons.remove(zone)

    @action()
    def label(self, zone: str, frames: list[int], state: Text | None) -> None:
        known = self._frames()
        if not frames or not set(frames) <= set(known):
            raise InputError("tick the frames that are in this state")
        self._lessons.label(self._lessons.zone(zone).id, [self._reel.key(known[n]) for n in frames], state)

    @action()
    def rename_state(self, zone: str, old: Text, state: Text) -> None:
        keys = [key for key, name in self._lessons.labels(zone).items() if name == old]
        self._lessons.label(zone, keys, state)

    @action()
    def one_state(self, zone: str) -> None:
        self._lessons.keep(replace(self._lessons.zone(zone), one_state=True))

    @action("Connecting to the camera")
    def record(self, seconds: Annotated[float, msgspec.Meta(ge=0, le=86400)]) -> None:
        if not isinstance(self._reel, CameraReel):
            raise InputError("only a camera can be recorded")
        self._once = Memo(2)  # a cancelled recording is looked at before it has stopped
        try:
            self._reel.record(seconds)
        finally:
            self._once = Memo(2)

    @action("Saving")
    def save(self, path: str) -> dict[str, Any]:
        config = Path(os.path.abspath(os.path.expanduser(path.strip())))
        labels = {zone: self._labels(zone) for zone in self._lessons.zones()}
        ready = [zone for zone in labels if self._can_learn(zone, labels[zone])]
        if not ready:
            raise InputError("there is nothing to save yet: label frames of two states")
        self._project.check(config, [zone.name for zone in ready])
        learned = {
            zone: self._learn(zone, labels[zone], lambda f: self._reel.export(f, config.parent / "examples"))
            for zone in ready
        }
        command, unready = self._project.save(config, learned), [z.name for z in labels if z not in ready]
        return {"parts": _parts(("saved",), command=command, config=config, zones=ready, unready=unready)}

    def _frames(self) -> dict[int, Frame]:
        return self._once.get(
            "frames", lambda: {f.number: f for f in self._reel.frames(self._lessons.labelled())}
        )

    def _size(self) -> tuple[int, int]:
        """Of the first frame that can be read. Regions are counted in its pixels."""

        def measure() -> tuple[int, int]:
            for frame in self._frames().values():
                try:
                    return decode(str(frame.path)).size
                except UnreadablePhoto:
                    continue
            raise InputError("none of the frames can be read")

        return self._once.get("size", measure)

    def _region(self, region: Region) -> Region:
        return region.within(self._size())

    def _box(self, zone: TaughtZone) -> Box:
        region = self._region(zone.region or Region(0, 0, *self._size()))
        return region.x, region.y, region.width, region.height

    def _labels(self, zone: TaughtZone) -> dict[Frame, str]:
        labels = self._lessons.labels(zone.id)
        return {f: labels[key] for f in self._frames().values() if (key := self._reel.key(f)) in labels}

    @staticmethod
    def _can_learn(zone: TaughtZone, labels: Mapping[Frame, str]) -> bool:
        return len(set(labels.values())) >= (1 if zone.one_state else 2)

    def _learn(self, zone: TaughtZone, labels: Mapping[Frame, str], file: Callable[[Frame], str]) -> States:
        examples = {s: [file(f) for f in labels if labels[f] == s] for s in sorted(set(labels.values()))}
        return learn(examples, region=zone.region, model=self._model)

    def _hold(self, zone: TaughtZone) -> float | None:
        """As the user has set it in the TOML file."""
        camera = self._project.camera()
        holds = [*(one.hold for one in camera.zones if one.name == zone.name), camera.hold] if camera else []
        return next((parse_seconds(str(hold)) for hold in holds if hold is not None), None)

    def _when(self, frame: Frame) -> str:
        return moment_text(frame.time, frame.taken, frame.number, self._reel.timed)

    def _photo(self, frame: Frame, caption: str = "") -> Photo:
        return Photo(frame.number, self._when(frame), caption, self._when(frame))


def _parts(names: tuple[str, ...], **values: object) -> dict[str, Markup]:
    """HTML for the elements of the page that have these ids."""
    return {name: templates.render("teach.html", part=name, **values) for name in names}
