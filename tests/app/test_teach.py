"""Teach, from a video, a time-lapse and a camera to files that `watch` runs."""

import re
import shutil

import numpy as np
import pytest

import eigenphrase
from eigenphrase.arrays import unit
from eigenphrase.states.proposals import propose_groups
from eigenphrase.watching.config import read_config
from tests.app.client import Refused, tab_to, text_of
from tests.watch.cameras import PASSWORD, Camera
from tests.watch.clips import Eyes, door, learn_door, pictures, write_folder

MARKUP = "<img src=x onerror=alert(1)>'\""


def teach(app, closed=(0, 1000, 11000), opened=(5000, 6000, 7000)):
    zone = app("teach/place", box=[12, 4, 72, 60])["zone"]
    app("teach/label", zone=zone, frames=closed, state="closed")
    app("teach/label", zone=zone, frames=opened, state="open")
    return zone


def labels(app):
    return {frame["number"]: frame["label"] for frame in app("teach/open")["frames"] if frame["label"]}


def watched(config):
    return [(event.time, event.to_state) for event in eigenphrase.watch(config=config, model=Eyes())]


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_look_gets_a_group_of_its_own(seed):
    random, kinds = np.random.default_rng(seed), np.repeat([0, 1, 2], [200, 30, 2])
    groups = propose_groups(unit(np.eye(16)[kinds] + 0.02 * random.normal(size=(len(kinds), 16))), 3, 6)
    assert [list(kinds[rows]) for rows in groups] == [[0] * 6, [1] * 6, [2] * 2]


def test_the_timeline_is_what_watch_says_with_the_saved_files(serve, clip, tmp_path):
    app = serve(clip, Eyes())
    plot = app("teach/outcome", zone=teach(app))["parts"]["plot"]
    assert re.findall(r"<title>(\w+): 0:(\S+) to", plot) == [
        ("closed", "00.0"),
        ("open", "04.0"),
        ("closed", "08.0"),
    ]
    saved = app("teach/save", path="out/watch.toml")
    assert f"eigenphrase watch --config {tmp_path}/out/watch.toml" in text_of(saved, "saved")
    assert watched("out/watch.toml") == [(0, "closed"), (4, "open"), (8, "closed")]


@pytest.mark.parametrize("file", ["watch.toml", "zone 1.states"])
def test_the_saved_files_resume_when_moved_and_without_the_notes(serve, clip, tmp_path, file):
    app = serve(clip, Eyes())
    teach(app)
    app("teach/save", path="out/watch.toml")
    before = labels(app)
    shutil.rmtree(tmp_path / "notes")
    again = serve((tmp_path / "out").rename(tmp_path / "moved") / file, Eyes())
    assert labels(again) == before
    assert again("teach/open")["zones"][0]["box"] == [12, 4, 72, 60]


def test_each_zone_has_its_own_labels_and_file_and_one_without_labels_is_named(serve, clip):
    app = serve(clip, Eyes())
    teach(app)
    teach(app, closed=[5000, 6000], opened=[0, 1000])
    app("teach/place")
    assert "for lack of labels: zone 3" in text_of(app("teach/save", path="out/watch.toml"), "saved")
    events = eigenphrase.watch(config="out/watch.toml", model=Eyes())
    assert {(one.zone, one.to_state) for one in events if one.time == 4} == {
        ("zone 1", "open"),
        ("zone 2", "closed"),
    }


def test_one_state_is_learnt_only_when_the_user_says_that_it_is_all(serve, clip):
    app = serve(clip, Eyes())
    zone = app("teach/place")["zone"]
    app("teach/label", zone=zone, frames=[0, 1000, 2000, 10000, 11000], state="closed")
    assert app("teach/outcome", zone=zone)["answers"] == {}
    app("teach/one_state", zone=zone)
    answers = app("teach/outcome", zone=zone)["answers"]
    assert answers["0"].startswith("closed") and answers["6000"].startswith("not closed")


def test_labels_given_after_saving_outlive_opening_the_saved_file(serve, clip):
    app = serve(clip, Eyes())
    zone = teach(app)
    app("teach/save", path="out/watch.toml")
    app("teach/label", zone=zone, frames=[0], state="Open ")
    assert labels(serve("out/watch.toml", Eyes()))[0] == "open"


def test_saving_keeps_what_else_the_user_has(serve, clip, tmp_path):
    learn_door().save(tmp_path / "gate.states")
    config = tmp_path / "watch.toml"
    config.write_text(
        f'doubtful = "doubts"\n[[camera]]\nsource = "{clip}"\nhold = 2\n'
        '[[camera.zone]]\nname = "gate"\nlearned = "gate.states"\n'
    )
    gate, app = (tmp_path / "gate.states").read_bytes(), serve(config, Eyes())
    zone = teach(app)
    assert "left as they are in the TOML file: gate" in text_of(app("teach/open"), "zones")
    app("teach/rename", zone=zone, name="gate")
    with pytest.raises(Refused, match="Two zones are called"):
        app("teach/save", path=str(config))
    with pytest.raises(Refused, match="was not taught here"):
        app("teach/save", path="other.toml")
    for name in "door", "front door":
        app("teach/rename", zone=zone, name=name)
        app("teach/save", path=str(config))
    [camera] = read_config(config).cameras
    assert ([one.name for one in camera.zones], camera.hold) == (["front door", "gate"], 2)
    assert 'doubtful = "doubts"' in config.read_text() and (tmp_path / "gate.states").read_bytes() == gate


def test_a_time_lapse_is_taught_from_its_own_files_and_nothing_is_written_among_them(serve, tmp_path):
    folder = write_folder(tmp_path / "lapse", pictures(("closed", 5), ("open", 5), rate=1))
    app = serve(folder, Eyes())
    teach(app, [0, 1], [8, 9])
    with pytest.raises(Refused, match="would become frames"):
        app("teach/save", path="lapse/out/watch.toml")
    app("teach/save", path="out/watch.toml")
    assert watched("out/watch.toml") == [(0, "closed"), (5, "open")] and len(list(folder.iterdir())) == 10
    shutil.rmtree(tmp_path / "notes")
    assert labels(serve("out/watch.toml", Eyes())) == {0: "closed", 1: "closed", 8: "open", 9: "open"}


def test_a_camera_is_recorded_and_its_password_is_never_shown(serve, tmp_path):
    camera = Camera()
    try:
        app = serve(camera.url(), Eyes())
        closed = [frame["number"] for frame in app("teach/open")["frames"]]
        camera.picture = door("open")
        app("teach/record", seconds=1)
        opened = [frame["number"] for frame in app("teach/open")["frames"]][1:]
        outcome = app("teach/outcome", zone=teach(app, closed, opened[:1]))
        saved = app("teach/save", path="out/watch.toml")
        shutil.rmtree(tmp_path / "notes")
        assert labels(serve("out/watch.toml", Eyes())) == {closed[0]: "closed", opened[0]: "open"}
    finally:
        camera.switch_off()
    assert outcome["answers"][str(opened[-1])].startswith("open")
    assert PASSWORD not in f"{app.request('/')[1]} {outcome} {saved}"


def test_drag_name_correct_reload_and_save_in_the_browser(serve, visit, clip):
    page = visit(serve(clip, Eyes()), viewport={"width": 1200, "height": 800})
    page.locator("#stage img[src]").wait_for()
    x, y, width, height = page.locator("#stage").bounding_box().values()
    page.mouse.move(x + width * 0.75, y + height * 0.875)
    page.mouse.down()
    page.mouse.move(x + width * 0.25, y + height * 0.125)
    page.mouse.up()
    for frame, state in (0, "closed"), (5000, MARKUP):
        page.locator(".proposal").first.wait_for()
        ticks = page.locator(".proposal input[type=checkbox]").evaluate_all(
            "(all) => all.map((one) => +one.value)"
        )
        alike = next(tick for tick in ticks if (4000 <= tick < 8000) == bool(frame))
        page.locator(f".proposal:has(#tick-{alike})").get_by_role("textbox").click()
        page.keyboard.type(f"{state}\n")
        page.locator("#labelled summary", has_text=state).wait_for()
    page.get_by_text("2 changes").wait_for()

    page.locator("#scrubber").click()  # in the middle, where the door is open
    assert f"looks {MARKUP}" in page.inner_text("#reading")
    page.locator("#this-frame").get_by_role("button", name="closed").click()
    page.get_by_text("you labelled it closed").wait_for()
    page.reload()
    page.locator("#plot svg").wait_for()
    page.locator("#scrubber").click()
    page.get_by_role("button", name="Remove its label").click()
    page.locator("#unlabel").wait_for(state="hidden")

    page.get_by_role("button", name="Save").click()
    page.locator("#saved .card").wait_for()
    assert str(eigenphrase.States.load("door-states/zone 1.states").region) == "24,8,48,48"
    assert watched("door-states/watch.toml") == [(0, "closed"), (4, MARKUP), (8, "closed")]
    page.set_viewport_size({"width": 375, "height": 700})
    assert (page.evaluate("document.documentElement.scrollWidth"), page.locator("img").count()) == (375, 1)


def test_the_whole_job_by_keyboard(serve, visit, clip):
    page = visit(serve(clip, Eyes()))
    tab_to(page, "#zones button")
    page.keyboard.press("Enter")
    tab_to(page, ".box")
    for key in *["Shift+ArrowLeft"] * 4, *["ArrowRight"] * 2, "Enter":
        page.keyboard.press(key)
    page.locator('.proposal .photo[style*="6%2C0%2C84%2C64"]').first.wait_for()
    for keys, state in (["Home"], "closed"), (["PageDown", "ArrowRight"], "open"):
        tab_to(page, "#scrubber")
        for key in keys:
            page.keyboard.press(key)
        tab_to(page, "#state-here")
        page.keyboard.type(f"{state}\n")
        page.get_by_text(f"you labelled it {state}").wait_for()
    tab_to(page, "#path")
    page.keyboard.press("Enter")
    page.locator("#saved .card").wait_for()
    assert watched("door-states/watch.toml") == [(0, "closed"), (4, "open"), (8, "closed")]
