"""The project's SVG plots beside the same pictures from Matplotlib, which is yours to install.

python -m benchmarks.plots
"""

import importlib.metadata
import io
import resource
import sys

import numpy as np

from benchmarks.measuring import measure, print_table

_NEEDED_BY_MATPLOTLIB_ALONE = ("matplotlib", "contourpy", "cycler", "fonttools", "kiwisolver", "pyparsing")
_PHRASES, _SCORES = [f"phrase {n}" for n in range(7)], np.linspace(-2, 2, 7)
_SEGMENTS = 5000


def own(plot: str) -> str:
    from eigenphrase.report.radar import radar_svg
    from eigenphrase.report.timeline_plot import timeline_svg
    from eigenphrase.results.timeline import Timeline
    from eigenphrase.watching.events import Event

    if plot == "radar":
        return radar_svg(_PHRASES, _SCORES.tolist())
    events = tuple(Event(n, n, None, "ab"[n % 2], 1, "") for n in range(_SEGMENTS))
    return timeline_svg(Timeline("", events, _SEGMENTS, _SEGMENTS, 0, 1))


def matplotlib(plot: str) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    axes = (figure := Figure()).add_subplot(polar=plot == "radar")
    if plot == "radar":
        angles = np.linspace(0, 2 * np.pi, 7, endpoint=False)
        axes.fill(angles, np.abs(_SCORES))
        axes.vlines(angles, 0, np.abs(_SCORES))
        axes.set_xticks(angles, _PHRASES)
    for row in (0, 1) if plot == "timeline" else ():
        axes.broken_barh([(start, 1) for start in range(row, _SEGMENTS, 2)], (row, 0.6))
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(file := io.StringIO(), format="svg")
    return file.getvalue()


def draw(engine: str, plot: str) -> None:
    """Prints the CPU seconds that the first plot of a process costs, imports included."""
    import eigenphrase.results.timeline  # noqa: F401 - a command has loaded this before it plots

    before = sum(resource.getrusage(resource.RUSAGE_SELF)[:2])
    {"own": own, "matplotlib": matplotlib}[engine](plot)
    print(sum(resource.getrusage(resource.RUSAGE_SELF)[:2]) - before)


def main() -> None:
    def seconds(*arguments: str) -> str:
        runs = [measure(sys.executable, "-m", "benchmarks.plots", *arguments) for _ in range(3)]
        return f"{min(float(run.output) for run in runs):.2f}"

    print_table(
        ("Plot", "Own (CPU s)", "Matplotlib (CPU s)"),
        ([plot, seconds("own", plot), seconds("matplotlib", plot)] for plot in ("radar", "timeline")),
    )
    files = [file for name in _NEEDED_BY_MATPLOTLIB_ALONE for file in importlib.metadata.files(name) or ()]
    print(f"Matplotlib would add {sum(file.size or 0 for file in files) / 1e6:.0f} MB to the install.")


if __name__ == "__main__":
    draw(*sys.argv[1:]) if sys.argv[1:] else main()
