"""The form in which a person checks a tool's arguments, made from its schema."""

import json
import re
from collections.abc import Mapping
from typing import Any

from panelist import limits
from panelist.archive.record import gist
from panelist.errors import UsageError
from panelist.events import Answers
from panelist.tools import Tool
from panelist.views import Choice, Field, Text

_TITLE = re.compile(r"title|summary|subject|name")
_BODY = re.compile(r"body|description|text|content|details|message|notes?")
_LONGEST = 3_000
"""Both platforms' forms hold this much."""


def fields_for(tool: Tool, subject: str) -> tuple[Field, ...]:
    """`subject` fills any field that is named like a title or a body."""
    fields: list[Field] = []
    for name, shape in _arguments(tool).items():
        label, required = name.replace("_", " ").capitalize(), name in tool.schema.get("required", ())
        if options := _options(shape):
            fields.append(Choice(name, label, tuple((one, one) for one in options), required=required))
            continue
        body = bool(_BODY.fullmatch(name))
        value = (
            subject[:_LONGEST]
            if body
            else gist(subject.partition("\n")[0], 120) * bool(_TITLE.fullmatch(name))
        )
        fields.append(Text(name, label, value, gist(shape.get("description", ""), 90), body, required))
    return tuple(fields)


def read_fields(tool: Tool, answers: Answers) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for name, shape in _arguments(tool).items():
        if not (text := (answers.texts.get(name) or answers.chosen(name)).strip()):
            if name in tool.schema.get("required", ()):
                raise UsageError("Fill this in.", name)
        elif options := _options(shape):
            if text not in options:
                raise UsageError("Choose one of these.", name)
            arguments[name] = options[text]
        else:
            arguments[name] = _value(name, shape, text)
    return arguments


def _value(name: str, shape: Mapping[str, Any], text: str) -> Any:
    kind = shape.get("type", "string")
    if kind == "string":
        return text
    if kind == "array" and not text.startswith("["):
        return [_value(name, shape.get("items", {}), one.strip()) for one in text.split(",")]
    expected, wanted = {"integer": (int, "a whole number"), "number": (int | float, "a number")}.get(
        kind, (object, "JSON")
    )
    try:
        if isinstance(value := json.loads(text), expected):
            return value
    except (ValueError, RecursionError):
        pass
    raise UsageError(f"Write {wanted}.", name)


def _arguments(tool: Tool) -> dict[str, Mapping[str, Any]]:
    """The required ones first. One that may be null is taken as its other type."""
    declared, required = tool.schema.get("properties", {}), tool.schema.get("required", ())
    names = sorted(declared, key=lambda name: name not in required)[: limits.FORM_FIELDS]
    return {name: {**declared[name].get("anyOf", [{}])[0], **declared[name]} for name in names}


def _options(shape: Mapping[str, Any]) -> dict[str, Any]:
    if shape.get("type") == "boolean":
        return {"yes": True, "no": False}
    return {str(one): one for one in shape.get("enum", ())[:100]}
