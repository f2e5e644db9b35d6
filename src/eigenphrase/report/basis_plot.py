"""The Basis Vector Metric's picture, as SVG: examples, and basis vectors before and after training.

It is drawn without a plotting library, for the reasons in docs/figures/reports.md.
"""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from html import escape

import numpy as np

from eigenphrase.arrays import Indices, Matrix
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.outputs import check_output, write_output
from eigenphrase.report.terminal import printable

# Paul Tol's muted colours, which stay apart for colour-blind readers, and two more.
_COLOURS = (
    *("#332288", "#cc6677", "#117733", "#ddaa33", "#55aadd", "#882255"),
    *("#44aa99", "#999933", "#aa4499", "#ee7733", "#777777"),
)
_MAP, _MARGIN, _TOP, _SIDE = 480, 24, 64, 260
_LINE, _CURVE = 20, 110
_LONGEST_NAME = 32


def check_plot_path(path: StrPath) -> None:
    if not os.fspath(path).lower().endswith(".svg"):
        raise InputError(f"the plot must end in .svg: {path}")
    check_output(path, "plot")


def write_basis_plot(
    path: StrPath,
    states: Sequence[str],
    labels: Indices,
    views: Mapping[str, Matrix],
    losses: Sequence[float],
) -> None:
    svg = "\n".join(_svg(states, labels, views, losses))
    with write_output(path, "plot") as temporary:
        temporary.write_bytes(svg.encode(errors="replace"))


def _svg(
    states: Sequence[str], labels: Indices, views: Mapping[str, Matrix], losses: Sequence[float]
) -> Iterator[str]:
    left, curve_top = _MARGIN + len(views) * (_MAP + _MARGIN), _TOP + _LINE * (len(states) + 6)
    width, height = left + _SIDE, max(_TOP + _MAP, curve_top + _CURVE + _LINE) + _MARGIN
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" font-family="sans-serif" font-size="13">'
    )
    yield f'<rect width="{width}" height="{height}" fill="white"/>'
    yield _text(_MARGIN, 28, "Basis vectors before and after training", 'font-size="17"')
    for place, (title, points) in enumerate(views.items()):
        yield from _panel(title, points, labels, _MARGIN + place * (_MAP + _MARGIN))
    yield from (*_legend(states, left), *_curve(losses, left, curve_top), "</svg>")


def _panel(title: str, points: Matrix, labels: Indices, left: int) -> Iterator[str]:
    """`points` are the examples, then the initial basis, then the trained one."""
    middle, span = (points.min(axis=0) + points.max(axis=0)) / 2, max(np.ptp(points, axis=0).max(), 1e-12)
    placed = (points - middle) / span * (_MAP - 40) * (1, -1) + (left + _MAP / 2, _TOP + _MAP / 2)
    examples, bases = np.split(placed.astype(float).round(1), [len(labels)])
    yield _text(left, _TOP - 8, title)
    yield f'<rect x="{left}" y="{_TOP}" width="{_MAP}" height="{_MAP}" fill="none" stroke="#ccc"/>'
    yield from (_example(x, y, _colour(label)) for (x, y), label in zip(examples, labels, strict=True))
    for state, ((x0, y0), (x, y)) in enumerate(zip(*np.split(bases, 2), strict=True)):
        yield f'<path d="M{x0} {y0}L{x} {y}" stroke="black"/>'
        yield _trained(x, y, _colour(state)) + _initial(x0, y0)


def _legend(states: Sequence[str], left: int) -> Iterator[str]:
    x, rows = left + 8, iter(range(_TOP + 12, 1 << 30, _LINE))
    marks = {"example": _example, "basis vector at the start": _initial, "after training": _trained}
    for (name, mark), y in zip(marks.items(), rows, strict=False):
        yield mark(x, y) + _text(x + 16, y + 4, name)
    next(rows)
    for (state, name), y in zip(enumerate(states), rows, strict=False):
        shown = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
        yield f'<circle cx="{x}" cy="{y}" r="6" fill="{_colour(state)}"/>' + _text(x + 16, y + 4, shown)


def _curve(losses: Sequence[float], left: int, top: int) -> Iterator[str]:
    width, highest = _SIDE - _MARGIN, max(*losses, 1e-12)
    epochs = np.unique(np.linspace(0, len(losses) - 1, width).astype(int))
    points = (
        f"{left + width * e / len(losses):.1f},{top + _CURVE * (1 - losses[e] / highest):.1f}" for e in epochs
    )
    yield _text(left, top - 10, f"loss: {losses[0]:.3g} to {losses[-1]:.3g}")
    yield f'<path d="M{left} {top}v{_CURVE}h{width}" fill="none" stroke="#999"/>'
    yield f'<polyline points="{" ".join(points)}" fill="none" stroke="black" stroke-width="1.5"/>'
    yield _text(left + width, top + _CURVE + 16, f"{len(losses):,} epochs", 'text-anchor="end"')


def _example(x: float, y: float, colour: str = "#999") -> str:
    return f'<circle class="example" cx="{x}" cy="{y}" r="4" fill="{colour}" fill-opacity="0.55"/>'


def _initial(x: float, y: float) -> str:
    return f'<circle class="initial" cx="{x}" cy="{y}" r="3" fill="black"/>'


def _trained(x: float, y: float, colour: str = "#999") -> str:
    return f'<path class="trained" d="M{x} {y - 11:.1f}l10 17h-20z" fill="{colour}" stroke="black"/>'


def _colour(state: int) -> str:
    if state < len(_COLOURS):
        return _COLOURS[state]
    # Hues that are a golden angle apart stay well spread, however many there are.
    return f"hsl({state * 180 * (3 - math.sqrt(5)) % 360:.0f}, 60%, 45%)"


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(printable(text))}</text>'
