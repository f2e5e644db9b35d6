import csv
import json

import numpy as np
import pytest
from PIL import Image

from eigenphrase import InputError, Zone, watch
from eigenphrase.watching import config
from eigenphrase.watching.config import Config, read_config, write_config
from tests.watch.brokers import free_port
from tests.watch.cameras import Camera
from tests.watch.clips import pictures, stranger, write_folder, write_video
from tests.watch.waiting import next_in

pytestmark = pytest.mark.usefixtures("fake_model")

LEFT, RIGHT = "0,0,96,64", "96,0,96,64"
BOTH = [
    Image.fromarray(np.hstack(pair))
    for pair in zip(
        pictures(("closed", 3.3), ("open", 6.7)), pictures(("open", 6.2), ("closed", 3.8)), strict=True
    )
]
STORY = [("left", 0, "closed"), ("right", 0, "open"), ("left", 33, "open"), ("right", 62, "closed")]


def test_each_zone_has_its_own_events_segments_and_pictures(cli, states_file, tmp_path):
    video = write_video(tmp_path / "both.mp4", BOTH)
    zones = ["--zone", f"left={states_file}@{LEFT}", "--zone", f"right={states_file}@{RIGHT}"]
    files = ["--table", tmp_path / "t.csv", "--frames", tmp_path / "seen", "--report", tmp_path / "t.html"]
    lines = map(json.loads, cli("watch", video, *zones, *files, "--json").out.splitlines())
    assert [(line["zone"], line["frame"], line["to"]) for line in lines] == STORY
    rows = csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines())
    ends = [(row["zone"], row["last_frame"]) for row in rows]
    assert ends == [("left", "32"), ("right", "61"), ("left", "99"), ("right", "99")]
    assert (tmp_path / "seen" / "right-000062-after.webp").exists()
    assert "2 changes" in cli("watch", video, *zones).out


def test_a_frame_is_decoded_once_for_all_zones(states_file, tmp_path, monkeypatch):
    from eigenphrase.media import timelapse

    folder, decode, decoded = write_folder(tmp_path / "lapse", BOTH[::10]), timelapse.decode, []
    monkeypatch.setattr(timelapse, "decode", lambda path, *rest: decoded.append(path) or decode(path, *rest))
    counts = []
    for count in (2, 12):
        zones = [Zone(f"door {n}", str(states_file), (LEFT, RIGHT)[n % 2]) for n in range(count)]
        assert len(list(watch(folder, zones=zones))) == 2 * count
        counts.append(len(decoded))
        decoded.clear()
    assert counts[0] == counts[1] <= 14


def test_zones_may_differ_in_hold_and_in_kind(states_file):
    zones = [Zone("slow", str(states_file), RIGHT, hold=5), f"any=@{LEFT}"]
    events = watch(BOTH, fps=10, zones=zones)
    assert sorted((event.zone, event.frame) for event in events) == [("any", 0), ("any", 33), ("slow", 0)]


def test_a_region_stays_in_place_when_the_stream_changes_size(learned):
    frames = BOTH[:20] + [frame.resize((96, 32)) for frame in BOTH[20:]]
    assert [event.frame for event in watch(frames, fps=10, learned=learned, region=RIGHT)] == [0, 62]


def test_a_config_names_several_sources_relative_to_itself(cli, states_file, clip, tmp_path):
    write_video(tmp_path / "both.mp4", BOTH)
    (tmp_path / "home.toml").write_text(
        f"""[[camera]]
        source = "both.mp4"
        zone = [
            {{name = "left", learned = "door.states", region = "{LEFT}"}},
            {{name = "right", learned = "door.states", region = [{RIGHT}]}},
        ]
        [[camera]]
        source = '{clip}'
        hold = "2s"
        [[camera.zone]]
        name = "Tür"
        learned = "door.states"
        """,
        encoding="utf-8-sig",
    )
    run = cli("watch", "--config", tmp_path / "home.toml", "--json")
    story = [(line["zone"], line["frame"], line["to"]) for line in map(json.loads, run.out.splitlines())]
    assert run.status == 0
    assert [one for one in story if one[0] != "Tür"] == STORY
    assert [frame for zone, frame, _ in story if zone == "Tür"] == [0, 33, 71]


def test_a_camera_that_is_down_at_the_start_holds_up_no_other(camera, states_file):
    port = free_port()
    sources = {"up": camera.url(), "down": camera.url().replace(str(camera.server_address[1]), str(port))}
    cameras = [config.Camera(source, (Zone(name, str(states_file)),)) for name, source in sources.items()]
    with watch(config=Config(tuple(cameras)), hold=0.2) as events:
        assert {(event.zone, event.to_state) for event in (next(events), next(events))} == {
            ("up", "closed"),
            ("down", "offline"),
        }
        late = Camera(port)
        assert next_in(events, "closed", "down").from_state == "offline"
        late.switch_off()


def test_a_config_reads_back_as_written_and_replaces_only_a_config(tmp_path, states_file):
    zones = (Zone("a b", str(states_file), LEFT), Zone("d", states=('x"\n', "é"), hold=2.5))
    written = Config(
        (config.Camera("rtsp://me:${PASSWORD}@cam/live", zones, insecure=True),), "mqtt://broker"
    )
    for _ in range(2):
        write_config(written, tmp_path / "home.toml")
    assert read_config(tmp_path / "home.toml") == written
    with pytest.raises(InputError, match="not a config"):
        write_config(written, states_file)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "camera"),
        ("[[camera]\n", "line 1"),
        ('[[camera]]\nsource = "a.mp4"', "zone"),
        ('[[camera]]\nsource = "a.mp4"\nzone = [{name = "a", regoin = "1,1,5,5"}]', "regoin"),
        ('[[camera]]\nsource = "a.mp4"\nfps = "x"\nzone = [{name = "a"}]', "fps"),
        ('[[camera]]\nsource = "a.mp4"\nzone = [{name = "a"}, {name = "A"}]', "two zones"),
        ('[[camera]]\nsource = "a.mp4"\nzone = [{name = "../a"}]', "cannot call a zone"),
        ('[[camera]]\nsource = "a.mp4"\nzone = [{name = "a", hold = -1}]', "zone a: the hold"),
        ('[[camera]]\nsource = "a.mp4"\nzone = [{name = "a"}]', "no such file"),
    ],
)
def test_a_bad_config_gets_one_line(cli, tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    run = cli("watch", "--config", tmp_path / "bad.toml")
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--zone", "door.states"], "NAME=F.states"),
        (["--zone", "a=@1,2,3"], "zone a: a region is four"),
        (["--zone", "a=@0,0,9,9", "--region", "0,0,9,9"], "its own states and region"),
        (["--zone", "a/b=@0,0,9,9"], "cannot call a zone"),
        (["--doubtful-mb", "5"], "goes with --doubtful"),
        (["--mqtt", "http://broker"], "mqtt[s]://"),
        (["--mqtt", "mqtt://127.0.0.1/a/+"], "cannot hold +"),
        (["--follow"], "for a folder"),
    ],
)
def test_a_bad_zone_or_service_option_gets_one_line(cli, clip, options, cause):
    run = cli("watch", clip, *options)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


def test_a_states_file_may_have_an_at_sign_in_its_name():
    assert Zone.parse("a=me@home/d.states") == Zone("a", "me@home/d.states")
    assert Zone.parse("a=me@2.states@1,2,3,4") == Zone("a", "me@2.states", "1,2,3,4")


def test_doubtful_frames_are_kept_once_each_and_in_bounded_space(learned, tmp_path):
    def kept():
        return sorted((tmp_path / "door").glob("doubt-*.jpg"))

    def run(frames, **options):
        list(watch(frames, fps=0.1, zones={"door": learned}, doubtful=tmp_path, **options))

    run(pictures(("closed", 3), (stranger(), 5), ("open", 3), rate=1))
    (only,) = kept()
    (tmp_path / "door" / "mine.jpg").write_bytes(bytes(50_000))
    strangers = [stranger().rotate(angle, fillcolor="magenta") for angle in range(0, 90, 3)]
    run(strangers, doubtful_mb=0.01)
    assert 5_000 < sum(path.stat().st_size for path in kept()) <= 10_000
    assert not only.exists() and (tmp_path / "door" / "mine.jpg").exists()
