"""A strict OpenAI-compatible server on loopback, with the faults and quirks of real ones.

async with ModelServer(reply=lambda body: "Hello") as server:
    server.fail(Fail(429, retry_after=1))
    ...  # Point OPENAI_BASE_URL at server.url, then look at server.requests.

`ModelServer(profile="groq")` has the paths, models, refusals and thoughts of that provider. `PROFILES` names them.
"""

import asyncio
import inspect
import json
import random
import re
import time
import zlib
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Literal, Self

from aiohttp import web

from panelist.models import LITERAL
from panelist.routing.meanings import SYSTEM
from panelist.testing import _images
from panelist.testing._model_api import Body as Body
from panelist.testing._model_api import Fail as Fail
from panelist.testing._model_api import ServerProfile, check_messages, check_parameters, limit_of
from panelist.testing._providers import PROFILES as PROFILES

Fault = Fail | Literal["drop", "cut", "error_event", "hang"]
"""Beside an error response: drop the connection, end a stream early, end it with an error, or never answer."""


def _okay(body: Body) -> str:
    return "OK."


_RESPONSE_PARAMETERS = {
    "model",
    "input",
    "instructions",
    "tools",
    "max_tool_calls",
    "max_output_tokens",
    "store",
}
_AUDIO = (".flac", ".m4a", ".mp3", ".mp4", ".mpeg", ".mpga", ".oga", ".ogg", ".wav", ".webm")


@dataclass(kw_only=True, eq=False)
class ModelServer:
    """`reply` takes the request's body and returns the text. Settings may be changed while it runs."""

    reply: Callable[[Body], str | Awaitable[str | None] | None] = field(default=_okay, kw_only=False)
    profile: str = ""
    """A provider in `PROFILES`. It sets `models`, `any_model`, `context`, `props` and `slots`, unless you do."""
    models: tuple[str, ...] = ("test-model",)
    any_model: bool = True
    """Answer to names beyond `models` too."""
    key: str = ""
    context: int | None = 128_000
    """Listed by /models and enforced, at four characters a token. None does neither."""
    props: Body | None = None
    """What llama.cpp's /props says."""
    delay: float = 0.0
    chunk_size: int = 12
    chunk_delay: float = 0.0
    refuses: Collection[str] = ()
    """Parameters to answer with a 400; also "system" for that role, and "image"."""
    usage: bool = True
    streams: bool = True
    """False answers with plain JSON even when asked to stream."""
    reasoning_tokens: int = 0
    """Thoughts before each answer. If they reach the request's limit, the answer is empty."""
    logprobs: bool = False
    """Serve /completions with `echo`. A word is a token, whose log-probability is minus its length."""
    finish_reason: str | None = "stop"
    """How a reply ends that does not reach its limit."""
    slots: int | None = None
    """How many requests it works on at once, while the rest wait. Set it before the server starts."""
    calls_a_minute: int | None = None
    clock: Callable[[], float] = time.monotonic
    """By which that minute passes."""
    failure_rate: float = 0.0
    seed: int = 0
    port: int = 0
    plain_words: bool = False
    """Pass on requests to interpret a message. Otherwise they reach neither `reply` nor `requests`."""
    pages: Sequence[tuple[str, str, str]] = ()
    """What every web search finds: each a title, an address and a sentence."""
    paint: Callable[[str], bytes] = _images.plain_picture
    """Gives the picture for a prompt, or raises `Fail`."""

    requests: list[Body] = field(default_factory=list, init=False)
    """The body of every chat request, failed ones too."""
    billed: list[Body] = field(default_factory=list, init=False)
    """The usage of every chat request that the model worked on."""
    embedded: list[Body] = field(default_factory=list, init=False)
    searched: list[Body] = field(default_factory=list, init=False)
    drawn: list[Body] = field(default_factory=list, init=False)
    in_flight: int = field(default=0, init=False)
    most_in_flight: int = field(default=0, init=False)
    abandoned: int = field(default=0, init=False)
    """Requests that the client closed before their end."""

    def __post_init__(self) -> None:
        self._faults: deque[Fault] = deque()
        self._random = random.Random(self.seed)
        self._admitted: list[float] = []
        if self.profile and self.profile not in PROFILES:
            raise ValueError(f"There is no profile {self.profile!r}; choose from {', '.join(PROFILES)}.")
        self._ways = ways = PROFILES.get(self.profile) or ServerProfile()
        if self.models == ModelServer.models:
            self.models = tuple(ways.listing) or self.models
        for name in ("any_model", "context", "props", "slots"):
            if getattr(self, name) == getattr(ModelServer, name):
                setattr(self, name, getattr(ways, name))

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}{self._ways.path}"

    def fail(self, *faults: Fault) -> None:
        """Spoil the next chat requests, one for each fault."""
        self._faults.extend(faults)

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=50 * 2**20, middlewares=[self._guard])
        self._slots = asyncio.Semaphore(self.slots) if self.slots else nullcontext()
        root = self._ways.path
        app.router.add_post(f"{root}/chat/completions", self._chat)
        app.router.add_post(f"{root}/embeddings", self._embeddings)
        app.router.add_post(f"{root}/audio/transcriptions", self._transcription)
        app.router.add_post(f"{root}/completions", self._echo)
        app.router.add_post(f"{root}/responses", self._search)
        app.router.add_post(f"{root}/images/{{verb:generations|edits}}", self._draw)
        app.router.add_get(f"{root}/models", self._models)
        app.router.add_get("/props", self._props)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=4096).start()
        self.port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        try:
            given = request.headers.get("Authorization", "").removeprefix("Bearer ")
            if self.key and given != self.key:
                raise self._ways.wrong_key(given)
            return await handler(request)
        except Fail as fail:
            headers = {} if fail.retry_after is None else {"Retry-After": f"{fail.retry_after:g}"}
            return web.json_response(self._ways.error(fail), status=fail.status, headers=headers)

    async def _models(self, _: web.Request) -> web.Response:
        ways = self._ways
        if not ways.lists_models:
            raise Fail(401, "Invalid bearer token")
        context = {ways.context_key: self.context} if self.context and ways.context_key else {}
        data = [ways.entry(name) | context for name in self.models]
        return web.json_response({"object": "list", "data": data})

    async def _props(self, _: web.Request) -> web.Response:
        if self.props is None:
            raise web.HTTPNotFound
        return web.json_response(self.props)

    async def _embeddings(self, request: web.Request) -> web.Response:
        body = await request.json()
        self.embedded.append(body)
        self._check_model(body)
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        if not texts or not all(texts):
            raise Fail(400, "Input cannot be empty.", param="input")
        data = [
            {"object": "embedding", "index": n, "embedding": _vector(text)} for n, text in enumerate(texts)
        ]
        return web.json_response({"object": "list", "model": body["model"], "data": data})

    async def _transcription(self, request: web.Request) -> web.Response:
        """A recording is the text of its own bytes."""
        form = await request.post()
        self._check_model({"model": form.get("model")})
        audio = form.get("file")
        if not isinstance(audio, web.FileField) or not audio.filename.endswith(_AUDIO):
            raise Fail(400, "Invalid file format.", param="file")
        return web.json_response({"text": audio.file.read().decode()})

    async def _draw(self, request: web.Request) -> web.Response:
        self._check_model(body := await _images.read_request(request))
        self.drawn.append(body)
        return _images.answer(self.paint(body["prompt"]))

    async def _search(self, request: web.Request) -> web.Response:
        """The Responses API, only as far as its `web_search` goes."""
        body = await request.json()
        self._check_model(body)
        if unknown := body.keys() - _RESPONSE_PARAMETERS:
            raise self._ways.unsupported(min(unknown))
        if [tool["type"] for tool in body.get("tools", ())] != ["web_search"]:
            raise Fail(400, "Invalid value for 'tools'.", "invalid_value", "tools")
        self.searched.append(body)
        text, notes = "", []
        for title, url, words in self.pages:
            start = len(text := f"{text}{words} ")
            text += f"([{title}]({url}))\n\n"
            notes.append(
                {
                    "type": "url_citation",
                    "title": title,
                    "url": url,
                    "start_index": start,
                    "end_index": len(text) - 2,
                }
            )
        message = {
            "type": "message",
            "content": [{"type": "output_text", "text": text, "annotations": notes}],
        }
        return web.json_response({"output": [{"type": "web_search_call", "status": "completed"}, message]})

    async def _echo(self, request: web.Request) -> web.Response:
        body = await request.json()
        if not (self.logprobs and body.get("echo")):
            raise web.HTTPNotFound
        tokens = [*body["prompt"].split(), "and"]
        logprobs = {"tokens": tokens, "token_logprobs": [None, *(-len(token) for token in tokens[1:])]}
        return web.json_response({"choices": [{"index": 0, "text": " ".join(tokens), "logprobs": logprobs}]})

    async def _chat(self, request: web.Request) -> web.StreamResponse:
        body = await request.json()
        if not self.plain_words and SYSTEM in str(body["messages"][0]["content"]):
            message = {"role": "assistant", "content": LITERAL}
            usage = {"prompt_tokens": 0, "completion_tokens": 0}
            return web.json_response(
                {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}
            )
        self.requests.append(body)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            return await self._answer(request, body)
        except (asyncio.CancelledError, ConnectionError):
            self.abandoned += 1
            raise asyncio.CancelledError from None
        finally:
            self.in_flight -= 1

    async def _answer(self, request: web.Request, body: Body) -> web.StreamResponse:
        body, read, thought = self._admit(body)
        fault = self._next_fault()
        streaming = self.streams and body.get("stream")
        if isinstance(fault, Fail):
            raise fault
        if fault == "hang":
            await asyncio.Event().wait()
        if fault == "drop" or (fault and not streaming):
            assert request.transport
            request.transport.abort()
            return web.Response()
        async with self._slots:
            if self.delay:
                await asyncio.sleep(self.delay)
            # A spoilt request never reaches `reply`, so a scripted answer is not used up.
            text = "This reply breaks o" if fault else self.reply(body)
            if inspect.isawaitable(text):
                text = await text
        finish, limit = self.finish_reason, limit_of(body)
        error = Fail() if fault == "error_event" else None
        if limit and thought >= limit:
            text, thought, finish, error = "", limit, "length", error or self._ways.out_of_room(body)
        elif limit and text and self._ways.cuts_at_limit and len(text) > (room := (limit - thought) * 4 - 1):
            text, finish = text[:room], "length"
        usage = self._ways.usage(body, read, thought, len(text or "") // 4 + 1)
        self.billed.append(usage)
        if error and not fault and (error.status != 200 or not streaming):
            raise error
        head = {"id": f"chatcmpl-{len(self.requests)}", "created": 0, "model": body["model"]}
        reasoning = (
            {self._ways.thought_field: "Let me think."} if thought and self._ways.thought_field else {}
        )
        calls = _calls_in(text or "") if "tools" in body else []
        if calls:
            text, finish = None, finish and self._ways.finish_of_calls
        if not streaming:
            made = [
                {"id": f"call_{n}", "function": {"name": name, "arguments": given}}
                for n, name, given in calls
            ]
            message = {
                "role": "assistant",
                "content": text,
                **reasoning,
                **({"tool_calls": made} if made else {}),
            }
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            whole = {**head, "object": "chat.completion", "choices": choices}
            return web.json_response(whole | ({"usage": usage} if self.usage else {}))

        def chunk(delta: Body, finish: str | None = None) -> Body:
            return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

        head["object"] = "chat.completion.chunk"
        text, size = text or "", self.chunk_size
        events: list[Body | str] = [chunk({"role": "assistant", "content": None, **reasoning})]
        events += [chunk({"content": text[start : start + size]}) for start in range(0, len(text), size)]
        events += [
            chunk({"tool_calls": [piece]}) for call in calls for piece in self._ways.call_pieces(*call)
        ]
        if error:
            wrapped = self._ways.error(error)
            events.append(wrapped[0] if isinstance(wrapped, list) else wrapped)
        elif not fault:
            events.append(chunk({}, finish))
            if self.usage and body.get("stream_options", {}).get("include_usage"):
                events.append({**head, "choices": [], "usage": usage})
            events.append("[DONE]")
        return await self._stream(request, events)

    async def _stream(self, request: web.Request, events: list[Body | str]) -> web.StreamResponse:
        lines = [f"data: {e if isinstance(e, str) else json.dumps(e)}\n\n".encode() for e in events]
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for line in lines if self.chunk_delay else [b"".join(lines)]:
            await response.write(line)
            if self.chunk_delay:
                await asyncio.sleep(self.chunk_delay)
        return response

    def _next_fault(self) -> Fault | None:
        if self._faults:
            return self._faults.popleft()
        if self._random.random() >= self.failure_rate:
            return None
        busy = Fail(429, "Rate limit reached.", "rate_limit_exceeded", retry_after=0)
        faults: list[Fault] = [Fail(500), Fail(503), Fail(200), busy, "drop", "cut", "error_event"]
        return self._random.choice(faults)

    def _check_model(self, body: Body) -> None:
        model = body.get("model")
        if not model or not (self.any_model or model in self.models):
            raise self._ways.no_model(model)

    def _admit(self, body: Body) -> tuple[Body, int, int]:
        """Refuse what a real server would. Gives what it heeds of the body, and the tokens of prompt and thought."""
        self._check_model(body)
        check_parameters(body, self.refuses, self._ways)
        body = {name: value for name, value in body.items() if name not in self._ways.ignores}
        read = check_messages(body.get("messages", []), self.refuses)
        asked = read + limit_of(body)
        if self.context and asked > self.context and (fail := self._ways.too_long(asked, self.context)):
            raise fail
        thought = self._ways.thoughts(body)
        if self.calls_a_minute:
            now = self.clock()
            self._admitted = [when for when in self._admitted if when + 60 > now]
            if len(self._admitted) >= self.calls_a_minute:
                raise self._ways.too_many(self._admitted[0] + 60 - now)
            self._admitted.append(now)
        return body, read, self.reasoning_tokens or thought


def _calls_in(text: str) -> list[tuple[int, str, str]]:
    """Those of a reply made by `calling`. A call with no arguments has none on the wire."""
    calls = (json.loads(line) for line in re.findall(r"(?m)^CALL (.*)", text))
    return [
        (n, one["name"], json.dumps(one["arguments"]) * bool(one["arguments"])) for n, one in enumerate(calls)
    ]


def _vector(text: str) -> list[float]:
    """Counts of words, so that texts which share words are close."""
    vector = [0.0] * 256
    for word in re.findall(r"\w+", text.casefold()):
        vector[zlib.crc32(word.encode()) % len(vector)] += 1
    return vector
