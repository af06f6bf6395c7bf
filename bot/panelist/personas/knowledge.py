"""Which of a persona's passages belong in a prompt. Lexical, so it needs no model and replays the same."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial

from panelist.models import count_tokens
from panelist.persona import Passage

_PASSAGE_BYTES = 600
_UNSPACED_SCRIPTS = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"(?=([{_UNSPACED_SCRIPTS}]{{2}}))|([^\W_{_UNSPACED_SCRIPTS}]{{3,}})")
_STOP_WORDS = re.compile(
    "the|and|for|are|but|not|you|your|our|was|were|has|had|have|how|what|when|where|which|who|why|with|that|"
    "this|these|those|they|them|their|there|from|into|about|can|could|should|would|will|does|did|its|than|"
    "then|any|all|one|more|most|some|each|out|get|been|only|also|just"
)


def relevant(passages: Sequence[Passage], text: str, tokens: int, *, or_all: int = 0) -> list[str]:
    """What fits in `tokens`: constant passages, then those whose key is in `text`, then the best matches.

    If the passages with no keys come to no more than `or_all` tokens, none is left out for want of a shared word.
    """
    if not passages:
        return []
    folded = text.casefold()
    constant = [p.text for p in passages if p.constant]
    keyed = [p.text for p in passages if any(_occurs(key.casefold(), folded) for key in p.keys)]
    free = tuple(p.text for p in passages if not p.constant and not p.keys)
    few = free if sum(map(len, free)) < 3 * or_all else ()
    chosen = []
    for passage in dict.fromkeys([*constant, *keyed, *(free[n] for n in _index(free).ranked(text)), *few]):
        if (cost := count_tokens(passage)) <= tokens:
            chosen.append(passage)
            tokens -= cost
    return chosen


def split(text: str) -> list[Passage]:
    """A document as passages of a paragraph or so, each under its heading."""
    passages, heading = [], ""
    for block in re.split(r"\n\s*\n|\n(?=#{1,6} )", text):
        if title := re.match(r"\s*#{1,6} +(.{1,120})(\n|$)", block):
            heading, block = f"{title[1].strip()}: ", block[title.end() :]
        passages += [Passage(heading + piece) for piece in _pieces(block) if piece]
    return passages or [Passage(piece) for piece in _pieces(text) if piece]


def _pieces(paragraph: str) -> Iterator[str]:
    piece = ""
    for sentence in re.findall(r"(?s).{1,300}?(?:[.!?]\s|[。！？\n]|\Z)|.{1,300}\s|.{1,150}", paragraph):
        if len((piece + sentence).encode()) > _PASSAGE_BYTES:
            yield piece.strip()
            piece = ""
        piece += sentence
    yield piece.strip()


def _occurs(key: str, text: str) -> bool:
    """As a word or its plural, so "art" is not found in "start". Some scripts have no word boundaries."""
    if not key or key not in text:
        return False
    letter = rf"[^\W{_UNSPACED_SCRIPTS}]"
    whole = rf"(?<!{letter}){re.escape(key)}(e?s)?(?!{letter})"
    return bool(re.search(f"[{_UNSPACED_SCRIPTS}]", key) or re.search(whole, text))


def _terms(folded: str) -> list[str]:
    """Pairs of characters where words are not spaced. Elsewhere a word's opening stands in for its stem."""
    words = (pair or word for pair, word in _WORD.findall(folded))
    return [re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", w)[:6] for w in words if not _STOP_WORDS.fullmatch(w)]


class Index:
    """Passages by their terms. A posting takes four bytes, since a thread's files may run to millions of words."""

    def __init__(self, passages: Iterable[str]) -> None:
        self._postings: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
        self._lengths: list[int] = []
        for number, passage in enumerate(passages):
            terms = _terms(passage.casefold())
            self._lengths.append(len(terms))
            for term in terms:
                self._postings[term].append(number)

    def ranked(self, text: str) -> list[int]:
        """The passages' numbers by BM25 score, best first, without those that score under a third of the best."""
        total = len(self._lengths)
        usual = sum(self._lengths) / max(total, 1) or 1
        scores: dict[int, float] = {}
        for term in dict.fromkeys(_terms(text.casefold())):
            counts = Counter(self._postings.get(term, ()))
            rarity = math.log(1 + (total - len(counts) + 0.5) / (len(counts) + 0.5))
            for number, times in counts.items():
                damping = 0.3 + 0.9 * self._lengths[number] / usual
                scores[number] = scores.get(number, 0) + rarity * times / (times + damping)
        floor = max(scores.values(), default=0) / 3
        return [n for n in sorted(scores, key=lambda n: (-scores[n], n)) if scores[n] >= floor]


@lru_cache(maxsize=32)
def _index(passages: tuple[str, ...]) -> Index:
    return Index(passages)
