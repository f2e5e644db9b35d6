from collections import Counter

import numpy as np
import pytest

from eigenphrase.demo import draw_house, draw_houses
from eigenphrase.errors import InputError


@pytest.fixture(scope="module")
def scenes():
    return draw_houses(24)


def test_every_combination_of_factors_is_drawn_equally_often(scenes):
    counts = Counter((scene.colour, scene.night, scene.snow) for scene in scenes)
    assert list(counts.values()) == [2] * 12


def test_no_two_scenes_are_the_same_picture(scenes):
    assert len({scene.image.tobytes() for scene in scenes}) == len(scenes)
    assert {(scene.image.size, scene.image.mode) for scene in scenes} == {((256, 256), "RGB")}


def test_a_seed_fixes_the_scenes_whatever_the_count(scenes):
    assert draw_houses(3) == scenes[:3]
    assert draw_houses(3, seed=1) != scenes[:3]


def test_each_factor_can_be_read_from_the_pixels(scenes):
    walls = {"red": (255, 0, 0), "blue": (0, 0, 255), "yellow": (255, 255, 0)}
    for scene in scenes:
        pixels = np.asarray(scene.image)
        wall = np.median(pixels[144:156, 90:166], axis=(0, 1))
        _, green, blue = np.median(pixels[230:, :80], axis=(0, 1))
        assert min(walls, key=lambda name: np.linalg.norm(wall - walls[name])) == scene.colour
        assert (np.median(pixels[:60]) < 80) == scene.night
        assert (blue >= green) == scene.snow


def test_an_unknown_colour_is_answered_with_the_known_ones():
    with pytest.raises(InputError, match="red, blue, yellow"):
        draw_house("mauve", night=False, snow=False, seed=0)
