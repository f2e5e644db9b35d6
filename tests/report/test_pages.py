"""What is in the files, read without a browser."""

import base64
import io
import math
import os
import re
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image

from eigenphrase.arrays import unit
from eigenphrase.errors import InputError
from eigenphrase.media.region import Region
from eigenphrase.report import album
from eigenphrase.report.states_text import states_text
from eigenphrase.report.templating import short_names
from eigenphrase.results.base import Result
from eigenphrase.watching.events import Event
from tests.report import planted

every_kind = pytest.mark.parametrize("kind", planted.KINDS)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return planted.photos(tmp_path_factory.mktemp("photos"))


@pytest.fixture
def html(tmp_path):
    def write(result):
        result.report(tmp_path / "report.html")
        return (tmp_path / "report.html").read_text("utf-8")

    return write


def pictures(text):
    return [base64.b64decode(found) for found in re.findall(r"data:image/webp;base64,([\w+/=]+)", text)]


def names(text):
    return re.findall(r'class="photo [^"]*" aria-label="([^"]*)"', text)


def section(text, name):
    return re.search(f'<section[^>]* id="{name}">.*?</section>', text, re.DOTALL)[0]


def row_of(name):
    return int(re.search(r"(\d+)\.png", name)[1])


def test_every_kind_of_result_has_a_page(photos):
    own = {kind for kind in Result.__subclasses__() if kind.__module__.startswith("eigenphrase")}
    assert own == {type(kind(photos)) for kind in planted.KINDS}


def test_a_strip_runs_from_the_lowest_photo_to_the_highest(photos, html):
    result = planted.description(photos, k=1)
    scores = result.scores[[row_of(name) for name in names(section(html(result), "axes"))], 0]
    ordered = np.sort(result.scores[:, 0])
    assert (np.diff(scores) > 0).all()
    assert [*scores[:3], *scores[-4:]] == [*ordered[:3], *ordered[-4:]]


def test_a_histogram_turns_from_red_to_blue_at_the_mean(photos, html):
    scores = np.array([[-0.01]] * 29 + [[0.01]] * 10 + [[3.5]])
    text = html(replace(planted.description(photos, k=1), scores=scores))
    bars = re.findall(r'<rect class="(positive|negative)"[^>]* height="([^"]*)"', text)
    assert bars == [("negative", "1.0"), ("positive", "0.345"), ("positive", "0.04")]


def test_strays_have_a_cut_off_and_no_theme_in_their_captions(tmp_path, html):
    def report(strays):
        vectors = (
            np.random.default_rng(0).normal(size=(200, 48))
            + 12 * (np.arange(200) >= strays)[:, None] * np.eye(48)[0]
        )
        many = replace(planted.listed([f"{row}.png" for row in range(200)], tmp_path), vectors=unit(vectors))
        return html(planted.description(many))

    assert 'id="strays"' not in report(0)
    strays = section(report(12), "strays")
    assert sorted(map(row_of, names(strays))) == list(range(12))
    assert set(re.findall('data-caption="([^"]*)"', strays)) == {"unlike the other photos"}


def test_a_phrase_comes_with_its_share_of_the_photos_and_says_who_chose_it(photos, html):
    result = planted.description(photos, k=2)
    axes = replace(result.axes[0], share=0.25), replace(result.axes[1], kind="measured")
    text = " ".join(re.sub("<[^>]*>", "", section(html(replace(result, axes=axes)), "axes")).split())
    assert "A model chose these phrases" in text
    assert "word 0 25% of the photos accounts for 10.0% of the variety" in text
    assert "word 1 measured a matter of degree" in text


def test_a_group_that_is_cut_short_keeps_its_least_typical_photos(tmp_path, html):
    many = planted.listed([f"{row}.png" for row in range(3000)], tmp_path)
    shown = set(map(row_of, names(html(planted.clustering(many, parts=2, depth=1)))))
    assert shown == {*range(250), *range(1250, 1750), *range(2750, 3000)}


def test_one_mistake_in_hundreds_has_a_picture_and_is_not_rounded_to_100_percent(tmp_path, html):
    learned = planted.states(planted.listed([f"{row}.png" for row in range(900)], tmp_path))
    text = html(learned)
    assert "accuracy: 99%" in states_text(learned)
    assert "99% right on examples held out" in text
    assert names(section(text, "confusions")) == ["0.png"]


def test_the_least_certain_answers_are_listed(photos, html):
    result = planted.classification(photos)
    rows = list(map(row_of, names(section(html(result), "least-certain"))))
    assert list(result.confidence[rows]) == sorted(result.confidence[result.familiar])[:10]


def test_with_one_state_the_photos_that_depart_come_first_with_their_heat_maps(photos, html):
    heat_maps = np.zeros((40, 3, 4))
    heat_maps[:, 0, 0] = 2
    result = replace(planted.classification(photos, count=1), heat_maps=heat_maps, novelty=np.arange(40.0))
    text = html(result)
    departing = section(text, "state-1")
    assert "<h2>not word 0</h2>" in departing and list(map(row_of, names(departing))) == [39, 29, 19, 9]
    images = [Image.open(io.BytesIO(file)) for file in pictures(text)]
    is_heated = [math.dist(image.getpixel((2, 2)), image.getpixel((37, 27))) > 30 for image in images]
    assert sum(is_heated) == 4
    assert "no mistakes to count" in html(replace(result.learned, held_out=np.full(40, -1)))


def test_a_long_file_name_keeps_the_part_that_differs():
    for pattern in "{}" + "x" * 60, "x" * 60 + "{}", "x" * 40 + "{}" + "y" * 40:
        short = short_names([f"folder/{pattern.format(n)}.jpg" for n in (17, 18, 250)])
        assert all(str(n) in name and len(name) <= 30 for n, name in zip((17, 18, 250), short, strict=True))


def test_a_dated_time_lapse_is_told_by_the_clock(photos, html):
    result, start = planted.timeline(photos, count=2), datetime(2024, 6, 20, 6)
    events = tuple(
        replace(event, time=54000.0 * n, taken=start + timedelta(hours=15 * n))
        for n, event in enumerate(result.events)
    )
    text = html(replace(result, events=events, duration=72000.0))
    assert re.findall('"when">([^<]*)', text) == ["2024-06-20 06:00:00", "2024-06-20 21:00:00"]
    assert re.findall('"time [^>]*>([^<]*)', text) == ["06:00", "12:00", "18:00", "21 Jun"]


def test_events_whose_pictures_were_not_kept_are_counted(photos, html):
    result = planted.timeline(photos)
    events = (*(replace(event, before=None, after=None) for event in result.events[:3]), result.events[3])
    assert "No pictures for 3 events" in html(replace(result, events=events))


def test_each_zone_has_its_own_rows_and_shares_and_offline_is_grey(photos, html):
    events = (
        Event(0, 0.0, None, "open", 0.9, "starts as open", zone="door"),
        Event(0, 0.0, None, "open", 0.9, "starts as open", zone="gate"),
        Event(5, 5.0, "open", "offline", 1.0, "open → offline", zone="gate", lost=True),
    )
    ends = {"door": (20.0, 20), "gate": (20.0, 20)}
    text = html(replace(planted.timeline(photos), events=events, ends=ends))
    assert "<h1>1 change</h1>" in text and "<h3>gate: open → offline</h3>" in text
    assert re.findall(r'"figure">[^·]*· ([^<]*)', section(text, "spent")) == ["100%", "75%", "25%"]
    assert 'fill="#999999"><title>gate: offline' in text


@pytest.mark.parametrize("count", [1, 2, 11])
@pytest.mark.parametrize("k", [0, 1, 2])
def test_a_tiny_set_with_few_axes_or_none_shows_every_photo(photos, html, count, k):
    few = photos.take(np.arange(count))
    assert set(names(html(planted.description(few, k=k)))) == set(few.paths)


def test_each_side_of_a_comparison_keeps_to_its_own_column(photos, html):
    text = html(planted.comparison(photos))
    assert list(map(row_of, names(section(text, "more-in-a")))) == [0, 2, 4, 6, 9, 11, 13, 15]
    assert list(map(row_of, names(section(text, "more-in-b")))) == [8, 10, 12, 14, 1, 3, 5, 7]


def test_sets_that_do_not_differ_are_said_not_to(photos, html):
    result = replace(planted.comparison(photos), verdict="no_difference", more_in_a=(), more_in_b=())
    assert "<h1>No difference was found" in html(result)
    assert "More in" not in html(result)
    assert "No difference was found" in result._repr_html_()


def test_unknown_photos_come_first_and_then_each_state_with_its_doubtful_photos_first(photos, html):
    result = planted.classification(photos)
    text = html(result)
    for place, state in enumerate([None, *result.learned.states], 1):
        rows = list(map(row_of, names(section(text, f"state-{place}"))))
        assert [result[row].state for row in rows] == [state] * result.counts[state]
        assert (np.diff(result.confidence[rows]) >= 0).all()


def test_a_mislabelled_example_is_singled_out(photos, html):
    assert names(section(html(planted.states(photos)), "suspects")) == ["photo 0.png"]


def test_states_learnt_from_a_region_show_that_region(photos, html):
    result = planted.classification(photos)
    cropped = replace(result, learned=replace(result.learned, region=Region(5, 5, 12, 20)))
    assert {Image.open(io.BytesIO(file)).size for file in pictures(html(cropped))} == {(12, 20)}


def test_a_timeline_adds_up_the_time_in_each_state(photos, html):
    text = section(html(planted.timeline(photos, count=3)), "spent")
    assert re.findall(r'"figure">([^<]*)', text) == ["0:10.0 · 67%", "0:05.0 · 33%"]


def test_frames_without_times_are_counted_to_the_last_one(photos, html):
    text = section(html(replace(planted.timeline(photos, count=3), timed=False)), "spent")
    assert re.findall(r'"figure">([^<]*)', text) == ["20 frames · 67%", "10 frames · 33%"]


def test_a_timeline_without_events_says_so(photos, html):
    assert "No state was seen" in html(planted.timeline(photos, count=0))


@every_kind
def test_each_picture_is_stored_once(kind, photos, html):
    stored = pictures(html(kind(photos)))
    assert len(stored) == len(set(stored)) > 1


def test_thumbnails_are_upright_and_carry_no_exif(tmp_path, html):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "Secret Owner"})
    Image.new("RGB", (60, 20)).save(tmp_path / "a.jpg", exif=exif)
    [file] = pictures(html(planted.description(planted.listed(["a.jpg"], tmp_path))))
    assert Image.open(io.BytesIO(file)).size == (20, 60)
    assert b"Secret" not in file and b"EXIF" not in file


def test_photos_that_are_gone_or_damaged_get_a_placeholder(tmp_path, html):
    result = planted.description(planted.photos(tmp_path, 5))
    (tmp_path / "photo 0.png").unlink()
    (tmp_path / "photo 1.png").write_bytes(b"damaged")
    text = html(result)
    assert (len(pictures(text)), text.count('content: "no picture"')) == (3, 2)
    assert "No picture for 2 photos" in text
    assert "photo 0.png" in result._repr_html_()


@every_kind
def test_names_that_are_not_utf8_are_written_escaped(kind, tmp_path, html):
    word = os.fsdecode(b"caf\xe9")
    result = kind(planted.photos(tmp_path, word=word), word)
    for text in html(result), result._repr_html_().encode().decode():
        assert r"caf\udce9" in text and pictures(text)


@pytest.mark.parametrize(
    ("make", "note"),
    [
        (planted.description, "1,000 of 50,000 photos"),
        (lambda many: planted.clustering(many, parts=500, depth=1), "200 of 500 groups"),
        (lambda many: planted.clustering(many, parts=3, depth=6), "subgroups are left out"),
        (planted.classification, "250 of 5,000 photos"),
        (lambda many: planted.states(many, count=900), "200 of 900 states"),
    ],
)
def test_a_huge_result_makes_a_small_page_that_says_what_it_left_out(make, note, tmp_path, html):
    text = html(make(planted.listed([f"{row}.png" for row in range(50_000)], tmp_path)))
    assert note in " ".join(text.split())
    assert len(set(names(text))) < 2500 and len(text) < 1_500_000


def test_a_long_timeline_lists_its_latest_changes(photos, html):
    text = html(replace(planted.timeline(photos, count=6000), forgotten=1000))
    assert "6,999 changes" in text and "500 of 7,000 events" in text and "5,000 of 7,000 events" in text
    assert "frame 59,990" in text


def test_thumbnails_shrink_until_they_fit_the_budget(html, monkeypatch):
    noise = list(np.random.default_rng(0).integers(0, 256, (4, 300, 300, 3), np.uint8))
    monkeypatch.setattr(album, "MOST_BYTES", 40_000)
    stored = pictures(
        html(planted.description(replace(planted.listed(["#0", "#1", "#2", "#3"]), originals=noise)))
    )
    assert len(stored) == 4 and 10_000 < sum(map(len, stored)) <= 40_000


@pytest.mark.parametrize("seed", range(20))
def test_a_group_is_cut_short_only_when_it_has_its_fair_share(seed):
    sizes = np.random.default_rng(seed).integers(0, 60, seed + 1)
    shares = np.array(album.fair_shares(sizes.tolist(), 200))
    assert (shares <= sizes).all() and shares.sum() == min(sizes.sum(), 200)
    assert (shares[shares < sizes] >= shares.max() - 1).all()


@every_kind
def test_a_notebook_gets_a_small_fragment_with_pictures_and_no_script_or_style_sheet(kind, photos):
    text = kind(photos, "<i>")._repr_html_()
    assert pictures(text) and len(text) < 30_000
    assert "&lt;i&gt;" in text and not re.search("<(script|style|html|i>)", text)


def test_a_report_into_a_missing_folder_is_refused_by_name(photos, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        planted.description(photos).report(tmp_path / "nowhere" / "report.html")
