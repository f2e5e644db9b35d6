"""A `StateModel` as the header and the plain arrays that a `.states` file holds."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

from eigenphrase.encoders.detail import DETAIL
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.media.region import Region
from eigenphrase.states.confidence import Weights
from eigenphrase.states.inspection import Inspector
from eigenphrase.states.methods import Baseline, method_named
from eigenphrase.states.model import StateModel
from eigenphrase.states.one_state import GoodExamples
from eigenphrase.states.scorer import Scorer
from eigenphrase.states.several_states import StateJudge
from eigenphrase.states.similarity import Neighbours
from eigenphrase.states.version_1 import Version1Judge
from eigenphrase.storage.states_file import Arrays

Learnt = TypeVar("Learnt", bound=StateModel)

# The only classes that a file can name. Their fields are part of the format, so a rename is a new version.
_TYPES: dict[str, type] = {
    "states": StateJudge,
    "good examples": GoodExamples,
    "inspector": Inspector,
    "version 1": Version1Judge,
    "scorer": Scorer,
    "baseline": Baseline,
    "neighbours": Neighbours,
    "weights": Weights,
}
_NAMES = {kind: name for name, kind in _TYPES.items()}
_VERSION_1_SCORER = ("weights", "bias", "centre", "scale", "landmarks", "heights")


def pack(learned: StateModel) -> tuple[dict[str, Any], Arrays]:
    arrays: dict[str, Any] = {
        "examples": learned.examples.vectors[:],
        "labels": learned.labels,
        "held_out": learned.held_out,
        "held_out_confidence": learned.held_out_confidence,
        "loss_curve": np.array(learned.loss_curve, float),
    }
    header = {
        "backbone": vars(learned.backbone),
        "states": learned.states,
        "method": learned.method,
        "object": learned.object,
        "nouns": learned.nouns,
        "order": learned.order,
        "region": learned.region and str(learned.region),
        "frame": learned.region and learned.region.frame,
        "folder": learned.examples.folder,
        "paths": list(learned.examples.paths),
        "feature_kind": learned.feature_kind,
    }
    for name in "plain", "full", "extra_features", "first_copies":
        header[name] = _packed(getattr(learned, name), name, arrays)
    return header, arrays


def unpack(kind: type[Learnt], header: Mapping[str, Any], arrays: Arrays) -> Learnt:
    """Raises ValueError, TypeError or LookupError unless the parts fit together."""
    paths, region, frame = header["paths"], header["region"], header.get("frame")
    backbone, region = Backbone(**header["backbone"]), region and Region.parse(region)
    learned = kind(
        states=tuple(header["states"]),
        method=method_named(header["method"]),
        examples=Embeddings(paths, arrays["examples"], backbone, len(paths), (), header["folder"]),
        labels=arrays["labels"],
        held_out=arrays["held_out"],
        held_out_confidence=arrays["held_out_confidence"],
        object=header["object"],
        nouns=header["nouns"] and tuple(header["nouns"]),
        order=header["order"] and tuple(header["order"]),
        region=region.within(tuple(frame)) if frame else region,
        loss_curve=tuple(arrays["loss_curve"].tolist()),
        **(_version_1(header, arrays) if header["version"] == 1 else _version_2(header, arrays)),
    )
    _check(learned)
    return learned


def _packed(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    """`value` as JSON, in which each array is replaced by the name under which it is put in `arrays`."""
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, tuple):
        return [_packed(item, f"{name}.{place}", arrays) for place, item in enumerate(value)]
    if is_dataclass(value):
        parts = {f.name: _packed(getattr(value, f.name), f"{name}.{f.name}", arrays) for f in fields(value)}
        return {"type": _NAMES[type(value)], **parts}
    return value.item() if isinstance(value, np.generic) else value


def _unpacked(value: Any, arrays: Arrays) -> Any:
    if isinstance(value, list):
        return tuple(_unpacked(item, arrays) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    return _TYPES[value["type"]](**{k: _unpacked(part, arrays) for k, part in value.items() if k != "type"})


def _version_2(header: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
    """And 3, which only adds a field to `Weights`."""
    names = "plain", "full", "extra_features", "first_copies", "feature_kind"
    return {name: _unpacked(header[name], arrays) for name in names}


def _version_1(header: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
    def judge(name: str) -> Version1Judge:
        if factor := header["baseline_factor"]:
            scorer: Any = Baseline(header["method"], arrays["examples"], arrays["labels"], factor)
        else:
            scorer = Scorer(*(arrays[f"{name}_{part}"] for part in _VERSION_1_SCORER))
        return Version1Judge(scorer, arrays["novelty_basis"], float(header["novelty_limit"]))

    if not header["detail_key"]:
        return {"plain": judge("plain")}
    return {"plain": judge("plain"), "full": judge("detail"), "feature_kind": DETAIL}


def _check(learned: StateModel) -> None:
    examples = learned.examples
    by_row = examples.vectors, learned.labels, learned.held_out, learned.extra_features, learned.first_copies
    if any(part is not None and len(part) != len(examples) for part in by_row):
        raise ValueError("examples")
    if len(learned.counts) != len(learned.states) or not callable(learned.plain):
        raise ValueError("states")
    if isinstance(getattr(learned.plain, "scorer", None), Baseline):  # which would have to be fitted first
        return
    if learned.judge(examples.vectors[:1]).probabilities.shape != (1, len(learned.outcomes)):
        raise ValueError("scorer")
