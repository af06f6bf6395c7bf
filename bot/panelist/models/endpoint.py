"""One provider: its connection, its queue, its models, and the policy for trying again."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception_type,
    stop_before_delay,
    wait_exponential,
)

from panelist.config import Provider
from panelist.errors import UsageError, nearest
from panelist.models import Completion, ModelError, Outage, Profile, Refusal, Request, catalogue
from panelist.models.catalogue import Listed, Survey, dig
from panelist.models.faults import Fault, Kind
from panelist.models.lanes import FairQueue
from panelist.models.model import Model
from panelist.models.once import Once

if TYPE_CHECKING:
    from panelist.models.connection import Connection

T = TypeVar("T")
log = logging.getLogger(__name__)

FIRST_WAIT = 0.25
ATTEMPTS = {Kind.PASSING: 6, Kind.UNREACHABLE: 6, Kind.BUSY: 10}
SURVEY_SECONDS = 3.0
PROBE_SECONDS = 20.0
PROBE = Request(system="", user="Say OK.", max_tokens=16)


class Endpoint:
    def __init__(self, name: str, provider: Provider, key: str) -> None:
        self.name = name
        self._provider = provider
        self._key = key.strip()
        self._address = _address(name, provider.base_url)
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{provider.api_key_env} has a character that no key has. Copy the key again.")
        self._queue = FairQueue(provider.concurrency)
        self._connection = Once(partial(asyncio.to_thread, self._connect))
        self._survey = Once(self._look_around)
        self._prices: dict[str, Once[Listed]] = {}
        self._models: dict[str, Model] = {}
        self._reached = False
        self._silent_until = 0.0

    async def profile(self, model: str) -> Profile:
        return (await self._model(model)).profile

    async def guess(self, model: str) -> Profile:
        """A profile from the settings and the price table alone, for a server that cannot be asked."""
        if model in self._models:
            return self._models[model].profile
        model = model or self._provider.model or catalogue.default_model(self._provider.base_url, Survey())
        return catalogue.describe(self.name, self._provider, model, Survey(), await self._listed(model))

    async def complete(
        self, name: str, request: Request, on_text: Callable[[str], None] | None
    ) -> Completion:
        model = await self._model(name)
        # A call keeps its place while it waits to try again, which eases a server that is too busy.
        await self._queue.acquire(request.lane)
        try:
            completion = await self._insist(model, request, on_text)
        except Fault as fault:
            raise await self._explain(fault, model.profile.model) from None
        finally:
            self._queue.release()
        return completion

    async def embed(self, model: str, texts: list[str]) -> Any:
        connection = await self._connection.get()
        body = {"model": model, "input": texts, "encoding_format": "float"}
        try:
            return await self._retrying(partial(connection.post, "/embeddings", body), 30.0, most=3)
        except Fault as fault:
            raise await self._explain(fault, model) from None

    async def logprobs(self, name: str, text: str) -> list[float] | None:
        model = (await self.profile(name)).model
        connection = await self._connection.get()
        body = {"model": model, "prompt": text, "echo": True, "logprobs": 0, "max_tokens": 1}
        await self._queue.acquire("")
        try:
            answer = await self._retrying(
                partial(connection.post, "/completions", body), self._provider.timeout
            )
        except Fault as fault:
            if fault.kind in (Kind.REFUSED, Kind.TOO_LONG, Kind.NO_API, Kind.NO_MODEL):
                return None
            raise await self._explain(fault, model) from None
        finally:
            self._queue.release()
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

    async def _insist(
        self, model: Model, request: Request, on_text: Callable[[str], None] | None
    ) -> Completion:
        """Raises `Refusal` for a request that keeps failing on a server that works, and otherwise `Fault`."""
        connection = await self._connection.get()
        ask = partial(model.ask, connection, request, on_text)
        deadline = asyncio.get_running_loop().time() + self._provider.timeout
        try:
            return await self._retrying(ask, self._provider.timeout)
        except Fault as fault:
            if fault.kind is not Kind.PASSING:
                raise
            failure = fault
        # Ask something trivial: a session that paused for a request that can never work would never finish.
        try:
            probe = partial(model.ask, connection, PROBE, None)
            await self._retrying(probe, min(PROBE_SECONDS, self._provider.timeout), most=1)
        except (Fault, Refusal):
            raise failure from None
        # The server may have come back just now.
        if (left := deadline - asyncio.get_running_loop().time()) > 0:
            with suppress(Fault):
                return await self._retrying(ask, left, most=1)
        raise Refusal(f"{model.profile.model} answers other requests, but not this one ({failure}).")

    async def _retrying(self, call: Callable[[], Awaitable[T]], seconds: float, most: int = 10) -> T:
        deadline = asyncio.get_running_loop().time() + seconds

        async def attempt() -> T:
            try:
                async with asyncio.timeout_at(deadline):
                    result = await call()
            except TimeoutError:
                raise Fault(Kind.PASSING, f"no full answer within {seconds:g} seconds") from None
            except Fault as fault:
                self._reached |= fault.kind is not Kind.UNREACHABLE
                raise
            self._reached = True
            return result

        def out_of_attempts(state: RetryCallState) -> bool:
            # A server that was never there is a wrong address, not a passing fault.
            return not self._reached or state.attempt_number >= min(most, ATTEMPTS.get(_fault(state).kind, 1))

        def report(state: RetryCallState) -> None:
            log.info("%s failed (%s); retrying in %.1f s", self._address, _fault(state), state.upcoming_sleep)

        return await AsyncRetrying(
            retry=retry_if_exception_type(Fault),
            wait=_wait,
            stop=lambda state: out_of_attempts(state) or stop_before_delay(seconds)(state),
            before_sleep=report,
            reraise=True,
        )(attempt)

    def _connect(self) -> "Connection":
        from panelist.models.connection import Connection

        url = self._provider.base_url
        return Connection(url, self._key, self._provider.concurrency + 16, direct=catalogue.is_local(url))

    async def _model(self, asked: str) -> Model:
        if asked not in self._models:
            url = self._provider.base_url
            survey = await self._survey.get()
            name = asked or self._provider.model or catalogue.default_model(url, survey)
            listed = await self._listed(name)
            profile = catalogue.describe(self.name, self._provider, name, survey, listed)
            model = Model(profile, listed.cached, on_openai=catalogue.is_openai(url))
            self._models[asked] = self._models.setdefault(name, model)
        return self._models[asked]

    async def _listed(self, model: str) -> Listed:
        look_up = partial(asyncio.to_thread, catalogue.look_up, self._provider.base_url, model)
        return await self._prices.setdefault(model, Once(look_up)).get()

    async def _look_around(self) -> Survey:
        url = self._provider.base_url.rstrip("/")
        silence = Fault(Kind.UNREACHABLE, "no answer")
        if time.monotonic() < self._silent_until:
            raise await self._explain(silence, "")
        listing = await self._get("/models", SURVEY_SECONDS)
        props_url = url.removesuffix("/v1") + "/props"
        if not self._reached:
            # Even a 404 tells a server that is slow to list its models from one that is not there.
            await self._get(props_url, SURVEY_SECONDS)
            if not self._reached:
                self._silent_until = time.monotonic() + SURVEY_SECONDS  # Spare the next caller the wait.
                raise await self._explain(silence, "")
            listing = await self._get("/models", PROBE_SECONDS)
        entries = dig(listing, "data") or listing
        entries = entries if isinstance(entries, list) else []
        models = {entry["id"]: entry for entry in entries if isinstance(dig(entry, "id"), str)}
        props = None
        if catalogue.is_local(url) or any(entry.get("owned_by") == "llamacpp" for entry in models.values()):
            props = await self._get(props_url, SURVEY_SECONDS)
        # Calls beyond llama.cpp's slots would wait in its queue, unfairly and against their deadlines.
        if isinstance(slots := dig(props, "total_slots"), int) and slots > 0:
            self._queue.limit = min(self._queue.limit, slots)
        return Survey(models, props if isinstance(props, dict) else {})

    async def _get(self, path: str, seconds: float) -> Any:
        """None if the server will not say: many lack these pages, or keep them from a key that can chat."""
        connection = await self._connection.get()
        try:
            return await self._retrying(partial(connection.get, path), seconds, most=3)
        except Fault as fault:
            # llama.cpp answers 503 while it loads its model, and has more to say later.
            if fault.kind is Kind.UNREACHABLE or fault.status == 503:
                raise await self._explain(fault, "") from None
            return None

    async def _explain(self, fault: Fault, model: str) -> ModelError:
        server = f"model server at {self._address}"
        variable = self._provider.api_key_env
        match fault.kind:
            case Kind.UNREACHABLE:
                return Outage(
                    f"Cannot reach the {server} ({fault}). Check the address, and that it is running."
                )
            case Kind.KEY if self._key:
                return Outage(f"The {server} refused the key ({fault}). Check {variable}.")
            case Kind.KEY:
                advice = f"Set {variable}." if variable else f'Give provider "{self.name}" an api_key_env.'
                return Outage(f"The {server} needs a key. {advice}")
            case Kind.QUOTA:
                return Outage(
                    f"The account at {self._address} is out of credit ({fault}). Check its billing."
                )
            case Kind.NO_MODEL:
                hint = nearest(model, (await self._survey.get()).models)
                return Outage(
                    f'The {server} has no model "{model}"{hint} Name one with --model or PANELIST_MODEL.'
                )
            case Kind.NO_API:
                return Outage(
                    f"There is no OpenAI API at {self._address} ({fault}). Its address usually ends in /v1."
                )
            case Kind.BUSY:
                return Outage(f"The {server} is limiting our requests ({fault}). Try again later.")
            case Kind.PASSING:
                return Outage(f"The {server} keeps failing ({fault}). Try again later.")
            case _:
                return Refusal(f"{model} refused the request ({fault}).")


def _fault(state: RetryCallState) -> Fault:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, Fault)
    return fault


def _wait(state: RetryCallState) -> float:
    backoff = wait_exponential(FIRST_WAIT, max=16)(state) * random.uniform(0.75, 1)
    return max(_fault(state).retry_after or 0, backoff)


def _address(name: str, url: str) -> str:
    """The URL without its query, fit to show."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if "@" in parts.netloc:
            raise UsageError(
                f'The base URL of provider "{name}" cannot hold a password. Give it a key instead.'
            )
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
    raise UsageError(f'The base URL of provider "{name}" must look like http://localhost:11434/v1.')
