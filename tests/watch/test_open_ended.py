"""The parts of open-ended watching that rest on pixels."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance

from eigenphrase import watch
from eigenphrase.watching.foreground import changed_blobs
from tests.watch.clips import Eyes, door, pictures


def cluttered(random):
    picture = Image.new("RGB", (320, 240), (150, 140, 130))
    pen = ImageDraw.Draw(picture)
    for x, y, width, height in random.integers((0, 0, 8, 8), (320, 240, 70, 70), (40, 4)):
        pen.rectangle((x, y, x + width, y + height), tuple(random.integers(90, 220, 3)))
    return picture


def infrared(picture):
    return ImageEnhance.Brightness(picture.convert("L").convert("RGB")).enhance(0.5)


def with_thing(picture, box, colour=(20, 220, 60)):
    ImageDraw.Draw(copy := picture.copy()).ellipse(box, colour)
    return copy


def said(*spans):
    return [(event.frame, event.change) for event in watch(pictures(*spans), fps=10, model=Eyes())][1:]


@pytest.mark.parametrize("seed", range(10))
def test_the_outline_tells_a_plain_thing_from_the_clutter_that_it_hides(seed):
    random = np.random.default_rng(seed)
    room, (x, y) = cluttered(random), random.integers(20, 120, 2)
    hidden = ImageEnhance.Brightness(with_thing(room, (x, y, x + 80, y + 100), (30, 30, 50))).enhance(0.7)
    (came,), (went,) = changed_blobs(room, hidden), changed_blobs(hidden, room)
    assert came.signs[:2] == pytest.approx(np.negative(went.signs[:2]))
    assert came.signs.outline > 0.25 and came.signs.standing_out > 0.1 and came.signs.kept_texture < 0.3
    assert came.box[0] < x / 320 and (x + 80) / 320 < came.box[2]


@pytest.mark.parametrize("seed", range(5))
def test_a_shadow_keeps_the_texture_that_it_falls_on(seed):
    room = np.random.default_rng(seed).integers(120, 220, (30, 40, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    (shaded := room.copy())[60:180, 80:200] //= 2
    (shadow,) = changed_blobs(Image.fromarray(room), Image.fromarray(shaded))
    assert shadow.signs.kept_texture > 0.7


@pytest.mark.parametrize("gains", [(0.3, 0.3, 0.3), (1.1, 0.9, 0.6)])
def test_exposure_and_white_balance_leave_no_blob(gains):
    room = cluttered(np.random.default_rng(0))
    assert changed_blobs(room, Image.fromarray(np.uint8(np.asarray(room) * gains))) == []
    assert changed_blobs(room, infrared(room)) == []


def test_a_switch_to_infrared_is_told_and_so_is_what_happens_in_it():
    night = infrared(door("closed"))
    parcel = with_thing(night, (4, 30, 22, 60), "white")
    assert said(("closed", 3), (night, 3), (parcel, 3), (night, 3), ("closed", 3)) == [
        (30, "colour → black and white"),
        (60, "the scene changes"),
        (90, "the scene changes back"),
        (120, "black and white → colour"),
    ]


def test_a_light_going_out_is_told_as_that():
    dark = ImageEnhance.Brightness(door("closed")).enhance(0.3)
    assert said(("closed", 3), (dark, 3), ("closed", 3)) == [(30, "light → dark"), (60, "dark → light")]


def test_a_coloured_thing_in_a_grey_view_is_no_change_of_light():
    grey = door("closed").convert("L").convert("RGB")
    assert said((grey, 3), (with_thing(grey, (30, 20, 60, 50)), 3)) == [(30, "the scene changes")]


def test_what_reaches_in_is_passed_over_for_what_it_leaves_behind():
    parcel = with_thing(door("closed"), (30, 30, 60, 58))
    reaching = [(with_thing(parcel, (10 + 12 * n, -20, 30 + 12 * n, 28), "red"), 0.5) for n in range(5)]
    assert said(("closed", 3), *reaching, (parcel, 3)) == [(30, "the scene changes")]


def test_what_passes_along_the_edge_for_a_hold_is_told_all_the_same():
    passing = [(with_thing(door("closed"), (4 * n, -20, 60 + 4 * n, 70), "blue"), 0.5) for n in range(5)]
    assert [frame for frame, _ in said(("closed", 3), *passing, ("closed", 3))] == [30, 55]
