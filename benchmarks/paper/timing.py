"""How long each method takes from photos: the default measured whole, the others as counted work × rates."""

import contextlib
import os
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

import eigenphrase
from benchmarks.measuring import EIGENPHRASE, measure, print_table
from benchmarks.paper.methods import DEFAULT, PAPER, Found, write_captions
from eigenphrase.api.paper import PaperOptions
from eigenphrase.encoders.captioners import load_captioner
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.encoders.onnx import checkpoint
from eigenphrase.encoders.pipeline import encode_photos, encode_texts
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.encoders.torch.encoder import TorchEncoder
from eigenphrase.encoders.torch.families import family_of
from eigenphrase.files import built_folder

_PHOTOS, _TEXTS, _HEAD_PHOTOS = 24, 64, 4


def estimate(folder: Path, photos: Embeddings, found: Mapping[str, Found], options: PaperOptions) -> None:
    """Loading the models counts against the default alone."""
    default = _default_seconds(folder, photos)
    work = {
        method: one.work + Counter(photos=len(photos)) for method, one in found.items() if method != DEFAULT
    }
    if PAPER in work:
        work[f"{PAPER}, every photo averaged"] = work[PAPER] | Counter({"head photos": len(photos)})
    with _empty_cache():
        shared = _language_rates(photos, options)
        stock, own = (_encoder_rates(encoder, photos) | shared for encoder in (_stock(), load_encoder()))

    def row(method: str) -> tuple[object, ...]:
        done = work[method]
        fast, slow = (sum(count * rates[unit] for unit, count in done.items()) for rates in (own, stock))
        counts = (f"{done[unit]:,}" for unit in ("texts", "head photos"))
        return f"{method} (estimate)", *counts, f"{fast:,.0f}", f"{slow:,.0f}", f"{slow / default:.1f}x"

    print(f"Seconds for {len(photos)} photos from an empty cache\n")
    header = (
        "Method",
        "Texts",
        "Photos through the head",
        "Seconds",
        "On stock encoders",
        "Stock over default",
    )
    print_table(header, [(f"{DEFAULT} (measured)", "", 0, f"{default:.0f}", "", ""), *map(row, work)])
    rates = ((unit, f"{1 / own[unit]:.3g}", f"{1 / stock[unit]:.3g}") for unit in stock)
    print_table(("Work", "A second", "On stock encoders"), rates)


def measure_whole(folder: Path, photos: Embeddings, options: PaperOptions) -> None:
    """Nothing estimated. With every photo averaged, this takes most of an hour on two cores."""
    default = _default_seconds(folder, photos)

    def row(method: str, chosen: PaperOptions) -> tuple[str, str, str]:
        with _empty_cache():
            seconds = _seconds(
                lambda: eigenphrase.describe(
                    folder, sample=len(photos), model=_stock(), method="paper", paper=chosen
                )
            )
        return f"{method}, on stock encoders", f"{seconds:,.0f}", f"{seconds / default:.1f}x"

    every = replace(options, photos_averaged=len(photos))
    rows = [
        (DEFAULT, f"{default:.0f}", ""),
        row(PAPER, options),
        row(f"{PAPER}, every photo averaged", every),
    ]
    print_table(("Method", "Seconds", "Over default"), rows)


def _default_seconds(folder: Path, photos: Embeddings) -> float:
    with _empty_cache():
        return measure(*EIGENPHRASE, "describe", folder, "--sample", len(photos)).seconds


def _stock() -> Encoder:
    """transformers on PyTorch in fp32, batch 8, all cores."""
    family = family_of({"model_type": "siglip"}, checkpoint.DEFAULT.name)
    return TorchEncoder(checkpoint.DEFAULT, None, "", family, "cpu", "fp32")


def _encoder_rates(encoder: Encoder, photos: Embeddings) -> dict[str, float]:
    """Seconds a photo and a text, once the model is loaded."""
    first, *sources = (photos.source(row) for row in range(min(len(photos), _PHOTOS + 1)))
    encode_photos([first], encoder)
    encode_texts(["a text"], encoder)
    return {
        "photos": _seconds(lambda: encode_photos(sources, encoder)) / len(sources),
        "texts": _seconds(lambda: encode_texts([f"text {n}" for n in range(_TEXTS)], encoder)) / _TEXTS,
    }


def _language_rates(photos: Embeddings, options: PaperOptions) -> dict[str, float]:
    """Seconds a unit of the caption head's and GPT-2's work. They always run on stock PyTorch."""
    from benchmarks.paper.gpt2 import load_gpt2

    head, writer, gpt2 = (
        load_captioner(options.captioner),
        load_captioner("smolvlm"),
        load_gpt2(options.prompt),
    )
    first, *sources = (photos.source(row) for row in range(_HEAD_PHOTOS + 1))
    head.next_words(head.represent([first])[0], options.prompt, 1)
    rates = {"head photos": _seconds(lambda: head.represent(sources)) / len(sources)}
    image, tokens = np.mean(head.represent(sources), axis=0), options.later_candidates
    rates["head tokens"] = (
        _seconds(lambda: head.next_words(image, f"{options.prompt} white", tokens)) / tokens
    )
    images = writer.represent(sources)
    writer.model  # noqa: B018 - load it off the clock
    rates["captions"] = _seconds(lambda: write_captions(writer, images, options.prompt)) / len(images)

    random = np.random.default_rng(0)
    for way in (gpt2.magic, gpt2.zerocap):

        def write(way=way):  # noise stands in for the text encoder, whose work is counted apart
            way(np.ones(1), lambda phrases: random.normal(size=(len(phrases), 1)))

        write()
        rates[f"{way.__name__} phrases"] = _seconds(write)
    return rates


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@contextlib.contextmanager
def _empty_cache() -> Iterator[None]:
    """A cache that holds the backbone's graphs and no vector."""
    graphs = built_folder() / "models"
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, EIGENPHRASE_CACHE=folder):
        shutil.copytree(graphs, built_folder() / "models")
        yield
