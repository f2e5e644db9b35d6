"""What to watch: cameras and their zones, as flags, Python and the TOML file give them."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from eigenphrase.errors import InputError
from eigenphrase.files import StrPath, atomic_write
from eigenphrase.media.addresses import is_address
from eigenphrase.outputs import check_writable

Seconds = float | str
"""A number, or text such as "10m"."""

# A zone's name becomes a level of an MQTT topic and the name of a folder.
_NAME = re.compile(r"\w([\w .-]{0,62}\w)?")
_REGION = re.compile(r"@([-\d\s.,;()]*)$")


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Zone(_Table, frozen=True):
    """One thing in a camera's view. With neither `learned` nor `states`, it is watched open-ended."""

    name: str
    learned: str | None = None
    """The path of a .states file."""
    region: str | tuple[float, ...] | None = None
    """X,Y,W,H. The default is the region in the states file, or else the whole frame."""
    states: str | tuple[str, ...] | None = None
    object: str | None = None
    hold: Seconds | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """From "NAME=F.states", with or without "@X,Y,W,H"; or from "NAME=@X,Y,W,H", which is open-ended."""
        name, _, rest = text.partition("=")
        region = _REGION.search(rest)
        learned = (rest[: region.start()] if region else rest).strip()
        if not (learned or region):
            raise InputError(f"a zone is NAME=F.states or NAME=F.states@X,Y,W,H, not {text!r}")
        return cls(name.strip(), learned or None, region[1] if region else None)


class Camera(_Table, frozen=True, rename={"zones": "zone"}):
    """One source and its zones. The other fields are the options of `watch` with the same names."""

    source: str
    zones: tuple[Zone, ...]
    hold: Seconds | None = None
    fps: float | None = None
    retry: Seconds | None = None
    offline_after: Seconds | None = None
    follow: bool | None = None
    insecure: bool = False


class Config(_Table, frozen=True, rename={"cameras": "camera"}):
    """The whole TOML file."""

    cameras: tuple[Camera, ...]
    mqtt: str | None = None
    discovery: str | None = None
    doubtful: str | None = None
    doubtful_mb: float | None = None


def read_config(path: StrPath) -> Config:
    """The file's settings, with its relative paths made to start from the file's own folder.

    `${NAME}` stays as written, so that a config can be shown and saved without its passwords.
    """
    try:
        text = Path(path).expanduser().read_text("utf-8-sig")
        config = msgspec.toml.decode(text, type=Config)
    except OSError as error:
        raise InputError(f"cannot read {path}: {str(error.strerror).lower()}") from None
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        problem = re.sub(r"`(?:\$\.)?([^`]*)`", r"'\1'", str(error))
        raise InputError(f"{path} is no config file for watch: {problem}") from None
    if not config.cameras or not all(camera.zones for camera in config.cameras):
        raise InputError(f"{path} needs a [[camera]], and a [[camera.zone]] for each camera")
    check_names([zone.name for camera in config.cameras for zone in camera.zones])

    def located(given: str) -> str:
        return os.path.join(Path(path).expanduser().parent, os.path.expanduser(given))

    cameras = tuple(
        replace(
            camera,
            source=camera.source if is_address(camera.source) else located(camera.source),
            zones=tuple(replace(z, learned=z.learned and located(z.learned)) for z in camera.zones),
        )
        for camera in config.cameras
    )
    return replace(config, cameras=cameras, doubtful=config.doubtful and located(config.doubtful))


def write_config(config: Config, path: StrPath) -> None:
    """Paths are written as they are given: make them absolute, or relative to the folder of `path`."""
    check_names([zone.name for camera in config.cameras for zone in camera.zones])
    if (status := check_writable(path)) and status.st_size:
        try:
            read_config(path)
        except InputError:
            raise InputError(
                f"writing {path} would overwrite a file that is not a config for watch"
            ) from None
    with atomic_write(path) as temporary:
        temporary.touch(0o600)  # an address may hold a password
        temporary.write_bytes(msgspec.toml.encode(config))


def check_names(names: list[str]) -> None:
    """Refuse zone names that are unfit for a topic or a folder, or that come twice."""
    for name in names:
        if not _NAME.fullmatch(name):
            raise InputError(
                f"cannot call a zone {name!r}: use up to 64 letters and digits, with _ - . or spaces between"
            )
    if twice := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise InputError(f"two zones are called {twice[0]!r}: each needs its own name, across all cameras")
