"""Whatever a user gives as EXAMPLES, turned into embeddings with a state each."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np

from eigenphrase.arrays import Indices, Matrix
from eigenphrase.collection.archives import is_archive
from eigenphrase.collection.columns import Columns
from eigenphrase.collection.finding import expanded, is_list, natural_key, visible_entries
from eigenphrase.collection.folder_names import are_splits
from eigenphrase.collection.labels import one_spelling, rows_by_state
from eigenphrase.collection.listing import Listing, joined
from eigenphrase.collection.parts import place_of
from eigenphrase.collection.reading import Arguments
from eigenphrase.collection.records import ARROW, is_table
from eigenphrase.collection.selection import Collection
from eigenphrase.collection.sidecars import METADATA
from eigenphrase.collection.tables import read_labelled_paths
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.features import embeddings_alone, encoder_of_kind
from eigenphrase.encoders.loading import ModelLike, load_encoder
from eigenphrase.encoders.pipeline import cropping
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.files import StrPath
from eigenphrase.gathering import Photos, gather, is_stored, list_sources, read_stored
from eigenphrase.media.decoding import Source, decode
from eigenphrase.media.formats import has_photo_extension
from eigenphrase.media.region import Region
from eigenphrase.states.names import states_of

Examples: TypeAlias = StrPath | Embeddings | Collection | Mapping[str, Photos]
T = TypeVar("T")

_FORMS = "a folder with one folder a state, a table with a column 'state', or a video with `at`"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labelled:
    states: tuple[str, ...]
    photos: Embeddings
    labels: Indices
    """Each photo's place in `states`."""
    region: Region | None = None
    """With the size of the first photo as its frame."""
    feature_kind: str | None = None
    extra_features: Matrix | None = None
    """What follows each embedding in features of that kind, in half precision as a file holds it."""

    @property
    def features(self) -> Matrix:
        vectors = self.photos.vectors[:]
        return vectors if self.extra_features is None else np.hstack([vectors, self.extra_features])


def gather_examples(
    examples: Examples,
    model: ModelLike = None,
    *,
    region: Region | None = None,
    object: str | None = None,
    feature_kind: str | None = None,
) -> Labelled:
    """The readable examples of each state. Of `<adjective> <noun>` states, `object` picks a noun.

    They come with features of `feature_kind` if those can be had.
    """
    view = cropping(region)
    if stored := read_stored(examples):
        rows = _wanted(_rows_by_state(stored.paths, stored.columns), object)
        photos = gather(stored, model, view=view).take(np.concatenate(list(rows.values())))
        return Labelled(tuple(rows), photos, _labels(list(rows.values())))

    given = _wanted(_photos_by_state(examples), object)
    if any(map(is_stored, given.values())):
        parts = [gather(photos, model, view=view) for photos in given.values()]
        return Labelled(tuple(given), joined_embeddings(parts), _labels([part.paths for part in parts]))

    sources, label_of = _each_once(given)
    encoder, region = load_encoder(model), region and with_frame(region, sources)
    richer = encoder_of_kind(encoder, feature_kind)
    photos = gather(sources, richer or encoder, view=cropping(region))
    labels = np.array([label_of[path] for path in photos.paths])
    for state, count in zip(given, np.bincount(labels, minlength=len(given)), strict=True):
        if not count:
            raise InputError(f"no example of {state!r} could be read: replace them, or remove that state")
    if richer is None:
        return Labelled(tuple(given), photos, labels, region)
    plain = embeddings_alone(photos, feature_kind)
    extra = photos.vectors[:][:, plain.vectors.shape[1] :].astype(np.float16)
    return Labelled(tuple(given), plain, labels, region, feature_kind, extra)


def with_frame(region: Region, sources: Iterable[Source]) -> Region:
    """A typed region counts the pixels of the first photo that can be read and holds it."""
    for source in () if region.frame else sources:
        with suppress(UnreadablePhoto, OSError):
            return region.within(decode(source).size)
    return region


def _each_once(given: Mapping[str, Any]) -> tuple[Listing, dict[str, int]]:
    """The photos of all states, and the label of each by its id."""
    listings = [list_sources(photos) for photos in given.values()]
    for state, listing in zip(given, listings, strict=True):
        if not listing:
            raise InputError(f"the state {state!r} has no examples: add some, or remove it")
    sources = joined([replace(listing, columns={}) for listing in listings])
    label_of: dict[str, int] = {}
    for id, label in zip(sources.ids, _labels(listings).tolist(), strict=True):
        if (first := label_of.setdefault(id, label)) != label:
            states = list(given)
            raise InputError(f"{id} is an example of both {states[first]!r} and {states[label]!r}: keep one")
    return replace(sources, ids=list(label_of), skipped=tuple(dict.fromkeys(sources.skipped))), label_of


def _photos_by_state(examples: object) -> Mapping[str, Photos]:
    if isinstance(examples, Mapping) and not is_table(examples):
        by_state = {str(state).strip(): photos for state, photos in examples.items()}
        if len(set(one_spelling(by_state).values())) < len(examples) or "" in by_state:
            raise InputError(f"each state needs a name of its own, not {list(examples)}")
        return by_state
    if isinstance(examples, str | os.PathLike):
        if is_list(path := expanded(examples)):
            listed: dict[str, list[Source]] = {}
            for photo, state in read_labelled_paths(path):
                listed.setdefault(state, []).append(photo)
            return listed
        if os.path.isdir(path) and (folders := _state_folders(path)):
            return folders
    listing = list_sources(examples)
    rows = _rows_by_state(listing.ids, listing.columns, examples)
    return {state: listing.take(found) for state, found in rows.items()}


def _state_folders(root: str) -> dict[str, Arguments] | None:
    """None where the states lie deeper, as under train/ and test/, or where a metadata file gives them."""
    if (entries := visible_entries(root)) is None:
        raise InputError(f"cannot read the folder {root}: check its permissions")
    folders = {e.name: e.path for e in sorted(entries, key=lambda e: natural_key(e.name)) if e.is_dir()}
    inner = [entry for folder in folders.values() for entry in visible_entries(folder) or ()]
    is_nested = (len(folders) == 1 or are_splits(folders)) and any(entry.is_dir() for entry in inner)
    has_table = any(entry.name.lower().endswith((*METADATA, *ARROW)) for entry in (*entries, *inner))
    is_packed = are_splits(folders) and any(is_archive(entry.name) for entry in inner)
    if not folders or is_nested or has_table or is_packed:
        return None
    if loose := [entry.name for entry in entries if has_photo_extension(entry.name) and entry.is_file()]:
        log.warning("left out %d photos in no state's folder, such as %s", len(loose), min(loose))
    by_state: dict[str, Arguments] = {}
    spelt = one_spelling(folders)
    for name, folder in folders.items():
        by_state.setdefault(spelt[name], Arguments()).append(folder)
    return by_state


def _rows_by_state(ids: Sequence[str], columns: Columns, examples: object = None) -> dict[str, Indices]:
    if rows := rows_by_state(ids, columns):
        return rows
    if not isinstance(examples, str | os.PathLike):
        raise InputError(f"cannot tell the states: give {_FORMS}, or a mapping of state to photos")
    if os.path.isdir(examples):
        raise InputError(
            f"{examples} holds no folders of states: put each state's photos in one, such as good/"
        )
    raise InputError(f"cannot tell the states in {examples}: give {_FORMS}")


def _wanted(by_state: Mapping[str, T], object: str | None) -> dict[str, T]:
    states = states_of(list(by_state), object)
    if not states:
        raise InputError(f"found no states: give {_FORMS}")
    return {state: by_state[state] for state in states}


def _labels(groups: Sequence[Sized]) -> Indices:
    return np.repeat(np.arange(len(groups)), [len(group) for group in groups])


def joined_embeddings(parts: Sequence[Embeddings], folder: str = "") -> Embeddings:
    """Paths start in `folder`, or else the working one. Photos given in memory are numbered anew."""
    if len({part.backbone.fingerprint for part in parts}) > 1:
        names = " and ".join(sorted({part.backbone.name for part in parts}))
        raise InputError(f"the examples were embedded with different models, {names}: use one for all")
    folder = folder or os.getcwd()
    paths = [_seen_from(folder, part.folder, path) for part in parts for path in part.paths]
    return Embeddings(
        [path if place_of(path) is None else f"#{row}" for row, path in enumerate(paths)],
        np.concatenate([part.vectors[:] for part in parts]),
        parts[0].backbone,
        len(paths),
        tuple(one for part in parts for one in part.skipped),
        folder,
        [part.source(row) for part in parts for row in range(len(part))],
    )


def _seen_from(folder: str, start: str, path: str) -> str:
    if os.path.isabs(path) or "://" in path or place_of(path) is not None:
        return path
    whole = os.path.abspath(os.path.join(start, path))
    return (
        os.path.relpath(whole, folder)
        if os.path.splitdrive(whole)[0] == os.path.splitdrive(folder)[0]
        else whole
    )
