"""Markdown as Slack's rich text.

Rich text carries its styles as data and takes its words literally. So, unlike mrkdwn, it can nest lists and
embolden part of a word, and nothing in it is parsed as a mention.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from panelist.platforms.kit import SMALLEST_LIMIT, split

Json = dict[str, Any]

_PART = 3_500
_MOST_DRAWN = 9_000
"""In bytes. A message's blocks hold about 13,000 of a unit that Slack does not name, and bytes are the worst case."""
_DEEPEST_INDENT = 4
_DEEPEST_NESTING = 40
_LONGEST_URL = 2_000
_LISTS = ("bullet_list", "ordered_list", "table")
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}
_MENTION = re.compile(
    r"<(?=[@#][A-Z&\d]|!(?:channel|here|everyone|group|subteam))|(?<!\w)@(?=(?:channel|here|everyone|group)\b)"
)
# CommonMark leaves `**「重要」**です` alone, as it expects a space beside the punctuation.
_MISSED_BOLD = re.compile(r"\*\*(?=\S)([^*]+?)(?<=\S)\*\*")
_BARE_URL = re.compile(r"(https?://[^\s<>\u3000-\u303f\uff00-\uffef]*[\w/=#])")


def break_mentions(text: str) -> str:
    """Break anything shaped like a mention with a zero-width space, in case some client reads it as one."""
    return _MENTION.sub("\\g<0>\u200b", text.encode(errors="replace").decode())


def escape(text: str) -> str:
    """Text for a field that Slack reads as mrkdwn."""
    return break_mentions(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def parts(markdown: str, limit: int = _PART) -> list[Json]:
    """One block for each message that the text needs."""
    blocks = []
    for part in split(markdown, limit):
        block = convert(part)
        # A table repeats its headings, and a reference its address, so a part can grow. So can its bytes.
        if _size(block) > _MOST_DRAWN and limit // 2 >= SMALLEST_LIMIT:
            blocks += parts(part, limit // 2)
        else:
            blocks.append(block)
    return blocks


def convert(markdown: str) -> Json:
    tokens = _parser().parse(markdown)
    # The parser drops whatever lies too deep, so such text is shown as it was written.
    depth = max((inner.level for token in tokens for inner in (token, *(token.children or ()))), default=0)
    elements = list(_blocks(SyntaxTreeNode(tokens).children)) if depth < _DEEPEST_NESTING - 2 else []
    return {"type": "rich_text", "elements": elements or [section(run(markdown.strip() or "…"))]}


def words(element: Json) -> str:
    """What a block says, without its styles."""
    if "elements" not in element:
        return str(element.get("text") or element.get("fallback", ""))
    between = "\n" if element["type"] in ("rich_text", "rich_text_list") else ""
    return between.join(words(child) for child in element["elements"])


def run(text: str, *styles: str) -> Json:
    styled = {"style": dict.fromkeys(styles, True)} if styles else {}
    return {"type": "text", "text": break_mentions(text), **styled}


def section(*runs: Json) -> Json:
    return {"type": "rich_text_section", "elements": list(runs)}


def _size(element: Json) -> int:
    inside = sum(_size(child) for child in element.get("elements", ()))
    return inside + len((element.get("text", "") + element.get("url", "")).encode())


@cache
def _parser() -> MarkdownIt:
    # Without text_join an escaped asterisk stays a token of its own, which _MISSED_BOLD cannot match.
    options = {"html": False, "maxNesting": _DEEPEST_NESTING}
    return MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).disable("text_join")


def _blocks(nodes: Sequence[SyntaxTreeNode]) -> Iterator[Json]:
    """Paragraphs in a row share a section, because Slack leaves no gap between sections, or after a list."""
    prose: list[Json] = []
    for n, node in enumerate(nodes):
        if node.type in ("paragraph", "heading", "hr"):
            runs = _flat(node)
            gap = "\n\n" if prose else "\n" if n and nodes[n - 1].type in _LISTS else ""
            prose += [run(gap), *runs] if gap and runs else runs
            continue
        if prose:
            yield section(*prose)
            prose = []
        yield from _structure(node, 0)
    if prose:
        yield section(*prose)


def _structure(node: SyntaxTreeNode, depth: int) -> Iterator[Json]:
    if node.type in ("bullet_list", "ordered_list"):
        yield from _list(node, depth)
    elif node.type == "table":
        yield _table(node)
    elif node.type in ("fence", "code_block"):
        if node.content.strip():
            yield {"type": "rich_text_preformatted", "elements": [run(node.content.rstrip("\n"))]}
    elif runs := _flat(node):
        yield {
            "type": "rich_text_quote" if node.type == "blockquote" else "rich_text_section",
            "elements": runs,
        }


def _list(node: SyntaxTreeNode, depth: int) -> Iterator[Json]:
    """Slack nests by following one list with another that is indented further."""
    ordered = node.type == "ordered_list"
    shape: Json = {"type": "rich_text_list", "style": "ordered" if ordered else "bullet"}
    shape["indent"] = min(depth, _DEEPEST_INDENT)
    items: list[Json] = []
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        if ordered and not items:
            shape["offset"] = max(number - 1, 0)
        children = item.children
        lead = next((n for n, child in enumerate(children) if child.type != "paragraph"), len(children))
        items.append(section(*(_lines(children[:lead]) or [run(" ")])))
        if children[lead:]:
            yield {**shape, "elements": items}
            items = []
            for child in children[lead:]:
                yield from _structure(child, depth + 1)
    if items:
        yield {**shape, "elements": items}


def _table(node: SyntaxTreeNode) -> Json:
    """A row to a bullet, with each cell under its heading, since columns do not survive a phone."""
    headings, *rows = [row.children for part in node.children for row in part.children]
    items = []
    for row in rows or [headings]:
        runs: list[Json] = []
        for heading, cell in zip(headings, row, strict=True):
            if said := _inline(cell.children):
                label = _inline(heading.children, ("bold",)) if rows else []
                runs += [run(" · ")] if runs else []
                runs += [*label, run(": "), *said] if label else said
        items.append(section(*(runs or [run(" ")])))
    return {"type": "rich_text_list", "style": "bullet", "indent": 0, "elements": items}


def _lines(nodes: Sequence[SyntaxTreeNode]) -> list[Json]:
    lines = [runs for node in nodes if (runs := _flat(node))]
    return [piece for runs in lines for piece in (run("\n"), *runs)][1:]


def _flat(node: SyntaxTreeNode) -> list[Json]:
    """Any block as runs of text, for where Slack allows no structure, as inside a quotation."""
    match node.type:
        case "paragraph" | "th" | "td":
            return _inline(node.children)
        case "heading":
            return _inline(node.children, ("bold",))
        case "hr":
            return [run("———")]
        case "fence" | "code_block":
            return [run(node.content.rstrip("\n"), "code")] if node.content.strip() else []
        case "list_item":
            return [run(f"{node.info}. " if node.info else "• "), *_lines(node.children)]
        case _:
            return _lines(node.children)


def _inline(nodes: Sequence[SyntaxTreeNode], styles: tuple[str, ...] = ()) -> list[Json]:
    runs: list[Json] = []
    for node in nodes:
        if node.type in ("link", "image"):
            label = "".join(words(piece) for piece in _inline(node.children))
            runs.append(_link(str(node.attrs.get("href") or node.attrs.get("src", "")), label, styles))
        elif node.type == "code_inline":
            runs.append(run(node.content, *styles, "code"))
        elif node.type in ("softbreak", "hardbreak"):
            runs.append(run("\n"))
        elif node.type in _STYLES:
            runs += _inline(node.children, (*styles, _STYLES[node.type]))
        elif node.type == "inline":
            runs += _inline(node.children, styles)
        else:
            runs += _text(node.content, styles)
    return [piece for piece in runs if piece["text"]]


def _text(text: str, styles: tuple[str, ...]) -> Iterator[Json]:
    for n, stretch in enumerate(_MISSED_BOLD.split(text)):
        styled = (*styles, "bold") if n % 2 else styles
        for m, piece in enumerate(_BARE_URL.split(stretch)):
            yield _link(piece, piece, styled) if m % 2 else run(piece, *styled)


def _link(url: str, label: str, styles: tuple[str, ...]) -> Json:
    if re.match(r"https?://\w|mailto:\w", url) and len(url) <= _LONGEST_URL:
        return run(label or url, *styles) | {"type": "link", "url": url}
    return run(f"{label} ({url})" if label and url and label != url else label or url, *styles)
