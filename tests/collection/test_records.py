"""Tables with their columns, on disk and in memory."""

import csv
import json
import pickle
from operator import attrgetter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import eigenphrase
from eigenphrase import Collection, InputError
from eigenphrase.collection.columns import as_column
from eigenphrase.collection.numbers import parse_cells
from eigenphrase.gathering import gather, list_sources
from eigenphrase.media.decoding import decode
from tests.collection.drawn import PET_COLUMNS, PETS, columns, photo, png, write

pytestmark = pytest.mark.usefixtures("here")
ROWS = [
    {"file_name": "1.png", "label": "café", "age": 3, "weight": 0.5, "tame": True},
    {"file_name": "0.png", "label": "dog", "age": 12, "weight": None, "tame": False},
]
VALUES = {"label": ["café", "dog"], "age": [3, 12], "weight": [0.5, np.nan], "tame": [True, False]}


def save(path, rows=ROWS):
    if path.endswith(".csv"):
        with open(path, "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
    elif path.endswith(".parquet"):
        pq.write_table(pa.Table.from_pylist(rows), path)
    else:
        Path(path).write_text("\n".join(map(json.dumps, rows)) if path.endswith("l") else json.dumps(rows))
    return path


@pytest.fixture
def two(here):
    write("set", {"0.png": png(0), "1.png": png(1)})


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet"])
def test_a_table_brings_its_columns_with_their_types(suffix, two):
    found = list_sources(save(f"set/t.{suffix}"))
    assert found.ids == ["set/1.png", "set/0.png"]
    np.testing.assert_equal(columns(found), VALUES)
    assert [column.dtype.kind for column in found.columns.values()] == ["O", "i", "f", "b"]


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow", "datasets", "builtins"])
def test_a_frame_in_memory_reads_like_its_file(library, two, monkeypatch):
    monkeypatch.chdir("set")
    module = pytest.importorskip(library)
    makers = {"pyarrow": "Table.from_pylist", "datasets": "Dataset.from_list", "builtins": "list"}
    found = list_sources(attrgetter(makers.get(library, "DataFrame"))(module)(ROWS))
    assert found.ids == ["1.png", "0.png"]
    np.testing.assert_equal(columns(found), VALUES)


def test_a_frame_may_hold_the_photos_themselves(encoder):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"image": [photo(0), None, {"bytes": png(2), "path": None}], "n": [5, 6, 7]})
    found = gather(frame, encoder)
    assert (found.paths, columns(found), len(found.skipped)) == (["#0", "#2"], {"n": [5, 7]}, 1)
    assert decode(found.source(1)).tobytes() == photo(2).tobytes()


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("packed", [False, True])
def test_hugging_face_s_metadata_file_gives_a_folder_its_columns(suffix, packed):
    table = Path(save(f"t.{suffix}", [*ROWS, ROWS[0] | {"file_name": "gone.png"}])).read_bytes()
    files = {
        "train/0.png": png(0),
        "train/1.png": png(1),
        f"train/metadata.{suffix}": table,
        "test/2.png": png(2),
    }
    found = list_sources(write("set.zip" if packed else "set", files))
    assert (found.columns["label"].tolist(), found.columns["split"][0]) == (["", "dog", "café"], "test")
    np.testing.assert_equal(found.columns["age"], [np.nan, 12, 3])
    assert [one.path[-8:] for one in found.skipped] == ["gone.png"]


@pytest.fixture
def pets(here):
    datasets = pytest.importorskip("datasets")
    features = datasets.Features({"img": datasets.Image(), "kind": datasets.ClassLabel(names=["cat", "dog"])})

    def part(split):
        names = [name for name in PETS if name.startswith(split)]
        cells = [{"bytes": PETS[name], "path": name} for name in names]
        return datasets.Dataset.from_dict({"img": cells, "kind": [int("dog" in n) for n in names]}, features)

    return datasets.DatasetDict({split: part(split) for split in ("test", "train")})


@pytest.mark.parametrize("form", ["in memory", "streamed", "saved", "Parquet", "Parquet glob"])
def test_a_hugging_face_data_set_reads_like_its_folders(form, pets, encoder):
    given = {"saved": "hub", "Parquet": "hub", "Parquet glob": "hub/data/*.parquet"}.get(form, pets)
    if form == "saved":
        pets.save_to_disk("hub")
    elif form == "streamed":
        streams = {split: part.to_iterable_dataset() for split, part in pets.items()}
        given = pytest.importorskip("datasets").IterableDatasetDict(streams)
    elif form != "in memory":
        for split, part in pets.items():
            part.to_parquet(f"hub/data/{split}-00000-of-00001.parquet", batch_size=4)
    eigenphrase.embed(given, "e.parquet", model=encoder)
    found = gather("e.parquet")
    np.testing.assert_array_equal(found.vectors[:], gather(write("pets", PETS), encoder).vectors)
    assert columns(found).items() >= PET_COLUMNS.items()
    if isinstance(given, str):
        assert decode(found.source(11)).tobytes() == photo(11).tobytes()
    assert eigenphrase.learn(given, model=encoder).counts == {"cat": 6, "dog": 6}


def test_a_shuffled_data_set_keeps_its_labels_with_its_photos(pets, encoder):
    found = pickle.loads(pickle.dumps(gather(pets["test"].select([4, 0]), encoder)))
    assert found.columns["label"].tolist() == ["dog", "cat"]
    assert decode(found.source(0)).tobytes() == photo(4).tobytes()


def test_plain_bytes_are_photos_and_a_bad_cell_is_one_skipped_row(encoder):
    pq.write_table(
        pa.table({"sha": [b"a"] * 3, "jpg": [None, png(1), b"junk"], "v": [[0.5]] * 3}), "t.parquet"
    )
    found = gather("t.parquet", encoder)
    assert (found.paths, columns(found), len(found.skipped)) == (["t.parquet#jpg[1]"], {}, 2)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("names", [("before", "after"), ("image", "photo")])
def test_two_columns_of_photos_need_the_option_that_the_message_names(suffix, names, two, cli):
    table = save(f"set/t.{suffix}", [dict(zip(names, ["0.png", "1.png"], strict=True))])
    run = cli("embed", table, "-o", "e.npz")
    assert run.status == 2 and "--path-column" in run.err
    assert list_sources(Collection(table, path_column=names[1].upper())).ids == ["set/1.png"]
    with pytest.raises(InputError, match=f"no column 'nope': it has '{names[0]}'"):
        list_sources(Collection(table, path_column="nope"))


def test_a_photo_listed_twice_with_two_labels_is_not_passed_over_in_silence(two, caplog):
    assert len(list_sources(save("set/t.csv", [*ROWS, ROWS[1]]))) == 2 and not caplog.text
    assert len(list_sources(save("set/t.csv", [*ROWS, ROWS[1] | {"label": "cat"}]))) == 2
    assert "set/0.png again with another 'label'" in caplog.text


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "", "NA", "-2e1"], [1, np.nan, np.nan, -20]),
        (["0,5", "1,250"], [0.5, 1.25]),
        (["1,250", "3"], ["1,250", "3"]),
        (["1,250", "3.5", "inf", "#DIV/0!"], [1250, 3.5, np.inf, np.nan]),
        (["1.250,5", "3\N{NO-BREAK SPACE}000"], [1250.5, 3000]),
        (["1.250", "3"], [1.25, 3]),
        (["007", "12"], ["007", "12"]),
        (["none", "mild"], ["none", "mild"]),
        (["TRUE", "false"], [True, False]),
        (["9007199254740993", ""], ["9007199254740993", ""]),
    ],
)
def test_text_becomes_numbers_only_where_that_is_certain(cells, values):
    np.testing.assert_equal(as_column(parse_cells(cells)).tolist(), values)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.jsonl", '{"path": "a.png"}\n{"path": ', "line 2: not JSON"),
        ("t.jsonl", "[1]", "must be an object"),
        ("t.jsonl", "", "no photos"),
        ("t.json", '{"a": 1}', "neither COCO"),
        ("t.parquet", "PAR1", "damaged"),
        ("t.yaml", "a: [", "not YAML"),
        ("t.yaml", "a: 1", "no YOLO"),
        ("t.docx", "words", "not a photo"),
    ],
)
def test_a_file_that_is_no_data_set_names_the_cause(name, content, message, encoder):
    write(".", {name: content})
    with pytest.raises(InputError, match=message):
        gather(name, encoder)


def test_a_table_s_decimal_mark_settles_its_other_columns_and_an_odd_cell_is_named(two, caplog):
    cells = ["0,5;3.000;(2)", *["1;2;3"] * 5]
    write(
        "set",
        {"t.csv": "path;loss;count;gain\n" + "\n".join(f"{n}.png;{row}" for n, row in enumerate(cells))},
    )
    assert [column[0] for column in list_sources("set/t.csv").columns.values()][:3] == [0.5, 3000, "(2)"]
    assert "'gain' is read as text, because '(2)'" in caplog.text


def test_json_s_quoted_numbers_are_numbers_and_a_split_has_one_spelling(two):
    rows = [{"path": "0.png", "Split": "Train.", "n": "1"}, {"path": "1.png", "Split": " train", "n": 2}]
    assert columns(list_sources(save("set/t.jsonl", rows))) == {"split": ["train"] * 2, "n": [1, 2]}


def test_a_folder_is_still_read_if_its_metadata_file_is_not(two, caplog):
    assert len(list_sources(write("set", {"metadata.jsonl": "{"}))) == 2
    assert "metadata.jsonl, line 1" in caplog.text


def test_a_photo_listed_in_two_splits_is_in_both_and_so_a_leak(encoder):
    rows = [{"path": f"pets/{name}", "split": name.partition("/")[0]} for name in PETS]
    write("pets", PETS)
    found = gather(save("t.csv", [*rows, rows[-1], rows[-1] | {"split": "test"}]), encoder)
    assert found.paths[-2:] == ["pets/train/dog/11.png", "pets/train/dog/11.png#n=2"]
    leaks = eigenphrase.audit(found, model=encoder).to_dict()["leaks"]
    assert [(leak["path"], leak["copy_of"]) for leak in leaks] == [(found.paths[-1], found.paths[-2])]
