"""The kinds of model that run on PyTorch: how each is loaded, and where its embedding is read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from eigenphrase.errors import InputError

Features = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Family:
    image: Features
    """From the model and (n, 3, height, width) normalised pixels to (n, d)."""
    text: Features | None = None
    """From the model and the tokenizer's output to (n, d)."""
    model_class: str = "AutoModel"
    options: Mapping[str, Any] = field(default_factory=dict)


_DUAL = Family(
    lambda model, pixels: model.get_image_features(pixel_values=pixels).pooler_output,
    lambda model, tokens: model.get_text_features(**tokens).pooler_output,
)
_BLIP_MATCHING = Family(
    lambda model, pixels: model.vision_proj(model.vision_model(pixel_values=pixels).last_hidden_state[:, 0]),
    lambda model, tokens: model.text_proj(model.text_encoder(**tokens).last_hidden_state[:, 0]),
    "BlipForImageTextRetrieval",
)
_POOLED = Family(lambda model, pixels: model(pixel_values=pixels).pooler_output.flatten(1))
# A ViT classifier is saved without its pooling layer, which would be filled with random numbers.
_CLASS_TOKEN = Family(
    lambda model, pixels: model(pixel_values=pixels).last_hidden_state[:, 0],
    options={"add_pooling_layer": False},
)
VGG = Family(lambda model, pixels: model(pixels))

_FAMILIES = {
    "siglip": _DUAL,
    "clip": _DUAL,
    "blip": _BLIP_MATCHING,
    **dict.fromkeys(("dinov2", "dinov2_with_registers", "resnet", "convnext", "convnextv2"), _POOLED),
    "vit": _CLASS_TOKEN,
    **dict.fromkeys(("vgg11", "vgg13", "vgg16", "vgg19"), VGG),
}


def family_of(config: Mapping[str, Any], name: str) -> Family:
    kind = str(config.get("model_type") or config.get("architecture"))  # the second is timm's key
    if kind not in _FAMILIES:
        raise InputError(f"cannot use {name}, a {kind} model: the kinds that work are {', '.join(_FAMILIES)}")
    if kind == "blip" and _BLIP_MATCHING.model_class not in (config.get("architectures") or ()):
        raise InputError(
            f"cannot use {name}: of BLIP's models, only those for image-text matching (itm) embed photos"
        )
    return _FAMILIES[kind]
