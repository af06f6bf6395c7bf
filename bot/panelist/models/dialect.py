"""How to word a request for one model, and what to leave out of it after a refusal."""

import base64
import re
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

from panelist.models import Request, tool_calls
from panelist.models.faults import Fault, Kind

# What a model may refuse, and the words by which servers name it. All but "system" are keys of the body.
_FEATURES = {
    "tools": r"\btools?\b|tool_choice|function call",
    "stream_options": r"stream_options|include_usage",
    "response_format": r"response[_ ]format|json_schema|structured output|grammar",
    "reasoning_effort": r"reasoning[_.]effort",
    "max_tokens": r"\bmax_tokens",
    "max_completion_tokens": r"max_completion_tokens",
    "temperature": r"temperature",
    "top_p": r"\btop_?p\b",
    "seed": r"\bseed\b",
    "store": r"\bstore\b",
    "stream": r"\bstream(ing)?\b",
    "system": r"\bsystem\b|developer instruction|roles must alternate",
}
_DISPENSABLE = (  # The least missed first.
    {"tools"},
    {"store", "seed", "top_p", "reasoning_effort"},
    {"response_format"},
    {"stream_options"},
    {"temperature"},
    {"system"},
)
_OBJECTION = re.compile(
    r"support|not (allowed|permitted|enabled)|unknown|unrecognized|must alternate|only user", re.IGNORECASE
)
_PICTURES = re.compile(r"image|vision|multi-?modal|content.{0,40}(string|array)", re.IGNORECASE)
_BAD_PICTURE = re.compile(
    r"too (large|big|small)|exceed|corrupt|decod|pars|(invalid|unsupported) image\b", re.IGNORECASE
)
_OUTPUT_LIMIT = re.compile(r"(?:at most|less than or equal to|<=|range of max_tokens is \[1,)[ `]*(\d+)")


def body_for(
    request: Request, model: str, limit: int, avoid: Set[str], extra: Mapping[str, Any]
) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": model,
        "max_completion_tokens" if "max_tokens" in avoid else "max_tokens": limit,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "seed": request.seed,
        "stream": True,
        "stream_options": None if "stream" in avoid else {"include_usage": True},
        "tools": tool_calls.declared(request.tools) or None,
        **extra,
    }
    if request.schema is not None:
        schema = {"name": "reply", "schema": dict(request.schema), "strict": _is_strict(request.schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    body = {name: value for name, value in body.items() if value is not None and name not in avoid}
    if request.tools and "tools" in avoid:
        request = replace(request, user=f"{request.user}\n\n{tool_calls.in_words(request.tools)}")
    body["messages"] = _messages(request, with_system="system" not in avoid)
    return body


def features_in(body: Mapping[str, Any]) -> set[str]:
    return (body.keys() & _FEATURES.keys()) | ({"system"} if len(body["messages"]) > 1 else set())


def blamed(fault: Fault, sent: Set[str]) -> set[str]:
    """The feature that a failure names, if any. Chat templates raise their objections as a 500."""
    if fault.kind is not Kind.REFUSED and not (fault.status == 500 and _OBJECTION.search(fault.message)):
        return set()
    # Whatever tools clash with, they lose least by being told in words.
    if "tools" in sent and re.search(_FEATURES["tools"], fault.message, re.IGNORECASE):
        return {"tools"}
    if fault.param in sent:
        return {fault.param}
    named = [
        (found.start(), name)
        for name in sent
        if (found := re.search(_FEATURES[name], fault.message, re.IGNORECASE))
    ]
    if {name for _, name in named} == {"temperature", "top_p"}:
        return {"top_p"}  # Anthropic takes either, but not both.
    return {min(named)[1]} if named else set()


def suspects(fault: Fault, sent: Set[str], accepted: Set[str]) -> set[str]:
    """What to try without, when a server refuses and does not say why."""
    if fault.kind is not Kind.REFUSED:
        return set()
    untried = sent - accepted
    return next((group & set(untried) for group in _DISPENSABLE if group & untried), set())


def refuses_pictures(fault: Fault) -> bool:
    objects = fault.kind is Kind.REFUSED or _OBJECTION.search(fault.message)
    return bool(objects and _PICTURES.search(fault.message) and not _BAD_PICTURE.search(fault.message))


def output_limit(fault: Fault) -> int | None:
    """The most that the model writes, when the failure is that we allowed it more."""
    about_limit = fault.kind is Kind.REFUSED and re.search(r"max_\w*tokens", fault.param + fault.message)
    found = _OUTPUT_LIMIT.search(fault.message) if about_limit else None
    return int(found[1]) if found else None


def well_formed(text: str) -> str:
    """Join an emoji that was split between chunks, and replace halves that cannot be encoded."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _messages(request: Request, with_system: bool) -> list[dict[str, Any]]:
    system, user = well_formed(request.system), well_formed(request.user)
    if system and not with_system:
        system, user = "", f"{system}\n\n{user}"
    content: str | list[dict[str, Any]] = user
    if request.pictures:
        urls = (f"data:{p.media_type};base64,{base64.b64encode(p.data).decode()}" for p in request.pictures)
        content = [
            {"type": "text", "text": user},
            *({"type": "image_url", "image_url": {"url": u}} for u in urls),
        ]
    turn = {"role": "user", "content": content}
    return [{"role": "system", "content": system}, turn] if system else [turn]


def _is_strict(schema: object) -> bool:
    """OpenAI enforces a schema only if each object is closed and requires all its fields."""
    if isinstance(schema, list):
        return all(map(_is_strict, schema))
    if not isinstance(schema, Mapping):
        return True
    if schema.get("type") == "object" and (
        schema.get("additionalProperties") is not False
        or set(schema.get("required", ())) != set(schema.get("properties", ()))
    ):
        return False
    return all(map(_is_strict, schema.values()))
