"""Axes that are measured on the pixels, for sets on which words fail."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Matrix, Vector
from eigenphrase.phrases.signs import end_size


@dataclass(frozen=True)
class Measured:
    high: str
    low: str
    plain: float
    """The least difference between the two ends that anyone can see; a ratio if there is a `floor`."""
    floor: float | None = None
    """For what the eye judges by ratios: the score is the logarithm of the value plus this."""

    def scores(self, values: Vector) -> Vector:
        return values if self.floor is None else np.log(values + self.floor)


# Not sharpness or noise: among unlike photos, grain measures as sharp and foliage as noisy.
MEASURED = {
    "size": Measured("higher resolution", "lower resolution", 1.7, floor=0),
    "aspect": Measured("wider in shape", "taller in shape", 1.3, floor=0),
    "brightness": Measured("brighter", "darker", 0.12),
    "contrast": Measured("higher contrast", "lower contrast", 1.6, floor=0.02),
    "blacked_out": Measured("more black area", "less black area", 0.15),
    "blown_out": Measured("more white area", "less white area", 0.15),
    "saturation": Measured("more colourful", "greyer", 0.08),
    "warmth": Measured("warmer colours", "cooler colours", 0.1),
    "tint": Measured("greener", "less green", 0.08),
    "texture": Measured("more fine detail", "smoother", 1.6, floor=0.004),
    "coarseness": Measured("broad light and dark areas", "finer, more even texture", 0.45),
    "verticality": Measured("more vertical lines", "more horizontal lines", 0.6),
    "slant": Measured("lines slanting like /", "lines slanting like \\", 0.6),
    "directionality": Measured("more parallel lines", "lines in all directions", 0.7),
}


def plainness(measurements: Mapping[str, Vector]) -> dict[str, float]:
    """How far three quarters of the highest photos are from as many of the lowest; from 1 up, plainly far."""
    found = {}
    for name, measured in MEASURED.items():
        scores = measured.scores(measurements.get(name, np.empty(0)))
        known = np.sort(scores[~np.isnan(scores)])
        if len(known) > max(len(scores) // 2, 3):
            inner = (3 * end_size(len(known)) - 1) // 4
            least = measured.plain if measured.floor is None else np.log(measured.plain)
            found[name] = float((known[-1 - inner] - known[inner]) / least)
    return found


def measured_scores(measurements: Mapping[str, Vector], names: list[str], count: int) -> Matrix:
    """(count, len(names)), with NaN for a photo that was not measured."""
    missing = np.full(count, np.nan, np.float32)
    columns = [MEASURED[name].scores(measurements.get(name, missing)) for name in names]
    return np.array(columns, np.float32).reshape(len(names), count).T
