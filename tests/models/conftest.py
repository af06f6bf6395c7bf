import socket

import pytest

from panelist.config import Config, ModelChoice, Provider
from panelist.models.pool import ModelPool
from panelist.testing.model_server import ModelServer


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("panelist.models.endpoint.FIRST_WAIT", 0.001)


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
    def connect(url=None, model="", key="", **provider):
        providers = {"main": Provider(url or server.url, "MAIN_KEY", **provider)}
        return open_pool(default=ModelChoice("main", model), providers=providers, environ={"MAIN_KEY": key})

    return connect


@pytest.fixture
def pool(connect):
    return connect()
