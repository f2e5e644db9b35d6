"""From encoded examples to learnt states."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenphrase.api.examples import Labelled
from eigenphrase.api.good_photos import KnownPatches, judge_good_photos
from eigenphrase.arrays import Indices
from eigenphrase.encoders.features import Features
from eigenphrase.encoders.loading import ModelLike, load_encoder
from eigenphrase.encoders.pipeline import encode_texts
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError
from eigenphrase.results.states import States
from eigenphrase.states.copies import first_copies
from eigenphrase.states.names import name_vectors, nouns_of


@dataclass(frozen=True)
class Settings:
    """`learn`'s options, checked."""

    object: str | None = None
    method: str = "auto"
    order: tuple[str, ...] | None = None
    epochs: int | None = None
    detail: bool = True
    model: ModelLike = None


def fit_states(
    examples: Labelled, settings: Settings, first_new: int = 0, known: KnownPatches | None = None
) -> States:
    """The examples before row `first_new` come from an earlier model, which holds the `known` patches."""
    copies = first_copies(Features.split(examples.features, examples.feature_kind), examples.labels)
    if len(examples.states) > 1:
        fitted = _several_states(examples, copies, settings)
    elif settings.method != "auto" or settings.order:
        raise InputError(f"found only one state, {examples.states[0]!r}, which takes no `method` or `order`")
    else:
        encoder = _encoder(examples, settings)
        plain, full = judge_good_photos(examples, copies, first_new, known or {}, encoder, settings.detail)
        untested = {"held_out": np.full(len(copies), -1), "held_out_confidence": np.zeros(len(copies))}
        fitted = {"plain": plain, "full": full, **untested}
    return States(
        states=examples.states,
        method=settings.method,
        examples=examples.photos,
        labels=examples.labels,
        object=settings.object,
        nouns=nouns_of(examples.states),
        order=settings.order,
        region=examples.region,
        feature_kind=examples.feature_kind,
        extra_features=examples.extra_features,
        first_copies=copies,
        model=settings.model,
        **fitted,
    )


def _several_states(examples: Labelled, copies: Indices, settings: Settings) -> dict[str, Any]:
    """The fitted fields of `States`. A near-copy takes no part, and gets what its first copy got."""
    from eigenphrase.states.training import train_auto, train_paper  # which loads scikit-learn

    distinct, places = np.unique(copies, return_inverse=True)
    vectors, labels, full = examples.photos.vectors[distinct], examples.labels[distinct], None
    if settings.method == "auto":
        encoder, order = _encoder(examples, settings), settings.order
        embed = functools.partial(encode_texts, encoder=encoder)
        names = name_vectors(examples.states, settings.object, embed) if encoder.reads_text else None
        # Two states are in order whatever one says, and gain nothing from it.
        ranks = [*map(order.index, examples.states)] if order and len(order) > 2 else None
        plain = train_auto(vectors, None, labels, names, ranks)
        if examples.feature_kind:
            full = train_auto(examples.features[distinct], examples.feature_kind, labels, names, ranks)
    else:
        plain = train_paper(settings.method, vectors, labels, settings.epochs)
    best = full or plain
    return {
        "plain": plain.judge,
        "full": full and full.judge,
        "held_out": best.held_out[places],
        "held_out_confidence": best.confidence[places],
        "loss_curve": best.loss_curve,
    }


def _encoder(examples: Labelled, settings: Settings) -> Encoder:
    return load_encoder(settings.model, examples.photos.backbone, by="the embeddings file")
