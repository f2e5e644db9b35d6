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
from eigenphrase.collection.columns import text_column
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
        monkeypatch.setattr(parquet, "_GROUP_ROWS", 100)
    if request.param == "npz on demand":
        monkeypatch.setattr(npz, "_IN_MEMORY_BYTES", 1000)
    return tmp_path / f"e.{request.param.split()[0]}"


def planted(count, width=16):
    vectors = unit(np.random.default_rng(count).normal(size=(count, width)).astype(np.float32))
    paths, numbers = [f"p/{row}.jpg" for row in range(count)], np.arange(count)
    columns = {"label": text_column([["é", "", "b"][row % 3] for row in numbers]), "n": numbers}
    columns |= {"path": numbers > 1, "a.b": np.where(numbers % 2, np.nan, 0.1)}
    measurements = {"brightness": vectors[:, 0], "noise": vectors[:, 1]}
    return Embeddings(
        paths, vectors, BACKBONE, count, (Skipped("x", "why"),), "", None, columns, measurements
    )


def same(a, b):
    def facts(one):
        columns = [
            (n, c.dtype, repr(c.tolist())) for n, c in (*one.columns.items(), *one.measurements.items())
        ]
        return list(one.paths), one.vectors[:].tobytes(), one.backbone, one.skipped, columns

    return facts(a) == facts(b)


def test_what_is_written_is_read_back(output):
    embed(planted(250), output)
    assert same(read_stored(output), planted(250))


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_reading_parquet_leaves_no_thread_that_could_abort_python_as_it_exits():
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
    stored = gather(STORED / name)
    assert stored.paths == ["photos/a.jpg", "photos/café.png", "photos/c.heic"]
    np.testing.assert_allclose(stored.vectors[:], [[1, 0, 0, 0], [0, 0.6, 0.8, 0], [0.5, -0.5, 0.5, -0.5]])
    assert (stored.backbone, stored.skipped) == (BACKBONE, (Skipped("photos/bad.jpg", "empty file"),))
    assert stored.source(0) == str(STORED / "photos" / "a.jpg")
    assert (stored.columns, stored.measurements) == ({}, {})


@pytest.mark.parametrize("name", ["version-2.npz", "version-2.parquet", "version-2-shards.parquet"])
def test_version_2_still_opens(name):
    stored = gather(STORED / name)
    assert stored.paths == ["photos/a.jpg", "p.zip#café.png", "clip.mp4#t=1.5"]
    np.testing.assert_allclose(stored.vectors[:], [[1, 0, 0, 0], [0, 0.6, 0.8, 0], [0.5, -0.5, 0.5, -0.5]])
    assert (stored.backbone, stored.skipped) == (BACKBONE, (Skipped("photos/bad.jpg", "empty file"),))
    columns = {
        "label": ["cat", "", "é"],
        "age": [1, 2, 3],
        "time": [np.nan, 0, 1.5],
        "path": [True, False, True],
    }
    np.testing.assert_equal({name: column.tolist() for name, column in stored.columns.items()}, columns)
    np.testing.assert_equal(
        stored.measurements, {"brightness": [0, 0.5, 1], "jpeg_quality": [90, np.nan, np.nan]}
    )
    assert stored.source(1).file == str(STORED / "p.zip")


def test_version_1_gets_the_columns_of_its_folders(tmp_path):
    arrays = dict(np.load(STORED / "version-1.npz"))
    np.savez(tmp_path / "e.npz", **arrays | {"paths": ["train/a/1.jpg", "train/b/1.jpg", "test/a/1.jpg"]})
    assert gather(tmp_path / "e.npz").columns["label"].tolist() == ["a", "b", "a"]


def test_pandas_reads_the_columns_too():
    table = pytest.importorskip("pandas").read_parquet(STORED / "version-2-shards.parquet")
    assert list(table) == ["path", "embedding", "label", "age", "time", "given_path", "measurements"]
    assert table.measurements[1]["brightness"] == 0.5


def test_pandas_reads_a_file_and_a_folder_of_shards():
    pandas = pytest.importorskip("pandas")
    for name in ("version-1.parquet", "version-1-shards.parquet"):
        table = pandas.read_parquet(STORED / name).set_index("path")
        assert len(table) == 3
        np.testing.assert_allclose(table.embedding["photos/café.png"], [0, 0.6, 0.8, 0])


@pytest.mark.parametrize(("lost", "message"), [("_shards.json", "unfinished"), ("part-*", "cannot read")])
def test_shards_with_a_part_missing_are_refused(lost, message, tmp_path):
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
