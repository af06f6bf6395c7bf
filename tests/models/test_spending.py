"""Every attempt is allowed before it is made, and charged however it ends."""

import asyncio
import itertools
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from panelist.config import Cap, Caps, ModelChoice
from panelist.models import Outage, Refusal, prices
from panelist.models.prices import Listed, Tariff, Tokens
from panelist.models.streams import Reply
from panelist.testing.model import improvise_for
from panelist.testing.model_server import PROFILES, Fail
from panelist_storage import tables
from tests.models.calls import ADDRESSES, ask, run, until


@dataclass
class Till:
    """A `Meter` that allows so many attempts."""

    attempts: int = 100
    charged: list = field(default_factory=list)

    def allow(self, tokens, dollars):
        return len(self.charged) < self.attempts

    def charge(self, tokens, dollars):
        self.charged.append((tokens, dollars))


async def spent(room):
    return await room.app.store.run(tables.spent, "2027-01-15", "person:memory:id-maya")


@pytest.mark.parametrize("part", ["content", "reasoning_content"])
async def test_an_endless_stream_is_cut_at_its_limit(connect, part):
    async def endless(request):
        if request.method == "GET":
            raise web.HTTPNotFound
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        probe = "Say OK." in await request.text()
        chunk = {"choices": [{"delta": {"content" if probe else part: "and so on " * 5}}]}
        while True:
            await response.write(f"data: {json.dumps(chunk)}\n\n".encode())
            await asyncio.sleep(0)

    till = Till()
    async with RawTestServer(endless) as server:
        done = await connect(str(server.make_url("/v1"))).complete(ask(meter=till))
    assert (done.cut_short, len(done.text)) == (True, 599 if part == "content" else 0)
    assert 100 <= till.charged[0][0] < 250


@pytest.mark.parametrize("fault", ["drop", "cut", "error_event"])
async def test_an_attempt_that_breaks_off_is_charged(server, connect, fault):
    server.fail(fault)
    till = Till()
    done = await connect(model="gpt-6-luna").complete(ask(meter=till))
    tokens, dollars = zip(*till.charged, strict=True)
    assert len(tokens) == 2
    assert min(dollars) > 0
    assert (done.input_tokens + done.output_tokens, done.cost) == (sum(tokens), pytest.approx(sum(dollars)))


@pytest.mark.parametrize("status", [429, 500])
async def test_a_request_that_is_turned_away_is_free(server, pool, status):
    server.fail(Fail(status))
    till = Till()
    await pool.complete(ask(meter=till))
    assert till.charged == [(server.billed[0]["total_tokens"], 0)]


async def test_a_cancelled_attempt_is_charged_for_what_it_wrote(server, pool):
    server.reply, server.chunk_delay = lambda body: "word " * 10_000, 0.005
    till, seen = Till(), [""]
    call = asyncio.create_task(pool.complete(ask(max_tokens=20_000, meter=till), seen.append))
    await until(lambda: len(seen[-1]) > 400)
    call.cancel()
    await asyncio.wait([call])
    [(tokens, _)] = till.charged
    assert tokens > 100


async def test_an_attempt_that_times_out_is_charged_and_so_is_the_check_after_it(server, connect):
    server.fail("hang")
    till = Till()
    with pytest.raises(Refusal, match="no full answer"):
        await connect(timeout=2).complete(ask("word " * 400, meter=till))
    assert [tokens > 500 for tokens, _ in till.charged] == [True, False]


async def test_no_attempt_is_made_without_money_for_it(server, pool):
    server.fail(*["cut"] * 4)
    with pytest.raises(Outage, match=r"spending cap.*the reply broke off"):
        await pool.complete(ask(meter=Till(attempts=2)))
    assert len(server.requests) == 2
    await pool.complete(ask())
    server.fail("cut")
    with pytest.raises(Refusal, match="spending cap"):
        await pool.complete(ask(meter=Till(attempts=1)))


async def test_a_cap_holds_when_most_attempts_break_off(room, seat, server, connect):
    server.reply = improvise_for
    server.fail(*itertools.islice(itertools.cycle(["cut", "cut", "error_event", None]), 400))
    await seat(connect(concurrency=1), caps=Caps(session=Cap(tokens=10_000)))
    _, thread = await run(room, "discuss", rounds=10)
    billed = sum(usage["total_tokens"] for usage in server.billed)
    assert 4000 < billed <= (await spent(room))[0] <= 10_000
    assert "cap" in thread.text


async def test_a_cap_holds_when_the_server_ignores_the_limit(room, seat, server, pool):
    server.reply, server.chunk_size = lambda body: "and so on " * 20_000, 40
    await seat(pool, caps=Caps(session=Cap(tokens=10_000)))
    record, _ = await run(room, "discuss", rounds=10)
    assert 4000 < (await spent(room))[0] == record.usage.tokens <= 10_000


@pytest.mark.parametrize("name", ["maker/newest-and-dearest", "openrouter/auto"])
async def test_a_reported_cost_holds_the_cap_for_a_model_that_the_table_lacks(
    room, seat, provider, connect, name
):
    server, settings = await provider("openrouter", reply=improvise_for)
    await seat(connect(**settings, model=name))
    record, thread = await run(room)
    billed = sum(usage.get("cost", 0) for usage in server.billed)
    assert 0.5 < billed <= 2
    assert "near its cap of $2.00" in thread.text
    assert (await spent(room))[1] == pytest.approx(record.usage.dollars)
    assert record.usage.dollars == pytest.approx(billed, abs=0.15)  # The first overrun came with no usage.


@pytest.mark.parametrize("name", ["maker/newest-and-dearest", "openrouter/auto", "maker/unlisted"])
async def test_a_panel_that_speaks_at_once_cannot_pass_the_cap_before_a_cost_is_known(
    room, seat, provider, connect, monkeypatch, name
):
    usage = {"prompt_tokens": 5000, "completion_tokens": 2000, "total_tokens": 7000, "cost": 0.51}
    monkeypatch.setattr(PROFILES["openrouter"], "usage", lambda *_: usage)
    monkeypatch.setattr(PROFILES["openrouter"], "thoughts", lambda body: 0)
    server, settings = await provider("openrouter", reply=improvise_for, delay=0.05)
    server.any_model = True
    await seat(connect(**settings, model=name))
    record, thread = await run(
        room, "discuss", panel="artist, builder, creative, customer, designer, ecologist"
    )
    assert 0 < record.usage.dollars == pytest.approx(0.51 * len(server.billed))
    assert record.usage.dollars <= 2
    assert "near its cap of $2.00" in thread.text


async def test_only_the_first_call_at_an_unknown_price_goes_alone(provider, connect):
    async def reply(body):
        company.append(server.in_flight)
        await until(lambda: len(company) in (1, 4))
        return "OK."

    company = []
    server, settings = await provider("mistral", reply=reply, models=("novel",), delay=0.05)
    pool = connect(**settings, model="novel")
    await asyncio.gather(*(pool.complete(ask(meter=Till())) for _ in range(4)))
    assert (company[0], server.most_in_flight) == (1, 3)


async def test_calls_that_waited_for_a_price_meet_an_outage_together(provider, connect):
    async def reply(body):
        await until(lambda: len(server.requests) in (1, 4))
        raise Fail(402, "No credit.")

    server, settings = await provider("mistral", reply=reply, models=("novel",))
    pool = connect(**settings, model="novel")
    calls = (pool.complete(ask(meter=Till())) for _ in range(4))
    assert set(map(type, await asyncio.gather(*calls, return_exceptions=True))) == {Outage}
    assert server.most_in_flight == 3


def test_a_reported_cost_beats_the_table_and_raises_what_is_reserved():
    tariff = Tariff({}, prices.look_up(ADDRESSES["openrouter"], "openai/gpt-6-luna"))
    listed = tariff.settle(Tokens(1000, 100), None)
    assert tariff.settle(Tokens(1000, 100), listed * 3) == listed * 3
    assert tariff.rates.cost(Tokens(1000, 100)) == pytest.approx(listed * 3)
    assert tariff.settle(Tokens(1000, 100), 0) == 0


@pytest.mark.parametrize(
    "cost", [-1, float("nan"), float("inf"), 10**400, "free", True, {"total": 1}], ids=type
)
def test_what_is_no_cost_is_ignored(cost):
    tariff = Tariff({"pricing": {"prompt": cost, "completion": cost}}, Listed())
    assert (tariff.settle(Tokens(10, 10), cost), tariff.rates) == (None, None)


def test_a_call_is_priced_as_the_price_table_prices_it():
    import genai_prices

    details = {"cached_tokens": 1024, "cache_write_tokens": 500}
    reply = Reply(
        100, usage={"prompt_tokens": 2000, "completion_tokens": 100, "prompt_tokens_details": details}
    )
    cost = Tariff({}, prices.look_up(ADDRESSES["openai"], "gpt-6-luna")).settle(reply.tokens(0), None)
    counts = genai_prices.Usage(
        input_tokens=2000, cache_read_tokens=1024, cache_write_tokens=500, output_tokens=100
    )
    assert cost == pytest.approx(
        float(genai_prices.calc_price(counts, "gpt-6-luna", provider_id="openai").total_price)
    )


async def test_a_price_that_changes_with_the_hour_is_followed(provider, connect, monkeypatch):
    _, settings = await provider("deepseek")
    pool, seen = connect(**settings), set()
    for hour in range(24):
        monkeypatch.setattr(prices, "_now", lambda hour=hour: datetime(2026, 12, 29, hour, 30, tzinfo=UTC))
        seen.add((await pool.profile(ModelChoice())).input_price)
    assert max(seen) == pytest.approx(2 * min(seen))


def test_an_open_model_does_not_take_another_hosts_price():
    assert prices.look_up(ADDRESSES["deepseek"], "deepseek-flash").rates()
    assert prices.look_up("http://localhost:11434/v1", "deepseek-flash") == Listed()
    assert prices.look_up("https://a.example/v1", "deepseek-flash") == Listed()


def test_a_name_is_priced_as_gemini_lists_it():
    assert prices.look_up(ADDRESSES["gemini"], "models/gemini-3.8-flash").rates()
