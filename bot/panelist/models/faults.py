"""What a server's failure means. Servers agree on little, so this reads their words as well as their codes."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

MALFORMED = "the answer is not in the form of the OpenAI API"


class Kind(Enum):
    UNREACHABLE = auto()
    BUSY = auto()
    PASSING = auto()
    KEY = auto()
    QUOTA = auto()
    NO_MODEL = auto()
    NO_API = auto()
    TOO_LONG = auto()
    FILTERED = auto()
    REFUSED = auto()
    OUT_OF_ROOM = auto()
    """The reply ran into its limit, which some servers report as an error."""
    CAPPED = auto()
    """The request was not sent, for want of money."""


@dataclass(eq=False)
class Fault(Exception):
    """One failed request. It holds no key."""

    kind: Kind
    message: str
    status: int = 0
    param: str = ""
    retry_after: float | None = None
    context: int | None = None
    """The context size, when the server named it."""
    late: bool = False
    """It ran out of time."""

    def __str__(self) -> str:
        said = " ".join(self.message.split())[:300].rstrip(".")
        return f"{self.status}: {said}" if self.status else said


_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|maximum context|(prompt|input) is too long|too many (input )?tokens"
    r"|input token count|maximum model length|max_model_len|reduce the length",
    re.IGNORECASE,
)
_CONTEXT = re.compile(
    r"(?:context (?:length|size|window|limit)|model length|tokens allowed)(?: is| of)?(?: only)?[ :(]*(\d[\d,]{2,})"
    r"|> (\d{3,}) maximum",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such) model|not a valid model|access to (the )?model"
    r"|model\b.{0,120}\b(not found|not exist|(been|was|is) (decommissioned|retired|shut down))|DeploymentNotFound",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"invalid_api_key|api key (not valid|expired)|(valid|incorrect) api key", re.IGNORECASE)
_NO_QUOTA = re.compile(
    r"insufficient_quota|credit balance|insufficient (credits|balance)|api usage limits", re.IGNORECASE
)
_OUT_OF_ROOM = re.compile(r"json_validate_failed|output limit was reached|: Token limit reached")
_DELAY = re.compile(r"(?:retry|try again) (?:in|after) ((?:[\d.]+ ?(?:ms|[hms]) ?)+)", re.IGNORECASE)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_FILTERED = re.compile(
    r"moderation|flagged|content[ _](management )?(policy|filter)|usage polic", re.IGNORECASE
)


def diagnose(status: int, body: object, headers: Mapping[str, str], key: str) -> Fault:
    """Read an error response, or with status 200 an error that came in place of a reply."""
    error = _error_in(body)
    message = error.get("message") or error.get("detail") or "no reason given"
    message = hide(message if isinstance(message, str) else json.dumps(message), key)
    if message.lstrip().startswith("<"):
        message = "a web page in place of an answer"
    if status == 200 and isinstance(code := error.get("code"), int) and code >= 400:
        status = code
    kind = _kind(status, f"{error.get('type')} {error.get('code')}: {message}")
    details = json.dumps(error.get("details"))
    if kind is Kind.BUSY and "PerDay" in details:
        kind = Kind.QUOTA  # Gemini names a wait of seconds even for a quota that lasts all day.
    wait = _wait(headers)
    if wait is None and kind is Kind.BUSY:
        wait = _wait_in(message, details)
    context = error.get("n_ctx")
    if not isinstance(context, int):
        named = _CONTEXT.search(message)
        context = int((named[1] or named[2]).replace(",", "")) if named else None
    return Fault(kind, message, status, hide(str(error.get("param") or ""), key), wait, context)


def hide(text: str, key: str) -> str:
    """Remove a key from a server's words, even when they give only a part of it."""
    if len(key) < 8:
        return re.sub(rf"\b{re.escape(key)}\b", "[key]", text) if key else text
    pieces = {key[start : start + 8] for start in range(len(key) - 7)}

    def hidden(word: re.Match[str]) -> str:
        masked = "***" in word[0] and (word[0].startswith(key[:3]) or key[-4:] in word[0])
        return "[key]" if masked or any(piece in word[0] for piece in pieces) else word[0]

    return re.sub(r"""[^\s"',]+""", hidden, text.replace(key, "[key]")[:4000])


def _error_in(body: object) -> Mapping[str, Any]:
    if isinstance(body, list) and body:
        return _error_in(body[0])
    if isinstance(body, dict):
        return _error_in(body["error"]) if body.get("error") else body
    return {"message": body}


def _kind(status: int, words: str) -> Kind:
    if status == 402 or _NO_QUOTA.search(words):
        return Kind.QUOTA
    if status == 429:
        # No wait lets in a request that is larger than a whole minute's allowance.
        return Kind.TOO_LONG if "Request too large" in words else Kind.BUSY
    if _OUT_OF_ROOM.search(words):
        return Kind.OUT_OF_ROOM
    if "tool_use_failed" in words:  # Groq's model wrote a malformed call, and may do better next time.
        return Kind.PASSING
    if "support tool" in words:  # OpenRouter says so with a 404.
        return Kind.REFUSED
    if status == 401 or _BAD_KEY.search(words):
        return Kind.KEY
    if status == 413 or _TOO_LONG.search(words):
        return Kind.TOO_LONG
    if _NO_MODEL.search(words) or (status == 404 and "model" in words.lower()):
        return Kind.NO_MODEL
    if _FILTERED.search(words):
        return Kind.FILTERED
    if status == 407:
        return Kind.UNREACHABLE
    if status == 403:
        return Kind.KEY
    if status in (404, 405):
        return Kind.NO_API
    if status in (408, 409) or status >= 500 or (status == 200 and "invalid_request" not in words):
        return Kind.PASSING
    return Kind.REFUSED


def _wait_in(message: str, details: str) -> float | None:
    """A wait that is named in the body. Gemini rounds its `retryDelay` down, so the message's comes first."""
    if named := _DELAY.search(message) or re.search(r'"retryDelay": "([\d.]+s)"', details):
        parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|[hms])", named[1].lower())
        return sum(float(number) * _SECONDS[unit] for number, unit in parts)
    return None


def _wait(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    try:
        seconds = float(headers["retry-after-ms"]) / 1000 if "retry-after-ms" in headers else float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except ValueError:
            return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None
