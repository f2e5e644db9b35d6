"""A big job cut into shards, each named after all that decides its content, so that a rerun can skip it."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from eigenphrase.collection.listing import Skipped
from eigenphrase.errors import InputError
from eigenphrase.storage.parquet import SHARD, read_shard, write_manifest

Listed: TypeAlias = tuple[str, str, *tuple[Any, ...]]
"""A photo's id; a stamp that changes when its file does, empty if that is missing; its columns' values."""

_SIZES = (16, 64, 256, 1024, 4096)
_LEAST_SHARDS = 32
_ABANDONED = re.compile(r"\.[0-9a-f]{12}\.partial\.(parquet|json)")


def plan_shards(photos: Sequence[Listed], recipe: str, folder: Path) -> dict[str, Sequence[Listed]]:
    """The photos of each shard by its file name, in order. `recipe` is whatever else decides the content."""
    size = _shard_size(len(photos), folder)
    return {
        f"part-{size}-{hashlib.sha256(json.dumps([recipe, part]).encode()).hexdigest()[:32]}.parquet": part
        for part in _cut(photos, size)
    }


def is_finished(shard: Path) -> bool:
    try:
        read_shard(shard)
    except InputError:
        return False
    return True


def publish(folder: Path, shards: Sequence[str], skipped: Sequence[Skipped] = ()) -> None:
    """Make `shards` the folder's content. Until now, readers have seen the last finished run."""
    write_manifest(folder, shards, skipped)
    for name in set(os.listdir(folder)).difference(shards):
        if SHARD.fullmatch(name) or _ABANDONED.fullmatch(name):
            with suppress(OSError):
                (folder / name).unlink()


def _shard_size(photos: int, folder: Path) -> int:
    """Big, but with enough shards to share out; an earlier run's size is kept unless it is far off."""
    ideal = max(size for size in _SIZES if size == _SIZES[0] or size * _LEAST_SHARDS <= photos)
    earlier = {int(match[1]) for name in os.listdir(folder) if (match := SHARD.fullmatch(name))}
    return max((size for size in earlier if ideal / 4 <= size <= ideal * 4), default=ideal)


def _cut(photos: Sequence[Listed], size: int) -> Iterator[Sequence[Listed]]:
    """Runs of about `size`. The paths decide where they end, so a new photo changes few but its own."""
    start, half = 0, size // 2
    for stop, (path, *_) in enumerate(photos, 1):
        lot = int.from_bytes(hashlib.blake2b(os.fsencode(path), digest_size=4).digest())
        if stop == len(photos) or stop - start >= 2 * size or (stop - start >= half and lot % half == 0):
            yield photos[start:stop]
            start = stop
