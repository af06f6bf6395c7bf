"""One model on one server. It learns the model's ways from refusals and replies, and remembers them."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from panelist.models import (
    CannotSee,
    Completion,
    Profile,
    Refusal,
    Request,
    TooLong,
    count_tokens,
    dialect,
    thoughts,
)
from panelist.models.catalogue import dig
from panelist.models.faults import Fault, Kind

if TYPE_CHECKING:
    from panelist.models.connection import Connection, Reply

THINKING_ROOM = 4096
"""Tokens allowed beyond the answer's own, once a model's thoughts have crowded out an answer."""
TEMPLATE_TOKENS = 64
SMALLEST_CONTEXT = 512
SQUEEZE_SECONDS = 900.0
"""How long a guess at the context holds. One prompt dense in tokens should not cramp a month of others."""


class Model:
    def __init__(self, profile: Profile, cached_price: float | None = None, on_openai: bool = False) -> None:
        self._profile = profile
        self._squeeze = profile.context
        self._squeeze_ends = 0.0
        self._cached_price = cached_price
        self._refused: set[str] = set()
        self._accepted: set[str] = set()
        self._extra: dict[str, Any] = {}
        self._reasons = False
        self._starts_thinking = False
        self._output_limit: int | None = None
        if on_openai:
            self._refused.add("max_tokens")
            self._extra["store"] = False
            if re.match(r"o\d|gpt-[5-9]", profile.model):
                self._reasons = True
                self._extra["reasoning_effort"] = "low"

    @property
    def profile(self) -> Profile:
        profile = replace(self._profile, thinking=THINKING_ROOM) if self._reasons else self._profile
        if time.monotonic() < self._squeeze_ends:
            return replace(profile, context=min(self._squeeze, profile.context))
        return profile

    async def ask(
        self, connection: "Connection", request: Request, on_text: Callable[[str], None] | None
    ) -> Completion:
        """One attempt at a reply, reworded as often as the model's objections need. Raises `Fault`."""
        started = time.monotonic()
        first: Completion | None = None
        while True:
            limit = self._limit(request)
            body, reply = await self._negotiate(connection, request, on_text)
            completion = self._completion(request, body, reply, time.monotonic() - started)
            self._learn(reply, completion)
            if first:
                return _with_cost_of(first, completion)
            # The thoughts left no room for the answer, and there is more room to give.
            if not (completion.cut_short and self._limit(request) > limit):
                return completion
            first = completion

    async def _negotiate(
        self, connection: "Connection", request: Request, on_text: Callable[[str], None] | None
    ) -> tuple[dict[str, Any], "Reply"]:
        # A lesson is kept only once it has worked, so a refusal for another reason teaches nothing false.
        lessons: set[str] = set()
        just_now: set[str] = set()
        while True:
            limit = self._limit(request)
            avoid = self._refused | lessons | just_now
            body = dialect.body_for(request, self.profile.model, limit, avoid, self._extra)
            sent = dialect.features_in(body)
            try:
                reply = await connection.chat(body, self._preview(on_text) if on_text else None)
            except Fault as fault:
                if fault.status == 413 and request.pictures:
                    raise Refusal(f"The pictures are too large for {self.profile.model}.") from None
                if fault.kind is Kind.TOO_LONG:
                    self._shrink(_prompt_tokens(request) + limit, fault.context)
                    if self._limit(request) < limit:
                        continue
                    raise TooLong(f"The prompt is too long for {self.profile.model} ({fault}).") from None
                if request.pictures and dialect.refuses_pictures(fault):
                    self._profile = replace(self._profile, vision=False)
                    raise CannotSee(f"{self.profile.model} cannot see pictures.") from None
                if (most := dialect.output_limit(fault)) and most < limit:
                    self._output_limit = most
                elif named := dialect.blamed(fault, sent) or dialect.suspects(fault, sent, self._accepted):
                    # A refusal of this one value, or this one schema, says nothing about other requests.
                    particular = named <= self._accepted or "invalid schema" in fault.message.lower()
                    (just_now if particular else lessons).update(named)
                else:
                    raise
            else:
                self._refused |= lessons
                self._accepted |= sent
                return body, reply

    def _preview(self, on_text: Callable[[str], None]) -> Callable[[str], None]:
        shown = ""
        on_text(shown)

        def on_raw(raw: str) -> None:
            nonlocal shown
            text = thoughts.answer_so_far(raw, self._starts_thinking)
            if text != shown:
                shown = text
                on_text(dialect.well_formed(text))

        return on_raw

    def _limit(self, request: Request) -> int:
        limit = request.max_tokens
        if self._reasons:
            free = self.profile.context - _prompt_tokens(request) - TEMPLATE_TOKENS
            limit = max(limit, min(limit + THINKING_ROOM, free))
        return min(limit, self._output_limit or limit)

    def _shrink(self, asked: int, named: int | None) -> None:
        """Report a context that this request would not fit, even if by our count the server's figure does."""
        if named:
            self._profile = replace(self._profile, context=min(named, self._profile.context))
        if not named or asked <= named:
            self._squeeze = min(self.profile.context, max(asked * 3 // 4, SMALLEST_CONTEXT))
            self._squeeze_ends = time.monotonic() + SQUEEZE_SECONDS

    def _learn(self, reply: "Reply", completion: Completion) -> None:
        if not completion.cut_short:
            self._starts_thinking = thoughts.lacks_opener(reply.raw)
        elif (
            not reply.raw
            or reply.reasoned
            or self._starts_thinking
            or thoughts.has_thoughts(reply.raw)
            or _count(reply.usage, "completion_tokens_details", "reasoning_tokens")
        ):
            self._reasons = True

    def _completion(
        self, request: Request, body: dict[str, Any], reply: "Reply", seconds: float
    ) -> Completion:
        raw = dialect.well_formed(reply.raw)
        cut_short = reply.finish == "length"
        all_thought = cut_short and self._starts_thinking and not thoughts.has_thoughts(raw)
        read = _count(reply.usage, "prompt_tokens") or _prompt_tokens(request)
        written = _count(reply.usage, "completion_tokens") or count_tokens(raw) + reply.reasoning_bytes // 3
        # Gemini counts thoughts in the total only.
        written = max(written, _count(reply.usage, "total_tokens") - read)
        cached = min(read, _count(reply.usage, "prompt_tokens_details", "cached_tokens"))
        cost = self.profile.price(read, written)
        if cost and self.profile.input_price and self._cached_price is not None:
            cost -= cached * (self.profile.input_price - self._cached_price)
        return Completion(
            text="" if all_thought else thoughts.answer_in(raw),
            raw=raw,
            provider=self.profile.provider,
            model=self.profile.model,
            input_tokens=read,
            output_tokens=written,
            cached_tokens=cached,
            seconds=seconds,
            cost=cost,
            cut_short=cut_short,
            parameters={name: value for name, value in body.items() if name != "messages"},
        )


def _prompt_tokens(request: Request) -> int:
    return count_tokens(request.system) + count_tokens(request.user)


def _count(usage: dict[str, Any], *path: str) -> int:
    value = dig(usage, *path)
    return value if isinstance(value, int) and value > 0 else 0


def _with_cost_of(wasted: Completion, kept: Completion) -> Completion:
    return replace(
        kept,
        input_tokens=wasted.input_tokens + kept.input_tokens,
        output_tokens=wasted.output_tokens + kept.output_tokens,
        cached_tokens=wasted.cached_tokens + kept.cached_tokens,
        cost=None if kept.cost is None else kept.cost + (wasted.cost or 0),
    )
