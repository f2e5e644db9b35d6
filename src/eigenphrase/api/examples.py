"""Whatever a user gives as EXAMPLES, turned into embeddings with a state each."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np

from eigenphrase.arrays import Indices, Matrix
from eigenphrase.collection.finding import LISTS, natural_key, visible_entries
from eigenphrase.collection.tables import read_labelled_paths
from eigenphrase.encoders.detail import with_detail, without_detail
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import ModelLike, load_encoder
from eigenphrase.encoders.pipeline import cropping
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.gathering import Photos, gather, is_stored, list_sources, read_stored
from eigenphrase.media.decoding import Source
from eigenphrase.media.formats import has_photo_extension
from eigenphrase.media.region import Region
from eigenphrase.states.names import states_of

Examples: TypeAlias = StrPath | Embeddings | Mapping[str, Photos]
T = TypeVar("T")

_SPLITS = frozenset({"train", "training", "test", "testing", "val", "valid", "validation"})
_FORMS = "a folder with one folder a state, a CSV of path and state, or a video with `at`"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labelled:
    states: tuple[str, ...]
    photos: Embeddings
    labels: Indices
    """Each photo's place in `states`."""
    detailed: Matrix | None = None
    """Each photo's embedding followed by its detail."""


def gather_examples(
    examples: Examples,
    model: ModelLike = None,
    *,
    region: Region | None = None,
    object: str | None = None,
    detail: bool = False,
) -> Labelled:
    """The readable examples of two states or more. Of `<adjective> <noun>` states, `object` picks a noun.

    They come with their `detail` if it is asked for and can be had.
    """
    view = cropping(region)
    if stored := examples if isinstance(examples, Embeddings) else read_stored(examples):
        rows = _wanted(_rows_by_folder(stored), object)
        photos = gather(stored, model, view=view).take(np.concatenate(list(rows.values())))
        return Labelled(tuple(rows), photos, _labels(list(rows.values())))

    given = _wanted(_photos_by_state(examples), object)
    if any(map(is_stored, given.values())):
        parts = [gather(photos, model, view=view) for photos in given.values()]
        return Labelled(tuple(given), _joined(parts), _labels([part.paths for part in parts]))

    sources, label_of = _each_once(given)
    encoder = load_encoder(model)
    detailed = with_detail(encoder) if detail else None
    photos = gather(sources, detailed or encoder, view=view)
    labels = np.array([label_of[path] for path in photos.paths])
    for state, count in zip(given, np.bincount(labels, minlength=len(given)), strict=True):
        if not count:
            raise InputError(f"no example of {state!r} could be read: replace them, or remove that state")
    if detailed:
        return Labelled(tuple(given), without_detail(photos), labels, photos.vectors[:])
    return Labelled(tuple(given), photos, labels)


def _each_once(given: Mapping[str, Any]) -> tuple[list[Source], dict[str, int]]:
    """The photos of all states, and the label of each by the name that `gather` will give it."""
    sources: list[Source] = []
    label_of: dict[str, int] = {}
    for label, (state, photos) in enumerate(given.items()):
        if not (listed := list_sources(photos)):
            raise InputError(f"the state {state!r} has no examples: add some, or remove it")
        for source in listed:
            if (name := _name(source, len(sources))) not in label_of:
                sources.append(source)
            if (first := label_of.setdefault(name, label)) != label:
                raise InputError(
                    f"{name} is an example of both {list(given)[first]!r} and {state!r}: keep one"
                )
    return sources, label_of


def _photos_by_state(examples: object) -> Mapping[str, Photos]:
    if isinstance(examples, Mapping):
        by_state = {str(state).strip(): photos for state, photos in examples.items()}
        if len(by_state) < len(examples) or "" in by_state:
            raise InputError(f"each state needs a name of its own, not {list(examples)}")
        return by_state
    if not isinstance(examples, str | os.PathLike):
        raise InputError(
            f"expected a folder, a CSV or a mapping of state to photos, not {type(examples).__name__}"
        )
    path = os.fspath(examples) if os.path.lexists(examples) else os.path.expanduser(examples)
    if os.path.isdir(path):
        return _state_folders(path)
    if not os.path.exists(path):
        raise InputError(f"no such file or folder: {path or repr(path)}")
    if not path.lower().endswith(LISTS):
        raise InputError(f"cannot tell the states in {path}: give {_FORMS}")
    listed: dict[str, list[Source]] = {}
    for photo, state in read_labelled_paths(path):
        listed.setdefault(state, []).append(photo)
    return listed


def _state_folders(root: str) -> dict[str, str]:
    if (entries := visible_entries(root)) is None:
        raise InputError(f"cannot read the folder {root}: check its permissions")
    folders = {e.name: e.path for e in sorted(entries, key=lambda e: natural_key(e.name)) if e.is_dir()}
    if not folders:
        raise InputError(f"{root} holds no folders: put the photos of each state in a folder named after it")
    if len(folders) == 1 or {name.casefold() for name in folders} <= _SPLITS:
        inner = max(folders.values(), key=lambda folder: "train" in os.path.basename(folder).casefold())
        if sum(entry.is_dir() for entry in visible_entries(inner) or ()) > 1:
            raise InputError(f"the folders in {root} are not states: give one further down, such as {inner}")
    if loose := [entry.name for entry in entries if has_photo_extension(entry.name) and entry.is_file()]:
        log.warning("left out %d photos in no state's folder, such as %s", len(loose), min(loose))
    return folders


def _rows_by_folder(stored: Embeddings) -> dict[str, list[int]]:
    """The states of stored embeddings are the folders in which their paths first differ."""
    folders = [os.path.normpath(path).split(os.sep)[:-1] for path in stored.paths]
    depth = len(os.path.commonprefix(folders))  # noqa: RUF071
    rows: dict[str, list[int]] = {}
    for row, folder in enumerate(folders):
        if len(folder) == depth:
            raise InputError(f"{stored.paths[row]} is in no state's folder: embed one folder a state")
        rows.setdefault(folder[depth], []).append(row)
    return rows


def _wanted(by_state: Mapping[str, T], object: str | None) -> dict[str, T]:
    states = states_of(list(by_state), object)
    if len(states) < 2:
        found = f"only one state, {states[0]!r}" if states else "no states"
        raise InputError(f"found {found}: give examples of two states or more")
    return {state: by_state[state] for state in states}


def _name(source: Source, row: int) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"#{row}"


def _labels(groups: Sequence[Sequence[object]]) -> Indices:
    return np.repeat(np.arange(len(groups)), [len(group) for group in groups])


def _joined(parts: Sequence[Embeddings]) -> Embeddings:
    if len({part.backbone.fingerprint for part in parts}) > 1:
        names = " and ".join(sorted({part.backbone.name for part in parts}))
        raise InputError(f"the examples were embedded with different models, {names}: use one for all")
    sources = [part.source(row) for part in parts for row in range(len(part))]
    return Embeddings(
        [_name(source, row) for row, source in enumerate(sources)],
        np.concatenate([part.vectors[:] for part in parts]),
        parts[0].backbone,
        len(sources),
        tuple(one for part in parts for one in part.skipped),
        os.getcwd(),
        sources,
    )
