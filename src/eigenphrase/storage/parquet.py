"""The `.parquet` file that `embed` writes, and the folder of such shards that `embed --ray` writes.

The vectors are stored plain, one page a row group, so a row can be read without decoding its neighbours.
pyarrow itself decodes every row group that it takes a row from: for 5,000 scattered rows of 200,000 that was
70 times the time, and 0.8 GB more memory.
"""

import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eigenphrase.arrays import Rows, chunks
from eigenphrase.collection.columns import Column, Columns, as_text, beside, stack, text_column
from eigenphrase.collection.folder_names import folder_columns
from eigenphrase.encoders.embeddings import Embeddings, Skipped
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath, atomic_write
from eigenphrase.outputs import write_output
from eigenphrase.storage.headers import check_version, folder_beside, folder_from
from eigenphrase.storage.rows import Extent, StoredFile, StoredRows

VERSION = 2
MANIFEST = "_shards.json"  # other Parquet readers pass over names that start with an underscore
SHARD = re.compile(r"part-([0-9]+)-[0-9a-f]{32}\.parquet")
_GROUP_ROWS = 4096
_OWN_COLUMNS = ("path", "embedding", "measurements")


def is_embeddings(path: str) -> bool:
    """Whether `embed` wrote this file or folder, as opposed to a Parquet data set that holds photos."""
    is_named_so = path.lower().endswith(".parquet")
    if os.path.isdir(path):
        names = [entry.name for entry in os.scandir(path)] if is_named_so and os.access(path, os.R_OK) else []
        is_begun = is_named_so and (not names or any(map(SHARD.fullmatch, names)))
        return is_begun or os.path.isfile(os.path.join(path, MANIFEST))
    if not (is_named_so and os.path.isfile(path)):
        return False
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with open(path, "rb") as file:
            layout = pq.read_metadata(file)
        names = layout.schema.to_arrow_schema().names
        # A file that another program has rewritten keeps its columns, and is refused as it is read.
        return b"eigenphrase" in (layout.metadata or ()) or names[:2] == ["path", "embedding"]
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(f"cannot read {path}: it is damaged, cut off or no Parquet file") from error


def write_parquet(embeddings: Embeddings, path: StrPath) -> None:
    with write_output(path, "embeddings") as temporary, temporary.open("wb") as file:
        write_table(embeddings, folder_from(path, embeddings.folder), file)


def write_table(embeddings: Embeddings, folder: str, sink: Any) -> None:
    """`folder` is where relative paths start, as seen from beside the file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    width, measurements = embeddings.vectors.shape[1], embeddings.measurements
    columns = {name: _storable(column) for name, column in embeddings.columns.items()}
    extra = {_unicode(name): cells for name, cells in beside(dict.fromkeys(_OWN_COLUMNS), columns).items()}
    extra = {name: cells for name, cells in extra.items() if name not in _OWN_COLUMNS}
    fields = [("path", pa.string()), ("embedding", pa.list_(pa.float32()))]
    fields += [
        (n, pa.string() if c.dtype == object else pa.from_numpy_dtype(c.dtype)) for n, c in extra.items()
    ]
    fields += [("measurements", pa.struct(dict.fromkeys(measurements, pa.float32())))] if measurements else []
    schema = pa.schema(fields)
    # The vectors' own column must stay plain, in one page a row group, for `_extents`.
    compression = dict.fromkeys(["path", *extra], "snappy")
    plain = {"compression": compression, "use_dictionary": False, "data_page_size": 1 << 30}
    not_unicode: dict[int, str] = {}
    checksum = 0
    with pq.ParquetWriter(sink, schema, write_statistics=False, **plain) as writer:
        for start in range(0, len(embeddings), _GROUP_ROWS):
            group = slice(start, start + _GROUP_ROWS)
            vectors, exact = np.ascontiguousarray(embeddings.vectors[group], "<f4"), embeddings.paths[group]
            paths = list(map(_unicode, exact))
            not_unicode |= {start + row: path for row, path in enumerate(exact) if path != paths[row]}
            rows = pa.ListArray.from_arrays(np.arange(0, vectors.size + 1, width), vectors.ravel())
            arrays = [paths, rows, *(column[group] for column in extra.values())]
            if measured := [values[group].astype("<f4") for values in measurements.values()]:
                arrays.append(pa.StructArray.from_arrays(measured, list(measurements)))
            writer.write_table(pa.table(arrays, schema=schema))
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
                "columns": dict(zip(columns, extra, strict=True)),
                "measurements": list(measurements),
            }
        )
        values = [*columns.values(), *(values.astype("<f4") for values in measurements.values())]
        checksum = _checksum(checksum, embeddings.paths, header.encode(), values)
        writer.add_key_value_metadata({"eigenphrase": header, "eigenphrase_crc32": str(checksum)})


def _storable(column: Column) -> Column:
    return (
        column
        if column.dtype.kind in "biuf"
        else text_column([_unicode(as_text(c)) for c in column.tolist()])
    )


def _unicode(text: str) -> str:
    """Parquet holds only valid Unicode, which a file's name need not be."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def write_manifest(folder: Path, shards: Sequence[str], skipped: Sequence[Skipped]) -> None:
    """`skipped` are the files that are in no shard."""
    manifest = {"version": VERSION, "shards": shards, "skipped": [(one.path, one.reason) for one in skipped]}
    with atomic_write(folder / MANIFEST) as temporary:
        temporary.write_text(json.dumps(manifest, indent=0))


def read_parquet(path: StrPath) -> Embeddings:
    """One file, or a folder of shards."""
    files, unlisted = _manifest(Path(path)) if os.path.isdir(path) else ([Path(path)], [])
    shards = list(map(read_shard, files))
    filled = [shard for shard in shards if shard.paths]
    if not filled:
        raise InputError(f"{path} holds no embeddings: none of its photos could be read")
    first = filled[0]
    if any(shard.backbone.fingerprint != first.backbone.fingerprint for shard in filled):
        raise InputError(f"the shards in {path} come from different models: run embed again")
    paths = [name for shard in filled for name in shard.paths]
    vectors = StoredRows([extent for shard in filled for extent in shard.extents], (first.width,), "<f4")
    skipped = (*(one for shard in shards for one in shard.skipped), *unlisted)
    lengths = [len(shard.paths) for shard in filled]
    columns = (
        stack([shard.columns for shard in filled], lengths) if first.version > 1 else folder_columns(paths)
    )
    measured = stack([shard.measurements for shard in filled], lengths)
    return Embeddings(
        paths, vectors, first.backbone, len(paths), skipped, first.folder, None, columns, measured
    )


@dataclass(frozen=True)
class Shard:
    paths: list[str]
    extents: list[Extent]
    width: int
    backbone: Backbone
    skipped: list[Skipped]
    folder: str
    version: int
    columns: Columns
    measurements: Columns


def read_shard(path: Path) -> Shard:
    """What one file holds, once its checksum has shown it to be whole and laid out as expected."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with _reading(path), path.open("rb") as file, _damage_in(path, pa.ArrowException, OSError):
        # Arrow reads ahead on a thread of its own, which aborts Python if it frees a buffer during exit.
        table = pq.ParquetFile(file, pre_buffer=False)
        notes = table.metadata.metadata
        header = json.loads(notes[b"eigenphrase"])
        check_version(header["version"], VERSION, path)
        paths = table.read(["path"], use_threads=False)["path"].to_pylist()
        for row, exact in header["exact_paths"].items():
            paths[int(row)] = exact
        extents = list(_extents(StoredFile.of(file), table.metadata, header["width"]))
        vectors = StoredRows(extents, (header["width"],), "<f4")
        columns = {name: _column(table, stored) for name, stored in header.get("columns", {}).items()}
        measured = {name: _column(table, f"measurements.{name}") for name in header.get("measurements", ())}
        checksum = _checksum(
            _crc32(vectors), paths, notes[b"eigenphrase"], [*columns.values(), *measured.values()]
        )
        if checksum != int(notes[b"eigenphrase_crc32"]):
            raise ValueError("checksum")
    backbone, skipped = (
        Backbone(header["model"], header["fingerprint"]),
        [Skipped(*s) for s in header["skipped"]],
    )
    start = folder_beside(path, header["folder"])
    return Shard(
        paths, extents, header["width"], backbone, skipped, start, header["version"], columns, measured
    )


def _column(table: Any, name: str) -> Column:
    """A row group at a time, because Arrow keeps the memory of its biggest read."""
    parts = []
    shared: dict[str, str] = {}  # so that equal texts are one object
    for group in range(table.num_row_groups):
        cells = table.read_row_group(group, [name], use_threads=False).flatten().column(name)
        if cells.type == "string":
            parts.append(text_column([shared.setdefault(text, text) for text in cells.to_pylist()]))
        elif cells.type == "bool":
            parts.append(np.array(cells.to_pylist(), bool))
        else:  # `to_numpy` would import pandas
            parts.append(np.from_dlpack(cells.combine_chunks()).copy())
    return np.concatenate(parts) if parts else np.empty(0)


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


def _checksum(of_vectors: int, paths: Iterable[str], header: bytes, columns: Iterable[Column]) -> int:
    checksum = zlib.crc32("\0".join(paths).encode(errors="surrogatepass") + header, of_vectors)
    for column in columns:
        content = "\0".join(column.tolist()).encode() if column.dtype == object else column.tobytes()
        checksum = zlib.crc32(content, checksum)
    return checksum


def _manifest(folder: Path) -> tuple[list[Path], list[Skipped]]:
    if not (folder / MANIFEST).exists():
        raise InputError(f"{folder} is unfinished: run the same embed again, which keeps its finished shards")
    with _reading(folder / MANIFEST), _damage_in(folder / MANIFEST):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        check_version(manifest["version"], VERSION, folder)
        files = [folder / os.path.basename(name) for name in manifest["shards"]]
        return files, [Skipped(*one) for one in manifest.get("skipped", ())]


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
