"""A `StateModel` as the header and the plain arrays that a `.states` file holds."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.media.region import Region
from eigenphrase.states.methods import Baseline, method_named
from eigenphrase.states.model import DetailScorer, StateModel
from eigenphrase.states.novelty import Familiarity
from eigenphrase.states.scorer import Scorer
from eigenphrase.storage.states_file import Arrays

Learnt = TypeVar("Learnt", bound=StateModel)
# A scorer's fields, by the names that they have in a file.
_STORED = {"heights" if part.name == "dual_coefficients" else part.name: part.name for part in fields(Scorer)}


def pack(learned: StateModel) -> tuple[dict[str, Any], Arrays]:
    header = {
        "backbone": vars(learned.backbone),
        "states": learned.states,
        "method": learned.method,
        "object": learned.object,
        "nouns": learned.nouns,
        "order": learned.order,
        "region": learned.region and str(learned.region),
        "folder": learned.examples.folder,
        "paths": list(learned.examples.paths),
        "novelty_limit": learned.familiarity.limit,
        "baseline_factor": learned.scorer.factor if isinstance(learned.scorer, Baseline) else None,
        "detail_key": learned.detail and learned.detail.key,
    }
    arrays: dict[str, Any] = {
        "examples": learned.examples.vectors[:],
        "labels": learned.labels,
        "held_out": learned.held_out,
        "held_out_confidence": learned.held_out_confidence,
        "loss_curve": np.array(learned.loss_curve, float),
        "novelty_basis": learned.familiarity.basis,
    }
    for name, scorer in ("plain", learned.scorer), ("detail", learned.detail and learned.detail.scorer):
        if isinstance(scorer, Scorer):
            arrays |= {f"{name}_{stored}": getattr(scorer, part) for stored, part in _STORED.items()}
    return header, arrays


def unpack(kind: type[Learnt], header: Mapping[str, Any], arrays: Arrays) -> Learnt:
    """Raises ValueError unless the parts fit together."""
    vectors, labels, paths = arrays["examples"], arrays["labels"], header["paths"]
    method, factor, key = method_named(header["method"]), header["baseline_factor"], header["detail_key"]
    folder = header["folder"]
    learned = kind(
        states=tuple(header["states"]),
        method=method,
        examples=Embeddings(paths, vectors, Backbone(**header["backbone"]), len(paths), (), folder),
        labels=labels,
        held_out=arrays["held_out"],
        held_out_confidence=arrays["held_out_confidence"],
        scorer=Baseline(method, vectors, labels, factor) if factor else _scorer(arrays, "plain"),
        familiarity=Familiarity(arrays["novelty_basis"], float(header["novelty_limit"])),
        object=header["object"],
        nouns=header["nouns"] and tuple(header["nouns"]),
        order=header["order"] and tuple(header["order"]),
        region=header["region"] and Region.parse(header["region"]),
        loss_curve=tuple(arrays["loss_curve"].tolist()),
        detail=key and DetailScorer(key, _scorer(arrays, "detail")),
    )
    _check(learned)
    return learned


def _scorer(arrays: Arrays, name: str) -> Scorer:
    return Scorer(**{part: arrays[f"{name}_{stored}"] for stored, part in _STORED.items()})


def _check(learned: StateModel) -> None:
    examples, states = learned.examples, len(learned.states)
    lengths = {len(part) for part in (examples, examples.vectors, learned.labels, learned.held_out)}
    if len(lengths) > 1 or len(learned.counts) != states:
        raise ValueError("examples")
    one = examples.vectors[:1]
    learned.familiar(one)
    if isinstance(learned.scorer, Scorer) and learned.probabilities(one).shape != (1, states):
        raise ValueError("scorer")
