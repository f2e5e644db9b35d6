"""Tables of photos with their other columns: CSV, JSON Lines, Parquet, and data frames and sets in memory."""

import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from eigenphrase.collection.columns import Column, as_column, as_text, text_column
from eigenphrase.collection.folder_names import are_splits, split_in
from eigenphrase.collection.labels import one_spelling
from eigenphrase.collection.listing import Listing, Skipped, joined
from eigenphrase.collection.numbers import parse_columns
from eigenphrase.collection.parts import Lazy, cell_content, opened
from eigenphrase.collection.tables import (
    EMBEDDED,
    Row,
    Table,
    find_listed,
    find_path_column,
    read_table,
    table_cells,
)
from eigenphrase.collection.text import parse_json
from eigenphrase.errors import InputError
from eigenphrase.media.decoding import Source
from eigenphrase.media.formats import SIGNATURE_LENGTH, photo_format
from eigenphrase.media.pixels import from_array

if TYPE_CHECKING:
    from eigenphrase.collection.arrow import ArrowTable

ARROW = (".parquet", ".arrow")
JSON_LINES = (".jsonl", ".ndjson")
_SAMPLE_ROWS = 60
_IN_MEMORY = "the table"
_TABLES = (
    *("pandas.DataFrame", "polars.DataFrame", "polars.LazyFrame", "pyarrow.Table"),
    *("datasets.Dataset", "datasets.DatasetDict", "datasets.IterableDataset", "datasets.IterableDatasetDict"),
)


class Fetched(Lazy):
    """One row of a column that is read as it is asked for, so that it is never in memory all at once."""

    __slots__ = ("_read", "_row")

    def __init__(self, read: Callable[[int], Source], row: int) -> None:
        self._read, self._row = read, row

    def fetch(self) -> Source:
        photo = self._read(self._row)
        return from_array(photo) if isinstance(photo, np.ndarray) else photo


def read_csv(path: str, path_column: str | None) -> Listing:
    paths, values = table_cells(read_table(path), path, path_column)
    ids = [find_listed(listed, os.path.dirname(path)) for listed in paths]
    return Listing(ids, typed(values)).without_repeats(path)


def parse_json_lines(text: str, name: str) -> list[Any]:
    lines = enumerate(text.split("\n"), 1)
    return [parse_json(line, name, number) for number, line in lines if line.strip()]


def from_records(records: Iterable[Any], name: str, path_column: str | None) -> Listing:
    """`name` is the file that they were read from, beside which relative paths start."""
    values = by_column(records, name)
    photos = values.pop(_choose(values, name, path_column))
    return _with_photos(photos, with_numbers(values, name), name)


def with_numbers(values: dict[str, list[Any]], name: str) -> dict[str, list[Any]]:
    """JSON that was made from a CSV file has its numbers as text, and "n/a" among them."""
    texts = {
        title: [as_text(cell).strip() for cell in cells]
        for title, cells in values.items()
        if str in (kinds := set(map(type, cells))) and kinds <= {str, int, float, bool, type(None)}
    }
    return values | parse_columns(texts, name)


def by_column(records: Iterable[Any], name: str) -> dict[str, list[Any]]:
    rows = [{"path": record} if isinstance(record, str) else record for record in records]
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError(f"each row of {name} must be an object, with the photo's path under 'path'")
    return {key: [row.get(key) for row in rows] for key in dict.fromkeys(key for row in rows for key in row)}


def read_arrow(path: str, path_column: str | None) -> Listing:
    """A Parquet or Arrow file. Hugging Face gives the split in its name, or in its folder's."""
    from eigenphrase.collection.arrow import open_table

    listing = _from_arrow(opened(open_table, path), path, path_column, on_disk=True)
    folder = os.path.basename(os.path.dirname(path))
    split = split_in(path) or (folder if are_splits([folder]) else None)
    return _with_split(listing, split)


def holds_photos(path: str) -> bool:
    """Whether a Parquet or Arrow file has photos in its cells, or is too damaged to tell."""
    from eigenphrase.collection.arrow import open_table

    try:
        return bool(opened(open_table, path).image_columns())
    except (InputError, OSError):
        return True


def is_table(table: object) -> bool:
    return _kind(table) is not None


def _kind(table: object) -> str | None:
    """Which library's table this is, found without importing any of them."""
    names = (f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in type(table).__mro__)
    return next((name for name in names if name in _TABLES), None)


def from_memory(table: Any, path_column: str | None) -> Listing:
    kind = str(_kind(table))
    if kind.endswith("DatasetDict"):
        return joined([_with_split(from_memory(part, path_column), str(n)) for n, part in table.items()])
    if kind == "pandas.DataFrame":
        flat = table.reset_index() if any(n and n not in table.columns for n in table.index.names) else table
        values = {
            str(n): cells.astype(object).where(cells.notna(), None).tolist() for n, cells in flat.items()
        }
        return _from_values(values, _IN_MEMORY, path_column)
    if kind.startswith("polars"):
        return _from_values(table.lazy().collect().to_dict(as_series=False), _IN_MEMORY, path_column)
    if kind == "datasets.IterableDataset":
        features = (table.features or {}).items()
        classes = {name: feature.names for name, feature in features if hasattr(feature, "names")}
        return _from_values(_with_names(by_column(table, _IN_MEMORY), classes), _IN_MEMORY, path_column)
    from eigenphrase.collection.arrow import DatasetTable, MemoryTable

    arrow = DatasetTable(table) if kind == "datasets.Dataset" else MemoryTable(table)
    return _from_arrow(arrow, _IN_MEMORY, path_column, on_disk=False)


def typed(values: Mapping[str, Sequence[Any]]) -> dict[str, Column]:
    """Objects become a column a key, such as `camera.make`.

    The columns `label` and `split` get those names in small letters, and one spelling for each value.
    """
    columns: dict[str, Column] = {}
    for name, cells in values.items():
        first = next((cell for cell in cells if cell is not None), None)
        if _is_photo(first) or _is_vector(first):
            continue
        if isinstance(first, Mapping) and all(cell is None or isinstance(cell, Mapping) for cell in cells):
            inner = by_column([cell or {} for cell in cells], name)
            columns |= typed({f"{name}.{key}": nested for key, nested in inner.items()})
        else:
            usual = str(name).strip().casefold()
            is_usual = usual in ("label", "split") and usual not in values and usual not in columns
            columns[usual if is_usual else str(name)] = as_column(cells)
    for name in {"label", "split"} & columns.keys():
        if columns[name].dtype == object:
            spelt = one_spelling(columns[name].tolist())
            columns[name] = text_column([spelt[text] for text in columns[name].tolist()])
    return columns


def _from_values(values: dict[str, list[Any]], name: str, path_column: str | None) -> Listing:
    return _with_photos(values.pop(_choose(values, name, path_column)), values, name)


def _with_photos(cells: Sequence[Any], values: Mapping[str, Sequence[Any]], name: str) -> Listing:
    """A row whose cell is empty is reported, because its other values are lost with it."""
    ids, empty = [], []
    for row, cell in enumerate(cells):
        if isinstance(cell, Mapping) and not cell.get("bytes"):
            cell = cell.get("path")
        if _is_photo(cell):
            ids.append(f"#{row}")
        elif listed := (os.fspath(cell) if isinstance(cell, os.PathLike) else as_text(cell).strip()):
            ids.append(find_listed(listed, os.path.dirname(name)))
        else:
            ids.append("")
            empty.append(Skipped(f"{name}, row {row + 1}", "names no photo"))
    listing = Listing(ids, typed(values), tuple(empty), cells if any(map(_is_photo, cells)) else None)
    return listing.take(np.flatnonzero([bool(id) for id in ids])).without_repeats(name)


def _from_arrow(table: "ArrowTable", name: str, path_column: str | None, on_disk: bool) -> Listing:
    values = _with_names(table.values(), table.class_names())
    embedded = [column for column in table.image_columns() if _is_of_photos(table, column)]
    chosen = _choose(values | {column: [b"."] for column in embedded}, name, path_column)
    if chosen in values:
        return _with_photos(values.pop(chosen), values, name)
    if (file_names := table.file_names(chosen)) and any(file_names):
        values.setdefault("file_name", file_names)
    rows = range(table.rows)
    if on_disk:
        return Listing([f"{name}#{chosen}[{row}]" for row in rows], typed(values))
    read = functools.partial(_cell, table, chosen)
    return Listing([f"#{row}" for row in rows], typed(values), (), [Fetched(read, row) for row in rows])


def _cell(table: "ArrowTable", column: str, row: int) -> bytes:
    return cell_content(table.cell(column, row), "")


def _with_names(values: dict[str, list[Any]], classes: Mapping[str, Sequence[str]]) -> dict[str, list[Any]]:
    """Hugging Face's class numbers as their names. The only such column is also the `label`."""
    named = {n: list(map(dict(enumerate(classes[n])).get, values[n])) for n in classes if n in values}
    label = {"label": next(iter(named.values()))} if len(named) == 1 and "label" not in values else {}
    return values | named | label


def _is_of_photos(table: "ArrowTable", column: str) -> bool:
    """Plain bytes may as well be hashes or sound, so the first of them must begin like a photo."""
    if table.schema.field(column).type.num_fields:
        return True
    cells = (table.cell(column, row) for row in range(min(table.rows, _SAMPLE_ROWS)))
    return any(photo_format(cell[:SIGNATURE_LENGTH]) for cell in cells if cell)


def _choose(values: Mapping[str, Sequence[Any]], name: str, path_column: str | None) -> str:
    """The name of the column of photos, by the rule for CSV files."""

    def shown(cell: object) -> str:
        cell = cell.get("path") if isinstance(cell, Mapping) and not cell.get("bytes") else cell
        return EMBEDDED if _is_photo(cell) else str(cell) if isinstance(cell, str | os.PathLike) else ""

    samples = [[*map(shown, cells[:_SAMPLE_ROWS]), *[""] * _SAMPLE_ROWS] for cells in values.values()]
    rows = tuple(Row(0, cells) for cells in zip(*samples, strict=False))
    return list(values)[find_path_column(Table(tuple(map(str, values)), rows), name, path_column)]


def _with_split(listing: Listing, split: str | None) -> Listing:
    if split is None or "split" in listing.columns:
        return listing
    return listing.with_columns({"split": np.full(len(listing), split, object)})


def _is_photo(cell: object) -> bool:
    if isinstance(cell, Mapping):
        return isinstance(cell.get("bytes"), bytes)
    return isinstance(cell, bytes | Image.Image) or (isinstance(cell, np.ndarray) and cell.ndim > 1)


def _is_vector(cell: object) -> bool:
    return isinstance(cell, list | np.ndarray) and len(cell) > 0 and isinstance(cell[0], float | np.floating)
