import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import eigenphrase
from eigenphrase import InputError, Region
from eigenphrase.arrays import unit
from eigenphrase.results.states import States
from eigenphrase.states.methods import METHODS
from tests.fakes import PixelEncoder
from tests.states.planted import World, garage, write_folders

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def saved(tmp_path):
    eigenphrase.learn(World().stored(3), tmp_path / "x.states", model=PixelEncoder())
    return tmp_path / "x.states"


def rewritten(path, **arrays):
    with np.load(path) as old:
        arrays = dict(old) | arrays
    with path.open("wb") as file:
        np.savez(file, **arrays)
    return path


@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_file_answers_as_before(method, tmp_path):
    world, path = World(), tmp_path / "x.states"
    learned = eigenphrase.learn(world.stored(4), path, method=method, order="c,a,b", model=PixelEncoder())
    loaded, vectors = States.load(path), world.sample(5)[0]
    assert loaded.to_dict() == learned.to_dict()
    assert np.array_equal(loaded.probabilities(vectors), learned.probabilities(vectors))
    assert np.allclose(loaded.probabilities(vectors).sum(axis=1), 1)


def test_a_version_1_file_still_opens_and_answers(scenes):
    learned = States.load(STORED / "version-1.states")
    assert (learned.states, learned.object) == (("day", "night"), "house")
    found = learned.classify([scenes[number].image for number in (1, 5, 9)])
    assert found.states == ["day", "day", "night"]
    assert learned.probabilities(found.photos.vectors[:]).argmax(axis=1).tolist() == [0, 0, 1]


def test_a_version_1_file_gives_the_numbers_that_it_gave_when_written():
    learned = States.load(STORED / "version-1.states")
    days, nights = np.split(learned.examples.vectors[:], 2)
    dusks = unit(days + 0.8 * nights)
    assert np.allclose(learned.probabilities(dusks)[:, 0], [0.6744, 0.7899], atol=1e-3)
    assert np.allclose(
        learned.judge(dusks).novelty * learned.plain.novelty_limit, [0.0632, 0.0626], atol=1e-3
    )


def test_a_version_2_file_gives_the_numbers_that_it_gave_when_written():
    learned = States.load(STORED / "version-2.states")
    assert (learned.counts, learned.region) == ({"closed": 2, "open": 2}, Region(8, 8, 112, 112, (128, 128)))
    closed, opened = np.split(np.hstack([learned.examples.vectors[:], learned.extra_features]), 2)
    ajar = 0.6 * closed + 0.4 * opened
    assert np.allclose(learned.probabilities(ajar[:, :768])[:, 0], [0.7471, 0.7544], atol=1e-3)
    assert np.allclose(learned.judge(ajar).probabilities[:, 1], [5.65e-4, 5.72e-4], rtol=0.01)
    assert np.allclose(learned.judge(ajar).novelty, [0.1249, 0.1359], atol=1e-3)


def test_a_version_3_file_gives_the_numbers_that_it_gave_when_written():
    learned = States.load(STORED / "version-3.states")
    closed, opened = np.split(learned.examples.vectors[:], 2)
    assert np.allclose(
        learned.probabilities(unit(0.6 * closed + 0.4 * opened))[:, 0], [0.8279, 0.8882], atol=1e-3
    )


def test_version_2_files_still_answer_and_take_more_examples():
    photos = [garage("closed", 5), garage("open", 5)]
    assert States.load(STORED / "version-2.states").classify(photos).states == ["closed", "open"]
    one_state = States.load(STORED / "version-2-one-state.states")
    found = one_state.classify([garage("closed"), garage("open")])
    assert found.states == ["closed", None] and found.heat_maps.shape == (2, 28, 28)
    assert eigenphrase.learn({"open": garage("open")}, add=one_state).classify(photos).states == [
        "closed",
        "open",
    ]


def test_a_version_1_file_that_is_saved_again_answers_alike(tmp_path):
    learned = States.load(STORED / "version-1.states")
    learned.save(tmp_path / "x.states")
    again, vectors = States.load(tmp_path / "x.states"), learned.examples.vectors[:]
    assert again.to_dict() == learned.to_dict()
    assert np.array_equal(again.probabilities(vectors), learned.probabilities(vectors))
    assert np.array_equal(again.full.scorer.landmarks, learned.full.scorer.landmarks)


def test_damage_anywhere_is_reported_or_harmless(saved):
    whole, vectors = saved.read_bytes(), World().sample(2)[0]
    expected, random = States.load(saved).probabilities(vectors), np.random.default_rng(0)
    for place in random.integers(len(whole), size=150):
        saved.write_bytes(whole[:place])
        with pytest.raises(InputError, match="damaged"):
            States.load(saved)
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert np.array_equal(States.load(saved).probabilities(vectors), expected)
        except InputError as error:
            assert "damaged" in str(error)


def test_parts_that_do_not_fit_together_are_damage(saved):
    with pytest.raises(InputError, match="damaged"):
        States.load(rewritten(saved, labels=np.zeros(2, int)))


def test_the_file_holds_no_pickle_and_none_is_read(saved):
    with zipfile.ZipFile(saved) as archive:
        arrays = [np.load(io.BytesIO(archive.read(name)), allow_pickle=False) for name in archive.namelist()]
    assert all(array.dtype.kind in "fiu" for array in arrays)
    with pytest.raises(InputError, match="damaged"):
        States.load(rewritten(saved, loss_curve=np.array([{}], object)))


def test_a_newer_file_asks_for_an_upgrade(saved):
    with pytest.raises(InputError, match="format 4, from a newer"):
        States.load(rewritten(saved, header=np.frombuffer(json.dumps({"version": 4}).encode(), np.uint8)))


def test_a_failed_write_leaves_the_old_file(saved, monkeypatch):
    def full_disk(file, **_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    before, learned = saved.read_bytes(), States.load(saved)
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(InputError, match="No space"):
        learned.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_file_moved_with_its_examples_still_finds_them(tmp_path, monkeypatch):
    write_folders(tmp_path / "old/lamp", {"go": "green", "stop": "red"})
    monkeypatch.chdir(tmp_path / "old")
    eigenphrase.learn("lamp", "lamp.states", model=PixelEncoder())
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").rename(tmp_path / "new")
    assert Path(States.load("new/lamp.states").examples.source(0)) == tmp_path / "new/lamp/go/0.png"
