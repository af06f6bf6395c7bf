import asyncio
import logging
import time
import traceback

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from panelist.config import ModelChoice, Provider
from panelist.errors import UsageError
from panelist.models import ModelError, Outage, Refusal
from panelist.models.faults import Kind, diagnose
from panelist.testing.model_server import Fail, ModelServer
from tests.models.calls import KEY, ask, until

DEFAULT = ModelChoice()


@pytest.mark.parametrize("fault", [*map(Fail, (200, 408, 409, 429, 500, 503)), "drop", "cut", "error_event"])
async def test_a_passing_fault_is_retried_and_leaves_no_text(server, pool, fault):
    server.fail(fault, fault)
    seen = []
    assert (await pool.complete(ask(), seen.append)).raw == "OK."
    assert seen[-2:] == ["", "OK."]
    assert len(server.requests) == 3


async def test_every_call_survives_one_request_in_ten_failing(server, pool):
    server.failure_rate = 0.1
    replies = await asyncio.gather(*(pool.complete(ask()) for _ in range(150)))
    assert {reply.text for reply in replies} == {"OK."}
    assert len(server.requests) > 155


async def test_retry_after_is_honoured(server, pool):
    await pool.profile(DEFAULT)
    server.fail(Fail(429, retry_after=0.3))
    started = time.monotonic()
    await pool.complete(ask())
    assert time.monotonic() - started >= 0.3


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Fail(429, "You exceeded your quota.", "insufficient_quota"), "out of credit"),
        (Fail(429, "Slow down.", retry_after=86_400), "limiting our requests"),
    ],
)
async def test_what_waiting_cannot_mend_is_an_outage_at_once(server, pool, fault, words):
    server.fail(fault)
    with pytest.raises(Outage, match=words):
        await pool.complete(ask())
    assert len(server.requests) == 1


async def test_a_request_that_alone_keeps_failing_is_a_refusal(server, pool):
    def reply(body):
        if "poison" in str(body):
            raise Fail(500)
        return "OK."

    server.reply = reply
    with pytest.raises(Refusal, match="answers other requests"):
        await pool.complete(ask("poison"))


async def test_a_server_that_fails_everything_is_an_outage_until_it_recovers(server, pool):
    server.fail(*[Fail(500)] * 7)
    with pytest.raises(Outage, match="keeps failing"):
        await pool.complete(ask())
    assert (await pool.complete(ask())).text == "OK."


async def test_a_trickle_does_not_outlast_the_deadline(server, connect):
    server.reply, server.chunk_size, server.chunk_delay = lambda body: "x" * 10_000, 1, 0.02
    with pytest.raises(Outage, match=r"within 0\.2 seconds"):
        await connect(timeout=0.2).complete(ask())


async def test_cancelling_closes_the_request_and_frees_its_place(server, connect):
    pool = connect(concurrency=1)
    server.reply, server.chunk_delay = lambda body: "x" * 100_000, 0.01
    seen = []
    call = asyncio.create_task(pool.complete(ask(), seen.append))
    await until(lambda: any(seen))
    call.cancel()
    await until(lambda: server.abandoned == 1)
    server.fail("hang")
    call = asyncio.create_task(pool.complete(ask()))
    await until(lambda: len(server.requests) == 2)
    call.cancel()
    await until(lambda: server.abandoned == 2)


async def test_a_bug_in_the_callback_is_not_taken_for_the_servers(pool):
    with pytest.raises(KeyError):
        await pool.complete(ask(), lambda text: text and {}[text])


async def test_an_unreachable_server_is_named(connect, dead_url):
    pool = connect(dead_url, model="qwen3:4b")
    assert (await pool.profile(DEFAULT)).small
    with pytest.raises(Outage) as caught:
        await pool.complete(ask())
    assert str(caught.value).startswith(f"Cannot reach the model server at {dead_url} (connection refused).")


async def test_a_password_in_the_address_is_refused_and_not_repeated(server, connect):
    with pytest.raises(UsageError, match="cannot hold a password") as caught:
        await connect(server.url.replace("//", "//me:hunter2@")).complete(ask())
    assert "hunter2" not in str(caught.value)


async def test_a_server_that_starts_late_is_found(connect):
    async with ModelServer() as late:
        pool = connect(late.url)
    with pytest.raises(Outage):
        await pool.complete(ask())
    async with late:
        assert (await pool.complete(ask())).model == "test-model"
        assert (await pool.profile(DEFAULT)).context == 128_000


async def test_a_server_that_never_speaks_is_unreachable(connect, monkeypatch):
    monkeypatch.setattr("panelist.models.survey.SURVEY_SECONDS", 0.1)
    async with RawTestServer(lambda request: asyncio.Event().wait()) as mute:
        with pytest.raises(Outage, match=r"Cannot reach .*no answer"):
            await connect(str(mute.make_url("/v1"))).complete(ask())


@pytest.mark.parametrize(
    ("media_type", "body", "words"),
    [
        ("text/html", "<html>Welcome</html>", "no OpenAI API"),
        ("application/json", "{", "not in the form"),
        ("application/json", '{"choices": [1]}', "not in the form"),
        ("text/event-stream", "data: [1]\n\n", "not in the form"),
        ("text/event-stream", "data: {oops\n\n", "not in the form"),
        ("text/plain", "hello", "broke off"),
    ],
)
async def test_something_that_is_no_model_server_gives_a_message(connect, media_type, body, words):
    async def answer(request):
        return web.Response(text=body, content_type=media_type)

    async with RawTestServer(answer) as other:
        with pytest.raises(Outage, match=words):
            await connect(str(other.make_url("/v1"))).complete(ask())


async def test_a_wrong_path_is_explained(server, connect):
    with pytest.raises(Outage, match="usually ends in /v1"):
        await connect(server.url.replace("/v1", "/docs")).complete(ask())


@pytest.mark.parametrize("url", ["localhost:11434", "ftp://127.0.0.1/v1", "http://", "http://127.0.0.1:x/v1"])
async def test_a_malformed_address_is_wrong_usage(connect, url):
    with pytest.raises(UsageError, match="must look like"):
        await connect(url).profile(DEFAULT)


async def test_an_unknown_provider_or_model_suggests_the_nearest(server, connect):
    server.any_model = False
    with pytest.raises(UsageError, match='did you mean "main"'):
        await connect().profile(ModelChoice("mian"))
    with pytest.raises(Outage, match='no model "test-modle"; did you mean "test-model"'):
        await connect(model="test-modle").complete(ask())


async def test_a_missing_wrong_or_mangled_key_names_its_variable(server, connect):
    server.key = KEY
    assert (await connect(key=f" {KEY}\n").complete(ask())).text == "OK."
    for key, words in [("", "needs a key. Set MAIN_KEY"), ("wrong", "refused the key.*Check MAIN_KEY")]:
        with pytest.raises(Outage, match=words):
            await connect(key=key).complete(ask())
    with pytest.raises(UsageError, match="MAIN_KEY has a character"):
        await connect(key=f"“{KEY}”").complete(ask())


@pytest.mark.parametrize("status", [200, 400, 401, 500])
@pytest.mark.parametrize("echo", [KEY, f"Bearer%20{KEY}", KEY[:18] + "...", "sk-te*****WXYZ"])
async def test_a_key_that_the_server_echoes_reaches_no_message_or_log(server, connect, caplog, status, echo):
    caplog.set_level(logging.DEBUG)
    server.fail(*[Fail(status, f"Saw {echo} today")] * 20)
    with pytest.raises(ModelError, match=r"\[key\] today") as caught:
        await connect(key=KEY).complete(ask())
    written = caplog.text + "".join(traceback.format_exception(caught.value))
    assert "0123456" not in written
    assert "WXYZ" not in written


async def test_a_key_is_in_no_completion(server, connect):
    server.reply = lambda body: f"Your key is {KEY}"
    assert KEY not in repr(await connect(key=KEY).complete(ask()))


@pytest.fixture
def with_fallback(open_pool, server):
    def with_fallback(url):
        providers = {"main": Provider(url, model="first"), "spare": Provider(server.url, model="second")}
        return open_pool(default=ModelChoice("main"), providers=providers, fallback=ModelChoice("spare"))

    return with_fallback


async def test_the_fallback_stands_in_during_an_outage_and_says_so_once(with_fallback, dead_url, notices):
    pool = with_fallback(dead_url)
    assert [(await pool.complete(ask())).model for _ in range(3)] == ["second"] * 3
    assert (await pool.profile(DEFAULT)).model == "second"
    assert len(notices) == 1


async def test_the_first_model_is_used_again_once_it_is_back(server, with_fallback, monkeypatch):
    monkeypatch.setattr("panelist.models.pool.REST_SECONDS", 0)
    pool = with_fallback(server.url)
    server.fail(Fail(401))
    assert [(await pool.complete(ask())).model for _ in range(2)] == ["second", "first"]


async def test_the_fallback_takes_a_refused_request_and_no_others(server, with_fallback):
    pool = with_fallback(server.url)
    server.fail(Fail(400, "Flagged by the content policy."))
    assert [(await pool.complete(ask())).model for _ in range(2)] == ["second", "first"]


async def test_when_both_are_down_the_message_names_both(server, with_fallback, dead_url):
    server.key = KEY
    with pytest.raises(Outage, match=r"Cannot reach.*fallback model failed too.*needs a key"):
        await with_fallback(dead_url).complete(ask())


@pytest.mark.parametrize(
    ("status", "body", "kind", "context"),
    [
        (
            400,
            {"type": "exceed_context_size_error", "message": "too big", "n_ctx": 4096},
            Kind.TOO_LONG,
            4096,
        ),
        (400, {"message": "prompt is too long: 210000 tokens > 200000 maximum"}, Kind.TOO_LONG, 200_000),
        (
            400,
            [{"error": {"message": "input token count (9) exceeds the tokens allowed (8192)"}}],
            Kind.TOO_LONG,
            8192,
        ),
        (200, {"error": {"code": 429, "message": "Too many tokens a minute"}}, Kind.BUSY, None),
        (400, {"message": "API key not valid."}, Kind.KEY, None),
        (404, {"error": "model 'x' not found, try pulling it first"}, Kind.NO_MODEL, None),
        (403, {"message": "Your input was flagged"}, Kind.FILTERED, None),
        (422, {"detail": [{"loc": ["body", "seed"]}]}, Kind.REFUSED, None),
        (502, "<html>Bad gateway</html>", Kind.PASSING, None),
        (500, None, Kind.PASSING, None),
    ],
)
def test_errors_are_read_in_the_forms_that_servers_give_them(status, body, kind, context):
    fault = diagnose(status, body, {}, "")
    assert (fault.kind, fault.context) == (kind, context)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "nan"}, None),
    ],
)
def test_retry_after_is_read_in_every_form(headers, seconds):
    assert diagnose(429, None, headers, "").retry_after == seconds
