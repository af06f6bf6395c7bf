"""A strict OpenAI-compatible server on loopback, with the faults and quirks of real ones.

async with ModelServer(reply=lambda body: "Hello") as server:
    server.fail(Fail(429, retry_after=1))
    ...  # Point OPENAI_BASE_URL at server.url, then look at server.requests.
"""

import asyncio
import inspect
import json
import random
import re
import zlib
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from aiohttp import web

Body = dict[str, Any]

_PARAMETERS: Mapping[str, type | tuple[type, ...]] = {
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
}


@dataclass(eq=False)
class Fail(Exception):
    """An error response. Queue it with `ModelServer.fail`, or raise it from `reply`. The status may be 200."""

    status: int = 500
    message: str = "The server had an error."
    code: str | None = None
    param: str | None = None
    retry_after: float | None = None


Fault = Fail | Literal["drop", "cut", "error_event", "hang"]
"""Beside an error response: drop the connection, end a stream early, end it with an error, or never answer."""


def _okay(body: Body) -> str:
    return "OK."


@dataclass(kw_only=True, eq=False)
class ModelServer:
    """`reply` takes the request's body and returns the text. Settings may be changed while it runs."""

    reply: Callable[[Body], str | Awaitable[str | None] | None] = field(default=_okay, kw_only=False)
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
    failure_rate: float = 0.0
    seed: int = 0
    port: int = 0

    requests: list[Body] = field(default_factory=list, init=False)
    """The body of every chat request, failed ones too."""
    embedded: list[Body] = field(default_factory=list, init=False)
    in_flight: int = field(default=0, init=False)
    most_in_flight: int = field(default=0, init=False)
    abandoned: int = field(default=0, init=False)
    """Requests that the client closed before their end."""

    def __post_init__(self) -> None:
        self._faults: deque[Fault] = deque()
        self._random = random.Random(self.seed)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/v1"

    def fail(self, *faults: Fault) -> None:
        """Spoil the next chat requests, one for each fault."""
        self._faults.extend(faults)

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=50 * 2**20, middlewares=[self._guard])
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_post("/v1/embeddings", self._embeddings)
        app.router.add_post("/v1/completions", self._echo)
        app.router.add_get("/v1/models", self._models)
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
                raise Fail(401, f"Incorrect API key provided: {given}.", "invalid_api_key")
            return await handler(request)
        except Fail as fail:
            headers = {} if fail.retry_after is None else {"Retry-After": f"{fail.retry_after:g}"}
            return web.json_response(_error(fail), status=fail.status, headers=headers)

    async def _models(self, _: web.Request) -> web.Response:
        context = {"max_model_len": self.context} if self.context else {}
        data = [
            {"id": name, "object": "model", "created": 0, "owned_by": "test"} | context
            for name in self.models
        ]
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

    async def _echo(self, request: web.Request) -> web.Response:
        body = await request.json()
        if not (self.logprobs and body.get("echo")):
            raise web.HTTPNotFound
        tokens = [*body["prompt"].split(), "and"]
        logprobs = {"tokens": tokens, "token_logprobs": [None, *(-len(token) for token in tokens[1:])]}
        return web.json_response({"choices": [{"index": 0, "text": " ".join(tokens), "logprobs": logprobs}]})

    async def _chat(self, request: web.Request) -> web.StreamResponse:
        body = await request.json()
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
        prompt_tokens = self._check(body)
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
        if self.delay:
            await asyncio.sleep(self.delay)
        # A spoilt request never reaches `reply`, so a scripted answer is not used up.
        text = "This reply breaks o" if fault else self.reply(body)
        if inspect.isawaitable(text):
            text = await text
        thought, finish = self.reasoning_tokens, "stop"
        limit = body.get("max_completion_tokens") or body.get("max_tokens")
        if limit and thought >= limit:
            text, thought, finish = "", limit, "length"
        written = thought + len(text or "") // 4 + 1
        usage = {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": written,
            "total_tokens": prompt_tokens + written,
        }
        head = {"id": f"chatcmpl-{len(self.requests)}", "created": 0, "model": body["model"]}
        reasoning = {"reasoning_content": "Let me think."} if thought else {}
        if not streaming:
            message = {"role": "assistant", "content": text, **reasoning}
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            whole = {**head, "object": "chat.completion", "choices": choices}
            return web.json_response(whole | ({"usage": usage} if self.usage else {}))

        def chunk(delta: Body, finish: str | None = None) -> Body:
            return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

        head["object"] = "chat.completion.chunk"
        text, size = text or "", self.chunk_size
        events: list[Body | str] = [chunk({"role": "assistant", "content": None, **reasoning})]
        events += [chunk({"content": text[start : start + size]}) for start in range(0, len(text), size)]
        if fault == "error_event":
            events.append(_error(Fail()))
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
            raise Fail(404, f"The model `{model}` does not exist.", "model_not_found")

    def _check(self, body: Body) -> int:
        """Refuse what a real server would, and count the prompt's tokens."""
        self._check_model(body)
        for name, value in body.items():
            if name not in _PARAMETERS or name in self.refuses:
                raise Fail(400, f"Unsupported parameter: '{name}'.", "unsupported_parameter", name)
            if not isinstance(value, _PARAMETERS[name]) or (name.startswith("max_") and body[name] < 1):
                raise Fail(400, f"Invalid value for '{name}'.", "invalid_value", name)
        if "stream_options" in body and not body.get("stream"):
            raise Fail(400, "'stream_options' is only allowed when 'stream' is on.", param="stream_options")
        messages = body.get("messages", [])
        roles = " ".join(str(message.get("role")) for message in messages)
        if "system" in self.refuses and "system" in roles:
            raise Fail(400, "System role not supported")
        if not re.fullmatch(r"(system )?(user assistant )*user", roles):
            raise Fail(400, "Conversation roles must alternate user/assistant/user/assistant/...")
        tokens = sum(map(self._tokens_in, messages))
        asked = tokens + (body.get("max_completion_tokens") or body.get("max_tokens") or 0)
        if self.context and asked > self.context:
            message = f"This model's maximum context length is {self.context} tokens. You requested {asked}."
            raise Fail(400, message, "context_length_exceeded", "messages")
        return tokens

    def _tokens_in(self, message: Body) -> int:
        if message.keys() != {"role", "content"} or not message["content"]:
            raise Fail(400, "A message has a role, some content, and nothing else.", param="messages")
        content = message["content"]
        tokens = 4
        parts: list[Body] = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for part in parts:
            if part["type"] == "text":
                tokens += len(part["text"]) // 4
            elif "image" in self.refuses:
                raise Fail(400, "Invalid content type. image_url is only supported by certain models.")
            elif not re.match(r"data:image/(png|jpeg|gif|webp);base64,", part["image_url"]["url"]):
                raise Fail(400, "Invalid image.", "invalid_image_format")
            else:
                tokens += 85
        return tokens


def _error(fail: Fail) -> Body:
    kind = "invalid_request_error" if 400 <= fail.status < 500 else "server_error"
    return {"error": {"message": fail.message, "type": kind, "param": fail.param, "code": fail.code}}


def _vector(text: str) -> list[float]:
    """Counts of words, so that texts which share words are close."""
    vector = [0.0] * 256
    for word in re.findall(r"\w+", text.casefold()):
        vector[zlib.crc32(word.encode()) % len(vector)] += 1
    return vector
