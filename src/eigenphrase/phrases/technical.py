"""Technical qualities of photos, such as resolution and blur, named from measurements of their pixels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Matrix, Vector
from eigenphrase.phrases.candidates import Candidate

# From this quality up a JPEG looks like a file in another format, whose quality is unknown.
_CLEAN_JPEG = 70
# Facets of the vocabulary that guess at what is measured here.
_GUESSED = ("focus", "exposure", "colour treatment", "colour temperature")


@dataclass(frozen=True)
class Quality:
    """One end of a measurement."""

    phrase: str
    measurement: str
    sign: int
    """1 for the high end and -1 for the low."""
    template: str
    """Words a value of the measurement."""
    causes: tuple[str, ...]
    """The other measurements that move when this one is changed."""

    def value_text(self, signed: float) -> str:
        return self.template.format(self.sign * signed + 0.0)

    def limit_text(self, signed: float) -> str:
        return f"{self.value_text(signed)} or {'more' if self.sign > 0 else 'less'}"


QUALITIES = tuple(
    Quality(phrase, measurement, sign, template, tuple(causes.split()))
    for measurement, high, low, template, causes in (
        ("size", "high resolution", "low resolution", "side {:,.0f} px", "sharpness noise"),
        (
            "jpeg_quality",
            "less JPEG compression",
            "more JPEG compression",
            "quality {:.0f}",
            "sharpness noise",
        ),
        ("brightness", "brighter", "darker", "brightness {:.2f}", "contrast saturation noise warmth"),
        ("sharpness", "sharper", "blurrier", "sharpness {:.2f}", "noise contrast"),
        ("noise", "more noise", "less noise", "noise {:.3f}", "sharpness"),
        ("contrast", "higher contrast", "lower contrast", "contrast {:.2f}", "saturation noise"),
        ("saturation", "more saturated colour", "greyer, less colour", "saturation {:.2f}", "warmth tint"),
        ("warmth", "warmer colours", "cooler colours", "red less blue {:.2f}", "saturation tint"),
        ("tint", "greener colours", "less green colours", "green less the rest {:.2f}", "saturation warmth"),
        ("aspect", "wider in shape", "taller in shape", "width over height {:.2f}", ""),
    )
    for phrase, sign in ((low, -1), (high, 1))
)


def quality_scores(measurements: Mapping[str, Vector]) -> Matrix:
    """(n, len(QUALITIES)): higher where a photo has more of each, and NaN where it was not measured."""
    values = dict(measurements)
    if np.isnan(quality := values["jpeg_quality"]).any():
        values["jpeg_quality"] = np.where(np.isnan(values["size"]), np.nan, np.fmin(quality, _CLEAN_JPEG))
    return np.column_stack([one.sign * values[one.measurement] for one in QUALITIES])


def is_guess(phrase: Candidate) -> bool:
    """Whether `phrase` guesses at a technical quality. Such guesses can land on the wrong photos."""
    return phrase.section in _GUESSED
