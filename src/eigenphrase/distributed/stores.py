"""Photos where a cluster can reach them: on a shared file system, or in an object store."""

import functools
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import parse_qs, urlsplit

from eigenphrase.collection.archives import is_archive
from eigenphrase.collection.finding import is_hidden, natural_key
from eigenphrase.collection.listing import Listing, Skipped
from eigenphrase.collection.parts import Part, file_of, locate
from eigenphrase.collection.reading import list_sources
from eigenphrase.collection.selection import Collection
from eigenphrase.distributed.shards import Listed
from eigenphrase.errors import InputError
from eigenphrase.files import file_stamp
from eigenphrase.media.decoding import Source
from eigenphrase.media.formats import has_photo_extension, looks_like_picture

_GOOGLE = ("gs", "gcs")
_GOOGLE_ADVICE = " (set GOOGLE_APPLICATION_CREDENTIALS, or write gs://anonymous@BUCKET for a public one)"
_RETRY_SECONDS = 15


@dataclass(frozen=True)
class Store:
    """How a worker gets at a listed photo."""

    folder: str
    """Where relative paths start."""
    objects: Any = None
    """The pyarrow file system that URLs lead into."""
    column_types: Mapping[str, str] = field(default_factory=dict)
    """NumPy's type for each of the values that follow a listed photo's stamp."""
    skipped: Sequence[Skipped] = ()
    """Files that look as if they hold photos, and are not listed."""

    def fetch(self, path: str, stamp: str) -> Source:
        """Raises for a listed file out of reach, so that a passing fault is not stored as a bad photo."""
        try:
            if self.objects is not None:
                with self.objects.open_input_stream(path.partition("://")[2], compression=None) as stream:
                    return bytes(stream.read())
            source = locate(path, self.folder)
            if stamp:
                os.stat(file_of(source))
        except OSError as error:
            raise InputError(
                f"a worker cannot read {path} ({error.strerror or error}): every machine must reach it"
            ) from error
        return source.fetch() if isinstance(source, Part) else source


def list_files(listing: Listing) -> tuple[Store, list[Listed]]:
    stamp = functools.cache(_stamp)  # an archive's members all have its stamp
    return _listed(listing, {id: stamp(file_of(locate(id))) for id in listing.ids})


def list_objects(how: Collection) -> tuple[Store, list[Listed]]:
    """The objects under a URL that are named like photos. Their URLs leave out credentials and options."""
    import pyarrow as pa
    from pyarrow import fs

    url = how.photos
    scheme = url.partition("://")[0].lower()
    try:
        objects, prefix = fs.FileSystem.from_uri(_impatient(url) if scheme in _GOOGLE else url)
        entries = objects.get_file_info(fs.FileSelector(prefix, recursive=True))
    except (OSError, pa.ArrowException) as error:
        message = re.sub(r"://[^ ]*@", "://", f"cannot list {url}: {' '.join(str(error).split())}")
        raise InputError(message + _GOOGLE_ADVICE * (scheme in _GOOGLE)) from None
    stamps = {
        f"{scheme}://{entry.path}": f"{entry.size} {entry.mtime_ns}"
        for entry in entries
        if entry.is_file and not any(map(is_hidden, PurePosixPath(entry.path).relative_to(prefix).parts))
    }
    names = sorted(stamps, key=natural_key)
    others = (n for n in names if not has_photo_extension(n) and (looks_like_picture(n) or is_archive(n)))
    skipped = tuple(Skipped(name, "not read from an object store") for name in others)
    if not (photos := list(filter(has_photo_extension, names))):
        advice = ": archives are read from a mounted folder, not from a URL" * any(map(is_archive, names))
        raise InputError(f"no photos found in {scheme}://{prefix}{advice}")
    listing = Listing(photos, skipped=skipped).with_folder_columns()
    return _listed(list_sources(replace(how, photos=listing)), stamps, objects)


def _listed(listing: Listing, stamps: Mapping[str, str], objects: Any = None) -> tuple[Store, list[Listed]]:
    listing = listing.without_repeats("the input")
    types = {name: column.dtype.str for name, column in listing.columns.items()}
    values = (column.tolist() for column in listing.columns.values())
    listed: list[Any] = [(id, stamps[id], *row) for id, *row in zip(listing.ids, *values, strict=True)]
    return Store(os.getcwd(), objects, types, listing.skipped), listed


def _impatient(url: str) -> str:
    """Google's client takes missing credentials for a passing fault, and would retry for 15 minutes."""
    parts = urlsplit(url)
    if "retry_limit_seconds" in parse_qs(parts.query):
        return url
    return f"{url}{'&' if parts.query else '?'}retry_limit_seconds={_RETRY_SECONDS}"


def _stamp(path: str) -> str:
    try:
        return file_stamp(os.stat(path), inode=False)
    except (OSError, ValueError):
        return ""
