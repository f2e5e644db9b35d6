"""Videos, animations and time-lapses that must play like their plain equivalents."""

from contextlib import closing
from datetime import datetime, timedelta

import av
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from eigenphrase.errors import InputError
from eigenphrase.media.timelapse import capture_time
from eigenphrase.media.video import Video
from eigenphrase.watching.sources import open_footage
from tests.media.hdr import encoded
from tests.media.test_decoding import PHOTO, difference

START = datetime(2024, 6, 28, 10)


def first_frame(path, planes, full_range=False, **tags):
    """Of a lossless 10-bit clip of the (luma, chroma, chroma) `planes`, which run from 0 and -0.5."""
    scale, offset = ((1023,) * 3, (0, 512, 512)) if full_range else ((876, 896, 896), (64, 512, 512))
    frame = av.VideoFrame(*PHOTO.size, "yuv444p10le")
    for plane, values, times, plus in zip(frame.planes, planes, scale, offset, strict=True):
        rows = np.frombuffer(plane, "<u2").reshape(PHOTO.height, -1)
        rows[:, : PHOTO.width] = np.rint(values * times + plus)
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", rate=1, width=96, height=64, pix_fmt="yuv444p10le")
        for name, value in {**tags, "color_range": 1 + full_range}.items():
            setattr(stream.codec_context, name, value)
        frame.colorspace, frame.color_range = tags["colorspace"], 1 + full_range
        container.mux([*stream.encode(frame), *stream.encode()])
    with closing(Video.open(path)) as video:
        return next(video.frames()).image()


@pytest.mark.parametrize(("transfer", "matrix"), [(16, 9), (18, 9), (18, 10)])
def test_hdr_video_looks_like_the_sdr_clip(transfer, matrix, tmp_path):
    signal = encoded(PHOTO, transfer)
    luma = signal @ [0.2627, 0.6780, 0.0593]
    planes = luma, (signal[..., 2] - luma) / 1.8814, (signal[..., 0] - luma) / 1.4746
    shown = first_frame(tmp_path / "a.mkv", planes, colorspace=matrix, color_primaries=9, color_trc=transfer)
    assert difference(shown, PHOTO) < 7


@pytest.mark.parametrize("full_range", [False, True])
def test_ycgco_video_keeps_its_colours(full_range, tmp_path):
    red, green, blue = np.asarray(PHOTO).transpose(2, 0, 1) / 255
    planes = green / 2 + (red + blue) / 4, green / 2 - (red + blue) / 4, (red - blue) / 2
    assert difference(first_frame(tmp_path / "a.mkv", planes, full_range, colorspace=8), PHOTO) < 2


def test_colours_that_cannot_be_converted_are_named(tmp_path):
    with pytest.raises(InputError, match="ICtCp"):
        first_frame(tmp_path / "a.mkv", np.zeros((3, 64, 96)), colorspace=14)


@pytest.mark.parametrize("ending", ["gif", "webp", "png", "avif", "tif"])
def test_an_animation_plays_at_its_own_times(ending, tmp_path):
    pictures = [PHOTO, ImageOps.invert(PHOTO), ImageOps.flip(PHOTO)]
    PHOTO.save(
        path := tmp_path / f"a.{ending}",
        save_all=True,
        append_images=pictures[1:],
        duration=[500, 2000, 3000],
    )
    with closing(open_footage(path)) as footage:
        frames = list(footage.frames())
    assert [frame.time for frame in frames] == pytest.approx([0, 1, 2] if ending == "tif" else [0, 0.5, 2.5])
    assert frames[-1].duration == pytest.approx(1 if ending == "tif" else 3)
    assert footage.broken is None
    assert all(difference(frame.image(), one) < 8 for frame, one in zip(frames, pictures, strict=True))
    with closing(Video.open(path)) as video:
        assert difference(next(video.frames_at([1.5])), pictures[1]) < 8


def played(folder, names, times=None):
    """The places in `names` in the order of playing, and the times of playing."""
    for place, name in enumerate(names):
        exif = Image.Exif()
        if times and times[place]:
            exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: f"{times[place]:%Y:%m:%d %H:%M:%S}"}
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (1, 1)).save(folder / name, exif=exif.tobytes())
    frames = list(open_footage(folder).frames())
    paths = [str(folder / name) for name in names]
    return [paths.index(frame.path) for frame in frames], [frame.time for frame in frames]


def every(minutes, count=8):
    return [START + timedelta(minutes=minutes * step) for step in range(count)]


@pytest.mark.parametrize(
    "names",
    [
        [f"IMG_{number % 9999 + 1:04}.JPG" for number in range(9995, 10003)],
        [f"{camera}{number}.jpg" for number in range(4) for camera in "ab"],
        [f"{number}.jpg" for number in range(8, 0, -1)],
        [f"{number}.jpg" for number in (5, 6, 7, 8, 1, 2, 3, 4)],
        [f"{word}.jpg" for word in ("one", "two", "three", "four", "five", "six", "seven", "eight")],
    ],
)
def test_exif_times_set_the_order_whatever_the_names(names, tmp_path):
    assert played(tmp_path, names, every(10)) == (list(range(8)), [600 * step for step in range(8)])


@pytest.mark.parametrize(
    ("pattern", "minutes"),
    [
        ("%d-%m-%Y.jpg", 1440),
        ("%m-%d-%Y.jpg", 1440 * 40),
        ("cam %d.%m.%Y %H.%M.jpg", 600),
        ("Shot %Y-%m-%d at %-I.%M.%S\u202f%p.jpg", 300),
        ("%m_%d_%Y_%I-%M%p.jpg", 600),
        ("%Y-%-m-%-d %-I%p.jpg", 300),
        ("%-d %B %Y.jpg", 1440),
        ("%b %-d, %Y, %H.%M.jpg", 1500),
        ("%d-%m-%Y/%H-%M.jpg", 600),
        ("%Y/%m/%d/%H.%M.%S.jpg", 600),
    ],
)
def test_dates_in_names_set_the_order(pattern, minutes, tmp_path):
    names = [moment.strftime(pattern) for moment in every(minutes)]
    assert played(tmp_path, names) == (list(range(8)), [60 * minutes * step for step in range(8)])


def test_dates_that_read_both_ways_are_taken_as_close_together_and_it_says_so(tmp_path, caplog):
    assert played(tmp_path, ["07-01-2024.jpg", "07-02-2024.jpg"]) == ([0, 1], [0, 86400])
    assert "read as month-day-year" in caplog.text
    assert capture_time("07-02-2024.jpg") is None


@pytest.mark.parametrize("step", [timedelta(hours=1), timedelta(days=9000)])
def test_a_clock_that_was_set_back_does_not_shuffle_numbered_frames(step, tmp_path):
    times = [moment - step * (place > 4) for place, moment in enumerate(every(10))]
    names = [f"IMG_{number}.jpg" for number in range(8)]
    assert played(tmp_path, names, times) == (list(range(8)), [600 * step for step in range(8)])


def test_a_photo_without_a_time_stays_with_its_neighbour(tmp_path):
    times = every(10, 6)
    times[4] = None
    assert played(tmp_path, [f"{name}.jpg" for name in "xyzabc"], times)[0] == list(range(6))


def test_a_frame_rate_that_would_overflow_the_times_is_refused(cli, tmp_path):
    PHOTO.save(tmp_path / "a.png")
    run = cli("watch", tmp_path, "--fps", "1e-320")
    assert (run.status, run.err.count("\n")) == (2, 1) and "frame rate" in run.err
