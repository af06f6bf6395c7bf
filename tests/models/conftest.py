import asyncio
import socket
from contextlib import AsyncExitStack
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from panelist.config import Config, ModelChoice, Provider
from panelist.models.connection import Connection
from panelist.models.pool import ModelPool
from panelist.testing.model_server import ModelServer
from tests.models.calls import ADDRESSES, KEY


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("panelist.models.retries.FIRST_WAIT", 0.001)


@pytest.fixture
async def server():
    async with ModelServer() as server:
        yield server


@pytest.fixture
def dead_url():
    """A port of our own that nothing listens on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


@pytest.fixture
def notices():
    return []


@pytest.fixture
async def open_pool(tmp_path, notices):
    pools = []

    def open_pool(**settings):
        pools.append(ModelPool(Config(tmp_path, **settings), notices.append))
        return pools[-1]

    yield open_pool
    for pool in pools:
        await pool.close()


@pytest.fixture
def connect(open_pool, server):
    def connect(url=None, model="", key="", environ=None, **provider):
        providers = {"main": Provider(url or server.url, "MAIN_KEY", **provider)}
        environ = {"MAIN_KEY": key, **(environ or {})}
        return open_pool(default=ModelChoice("main", model), providers=providers, environ=environ)

    return connect


@pytest.fixture
def pool(connect):
    return connect()


@pytest.fixture
async def provider(monkeypatch):
    """Starts a provider's stand-in, and gives it with the address and key that a user would set.

    The SDK itself is only ever given the stand-in's loopback origin, with the path that Panelist chose.
    """

    async def start(profile, **settings):
        server = await servers.enter_async_context(ModelServer(profile=profile, key=KEY, **settings))

        def on_loopback(address, key, connections, proxy):
            url = f"http://127.0.0.1:{server.port}{urlsplit(address.url).path}"
            return Connection(replace(address, url=url), key, connections, None)

        monkeypatch.setattr("panelist.models.connection.Connection", on_loopback)
        return server, {"url": ADDRESSES[profile], "key": KEY}

    async with AsyncExitStack() as servers:
        yield start


@pytest.fixture
def seat(room):
    """Has the room's sessions use a real client."""

    async def seat(pool, **settings):
        room.models = pool
        await room.restart(default=ModelChoice("main"), **settings)

    return seat


@pytest.fixture
def waits(monkeypatch):
    """The clock that retries sleep on. It jumps, a moment after each sleep begins."""

    class Waits:
        now = 0.0

        async def sleep(self, seconds):
            until = self.now + seconds
            await asyncio.sleep(0.05)
            self.now = max(self.now, until)

    clock = Waits()
    monkeypatch.setattr("panelist.models.retries.sleep", clock.sleep)
    monkeypatch.setattr("panelist.models.retries.FIRST_WAIT", 0.25)
    return clock
