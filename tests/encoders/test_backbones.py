"""The PyTorch back end against transformers' own forward passes, on tiny random models."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from eigenphrase import InputError, Model, embed
from eigenphrase.arrays import unit
from eigenphrase.encoders import loading
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.encoders.pipeline import encode_texts
from tests.encoders.tiny import LENGTH, picture, write_siglip

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.usefixtures("empty_cache")

PICTURES = [picture(0, (60, 40)), picture(1, (33, 47)), picture(2, (20, 20))]
TEXTS = ["red house", "blue house at night", "night"]
TOWER = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
VISION = TOWER | {"image_size": 32, "patch_size": 8, "initializer_range": 0.2}
CROPPED = {"size": {"shortest_edge": 36}, "crop_size": {"height": 32, "width": 32}}
SQUARE = {"size": {"height": 32, "width": 32}}
STAGES = {"hidden_sizes": [8, 16], "depths": [1, 1], "num_stages": 2}


def save(folder, architecture, config, *parts):
    torch.manual_seed(0)
    model_class = getattr(transformers, architecture)
    model = model_class(model_class.config_class(**config)).eval()
    for part in (model, *parts):
        part.save_pretrained(folder)
    return model


def similarities(model):
    return embed(PICTURES, model=model).vectors @ encode_texts(TEXTS, load_encoder(model)).T


@pytest.fixture
def resnet(tmp_path):
    save(tmp_path / "resnet", "ResNetModel", STAGES, transformers.BitImageProcessorPil(**CROPPED))
    return tmp_path / "resnet"


def test_clip_gives_its_own_similarities(tmp_path):
    letters = [letter + end for end in ("", "</w>") for letter in "abcdefghijklmnopqrstuvwxyz"]
    vocabulary = {token: i for i, token in enumerate([*letters, "<|startoftext|>", "<|endoftext|>"])}
    tokenizer, images = (
        transformers.CLIPTokenizer(vocabulary, []),
        transformers.CLIPImageProcessorPil(**CROPPED),
    )
    text = TOWER | {"vocab_size": 54, "bos_token_id": 52, "eos_token_id": 53, "max_position_embeddings": 24}
    processor = transformers.CLIPProcessor(images, tokenizer)
    model = save(tmp_path, "CLIPModel", {"vision_config": VISION, "text_config": text}, processor)
    with torch.inference_mode():
        output = model(**processor(text=TEXTS, images=PICTURES, padding=True, return_tensors="pt"))
    np.testing.assert_allclose(similarities(tmp_path), output.image_embeds @ output.text_embeds.T, atol=1e-5)
    assert np.isfinite(encode_texts(["long " * 50], load_encoder(tmp_path))).all()


def test_blip_gives_its_matching_model_s_similarities(tmp_path):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "red", "blue", "house", "at", "night"]
    tokenizer = transformers.BertTokenizer({word: i for i, word in enumerate(words)})
    processor = transformers.BlipProcessor(transformers.BlipImageProcessorPil(**SQUARE), tokenizer)
    config = {"vision_config": VISION, "text_config": TOWER | {"vocab_size": 10, "initializer_range": 0.2}}
    model = save(tmp_path, "BlipForImageTextRetrieval", config, processor)
    with torch.inference_mode():
        inputs = processor(PICTURES, TEXTS, padding=True, return_tensors="pt")
        truth = model(**inputs, use_itm_head=False).itm_score
    assert min(truth.std(dim=0).min(), truth.std(dim=1).min()) > 1e-3
    np.testing.assert_allclose(similarities(tmp_path), truth, atol=1e-5)


@pytest.mark.parametrize("files", ["all", "those of the default download"])
def test_siglip_gives_the_same_on_both_back_ends_and_in_transformers(files, tmp_path, monkeypatch):
    folder = write_siglip(tmp_path / "model")
    processor = transformers.SiglipImageProcessorPil(**SQUARE, resample=3 if files == "all" else 2)
    if files != "all":
        (folder / "preprocessor_config.json").unlink()
    ids = torch.tensor([(words + [1] * LENGTH)[:LENGTH] for words in ([3, 5], [4, 5, 6, 7], [7])])
    with torch.inference_mode():
        model = transformers.SiglipModel.from_pretrained(folder)
        output = model(input_ids=ids, **processor(PICTURES, return_tensors="pt"))
    on_onnx = load_encoder(Model(folder, precision="fp32"))
    monkeypatch.setattr(loading, "fits_graphs", lambda folder: False)
    on_torch = load_encoder(folder)
    assert (type(on_torch).__name__, on_torch.backbone) == ("TorchEncoder", on_onnx.backbone)
    for encoder in (on_onnx, on_torch):
        np.testing.assert_allclose(
            similarities(encoder), output.image_embeds @ output.text_embeds.T, atol=1e-5
        )


@pytest.mark.parametrize(
    ("architecture", "config", "processor", "settings"),
    [
        ("Dinov2ForImageClassification", VISION, "Bit", CROPPED),
        ("Dinov2WithRegistersModel", VISION, "Bit", CROPPED),
        ("ViTForImageClassification", VISION, "ViT", SQUARE),
        ("ResNetForImageClassification", STAGES, "ConvNext", {"size": {"shortest_edge": 32}}),
        ("ConvNextForImageClassification", STAGES, "ConvNext", {"size": {"shortest_edge": 32}}),
        ("ConvNextV2ForImageClassification", STAGES, "ConvNext", {"size": {"shortest_edge": 32}}),
    ],
)
def test_an_image_only_model_gives_its_features_and_refuses_words(
    architecture, config, processor, settings, tmp_path
):
    processor = getattr(transformers, f"{processor}ImageProcessorPil")(**settings)
    model = save(tmp_path, architecture, config, processor)
    with torch.inference_mode():
        output = model.base_model(**processor(PICTURES, return_tensors="pt"))
    truth = output.last_hidden_state[:, 0] if config is VISION else output.pooler_output.flatten(1)
    np.testing.assert_allclose(embed(PICTURES, model=tmp_path).vectors, unit(truth.numpy()), atol=1e-5)
    with pytest.raises(InputError, match="sees images only"):
        encode_texts(TEXTS, load_encoder(tmp_path))


def test_vgg_in_timm_s_layout_gives_its_second_dense_layer(tmp_path):
    from safetensors.torch import save_file

    torch.manual_seed(0)
    nn, layers, channels = torch.nn, [], 3
    for convolutions in (1, 2, 2):
        for _ in range(convolutions):
            layers, channels = [*layers, nn.Conv2d(channels, 8, 3, padding=1), nn.ReLU()], 8
        layers.append(nn.MaxPool2d(2))
    dense = nn.ModuleDict({"fc1": nn.Conv2d(8, 24, 4), "fc2": nn.Conv2d(24, 24, 1)})
    model = nn.ModuleDict({"features": nn.Sequential(*layers), "pre_logits": dense})
    save_file(model.state_dict(), tmp_path / "model.safetensors")
    stated = {"input_size": [3, 32, 32], "crop_pct": 0.8, "interpolation": "bilinear"}
    stated |= {"mean": [0.4, 0.5, 0.6], "std": [0.02, 0.03, 0.04]}
    (tmp_path / "config.json").write_text(json.dumps({"architecture": "vgg19", "pretrained_cfg": stated}))

    pixels = (np.asarray(PICTURES[0].crop((14, 4, 46, 36))) / 255 - stated["mean"]) / stated["std"]
    with torch.inference_mode():
        features = model.features(torch.from_numpy(pixels).float().permute(2, 0, 1)[None])
        truth = dense.fc2(dense.fc1(features).relu()).relu().flatten(1)
    np.testing.assert_allclose(embed(PICTURES[0], model=tmp_path).vectors, unit(truth.numpy()), atol=1e-5)


def test_half_precision_stays_close_and_an_overflow_is_an_error(resnet, monkeypatch):
    exact = embed(PICTURES, model=resnet).vectors
    monkeypatch.setattr(loading, "choose_device", lambda device, precision: "cpu")  # in a GPU's place
    half = embed(PICTURES, model=Model(resnet, precision="fp16")).vectors
    assert half.dtype == np.float32 and not np.array_equal(half, exact)
    assert (half * exact).sum(axis=1).min() > 0.999
    transformers.BitImageProcessorPil(**CROPPED, image_std=[1e-6] * 3).save_pretrained(resnet)
    with pytest.raises(InputError, match="precision=fp32"):
        embed(PICTURES, model=Model(resnet, precision="fp16"))


def test_a_cached_run_does_not_import_torch(resnet, photos):
    embed(photos, model=resnet)
    code = (
        "import sys, eigenphrase; eigenphrase.embed(sys.argv[1], model=eigenphrase.Model(sys.argv[2], 'cpu'))"
    )
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules", photos, resnet], check=True
    )


def test_a_thin_strip_is_not_scaled_up_whole(resnet, monkeypatch):
    sizes, resize = [], transformers.BitImageProcessorPil.resize

    def noted(*arguments, **options):
        sizes.append((resized := resize(*arguments, **options)).size)
        return resized

    monkeypatch.setattr(transformers.BitImageProcessorPil, "resize", noted)
    assert load_encoder(resnet).prepare(picture(0, (20_000, 2))).shape == (32, 32, 3)
    assert max(sizes) < 100_000


def test_weights_in_several_files_load(resnet, tmp_path):
    split = shutil.copytree(resnet, tmp_path / "split", ignore=shutil.ignore_patterns("*.safetensors"))
    transformers.AutoModel.from_pretrained(resnet).save_pretrained(split, max_shard_size="20KB")
    assert len(list(split.glob("*.safetensors"))) > 1
    np.testing.assert_allclose(*(embed(PICTURES, model=f).vectors for f in (split, resnet)), atol=1e-6)


def test_pickled_weights_are_refused(resnet):
    (resnet / "model.safetensors").rename(resnet / "pytorch_model.bin")
    with pytest.raises(InputError, match="pickled weights are never loaded"):
        embed(PICTURES, model=resnet)


def test_a_model_s_own_code_is_never_run(resnet):
    (resnet / "own.py").write_text("raise SystemExit('run')")
    for name, auto in (("config.json", "AutoModel"), ("preprocessor_config.json", "AutoImageProcessor")):
        settings = json.loads((resnet / name).read_text()) | {"auto_map": {auto: "own.Thing"}}
        (resnet / name).write_text(json.dumps(settings))
    assert len(embed(PICTURES, model=resnet)) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"depths": [1, 2]}, "weights lack"),
        ({"hidden_sizes": [8, 32]}, "cannot load"),
        ({"model_type": "bert"}, "kinds that work"),
        ({"model_type": "blip", "architectures": ["BlipForConditionalGeneration"]}, "matching"),
        ({"model_type": "clip"}, "no tokenizer"),
    ],
)
def test_a_model_that_would_give_noise_is_refused(change, message, resnet):
    (resnet / "config.json").write_text(json.dumps(json.loads((resnet / "config.json").read_text()) | change))
    with pytest.raises(InputError, match=message):
        embed(PICTURES, model=resnet)


def test_a_device_that_is_not_there_is_named(resnet):
    with pytest.raises(InputError, match="cannot use cuda:99"):
        embed(PICTURES, model=Model(resnet, "cuda:99"))
