"""DOCX without hidden text, and with what anydoc would drop or split: ruby, symbols, drop caps, blank lines."""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy

from lxml.etree import SubElement

from panelist.files.raised import shifted
from panelist.files.visible import BLANK_LINE, TAB
from panelist.files.visible.markup import (
    Element,
    attribute,
    edited,
    local_name,
    parse,
    rename,
    replace_with_text,
)

_SIGNS = {"tab": TAB, "ptab": TAB, "noBreakHyphen": "-", "sym": "[symbol]"}
"""A symbol's meaning is in a font, such as Wingdings."""


def visible(parts: Mapping[str, bytes]) -> dict[str, bytes]:
    styles = {
        attribute(style, "styleId"): style
        for name, data in parts.items()
        if re.search(r"(^|/)styles\d*\.xml$", name)
        for style in parse(data).iter("{*}style")
    }
    return edited(parts, rb"<(\w+:)?(document|footnotes|endnotes)\b", _Editor(styles).edit)


class _Editor:
    def __init__(self, styles: Mapping[str, Element]) -> None:
        self._styles = styles

    def edit(self, root: Element) -> None:
        for row in root.findall(".//{*}tr"):
            if row.find("{*}trPr/{*}del") is not None:
                replace_with_text(row)
        for paragraph in root.findall(".//{*}p"):
            self._inherit_level(paragraph)
            if all(local_name(child) == "pPr" for child in paragraph):
                namespace = str(paragraph.tag).removesuffix("p")
                SubElement(SubElement(paragraph, f"{namespace}r"), f"{namespace}t").text = BLANK_LINE
        for run in root.findall(".//{*}r"):
            self._edit_run(run)
        for ruby in root.findall(".//{*}r/{*}ruby"):
            for run in reversed(ruby.findall("{*}rubyBase/{*}r")):
                next(ruby.iterancestors()).addnext(run)
        for paragraph in root.findall(".//{*}p"):
            _join_to_next(paragraph)

    def _inherit_level(self, paragraph: Element) -> None:
        """anydoc ignores the list level that a style names, and so would number 1, 1.1, 1.2 as 1, 2, 3."""
        name = paragraph.find("{*}pPr/{*}pStyle")
        if name is None or paragraph.find("{*}pPr/{*}numPr") is not None:
            return
        numberings = (style.find("{*}pPr/{*}numPr") for style in self._lineage(name))
        numbering = next((found for found in numberings if found is not None), None)
        if numbering is not None and numbering.find("{*}ilvl") is not None:
            name.addnext(deepcopy(numbering))

    def _edit_run(self, run: Element) -> None:
        paragraph = next(run.iterancestors("{*}p"), run)
        named = (run.find("{*}rPr/{*}rStyle"), paragraph.find("{*}pPr/{*}pStyle"))
        sources = [run, *(style for name in named for style in self._lineage(name))]
        if _setting("vanish", sources) not in ("", "0", "false", "off"):
            replace_with_text(run)
            return
        position = _setting("vertAlign", sources)
        for child in run:
            if sign := _SIGNS.get(local_name(child)):
                rename(child, "t")
                child.text = sign
            elif local_name(child) == "t" and position in ("superscript", "subscript"):
                child.text = shifted(child.text or "", up=position == "superscript")

    def _lineage(self, name: Element | None) -> Iterator[Element]:
        """A style, and those that it is based on."""
        seen = set()
        while name is not None and (key := attribute(name, "val")) in self._styles and key not in seen:
            seen.add(key)
            yield self._styles[key]
            name = self._styles[key].find("{*}basedOn")


def _setting(name: str, sources: list[Element]) -> str:
    """The value from the first source that has one. A switch with no value is on."""
    found = (source.find(f"{{*}}rPr/{{*}}{name}") for source in sources)
    return next((attribute(element, "val", "on") for element in found if element is not None), "")


def _join_to_next(paragraph: Element) -> None:
    """A drop cap is a paragraph of its own, and so is one whose end was deleted as a tracked change."""
    dropped = attribute(paragraph.find("{*}pPr/{*}framePr"), "dropCap", "none") != "none"
    ended = any(paragraph.find(f"{{*}}pPr/{{*}}rPr/{{*}}{tag}") is not None for tag in ("del", "moveFrom"))
    following = next(paragraph.itersiblings("{*}p", "{*}tbl", "{*}sdt"), None) if dropped or ended else None
    if following is not None and local_name(following) == "p":
        at = int(following.find("{*}pPr") is not None)
        following[at:at] = [child for child in paragraph if local_name(child) != "pPr"]
        replace_with_text(paragraph)
