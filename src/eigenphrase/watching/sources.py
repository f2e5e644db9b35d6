"""Whatever a user gives as SOURCE, opened as footage."""

import os
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from eigenphrase.collection.finding import LISTS, find_photos
from eigenphrase.collection.reading import is_packed, list_sources
from eigenphrase.errors import InputError
from eigenphrase.media.addresses import find_address, without_secrets
from eigenphrase.media.animation import animation_format
from eigenphrase.media.decoding import Source
from eigenphrase.media.formats import has_photo_extension
from eigenphrase.media.frames import Footage
from eigenphrase.media.timelapse import Pictures, TimeLapse
from eigenphrase.watching.growing import GrowingFolder

FootageLike: TypeAlias = str | os.PathLike[str] | int | Iterable[Source]


def open_footage(
    source: FootageLike,
    fps: float | None = None,
    retry: float | None = None,
    at_least: int | None = None,
    *,
    follow: bool | None = False,
    offline_after: float | None = None,
    insecure: bool = False,
    must_answer: bool = True,
) -> Footage:
    """`at_least` lets big photos be decoded small, as in `decode`. The other options are those of `watch`."""
    if not isinstance(source, str | os.PathLike | int):
        return _in_memory(source, fps, at_least)
    name = str(source) if isinstance(source, int) else os.fspath(source)
    address = find_address(name, insecure)
    if (
        not address
        and is_packed(name)
        and os.path.isfile(os.path.expanduser(name))
        and not name.lower().endswith(LISTS)
    ):
        found = list_sources(name)
        return TimeLapse(found.ids, name, fps, at_least, found)
    if not address and _names_stills(name):
        if follow is False:
            return TimeLapse(find_photos(name), name, fps, at_least)
        return GrowingFolder(name, fps, at_least, follow, offline_after)
    if fps is not None:
        raise InputError("a frame rate is for still pictures only: a video or a camera has its own times")
    from eigenphrase.media.stream import open_address
    from eigenphrase.media.video import Video

    if address:
        return open_address(address, retry, offline_after, must_answer)
    if follow and os.path.isfile(name):
        raise InputError(f"cannot follow {name}: `follow` is for a folder of frames")
    return Video.open(name)


def _names_stills(name: str) -> bool:
    path = name if os.path.lexists(name) else os.path.expanduser(name)
    if not os.path.exists(path):
        return any(wildcard in name for wildcard in "*?[") and without_secrets(name) == name
    is_photo = has_photo_extension(path) and not animation_format(path)
    return os.path.isdir(path) or is_photo or path.lower().endswith(LISTS)


def _in_memory(pictures: Iterable[Source], fps: float | None, at_least: int | None) -> Footage:
    is_one_array = isinstance(pictures, np.ndarray) and pictures.ndim < 4 and pictures.shape[2:] <= (4,)
    if is_one_array or isinstance(pictures, bytes) or not isinstance(pictures, Iterable):
        raise InputError(
            f"expected a video, a folder or a series of pictures, not one {type(pictures).__name__}"
        )
    if isinstance(pictures, Sequence) and all(isinstance(one, str | os.PathLike) for one in pictures):
        return TimeLapse([os.fspath(path) for path in pictures], Pictures.name, fps, at_least)
    return Pictures(pictures, fps, at_least)
