import itertools
import os
import time

import pytest

from eigenphrase import watch
from eigenphrase.watching import growing
from tests.watch.clips import door, pictures, story, write_folder
from tests.watch.waiting import meanwhile, next_in


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(growing, "POLL", 0.02)


def saving(folder, state, name="new{}.png"):
    numbers = itertools.count()
    return meanwhile(lambda: door(state).save(folder / name.format(next(numbers))), 0.25)


def aged(folder, newest, interval):
    """A folder of a closed door, whose files were written `interval` seconds apart."""
    write_folder(folder, pictures(("closed", 4), rate=1))
    for back, path in enumerate(sorted(folder.iterdir(), reverse=True)):
        os.utime(path, 2 * (time.time() - newest - back * interval,))
    return folder


@pytest.mark.parametrize("name", ["new{}.png", "latest.png"])
def test_a_folder_that_a_camera_is_filling_is_followed_unasked(tmp_path, learned, name):
    with watch(aged(tmp_path, 5, 600), learned=learned, hold=0.2) as events:
        assert next(events).to_state == "closed"
        with saving(tmp_path, "open", name):
            assert story([next(events)]) == [(4, "open")]


def test_a_folder_that_grew_while_it_was_read_is_followed(tmp_path, learned):
    with watch(aged(tmp_path, 0, 0), learned=learned, hold=0) as events:
        door("open").save(tmp_path / "new.png")
        assert story([next(events), next(events)]) == [(0, "closed"), (4, "open")]


@pytest.mark.parametrize(("newest", "interval"), [(0, 0), (3600, 60)])
def test_a_folder_that_was_copied_or_is_finished_is_read_once(tmp_path, learned, newest, interval):
    assert story(watch(aged(tmp_path, newest, interval), learned=learned)) == [(0, "closed")]


def test_whoever_waits_for_the_end_is_not_kept_waiting(tmp_path, learned):
    assert watch(aged(tmp_path, 5, 600), learned=learned).timeline().frames == 4


def test_an_empty_folder_is_followed_and_goes_offline_when_frames_stop(tmp_path, learned):
    with watch(tmp_path, learned=learned, hold=0.2, follow=True, offline_after=0.6) as events:
        with saving(tmp_path, "closed"):
            next_in(events, "closed")
        assert next_in(events, "offline").from_state == "closed"
        for path in tmp_path.iterdir():
            path.unlink()
        with saving(tmp_path, "open"):
            assert next_in(events, "open").from_state == "offline"
