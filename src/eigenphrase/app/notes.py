"""What the user has told the app about one source. Each note is on disk before the page hears "done"."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from eigenphrase.errors import InputError
from eigenphrase.storage.headers import too_new

VERSION = 1


class Notes:
    """JSON values by topic and key, in SQLite, so that two servers on one source lose nothing either."""

    def __init__(self, identity: str) -> None:
        # Not in the cache, which users and systems empty.
        root = Path(
            os.environ.get("EIGENPHRASE_NOTES") or platformdirs.user_data_dir("eigenphrase")
        ).expanduser()
        self.folder = root / hashlib.sha256(os.fsencode(identity)).hexdigest()[:20]
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        self._path = self.folder / "notes.sqlite"
        with self._database() as database:
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise too_new(self._path, version)
            database.execute("CREATE TABLE IF NOT EXISTS notes (topic, key, value, PRIMARY KEY (topic, key))")
            database.execute(f"PRAGMA user_version = {VERSION}")

    def read(self, *topic: str) -> dict[str, Any]:
        """In the order in which the keys were first written."""
        with self._database() as database:
            rows = database.execute(
                "SELECT key, value FROM notes WHERE topic = ? ORDER BY rowid", [json.dumps(topic)]
            )
            return {json.loads(key): json.loads(value) for key, value in rows}

    def write(self, values: Mapping[str, Any], *topic: str) -> None:
        """All or nothing. A value of None deletes its key."""
        with self._database() as database:
            database.executemany(
                "INSERT INTO notes VALUES (?, ?, ?) "
                "ON CONFLICT (topic, key) DO UPDATE SET value = excluded.value",
                [(json.dumps(topic), json.dumps(key), json.dumps(value)) for key, value in values.items()],
            )
            database.execute("DELETE FROM notes WHERE value = 'null'")

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path)) as database, database:
                yield database
        except sqlite3.Error as error:
            raise InputError(f"cannot keep labels in {self._path}: {error}") from error
