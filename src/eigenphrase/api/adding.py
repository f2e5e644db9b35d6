"""New examples joined to those of a learnt model."""

import logging
import os
from dataclasses import replace

import numpy as np

from eigenphrase.api.examples import Labelled, joined_embeddings
from eigenphrase.arrays import Indices, Matrix, chunks
from eigenphrase.collection.labels import one_spelling
from eigenphrase.collection.parts import place_of
from eigenphrase.encoders.features import Features, encoder_of_kind
from eigenphrase.encoders.pipeline import cropping, encode_photos
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError
from eigenphrase.states.model import StateModel

# The cosine between two embeddings of one photo: from the same arithmetic, and from another precision.
_IDENTICAL, _SAME_PHOTO = 1 - 1e-5, 0.95

log = logging.getLogger(__name__)


def joined_examples(old: StateModel, new: Labelled, encoder: Encoder) -> tuple[Labelled, Indices]:
    """The old examples and then the new, and which rows of the old were kept.

    An old example that is given again makes way for the new one, and so gets the new state.
    """
    if new.photos.backbone.fingerprint != old.backbone.fingerprint:
        raise InputError(
            f"the states were learnt with the model {old.backbone.name}, and the new examples were embedded "
            f"with {new.photos.backbone.name}: use one `model` for both"
        )
    extra = _extra_features(old, new.feature_kind, encoder)
    if extra is None:
        if old.feature_kind:
            log.warning(
                "learning from embeddings alone, which is less accurate: it takes every example's photo"
            )
        new = replace(new, feature_kind=None, extra_features=None)
    before = Labelled(old.states, old.examples, old.labels, old.region, new.feature_kind, extra)
    kept = np.setdiff1d(np.arange(len(old.labels)), _given_again(before, new))

    spelt = one_spelling([*old.states, *new.states]) | {state: state for state in old.states}
    names = [*(old.states[label] for label in old.labels[kept]), *(spelt[new.states[n]] for n in new.labels)]
    place = {state: label for label, state in enumerate(dict.fromkeys([*old.states, *names]))}
    used, labels = np.unique([place[name] for name in names], return_inverse=True)
    if extra is not None and new.extra_features is not None:
        extra = np.concatenate([extra[kept], new.extra_features])
    photos = joined_embeddings([replace(old.examples.take(kept), skipped=()), new.photos], new.photos.folder)
    states = tuple(list(place)[label] for label in used)
    return Labelled(states, photos, labels, new.region, new.feature_kind, extra), kept


def _extra_features(old: StateModel, kind: str | None, encoder: Encoder) -> Matrix | None:
    """The old examples' features of that `kind`: from the file, or from their photos if all are there."""
    if kind == old.feature_kind and old.extra_features is not None:
        return old.extra_features
    if (richer := encoder_of_kind(encoder, kind)) is None:
        return None
    sources = [old.examples.source(row) for row in range(len(old.examples))]
    rows = [
        row for row in encode_photos(sources, richer, cropping(old.region)) if isinstance(row, np.ndarray)
    ]
    if len(rows) < len(sources):
        return None
    embeddings, extra = np.split(np.stack(rows), [old.examples.vectors.shape[1]], axis=1)
    are_unchanged = np.all(np.sum(embeddings * old.examples.vectors[:], axis=1) > _SAME_PHOTO)
    return extra.astype(np.float16) if are_unchanged else None


def _given_again(old: Labelled, new: Labelled) -> Indices:
    """Rows of `old` that show a photo of `new`. Content decides, since relabelling a photo moves its file."""
    vectors, new_vectors = old.photos.vectors[:], new.photos.vectors[:]
    is_again = np.concatenate(
        [(chunk @ new_vectors.T).max(axis=1) > _IDENTICAL for chunk in chunks(vectors, 1024)]
    )
    by_mark = dict(zip(_marks(new), new_vectors, strict=True))
    for row, mark in enumerate(_marks(old)):
        is_again[row] |= mark in by_mark and vectors[row] @ by_mark[mark] > _SAME_PHOTO
    return np.flatnonzero(is_again)


def _marks(examples: Labelled) -> list[object]:
    """What stays the same of a photo when the model's arithmetic changes: its thumbnail, or else its path."""
    thumbnails = Features.split(examples.features, examples.feature_kind).thumbnails
    if thumbnails is not None:
        return [row.tobytes() for row in thumbnails]
    folder, paths = examples.photos.folder, examples.photos.paths
    return [os.path.abspath(os.path.join(folder, p)) if place_of(p) is None else object() for p in paths]
