"""The caption heads, on tiny random models built from their configs."""

import json

import numpy as np
import pytest
from PIL import Image

from eigenphrase.api.paper import PaperOptions, generate_phrases
from eigenphrase.encoders.captioners import load_captioner
from eigenphrase.errors import InputError
from eigenphrase.gathering import gather
from tests.fakes import PixelEncoder

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

WORDS = ["image", "of", "a", "red", "blue", "car", "truck", "house", "snow", "night", "grass", "tree", "sed"]
SIZES = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
LIVELY = {**SIZES, "initializer_range": 0.5}


def tiny_blip(architecture=None):
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[DEC]", ".", "##an", *WORDS]
    tokenizer = transformers.BertTokenizer(vocab={token: number for number, token in enumerate(vocabulary)})
    config = transformers.BlipConfig(
        text_config={**LIVELY, "vocab_size": len(vocabulary), "bos_token_id": 5, "sep_token_id": 3},
        vision_config={**LIVELY, "image_size": 16, "patch_size": 8},
        initializer_range=0.5,
    )
    return (architecture or transformers.BlipForConditionalGeneration)(config), tokenizer


def tiny_smolvlm():
    import tokenizers

    special = ["<unk>", "<|im_start|>", "<fake_token_around_image>", "<global-img>", "<image>"]
    vocabulary = [*special, ".", "an", *(f"Ġ{word}" for word in [*WORDS, "Red"])]
    words = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({t: n for n, t in enumerate(vocabulary)}, "<unk>")
    )
    words.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    words.decoder = tokenizers.decoders.ByteLevel()
    words.add_special_tokens(special)
    config = transformers.Idefics3Config(
        text_config={**LIVELY, "model_type": "llama", "vocab_size": len(vocabulary), "pad_token_id": 0},
        vision_config={**LIVELY, "image_size": 16, "patch_size": 4},
        image_token_id=4,
        pad_token_id=0,
    )
    model = transformers.Idefics3ForConditionalGeneration(config)
    return model, transformers.PreTrainedTokenizerFast(tokenizer_object=words)


def save(folder, model, tokenizer):
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    preprocessing = {"image_mean": [0.5] * 3, "image_std": [0.25] * 3, "resample": 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    return str(folder)


@pytest.fixture(scope="module", params=[tiny_blip, tiny_smolvlm])
def folder(request, tmp_path_factory):
    torch.manual_seed(0)
    return save(tmp_path_factory.mktemp("captioner"), *request.param())


@pytest.fixture
def photos():
    return [
        Image.fromarray(one) for one in np.random.default_rng(0).integers(0, 255, (12, 16, 16, 3), np.uint8)
    ]


def test_branches_read_in_one_pass_get_what_transformers_gives_each_alone(folder, photos):
    captioner = load_captioner(folder)
    [image] = captioner.represent(photos[:1])
    branches = [(), (10,), (11, 12), (13,), (10, 7, 9)]
    together = captioner.probabilities(image, "image of a", branches)

    pixels = torch.tensor((np.asarray(photos[0]) / 255 - 0.5) / 0.25).float().permute(2, 0, 1)[None]
    pixels = pixels if captioner.model.config.model_type == "blip" else pixels[None]
    for branch, found in zip(branches, together, strict=True):
        ids = torch.tensor([[*captioner.opening(len(image), "image of a"), *branch]])
        with torch.no_grad():
            alone = captioner.model(input_ids=ids, pixel_values=pixels).logits[0, -1].softmax(-1)
        np.testing.assert_allclose(found, alone, atol=1e-5)
    assert np.abs(together[1] - together[3]).max() > 1e-3


def test_a_fragment_is_finished_and_a_full_stop_is_the_empty_word(folder, photos, monkeypatch, empty_cache):
    captioner = load_captioner(folder)
    ids = {token.lstrip("Ġ#"): number for token, number in captioner.tokenizer.get_vocab().items()}
    after = {(): {"sed": 0.5, "car": 0.3, ".": 0.2}, (ids["sed"],): {"an": 0.8, ".": 0.2}}

    def probabilities(image, caption, branches):
        rows = np.zeros((len(branches), len(ids)))
        for row, branch in zip(rows, branches, strict=True):
            for token, p in after.get(branch, {".": 1}).items():
                row[ids[token]] = p
        return rows

    monkeypatch.setattr(captioner, "probabilities", probabilities)
    words = captioner.next_words(captioner.represent(photos[:1])[0], "image of a", 3)
    assert words == pytest.approx({"sedan": 0.4, "car": 0.3, "": 0.2})


def test_either_head_gives_distinct_phrases_and_a_second_run_loads_no_weights(folder, photos, monkeypatch):
    encoder, options = PixelEncoder(), PaperOptions(captioner=folder, photos_averaged=4)
    embeddings = gather(photos, encoder)
    theme, phrases, directions = generate_phrases(embeddings, encoder, 3, options)
    assert theme
    assert len(set(phrases)) == 3
    assert directions.shape == (3, 48)

    monkeypatch.setattr(transformers.PreTrainedModel, "from_pretrained", None)
    assert generate_phrases(embeddings, encoder, 3, options)[:2] == (theme, phrases)


def test_photos_that_are_gone_are_named(folder, photos, tmp_path):
    photos[0].save(tmp_path / "gone.png")
    embeddings = gather(tmp_path, PixelEncoder())
    (tmp_path / "gone.png").unlink()
    with pytest.raises(InputError, match=r"needs the photos themselves.*gone\.png"):
        generate_phrases(embeddings, PixelEncoder(), 3, PaperOptions(captioner=folder))


def test_blip_s_matching_model_is_not_taken_for_a_caption_head(tmp_path, photos):
    folder = save(tmp_path, *tiny_blip(transformers.BlipForImageTextRetrieval))
    with pytest.raises(InputError, match="no weights for writing captions"):
        load_captioner(folder).represent(photos[:1])


def test_a_model_of_another_kind_or_a_mistyped_name_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "siglip"}')
    with pytest.raises(InputError, match="siglip model, not a caption head"):
        load_captioner(str(tmp_path))
    with pytest.raises(InputError, match="no such caption head: smolvm"):
        load_captioner("smolvm")
