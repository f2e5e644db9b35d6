"""A model's files: in a folder, in Hugging Face's cache, or downloaded into it once."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eigenphrase.encoders.protocol import Backbone
from eigenphrase.errors import InputError

DEFAULT = Backbone(
    "google/siglip2-base-patch16-224", "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"
)
WEIGHTS = "model.safetensors"
FILES = ("config.json", "tokenizer.json", WEIGHTS)
_REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
PREPROCESSING = ("preprocessor_config.json", "processor_config.json")
_VOCABULARIES = ("tokenizer.json", "vocab.json", "vocab.txt")
SETTINGS = (
    *("config.json", *PREPROCESSING, *_VOCABULARIES),
    *("tokenizer_config.json", "special_tokens_map.json", "merges.txt"),
)
_INDEX = f"{WEIGHTS}.index.json"

log = logging.getLogger(__name__)


def download_default() -> Path:
    """The default model's folder in Hugging Face's cache. Once it is there, the network is never touched."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    found = [try_to_load_from_cache(DEFAULT.name, name, revision=_REVISION) for name in FILES]
    if not all(isinstance(path, str) for path in found):
        log.warning("downloading %s (1.5 GB, once)", DEFAULT.name)
        try:
            found = [hf_hub_download(DEFAULT.name, name, revision=_REVISION, token=False) for name in FILES]
        except Exception as error:  # the HTTP client, the hub and the disk each have their own errors
            raise InputError(
                f"could not download {DEFAULT.name} ({type(error).__name__}): check the connection and "
                f"1.5 GB of free disk and run again, or copy {', '.join(FILES)} from "
                f"https://huggingface.co/{DEFAULT.name} into a folder and pass it as `model`"
            ) from error
    return Path(str(found[0])).parent


def read_config(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "config.json").read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{folder} is not a model folder: it has no readable config.json") from error


def weight_files(folder: Path) -> list[str]:
    """The names of the safetensors files that make up the model, whether or not they are there."""
    if (folder / WEIGHTS).is_file() or not (folder / _INDEX).is_file():
        return [WEIGHTS]
    try:
        return sorted(set(json.loads((folder / _INDEX).read_bytes())["weight_map"].values()))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / _INDEX} is damaged: download it again") from error


def has_weights(folder: Path) -> bool:
    return all((folder / name).is_file() for name in weight_files(folder))


def has_tokenizer(folder: Path) -> bool:
    return any((folder / file).is_file() for file in _VOCABULARIES)


def no_safetensors(name: str) -> InputError:
    return InputError(
        f"{name} has no {WEIGHTS}, and pickled weights are never loaded: convert them and pass the folder, "
        "or name a revision that has the file as NAME@REVISION"
    )


def download(name: str, check: Callable[[Path], object]) -> Path:
    """The folder of `name` or `name@revision`. Once it is whole, the network is never touched.

    `check` sees the settings, and may refuse them, before the weights are fetched.
    """
    from huggingface_hub import hf_hub_download, snapshot_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    repository, _, revision = name.partition("@")
    with _explained(name):
        config = try_to_load_from_cache(repository, "config.json", revision=revision or None)
    if isinstance(config, str) and _is_whole(folder := Path(config).parent):
        check(folder)
        return folder

    with _explained(name):
        wanted = [*SETTINGS, _INDEX]
        folder = Path(snapshot_download(repository, revision=revision or None, allow_patterns=wanted))
        check(folder)
        log.warning("downloading %s (once)", name)
        try:
            for file in weight_files(folder):  # last, so that the weights being there means that all is
                hf_hub_download(repository, file, revision=folder.name)
        except RemoteEntryNotFoundError as error:
            raise no_safetensors(name) from error
    return folder


def _is_whole(folder: Path) -> bool:
    """Another program may have fetched only part of it. timm keeps its preprocessing in the config."""
    config = read_config(folder)
    preprocessed = "pretrained_cfg" in config or any((folder / file).is_file() for file in PREPROCESSING)
    return preprocessed and ("text_config" not in config or has_tokenizer(folder)) and has_weights(folder)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    from huggingface_hub.errors import HFValidationError

    try:
        yield
    except InputError:
        raise
    except HFValidationError as error:
        raise InputError(f"no such model folder, and not a Hugging Face name: {name}") from error
    except Exception as error:  # the HTTP client, the hub and the disk each have their own errors
        raise InputError(
            f"{name} is no folder here, and could not be downloaded ({type(error).__name__}): check the "
            "name, the connection and the free disk and run again, or give the model's folder instead"
        ) from error
