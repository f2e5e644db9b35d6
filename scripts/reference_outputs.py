"""Store what transformers gives for a few drawn pictures and texts, for the tests of the default encoder.

Run from the repository's root, with the `torch` extra: python scripts/reference_outputs.py
"""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

from eigenphrase.arrays import unit
from eigenphrase.demo import draw_houses
from eigenphrase.encoders.hub import DEFAULT

TARGET = Path(__file__).parents[1] / "tests" / "encoders" / "stored" / "transformers-outputs.npz"
TEXTS = ["red house", "A Snowy Night, seen from above!", "crème brûlée 寿司", "very " * 80 + "long"]


def main() -> None:
    # The pictures are stored too, so that a change to the drawing cannot fail a test of the model.
    # Small and not square, they make the model's resizing part of the test.
    pictures = np.stack([scene.image.resize((112, 84)) for scene in draw_houses(12)[::4]])
    model = AutoModel.from_pretrained(DEFAULT.name, dtype=torch.float32).eval()
    processor = AutoImageProcessor.from_pretrained(DEFAULT.name, backend="pil")
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT.name)
    lowered = [text.lower() for text in TEXTS]
    tokens = tokenizer(lowered, padding="max_length", max_length=64, truncation=True, return_tensors="pt")
    with torch.inference_mode():
        images = model.get_image_features(**processor(list(pictures), return_tensors="pt")).pooler_output
        texts = model.get_text_features(input_ids=tokens["input_ids"]).pooler_output
    np.savez_compressed(
        TARGET, pictures=pictures, texts=TEXTS, image=unit(images.numpy()), text=unit(texts.numpy())
    )


if __name__ == "__main__":
    main()
