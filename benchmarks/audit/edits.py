"""Seeded changes to a photo: edits that leave it a copy, faults that spoil it, and technical drift."""

import io

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps


def scaled(photo, factor):
    return photo.resize([max(1, round(side * factor)) for side in photo.size], Image.Resampling.LANCZOS)


def recompressed(photo, quality):
    file = io.BytesIO()
    photo.save(file, "JPEG", quality=int(quality))
    return Image.open(file)


def cropped(photo, draw, least=0.7, most=0.92):
    size = np.array(photo.size) * np.minimum(draw.uniform(least, most) * draw.uniform(0.96, 1.04, 2), 1)
    corner = draw.uniform(0, photo.size - size)
    return photo.crop((*corner, *corner + size))


def turned(photo, draw):
    """By right angles, or tilted by up to 15 degrees."""
    if draw.random() < 0.5:
        return photo.rotate(draw.choice([90, 180, 270]), expand=True)
    angle = draw.uniform(3, 15) * draw.choice([-1, 1])
    return photo.rotate(angle, Image.Resampling.BICUBIC, expand=bool(draw.integers(2)))


def padded(photo, draw):
    border = round(max(photo.size) * draw.uniform(0.05, 0.25))
    sides = [(border, border), (border, 0), (0, border)][draw.integers(3)]
    return ImageOps.expand(photo, sides, str(draw.choice(["black", "white", "gray"])))


def with_levels(photo, change):
    return Image.fromarray(np.clip(change(np.asarray(photo, float)), 0, 255).round().astype(np.uint8))


def blurred(photo, share):
    """`share` of the shorter side is the Gaussian's radius."""
    return photo.filter(ImageFilter.GaussianBlur(share * min(photo.size)))


def blanked(photo, draw):
    level, noise = draw.choice([0, 90, 128, 255]), draw.choice([0, 3])
    shading = np.linspace(0, draw.choice([0, 4]), photo.width)[:, None]
    return with_levels(photo, lambda values: draw.normal(level + shading, noise, values.shape))


def reshaped(photo, draw):
    stretch = draw.uniform(3, 7)
    width, height = photo.size
    return photo.crop((0, 0, width, height / stretch) if width >= height else (0, 0, width / stretch, height))


def shaken(photo, draw):
    """Like another frame of a hand-held video: the view has moved, and so has a part of the scene."""
    frame, size = photo.copy(), np.array(photo.size)
    part = size * draw.uniform(0.25, 0.55, 2)
    corner = draw.uniform(0, size - part)
    moved = corner + size * draw.uniform(-0.08, 0.08, 2)
    frame.paste(photo.crop((*corner, *corner + part)), tuple(moved.astype(int).tolist()))
    frame = cropped(frame.rotate(draw.normal(0, 1), Image.Resampling.BICUBIC), draw, 0.85, 0.95)
    return ImageEnhance.Brightness(frame).enhance(draw.uniform(0.9, 1.1))


def icon(photo, draw):
    return recompressed(ImageOps.fit(photo, (32, 32), Image.Resampling.LANCZOS), 75)


def retouched_icon(photo, draw):
    photo = cropped(shaken(photo, draw) if draw.random() < 0.3 else photo, draw, 0.8, 1.05)
    photo = photo.resize((round(photo.width * draw.uniform(0.88, 1.12)), photo.height))
    for enhance in (ImageEnhance.Color, ImageEnhance.Contrast, ImageEnhance.Brightness):
        photo = enhance(photo).enhance(draw.uniform(0.75, 1.3))
    return icon(with_levels(photo, lambda values: values * draw.normal(1, 0.05, 3)), draw)


def pattern(draw):
    """Stripes, checks or dots in two colours, with a little of a photo's shading and grain."""
    angle, period = draw.choice([0, 0, np.pi / 2, np.pi / 4]), draw.uniform(5, 16)
    down, across = np.mgrid[:240, :240] + draw.uniform(0, 50, (2, 1, 1))
    first, second = (
        np.sin((down * np.cos(a) + across * np.sin(a)) / period) for a in (angle, angle + np.pi / 2)
    )
    wave = [first - draw.uniform(-0.3, 0.3), first * second, first + second - 1][draw.integers(3)]
    colours = (
        draw.uniform(0, 255, (2, 3)) if draw.random() < 0.5 else draw.normal([[25], [230]], 12) * np.ones(3)
    )
    grain = draw.choice([0, 0, 4]) * draw.normal(size=wave.shape) + draw.normal(0, 0.03) * down
    levels = (
        colours[0] + (4 * wave + 0.5).clip(0, 1)[..., None] * (colours[1] - colours[0]) + grain[..., None]
    )
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


COPIES = {
    "halved": lambda photo, draw: scaled(photo, 0.5),
    "JPEG 20": lambda photo, draw: recompressed(photo, 20),
    "cropped": cropped,
    "mirrored": lambda photo, draw: ImageOps.mirror(photo),
    "grey": lambda photo, draw: photo.convert("L"),
    "brightened": lambda photo, draw: ImageEnhance.Brightness(photo).enhance(draw.uniform(1.15, 1.4)),
    "turned": turned,
    "padded": padded,
}
FAULTS = {
    "blurry": lambda photo, draw: blurred(photo, draw.uniform(0.007, 0.025)),
    "dark": lambda photo, draw: ImageEnhance.Brightness(photo).enhance(draw.uniform(0.05, 0.25)),
    "blown out": lambda photo, draw: with_levels(
        photo, lambda v: v * draw.uniform(2.5, 5) + draw.uniform(0, 80)
    ),
    "blank": blanked,
    "tiny": lambda photo, draw: scaled(photo, draw.uniform(0.06, 0.22)),
    "oddly shaped": reshaped,
}
DRIFTS = {
    "halved": lambda photo, draw: scaled(photo, 0.5),
    "blurred": lambda photo, draw: blurred(photo, 0.007),
    "JPEG 15": lambda photo, draw: recompressed(photo, 15),
    "darkened": lambda photo, draw: ImageEnhance.Brightness(photo).enhance(0.55),
    "noisy": lambda photo, draw: with_levels(photo, lambda v: v + draw.normal(0, 12, v.shape)),
    "grey": lambda photo, draw: photo.convert("L"),
    "warm cast": lambda photo, draw: with_levels(photo, lambda v: v * (1.15, 1, 0.8)),
}


def save(photo, path):
    """A recompressed photo stays the JPEG that it is. Others are WebP, like the photos around them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if photo.format == "JPEG":
        photo.save(path := path.with_suffix(".jpg"), quality="keep")
    else:
        photo.save(path := path.with_suffix(".webp"), quality=90)
    return path
