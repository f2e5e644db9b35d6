"""Files that a plain `Image.open` misreads or refuses. Each must look like the picture it was made from."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pydicom
import pytest
import tifffile
from PIL import ExifTags, Image, PngImagePlugin
from pydicom import uid

from eigenphrase.errors import UnreadablePhoto
from eigenphrase.media.decoding import decode, read
from eigenphrase.media.formats import looks_like_picture
from eigenphrase.media.readers import heic, jpeg_xl
from tests.media.hdr import encoded
from tests.media.test_decoding import GREY, HOUSE, LEVELS, PHOTO, difference, orientation, saved

RGB = np.asarray(PHOTO) / 255
EIGHT = np.asarray(PHOTO)


def bits(values, depth):
    return np.rint(values * (2**depth - 1)).astype(np.uint16)


def tiff(array, **options):
    tifffile.imwrite(file := io.BytesIO(), array, **options)
    return file.getvalue()


def with_chunk(png, kind, content):
    chunk = struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
    return png[:33] + chunk + png[33:]


def gdal(*names):
    items = (
        f'<Item name="DESCRIPTION" sample="{n}" role="description">{x}</Item>' for n, x in enumerate(names)
    )
    return [(42112, "s", 0, f"<GDALMetadata>{''.join(items)}</GDALMetadata>")]


@pytest.mark.parametrize("depth", [10, 12, 14, 16])
@pytest.mark.parametrize(
    "write",
    [
        tiff,
        lambda a: tiff(np.moveaxis(a, 2, 0), photometric="rgb", planarconfig="separate", byteorder=">"),
        lambda a: tiff(a, compression="lzw", predictor=True, tile=(32, 32), bigtiff=True),
        imagecodecs.png_encode,
        lambda a: imagecodecs.png_encode(np.dstack([a, np.full_like(a[..., 0], 65535)])),
        imagecodecs.jpeg2k_encode,
        lambda a: b"P6 96 64 65535\n" + a.astype(">u2").tobytes(),
    ],
)
def test_deep_colour_in_a_16_bit_file(depth, write):
    assert difference(decode(write(bits(RGB, depth))), PHOTO) < 1


@pytest.mark.parametrize(
    "write",
    [
        lambda: tiff(RGB, photometric="rgb"),
        lambda: tiff(RGB.astype("f2"), photometric="rgb", compression="zstd"),
        lambda: tiff(EIGHT, compression="jpeg", compressionargs={"level": 98}, subsampling=(1, 1)),
        lambda: saved(PHOTO.convert("CMYK"), "TIFF"),
        lambda: saved(PHOTO.convert("YCbCr"), "TIFF", compression="tiff_lzw"),
        lambda: saved(PHOTO.quantize(), "TIFF"),
        lambda: tiff(bits(np.dstack([RGB, LEVELS, LEVELS]), 12), photometric=1, planarconfig="contig"),
        lambda: tiff(bits(np.dstack([RGB, LEVELS, LEVELS]), 12)),
        lambda: tiff(np.dstack([EIGHT, GREY]), photometric="rgb", extrasamples=["unspecified"]),
        lambda: tiff(
            bits(np.stack([LEVELS, *RGB.transpose(2, 0, 1)[::-1]]), 12),
            photometric=1,
            planarconfig="separate",
            extratags=gdal("Coastal", "Blue", "Green", "Red"),
        ),
        lambda: tiff(bits(RGB, 12).transpose(2, 0, 1), imagej=True, metadata={"axes": "CYX"}),
        lambda: tiff(np.stack([EIGHT, 0 * EIGHT]).transpose(3, 0, 1, 2), ome=True, metadata={"axes": "CZYX"}),
        lambda: tiff(np.rot90(bits(RGB, 12)), extratags=[(274, "H", 1, 6)]),
    ],
)
def test_tiffs_of_every_layout(write):
    assert difference(decode(write()), PHOTO) < 2


def test_a_pyramid_is_read_at_the_smallest_level_that_will_do():
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(np.asarray(HOUSE.resize((256, 256))), subifds=2, tile=(32, 32))
        for side in (128, 64):
            writer.write(np.full((side, side, 3), side, np.uint8), subfiletype=1, tile=(32, 32))
    small = read(file.getvalue(), at_least=64)
    assert (small.image.getpixel((0, 0)), small.full_size) == ((128, 128, 128), (256, 256))


@pytest.mark.parametrize("extra", ["assocalpha", "unassalpha"])
def test_a_half_transparent_tiff_lies_over_white(extra):
    colour = EIGHT // 2 if extra == "assocalpha" else EIGHT
    file = tiff(np.dstack([colour, np.full_like(GREY, 128)]), photometric="rgb", extrasamples=[extra])
    assert difference(decode(file), Image.fromarray(EIGHT // 2 + 127)) < 1


@pytest.mark.parametrize(
    ("mark", "kind", "declared"),
    [
        (-9999, "f4", True),
        (-9999, "f4", False),
        (-32768, "i2", False),
        (65535, "u2", True),
        (1e20, "f4", True),
    ],
)
def test_missing_pixels_are_black_and_leave_the_rest_alone(mark, kind, declared):
    values, expected = (LEVELS * 1023).astype(kind), np.array(GREY)
    values[:, :9], expected[:, :9] = mark, 0
    file = tiff(values, extratags=[(42113, "s", 0, str(mark))] * declared)
    assert difference(decode(file), Image.fromarray(expected)) < 1


@pytest.mark.parametrize(
    ("values", "hot"),
    [(bits(LEVELS, 10), 65535), (bits(RGB, 12), 40000), (LEVELS.copy(), 1e6), (bits(LEVELS, 8) + 29000, 0)],
)
def test_a_few_hot_or_dead_pixels_do_not_set_the_scale(values, hot):
    values[3, :5] = hot
    assert difference(decode(values), PHOTO if values.ndim == 3 else GREY) < 1


def test_small_real_highlights_are_not_taken_for_hot_pixels():
    night = (LEVELS * 40).astype(np.uint8)
    night[0, :20] = np.linspace(40, 255, 20)
    assert difference(decode(night * np.uint16(257)), Image.fromarray(night)) == 0


@pytest.mark.parametrize("values", [255 - np.asarray(GREY), bits(1 - LEVELS, 16), bits(1 - LEVELS, 12)])
def test_white_is_zero_is_no_negative(values):
    assert difference(decode(tiff(values, photometric="miniswhite")), GREY) < 1


@pytest.mark.parametrize(
    ("kind", "options"), [("TIFF", {"compression": "group4"}), ("TIFF", {}), ("PNG", {})]
)
def test_black_and_white_scans(kind, options):
    assert difference(decode(saved(scan := GREY.convert("1"), kind, **options)), scan) == 0


@pytest.mark.parametrize("depth", [2, 4])
def test_a_png_with_few_bits(depth):
    few = PHOTO.quantize(2**depth)
    assert difference(decode(saved(few, "PNG", bits=depth)), few) == 0


def adobe_rgb():
    profile = imagecodecs.cms_profile("adobergb")
    return imagecodecs.cms_transform(
        EIGHT, imagecodecs.cms_profile("srgb"), profile, colorspace="rgb", outcolorspace="rgb"
    ), profile


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_a_colour_profile_is_applied(kind):
    pixels, profile = adobe_rgb()
    options = {} if kind == "TIFF" else {"quality": 95}
    file, plain = (
        saved(Image.fromarray(pixels), kind, icc_profile=profile, **options),
        saved(PHOTO, kind, **options),
    )
    assert difference(decode(file), decode(plain)) < 3 < 4 < difference(Image.fromarray(pixels), PHOTO)
    assert decode(decode(file)) == decode(file)


def test_a_profile_is_applied_to_deep_files_and_to_images_in_memory():
    pixels, profile = adobe_rgb()
    assert difference(decode(tiff(pixels * np.uint16(257), iccprofile=profile)), PHOTO) < 1
    opened = Image.open(
        io.BytesIO(saved(Image.fromarray(pixels).convert("RGBA"), "PNG", icc_profile=profile))
    )
    assert difference(decode(opened), PHOTO) < 1


def test_a_camera_set_to_adobe_rgb_says_so_only_in_its_exif():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 65535, ExifTags.IFD.Interop: {1: "R03"}}
    assert difference(decode(saved(Image.fromarray(adobe_rgb()[0]), "PNG", exif=exif.tobytes())), PHOTO) < 2


def test_a_grey_profile_is_applied():
    linear = imagecodecs.cms_profile("gray", gamma=1.0)
    file = saved(Image.new("L", (8, 8), 55), "PNG", icc_profile=linear)
    assert decode(file).getpixel((0, 0)) == pytest.approx((128,) * 3, abs=1)


def test_cmyk_is_converted_by_its_profile():
    # An ICC profile for a press whose inks, whatever their mix, print a neutral grey of lightness 50.
    identity, ramp = struct.pack(">9i", *(65536 * np.eye(3, dtype=int)).ravel()), bytes(range(256))
    table = b"mft1\0\0\0\0\4\3\2\0" + identity + ramp * 4 + bytes([128] * 3 * 15 + [0, 128, 128]) + ramp * 3
    header = struct.pack(">I4xI4s4s4s12x4s", 144 + len(table), 0x2100000, b"prtr", b"CMYK", b"Lab ", b"acsp")
    profile = header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
    file = saved(Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG", icc_profile=profile)
    assert decode(file).getpixel((0, 0)) == pytest.approx((119,) * 3, abs=3)


@pytest.mark.parametrize(
    "profile", [b"nonsense", imagecodecs.cms_profile("gray", gamma=1.0), imagecodecs.cms_profile("srgb")]
)
def test_a_damaged_unfitting_or_srgb_profile_changes_nothing(profile):
    assert difference(decode(saved(PHOTO, "PNG", icc_profile=profile)), PHOTO) == 0


@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_photos_look_like_their_sdr_original(transfer):
    signal = encoded(PHOTO, transfer)
    eight = Image.fromarray(np.rint(255 * signal).astype(np.uint8))
    for file in (
        with_chunk(imagecodecs.png_encode(bits(signal, 16)), b"cICP", bytes([9, transfer, 0, 1])),
        saved(eight, "HEIF", quality=95, chroma=444, color_primaries=9, transfer_characteristics=transfer),
        imagecodecs.avif_encode(bits(signal, 10), 95, bitspersample=10, primaries=9, transfer=transfer),
    ):
        assert difference(decode(file), PHOTO) < 7 < 15 < difference(eight, PHOTO)


@pytest.mark.parametrize("compressed", [False, True])
def test_large_metadata_does_not_lose_a_png(compressed, capfd):
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("XML:com.adobe.xmp", "<a/>" * 3_000_000, zip=compressed)
    assert difference(decode(saved(PHOTO, "PNG", pnginfo=notes)), PHOTO) == 0
    assert capfd.readouterr().err == ""


def test_a_png_that_lacks_only_its_end_is_read():
    assert difference(decode(saved(PHOTO, "PNG")[:-12]), PHOTO) == 0


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_is_read_without_its_end_marker_but_not_without_its_pixels(options):
    file = saved(HOUSE, "JPEG", **options)
    assert decode(file[:-2]) == decode(file)
    for share in (0.5, 0.7, 0.9):
        for at_least in (None, 20):
            with pytest.raises(UnreadablePhoto, match="truncated"):
                decode(file[: int(share * len(file))], at_least)


@pytest.mark.parametrize("shape", [(8, 8), (64, 96), (300, 7), (9, 600)])
@pytest.mark.parametrize("container", [False, True])
def test_the_size_of_a_jpeg_xl_is_known_before_it_is_decoded(shape, container):
    file = imagecodecs.jpegxl_encode(np.zeros(shape, np.uint8), usecontainer=container)
    assert jpeg_xl._size(file) == shape[::-1]


@pytest.mark.parametrize("turn", range(1, 9))
@pytest.mark.parametrize("tile", [0, 128])
def test_a_large_heic_decoded_small_is_the_same_picture(turn, tile):
    options = {"exif": orientation(turn), "tile_size": tile, "enc_params": {"preset": "ultrafast"}}
    file = saved(HOUSE.resize((360, 232)), "HEIF", **options)
    expected = pillow_heif.open_heif(file).to_pillow().reduce(4)
    assert difference(heic._reduced(file, 4), expected) < 3
    assert difference(decode(file, at_least=36), expected) < 3


@pytest.mark.parametrize("name", ["a.CR2", "a.dng", "a.svg", "a.exr", "a.nii.gz"])
def test_a_picture_that_is_not_read_has_a_reason(name, tmp_path):
    (tmp_path / name).write_bytes(saved(PHOTO, "TIFF"))
    assert looks_like_picture(name) and not looks_like_picture("notes.txt")
    with pytest.raises(UnreadablePhoto, match="not read: export it"):
        decode(tmp_path / name)


def dicom(values, photometric="MONOCHROME2", codec=None, syntax=None, **fields):
    data = pydicom.Dataset()
    data.SOPClassUID, data.SOPInstanceUID = uid.SecondaryCaptureImageStorage, "1.2.3"
    data.set_pixel_data(values, photometric, 8 * values.itemsize)
    data.update(fields)
    if codec:
        data.PixelData = pydicom.encaps.encapsulate([bytes(codec(values.view("u2")))])
        data.file_meta.TransferSyntaxUID = syntax
    data.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


def nested(**fields):
    (item := pydicom.Dataset()).update(fields)
    return [item]


# A CT slice: the picture lies in the soft-tissue window, -160 to 240, and air and bone lie far outside it.
UNITS = np.where(LEVELS == 0, -1000, np.where(LEVELS == 1, 2000, LEVELS * 400 - 160)).astype(np.int16)
WINDOW = {"WindowCenter": [40, 500], "WindowWidth": [400, 2000]}
RESCALE = {"RescaleSlope": 0.5, "RescaleIntercept": -1024}
STORED = (2 * (UNITS + 1024)).astype(np.uint16)


@pytest.mark.parametrize(
    "write",
    [
        lambda: dicom(UNITS, **WINDOW),
        lambda: dicom(STORED, **WINDOW, **RESCALE),
        lambda: dicom(80 - UNITS, "MONOCHROME1", WindowCenter=40, WindowWidth=400),
        lambda: dicom(bits(LEVELS, 9) + 3000),
        lambda: dicom(
            np.stack([STORED, 0 * STORED]),
            SharedFunctionalGroupsSequence=nested(PixelValueTransformationSequence=nested(**RESCALE)),
            PerFrameFunctionalGroupsSequence=nested(FrameVOILUTSequence=nested(**WINDOW)),
        ),
        lambda: dicom(
            255 - np.asarray(GREY),
            VOILUTSequence=nested(
                LUTDescriptor=[256, 0, 16], LUTData=bits(np.linspace(1, 0, 256), 16).tobytes()
            ),
        ),
        lambda: dicom(UNITS, codec=imagecodecs.jpegls_encode, syntax=uid.JPEGLSLossless, **WINDOW),
        lambda: dicom(UNITS, codec=imagecodecs.ljpeg_encode, syntax=uid.JPEGLossless, **WINDOW),
        lambda: dicom(UNITS, codec=imagecodecs.jpeg2k_encode, syntax=uid.JPEG2000Lossless, **WINDOW),
    ],
)
def test_dicom_is_windowed_as_the_file_says(write):
    assert difference(decode(write()), GREY) < 1.5


def test_dicom_in_colour_with_a_sigmoid_window_and_with_no_picture():
    assert difference(decode(dicom(EIGHT, "RGB")), PHOTO) == 0
    soft = decode(dicom(np.array([[-60, 40, 140]], "i2"), VOILUTFunction="SIGMOID", **WINDOW))
    assert np.asarray(soft)[0, :, 0].tolist() == [69, 128, 186]
    with pytest.raises(UnreadablePhoto, match="holds no picture"):
        decode(dicom(UNITS).partition(b"\x28\0\2\0")[0])
