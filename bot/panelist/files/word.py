"""A Word document's text as Markdown, as it reads with every tracked change accepted.

Only the body and its notes are read. Properties, comments, headers and footers carry the author's name.
python-docx's own `text` drops tracked insertions, text boxes and content controls, so this walks the XML.
"""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, ParseError, fromstring
from zipfile import ZipFile

from panelist.errors import UsageError
from panelist.files.archives import read_member

_UNSEEN = frozenset({"del", "moveFrom", "Fallback", "pPr", "rPr", "instrText"})
_MOST_TAGS = 2_000_000
"""A parsed tag takes far more memory than its bytes. This many is thousands of pages."""
_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def main_part(archive: ZipFile) -> str:
    """The member with the text, or "" if this is no Word document. Word on the web numbers it."""
    names = archive.namelist()
    return next((name for name in ("word/document.xml", "word/document2.xml") if name in names), "")


def read_word(name: str, archive: ZipFile) -> str:
    def part(member: str) -> Element:
        data = read_member(name, archive, member) if member in archive.namelist() else b"<none/>"
        if data.count(b"<") > _MOST_TAGS:
            raise UsageError(f"{name} is too large or intricate to read. Send a part of it.")
        if b"<!DOCTYPE" in data:  # Word writes none, and entities could inflate past the limit.
            raise ParseError
        return fromstring(data)

    try:
        styles = {_attribute(s, "styleId"): _value(s, "name").lower() for s in part("word/styles.xml")}
        blocks = list(_blocks(part(main_part(archive)), styles))
        for kind in ("footnote", "endnote"):
            for note in part(f"word/{kind}s.xml"):
                if text := " ".join(_blocks(note, styles)):
                    blocks.append(f"[^{kind[0]}{_attribute(note, 'id')}]: {text}")
    except (ParseError, RecursionError, ValueError, LookupError):
        raise UsageError(f"{name} is a damaged Word document. Open it and save it again.") from None
    return "\n\n".join(blocks)


def _tag(element: Element) -> str:
    """Without its namespace, which differs between Word's ordinary and strict formats."""
    return element.tag.rpartition("}")[2]


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _value(element: Element, *path: str) -> str:
    found = element.find("/".join(f"{{*}}{step}" for step in path))
    return "" if found is None else _attribute(found, "val")


def _within(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, whatever they are wrapped in."""
    for child in parent:
        if _tag(child) in tags:
            yield child
        elif _tag(child) not in _UNSEEN:
            yield from _within(child, *tags)


def _blocks(parent: Element, styles: Mapping[str, str]) -> Iterator[str]:
    for block in _within(parent, "p", "tbl"):
        if _tag(block) == "tbl":
            rows = (
                [" ".join(_blocks(c, styles)) for c in _within(row, "tc")] for row in _within(block, "tr")
            )
            if table := "\n".join(" | ".join(cells) for cells in rows if any(cells)):
                yield table
        elif text := _inline(block).strip():
            yield _marker(block, styles) + text


def _marker(paragraph: Element, styles: Mapping[str, str]) -> str:
    style = styles.get(_value(paragraph, "pPr", "pStyle"), "")
    if style == "title":
        return "# "
    if style.startswith("heading ") and style[-1].isdecimal():
        return "#" * int(style[-1]) + " "
    listed = _value(paragraph, "pPr", "numPr", "numId") not in ("", "0")
    return "- " if listed or style.startswith(("list bullet", "list number")) else ""


def _inline(element: Element) -> str:
    tag = _tag(element)
    hidden = element.find("{*}rPr/{*}vanish") if tag == "r" else None
    if tag in _UNSEEN or (hidden is not None and _attribute(hidden, "val") not in ("0", "false")):
        return ""
    if tag == "t":
        return element.text or ""
    if tag in ("footnoteReference", "endnoteReference"):
        return f"[^{tag[0]}{_attribute(element, 'id')}]"
    text = _SIGNS.get(tag, "") + "".join(map(_inline, element))
    return f"\n{text}\n" if tag == "p" else text
