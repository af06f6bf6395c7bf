"""The passages that stand for a file too long for the context. Lexical, so they replay the same."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest

from panelist.models import count_tokens
from panelist.models.context import spans
from panelist.personas.knowledge import Index

Span = tuple[int, int]

GAP = " […]\n"
"""Where something is left out."""
_PASSAGE_TOKENS = 150
_HEADING = re.compile(r"(?m)^#{1,6} .{1,120}\n")
_TABLE_HEAD = re.compile(r"(?=.* \| ).{1,300}\n")


class _File:
    def __init__(self, text: str) -> None:
        self.text = text
        self._spans = spans(text, _PASSAGE_TOKENS)
        self._leads = list(_leads(text, self._spans))
        self._index = Index(
            " ".join(text[start:stop] for start, stop in (*leads[:1], span))
            for span, leads in zip(self._spans, self._leads, strict=True)
        )

    def excerpt(self, questions: Sequence[str], tokens: int) -> list[Span]:
        """In the file's order. Empty if no passage fits."""
        # Each question picks in turn, so that a long one does not drown a short one.
        matches = [
            n for picks in zip_longest(*map(self._index.ranked, questions)) for n in picks if n is not None
        ]
        chosen: set[Span] = set()
        for number in dict.fromkeys(chain(matches[:1], [0], matches, _spread(len(self._spans)))):
            new = {*self._leads[number], self._spans[number]} - chosen
            if (cost := sum(count_tokens(self.text[start:stop] + GAP) for start, stop in new)) <= tokens:
                chosen |= new
                tokens -= cost
            elif tokens < _PASSAGE_TOKENS:
                break
        return _merged(chosen)


class Excerpts:
    """One session's long files, each indexed when it is first found not to fit."""

    def __init__(self) -> None:
        self._files: dict[int, _File] = {}
        self._one_thread = asyncio.Lock()

    async def choose(
        self, files: Mapping[int, tuple[str, int]], questions: Sequence[str]
    ) -> dict[int, list[Span]]:
        """`files` gives each turn's text, and the tokens that it may take."""

        def excerpts() -> dict[int, list[Span]]:
            known = {n: file for n, file in self._files.items() if n not in files or file.text == files[n][0]}
            self._files = known | {n: _File(text) for n, (text, _) in files.items() if n not in known}
            return {n: self._files[n].excerpt(questions, tokens) for n, (_, tokens) in files.items()}

        async with self._one_thread:
            return await asyncio.to_thread(excerpts)


def _leads(text: str, passages: Sequence[Span]) -> Iterator[list[Span]]:
    """For each passage, the heading that it is under, and the first row of the table that it starts in."""
    heading: list[Span] = []
    block = 0
    for start, stop in passages:
        head = _TABLE_HEAD.match(text, block, min(start, block + 301))
        yield [*heading, head.span()] if head else heading
        heading = [found.span() for found in _HEADING.finditer(text, start, stop)][-1:] or heading
        if (blank := text.rfind("\n\n", start, stop)) >= 0:
            block = blank + 2


def _spread(count: int) -> list[int]:
    """Every number below `count`, so that any first few of them are spread over the whole range."""
    return sorted(range(count), key=lambda n: f"{n:032b}"[::-1])


def _merged(pieces: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, stop in sorted(pieces):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(stop, merged[-1][1]))
        else:
            merged.append((start, stop))
    return merged
