"""Embeddings and photos whose states are known."""

import numpy as np
from PIL import Image, ImageDraw

from eigenphrase.arrays import unit
from eigenphrase.encoders.embeddings import Embeddings
from tests.fakes import PixelEncoder

COLOURS = {"red": (230, 30, 30), "green": (30, 230, 30), "blue": (30, 30, 230), "yellow": (230, 230, 30)}


class World:
    """States that lie close together on the sphere, as photos of one thing do."""

    def __init__(self, states=3, noise=0.3, seed=0, width=48):
        self.random, self.noise = np.random.default_rng(seed), noise
        self.shared = unit(self.random.normal(size=width))
        self.directions = unit(self.random.normal(size=(states, width)))

    def sample(self, counts):
        labels = np.repeat(np.arange(len(self.directions)), counts)
        scatter = self.random.normal(size=(len(labels), len(self.shared))) / len(self.shared) ** 0.5
        vectors = self.shared + 0.25 * self.directions[labels] + self.noise * scatter
        return unit(vectors).astype(np.float32), labels

    def stored(self, counts, names="abcdefgh"):
        vectors, labels = self.sample(counts)
        return stored(vectors, [f"photos/{names[label]}/{row}.png" for row, label in enumerate(labels)])


def stored(vectors, paths=None):
    paths = paths or [f"{row}.png" for row in range(len(vectors))]
    return Embeddings(paths, vectors.astype(np.float32), PixelEncoder.backbone, len(paths))


def swatch(colour, seed=0):
    noise = np.random.default_rng(seed).integers(-20, 20, (4, 4, 3))
    return Image.fromarray((np.array(COLOURS[colour]) + noise).astype(np.uint8))


def write_folders(root, colours, count=3):
    """`colours` maps each folder's name to the colour of its photos."""
    for place, (name, colour) in enumerate(colours.items()):
        (root / name).mkdir(parents=True)
        for number in range(count):
            swatch(colour, 100 * place + number).save(root / name / f"{number}.png")
    return root


def garage(state, seed=0, night=False, nudge=0, stain=None):
    """A door in a brick wall, as a fixed camera sees it. `stain` is the centre of a mark, in pixels."""
    random, picture = np.random.default_rng(seed), Image.new("RGB", (128, 128), (150, 110, 90))
    draw = ImageDraw.Draw(picture)
    for y in range(0, 128, 8):
        draw.line((0, y, 128, y), (120, 90, 75))
    draw.rectangle((24 + nudge, 24, 104 + nudge, 128), (200, 205, 215) if state == "closed" else (45, 45, 50))
    for y in range(40, 128, 16) if state == "closed" else ():
        draw.line((24 + nudge, y, 104 + nudge, y), (160, 165, 175))
    if stain:
        draw.circle(stain, 6, (60, 30, 10))
    light = np.linspace(*random.uniform(0.8, 1.1, 2), 128)[:, None] * ((0.4, 0.33, 0.25) if night else 1)
    values = np.asarray(picture) * light + random.normal(0, 2, (128, 128, 3))
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))
