"""A data set's photos grouped by their state or class."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from eigenphrase.arrays import Indices
from eigenphrase.collection.columns import Columns, as_text
from eigenphrase.collection.folder_names import folder_columns
from eigenphrase.collection.tables import STATE_HEADERS, header_key, spellings
from eigenphrase.errors import InputError

log = logging.getLogger(__name__)


def rows_by_state(ids: Sequence[str], columns: Columns) -> dict[str, Indices]:
    """By the column `state`, or else `label` or the like, or else by folder; empty if there is none."""
    by_folder = folder_columns(ids).get("label")
    names = [name for name in columns if header_key(name) in STATE_HEADERS]
    if by_folder is not None and "label" in names and np.array_equal(columns["label"], by_folder):
        names.remove("label")  # the folders' names give way to a table's own column
    names = [n for n in names if header_key(n) == "state"] or [n for n in names if n == "label"] or names
    if len(names) > 1:
        raise InputError(f"the states could be in {' or '.join(map(repr, names))}: call one column 'state'")
    if (column := columns[names[0]] if names else by_folder) is None:
        return {}
    states = [as_text(value).strip() for value in column.tolist()]
    spelt = one_spelling(states)
    rows: dict[str, list[int]] = {}
    for row, state in enumerate(states):
        rows.setdefault(spelt[state], []).append(row)
    if loose := rows.pop("", None):
        log.warning("left out %d photos that have no state, such as %s", len(loose), ids[loose[0]])
    return {state: np.array(found) for state, found in rows.items()}


def one_spelling(states: Iterable[str]) -> dict[str, str]:
    """`spellings`, but for single characters: in a set of letters, "a" and "A" are two classes."""
    names = list(dict.fromkeys(states))
    return {name: name for name in names} | spellings(name for name in names if len(name) > 1)
