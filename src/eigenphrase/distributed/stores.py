"""Photos where a cluster can reach them: on a shared file system, or in an object store."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from eigenphrase.collection.finding import natural_key
from eigenphrase.distributed.shards import Listed
from eigenphrase.errors import InputError
from eigenphrase.files import file_stamp
from eigenphrase.media.decoding import Source
from eigenphrase.media.formats import has_photo_extension
from eigenphrase.storage.parquet import require_pyarrow


@dataclass(frozen=True)
class Store:
    """How a worker gets at a listed photo."""

    folder: str
    """Where relative paths start."""
    objects: Any = None
    """The pyarrow file system that URLs lead into."""

    def fetch(self, path: str, stamp: str) -> Source:
        """Raises for a listed file out of reach, so that a passing fault is not stored as a bad photo."""
        try:
            if self.objects is not None:
                with self.objects.open_input_stream(path.partition("://")[2], compression=None) as stream:
                    return bytes(stream.read())
            if stamp:
                os.stat(os.path.join(self.folder, path))
        except OSError as error:
            raise InputError(
                f"a worker cannot read {path} ({error.strerror or error}): every machine must reach it"
            ) from error
        return os.path.join(self.folder, path)


def list_files(paths: Sequence[str]) -> tuple[Store, list[Listed]]:
    return Store(os.getcwd()), [(path, _stamp(path)) for path in dict.fromkeys(paths)]


def list_objects(url: str) -> tuple[Store, list[Listed]]:
    """The objects under `url` that are named like photos. Their URLs leave out credentials and options."""
    pa = require_pyarrow()
    from pyarrow import fs

    scheme = url.partition("://")[0].lower()
    try:
        objects, prefix = fs.FileSystem.from_uri(url)
        entries = objects.get_file_info(fs.FileSelector(prefix, recursive=True))
    except (OSError, pa.ArrowException) as error:
        message = f"cannot list {url}: {' '.join(str(error).split())}"
        raise InputError(re.sub(r"://[^ ]*@", "://", message)) from None
    photos = [
        (f"{scheme}://{entry.path}", f"{entry.size} {entry.mtime_ns}")
        for entry in entries
        if entry.is_file
        and has_photo_extension(entry.path)
        and not any(part.startswith(".") for part in PurePosixPath(entry.path).relative_to(prefix).parts)
    ]
    if not photos:
        raise InputError(f"no photos found in {scheme}://{prefix}")
    return Store(os.getcwd(), objects), sorted(photos, key=lambda photo: natural_key(photo[0]))


def _stamp(path: str) -> str:
    try:
        return file_stamp(os.stat(path), inode=False)
    except (OSError, ValueError):
        return ""
