"""Addresses and proxies, as providers and desktops write them."""

import asyncio
import os
from contextlib import suppress

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from panelist.config import ModelChoice, Provider
from panelist.errors import UsageError
from panelist.models import Outage
from panelist.models.addresses import proxy_for, read_address
from tests.models.calls import ask


@pytest.fixture(autouse=True)
def no_proxy_of_the_machines(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def remote(monkeypatch):
    """Lets a proxy apply to the loopback server, so that no test names any other host."""
    monkeypatch.setattr("panelist.models.addresses.is_local", lambda url: False)


@pytest.fixture
async def socks(server):
    """A SOCKS5 proxy that leads only to the model server. It gives its port, and a list of its tunnels."""

    async def pipe(reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        for answer in (b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)):
            asked = await reader.read(300)
            writer.write(answer)
        tunnels.append(int.from_bytes(asked[-2:]))
        inbound, outbound = await asyncio.open_connection("127.0.0.1", server.port)
        await asyncio.gather(pipe(reader, outbound), pipe(inbound, writer))

    tunnels = []
    listening = await asyncio.start_server(tunnel, "127.0.0.1", 0)
    yield listening.sockets[0].getsockname()[1], tunnels
    listening.close()


@pytest.mark.parametrize(
    ("written", "root"),
    [
        ("https://api.openai.com", "https://api.openai.com/v1"),
        ("https://eu.api.openai.com/v1/responses", "https://eu.api.openai.com/v1"),
        ("https://api.anthropic.com/v1/messages", "https://api.anthropic.com/v1"),
        ("https://api.groq.com/", "https://api.groq.com/openai/v1"),
        ("https://openrouter.ai/api/v1/chat/completions", "https://openrouter.ai/api/v1"),
        (
            "https://generativelanguage.googleapis.com/v1beta/models/gemini-3.8-flash:generateContent",
            "https://generativelanguage.googleapis.com/v1beta/openai",
        ),
        (
            "https://acme.services.ai.azure.com/models?api-version=1",
            "https://acme.services.ai.azure.com/openai/v1",
        ),
        ("http://localhost:11434/api/chat", "http://localhost:11434/v1"),
        (" https://a.example/llm/v2/chat/completions/#top ", "https://a.example/llm/v2"),
        ("https://api.groq.com.a.example/v1", "https://api.groq.com.a.example/v1"),
    ],
)
def test_an_address_is_read_as_the_root_of_its_api(written, root):
    assert read_address("main", written).url == root


async def test_an_azure_deployments_address_names_its_model(provider, connect):
    _, settings = await provider("azure", models=("our-luna",), reasoning_tokens=900)
    url = "https://acme.openai.azure.com/openai/deployments/our-luna/chat/completions?api-version=2025-01-01"
    done = await connect(**settings | {"url": url}).complete(ask())
    assert (done.model, done.text) == ("our-luna", "OK.")


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions", "/v1/models", "/v1?tenant=acme"])
async def test_a_server_is_found_by_any_of_its_addresses(server, open_pool, path):
    providers = {"main": Provider(server.url.replace("/v1", path))}
    settings = {"default": ModelChoice("main"), "embeddings": ModelChoice("main"), "providers": providers}
    assert (await open_pool(**settings).complete(ask())).model == "test-model"
    assert (await open_pool(**settings).embed(["An idea"])).kind == "semantic"


async def test_a_query_goes_with_every_request_and_into_no_message(connect):
    async def refuse(request):
        asked.append(request.path_qs)
        raise web.HTTPNotFound

    asked = []
    async with RawTestServer(refuse) as server:
        with pytest.raises(Outage) as caught:
            await connect(f"{server.make_url('/v1')}?code=hunter2").complete(ask())
    assert "/v1/chat/completions?code=hunter2" in asked
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("environ", "used"),
    [
        ({"HTTPS_PROXY": "proxy.example:3128"}, "http://proxy.example:3128"),
        ({"HTTPS_PROXY": '"http://me:pw@proxy.example:3128/"'}, "http://me:pw@proxy.example:3128"),
        ({"HTTPS_PROXY": "http://a:1", "https_proxy": "http://b:1"}, "http://b:1"),
        ({"ALL_PROXY": "socks://proxy.example:1080/"}, "socks5h://proxy.example:1080"),
        ({"HTTPS_PROXY": "http://a:1", "ALL_PROXY": "socks4://b:1"}, "http://a:1"),
        ({"HTTPS_PROXY": "http://a:1", "NO_PROXY": "::1,127.0.0.0/8,<local>,ample.org"}, "http://a:1"),
        ({"HTTPS_PROXY": "http://a:1", "NO_PROXY": "localhost; *.example.org"}, None),
        ({"HTTPS_PROXY": "http://a:1", "no_proxy": "*"}, None),
        ({"HTTPS_PROXY": "", "HTTP_PROXY": "nonsense://"}, None),
    ],
)
def test_the_proxy_is_read_as_desktops_write_it(environ, used):
    proxy = proxy_for("https://models.example.org/v1", environ)
    assert (proxy and proxy.url) == used


@pytest.mark.parametrize("value", ["socks4://me:hunter2@a:1", "http://a:port", "http://", "http://[::1"])
async def test_a_proxy_that_cannot_be_used_is_named(remote, connect, value):
    with pytest.raises(UsageError, match="proxy in ALL_PROXY must look like") as caught:
        await connect(environ={"all_proxy": value}).profile(ModelChoice())
    assert "hunter2" not in str(caught.value)


async def test_a_call_goes_through_a_socks_proxy_as_gnome_names_it(remote, server, connect, socks):
    port, tunnels = socks
    assert (await connect(environ={"ALL_PROXY": f"socks://127.0.0.1:{port}/"}).complete(ask())).text == "OK."
    assert set(tunnels) == {server.port}


async def test_a_call_goes_through_an_http_proxy(remote, server, connect, dead_url):
    # An aiohttp server takes a proxy's form of request too, so the model server can stand for both.
    assert (
        await connect(dead_url, environ={"HTTP_PROXY": f"127.0.0.1:{server.port}"}).complete(ask())
    ).text == "OK."


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_proxy_that_is_down_is_named_without_its_password(remote, connect, dead_url, scheme):
    proxy = dead_url.replace("http://", f"{scheme}://me:hunter2@")
    with pytest.raises(Outage, match=r"Check the proxy: 127\.0\.0\.1:\d+, from ALL_PROXY") as caught:
        await connect(environ={"ALL_PROXY": proxy}).complete(ask())
    assert "hunter2" not in str(caught.value)


async def test_a_proxy_of_another_kind_than_its_address_says_is_named(remote, connect):
    async def as_http(reader, writer):
        await reader.read(300)
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(as_http, "127.0.0.1", 0) as proxy:
        pool = connect(environ={"ALL_PROXY": f"socks5://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"})
        with pytest.raises(Outage, match="Check the proxy"):
            await pool.complete(ask())


async def test_a_local_server_is_reached_whatever_the_proxy(connect, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://nonsense")
    assert (await connect().complete(ask())).text == "OK."


async def test_certificates_that_cannot_be_read_are_named(remote, connect, dead_url, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    assert (await connect().complete(ask())).text == "OK."
    with pytest.raises(UsageError, match="SSL_CERT_FILE"):
        await connect(dead_url.replace("http", "https")).complete(ask())
