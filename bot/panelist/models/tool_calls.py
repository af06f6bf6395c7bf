"""Offering tools to a model, and reading its calls: natively, or in words where a server has no tool calling.

A call is never sent back as history. So no provider's signatures, thoughts or ids need keeping, and a session can
resume, or fall back to another provider, between any two calls.
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from panelist.models import ToolCall
from panelist.tools import Tool

MARK = "CALL"
_HOW = (
    "To use any of these tools before you answer, reply with nothing but a line for each call, as in:\n"
    f'{MARK} {{"name": "the tool", "arguments": {{…}}}}'
)


def declared(tools: Sequence[Tool]) -> list[dict[str, Any]]:
    return [{"type": "function", "function": _function(one)} for one in tools]


def in_words(tools: Sequence[Tool]) -> str:
    return "\n".join([_HOW, *(json.dumps(_function(one), ensure_ascii=False) for one in tools)])


def written_in(text: str) -> tuple[ToolCall, ...]:
    calls = []
    for found in re.finditer(rf"(?m)^[`\s]*{MARK}:?\s*(?={{)", text):
        try:
            call, _ = json.JSONDecoder().raw_decode(text, found.end())
        except (ValueError, RecursionError):
            call = {"arguments": None}
        calls.append(ToolCall(str(call.get("name", "")), _as_text(call.get("arguments", {}))))
    return tuple(calls)


@dataclass
class Fragments:
    """Calls as a stream gives them. Servers leave out indexes and ids, and repeat names."""

    _calls: list[dict[str, Any]] = field(default_factory=list)

    def add(self, pieces: Sequence[Mapping[str, Any]]) -> None:
        for piece in pieces:
            function, index = piece.get("function") or {}, piece.get("index")
            name, key = function.get("name") or "", piece.get("id") or ""
            call = next((one for one in reversed(self._calls) if index in (None, one["index"])), None)
            if call is None or (key != call["id"] if key else name and _is_whole(call["arguments"])):
                self._calls.append(call := {"index": index, "id": key, "name": name, "arguments": ""})
            call["name"] = call["name"] or name
            call["arguments"] += _as_text(function.get("arguments") or "")

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        return tuple(ToolCall(str(one["name"]), one["arguments"] or "{}") for one in self._calls)

    @property
    def text(self) -> str:
        return "".join(f"{call.name}{call.arguments}" for call in self.calls)


def _function(tool: Tool) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "parameters": _portable(tool.schema)}


def _portable(schema: Any) -> Any:
    """Gemini takes only strings in an enum, so any other is told in the description."""
    if isinstance(schema, list):
        return [_portable(one) for one in schema]
    if not isinstance(schema, Mapping):
        return schema
    kept = {key: _portable(value) for key, value in schema.items() if key != "$schema"}
    if isinstance(allowed := kept.get("enum"), list) and not all(isinstance(one, str) for one in allowed):
        kept["description"] = f"{kept.get('description', '')} One of {json.dumps(kept.pop('enum'))}.".strip()
    return kept


def _as_text(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _is_whole(arguments: str) -> bool:
    with suppress(ValueError, RecursionError):
        return json.loads(arguments) is not None
    return False
