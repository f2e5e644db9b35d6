import numpy as np
import pytest

from eigenphrase.arrays import unit
from eigenphrase.phrases.axes import choose_axes, explained_variance, unnamed_directions
from eigenphrase.phrases.measures import mean_and_covariance, overlap, pca_share, variance_score
from eigenphrase.phrases.sampling import working_rows

seeds = pytest.mark.parametrize("seed", range(8))


def planted(seed, photos=300):
    """Photos whose first four coordinates vary most, and 60 phrases of which the first four are those."""
    rng = np.random.default_rng(seed)
    embeddings = rng.normal(size=(photos, 24)) * np.r_[8, 6, 4, 3, np.full(20, 0.3)] + 5
    return embeddings, np.vstack([np.eye(24)[:4], unit(rng.normal(size=(56, 24)))]), list(map(str, range(60)))


@seeds
def test_planted_phrases_come_back(seed):
    embeddings, directions, terms = planted(seed)
    directions[4:, :4] *= 0.05
    assert sorted(choose_axes(embeddings, embeddings @ directions.T, np.ones(60), terms, 4)) == [0, 1, 2, 3]


@seeds
def test_chosen_phrases_overlap_little_and_are_all_trusted(seed):
    embeddings, directions, terms = planted(seed)
    trust = np.arange(60) % 2.0
    chosen = choose_axes(embeddings, embeddings @ directions.T, trust, terms, 10)
    assert chosen and trust[chosen].all()
    assert overlap(embeddings @ directions[chosen].T) <= 0.6


def test_with_nothing_trusted_only_the_fixed_axes_are_given():
    embeddings, directions, terms = planted(0)
    assert choose_axes(embeddings, embeddings @ directions.T, np.zeros(60), terms, 7, fixed=[9]) == [9]


@seeds
def test_shares_add_up_to_what_least_squares_explains_in_any_order(seed):
    embeddings, directions, _ = planted(seed)
    five = embeddings @ directions[10:15].T
    shares, principal = explained_variance(embeddings, five), np.linalg.eigvalsh(np.cov(embeddings.T))
    assert shares.sum() == pytest.approx(pca_share(embeddings, five) * principal[-5:].sum() / principal.sum())
    assert explained_variance(embeddings, five[:, ::-1]) == pytest.approx(shares[::-1])


@seeds
def test_a_broad_phrase_keeps_all_that_it_explains_and_the_total_stays(seed):
    embeddings, directions, _ = planted(seed)
    five = embeddings @ directions[10:15].T
    shares = explained_variance(embeddings, five, first=[2])
    assert shares[2] == pytest.approx(explained_variance(embeddings, five[:, [2]])[0])
    assert shares.sum() == pytest.approx(explained_variance(embeddings, five).sum())


@seeds
def test_principal_components_reach_a_share_of_one_and_phrases_less(seed):
    embeddings, directions, _ = planted(seed)
    values, vectors = np.linalg.eigh(np.cov(embeddings.T, bias=True))
    assert pca_share(embeddings, embeddings @ vectors[:, -3:]) == pytest.approx(1)
    assert pca_share(embeddings, embeddings @ directions[5:8].T) < 1
    assert variance_score(embeddings, vectors[:, -3:].T) == pytest.approx(values[-3:].mean())


def test_the_covariance_in_chunks_is_the_covariance():
    embeddings = planted(0, photos=20_000)[0].astype(np.float32)
    mean, covariance = mean_and_covariance(embeddings)
    assert mean == pytest.approx(embeddings.mean(axis=0, dtype=float), abs=1e-4)
    assert covariance == pytest.approx(np.cov(embeddings.T, bias=True), abs=1e-3)


@seeds
def test_the_working_sample_ignores_order_and_copies(seed):
    embeddings = planted(seed)[0].astype(np.float32)
    shuffled = np.random.default_rng(seed).permutation(np.vstack([embeddings, embeddings[:50]]))
    assert (embeddings[working_rows(embeddings, 100)] == shuffled[working_rows(shuffled, 100)]).all()


@seeds
def test_a_strong_direction_that_no_score_explains_comes_back_unnamed(seed):
    draw = np.random.default_rng(seed)
    embeddings = draw.normal(size=(200, 400)) * np.r_[12, 8, np.ones(398)]
    directions, shares = unnamed_directions(embeddings, embeddings[:, :1])
    assert len(directions) == 1 and shares[0] == pytest.approx(64 / 606, rel=0.3)
    assert abs(np.corrcoef(embeddings @ directions[0], embeddings[:, 1])[0, 1]) > 0.95
    assert not len(unnamed_directions(embeddings, embeddings[:, :2])[0])


@pytest.mark.parametrize("photos", [6, 12, 40])
def test_noise_has_no_unnamed_direction_however_few_the_photos(photos):
    noise = np.random.default_rng(photos).normal(size=(photos, 400))
    assert not len(unnamed_directions(noise, noise[:, :0])[0])
