"""Single requests through the openai SDK. Whatever goes wrong leaves here as a `Fault`.

Importing this is slow. It uses the SDK's untyped `get` and `post`, because building typed parameters and a
pydantic model for each chunk costs more than all the rest of a call.
"""

import asyncio
import base64
import json
import os
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

import aiohttp
import httpx2
import openai
import socksio

from panelist.config import ImageModel
from panelist.models import Picture, Unconfigured
from panelist.models.addresses import Address, Proxy
from panelist.models.faults import MALFORMED, Fault, Kind, diagnose
from panelist.models.streams import Reply

CONNECT_SECONDS = 4.0


class _Stream(openai.AsyncStream[object]):
    """The SDK ends a stream in the same way whether `[DONE]` came or the server just stopped."""

    done = False

    async def _iter_events(self) -> AsyncIterator[Any]:
        events: Any = super()._iter_events()
        async with aclosing(events):
            async for event in events:
                self.done = event.data.startswith("[DONE]")
                yield event


class Connection:
    def __init__(self, address: Address, key: str, connections: int, proxy: Proxy | None) -> None:
        self._key, self.proxy = key, proxy
        self._turnstile = asyncio.Lock()
        try:
            self._client = openai.AsyncOpenAI(
                base_url=address.url,
                default_query=dict(address.query),
                api_key=key or "none",  # The SDK insists on one.
                max_retries=0,
                timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
                http_client=_http_client(address, connections, proxy),
            )
        except httpx2.InvalidURL:
            via = f" or its proxy's ({proxy.shown})" if proxy else ""
            raise Unconfigured(f"The address {address.url}{via} has no valid host name.") from None

    @property
    def url(self) -> str:
        return str(self._client.base_url).rstrip("/")

    @url.setter
    def url(self, url: str) -> None:
        self._client.base_url = url

    async def get(self, path: str) -> Any:
        with self._faults():
            return await self._client.get(path, cast_to=object)

    async def post(self, path: str, body: dict[str, Any]) -> Any:
        with self._faults():
            return await self._client.post(path, body=body, cast_to=object)

    async def transcribe(self, model: str, name: str, audio: bytes) -> str:
        with self._faults():
            return (await self._client.audio.transcriptions.create(model=model, file=(name, audio))).text

    async def draw(self, images: ImageModel, prompt: str, changing: Picture | None) -> bytes:
        given = {"model": images.model, "prompt": prompt, "size": images.size, "quality": images.quality}
        asked: dict[str, Any] = {name: value for name, value in given.items() if value}
        with self._faults():
            if changing:
                file = (changing.media_type.replace("/", "."), changing.data, changing.media_type)
                answer = await self._client.images.edit(image=file, **asked)
            else:
                answer = await self._client.images.generate(**asked)
        try:
            return base64.b64decode(answer.data[0].b64_json)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise Fault(Kind.PASSING, "the answer has no picture in b64_json") from None

    async def chat(self, body: dict[str, Any], reply: Reply, on_raw: Callable[[str], None] | None) -> None:
        """Fill in `reply`, which shows what was spent even if this fails or is cancelled."""
        await self._take_turn()
        reply.billed = True
        try:
            with self._faults():
                await self._stream(body, reply, on_raw)
        except Fault as fault:
            if fault.kind is not Kind.OUT_OF_ROOM:
                turned_away = fault.status >= 300 or fault.kind in (Kind.UNREACHABLE, Kind.NO_API)
                reply.billed = bool(not turned_away or reply.raw or reply.usage or reply.shows_thought)
                raise
            reply.end_at_limit()
        reply.check_end()
        if len(self._key) >= 12:  # Shorter ones are placeholders such as "ollama", and may be plain words.
            reply.raw = reply.raw.replace(self._key, "[key]")

    async def close(self) -> None:
        await self._client.close()

    async def _stream(self, body: dict[str, Any], reply: Reply, on_raw: Callable[[str], None] | None) -> None:
        stream = await self._client.post(
            "/chat/completions", body=body, cast_to=object, stream=True, stream_cls=_Stream
        )
        async with stream:
            await self._take_turn()
            media_type = stream.response.headers.get("content-type", "")
            if "application/json" in media_type or "html" in media_type:
                await stream.response.aread()
                reply.add(self._whole(stream.response))
                reply.end_whole()
                return
            chunk: Any
            async for chunk in stream:
                grew = reply.add(chunk)
                if reply.overruns:
                    reply.end_at_limit()
                    return
                if grew and on_raw:
                    on_raw(reply.raw)
            reply.done = stream.done

    async def _take_turn(self) -> None:
        """One call a pass of the event loop. Hundreds in one pass would keep a person's click waiting."""
        async with self._turnstile:
            await asyncio.sleep(0)

    def _whole(self, response: httpx2.Response) -> dict[str, Any]:
        """Some servers ignore `stream`, and some answer 200 with an error."""
        if "html" in response.headers["content-type"]:
            raise Fault(Kind.NO_API, "a web page in place of an answer")
        body = response.json()
        if not isinstance(body, dict) or not body.get("choices"):
            raise diagnose(200, body, response.headers, self._key)
        return body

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
        except socksio.SOCKSError:
            raise Fault(Kind.UNREACHABLE, "the proxy does not speak SOCKS5") from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise Fault(Kind.PASSING, MALFORMED) from None


def _http_client(address: Address, connections: int, proxy: Proxy | None) -> httpx2.AsyncClient:
    secure = any(hop.url.startswith("https") for hop in (address, proxy) if hop)
    try:
        certificates = httpx2.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    except OSError as error:
        raise Unconfigured(f"The certificates in SSL_CERT_FILE cannot be read ({error.strerror}).") from None
    # aiohttp is the quicker transport, but does not speak SOCKS.
    socks = proxy is not None and proxy.url.startswith("socks")
    return (openai.DefaultAsyncHttpxClient if socks else openai.DefaultAioHttpClient)(
        limits=httpx2.Limits(max_connections=connections, keepalive_expiry=4),
        verify=certificates,
        proxy=proxy.url if proxy else None,
        trust_env=False,
    )


def _broken(error: BaseException | None) -> Fault:
    fault = Fault(Kind.PASSING, "the connection broke")
    while error:
        if isinstance(error, aiohttp.ConnectionTimeoutError):
            return Fault(Kind.UNREACHABLE, "no answer")
        if isinstance(error, aiohttp.ClientConnectorDNSError):
            return Fault(Kind.UNREACHABLE, "no such host")
        if isinstance(error, aiohttp.ClientSSLError):
            return Fault(Kind.UNREACHABLE, "no secure connection could be made")
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return Fault(Kind.UNREACHABLE, f"the proxy answered {error.status}")
        if isinstance(error, aiohttp.ClientConnectorError):
            return Fault(
                Kind.UNREACHABLE, os.strerror(error.errno).lower() if error.errno else "no connection"
            )
        if isinstance(error, httpx2.ProxyError | httpx2.ConnectError):
            fault = Fault(Kind.UNREACHABLE, "no connection")  # Its cause may say more.
        error = error.__cause__
    return fault
