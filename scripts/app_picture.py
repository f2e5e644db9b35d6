"""Retake docs/images/app.png: the app on the demo's drawn houses.

python -m scripts.app_picture
"""

import io
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.app_process import running_app
from benchmarks.report_size import chromium
from eigenphrase.demo import draw_houses

with tempfile.TemporaryDirectory() as folder:
    for number, scene in enumerate(draw_houses()):
        path = Path(folder, "houses", f"{number * 17 % 48:02}.png")  # shuffled
        path.parent.mkdir(exist_ok=True)
        scene.image.save(path)
    with running_app("houses", folder=Path(folder)) as (address, _), chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 660})
        page.goto(address)
        page.locator(".phrase").first.wait_for(timeout=300_000)
        page.locator("#progress").wait_for(state="hidden")
        page.wait_for_timeout(3000)  # for the thumbnails
        picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
picture.quantize(256, Image.Quantize.FASTOCTREE).save(
    Path(__file__).parents[1] / "docs/images/app.png", optimize=True
)
