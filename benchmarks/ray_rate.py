"""How fast `embed --ray local` encodes, and what that means for 100 million photos.

python -m benchmarks.ray_rate PHOTOS [--photos N] [--model NAME]

Two sizes of job are timed, so that the cluster's start can be told apart from its rate.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measuring import EIGENPHRASE, measure, print_table
from eigenphrase.collection.finding import find_photos
from eigenphrase.parallel import cores

_FEW = 32
_BIG_JOB = 100_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--photos", type=int, default=480)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    paths = [str(Path(path).absolute()) for path in find_photos(arguments.folder)[: arguments.photos]]
    if len(paths) < 2 * _FEW:
        parser.error(f"give at least {2 * _FEW} photos")

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def seconds(count: int, output: str, *options: str) -> float:
            (listing := scratch / "photos.txt").write_text("\n".join(paths[:count]), encoding="utf-8")
            command = ["embed", listing, "-o", scratch / output, "--device", "cpu", *options]
            command += ["--model", arguments.model] if arguments.model else []
            return measure(*EIGENPHRASE, *command, env={"EIGENPHRASE_CACHE": scratch / "cache"}).seconds

        seconds(1, "warm-up.parquet")  # builds the model; Ray's workers read no vectors from the cache
        few = seconds(_FEW, "few.parquet", "--ray", "local")
        many = seconds(len(paths), "many.parquet", "--ray", "local")
        alone = seconds(len(paths), "alone.parquet")
        stored = sum(file.stat().st_size for file in (scratch / "many.parquet").iterdir()) / len(paths)

    rate = (len(paths) - _FEW) / (many - few)
    core_hours = _BIG_JOB / (rate / cores()) / 3600
    print_table(
        [f"Measured on {len(paths)} photos and {cores()} cores", ""],
        [
            ("`embed`, whole process", f"{len(paths) / alone:.1f} photos/s"),
            ("`embed --ray local`, whole process", f"{len(paths) / many:.1f} photos/s"),
            ("Ray's start and stop", f"{few - _FEW / rate:.0f} s"),
            ("Ray once started", f"{rate / cores():.1f} photos/s a core"),
        ],
    )
    print_table(
        ["Estimate for 100 million photos", ""],
        [
            ("work", f"{core_hours:,.0f} core-hours"),
            *((f"on {count:,} cores", f"{core_hours / count:,.1f} hours") for count in (64, 1024)),
            ("shards", f"{stored * _BIG_JOB / 1e9:,.0f} GB"),
        ],
    )


if __name__ == "__main__":
    main()
