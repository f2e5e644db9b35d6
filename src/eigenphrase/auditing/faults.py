"""Photos that are spoilt, judged against their own set: a dark photo is no fault among night skies."""

from collections.abc import Mapping

import numpy as np

from eigenphrase.arrays import Indices, Matrix, Vector
from eigenphrase.auditing.fitted import log_odds

FAULTS = ("blank", "tiny", "oddly shaped", "dark", "blown out", "blurry")
"""A photo gets the first that it has, because that causes the later ones: a blank photo has no sharp edge."""
# A set's spread is measured out to this quantile. What more photos share is a part of the set, not a fault.
_USUAL = 0.15
_LEAST_SPREAD = 0.1


def find_faults(measurements: Mapping[str, Vector]) -> tuple[Indices, Indices, Vector]:
    """The faulty rows, surest first, each with its place in `FAULTS` and its log-odds."""
    odds = np.column_stack([log_odds(name, signs) for name, signs in fault_signs(measurements).items()])
    rows = np.flatnonzero((odds > 0).any(axis=1))  # NaN, for a photo that was not measured, is not above 0
    kinds = (odds[rows] > 0).argmax(axis=1)
    order = np.argsort(-odds[rows, kinds], kind="stable")
    return rows[order], kinds[order], odds[rows, kinds][order]


def fault_signs(measurements: Mapping[str, Vector]) -> dict[str, Matrix]:
    """For each of `FAULTS`, (n, s) signs that grow with it."""

    def low(name: str, floor: float = 0) -> Vector:
        return np.asarray(-np.log(measurements[name] + floor), float)

    # Sensor noise gives a blank photo some contrast, but none between large patches, and no other texture.
    structure = measurements["contrast"] * np.sqrt(np.nan_to_num(measurements["coarseness"], nan=1))
    shape, paleness = low("aspect"), -np.log(1.02 - measurements["brightness"])
    elongation = np.abs(shape) - np.median(np.abs(shape[np.isfinite(shape)]))
    whiteness = (
        -low("blown_out", 0.05),
        paleness,
        measurements["black_point"],
        -measurements["entropy"],
        measurements["blown_out"],
    )
    # Compression keeps the sharpness of a heavy blur from falling further, but its fine texture is gone.
    smoothness = low("texture", 0.001) - low("contrast", 0.01)
    return {
        "blank": np.column_stack(
            [-np.log(structure + 0.001), low("contrast", 0.002), low("texture", 5e-4) - low("noise", 5e-4)]
        ),
        "tiny": _against_the_set(low("size"))[:, 1:],
        # A portrait among landscapes is not odd, and a square among panoramas is.
        "oddly shaped": _against_the_set(np.abs(elongation))[:, 1:],
        "dark": np.hstack([_against_the_set(low(name, 0.02)) for name in ("white_point", "brightness")]),
        "blown out": np.hstack([_against_the_set(values) for values in whiteness]),
        "blurry": np.hstack([_against_the_set(low("sharpness", 0.01)), _against_the_set(smoothness)[:, 1:]]),
    }


def _against_the_set(values: Vector) -> Matrix:
    """(n, 3): each value, its excess over the median, and that excess in units of the set's spread."""
    known = values[np.isfinite(values)]
    median, usual = np.quantile(known, (0.5, 1 - _USUAL)) if len(known) else (0, 0)
    excess = values - median
    return np.column_stack([values, excess, np.arcsinh(excess / (usual - median + _LEAST_SPREAD))])
