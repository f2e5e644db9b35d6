"""Embeddings made from the shipped vectors of subjects, so that their right names are known."""

import zlib

import numpy as np

from eigenphrase import Embeddings
from eigenphrase.arrays import unit
from eigenphrase.encoders.hub import DEFAULT
from eigenphrase.vocabulary.terms import subject_text, subjects
from eigenphrase.vocabulary.vectors import text_vectors

WIDTH = 768


class ShippedOnly:
    """The default model without its weights: a text that is not shipped reads as noise."""

    backbone = DEFAULT
    key = "shipped only"
    reads_text = True
    batch_size = 64
    lanes = 1

    def encode_texts(self, texts):
        draws = [np.random.default_rng(zlib.crc32(text.encode())) for text in texts]
        return unit(np.stack([draw.standard_normal(WIDTH, np.float32) for draw in draws]))


MODEL = ShippedOnly()


def names():
    return text_vectors([subject_text(term) for term in subjects()], MODEL)


def vectors_of(subject, count, seed=0):
    """About as near to their name, and as far from each other, as real photos are."""
    draw = np.random.default_rng([seed, zlib.crc32(subject.encode())])
    meaning = unit(text_vectors([subject_text(subject)], MODEL)[0] - names().mean(axis=0))
    return unit(0.5 * meaning + 0.6 * unit(draw.standard_normal((count, WIDTH), np.float32)))


def as_photos(vectors, paths=None):
    return Embeddings(paths or [f"{row}.jpg" for row in range(len(vectors))], vectors, DEFAULT, len(vectors))


def photos_of(counts, seed=0):
    """`{"cat": 2}` gives cat/0.jpg and cat/1.jpg."""
    vectors = np.concatenate([vectors_of(subject, count, seed) for subject, count in counts.items()])
    return as_photos(
        vectors, [f"{subject}/{n}.jpg" for subject, count in counts.items() for n in range(count)]
    )
