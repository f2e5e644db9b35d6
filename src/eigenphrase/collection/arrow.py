"""Tables in Arrow's forms: Parquet and Arrow files, and what `datasets` and pyarrow hold in memory."""

import itertools
import json
import threading
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from eigenphrase.errors import InputError, UnreadablePhoto


class ArrowTable(ABC):
    """A table whose image columns are read a cell at a time, and whose other columns are read whole."""

    schema: Any
    rows: int

    @abstractmethod
    def column(self, name: str) -> Any: ...

    @abstractmethod
    def cell(self, name: str, row: int) -> Any: ...

    def file_names(self, name: str) -> list[str | None] | None:
        """The names that an image column records for its photos, if they can be had without the photos."""
        return None

    def image_columns(self) -> list[str]:
        """Those of bytes, or of Hugging Face's pairs of bytes and path."""
        return [field.name for field in self.schema if _holds_bytes(field.type)]

    def values(self) -> dict[str, list[Any]]:
        """The other columns. Vectors and nested files are left out."""
        found = {}
        for field in self.schema:
            if not _is_bulky(field.type):
                column = self.column(field.name)
                if pa.types.is_timestamp(field.type):  # Python's own have no nanoseconds
                    column = column.cast(pa.timestamp("us", field.type.tz), safe=False)
                found[field.name] = column.to_pylist()
        return found

    def class_names(self) -> dict[str, list[str]]:
        """Of each `ClassLabel` column of Hugging Face's."""
        try:
            features = json.loads(self.schema.metadata[b"huggingface"])["info"]["features"]
            return {name: kind["names"] for name, kind in features.items() if _is_class_label(kind)}
        except (TypeError, LookupError, ValueError):
            return {}


class ParquetTable(ArrowTable):
    """Holds one row group's photos at a time, so it is quickest when asked for rows in order."""

    def __init__(self, path: str, content: bytes | None = None) -> None:
        self._path, self._lock = path, threading.Lock()
        with _reading(path):
            file = pa.OSFile(path) if content is None else pa.BufferReader(content)
            self._file = pq.ParquetFile(file, pre_buffer=False)
            self.schema, layout = self._file.schema_arrow, self._file.metadata
        sizes = (layout.row_group(group).num_rows for group in range(layout.num_row_groups))
        self._starts, self.rows = [0, *itertools.accumulate(sizes)], layout.num_rows
        self._held: tuple[tuple[str, int], Any] | None = None

    def column(self, name: str) -> Any:
        with self._lock, _reading(self._path):
            return self._file.read([name], use_threads=False).column(0)

    def file_names(self, name: str) -> list[str | None] | None:
        kind = self.schema.field(name).type
        if not (pa.types.is_struct(kind) and kind.get_field_index("path") >= 0):
            return None
        return list(self.column(f"{name}.path").flatten()[0].to_pylist())

    def cell(self, name: str, row: int) -> Any:
        if name not in self.schema.names or row >= self.rows:
            raise UnreadablePhoto("no such cell in the table")
        group = bisect_right(self._starts, row) - 1
        with self._lock, _reading(self._path):
            if self._held is None or self._held[0] != (name, group):
                self._held = None  # or two groups would be in memory at once
                self._held = (name, group), self._file.read_row_group(group, [name], False).column(0)
            return self._held[1][row - self._starts[group]].as_py()


class MemoryTable(ArrowTable):
    def __init__(self, table: Any) -> None:
        self._table, self.schema, self.rows = table, table.schema, table.num_rows

    def column(self, name: str) -> Any:
        return self._table.column(name)

    def cell(self, name: str, row: int) -> Any:
        if name not in self.schema.names or row >= self.rows:
            raise UnreadablePhoto("no such cell in the table")
        return self._table.column(name)[row].as_py()


class DatasetTable(ArrowTable):
    """A `datasets.Dataset`, as selected and shuffled. Its photos come undecoded, so they read like files."""

    def __init__(self, dataset: Any) -> None:
        self.schema, self.rows = dataset.features.arrow_schema, len(dataset)
        self._columns = {n: dataset.select_columns([n]).with_format("arrow") for n in self.schema.names}

    def column(self, name: str) -> Any:
        return self._columns[name][:].column(0)

    def cell(self, name: str, row: int) -> Any:
        return self._columns[name][row].column(0)[0].as_py()


def open_table(path: str) -> ArrowTable:
    """A `.parquet` file, or an `.arrow` file, which is mapped and not read."""
    if path.lower().endswith(".parquet"):
        return ParquetTable(path)
    with _reading(path):
        file = pa.memory_map(path)
        reader = pa.ipc.open_file if file.read_at(6, 0) == b"ARROW1" else pa.ipc.open_stream
        return MemoryTable(reader(file).read_all())


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(f"cannot read {path}: {' '.join(str(error).split())}") from error


def _is_class_label(feature: object) -> bool:
    return isinstance(feature, dict) and feature.get("_type") == "ClassLabel"


def _holds_bytes(kind: Any) -> bool:
    if pa.types.is_struct(kind):
        return bool(kind.get_field_index("bytes") >= 0)
    return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_binary_view(kind))


def _is_bulky(kind: Any) -> bool:
    if pa.types.is_struct(kind):
        return _holds_bytes(kind) or any(_is_bulky(field.type) for field in kind)
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return pa.types.is_floating(kind.value_type) or _is_bulky(kind.value_type)
    return _holds_bytes(kind) or isinstance(kind, pa.BaseExtensionType)
