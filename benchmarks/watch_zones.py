"""The 40 spaces of a car park as zones of one model: python -m benchmarks.watch_zones DATA

DATA holds cameras/parking-lot and labels/. The states are learnt from 20 spaces a state of the first two
days, and `watch` follows the frames of the other days with no hold. Unknown counts as wrong.
"""

import json
import sys
import tempfile
from pathlib import Path
from random import Random

from PIL import Image

import eigenphrase
from benchmarks.measuring import EIGENPHRASE, measure, print_table
from benchmarks.watch import read_labels
from eigenphrase.watching.config import Camera, Config, Zone, write_config

EXAMPLES, TAUGHT_DAYS = 20, 2


def region_of(row: dict[str, str]) -> eigenphrase.Region:
    return eigenphrase.Region.parse([row[key] for key in "xywh"])


def main(data: Path, scratch: Path) -> None:
    rows, folder = read_labels(data, "parking-lot"), data.resolve() / "cameras" / "parking-lot"
    days = sorted({row["file"][:10] for row in rows})[:TAUGHT_DAYS]
    for state in ("empty", "occupied"):
        taught = [row for row in rows if row["file"][:10] in days and row["state"] == state]
        (scratch / "examples" / state).mkdir(parents=True)
        for number, row in enumerate(Random(0).sample(taught, EXAMPLES)):
            region_of(row).crop(Image.open(folder / row["file"])).save(
                scratch / f"examples/{state}/{number}.png"
            )
    measure(*EIGENPHRASE, "learn", scratch / "examples", "-o", scratch / "space.states")

    truth = {(row["file"], row["space"]): row["state"] for row in rows if row["file"][:10] not in days}
    files = sorted({file for file, _ in truth})
    (scratch / "frames.txt").write_text("\n".join(str(folder / file) for file in files))
    zones = {row["space"]: Zone(row["space"], "space.states", str(region_of(row))) for row in rows}
    write_config(Config((Camera("frames.txt", tuple(zones.values()), hold=0),)), scratch / "lot.toml")
    run = measure(*EIGENPHRASE, "watch", "--config", scratch / "lot.toml", "--json")

    said = {}
    for event in map(json.loads, run.output.splitlines()):
        said |= {(file, event["zone"]): event["to"] for file in files[event["frame"] :]}
    right = sum(said[key] == state for key, state in truth.items())
    unknown = sum(said[key] == "unknown" for key in truth)
    shares = (f"{count / len(truth):.1%}" for count in (right, unknown, len(truth) - right - unknown))
    header = ["Zones", "Frames", "Right", "Unknown", "Wrong", "Peak memory"]
    print_table(header, [[len(zones), len(files), *shares, f"{run.peak_gb:.2f} GB"]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
