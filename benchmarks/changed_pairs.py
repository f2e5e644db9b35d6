"""Pairs of pictures of one view, with what is known to differ between them: what fit_changes.py learns from.

The truth is the public sets' labels, the model-labelled times of the videos, or the edit that made the pair.
Nothing here comes from a clip or a set that watch_open_ended.py calls unseen.
"""

import io
import itertools
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from benchmarks.watch import read_labels
from benchmarks.watch_open_ended import infrared, photo
from benchmarks.watch_zones import region_of
from eigenphrase.media.video import Video

SIZE = (480, 360)
NAMELESS = "?"
"""A thing that no subject names."""

# For each set, the subjects that its labels stand for.
LABELLED = {
    ("cars", "body"): {"Sedan": "sedan", "SUV": "suv", "Pickup": "pickup truck", "Van": "van"}
    | {"Convertible": "convertible", "Hatchback": "hatchback"},
    ("clothing", "type"): {"t-shirt": "t-shirt", "pants": "trousers", "shoes": "shoe", "dress": "dress"}
    | {"shorts": "shorts", "hat": "hat", "skirt": "skirt"},
    ("food", "dish"): {"bibimbap": "bibimbap", "baklava": "baklava", "beignets": "beignet"}
    | {"apple_pie": "apple pie", "breakfast_burrito": "burrito", "beef_tartare": "steak tartare"},
}
OF_ONE_THING = {
    "sets/horses": "horse",
    "wide/deer": "deer",
    "wide/aircraft": "aircraft",
    "wide/coins": "coin",
    "wide/chain-saws": "chainsaw",
    "wide/yoga": "person",
    "wide/hard-hats": "person",
    "wide/dtd-textures": NAMELESS,
    "inspection/circuit-board/good": "circuit board",
    "inspection/cookie/good": "cookie",
    "more-states/traffic-light/red": "traffic light",
}
TINY = {"automobile": "car", "ship": "boat", "airplane": "aircraft"}
HUES = {"red": 0, "yellow": 38, "green": 90, "blue": 160, "purple": 195}

Answers = tuple[tuple[str, ...], tuple[str, ...]]


@dataclass(frozen=True)
class Pair:
    source: str
    pictures: tuple[Image.Image, Image.Image]
    things: tuple[str | None, str | None] = (None, None)
    """What is in front on each side."""
    turns: Mapping[str, Answers | None] = field(default_factory=dict)
    """For a question, the answers that are true before and after, or None if that is not known.

    The answer to any other question stays the same.
    """


def all_pairs(data: Path) -> Iterator[Pair]:
    for make in (pasted, relit, filmed, parked, turned, recoloured):
        yield from make(data, Random(make.__name__))


def pasted(data: Path, random: Random) -> Iterator[Pair]:
    """Labelled photos are set in front of cluttered scenes. One in six takes another's place."""
    sets = {name: [(path, term) for path in _files(data / name)] for name, term in OF_ONE_THING.items()}
    for (name, column), terms in LABELLED.items():
        rows = (row for row in read_labels(data, name) if row[column] in terms)
        sets[f"sets/{name}"] = [(data / "sets" / name / row["file"], terms[row[column]]) for row in rows]
    tiny = sorted((data / "audit/cifar10/train").glob("*/*"))
    sets["audit/cifar10"] = [(path, TINY.get(path.parent.name, path.parent.name)) for path in tiny]
    scenes = _scenes(data)
    for name, things in sets.items():
        for path, term in random.sample(things, 28 if name in OF_ONE_THING else 70):
            scene, side = photo(random.choice(scenes)).resize(SIZE), random.randrange(90, 320)
            centre = [random.randint(side // 2, length - side // 2) for length in SIZE]
            before, other = scene, None
            if random.random() < 1 / 6:
                other_path, other = random.choice(random.choice(list(sets.values())))
                before = _in_front(scene, photo(other_path), centre, side, random)
            after = _in_front(scene, photo(path), centre, side, random)
            yield Pair(name, _through_a_camera(before, after, random), (other, term))


def relit(data: Path, random: Random) -> Iterator[Pair]:
    """Only the light changes: drawn shadows and patches of sun, and real ones in parts of two still views."""
    for path in random.sample(_scenes(data), 120):
        scene, mask = photo(path).resize(SIZE), Image.new("L", SIZE)
        ImageDraw.Draw(mask).polygon([tuple(map(random.randrange, SIZE)) for _ in range(4)], 255)
        lit = ImageEnhance.Brightness(scene).enhance(random.choice((0.35, 0.5, 0.65, 1.5, 1.9)))
        after = Image.composite(lit, scene, mask.filter(ImageFilter.GaussianBlur(random.randrange(12))))
        yield Pair("drawn shadows", _through_a_camera(scene, after, random))
    for name in ("cameras/parking-empty", "sequences/rooftops"):
        for _ in range(60):
            before, after = map(photo, random.sample(_files(data / name), 2))
            share = random.choice((0.25, 0.4, 1))
            left, top = (random.uniform(0, 1 - share) for _ in range(2))
            box = tuple(np.multiply((left, top, left + share, top + share), 2 * before.size))
            yield Pair(name, (before.crop(box), after.crop(box)))


def filmed(data: Path, random: Random) -> Iterator[Pair]:
    """Frames from the middles of two spans of a video that follow one another."""
    seconds = [0, *(int(row["seconds"]) for row in read_labels(data, "room-people"))]
    room = [
        state % 2 for state, (start, end) in enumerate(itertools.pairwise(seconds)) for _ in range(start, end)
    ]
    lane = [int(row["state"] == "occupied") for row in read_labels(data, "lane-cars")]
    shelf = [("one", "two", "three").index(row["state"]) for row in read_labels(data, "shelf-bottles")]
    for name, term, counts, by_second in (
        ("cameras/room-people", "person", room, True),
        ("sequences/lane-cars", "car", lane, False),
        ("sequences/shelf-bottles", "bottle", shelf, False),
    ):
        spans = [list(span) for _, span in itertools.groupby(range(len(counts)), counts.__getitem__)]
        chosen = [
            sorted((random.choice(s[len(s) // 3 : 1 + 2 * len(s) // 3]) for s in two), key=counts.__getitem__)
            for two in itertools.pairwise(spans)
            for _ in range(4)
        ]
        wanted, frames = {place for two in chosen for place in two}, {}
        with closing(Video.open(data / f"{name}.mp4")) as video:
            for frame in video.frames():
                if (place := int(frame.time) if by_second else frame.number) in wanted - frames.keys():
                    frames[place] = frame.image()
        for fewer, more in chosen:
            yield Pair(name, (frames[fewer], frames[more]), (None, term))


def parked(data: Path, random: Random) -> Iterator[Pair]:
    """The first twenty spaces of the car park, as a car comes and as it stays or is changed for another."""
    rows = read_labels(data, "parking-lot")
    for number in range(1, 21):
        own = sorted((row for row in rows if row["space"] == str(number)), key=lambda row: row["file"])
        steps = [sorted(two, key=lambda row: row["state"]) for two in itertools.pairwise(own)]
        for old, count in (("empty", 4), ("occupied", 2)):
            fitting = [two for two in steps if [row["state"] for row in two] == [old, "occupied"]]
            for two in random.sample(fitting, min(count, len(fitting))):
                crops = (
                    region_of(row).crop(photo(data / "cameras/parking-lot" / row["file"])) for row in two
                )
                yield Pair("cameras/parking-lot", tuple(crops), (None if old == "empty" else "car", "car"))


def turned(data: Path, random: Random) -> Iterator[Pair]:
    """Conditions that turn, and for comparison ones that stay."""

    def drawn(source: str, olds: list[Path], news: list[Path], turns: dict, count: int) -> Iterator[Pair]:
        for _ in range(count):
            yield Pair(source, (photo(random.choice(olds)), photo(random.choice(news))), turns=turns)

    arena = read_labels(data, "arena")
    day, night = (
        [data / "cameras/arena" / r["file"] for r in arena if r["state"] == s] for s in ("day", "night")
    )
    yield from drawn("cameras/arena", day, night, {"time of day": (("in daylight",), ("at night",))}, 25)
    for same in (day, night):
        yield from drawn("cameras/arena", same, same, {}, 15)

    fog = {"weather": (("sunny", "overcast"), ("in fog",)), "time of day": None}
    for path in random.sample(_files(data / "sets/streets"), 40):
        scene = photo(path)
        depth = Image.linear_gradient("L").resize(scene.size).point(lambda level: 235 - level // 2)
        foggy = Image.composite(Image.new("RGB", scene.size, "#ccc"), scene, depth)
        yield Pair("drawn fog", (scene, foggy), turns=fog)

    spoilt = {"ripeness": (("unripe", "ripe", "fresh"), ("rotten", "bruised", "shrivelled", "dried"))}
    spoilt |= {"food colour": (("green", "yellow"), ("brown",))}
    bananas = read_labels(data, "bananas")
    for fruit in sorted({row["fruit"] for row in bananas}):
        days = [data / "sequences/bananas" / row["file"] for row in bananas if row["fruit"] == fruit]
        yield from drawn("sequences/bananas", days[:4], days[-2:], spoilt, 3)


def recoloured(data: Path, random: Random) -> Iterator[Pair]:
    """Strongly coloured cars and clothes, given one hue and then another."""
    for name in ("sets/cars", "sets/clothing"):
        planes = ((photo(path).convert("HSV").split()) for path in _files(data / name))
        vivid = (hsv for hsv in planes if (np.minimum(hsv[1], hsv[2]) > 120).mean() > 0.2)
        for hue, saturation, value in itertools.islice(vivid, 25):
            colours, paint = (
                random.sample(sorted(HUES), 2),
                saturation.point(lambda level: 255 * (level > 80)),
            )
            hues = (Image.composite(Image.new("L", hue.size, HUES[one]), hue, paint) for one in colours)
            pictures = tuple(Image.merge("HSV", (one, saturation, value)).convert("RGB") for one in hues)
            yield Pair(name, pictures, turns={"colour": ((colours[0],), (colours[1],))})


def _files(folder: Path) -> list[Path]:
    return sorted(folder.iterdir())


def _scenes(data: Path) -> list[Path]:
    return _files(data / "sets/coco")[:250] + _files(data / "sets/streets")


def _in_front(
    scene: Image.Image, thing: Image.Image, centre: list[int], side: int, random: Random
) -> Image.Image:
    thing = ImageOps.contain(thing, (side, side))
    mask = Image.new("L", thing.size)
    ImageDraw.Draw(mask).rounded_rectangle(
        (2, 2, thing.width - 3, thing.height - 3), min(thing.size) / 2.5, 255
    )
    mask = mask.filter(ImageFilter.GaussianBlur(random.choice((0, 1, 4))))
    (copy := scene.copy()).paste(thing, (centre[0] - thing.width // 2, centre[1] - thing.height // 2), mask)
    return copy


def _through_a_camera(
    before: Image.Image, after: Image.Image, random: Random
) -> tuple[Image.Image, Image.Image]:
    """Both pictures as a cheap camera might give them: small, compressed, and sometimes in infrared."""
    is_night, shrinking, quality = (
        random.random() < 0.2,
        random.choice((1, 1, 2, 3)),
        random.randrange(30, 90),
    )

    def seen(picture: Image.Image) -> Image.Image:
        (infrared(picture) if is_night else picture).reduce(shrinking).save(
            file := io.BytesIO(), "JPEG", quality=quality
        )
        return Image.open(file).convert("RGB")

    return seen(before), seen(after)
