"""Kinds of picture that are rare in sets of photos, and that the encoder's shortcuts harm most."""

import random

from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont

from eigenphrase.vocabulary.terms import subjects


def page_of_text(draw: random.Random) -> Image.Image:
    paper, ink = draw.choice([("white", "black"), ("ivory", "navy"), ("#202020", "white")])
    lines = (" ".join(draw.sample(list(subjects()), draw.randint(1, 8))) for _ in range(40))
    page = Image.new("RGB", (448, 448), paper)
    ImageDraw.Draw(page).text((10, 10), "\n".join(lines), ink, ImageFont.load_default(draw.randint(9, 44)))
    return page


def tiny(photo: Image.Image, draw: random.Random) -> Image.Image:
    """As a detector crops a far object."""
    part = _part(photo, draw)
    return part.resize((round(8 * 6 ** draw.random()), round(8 * 6 ** draw.random())))


def blurred(photo: Image.Image, draw: random.Random) -> Image.Image:
    return _part(photo, draw).resize((224, 224)).filter(ImageFilter.GaussianBlur(draw.uniform(1, 8)))


def faint(photo: Image.Image, draw: random.Random) -> Image.Image:
    """As at night or in fog."""
    quality = draw.choice([ImageEnhance.Brightness, ImageEnhance.Contrast])
    return quality(_part(photo, draw)).enhance(draw.uniform(0.05, 0.3))


def on_plain_ground(photo: Image.Image, draw: random.Random) -> Image.Image:
    ground = Image.new("RGB", (224, 224), draw.choice(["white", "black", "grey", "skyblue"]))
    width, height = draw.randint(30, 160), draw.randint(30, 160)
    ground.paste(photo.resize((width, height)), (draw.randint(0, 224 - width), draw.randint(0, 224 - height)))
    return ground


def lettered(photo: Image.Image, draw: random.Random) -> Image.Image:
    """As a poster, a screen or a watermark has words over a picture."""
    picture = photo.resize((448, 448))
    for _ in range(draw.randint(1, 5)):
        words = " ".join(draw.sample(list(subjects()), draw.randint(1, 2)))
        ink, rim = (tuple(draw.choice([0, 60, 200, 255]) for _ in "RGB") for _ in range(2))
        ImageDraw.Draw(picture).text(
            (draw.randint(0, 150), draw.randint(0, 410)),
            draw.choice([words, words.upper()]),
            ink,
            ImageFont.load_default(round(16 * 6 ** draw.random())),
            stroke_width=draw.randint(0, 3),
            stroke_fill=draw.choice([ink, rim]),
        )
    return picture


def _part(photo: Image.Image, draw: random.Random) -> Image.Image:
    share = draw.uniform(0.15, 1)
    left, top = (draw.uniform(0, 1 - share) * side for side in photo.size)
    return photo.crop((left, top, left + share * photo.width + 1, top + share * photo.height + 1))


DEGRADATIONS = (tiny, blurred, faint, on_plain_ground, lettered)
