"""Vectors already computed, one entry a photo or a text, in a SQLite file that many runs may share.

The cache only ever saves time: whatever is damaged, locked or unwritable counts as a miss.
"""

import contextlib
import hashlib
import logging
import os
import shutil
import sqlite3
import sys
import threading
import time
from pathlib import Path
from typing import Self

import numpy as np

from eigenphrase.arrays import Vector
from eigenphrase.errors import InputError
from eigenphrase.files import built_folder, cache_folder, file_stamp, seal, unseal

FILE = "vectors-1.sqlite"
_SAVE_EVERY_SECONDS = 1.0
_LOCK_WAIT_SECONDS = 30.0
# A file changed twice within one tick of its file system's clock keeps its times, so the digest of a file
# that was changed just now is not remembered. FAT's tick is two seconds.
_SETTLED_NANOSECONDS = 2_500_000_000
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
# The last is what Python raises when SQLite's own message quotes a damaged schema.
_FAULTS = (OSError, sqlite3.Error, UnicodeDecodeError)

# A run opens the cache many times, and waits for a locked one only the first time.
_found_locked: set[Path] = set()

log = logging.getLogger(__name__)


class Cache:
    """Use as a context manager; safe to share between threads."""

    def __init__(self) -> None:
        self._path = cache_folder() / FILE
        self._lock = threading.RLock()
        self._unsaved: dict[bytes, bytes] = {}
        self._saved_at = time.monotonic()
        self._warned = False
        self._database: sqlite3.Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._save()
            self._close()

    def vector(self, space: str, content: bytes) -> Vector | None:
        """The vector of `content` (a digest or a text) from the encoder whose key is `space`."""
        stored = self._get(_key(space, content))
        return None if stored is None else np.frombuffer(stored, "<f4")

    def keep(self, space: str, content: bytes, vector: Vector) -> None:
        self._put(_key(space, content), vector.astype("<f4").tobytes())

    def known_digest(self, path: str) -> bytes | None:
        """The SHA-256 of a file that has not changed since it was last read, without reading it."""
        stored = self._get(_key("file", os.fsencode(os.path.abspath(path))))
        with contextlib.suppress(OSError, ValueError):
            if stored and stored[32:] == file_stamp(os.stat(path)).encode():
                return stored[:32]
        return None

    def digest(self, path: str) -> bytes:
        """The SHA-256 of a file's whole content."""
        if known := self.known_digest(path):
            return known
        status = os.stat(path)  # as `known_digest` asks: on Windows, `fstat` answers differently
        changed = status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns
        settled = time.time_ns() - changed > _SETTLED_NANOSECONDS
        with open(path, "rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
        if settled:
            self._put(_key("file", os.fsencode(os.path.abspath(path))), digest + file_stamp(status).encode())
        return digest

    def _get(self, key: bytes) -> bytes | None:
        with self._lock:
            if key in self._unsaved:
                return self._unsaved[key]
            try:
                row = self._connect().execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchone()
            except _FAULTS as error:
                self._recover(error)
                return None
        entry = unseal(row[0]) if row and isinstance(row[0], bytes) else None
        return entry[len(key) :] if entry and entry.startswith(key) else None

    def _put(self, key: bytes, value: bytes) -> None:
        with self._lock:
            self._unsaved[key] = value
            if time.monotonic() - self._saved_at > _SAVE_EVERY_SECONDS:
                self._save()

    def _save(self) -> None:
        # The key is sealed in with the value, so that a damaged index cannot serve another photo's vector.
        entries = [(key, seal(key + value)) for key, value in self._unsaved.items()]
        self._unsaved.clear()
        try:
            if entries:
                with self._connect() as database:
                    database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", entries)
                _found_locked.discard(self._path)
        except _FAULTS as error:
            self._recover(error)
            if not self._warned:
                log.warning(
                    "cannot save to the cache in %s (%s): set EIGENPHRASE_CACHE", self._path.parent, error
                )
                self._warned = True
        self._saved_at = time.monotonic()

    def _connect(self) -> sqlite3.Connection:
        if self._database is None:
            self._database = _open(self._path, 0 if self._path in _found_locked else _LOCK_WAIT_SECONDS)
        return self._database

    def _recover(self, error: Exception) -> None:
        """Start a damaged file afresh, and wait only once for a locked one. A full one is left alone."""
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_BUSY:  # a suspended run may hold the lock for hours
            _found_locked.add(self._path)
            self._close()
        elif code in _DAMAGED or isinstance(error, UnicodeDecodeError):
            self._close()
            with contextlib.suppress(OSError):
                self._path.unlink()

    def _close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None


def cache_sizes() -> dict[str, int]:
    """The bytes that the cache's `vectors` and its `built` files (graphs, word vectors) take."""
    return {
        "vectors": sum(map(_size, _database_files())),
        "built": sum(_size(path) for path in built_folder().rglob("*") if not path.is_dir()),
    }


def clear_cache() -> None:
    """Delete what eigenphrase made, by name: the cache may share its folder with anything."""
    try:
        for path in _database_files():
            if path.is_file():
                path.unlink(missing_ok=True)
        if built_folder().is_dir():
            shutil.rmtree(built_folder())
    except OSError as error:
        raise InputError(f"cannot clear the cache in {cache_folder()}: {error.strerror or error}") from error


def _database_files() -> list[Path]:
    return [cache_folder() / FILE, cache_folder() / f"{FILE}-journal"]


def _size(path: Path) -> int:
    try:
        return path.lstat().st_size
    except OSError:
        return 0


def _key(space: str, content: bytes) -> bytes:
    return hashlib.blake2b(space.encode() + b"\0" + content, digest_size=20).digest()


def _open(path: Path, lock_wait: float) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, timeout=lock_wait, check_same_thread=False)
    try:
        database.execute("PRAGMA page_size = 16384")
        database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB)")
    except _FAULTS:
        database.close()
        raise
    return database
