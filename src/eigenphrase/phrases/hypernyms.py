"""Generalising words through their hypernyms: Textual-PCA §3.1."""

from collections.abc import Callable, Collection, Mapping


def merge_through_hypernyms(
    weights: Mapping[str, float], parents: Callable[[str], Collection[str]]
) -> dict[str, float]:
    """`weights` with specific words merged into general ones, heaviest first; the total is unchanged.

    Each word, from the heaviest down, gives its weight to its heaviest parent present (case A1), or else
    takes its children's (A2), or else joins its heaviest sibling under their shared parent (A3).
    """
    merged = dict(weights)

    def heaviest_first(words: Collection[str]) -> list[str]:
        return sorted(words, key=lambda word: (-merged[word], word))

    for word in heaviest_first(merged):
        if word not in merged:
            continue
        above, others = parents(word), heaviest_first(merged.keys() - {word})
        if present := [other for other in others if other in above]:
            merged[present[0]] += merged.pop(word)
        elif children := [other for other in others if word in parents(other)]:
            merged[word] += sum(merged.pop(child) for child in children)
        elif shared := [
            (o, parent) for o in others for parent in above if parent in parents(o) and parent != word
        ]:
            sibling, parent = shared[0]
            merged[parent] = merged.pop(word) + merged.pop(sibling)
    return {word: merged[word] for word in heaviest_first(merged)}
