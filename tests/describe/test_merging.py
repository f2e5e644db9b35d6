import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenphrase.phrases.hypernyms import merge_through_hypernyms
from eigenphrase.vocabulary.terms import parents
from eigenphrase.vocabulary.wordnet import hypernyms


def test_a_sofa_and_the_likelier_of_its_siblings_become_a_seat():
    merged = merge_through_hypernyms({"sofa": 0.5, "chair": 0.3, "bench": 0.2}, hypernyms)
    assert merged == {"seat": pytest.approx(1.0)}  # the bench then joins the seat, by case A1


def test_a_salad_joins_the_dish_that_is_there_rather_than_its_siblings():
    assert merge_through_hypernyms({"salad": 0.6, "dish": 0.1, "car": 0.3}, hypernyms) == {
        "dish": 0.7,
        "car": 0.3,
    }


def test_a_general_word_takes_in_its_kinds():
    assert merge_through_hypernyms({"church": 0.5, "cathedral": 0.25}, hypernyms) == {"church": 0.75}


def test_men_and_women_are_adults_in_wordnet_and_persons_in_the_vocabulary():
    assert list(merge_through_hypernyms({"man": 0.5, "woman": 0.5}, hypernyms)) == ["adult"]
    assert list(merge_through_hypernyms({"man": 0.5, "woman": 0.5}, parents)) == ["person"]


@settings(derandomize=True, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from(
            ["sofa", "chair", "seat", "salad", "soup", "dish", "man", "woman", "adult", "person"]
        ),
        st.floats(0.01, 1),
    )
)
def test_merging_keeps_the_total_and_ignores_the_order(weights):
    merged = merge_through_hypernyms(weights, hypernyms)
    assert sum(merged.values()) == pytest.approx(sum(weights.values()))
    assert merged == merge_through_hypernyms(dict(reversed(weights.items())), hypernyms)
