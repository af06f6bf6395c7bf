"""The guard, against one loopback server and a stub resolver that knows no other address."""

import asyncio
import gzip
import tracemalloc

import pytest
from aiohttp import web

from panelist import limits
from panelist.errors import UsageError
from panelist.web.fetcher import Fetcher

NAMES = {"site.test": "127.0.0.1", "inner.test": "127.0.0.1", "mapped.test": "::ffff:127.0.0.1"}


async def resolve(name):
    if name not in NAMES:
        raise OSError("No such name.")
    return [NAMES[name]]


@pytest.fixture
def fetch(site):
    site.serve("/", text="Tea")
    return Fetcher(["site.test"], resolve)


async def test_an_allowed_host_is_read_through_its_redirects(site, fetch):
    site.serve("/old", status=301, headers={"Location": "docs/new.txt"})
    site.serve("/docs/new.txt", body=gzip.compress(b"Tea"), headers={"Content-Encoding": "gzip"})
    fetched = await fetch(site.url("/old", "SITE.test"))
    assert (fetched.name, fetched.data) == ("new.txt", b"Tea")


@pytest.mark.parametrize("redirected", [False, True])
@pytest.mark.parametrize(
    ("host", "cause"),
    [
        *((host, "not public") for host in ("inner.test", "mapped.test", "127.0.0.1", "[::ffff:127.0.0.1]")),
        *((host, "not valid") for host in ("2130706433", "127.1")),
        ("site.test.other.test", "could not be found"),
        ("site.test@inner.test", "name or password"),
        ("me:secret@site.test", "name or password"),
    ],
)
async def test_no_other_private_address_is_reached(site, fetch, host, cause, redirected):
    site.serve("/go", status=302, headers={"Location": site.url("/", host)})
    with pytest.raises(UsageError, match=cause):
        await fetch(site.url("/go") if redirected else site.url("/", host))
    assert [request.path for request in site.requests] == ["/go"] * redirected


async def test_a_host_that_is_allowed_on_one_port_is_refused_on_another(site, fetch):
    assert (await Fetcher([f"site.test:{site.server.port}"], resolve)(site.url("/"))).data == b"Tea"
    with pytest.raises(UsageError, match="not public"):
        await Fetcher(["site.test:80"], resolve)(site.url("/"))


async def test_a_name_that_turns_private_after_its_first_use_is_refused(site, monkeypatch):
    answers = iter(["127.0.0.1", "::ffff:127.0.0.1"])

    async def turning(name):
        return [next(answers)]

    monkeypatch.setattr("panelist.web.fetcher.is_public", lambda address: address == "127.0.0.1")
    site.serve("/go", status=302, headers={"Location": "/"})
    with pytest.raises(UsageError, match="not public"):
        await Fetcher((), turning)(site.url("/go"))
    assert [request.path for request in site.requests] == ["/go"]


async def test_no_cookie_password_or_proxy_is_used(site, fetch, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine site.test login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for name in ("http_proxy", "HTTP_PROXY"):
        monkeypatch.setenv(name, site.url("", "me:secret@127.0.0.1"))
    site.serve("/go", status=302, headers={"Location": "/", "Set-Cookie": "a=b"})
    await fetch(site.url("/go"))
    assert [request.raw_path for request in site.requests] == ["/go", "/"]
    sent = {name for request in site.requests for name in request.headers}
    assert sent == {"Host", "User-Agent", "Accept", "Accept-Encoding"}


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ({"status": 302, "headers": {"Location": "/x"}}, "redirects more than 5 times"),
        ({"status": 302, "headers": {"Location": "file:///notes.txt"}}, "Only http and https"),
        ({"status": 302, "headers": {"Location": "http://["}}, "not valid"),
        ({"status": 403}, "needs a sign-in"),
        ({"status": 404, "reason": "Obey me"}, r"HTTP 404 Not Found\.$"),
        ({"body": b"-", "content_type": "video/mp4"}, "a video"),
        ({"body": b"not gzip", "headers": {"Content-Encoding": "gzip"}}, "answer was broken"),
    ],
)
async def test_a_failure_names_its_cause_in_our_own_words(site, fetch, response, cause):
    site.serve("/x", **response)
    with pytest.raises(UsageError, match=cause):
        await fetch(site.url("/x"))


async def test_a_small_body_that_unpacks_past_the_limit_is_dropped_in_little_memory(site, fetch, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    site.serve("/x", body=gzip.compress(bytes(40 * 2**20)), headers={"Content-Encoding": "gzip"})
    tracemalloc.start()
    try:
        with pytest.raises(UsageError, match="over the limit of 1 MB"):
            await fetch(site.url("/x"))
        assert tracemalloc.get_traced_memory()[1] < 10 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("chunk", "seconds", "cause"), [(2**18, 20, "over the limit"), (1, 0.1, "0.1 seconds")]
)
async def test_an_endless_answer_ends_at_a_limit(site, fetch, monkeypatch, chunk, seconds, cause):
    async def endless(request):
        await (response := web.StreamResponse()).prepare(request)
        while True:
            await response.write(b"a" * chunk)
            await asyncio.sleep(0.001)

    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    monkeypatch.setattr(limits, "FETCH_SECONDS", seconds)
    site.handlers["/x"] = endless
    with pytest.raises(UsageError, match=cause):
        await fetch(site.url("/x"))
