"""Axes that are measured on the pixels, for sets on which words fail."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from eigenphrase.arrays import Matrix, Vector, sigmoid
from eigenphrase.phrases.evidence import measured_log_odds
from eigenphrase.phrases.signs import end_size


@dataclass(frozen=True)
class Measured:
    high: str
    low: str
    step: float
    """A difference in the score that is easy to see. The model of evidence corrects this guess."""
    floor: float | None = None
    """For what the eye judges by ratios: the score is the logarithm of the value plus this."""
    sign: int = 0
    """1 or -1 if a score of 0 is neither `high` nor `low`, so that either end can lead."""

    def scores(self, values: Vector) -> Vector:
        return (self.sign or 1) * (values if self.floor is None else np.log(values + self.floor))


# Not sharpness or noise: among unlike photos, grain measures as sharp and foliage as noisy.
MEASURED = {
    "size": Measured("higher resolution", "lower resolution", 0.5, floor=0),
    "aspect": Measured("wider in shape", "taller in shape", 0.25, floor=0, sign=1),
    "brightness": Measured("brighter", "darker", 0.12),
    "contrast": Measured("higher contrast", "lower contrast", 0.45, floor=0.02),
    "blacked_out": Measured("more black area", "less black area", 0.15),
    "blown_out": Measured("more white area", "less white area", 0.15),
    "saturation": Measured("more colourful", "greyer", 0.08),
    "warmth": Measured("warmer colours", "cooler colours", 0.1, sign=1),
    **{
        f"{hue}_area": Measured(f"more {name}", f"less {name}", 0.8, floor=0.05)
        for hue, name in {
            **{hue: hue for hue in ("red", "yellow", "green", "blue")},
            **{"orange": "orange or brown", "purple": "purple or pink"},
        }.items()
    },
    "texture": Measured("more fine detail", "smoother", 0.45, floor=0.004),
    "coarseness": Measured("broad light and dark areas", "finer, more even texture", 0.45),
    "verticality": Measured("more vertical lines", "more horizontal lines", 0.6, sign=1),
    "slant": Measured("lines slanting like /", "lines slanting like \\", 0.6, sign=1),
    "top_light": Measured("brighter at the top", "brighter at the bottom", 0.25, sign=1),
    "left_light": Measured("brighter on the left", "brighter on the right", 0.25, sign=1),
    "centre_light": Measured("brighter in the middle", "darker in the middle", 0.2, sign=1),
    "top_detail": Measured("detail towards the top", "detail towards the bottom", 0.5, sign=1),
    "left_detail": Measured("detail towards the left", "detail towards the right", 0.5, sign=1),
    "emptiness": Measured("more plain background", "less plain background", 0.35),
    "symmetry": Measured("more symmetrical", "more lopsided", 0.8),
}
"""By the name of the measurement, with a minus in front for the same axis turned round."""
MEASURED |= {
    f"-{name}": replace(one, high=one.low, low=one.high, sign=-1)
    for name, one in MEASURED.items()
    if one.sign
}


def measurement_of(axis: str) -> str:
    return axis.removeprefix("-")


def measurable(measurements: Mapping[str, Vector]) -> list[str]:
    """The axes whose measurement was taken of most of the photos, and varies."""

    def is_known(values: Vector) -> bool:
        known = values[~np.isnan(values)]
        return len(known) > max(len(values) // 2, 3) and bool(np.ptp(known))

    return [axis for axis in MEASURED if is_known(measurements.get(measurement_of(axis), np.empty(0)))]


def measured_scores(measurements: Mapping[str, Vector], axes: list[str], count: int) -> Matrix:
    """(count, len(axes)), with NaN for a photo that was not measured."""
    missing = np.full(count, np.nan, np.float32)
    columns = [MEASURED[axis].scores(measurements.get(measurement_of(axis), missing)) for axis in axes]
    return np.array(columns, np.float32).reshape(len(axes), count).T


def measured_signs(high: Matrix, low: Matrix, axes: list[str]) -> dict[str, Vector]:
    """What the model of evidence reads of m axes, from the (count, m) scores at their two ends."""
    steps, has_zero = (np.array([getattr(MEASURED[a], part) for a in axes]) for part in ("step", "sign"))
    inner = len(high) // 4  # three quarters of an end lie at or beyond this place
    top, bottom = np.sort(high, axis=0)[inner] / steps, np.sort(low, axis=0)[-1 - inner] / steps
    return {
        "gap": np.log((top - bottom).clip(0.05, 4)),
        "reach": np.where(has_zero, (2 * top).clip(-1, 2) - 1, 0),
    }


def measured_truth(scores: Matrix, axes: list[str]) -> Vector:
    """The probability that each of the (n, m) `scores` is a true axis."""
    ordered, count = np.sort(scores, axis=0), end_size(len(scores))
    signs = measured_signs(ordered[-count:], ordered[:count], axes)
    return sigmoid(measured_log_odds(signs, [measurement_of(axis) for axis in axes]))
