import shutil
import wave
from contextlib import closing
from datetime import datetime, timedelta

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from eigenphrase import InputError, learn, watch
from eigenphrase.api.video_examples import examples_from_video
from eigenphrase.errors import UnreadablePhoto
from eigenphrase.media.addresses import find_address
from eigenphrase.media.clock import clock, parse_seconds
from eigenphrase.media.decoding import decode
from eigenphrase.media.region import Region
from eigenphrase.media.timelapse import capture_time, elapsed
from eigenphrase.watching.sources import open_footage
from tests.watch.clips import Eyes, door, pictures, story, stranger, write_folder, write_video

DOOR_STORY = [(0, "closed"), (33, "open"), (71, "closed")]
DOOR = pictures(("closed", 3.3), ("open", 3.8), ("closed", 2.9))
FORMATS = [("mp4", "libx264"), ("mkv", "libx264"), ("ts", "libx264"), ("avi", "mpeg4"), ("webm", "libvpx")]
NOON = datetime(2024, 6, 20, 12)


def alike(a, b):
    return a.size == b.size and np.abs(np.asarray(a, float) - np.asarray(b)).mean() < 8


@pytest.mark.parametrize(("ending", "codec"), [*FORMATS, ("h264", "libx264")])
def test_every_container_gives_the_same_events(tmp_path, learned, ending, codec):
    path = write_video(tmp_path / f"12:30 Tür.{ending}", DOOR, codec=codec)
    timeline = watch(path, learned=learned).timeline()
    assert story(timeline.events) == DOOR_STORY
    assert [event.time for event in timeline.events] == pytest.approx([0, 3.3, 7.1])
    assert (timeline.frames, timeline.broken) == (100, None)


def test_a_variable_frame_rate_gives_true_times(tmp_path, learned):
    times = [*np.arange(0, 3, 0.05), *np.arange(3, 13, 0.5)]
    frames = [door("closed" if time < 8 else "open") for time in times]
    timeline = watch(write_video(tmp_path / "phone.mp4", frames, times), learned=learned).timeline()
    assert (timeline.events[1].frame, timeline.events[1].time, timeline.broken) == (70, 8, None)


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_phone_video_is_turned_upright(tmp_path, rotation, mirrored):
    upright = door("ajar")
    stored = upright.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else upright
    frames = [stored.rotate(-rotation, expand=True)] * 3
    path = write_video(tmp_path / "phone.mov", frames, rotation=rotation, hflip=mirrored)
    with closing(open_footage(path)) as video:
        assert [alike(frame.image(), upright) for frame in video.frames()] == [True] * 3
    assert alike(decode(examples_from_video(path, ["ajar=0.1"])["ajar"][0]), upright)


@pytest.mark.parametrize(("ending", "codec"), [one for one in FORMATS if one[0] != "ts"])
def test_a_cut_off_video_gives_the_events_so_far_and_says_where(tmp_path, learned, caplog, ending, codec):
    noise = np.random.default_rng(0).integers(0, 30, (len(DOOR), 64, 96, 3))
    frames = [
        Image.fromarray(np.uint8(np.clip(image - grain, 0, 255)))
        for image, grain in zip(DOOR, noise, strict=True)
    ]
    options = {"movflags": "faststart"} if ending == "mp4" else {}
    path = write_video(tmp_path / f"cut.{ending}", frames, codec=codec, **options)
    path.write_bytes(path.read_bytes()[: round(0.72 * path.stat().st_size)])
    timeline = watch(path, learned=learned).timeline()
    assert story(timeline.events) == DOOR_STORY[:2]
    assert (
        f"breaks off at {clock(timeline.duration)} of 0:10.0, after frame {timeline.frames - 1}"
        in caplog.text
    )
    assert timeline.broken in caplog.text


def test_what_is_no_video_is_refused_by_name(tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "nothing").mkdir()
    with wave.open(str(tmp_path / "sound.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    for name in ("notes.mp4", "empty.mp4", "sound.wav", "missing.mp4", "nothing"):
        with pytest.raises(InputError, match=name):
            watch(tmp_path / name, model=Eyes())


def test_frames_are_read_in_natural_order_and_a_broken_one_is_skipped(tmp_path, learned, caplog):
    folder = write_folder(tmp_path, pictures(("closed", 9), ("open", 4), rate=1))
    (folder / "frame3.png").write_text("broken")
    _, opening = watch(folder, learned=learned)
    assert (opening.frame, opening.time, opening.path) == (9, 9, str(folder / "frame9.png"))
    assert "frame3.png" in caplog.text


@pytest.mark.parametrize("ending", ["jpg", "png", "webp"])
def test_a_time_lapse_is_timed_by_its_exif(tmp_path, learned, ending):
    states = ["closed", "closed", "open", "closed", "closed", "open", "open"]
    for number, state in enumerate(states):
        exif = Image.Exif()
        stamp = f"{NOON + timedelta(hours=number**2):%Y:%m:%d %H:%M:%S}"
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = stamp
        door(state).save(tmp_path / f"IMG_{number}.{ending}", exif=exif.tobytes())
    _, opening = watch(tmp_path, learned=learned)
    assert (opening.frame, opening.time, opening.taken) == (5, 25 * 3600, NOON + timedelta(hours=25))
    assert len(list(watch(tmp_path, learned=learned, hold="12h"))) == 1


@pytest.mark.parametrize(
    "name",
    ["2024-06-20_12-00.jpg", "IMG_20240620_120000.jpg", "cam1 2024-06-20T12:00:00.png", "20240620120000.jpg"],
)
def test_a_capture_time_is_read_from_the_name(name):
    assert capture_time(name) == NOON


def test_frames_named_after_their_video_are_counted_and_not_timed(tmp_path, learned):
    write_folder(tmp_path, pictures(("closed", 3), ("open", 3), rate=1), "VID_20240620_120000_{:04}.png")
    _, opening = watch(tmp_path, learned=learned)
    assert (opening.time, opening.taken) == (3, None)
    assert [event.time for event in watch(tmp_path, learned=learned, fps=0.1)] == [0, 30]


def test_a_burst_is_timed_to_the_fraction_of_a_second(tmp_path):
    exif = Image.Exif()
    tags = {ExifTags.Base.DateTimeOriginal: "2024:06:20 12:00:00", ExifTags.Base.SubsecTimeOriginal: "25 "}
    exif.get_ifd(ExifTags.IFD.Exif).update(tags)
    door("open").save(tmp_path / "a.jpg", exif=exif.tobytes())
    pillow_heif.from_pillow(door("open")).save(tmp_path / "a.heic", exif=exif.tobytes())
    assert {capture_time(str(path)) for path in tmp_path.iterdir()} == {NOON + timedelta(seconds=0.25)}


@pytest.mark.parametrize("name", ["frame0001.jpg", "20241399.jpg", "1718884800.jpg", "DSC_2024.jpg"])
def test_a_mere_number_is_no_capture_time(name):
    assert capture_time(name) is None


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        ([0, 0, 1, 1, 2, 2], [0, 0.5, 1, 1.5, 2, 2.5]),
        ([None, 10, None, 30, 40], [0, 10, 20, 30, 40]),
        ([0, 60, 120, -3420, -3360, -3300], [0, 60, 120, 180, 240, 300]),
        ([5, 5, 5], None),
        ([30, 20, 10, 0], None),
        ([0, None, None, None, 9], None),
        ([], None),
    ],
)
def test_odd_capture_times_still_run_forwards(seconds, expected):
    assert elapsed([None if s is None else NOON + timedelta(seconds=s) for s in seconds]) == expected


def test_a_generator_that_reuses_its_buffer_is_watched_as_it_runs(learned):
    made = []

    def camera():
        buffer = np.empty((64, 96, 3), np.uint8)
        for image in DOOR:
            buffer[:] = image
            made.append(image)
            yield buffer

    events = watch(camera(), learned=learned, fps=10)
    assert story([next(events), next(events)]) == DOOR_STORY[:2]
    assert len(made) < 33 + 21


def test_a_stack_of_arrays_is_footage_and_one_picture_is_not(learned):
    assert story(watch(np.stack(DOOR), learned=learned, fps=10)) == DOOR_STORY
    for one in (DOOR[0], np.asarray(DOOR[0])):
        with pytest.raises(InputError, match="series of pictures"):
            watch(one, learned=learned)
    with pytest.raises(InputError, match="no frames"):
        list(watch([], learned=learned))


def test_a_stored_region_crops_the_frames_as_it_did_the_examples():
    def wide(image):
        canvas = stranger().resize((400, 64))
        canvas.paste(image)
        return canvas

    examples = {state: [wide(door(state, shade)) for shade in (-20, 0, 20)] for state in ("closed", "open")}
    learned = learn(examples, region="0,0,96,64", model=Eyes())
    assert story(watch(map(wide, DOOR), learned=learned, fps=10)) == DOOR_STORY
    with pytest.raises(InputError, match="does not fit in 96 x 64"):
        list(watch(DOOR, learned=learned, region=(50, 0, 96, 64)))


@pytest.mark.parametrize(
    "given", ["1,2,30,40", " 1, 2, 30, 40 ", "1 2 30 40", "(1;2;30;40)", [1, 2, 30.0, 40]]
)
def test_a_region_is_read_as_people_type_it(given):
    assert str(Region.parse(given)) == "1,2,30,40"


@pytest.mark.parametrize("given", ["", "1,2,3", "0.1,0.2,0.5,0.5", "-1,0,5,5", "0,0,0,5", "a,b,c,d", 7])
def test_a_bad_region_is_refused(given):
    with pytest.raises(InputError, match="region"):
        Region.parse(given)


def test_a_region_that_does_not_fit_a_time_lapse_stops_at_its_first_frame(tmp_path, learned, caplog):
    with pytest.raises(InputError, match=r"frame0\.png: the region"):
        list(watch(write_folder(tmp_path, DOOR[:3]), learned=learned, region="0,0,500,500"))
    assert not caplog.text


def test_a_region_is_never_padded():
    assert Region(6, 4, 90, 60).crop(door("open")).size == (90, 60)
    with pytest.raises(UnreadablePhoto):
        Region(7, 4, 90, 60).crop(door("open"))


@pytest.mark.parametrize(("ending", "codec"), FORMATS)
def test_examples_are_the_frames_on_show_at_their_times(tmp_path, ending, codec):
    path = write_video(tmp_path / f"door.{ending}", DOOR, codec=codec)
    examples = examples_from_video(path, ["closed=0, 0:03.29", "open = 3.3,0:04 - 0:07", "Closed=9.95"])
    assert {state: len(frames) for state, frames in examples.items()} == {"closed": 3, "open": 4}
    assert all(alike(decode(frame), door(state)) for state, frames in examples.items() for frame in frames)


@pytest.mark.parametrize(
    ("at", "cause"),
    [
        ("open=1:00", "ends at 0:10.0"),
        ("open", "state and its times"),
        ("open=5-2", "ends before"),
        ("open=x", "'x'"),
    ],
)
def test_a_bad_time_for_an_example_is_named(clip, at, cause):
    with pytest.raises(InputError, match=cause):
        examples_from_video(clip, [at])


@pytest.mark.parametrize(
    "text", ["90", "90.0", "1:30", "01:30.0", "0:01:30", "90s", "1m30s", "1.5 min", " 1M 30S"]
)
def test_a_time_is_read_as_people_type_it(text):
    assert parse_seconds(text) == 90


@pytest.mark.parametrize("text", ["", "-1", "1:75", "1,5", "1 5", "nan", "90ms"])
def test_an_unclear_time_is_refused(text):
    with pytest.raises(InputError):
        parse_seconds(text)


def test_a_printed_time_reads_back():
    for seconds in np.random.default_rng(0).uniform(0, 3599, 200):
        assert parse_seconds(clock(seconds)) == pytest.approx(seconds, abs=0.051)


@pytest.mark.parametrize(
    ("platform", "source", "device", "target"),
    [
        ("linux", "webcam", "v4l2", "/dev/video0"),
        ("linux", "2", "v4l2", "/dev/video2"),
        ("linux", "/dev/video1", "v4l2", "/dev/video1"),
        ("darwin", "Webcam:1", "avfoundation", "1:none"),
        ("win32", "webcam:USB Camera", "dshow", "video=USB Camera"),
    ],
)
def test_a_webcam_is_named_for_its_system(monkeypatch, tmp_path, platform, source, device, target):
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", platform)
        address = find_address(source)
    assert (address.device, address.target) == (device, target)


def test_a_folder_called_webcam_is_a_folder(monkeypatch, tmp_path, learned):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "webcam", [door("open")])
    assert story(watch("webcam", learned=learned)) == [(0, "open")]


def test_an_archive_of_frames_is_a_time_lapse(tmp_path, learned):
    folder = write_folder(tmp_path / "lapse", pictures(("closed", 9), ("open", 4), rate=1))
    archive = shutil.make_archive(tmp_path / "lapse", "zip", folder)
    assert story(watch(archive, learned=learned)) == [(0, "closed"), (9, "open")]
