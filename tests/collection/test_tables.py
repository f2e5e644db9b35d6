import csv

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eigenphrase.collection.tables import read_labelled_paths, read_lines, read_paths
from eigenphrase.errors import InputError
from eigenphrase.report.spreadsheet import write_csv

seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
LABELLED = [("café.jpg", "open"), ("b, c.png", "shut")]


@pytest.fixture
def save(tmp_path):
    def save(text, encoding="utf-8", name="list.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'path,state\ncafé.jpg,open\n"b, c.png",shut\n',
        "File Name;Label\r\ncafé.jpg;open\r\nb, c.png;shut",
        "class\timage\ropen\tcafé.jpg\rshut\tb, c.png\r",
        "sep=;\r\npath;state\r\ncafé.jpg;open\r\nb, c.png;shut\r\n",
        'Doors,,\nMarch,2024,\n,,\n PATH , State ,\n café.jpg , open ,\n,,\n "b, c.png", shut,\n',
        'café.jpg,open\n"b, c.png",shut\n',
        "Datei;Zustand\ncafé.jpg;open\nb, c.png;shut\n",
        "image;path;score;state\n1;café.jpg;0,5;open\n2;b, c.png;1,5;shut\nTotal;;2\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(save, text, encoding):
    table = save(text, encoding)
    assert read_labelled_paths(table) == LABELLED
    assert read_paths(table) == [path for path, _ in LABELLED]


def test_commas_in_a_plain_list_are_part_of_the_names(save):
    names = ["Paris, France.jpg", "Rome, Italy.jpg"]
    assert read_paths(save("\n".join(names), name="list.txt")) == names
    assert read_paths(save("\n".join(["path", *names]))) == names
    on_disk = [str(save("", name=name)) for name in names]
    assert read_paths(save("\n".join(names))) == on_disk


def test_a_listed_name_finds_its_file_whichever_way_the_accent_is_stored(save):
    photo = save("", name="cafe\u0301.jpg")
    assert photo.samefile(read_paths(save("caf\u00e9.jpg"))[0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lists no photos"),
        ("path,state\n", "lists no photos"),
        ("path\na.jpg\n", "gives no states"),
        ("path,door,light\na.jpg,open,on\n", "'door' or 'light'"),
        ("before,after\na.jpg,b.jpg\n", "'before' and 'after'"),
        ("path,state\na.jpg,open\nb.jpg,\n", "line 3: b.jpg has no state"),
        ("path,state\na.jpg,open\nb, c.jpg,shut\n", "line 3: more cells"),
        ('path,state\na.jpg,open\n"b.jpg,shut\nc.jpg,open\n', "line 3: a quote"),
        ('path,state\na.jpg,"open\nb.jpg,shut\n', "line 2: a quote"),
        ("PK\x03\x04\x14\x00\x00\x00", "CSV UTF-8"),
    ],
)
def test_an_unclear_table_names_the_cause(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read_labelled_paths(save(text))


def test_a_state_typed_in_two_ways_is_one_state(save):
    table = save("path,state\na.jpg,half open\nb.jpg,Half\u00a0Open\n")
    assert read_labelled_paths(table) == [("a.jpg", "half open"), ("b.jpg", "half open")]


def test_a_missing_table_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv"):
        read_paths(tmp_path / "gone.csv")


@pytest.mark.parametrize("word", ["90° turn", "½ open", "2×2", "写真", "фото"])
def test_utf_8_is_never_taken_for_a_windows_code_page(save, word):
    assert read_lines(save(word)) == [word]


def test_word_lists_lose_only_blank_lines_and_padding(save):
    words = save(" crème brûlée \r\n\r\nred, rusty\r\n", "cp1252")
    assert read_lines(words) == ["crème brûlée", "red, rusty"]


def test_formulas_are_written_as_text_and_numbers_as_numbers(tmp_path):
    file = tmp_path / "out.csv"
    write_csv(file, ["path", "=1+1"], [["-a.jpg", np.float64(-0.5)], ["@b.jpg", "-1e-3"], ["+c.jpg", -2]])
    assert list(csv.reader(file.read_text("ascii").splitlines())) == [
        ["path", "'=1+1"],
        ["'-a.jpg", "-0.5"],
        ["'@b.jpg", "-1e-3"],
        ["'+c.jpg", "-2"],
    ]


def test_accents_are_written_with_the_mark_that_excel_needs(tmp_path):
    write_csv(tmp_path / "out.csv", ["path"], [["é.jpg"]])
    assert (tmp_path / "out.csv").read_bytes() == "path\r\né.jpg\r\n".encode("utf-8-sig")


@seeded
@given(st.lists(st.text("ab =+-@'\",;|#é写", max_size=6).map(lambda s: f"{s}.jpg".strip()), min_size=1))
def test_written_paths_are_read_back_unchanged(tmp_path, paths):
    write_csv(tmp_path / "out.csv", ["path", "red car"], [[path, -0.5] for path in paths])
    assert read_paths(tmp_path / "out.csv") == paths


@settings(seeded, max_examples=300)
@given(
    st.lists(st.text("abcdeEnrst_1éèüñçÅßø’–", min_size=1, max_size=9), min_size=1, max_size=4),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_accented_names_survive_even_in_very_short_lists(save, stems, encoding):
    names = [f"a{'a'.join(stem)}.jpg" for stem in stems]
    assert read_paths(save("\r\n".join(names), encoding)) == names


@seeded
@given(st.binary() | st.lists(st.sampled_from([*'\n\r,;\t" x', "a.jpg", "path", "sep="])).map("".join))
def test_any_file_gives_paths_or_a_one_line_message(tmp_path, content):
    (tmp_path / "any.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    try:
        assert all(path and state for path, state in read_labelled_paths(tmp_path / "any.csv"))
    except InputError as error:
        assert "\n" not in str(error)
