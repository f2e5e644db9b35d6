"""Measure what the default image tower can be spared, and write encoders/onnx/shortcuts.json.

python -m scripts.fit_shortcuts SET [SET ...]

Give varied folders of photos, and keep others back for `benchmarks.fidelity`. It needs the torch extra.
"""

import argparse
import json
import random
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import Ridge
from transformers import SiglipVisionModel

from eigenphrase.collection.finding import find_photos
from eigenphrase.encoders.hub import DEFAULT, download_default
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.encoders.onnx import blocks, runtime, shortcuts, towers
from eigenphrase.encoders.onnx.checkpoint import Checkpoint
from eigenphrase.media.decoding import decode
from eigenphrase.parallel import batches
from scripts.hard_pictures import DEGRADATIONS, page_of_text

MERGING_LAYERS = {3: 0.8, 4: 0.9, 5: 1.0, 6: 0.9, 7: 1.1, 9: 1.2}
"""With each one's part of the budget."""
FITTED, CHECKED, PAGES = 7, 12, 16
"""Photos of each set for the probes, others for the budget, and pages of text for either."""
BUDGETS = (0.19, 0.18, 0.17, 0.16, 0.15)
# Above the promised 0.99 for a set and 0.97 for a photo, to leave room for sets that are not seen here.
# The worst photo of thousands loses about twice as much as the worst of these hundreds.
LEAST_SET, LEAST_PHOTO = 0.9935, 0.985
# A register is this many times as long as the median token, in most photos.
REGISTER_LENGTH = 2
# A layer that would need a rotation is cheaper sparse, if under this share of its units are active.
SPARSE_SHARE = 0.5
# The most rounding noise, relative to a token's length, that a layer may add without a rotation.
EVEN_NOISE = 0.012
# Merging does these kinds this many times the harm that a gradient foresees: it changes a word of text, and
# tips a blurred thing into looking like another.
UNFORESEEN = {"page_of_text": 2, "lettered": 1.5, "tiny": 1.3, "blurred": 1.3}


@dataclass(frozen=True)
class Picture:
    kind: str
    """The folder of a photo, or the function that drew or degraded it."""
    pixels: np.ndarray


def draw_pictures(folders: list[str]) -> tuple[list[Picture], list[Picture]]:
    """Those for the probes and those for the budget, each with degraded photos and pages of text."""
    draw, prepare, fitted, checked = random.Random(1), load_encoder().prepare, [], []
    for number, folder in enumerate(folders):
        paths = draw.sample(find_photos(folder), FITTED + CHECKED)
        photos = [decode(path, 224) for path in paths]
        fitted += [(folder, photo) for photo in photos[:FITTED]]
        fitted += [
            (degrade.__name__, degrade(draw.choice(photos[:FITTED]), draw)) for degrade in DEGRADATIONS
        ]
        checked += [(folder, photo) for photo in photos[FITTED:]]
        for degrade in DEGRADATIONS[number % 2 :: 2]:
            checked.append((degrade.__name__, degrade(draw.choice(photos[FITTED:]), draw)))
    for pictures in (fitted, checked):
        pictures += [(page_of_text.__name__, page_of_text(draw)) for _ in range(PAGES)]
    return tuple([Picture(kind, prepare(image)) for kind, image in part] for part in (fitted, checked))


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
            tokens[number] = inputs[0].requires_grad_() if number >= min(MERGING_LAYERS) else inputs[0]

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
                seen["active", number].append((peaks.relu().sum(dim=1) > blocks.ACTIVE).float().mean(dim=1))
                seen["lengths", number].append(lengths)
    for hook in hooks:
        hook.remove()
    return {key: torch.cat(parts).numpy() for key, parts in seen.items()}


def fit_probe(tokens: np.ndarray, target: np.ndarray) -> shortcuts.Probe:
    """From (photos, tokens, d) and (photos, tokens): first each token, then what is left of each photo."""

    def ridge(x: np.ndarray, y: np.ndarray, strength: float) -> Ridge:
        return Ridge(strength * len(x) * np.median(x.var(axis=0))).fit(x, y)

    own, means = ridge(np.concatenate(tokens), target.ravel(), 0.1), tokens.mean(axis=1)
    context = ridge(means, target.mean(axis=1) - own.predict(means), 1)
    weights = (model.coef_.astype(float).round(4).tolist() for model in (own, context))
    return shortcuts.Probe(*weights, round(float(own.intercept_ + context.intercept_), 4))


def fit(seen: dict[tuple[str, int], np.ndarray], kinds: list[str]) -> shortcuts.Shortcuts:
    probes, layers = {}, sorted({layer for _, layer in seen})
    harm = np.array([[UNFORESEEN.get(kind, 1)] for kind in kinds], np.float32)
    for layer, part in MERGING_LAYERS.items():
        saliency = np.log(seen["saliency", layer])
        probes[layer] = fit_probe(seen["tokens", layer], saliency - saliency.mean() + np.log(harm / part))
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
        sparse=[layer for layer in layers if noise[layer] >= EVEN_NOISE and active[layer] < SPARSE_SHARE],
    )


def with_budget(
    fitted: shortcuts.Shortcuts, pictures: list[Picture], exact: np.ndarray
) -> shortcuts.Shortcuts:
    """The largest budget under which every kind and every picture stays true."""
    kinds = np.array([picture.kind for picture in pictures])
    for budget in BUDGETS:
        trial = replace(fitted, budget=budget)
        session = runtime._start(towers.image_graph(Checkpoint(download_default()), True, trial))
        cosines = np.vecdot(runtime._run(session, [picture.pixels for picture in pictures]), exact)
        worst_set = min(cosines[kinds == kind].mean() for kind in set(kinds))
        print(f"budget {budget}: mean {cosines.mean():.4f}, set {worst_set:.4f}, photo {cosines.min():.4f}")
        if worst_set >= LEAST_SET and cosines.min() >= LEAST_PHOTO:
            return trial
    raise SystemExit("no budget keeps the vectors true")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+")
    for_probes, for_budget = draw_pictures(parser.parse_args().sets)

    torch.manual_seed(0)
    model = SiglipVisionModel.from_pretrained(download_default()).requires_grad_(False)
    fitted = fit(observe(model, [one.pixels for one in for_probes]), [one.kind for one in for_probes])
    reference = runtime.OnnxEncoder(DEFAULT, None, "fp32").encode_images([one.pixels for one in for_budget])
    fields = {"fingerprint": DEFAULT.fingerprint, **asdict(with_budget(fitted, for_budget, reference))}
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
    Path(shortcuts.__file__).with_name(shortcuts.FILE).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
