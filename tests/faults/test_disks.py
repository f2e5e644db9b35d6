import contextlib
import os
import shutil

import numpy as np
import pytest

from eigenphrase import InputError, Model, embed
from eigenphrase.encoders.cache import clear_cache
from eigenphrase.gathering import gather
from tests.encoders.tiny import write_photos, write_siglip
from tests.fakes import PixelEncoder
from tests.faults.children import linux_only, mount, with_own_mounts

pytestmark = linux_only


def small_disk(folder):
    folder.mkdir(exist_ok=True)
    mount("-t", "tmpfs", "-o", "size=256k", "tmpfs", folder)


def fill(folder):
    with contextlib.suppress(OSError):
        (folder / "filler").write_bytes(bytes(1 << 20))
    assert shutil.disk_usage(folder).free == 0


def make_read_only(folder):
    mount("--bind", folder, folder)
    mount("-o", "remount,bind,ro", folder)


def test_a_full_disk_keeps_the_old_output_and_the_work(photos, output, empty_cache):
    @with_own_mounts
    def _():
        small_disk(output.parent)
        embed(photos / "000.png", output, model=PixelEncoder())
        old_file = output.read_bytes()
        fill(output.parent)
        with pytest.raises(InputError, match="No space left"):
            embed(photos, output, model=PixelEncoder())
        assert output.read_bytes() == old_file
        assert sorted(os.listdir(output.parent)) == [output.name, "filler"]

        (output.parent / "filler").unlink()
        assert len(embed(photos, output, model=(again := PixelEncoder()))) == 8
        assert again.encoded == 0


@pytest.mark.parametrize("already_cached", [0, 3])
def test_a_full_cache_warns_once_and_loses_nothing(already_cached, photos, truth, empty_cache, caplog):
    @with_own_mounts
    def _():
        small_disk(empty_cache)
        if already_cached:
            gather(sorted(photos.iterdir())[:already_cached], PixelEncoder())
        fill(empty_cache)
        for _ in range(2):
            caplog.clear()
            np.testing.assert_array_equal(gather(photos, encoder := PixelEncoder()).vectors, truth)
            assert encoder.encoded == 8 - already_cached
            assert caplog.text.count("set EIGENPHRASE_CACHE") == 1


def test_a_read_only_cache_is_still_read(photos, truth, empty_cache):
    gather(sorted(photos.iterdir())[:3], PixelEncoder())

    @with_own_mounts
    def _():
        make_read_only(empty_cache)
        np.testing.assert_array_equal(gather(photos, encoder := PixelEncoder()).vectors, truth)
        assert encoder.encoded == 5
        with pytest.raises(InputError, match="Read-only"):
            clear_cache()


def test_a_model_runs_when_everything_is_read_only(tmp_path, empty_cache, monkeypatch):
    photos = write_photos(tmp_path / "photos", 3)
    model = Model(write_siglip(tmp_path / "model"), "cpu", "fp32")
    truth = gather(photos, model).vectors
    monkeypatch.setenv("EIGENPHRASE_CACHE", str(tmp_path / "cannot be made"))

    @with_own_mounts
    def _():
        make_read_only(tmp_path)
        np.testing.assert_array_equal(gather(photos, model).vectors, truth)


def test_a_read_only_output_folder_is_refused_before_any_work(photos, output, empty_cache):
    @with_own_mounts
    def _():
        make_read_only(output.parent)
        with pytest.raises(InputError, match="read-only"):
            embed(photos, output, model=(encoder := PixelEncoder()))
        assert encoder.encoded == 0


def test_a_cache_path_that_is_a_file_is_left_alone(photos, truth, empty_cache):
    empty_cache.write_text("mine")
    np.testing.assert_array_equal(gather(photos, PixelEncoder()).vectors, truth)
    clear_cache()
    assert empty_cache.read_text() == "mine"


def test_writing_over_an_output_keeps_its_link_and_its_permissions(photos, output, tmp_path):
    output.touch(mode=0o600)
    (link := tmp_path / output.name).symlink_to(output)
    embed(photos, link, model=PixelEncoder())
    assert link.is_symlink() and len(gather(output)) == 8
    assert output.stat().st_mode & 0o777 == 0o600
