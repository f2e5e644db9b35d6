"""The tasks on which `learn` is measured, in two folds that were fixed before anything was fitted.

DATA is laid out as docs/figures/data.md describes. Only the tuning fold may choose a constant.
"""

import csv
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from eigenphrase.arrays import Indices, Mask
from eigenphrase.media.decoding import decode
from eigenphrase.media.region import Region
from eigenphrase.media.video import Video

Picture = Callable[[], Image.Image]
TUNING, TEST = "tuning", "test"
GARAGE_DOOR = Region(545, 165, 100, 140)
STATES = {
    "coffee-leaf-disease": "coffee leaf",
    "cooking": "food",
    "solar-cell-el": "solar cell",
    "solar-panel": "solar panel",
    "weather": "weather",
}
_WIDE = {
    "aerial-landuse": (TUNING, "land seen from above"),
    "chest-xray": (TUNING, "chest X-ray"),
    "coins": (TUNING, "euro coin"),
    "lung-histopathology": (TUNING, "lung tissue"),
    "retina-fundus": (TUNING, "retina"),
    "rubbish": (TUNING, "rubbish"),
    "hand-signs": (TUNING, "hand"),
    "fire": (TEST, "landscape"),
}
# For each state of a painted thing, the box that it covers and how it changes the brightness there.
_MARKS = {
    "hatch": {"closed": ((0.2, 0.15, 0.8, 0.9), 1.2), "open": ((0.2, 0.15, 0.8, 0.9), 0.4)},
    "lamp": {"off": ((0.35, 0.3, 0.65, 0.6), 0.8), "on": ((0.35, 0.3, 0.65, 0.6), 2.5)},
    "barrier": {"down": ((0.1, 0.6, 0.9, 0.8), 0.35), "up": ((0.1, 0.1, 0.3, 0.8), 0.35)},
}
_MOST_A_STATE, _FEWEST_A_STATE = 30, 15


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    fold: str
    object: str | None
    pictures: Sequence[Picture]
    answers: Sequence[str]
    teachable: Mask | None = None
    """For a fixed view, the pictures that examples are drawn from. The others are tested."""

    @functools.cached_property
    def states(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.answers)))

    @functools.cached_property
    def labels(self) -> Indices:
        return np.array([self.states.index(answer) for answer in self.answers])

    @property
    def is_fixed(self) -> bool:
        return self.teachable is not None

    def draw(self, shots: int, seed: int) -> tuple[Indices, Indices]:
        """The rows of up to `shots` examples a state, and the rows to test."""
        random = np.random.default_rng(seed)
        allowed = np.ones(len(self.labels), bool) if self.teachable is None else self.teachable
        pools = (np.flatnonzero((self.labels == state) & allowed) for state in range(len(self.states)))
        examples = np.concatenate([random.permutation(pool)[:shots] for pool in pools])
        return examples, np.setdiff1d(np.flatnonzero(~allowed if self.is_fixed else allowed), examples)


def other_light(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    """Darker, with more contrast, a colour cast, and less light on one side."""
    values = (np.asarray(picture) / 255) ** random.uniform(1, 1.6) * random.uniform(0.35, 0.7)
    slope = np.linspace(*random.permutation([0.7, 1]), picture.width)[:, None]
    return Image.fromarray((255 * values * slope * random.uniform(0.7, 1, 3)).astype(np.uint8))


def grey(picture: Image.Image, _: np.random.Generator) -> Image.Image:
    return picture.convert("L").convert("RGB")


def noise(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    values = np.asarray(picture) + random.normal(0, random.uniform(8, 20), (*picture.size[::-1], 3))
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))


def nudged(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    """Moved by 2 to 6% of each side, and turned by up to 2 degrees."""
    (width, height), margin = picture.size, max(picture.size) // 8 + 1
    padded = Image.fromarray(np.pad(picture, [(margin, margin), (margin, margin), (0, 0)], "reflect"))
    x, y = (margin + random.choice([-1, 1], 2) * random.uniform(0.02, 0.06, 2) * picture.size).round()
    return padded.rotate(random.uniform(-2, 2), Image.Resampling.BICUBIC).crop((x, y, x + width, y + height))


ALTERATIONS = {"other light": other_light, "grey": grey, "noise": noise, "nudged": nudged}


def tasks(data: Path) -> Iterator[Task]:
    yield from varied_tasks(data)
    yield from fixed_views(data)
    yield from painted_views(data)


def varied_tasks(data: Path) -> Iterator[Task]:
    """Each photo shows another specimen."""
    for name, thing in STATES.items():
        yield folder_task(data / "states" / name, TEST, thing)
    yield folder_task(data / "more-states/traffic-light", TEST, "traffic light")
    yield folder_task(data / "more-states/eyes", TUNING, "eye")
    for name, (fold, thing) in _WIDE.items():
        rows = _table(data / f"labels/wide/{name}.csv")
        yield _capped(name, fold, thing, [(data / "wide" / name / row["file"], row["label"]) for row in rows])
    rows = _table(data / "labels/bananas.csv")
    photos = [(data / "sequences/bananas" / row["file"], row["state"]) for row in rows]
    yield _capped("bananas", TUNING, "banana", photos)


def fixed_views(data: Path) -> Iterator[Task]:
    """One camera each. Examples and tested pictures come from different days or scenes, where known."""
    files = sorted((data / "cameras/garage-row").glob("*/*/*"))
    answers, by_day = [file.parent.name for file in files], np.array(["day" in f.parts[-3] for f in files])
    for name, region in ("garage-row, the door", GARAGE_DOOR), ("garage-row, whole", None):
        yield Task(name, TEST, "garage door", [_picture(file, region) for file in files], answers, by_day)

    yield _labelled_video(data, "lane-cars", "lane", taught_until=140)
    yield _labelled_video(data, "shelf-bottles", "bottles", taught_until=665)
    for name, fold in ("bottle", TUNING), ("circuit-board", TEST):
        task = folder_task(data / "inspection" / name, fold, name.replace("-", " "))
        yield replace(task, teachable=np.arange(len(task.labels)) % 2 == 0)

    for space, task in parking_spaces(data).items():
        taught = np.bincount(task.labels[task.teachable], minlength=2)
        if taught.min() >= 3 and np.ptp(task.labels[~task.teachable]) and space % 3 == 0:
            yield task


def painted_views(data: Path) -> Iterator[Task]:
    """Small parts of real views in changing light, with a state painted on: few real ones are labelled."""
    lot = sorted((data / "cameras/parking-empty").iterdir())[::3]
    arena = sorted((data / "cameras/arena").iterdir())[4::2]
    views = [(lot, Region(x, y, 60, 60)) for x, y in ((40, 20), (300, 150), (520, 60))]
    views += [(arena, Region(x, y, 120, 120)) for x, y in ((200, 300), (600, 250), (950, 400))]
    for number, ((files, region), (thing, marks)) in enumerate(zip(views, itertools.cycle(_MARKS.items()))):
        answers = [list(marks)[row % 2] for row in range(len(files))]
        pictures = [_painted(_picture(f, region), *marks[a]) for f, a in zip(files, answers, strict=True)]
        yield Task(f"painted {thing} {number}", TUNING, thing, pictures, answers, np.arange(len(files)) < 10)


def _painted(picture: Picture, box: tuple[float, ...], gain: float) -> Picture:
    def paint() -> Image.Image:
        image = picture().copy()
        part = tuple(round(edge * image.width) for edge in box)
        flat = image.crop(part).resize((2, 2)).point(lambda level: min(level * gain, 255))
        image.paste(flat.resize((part[2] - part[0], part[3] - part[1])), part)
        return image

    return paint


def parking_spaces(data: Path) -> dict[int, Task]:
    """Each space, taught on every other one of the six days. Spaces 1 to 20 are for tuning."""
    rows = sorted(_table(data / "labels/parking-lot.csv"), key=lambda row: (int(row["space"]), row["file"]))
    taught_days = sorted({row["file"][:10] for row in rows})[::2]
    spaces = {}
    for space, group in itertools.groupby(rows, lambda row: int(row["space"])):
        own = list(group)
        pictures = [
            _picture(data / "cameras/parking-lot" / row["file"], Region(*(int(row[k]) for k in "xywh")))
            for row in own
        ]
        spaces[space] = Task(
            f"parking space {space}",
            TUNING if space <= 20 else TEST,
            "parking space",
            pictures,
            [row["state"] for row in own],
            np.array([row["file"][:10] in taught_days for row in own]),
        )
    return spaces


def folder_task(folder: Path, fold: str, thing: str | None) -> Task:
    files = sorted(folder.glob("*/*"))
    return Task(folder.name, fold, thing, list(map(_picture, files)), [file.parent.name for file in files])


def _capped(name: str, fold: str, thing: str, photos: list[tuple[Path, str]]) -> Task:
    shuffled = [photos[row] for row in np.random.default_rng(0).permutation(len(photos))]
    by_state = [[one for one in shuffled if one[1] == state] for state in sorted({s for _, s in photos})]
    kept = [one for group in by_state if len(group) >= _FEWEST_A_STATE for one in group[:_MOST_A_STATE]]
    return Task(name, fold, thing, [_picture(file) for file, _ in kept], [state for _, state in kept])


def _labelled_video(data: Path, name: str, thing: str, taught_until: int) -> Task:
    """Sixty frames or so, none within twelve of a change."""
    states = [row["state"] for row in _table(data / f"labels/{name}.csv")]
    steady = [n for n in range(len(states)) if len(set(states[max(n - 12, 0) : n + 13])) == 1]
    numbers = steady[:: len(steady) // 60]
    with closing(Video.open(data / f"sequences/{name}.mp4")) as video:
        times = [frame.time for frame in video.frames(0)]
    frames = _frames(data / f"sequences/{name}.mp4", [times[number] for number in numbers])
    return Task(name, TUNING, thing, frames, [states[n] for n in numbers], np.array(numbers) < taught_until)


def _frames(path: Path, times: Sequence[float]) -> list[Picture]:
    @functools.cache
    def read() -> list[Image.Image]:
        with closing(Video.open(path)) as video:
            return list(video.frames_at(times))

    return [lambda row=row: read()[row] for row in range(len(times))]


_decoded = functools.lru_cache(maxsize=40)(decode)


def _picture(file: Path, region: Region | None = None) -> Picture:
    return lambda: region.crop(_decoded(file)) if region else _decoded(file)


def _table(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))
