import json
from dataclasses import replace

import numpy as np
import pytest

import eigenphrase
from eigenphrase import InputError
from eigenphrase.auditing import slices
from eigenphrase.auditing.conditions import Condition
from eigenphrase.auditing.outcomes import read_target
from eigenphrase.auditing.slices import find_slices
from eigenphrase.report.explanation_text import _alike
from tests.auditing.planted import measured, nudged, picture, with_columns
from tests.cluster.planted import MODEL, as_photos, photos_of

PHOTOS = photos_of({"cat": 40, "pizza": 40, "car": 110, "chair": 110})
ROWS = np.arange(len(PHOTOS))
CATS, PIZZAS = ROWS < 40, (ROWS >= 40) & (ROWS < 80)


def explain(values, photos=PHOTOS, **options):
    return eigenphrase.explain(with_columns(photos, wrong=values), "wrong", model=MODEL, **options)


def chances(*rates, seed=0):
    return np.random.default_rng(seed).random(len(ROWS)) < np.select([CATS, PIZZAS, True], rates)


def search(holds, outcome):
    count, conditions = len(holds), [Condition(str(c), "phrase", c, 0) for c in range(holds.shape[1])]
    found = find_slices(conditions, holds, {0: (outcome[:, None], 0.05)}, np.arange(count) % 3)
    return [set(one.conditions) for _, one in found]


def test_a_random_outcome_has_a_slice_in_at_most_one_run_of_twenty():
    draw = np.random.default_rng(0)
    holds = draw.random((300, 150)) < draw.uniform(0.03, 0.5, 150)
    assert sum(bool(search(holds, draw.random(300) < 0.2)) for _ in range(100)) <= 5


def test_two_conditions_are_named_together_only_where_both_are_needed():
    draw = np.random.default_rng(1)
    holds = draw.random((900, 80)) < 0.3
    assert search(holds, draw.random(900) < np.where(holds[:, 3] & holds[:, 7], 0.8, 0.05)) == [{3, 7}]
    assert search(holds, draw.random(900) < np.where(holds[:, 3], 0.5, 0.05)) == [{3}]


def test_what_only_goes_along_with_the_cause_is_not_a_second_slice():
    draw = np.random.default_rng(2)
    holds = draw.random((600, 40)) < 0.15
    holds[:, 1] |= holds[:, 0] & (draw.random(600) < 0.8)
    assert search(holds, draw.random(600) < np.where(holds[:, 0], 0.7, 0.05)) == [{0}]


def test_a_second_cause_is_found_after_the_first_and_the_rates_are_plain():
    wrong = chances(0.9, 0.55, 0.04)
    first, second = explain(wrong).slices
    assert (first.phrases, second.phrases, first.value) == (("cat",), ("pizza",), True)
    assert set(first.paths) == set(PHOTOS.paths[:40])
    assert (first.rate, first.base_rate) == pytest.approx((wrong[:40].mean(), wrong[40:].mean()))
    assert wrong[first.rows[: first.having]].all()


def test_the_rarer_value_is_explained_whatever_it_is_called():
    [found] = explain(np.where(chances(0.8, 0.05, 0.05), "No", "yes")).slices
    assert (found.phrases, found.value) == (("cat",), "No")


def test_a_number_gives_high_and_low_slices_with_their_means():
    loss = np.random.default_rng(0).normal(size=len(ROWS)) + 4 * CATS - 2.5 * PIZZAS
    loss[-5:] = np.nan
    result = explain(loss, alpha=0.001)
    assert [(one.phrases, one.value) for one in result.slices] == [(("cat",), "high"), (("pizza",), "low")]
    assert (result.images, result.slices[0].rate) == (295, pytest.approx(loss[:40].mean()))


def test_a_category_gives_the_value_that_each_slice_goes_with():
    camera = np.where(
        CATS, "porch", np.where(PIZZAS, "oven", np.random.default_rng(0).choice(["a", "b"], 300))
    )
    assert {(one.phrases, one.value) for one in explain(camera).slices} >= {
        (("cat",), "porch"),
        (("pizza",), "oven"),
    }


def test_dates_give_the_run_of_months():
    draw = np.random.default_rng(0)
    days = np.where(CATS, draw.integers(60, 121, 300), draw.integers(0, 366, 300))
    [found] = explain((np.datetime64("2024-01-01") + days).astype(str)).slices
    assert (found.phrases, found.value, found.rate) == (("cat",), "2024-03 to 2024-04", 1)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["2024-01", "2024-02", "2024-03", ""], "date"),
        (["2024/01/05 10:00", "2024-01-05T11:00:00+02:00", "2024-01-06"], "date"),
        (["Yes", "yes ", "no"], "yes/no"),
        ([0.0, 1.0, np.nan], "yes/no"),
        ([1, 2, 3], "category"),
        ([0.5, 1.5, 2, np.inf], "number"),
    ],
)
def test_a_column_is_read_as_what_it_holds(cells, kind):
    assert read_target(np.array(cells, object if isinstance(cells[0], str) else None), "x").kind == kind


def test_a_measurement_names_a_slice_and_says_where_it_starts():
    small, sizes = ROWS % 10 == 0, measured([picture(0), picture(0)])
    sizes["size"][1] = 32
    photos = replace(PHOTOS, measurements={name: values[small.astype(int)] for name, values in sizes.items()})
    result = explain(small, photos)
    assert "low resolution (side 32 px or less): 30 photos, 100% wrong against 0%" in str(result)


def test_a_burst_of_errors_is_one_error():
    giraffe = photos_of({"giraffe": 1}).vectors
    photos = as_photos(np.vstack([PHOTOS.vectors, nudged(giraffe[[0] * 30], 0.1)]))
    wrong = np.append(chances(0.1, 0.1, 0.1), [True] * 30)
    assert explain(wrong, photos).slices == ()
    assert explain(wrong, photos, same_above=1).slices[0].phrases == ("giraffe",)


def test_a_slice_found_in_a_sample_lists_the_photos_of_the_whole_set(monkeypatch):
    monkeypatch.setattr(slices, "TESTED", 90)
    result = explain(chances(0.9, 0.02, 0.02))
    assert (result.independent, result.slices[0].images) == (90, 40)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([True] * 300, "nothing to explain"),
        ([f"id-{n}" for n in ROWS], "300 different texts"),
        ([0, 1] + [np.nan] * 298, "too few"),
    ],
)
def test_a_column_that_cannot_be_explained_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        explain(values)


def test_the_command_gives_json_a_table_and_a_page(cli, scene_folder, tmp_path):
    rows = [f"{path},{int('night' in path.name)}" for path in sorted(scene_folder.iterdir())]
    (tmp_path / "errors.csv").write_text("\n".join(["path,<b>Wrong", *rows]))
    outputs = "--csv", tmp_path / "slices.csv", "--report", tmp_path / "slices.html"
    run = cli("explain", tmp_path / "errors.csv", "--by", "<b>wrong", "--same-above", 1, "--json", *outputs)
    first = json.loads(run.out)["slices"][0]
    assert first.keys() >= {"phrases", "value", "images", "rate", "base_rate", "p_value", "paths"}
    assert all(("night" in path) == first["value"] for path in first["paths"])
    assert first["paths"][0] in (tmp_path / "slices.csv").read_text()
    page = (tmp_path / "slices.html").read_text("utf-8")
    assert first["phrases"][0] in page
    assert "<b>" not in page


def test_two_means_get_the_same_decimals():
    assert _alike(1.18, 0.5907) == ["1.18", "0.59"]
    assert _alike(25310.4, 19870.2) == ["25,310", "19,870"]
    assert _alike(0.9981, 0.9990) == ["0.99810", "0.99900"]


def test_values_in_place_of_a_columns_name_are_refused():
    with pytest.raises(InputError, match="by its name, not as ndarray"):
        eigenphrase.explain(photos_of({"cat": 20}), np.arange(20))
