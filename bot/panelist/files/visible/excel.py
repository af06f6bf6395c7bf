"""XLSX with its raised digits, and its formulas where no result was saved. anydoc leaves out what is hidden."""

from collections.abc import Mapping

from panelist.files.raised import shifted
from panelist.files.visible.markup import Element, attribute, edited, rename, replace_with_text


def visible(parts: Mapping[str, bytes]) -> dict[str, bytes]:
    return edited(parts, rb"vertAlign|<(\w+:)?f[ >]", _edit)


def _edit(root: Element) -> None:
    for run in root.iter("{*}r"):
        position = attribute(run.find("{*}rPr/{*}vertAlign"), "val")
        if position in ("superscript", "subscript") and (text := run.find("{*}t")) is not None:
            text.text = shifted(text.text or "", up=position == "superscript")
    for cell in root.findall(".//{*}row/{*}c"):
        # A workbook written by a script has no results until a spreadsheet program has saved it.
        formula, result = cell.find("{*}f"), cell.find("{*}v")
        if formula is not None and (result is None or (not result.text and cell.get("t") != "str")):
            if result is not None:
                replace_with_text(result)
            rename(formula, "v")
            formula.text = f"={formula.text}" if formula.text else "[formula]"
            cell.set("t", "str")
