import functools
import io
import os
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import ExifTags, Image, ImageOps

from eigenphrase.demo import draw_house
from eigenphrase.errors import UnreadablePhoto
from eigenphrase.media.decoding import decode, thumbnail

seeded = settings(derandomize=True, deadline=None, database=None)
KINDS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "HEIF", "AVIF", "PPM", "JPEG2000", "TGA", "QOI", "JXL"]
HOUSE = draw_house("red", night=False, snow=False, seed=0)
PHOTO = HOUSE.resize((96, 64))
GREY = ImageOps.autocontrast(PHOTO.convert("L"))
LEVELS = np.asarray(GREY).astype(np.float64) / 255


def saved(image, kind, **options):
    file = io.BytesIO()
    if kind == "HEIF":
        pillow_heif.from_pillow(image).save(file, **options)
    elif kind == "JXL":
        file.write(imagecodecs.jpegxl_encode(np.asarray(image), **options))
    else:
        image.save(file, kind, **options)
    return file.getvalue()


@functools.cache
def photo_as(kind):
    return saved(PHOTO, kind)


def difference(image, expected):
    assert (image.mode, image.size) == ("RGB", expected.size)
    return np.abs(np.asarray(image, float) - np.asarray(expected.convert("RGB"), float)).mean()


def orientation(value):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = value
    return exif.tobytes()


@pytest.mark.parametrize("kind", KINDS)
def test_every_format_is_read_whatever_the_file_is_called(kind, tmp_path):
    (tmp_path / "é.jpg").write_bytes(photo_as(kind))
    assert difference(decode(str(tmp_path / "é.jpg")), PHOTO) < 8


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_a_sideways_photo_is_turned_upright_exactly_once(kind):
    file = saved(PHOTO.transpose(Image.Transpose.ROTATE_90), kind, exif=orientation(6))
    assert difference(decode(file), PHOTO) < 8
    assert decode(decode(file)) == decode(file)


@pytest.mark.parametrize("value", range(1, 9))
def test_every_orientation_agrees_with_pillow(value):
    file = saved(PHOTO, "PNG", exif=orientation(value))
    assert difference(decode(file), ImageOps.exif_transpose(Image.open(io.BytesIO(file)))) == 0


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("exif", [b"Exif\0\0nonsense", orientation(6)[:18]])
def test_corrupt_exif_does_not_lose_the_photo(kind, exif):
    assert difference(decode(saved(PHOTO, kind, exif=exif)), PHOTO) < 8


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("P", "PNG"), ("LAB", "TIFF"), ("RGBA", "PNG")])
def test_other_colour_modes_keep_their_colours(mode, kind):
    assert difference(decode(saved(PHOTO.convert(mode), kind)), PHOTO) < 15


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "L", "RGB"])
def test_transparent_pixels_are_white(mode):
    options = {} if "A" in mode else {"transparency": (0, 0, 0) if mode == "RGB" else 0}
    assert np.all(np.asarray(decode(saved(Image.new(mode, (4, 4)), "PNG", **options))) == 255)


@pytest.mark.parametrize(
    "values",
    [
        (LEVELS * 4095).astype(np.uint16),
        (LEVELS * 65535).astype(np.uint16),
        (LEVELS * 65535).astype(">u2"),
        (LEVELS * 600 + 29000).astype(np.uint16),
        (LEVELS * 4000 - 1000).astype(np.int32),
        (LEVELS * 1e9).astype(np.int32),
        LEVELS.astype(np.float32),
        (LEVELS * 255).astype(np.float32),
        np.where(LEVELS == 0, np.nan, LEVELS).astype(np.float32),
        np.where(LEVELS == 0, -3.4e38, LEVELS).astype(np.float32),
    ],
    ids=["12", "16", "big-endian", "thermal", "signed", "32", "float", "float-255", "nan", "no-data"],
)
def test_deep_grey_looks_like_its_8_bit_original(values):
    assert difference(decode(values), GREY) < 1
    assert difference(decode(saved(Image.fromarray(values), "TIFF")), GREY) < 1


def test_arrays_of_every_usual_shape_and_type_agree():
    rgb = np.asarray(PHOTO)
    rgba = np.asarray(PHOTO.convert("RGBA"))
    for array in (rgb, rgba, rgb / 255, rgba / 255, rgb * 1.0, rgb.astype(int), rgba * np.uint16(257)):
        assert difference(decode(array), PHOTO) == 0
    assert difference(decode(LEVELS[..., None]), GREY) == 0
    assert np.asarray(decode(np.array([[True, False]])))[0, :, 0].tolist() == [255, 0]


def test_an_undecoded_datasets_cell_is_read():
    assert difference(decode({"bytes": photo_as("PNG"), "path": "gone.png"}), PHOTO) == 0


@pytest.mark.parametrize("kind", ["GIF", "TIFF", "WEBP", "PNG", "MPO"])
def test_a_file_of_several_frames_gives_the_first(kind):
    file = saved(PHOTO, kind, save_all=True, append_images=[ImageOps.invert(PHOTO)])
    assert difference(decode(file), PHOTO) < 8


def test_the_callers_image_is_left_as_it_was():
    image = Image.open(io.BytesIO(saved(PHOTO, "JPEG", exif=orientation(6))))
    with ThreadPoolExecutor(2) as pool:
        assert {small.size for small in pool.map(lambda _: decode(image, 8), range(8))} == {(13, 20)}
    assert (image.size, image.getexif()[ExifTags.Base.Orientation]) == (PHOTO.size, 6)
    assert decode(PHOTO) is not PHOTO


@pytest.mark.parametrize("kind", ["JPEG", "MPO", "BMP"])
def test_a_big_photo_decoded_small_resizes_to_nearly_the_same_pixels(kind):
    frames = {"save_all": True, "append_images": [PHOTO]} if kind == "MPO" else {}
    file = saved(HOUSE.resize((2001, 1499)), kind, **frames)
    small = decode(file, at_least=224)
    assert 336 <= min(small.size) < 672
    assert difference(small.resize((224, 224)), decode(file).resize((224, 224))) < 2


def test_a_small_photo_is_not_reduced():
    assert decode(photo_as("JPEG"), at_least=224) == decode(photo_as("JPEG"))


def test_a_heic_preview_is_used_only_when_it_is_big_enough():
    file = saved(HOUSE, "HEIF", thumbnails=[96])
    assert decode(file, at_least=60).size == (96, 96)
    assert decode(file, at_least=80).size == (128, 128)


@pytest.mark.parametrize("kind", KINDS)
def test_a_truncated_file_is_refused(kind):
    with pytest.raises(UnreadablePhoto, match="truncated or damaged"):
        decode(photo_as(kind)[: len(photo_as(kind)) * 2 // 3])


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (b"", "empty file"),
        (b"<html>404</html>", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "not an image"),
        ("no/such/photo.jpg", "no such file"),
        (os.curdir, "a folder"),
        (np.zeros((3, 8, 8)), r"shape \(3, 8, 8\)"),
        (np.zeros((0, 8)), "no pixels"),
        (np.full((2, 2), np.nan), "finite"),
        (None, "not NoneType"),
    ],
)
def test_unreadable_input_gives_its_reason(source, reason):
    with pytest.raises(UnreadablePhoto, match=reason):
        decode(source)


@pytest.mark.skipif(os.name != "posix", reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    with pytest.raises(UnreadablePhoto, match="not a regular file"):
        decode(tmp_path / "pipe.jpg")


def test_a_photo_over_the_limit_is_refused_from_its_header():
    png = photo_as("PNG")
    header = b"IHDR" + struct.pack(">II", 20000, 20000) + png[24:29]
    with pytest.raises(UnreadablePhoto, match=r"20000 x 20000 .* 300 megapixels"):
        decode(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "HEIF", "AVIF", "WEBP"])
def test_pillows_own_lower_limit_neither_applies_nor_changes(kind, monkeypatch):
    file = photo_as(kind)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert decode(file).size == PHOTO.size
    assert Image.MAX_IMAGE_PIXELS == 100


def test_a_thumbnail_is_small_upright_and_free_of_metadata():
    file = saved(PHOTO, "JPEG", exif=orientation(6), icc_profile=b"profile", xmp=b"<place>home</place>")
    small = Image.open(io.BytesIO(thumbnail(file, 48)))
    assert (small.format, small.size) == ("WEBP", (32, 48))
    assert not {"exif", "icc_profile", "xmp"} & set(small.info)


@pytest.mark.filterwarnings("ignore::UserWarning")
@seeded
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF", "HEIF"]), st.floats(0.1, 1), st.binary(max_size=8))
def test_a_damaged_file_gives_a_photo_or_a_one_line_reason(kind, where, damage):
    file = photo_as(kind)
    start = int(where * len(file))
    try:
        assert decode(file[:start] + damage + file[start + 8 :]).mode == "RGB"
    except UnreadablePhoto as error:
        assert len(str(error).splitlines()) == 1


@pytest.mark.filterwarnings("error")
@seeded
@given(
    arrays.arrays(st.sampled_from(["u2", "i2", "i4", "u8"]), (1, 6))
    | arrays.arrays("f4", (1, 6), elements=st.floats(-(2.0**60), 2.0**60, width=32))
)
def test_rescaling_never_makes_a_brighter_pixel_darker(values):
    levels = np.asarray(decode(np.sort(values)))[0, :, 0].tolist()
    assert levels == sorted(levels)
