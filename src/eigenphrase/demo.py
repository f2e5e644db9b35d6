"""The demo's pictures, drawn with known factors: a house by wall colour, day or night, and snow or grass."""

import itertools
import math
from dataclasses import dataclass
from random import Random

from PIL import Image, ImageDraw, ImageOps

from eigenphrase.errors import InputError

_Colour = tuple[int, int, int]
_Point = tuple[float, float]

_WALLS = {"red": (214, 40, 40), "blue": (36, 104, 224), "yellow": (250, 208, 36)}
COLOURS = tuple(_WALLS)
SIZE = 256

_SCALE = 2
_WHITE = (252, 253, 255)
_WOOD = (104, 68, 44)
_MOONLIT = (14, 20, 56)


@dataclass(frozen=True)
class House:
    image: Image.Image
    colour: str
    night: bool
    snow: bool


def draw_houses(count: int = 48, seed: int = 0) -> list[House]:
    """`count` houses; each run of 12 holds every combination of the three factors once."""
    design = itertools.cycle(itertools.product((False, True), (False, True), COLOURS))
    seeds = Random(seed)
    return [
        House(draw_house(colour, night, snow, seeds.getrandbits(32)), colour, night, snow)
        for night, snow, colour in itertools.islice(design, count)
    ]


def draw_house(colour: str, night: bool, snow: bool, seed: int) -> Image.Image:
    """A 256 x 256 picture of a house; `seed` moves the house, trees, clouds and stars a little."""
    if colour not in _WALLS:
        raise InputError(f"cannot draw a {colour} house: choose from {', '.join(COLOURS)}")
    painter = _Painter(night, snow, Random(seed))
    painter.sky()
    painter.ground()
    painter.trees()
    painter.house(_WALLS[colour])
    if snow:
        painter.snowfall()
    return painter.image.resize((SIZE, SIZE), Image.Resampling.LANCZOS)


class _Painter:
    """Paints back to front, in the finished picture's coordinates, on a canvas `_SCALE` times as big."""

    def __init__(self, night: bool, snow: bool, random: Random) -> None:
        self.night, self.snow, self.between = night, snow, random.uniform
        self.image = Image.new("RGB", (SIZE * _SCALE, SIZE * _SCALE))
        self.pen = ImageDraw.Draw(self.image, "RGBA")

    def sky(self) -> None:
        top, bottom = ((4, 6, 26), (30, 40, 92)) if self.night else ((104, 182, 244), (232, 246, 255))
        gradient = Image.linear_gradient("L").resize(self.image.size)
        self.image.paste(ImageOps.colorize(gradient, top, bottom, whitepoint=180))
        side = math.copysign(1, self.between(-1, 1))
        x, y = 128 + side * self.between(82, 98), self.between(28, 42)
        if self.night:
            for _ in range(45):
                self.disc(self.between(0, SIZE), self.between(0, 140), self.between(0.4, 1), (255, 248, 214))
            self.moon(x, y)
        else:
            self.sun(x, y)
            self.cloud(128 - side * self.between(66, 96), self.between(34, 62), self.between(10, 14))
            self.cloud(128 + side * self.between(-10, 24), self.between(18, 28), self.between(6, 8))

    def sun(self, x: float, y: float) -> None:
        for radius in range(30, 14, -3):
            self.disc(x, y, radius, (255, 252, 226, 44))
        self.disc(x, y, 14, (255, 240, 160))

    def moon(self, x: float, y: float) -> None:
        arc = [math.radians(degrees) for degrees in range(0, 181, 10)]
        rim = [(-18 * math.sin(angle), 18 * math.cos(angle)) for angle in arc]
        crescent = rim + [(0.35 * dx, dy) for dx, dy in reversed(rim)]
        tilted = [(x + 6 + 0.9 * dx + 0.43 * dy, y + 0.9 * dy - 0.43 * dx) for dx, dy in crescent]
        self.polygon(tilted, (255, 248, 214))

    def cloud(self, x: float, y: float, size: float) -> None:
        for dx, dy, radius in ((-1.4, 0.35, 0.65), (-0.5, -0.1, 1), (0.6, 0.1, 0.85), (1.5, 0.4, 0.55)):
            self.disc(x + dx * size, y + dy * size, radius * size, _WHITE)

    def ground(self) -> None:
        far, near = ((214, 226, 242), _WHITE) if self.snow else ((124, 190, 92), (76, 164, 62))
        for level, swell, colour in ((158, 9, far), (184, 3, near)):
            phase = self.between(0, math.tau)
            ridge = [(x, level + swell * math.sin(phase + x / 42)) for x in range(0, SIZE + 1, 4)]
            self.polygon([*ridge, (SIZE, SIZE), (0, SIZE)], self.lit(colour, 0.3 if self.snow else 0.55))
        if not self.snow:
            for _ in range(90):
                x, y = self.between(0, SIZE), self.between(196, SIZE)
                tuft = [(x - 2, y), (x - 3, y - 5), (x - 0.5, y - 2), (x, y - 7), (x + 1, y - 2)]
                self.polygon([*tuft, (x + 3, y - 5), (x + 2, y)], self.lit((46, 128, 44), 0.55))

    def trees(self) -> None:
        for middle in (26, 230):
            x, base, height = middle + self.between(-9, 9), self.between(190, 206), self.between(58, 84)
            self.box(x - 3, base - 14, x + 3, base, self.lit(_WOOD))
            for tier in range(3):
                foot, reach = base - height * (0.14 + 0.23 * tier), height * (0.27 - 0.055 * tier)
                peak = foot - 0.42 * height
                self.polygon([(x - reach, foot), (x, peak), (x + reach, foot)], self.lit((30, 108, 58)))
                if self.snow:
                    hem = peak + 0.72 * (foot - peak)
                    cap = [(x - 0.76 * reach, hem), (x, peak - 1), (x + 0.76 * reach, hem), (x, hem - 4)]
                    self.polygon(cap, self.lit(_WHITE, 0.2))

    def house(self, wall: _Colour) -> None:
        x, base = 128 + self.between(-12, 12), self.between(208, 218)
        half, eaves = self.between(56, 66), base - self.between(72, 82)
        ridge = eaves - self.between(46, 54)
        path = (222, 230, 242) if self.snow else (206, 190, 160)
        self.polygon([(x - 12, base), (x + 12, base), (x + 26, SIZE), (x - 22, SIZE)], self.lit(path))
        self.box(x + 0.45 * half, ridge + 4, x + 0.45 * half + 14, eaves, self.lit((122, 112, 110)))
        # The walls are barely dimmed, so that their colour stays plain at night.
        gable = [(x - half, base), (x - half, eaves), (x, ridge), (x + half, eaves), (x + half, base)]
        self.polygon(gable, self.lit(wall, 0.1))
        for y in range(round(eaves), round(base), 8):
            self.box(x - half, y, x + half, y + 0.4, (0, 0, 0, 26))
        self.roof(x, half, eaves, ridge)
        self.box(x - 14, base - 48, x + 14, base, self.lit(_WHITE, 0.25))
        self.box(x - 11.5, base - 45.5, x + 11.5, base, self.lit(_WOOD, 0.2))
        self.disc(x + 7, base - 22, 1.6, (240, 214, 130))
        for offset in (-0.6 * half, 0.6 * half):
            self.window(x + offset, base - 42, 12)
        self.window(x, eaves - 10, 9)

    def roof(self, x: float, half: float, eaves: float, ridge: float) -> None:
        reach = half + 10
        tip = ridge + (eaves - ridge) * reach / half
        layers = [(3, -8, self.lit((72, 66, 72), 0.1))]
        if self.snow:
            layers.append((-4, -17, self.lit(_WHITE, 0.1)))
        for under, over, colour in layers:
            slope = [(x - reach, tip), (x, ridge), (x + reach, tip)]
            outline = [(px, py + under) for px, py in slope] + [(px, py + over) for px, py in slope[::-1]]
            self.polygon(outline, colour)

    def window(self, x: float, y: float, half: float) -> None:
        frame = self.lit(_WHITE, 0.25)
        self.box(x - half - 2, y - half - 2, x + half + 2, y + half + 2, frame)
        self.box(x - half, y - half, x + half, y + half, (255, 236, 164) if self.night else (132, 168, 190))
        bars = _WOOD if self.night else frame
        self.box(x - 0.8, y - half, x + 0.8, y + half, bars)
        self.box(x - half, y - 0.8, x + half, y + 0.8, bars)

    def snowfall(self) -> None:
        for _ in range(130):
            self.disc(self.between(0, SIZE), self.between(0, SIZE), self.between(0.9, 2.1), (*_WHITE, 230))

    def lit(self, colour: _Colour, dimming: float = 0.45) -> _Colour:
        share = dimming if self.night else 0
        red, green, blue = (round(c + share * (dark - c)) for c, dark in zip(colour, _MOONLIT, strict=True))
        return red, green, blue

    def polygon(self, points: list[_Point], fill: tuple[int, ...]) -> None:
        self.pen.polygon([(x * _SCALE, y * _SCALE) for x, y in points], fill)

    def box(self, left: float, top: float, right: float, bottom: float, fill: tuple[int, ...]) -> None:
        self.pen.rectangle([edge * _SCALE for edge in (left, top, right, bottom)], fill)

    def disc(self, x: float, y: float, radius: float, fill: tuple[int, ...]) -> None:
        self.pen.ellipse([edge * _SCALE for edge in (x - radius, y - radius, x + radius, y + radius)], fill)
