"""Encode shards on Ray Data. Workers send each back and the driver stores it, so none is stored twice."""

import io
import json
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from eigenphrase.arrays import Vector
from eigenphrase.distributed.cluster import connected
from eigenphrase.distributed.shards import Listed, is_finished, plan_shards, publish
from eigenphrase.distributed.stores import Store
from eigenphrase.encoders.embeddings import Embeddings, Skipped
from eigenphrase.encoders.loading import Model, load_encoder
from eigenphrase.encoders.onnx.runtime import OnnxEncoder
from eigenphrase.encoders.pipeline import IMAGE_VERSION, encode_frames
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.encoders.torch.encoder import TorchEncoder
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.files import atomic_write
from eigenphrase.media.measurements import MEASUREMENTS_VERSION, NAMES, decode_and_measure
from eigenphrase.parallel import cores, map_ahead
from eigenphrase.progress import track
from eigenphrase.storage.headers import folder_from
from eigenphrase.storage.parquet import MANIFEST, VERSION, write_table

# A shard that brings its worker down this often will do so for ever.
_ATTEMPTS = 10
_CORES_A_GPU = 8

log = logging.getLogger(__name__)


def encode_on_ray(address: str, store: Store, photos: Sequence[Listed], model: Model, output: Path) -> None:
    """Fill the folder `output` with the shards of `photos`, keeping those that it already has."""
    encoder = load_encoder(model)
    assert isinstance(encoder, OnnxEncoder | TorchEncoder)
    device = encoder.device.partition(":")[0] if isinstance(encoder, TorchEncoder) else "cpu"
    settled = Model(encoder.backbone.name, device, encoder.precision)  # so that all workers agree
    work = _Work(
        replace(store, skipped=()), settled, encoder.backbone, folder_from(output / MANIFEST, store.folder)
    )

    try:
        output.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from error
    recipe = [encoder.key, IMAGE_VERSION, MEASUREMENTS_VERSION, VERSION, work.folder, store.column_types]
    shards = plan_shards(photos, json.dumps(recipe), output)
    missing = {name: part for name, part in shards.items() if not is_finished(output / name)}
    if len(missing) < len(shards):
        log.info("%d of %d shards are already finished", len(shards) - len(missing), len(shards))
    if missing:
        if address == "local" and isinstance(encoder, OnnxEncoder):  # build the graph once, not once a core
            list(encode_frames([Image.new("RGB", (1, 1))], encoder))
        with connected(address) as ray:
            for name, content in track(_run(ray, work, missing), "Encoding shards", len(missing)):
                with atomic_write(output / name) as temporary:
                    temporary.write_bytes(content)
    publish(output, list(shards), store.skipped)


@dataclass(frozen=True)
class _Work:
    store: Store
    model: Model
    backbone: Backbone
    folder: str

    def encode(self, photos: Sequence[Listed]) -> bytes:
        """One shard's file. The shards take the cache's place, so the workers leave it alone."""
        encoder = load_encoder(self.model, self.backbone, by="the job")
        side = encoder.image_size
        rows: list[int] = []
        measured: list[Vector] = []
        skipped = []

        def load(photo: Listed) -> tuple[Image.Image, Vector] | str:
            try:
                return decode_and_measure(self.store.fetch(*photo[:2]), at_least=side)
            except UnreadablePhoto as error:
                return str(error)

        def readable() -> Iterator[Image.Image]:
            # Threads hide an object store's delays. The parts of one file are best read in order.
            loading = map_ahead(load, photos, 2 * cores() if self.store.objects else cores())
            for row, loaded in enumerate(loading):
                if isinstance(loaded, str):
                    skipped.append(Skipped(photos[row][0], loaded))
                else:
                    rows.append(row)
                    measured.append(loaded[1])
                    yield loaded[0]

        vectors = np.array(list(encode_frames(readable(), encoder)) or np.empty((0, 0)), np.float32)
        types = enumerate(self.store.column_types.items(), 2)
        shard = Embeddings(
            [photos[row][0] for row in rows],
            vectors,
            self.backbone,
            len(rows),
            tuple(skipped),
            columns={name: np.array([photos[row][at] for row in rows], kind) for at, (name, kind) in types},
            measurements=dict(zip(NAMES, np.reshape(measured, (-1, len(NAMES))).T, strict=True)),
        )
        file = io.BytesIO()
        write_table(shard, self.folder, file)
        return file.getvalue()


def _encode_shard(row: dict[str, Any], work: _Work, threads: int, attempts: int) -> dict[str, Any]:
    os.environ["LOKY_MAX_CPU_COUNT"] = str(threads)  # `cores` is then this task's share of the machine
    photos = json.loads(row["photos"])
    try:
        with _counting_deaths(row["name"]) as deaths:
            if deaths >= attempts:
                raise InputError(
                    f"{deaths} workers died on the photos from {photos[0][0]} to {photos[-1][0]}: "
                    "give the workers more memory, or take out the photo that crashes them, and run again"
                )
            return {"name": row["name"], "content": work.encode(photos), "error": ""}
    except InputError as error:  # as a value, because Ray would print its traceback
        return {"name": row["name"], "content": b"", "error": json.dumps(str(error))}


@contextmanager
def _counting_deaths(shard: str) -> Iterator[int]:
    """How many workers have died inside this block. Ray Data itself would try again for ever."""
    from ray import get_runtime_context
    from ray.experimental import internal_kv

    key = f"eigenphrase/{get_runtime_context().get_job_id()}/{shard}"
    deaths = int(internal_kv._internal_kv_get(key) or 0)
    internal_kv._internal_kv_put(key, str(deaths + 1))
    try:
        yield deaths
    finally:
        internal_kv._internal_kv_del(key)


def _run(ray: Any, work: _Work, shards: Mapping[str, Sequence[Listed]]) -> Iterator[tuple[str, bytes]]:
    """Each shard's name and content, as it is finished."""
    resources = _resources(ray, work.model.device)
    rows = [{"name": name, "photos": json.dumps(part)} for name, part in shards.items()]
    dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
    dataset.context.enable_progress_bars = dataset.context.print_on_execution_start = False
    dataset.context.execution_no_progress_timeout_s = -1  # one big shard may outlast Ray's half hour
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    finished = dataset.map(_encode_shard, fn_args=(work, resources["num_cpus"], _ATTEMPTS), **resources)
    try:
        for block in finished.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            for row in block.to_pylist():
                if row["error"]:
                    raise InputError(json.loads(row["error"]))
                yield row["name"], row["content"]
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise InputError(f"the Ray job failed, and a rerun keeps its finished shards: {cause}") from error


def _resources(ray: Any, device: str) -> dict[str, int]:
    if device != "cuda":
        return {"num_cpus": 1}
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("GPU")]
    if not nodes:
        raise InputError("the Ray cluster has no GPU: pass `device=cpu`")
    share = min(_CORES_A_GPU, *(int(node.get("CPU", 1) / node["GPU"]) for node in nodes))
    # Ray would otherwise start a new process, and so load the model again, for each task on a GPU.
    return {"num_cpus": max(1, share), "num_gpus": 1, "max_calls": 0}
