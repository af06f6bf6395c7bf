"""The one way to fetch an address that a person gave.

The check is on the address that each socket is about to connect to. So it holds however a host is spelt, and
whatever its name resolves to the second time. Nothing of the operator's is sent: no cookie, password or proxy.
"""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Any

import aiohttp
import httpx2
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from panelist import limits
from panelist.errors import UsageError
from panelist.web.addresses import is_public
from panelist.web.fetched import Fetched

Resolve = Callable[[str], Awaitable[Sequence[str]]]
"""Gives the addresses of a name, or raises `OSError`."""

_REDIRECTS = 5
_MOVED = (301, 302, 303, 307, 308)
_HEADERS = {
    "User-Agent": "Panelist (reads a link that someone has shared)",
    "Accept": "text/html, */*;q=0.8",
    "Accept-Encoding": "gzip, deflate",
}


class Fetcher:
    def __init__(self, allow: Collection[str] = (), resolve: Resolve | None = None) -> None:
        """`allow` names hosts, each perhaps with a port, that need not be public."""
        self._allowed = [URL(f"//{host}") for host in allow]
        self._resolver = _Resolver(resolve or self._look_up)
        self._certificates = httpx2.create_ssl_context()  # The system's, which Python on a Mac does not find.
        # A look-up cannot be cancelled, so slow ones must not use up the threads that the archive reads on.
        self._threads = ThreadPoolExecutor(16, "panelist-names")

    async def __call__(self, address: str) -> Fetched:
        """Raises `UsageError`, whose message quotes nothing that the server wrote."""
        try:
            async with asyncio.timeout(limits.FETCH_SECONDS):
                url = URL(address)
                for _ in range(1 + _REDIRECTS):
                    if isinstance(outcome := await self._get(url), Fetched):
                        return outcome
                    url = outcome
        except TimeoutError:
            raise UsageError(f"It took more than {limits.FETCH_SECONDS:g} seconds.") from None
        except aiohttp.ClientConnectorDNSError:
            raise UsageError("Its site could not be found.") from None
        except aiohttp.ClientSSLError:
            raise UsageError("Its site's certificate or encryption could not be trusted.") from None
        except ValueError:
            raise UsageError("It is, or leads to, an address that is not valid.") from None
        except (aiohttp.ClientError, OSError):
            raise UsageError("Its site could not be reached, or its answer was broken.") from None
        raise UsageError(f"It redirects more than {_REDIRECTS} times.")

    async def _get(self, url: URL) -> Fetched | URL:
        """The body, or else where it has moved to."""
        if url.scheme not in ("http", "https"):
            raise UsageError("Only http and https addresses are read.")
        if url.raw_user or url.raw_password:
            raise UsageError("An address with a name or password in it is not read.")
        allowed = any(one.raw_host == url.raw_host and one.port in (None, url.port) for one in self._allowed)

        def guarded(target: tuple[Any, ...]) -> socket.socket:
            family, kind, protocol, _, (address, *_) = target
            if not (allowed or is_public(address)):
                raise UsageError("It is, or leads to, an address that is not public.")
            return socket.socket(family, kind, protocol)

        connector = aiohttp.TCPConnector(
            resolver=self._resolver,
            ssl=self._certificates,
            use_dns_cache=False,
            socket_factory=guarded,
            happy_eyeballs_delay=None,
        )
        async with (
            aiohttp.ClientSession(
                connector=connector, headers=_HEADERS, cookie_jar=aiohttp.DummyCookieJar(), trust_env=False
            ) as session,
            session.get(url, allow_redirects=False) as response,
        ):
            if response.status in _MOVED and (location := response.headers.get("Location")):
                return url.join(URL(location))
            _check(response)
            return Fetched(url.name, await _body(response), response.content_type, response.charset or "")

    async def _look_up(self, name: str) -> list[str]:
        found = await asyncio.get_running_loop().run_in_executor(
            self._threads, socket.getaddrinfo, name, None, 0, socket.SOCK_STREAM, 0, socket.AI_ADDRCONFIG
        )
        return [str(address[0]) for *_, address in found]


class _Resolver(AbstractResolver):
    def __init__(self, resolve: Resolve) -> None:
        self._resolve = resolve

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            # IPv4 first, since they are tried in turn and a broken route to IPv6 is common.
            for address in sorted(await self._resolve(host), key=lambda address: ":" in address)
        ]

    async def close(self) -> None:
        """It holds nothing."""


def _check(response: aiohttp.ClientResponse) -> None:
    if response.status in (401, 403):
        raise UsageError(
            f"It needs a sign-in, or refuses bots (HTTP {response.status}). Attach it as a file."
        )
    if response.status != 200:
        phrase = next((f" {known.phrase}" for known in HTTPStatus if known == response.status), "")
        raise UsageError(f"Its site answered with HTTP {response.status}{phrase}.")
    if response.content_type.startswith(("image/", "audio/", "video/")):
        raise UsageError("It is a picture, a sound or a video. A picture can be attached as a file.")


async def _body(response: aiohttp.ClientResponse) -> bytes:
    """aiohttp unpacks only as much as is asked for, so this limits the unpacked size."""
    body = bytearray()
    while max(len(body), response.content_length or 0) <= limits.FILE_BYTES:
        if not (chunk := await response.content.read(2**16)):
            return bytes(body)
        body += chunk
    raise UsageError(f"It is over the limit of {limits.FILE_BYTES // 2**20} MB.")
