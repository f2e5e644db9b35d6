"""The `.parquet` file that `embed` writes, and the folder of such shards that `embed --ray` writes.

The vectors are stored plain, one page a row group, so a row can be read without decoding its neighbours.
"""

import json
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eigenphrase.arrays import Rows, chunks
from eigenphrase.encoders.embeddings import Embeddings, Skipped
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.errors import InputError, missing_extra
from eigenphrase.files import StrPath, atomic_write
from eigenphrase.outputs import write_output
from eigenphrase.storage.headers import check_version, folder_beside, folder_from
from eigenphrase.storage.rows import Extent, StoredFile, StoredRows

VERSION = 1
MANIFEST = "_shards.json"  # other Parquet readers pass over names that start with an underscore
_GROUP_ROWS = 4096


def require_pyarrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise InputError(f"{missing_extra('ray', 'Parquet')}, or just pip install pyarrow") from error
    return pyarrow


def write_parquet(embeddings: Embeddings, path: StrPath) -> None:
    with write_output(path, "embeddings") as temporary, temporary.open("wb") as file:
        write_table(embeddings, folder_from(path, embeddings.folder), file)


def write_table(embeddings: Embeddings, folder: str, sink: Any) -> None:
    """`folder` is where relative paths start, as seen from beside the file."""
    pa = require_pyarrow()
    width = embeddings.vectors.shape[1]
    schema = pa.schema([("path", pa.string()), ("embedding", pa.list_(pa.float32()))])
    plain = {"compression": {"path": "snappy", "embedding": "none"}, "use_dictionary": False}
    not_unicode: dict[int, str] = {}
    checksum = 0
    with pa.parquet.ParquetWriter(
        sink, schema, write_statistics=False, data_page_size=1 << 30, **plain
    ) as writer:
        for start in range(0, len(embeddings), _GROUP_ROWS):
            vectors = np.ascontiguousarray(embeddings.vectors[start : start + _GROUP_ROWS], "<f4")
            exact = embeddings.paths[start : start + _GROUP_ROWS]
            paths = [path.encode(errors="backslashreplace").decode() for path in exact]
            not_unicode |= {start + row: path for row, path in enumerate(exact) if path != paths[row]}
            rows = pa.ListArray.from_arrays(np.arange(0, vectors.size + 1, width), vectors.ravel())
            writer.write_table(pa.table([paths, rows], schema=schema))
            checksum = zlib.crc32(vectors.data, checksum)
        header = json.dumps(
            {
                "version": VERSION,
                "model": embeddings.backbone.name,
                "fingerprint": embeddings.backbone.fingerprint,
                "width": width,
                "folder": folder,
                "skipped": [(one.path, one.reason) for one in embeddings.skipped],
                "exact_paths": not_unicode,
            }
        )
        checksum = _checksum(checksum, embeddings.paths, header.encode())
        writer.add_key_value_metadata({"eigenphrase": header, "eigenphrase_crc32": str(checksum)})


def write_manifest(folder: Path, shards: Sequence[str]) -> None:
    with atomic_write(folder / MANIFEST) as temporary:
        temporary.write_text(json.dumps({"version": VERSION, "shards": shards}, indent=0))


def read_parquet(path: StrPath) -> Embeddings:
    """One file, or a folder of shards."""
    shards = [read_shard(file) for file in (_listed(Path(path)) if os.path.isdir(path) else [Path(path)])]
    filled = [shard for shard in shards if shard.paths]
    if not filled:
        raise InputError(f"{path} holds no embeddings: none of its photos could be read")
    first = filled[0]
    if any(shard.backbone.fingerprint != first.backbone.fingerprint for shard in filled):
        raise InputError(f"the shards in {path} come from different models: run embed again")
    paths = [name for shard in filled for name in shard.paths]
    vectors = StoredRows([extent for shard in filled for extent in shard.extents], (first.width,), "<f4")
    skipped = tuple(one for shard in shards for one in shard.skipped)
    return Embeddings(paths, vectors, first.backbone, len(paths), skipped, first.folder)


@dataclass(frozen=True)
class Shard:
    paths: list[str]
    extents: list[Extent]
    width: int
    backbone: Backbone
    skipped: list[Skipped]
    folder: str


def read_shard(path: Path) -> Shard:
    """What one file holds, once its checksum has shown it to be whole and laid out as expected."""
    pa = require_pyarrow()
    with _reading(path), path.open("rb") as file, _damage_in(path, pa.ArrowException, OSError):
        # Arrow reads ahead on a thread of its own, which aborts Python if it frees a buffer during exit.
        table = pa.parquet.ParquetFile(file, pre_buffer=False)
        notes = table.metadata.metadata
        header = json.loads(notes[b"eigenphrase"])
        check_version(header["version"], VERSION, path)
        paths = table.read(["path"], use_threads=False)["path"].to_pylist()
        for row, exact in header["exact_paths"].items():
            paths[int(row)] = exact
        extents = list(_extents(StoredFile.of(file), table.metadata, header["width"]))
        vectors = StoredRows(extents, (header["width"],), "<f4")
        if _checksum(_crc32(vectors), paths, notes[b"eigenphrase"]) != int(notes[b"eigenphrase_crc32"]):
            raise ValueError("checksum")
    backbone, skipped = (
        Backbone(header["model"], header["fingerprint"]),
        [Skipped(*s) for s in header["skipped"]],
    )
    start = folder_beside(path, header["folder"])
    return Shard(paths, extents, header["width"], backbone, skipped, start)


def _extents(file: StoredFile, metadata: Any, width: int) -> Iterator[Extent]:
    """A page ends with its values, so they are the last bytes of each row group's `embedding` column."""
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        column = group.column(1)
        end = column.data_page_offset + column.total_compressed_size
        if not 0 < (size := group.num_rows * width * 4) < end < file.size:
            raise ValueError("layout")
        yield Extent(file, end - size, group.num_rows)


def _crc32(vectors: Rows) -> int:
    checksum = 0
    for chunk in chunks(vectors, 1024):
        checksum = zlib.crc32(chunk.data, checksum)
    return checksum


def _checksum(of_vectors: int, paths: Iterable[str], header: bytes) -> int:
    return zlib.crc32("\0".join(paths).encode(errors="surrogatepass") + header, of_vectors)


def _listed(folder: Path) -> list[Path]:
    if not (folder / MANIFEST).exists():
        raise InputError(f"{folder} is unfinished: run the same embed again, which keeps its finished shards")
    with _reading(folder / MANIFEST), _damage_in(folder / MANIFEST):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        check_version(manifest["version"], VERSION, folder)
        return [folder / os.path.basename(name) for name in manifest["shards"]]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


@contextmanager
def _damage_in(path: Path, *errors: type[Exception]) -> Iterator[None]:
    signs_of_damage: tuple[type[Exception], ...] = (ValueError, LookupError, TypeError, *errors)
    try:
        yield
    except InputError:
        raise
    except signs_of_damage as error:
        raise InputError(
            f"{path} is damaged, or is not as eigenphrase embed wrote it: run embed again"
        ) from error
