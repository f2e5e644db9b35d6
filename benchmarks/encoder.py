"""The default encoder beside stock set-ups, on a seeded sample of the photos under PHOTOS.

Then `describe` on the same photos in units of stock's time a photo, and `embed` on 12-megapixel copies.
Needs the torch extra; OpenVINO's row needs the openvino package.
"""

import argparse
import importlib.util
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image

from benchmarks.measuring import EIGENPHRASE, Cost, forget_vectors, measure, print_table
from eigenphrase.collection.finding import find_photos

QUIET = {"ORT_DISABLE_TELEMETRY": 1, "TRANSFORMERS_VERBOSITY": "error"}
TIMED_EMBED = """
import sys, time, numpy, eigenphrase
from PIL import Image
model = eigenphrase.Model(precision=sys.argv[3])
eigenphrase.embed(Image.new("RGB", (9, 9)), model=model)
start = time.perf_counter()
found = eigenphrase.embed(sys.argv[1], model=model)
print(time.perf_counter() - start)
numpy.save(sys.argv[2], found.vectors)
"""


def ours(folder: Path, work: Path, precision: str = "auto") -> Cost:
    cache = {"EIGENPHRASE_CACHE": forget_vectors(work / "cache")}
    return measure(sys.executable, "-c", TIMED_EMBED, folder, work / "vectors.npy", precision, env=cache)


def stock(setup: str, folder: Path, work: Path) -> Cost:
    return measure(sys.executable, "-m", "benchmarks.stock", setup, folder, work / "vectors.npy", env=QUIET)


def setups(folder: Path, work: Path, peers: bool) -> Iterator[tuple[str, Cost]]:
    yield "stock: PyTorch fp32", stock("pytorch", folder, work)
    yield "**eigenphrase**", ours(folder, work)
    if peers:
        yield "eigenphrase, `--precision fp32`", ours(folder, work, "fp32")
        yield "PyTorch bf16", stock("pytorch_bf16", folder, work)
        stock("export", folder, work)
        yield "ONNX Runtime fp32", stock("onnxruntime", folder, work)
        if importlib.util.find_spec("openvino"):
            yield "OpenVINO, its defaults", stock("openvino", folder, work)


def twelve_megapixels(photos: list[str], folder: Path, suffix: str, count: int) -> Path:
    """Enlarged photos with sensor-like noise, which is what makes a real one costly to decode."""
    pillow_heif.register_heif_opener()
    folder.mkdir()
    noise = np.random.default_rng(0).integers(0, 12, (3000, 4000, 1), np.uint8)
    heic = {"quality": 40, "enc_params": {"preset": "ultrafast"}}
    options = {"jpg": {"quality": 90}, "png": {"compress_level": 1}, "heic": heic}[suffix]
    for number, photo in enumerate(photos[:4]):
        pixels = np.asarray(Image.open(photo).convert("RGB").resize((4000, 3000))).clip(max=243) + noise
        Image.fromarray(pixels).save(first := folder / f"{number}.{suffix}", **options)
        for copy in range(1, count // 4):  # a trailer makes each copy new to the cache
            trailer = (12).to_bytes(4) + b"free" + copy.to_bytes(4)
            (folder / f"{number}-{copy}.{suffix}").write_bytes(first.read_bytes() + trailer)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos")
    parser.add_argument("--count", type=int, default=240)
    parser.add_argument("--themed", nargs="*", default=[], help="folders to time describe on")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    count, photos = arguments.count, random.Random(0).sample(find_photos(arguments.photos), arguments.count)
    with tempfile.TemporaryDirectory() as scratch:
        work, folder = Path(scratch), Path(scratch, "photos")
        folder.mkdir()
        for number, photo in enumerate(photos):
            shutil.copy(photo, folder / f"{number}{Path(photo).suffix}")
        cache = {"EIGENPHRASE_CACHE": work / "cache"}
        first = measure(*EIGENPHRASE, "demo", env=cache)
        print(f"First demo, which builds the graphs: {first.seconds:.0f} s, {first.peak_gb:.2f} GB\n")
        if not arguments.no_peers:
            ours(Path(photos[0]), work, "fp32")

        runs = [
            (name, cost, np.load(work / "vectors.npy"))
            for name, cost in setups(folder, work, not arguments.no_peers)
        ]
        (_, base, exact), (_, default, _), *_ = runs
        a_photo = float(base.output) / count
        print_table(
            [
                f"{count} photos",
                "Photos/s",
                "× stock",
                "× stock, whole process",
                "Cosine, mean (min)",
                "Peak memory",
            ],
            (
                [
                    name,
                    f"{count / float(cost.output):.1f}",
                    f"{float(base.output) / float(cost.output):.2f}",
                    f"{base.seconds / cost.seconds:.2f}",
                    f"{(cosine := (vectors * exact).sum(axis=1)).mean():.4f} ({cosine.min():.3f})",
                    f"{cost.peak_gb:.2f} GB",
                ]
                for name, cost, vectors in runs
            ),
        )

        def described(themed: str) -> list[str]:
            measure(*EIGENPHRASE, "embed", themed, "-o", work / "set.npz")
            forget_vectors(work / "cache")
            new = measure(*EIGENPHRASE, "describe", work / "set.npz", env=cache)
            measure(*EIGENPHRASE, "describe", themed)
            again = measure(*EIGENPHRASE, "describe", themed)
            times = (f"{cost.seconds:.1f} s = {cost.seconds / a_photo:.1f} photos" for cost in (new, again))
            return [Path(themed).name, *times, f"{new.peak_gb:.2f} GB"]

        print_table(
            ["`describe`, photos cached", "New theme", "Again", "Peak memory"],
            map(described, arguments.themed),
        )

        def large(suffix: str, many: int) -> list[str]:
            cost = ours(twelve_megapixels(photos, work / suffix, suffix, many), work)
            rate = many / float(cost.output)
            return [
                suffix,
                f"{rate:.1f}",
                f"{rate * float(default.output) / count:.0%}",
                f"{cost.peak_gb:.2f} GB",
            ]

        print_table(
            ["12 megapixels", "Photos/s", "Of the small-photo rate", "Peak memory"],
            [large("jpg", 48), large("heic", 16), large("png", 16)],
        )


if __name__ == "__main__":
    main()
