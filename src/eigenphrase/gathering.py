"""Whatever a user gives as PHOTOS, turned into embeddings."""

import hashlib
import heapq
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np
from PIL import Image

from eigenphrase.collection.columns import folder_columns
from eigenphrase.collection.finding import find_photos, is_url
from eigenphrase.encoders.embeddings import Embeddings, Skipped
from eigenphrase.encoders.loading import Model, ModelLike, load_encoder
from eigenphrase.encoders.pipeline import Encoded, View, encode_and_measure
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.media.decoding import Source, decode
from eigenphrase.media.measurements import NAMES
from eigenphrase.media.pixels import from_array
from eigenphrase.storage.npz import read_npz
from eigenphrase.storage.parquet import MANIFEST, read_parquet

Photos: TypeAlias = Source | Iterable[Source] | Embeddings
Sample: TypeAlias = int | Literal["all"]

_SKIPS_SHOWN = 10

log = logging.getLogger(__name__)


def gather(
    photos: Photos, model: ModelLike = None, sample: Sample = "all", seed: int = 0, view: View | None = None
) -> Embeddings:
    """The embeddings of `photos`, or of a seeded sample of the readable ones, in the input's order."""
    if sample != "all" and (not isinstance(sample, int) or sample < 1):
        raise InputError(f"the sample must be a positive number or 'all', not {sample!r}")
    stored = photos if isinstance(photos, Embeddings) else read_stored(photos)
    if stored is None:
        assert not isinstance(photos, Embeddings)
        return _encode(list_sources(photos), load_encoder(model), sample, seed, view)
    if view:
        raise InputError("stored embeddings cannot be cropped or turned: give the photos themselves")
    if model is not None and model != Model():
        load_encoder(model, stored.backbone, by="the embeddings file")
    if sample == "all" or len(stored) <= sample:
        return stored
    ranks = _ranks(stored.paths, stored.originals, seed)
    return stored.take(np.sort(heapq.nsmallest(sample, range(len(stored)), key=ranks.__getitem__)))


def is_stored(photos: object) -> bool:
    """Whether `photos` is, or names, what `embed` gives."""
    if not isinstance(photos, str | os.PathLike):
        return isinstance(photos, Embeddings)
    path = os.path.normpath(os.path.expanduser(photos))
    if os.path.isdir(path):
        return path.lower().endswith(".parquet") or os.path.isfile(os.path.join(path, MANIFEST))
    return path.lower().endswith((".npz", ".parquet"))


def read_stored(photos: object) -> Embeddings | None:
    """What `embed` wrote, if `photos` names such a file or folder."""
    if not (isinstance(photos, str | os.PathLike) and is_stored(photos)):
        return None
    path = os.path.expanduser(photos)
    stored = read_npz(path) if path.lower().endswith(".npz") else read_parquet(path)
    return replace(stored, columns=folder_columns(stored.paths))


def list_sources(photos: Source | Iterable[Source]) -> Sequence[Source]:
    if is_url(photos):
        raise InputError("only embed with `ray` reads photos from a URL: run it, and give its output here")
    if isinstance(photos, str | os.PathLike):
        return find_photos(photos)
    if isinstance(photos, np.ndarray):
        is_one = photos.ndim < 3 or (photos.ndim == 3 and photos.shape[-1] <= 4)
        return [photos] if is_one else list(photos)
    if isinstance(photos, Image.Image | bytes | Mapping):
        return [photos]
    if not isinstance(photos, Iterable):
        raise InputError(f"expected a folder, paths, images or arrays, not {type(photos).__name__}")
    if hasattr(photos, "column_names") or hasattr(photos, "columns"):
        raise InputError("expected one column of the table, such as dataset['image']")
    if isinstance(photos, Sequence) and not isinstance(photos, list | tuple):
        column: Sequence[Any] = photos
        if not _holds_paths(column):
            return [_Cell(column, row) for row in range(len(column))]
    return list(photos)


def _holds_paths(column: Sequence[Source]) -> bool:
    try:
        return isinstance(column[0], str | os.PathLike)
    except Exception:  # an empty column, or a first image that its library cannot decode
        return False


class _Cell(Mapping[str, Any]):
    """One row of a column that decodes what it is asked for, as `datasets` does, posing as an undecoded cell.

    The column is thus never in memory all at once, and a row that fails is one unreadable photo.
    """

    __slots__ = ("_column", "_row")

    def __init__(self, column: Sequence[Source], row: int) -> None:
        self._column, self._row = column, row

    def __getitem__(self, key: str) -> Source:
        if key != "bytes":
            raise KeyError(key)
        photo = self._column[self._row]
        return from_array(photo) if isinstance(photo, np.ndarray) else photo

    def __iter__(self) -> Iterator[str]:
        return iter(["bytes"])

    def __len__(self) -> int:
        return 1


def _encode(
    sources: Sequence[Source], encoder: Encoder, sample: Sample, seed: int, view: View | None
) -> Embeddings:
    names = [os.fspath(s) if isinstance(s, str | os.PathLike) else f"#{row}" for row, s in enumerate(sources)]
    originals = None if all(isinstance(s, str | os.PathLike) for s in sources) else sources
    wanted, queue = len(names), list(range(len(names)))
    if sample != "all" and sample < len(names):
        wanted, queue = sample, sorted(queue, key=_ranks(names, originals, seed).__getitem__)

    vectors: dict[int, Encoded] = {}
    reasons: dict[int, str] = {}
    while queue and len(vectors) < wanted:  # the next in line takes an unreadable file's place
        rows, queue = queue[: wanted - len(vectors)], queue[wanted - len(vectors) :]
        for row, result in zip(
            rows, encode_and_measure([sources[row] for row in rows], encoder, view), strict=True
        ):
            if isinstance(result, UnreadablePhoto):
                reasons[row] = str(result)
            else:
                vectors[row] = result

    skipped = tuple(Skipped(names[row], reasons[row]) for row in sorted(reasons))
    if not vectors:
        detail = (
            f"none of the {len(names)} files could be read ({skipped[0].path}: {skipped[0].reason})"
            if skipped
            else ""
        )
        raise InputError(detail or "no photos were given")
    warn_of(skipped)
    rows = sorted(vectors)
    embeddings = Embeddings(
        [names[row] for row in rows],
        np.stack([vectors[row].vector for row in rows]),
        encoder.backbone,
        len(names) - len(skipped),
        measurements=dict(zip(NAMES, np.array([vectors[row].measurements for row in rows]).T, strict=True)),
    )
    columns = {name: column[rows] for name, column in folder_columns(names).items()}
    return replace(embeddings, skipped=skipped, folder=os.getcwd(), originals=originals, columns=columns)


def _ranks(names: Sequence[str], originals: Sequence[Source] | None, seed: int) -> list[bytes]:
    """A seeded lottery number for each photo that depends neither on its place in line nor on the others."""
    shared = len(os.path.dirname(os.path.commonprefix([min(names), max(names)])))  # noqa: RUF071

    def identity(name: str) -> bytes:
        if originals is None or not (name.startswith("#") and name[1:].isdecimal()):
            return os.fsencode(name[shared:].lstrip(os.sep))
        try:
            return decode(originals[int(name[1:])], at_least=32).tobytes()
        except UnreadablePhoto:
            return b""

    return [hashlib.blake2b(f"{seed} ".encode() + identity(name), digest_size=8).digest() for name in names]


def warn_of(skipped: Sequence[Skipped]) -> None:
    for one in skipped[:_SKIPS_SHOWN]:
        log.warning("skipped %s: %s", one.path, one.reason)
    if len(skipped) > _SKIPS_SHOWN:
        log.warning(
            "skipped %d more files; the result lists them all under skipped", len(skipped) - _SKIPS_SHOWN
        )
