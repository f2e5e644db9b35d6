"""Measure what the default image tower can be spared, and write encoders/onnx/shortcuts.json.

python scripts/fit_shortcuts.py SET [SET ...]

Give varied folders of photos, and keep others back for `benchmarks.fidelity`. It needs the torch extra.
"""

import argparse
import json
import random
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from sklearn.linear_model import Ridge
from transformers import SiglipVisionModel

from eigenphrase.collection.finding import find_photos
from eigenphrase.encoders.hub import DEFAULT, download_default
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.encoders.onnx import runtime, shortcuts, towers
from eigenphrase.encoders.onnx.checkpoint import Checkpoint
from eigenphrase.media.decoding import decode
from eigenphrase.parallel import batches
from eigenphrase.vocabulary.terms import subjects

MERGING_LAYERS = (3, 4, 5, 7, 9)
FITTED, CHECKED = 10, 6
"""Photos of each set: for the probes, and then for the budget."""
BUDGETS = (0.14, 0.13, 0.12, 0.11, 0.1, 0.09, 0.08)
# Above the promised 0.99 for a set and 0.97 for a photo, to leave room for sets that are not seen here.
LEAST_SET, LEAST_PHOTO = 0.991, 0.98
# A register is this many times as long as the median token, in most photos.
REGISTER_LENGTH = 2
SPARSE_SHARE = 0.25
# The most rounding noise, relative to a token's length, that a layer may add without a rotation.
EVEN_NOISE = 0.012
# Merging two patches of text changes a word, which does more harm than a gradient foresees.
TEXT_SALIENCY, TEXT_SETS = 2, 2


def pages_of_text(count: int) -> list[Image.Image]:
    """Text is rare in photos, and suffers most from merging."""
    draw, pages = random.Random(1), []
    for _ in range(count):
        paper, ink = draw.choice([("white", "black"), ("ivory", "navy"), ("#202020", "white")])
        lines = (" ".join(draw.sample(list(subjects()), draw.randint(1, 8))) for _ in range(40))
        pages.append(page := Image.new("RGB", (448, 448), paper))
        ImageDraw.Draw(page).text(
            (10, 10), "\n".join(lines), ink, ImageFont.load_default(draw.randint(9, 44))
        )
    return pages


def embed(model: SiglipVisionModel, pixels: list[np.ndarray]) -> torch.Tensor:
    output = model(torch.from_numpy(np.stack(pixels)).permute(0, 3, 1, 2) / 127.5 - 1)
    return torch.nn.functional.normalize(output.pooler_output.float())


def observe(model: SiglipVisionModel, pixels: list[np.ndarray]) -> dict[tuple[str, int], np.ndarray]:
    """By name and layer, what goes on inside the tower, with a row a photo."""
    layers = next(one for one in model.modules() if isinstance(one, torch.nn.ModuleList))
    tokens, units, seen = {}, {}, defaultdict(list)
    hooks = []
    for number, layer in enumerate(layers):

        def keep_tokens(_, inputs, number=number):
            tokens[number] = inputs[0].requires_grad_() if number >= MERGING_LAYERS[0] else inputs[0]

        hooks.append(layer.layer_norm2.register_forward_pre_hook(keep_tokens))
        hooks.append(layer.mlp.fc1.register_forward_hook(lambda _, __, out, n=number: units.update({n: out})))
    for batch in batches(pixels, 4):
        with torch.autocast("cpu", torch.bfloat16):  # close enough for gradients, and much faster
            vectors = embed(model, batch)
        # The gradient of a random projection is as long, on average, as the embedding's whole Jacobian.
        projection = (vectors * torch.randn_like(vectors)).sum()
        gradients = torch.autograd.grad(projection, [tokens[number] for number in MERGING_LAYERS])
        with torch.no_grad():
            for number, gradient in zip(MERGING_LAYERS, gradients, strict=True):
                x = tokens[number]
                seen["tokens", number].append(torch.nn.functional.layer_norm(x, x.shape[-1:]))
                seen["saliency", number].append(gradient.norm(dim=-1) * x.norm(dim=-1))
            for number, layer in enumerate(layers):
                lengths, peaks = tokens[number].norm(dim=-1), units[number].float()
                step = peaks.amax(dim=2).clamp(min=2.55) / 239  # as in Graph.int8_linear_after_gelu
                seen["noise", number].append(step / 12**0.5 * layer.mlp.fc2.weight.norm() / lengths)
                seen["active", number].append((peaks.amax(dim=1) > towers.ACTIVE).float().mean(dim=1))
                seen["lengths", number].append(lengths)
    for hook in hooks:
        hook.remove()
    return {key: torch.cat(parts).numpy() for key, parts in seen.items()}


def fit(seen: dict[tuple[str, int], np.ndarray]) -> shortcuts.Shortcuts:
    probes, layers = {}, sorted({layer for _, layer in seen})
    for layer in MERGING_LAYERS:
        target = np.log(seen["saliency", layer])
        target[-TEXT_SETS * FITTED :] += np.log(TEXT_SALIENCY)
        tokens, target = np.concatenate(seen["tokens", layer]), target.ravel()
        ridge = Ridge(0.1 * len(tokens) * np.median(tokens.var(axis=0))).fit(tokens, target - target.mean())
        probes[layer] = [round(float(one), 4) for one in (*ridge.coef_, ridge.intercept_)]
    lengths = seen["lengths", layers[-2]]
    relative = np.median(lengths / np.median(lengths, axis=1, keepdims=True), axis=0)
    active = {layer: float(seen["active", layer].mean()) for layer in layers}
    noise = {layer: float(np.sqrt(np.square(seen["noise", layer]).mean())) for layer in layers}
    for layer in layers:
        print(f"layer {layer}: {active[layer]:.0%} of units active, rounding noise {noise[layer]:.4f}")
    return shortcuts.Shortcuts(
        probes=probes,
        registers=np.flatnonzero(relative > REGISTER_LENGTH).tolist(),
        even=[layer for layer in layers if noise[layer] < EVEN_NOISE],
        sparse=[layer for layer in layers if active[layer] < SPARSE_SHARE],
    )


def with_budget(
    fitted: shortcuts.Shortcuts, pixels: list[np.ndarray], exact: np.ndarray
) -> shortcuts.Shortcuts:
    """The largest budget under which every set and every photo stays true."""
    for budget in BUDGETS:
        trial = replace(fitted, budget=budget)
        session = runtime._start(towers.image_graph(Checkpoint(download_default()), True, trial))
        cosines = np.vecdot(runtime._run(session, pixels), exact).reshape(-1, CHECKED)
        worst_set = cosines.mean(axis=1).min()
        print(f"budget {budget}: mean {cosines.mean():.4f}, set {worst_set:.4f}, photo {cosines.min():.4f}")
        if worst_set >= LEAST_SET and cosines.min() >= LEAST_PHOTO:
            return trial
    raise SystemExit("no budget keeps the vectors true")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+")
    count, prepare = FITTED + CHECKED, load_encoder().prepare
    drawn = [random.Random(1).sample(find_photos(folder), count) for folder in parser.parse_args().sets]
    sets = [[prepare(decode(photo, 224)) for photo in photos] for photos in drawn]
    sets += batches(map(prepare, pages_of_text(TEXT_SETS * count)), count)

    torch.manual_seed(0)
    model = SiglipVisionModel.from_pretrained(download_default()).requires_grad_(False)
    fitted = fit(observe(model, [photo for photos in sets for photo in photos[:FITTED]]))
    checked = [photo for photos in sets for photo in photos[FITTED:]]
    exact = torch.cat([embed(model, batch) for batch in batches(checked, 8)]).numpy()
    fields = {"fingerprint": DEFAULT.fingerprint, **asdict(with_budget(fitted, checked, exact))}
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
    Path(shortcuts.__file__).with_name(shortcuts.FILE).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
