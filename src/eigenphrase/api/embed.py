"""`embed`: photos to vectors, for reuse."""

import os
from pathlib import Path

from eigenphrase.collection.finding import is_url
from eigenphrase.collection.listing import Listing
from eigenphrase.collection.selection import Collection
from eigenphrase.distributed.stores import list_files, list_objects
from eigenphrase.encoders.embeddings import Embeddings, SomeRows
from eigenphrase.encoders.loading import Model, ModelLike
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.gathering import Photos, gather, is_stored, list_sources, warn_of
from eigenphrase.outputs import check_output, check_writable
from eigenphrase.storage.npz import write_npz
from eigenphrase.storage.parquet import read_parquet, write_parquet
from eigenphrase.storage.rows import StoredRows


def embed(
    photos: Photos, output: StrPath | None = None, *, model: ModelLike = None, ray: str | None = None
) -> Embeddings:
    """Encode `photos`, and write them to `output` (`.npz` or `.parquet`) if it is given.

    With `ray` (`local`, `auto` or a head node's `HOST:PORT`) a Ray cluster does the work, `photos` may be
    an object store's URL, and `output` becomes a folder of Parquet shards.
    """
    target = None if output is None else _target(output)
    if ray is not None:
        return _embed_on_ray(photos, target, model, ray.strip())
    if is_stored(photos) and isinstance(model, Model) and model != Model(model.name):
        raise InputError("stored embeddings are only copied: give the photos to use `device` or `precision`")
    if target:
        check_output(target, "embeddings")
    embeddings = gather(photos, model)
    if target:
        (write_parquet if _is_parquet(target) else write_npz)(embeddings, target)
        if isinstance(embeddings.vectors, StoredRows | SomeRows):  # whose file may be the one just replaced
            return gather(target)
    return embeddings


def _target(output: StrPath) -> Path:
    target = Path(os.path.expanduser(output))
    if "://" in os.fspath(output):
        raise InputError(f"the output must be a path on this machine, not a URL: {output}")
    if not target.name.lower().endswith((".npz", ".parquet")):
        raise InputError(f"the output must end in .npz or .parquet: {output}")
    return target


def _is_parquet(target: Path) -> bool:
    return target.name.lower().endswith(".parquet")


def _embed_on_ray(photos: Photos, target: Path | None, model: ModelLike, address: str) -> Embeddings:
    from eigenphrase.distributed.cluster import require_ray
    from eigenphrase.distributed.job import encode_on_ray

    if target is None or not _is_parquet(target):
        raise InputError("`ray` writes a folder of Parquet shards: give an output that ends in .parquet")
    if target.is_file():
        raise InputError(
            f"`ray` writes a folder of shards, and {target} is a file: move it or choose another name"
        )
    check_writable(target / "shard" if target.is_dir() else target)
    if model is None or isinstance(model, str | os.PathLike):
        model = Model(model)
    if not isinstance(model, Model):
        raise InputError("Ray's workers load the model themselves: give its name or its folder")
    require_ray()
    how = photos if isinstance(photos, Collection) else Collection(photos)
    store, listed = list_objects(how) if is_url(how.photos) else list_files(_listing(photos))
    encode_on_ray(address, store, listed, model, target)
    embeddings = read_parquet(target)
    warn_of(embeddings.skipped)
    return embeddings


def _listing(photos: Photos) -> Listing:
    if is_stored(photos) or not (listing := list_sources(photos)) or listing.originals is not None:
        raise InputError("Ray's workers read the photos themselves: give a folder, files, paths or a URL")
    return listing
