"""Where eigenphrase keeps its own files, and how it writes any file."""

import os
import secrets
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from eigenphrase.errors import InputError

StrPath = str | os.PathLike[str]


def cache_folder() -> Path:
    return Path(
        os.environ.get("EIGENPHRASE_CACHE") or platformdirs.user_cache_dir("eigenphrase")
    ).expanduser()


def built_folder() -> Path:
    """The part of the cache that `cached_bytes` fills. It is all ours, whatever else lies beside it."""
    return cache_folder() / "eigenphrase-built"


@contextmanager
def atomic_write(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once written, so a failure leaves the old file whole.

    It replaces whatever is there. A file that the user named goes through `outputs.write_output`.
    """
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".{secrets.token_hex(6)}.partial{target.suffix[:16]}"
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device such as /dev/stdout
            yield Path(path)
            return
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        with suppress(OSError):  # a private file stays private
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def file_stamp(status: os.stat_result, inode: bool = True) -> str:
    """What changes when a file does. The change time catches edits that put the modification time back.

    A stamp that must outlast a remount goes without the `inode`, which network file systems make up anew.
    """
    # On Windows, `stat` gives the creation time as the change time, and since Python 3.12 `fstat` does not.
    changed = 0 if sys.platform == "win32" else status.st_ctime_ns
    return f"{status.st_size} {status.st_mtime_ns} {changed}" + f" {status.st_ino}" * inode


def seal(content: bytes) -> bytes:
    return content + zlib.crc32(content).to_bytes(4)


def unseal(sealed: bytes) -> bytes | None:
    """What `seal` was given, or None if it has been damaged since."""
    content = sealed[:-4]
    return content if content and zlib.crc32(content).to_bytes(4) == sealed[-4:] else None


def cached_bytes(name: str, build: Callable[[], bytes]) -> bytes:
    """The cache's file `name`, built if it is missing or damaged. An unwritable cache only costs time."""
    path = built_folder() / name
    with suppress(OSError):
        if content := unseal(path.read_bytes()):
            return content
    content = build()
    with suppress(OSError, InputError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as temporary:
            temporary.write_bytes(seal(content))
    return content
