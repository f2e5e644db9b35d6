import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageEnhance, ImageFilter

from eigenphrase.media.measurements import NAMES, decode_and_measure


def measured(source, at_least=None):
    return dict(zip(NAMES, decode_and_measure(source, at_least)[1].tolist(), strict=True))


def jpeg(image, **options):
    file = io.BytesIO()
    image.save(file, "JPEG", **options)
    return file.getvalue()


def grainy(image, deviation):
    noise = np.random.default_rng(0).normal(0, deviation, (image.height, image.width, 1))
    return Image.fromarray(np.clip(np.asarray(image) + noise, 0, 255).astype(np.uint8))


def stripes(rightwards, downwards):
    y, x = np.mgrid[:96, :96]
    return (127 + 100 * np.sin((rightwards * x + downwards * y) / 2)).astype(np.uint8)


@pytest.mark.parametrize(
    ("name", "lower"),
    [
        ("brightness", lambda image: ImageEnhance.Brightness(image).enhance(0.5)),
        ("contrast", lambda image: ImageEnhance.Contrast(image).enhance(0.5)),
        ("saturation", lambda image: ImageEnhance.Color(image).enhance(0.5)),
        ("sharpness", lambda image: image.filter(ImageFilter.GaussianBlur(image.width / 100))),
        ("peak_saturation", lambda image: image.convert("L")),
        ("entropy", lambda image: Image.new("L", image.size, 90)),
    ],
)
def test_an_edit_lowers_its_measurement(scenes, name, lower):
    assert measured(lower(scenes[0].image))[name] < 0.6 * measured(scenes[0].image)[name]


def test_sharpness_does_not_depend_on_contrast(scenes):
    faint = ImageEnhance.Contrast(scenes[0].image).enhance(0.3)
    assert measured(faint)["sharpness"] == pytest.approx(measured(scenes[0].image)["sharpness"], rel=0.05)


def test_planted_noise_and_colour_cast_come_back():
    found = measured(grainy(Image.new("RGB", (160, 160), (150, 140, 100)), 10))
    assert 255 * found["noise"] == pytest.approx(10, rel=0.15)
    assert (255 * found["warmth"], 255 * found["tint"]) == pytest.approx((50, 15), abs=1)


def test_stripes_give_their_direction():
    assert measured(stripes(1, 0))["verticality"] == pytest.approx(1)
    assert measured(stripes(0, 1))["verticality"] == pytest.approx(-1)
    assert measured(stripes(1, 1))["slant"] == pytest.approx(1, abs=0.01)
    assert measured(stripes(0.2, 0))["coarseness"] > 2 * measured(stripes(2, 0))["coarseness"]


def test_repeated_pixels_show(scenes):
    image = grainy(scenes[0].image, 10)
    enlarged = image.resize((32, 32)).resize((256, 256), Image.Resampling.NEAREST)
    assert measured(enlarged)["pixelation"] > 0.8 > 0.4 > measured(image)["pixelation"]


@pytest.mark.parametrize("quality", [30, 50, 75, 90, 100])
def test_jpeg_quality_is_read_from_the_file(scenes, quality):
    assert measured(jpeg(scenes[0].image, quality=quality))["jpeg_quality"] == quality
    assert np.isnan(measured(scenes[0].image)["jpeg_quality"])


@pytest.mark.parametrize("at_least", [32, 224, 384])
def test_a_big_photo_measures_the_same_decoded_small(scenes, at_least):
    exif = Image.Exif()
    exif[274] = 6
    file = jpeg(grainy(scenes[0].image.resize((2000, 1500)), 40), quality=90, exif=exif)
    whole, small = measured(file), measured(file, at_least)
    assert (small["width"], small["height"]) == (1500, 2000)
    assert small["noise"] == pytest.approx(whole["noise"], abs=0.5 / 255)
    assert small == pytest.approx(whole, rel=0.06, abs=0.02)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from([1, 2, 256]))
def test_any_picture_is_measured(width, height, levels):
    found = measured(np.random.default_rng(0).integers(0, levels, (height, width, 3), dtype=np.uint8))
    assert (found["width"], found["height"]) == (width, height)
    assert 0 <= found["brightness"] <= 1
    assert not np.isinf(list(found.values())).any()


@pytest.mark.parametrize(
    ("colour", "hue"),
    [
        ("red", "red"),
        ("saddlebrown", "orange"),
        ("gold", "yellow"),
        ("darkgreen", "green"),
        ("navy", "blue"),
        ("hotpink", "purple"),
        ("mistyrose", None),
        ("grey", None),
    ],
)
def test_a_patch_of_colour_gives_its_area(colour, hue):
    image = Image.new("RGB", (96, 96), "white")
    image.paste(colour, (0, 0, 48, 48))
    areas = {name: value for name, value in measured(image).items() if name.endswith("_area") and value}
    assert areas == ({f"{hue}_area": pytest.approx(0.25)} if hue else {})


def test_layout_follows_a_grainy_light_patch():
    def with_patch_at(left, top):
        image = Image.new("RGB", (120, 120))
        image.paste(grainy(Image.new("RGB", (40, 40), "silver"), 20), (left, top))
        return measured(image)

    corner, opposite, middle = with_patch_at(0, 0), with_patch_at(80, 80), with_patch_at(40, 40)
    for name in ("top_light", "left_light", "top_detail", "left_detail"):
        assert corner[name] > 0.2 and opposite[name] < -0.2 and abs(middle[name]) < 0.05
    assert middle["centre_light"] > 0.3 > 0 > corner["centre_light"]
    assert middle["symmetry"] > 0.99 > 0 > corner["symmetry"]
    assert middle["emptiness"] == pytest.approx(1 - 32 / 144)  # 16 cells of grain, and 16 with its edge
