"""A direction of the backbone's space put into words by steering GPT-2, MAGIC's way or ZeroCap's."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import AutoTokenizer, DynamicCache, GPT2LMHeadModel

from eigenphrase.arrays import Vector
from eigenphrase.phrases.content_words import is_content_word
from eigenphrase.phrases.decoder import EmbedPhrases, Words

Tokens = tuple[int, ...]

# The candidates for each token of a phrase. All directions share the first step, so it can be wide.
CANDIDATES = (512, 45)
_TEMPERATURE = 0.01
_MAGIC_ALPHA, _MAGIC_BETA = 0.1, 2.0
_ZEROCAP_STEPS, _ZEROCAP_STEP_SIZE, _ZEROCAP_FLUENCY, _ZEROCAP_FUSION = 5, 0.3, 0.2, 0.99


class Gpt2:
    def __init__(self, model: Any, tokenizer: Any, prompt: str) -> None:
        self._model, self._tokenizer = model.eval().requires_grad_(False), tokenizer
        self._prompt = tuple(tokenizer.encode(f"{tokenizer.bos_token}{prompt}"))
        self._steps: dict[Tokens, tuple[Any, Any, Any]] = {}
        self._penalties: dict[Tokens, Any] = {}

    def magic(self, direction: Vector, read: EmbedPhrases) -> Words:
        """Su et al. 2022: confidence, minus likeness to the context, plus the match with `direction`."""
        return self._generate(direction, read, self._magic_scores)

    def zerocap(self, direction: Vector, read: EmbedPhrases) -> Words:
        """Tewel et al. 2022: gradient steps on the context's keys and values towards the matching tokens."""
        return self._generate(direction, read, self._zerocap_scores)

    def _generate(
        self, direction: Vector, read: EmbedPhrases, scores: Callable[[Tokens, Any, Any], Any]
    ) -> Words:
        phrase: Tokens = ()
        for count in CANDIDATES:
            likeliest = self._step(phrase)[0].argsort(descending=True)[:count].tolist()
            candidates = [token for token in likeliest if self._fits(phrase, token)]
            similarities = read([self._words((*phrase, token)) for token in candidates]) @ direction
            match = (torch.tensor(similarities) / _TEMPERATURE).softmax(0)
            phrase += (candidates[int(scores(phrase, torch.tensor(candidates), match).argmax())],)
        return self._words(phrase)

    def _magic_scores(self, phrase: Tokens, candidates: Any, match: Any) -> Any:
        log_p, context, layers = self._step(phrase)
        if phrase not in self._penalties:
            cache = _cache([[part.expand(len(candidates), -1, -1, -1) for part in layer] for layer in layers])
            states = self._model.transformer(candidates[:, None], cache).last_hidden_state
            self._penalties[phrase] = torch.cosine_similarity(states, context, dim=-1).amax(1)
        confidence = log_p[candidates].exp()
        return (1 - _MAGIC_ALPHA) * confidence - _MAGIC_ALPHA * self._penalties[phrase] + _MAGIC_BETA * match

    def _zerocap_scores(self, phrase: Tokens, candidates: Any, match: Any) -> Any:
        log_p, _, layers = self._step(phrase)
        last = torch.tensor([(self._prompt + phrase)[-1:]])
        context = [[part[:, :, :-1].clone().requires_grad_() for part in layer] for layer in layers]
        parts = [part for layer in context for part in layer]

        def shifted() -> Any:
            return self._model(last, _cache(context)).logits[0, -1].log_softmax(0)

        for _ in range(_ZEROCAP_STEPS):
            log_q = shifted()
            loss = (
                -(match * log_q[candidates]).sum() + _ZEROCAP_FLUENCY * (log_q.exp() * (log_q - log_p)).sum()
            )
            for part, gradient in zip(parts, torch.autograd.grad(loss, parts), strict=True):
                part.data -= _ZEROCAP_STEP_SIZE * gradient / (gradient.norm() + 1e-15) ** 0.9
        return (_ZEROCAP_FUSION * shifted().detach() + (1 - _ZEROCAP_FUSION) * log_p)[candidates]

    def _step(self, phrase: Tokens) -> tuple[Any, Any, Any]:
        """After `phrase`: the log-probabilities of the next token, the states, and the keys and values."""
        if phrase not in self._steps:
            cache = DynamicCache()
            states = self._model.transformer(torch.tensor([self._prompt + phrase]), cache).last_hidden_state
            log_p = self._model.lm_head(states[0, -1]).log_softmax(0)
            self._steps[phrase] = log_p, states, [(layer.keys, layer.values) for layer in cache.layers]
        return self._steps[phrase]

    def _fits(self, phrase: Tokens, token: int) -> bool:
        """A phrase starts with a content word and does not repeat a token."""
        starts = self._tokenizer.decode([token]).startswith(" ") and bool(self._words((token,)))
        return token not in phrase if phrase else starts

    def _words(self, phrase: Tokens) -> Words:
        text = self._tokenizer.decode(phrase, skip_special_tokens=True).lower()
        letters = "".join(character if character.isalpha() else " " for character in text)
        return tuple(word for word in letters.split() if is_content_word(word))


@functools.cache
def load_gpt2(prompt: str, name: str = "openai-community/gpt2") -> Gpt2:
    return Gpt2(GPT2LMHeadModel.from_pretrained(name), AutoTokenizer.from_pretrained(name), prompt)


def _cache(layers: Sequence[Sequence[Any]]) -> Any:
    cache = DynamicCache()
    for number, (keys, values) in enumerate(layers):
        cache.update(keys, values, number)
    return cache
