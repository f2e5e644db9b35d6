"""From the options of `watch` to open cameras, whose zones share their models."""

import functools
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from msgspec.structs import asdict
from PIL import Image

from eigenphrase.encoders.loading import ModelLike, load_encoder
from eigenphrase.encoders.pipeline import encode_frames
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.media.clock import parse_seconds
from eigenphrase.media.frames import Footage
from eigenphrase.media.region import Region
from eigenphrase.results.states import States
from eigenphrase.watching.config import Config, Zone
from eigenphrase.watching.debounce import Judge, StateTracker
from eigenphrase.watching.doubtful import MEGABYTES, DoubtfulFrames
from eigenphrase.watching.judges import LearntJudge, NamesJudge, known_names
from eigenphrase.watching.loop import CameraLoop
from eigenphrase.watching.observations import Tracker
from eigenphrase.watching.pictures import PICTURE_SIZE
from eigenphrase.watching.sampler import Sampler
from eigenphrase.watching.sources import FootageLike, open_footage
from eigenphrase.watching.view import View
from eigenphrase.watching.zones import ZoneWatcher

HOLD = 1.5
"""Seconds: longer than a hand takes to pass, and shorter than a car does."""
HOLD_WITHOUT_TIMES = 1.0
_RECHECK = 5.0


@dataclass(frozen=True)
class ZonePlan:
    """A `Zone`, which may also hold Python objects, or have no name."""

    name: str | None
    learned: States | StrPath | None = None
    region: Region | str | Sequence[float] | None = None
    states: str | Sequence[str] | None = None
    object: str | None = None
    hold: float | str | None = None

    @classmethod
    def of(cls, zone: Zone) -> Self:
        return cls(**asdict(zone))


@dataclass(frozen=True)
class CameraPlan:
    source: FootageLike | None
    zones: tuple[ZonePlan, ...]
    hold: float | str | None
    fps: float | None
    retry: float | str | None
    offline_after: float | str | None
    follow: bool | None
    insecure: bool


@dataclass(frozen=True)
class _Zone:
    """A zone whose options have been checked and whose model is loaded."""

    name: str | None
    region: Region | None
    hold: float | None
    encoder: Encoder
    states: tuple[str, ...] = ()
    judge: Judge | None = None
    ordered: bool = False


def plans_of(config: Config, defaults: CameraPlan) -> list[CameraPlan]:
    plans = []
    for camera in config.cameras:
        given = {option: value for option, value in asdict(camera).items() if value is not None}
        given |= {
            "zones": tuple(map(ZonePlan.of, camera.zones)),
            "insecure": camera.insecure or defaults.insecure,
        }
        plans.append(CameraPlan(**vars(defaults) | given))
    return plans


def open_cameras(
    cameras: Sequence[CameraPlan],
    model: ModelLike,
    every_frame: bool,
    must_answer: bool,
    doubtful: StrPath | None,
    doubtful_mb: float | None,
    resources: ExitStack,
) -> list[CameraLoop]:
    """What is opened is closed with `resources`. Every zone is checked before any camera is called."""
    load = functools.cache(States.load)
    zones = [[_checked(zone, camera, model, load) for zone in camera.zones] for camera in cameras]
    judged = [zone for some in zones for zone in some if zone.judge]
    if doubtful and not judged:
        raise InputError("`doubtful` keeps the frames whose state is in doubt, so it needs states to watch")
    if doubtful_mb is not None and not 0 < doubtful_mb < math.inf:
        raise InputError(f"`doubtful_mb` must be above zero, not {doubtful_mb}")
    if doubtful:
        for camera in cameras:
            check_outside(doubtful, camera.source)

    learnt = [zone for zone in judged if isinstance(zone.judge, LearntJudge)]
    if 0 < len(learnt) < sum(map(len, zones)):
        # A learnt zone's graph serves the other zones too, provided that it is the first to be loaded.
        list(encode_frames([Image.linear_gradient("L").convert("RGB")], learnt[0].encoder))

    def kept(zone: _Zone) -> DoubtfulFrames | None:
        if not (doubtful and zone.judge):
            return None
        folder = Path(doubtful).expanduser() / (zone.name or "")
        return DoubtfulFrames(folder, (doubtful_mb or MEGABYTES) / len(judged))

    def opened(camera: CameraPlan, its_zones: list[_Zone]) -> Footage:
        assert camera.source is not None
        if camera.fps is not None and not 1e-9 <= camera.fps < math.inf:
            raise InputError(f"the frame rate must be above zero, not {camera.fps}")
        footage = open_footage(
            camera.source,
            camera.fps,
            _seconds(camera.retry, "time to retry"),
            None
            if any(zone.region for zone in its_zones)
            else max(PICTURE_SIZE, *(zone.encoder.image_size for zone in its_zones)),
            follow=camera.follow,
            offline_after=_seconds(camera.offline_after, "time until a camera is offline"),
            insecure=camera.insecure,
            must_answer=must_answer,
        )
        resources.callback(footage.close)
        return footage

    with ThreadPoolExecutor(len(cameras)) as pool:  # each dead camera may take ten seconds to give up on
        footages = list((pool.map if len(cameras) > 1 else map)(opened, cameras, zones))
    loops = []
    for footage, its_zones in zip(footages, zones, strict=True):
        usual = HOLD if footage.timed else HOLD_WITHOUT_TIMES
        holds = [usual if zone.hold is None else zone.hold for zone in its_zones]
        sampler, watchers = Sampler(holds, every_frame), []
        for zone, hold in zip(its_zones, holds, strict=True):
            view = View(sampler, zone.region, zone.encoder, 0 if every_frame else _reuse_for(zone, footage))
            tracker = (
                StateTracker(zone.states, zone.judge, hold, zone.ordered)
                if zone.judge
                else _scene_tracker(view, hold)
            )
            watchers.append(ZoneWatcher(zone.name, view, tracker, hold, zone.states, zone.judge, kept(zone)))
        loops.append(CameraLoop(footage, sampler, watchers))
    return loops


def check_outside(folder: StrPath, source: FootageLike | None) -> None:
    """Refuse to write pictures into a folder that is being watched."""
    if isinstance(source, str | os.PathLike):
        written, watched = (os.path.realpath(os.path.expanduser(path)) for path in (folder, source))
        if Path(written).is_relative_to(watched):
            raise InputError(f"cannot write pictures to {folder}: they would become frames of {source}")


def _checked(zone: ZonePlan, camera: CameraPlan, model: ModelLike, load: Callable[[str], States]) -> _Zone:
    try:
        if zone.learned is not None and zone.states is not None:
            raise InputError("give either learned states or the names of states, not both")
        if zone.object is not None and zone.states is None:
            raise InputError("the object goes with the names of states: give those too, or leave it out")
        hold = _seconds(camera.hold if zone.hold is None else zone.hold, "hold")
        region = None if zone.region is None else Region.parse(zone.region)
        if zone.states is not None:
            names, encoder = known_names(zone.states), load_encoder(model)
            return _Zone(zone.name, region, hold, encoder, names, NamesJudge(names, zone.object, encoder))
        if zone.learned is None:
            return _Zone(zone.name, region, hold, load_encoder(model))
        learned = zone.learned if isinstance(zone.learned, States) else load(os.path.expanduser(zone.learned))
        encoder = load_encoder(model or learned.model, learned.backbone, by="the states file")
        judge, features = LearntJudge(learned), learned.feature_encoder(encoder)
        region = region or learned.region
        return _Zone(zone.name, region, hold, features, judge.states, judge, learned.order is not None)
    except InputError as error:
        if zone.name is None:
            raise
        raise InputError(f"zone {zone.name}: {error}") from None


def _reuse_for(zone: _Zone, footage: Footage) -> float:
    """A flaw may be too small for a thumbnail to show, so one learnt state is checked again and again."""
    if not (isinstance(zone.judge, LearntJudge) and zone.judge.learned.departure):
        return math.inf
    return _RECHECK if footage.timed else 0


def _scene_tracker(view: View, hold: float) -> Tracker:
    # These load SciPy, which watching for known states does without.
    from eigenphrase.watching.scene_change import SceneTracker
    from eigenphrase.watching.scene_words import SceneDescriber

    return SceneTracker(SceneDescriber(view), hold)


def _seconds(given: float | str | None, what: str) -> float | None:
    seconds = parse_seconds(given) if isinstance(given, str) else given
    if seconds is not None and not 0 <= seconds < math.inf:
        raise InputError(f"the {what} must be zero or more seconds, not {given}")
    return seconds
