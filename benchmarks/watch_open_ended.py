"""How true the words of open-ended watching are: python -m benchmarks.watch_open_ended DATA [NAME...]

The rules were developed on the clips in `developed_on`. Those in `unseen` had no part in that.
An event is true if it is near a labelled change, and its words are of that change.
"""

import itertools
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from PIL import Image, ImageEnhance
from scipy import ndimage

import eigenphrase
from benchmarks.measuring import print_table
from benchmarks.watch import read_labels, true_changes
from benchmarks.watch_zones import region_of
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.media.video import Video

CAR = "(car|vehicle|van|truck|suv|sedan|hatchback|minivan)"
CLOTHES = "(clothing|garment|top|shirt|dress|skirt|shorts|trousers|jeans|leggings|blouse|dungarees)"
DAY_AND_NIGHT = {"day": "night → day", "night": "day → night"}


@dataclass
class Clip:
    source: Any
    changes: list[tuple[float, str]]
    """When, and a pattern for the words. A still picture's time is its number."""
    tolerance: float = 0
    options: dict[str, Any] = field(default_factory=dict)


def comes(thing: str, has_come: bool) -> str:
    return rf"{thing}s? {'appear' if has_come else 'disappear'}"


def lane_changes(data: Path) -> list[tuple[float, str]]:
    return [(when, comes(CAR, state == "occupied")) for when, state in true_changes(data, "lane-cars")]


def shelf_changes(data: Path) -> list[tuple[float, str]]:
    changes, counts = true_changes(data, "shelf-bottles"), ["one", "two", "three"].index
    olds = ["three", *(state for _, state in changes)]
    return [
        (t, comes("bottle", counts(new) > counts(old))) for (t, new), old in zip(changes, olds, strict=False)
    ]


def room_changes(data: Path) -> list[tuple[float, str]]:
    return [(float(row["seconds"]), row["change"]) for row in read_labels(data, "room-people")]


def edited(path: Path, edit: Callable[[Image.Image, float], Image.Image], start: float = 0) -> dict[str, Any]:
    """A video's frames from `start`, about ten a second, each passed through `edit` with its time."""

    def frames() -> Iterator[Image.Image]:
        count = 0
        with closing(Video.open(path)) as video:
            for frame in video.frames():
                while frame.time >= start + count / 10:
                    count += 1
                    yield edit(frame.image(), frame.time)

    return {"source": frames(), "options": {"fps": 10}}


def infrared(picture: Image.Image) -> Image.Image:
    return ImageEnhance.Brightness(picture.convert("L").convert("RGB")).enhance(0.5)


def half(picture: Image.Image, _time: float = 0) -> Image.Image:
    return picture.reduce(2)


@cache
def photo(path: Path) -> Image.Image:
    return Image.open(path).convert("RGB")


def arena(data: Path, edit: Callable[[Image.Image], Image.Image]) -> Clip:
    rows = read_labels(data, "arena")
    turns = [
        (n, b["state"]) for n, (a, b) in enumerate(itertools.pairwise(rows), 1) if a["state"] != b["state"]
    ]
    pictures = [edit(photo(data / "cameras/arena" / row["file"])) for row in rows]
    return Clip(pictures, [(n, DAY_AND_NIGHT[state]) for n, state in turns])


def spaces(data: Path, numbers: Iterable[int]) -> Iterator[Clip]:
    """Each space of the car park, cropped, over six days. Every photo is shown twice, so that it holds."""
    rows = sorted(read_labels(data, "parking-lot"), key=lambda row: row["file"])
    for number in numbers:
        own = [row for row in rows if row["space"] == str(number)][::2]
        crops = [region_of(own[0]).crop(photo(data / "cameras/parking-lot" / row["file"])) for row in own]
        changes = [
            (2 * n, comes(CAR, b["state"] == "occupied"))
            for n, (a, b) in enumerate(itertools.pairwise(own), 1)
            if a["state"] != b["state"]
        ]
        yield Clip([crop for crop in crops for _ in range(2)], changes)


def garage(data: Path) -> Clip:
    """Closed doors by day, by lamplight and by day again."""
    day, night = (
        sorted((data / "cameras/garage-row" / light / "closed").iterdir()) for light in DAY_AND_NIGHT
    )
    return Clip(
        [*map(photo, day[:6] + night + day[6:])], [(6, "day → night"), (6 + len(night), "night → day")]
    )


def pasted(data: Path, things: str, rooms: str, words: str) -> Iterator[Clip]:
    """Catalogue photos, cut out of their white backgrounds, come and go in front of cluttered scenes."""
    random, backgrounds = Random(rooms), sorted((data / rooms).iterdir())
    for path in random.sample(sorted((data / things).iterdir()), 15):
        room, thing = photo(random.choice(backgrounds)).resize((480, 360)), photo(path).copy()
        thing.thumbnail((200, 200))
        mask = ndimage.binary_fill_holes(ndimage.binary_erosion(np.asarray(thing).min(axis=2) < 235))
        (scene := room.copy()).paste(thing, (random.randrange(20, 260), 140), Image.fromarray(mask))
        yield Clip([room] * 3 + [scene] * 3 + [room] * 3, [(3, comes(words, True)), (6, comes(words, False))])


def developed_on(data: Path) -> dict[str, Callable[[], Iterable[Clip]]]:
    lane, room = data / "sequences/lane-cars.mp4", data / "cameras/room-people.mp4"
    switched = [(2.0, "black and white|dark"), *lane_changes(data)]
    return {
        "rooftops": lambda: [Clip(data / "sequences/rooftops", [])],
        "parking-empty": lambda: [Clip(data / "cameras/parking-empty", [])],
        "arena": lambda: [arena(data, lambda picture: picture)],
        "arena, half size": lambda: [arena(data, half)],
        "garage-row": lambda: [garage(data)],
        "lane-cars": lambda: [Clip(lane, lane_changes(data), 0.7)],
        "lane-cars, infrared from 2 s": lambda: [
            Clip(changes=switched, tolerance=0.7, **edited(lane, lambda p, t: infrared(p) if t >= 2 else p))
        ],
        "shelf-bottles": lambda: [Clip(data / "sequences/shelf-bottles.mp4", shelf_changes(data), 0.7)],
        "room-people": lambda: [Clip(room, room_changes(data), 2)],
        "parking-lot, spaces 1 to 20": lambda: spaces(data, range(1, 21)),
        "clothes pasted into streets": lambda: pasted(data, "wide/kids-apparel", "sets/streets", CLOTHES),
    }


def unseen(data: Path) -> dict[str, Callable[[], Iterable[Clip]]]:
    room, shelf = data / "cameras/room-people.mp4", data / "sequences/shelf-bottles.mp4"
    later = [(when - 54, words) for when, words in room_changes(data) if when > 54]
    switched = [(3.0, "black and white|dark"), *shelf_changes(data)]
    furniture = "(furniture|chair|armchair|table|sofa|couch|bed|clock|desk|stool|cabinet|seat|ottoman|bench)"
    return {
        "parking-lot, spaces 21 to 40": lambda: spaces(data, range(21, 41)),
        "furniture pasted into kitchens": lambda: pasted(data, "wide/furniture", "sets/kitchens", furniture),
        "clothes pasted into churches": lambda: pasted(data, "wide/kids-apparel", "sets/churches", CLOTHES),
        "room-people, infrared, half size, from 54 s": lambda: [
            Clip(changes=later, tolerance=2, **edited(room, lambda p, _: infrared(half(p)), start=54))
        ],
        "shelf-bottles, infrared from 3 s": lambda: [
            Clip(changes=switched, tolerance=0.7, **edited(shelf, lambda p, t: infrared(p) if t >= 3 else p))
        ],
    }


def score(clips: Iterable[Clip], model: Any) -> list[object]:
    counts, others = Counter(), Counter()
    for clip in clips:
        _, *events = eigenphrase.watch(clip.source, model=model, **clip.options)
        left = list(clip.changes)
        counts["changes"] += len(left)
        for event in events:
            near = [one for one in left if abs(one[0] - event.time) <= clip.tolerance + 1e-6]
            if true := next((one for one in near if re.search(one[1], event.change)), None):
                left.remove(true)
            is_unnamed = event.change.startswith("the scene changes")
            counts[kind := "true" if true else "unnamed" if is_unnamed and near else "other"] += 1
            if kind == "other":
                others[event.change + (f" at {event.time:.1f}" if clip.tolerance else "")] += 1
    said = "; ".join(words + f" ×{count}" * (count > 1) for words, count in others.most_common())
    return [f"{counts['true']} of {counts['changes']}", counts["unnamed"], counts["other"], said]


def main(data: Path, names: list[str], model: Any) -> None:
    for title, sets in (("Developed on", developed_on(data)), ("Unseen", unseen(data))):
        chosen = (name for name in sets if not names or name.startswith(tuple(names)) or title in names)
        header = [title, "True words", "Found, unnamed", "Other events", "Which"]
        print_table(header, ([name, *score(sets[name](), model)] for name in chosen))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:], load_encoder())
