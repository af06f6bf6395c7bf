"""Measures of words alone: no model, no embedder."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])"
_WORD = re.compile(rf"[{_UNSPACED}]|{_LETTER}+(?:['’]{_LETTER}+)*")
BLEU_ORDER = 4
BLEU_EPSILON = 0.1


def words(text: str) -> list[str]:
    """Lower-case words. In a script written without spaces, each character counts as one."""
    return _WORD.findall(unicodedata.normalize("NFC", text).casefold())


def chunks(text: str, size: int) -> list[str]:
    """The text in stretches of `size` words, with its punctuation kept."""
    starts = [word.start() for word in _WORD.finditer(text)][::size]
    return [text[start:stop].strip() for start, stop in zip(starts, [*starts[1:], None], strict=False)]


def distinct(texts: Sequence[str], n: int) -> float | None:
    """The share of all n-grams that are different ones (Li et al. 2016)."""
    grams = _pooled(texts, n)
    return len(grams) / grams.total() if grams else None


def entropy(texts: Sequence[str], n: int) -> float | None:
    """The entropy of the n-grams, in nats (Zhang et al. 2018)."""
    grams = _pooled(texts, n)
    total = grams.total()
    return sum(count / total * math.log(total / count) for count in grams.values()) if grams else None


def self_bleu(texts: Sequence[str]) -> float | None:
    """The mean BLEU-4 of each text against the others (Zhu et al. 2018)."""
    split = [found for text in texts if (found := words(text))]
    if len(split) < 2:
        return None
    return sum(_bleu(text, split[:i] + split[i + 1 :]) for i, text in enumerate(split)) / len(split)


def kl_divergence(texts: Sequence[str], corpus: Sequence[str]) -> float | None:
    """KL(texts ‖ corpus) over words, in nats, with one added to the corpus's count of every word."""
    ours, theirs = _pooled(texts, 1), _pooled(corpus, 1)
    if not ours:
        return None
    total, smoothed = ours.total(), theirs.total() + len(ours.keys() | theirs.keys())
    return sum(n / total * math.log(n / total * smoothed / (theirs[word] + 1)) for word, n in ours.items())


def _grams(tokens: Sequence[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(tokens[i : i + n]) for i in range(len(tokens) - n + 1))


def _pooled(texts: Iterable[str], n: int) -> Counter[tuple[str, ...]]:
    pool: Counter[tuple[str, ...]] = Counter()
    for text in texts:
        pool.update(_grams(words(text), n))
    return pool


def _bleu(text: list[str], references: list[list[str]]) -> float:
    logs = []
    for n in range(1, BLEU_ORDER + 1):
        grams = _grams(text, n)
        allowed: Counter[tuple[str, ...]] = Counter()
        for reference in references:
            allowed |= _grams(reference, n)
        matches = (grams & allowed).total()
        if n == 1 and not matches:
            return 0.0
        # Short texts seldom share a 4-gram, and one zero would hide all the lower orders.
        logs.append(math.log((matches or BLEU_EPSILON) / max(grams.total(), 1)))
    closest = min((len(reference) for reference in references), key=lambda n: (abs(n - len(text)), n))
    return math.exp(min(0.0, 1 - closest / len(text)) + sum(logs) / BLEU_ORDER)
