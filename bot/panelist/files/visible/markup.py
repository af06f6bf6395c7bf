"""Editing the XML parts of a zipped document."""

import re
from collections.abc import Callable, Mapping
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element


def parse(data: bytes) -> Element:
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, huge_tree=True))


def edited(parts: Mapping[str, bytes], holding: bytes, edit: Callable[[Element], None]) -> dict[str, bytes]:
    """The parts, with `edit` made to those in which this pattern is found."""
    result = dict(parts)
    for name, data in parts.items():
        # Dropping the zero bytes lets the pattern be found in UTF-16 too.
        if name.lower().endswith(".xml") and re.search(holding, data.replace(b"\0", b"")):
            edit(root := parse(data))
            result[name] = etree.tostring(root, encoding="utf-8")
    return result


def attribute(element: Element | None, name: str, default: str = "") -> str:
    pairs = element.items() if element is not None else ()
    return next((str(value) for key, value in pairs if str(key).rpartition("}")[2] == name), default)


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def rename(element: Element, name: str) -> None:
    """It stays in its namespace."""
    element.tag = str(element.tag).removesuffix(local_name(element)) + name


def replace_with_text(element: Element, text: str = "") -> None:
    """lxml's own `remove` would also take the words that follow the element."""
    if (parent := element.getparent()) is None:
        return
    text += element.tail or ""
    if (before := element.getprevious()) is None:
        parent.text = (parent.text or "") + text
    else:
        before.tail = (before.tail or "") + text
    parent.remove(element)


def words(element: Element) -> str:
    return "".join(map(str, element.itertext()))
