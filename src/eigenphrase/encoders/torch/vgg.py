"""VGG (Simonyan and Zisserman, 2015) from timm's checkpoints, without timm, which needs torchvision."""

from collections.abc import Mapping
from typing import Any

import torch
from PIL import Image
from torch.nn import functional
from transformers import BitImageProcessorPil


def vgg_features(weights: Mapping[str, torch.Tensor], pixels: torch.Tensor) -> torch.Tensor:
    """The second fully connected layer's (n, 4096) activations, which is also what timm gives."""

    def layer(name: str, x: torch.Tensor, padding: int = 0) -> torch.Tensor:
        return functional.conv2d(
            x, weights[f"{name}.weight"], weights[f"{name}.bias"], padding=padding
        ).relu()

    # Layers are numbered in order. A convolution and its ReLU take two numbers, and a pooling takes one.
    convolutions = {int(name.split(".")[1]) for name in weights if name.startswith("features.")}
    x = pixels
    for number in sorted(convolutions):
        x = layer(f"features.{number}", x, padding=1)
        if number + 2 not in convolutions:
            x = functional.max_pool2d(x, 2)
    return layer("pre_logits.fc2", layer("pre_logits.fc1", x)).mean(dim=(2, 3))


def timm_processor(config: Mapping[str, Any]) -> Any:
    """Resize the shorter side, then crop the centre, as the checkpoint's `pretrained_cfg` says."""
    stated = config["pretrained_cfg"]
    side = stated["input_size"][-1]
    return BitImageProcessorPil(
        size={"shortest_edge": int(side / stated["crop_pct"])},
        crop_size={"height": side, "width": side},
        resample=Image.Resampling[stated["interpolation"].upper()],
        image_mean=stated["mean"],
        image_std=stated["std"],
    )
