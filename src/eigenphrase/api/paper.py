"""`describe` by the paper's method: the caption head, the backbone and the decoder joined."""

import dataclasses
import functools
import importlib.util
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from eigenphrase.arrays import Matrix
from eigenphrase.encoders.captioners import Captioner, load_captioner
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.pipeline import encode_texts
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError, UnreadablePhoto, missing_extra
from eigenphrase.phrases.decoder import (
    Decoding,
    EmbedPhrases,
    GeneratedPhrase,
    Head,
    Words,
    average_phrase,
    principal_phrases,
    representative_rows,
)
from eigenphrase.vocabulary.wordnet import hypernyms

_MOST = {"top_tokens": 1000, "candidates": 10_000, "later_candidates": 10_000, "phrase_length": 8}
_LONGEST_PROMPT = 200
_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number", str: "some text"}


@dataclass(frozen=True)
class PaperOptions(Decoding):
    """Every constant of the paper's method."""

    captioner: str = "smolvlm"
    """smolvlm, blip, or a Hugging Face name or a folder of either architecture."""
    prompt: str = "Image of a"
    """How every caption starts, for the head and for the backbone."""
    photos_averaged: int = 16
    """How many photos make the mean representation that starts the head."""

    def __post_init__(self) -> None:
        for name, kind in self._kinds().items():
            value = getattr(self, name)
            if not isinstance(value, (int, float) if kind is float else kind) or value == "":
                raise InputError(f"the paper option {name} must be {_EXPECTED[kind]}, not {value!r}")
            if kind is float and not 0 <= value < math.inf:
                raise InputError(f"the paper option {name} must be a finite number from 0 up, not {value}")
            if kind is int and value < 1:
                raise InputError(f"the paper option {name} must be at least 1, not {value}")
            if name in _MOST and value > _MOST[name]:
                raise InputError(f"the paper option {name} can be at most {_MOST[name]}, not {value}")
        if len(self.prompt) > _LONGEST_PROMPT:
            raise InputError(f"the paper option prompt can have at most {_LONGEST_PROMPT} characters")

    @classmethod
    def parse(cls, settings: Sequence[str]) -> Self:
        """The defaults, changed by texts such as `lambda_v=8`."""
        kinds = cls._kinds()
        values: dict[str, Any] = {}
        for setting in settings:
            typed, equals, text = (part.strip() for part in setting.partition("="))
            name = "_".join(typed.lower().replace("-", " ").split())
            if not equals:
                raise InputError(f"write a paper option as NAME=VALUE, such as lambda_v=8, not {setting!r}")
            if name not in kinds:
                raise InputError(f"unknown paper option {typed!r}: choose from {', '.join(kinds)}")
            try:
                values[name] = _SWITCHES[text.lower()] if kinds[name] is bool else kinds[name](text)
            except (KeyError, ValueError):
                values[name] = text  # which the constructor refuses, saying what it expects
        return cls(**values)

    @classmethod
    def _kinds(cls) -> dict[str, Any]:
        return {field.name: type(field.default) for field in dataclasses.fields(cls)}


def generate_phrases(
    embeddings: Embeddings, encoder: Encoder, k: int, options: PaperOptions, theme: str | None = None
) -> tuple[str, list[str], Matrix]:
    """The average phrase, up to `k` principal phrases, and their (k, d) directions from the average phrase.

    A `theme` takes the place of the generated average phrase.
    """
    require_extra()
    read = functools.partial(read_phrases, encoder=encoder, options=options)
    read([()])  # refuses an image-only backbone before the slow part
    average, phrases = decode_set(embeddings, load_captioner(options.captioner), read, k, options, theme)
    directions = np.stack([phrase.vector for phrase in phrases]) - read([average])
    return theme or " ".join(average), [phrase.name for phrase in phrases], directions


def require_extra() -> None:
    if not all(importlib.util.find_spec(name) for name in ("torch", "transformers")):
        raise missing_extra("paper", "the paper's method")


def decode_set(
    embeddings: Embeddings,
    captioner: Captioner,
    read: EmbedPhrases,
    k: int,
    options: PaperOptions,
    theme: str | None = None,
) -> tuple[Words, list[GeneratedPhrase]]:
    """The average phrase and the principal phrases, from any caption head."""
    head = start_head(embeddings, captioner, options)
    given = tuple((theme or "").lower().split())
    average = given or average_phrase(embeddings.vectors, head, read, hypernyms, options)
    phrases = principal_phrases(embeddings.vectors, average, head, read, k, options)
    if not average or not phrases:
        raise InputError(
            "the caption head offered no words for these photos: raise the paper options "
            "top_tokens and candidates, or change its prompt"
        )
    return average, phrases


def start_head(embeddings: Embeddings, captioner: Captioner, options: PaperOptions) -> Head:
    """The caption head, looking at the mean of the photos' representations."""
    image = np.mean(representations(embeddings, captioner, options.photos_averaged), axis=0)
    return lambda words, tokens: captioner.next_words(image, _caption(words, options), tokens)


def representations(embeddings: Embeddings, captioner: Captioner, count: int) -> list[Matrix]:
    """How the head sees `count` photos that stand for the whole set."""
    rows = representative_rows(embeddings.vectors, count)
    images = []
    for row, image in zip(rows, captioner.represent([embeddings.source(row) for row in rows]), strict=True):
        if isinstance(image, UnreadablePhoto):
            path = embeddings.paths[row]
            raise InputError(f"the paper's method needs the photos themselves: cannot read {path}: {image}")
        images.append(image)
    return images


def read_phrases(phrases: Sequence[Words], encoder: Encoder, options: PaperOptions) -> Matrix:
    return encode_texts([_caption(words, options).lower() for words in phrases], encoder)


def _caption(words: Words, options: PaperOptions) -> str:
    return " ".join((options.prompt.strip(), *words))
