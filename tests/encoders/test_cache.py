import builtins
import json
import os
import shutil
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest
from PIL import ImageOps

from eigenphrase.encoders import cache, pipeline
from eigenphrase.encoders.pipeline import View, encode_texts
from eigenphrase.files import cached_bytes
from eigenphrase.gathering import gather
from eigenphrase.media.decoding import decode
from tests.encoders.tiny import picture, write_photos
from tests.fakes import PixelEncoder


@pytest.fixture
def settled(monkeypatch):
    """As if every file had been written a while ago."""
    monkeypatch.setattr(cache, "_SETTLED_NANOSECONDS", -(10**9))


def expected(image):
    return PixelEncoder().encode_images([PixelEncoder().prepare(decode(image, PixelEncoder.image_size))])[0]


def test_a_moved_or_copied_file_is_not_encoded_again(photos, encoder, tmp_path):
    before = gather(photos, encoder)
    moved = photos.rename(tmp_path / "moved")
    shutil.copy(moved / "000.png", moved / "copy.png")
    after = gather(moved, encoder)
    assert encoder.encoded == 12
    np.testing.assert_array_equal(after.vectors, before.vectors[[*range(12), 0]])


def test_an_edit_is_seen_even_with_the_same_size_and_date(tmp_path, encoder, settled):
    path = tmp_path / "photo.bmp"
    picture(0).save(path)
    before = path.stat()
    gather(path, encoder)
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # the file system's clock ticks coarsely
        picture(1).save(path)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    np.testing.assert_array_equal(gather(path, encoder).vectors[0], expected(picture(1)))


def test_a_fresh_file_is_not_trusted_by_its_dates(photos, empty_cache, monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: (photos / "000.png").stat().st_ctime_ns + 10**9)
    with cache.Cache() as vectors:
        vectors.digest(str(photos / "000.png"))
        assert vectors.known_digest(str(photos / "000.png")) is None


def test_a_file_replaced_while_it_is_read_does_not_poison_the_cache(tmp_path, encoder, monkeypatch):
    path = tmp_path / "photo.png"
    picture(0).save(path)
    with monkeypatch.context() as patch:
        read = pipeline.decode_and_measure
        patch.setattr(pipeline, "decode_and_measure", lambda *a: picture(1, (50, 50)).save(path) or read(*a))
        gather(path, encoder)
    picture(0).save(path)
    np.testing.assert_array_equal(gather(path, encoder).vectors[0], expected(picture(0)))


def test_a_repeat_run_opens_none_of_the_photos(photos, encoder, settled, monkeypatch):
    opened, real_open = [], open
    monkeypatch.setattr(
        builtins, "open", lambda path, *a, **k: opened.append(path) or real_open(path, *a, **k)
    )
    first = gather(photos, encoder)
    assert set(first.paths) <= set(opened)
    opened.clear()
    np.testing.assert_array_equal(gather(photos, encoder).vectors, first.vectors)
    assert not set(first.paths) & set(opened)


def test_nothing_is_written_into_the_photos_folder(photos, encoder, monkeypatch):
    def state():
        return {path: path.stat().st_mtime_ns for path in [photos, *photos.rglob("*")]}

    monkeypatch.chdir(photos)
    before = state()
    gather(".", encoder)
    assert state() == before


def test_another_model_or_view_gets_its_own_entries(photos, encoder):
    plain = gather(photos, encoder)
    mirrored = gather(photos, encoder, view=View("mirror", ImageOps.mirror))
    encoder.key = "retrained"
    gather(photos, encoder)
    assert encoder.encoded == 36
    assert not np.allclose(plain.vectors, mirrored.vectors)


def test_each_text_is_encoded_once(encoder, monkeypatch):
    seen, encode = [], encoder.encode_texts
    monkeypatch.setattr(encoder, "encode_texts", lambda texts: seen.extend(texts) or encode(texts))
    encode_texts(["a", "b", "a"], encoder)
    np.testing.assert_array_equal(encode_texts(["c", "b", "a"], encoder), encode(["c", "b", "a"]))
    assert seen == ["a", "b", "c"]


@pytest.mark.parametrize("seed", range(24))
def test_a_damaged_cache_is_a_miss(seed, photos, encoder, empty_cache, settled):
    truth = gather(photos, encoder).vectors
    content, random = np.fromfile(empty_cache / cache.FILE, np.uint8), np.random.default_rng(seed)
    if seed % 4 == 0:
        content = content[: random.integers(len(content))]
    else:
        used = np.flatnonzero(content[: 16384 if seed % 4 == 1 else None])  # the first page is the schema
        content[random.choice(used, 4 ** (seed % 4))] = random.integers(256)
    content.tofile(empty_cache / cache.FILE)
    for _ in range(2):
        np.testing.assert_array_equal(gather(photos, encoder).vectors, truth)


@pytest.mark.parametrize(("damaged", "lost"), [("header", 12), ("schema", 12), ("one vector", 1)])
def test_a_damaged_cache_heals(damaged, lost, photos, encoder, empty_cache):
    vector = gather(photos, encoder).vectors[5]
    part = {"header": b"SQLite format", "schema": b"CREATE TABLE", "one vector": vector.tobytes()}[damaged]
    file = empty_cache / cache.FILE
    file.write_bytes(file.read_bytes().replace(part, b"\xc5" * len(part)))
    for _ in range(2):
        gather(photos, encoder)
    assert encoder.encoded == 12 + lost


def test_a_cache_locked_by_a_suspended_run_is_waited_for_once(photos, encoder, empty_cache, monkeypatch):
    truth, waits, open_database = gather(photos, encoder).vectors, [], cache._open
    monkeypatch.setattr(cache, "_open", lambda path, wait: waits.append(wait) or open_database(path, 0))
    with closing(sqlite3.connect(empty_cache / cache.FILE)) as other:
        other.execute("BEGIN EXCLUSIVE")
        for _ in range(2):  # each opens the cache anew
            np.testing.assert_array_equal(gather(photos, encoder).vectors, truth)
    assert np.count_nonzero(waits) == 1
    encoder.encoded = 0
    gather(photos, encoder)
    assert encoder.encoded == 0


def test_the_cache_command_shows_sizes_and_changes_nothing(cli, photos, encoder, empty_cache):
    assert json.loads(cli("cache", "--json").out)["bytes"] == {"vectors": 0, "built": 0}
    assert not empty_cache.exists()
    gather(photos, encoder)
    cached_bytes("models/graph", lambda: bytes(996))
    assert json.loads(cli("cache", "--json").out)["bytes"] == {
        "vectors": (empty_cache / cache.FILE).stat().st_size,
        "built": 1000,
    }
    assert str(empty_cache) in cli("cache").out


def test_clearing_a_cache_in_the_home_folder_deletes_only_what_was_cached(cli, encoder, empty_cache):
    photos = write_photos(empty_cache / "models", 3)
    for name in ("notes.txt", "vectors-1.sqlite.bak", "vectors.sqlite", ".profile"):
        (empty_cache / name).write_text("mine")
    mine = set(empty_cache.rglob("*"))
    gather(photos, encoder)
    cached_bytes("models/graph", lambda: b"graph")
    (empty_cache / "eigenphrase-built" / "link").symlink_to(photos)
    assert [cli("cache", "--clear").status for _ in range(2)] == [0, 0]
    assert set(empty_cache.rglob("*")) == mine
    gather(photos, encoder)
    assert encoder.encoded == 6
