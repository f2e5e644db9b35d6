"""Text vectors: the shipped ones for the default model, and otherwise the encoder's."""

import functools
from collections.abc import Callable, Hashable, Sequence
from importlib import resources

import numpy as np

from eigenphrase.arrays import Matrix, unit
from eigenphrase.encoders.pipeline import encode_texts
from eigenphrase.encoders.protocol import Encoder

FILE = "vectors.npz"


def text_vectors(texts: Sequence[str], encoder: Encoder) -> Matrix:
    """The (len(texts), d) unit vectors of at least one text. Only those that are not shipped cost time.

    The vectors of a tuple are kept, read-only: that is how the vocabulary's fixed lists are given.
    """
    is_kept = isinstance(texts, tuple) and isinstance(encoder, Hashable)
    look_up: Callable[..., Matrix] = _kept if is_kept else _look_up
    return look_up(tuple(texts), encoder)


def _look_up(texts: tuple[str, ...], encoder: Encoder) -> Matrix:
    fingerprint, shipped = _shipped()
    known = shipped if fingerprint == encoder.backbone.fingerprint else {}
    missing = [text for text in texts if text not in known]
    encoded = dict(zip(missing, encode_texts(missing, encoder), strict=True)) if missing else {}
    return np.stack([known[text] if text in known else encoded[text] for text in texts])


@functools.lru_cache(maxsize=512)
def _kept(texts: tuple[str, ...], encoder: Encoder) -> Matrix:
    """The subjects and the sections are asked for again at every node of a tree of clusters."""
    vectors = _look_up(texts, encoder)
    vectors.flags.writeable = False
    return vectors


@functools.cache
def _shipped() -> tuple[str, dict[str, Matrix]]:
    with (resources.files(__package__) / FILE).open("rb") as file, np.load(file) as stored:
        vectors = unit(stored["mean"] + stored["step"] * stored["offsets"])
        return str(stored["fingerprint"]), dict(zip(stored["texts"].tolist(), vectors, strict=True))
