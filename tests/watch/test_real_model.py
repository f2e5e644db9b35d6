"""The default backbone on drawn scenes."""

import io
import re

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw, ImageEnhance

from eigenphrase import learn, watch
from eigenphrase.demo import SIZE, draw_house
from tests.watch.clips import pictures, story, write_video

DAY, NIGHT = draw_house("red", False, False, 1), draw_house("red", True, False, 1)
SNOW, BLUE = draw_house("red", False, True, 1), draw_house("blue", False, False, 1)
BLACK = Image.new("RGB", DAY.size)


def said(*spans):
    return [(event.frame, event.change) for event in watch(pictures(*spans), fps=10)][1:]


def with_a_car(scene):
    """A side view of a car, drawn in the bottom left corner."""
    image = scene.resize((2 * SIZE, 2 * SIZE))
    pen = ImageDraw.Draw(image)
    pen.polygon([(55, 450), (82, 415), (148, 415), (180, 450)], (30, 80, 200))
    pen.polygon([(68, 448), (87, 422), (112, 422), (112, 448)], (210, 235, 250))
    pen.polygon([(118, 448), (118, 422), (144, 422), (166, 448)], (210, 235, 250))
    pen.rounded_rectangle((20, 448, 220, 485), 12, (30, 80, 200))
    for x in (62, 178):
        pen.circle((x, 485), 19, (20, 20, 20))
        pen.circle((x, 485), 9, (200, 200, 200))
    return image


@pytest.mark.parametrize(
    ("after", "there", "back"),
    [
        (NIGHT, "day → night", "night → day"),
        (SNOW, "no snow → snow", "snow → no snow"),
        (BLUE, "red → blue", "blue → red"),
    ],
)
def test_a_change_of_scene_is_put_into_words(after, there, back):
    assert said((DAY, 3), (after, 3.2), (DAY, 3)) == [(30, there), (62, back)]


def test_a_thing_that_comes_and_goes_is_named():
    empty = DAY.resize((2 * SIZE, 2 * SIZE))
    (came, arrival), (went, departure) = said((empty, 3), (with_a_car(DAY), 3), (empty, 3))
    assert (came, went) == (30, 60)
    assert arrival in ("a car appears", "a vehicle appears")
    assert departure == arrival.replace("appears", "disappears")


@pytest.mark.parametrize("names", [("no car", "car"), ("an empty yard", "cars in the yard")])
def test_names_that_deny_a_thing_follow_its_presence(names):
    empty = DAY.resize((2 * SIZE, 2 * SIZE))
    close_by = with_a_car(DAY).crop((0, 330, 240, 512)).resize(empty.size)
    events = watch(pictures((empty, 3), (close_by, 3)), fps=10, states=names)
    assert story(events) == [(0, names[0]), (30, names[1])]


def test_a_slow_dusk_is_one_change():
    dusk = [Image.blend(DAY, NIGHT, step / 7) for step in range(8)]
    _, *events = watch([DAY, DAY, *dusk, NIGHT, NIGHT])
    assert [event.change for event in events] == ["day → night"]


def test_a_nudged_camera_or_a_new_exposure_is_no_change():
    view, nudged = DAY.crop((8, 8, 248, 248)), DAY.crop((12, 10, 252, 250))
    assert said((view, 3), (nudged, 3), (ImageEnhance.Brightness(nudged).enhance(0.6), 3)) == []


@pytest.mark.parametrize(("names", "other"), [(("day", "night"), NIGHT), (("no snow", "snow"), SNOW)])
def test_names_alone_tell_states_apart(names, other):
    events = watch(pictures((DAY, 3), (other, 3), (BLACK, 4)), fps=10, states=", ".join(names))
    assert story(events) == [(0, names[0]), (30, names[1]), (60, "unknown")]


def test_states_learnt_from_a_video_by_time_are_found_in_it(tmp_path):
    frames = pictures((DAY, 3), (BLACK, 0.5), (DAY, 1), (BLUE, 3), (BLACK, 4))
    video = write_video(tmp_path / "house.mp4", frames)
    learn(video, tmp_path / "house.states", at=["red=0:01", "blue=0:06"], region="48,64,160,160")
    assert story(watch(video, learned=tmp_path / "house.states")) == [
        (0, "red"),
        (45, "blue"),
        (75, "unknown"),
    ]


def test_a_thing_in_front_is_named_and_not_what_it_hides():
    yard = DAY.resize((2 * SIZE, 2 * SIZE))
    car = with_a_car(DAY).crop((10, 405, 230, 510))
    cut_out = (
        ImageChops.difference(car, yard.crop((10, 405, 230, 510))).convert("L").point(lambda v: 255 * (v > 0))
    )
    (hidden := yard.copy()).paste(car.resize((400, 190)), (56, 220), cut_out.resize((400, 190)))
    changes = [change for _, change in said((yard, 3), (hidden, 3), (yard, 3), (hidden, 3))]
    assert re.fullmatch("a (car|vehicle) appears", changes[0])
    assert changes[1:] == [changes[0].replace("appears", "disappears"), changes[0]]


@pytest.mark.parametrize("names", ["occupied,empty", "on,off", "early,late"])
def test_names_that_say_nothing_of_the_picture_are_plainly_unsure(names, caplog):
    events = list(watch(pictures((DAY, 4), (BLUE, 4)), fps=10, states=names))
    assert all(event.to_state == "unknown" or event.unsure for event in events)
    assert caplog.text.count("learn them from examples") == 1


def test_one_learnt_state_is_watched_for_departures_with_a_heat_map():
    good = [ImageEnhance.Brightness(DAY).enhance(0.9 + n / 25) for n in range(6)]
    ImageDraw.Draw(stained := DAY.copy()).ellipse((180, 200, 225, 240), (30, 30, 30))
    first, flaw, mended = watch(
        pictures((DAY, 3), (stained, 3), (DAY, 3)), fps=10, learned=learn({"good": good})
    )
    assert story([first, flaw, mended]) == [(0, "good"), (30, "not good"), (60, "good")]
    assert flaw.to_dict()["novelty"] > 1 > first.novelty and first.heat_map is None
    heat, plain = (np.asarray(Image.open(io.BytesIO(file)), float) for file in (flaw.heat_map, flaw.after))
    y, x = np.unravel_index((heat - plain)[..., 0].argmax(), heat.shape[:2])
    assert 170 < x < 235 and 190 < y < 250
