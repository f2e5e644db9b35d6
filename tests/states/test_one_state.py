"""Good photos alone."""

import json

import numpy as np
import pytest
from PIL import Image

import eigenphrase
from eigenphrase import InputError
from eigenphrase.arrays import unit
from eigenphrase.encoders.patches import subject_box
from eigenphrase.results.states import States
from eigenphrase.states.one_state import rebuilding_errors
from tests.fakes import PixelEncoder
from tests.states.planted import World, garage, stored, swatch


@pytest.fixture(scope="module")
def doors(tmp_path_factory):
    root = tmp_path_factory.mktemp("doors")
    for folder, seeds in ("examples/good", range(5)), ("new", [5]):
        (root / folder).mkdir(parents=True)
        for seed in seeds:
            garage("closed", seed).save(root / folder / f"{seed}.png")
    garage("closed", 6, stain=(88, 48)).save(root / "new/stained.png")
    eigenphrase.learn(root / "examples", root / "door.states")
    return root


def test_a_stain_departs_and_the_heat_map_says_where(doors):
    found = eigenphrase.classify(doors / "door.states", doors / "new")
    assert found.states == ["good", None]
    assert found.novelty[0] < 1 < found.novelty[1]
    assert found.where(0) is None
    assert np.allclose(found.where(1), (88 / 128, 48 / 128), atol=0.08)
    assert found.heat_maps[1].max() > found.novelty[1]


def test_the_commands_name_what_departs(cli, doors, tmp_path):
    assert '"not good"' in cli("learn", doors / "examples", "-o", tmp_path / "d.states").out
    good, stained, _, total = cli("classify", tmp_path / "d.states", doors / "new").out.splitlines()
    assert good.startswith("good ") and stained.startswith("not good") and "across" in stained
    assert total == "2 photos: 1 good, 1 not good"
    results = json.loads(cli("classify", tmp_path / "d.states", doors / "new", "--json").out)["results"]
    assert [(one["state"], one["where"] is None) for one in results] == [("good", True), (None, False)]


def test_an_added_photo_raises_no_more_alarm_though_the_first_are_gone(doors, tmp_path):
    learned = eigenphrase.learn(
        {"good": [garage("closed", seed) for seed in range(3)]}, tmp_path / "d.states"
    )
    assert learned.classify(doors / "new").states == ["good", None]
    added = eigenphrase.learn({"good": doors / "new/stained.png"}, add=States.load(tmp_path / "d.states"))
    assert added.full.rows.tolist() == [0, 1, 2, 3]
    assert added.classify(doors / "new").states == ["good", "good"]


def test_one_photo_is_enough_to_tell_an_open_door():
    learned = eigenphrase.learn({"closed": garage("closed")})
    assert learned.classify([garage("closed"), garage("open")]).states == ["closed", None]
    assert (learned.outcomes, learned.accuracy) == (("closed", "not closed"), None)


def test_ten_good_embeddings_give_few_false_alarms_and_catch_what_departs():
    alarms = []
    for seed in range(20):
        world = World(2, noise=0.1, seed=seed)
        learned = eigenphrase.learn({"good": world.stored([10, 0])}, model=PixelEncoder())
        vectors, labels = world.sample(100)
        alarms.append(np.bincount(labels, ~learned.classify(stored(vectors)).familiar) / 100)
    false_alarms, caught = np.mean(alarms, axis=0)
    assert false_alarms <= 0.05 and caught == 1


def test_near_copies_of_good_photos_do_not_tighten_the_limit():
    world = World(1, noise=0.3)
    vectors = world.sample(6)[0]
    twins = unit(vectors + world.random.normal(0, 1e-3, vectors.shape))
    once, twice = (
        eigenphrase.learn({"good": stored(rows)}, model=PixelEncoder())
        for rows in (vectors, np.vstack([vectors, twins]))
    )
    assert twice.plain.limit == pytest.approx(once.plain.limit, rel=0.1)


def test_a_model_without_patches_gives_novelty_but_no_heat_map(tmp_path):
    eigenphrase.learn({"go": [swatch("green", n) for n in range(6)]}, tmp_path / "x", model=PixelEncoder())
    found = eigenphrase.classify(tmp_path / "x", [swatch("green", 9), swatch("red")], model=PixelEncoder())
    assert (found.states, found.heat_maps) == (["go", None], None)


def test_what_one_state_cannot_do_gets_the_cause(tmp_path):
    with pytest.raises(InputError, match="3 different embeddings"):
        eigenphrase.learn({"good": World(1).stored(2)}, model=PixelEncoder())
    with pytest.raises(InputError, match="only one state"):
        eigenphrase.learn({"good": World(1).stored(5)}, method="bvm", model=PixelEncoder())
    with pytest.raises(InputError, match="only one"):
        eigenphrase.learn({"good": World(1).stored(5)}, model=PixelEncoder()).plot(tmp_path / "x.svg")


def test_a_token_between_two_good_ones_is_rebuilt_and_one_beside_them_is_not():
    first, second, other = np.eye(3)
    bank = unit(np.array([first + 0.2 * second, first - 0.2 * second]))
    between, beside = rebuilding_errors(unit(np.array([first, first + 0.2 * other])), bank)
    assert between < 0.001 and beside > 0.03


def test_the_close_up_follows_a_small_subject_and_takes_a_busy_picture_whole():
    busy = np.random.default_rng(0).integers(0, 256, (224, 224, 3), np.uint8)
    picture = Image.new("RGB", (224, 224), "green")
    assert subject_box(np.asarray(picture)) == subject_box(busy) == (0, 0, 1, 1)
    picture.paste(Image.fromarray(busy[:50, :50]), (140, 30))
    left, top, right, bottom = np.multiply(subject_box(np.asarray(picture)), 224)
    assert 110 < left < 140 and 190 < right < 220 and 0 < top < 30 and 80 < bottom < 110
