"""Single requests through the openai SDK. Whatever goes wrong leaves here as a `Fault`.

Importing this is slow. It uses the SDK's untyped `get` and `post`, because building typed parameters and a
pydantic model for each chunk costs more than all the rest of a call.
"""

import asyncio
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import httpx2
import openai

from panelist.models.faults import Fault, Kind, diagnose

CONNECT_SECONDS = 4.0
_MALFORMED = "the answer is not in the form of the OpenAI API"


@dataclass
class Reply:
    raw: str = ""
    finish: str = ""
    reasoned: bool = False
    reasoning_bytes: int = 0
    usage: dict[str, Any] = field(default_factory=dict)

    def add(self, chunk: dict[str, Any]) -> bool:
        """Take in a streamed chunk or a whole response, and say whether the text grew."""
        try:
            return self._add(chunk)
        except (ValueError, TypeError, AttributeError, LookupError):
            raise Fault(Kind.PASSING, _MALFORMED) from None

    def _add(self, chunk: dict[str, Any]) -> bool:
        if usage := chunk.get("usage"):
            self.usage = dict(usage)
        if not (choices := chunk.get("choices")):
            return False
        choice = choices[0]
        self.finish = choice.get("finish_reason") or self.finish
        part = choice.get("delta") or choice.get("message") or {}
        if text := part.get("content") or part.get("refusal"):
            if isinstance(text, list):
                self.reasoned |= any(piece.get("type") == "thinking" for piece in text)
                text = "".join(piece["text"] for piece in text if piece.get("type") == "text")
            self.raw += text
            return True
        if thought := part.get("reasoning_content") or part.get("reasoning"):
            self.reasoned = True
            self.reasoning_bytes += len(thought)
        return False


class Connection:
    def __init__(self, base_url: str, key: str, connections: int, direct: bool) -> None:
        """`direct` ignores the environment's proxies, which cannot reach this machine's loopback."""
        self._key = key
        self._turnstile = asyncio.Lock()
        self._client = openai.AsyncOpenAI(
            base_url=base_url,
            api_key=key or "none",  # The SDK insists on one.
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            http_client=openai.DefaultAioHttpClient(
                limits=httpx2.Limits(max_connections=connections, keepalive_expiry=4), trust_env=not direct
            ),
        )

    async def get(self, path: str) -> Any:
        with self._faults():
            return await self._client.get(path, cast_to=object)

    async def post(self, path: str, body: dict[str, Any]) -> Any:
        with self._faults():
            return await self._client.post(path, body=body, cast_to=object)

    async def chat(self, body: dict[str, Any], on_raw: Callable[[str], None] | None) -> Reply:
        reply = Reply()
        await self._take_turn()
        with self._faults():
            stream = await self._client.post(
                "/chat/completions",
                body=body,
                cast_to=object,
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
            async with stream:
                await self._take_turn()
                media_type = stream.response.headers.get("content-type", "")
                if "application/json" in media_type or "html" in media_type:
                    await stream.response.aread()
                    return self._without_key(self._whole(stream.response))
                chunk: Any
                async for chunk in stream:
                    if reply.add(chunk) and on_raw:
                        on_raw(reply.raw)
        if reply.finish in ("", "error"):
            raise Fault(Kind.PASSING, "the reply broke off")
        return self._without_key(reply)

    async def close(self) -> None:
        await self._client.close()

    async def _take_turn(self) -> None:
        """One call a pass of the event loop. Hundreds in one pass would keep a person's click waiting."""
        async with self._turnstile:
            await asyncio.sleep(0)

    def _without_key(self, reply: Reply) -> Reply:
        if len(self._key) >= 12:  # Shorter ones are placeholders such as "ollama", and may be plain words.
            reply.raw = reply.raw.replace(self._key, "[key]")
        return reply

    def _whole(self, response: httpx2.Response) -> Reply:
        """Some servers ignore `stream`, and some answer 200 with an error."""
        if "html" in response.headers["content-type"]:
            raise Fault(Kind.NO_API, "a web page in place of an answer")
        body = response.json()
        if not isinstance(body, dict) or not body.get("choices"):
            raise diagnose(200, body, response.headers, self._key)
        reply = Reply()
        reply.add(body)
        return reply

    @contextmanager
    def _faults(self) -> Iterator[None]:
        # `from None` throughout: the SDK's errors may quote the key, and tracebacks get logged.
        try:
            yield
        except openai.APIStatusError as error:
            raise diagnose(error.status_code, error.body, error.response.headers, self._key) from None
        except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError) as error:
            raise _broken(error) from None
        except openai.APIError as error:
            raise diagnose(200, error.body, {}, self._key) from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise Fault(Kind.PASSING, _MALFORMED) from None


def _broken(error: BaseException | None) -> Fault:
    while error:
        if isinstance(error, aiohttp.ConnectionTimeoutError):
            return Fault(Kind.UNREACHABLE, "no answer")
        if isinstance(error, aiohttp.ClientConnectorDNSError):
            return Fault(Kind.UNREACHABLE, "no such host")
        if isinstance(error, aiohttp.ClientSSLError):
            return Fault(Kind.UNREACHABLE, "no secure connection could be made")
        if isinstance(error, aiohttp.ClientConnectorError):
            return Fault(
                Kind.UNREACHABLE, os.strerror(error.errno).lower() if error.errno else "no connection"
            )
        error = error.__cause__
    return Fault(Kind.PASSING, "the connection broke")
