"""Embed a folder as one would without eigenphrase: `python -m benchmarks.stock SETUP FOLDER OUT.npy`.

Prints the seconds spent on the photos alone, after loading. Every set-up uses transformers' preprocessing,
batches of 8 and all cores. `export` writes the ONNX file, OUT.npy's sibling, that the last two run.
"""

import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

from eigenphrase.arrays import unit
from eigenphrase.collection.finding import find_photos
from eigenphrase.encoders.hub import download_default
from eigenphrase.parallel import batches


def pytorch(_: Path):
    import torch
    from transformers import SiglipVisionModel

    model = SiglipVisionModel.from_pretrained(download_default())
    return torch.inference_mode()(lambda pixels: model(torch.from_numpy(pixels)).pooler_output.numpy())


def pytorch_bf16(graph: Path):
    import torch
    from transformers import SiglipVisionModel

    model = SiglipVisionModel.from_pretrained(download_default(), dtype=torch.bfloat16)
    return torch.inference_mode()(
        lambda pixels: model(torch.from_numpy(pixels).bfloat16()).pooler_output.float().numpy()
    )


def onnxruntime(graph: Path):
    import onnxruntime

    session = onnxruntime.InferenceSession(graph)
    return lambda pixels: session.run(["pooled"], {"pixels": pixels})[0]


def openvino(graph: Path):
    sys.modules["openvino_telemetry"] = None  # or importing openvino would report to its maker
    import openvino

    model = openvino.Core().compile_model(graph, "CPU")  # its defaults, which are bf16 where the CPU has it
    return lambda pixels: model(pixels)["pooled"]


def export(graph: Path) -> None:
    import torch
    from transformers import SiglipVisionModel

    model = SiglipVisionModel.from_pretrained(download_default(), attn_implementation="eager")
    names = {"input_names": ["pixels"], "output_names": ["tokens", "pooled"], "dynamic_axes": {"pixels": [0]}}
    torch.onnx.export(model, (torch.zeros(8, 3, 224, 224),), graph, dynamo=False, **names)


def main(setup: str, folder: str, output: str) -> None:
    graph = Path(output).with_name("stock.onnx")
    if setup == "export":
        return export(graph)
    from transformers import SiglipImageProcessorPil

    processor = SiglipImageProcessorPil(resample=Image.Resampling.BILINEAR)  # the checkpoint's own setting
    encode = globals()[setup](graph)
    start, vectors = time.perf_counter(), []
    for paths in batches(find_photos(folder), 8):
        images = [Image.open(path).convert("RGB") for path in paths]
        vectors.append(encode(np.asarray(processor(images, return_tensors="np").pixel_values, np.float32)))
    print(time.perf_counter() - start)
    np.save(output, unit(np.concatenate(vectors)))


if __name__ == "__main__":
    main(*sys.argv[1:])
