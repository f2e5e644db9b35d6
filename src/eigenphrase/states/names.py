"""What the names of states say: their words, their nouns, and the texts that the model reads for them."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenphrase.arrays import EmbedTexts, Matrix
from eigenphrase.errors import InputError
from eigenphrase.vocabulary.terms import subjects

# MIT-States keeps each noun's plain photos in "adj <noun>".
_NO_ADJECTIVE = "adj"
_NOT_ADJECTIVES = frozenset({"no", "not", "non", "with", "without"})
_WORD_BREAK = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])")
_LIST_NUMBER = re.compile(r"^(0\d+[._)-]|\d+[.)])\s*(?=[^\W\d])")
_PLACEHOLDER = re.compile(r"((class|state|label|group|cat|category|type|set|folder|[a-z]) ?)?(\d*|[a-z])")
_PROMPTS = ("{state}", "a photo of {state}", "a photo of something that is {state}", "something with {state}")
_OBJECT_PROMPTS = (
    "a photo of {state} {object}",
    "a photo of a {object} that is {state}",
    "{object} with {state}",
    "{object}: {state}",
)


class Pair(NamedTuple):
    adjective: str
    noun: str


def words(name: str) -> str:
    """A name as the model should read it: "02_OverRipe" is "over ripe"."""
    return " ".join(filter(None, _WORD_BREAK.split(_LIST_NUMBER.sub("", name)))).lower()


def mean_something(states: Sequence[str]) -> bool:
    """False for names such as a, b, 0, 1 or class_2."""
    return not all(_PLACEHOLDER.fullmatch(words(state)) for state in states)


def pairs_of(states: Sequence[str]) -> list[Pair] | None:
    """Each state's adjective and noun, if all have both and a noun comes in several states.

    "sliced apple" is the usual order. "door_open" is read the other way when the first words are things.
    """
    parts = [re.split(r"[\s_]+", _LIST_NUMBER.sub("", state).strip(" _"), maxsplit=1) for state in states]
    if not (all(len(two) == 2 for two in parts) and mean_something(states)):
        return None
    first, rest = ([words(two[place]) for two in parts] for place in (0, 1))
    things = [sum(word in subjects() for word in side) for side in (first, rest)]
    adjectives, nouns = (rest, first) if things[0] > things[1] else (first, rest)
    # "no damage" and "heavy damage" share a word, but are whole names.
    are_things = any(things) or _NO_ADJECTIVE in adjectives or len(set(adjectives)) < len(adjectives)
    if len(set(nouns)) == len(nouns) or not are_things or _NOT_ADJECTIVES.intersection(adjectives):
        return None
    return list(map(Pair, adjectives, nouns))


def nouns_of(states: Sequence[str]) -> tuple[str, ...] | None:
    pairs = pairs_of(states)
    return tuple(pair.noun for pair in pairs) if pairs else None


def states_of(names: Sequence[str], object: str | None = None) -> list[str]:
    """The `names` that are states: of `<adjective> <noun>` names, those of `object` if it is a noun."""
    if not (pairs := pairs_of(names)):
        return list(names)
    nouns = {pair.noun for pair in pairs}
    wanted = nouns & {words(object or "")} or nouns
    return [
        name
        for name, pair in zip(names, pairs, strict=True)
        if pair.noun in wanted and pair.adjective != _NO_ADJECTIVE
    ]


def prompts(states: Sequence[str], object: str | None = None) -> list[list[str]]:
    """For each state, texts whose mean vector stands for it, whether its name is an adjective or a noun."""
    pairs, thing = pairs_of(states), words(object or "")
    if not pairs or (thing and thing not in {pair.noun for pair in pairs}):
        pairs = [Pair(words(state), thing) for state in states]
    return [
        [prompt.format(state=adjective, object=noun) for prompt in (_OBJECT_PROMPTS if noun else _PROMPTS)]
        for adjective, noun in pairs
    ]


def name_vectors(states: Sequence[str], object: str | None, embed: EmbedTexts) -> Matrix | None:
    """A text vector for each state, unless the names are mere placeholders."""
    if not mean_something(states):
        return None
    texts = prompts(states, object)
    vectors = embed([text for wordings in texts for text in wordings])
    return np.asarray(vectors.reshape(len(states), len(texts[0]), -1).mean(axis=1))


def in_order(order: str | Sequence[str], states: Sequence[str]) -> tuple[str, ...]:
    """`states` as `order` lists them, whatever its letter case, spaces and separators."""
    typed = re.split("[,;<]", order) if isinstance(order, str) else [str(name) for name in order]
    spellings = {words(state): state for state in states} | {state: state for state in states}
    listed = [name.strip() for name in typed if name.strip()]
    ordered = tuple(spellings.get(name) or spellings.get(words(name), name) for name in listed)
    if Counter(ordered) != Counter(states):
        raise InputError(f"the order must list each state once: {', '.join(states)}; not {', '.join(listed)}")
    return ordered
