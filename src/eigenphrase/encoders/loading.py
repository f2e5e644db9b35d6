"""From what a user names as the model to an encoder."""

import functools
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from eigenphrase.encoders.cache import Cache
from eigenphrase.encoders.devices import choose_device, has_torch
from eigenphrase.encoders.hub import (
    DEFAULT,
    SETTINGS,
    download,
    has_tokenizer,
    has_weights,
    no_safetensors,
    read_config,
    weight_files,
)
from eigenphrase.encoders.onnx.checkpoint import fits_graphs
from eigenphrase.encoders.onnx.runtime import OnnxEncoder
from eigenphrase.encoders.protocol import Backbone, Encoder
from eigenphrase.encoders.torch.encoder import TorchEncoder
from eigenphrase.encoders.torch.families import family_of
from eigenphrase.errors import InputError, missing_extra
from eigenphrase.files import StrPath, cache_folder


@dataclass(frozen=True)
class Model:
    """A backbone and how to run it."""

    name: StrPath | None = None
    """A Hugging Face name or a local folder. None: the one that a stored file records, or else SigLIP 2."""
    device: str = "auto"
    """auto, cpu, cuda, cuda:N or mps."""
    precision: str = "auto"
    """auto, fp32, int8 (on the CPU) or fp16 (on a GPU)."""


ModelLike: TypeAlias = Model | Encoder | StrPath | None


def load_encoder(model: ModelLike = None, recorded: Backbone | None = None, by: str = "the file") -> Encoder:
    """The encoder for `model`, which must be the backbone `recorded` in a stored file, if there is one."""
    if model is None or isinstance(model, str | os.PathLike):
        model = Model(model)
    if isinstance(model, Model):
        precision = model.precision.strip().lower()
        device = choose_device(model.device.strip().lower(), precision)
        name = model.name or (recorded.name if recorded else DEFAULT.name)
        if model.name is None and recorded and _is_gone(recorded):
            name = DEFAULT.name
        encoder = _encoder(os.fspath(name), device, precision)
    else:
        encoder = model
    if recorded and encoder.backbone.fingerprint != recorded.fingerprint:
        raise InputError(
            f"{by} was made with the model {recorded.name}, and {encoder.backbone.name} has other weights: "
            "pass that model as `model`, or make the file again"
        )
    return encoder


def _is_gone(recorded: Backbone) -> bool:
    """Whether a file was made with a local copy of the default model that is not on this machine."""
    return recorded.fingerprint == DEFAULT.fingerprint and not os.path.isdir(recorded.name)


def _encoder(name: str, device: str, precision: str) -> Encoder:
    check = functools.partial(_check, name, device, precision)
    if name == DEFAULT.name:
        check(None)
        return _load(DEFAULT, None, "", device, precision, cache_folder())
    if os.path.isdir(folder := Path(os.path.abspath(os.path.expanduser(name)))):
        check(folder)
        if not has_weights(folder):
            raise no_safetensors(name)
        name = str(folder)
    elif os.path.isabs(name) or name.startswith((".", "~")):
        raise InputError(f"no such model folder: {name}")
    else:
        folder = download(name, check)
    settings = _digest(folder, [file for file in SETTINGS if (folder / file).is_file()])
    backbone = Backbone(name, _digest(folder, weight_files(folder)))
    return _load(backbone, folder, settings, device, precision, cache_folder())


def _check(name: str, device: str, precision: str, folder: Path | None) -> None:
    """Refuse a model that cannot run as asked, by its settings alone."""
    if folder and family_of(read_config(folder), name).text and not has_tokenizer(folder):
        raise InputError(f"{name} has no tokenizer.json: copy the model's tokenizer files beside its weights")
    if _runs_on_onnx(folder, device):
        return
    if precision == "int8":
        raise InputError(f"int8 is for SigLIP models of the base size: run {name} without `precision=int8`")
    if not has_torch():
        raise missing_extra("torch", f"the model {name}" if device == "cpu" else f"`device={device}`")


def _runs_on_onnx(folder: Path | None, device: str) -> bool:
    return device == "cpu" and (folder is None or fits_graphs(folder))


def _digest(folder: Path, files: list[str]) -> str:
    """The SHA-256 of one file, or of the digests of several."""
    try:
        with Cache() as cache:
            digests = [cache.digest(str(folder / file)) for file in files]
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    return digests[0].hex() if len(digests) == 1 else hashlib.sha256(b"".join(digests)).hexdigest()


@functools.lru_cache(maxsize=2)
def _load(
    backbone: Backbone, folder: Path | None, settings: str, device: str, precision: str, _cache: Path
) -> Encoder:
    if _runs_on_onnx(folder, device):
        return (
            _FolderEncoder(backbone, folder, precision, settings)
            if folder
            else OnnxEncoder(backbone, None, precision)
        )
    family = family_of(read_config(folder) if folder else {"model_type": "siglip"}, backbone.name)
    return TorchEncoder(backbone, folder, settings, family, device, precision)


class _FolderEncoder(OnnxEncoder):
    """The same weights may lie beside another tokenizer or other preprocessing, which the cache must know."""

    def __init__(self, backbone: Backbone, folder: Path, precision: str, settings: str) -> None:
        super().__init__(backbone, folder, precision)
        self._settings = settings

    @property
    def key(self) -> str:
        return f"{super().key}/{self._settings}"
