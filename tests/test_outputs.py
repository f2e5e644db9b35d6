"""An output never replaces a file of another kind, nor an input; and mistakes cost one line."""

import io
import os
import subprocess
import sys
import zipfile
from importlib.metadata import version
from types import SimpleNamespace

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

import eigenphrase
from eigenphrase import InputError, files
from eigenphrase.encoders.pipeline import encode_texts
from eigenphrase.outputs import note_input
from eigenphrase.report.spreadsheet import write_csv
from tests.fakes import PixelEncoder

THEIRS = {
    "holiday.mp4": b"\0\0\0\x18ftypmp42",
    "IMG_1.CR2": b"II*\0\x10\0\0\0CR",
    "notes.txt": b"buy milk, and eggs\n",
    "data.yaml": b"path: .\nnames: [a, b]\n",
    "misnamed.csv": b"PK\3\4\0\0",
    "misnamed.html": b"# Notes\n",
    "thesis": b"%PDF-1.7",
}


@pytest.fixture(scope="module")
def writers(scenes):
    examples = {
        light: [scene.image for scene in scenes if scene.night == (light == "night")][:3]
        for light in ("day", "night")
    }
    learned = eigenphrase.learn(examples, method="bvm", epochs=2, model=PixelEncoder())
    answers = learned.classify(examples["day"])
    return {
        "states": learned.save,
        "html": answers.report,
        "csv": answers.to_csv,
        "npz": lambda path: eigenphrase.embed(examples["day"], path, model=PixelEncoder()),
        "parquet": lambda path: eigenphrase.embed(examples["day"], path, model=PixelEncoder()),
    }


@pytest.mark.parametrize("name", THEIRS)
def test_no_writer_replaces_a_users_file(writers, name, tmp_path):
    (path := tmp_path / name).write_bytes(THEIRS[name])
    for write in writers.values():
        with pytest.raises(InputError):
            write(path)
    assert path.read_bytes() == THEIRS[name]


def test_an_output_replaces_its_own_kind_and_no_other(writers, tmp_path):
    for kind, write in writers.items():
        write(path := tmp_path / f"out.{kind}")
        write(path)
        before = path.read_bytes()
        for other in {"states", "html", "csv"} - {kind}:
            with pytest.raises(InputError, match="would overwrite a file that is not"):
                writers[other](path)
        assert path.read_bytes() == before


@pytest.mark.parametrize("kind", ["states", "html", "csv"])
def test_an_empty_file_and_an_earlier_output_under_any_name_are_replaced(writers, kind, tmp_path):
    (path := tmp_path / "out").touch()
    writers[kind](path)
    writers[kind](path)
    assert path.stat().st_size


def test_a_users_own_arrays_and_tables_are_not_embeddings(writers, tmp_path):
    np.savez(tmp_path / "mine.npz", embeddings=np.eye(3))
    pyarrow.parquet.write_table(pyarrow.table({"path": ["a.jpg"]}), tmp_path / "mine.parquet")
    for kind in ("npz", "parquet"):
        with pytest.raises(InputError, match="not the output of embed"):
            writers[kind](tmp_path / f"mine.{kind}")
    assert zipfile.ZipFile(tmp_path / "mine.npz").namelist() == ["embeddings.npy"]


def test_an_input_is_kept_under_any_of_its_names(tmp_path):
    (labels := tmp_path / "labels.csv").write_text("path\na.jpg\n")
    (tmp_path / "soft.csv").symlink_to(labels)
    os.link(labels, tmp_path / "hard.csv")
    note_input(labels)
    for name in ("labels.csv", "soft.csv", "hard.csv"):
        with pytest.raises(InputError, match="overwrite an input"):
            write_csv(tmp_path / name, ["path"], [])


def test_a_notebook_may_write_again_the_table_that_it_wrote_and_then_read(tmp_path):
    write_csv(path := tmp_path / "found.csv", ["path"], [["a.jpg"]])
    note_input(path)
    write_csv(path, ["path"], [["b.jpg"]])
    assert "b.jpg" in path.read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("learn -o a.mp4 b.mp4 --at x=0 --at y=1", "would overwrite"),
        ("learn . -o labels.csv", "would overwrite"),
        ("describe . --report a.mp4", "would overwrite"),
        ("describe . --scores out --report OUT", "another output"),
        (f"describe . --report {'x' * 300}.html", "too long"),
        (f"embed . -o {'x' * 300}.npz", "too long"),
        (f"classify {'x' * 300} .", "too long"),
        ("watch b.mp4 --learned a --learned b", "--learned takes one value"),
        ("learn . -o a --output=b", "--output takes one value"),
        ("describe . -k3 -k 4", "-k takes one value"),
        ("describe . -k many", "valid integer"),
        ("describe . --reprot x", "--report"),
        ("describe", "Missing argument"),
    ],
)
def test_a_mistake_costs_one_line_and_no_file(cli, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.mp4", "b.mp4", "labels.csv"):
        (tmp_path / name).write_text("mine")
    run = cli(*arguments.split())
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"] * 3


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["find", ".", "red", "car"], 'several words: "red car"'),
        (["find", "a red car", "."], 'find . "a red car"'),
        (["classify", ".", "door.states"], "give the .states file"),
    ],
)
def test_arguments_in_the_wrong_order_or_unquoted_get_the_right_form(cli, arguments, advice):
    run = cli(*arguments)
    assert run.status == 2 and advice in run.err


def test_the_help_cuts_no_summary_short_and_the_version_is_there(cli):
    assert "shortcuts." in cli("--help").out
    assert cli("--version").out == f"eigenphrase {version('eigenphrase')}\n"


def test_a_closed_pipe_is_not_taken_for_a_failed_gate(cli, monkeypatch):
    def closed():
        raise BrokenPipeError(32, "Broken pipe")

    monkeypatch.setattr("eigenphrase.encoders.cache.cache_sizes", closed)
    run = cli("cache")
    assert (run.status, run.err) == (2, "")


def test_a_full_device_is_an_error_of_one_line(writers):
    with pytest.raises(InputError, match="No space left"):
        writers["html"]("/dev/full")
    with open("/dev/full", "w") as full:
        run = subprocess.run(
            [sys.executable, "-m", "eigenphrase", "cache"], stdout=full, stderr=-1, text=True
        )
    assert (run.returncode, run.stderr) == (2, "error: No space left on device\n")


def test_output_redirected_on_windows_has_bars_and_arrows_in_ascii(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    cli("--help")
    print("██ café ↔ 夜", flush=True)
    assert sys.stdout.buffer.getvalue().decode("cp1252").endswith("## café <-> \\u591c\n")


def test_a_quoted_glob_reaches_the_command_whole_on_windows(tmp_path, monkeypatch):
    from eigenphrase.cli import main

    def compare(a, b, *_, **options):
        raise SystemExit((a, b))

    for name in ("a1", "a2", "b1"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("typer.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["eigenphrase", "compare", "a*", "b*"])
    monkeypatch.setattr(eigenphrase, "compare", compare)
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == ("a*", "b*")


def test_on_windows_stat_and_fstat_give_one_stamp(monkeypatch):
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32"))
    by_name, by_handle, edited = (
        files.file_stamp(SimpleNamespace(st_size=1, st_mtime_ns=modified, st_ctime_ns=changed, st_ino=7))
        for modified, changed in ((5, 1), (5, 5), (6, 1))
    )
    assert by_name == by_handle != edited


def test_a_word_typed_in_another_encoding_is_named():
    with pytest.raises(InputError, match=r"'caf\?' is not UTF-8"):
        encode_texts(["caf\udce9"], SimpleNamespace(reads_text=True))


def test_a_result_in_python_never_replaces_the_table_that_it_came_from(scene_folder, tmp_path):
    listing = tmp_path / "photos.csv"
    listing.write_text(
        text := "path\n" + "".join(f"{path}\n" for path in sorted(scene_folder.iterdir())[:12])
    )
    result = eigenphrase.describe(listing, model=PixelEncoder())
    for write in (result.to_csv, result.save_scores):
        with pytest.raises(InputError, match="overwrite an input"):
            write(listing)
    assert listing.read_text() == text
