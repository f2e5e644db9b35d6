"""The other back end: transformers on PyTorch, for GPUs and for every backbone but a small SigLIP.

Nothing imports PyTorch until something has to be encoded, so a cached run is as quick as on the default.
"""

import contextlib
import functools
import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from eigenphrase.arrays import Matrix, Pixels, unit
from eigenphrase.encoders.devices import is_out_of_memory, is_usable
from eigenphrase.encoders.hub import PREPROCESSING, WEIGHTS, download_default, read_config
from eigenphrase.encoders.onnx.checkpoint import Checkpoint
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.encoders.torch.families import VGG, Family
from eigenphrase.errors import InputError
from eigenphrase.files import cached_bytes
from eigenphrase.parallel import cores

# Raise this whenever a change here, in `families` or in `vgg` changes a vector.
_VERSION = 1
_LONGEST_ASPECT = 16
_LOCAL_AND_INERT = {"local_files_only": True, "trust_remote_code": False}


@dataclass(frozen=True)
class _Loaded:
    model: Any
    processor: Any
    tokenize: Callable[[Sequence[str]], dict[str, Any]]


class TorchEncoder:
    """One batch at a time, on all cores or on the GPU, while other threads decode the next."""

    lanes = 1

    def __init__(
        self,
        backbone: Backbone,
        folder: Path | None,
        settings: str,
        family: Family,
        device: str,
        precision: str,
    ) -> None:
        """With no `folder`, the default model. `settings` is a digest of the files beside the weights."""
        self.backbone = backbone
        self.device = device
        self.precision = precision if precision != "auto" else "fp32" if device == "cpu" else "fp16"
        self.key = f"{backbone.fingerprint}/torch{_VERSION}/{self.precision}/{settings}"
        self.reads_text = family.text is not None
        self.batch_size = 8 if device == "cpu" else 64
        self._folder = folder
        self._family = family
        self._loading = threading.Lock()
        self._loaded: _Loaded | None = None

    @functools.cached_property
    def image_size(self) -> int:
        """Kept in the cache: photos that were only moved, or given in memory, need it but not the model."""

        def measure() -> bytes:
            size = self._load().processor.size
            return str(size.shortest_edge or max(size.height, size.width)).encode()

        return int(cached_bytes(f"models/{hashlib.sha256(self.key.encode()).hexdigest()[:16]}.size", measure))

    def prepare(self, image: Image.Image) -> Pixels:
        processor = self._load().processor
        if processor.size.shortest_edge and max(image.size) > (longest := _LONGEST_ASPECT * min(image.size)):
            # Scaling a thin strip up by its shorter side would take gigabytes, and only its centre is kept.
            image = ImageOps.fit(image, (min(image.width, longest), min(image.height, longest)))
        channels = processor(image, do_rescale=False, do_normalize=False)["pixel_values"][0]
        return np.ascontiguousarray(np.moveaxis(channels, 0, -1), np.uint8)

    def encode_images(self, pixels: Sequence[Pixels]) -> Matrix:
        import torch

        loaded = self._load()
        with self._running():
            x = torch.from_numpy(np.stack(pixels)).to(self.device).float()  # bytes are cheaper to send
            if loaded.processor.do_rescale:
                x = x * loaded.processor.rescale_factor
            if loaded.processor.do_normalize:
                x = (x - x.new_tensor(loaded.processor.image_mean)) / x.new_tensor(loaded.processor.image_std)
            return self._vectors(self._family.image(loaded.model, x.permute(0, 3, 1, 2).to(self._dtype)))

    def encode_texts(self, texts: Sequence[str]) -> Matrix:
        import torch

        assert self._family.text, "check `reads_text` first"
        loaded = self._load()
        with self._running():
            tokens = {
                name: torch.tensor(ids, device=self.device) for name, ids in loaded.tokenize(texts).items()
            }
            return self._vectors(self._family.text(loaded.model, tokens))

    @property
    def _dtype(self) -> Any:
        import torch

        return torch.float16 if self.precision == "fp16" else torch.float32

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        import torch

        try:
            with torch.inference_mode():
                yield
        except RuntimeError as error:
            if not (isinstance(error, torch.OutOfMemoryError) or is_out_of_memory(error)):
                raise
            raise InputError(f"{self.device} ran out of memory: free some, or pass `device=cpu`") from error

    def _vectors(self, features: Any) -> Matrix:
        vectors = features.float().cpu().numpy()
        if not np.isfinite(vectors).all():
            remedy = "pass `precision=fp32`" if self.precision == "fp16" else "download it again"
            raise InputError(f"{self.backbone.name} overflows in {self.precision}: {remedy}")
        return unit(vectors)

    def _load(self) -> _Loaded:
        with self._loading:
            if self._loaded is None:
                if not is_usable(self.device):
                    raise InputError(
                        f"PyTorch cannot use {self.device}: install a build for it, or pass `device=cpu`"
                    )
                folder = self._folder or download_default()
                with _loading(self.backbone.name), self._running():
                    self._loaded = _Loaded(
                        self._model(folder), self._processor(folder), self._tokenizer(folder)
                    )
            return self._loaded

    def _model(self, folder: Path) -> Any:
        import torch
        import transformers

        torch.set_num_threads(min(torch.get_num_threads(), cores()))  # PyTorch overlooks a container's quota
        if self._family is VGG:
            from safetensors.torch import load_file

            from eigenphrase.encoders.torch.vgg import vgg_features

            weights = {
                name: w.to(self.device, self._dtype) for name, w in load_file(folder / WEIGHTS).items()
            }
            return functools.partial(vgg_features, weights)
        model, report = getattr(transformers, self._family.model_class).from_pretrained(
            folder,
            use_safetensors=True,
            dtype=self._dtype,
            output_loading_info=True,
            **self._family.options,
            **_LOCAL_AND_INERT,
        )
        if missing := sorted(name for name in report["missing_keys"] if "num_batches_tracked" not in name):
            raise ValueError(f"its weights lack {missing[0]}")  # which transformers would fill with noise
        return model.to(self.device).eval()

    def _processor(self, folder: Path) -> Any:
        import transformers

        config = read_config(folder)
        if self._family is VGG:
            from eigenphrase.encoders.torch.vgg import timm_processor

            return timm_processor(config)
        if config["model_type"] == "siglip" and not any((folder / name).is_file() for name in PREPROCESSING):
            side, resample = (checkpoint := Checkpoint(folder)).image_size, checkpoint.resample
            return transformers.SiglipImageProcessorPil(
                size={"height": side, "width": side}, resample=resample
            )
        return transformers.AutoImageProcessor.from_pretrained(folder, backend="pil", **_LOCAL_AND_INERT)

    def _tokenizer(self, folder: Path) -> Callable[[Sequence[str]], dict[str, Any]]:
        import transformers

        if read_config(folder).get("model_type") == "siglip":
            checkpoint = Checkpoint(folder)
            return lambda texts: {"input_ids": [checkpoint.token_ids(text) for text in texts]}

        @functools.cache
        def tokenizer() -> Any:
            with _loading(self.backbone.name):
                return transformers.AutoTokenizer.from_pretrained(folder, **_LOCAL_AND_INERT)

        def tokenize(texts: Sequence[str]) -> dict[str, Any]:
            length = self._load().model.config.text_config.max_position_embeddings
            tokens = tokenizer()(list(texts), padding=True, truncation=True, max_length=length)
            return {name: tokens[name] for name in ("input_ids", "attention_mask")}

        return tokenize


@contextlib.contextmanager
def _loading(name: str) -> Iterator[None]:
    """Quiet, since transformers reports every unused classifier weight; and any failure in one line."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # damaged files raise errors of almost every type
        raise InputError(f"cannot load {name}: {str(error).strip().partition(chr(10))[0]}") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
