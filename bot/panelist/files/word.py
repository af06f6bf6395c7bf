"""A Word document's text as Markdown, as it reads with every tracked change accepted.

Only the body and its notes are read. Properties, comments, headers and footers carry the author's name.
python-docx's own `text` drops tracked insertions, text boxes and content controls, so this walks the XML.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from xml.etree.ElementTree import Element, ParseError, fromstring
from zipfile import ZipFile

from panelist.errors import UsageError
from panelist.files.archives import read_member

_SKIPPED_TAGS = frozenset({"del", "moveFrom", "Fallback", "pPr", "rPr", "instrText", "rt"})
_MAX_TAGS = 2_000_000
"""A parsed tag takes far more memory than its bytes. This many is thousands of pages."""
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SHIFTED = {
    "superscript": str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"),
    "subscript": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
}


def main_part(archive: ZipFile) -> str:
    """The member with the text, or "" if this is no Word document. Word on the web numbers it."""
    names = archive.namelist()
    return next((name for name in ("word/document.xml", "word/document2.xml") if name in names), "")


def read_word(name: str, archive: ZipFile) -> str:
    def part(member: str) -> Element:
        data = read_member(name, archive, member) if member in archive.namelist() else b"<none/>"
        if data.count(b"<") > _MAX_TAGS:
            raise UsageError(f"{name} is too large or intricate to read. Send a part of it.")
        if b"<!DOCTYPE" in data:  # Word writes none, and entities could inflate past the limit.
            raise ParseError
        return _without_namespaces(fromstring(data))

    try:
        reader = _Reader(part("word/styles.xml"), part("word/numbering.xml"))
        blocks = list(reader.blocks(part(main_part(archive))))
        for kind in ("footnote", "endnote"):
            for note in part(f"word/{kind}s.xml"):
                if text := reader.line(note):
                    blocks.append(f"[^{kind[0]}{note.get('id')}]: {text}")
    except (ParseError, RecursionError, ValueError, LookupError):
        raise UsageError(f"{name} is a damaged Word document. Open it and save it again.") from None
    if not "".join(blocks).replace("[picture]", "").strip():
        return ""
    return re.sub(r"\n{4,}", "\n\n\n", "\n\n".join(blocks))  # An empty paragraph may be a scene break.


def _without_namespaces(root: Element) -> Element:
    """They differ between Word's ordinary and strict formats."""
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if element.keys():
            element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
    return root


def _setting(path: str, *sources: Element | None) -> str | None:
    """The value from the first source that has one. A switch with no value is on."""
    found = (source.find(path) for source in sources if source is not None)
    return next((element.get("val", "on") for element in found if element is not None), None)


def _within(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, whatever they are wrapped in."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _SKIPPED_TAGS:
            yield from _within(child, *tags)


def _joins_next(paragraph: Element) -> bool:
    """A drop cap is a paragraph of its own, and so is one whose end was deleted as a tracked change."""
    dropped = paragraph.find("pPr/framePr[@dropCap]")
    ended = _setting("pPr/rPr/del", paragraph) or _setting("pPr/rPr/moveFrom", paragraph)
    return bool(ended) or (dropped is not None and dropped.get("dropCap") != "none")


def _marked(runs: Iterable[tuple[str, str]]) -> str:
    """Word cuts a phrase into runs anywhere, so those with the same mark are joined first."""
    pieces = []
    for mark, alike in groupby((run for run in runs if run[1]), key=lambda run: run[0]):
        text = "".join(text for _, text in alike)
        pieces.append(re.sub(r"\S(.*\S)?", rf"{mark}\g<0>{mark}", text) if mark else text)
    return "".join(pieces)


class _Reader:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in styles.iter("style")}
        shapes = {shape.get("abstractNumId"): shape for shape in numbering.iter("abstractNum")}
        self._levels = {
            (listed.get("numId"), level.get("ilvl")): level
            for listed in numbering.iter("num")
            for level in shapes.get(_setting("abstractNumId", listed), Element("none")).iter("lvl")
        }
        self._counts: dict[str, dict[int, int]] = {}

    def blocks(self, parent: Element) -> Iterator[str]:
        runs: list[tuple[str, str]] = []
        for block in _within(parent, "p", "tbl"):
            if block.tag == "tbl":
                rows = ([self.line(cell) for cell in _within(row, "tc")] for row in _within(block, "tr"))
                table = "\n".join(" | ".join(cells) for cells in rows if any(cells))
                yield from filter(None, (_marked(runs).strip(), table))
                runs = []
                continue
            style = self._styles.get(_setting("pPr/pStyle", block) or "")
            runs += (self._run(run, style) for run in _within(block, "r"))
            if not _joins_next(block):
                text, runs = _marked(runs).strip(), []
                yield text and self._marker(block, style) + text
        yield _marked(runs).strip()

    def line(self, parent: Element) -> str:
        return " ".join(filter(None, self.blocks(parent)))

    def _marker(self, paragraph: Element, style: Element | None) -> str:
        name = (_setting("name", style) or "").lower()
        if heading := re.fullmatch(r"title|heading (\d)", name):
            return "#" * int(heading[1] or 1) + " "
        if (listed := _setting("pPr/numPr/numId", paragraph, style) or "0") == "0":
            return ""
        depth = min(int(_setting("pPr/numPr/ilvl", paragraph, style) or 0), 8)
        level = self._levels.get((listed, str(depth)))
        counts = self._counts[listed] = {d: n for d, n in self._counts.get(listed, {}).items() if d <= depth}
        counts[depth] = counts.get(depth, int(_setting("start", level) or 1) - 1) + 1
        bullet = _setting("numFmt", level) in (None, "bullet", "none")
        return "   " * depth + ("- " if bullet else f"{counts[depth]}. ")

    def _run(self, run: Element, paragraph_style: Element | None) -> tuple[str, str]:
        """The Markdown mark that goes around a run, and its text."""
        style = self._styles.get(_setting("rPr/rStyle", run) or "")

        def has(switch: str, inherited: Element | None = None) -> bool:
            return _setting(f"rPr/{switch}", run, style, inherited) not in (None, "0", "false", "off")

        if has("vanish", paragraph_style):
            return "", ""
        shift = _SHIFTED.get(_setting("rPr/vertAlign", run) or "", {})
        mark = "~~" if has("strike") or has("dstrike") else "*" if has("i") else ""
        return mark, "".join(self._content(child, shift) for child in run)

    def _content(self, element: Element, shift: dict[int, int]) -> str:
        if element.tag in _SKIPPED_TAGS:
            return ""
        if element.tag == "t":
            return (element.text or "").translate(shift)
        if element.tag in ("footnoteReference", "endnoteReference"):
            return f"[^{element.tag[0]}{element.get('id')}]"
        if element.tag == "txbxContent":
            return "\n".join(["", *filter(None, self.blocks(element)), ""])
        if element.tag == "pic":
            return "[picture]"
        if element.tag == "sym":  # Its meaning is in a font, such as Wingdings.
            return "[symbol]"
        return _SIGNS.get(element.tag, "") + "".join(self._content(child, shift) for child in element)
