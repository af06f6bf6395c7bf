"""Markdown as plain text, for a cell that shows its words as they are."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from panelist.archive.record import gist
from panelist.titles import without_emphasis

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_TITLE = 90
_OPENS_IN_BOLD = re.compile(r"([^\w*]*)\*\*([^*\n]+?)[.:。：]?\*\*")


def titled(idea: str) -> tuple[str, str]:
    """A title and a description. A tracker needs a title, so an idea with none lends its opening words."""
    if bold := _OPENS_IN_BOLD.match(idea):
        title, flat = bold[1] + bold[2], without_emphasis(idea)
        if flat.startswith(f"{title}: ") and len(title) <= _TITLE:
            return unmarked(title), unmarked(flat.removeprefix(f"{title}: "))
    text = unmarked(idea)
    line = text.partition("\n")[0]
    title = line if len(line) <= _TITLE else gist(line, _TITLE)
    return title, "" if title == text else text


def unmarked(text: str) -> str:
    lines, bullet = [], ""
    for block in _parser().parse(text):
        if block.type == "list_item_open":
            bullet = f"{block.info}. " if block.info else "• "
        elif block.type == "inline":
            lines.append(bullet + "".join(_words(block.children or ())))
            bullet = ""
        elif block.content:
            lines.append(block.content.rstrip())
    # Words that are all markup, such as "---" or "2027.", are still somebody's words.
    return "\n".join(lines) or text.strip()


def _words(tokens: Sequence["Token"]) -> Iterator[str]:
    closers: list[str] = []
    before = ""
    for token in tokens:
        if token.type == "link_open":
            closers.append("" if token.markup == "autolink" else f" ({token.attrs['href']})")
        elif token.nesting > 0:
            # The stars of 2*3*4 are not emphasis.
            closers.append("*" if token.markup == "*" and re.search(r"[0-9A-Za-z]\Z", before[-1:]) else "")
            yield closers[-1]
        elif token.nesting < 0:
            yield closers.pop()
        elif token.type == "text":
            # CommonMark does not see bold type that ends in punctuation with no space after, as in Japanese.
            yield re.sub(r"\*\*(\S.*?)\*\*", r"\1", token.content)
        else:
            yield "\n" if token.type.endswith("break") else token.content
        before = token.content


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default").disable(["table", "reference"])
