"""The fitted model of evidence: from scale-free signs to log-odds. See scripts/fit_evidence.py.

It answers four questions: whether a phrase or a measurement is a true axis of a set, whether one photo shows
a phrase, whether a subject is the theme of a group of photos, and whether a photo is like an example.
"""

import functools
import json
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

import numpy as np

from eigenphrase.arrays import Matrix, Vector, sigmoid

FILE = "evidence.json"


@functools.cache
def weights() -> dict[str, Any]:
    fitted: dict[str, Any] = json.loads((resources.files(__package__) / FILE).read_bytes())
    return fitted


def within_range(signs: Mapping[str, Vector]) -> dict[str, Vector]:
    """Signs held to the range that the model was fitted on, beyond which its slopes are guesses."""
    ranges = weights()["ranges"]
    return {name: np.clip(sign, *ranges[name]) for name, sign in signs.items()}


def linear(model: Mapping[str, float], signs: Mapping[str, Vector]) -> Vector:
    """A logistic model's log-odds."""
    log_odds: Vector = model["intercept"] + np.sum(
        [model[name] * sign for name, sign in signs.items()], axis=0
    )
    return log_odds


def groups_of(term: str, section: str | None) -> tuple[str, ...]:
    """The keys of a phrase's offsets. The model reads some sections and terms better than others."""
    return (term, f"[{section}]") if section else (term,)


def axis_log_odds(signs: Mapping[str, Vector], groups: Sequence[Sequence[str]]) -> Vector:
    """(m,): that each phrase is a true axis: its high end shows it, and given that, its low end does not."""
    signs = with_subject_terms(signs)
    truth = sigmoid(_by_group("high end", signs, groups)) * sigmoid(_by_group("low end", signs, groups))
    log_odds: Vector = np.log((truth + 1e-6) / (1 - truth + 1e-6))
    return log_odds


def measured_log_odds(signs: Mapping[str, Vector], measurements: Sequence[str]) -> Vector:
    """(m,): that the ends of each measured axis plainly differ as it says."""
    return _by_group("measured", signs, [(name,) for name in measurements])


def _by_group(part: str, signs: Mapping[str, Vector], groups: Sequence[Sequence[str]]) -> Vector:
    """A logistic model with an offset for each group that it has seen."""
    model, offsets = weights()[part]
    log_odds: Vector = linear(model, signs) + np.array(
        [sum(offsets.get(one, 0) for one in own) for own in groups]
    )
    return log_odds


def with_subject_terms(signs: Mapping[str, Vector]) -> dict[str, Vector]:
    """A subject has other rivals than an attribute, so each sign has a second weight for subjects."""
    return {**signs, **{f"{name}, if a subject": sign * signs["subject"] for name, sign in signs.items()}}


def photo_log_odds(of_photos: Matrix, of_phrases: Mapping[str, Vector]) -> Matrix:
    """(n, m): that each photo shows each phrase, from (signs, n, m) `of_photos`, by one hidden layer."""
    net = weights()["photo"]
    by_photo, by_phrase, output = (np.array(net[part], np.float32) for part in ("photo", "phrase", "output"))
    context = np.array([of_phrases[name] for name in net["phrase signs"]], np.float32).T @ by_phrase
    context += np.array(net["hidden intercepts"], np.float32)
    of_photos = of_photos.clip(*np.array(net["ranges"], np.float32)[:, :, None, None])
    log_odds = np.empty(of_photos.shape[1:], np.float32)
    for start in range(0, len(log_odds), step := 1 + 4096 // max(len(context), 1)):
        hidden = (
            np.tensordot(of_photos[:, start : start + step].astype(np.float32), by_photo, (0, 0)) + context
        )
        log_odds[start : start + step] = np.maximum(hidden, 0, out=hidden) @ output + net["intercept"]
    return log_odds


def theme_log_odds(signs: Mapping[str, Vector], kinds: Sequence[str]) -> Vector:
    """(m,): that each subject would do as the title of a group: true of nearly all of it, and not vague."""
    return _by_group("theme", signs, [(kind,) for kind in kinds])


def example_log_odds(signs: Mapping[str, Matrix]) -> Matrix:
    """(n, e): that each photo shows the same kind of thing as each example."""
    return linear(weights()["example"], signs)
