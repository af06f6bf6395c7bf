"""What every OpenAI-compatible server refuses, and the hooks by which one provider differs from another."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

Body = dict[str, Any]

PARAMETERS: Mapping[str, type | tuple[type, ...]] = {
    "model": str,
    "messages": list,
    "max_tokens": int,
    "max_completion_tokens": int,
    "temperature": (int, float),
    "top_p": (int, float),
    "seed": int,
    "stop": (str, list),
    "store": bool,
    "stream": bool,
    "stream_options": dict,
    "response_format": dict,
    "reasoning_effort": str,
    "tools": list,
}


@dataclass(eq=False)
class Fail(Exception):
    """An error response. Queue it with `ModelServer.fail`, or raise it from `reply`. The status may be 200."""

    status: int = 500
    message: str = "The server had an error."
    code: str | None = None
    param: str | None = None
    retry_after: float | None = None


class ServerProfile:
    """A server with no ways of its own."""

    path = "/v1"
    listing: ClassVar[Mapping[str, Body]] = {}
    """What /models says of each model, beside its id."""
    owner = "test"
    lists_models = True
    any_model = True
    context: int | None = 128_000
    context_key = "max_model_len"
    """Where /models gives the context, if it does."""
    props: ClassVar[Body | None] = None
    slots: int | None = None
    refuses: Collection[str] = ()
    ignores: Collection[str] = ()
    thought_field = "reasoning_content"
    """Where a reply shows its thoughts, if it does."""
    cuts_at_limit = False
    finish_of_calls: str | None = "tool_calls"

    def entry(self, model: str) -> Body:
        return {
            "id": model,
            "object": "model",
            "created": 0,
            "owned_by": self.owner,
            **self.listing.get(model, {}),
        }

    def thoughts(self, body: Body) -> int:
        """How many tokens the model thinks for, given room. Raises `Fail` for settings that it refuses."""
        return 0

    def check_tools(self, body: Body) -> None:
        """Raises `Fail` for tools that it refuses."""
        for tool in body["tools"] or [{}]:
            function = tool.get("function", {})
            named = re.fullmatch(r"[A-Za-z0-9_-]{1,64}", function.get("name", ""))
            if not (
                named and tool.get("type") == "function" and function["parameters"].get("type") == "object"
            ):
                raise Fail(400, "Invalid 'tools[0].function'.", "invalid_value", "tools[0].function")

    def call_pieces(self, index: int, name: str, arguments: str) -> list[Body]:
        """One call, as a stream's chunks give it."""
        first = {"index": index, "id": f"call_{index}", "type": "function"}
        rest = (arguments[start : start + 7] for start in range(0, len(arguments), 7))
        return [
            first | {"function": {"name": name, "arguments": ""}},
            *({"index": index, "function": {"arguments": piece}} for piece in rest),
        ]

    def usage(self, body: Body, read: int, thought: int, said: int) -> Body:
        return {
            "prompt_tokens": read,
            "completion_tokens": thought + said,
            "total_tokens": read + thought + said,
        }

    def out_of_room(self, body: Body) -> Fail | None:
        """The error, if any, when thoughts take the whole limit. With status 200 it ends the stream."""
        return None

    def too_long(self, asked: int, context: int) -> Fail | None:
        message = f"This model's maximum context length is {context} tokens. You requested {asked}."
        return Fail(400, message, "context_length_exceeded", "messages")

    def unsupported(self, name: str) -> Fail:
        return Fail(400, f"Unsupported parameter: '{name}'.", "unsupported_parameter", name)

    def wrong_key(self, given: str) -> Fail:
        return Fail(401, f"Incorrect API key provided: {given}.", "invalid_api_key")

    def no_model(self, model: object) -> Fail:
        return Fail(404, f"The model `{model}` does not exist.", "model_not_found")

    def too_many(self, wait: float) -> Fail:
        return Fail(429, "Rate limit reached.", "rate_limit_exceeded", retry_after=wait)

    def error(self, fail: Fail) -> Any:
        kind = "invalid_request_error" if 400 <= fail.status < 500 else "server_error"
        return {"error": {"message": fail.message, "type": kind, "param": fail.param, "code": fail.code}}


def limit_of(body: Body) -> int:
    return body.get("max_completion_tokens") or body.get("max_tokens") or 0


def check_parameters(body: Body, refuses: Collection[str], profile: ServerProfile) -> None:
    for name, value in body.items():
        if name not in PARAMETERS or name in refuses or name in profile.refuses:
            raise profile.unsupported(name)
        if not isinstance(value, PARAMETERS[name]) or (name.startswith("max_") and body[name] < 1):
            raise Fail(400, f"Invalid value for '{name}'.", "invalid_value", name)
    if "tools" in body:
        profile.check_tools(body)
    if "stream_options" in body and not body.get("stream"):
        raise Fail(400, "'stream_options' is only allowed when 'stream' is on.", param="stream_options")


def check_messages(messages: list[Body], refuses: Collection[str]) -> int:
    """Refuse what a real server would, and count the prompt's tokens."""
    roles = " ".join(str(message.get("role")) for message in messages)
    if "system" in refuses and "system" in roles:
        raise Fail(400, "System role not supported")
    if not re.fullmatch(r"(system )?(user assistant )*user", roles):
        raise Fail(400, "Conversation roles must alternate user/assistant/user/assistant/...")
    return sum(_tokens_in(message, refuses) for message in messages)


def _tokens_in(message: Body, refuses: Collection[str]) -> int:
    if message.keys() != {"role", "content"} or not message["content"]:
        raise Fail(400, "A message has a role, some content, and nothing else.", param="messages")
    content = message["content"]
    tokens = 4
    parts: list[Body] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    for part in parts:
        if part["type"] == "text":
            tokens += len(part["text"]) // 4
        elif "image" in refuses:
            raise Fail(400, "Invalid content type. image_url is only supported by certain models.")
        elif not re.match(r"data:image/(png|jpeg|gif|webp);base64,", part["image_url"]["url"]):
            raise Fail(400, "Invalid image.", "invalid_image_format")
        else:
            tokens += 85
    return tokens
