"""One photo's scores as a radar plot (Textual-PCA, Fig. 5).

It is drawn without a plotting library, for the reasons in docs/figures/reports.md.
"""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from eigenphrase.report.templating import render

_RINGS = 3
"""One for each standard deviation; a larger score stops at the rim."""
_LINE, _LETTER, _LABEL_LETTERS = 15, 7.4, 13
"""The height of a line and the width of a letter in pixels, and the letters in a line of a label."""
_LEAST_RADIUS, _RADIUS_PER_SPOKE, _GAP = 100, 11, 10


@dataclass(frozen=True)
class _Spoke:
    phrase: str
    score: float
    rim: tuple[float, float]
    tip: tuple[float, float]
    lines: list[str]
    label: tuple[float, float]
    anchor: str


def radar_svg(phrases: Sequence[str], scores: Sequence[float], caption: str = "") -> str:
    """A standalone SVG picture. A spoke is as long as its score is large: blue if positive, red if not."""
    radius = max(_LEAST_RADIUS, _RADIUS_PER_SPOKE * len(phrases))
    spokes = [
        _spoke(phrase, float(score), math.tau * place / len(phrases), radius)
        for place, (phrase, score) in enumerate(zip(phrases, scores, strict=True))
    ]
    half_width = round(radius + _GAP + _LETTER * _LABEL_LETTERS)
    half_height = radius + 2 * _GAP + _LINE * max((len(spoke.lines) + 1 for spoke in spokes), default=0)
    return str(
        render(
            "radar.svg",
            spokes=spokes,
            rings=[round(radius * ring / _RINGS, 1) for ring in range(1, _RINGS + 1)],
            half_width=half_width,
            half_height=half_height,
            line=_LINE,
            caption=caption,
            caption_lines=textwrap.wrap(caption, int(2 * (half_width - _GAP) / _LETTER)),
        )
    )


def _spoke(phrase: str, score: float, angle: float, radius: float) -> _Spoke:
    right, down = math.sin(angle), -math.cos(angle)

    def at(distance: float, lift: float = 0) -> tuple[float, float]:
        return round(right * distance, 1), round(down * distance - lift, 1)

    reach = 0 if math.isnan(score) else min(abs(score) / _RINGS, 1)
    lines = textwrap.wrap(phrase, _LABEL_LETTERS, max_lines=3, placeholder="…")
    label_height = _LINE * (len(lines) + 1)
    return _Spoke(
        phrase,
        score,
        rim=at(radius),
        tip=at(radius * reach),
        lines=lines,
        label=at(radius + _GAP, lift=label_height * (1 - down) / 2 + 3),
        anchor="middle" if abs(right) < 0.1 else "start" if right > 0 else "end",
    )
