"""The files of a folder or of an archive, read in one way, so that a layout is written once for both."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass

from eigenphrase.collection.archives import Archive
from eigenphrase.collection.finding import is_hidden, is_photo, natural_key
from eigenphrase.collection.parts import opened
from eigenphrase.collection.text import as_unicode, read_bytes
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.media.formats import SIGNATURE_LENGTH


@dataclass(frozen=True)
class Tree:
    """Files are known by name: a path on disk, or a member's name in `archive`."""

    photos: Sequence[str] = ()
    others: Sequence[str] = ()
    archive: str | None = None

    @classmethod
    def of_archive(cls, path: str) -> "Tree":
        archive = opened(Archive, path)

        def head(name: str) -> bytes:
            try:
                return archive.read(name, SIGNATURE_LENGTH)
            except UnreadablePhoto:
                return b""

        photos: list[str] = []
        others: list[str] = []
        for name in archive.names:
            if not any(map(is_hidden, name.split("/"))):
                (photos if is_photo(name, head) else others).append(name)
        return cls(sorted(photos, key=natural_key), sorted(others, key=natural_key), path)

    def id(self, name: str) -> str:
        return f"{self.archive}#{name}" if self.archive else name

    def find(self, path: str) -> str | None:
        """The name of the file at `path`. On disk it may lie outside the folder that was searched."""
        path = os.path.normpath(path.replace("\\", "/"))
        return self._names.get(path) or (path if not self.archive and os.path.isfile(path) else None)

    def read(self, name: str) -> bytes:
        if not self.archive:
            return read_bytes(name)
        try:
            return opened(Archive, self.archive).read(name)
        except UnreadablePhoto as error:
            raise InputError(f"cannot read {self.id(name)}: {error}") from error

    def text(self, name: str) -> str:
        return as_unicode(self.read(name), self.id(name))

    def ending_in(self, *suffixes: str) -> list[str]:
        return [name for name in self.others if name.lower().endswith(suffixes)]

    @functools.cached_property
    def _names(self) -> dict[str, str]:
        return {os.path.normpath(name): name for name in (*self.photos, *self.others)}


def stem(name: str) -> str:
    return os.path.splitext(os.path.basename(name))[0]


def nearest(name: str, candidates: Sequence[str]) -> str:
    """The candidate that shares most folders with `name`."""
    folders = set(os.path.normpath(name).split(os.sep))
    return max(candidates, key=lambda other: len(folders.intersection(os.path.normpath(other).split(os.sep))))
