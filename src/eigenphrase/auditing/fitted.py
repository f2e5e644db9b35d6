"""The audit's logistic models. `scripts/fit_audit.py` fits them to planted faults and writes fitted.json."""

import functools
import json
from importlib import resources

import numpy as np

from eigenphrase.arrays import Matrix, Vector

FILE = "fitted.json"


def log_odds(model: str, signs: Matrix) -> Vector:
    """For (n, s) `signs` in the order that `model` was fitted to."""
    *weights, intercept = _models()[model]
    odds: Vector = signs @ np.array(weights) + intercept
    return odds


def constant(name: str) -> float:
    return _models()[name][0]


@functools.cache
def _models() -> dict[str, list[float]]:
    models: dict[str, list[float]] = json.loads((resources.files(__package__) / FILE).read_text("utf-8"))
    return models
