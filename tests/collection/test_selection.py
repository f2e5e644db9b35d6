"""Choosing rows, and the columns' way into results."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import typer

import eigenphrase
from eigenphrase import Collection, InputError
from eigenphrase.cli import app
from eigenphrase.collection.columns import as_column
from eigenphrase.gathering import gather
from tests.collection.drawn import PET_COLUMNS, PETS, write

pytestmark = pytest.mark.usefixtures("here")
COLUMNS = {
    "label": as_column(["cat", "Dog", "", "cat, wild"]),
    "age": as_column([1, 9, 10, None]),
    "tame": as_column([True, True, False, False]),
    "day": as_column(["2024-05-01", "2023-12-31", "", "2024-01-01"]),
}


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("label=cat", [0]),
        (" Label == dog , cat", [0, 1]),
        ("label=cat, wild", [3]),
        ("label!=cat", [1, 2, 3]),
        ("label=", [2]),
        ("age>=9", [1, 2]),
        ("age=", [3]),
        ("age=1,10", [0, 2]),
        ("day<2024-01-01", [1]),
        (["tame=true", "age>1"], [1]),
        ({"tame": False, "age": [1, 10]}, [2]),
    ],
)
def test_where_keeps_the_rows_that_meet_it(where, rows):
    assert Collection("set", where=where).rows(COLUMNS).tolist() == rows


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("cat", "such as split=train"),
        ("size=1", "no column 'size': it has 'label'"),
        ("label=cat,dgo", "no label is 'dgo'"),
        ("age=old", "holds numbers"),
        ("label>5", "holds text"),
        ("age>99", "no photo is left"),
    ],
)
def test_a_condition_that_cannot_be_met_names_the_cause(where, message):
    with pytest.raises(InputError, match=message):
        Collection("set", where=where).rows(COLUMNS)


def test_rows_of_a_stored_file_are_chosen_without_loading_its_vectors(encoder, cli):
    whole = eigenphrase.embed(write("pets", PETS), "e.parquet", model=encoder)
    dogs = gather(Collection("e.parquet", where="label=dog"))
    assert not isinstance(dogs.vectors, np.ndarray) and dogs.found == 6
    np.testing.assert_array_equal(dogs.vectors[2:4], whole.vectors[[5, 9]])
    run = cli(
        "embed", "e.parquet", "-o", "e.parquet", "--where", "label=dog", "--where", "split=test", "--json"
    )
    assert json.loads(run.out)["images"] == 3


@pytest.mark.parametrize(
    "name", sorted(typer.main.get_command(app).commands.keys() - {"demo", "watch", "cache"})
)
def test_every_command_that_takes_photos_obeys_the_options(name, cli, encoder):
    eigenphrase.learn(write("pets", PETS), "f.states", model=encoder)
    eigenphrase.embed("pets", "e.npz", model=encoder)
    arguments = {
        "classify": ["f.states", "e.npz"],
        "compare": ["e.npz", "e.npz"],
        "embed": ["e.npz", "-o", "copy.npz"],
        "explain": ["e.npz", "--by", "label"],
        "find": ["e.npz", "a cat"],
        "learn": ["e.npz", "-o", "f.states"],
        "open": ["e.npz", "--no-browser"],
    }
    run = cli(name, *arguments.get(name, ["e.npz"]), "--where", "colour=red")
    assert run.status == 2 and "no column 'colour'" in run.err


def test_columns_travel_into_tables_but_not_into_json(encoder):
    write("pets", PETS)
    notes = [f"pets/{name},{'' if n else 0.5},=1+1,wild" for n, name in enumerate(PETS)]
    Path("t.csv").write_text("\n".join(["path,loss,note,state", *notes]))
    answers = eigenphrase.learn("pets", model=encoder).classify("t.csv")
    answers.to_csv("out.csv")
    first, second, *_ = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert list(first)[:3] == ["path", "state", "confidence"]
    assert first.items() >= {"loss": "0.5", "note": "'=1+1", "given_state": "wild", "label": "cat"}.items()
    assert second["loss"] == "" and "note" not in json.dumps(answers.to_dict())
    pytest.importorskip("pandas")
    assert answers.to_pandas()["split"].tolist() == PET_COLUMNS["split"]
    assert eigenphrase.embed("t.csv", model=encoder).to_pandas().loc[0, ["width", "loss"]].tolist() == [
        40,
        0.5,
    ]


def test_columns_travel_into_scores_and_matches(encoder):
    pets = eigenphrase.embed(write("pets", PETS), model=encoder)
    eigenphrase.describe(pets, axes=["red"], model=encoder).save_scores("scores.csv")
    eigenphrase.find(pets, like=["pets/train/dog/9.png"], model=encoder).to_csv("found.csv")
    for name in ("scores.csv", "found.csv"):
        rows = list(csv.DictReader(Path(name).read_text().splitlines()))
        assert rows and all(f"{row['split']}/{row['label']}/" in row["path"] for row in rows)
