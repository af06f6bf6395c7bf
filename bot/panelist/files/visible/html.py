"""Web pages and the chapters of an EPUB, without what a browser hides, and with their raised digits."""

import re
from collections.abc import Mapping

from lxml import etree

from panelist.files.raised import shifted
from panelist.files.visible.markup import Element, local_name, replace_with_text, words

_UNSEEN = ("script", "template", "noscript", "svg", "iframe", "datalist", "rt", "rp")
_HIDING = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden|mso-hide\s*:\s*all")
_POSITION = re.compile(r"(?i)vertical-align\s*:\s*(super|sub)|(?<![\w-])top\s*:\s*(-?)0?\.[2-5]\d*em")
_XML_NAME = re.compile(r"[A-Za-z][\w.-]*", re.ASCII)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_IN_HEAD = ("title", "meta", "link", "base", "style")
_ENDS = re.compile(r"(?i)</(body|html)\s*>")
"""A browser shows what follows these, and libxml2 does not."""
_BOOK = {
    "META-INF/container.xml": b'<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
    "book.opf": b'<package><manifest><item id="page" href="page.xhtml" media-type="application/xhtml+xml"/>'
    b'</manifest><spine><itemref idref="page"/></spine></package>',
}


def visible(parts: Mapping[str, bytes]) -> dict[str, bytes]:
    result = dict(parts)
    sheets = "".join(data.decode(errors="replace") for name, data in parts.items() if name.endswith(".css"))
    for name, data in parts.items():
        if name.lower().endswith((".xhtml", ".html", ".htm", ".xml")) and re.search(rb"<html\b", data):
            parser = etree.XMLParser(resolve_entities=False, recover=True, remove_comments=True)
            if (root := etree.fromstring(data, parser)) is not None:
                result[name] = _shown(root, sheets)
    return result


def as_book(source: str) -> dict[str, bytes]:
    """The parts of an EPUB with this page as its one chapter, which is the only way anydoc takes HTML."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(f"<html>{_ENDS.sub('', _NOT_IN_XML.sub('', source))}".encode(), parser)
    if (body := root.find("body")) is None:
        body = etree.SubElement(root, "body")
    # Where a page leaves out its <body> tag, libxml2 keeps newer elements such as <main> in the head.
    body[:0] = [element for element in root.findall("head/*") if element.tag not in _IN_HEAD]
    for element in root.iter("*"):  # HTML allows names that XML does not, such as Word's "o:p".
        if not _XML_NAME.fullmatch(str(element.tag)):
            element.tag = "span"
        kept = {k: v for k, v in element.items() if _XML_NAME.fullmatch(str(k)) and k != "xmlns"}
        element.attrib.clear()
        element.attrib.update(kept)
    return {**_BOOK, "page.xhtml": _shown(root)}


def _shown(root: Element, sheets: str = "") -> bytes:
    """anydoc itself follows `display: none` in a style sheet's rules for a tag or a class."""
    positions = _positions(sheets + "".join(map(words, root.iter("{*}style"))))
    for element in reversed(root.findall("{*}body//*")):
        name, style = local_name(element), element.get("style", "")
        if name in _UNSEEN or element.get("hidden") is not None or _HIDING.search(style):
            replace_with_text(element)
            continue
        ruled = (positions[one] for one in element.get("class", "").split() if one in positions)
        position = _position(style) or next(ruled, {"sup": "super", "sub": "sub"}.get(name))
        if position and name in ("sup", "sub", "span", "a"):
            for inner in element.iter("*"):
                inner.text = inner.text and shifted(inner.text, up=position == "super")
    return bytes(etree.tostring(root, encoding="utf-8"))


def _position(declarations: str) -> str:
    if not (found := _POSITION.search(declarations)):
        return ""
    return (found[1] or ("super" if found[2] else "sub")).lower()


def _positions(css: str) -> dict[str, str]:
    """The classes that raise or lower text, which is how word processors export it."""
    rules = (rule.rpartition("{") for rule in css.split("}"))
    return {
        name: position
        for selectors, _, declarations in rules
        if (position := _position(declarations))
        for name in re.findall(r"\.([\w-]+)\s*(?:,|$)", selectors)
    }
