"""Explore, on the demo's houses with the real model, and on made-up vectors where size matters."""

import csv
import shutil

import numpy as np
import pytest

import eigenphrase
from eigenphrase.api.refine import sharpen
from eigenphrase.arrays import unit
from eigenphrase.collection.columns import text_column
from tests.app.client import Refused, tab_to, text_of
from tests.watch.clips import Eyes

MARKUP = "<img src=x onerror=alert(1)>'\""
NIGHT = {"kind": "phrase", "value": "at night"}


@pytest.fixture(scope="module")
def houses(scene_folder, tmp_path_factory):
    """Labelled by day and night, with one night photo among the day's, and an exact copy of one photo."""
    folder = tmp_path_factory.mktemp("houses")
    nights, days = (sorted(scene_folder.glob(f"*-{light}-*")) for light in ("night", "day"))
    for label, paths in ("night", nights[1:]), ("day", [*days, nights[0]]):
        (folder / label).mkdir()
        for path in paths:
            shutil.copy(path, folder / label)
    shutil.copy(days[0], folder / "day" / "copy-day-.png")
    return folder


@pytest.fixture
def stored(tmp_path):
    """5,000 photos that are gone, with columns."""
    rows = np.arange(5000)
    columns = {"a=b": text_column([MARKUP, "x, y", ""])[rows % 3], "loss": rows / 5000}
    vectors = unit(np.random.default_rng(0).normal(size=(5000, 48))).astype(np.float32)
    paths = [f"{MARKUP} {row}.png" for row in rows]
    eigenphrase.embed(
        eigenphrase.Embeddings(paths, vectors, Eyes.backbone, 5000, columns=columns), tmp_path / "e.npz"
    )
    return tmp_path / "e.npz"


def names(app, *filters):
    return [name.rpartition("/")[2] for _, name, _ in app("explore/tiles", filters=filters, page=0)]


def test_filters_on_columns_narrow_one_another(serve, stored):
    app = serve(stored, Eyes())
    value = {"kind": "value", "column": "a=b", "value": "x, y"}
    condition = {"kind": "condition", "column": "loss", "value": "< 0.002"}
    assert app("explore/select", filters=[value])["count"] == 1667
    assert [row["loss"] for row in app("explore/export", filters=[value, condition])] == [
        "0.0002",
        "0.0008",
        "0.0014",
    ]
    assert app("explore/select", filters=[condition | {"value": "> 2"}])["count"] == 0
    with pytest.raises(Refused, match="'loss' holds numbers"):
        app("explore/select", filters=[condition | {"value": "> high"}])


def test_marks_move_a_phrase_off_what_it_was_confused_with():
    random, kinds = np.random.default_rng(0), np.repeat([0, 1, 2], [300, 40, 40])
    vectors = unit(np.eye(48)[kinds] + 0.08 * random.normal(size=(380, 48))).astype(np.float32)
    photos = eigenphrase.Embeddings([f"{row}.png" for row in range(380)], vectors, Eyes.backbone, 380)
    scores = 3 * (kinds > 0) + 0.3 * random.normal(size=380)
    marks = dict.fromkeys(range(300, 304), False) | dict.fromkeys(range(340, 343), True)
    _, shown = sharpen(photos, scores, kinds > 0, marks, Eyes())
    assert shown[kinds == 2].mean() > 0.9 and shown[kinds == 1].mean() < 0.5 and not shown[kinds == 0].any()


def test_one_odd_mistake_at_the_top_does_not_empty_a_phrase():
    random = np.random.default_rng(0)
    vectors = unit(random.normal(size=(200, 48))).astype(np.float32)
    photos = eigenphrase.Embeddings([f"{row}.png" for row in range(200)], vectors, Eyes.backbone, 200)
    scores = vectors[:, 0]
    _, shown = sharpen(photos, scores, scores > 0, {int(scores.argmax()): False}, Eyes())
    assert not shown[scores.argmax()] and shown.sum() == pytest.approx((scores > 0).sum(), abs=10)


def test_phrases_are_added_dropped_and_named_and_the_edits_outlive_the_server(serve, houses, monkeypatch):
    monkeypatch.setattr("eigenphrase.app.selections.PHRASES", 1)  # which leaves axes unnamed
    app = serve(houses)
    app("explore/add", text="At  Night")
    assert "at night added" in text_of(app("explore/describe"), "description")
    assert {"-night-" in name for name in names(app, NIGHT)} == {True}
    assert {"-night-" in name for name in names(app, NIGHT | {"side": "without"})} == {False}
    app("explore/drop", text="at night")
    app("explore/name", filters=[], place=0, text="mine")
    mine = names(app, {"kind": "phrase", "value": "mine"})
    again = serve(houses)
    described = text_of(again("explore/describe"), "description")
    assert (
        "mine named" in described and described.count("at night") == described.count("Dropped: at night") == 1
    )
    assert names(again, {"kind": "phrase", "value": "mine"}) == mine != []


def test_an_unsure_phrase_is_marked(serve, houses, monkeypatch):
    app = serve(houses)
    assert "at night unsure" not in text_of(app("explore/describe"), "description")
    monkeypatch.setattr("eigenphrase.results.description._SURE", 1.1)
    assert "at night unsure" in text_of(app("explore/describe"), "description")


def test_a_large_collection_shows_a_texts_nearest_photos_before_it_has_counted(serve, houses, monkeypatch):
    monkeypatch.setattr("eigenphrase.app.explore._LARGE", 10)
    app, filters = serve(houses), [{"kind": "text", "value": "at night"}]
    assert all("-night-" in name for _, name, _ in app("explore/preview", filters=filters)["tiles"][:20])
    app("explore/select", filters=filters)
    assert app("explore/preview", filters=filters) is None


def test_a_group_is_a_filter(serve, houses):
    app = serve(houses)
    largest = eigenphrase.cluster(houses).clusters[0]
    assert names(app, {"kind": "group", "value": "0"}) == [path.rpartition("/")[2] for path in largest.paths]
    assert largest.label in text_of(app("explore/select"), "facets")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    with open(download.value.path(), encoding="utf-8-sig") as file:
        return {row["path"].rpartition("/")[2]: row for row in csv.DictReader(file)}


def test_search_open_mark_compare_and_export_in_the_browser(serve, visit, houses):
    page = visit(serve(houses), permissions=["clipboard-read", "clipboard-write"])
    page.locator("#description h2").wait_for()
    assert page.inner_text("#count") == "49 photos"
    page.get_by_role("searchbox").fill("at night")
    page.keyboard.press("Enter")
    page.get_by_text("of 49 photos").wait_for()

    first = page.locator(".tile .photo").first
    path = first.get_attribute("aria-label")
    assert "-night-" in path
    first.click()
    page.locator("#photo .copy").click()
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == path
    assert (page.locator("#photo .radar").count(), page.locator("#photo .gallery li").count()) == (1, 8)
    page.keyboard.press("n")
    page.locator('#photo [data-mark="false"][aria-pressed="true"]').wait_for()
    page.go_back()
    page.get_by_role("button", name="Sharpen").click()
    page.locator("#description .tag", has_text="sharpened").wait_for()
    page.reload()
    page.get_by_role("button", name="Compare with the rest").click()
    assert "The sets differ" in page.locator("#comparison h2").first.inner_text()
    page.keyboard.press("Escape")
    page.locator("#exports summary").click()
    exported = downloaded(page, "These")
    assert path.rpartition("/")[2] not in exported and page.inner_text("#count").startswith(
        f"{len(exported)} of"
    )
    page.go_back()
    page.get_by_text("49 photos", exact=True).wait_for()


def test_duplicates_and_labels_are_settled_by_keyboard(serve, visit, houses):
    page = visit(serve(houses))
    tab_to(page, '[data-do="audit"]')
    page.keyboard.press("Enter")
    shown = {}
    for kind in "duplicates", "labels":
        tab_to(page, f'[data-review="{kind}"]')
        page.keyboard.press("Enter")
        page.locator("#review .large:visible").wait_for()
        shown[kind] = [
            one.get_attribute("aria-label").rpartition("/")[2] for one in page.locator("#review .photo").all()
        ]
        if kind == "duplicates":
            assert " × " in page.locator("#review .badge").first.inner_text()
        page.keyboard.press("2")
        page.locator("#review", has_text="1 decided").or_(
            page.locator("#review h2", has_text="decided")
        ).first.wait_for()
        page.keyboard.press("ArrowLeft")
        page.locator('#review [data-key="2"][aria-pressed="true"]').wait_for()
        page.keyboard.press("Escape")
    page.locator("#exports summary").click()
    keep = downloaded(page, "Keep list")
    assert [name in keep for name in shown["duplicates"][:2]] == [False, True]
    page.locator("#exports summary").click()
    corrected = downloaded(page, "corrected labels")[shown["labels"][0]]
    assert (corrected["label"], corrected["given_label"]) == ("night", "day")


def test_the_grid_reaches_the_last_of_thousands_by_keyboard_on_a_phone(serve, visit, stored):
    page = visit(serve(stored, Eyes()), viewport={"width": 375, "height": 700})
    tab_to(page, ".tile .photo")
    page.keyboard.press("End")
    last = page.locator('.tile[data-index="4999"] .photo:focus')
    assert 0 <= last.bounding_box()["y"] < 700 and page.locator(".tile").count() < 60
    page.keyboard.press("Enter")
    page.locator("#photo .name", has_text=f"{MARKUP} 4999.png").wait_for()
    page.keyboard.press("ArrowLeft")
    page.locator("#photo .name", has_text="4998.png").wait_for()
    page.keyboard.press("Escape")
    page.locator('.tile[data-index="4998"] .photo:focus').wait_for()
    page.locator(".facet", has_text=MARKUP).click()
    page.get_by_text("1,667 of 5,000 photos").wait_for()
    assert (page.evaluate("document.documentElement.scrollWidth"), page.locator("img").count()) == (375, 0)
