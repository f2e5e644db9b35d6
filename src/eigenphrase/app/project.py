"""What Save writes, and how opening it resumes: a TOML file for `watch`, and a `.states` file a zone."""

import hashlib
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from eigenphrase.api.cameras import check_outside
from eigenphrase.app.lessons import Lessons, TaughtZone
from eigenphrase.app.notes import Notes
from eigenphrase.app.reels import Reel
from eigenphrase.errors import InputError
from eigenphrase.media.addresses import is_address
from eigenphrase.media.region import Region
from eigenphrase.outputs import check_output
from eigenphrase.results.states import States
from eigenphrase.watching.config import Camera, Config, Zone, check_names, read_config, write_config

CONFIG_NAME = "watch.toml"


def find_saved(path: str) -> tuple[Path, Camera] | None:
    """The TOML file and the camera that `path` stands for, if it is a TOML file or a `.states` file."""
    given = Path(os.path.abspath(os.path.expanduser(path)))
    if given.suffix.lower() == ".toml":
        cameras = read_config(given).cameras
        if len(cameras) > 1:
            raise InputError(f"{path} names {len(cameras)} cameras: open a .states file of the one to teach")
        return given, cameras[0]
    if given.suffix.lower() != ".states" or given.is_dir():
        return None
    States.load(given)
    for config in sorted(given.parent.glob("*.toml")):
        with suppress(InputError):  # another program's file
            for camera in read_config(config).cameras:
                if any(zone.learned and _same(zone.learned, str(given)) for zone in camera.zones):
                    return config, camera
    raise InputError(f"no TOML file beside {path} says which camera it is for: open the video or the camera")


class Project:
    """The notes remember the digest of each `.states` file that was written or read here, and its zone."""

    def __init__(self, reel: Reel, notes: Notes, config: Path | None = None) -> None:
        self._reel, self._notes, self._lessons = reel, notes, Lessons(notes)
        self.config = config or Path(notes.read("project").get("config") or self._default_config())

    def camera(self) -> Camera | None:
        """This source's part of the TOML file, as it is on disk."""
        return self._own(self._read(self.config))

    def resume(self) -> list[str]:
        """Take in the labels of files that are new here. Returns the zones that cannot be taught further."""
        camera, foreign = self.camera(), []
        for zone in camera.zones if camera else ():
            if not (zone.learned and os.path.isfile(zone.learned) and self._take_in(zone, zone.learned)):
                foreign.append(zone.name)
        return foreign

    def check(self, config: Path, names: list[str]) -> None:
        """Refuse a place to save at which something of the user's would be lost."""
        if config.suffix.lower() != ".toml":
            raise InputError(f"the file to save must end in .toml, as in {config / CONFIG_NAME}")
        check_outside(config.parent, self._reel.source)
        cameras = self._read(config).cameras
        check_names([*names, *(z.name for camera in cameras for z in camera.zones if not self._is_ours(z))])
        config.parent.mkdir(parents=True, exist_ok=True)
        for path in (config.parent / f"{name}.states" for name in names):
            check_output(path, "states")
            if path.exists() and _digest(path) not in self._notes.read("saved"):
                raise InputError(f"{path} was not taught here: rename the zone, or save in another folder")

    def save(self, config: Path, learned: Mapping[TaughtZone, States]) -> str:
        """Returns the command that watches. What else the TOML file holds stays in it."""
        old = self._read(config)
        camera = self._own(old) or Camera(self._reel.source, ())
        saved, others = self._notes.read("saved"), [zone for zone in camera.zones if not self._is_ours(zone)]
        earlier = {saved[_digest(str(zone.learned))]: zone for zone in camera.zones if zone not in others}
        zones = []
        for zone, states in learned.items():
            states.save(path := config.parent / f"{zone.name}.states")
            self._notes.write({_digest(path): zone.id}, "saved")
            zones.append(
                replace(earlier.get(zone.id, Zone("")), name=zone.name, learned=str(path), region=None)
            )
        changed = replace(camera, zones=(*zones, *others))
        cameras = [changed if one is camera else one for one in old.cameras]
        new = replace(old, cameras=tuple(cameras if camera in old.cameras else [*cameras, changed]))
        if new != old:  # writing drops the user's comments
            write_config(_relative(new, config.parent), config)
        self.config = config
        self._notes.write({"config": str(config)}, "project")
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        return join(["eigenphrase", "watch", "--config", str(config)])

    def _take_in(self, zone: Zone, path: str) -> bool:
        if self._is_ours(zone):  # the notes are as new as this file, or newer
            return True
        learned = States.load(path)
        examples = learned.examples
        keys = [self._reel.adopt(os.path.join(examples.folder, example)) for example in examples.paths]
        is_elsewhere = zone.region is not None and str(Region.parse(zone.region)) != str(learned.region)
        if None in keys or is_elsewhere:
            return False
        known = next((one for one in self._lessons.zones() if one.name == zone.name), TaughtZone(zone.name))
        self._lessons.keep(replace(known, region=learned.region, one_state=len(learned.states) == 1))
        labels = {str(key): learned.states[label] for key, label in zip(keys, learned.labels, strict=True)}
        self._lessons.relabel(known.id, labels)
        self._notes.write({_digest(path): known.id}, "saved")
        return True

    def _is_ours(self, zone: Zone) -> bool:
        path = zone.learned
        return bool(path and os.path.isfile(path) and _digest(path) in self._notes.read("saved"))

    def _own(self, config: Config) -> Camera | None:
        return next((camera for camera in config.cameras if _same(camera.source, self._reel.source)), None)

    def _default_config(self) -> Path:
        source = self._reel.source
        if is_address(source):
            return Path.cwd() / "camera-states" / CONFIG_NAME
        folder = Path(source).parent if Path.cwd().is_relative_to(source) else Path.cwd()
        return folder / f"{Path(source).stem}-states" / CONFIG_NAME

    @staticmethod
    def _read(config: Path) -> Config:
        return read_config(config) if config.exists() else Config(())


def _relative(config: Config, folder: Path) -> Config:
    """With the paths inside `folder` written from there, so that the folder can move."""

    def within(path: str) -> str:
        return Path(path).relative_to(folder).as_posix() if Path(path).is_relative_to(folder) else path

    cameras = tuple(
        replace(
            camera,
            source=within(camera.source),
            zones=tuple(
                replace(zone, learned=zone.learned and within(zone.learned)) for zone in camera.zones
            ),
        )
        for camera in config.cameras
    )
    return replace(config, cameras=cameras, doubtful=config.doubtful and within(config.doubtful))


def _same(source: str, other: str) -> bool:
    return source == other if is_address(source) else os.path.realpath(source) == os.path.realpath(other)


def _digest(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
