"""The real SigLIP 2 against what transformers gave: see scripts/reference_outputs.py."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from eigenphrase.encoders.hub import DEFAULT, WEIGHTS, download_default
from eigenphrase.encoders.loading import Model, load_encoder
from eigenphrase.encoders.onnx.runtime import OnnxEncoder

REFERENCE = np.load(Path(__file__).parent / "stored" / "transformers-outputs.npz")


def encode(tower, precision):
    encoder = OnnxEncoder(DEFAULT, None, precision)
    if tower == "text":
        return encoder.encode_texts(REFERENCE["texts"].tolist())
    return encoder.encode_images([encoder.prepare(Image.fromarray(one)) for one in REFERENCE["pictures"]])


@pytest.mark.parametrize("tower", ["image", "text"])
def test_fp32_gives_what_transformers_gives(tower, monkeypatch):
    monkeypatch.setattr(
        "eigenphrase.encoders.onnx.runtime.cached_bytes", lambda name, build: build()
    )  # 350 MB
    np.testing.assert_allclose(encode(tower, "fp32"), REFERENCE[tower], atol=2e-5)


@pytest.mark.parametrize(("tower", "least"), [("image", 0.97), ("text", 0.99)])
def test_int8_stays_close_to_transformers(tower, least):
    cosines = encode(tower, "int8") @ REFERENCE[tower].T
    assert cosines.diagonal().min() >= least
    assert cosines.argmax(axis=1).tolist() == list(range(len(cosines)))


def test_the_check_of_the_cpu_passes_the_default_model():
    assert load_encoder(Model(device="cpu")).precision == "int8"


def page_of_text(size):
    sentence = "the harbour bus leaves at noon and calls by every farm on its way to our old mill"
    random, page = np.random.default_rng(size), Image.new("RGB", (448, 448), "white")
    lines = "\n".join(" ".join(random.permutation(sentence.split())) for _ in range(40))
    ImageDraw.Draw(page).text((10, 10), lines, "black", ImageFont.load_default(size))
    return page


def doodle(seed):
    """A thin line on a plain ground, where rounding can pass for a texture."""
    paper = Image.new("RGB", (448, 448), "white")
    ImageDraw.Draw(paper).line(np.random.default_rng(seed).integers(150, 300, 12).tolist(), "black", 4)
    return paper


def far_lamp(seed):
    """A few pixels of a camera's frame, which the model sees much enlarged."""
    scene, colour = Image.new("RGB", (64, 128), "lightgrey"), ("red", "gold", "cyan")[seed]
    ImageDraw.Draw(scene).rounded_rectangle((12, 8, 52, 120), 8, "#303038")
    ImageDraw.Draw(scene).circle((32, 28 + 36 * seed), 14, colour)
    return scene.reduce(5)


def test_int8_sees_text_plain_grounds_and_tiny_photos_as_fp32_does(monkeypatch):
    fast, exact = (OnnxEncoder(DEFAULT, None, precision) for precision in ("int8", "fp32"))
    pictures = [*map(page_of_text, (11, 20, 36)), *map(doodle, range(3)), *map(far_lamp, range(3))]
    pixels = [fast.prepare(picture) for picture in pictures]
    vectors = fast.encode_images(pixels)
    monkeypatch.setattr("eigenphrase.encoders.onnx.runtime.cached_bytes", lambda name, build: build())
    by_kind = np.vecdot(vectors, exact.encode_images(pixels)).reshape(3, 3)
    assert by_kind[0].min() > 0.99
    assert by_kind.mean(axis=1).min() > 0.99
    assert by_kind.min() > 0.98


def test_the_fingerprint_is_the_digest_under_which_the_weights_were_published():
    weights = download_default() / WEIGHTS
    if not weights.is_symlink():
        pytest.skip("this file system's model cache does not name files by their digests")
    assert weights.resolve().name == DEFAULT.fingerprint


def test_the_default_model_is_one_backbone_on_either_back_end(monkeypatch):
    monkeypatch.setattr("eigenphrase.encoders.loading.has_torch", lambda: True)
    on_cpu, on_gpu = (load_encoder(Model(None, device, "fp32")) for device in ("cpu", "cuda"))
    assert type(on_cpu) is not type(on_gpu)
    assert on_cpu.backbone == on_gpu.backbone == DEFAULT
    assert on_cpu.key != on_gpu.key
