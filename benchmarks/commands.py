"""Time and peak memory of every command and Python verb, as whole processes, on the photos under PHOTOS.

Warm: photos and words are in the cache. Cold: only the model's graphs are. A cold command is a cold `embed`
plus a warm command plus its words, so above --cold-up-to only `embed` is run cold. The second table runs
from `embed` files of made-up size: the real vectors over and over, each with its own noise.
"""

import argparse
import random
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

import eigenphrase
from benchmarks.measuring import EIGENPHRASE, Cost, forget_vectors, measure, print_table
from eigenphrase.arrays import Matrix, unit
from eigenphrase.collection.finding import find_photos
from eigenphrase.report.spreadsheet import write_csv


class NoisyCopies:
    """Rows made on demand, so that writing a million takes no memory."""

    def __init__(self, real: Matrix, rows: int, seed: int) -> None:
        self.shape, self._real, self._rng = (rows, real.shape[1]), real, np.random.default_rng(seed)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Matrix:
        drawn = self._real[self._rng.integers(len(self._real), size=len(range(*rows.indices(len(self)))))]
        return unit(drawn + 0.012 * self._rng.standard_normal(drawn.shape, np.float32))


def enlarge(source: str, rows: int, target: str, seed: int) -> None:
    real = eigenphrase.embed(source)
    names = [f"photos/{seed}/{row:08}.jpg" for row in range(rows)]
    vectors, columns = (
        NoisyCopies(real.vectors[:], rows, seed),
        {"loss": np.random.default_rng(0).random(rows)},
    )
    eigenphrase.embed(eigenphrase.Embeddings(names, vectors, real.backbone, rows, columns=columns), target)


def packed(photos: list[str], work: Path) -> tuple[str, str]:
    """The photos as a tar file, and as a Parquet table that holds their bytes."""
    tar, table = str(work / "photos.tar"), str(work / "photos.parquet")
    with tarfile.open(tar, "w") as archive:
        for number, photo in enumerate(photos):
            archive.add(photo, f"{number}{Path(photo).suffix}")
    cells = [{"bytes": Path(photo).read_bytes(), "path": Path(photo).name} for photo in photos]
    pyarrow.parquet.write_table(pa.table({"image": cells}), table, row_group_size=100)
    return tar, table


def jobs(photos: list[str], work: Path) -> dict[str, tuple[list[object], str]]:
    """Each job's arguments on the command line and in Python. Its first word is the verb.

    A photo's state is its folder's name."""
    listing, a, b, states, frames = (
        str(work / name) for name in ("all.csv", "a.csv", "b.csv", "f.states", f"frames{len(photos)}")
    )
    for path, part in ((listing, photos), (a, photos[::2]), (b, photos[1::2])):
        write_csv(path, ["path", "state"], ([photo, Path(photo).parent.name] for photo in part))
    Path(frames).mkdir()
    for number, photo in enumerate(sorted(photos)):
        Path(frames, f"{number}{Path(photo).suffix}").symlink_to(photo)
    vectors, (tar, table) = str(work / "all.npz"), packed(photos, work)
    zones = [f"{name}={states}@{left},0,16,32" for name, left in (("left", 0), ("right", 16))]
    detail = len(photos) <= 1000  # detail encodes each photo again, at the cost of one more cold embed
    plain = [] if detail else ["--no-detail"]
    return {
        "embed": ([listing, "-o", vectors], f"embed({listing!r}, {vectors!r})"),
        "describe": ([listing, "--sample", "all"], f"describe({listing!r}, sample='all')"),
        "describe photos.tar": ([tar, "--sample", "all"], f"describe({tar!r}, sample='all')"),
        "describe photos.parquet": ([table, "--sample", "all"], f"describe({table!r}, sample='all')"),
        "find": ([listing, "a bicycle"], f"find({listing!r}, 'a bicycle')"),
        "audit": ([listing, "--label", "state"], f"audit({listing!r}, label='state')"),
        "explain": ([listing, "--by", "state"], f"explain({listing!r}, 'state')"),
        "cluster": ([listing], f"cluster({listing!r})"),
        "compare": ([a, b], f"compare({a!r}, {b!r})"),
        "learn": ([listing, "-o", states, *plain], f"learn({listing!r}, {states!r}, {detail=})"),
        "classify": ([states, listing], f"classify({states!r}, {listing!r})"),
        "watch": (
            [frames, "--states", "indoors,outdoors"],
            f"watch({frames!r}, states=['indoors', 'outdoors']).timeline()",
        ),
        "watch --zone": (
            [frames, *(f"--zone={zone}" for zone in zones)],
            f"watch({frames!r}, zones={zones}).timeline()",
        ),
    }


def shown(cost: Cost | None) -> str:
    return f"{cost.seconds:.1f} s, {cost.peak_gb:.2f} GB" if cost else "–"


def from_photos(photos: list[str], work: Path, cold_up_to: int) -> Iterator[list[str]]:
    cache = {"EIGENPHRASE_CACHE": work / "cache"}
    for job, (arguments, call) in jobs(photos, work).items():
        verb = job.split()[0]
        small, command, cold = len(photos) <= cold_up_to, [*EIGENPHRASE, verb, *arguments], [None, None]
        program = [sys.executable, "-c", f"import eigenphrase; eigenphrase.{call}"]
        if verb == "watch" and not small:  # frames are never cached, and unrelated photos are never skipped
            continue
        for place, run in enumerate([command, program] if small else [command] * (verb == "embed")):
            forget_vectors(work / "cache")
            cold[place] = measure(*run, env=cache)
        if not any(cold):
            measure(*command, env=cache)
        warm = [measure(*run, env=cache) for run in (command, program)]
        yield [f"{len(photos):,}", f"`{job}`", *map(shown, [*cold, *warm])]


def from_files(rows: int, work: Path) -> list[str]:
    whole, a, b = (work / f"{name}.npz" for name in ("whole", "a", "b"))
    for seed, (path, size) in enumerate([(whole, rows), (a, rows // 2), (b, rows // 2)]):
        call = f"enlarge({str(work / 'all.npz')!r}, {size}, {str(path)!r}, {seed})"
        measure(sys.executable, "-c", f"from benchmarks.commands import enlarge; {call}")
    commands = [
        ["describe", whole, "--sample", "all"],
        ["compare", a, b],
        ["cluster", whole],
        ["classify", work / "f.states", whole],
        ["find", whole, "a bicycle"],
        ["explain", whole, "--by", "loss"],
    ]
    cache = {"EIGENPHRASE_CACHE": work / "cache"}
    return [f"{rows:,}", *(shown(measure(*EIGENPHRASE, *command, env=cache)) for command in commands)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos")
    parser.add_argument("--sizes", type=int, nargs="+", default=[50, 2000])
    parser.add_argument("--cold-up-to", type=int, default=50)
    parser.add_argument("--stored", type=int, nargs="*", default=[100_000, 1_000_000])
    arguments = parser.parse_args()
    photos = [str(Path(photo).absolute()) for photo in find_photos(arguments.photos)]
    random.Random(0).shuffle(photos)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        measure(*EIGENPHRASE, "demo", env={"EIGENPHRASE_CACHE": work / "cache"})
        print(f"--help: {min(measure(*EIGENPHRASE, '--help').seconds for _ in range(5)):.2f} s\n")
        print_table(
            ["Photos", "Verb", "Cold, command", "Cold, Python", "Warm, command", "Warm, Python"],
            (
                row
                for size in arguments.sizes
                for row in from_photos(photos[:size], work, arguments.cold_up_to)
            ),
        )
        print_table(
            [
                "Stored photos",
                "`describe --sample all`",
                "`compare` (half a side)",
                "`cluster`",
                "`classify`",
                "`find`",
                "`explain`",
            ],
            (from_files(rows, work) for rows in arguments.stored),
        )


if __name__ == "__main__":
    main()
