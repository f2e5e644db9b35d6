"""The pages in headless Chromium."""

import io
from contextlib import ExitStack
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from benchmarks.report_size import chromium, find_chromium
from eigenphrase.report.radar import radar_svg
from tests.report import planted

pytest.importorskip("playwright")
pytestmark = pytest.mark.skipif(not find_chromium(), reason="needs Chromium on the PATH")

MARKUP = "\"'></title></style></script><img src=x onerror=alert(1)>{{7}}&amp;" + "w" * 60


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return planted.photos(tmp_path_factory.mktemp("photos"))


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a result's page. The test fails on any console message, error, alert or request."""
    faults = []

    def visit(result, **options):
        report = tmp_path / "report.html"
        result.report(report)
        page = pages.enter_context(browser.new_page(**options))
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda r: r.url.startswith(("data:", report.as_uri())) or faults.append(r.url))
        page.goto(report.as_uri())
        return page

    with ExitStack() as pages:
        yield visit
    assert not faults


def middle_colour(element):
    image = Image.open(io.BytesIO(element.screenshot())).convert("RGB")
    return image.getpixel((image.width // 2, image.height // 2))


def row_of(photo, result):
    return result.paths.index(photo.get_attribute("aria-label"))


def assert_shows(inspector, result, row):
    """The photo, its name, its caption, and the very plot that Python would draw."""
    assert inspector.locator(".name").inner_text() == result.paths[row]
    assert inspector.locator(".caption").inner_text() == result.caption(result.scores[row])
    assert middle_colour(inspector.locator(".picture")) == pytest.approx(planted.colour(row), abs=8)
    shown = inspector.locator(".radar").evaluate("radar => radar.outerHTML")
    (points, words), (right_points, right_words) = map(
        drawn, (shown, radar_svg(result.phrases, result.scores[row]))
    )
    assert points == pytest.approx(right_points, abs=0.2)
    assert words == right_words


def drawn(svg):
    root = ElementTree.fromstring(svg)
    spokes = root.findall("{*}g")[1:]
    points = root.find("{*}polygon").get("points").replace(",", " ").split()
    points += [spoke[0].get(name) for spoke in spokes for name in ("x2", "y2")]
    points += [spoke[1].get(name) for spoke in spokes for name in ("cx", "cy")]
    return list(map(float, points)), [(spoke.get("class"), "".join(spoke[2].itertext())) for spoke in spokes]


@pytest.mark.parametrize("kind", planted.KINDS)
def test_markup_in_names_stays_text_and_the_page_fits_a_phone(kind, visit, tmp_path):
    photos = planted.photos(tmp_path, word=MARKUP.replace("/", "\\"))
    page = visit(kind(photos, MARKUP), viewport={"width": 375, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach((details) => { details.open = true })")
    assert MARKUP in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.locator(".gallery button").first.click()
    assert "<img src=x" in page.inner_text("dialog")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_a_click_in_the_scatter_shows_that_photos_radar(visit, photos):
    result = planted.description(photos)
    page = visit(result)
    for photo in page.locator(".field button:not(.dot)").all()[:3]:
        photo.click()
        assert_shows(page.locator(".explorer .inspector"), result, row_of(photo, result))
    dot = page.locator(f'.field [aria-label="{page.locator(".dot").first.get_attribute("aria-label")}"]')
    page.get_by_label("Dots only").check()
    dot.click()
    assert_shows(page.locator(".explorer .inspector"), result, row_of(dot, result))


def test_a_click_in_a_strip_shows_that_photos_radar(visit, photos):
    result = planted.description(photos)
    page = visit(result)
    photo = page.locator(".strip button").nth(19)
    photo.click()
    assert_shows(page.locator("dialog .inspector"), result, result.scores[:, 1].argmax())


def test_in_a_real_report_the_photo_highest_on_night_is_a_night_scene(browser, cli, scene_folder, tmp_path):
    assert cli("describe", scene_folder, "--axis", "at night", "--report", tmp_path / "r.html").status == 0
    with browser.new_page() as page:
        page.goto((tmp_path / "r.html").as_uri())
        page.locator(".axis", has_text="at night").get_by_role("button").last.click()
        assert "-night-" in page.inner_text("dialog .name")
        assert page.locator("dialog .spoke.positive", has_text="at night").count() == 1


def test_the_scatter_places_photos_by_the_two_chosen_phrases(visit, photos):
    result = planted.description(photos)
    page = visit(result)
    page.select_option("#across", index=3)
    page.select_option("#up", index=2)
    middles = page.locator(".field button").evaluate_all(
        """(photos) => Object.fromEntries(photos.map((photo) => {
            const box = photo.getBoundingClientRect();
            return [photo.ariaLabel, [box.x + box.width / 2, box.y + box.height / 2]];
        }))"""
    )
    x, y = np.array([middles[path] for path in result.paths]).T
    assert np.corrcoef(x, result.scores[:, 3])[0, 1] > 0.9999
    assert np.corrcoef(y, result.scores[:, 2])[0, 1] < -0.9999


def test_the_keyboard_opens_a_photo_steps_to_the_next_and_comes_back(visit, photos):
    result = planted.description(photos)
    page = visit(result)
    for key in "Tab", "Tab", "Enter", "ArrowRight":
        page.keyboard.press(key)
    second_lowest = np.argsort(result.scores[:, 0])[1]
    assert_shows(page.locator("dialog .inspector"), result, second_lowest)
    assert page.locator("dialog .close:focus").count() == 1
    page.keyboard.press("Escape")
    page.locator(f'.strip [aria-label="{result.paths[second_lowest]}"]:focus').wait_for()
    assert page.locator("dialog").is_hidden()


def test_the_scatter_is_one_tab_stop_and_the_arrow_keys_move_in_it(visit, photos):
    result = planted.description(photos)
    page = visit(result)
    page.get_by_label("Dots only").press("Tab")
    for key, axis, end in ("ArrowRight", 0, np.argmax), ("ArrowDown", 1, np.argmin):
        for _ in range(25):
            page.keyboard.press(key)
        assert row_of(page.locator(":focus"), result) == end(result.scores[:, axis])
    assert_shows(page.locator(".explorer .inspector"), result, result.scores[:, 1].argmin())
    page.keyboard.press("Tab")
    assert page.locator(".explorer .copy:focus").count() == 1


def test_the_arrows_go_round_the_photos_own_group(visit, photos):
    result = planted.description(photos)
    page = visit(result)
    page.locator(".strip").first.get_by_role("button").last.click()
    page.keyboard.press("ArrowRight")
    assert page.inner_text("dialog .name") == result.paths[result.scores[:, 0].argmin()]


def test_a_double_click_leaves_the_photo_open_and_back_closes_it(visit, photos):
    page = visit(planted.description(photos))
    address = page.url
    page.locator(".strip button").last.dblclick()
    assert page.locator("dialog").is_visible()
    page.go_back()
    page.locator("dialog").wait_for(state="hidden")
    assert page.url == address


def test_an_open_photos_path_can_be_copied(visit, photos):
    page = visit(planted.description(photos), permissions=["clipboard-read", "clipboard-write"])
    page.locator(".strip button").first.click()
    page.locator("dialog .copy").click()
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == page.inner_text("dialog .name")


def on_screen(element):
    box, screen = element.bounding_box(), element.page.viewport_size
    return all(0 <= box[at] <= screen[size] - box[size] for at, size in (("x", "width"), ("y", "height")))


def test_on_a_phone_the_scatters_focus_stays_on_screen_and_a_photo_opens_with_its_radar(visit, photos):
    page = visit(planted.description(photos), viewport={"width": 375, "height": 320})
    page.get_by_label("Dots only").press("Tab")
    for key in ["ArrowDown"] * 12 + ["ArrowUp"] * 12:
        page.keyboard.press(key)
        assert on_screen(page.locator(":focus"))
    page.keyboard.press("Enter")
    assert page.locator("dialog .radar").is_visible()


def test_on_a_phone_the_whole_timeline_is_on_screen(visit, photos):
    page = visit(planted.timeline(photos), viewport={"width": 375, "height": 700})
    assert [on_screen(bar) for bar in page.locator(".timeline rect[rx]").all()] == [True] * 4


def test_the_tree_opens_level_by_level_and_shows_photos_without_scripts(visit, photos):
    page = visit(planted.clustering(photos), java_script_enabled=False)
    leaf_photo = page.get_by_label("photo 3.png")
    assert leaf_photo.is_hidden()
    for key in "Tab", "Enter", *["Tab"] * 4, "Enter":
        page.keyboard.press(key)
    assert middle_colour(leaf_photo) == pytest.approx(planted.colour(3), abs=8)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_text_colour_is_readable_in_light_and_dark(scheme, visit, photos):
    page = visit(planted.timeline(photos), color_scheme=scheme)

    def luminance(name):
        colour = page.evaluate(f"getComputedStyle(document.body).getPropertyValue('--{name}')")
        return ((np.array(list(bytes.fromhex(colour[1:]))) / 255 + 0.055) / 1.055) ** 2.4 @ (
            0.2126,
            0.7152,
            0.0722,
        )

    grounds = [luminance(name) + 0.05 for name in ("page", "card")]
    inks = [luminance(name) + 0.05 for name in ("ink", "soft", "positive", "negative", "a", "b")]
    lighter, darker = (grounds, inks) if scheme == "light" else (inks, grounds)
    assert min(lighter) / max(darker) >= 4.5


def test_the_page_is_forbidden_to_load_anything_even_a_file_beside_it(browser, photos, tmp_path):
    planted.timeline(photos).report(tmp_path / "report.html")
    Image.new("RGB", (4, 4)).save(tmp_path / "beside.png")
    with browser.new_page() as page:
        page.goto((tmp_path / "report.html").as_uri())
        outcome = page.evaluate(
            """() => new Promise((done) => {
                document.addEventListener("securitypolicyviolation", (e) => done(e.violatedDirective));
                Object.assign(new Image(), { onload: () => done("loaded"), src: "beside.png" });
            })"""
        )
    assert outcome == "img-src"
