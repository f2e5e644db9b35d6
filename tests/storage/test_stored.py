"""The files that `embed` writes. Those in stored/ are never made again: they must open for ever."""

import json
import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from eigenphrase import Embeddings, InputError, embed
from eigenphrase.arrays import project, unit
from eigenphrase.encoders.embeddings import Skipped
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.gathering import gather, read_stored
from eigenphrase.media.decoding import decode
from eigenphrase.storage import npz, parquet

STORED = Path(__file__).parent / "stored"
BACKBONE = Backbone("example/model", "ab" * 32)


@pytest.fixture(params=["npz", "npz on demand", "parquet"])
def output(request, tmp_path, monkeypatch):
    if request.param == "parquet":
        pytest.importorskip("pyarrow")
        monkeypatch.setattr(parquet, "_GROUP_ROWS", 100)
    if request.param == "npz on demand":
        monkeypatch.setattr(npz, "_IN_MEMORY_BYTES", 1000)
    return tmp_path / f"e.{request.param.split()[0]}"


def planted(count, width=16):
    vectors = unit(np.random.default_rng(count).normal(size=(count, width)).astype(np.float32))
    return Embeddings(
        [f"p/{row}.jpg" for row in range(count)], vectors, BACKBONE, count, (Skipped("x", "why"),)
    )


def same(a, b):
    facts = [(list(one.paths), one.vectors[:].tobytes(), one.backbone, one.skipped) for one in (a, b)]
    return facts[0] == facts[1]


def test_what_is_written_is_read_back(output):
    embed(planted(250), output)
    assert same(read_stored(output), planted(250))


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_reading_parquet_leaves_no_thread_that_could_abort_python_as_it_exits():
    pytest.importorskip("pyarrow")
    script = (
        "import os, sys, pyarrow.parquet; from eigenphrase.storage import parquet;"
        "before = os.listdir('/proc/self/task'); parquet.read_parquet(sys.argv[1]);"
        "print(set(os.listdir('/proc/self/task')) - set(before))"
    )
    command = [sys.executable, "-c", script, STORED / "version-1.parquet"]
    assert subprocess.check_output(command, text=True) == "set()\n"


def test_odd_file_names_survive(output):
    paths = ["café 寿司.jpg", os.fsdecode(b"latin-\xe9.jpg"), "line\nbreak.jpg", "=1+1.jpg"]
    embed(Embeddings(paths, planted(4).vectors, BACKBONE, 4, (Skipped(paths[1], "why"),)), output)
    assert read_stored(output).paths == paths
    assert read_stored(output).skipped[0].path == paths[1]


def test_photos_are_found_after_moving_together_with_the_file(output, photos, encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    embed("photos", output.name, model=encoder)
    (moved := tmp_path / "moved").mkdir()
    shutil.move(photos, moved)
    assert decode(read_stored(shutil.move(output, moved)).source(3)).size == (40, 30)


def test_rows_are_indexed_as_numpy_indexes_them(output):
    truth = embed(planted(250), output).vectors
    rows, scattered = read_stored(output).vectors, np.random.default_rng(0).integers(-250, 250, 400)
    for index in (np.s_[90:210], np.s_[::-7], np.s_[300:], -1, scattered, scattered[:0], truth[:, 0] > 0):
        np.testing.assert_array_equal(rows[index], truth[index], strict=True)
    np.testing.assert_array_equal(np.asarray(rows), truth)
    with pytest.raises(IndexError):
        rows[np.array([250])]


@pytest.mark.parametrize("suffix", ["npz", "parquet"])
def test_a_big_file_is_never_in_memory_whole(suffix, tmp_path, monkeypatch):
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    monkeypatch.setattr(npz, "_IN_MEMORY_BYTES", 1 << 20)
    truth = embed(planted(60_000, 384), tmp_path / f"big.{suffix}").vectors
    tracemalloc.start()
    try:
        scores = project(read_stored(tmp_path / f"big.{suffix}").vectors, truth[:2])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < truth.nbytes / 2
    np.testing.assert_allclose(scores, truth @ truth[:2].T, atol=1e-5)


def test_a_file_replaced_after_opening_never_gives_the_new_rows(output):
    embed(planted(250), output)
    opened = read_stored(output)
    embed(planted(251), output)
    try:
        assert same(opened, planted(250))
    except InputError as error:
        assert "replaced" in str(error)


def test_a_file_may_be_written_over_itself(output):
    embed(planted(250), output)
    assert same(embed(output, output), planted(250))


def test_damage_anywhere_is_refused_or_harmless(output):
    truth = embed(planted(20), output)
    whole, random, refused = output.read_bytes(), np.random.default_rng(0), 0
    for place in random.choice(len(whole), 300, replace=False):
        rest = bytes([whole[place] ^ 1 << random.integers(8)]) + whole[place + 1 :]
        output.write_bytes(whole[:place] + (rest if place % 10 else b""))
        try:
            assert same(read_stored(output), truth)
        except InputError as error:
            assert "\n" not in str(error)
            refused += 1
    assert refused > 150


def test_a_file_from_a_newer_release_asks_for_an_upgrade(output, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(npz, "VERSION", 3)
        patch.setattr(parquet, "VERSION", 3)
        embed(planted(3), output)
    with pytest.raises(InputError, match="upgrade"):
        read_stored(output)


@pytest.mark.parametrize("name", ["version-1.npz", "version-1.parquet", "version-1-shards.parquet"])
def test_version_1_still_opens(name):
    if name.endswith("parquet"):
        pytest.importorskip("pyarrow")
    stored = gather(STORED / name)
    assert stored.paths == ["photos/a.jpg", "photos/café.png", "photos/c.heic"]
    np.testing.assert_allclose(stored.vectors[:], [[1, 0, 0, 0], [0, 0.6, 0.8, 0], [0.5, -0.5, 0.5, -0.5]])
    assert (stored.backbone, stored.skipped) == (BACKBONE, (Skipped("photos/bad.jpg", "empty file"),))
    assert stored.source(0) == str(STORED / "photos" / "a.jpg")


def test_pandas_reads_a_file_and_a_folder_of_shards():
    pytest.importorskip("pyarrow")
    pandas = pytest.importorskip("pandas")
    for name in ("version-1.parquet", "version-1-shards.parquet"):
        table = pandas.read_parquet(STORED / name).set_index("path")
        assert len(table) == 3
        np.testing.assert_allclose(table.embedding["photos/café.png"], [0, 0.6, 0.8, 0])


@pytest.mark.parametrize(("lost", "message"), [("_shards.json", "unfinished"), ("part-*", "cannot read")])
def test_shards_with_a_part_missing_are_refused(lost, message, tmp_path):
    pytest.importorskip("pyarrow")
    folder = shutil.copytree(STORED / "version-1-shards.parquet", tmp_path / "e.parquet")
    next(folder.glob(lost)).unlink()
    with pytest.raises(InputError, match=message):
        gather(f"{folder}{os.sep}")


def test_a_pickle_in_an_npz_is_not_loaded(tmp_path):
    arrays = dict(np.load(STORED / "version-1.npz"))
    np.savez(tmp_path / "e.npz", **arrays | {"paths": arrays["paths"].astype(object)})
    with pytest.raises(InputError, match="not written by eigenphrase"):
        gather(tmp_path / "e.npz")


def test_json_names_the_output_and_the_skipped_files(cli, tmp_path):
    run = cli("embed", STORED / "version-1.npz", "-o", tmp_path / "COPY.NPZ", "--json")
    skipped = [{"path": "photos/bad.jpg", "reason": "empty file"}]
    expected = {"output": str(tmp_path / "COPY.NPZ"), "images": 3, "model": BACKBONE.name, "skipped": skipped}
    assert json.loads(run.out) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "e.csv"], ".npz or .parquet"),
        (["-o", "nowhere/e.npz"], "does not exist"),
        (["-o", "s3://bucket/e.npz"], "not a URL"),
        (["-o", "e.npz", "--precision", "fp32"], "only copied"),
    ],
)
def test_an_output_that_cannot_be_made_is_refused(arguments, message, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = cli("embed", STORED / "version-1.npz", *arguments)
    assert (run.status, list(tmp_path.iterdir())) == (2, [])
    assert message in run.err
