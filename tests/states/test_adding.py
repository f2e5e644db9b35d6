"""`learn --add`, and regions."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import eigenphrase
from eigenphrase import InputError, Region
from eigenphrase.results.states import States
from tests.fakes import PixelEncoder
from tests.states.planted import World, swatch, write_folders
from tests.watch.clips import write_video

NEW = [swatch("red", 7), swatch("green", 8), swatch("blue", 9)]


def learn(examples, output=None, **options):
    return eigenphrase.learn(examples, output, model=PixelEncoder(), **options)


def framed(inside, outside="blue", at=(8, 4)):
    picture = swatch(outside).resize((40, 40))
    picture.paste(swatch(inside).resize((8, 8)), at)
    return picture


@pytest.fixture
def lamp(tmp_path):
    learn(write_folders(tmp_path / "lamp", {"go": "green", "stop": "red"}), tmp_path / "lamp.states")
    return tmp_path / "lamp"


def test_adding_equals_learning_from_all_though_the_first_photos_are_gone(lamp, tmp_path):
    more = {"stop": [swatch("red", 20)], "wait": [swatch("blue", 21), swatch("blue", 22)]}
    together = learn(
        {"go": lamp / "go", "stop": [*sorted((lamp / "stop").iterdir()), *more["stop"]]}
        | {"wait": more["wait"]}
    )
    shutil.rmtree(lamp)
    added = learn(more, add=tmp_path / "lamp.states")
    assert added.counts == {"go": 3, "stop": 4, "wait": 2}
    assert added.classify(NEW).results == together.classify(NEW).results


@pytest.mark.parametrize("detail", [True, False])
def test_a_photo_that_is_given_again_is_relabelled_wherever_it_lies(lamp, tmp_path, detail):
    learned = learn(lamp, detail=detail)
    (tmp_path / "fixes/Stop").mkdir(parents=True)
    (lamp / "go/0.png").rename(tmp_path / "fixes/Stop/moved.png")
    added = learn(tmp_path / "fixes", add=learned)
    assert added.counts == {"go": 2, "stop": 4}
    assert learn(tmp_path / "fixes", add=added).counts == added.counts
    assert (added.full is not None) == detail


def test_a_state_whose_examples_are_all_relabelled_is_gone(lamp, tmp_path):
    assert learn({"halt": lamp / "stop"}, add=tmp_path / "lamp.states").counts == {"go": 3, "halt": 3}


def test_a_snapshot_file_that_holds_another_photo_by_now_is_another_example(lamp, tmp_path):
    swatch("green", 50).save(lamp / "go/0.png")
    assert learn({"go": lamp / "go/0.png"}, add=tmp_path / "lamp.states").counts == {"go": 4, "stop": 3}


def test_settings_are_kept_and_a_new_state_needs_a_new_order():
    first = learn(
        {"go": framed("green"), "stop": framed("red")}, region="8,4,8,8", order="stop,go", object="lamp"
    )
    added = learn({"go": framed("yellow").resize((80, 80))}, add=first)
    assert (added.region, added.order, added.object) == (first.region, ("stop", "go"), "lamp")
    assert added.classify(framed("yellow", "red")).states == ["go"]
    with pytest.raises(InputError, match="each state once"):
        learn({"wait": framed("blue")}, add=first)


def test_embeddings_may_be_added_and_then_only_embeddings_are_used(lamp, tmp_path, caplog):
    added = learn({"wait": eigenphrase.embed(NEW[2], model=PixelEncoder())}, add=tmp_path / "lamp.states")
    assert (added.classify(NEW).states, added.full) == (["stop", "go", "wait"], None)
    assert "embeddings alone" in caplog.text
    with pytest.raises(InputError, match="other weights"):
        eigenphrase.learn(World().stored(2), add=Path(__file__).parent / "stored/version-1.states")


def test_old_examples_are_still_found_from_another_folder(tmp_path, monkeypatch):
    write_folders(tmp_path / "here/lamp", {"go": "green", "stop": "red"})
    monkeypatch.chdir(tmp_path / "here")
    learn("lamp", "lamp.states")
    monkeypatch.chdir(tmp_path)
    learn({"wait": NEW[2]}, "here/lamp.states", add="here/lamp.states")
    assert Path(States.load("here/lamp.states").examples.source(0)) == tmp_path / "here/lamp/go/0.png"


def test_the_command_adds_to_a_version_1_file_in_place(cli, scenes, tmp_path):
    path = shutil.copy(Path(__file__).parent / "stored/version-1.states", tmp_path)
    (tmp_path / "more/day").mkdir(parents=True)
    scenes[1].image.save(tmp_path / "more/day/1.png")
    learnt = json.loads(cli("learn", tmp_path / "more", "--add", path, "--json").out)
    assert (learnt["examples"], learnt["object"]) == ({"day": 3, "night": 2}, "house")
    assert States.load(path).classify([scenes[5].image, scenes[9].image]).states == ["day", "night"]
    run = cli("learn", tmp_path / "more")
    assert run.status == 2 and "--output" in run.err


def test_a_region_covers_the_same_place_at_another_size(tmp_path):
    learn({"go": framed("green"), "stop": framed("red")}, tmp_path / "x.states", region="8,4,8,8")
    photos = [framed("red", "green").resize(size) for size in ((120, 120), (20, 20), (100, 60))]
    assert eigenphrase.classify(tmp_path / "x.states", photos, model=PixelEncoder()).states == ["stop"] * 3


def test_classify_takes_another_region():
    learned = learn({"go": framed("green"), "stop": framed("red")}, region="8,4,8,8")
    assert learned.classify(framed("red", "green", at=(30, 30)), region="30,30,8,8").states == ["stop"]


@pytest.mark.parametrize("seed", range(20))
def test_a_scaled_region_lies_in_the_picture_within_a_pixel_of_its_place(seed):
    random = np.random.default_rng(seed)
    frame, size = (tuple(random.integers(2, 300, 2).tolist()) for _ in range(2))
    (x, right), (y, bottom) = (sorted(random.choice(side + 1, 2, replace=False).tolist()) for side in frame)
    region = Region(x, y, right - x, bottom - y, frame)
    found = region.within(size)
    assert region.crop(Image.new("L", size)).size == (found.width, found.height)
    edges = found.x, found.y, found.x + found.width, found.y + found.height
    assert np.allclose(
        edges, np.multiply((x, y, right, bottom), np.tile(np.divide(size, frame), 2)), atol=1.5
    )
    assert edges[2] <= size[0] and edges[3] <= size[1] and region.within(frame) == region


def test_examples_from_a_video_are_known_by_their_time_and_have_one_state(tmp_path):
    frames = [swatch(colour).resize((64, 64)) for colour in ["green"] * 20 + ["red"] * 20]
    clip = write_video(tmp_path / "lamp.mp4", frames)
    learned = learn(clip, at=["go=0-2", "stop=2-3.9"])
    assert learned.classify(frames[0], nearest=1)[0].nearest[0].startswith(f"{clip}#t=")
    for at in ["a=0:01", "b=0:01"], ["a=0-2", "b=1"], ["a=1-3", "b=0-2"]:
        with pytest.raises(InputError, match="for both 'a' and 'b'"):
            learn(clip, at=at)
