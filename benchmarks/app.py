"""How soon the app answers in Chromium, with 100,000 stored photos.

python -m benchmarks.app PHOTOS [--rows N] [--text TEXT ...]

The rows are noisy copies of the embeddings of the folder PHOTOS, and show its pictures. Each time runs until
every thumbnail on the screen has arrived. The first of the runs is not counted: it fills the cache of words.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import eigenphrase
from benchmarks.app_process import running_app
from benchmarks.commands import NoisyCopies
from benchmarks.measuring import print_table, usage_of
from benchmarks.report_size import chromium
from eigenphrase.collection.columns import take, text_column

_SHOWN = """async (chips) => {
    while (document.querySelectorAll(".chip").length !== chips || !document.querySelector(".tile")) {
        await new Promise(requestAnimationFrame);
    }
    await Promise.all([...document.querySelectorAll(".tile .photo")].map((photo) =>
        Object.assign(new Image(), { src: photo.style.backgroundImage.slice(5, -2) }).decode()));
}"""
_DESCRIBED = '#description[aria-busy="false"] .note'


def write_rows(photos: str, rows: int, folder: Path) -> Path:
    """Each copy of a photo has a path of its own, through a link to the folder."""
    real, random = eigenphrase.embed(photos := os.path.abspath(photos)), np.random.default_rng(0)
    names = [os.path.relpath(path, photos) for path in real.paths]
    for copy in range(rows // len(names) + 1):
        (folder / str(copy)).symlink_to(photos)
    paths = [f"{row // len(names)}/{names[row % len(names)]}" for row in range(rows)]
    stored = eigenphrase.Embeddings(
        paths,
        NoisyCopies(real.vectors[:], rows, 0),
        real.backbone,
        rows,
        folder=str(folder),
        columns={"label": text_column([f"class {n}" for n in range(10)])[random.integers(10, size=rows)]},
        measurements=take(real.measurements, random.integers(len(real), size=rows)),
    )
    eigenphrase.embed(stored, folder / "rows.npz")
    return folder / "rows.npz"


def visit(browser: Any, stored: Path, texts: Sequence[str]) -> dict[str, float]:
    times = {}
    with browser.new_page(viewport={"width": 1360, "height": 860}) as page:
        page.set_default_timeout(300_000)

        def filter_by(name: str, press: Callable[[], None]) -> None:
            start = time.perf_counter()
            press()
            page.evaluate(_SHOWN, 1)
            times[f"a filter by {name} (s)"] = time.perf_counter() - start
            page.locator("#count", has_text=" of ").wait_for()
            times[f"… and its count, after {name} (s)"] = time.perf_counter() - start
            page.locator(_DESCRIBED).first.wait_for(state="attached")
            times[f"… and its description, after {name} (s)"] = time.perf_counter() - start
            page.locator(".chip").click()
            page.evaluate(_SHOWN, 0)
            page.locator(_DESCRIBED).first.wait_for()

        start = time.perf_counter()
        with running_app(stored, folder=stored.parent) as (address, process):
            page.goto(address)
            page.evaluate(_SHOWN, 0)
            times["from the command to the first screen of photos (s)"] = time.perf_counter() - start
            page.locator(_DESCRIBED).first.wait_for()
            times["… and to the theme and phrases (s)"] = time.perf_counter() - start
            filter_by("a column", lambda: page.locator(".facet").first.dispatch_event("click"))
            filter_by("a phrase", lambda: page.locator(".phrase").first.dispatch_event("click"))
            for place, text in enumerate(texts):
                page.get_by_role("searchbox").fill(text)
                page.wait_for_timeout(2000)  # typing, during which the text model loads
                filter_by("a later text" if place else "the first text", lambda: page.keyboard.press("Enter"))
            times["the server's CPU time (s)"], times["the server's memory (MB)"] = usage_of(process.pid)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--text", nargs="+", default=["a red car", "a white car"], help="that some photos show"
    )
    arguments = parser.parse_args()
    measured = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        stored = write_rows(arguments.photos, arguments.rows, Path(folder))
        for _ in range(1 + arguments.runs):
            # A number makes each text one that the cache has never seen, so that the text model runs.
            texts = [f"{text}, no. {np.random.default_rng().integers(10**6)}" for text in arguments.text]
            for name, value in visit(browser, stored, texts).items():
                measured[name].append(value)
    print_table(
        (f"{arguments.rows:,} stored photos", "Median"),
        ([name, f"{statistics.median(values[1:]):.2f}"] for name, values in measured.items()),
    )


if __name__ == "__main__":
    main()
