"""A model's files: in a folder, in Hugging Face's cache, or downloaded into it once."""

import json
import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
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
    """The default model's folder. Its revision and its files are fixed, so no listing is fetched."""
    if not (folder := _cached(DEFAULT.name, _REVISION)) or not all((folder / f).is_file() for f in FILES):
        log.warning("downloading %s (1.5 GB, once)", DEFAULT.name)
        folder = _fetch(DEFAULT.name, _REVISION, FILES, token=False)
    return folder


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
    repository, _, revision = name.partition("@")
    if (folder := _cached(repository, revision or None)) and _is_whole(folder):
        check(folder)
        return folder
    with _hub(name) as hub:
        wanted = [*SETTINGS, _INDEX]
        folder = Path(hub.snapshot_download(repository, revision=revision or None, allow_patterns=wanted))
    check(folder)
    log.warning("downloading %s (once)", name)
    # The weights come last, so a folder that has them is complete.
    return _fetch(repository, folder.name, weight_files(folder))


def _cached(repository: str, revision: str | None) -> Path | None:
    with _hub(repository) as hub:
        config = hub.try_to_load_from_cache(repository, "config.json", revision=revision)
    return Path(config).parent if isinstance(config, str) else None


def _fetch(repository: str, revision: str, files: Sequence[str], token: bool | None = None) -> Path:
    with _hub(repository) as hub:
        for file in files:
            try:
                path = hub.hf_hub_download(repository, file, revision=revision, token=token)
            except hub.errors.RemoteEntryNotFoundError as error:
                raise no_safetensors(repository) from error
    return Path(path).parent


def _is_whole(folder: Path) -> bool:
    """Another program may have fetched only part of it. timm's models keep preprocessing in the config."""
    config = read_config(folder)
    preprocessed = "pretrained_cfg" in config or any((folder / file).is_file() for file in PREPROCESSING)
    return preprocessed and ("text_config" not in config or has_tokenizer(folder)) and has_weights(folder)


@contextmanager
def _hub(name: str) -> Iterator[Any]:
    """Hugging Face's client with its telemetry off, and any failure as one line that names the cause."""
    import huggingface_hub as hub
    from huggingface_hub import constants, errors

    # The variable of this name is read on import, which the user's program may have done already.
    telemetry_off, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        yield hub
    except InputError:
        raise
    except errors.HFValidationError as error:
        raise InputError(f"no such model folder, and not a Hugging Face name: {name}") from error
    except Exception as error:  # the HTTP client, the hub and the disk each have their own errors
        raise InputError(
            f"could not download {name} ({_cause(error)}): put that right and run again, or copy the files "
            f"of https://huggingface.co/{name.partition('@')[0]} into a folder and pass it as `model`"
        ) from error
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = telemetry_off


def _cause(error: BaseException) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.GatedRepoError):
        return "it is gated: accept its terms and log in with hf auth login"
    if isinstance(error, errors.RepositoryNotFoundError | errors.RevisionNotFoundError):
        return "there is no such folder here, and no public model or revision of that name"
    if error.__cause__:  # the hub's client wraps most faults in advice to check the connection
        return _cause(error.__cause__)
    # A proxy's address, which the error may quote, can hold a password.
    cause = re.sub(r"://\S*@", "://", str(error).strip().partition("\n")[0]) or type(error).__name__
    proxies = [
        name for name in os.environ if re.fullmatch("(?i)(https?|all)_proxy", name) and os.environ[name]
    ]
    return f"{cause}; a proxy is set in {', '.join(sorted(proxies))}" if proxies else cause
