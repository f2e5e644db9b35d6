"""The evaluation's parts, on planted data."""

from collections import Counter

import numpy as np
import pytest
from PIL import Image

from benchmarks.paper.lineup import draw_questions, write_page
from benchmarks.paper.methods import Found, centroids, most_frequent, principal_components
from benchmarks.paper.tables import attribute_accuracy, true_share
from benchmarks.report_size import chromium, find_chromium
from eigenphrase.arrays import unit
from eigenphrase.gathering import gather
from tests.fakes import PixelEncoder


def test_frequent_words_count_captions_and_skip_function_words():
    captions = ["Car, car and the car", "the red truck", "The red bus with a truck.", "red"]
    assert most_frequent(captions) == [("red",), ("truck",), ("car",), ("bus",)]


def test_a_principal_component_points_to_the_rare_end():
    photos = np.random.default_rng(0).normal(scale=0.01, size=(100, 12))
    for side in (1, -1):
        photos[:10, 3] = side
        assert principal_components(photos)[0, 3] == pytest.approx(side, abs=0.01)


def test_k_means_finds_seven_planted_groups():
    photos = unit(np.repeat(np.eye(7), 5, axis=0) + np.random.default_rng(0).normal(scale=0.01, size=(35, 7)))
    assert sorted(centroids(photos).argmax(axis=1)) == list(range(7))


def test_attribute_accuracy_is_high_only_for_scores_that_hold_the_attributes():
    scores, noise = np.random.default_rng(0).normal(size=(2, 150, 3))
    assert attribute_accuracy(scores, scores > 0) > 0.9
    assert attribute_accuracy(noise, scores > 0) < 0.6


def test_a_phrase_without_a_verdict_is_not_counted_either_way():
    assert true_share([True, False, True]) == "2 of 3"
    assert true_share([True, None, False]) == "1 of 2 (1 not judged)"


@pytest.mark.parametrize("way", ["magic", "zerocap"])
def test_steered_gpt2_writes_the_word_of_the_direction(way):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    import tokenizers

    from benchmarks.paper.gpt2 import Gpt2

    words = ["red", "truck", "snow", "night"]
    vocabulary = ["<s>", ".", "Image", "Ġof", "Ġa", *(f"Ġ{word}" for word in words)]
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel({t: n for n, t in enumerate(vocabulary)}, "<s>"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = tokenizers.decoders.ByteLevel()
    torch.manual_seed(0)
    config = transformers.GPT2Config(vocab_size=9, n_embd=64, n_layer=2, n_head=2, initializer_range=0.05)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, bos_token="<s>")
    generate = getattr(Gpt2(transformers.GPT2LMHeadModel(config), tokenizer, "Image of a"), way)

    def read(phrases):
        return unit(np.array([[word in phrase for word in words] for phrase in phrases], np.float32))

    assert [generate(direction, read) for direction in np.eye(4, dtype=np.float32)] == [(w,) for w in words]


@pytest.fixture
def lineup():
    random = np.random.default_rng(0)
    images = [Image.fromarray(one) for one in random.integers(0, 255, (24, 4, 4, 3), np.uint8)]
    photos = gather(images, PixelEncoder())
    phrases = ["red", "<script>", "snow"]
    results = {m: {"set": Found("", phrases, random.normal(size=(3, 48)), Counter())} for m in ("one", "two")}
    return images, photos, results, draw_questions({"set": photos}, results, 3, seed=0)


def test_a_lineup_s_plot_is_that_of_its_answer_and_no_photo_comes_twice(lineup):
    images, photos, results, questions = lineup
    rows = {id(image): row for row, image in enumerate(images)}
    for one in questions:
        scores = results[one.method]["set"].scores(photos.vectors[:])
        assert one.scores == scores[rows[id(one.photos[one.answer])]].tolist()
    assert len({id(photo) for one in questions for photo in one.photos}) == 24
    assert len({one.answer for one in questions}) > 1


@pytest.mark.skipif(not find_chromium(), reason="needs Chromium on the PATH")
def test_taking_the_lineup_in_a_browser_gives_table_3(lineup, tmp_path):
    pytest.importorskip("playwright")
    questions = lineup[-1]
    write_page(questions, tmp_path / "lineup.html")
    with chromium() as browser:
        page = browser.new_page()
        page.goto((tmp_path / "lineup.html").as_uri())
        mistakes = iter([0, 1, None])
        for one in questions:
            off = next(mistakes) if one.method == "two" else 0
            page.locator("section:visible button").nth(4 if off is None else (one.answer + off) % 4).click()
        table = [row.split("\t") for row in page.locator("tbody tr").all_inner_texts()]
    assert table == [["one", "3", "1.00", "1.00", "0.00"], ["two", "3", "0.67", "0.50", "0.50"]]
