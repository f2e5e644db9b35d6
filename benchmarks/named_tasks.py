"""Pictures whose states are known, with the names that a user might give those states: apt, vague or odd."""

import csv
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from random import Random

from PIL import Image

import eigenphrase
from eigenphrase.media.video import Video

PICTURES_A_STATE = 16


@dataclass(frozen=True)
class Source:
    name: str
    pictures: list[list[Path | Image.Image]]
    """By state."""
    wordings: list[str]
    """The states' names in order, such as "open,closed", or "open,closed:door" with an object."""


def sources(data: Path) -> Iterator[Source]:
    random = Random(0)

    def some(pictures: list) -> list:
        return random.sample(pictures, min(PICTURES_A_STATE, len(pictures)))

    def labels(name: str) -> list[dict[str, str]]:
        with open(data / "labels" / f"{name}.csv", newline="") as file:
            return list(csv.DictReader(file))

    def folders(path: str, states: str) -> list[list[Path]]:
        return [some(sorted(data.glob(f"{path}/{state}/*"))) for state in states.split()]

    def listed(folder: str, table: str, column: str, states: str) -> list[list[Path]]:
        rows = labels(table)
        return [some([data / folder / r["file"] for r in rows if r[column] == s]) for s in states.split()]

    def frames(video: str, states: str) -> list[list[Image.Image]]:
        rows = labels(video)
        chosen = [some([int(row["frame"]) for row in rows if row["state"] == s]) for s in states.split()]
        with closing(Video.open(data / "sequences" / f"{video}.mp4")) as clip:
            kept = {f.number: f.image() for f in clip.frames() if any(f.number in ns for ns in chosen)}
        return [[kept[number] for number in numbers] for numbers in chosen]

    def crop(path: Path, region: list[str] | str) -> Image.Image:
        return eigenphrase.Region.parse(region).crop(Image.open(path).convert("RGB"))

    def spaces(state: str) -> list[Image.Image]:
        rows = some([row for row in labels("parking-lot") if row["state"] == state])
        return [crop(data / "cameras/parking-lot" / row["file"], [row[k] for k in "xywh"]) for row in rows]

    cars = "occupied,empty; busy,free; car,no car; a car on the road,an empty road; taken,vacant"
    doors = (
        "open,closed; open,closed:garage door; open,shut:door; an open garage,a closed garage; up,down:door"
    )
    garage = folders("cameras/garage-row/*", "open closed")
    faulty = "defective,good; bad,ok; broken,intact:{0}; a damaged {0},a perfect {0}"
    table = {
        "lane-cars": (frames("lane-cars", "occupied empty"), cars),
        "parking-lot": ([spaces("occupied"), spaces("empty")], f"{cars}; occupied,empty:parking space"),
        "shelf-bottles": (
            frames("shelf-bottles", "one two three"),
            "one bottle,two bottles,three bottles; low,medium,full:shelf; one,two,three",
        ),
        "garage-row": (garage, doors),
        "garage-row, the door": ([[crop(p, "545,165,100,140") for p in paths] for paths in garage], doors),
        "arena": (
            listed("cameras/arena", "arena", "state", "day night"),
            "day,night; light,dark; off,on:lights",
        ),
        "bananas": (
            listed("sequences/bananas", "bananas", "state", "under-ripe over-ripe"),
            "unripe,overripe; unripe,overripe:banana; green,brown; fresh,rotten; early,late",
        ),
        "eyes": (folders("more-states/eyes", "open closed"), "open,closed; open,closed:eye; awake,asleep"),
        "traffic-light": (
            folders("more-states/traffic-light", "green red yellow"),
            "green,red,yellow; green,red,yellow:traffic light; go,stop,wait",
        ),
        "weather": (
            folders("states/weather", "cloudy foggy rainy shine"),
            "cloudy,foggy,rainy,sunny; clouds,fog,rain,sun; overcast,misty,wet,clear:sky",
        ),
        "solar-panel, snow": (
            folders("states/solar-panel", "clean snow-covered"),
            "no snow,snow; clear,covered; clean,snowy:solar panel; working,blocked",
        ),
        "solar-panel, dust": (
            folders("states/solar-panel", "clean dusty"),
            "clean,dirty; clean,dusty:solar panel; fine,needs washing",
        ),
        "coffee-leaf-disease": (
            folders("states/coffee-leaf-disease", "healthy rust"),
            "healthy,sick; healthy,diseased:leaf; normal,rust",
        ),
        "cooking": (
            folders("states/cooking", "whole sliced grated"),
            "whole,sliced,grated; whole,sliced,grated:food",
        ),
        "solar-cell-el": (
            folders("states/solar-cell-el", "defective functional"),
            faulty.format("solar cell"),
        ),
        **{
            thing: (folders(f"inspection/{thing}", "defective good"), faulty.format(thing.replace("-", " ")))
            for thing in ("bottle", "pill", "cookie", "circuit-board")
        },
        "fire": (
            listed("wide/fire", "wide/fire", "label", "fire non_fire"),
            "fire,no fire; burning,safe; alarm,normal",
        ),
        "faces, glasses": (
            listed("sets/faces", "faces", "Eyeglasses", "1 0"),
            "glasses,no glasses; on,off:glasses; a face with glasses,a bare face",
        ),
        "faces, smiling": (
            listed("sets/faces", "faces", "Smiling", "1 0"),
            "smiling,serious; happy,neutral:face",
        ),
        "paintings": (
            listed("wide/paintings", "wide/paintings", "label", "dog horse"),
            "dog,horse; dog,no dog",
        ),
    }
    for name, (pictures, wordings) in table.items():
        yield Source(name, pictures, wordings.split("; "))
