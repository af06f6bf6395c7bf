"""PPTX without hidden slides and shapes, and with its raised digits."""

import re
from collections.abc import Mapping

from panelist.files.raised import shifted
from panelist.files.visible.markup import Element, attribute, edited, replace_with_text

_HIDDEN_SLIDE = re.compile(rb"""<(\w+:)?sld\s[^>]*\bshow=["'](0|false)""")


def visible(parts: Mapping[str, bytes]) -> dict[str, bytes]:
    """anydoc passes over a slide whose part is missing, and so over its notes."""
    shown = {name: data for name, data in parts.items() if not _HIDDEN_SLIDE.search(data)}
    return edited(shown, rb"\b(hidden|baseline)=", _edit)


def _edit(root: Element) -> None:
    for properties in root.findall(".//{*}cNvPr"):
        shape = next(properties.iterancestors("{*}sp", "{*}grpSp", "{*}pic", "{*}graphicFrame"), None)
        if shape is not None and properties.get("hidden") in ("1", "true"):
            replace_with_text(shape)
    for run in root.iter("{*}r"):
        height = attribute(run.find("{*}rPr"), "baseline")
        if height.strip("-0.%") and (text := run.find("{*}t")) is not None:
            text.text = shifted(text.text or "", up=not height.startswith("-"))
