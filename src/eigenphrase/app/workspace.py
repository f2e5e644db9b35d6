"""One SOURCE, and which of Explore and Teach it offers."""

import os
from pathlib import Path
from typing import Any

from eigenphrase.app.actions import Action, Tab, actions_of
from eigenphrase.app.explore import Explore
from eigenphrase.app.library import Library
from eigenphrase.app.notes import Notes
from eigenphrase.app.project import find_saved
from eigenphrase.app.reels import CameraReel, Reel, TimeLapseReel, VideoReel
from eigenphrase.app.review import Review
from eigenphrase.app.teach import Teach
from eigenphrase.collection.listing import Listing
from eigenphrase.collection.selection import Collection, column_named
from eigenphrase.encoders.loading import ModelLike
from eigenphrase.errors import InputError
from eigenphrase.gathering import list_sources, read_stored
from eigenphrase.media.addresses import is_address, without_secrets
from eigenphrase.media.animation import animation_format
from eigenphrase.media.formats import has_photo_extension


class Workspace:
    """Making one checks the source, so that a mistake ends the command before a browser opens."""

    def __init__(
        self, source: Any, model: ModelLike = None, label: str | None = None, split: str | None = None
    ) -> None:
        config: Path | None = None
        if isinstance(source, str) and (saved := find_saved(source)):
            config, source = saved[0], saved[1].source
        self.tabs: dict[str, Tab] = {}
        """The first one is shown first."""
        self.actions: dict[tuple[str, str], Action] = {}
        self._reel: Reel | None = None

        if isinstance(source, str) and is_address(source) and not os.path.exists(source):
            self.title, notes = without_secrets(source), Notes(source)
            self._reel = CameraReel(source, notes.folder)
            self._reel.connect().close()
            self._add("teach", Teach(self._reel, notes, model, config))
            return

        photos = read_stored(source) or list_sources(source)
        label, split = (name and column_named(name, photos.columns) for name in (label, split))
        given = source.photos if isinstance(source, Collection) else source
        paths = [
            os.path.realpath(os.path.expanduser(one))
            for one in ([given] if isinstance(given, str) else given)
        ]
        path = paths[0] if len(paths) == 1 else os.path.commonpath(paths)
        if len(paths) == 1 and isinstance(photos, Listing):
            self._reel = _reel_of(path, photos)
        if config and not self._reel:
            raise InputError(f"cannot teach {source}: Teach takes a video, a camera or a folder of frames")
        # Another video under the same name has other things at the labelled times.
        self.title, notes = (
            os.path.basename(path),
            Notes(f"{path} {os.path.getsize(path)}" if isinstance(self._reel, VideoReel) else path),
        )

        library = Library(photos, model, notes, label, split)
        self._add("explore", Explore(library), Review(library))
        if self._reel:
            self._add("teach", Teach(self._reel, notes, model, config))
            if config or isinstance(self._reel, VideoReel) or notes.read("zones"):
                self.tabs = dict(reversed(self.tabs.items()))

    def close(self) -> None:
        if self._reel:
            self._reel.close()

    def _add(self, name: str, tab: Tab, *helpers: object) -> None:
        self.tabs[name] = tab
        self.actions |= {
            (name, verb): one for part in (tab, *helpers) for verb, one in actions_of(part).items()
        }


def _reel_of(path: str, photos: Listing) -> Reel | None:
    if os.path.isdir(path):
        return TimeLapseReel(path) if os.path.isfile(photos.ids[0]) else None
    is_animation = has_photo_extension(path) and animation_format(path)
    return VideoReel(path) if is_animation or "#t=" in photos.ids[0][-20:] else None
