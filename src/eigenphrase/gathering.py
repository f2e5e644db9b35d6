"""Whatever a user gives as PHOTOS, turned into embeddings."""

import hashlib
import heapq
import logging
import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from eigenphrase.collection.columns import take
from eigenphrase.collection.finding import expanded
from eigenphrase.collection.listing import Listing, Skipped
from eigenphrase.collection.parts import place_of, split_member
from eigenphrase.collection.reading import list_sources as list_sources
from eigenphrase.collection.selection import Collection
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import Model, ModelLike, load_encoder
from eigenphrase.encoders.pipeline import Encoded, View, encode_and_measure
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.media.decoding import Source, decode
from eigenphrase.media.measurements import NAMES
from eigenphrase.storage.npz import read_npz
from eigenphrase.storage.parquet import is_embeddings, read_parquet

# Data frames and `datasets` data sets are iterable, of other things than photos.
Photos: TypeAlias = Source | Iterable[Any] | Embeddings | Collection
Sample: TypeAlias = int | Literal["all"]

_SKIPS_SHOWN = 10

log = logging.getLogger(__name__)


def gather(
    photos: Photos, model: ModelLike = None, sample: Sample = "all", seed: int = 0, view: View | None = None
) -> Embeddings:
    """The embeddings of `photos`, or of a seeded sample of the readable ones, in the input's order."""
    if sample != "all" and (not isinstance(sample, int) or sample < 1):
        raise InputError(f"the sample must be a positive number or 'all', not {sample!r}")
    if (stored := read_stored(photos)) is None:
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
    if isinstance(photos, Collection):
        return is_stored(photos.photos)
    if not isinstance(photos, str | os.PathLike):
        return isinstance(photos, Embeddings)
    path = os.path.normpath(expanded(photos))
    return (path.lower().endswith(".npz") and not os.path.isdir(path)) or is_embeddings(path)


def read_stored(photos: object) -> Embeddings | None:
    """The embeddings that `photos` is or names, if it is what `embed` gives."""
    if not is_stored(photos):
        return None
    if isinstance(photos, str | os.PathLike):
        path = expanded(photos)
        return read_npz(path) if path.lower().endswith(".npz") else read_parquet(path)
    if isinstance(photos, Collection) and (stored := read_stored(photos.photos)) is not None:
        return _selected(stored, photos)
    assert isinstance(photos, Embeddings)
    return photos


def _selected(stored: Embeddings, how: Collection) -> Embeddings:
    needs_photos = {
        "path_column": how.path_column is not None,
        "frames_every": how.frames_every is not None,
        "boxes": how.boxes and "photo" not in stored.columns,
    }
    if option := next((option for option, is_given in needs_photos.items() if is_given), None):
        raise InputError(f"stored embeddings cannot be read anew: give `{option}` to embed, with the photos")
    rows = how.rows(stored.columns)
    return stored if rows is None else stored.subset(rows)


def _encode(listing: Listing, encoder: Encoder, sample: Sample, seed: int, view: View | None) -> Embeddings:
    ids = listing.ids
    wanted, queue = len(ids), list(range(len(ids)))
    if sample != "all" and sample < len(ids):
        wanted, queue = sample, sorted(queue, key=_ranks(ids, listing.originals, seed).__getitem__)

    encoded: dict[int, Encoded] = {}
    reasons: dict[int, str] = {}
    while queue and len(encoded) < wanted:  # the next in line takes an unreadable file's place
        drawn, queue = sorted(queue[: wanted - len(encoded)]), queue[wanted - len(encoded) :]
        results = encode_and_measure([listing[row] for row in drawn], encoder, view)
        for row, result in zip(drawn, results, strict=True):
            if isinstance(result, UnreadablePhoto):
                reasons[row] = str(result)
            else:
                encoded[row] = result

    skipped = (*(Skipped(ids[row], reasons[row]) for row in sorted(reasons)), *listing.skipped)
    if not ids:
        raise InputError("no photos were given")
    if not encoded:
        raise InputError(
            f"none of the {len(ids)} files could be read ({skipped[0].path}: {skipped[0].reason})"
        )
    warn_of(skipped)
    rows = sorted(encoded)
    return Embeddings(
        [ids[row] for row in rows],
        np.stack([encoded[row].vector for row in rows]),
        encoder.backbone,
        len(ids) - len(reasons),
        skipped,
        os.getcwd(),
        listing.originals,
        take(listing.columns, np.array(rows)),
        dict(zip(NAMES, np.array([encoded[row].measurements for row in rows]).T, strict=True)),
    )


def _ranks(ids: Sequence[str], originals: Sequence[Source] | None, seed: int) -> list[bytes]:
    """A seeded random key for each photo, to sample by. It comes from the photo's path below the common
    folder, so it depends on neither the photos' order nor where they lie, be it in an archive."""
    names = [os.sep.join(member) if (member := split_member(id)) else id for id in ids]
    shared = len(os.path.dirname(os.path.commonprefix([min(names), max(names)])))  # noqa: RUF071

    def identity(name: str) -> bytes:
        if originals is None or (place := place_of(name)) is None:
            return os.fsencode(name[shared:].lstrip(os.sep))
        try:
            return decode(originals[place], at_least=32).tobytes()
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
