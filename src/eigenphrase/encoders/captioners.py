"""Caption heads that can be started on any image representation, such as the mean of many photos'.

Weights load only when something is missing from the cache.
"""

import functools
import hashlib
import json
import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PIL import Image

from eigenphrase.arrays import Matrix, Pixels
from eigenphrase.encoders.hub import download, has_weights, no_safetensors, read_config, weight_files
from eigenphrase.encoders.pipeline import encode_photos
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.files import cached_bytes
from eigenphrase.media.decoding import Source
from eigenphrase.parallel import batches

NAMES = {
    "smolvlm": "HuggingFaceTB/SmolVLM-256M-Instruct",
    "blip": "Salesforce/blip-image-captioning-large",
}
# Raise this whenever the same weights would give other representations or other words.
_VERSION = 1
_LONGEST_WORD = 4  # in tokens
_BRANCHES_A_PASS = 512

Tokens = tuple[int, ...]


class Captioner(Protocol):
    def represent(self, sources: Sequence[Source]) -> list[Matrix | UnreadablePhoto]:
        """For each photo the (tokens, d) representation that the head reads, or why it has none."""

    def next_words(self, image: Matrix, caption: str, tokens: int) -> dict[str, float]:
        """The probability of each lower-case word that starts with one of the likeliest next `tokens`.

        Those of the tokens that start no word, such as a full stop, count for the empty word.
        """


def load_captioner(name: str) -> "TransformersCaptioner":
    """`name` is one of `NAMES`, or a Hugging Face name or a folder of either architecture."""
    name = NAMES.get(name.lower(), name)
    if not (folder := Path(os.path.expanduser(name))).is_dir():
        if os.path.isabs(name) or name.startswith((".", "~")) or name.count("/") != 1:
            raise InputError(
                f"no such caption head: {name}; give {', '.join(NAMES)}, a model's name or a folder"
            )
        folder = download(name, _kind)
    kind = _kind(folder)
    if not has_weights(folder):
        raise no_safetensors(name)
    return kind(folder)


def _kind(folder: Path) -> type["SmolVlm | Blip"]:
    kind = read_config(folder).get("model_type")
    if kind not in ("idefics3", "blip"):
        raise InputError(f"{folder} holds a {kind} model, not a caption head: choose from {', '.join(NAMES)}")
    return Blip if kind == "blip" else SmolVlm


class TransformersCaptioner(ABC):
    """A `Captioner`. Its vision tower is an image-only `Encoder`, to share the photo pipeline and cache."""

    reads_text = False
    batch_size = 1
    lanes = 1
    _architecture: str

    def __init__(self, folder: Path) -> None:
        self._folder, self._config = folder, read_config(folder)
        weights = (folder / weight_files(folder)[0]).resolve()
        identity = f"{weights} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
        self.backbone = Backbone(str(folder), hashlib.sha256(os.fsencode(identity)).hexdigest())
        self.key = f"{self.backbone.fingerprint}/captioner{_VERSION}"
        self.image_size: int = self._config["vision_config"].get("image_size", 384)

    def represent(self, sources: Sequence[Source]) -> list[Matrix | UnreadablePhoto]:
        return [
            flat if isinstance(flat, UnreadablePhoto) else flat.reshape(-1, self._width)
            for flat in encode_photos(sources, self)
        ]

    def next_words(self, image: Matrix, caption: str, tokens: int) -> dict[str, float]:
        name = hashlib.sha256(json.dumps([self.key, caption, tokens]).encode() + image.tobytes()).hexdigest()
        stored = cached_bytes(
            f"captions/{name[:32]}", lambda: json.dumps(self._next_words(image, caption, tokens)).encode()
        )
        return dict(json.loads(stored))

    def prepare(self, image: Image.Image) -> Pixels:
        return np.asarray(image.resize((self.image_size,) * 2, self._preprocessing.get("resample", 3)))

    def encode_images(self, pixels: Sequence[Pixels]) -> Matrix:
        import torch

        scaled = (np.stack(pixels) / 255 - self._preprocessing["image_mean"]) / self._preprocessing[
            "image_std"
        ]
        with torch.inference_mode():
            return np.asarray(self._see(torch.from_numpy(scaled).float().permute(0, 3, 1, 2)).flatten(1))

    def encode_texts(self, texts: Sequence[str]) -> Matrix:
        raise InputError("a caption head cannot match photos to words")

    def probabilities(self, image: Matrix, caption: str, branches: Sequence[Tokens]) -> Matrix:
        """The (len(branches), vocabulary) distributions of the token after `caption` and each branch.

        All branches go into one sequence, each seeing only the caption and itself, so that the image
        and the caption are read once and not once a branch.
        """
        import torch

        trunk = self.opening(len(image), caption)
        ids, positions, owners, ends = list(trunk), list(range(len(trunk))), [-1] * len(trunk), []
        for number, branch in enumerate(branches):
            ids += branch
            positions += range(len(trunk), len(trunk) + len(branch))
            owners += [number] * len(branch)
            ends.append(len(ids) - 1 if branch else len(trunk) - 1)
        owner = torch.tensor(owners)
        sees = ((owner[:, None] == owner) | (owner < 0)).tril()
        mask = torch.zeros(sees.shape).masked_fill(~sees, torch.finfo(torch.float32).min)[None, None]
        with torch.inference_mode():
            inputs = {"position_ids": torch.tensor([positions]), "attention_mask": mask, "use_cache": False}
            logits = self._logits(torch.tensor(image)[None], torch.tensor([ids]), ends, inputs)
            return np.asarray(logits.softmax(-1))

    def _next_words(self, image: Matrix, caption: str, tokens: int) -> dict[str, float]:
        """A token that only begins a word ("sed") is finished the likeliest way ("sedan")."""
        first = self.probabilities(image, caption, [()])[0]
        words: dict[str, float] = defaultdict(float)
        unfinished: dict[Tokens, float] = {}
        for token in np.argsort(-first, kind="stable")[:tokens].tolist():
            if self._starts_word(self.tokenizer.convert_ids_to_tokens(token)):
                unfinished[(token,)] = float(first[token])
            else:
                words[""] += float(first[token])
        for _ in range(_LONGEST_WORD):
            begun, unfinished = unfinished, {}
            for branches in batches(begun, _BRANCHES_A_PASS):
                for branch, after in zip(branches, self.probabilities(image, caption, branches), strict=True):
                    token = int(after.argmax())
                    if self._continues_word(self.tokenizer.convert_ids_to_tokens(token)):
                        unfinished[(*branch, token)] = begun[branch] * float(after[token])
                    else:
                        words[self.tokenizer.decode(branch).strip().lower()] += begun[branch]
        return words

    @functools.cached_property
    def model(self) -> Any:
        import torch
        import transformers

        transformers.logging.disable_progress_bar()
        try:
            model, report = getattr(transformers, self._architecture).from_pretrained(
                self._folder, dtype=torch.float32, use_safetensors=True, output_loading_info=True
            )
        except Exception as error:  # the config, the file format and the shapes each have their own errors
            raise InputError(f"the caption head in {self._folder} is damaged: download it again") from error
        if report["missing_keys"]:
            raise InputError(f"the model in {self._folder} has no weights for writing captions")
        return model

    @functools.cached_property
    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        try:
            return AutoTokenizer.from_pretrained(self._folder, trust_remote_code=False)
        except Exception as error:  # as above
            raise InputError(f"{self._folder} has no readable tokenizer: download it again") from error

    @functools.cached_property
    def _preprocessing(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self._folder / "preprocessor_config.json").read_bytes()))
        except (OSError, ValueError) as error:
            raise InputError(f"{self._folder} has no readable preprocessor_config.json") from error

    @property
    @abstractmethod
    def _width(self) -> int:
        """The d of a representation."""

    @abstractmethod
    def opening(self, image_tokens: int, caption: str) -> list[int]:
        """The tokens of a caption that has got as far as `caption`."""

    @abstractmethod
    def _see(self, pixels: Any) -> Any: ...

    @abstractmethod
    def _logits(self, image: Any, ids: Any, ends: list[int], inputs: dict[str, Any]) -> Any: ...

    @abstractmethod
    def _starts_word(self, token: str | None) -> bool: ...

    @abstractmethod
    def _continues_word(self, token: str | None) -> bool: ...


class SmolVlm(TransformersCaptioner):
    """A chat model that is asked for a caption, with the image's tokens in its prompt."""

    _architecture = "Idefics3ForConditionalGeneration"

    @property
    def _width(self) -> int:
        return int(self._config["text_config"]["hidden_size"])

    def opening(self, image_tokens: int, caption: str) -> list[int]:
        image = f"<fake_token_around_image><global-img>{'<image>' * image_tokens}<fake_token_around_image>"
        question = f"<|im_start|>User:{image}Describe the image briefly.<end_of_utterance>\nAssistant:"
        return [
            *self.tokenizer.encode(question, add_special_tokens=False),
            *self.tokenizer.encode(f" {caption}", add_special_tokens=False, split_special_tokens=True),
        ]

    def embed(self, images: Any, ids: Any) -> Any:
        """The language model's input: the tokens' embeddings, with `images` in place of the placeholders."""
        places = (ids == self.model.config.image_token_id)[..., None]
        return self.model.get_input_embeddings()(ids).masked_scatter(places, images)

    def _see(self, pixels: Any) -> Any:
        return self.model.model.connector(self.model.model.vision_model(pixels).last_hidden_state)

    def _logits(self, image: Any, ids: Any, ends: list[int], inputs: dict[str, Any]) -> Any:
        states = self.model.model.text_model(inputs_embeds=self.embed(image, ids), **inputs)
        return self.model.lm_head(states.last_hidden_state[0, ends])

    def _starts_word(self, token: str | None) -> bool:
        return token is not None and token.startswith("Ġ") and _is_letters(token[1:])  # Ġ is a space

    def _continues_word(self, token: str | None) -> bool:
        return token is not None and _is_letters(token)


class Blip(TransformersCaptioner):
    """The paper's own head, which reads the image by cross-attention."""

    _architecture = "BlipForConditionalGeneration"

    @property
    def _width(self) -> int:
        return int(self._config["vision_config"].get("hidden_size", 768))

    def opening(self, image_tokens: int, caption: str) -> list[int]:
        start = self.model.config.text_config.bos_token_id
        return [start, *self.tokenizer.encode(caption, add_special_tokens=False)]

    def _see(self, pixels: Any) -> Any:
        return self.model.vision_model(pixel_values=pixels).last_hidden_state

    def _logits(self, image: Any, ids: Any, ends: list[int], inputs: dict[str, Any]) -> Any:
        decoder = self.model.text_decoder
        states = decoder.bert(ids, encoder_hidden_states=image, is_decoder=True, **inputs)
        return decoder.cls(states.last_hidden_state[0, ends])

    def _starts_word(self, token: str | None) -> bool:
        return token is not None and _is_letters(token)

    def _continues_word(self, token: str | None) -> bool:
        return token is not None and token.startswith("##") and _is_letters(token[2:])


def _is_letters(text: str) -> bool:
    return text.isascii() and text.isalpha()
