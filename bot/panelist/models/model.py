"""One model on one server. It learns the model's ways from refusals and replies, and remembers them."""

import asyncio
import time
from collections.abc import Callable, Set
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from panelist.models import (
    CannotSee,
    Completion,
    Profile,
    Refusal,
    Request,
    TooLong,
    dialect,
    thoughts,
    tool_calls,
)
from panelist.models.bills import Bill
from panelist.models.faults import Fault, Kind
from panelist.models.hosts import Host
from panelist.models.prices import Tariff
from panelist.models.reasoning import NONE, SAMPLING, SWITCHING_OFF, Reasoning
from panelist.models.streams import Reply

if TYPE_CHECKING:
    from panelist.models.connection import Connection

THINKING_ROOM = 4096
"""Tokens allowed beyond the answer's own, for a model that is known or found to think."""
TEMPLATE_TOKENS = 64
SMALLEST_CONTEXT = 512
SQUEEZE_SECONDS = 900.0
"""How long a guess at the context holds. One prompt dense in tokens should not cramp a month of others."""


class Model:
    def __init__(
        self,
        profile: Profile,
        host: Host,
        reasoning: Reasoning,
        tariff: Tariff,
        notify: Callable[[str], None],
    ) -> None:
        self._profile, self._reasoning, self._tariff, self._notify = profile, reasoning, tariff, notify
        self._squeeze = profile.context
        self._squeeze_ends = 0.0
        self._refused = set(host.refuses)
        self._accepted: set[str] = set()
        self._extra = host.extra
        self._told: set[str] = set()
        self._found_thinking = False
        self._starts_thinking = False
        self._says_stop = False
        self._output_limit: int | None = None
        self.has_answered = False
        """Whether any of its replies has held words."""
        self.first_call = asyncio.Lock()

    @property
    def profile(self) -> Profile:
        rates = self._tariff.rates
        return replace(
            self._profile,
            context=self._context,
            thinking=THINKING_ROOM if self._found_thinking or self._reasoning.thinks else 0,
            input_price=rates.input if rates else None,
            output_price=rates.output if rates else None,
        )

    @property
    def awaits_price(self) -> bool:
        """Whether it takes an answer to show what a call costs."""
        return self._tariff.in_doubt and not self.has_answered

    async def ask(
        self, connection: "Connection", request: Request, on_text: Callable[[str], None] | None, bill: Bill
    ) -> Completion:
        """A reply, reworded as often as the model's objections need. Raises `Fault`. The `bill` has its counts."""
        started = time.monotonic()
        while True:
            body, reply = await self._negotiate(connection, request, on_text, bill)
            completion = self._completion(body, reply, time.monotonic() - started)
            if request.tools:
                completion = replace(
                    completion, calls=reply.tools.calls or tool_calls.written_in(completion.text)
                )
            self._learn(reply, completion)
            limit = self._limit(request, body.get("reasoning_effort", ""))
            # The thoughts left no room for the answer, and there is more room to give.
            if not (completion.cut_short and limit > reply.limit and self._affords(request, limit, bill)):
                return completion

    async def _negotiate(
        self, connection: "Connection", request: Request, on_text: Callable[[str], None] | None, bill: Bill
    ) -> tuple[dict[str, Any], Reply]:
        # A lesson is kept only once it has worked, so a refusal for another reason teaches nothing false.
        lessons: set[str] = set()
        just_now: set[str] = set()
        name = self._profile.model
        while True:
            avoid = self._refused | lessons | just_now
            effort, clashing = self._reasoning.plan(request, avoid)
            limit = self._limit(request, effort)
            extra = {**self._extra, "reasoning_effort": effort or None}
            body = dialect.body_for(request, name, limit, avoid | clashing, extra)
            sent = dialect.features_in(body)
            try:
                reply = await self._send(connection, request, body, limit, on_text, bill)
            except Fault as fault:
                if fault.status == 413 and request.pictures:
                    raise Refusal(f"The pictures are too large for {name}.") from None
                if fault.kind is Kind.TOO_LONG:
                    self._shrink(request.reading + limit, fault.context)
                    if self._limit(request, effort) < limit:
                        continue
                    raise TooLong(f"The prompt is too long for {name} ({fault}).") from None
                if request.pictures and dialect.refuses_pictures(fault):
                    self._profile = replace(self._profile, vision=False)
                    raise CannotSee(f"{name} cannot see pictures.") from None
                if (most := dialect.output_limit(fault)) and most < limit:
                    self._output_limit = most
                elif named := dialect.blamed(fault, sent) or dialect.suspects(fault, sent, self._accepted):
                    if "reasoning_effort" in named and effort != self._reasoning.effort:
                        named = {SWITCHING_OFF}
                    # A refusal of this one value, or this one schema, says nothing about other requests.
                    particular = named <= self._accepted or "invalid schema" in fault.message.lower()
                    (just_now if particular else lessons).update(named)
                else:
                    raise
            else:
                self._refused |= lessons
                self._accepted |= sent
                self._tell_of_losses(request, sent)
                return body, reply

    async def _send(
        self,
        connection: "Connection",
        request: Request,
        body: dict[str, Any],
        limit: int,
        on_text: Callable[[str], None] | None,
        bill: Bill,
    ) -> Reply:
        """Every request passes here, so none is made without money for it, and none goes uncounted."""
        if not self._affords(request, limit, bill):
            raise Fault(Kind.CAPPED, "a spending cap is near")
        reply = Reply(limit, self._says_stop)
        try:
            await connection.chat(body, reply, self._preview(request, on_text) if on_text else None)
        except Fault as fault:
            bill.failure = str(fault)
            raise
        finally:
            if reply.billed:
                tokens = reply.tokens(request.reading)
                bill.add(tokens, self._tariff.settle(tokens, reply.usage.get("cost")))
        return reply

    def _affords(self, request: Request, limit: int, bill: Bill) -> bool:
        return bill.allows(request.reading + limit, self.profile.price(request.reading, limit))

    def _tell_of_losses(self, request: Request, sent: Set[str]) -> None:
        for name in sorted({*SAMPLING, "seed"} - sent - self._told):
            if (value := getattr(request, name)) is not None:
                self._told.add(name)
                self._notify(f"{self._profile.model} does not take a {name} of {value}, so it was left out.")

    def _preview(self, request: Request, on_text: Callable[[str], None]) -> Callable[[str], None]:
        shown = ""
        on_text(shown)

        def on_raw(raw: str) -> None:
            nonlocal shown
            text = thoughts.answer_so_far(raw, self._starts_thinking)
            if text != shown and not (request.tools and tool_calls.MARK.startswith(text[:4])):
                shown = text
                on_text(dialect.well_formed(text))

        return on_raw

    @property
    def _context(self) -> int:
        squeezed = time.monotonic() < self._squeeze_ends
        return min(self._squeeze, self._profile.context) if squeezed else self._profile.context

    def _limit(self, request: Request, effort: str) -> int:
        limit = request.max_tokens
        if self._found_thinking or (self._reasoning.thinks and effort != NONE):
            free = self._context - request.reading - TEMPLATE_TOKENS
            limit = max(limit, min(limit + THINKING_ROOM, free))
        return min(limit, self._output_limit or limit)

    def _shrink(self, asked: int, named: int | None) -> None:
        """Report a context that this request would not fit, even if by our count the server's figure does."""
        if named:
            self._profile = replace(self._profile, context=min(named, self._profile.context))
        if not named or asked <= named:
            self._squeeze = min(self._context, max(asked * 3 // 4, SMALLEST_CONTEXT))
            self._squeeze_ends = time.monotonic() + SQUEEZE_SECONDS

    def _learn(self, reply: Reply, completion: Completion) -> None:
        self.has_answered |= bool(completion.text or completion.calls)
        self._says_stop |= reply.done and reply.finish == "stop"
        thought = reply.shows_thought or thoughts.has_thoughts(reply.raw)
        if completion.cut_short:
            self._found_thinking |= thought or self._starts_thinking or not (reply.raw or completion.calls)
        else:
            self._starts_thinking = thoughts.lacks_opener(reply.raw)
            self._found_thinking |= thought and not self._reasoning.thinks

    def _completion(self, body: dict[str, Any], reply: Reply, seconds: float) -> Completion:
        raw = dialect.well_formed(reply.raw)
        all_thought = reply.cut_short and self._starts_thinking and not thoughts.has_thoughts(raw)
        offered = {"tools": [one["function"]["name"] for one in body["tools"]]} if "tools" in body else {}
        return Completion(
            text="" if all_thought else thoughts.answer_in(raw),
            raw=raw,
            provider=self._profile.provider,
            model=self._profile.model,
            input_tokens=0,
            output_tokens=0,
            seconds=seconds,
            cut_short=reply.cut_short,
            parameters={name: value for name, value in body.items() if name != "messages"} | offered,
        )
