"""Zip and tar files, read member by member. No member's name is ever used as a path on disk."""

import bz2
import io
import lzma
import os
import re
import tarfile
import tempfile
import threading
import weakref
import zipfile
import zlib
from typing import IO, Any

from eigenphrase.errors import InputError, UnreadablePhoto

SUFFIX = r"\.(?:zip|tar|tgz|tbz2?|txz|tar\.(?:gz|bz2|xz))"
MOST_MEMBER_BYTES = 1 << 30
MOST_GROWTH = 100
"""An archive may unpack to this many times its own size, or to `MOST_MEMBER_BYTES` if that is more."""

_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, ValueError, OverflowError, NotImplementedError),
)


def is_archive(path: str) -> bool:
    return bool(re.search(f"{SUFFIX}$", path, re.IGNORECASE))


class Archive:
    """Safe to share between threads."""

    def __init__(self, path: str) -> None:
        self._path, self._lock = path, threading.Lock()
        self._members: dict[str, Any] = {}
        self._archive: zipfile.ZipFile | tarfile.TarFile
        self.is_cut_off = False
        try:
            file = self._closed_with_me(open(path, "rb"))  # noqa: SIM115
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        self._room = max(MOST_MEMBER_BYTES, MOST_GROWTH * os.fstat(file.fileno()).st_size)
        try:
            (self._list_zip if path.lower().endswith(".zip") else self._list_tar)(file)
        except InputError:
            raise
        except _DAMAGE as error:
            if not self._members:
                raise InputError(f"cannot read {path}: it is damaged, cut off or no archive") from error
            self.is_cut_off = True

    @property
    def names(self) -> list[str]:
        return list(self._members)

    def offset(self, name: str) -> int:
        member = self._members.get(name)
        return int(getattr(member, "header_offset", getattr(member, "offset", 0)))

    def read(self, name: str, most: int = -1) -> bytes:
        """A member's content, or its first `most` bytes."""
        if (member := self._members.get(name)) is None:
            raise UnreadablePhoto("no such file in the archive")
        try:
            with self._lock, self._open(member) as file:
                return file.read(most)
        except UnreadablePhoto:
            raise
        except (KeyError, RecursionError) as error:
            raise UnreadablePhoto("a link to something that is not in the archive") from error
        except _DAMAGE as error:
            raise UnreadablePhoto(f"cannot be unpacked ({error})") from error

    def _open(self, member: Any) -> IO[bytes]:
        if isinstance(self._archive, zipfile.ZipFile):
            if member.flag_bits & 1:
                raise UnreadablePhoto("protected by a password; unpack the archive first")
            _check_member(member.file_size)
            return self._archive.open(member)
        if (file := self._archive.extractfile(member)) is None:
            raise KeyError(member.name)
        _check_member(file.seek(0, io.SEEK_END))  # of a link, that is the size of its target
        file.seek(0)
        return file

    def _list_zip(self, file: IO[bytes]) -> None:
        try:  # macOS writes UTF-8 names without marking them so
            self._archive = zipfile.ZipFile(file, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            self._archive = zipfile.ZipFile(file)
        members = [member for member in self._archive.infolist() if not member.is_dir()]
        self._check_total(sum(member.file_size for member in members))
        self._members = {_tidy(member.filename): member for member in members}

    def _list_tar(self, file: IO[bytes]) -> None:
        self._archive = tarfile.open(fileobj=self._seekable(file), mode="r:")  # noqa: SIM115
        total = 0
        for member in self._archive:
            self._check_total(total := total + tarfile.BLOCKSIZE + member.size)
            if member.isfile() or member.islnk() or member.issym():
                self._members[_tidy(member.name)] = member

    def _seekable(self, file: IO[bytes]) -> IO[bytes]:
        """The plain tar. The standard library would decompress from the start at every step back."""
        head = file.read(6)
        file.seek(0)
        if head.startswith(b"\x1f\x8b"):
            from indexed_gzip import IndexedGzipFile

            spacing = min(max(1 << 20, os.fstat(file.fileno()).st_size >> 12), 1 << 28)
            return self._closed_with_me(IndexedGzipFile(fileobj=file, spacing=spacing, buffer_size=spacing))
        if not head.startswith((b"BZh", b"\xfd7zXZ")):
            return file
        # These two have no index to seek by, so they go through a temporary file that has no name.
        copy = self._closed_with_me(tempfile.TemporaryFile())  # noqa: SIM115
        with (bz2.open if head.startswith(b"BZh") else lzma.open)(file) as stream:
            while block := stream.read(1 << 20):
                self._check_total(copy.tell() + len(block))
                try:
                    copy.write(block)
                except OSError as error:
                    raise InputError(f"cannot decompress {self._path}: {error.strerror}") from error
        copy.seek(0)
        return copy

    def _closed_with_me(self, file: IO[bytes]) -> IO[bytes]:
        weakref.finalize(self, file.close)
        return file

    def _check_total(self, size: int) -> None:
        if size > self._room:
            raise InputError(
                f"{self._path} unpacks to over {self._room / 2**30:.3g} GiB, the limit for an archive of "
                "its size: if you trust it, unpack it and give the folder"
            )


def _check_member(size: int) -> None:
    if size > MOST_MEMBER_BYTES:
        raise UnreadablePhoto(f"unpacks to over the limit of {MOST_MEMBER_BYTES / 2**30:.3g} GiB a file")


def _tidy(name: str) -> str:
    """Without a root or steps up, so that an id cannot lead out of its archive wherever it is pasted."""
    return "/".join("__" if n == ".." else n for n in re.split(r"[/\\]", name) if n not in ("", "."))
