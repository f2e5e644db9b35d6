from collections import Counter
from importlib import resources

import numpy as np
import pytest

from eigenphrase.encoders.hub import DEFAULT
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.encoders.pipeline import encode_texts
from eigenphrase.vocabulary import terms, vectors, wordnet

FOLDER = resources.files("eigenphrase.vocabulary")
REBUILD = "run scripts/build_vocabulary.py"


def test_there_are_over_seven_thousand_terms():
    attributes = {attribute.term for section in terms.sections() for attribute in section.attributes}
    assert len(attributes | set(terms.subjects())) > 7000


def test_the_shipped_vectors_are_of_today_s_words_and_under_8_mb():
    with np.load(FOLDER / vectors.FILE) as stored:
        assert stored["texts"].tolist() == terms.shipped_texts(), REBUILD
        assert str(stored["fingerprint"]) == DEFAULT.fingerprint, REBUILD
    assert (FOLDER / vectors.FILE).stat().st_size < 8e6


def test_the_shipped_vectors_are_what_the_model_gives():
    texts, encoder = terms.shipped_texts()[::400], load_encoder()
    agreement = (vectors.text_vectors(texts, encoder) * encode_texts(texts, encoder)).sum(axis=1)
    assert agreement.min() > 0.995, REBUILD


def test_wordnet_links_only_subjects_that_exist():
    for term in terms.subjects():
        assert set(wordnet.subject_hypernyms(term)) <= terms.subjects().keys(), REBUILD
    assert "bird of prey" in terms.ancestors("owl")


def test_every_section_is_a_choice_for_something_that_exists():
    known = {"any", *terms.subjects(), *(subject.kind for subject in terms.subjects().values())}
    assert max(Counter(section.name for section in terms.sections()).values()) == 1
    for section in terms.sections():
        assert set(section.applies_to) <= known, section.name
        assert len(section.attributes) >= 2, section.name
        assert all("{theme}" in attribute.reading for attribute in section.attributes), section.name


def test_no_bare_colour_is_ever_said_of_people():
    for subject in terms.subjects().values():
        if subject.kind in ("person", "activity"):
            said = {a.term for section in terms.sections_for(subject.term) for a in section.attributes}
            assert not said & {"white", "black", "brown", "yellow", "red"}, subject.term


def test_a_denial_is_good_english():
    assert [*map(terms.negation, ("red", "with a dome", "a tail"))] == [
        "not red",
        "without a dome",
        "without a tail",
    ]


def test_readings_get_the_right_article():
    rear = terms.Attribute("rear view", "rear view of a {theme}", None, rival_only=False, rare=False)
    assert [
        rear.text(theme).removeprefix("rear view of ") for theme in ("car", "airplane", "jeans", "bus")
    ] == [
        "a car",
        "an airplane",
        "jeans",
        "a bus",
    ]


@pytest.mark.parametrize(
    ("text", "subject"),
    [("churches", "church"), ("butterflies", "butterfly"), ("the leaves", "leaf"), ("women", "woman")],
)
def test_a_plural_names_its_subject(text, subject):
    assert terms.subject_named(text) == subject
