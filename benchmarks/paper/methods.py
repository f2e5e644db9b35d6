"""The methods compared, each as a function from a set's embeddings to its phrases."""

import functools
import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

import eigenphrase
from eigenphrase.api.paper import PaperOptions, decode_set, read_phrases, representations
from eigenphrase.arrays import Matrix, unit
from eigenphrase.encoders.captioners import NAMES, SmolVlm, load_captioner
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.files import cached_bytes
from eigenphrase.phrases.content_words import is_content_word
from eigenphrase.phrases.decoder import Words

K = 7
DEFAULT, PAPER, FREQUENT = "default", f"paper, {PaperOptions.captioner}", "frequent words"
# Raise this whenever a change to a baseline changes its phrases.
_VERSION = 1
_CAPTION_TOKENS = 16


@dataclass(frozen=True)
class Found:
    theme: str
    phrases: Sequence[str]
    directions: Matrix
    """What a photo is scored against."""
    work: Counter[str]
    """What a run from an empty cache computes, beyond encoding the photos."""

    def scores(self, photos: Matrix) -> Matrix:
        similarities = photos @ self.directions.T
        return (similarities - similarities.mean(axis=0)) / similarities.std(axis=0)


class Tally:
    """The caption head and the text encoder, noting each different request."""

    def __init__(self, options: PaperOptions) -> None:
        self._options, self._captioner = options, functools.cache(lambda: load_captioner(options.captioner))
        self._texts: set[Words] = set()
        self._steps: set[tuple[str, int]] = set()
        self._photos = 0

    def read(self, phrases: Sequence[Words]) -> Matrix:
        self._texts.update(phrases)
        return read_phrases(phrases, load_encoder(), self._options)

    def represent(self, sources):
        self._photos += len(sources)
        return self._captioner().represent(sources)

    def next_words(self, image: Matrix, caption: str, tokens: int) -> dict[str, float]:
        self._steps.add((caption, tokens))
        return self._captioner().next_words(image, caption, tokens)

    @property
    def work(self) -> Counter[str]:
        head_tokens = sum(tokens for _, tokens in self._steps)
        return Counter({"texts": len(self._texts), "head photos": self._photos, "head tokens": head_tokens})


def default(photos: Embeddings, options: PaperOptions) -> Found:
    """Its phrases alone: the other methods have no measured axes."""
    description = eigenphrase.describe(photos, k=K)
    worded = [place for place, axis in enumerate(description.axes) if axis.kind == "phrase"]
    phrases = [description.phrases[place] for place in worded]
    return Found(description.theme, phrases, description.scale.directions[worded], Counter())


def paper(photos: Embeddings, options: PaperOptions) -> Found:
    tally = Tally(options)
    average, phrases = decode_set(photos, tally, tally.read, K, options)
    directions = np.stack([phrase.vector for phrase in phrases]) - tally.read([average])
    return Found(" ".join(average), [phrase.name for phrase in phrases], directions, tally.work)


def paper_with(head: str, photos: Embeddings, options: PaperOptions) -> Found:
    return paper(photos, replace(options, captioner=head))


def frequent_words(photos: Embeddings, options: PaperOptions) -> Found:
    def find(tally: Tally) -> list[Words]:
        images = representations(photos, tally, options.photos_averaged)
        return most_frequent(write_captions(load_captioner("smolvlm"), images, options.prompt))

    key = (FREQUENT, options.photos_averaged)
    return _baseline(key, photos, PaperOptions(prompt=options.prompt), find, captions=options.photos_averaged)


def most_frequent(captions: Sequence[str]) -> list[Words]:
    """The content words that the most captions hold."""
    spaced = ("".join(c if c.isalpha() else " " for c in caption.lower()) for caption in captions)
    counts = Counter(word for text in spaced for word in dict.fromkeys(text.split()) if is_content_word(word))
    return [(word,) for word, _ in counts.most_common(K)]


def write_captions(captioner: SmolVlm, images: Sequence[Matrix], prompt: str) -> list[str]:
    """The first sentence of each photo's own caption."""
    import torch

    ids = torch.tensor([captioner.opening(len(images[0]), prompt)] * len(images))
    with torch.inference_mode():
        written = captioner.model.generate(
            inputs_embeds=captioner.embed(torch.tensor(np.stack(images)), ids),
            attention_mask=torch.ones_like(ids),
            max_new_tokens=_CAPTION_TOKENS,
            do_sample=False,
        )
    return [
        text.split(".")[0] for text in captioner.tokenizer.batch_decode(written, skip_special_tokens=True)
    ]


def principal_components(photos: Matrix) -> Matrix:
    """Each points to its longer tail, since PCA leaves the sign open and a phrase names one end."""
    centred = photos - photos.mean(axis=0)
    components = np.linalg.svd(centred, full_matrices=False)[2][:K]
    return components * np.where(((centred @ components.T) ** 3).sum(axis=0) < 0, -1, 1)[:, None]


def centroids(photos: Matrix) -> Matrix:
    from sklearn.cluster import KMeans

    return unit(KMeans(K, n_init=10, random_state=0).fit(photos).cluster_centers_)


def put_into_words(
    way: str, directions: Callable[[Matrix], Matrix], photos: Embeddings, options: PaperOptions
) -> Found:
    def find(tally: Tally) -> list[Words]:
        from benchmarks.paper.gpt2 import load_gpt2

        generate = getattr(load_gpt2(options.prompt), way)
        return [generate(direction, tally.read) for direction in directions(photos.vectors[:])]

    return _baseline((way, directions.__name__), photos, options, find, **{f"{way} phrases": K})


def _baseline(
    key: object, photos: Embeddings, options: PaperOptions, find: Callable[[Tally], list[Words]], **work: int
) -> Found:
    def run() -> bytes:
        tally = Tally(options)
        phrases = find(tally)
        tally.read(phrases)
        return json.dumps([phrases, tally.work + Counter(work)]).encode()

    identity = json.dumps([_VERSION, key, options.prompt]).encode() + photos.vectors[:].tobytes()
    phrases, counts = json.loads(cached_bytes(f"baselines/{hashlib.sha256(identity).hexdigest()[:32]}", run))
    directions = read_phrases(phrases, load_encoder(), options)
    return Found("", [" ".join(words) for words in phrases], directions, Counter(counts))


METHODS: dict[str, Callable[[Embeddings, PaperOptions], Found]] = {
    DEFAULT: default,
    **{f"paper, {head}": functools.partial(paper_with, head) for head in NAMES},
    FREQUENT: frequent_words,
    "MAGIC + PCA": functools.partial(put_into_words, "magic", principal_components),
    "MAGIC + k-means": functools.partial(put_into_words, "magic", centroids),
    "ZeroCap + PCA": functools.partial(put_into_words, "zerocap", principal_components),
    "ZeroCap + k-means": functools.partial(put_into_words, "zerocap", centroids),
}
