"""Markdown as the part of it that Discord draws. It shows tables, rules and deep headings as they were typed."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

_SUSPECT = re.compile(r"\||####|([-*_]) *\1 *\1")
_MARGIN = re.compile(r"[\s>]*")
_RULE = "─" * 12
_DEEP_HEADINGS = ("h4", "h5", "h6")
_LONGEST_LABEL = 60
"""A column's heading is repeated in every row, so a longer one is given once, above them."""


def drawable(markdown: str) -> str:
    """Every other line is left exactly as it was, and so is all code."""
    if not _SUSPECT.search(markdown):
        return markdown
    lines = re.split(r"\r\n?|\n", markdown)
    tokens = _parser().parse(markdown)
    # From the end, so that the numbers of the earlier lines stay true.
    for at, token in reversed(list(enumerate(tokens))):
        first, end = token.map or (0, 0)
        line = lines[first]
        if token.type == "hr":
            lines[first] = line[: line.index(token.markup[0])] + _RULE
        elif token.type == "heading_open" and token.tag in _DEEP_HEADINGS:
            lines[first] = line[: line.index("#")] + _bold(tokens[at + 1].content)
        elif token.type == "table_open":
            margin = found[0] if (found := _MARGIN.match(line)) else ""
            lines[first:end] = [margin + row for row in _bullets(*_rows(tokens, at))]
    return "\n".join(lines)


@cache
def _parser() -> MarkdownIt:
    # Discord has no indented code and no underlined headings. Only blocks matter here.
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "lheading", "inline"])


def _rows(tokens: Sequence[Token], at: int) -> list[list[str]]:
    rows: list[list[str]] = []
    while (token := tokens[at]).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(re.sub(r"<br\s*/?>", " ", token.content))
        at += 1
    return rows


def _bullets(headings: list[str], *rows: list[str]) -> Iterator[str]:
    """A row to a bullet, with each cell under its heading, since columns do not survive a phone."""
    labelled = bool(rows) and max(map(len, headings)) <= _LONGEST_LABEL
    if not labelled:
        yield " · ".join(map(_bold, headings))
    labels = [f"{_bold(heading)}: " if labelled and heading else "" for heading in headings]
    for row in rows:
        if labelled:
            cells = [label + cell for label, cell in zip(labels, row, strict=True) if cell]
        else:
            cells = [cell or "–" for cell in row]
        yield f"- {' · '.join(cells)}"


def _bold(text: str) -> str:
    return f"**{text.replace('**', '')}**" if text else ""
