import numpy as np
import pytest
from PIL import Image, ImageOps

from benchmarks.audit import edits
from eigenphrase.arrays import unit
from eigenphrase.auditing import duplicates, neighbours
from eigenphrase.auditing.agreement import SIGNS, pixel_agreement
from eigenphrase.auditing.duplicates import Links, find_copies
from eigenphrase.auditing.groups import find_leaks, list_groups
from eigenphrase.auditing.thumbnails import Thumbnail
from tests.auditing.planted import nudged, picture
from tests.cluster.planted import vectors_of

CHANGES = edits.COPIES | {
    "tilted": lambda photo, draw: photo.rotate(11, Image.Resampling.BICUBIC),
    "turned and cropped": lambda photo, draw: edits.cropped(photo.rotate(90, expand=True), draw),
    "transposed": lambda photo, draw: photo.transpose(Image.Transpose.TRANSVERSE),
}


def texture_agreement(first, second):
    thumbnails = [Thumbnail.of(image.convert("RGB")) for image in (first, second)]
    return np.tanh(pixel_agreement(thumbnails, np.array([[0, 1]]))[0, SIGNS.index("texture")])


def groups_of(vectors, images=None):
    thumbnails = [None] * len(vectors) if images is None else [i and Thumbnail.of(i) for i in images]
    links = find_copies(vectors, np.zeros(len(vectors), int), lambda rows: [thumbnails[r] for r in rows])
    return [(group.rows.tolist(), group.kind) for group in list_groups(len(vectors), links)]


@pytest.mark.parametrize("edit", CHANGES)
def test_an_edited_copy_agrees_with_its_original_in_either_order_and_not_with_another(edit):
    copy = CHANGES[edit](picture(1), np.random.default_rng(0))
    assert min(texture_agreement(picture(1), copy), texture_agreement(copy, picture(1))) > 0.8
    assert texture_agreement(picture(2), copy) < 0.4


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (40, 40)])
def test_blank_and_tiny_pictures_agree_with_nothing(size):
    assert texture_agreement(Image.new("RGB", size, "grey"), picture(1)) < 0.2


def test_pixels_confirm_a_copy_and_refuse_a_look_alike():
    vectors, images = vectors_of("cat", 30), [picture(seed) for seed in range(31)]
    vectors = np.vstack([vectors, nudged(vectors[:2]), vectors[2:3]])
    images += [ImageOps.mirror(images[1]), images[2]]
    assert groups_of(vectors, images) == [([2, 32], "exact"), ([1, 31], "edited")]


def test_a_copy_whose_embedding_has_moved_far_is_proposed_by_its_pixels():
    images = [picture(seed) for seed in range(40)]
    assert groups_of(vectors_of("cat", 41), [*images, images[7].rotate(180)]) == [([7, 40], "edited")]


def test_without_the_photos_a_copy_is_unconfirmed():
    vectors = vectors_of("cat", 60)
    assert groups_of(np.vstack([vectors, nudged(vectors[:1], 0.05)])) == [([0, 60], "unconfirmed")]


def test_a_burst_longer_than_the_list_of_neighbours_is_one_group():
    vectors, draw = vectors_of("cat", 25), np.random.default_rng(0)
    images = [*map(picture, range(25)), *(edits.cropped(picture(0), draw, 0.9, 0.98) for _ in range(20))]
    [(rows, _)] = groups_of(np.vstack([vectors, nudged(vectors[[0] * 20])]), images)
    assert rows == [0, *range(25, 45)]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_smallest_sets_have_no_copies(count):
    assert groups_of(vectors_of("cat", count), list(map(picture, range(count)))) == []


def test_a_large_set_decodes_only_its_likeliest_pairs(monkeypatch):
    monkeypatch.setattr(duplicates, "THOROUGH_UP_TO", 10)
    monkeypatch.setattr(duplicates, "MOST_UNLIKELY_PAIRS", 3)
    vectors, decoded = vectors_of("cat", 600), []

    def load(rows):
        decoded.extend(rows)
        return [Thumbnail.of(picture(row % 600)) for row in rows]

    links = find_copies(np.vstack([vectors, nudged(vectors[:2])]), np.zeros(602, int), load)
    assert links.pairs.tolist() == [[0, 600], [1, 601]]
    assert len(decoded) < 200


def test_the_approximate_search_finds_the_near_copies_that_the_exact_one_does(monkeypatch):
    points = unit(np.random.default_rng(0).standard_normal((4000, 32), np.float32))
    points[2000:] = nudged(points[:2000])
    exact = neighbours.nearest_others(points, 3)[1]
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 1000)
    assert (exact[:, 0] == (np.arange(4000) + 2000) % 4000).all()
    assert (neighbours.nearest_others(points, 3)[1][:, 0] == exact[:, 0]).mean() > 0.99


def test_a_leak_is_the_later_photo_even_at_the_end_of_a_chain():
    pairs, yes = np.array([[0, 1], [1, 2], [3, 4], [5, 6]]), np.ones(4, bool)
    links, splits = Links(pairs, np.array([5.0, 2, 9, 9]), yes, yes), np.array([0, 1, 1, 1, 1, 0, -1])
    assert find_leaks(vectors_of("cat", 7), list_groups(7, links), links, splits) == [(1, 0, 5), (2, 0, 2)]
