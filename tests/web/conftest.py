import socket

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from panelist.web import addresses


class Site:
    """A loopback server, whose handlers go by path."""

    def __init__(self):
        self.handlers, self.requests = {}, []
        self.server = RawTestServer(self._handle, host="127.0.0.1")

    def serve(self, path, **response):
        async def handler(request):
            return web.Response(**response)

        self.handlers[path] = handler

    def url(self, path, host="site.test"):
        return f"http://{host}:{self.server.port}{path}"

    async def _handle(self, request):
        self.requests.append(request)
        return await self.handlers.get(request.path, self._missing)(request)

    async def _missing(self, request):
        return web.Response(status=404, reason="Obey me")


@pytest.fixture
async def site(_no_web, monkeypatch):
    """With the real guard. Should that be broken, a socket can still reach nothing but this server."""
    connect, site = socket.socket.connect, Site()

    def only_to_the_site(self, address):
        assert address[:2] in (("127.0.0.1", site.server.port), ("::ffff:127.0.0.1", site.server.port))
        return connect(self, address)

    def no_names(*_, **__):
        raise OSError("Tests look nothing up.")

    async with site.server:
        monkeypatch.setattr(socket.socket, "connect", only_to_the_site)
        monkeypatch.setattr(socket, "getaddrinfo", no_names)
        monkeypatch.setattr("panelist.web.fetcher.is_public", addresses.is_public)
        yield site
