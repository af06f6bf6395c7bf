"""A reply as its chunks arrive: its text, how it ended, and what it used."""

import re
from dataclasses import dataclass, field
from typing import Any

from panelist.models import count_tokens
from panelist.models.faults import MALFORMED, Fault, Kind
from panelist.models.prices import Tokens
from panelist.models.server_json import dig
from panelist.models.tool_calls import Fragments

CHARACTERS_A_TOKEN = 6
"""More than prose has in any language, so a stream that passes this is past its limit."""

_AT_LIMIT = ("length", "max_tokens", "model_length")
_FILTERED = re.compile(r"filter|safety|recitation|prohibited|blocklist|sensitive|refusal|guardrail")
_BROKEN = re.compile(r"error|abort|cancel|insufficient|overload|timeout")


@dataclass
class Reply:
    limit: int
    """The tokens that the request allowed."""
    says_stop: bool = False
    """Whether the model is known to give a finish reason for a whole reply."""
    raw: str = ""
    finish: str = ""
    usage: dict[str, Any] = field(default_factory=dict)
    billed: bool = False
    """False until the request is sent, and again if the server turns it away."""
    done: bool = False
    """Whether the stream ended with `[DONE]`."""
    tools: Fragments = field(default_factory=Fragments)
    _reasoned: bool = False
    _reasoning_size: int = 0
    _summed_up: bool = False
    _least_written: int = 0

    def add(self, chunk: dict[str, Any]) -> bool:
        """Take in a streamed chunk or a whole response, and say whether the text grew."""
        size = self._size
        try:
            grew = self._add(chunk)
            if usage := chunk.get("usage"):
                self.usage = dict(usage)
        except (ValueError, TypeError, AttributeError, LookupError):
            raise Fault(Kind.PASSING, MALFORMED) from None
        if (went_on := self._size > size) or usage:
            # Some servers put a running count on every chunk, which does not show that it was the last.
            self._summed_up = not went_on
        return grew

    @property
    def overruns(self) -> bool:
        return self._size > self.limit * CHARACTERS_A_TOKEN

    def end_whole(self) -> None:
        """For a response that was not streamed, whose JSON was complete."""
        self.finish = self.finish or ("length" if self.cut_short else "stop")

    def end_at_limit(self) -> None:
        """For a stream that we cut, or a server that reports a spent limit as an error."""
        self.finish, self.billed = "length", True
        self._least_written = max(self.limit, self._seen)
        self.raw = self.raw[: self.limit * CHARACTERS_A_TOKEN]

    def check_end(self) -> None:
        """Raises `Fault` unless the model ended the reply, or its limit did."""
        if _FILTERED.search(self.finish):
            raise Fault(Kind.FILTERED, "a content filter stopped the reply")
        # A gateway may add `[DONE]` to a stream that broke behind it, so it counts only where nothing else comes.
        closed = self._summed_up or (self.done and not self.says_stop)
        spoke = self._written or self._reasoned or self.cut_short
        if _BROKEN.search(self.finish) or not (self.finish or (closed and spoke)):
            raise Fault(Kind.PASSING, "the reply broke off")

    @property
    def cut_short(self) -> bool:
        if self.finish:
            return self.finish in _AT_LIMIT
        if self._counted:
            return self._counted >= self.limit
        return self._seen >= self.limit or (self._reasoned and not self._written)

    @property
    def shows_thought(self) -> bool:
        """Hidden thoughts show as a total above its parts, or as more tokens than the text has bytes."""
        said = self._count("completion_tokens")
        hidden = self._counted > said > 0 or said > len(self._written.encode(errors="replace")) + 16
        return bool(self._reasoned or hidden or self._count("completion_tokens_details", "reasoning_tokens"))

    def tokens(self, reading: int) -> Tokens:
        """As the server counts them, or by what was seen. `reading` is our own count of the prompt."""
        read = self._count("prompt_tokens") or reading
        cached = min(read, self._count("prompt_tokens_details", "cached_tokens"))
        stored = min(read - cached, self._count("prompt_tokens_details", "cache_write_tokens"))
        return Tokens(read, max(self._counted or self._seen, self._least_written), cached, stored)

    @property
    def _counted(self) -> int:
        """Gemini counts thoughts in the total only."""
        read = self._count("prompt_tokens")
        return max(self._count("completion_tokens"), read and self._count("total_tokens") - read)

    @property
    def _seen(self) -> int:
        return count_tokens(self._written) + self._reasoning_size // 3

    @property
    def _size(self) -> int:
        return len(self._written) + self._reasoning_size

    @property
    def _written(self) -> str:
        return self.raw + self.tools.text

    def _count(self, *path: str) -> int:
        value = dig(self.usage, *path)
        return value if isinstance(value, int) and value > 0 else 0

    def _add(self, chunk: dict[str, Any]) -> bool:
        if not (choices := chunk.get("choices")):
            return False
        choice = choices[0]
        self.finish = (choice.get("finish_reason") or self.finish).lower()
        part = choice.get("delta") or choice.get("message") or {}
        text = part.get("content") or part.get("refusal") or ""
        thought = part.get("reasoning_content") or part.get("reasoning") or ""
        if isinstance(text, list):  # Mistral sends thoughts as parts of the content.
            pieces = [inner for piece in text for inner in piece.get("thinking") or ()]
            thought = "".join(piece if isinstance(piece, str) else piece.get("text", "") for piece in pieces)
            text = "".join(piece["text"] for piece in text if piece.get("type") == "text")
        self._reasoned |= bool(thought)
        self._reasoning_size += len(thought)
        self.raw += text
        self.tools.add(part.get("tool_calls") or ())
        return bool(text)
