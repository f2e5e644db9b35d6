"""Read a SigLIP checkpoint: its settings, weights and tokenizer."""

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eigenphrase.arrays import Matrix
from eigenphrase.encoders.hub import WEIGHTS, read_config
from eigenphrase.errors import InputError

_ACTIVATION = "gelu_pytorch_tanh"


def fits_graphs(folder: Path) -> bool:
    """Whether `towers` computes this model: a SigLIP no bigger than the base one, with the usual settings."""
    config, preprocessing = read_config(folder), _preprocessing(folder)
    towers = [config.get(f"{tower}_config") or {} for tower in ("vision", "text")]
    return (
        config.get("model_type") == "siglip"
        and (config.get("dtype") or config.get("torch_dtype")) != "bfloat16"  # which NumPy cannot read
        and not (folder / f"{WEIGHTS}.index.json").is_file()
        and all(tower.get("num_hidden_layers", 12) <= 12 for tower in towers)
        and all(tower.get("hidden_act", _ACTIVATION) == _ACTIVATION for tower in towers)
        and all(preprocessing.get(key, [0.5] * 3) == [0.5] * 3 for key in ("image_mean", "image_std"))
    )


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: download it again") from error


def _preprocessing(folder: Path) -> dict[str, Any]:
    """A whole processor is saved in one file, and an image processor alone in another."""
    nested = _read_settings(folder / "processor_config.json").get("image_processor")
    return nested or _read_settings(folder / "preprocessor_config.json")


@dataclass(frozen=True)
class TowerShape:
    layers: int
    heads: int
    epsilon: float


class Checkpoint:
    """A SigLIP model in transformers' layout. A config leaves out whatever equals the base model."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        config = read_config(folder)
        self.image_size: int = config.get("vision_config", {}).get("image_size", 224)
        self.resample: int = _preprocessing(folder).get("resample", 2)
        self.text_length: int = config.get("text_config", {}).get("max_position_embeddings", 64)
        self.image_shape, self.text_shape = (
            TowerShape(
                tower.get("num_hidden_layers", 12),
                tower.get("num_attention_heads", 12),
                tower.get("layer_norm_eps", 1e-6),
            )
            for tower in (config.get("vision_config", {}), config.get("text_config", {}))
        )

    def tensor(self, name: str) -> Matrix:
        with self._open() as weights:
            if name not in weights.keys():  # noqa: SIM118 - not a dict
                raise InputError(f"cannot load {self._folder}: its weights lack {name}")
            return np.asarray(weights.get_tensor(name), np.float32)

    def token_ids(self, text: str) -> Sequence[int]:
        return list(self._tokenizer.encode(text.lower()).ids)

    def token_rows(self, text: str) -> Matrix:
        """`text` as (length, d) rows of the token table, which at 786 MB is best left on disk."""
        ids = self.token_ids(text)
        with self._open() as weights:
            table = weights.get_slice("text_model.embeddings.token_embedding.weight")
            rows = {token: table[token : token + 1] for token in set(ids)}
        return np.concatenate([rows[token] for token in ids], dtype=np.float32)

    def _open(self) -> Any:
        from safetensors import SafetensorError, safe_open

        try:
            return safe_open(self._folder / WEIGHTS, "numpy")
        except (OSError, SafetensorError) as error:
            raise InputError(
                f"{(self._folder / WEIGHTS).resolve()} is missing or damaged: delete it and download it again"
            ) from error

    @functools.cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        try:
            tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        except Exception as error:  # the library raises nothing narrower
            raise InputError(f"{self._folder} has no readable tokenizer.json: download it again") from error
        # The model was trained on texts padded to full length, with the padding unmasked.
        tokenizer.enable_truncation(self.text_length)
        # SigLIP 2's file names the token. The first SigLIP's does not, and repeats its end-of-text token.
        padding = tokenizer.padding["pad_id"] if tokenizer.padding else tokenizer.token_to_id("</s>") or 0
        tokenizer.enable_padding(length=self.text_length, pad_id=padding)
        return tokenizer
