"""One provider: its connection, its queue and its models. It tells one lost request from an outage."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from panelist.config import ImageModel, Provider
from panelist.errors import UsageError, nearest
from panelist.models import (
    Completion,
    ModelError,
    Outage,
    Picture,
    Profile,
    Refusal,
    Request,
    Unconfigured,
    catalogue,
    hosts,
    prices,
    web_search,
)
from panelist.models.addresses import is_local, proxy_for, read_address
from panelist.models.bills import Bill
from panelist.models.faults import Fault, Kind
from panelist.models.model import Model
from panelist.models.once import Once
from panelist.models.pace import Pace
from panelist.models.reasoning import reasoning_for
from panelist.models.retries import Retries
from panelist.models.survey import Survey, Surveyor
from panelist.tools import Source

if TYPE_CHECKING:
    from panelist.models.connection import Connection

log = logging.getLogger(__name__)

PROBE_SECONDS = 20.0
PROBE = Request(system="", user="Say OK.", max_tokens=16)

_Ask = Callable[[], Awaitable[Completion]]


class Endpoint:
    def __init__(
        self,
        name: str,
        provider: Provider,
        key: str,
        environ: Mapping[str, str] | None = None,
        notify: Callable[[str], None] = log.warning,
    ) -> None:
        self.name = name
        self._address = address = read_address(name, provider.base_url)
        self._provider = replace(provider, base_url=address.url, model=provider.model or address.model)
        self._key, self._environ, self._notify = key.strip(), environ or {}, notify
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{provider.api_key_env} has a character that no key has. Copy the key again.")
        self._concurrency = provider.concurrency or hosts.host_at(address.url).concurrency
        self._pace = Pace(self._concurrency, provider.timeout)
        self._retries = Retries(address.url)
        self._connection = Once(partial(asyncio.to_thread, self._connect))
        self._survey = Once(partial(self._probe_server, Surveyor(self._retries)))
        self._prices: dict[str, Once[prices.Listed]] = {}
        self._models: dict[str, Model] = {}
        self._outages = 0

    async def profile(self, model: str) -> Profile:
        return (await self._model(model)).profile

    async def guess(self, model: str) -> Profile:
        """A profile from the settings and the price table alone, for a server that cannot be asked."""
        return (self._models.get(model) or await self._describe(model, Survey())).profile

    async def complete(
        self, name: str, request: Request, on_text: Callable[[str], None] | None
    ) -> Completion:
        model, outages = await self._model(name), self._outages
        # Calls that go out together at an unknown price could pass a cap between them, so the first goes alone.
        if request.meter and model.awaits_price:
            async with model.first_call:
                # Those that waited through an outage need not each find it out in turn.
                if model.awaits_price and outages == self._outages:
                    try:
                        return await self._call(model, request, on_text)
                    except Outage:
                        self._outages += 1
                        raise
        return await self._call(model, request, on_text)

    async def embed(self, model: str, texts: list[str]) -> Any:
        await self._survey.get()  # It may correct the address.
        connection = await self._connection.get()
        body = {"model": model, "input": texts, "encoding_format": "float"}
        try:
            return await self._retries.run(partial(connection.post, "/embeddings", body), 30.0, most=3)
        except Fault as fault:
            raise await self._explain(fault, model) from None

    async def transcribe(self, model: str, name: str, audio: bytes) -> str:
        await self._survey.get()  # It may correct the address.
        connection = await self._connection.get()
        try:
            return await self._retries.run(partial(connection.transcribe, model, name, audio), 60.0, most=2)
        except Fault as fault:
            raise await self._explain(fault, model) from None

    async def search(self, name: str, query: str) -> list[Source]:
        model, connection = (await self.profile(name)).model, await self._connection.get()
        try:
            return web_search.cited_in(await connection.post("/responses", web_search.body_for(model, query)))
        except Fault as fault:
            raise await self._explain(fault, model) from None

    async def draw(self, images: ImageModel, prompt: str, changing: Picture | None) -> bytes:
        """One attempt only: a picture whose answer was lost has still been paid for."""
        await self._survey.get()  # It may correct the address.
        draw = partial((await self._connection.get()).draw, images, prompt, changing)
        try:
            return await self._retries.run(draw, self._provider.timeout, most=1)
        except Fault as fault:
            if fault.kind in (Kind.NO_MODEL, Kind.NO_API):
                advice = "Check [images] in config.toml."
                raise Unconfigured(
                    f'{self.name} cannot draw with "{images.model}" ({fault}). {advice}'
                ) from None
            raise await self._explain(fault, images.model) from None

    async def logprobs(self, name: str, text: str) -> list[float] | None:
        model = (await self.profile(name)).model
        connection = await self._connection.get()
        body = {"model": model, "prompt": text, "echo": True, "logprobs": 0, "max_tokens": 1}
        try:
            async with self._pace.place(""):
                post = partial(connection.post, "/completions", body)
                answer = await self._retries.run(post, self._provider.timeout)
        except Fault as fault:
            if fault.kind in (Kind.REFUSED, Kind.TOO_LONG, Kind.OUT_OF_ROOM, Kind.NO_API, Kind.NO_MODEL):
                return None
            raise await self._explain(fault, model) from None
        with suppress(LookupError, TypeError):
            # The first token has no probability, and the last is the model's own. Without echo none is left.
            return [
                float(value) for value in answer["choices"][0]["logprobs"]["token_logprobs"][1:-1]
            ] or None
        return None

    async def close(self) -> None:
        await self._survey.close()
        if connection := await self._connection.close():
            await connection.close()

    async def _call(
        self, model: Model, request: Request, on_text: Callable[[str], None] | None
    ) -> Completion:
        bill = Bill(request.meter)
        try:
            return bill.added_to(await self._complete(model, request, on_text, bill))
        except Fault as fault:
            if fault.kind is Kind.CAPPED:
                cause = f" again ({bill.failure})" if bill.failure else ""
                error = Outage if cause and not model.has_answered else Refusal
                raise error(f"A spending cap leaves no room to ask {model.profile.model}{cause}.") from None
            raise await self._explain(fault, model.profile.model) from None

    async def _complete(
        self, model: Model, request: Request, on_text: Callable[[str], None] | None, bill: Bill
    ) -> Completion:
        """A session goes on after a `Refusal`, so one is given only if the model can answer something trivial."""
        connection, timeout = await self._connection.get(), self._provider.timeout
        ask = partial(model.ask, connection, request, on_text, bill)
        probe = partial(model.ask, connection, PROBE, None, bill)
        while True:
            # A call keeps its place while it waits to try again, which eases a server that is too busy.
            async with self._pace.place(request.lane) as mark:
                deadline = time.monotonic() + timeout
                try:
                    completion = await self._retries.run(ask, timeout)
                except Fault as fault:
                    if fault.late and self._pace.slow_down(mark):
                        continue
                    if fault.kind is Kind.PASSING:
                        return await self._ask_once_more(model, ask, probe, fault, deadline)
                    # A flagged account is turned away in the same words as a flagged prompt.
                    flagged = fault.kind is Kind.FILTERED and (fault.status or not model.has_answered)
                    if fault.kind is Kind.REFUSED or flagged:
                        await self._check_it_answers(model, probe)
                    raise
                self._pace.note_answer(completion.seconds)
                if not model.has_answered:
                    await self._check_it_answers(model, probe)
                return completion

    async def _ask_once_more(
        self, model: Model, ask: _Ask, probe: _Ask, failure: Fault, deadline: float
    ) -> Completion:
        """A session that paused for a request that can never work would never finish."""
        try:
            await self._retries.run(probe, min(PROBE_SECONDS, self._provider.timeout), most=1)
        except (Fault, Refusal):
            raise failure from None
        # The server may have come back just now.
        if (left := deadline - time.monotonic()) > 0:
            with suppress(Fault):
                return await self._retries.run(ask, left, most=1)
        raise Refusal(f"{model.profile.model} answers other requests, but not this one ({failure}).")

    async def _check_it_answers(self, model: Model, probe: _Ask) -> None:
        """A barred region or a spending limit comes as a plain 400, in words that no list could foresee."""
        name = f"{model.profile.model} at {self._address.url}"
        try:
            await self._retries.run(probe, self._provider.timeout)
        except Fault as fault:
            if fault.kind is Kind.CAPPED:
                return
            if fault.kind not in (Kind.REFUSED, Kind.FILTERED):
                raise
            raise Outage(
                f"{name} refuses every request ({fault}). Check the account and the model."
            ) from None
        if not model.has_answered:
            raise Outage(f"{name} gives only empty replies. Name another model, or have it think less.")

    def _connect(self) -> "Connection":
        from panelist.models.connection import Connection

        proxy = proxy_for(self._address.url, self._environ)
        return Connection(self._address, self._key, self._concurrency + 16, proxy)

    async def _probe_server(self, surveyor: Surveyor) -> Survey:
        try:
            survey = await surveyor.survey(await self._connection.get())
        except Fault as fault:
            raise await self._explain(fault, "") from None
        # Calls beyond a server's slots would wait in its queue, unfairly and against their deadlines.
        if isinstance(slots := survey.props.get("total_slots"), int) and slots > 0:
            self._pace.never_above(slots)
        if not self._provider.concurrency:
            self._pace.never_above(hosts.host_at(self._address.url, survey.owners).concurrency)
        return survey

    async def _model(self, asked: str) -> Model:
        if asked not in self._models:
            model = await self._describe(asked, await self._survey.get())
            self._models[asked] = self._models.setdefault(model.profile.model, model)
        return self._models[asked]

    async def _describe(self, asked: str, survey: Survey) -> Model:
        provider, url = self._provider, self._address.url
        name = asked or provider.model or catalogue.default_model(url, survey)
        look_up = partial(asyncio.to_thread, prices.look_up, url, name)
        listed = await self._prices.setdefault(name, Once(look_up)).get()
        host = hosts.host_at(url, survey.owners)
        if provider.tool_calls is False:
            host = replace(host, refuses=frozenset({*host.refuses, "tools"}))
        return Model(
            catalogue.describe(self.name, provider, name, survey, listed),
            host,
            reasoning_for(hosts.host_at(url, survey.owners), name, provider.reasoning_effort),
            prices.Tariff(survey.models.get(name, {}), listed, remote=not is_local(url)),
            self._notify,
        )

    async def _explain(self, fault: Fault, model: str) -> ModelError:
        url, variable = self._address.url, self._provider.api_key_env
        server = f"model server at {url}"
        match fault.kind:
            case Kind.UNREACHABLE:
                if proxy := (await self._connection.get()).proxy:
                    return Outage(f"Cannot reach the {server} ({fault}). Check the proxy: {proxy.shown}.")
                return Outage(
                    f"Cannot reach the {server} ({fault}). Check the address, and that it is running."
                )
            case Kind.KEY if self._key:
                return Outage(f"The {server} refused the key ({fault}). Check {variable}.")
            case Kind.KEY:
                advice = f"Set {variable}." if variable else f'Give provider "{self.name}" an api_key_env.'
                return Outage(f"The {server} needs a key. {advice}")
            case Kind.QUOTA:
                return Outage(f"The account at {url} is out of credit or quota ({fault}). Check its billing.")
            case Kind.NO_MODEL:
                hint = nearest(model, (await self._survey.get()).models.keys() - {model})
                advice = "Name one with --model or PANELIST_MODEL."
                return Outage(f'The {server} has no model "{model}"{hint} {advice} It said: {fault}.')
            case Kind.NO_API:
                return Outage(f"There is no OpenAI API at {url} ({fault}). Its address usually ends in /v1.")
            case Kind.BUSY:
                return Outage(f"The {server} is limiting our requests ({fault}). Try again later.")
            case Kind.PASSING:
                return Outage(f"The {server} keeps failing ({fault}). Try again later.")
            case _:
                return Refusal(f"{model} refused the request ({fault}).")
