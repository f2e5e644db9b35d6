"""The default back end: SigLIP on ONNX Runtime, in int8 where this CPU gets that right."""

import functools
import hashlib
import json
import logging
import os
import platform
import threading
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

from eigenphrase.arrays import Matrix, Pixels, Vector, unit
from eigenphrase.encoders.hub import download_default
from eigenphrase.encoders.onnx.checkpoint import Checkpoint
from eigenphrase.encoders.onnx.shortcuts import NONE, shortcuts_for
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.files import cached_bytes
from eigenphrase.parallel import cores

Tower = Literal["image", "detail", "patches", "text"]
# Raise this whenever a change to the graphs changes a text's vector. For photos alone, see `IMAGE_VERSION`.
GRAPH_VERSION = 2
_LEAST_AGREEMENT = 0.97

log = logging.getLogger(__name__)


class OnnxEncoder:
    """One single-threaded run a core, which beats sharing each run between the cores."""

    reads_text = True
    batch_size = 1

    def __init__(self, backbone: Backbone, folder: Path | None, precision: str = "auto") -> None:
        """With no `folder`, the default model, which is downloaded only if something has to be encoded."""
        self.backbone = backbone
        self._folder = folder
        self._requested = precision
        self._sessions: dict[Tower, Any] = {}
        self._loading = threading.RLock()

    @functools.cached_property
    def precision(self) -> str:
        if self._requested != "auto":
            return self._requested
        with self._loading:
            return cached_bytes(self._file(f"{_this_cpu()}.precision"), self._choose_precision).decode()

    @property
    def key(self) -> str:
        return f"{self.backbone.fingerprint}/onnx{GRAPH_VERSION}/{self.precision}"

    @property
    def image_size(self) -> int:
        return self._checkpoint.image_size

    @property
    def lanes(self) -> int:
        return cores()

    def prepare(self, image: Image.Image) -> Pixels:
        return np.asarray(image.resize((self.image_size, self.image_size), self._checkpoint.resample))

    def encode_images(self, pixels: Sequence[Pixels]) -> Matrix:
        return _run(self._session("image"), pixels)

    def encode_with_activity(self, pixels: Pixels) -> tuple[Vector, Matrix]:
        """One photo's embedding, and the `activity` that `image_graph` describes, from a single pass."""
        embedding, activity = self._session("detail").run(["embedding", "activity"], {"pixels": pixels})
        return unit(embedding)[0], activity

    def encode_patches(self, pixels: Pixels) -> Matrix:
        """One photo's tokens from `patch_graph`, row by row."""
        return np.asarray(self._session("patches").run(["patches"], {"pixels": pixels})[0])

    def encode_texts(self, texts: Sequence[str]) -> Matrix:
        with self._loading:  # the tokenizer takes a second to load: once is enough
            tokens = [self._checkpoint.token_rows(text) for text in texts]
        return _run(self._session("text"), tokens)

    @functools.cached_property
    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(self._folder or download_default())

    def _file(self, name: str) -> str:
        return f"models/{self.backbone.fingerprint[:16]}-{_source_digest()[:12]}/{name}"

    def _session(self, tower: Tower) -> Any:
        with self._loading:
            if tower == "image" and "detail" in self._sessions:
                tower = "detail"  # which gives the same embedding, and saves a second copy of the weights
            if tower not in self._sessions:
                build = functools.partial(self._build, tower, self.precision)
                self._sessions[tower] = _start(cached_bytes(self._file(f"{tower}.{self.precision}"), build))
            return self._sessions[tower]

    def _build(self, tower: Tower, precision: str) -> bytes:
        from eigenphrase.encoders.onnx.towers import image_graph, patch_graph, text_graph

        if tower == "text":
            return text_graph(self._checkpoint, precision == "int8")
        shortcuts = shortcuts_for(self.backbone.fingerprint) if precision == "int8" else NONE
        if tower == "patches":
            return patch_graph(self._checkpoint, precision == "int8", shortcuts)
        return image_graph(self._checkpoint, precision == "int8", shortcuts, detail=tower == "detail")

    def _choose_precision(self) -> bytes:
        fractals = (Image.effect_mandelbrot((256, 256), (-2, -1.5, 1, 1.5), depth) for depth in (20, 100))
        pixels = [self.prepare(fractal.convert("RGB")) for fractal in fractals]
        log.info("preparing %s for this CPU (once)", self.backbone.name)
        exact, fast = (
            _run(_start(self._build("image", precision)), pixels) for precision in ("fp32", "int8")
        )
        return choose_precision(exact, fast).encode()


def choose_precision(exact: Matrix, fast: Matrix) -> str:
    """int8, unless its vectors stray from fp32's. Nothing is timed, so a busy machine chooses the same."""
    if (np.vecdot(exact, fast) >= _LEAST_AGREEMENT).all():
        return "int8"
    log.warning("using fp32: int8 is inaccurate on this CPU")
    return "fp32"


@functools.cache
def _source_digest() -> str:
    """Of the files that decide what a graph is, so that none built from other source is ever run."""
    files = sorted(path for path in Path(__file__).parent.iterdir() if path.suffix in (".py", ".json"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _this_cpu() -> str:
    """Which kernels ONNX Runtime will pick, so that a cache shared between machines checks each."""
    features = np.show_config(mode="dicts")["SIMD Extensions"]
    description = json.dumps([platform.machine(), features, metadata.version("onnxruntime")])
    return hashlib.sha256(description.encode()).hexdigest()[:12]


def _start(graph: bytes) -> Any:
    # Official builds report to Microsoft unless this is set before they load; the call covers Windows.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _run(session: Any, inputs: Sequence[Any]) -> Matrix:
    name = session.get_inputs()[0].name
    return unit(np.concatenate([session.run(["embedding"], {name: one})[0] for one in inputs]))
