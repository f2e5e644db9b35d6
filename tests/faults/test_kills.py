import itertools
import os
import shutil
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import eigenphrase
from eigenphrase import embed
from eigenphrase.encoders import cache
from eigenphrase.files import cached_bytes
from eigenphrase.gathering import gather
from tests.encoders.tiny import write_photos
from tests.fakes import PixelEncoder
from tests.faults.children import linux_only, start

pytestmark = linux_only


@pytest.fixture(autouse=True)
def _save_at_once(monkeypatch):
    monkeypatch.setattr(cache, "_SAVE_EVERY_SECONDS", -1)


def die_at_new_line(number):
    """SIGKILL when the `number`th distinct line of the code that writes files is about to run."""
    package, seen = Path(eigenphrase.__file__).parent, set()
    writers = {str(package / f"{name}.py") for name in ("files", "encoders/cache", "storage/npz")}
    writers.add(str(package / "storage/parquet.py"))

    def trace(frame, event, _):
        if frame.f_code.co_filename not in writers:
            return None
        seen.add((frame.f_code.co_filename, frame.f_lineno))
        if len(seen) >= number:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    threading.settrace(trace)
    sys.settrace(trace)


def die_within_a_write(number):
    """The kernel ends the process in the middle of the write that takes any file past a size."""
    import resource

    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(1.5**number),) * 2)


@pytest.mark.parametrize(("die", "step"), [(die_at_new_line, 3), (die_within_a_write, 1)])
def test_a_kill_at_any_moment_leaves_the_old_output_or_the_new_and_a_sound_cache(
    die, step, photos, truth, output, empty_cache, monkeypatch
):
    monkeypatch.setattr(cache, "_SAVE_EVERY_SECONDS", 60)
    old = embed(sorted(photos.iterdir())[:2], output, model=PixelEncoder()).vectors
    old_file = output.read_bytes()
    for moment in itertools.count(step, step):
        shutil.rmtree(empty_cache)
        output.write_bytes(old_file)
        killed = start(lambda moment=moment: (die(moment), embed(photos, output, model=PixelEncoder())))()
        assert gather(output).vectors[:].tobytes() in (old.tobytes(), truth.tobytes())
        np.testing.assert_array_equal(gather(photos, PixelEncoder()).vectors, truth)
        if not killed:
            break
    assert moment > 20
    np.testing.assert_array_equal(gather(output).vectors[:], truth)


def test_a_kill_while_the_output_is_written_leaves_the_old_one(photos, output):
    embed(photos, output, model=PixelEncoder())  # so that the cache needs no writing
    old_file = output.read_bytes()
    stored = gather(output)
    assert start(lambda: (die_within_a_write(17), embed(stored, output)))() == signal.SIGXFSZ
    assert output.read_bytes() == old_file


def test_a_kill_while_a_graph_is_saved_is_a_miss(empty_cache):
    assert start(lambda: (die_within_a_write(17), cached_bytes("graph", lambda: bytes(5000))))()
    assert cached_bytes("graph", lambda: b"built again") == b"built again"


def test_a_killed_run_resumes(photos, truth, empty_cache):
    def die_after_five():
        keep, kept = cache.Cache.keep, itertools.count(1)

        def keep_or_die(self, space, *entry):
            keep(self, space, *entry)
            if space.startswith(PixelEncoder.key) and next(kept) == 5:  # measurements are kept there too
                os.kill(os.getpid(), signal.SIGKILL)

        cache.Cache.keep = keep_or_die
        gather(photos, PixelEncoder())

    assert start(die_after_five)() == signal.SIGKILL
    np.testing.assert_array_equal(gather(photos, resumed := PixelEncoder()).vectors, truth)
    assert resumed.encoded == 3


def test_ctrl_c_keeps_what_was_encoded(photos, empty_cache, monkeypatch):
    class Interrupted(PixelEncoder):
        def encode_images(self, pixels):
            if self.encoded == 4:
                raise KeyboardInterrupt
            return super().encode_images(pixels)

    monkeypatch.setattr(cache, "_SAVE_EVERY_SECONDS", 60)
    with pytest.raises(KeyboardInterrupt):
        gather(photos, Interrupted())
    gather(photos, resumed := PixelEncoder())
    assert resumed.encoded == 4


def test_runs_at_once_share_a_cache_and_an_output(output, empty_cache, tmp_path):
    folders = [write_photos(tmp_path / f"photos{run}", 16, first=8 * run) for run in range(3)]
    waits = [start(lambda folder=folder: embed(folder, output, model=PixelEncoder())) for folder in folders]
    assert [wait() for wait in waits] == [0, 0, 0]
    cached, fresh = PixelEncoder(), PixelEncoder()
    fresh.key = "not cached"
    for folder in folders:
        np.testing.assert_array_equal(gather(folder, cached).vectors, gather(folder, fresh).vectors)
    assert cached.encoded == 0
    written = gather(output)
    np.testing.assert_array_equal(written.vectors[:], gather(written.paths, fresh).vectors)
    assert os.listdir(output.parent) == [output.name]
