import csv
import errno
import io
import json
from dataclasses import FrozenInstanceError
from xml.etree import ElementTree

import pytest
from PIL import Image

from eigenphrase import InputError, watch
from eigenphrase.report.timeline_plot import timeline_svg
from eigenphrase.report.timeline_text import event_line, timeline_text
from eigenphrase.results.timeline import Timeline
from eigenphrase.watching.events import Event
from tests.watch.clips import door, write_folder

pytestmark = pytest.mark.usefixtures("fake_model")


def test_json_is_one_line_an_event(cli, clip, states_file):
    run = cli("watch", clip, "--learned", states_file, "--json")
    lines = [json.loads(line) for line in run.out.splitlines()]
    assert (run.status, run.err) == (0, "")
    assert [(line["frame"], line["time"], line["from"], line["to"]) for line in lines] == [
        (0, 0, None, "closed"),
        (33, 3.3, "closed", "open"),
        (71, 7.1, "open", "closed"),
    ]
    assert all(0.5 < line["confidence"] <= 1 for line in lines)


def test_people_get_events_a_table_pictures_and_a_plot(cli, clip, states_file, tmp_path):
    files = ["--table", tmp_path / "t.csv", "--plot", tmp_path / "t.svg", "--frames", tmp_path / "seen"]
    run = cli("watch", clip, "--learned", states_file, *files)
    assert "0:03.3" in run.out and "closed → open" in run.out and "2 changes in 0:09.9" in run.out
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["state"], row["start"], row["duration"], row["last_frame"]) for row in rows] == [
        ("closed", "0.0", "3.3", "32"),
        ("open", "3.3", "3.8", "70"),
        ("closed", "7.1", "2.8", "99"),
    ]
    assert len(ElementTree.parse(tmp_path / "t.svg").findall("{*}rect/{*}title")) == 3
    for side, is_blue in (("before", False), ("after", True)):
        with Image.open(tmp_path / "seen" / f"000033-{side}.webp") as picture:
            assert (picture.getpixel((48, 40))[2] > 200) == is_blue


def test_a_cut_off_video_still_prints_its_events_but_fails(cli, clip, states_file, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[:-900])
    run = cli("watch", tmp_path / "cut.mp4", "--learned", states_file)
    assert run.status == 2 and "closed → open" in run.out
    assert "breaks off at" in run.err and run.err.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--states", "open"], "2 to 200 names"),
        (["--states", "open, Open"], "read alike"),
        (["--states", "a,b"], "describe nothing"),
        (["--states", "open,closed"], "sees images only"),
        (["--states", "open,closed", "--learned", "x.states"], "not both"),
        (["--learned", "missing.states"], "missing.states"),
        (["--object", "door"], "names of states"),
        (["--hold", "-1"], "'-1'"),
        (["--fps", "0"], "above zero"),
        (["--fps", "30"], "its own times"),
        (["--region", "0,0,500,500"], "does not fit in 96 x 64"),
        (["--plot", "holiday.mp4"], "must end in .svg"),
        (["--table", "nowhere/t.csv"], "does not exist"),
    ],
)
def test_a_bad_option_gets_one_line(cli, clip, options, cause):
    run = cli("watch", clip, *options)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


def test_no_output_lands_on_or_in_the_source(cli, tmp_path):
    folder = write_folder(tmp_path / "lapse", [door("open")])
    (listed := tmp_path / "frames.csv").write_text("path\nlapse/frame0.png\n")
    assert "would become frames" in cli("watch", folder, "--frames", folder / "seen").err
    assert "would overwrite an input" in cli("watch", listed, "--table", listed).err
    assert listed.read_text().startswith("path") and not (folder / "seen").exists()


def test_events_are_frozen_and_the_timeline_includes_those_already_taken(clip, learned):
    events = watch(clip, learned=learned)
    first = next(events)
    with pytest.raises(FrozenInstanceError):
        first.time = 1
    assert events.timeline(wait=False).events == (first,)
    assert [segment.state for segment in events.timeline().segments] == ["closed", "open", "closed"]


def test_a_state_name_stays_text_everywhere():
    name = "<script>\x1b[2J&"
    timeline = Timeline(name, (Event(0, 0, None, name, 1, name),), 40 * 86400, 10, 1, 1.5)
    assert "<script>" in "".join(ElementTree.fromstring(timeline_svg(timeline)).itertext())
    assert "\x1b" not in timeline_text(timeline) + event_line(timeline.events[0], True)


def test_a_watch_stopped_before_its_first_event_still_draws():
    timeline = Timeline("camera", (), 0, 0, 0, 1.5)
    assert ElementTree.fromstring(timeline_svg(timeline)).tag.endswith("svg")
    assert timeline_text(timeline).startswith("0 changes")


def test_a_second_run_keeps_the_pictures_of_the_first(cli, clip, states_file, tmp_path):
    cli("watch", clip, "--learned", states_file, "--frames", tmp_path / "seen")
    first = {path: path.read_bytes() for path in (tmp_path / "seen").iterdir()}
    cli("watch", clip, "--learned", states_file, "--frames", tmp_path / "seen", "--region", "2,2,90,60")
    assert all(path.read_bytes() == content for path, content in first.items())
    assert len(list((tmp_path / "seen").iterdir())) == 2 * len(first) == 10


@pytest.mark.parametrize("error", [BrokenPipeError(errno.EPIPE, "closed"), InputError("the disk is full")])
def test_what_was_seen_is_written_whatever_ends_the_run(cli, clip, states_file, tmp_path, monkeypatch, error):
    def fail(event, _folder):
        if event.from_state:
            raise error

    monkeypatch.setattr(Event, "save_pictures", fail)
    files = ["--frames", tmp_path / "seen", "--table", tmp_path / "t.csv"]
    monkeypatch.setattr("sys.stdout", io.StringIO())  # which is replaced after a broken pipe
    monkeypatch.setattr("sys.stderr", io.StringIO())
    assert cli("watch", clip, "--learned", states_file, *files).status != 0
    rows = csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines())
    assert [row["state"] for row in rows] == ["closed", "open"]


def test_a_run_that_fails_at_once_leaves_the_earlier_table(cli, clip, states_file, tmp_path):
    command = ["watch", clip, "--learned", states_file, "--table", tmp_path / "t.csv"]
    cli(*command)
    table = (tmp_path / "t.csv").read_bytes()
    assert cli(*command, "--region", "0,0,500,500").status == 2
    assert (tmp_path / "t.csv").read_bytes() == table
