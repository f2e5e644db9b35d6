"""Retake the pictures of the app and of a report in docs/images, on the demo's drawn houses.

python -m scripts.doc_pictures
"""

import io
import os
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image

import eigenphrase
from benchmarks.app_process import running_app
from benchmarks.report_size import chromium
from eigenphrase.demo import draw_houses

IMAGES = Path(__file__).resolve().parents[1] / "docs/images"


def screenshot(page: Any) -> Image.Image:
    page.wait_for_timeout(3000)  # for the thumbnails
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def save(picture: Image.Image, name: str) -> None:
    picture.quantize(256, Image.Quantize.FASTOCTREE).save(IMAGES / name, optimize=True)


def take_app(browser: Any) -> None:
    with running_app("houses", folder=Path.cwd()) as (address, _):
        page = browser.new_page(viewport={"width": 1200, "height": 650})
        page.goto(address)
        page.locator(".phrase").first.wait_for(timeout=300_000)
        save(screenshot(page), "app.png")


def take_report(browser: Any) -> None:
    """The page, and beside it one photo at a phone's width."""
    eigenphrase.describe("houses").report(report := Path("report.html").resolve())
    page, both = browser.new_page(viewport={"width": 1000, "height": 720}), Image.new("RGB", (1375, 720))
    page.goto(report.as_uri())
    both.paste(screenshot(page))
    page.set_viewport_size({"width": 375, "height": 720})
    page.locator(".strip button").nth(9).click()
    both.paste(screenshot(page), (1000, 0))
    save(both, "report.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        os.chdir(folder)
        os.mkdir("houses")
        for number, scene in enumerate(draw_houses()):
            scene.image.save(f"houses/{number * 17 % 48:02}.png")  # shuffled
        take_app(browser)
        take_report(browser)
        os.chdir(IMAGES)
