"""Columns from files that lie among the photos: Hugging Face's metadata files, and WebDataset's members."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from eigenphrase.collection.columns import Column
from eigenphrase.collection.listing import Skipped
from eigenphrase.collection.numbers import parse_cells
from eigenphrase.collection.records import by_column, parse_json_lines, typed, with_numbers
from eigenphrase.collection.tables import parse_table, table_cells
from eigenphrase.collection.text import parse_json
from eigenphrase.collection.tree import Tree

METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")
_CLASSES = ("cls", "cls2", "class")
_TEXTS = ("txt", "text", "caption")


def read_metadata(tree: Tree, photos: Sequence[str]) -> tuple[dict[str, Column], list[Skipped]]:
    """The columns that metadata files give `photos`, and the photos that they list in vain."""
    records: dict[str, dict[str, Any]] = {}
    missing = []
    if not (tables := [name for name in tree.others if os.path.basename(name).lower() in METADATA]):
        return {}, []
    counts = Counter(map(os.path.basename, photos))
    unique = {os.path.basename(photo): photo for photo in photos if counts[os.path.basename(photo)] == 1}
    for name in tables:
        files, values = _metadata(tree, name)
        paths = [os.path.join(os.path.dirname(name), file) for file in files]
        found = list(map(tree.find, paths))
        if not any(found):  # bare names, of photos in a folder further down
            found = [unique.get(os.path.basename(path)) for path in paths]
        for row, photo in enumerate(found):
            if photo:
                records.setdefault(photo, {key: cells[row] for key, cells in values.items()})
            else:
                missing.append(Skipped(tree.id(paths[row]), f"{tree.id(name)} lists it, but it is not there"))
    return typed(by_column([records.get(photo, {}) for photo in photos], "")) if records else {}, missing


def _metadata(tree: Tree, name: str) -> tuple[list[str], dict[str, list[Any]]]:
    """Nothing, for a file of that name that is not in Hugging Face's layout, with a `file_name` column."""
    if name.lower().endswith(".csv"):
        table = parse_table(tree.text(name), tree.id(name))
        if not (columns := table.columns_named(["filename", "imagefilename"])):
            return [], {}
        return table_cells(table, tree.id(name), table.names()[columns[0]])
    if is_json := name.lower().endswith(".jsonl"):
        values = by_column(parse_json_lines(tree.text(name), tree.id(name)), tree.id(name))
    else:
        from eigenphrase.collection.arrow import ParquetTable

        values = ParquetTable(tree.id(name), tree.read(name)).values()
    files = values.pop("file_name", None) or values.pop("image_file_name", None) or []
    return [str(file or "") for file in files], with_numbers(values, tree.id(name)) if is_json else values


def read_samples(tree: Tree, photos: Sequence[str]) -> dict[str, Column]:
    """WebDataset: members whose names agree up to the first dot are one sample, such as 17.jpg and 17.cls."""
    samples = defaultdict(list)
    for name in tree.ending_in(*(f".{kind}" for kind in ("json", *_CLASSES, *_TEXTS))):
        samples[_key(name)].append(name)
    if not samples:
        return {}
    stems = {os.path.splitext(photo)[0] for photo in photos}
    records = []
    for photo in photos:
        record: dict[str, Any] = {}
        for name in samples.get(_key(photo), ()):
            base, kind = os.path.splitext(name)
            # Names with dots of their own, such as a.1.jpg and a.2.jpg, each keep their own members.
            if base == os.path.splitext(photo)[0] or base not in stems:
                record |= _fields(tree, name, kind[1:].lower())
        records.append(record)
    values = by_column(records, "")
    if "cls" in values:
        values["cls"] = parse_cells([str(cell if cell is not None else "") for cell in values["cls"]])
        values.setdefault("label", values["cls"])
    return typed(values)


def _key(name: str) -> str:
    folder, _, file = name.rpartition("/")
    return f"{folder}/{file.partition('.')[0]}"


def _fields(tree: Tree, name: str, kind: str) -> dict[str, Any]:
    text = tree.read(name).decode("utf-8-sig", errors="replace")  # the format's own encoding
    if kind != "json":
        return {"cls" if kind in _CLASSES else kind: text.strip()}
    content = parse_json(text, tree.id(name))
    return content if isinstance(content, dict) else {"json": content}
