"""Whatever a user gives as PHOTOS, turned into a listing."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eigenphrase.collection import detection, records
from eigenphrase.collection.archives import Archive, is_archive
from eigenphrase.collection.columns import fill_in, text_column
from eigenphrase.collection.finding import (
    Files,
    expanded,
    find_among,
    find_files,
    is_list,
    is_url,
    natural_key,
)
from eigenphrase.collection.listing import Listing, Skipped, joined
from eigenphrase.collection.masks import without_masks
from eigenphrase.collection.parts import Part, frame_id, id_of, locate, opened
from eigenphrase.collection.selection import Collection
from eigenphrase.collection.sidecars import read_metadata, read_samples
from eigenphrase.collection.text import parse_json, read_text
from eigenphrase.collection.tree import Tree
from eigenphrase.errors import InputError
from eigenphrase.media.decoding import Source
from eigenphrase.media.formats import FORMAT_NAMES, why_unread

TABLES = (*records.JSON_LINES, ".json", *detection.YAML)
"""With `finding.LISTS`, the files that say where photos are."""
VIDEOS = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".mpg", ".mpeg", ".ogv", ".3gp"),
    *(".ts", ".mts", ".m2ts", ".mxf", ".mjpeg", ".mjpg", ".h264", ".h265", ".hevc", ".y4m"),
    *(".asf", ".vob", ".dv", ".dav", ".m2v", ".3g2", ".f4v"),
)
_NO_BOXES = "give a YOLO data.yaml, a COCO JSON file, or the folder that holds both photos and annotations"

log = logging.getLogger(__name__)


class Arguments(list[str]):
    """Several paths from a command line. They are searched, as if a glob had matched them all."""


def list_sources(photos: object) -> Listing:
    """The photos that `photos` holds or names, with their columns. None of them is decoded yet."""
    if isinstance(photos, Listing):
        return photos
    how = photos if isinstance(photos, Collection) else Collection(photos)
    listing = _read(how.photos, how)
    if how.boxes and "photo" not in listing.columns:
        raise InputError(f"found no boxes in {Collection(how.photos)}: {_NO_BOXES}")
    if how.frames_every is not None and not {"video", "time"} <= listing.columns.keys():
        raise InputError(f"`frames_every` is for videos, and {Collection(how.photos)} is not read as one")
    rows = how.rows(listing.columns)
    return listing if rows is None else listing.take(rows)


def is_packed(path: str) -> bool:
    """Whether `path` is named like an archive, or like a table other than a plain list."""
    return is_archive(path) or path.lower().endswith((*TABLES, *records.ARROW))


def _read(photos: Any, how: Collection) -> Listing:
    if is_url(photos):
        raise InputError("only embed with `ray` reads photos from a URL: run it, and give its output here")
    if isinstance(photos, str | os.PathLike):
        return _read_path(expanded(photos), how)
    if isinstance(photos, Collection | Listing):
        _refuse_path_column(how)
        return list_sources(photos)
    if records.is_table(photos):
        return records.from_memory(photos, how.path_column).with_folder_columns()
    sources = photos if isinstance(photos, Arguments) else _sources(photos)
    if isinstance(sources, Arguments) or _are_containers(sources):
        paths = [os.fspath(path) for path in sources]
        return _read_files(find_among(paths), paths[0] + " and the rest" * (len(paths) > 1), how)
    if sources and isinstance(first := sources[0], dict) and not first.keys() <= {"bytes", "path"}:
        return records.from_records(sources, "the list", how.path_column).with_folder_columns()
    _refuse_path_column(how)
    ids = [id_of(source, place) for place, source in enumerate(sources)]
    is_on_disk = all(isinstance(source, str | os.PathLike | Part) for source in sources)
    return Listing(ids, originals=None if is_on_disk else sources).with_folder_columns()


def _read_path(path: str, how: Collection) -> Listing:
    name = path.lower()
    if isinstance(part := locate(path), Part) and os.path.isfile(part.file):
        return Listing([path])
    if is_list(path):
        listing = records.read_csv(path, how.path_column)
    elif not (name.endswith(TABLES) and os.path.isfile(path)):
        return _read_files(find_files(path), path, how)
    elif name.endswith(detection.YAML):
        return _annotated(detection.read_yolo(path), how)
    elif name.endswith(records.JSON_LINES):
        listing = records.from_records(records.parse_json_lines(read_text(path), path), path, how.path_column)
    elif detection.is_coco(content := parse_json(read_text(path), path)):
        return _annotated(detection.read_coco(Tree(), path, content, detection.Annotated()), how)
    elif isinstance(content, list):
        listing = records.from_records(content, path, how.path_column)
    else:
        raise InputError(f"{path} is neither COCO's JSON nor a list of rows that name photos")
    if not listing:
        raise InputError(f"no photos found in {path}")
    return listing.with_folder_columns()


def _annotated(found: detection.Annotated, how: Collection) -> Listing:
    _refuse_path_column(how)
    names = sorted(found.boxes, key=natural_key)
    photos = found.by_photo(Tree(), names).with_folder_columns(label=False)
    return found.by_box(names, photos) if how.boxes else photos


def _read_files(files: Files, name: str, how: Collection) -> Listing:
    """Loose photos if there are any, or else archives and tables of photos, or else videos.

    A folder often holds an archive beside its unpacked copy, and reading both would count each photo twice.
    """
    disk = Tree(*files)
    arrow = [n for n in disk.ending_in(*records.ARROW) if not os.path.basename(n).startswith("cache-")]
    packed = [n for n in files.others if is_archive(n) or (n in arrow and records.holds_photos(n))]
    videos = disk.ending_in(*VIDEOS)
    listing = _read_tree(disk, how)
    if listing or (files.photos and how.boxes):
        _refuse_path_column(how)
        reason = "not read beside loose photos: give it by itself"
        listing = replace(listing, skipped=(*listing.skipped, *(Skipped(path, reason) for path in packed)))
    elif packed or (arrow and not videos):
        listing = joined([listing, *_each(packed or arrow, _read_packed, how)])
    elif videos:
        _refuse_path_column(how)
        listing, videos = joined([listing, *_each(videos, _read_video, how)]), []
    if listing and videos:
        log.info("left out %d videos among photos, such as %s", len(videos), videos[0])
    if listing or (how.boxes and (files.photos or packed)):
        # The folders of a detection set, such as VOC2007 and VOC2012, are no classes.
        return listing.with_folder_columns(label=not {"boxes", "classes"} <= listing.columns.keys())
    if listing.skipped:
        raise InputError(
            f"no photos found in {name} ({listing.skipped[0].path}: {listing.skipped[0].reason})"
        )
    if os.path.exists(name) and not os.path.isdir(name) and not packed:
        raise InputError(f"{name} is not a photo ({FORMAT_NAMES}), a folder, a table, an archive or a video")
    raise InputError(f"no photos found in {name}: looked for {FORMAT_NAMES} files")


def _each(paths: Sequence[str], read: Any, how: Collection) -> list[Listing]:
    """One damaged shard among many is reported like a damaged photo."""
    listings, errors = [], []
    for path in paths:
        try:
            listings.append(read(path, how))
        except (InputError, OSError) as error:
            errors.append(error if isinstance(error, InputError) else InputError(f"cannot read {path}"))
            listings.append(Listing([], skipped=(Skipped(path, str(error)),)))
    if len(errors) == len(paths):
        raise errors[0]
    return listings


def _read_packed(path: str, how: Collection) -> Listing:
    if not is_archive(path):
        return records.read_arrow(path, how.path_column)
    _refuse_path_column(how)
    tree = Tree.of_archive(path)
    listing = _read_tree(tree, how)
    inner = [name for name in tree.others if is_archive(name) or name.lower().endswith(VIDEOS)]
    skipped = [Skipped(tree.id(name), "not read inside an archive: unpack it first") for name in inner]
    if opened(Archive, path).is_cut_off:
        skipped.append(Skipped(path, "damaged or cut off: only the photos before the break are read"))
    return replace(listing, skipped=(*listing.skipped, *skipped))


def _read_tree(tree: Tree, how: Collection) -> Listing:
    names = without_masks(tree)
    unread = [Skipped(tree.id(name), reason) for name in tree.others if (reason := why_unread(name))]
    if not names:
        return Listing([], skipped=tuple(unread))
    listing, found = Listing([tree.id(name) for name in names], skipped=tuple(unread)), None
    try:
        columns, missing = read_metadata(tree, names)
        listing = Listing(listing.ids, columns, (*unread, *missing))
        if found := detection.find_annotations(tree, names, thorough=bool(how.boxes)):
            listing = replace(listing, columns=fill_in(columns, found.by_photo(tree, names).columns))
        elif tree.archive:
            listing = replace(listing, columns=fill_in(columns, read_samples(tree, names)))
    except InputError as error:  # in a file that the user did not name, which may be about something else
        if how.boxes:
            raise
        log.warning("some columns are left out: %s", error)
    if not how.boxes:
        return listing
    return (found or detection.Annotated()).by_box(names, listing.with_folder_columns())


def _read_video(path: str, how: Collection) -> Listing:
    from eigenphrase.collection.clips import sample_times

    times = sample_times(path, how.frames_every or 1)
    columns = {"video": text_column([path] * len(times)), "time": np.array(times, float)}
    return Listing([frame_id(path, time) for time in times], columns)


def _refuse_path_column(how: Collection) -> None:
    if how.path_column is not None:
        raise InputError(f"`path_column` is for a table, and {Collection(how.photos)} is not read as one")


def _sources(photos: Any) -> Sequence[Any]:
    if isinstance(photos, np.ndarray) and photos.dtype.kind not in "OUT":
        _refuse_vectors(photos)
        is_one = photos.ndim < 3 or (photos.ndim == 3 and photos.shape[-1] <= 4)
        return [photos] if is_one else list(photos)
    if isinstance(photos, Image.Image | bytes | Mapping):
        return [photos]
    if not isinstance(photos, Iterable):
        raise InputError(f"expected a folder, paths, images or arrays, not {type(photos).__name__}")
    if hasattr(photos, "column_names") or hasattr(photos, "columns"):
        raise InputError("expected one column of the table, such as table['image']")
    if isinstance(photos, Sequence) and not isinstance(photos, list | tuple) and not _holds_paths(photos):
        return [records.Fetched(photos.__getitem__, row) for row in range(len(photos))]
    return list(photos)


def _refuse_vectors(array: NDArray[Any]) -> None:
    """In a grey photo neighbouring pixels are alike. In embeddings, neighbouring columns are not."""
    if array.ndim == 2 and array.dtype.kind == "f" and array.shape[1] >= 32:
        rows = np.nan_to_num(array[:1000].astype(float))
        if np.square(np.diff(rows)).mean() > rows.var(axis=1).mean():  # a correlation of under one half
            raise InputError(
                f"a {len(array):,} x {array.shape[1]:,} array of floats looks like vectors, not pixels: "
                "give the photos or what embed made of them, or put it in a list if it is one grey photo"
            )


def _holds_paths(column: Sequence[Source]) -> bool:
    try:
        return isinstance(column[0], str | os.PathLike)
    except Exception:  # an empty column, or a first image that its library cannot decode
        return False


def _are_containers(sources: Sequence[Any]) -> bool:
    """Whether a list is of folders, archives, Parquet files or videos, and not of photos."""

    def is_container(path: str) -> bool:
        return is_archive(path) or path.lower().endswith((*records.ARROW, *VIDEOS)) or os.path.isdir(path)

    return bool(sources) and all(
        isinstance(source, str | os.PathLike) and is_container(os.fspath(source)) for source in sources
    )
