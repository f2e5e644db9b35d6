"""CPU time to decode one 12-megapixel photo for the model, and to measure pixels, beside other libraries.

    python -m benchmarks.decoding PHOTO

PHOTO is enlarged to 4032 x 3024 and given grain. pyvips is timed too if it is installed.
"""

import argparse
import importlib.util
import io
import time
from collections.abc import Callable

import numpy as np
import pillow_heif
from PIL import Image

from benchmarks.measuring import print_table
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.media.decoding import decode
from eigenphrase.media.measurements import measure


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    """The least CPU time of five runs, over all threads."""
    times = []
    for _ in range(5):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return 1000 * min(times)


def with_pillow(file: bytes) -> None:
    Image.open(io.BytesIO(file)).thumbnail((448, 448), reducing_gap=1)


def with_pyvips(file: bytes) -> None:
    import pyvips

    pyvips.cache_set_max(0)
    pyvips.Image.thumbnail_buffer(file, 448).numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo")
    photo = decode(parser.parse_args().photo)
    grain = np.random.default_rng(0).integers(-3, 4, (3024, 4032, 1), dtype=np.int16)
    large = Image.fromarray((np.asarray(photo.resize((4032, 3024))) + grain).clip(0, 255).astype(np.uint8))

    encoder = load_encoder()
    batch = [encoder.prepare(photo)] * encoder.batch_size
    encoding = milliseconds(encoder.encode_images, batch) / len(batch)
    print(f"encoding one photo: {encoding:.1f} ms\n")

    def decoding(name: str, **options: object) -> list[str]:
        large.save(buffer := io.BytesIO(), name, **options)
        file = buffer.getvalue()
        ours = milliseconds(decode, file, encoder.image_size)
        has_pyvips = name != "HEIF" and importlib.util.find_spec("pyvips")  # its wheel has no HEVC decoder
        pyvips = f"{milliseconds(with_pyvips, file):.0f}" if has_pyvips else ""
        return [
            name,
            f"{len(file) / 1e6:.1f}",
            f"{ours:.0f}",
            f"{milliseconds(with_pillow, file):.0f}",
            pyvips,
        ]

    pillow_heif.register_heif_opener()
    print_table(
        ["12 megapixels", "MB", "eigenphrase, ms", "Pillow, ms", "pyvips, ms"],
        [
            decoding("JPEG", quality=90),
            decoding("HEIF", quality=50, tile_size=512, enc_params={"preset": "ultrafast"}),
            decoding("PNG", compress_level=3),
        ],
    )
    costs = {size: milliseconds(measure, photo.resize(size)) for size in ((272, 204), (504, 378), (640, 480))}
    print_table(
        ["Decoded size", "Measuring, ms", "Of encoding"],
        [[f"{w} x {h}", f"{cost:.2f}", f"{cost / encoding:.1%}"] for (w, h), cost in costs.items()],
    )


if __name__ == "__main__":
    main()
