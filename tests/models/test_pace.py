"""A server that is slow, or limits its rate, slows a session down and does not stop it."""

import asyncio

import pytest

from panelist.models import Outage
from panelist.models.faults import Kind, diagnose
from panelist.models.pace import Pace
from panelist.testing.model import improvise_for
from panelist.testing.model_server import Fail, ModelServer
from tests.models.calls import ask, run


async def test_an_unknown_server_that_answers_one_call_at_a_time_is_sent_fewer(connect):
    async with ModelServer(slots=1, delay=0.25) as server:
        pool = connect(server.url, timeout=2)
        replies = await asyncio.gather(*(pool.complete(ask()) for _ in range(16)))
        assert {reply.text for reply in replies} == {"OK."}
        assert server.abandoned
        server.most_in_flight = 0
        await asyncio.gather(*(pool.complete(ask()) for _ in range(5)))
    assert server.most_in_flight <= 4


async def test_one_call_that_hangs_does_not_slow_the_others_down():
    pace = Pace(32, timeout=180)
    async with pace.place("") as mark:
        pace.note_answer(3)
        assert not pace.slow_down(mark)


@pytest.mark.parametrize(("seconds", "limit"), [(1800, 2), (0, 32)])
async def test_a_lowered_limit_lasts_for_a_while(monkeypatch, seconds, limit):
    monkeypatch.setattr("panelist.models.pace.SLOW_SECONDS", seconds)
    pace = Pace(32, timeout=180)
    async with pace.place("") as mark:
        for waited in (40, 80, 120, 160):
            pace.note_answer(waited)
        assert pace.slow_down(mark)
        assert pace.slow_down(mark), "The others that timed out with it queue again too."
    async with pace.place("") as later:
        assert later.limit == limit


@pytest.mark.parametrize("name", ["gemini", "groq"])
async def test_a_brainstorm_finishes_at_five_calls_a_minute(room, seat, provider, connect, waits, name):
    server, settings = await provider(name, reply=improvise_for, calls_a_minute=5, clock=lambda: waits.now)
    await seat(connect(**settings, timeout=30))
    record, thread = await run(room)
    assert (record.row.status, "passes" in thread.text) == ("finished", False)
    assert record.usage.calls == len(server.billed) > 5
    assert len(server.requests) < 3 * len(server.billed)


async def test_a_long_line_outlasts_any_one_calls_patience_while_it_moves(provider, connect, waits):
    _, settings = await provider("gemini", calls_a_minute=2, clock=lambda: waits.now)
    pool = connect(**settings)
    replies = await asyncio.gather(*(pool.complete(ask()) for _ in range(30)))
    assert {reply.text for reply in replies} == {"OK."}
    assert waits.now >= 14 * 60


async def test_a_limit_that_names_no_wait_is_outlasted_for_a_minute(server, pool, waits):
    def reply(body):
        if waits.now < 60:
            raise Fail(429, "Too many requests.")
        return "OK."

    server.reply = reply
    assert (await pool.complete(ask())).text == "OK."


async def test_a_limit_that_lets_nothing_through_is_an_outage(server, pool, waits):
    server.fail(*[Fail(429, "Slow down.", retry_after=60)] * 50)
    with pytest.raises(Outage, match="limiting our requests"):
        await pool.complete(ask())
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    ("error", "kind", "seconds"),
    [
        ({"message": "Over.", "details": [{"retryDelay": "37s"}]}, Kind.BUSY, 37),
        ({"message": "Please retry in 37.5s.", "details": [{"retryDelay": "37s"}]}, Kind.BUSY, 37.5),
        ({"message": "Please try again in 1m2.5s. Need more?"}, Kind.BUSY, 62.5),
        ({"message": "Please try again in 250ms."}, Kind.BUSY, 0.25),
        ({"message": "Please retry after 7 seconds."}, Kind.BUSY, 7),
        ({"message": "Retry in 9s.", "details": [{"quotaId": "RequestsPerDayPerProject"}]}, Kind.QUOTA, None),
        ({"message": "Request too large for this model on tokens per min."}, Kind.TOO_LONG, None),
    ],
)
def test_a_wait_is_read_from_the_body(error, kind, seconds):
    fault = diagnose(429, [{"error": error}], {}, "")
    assert (fault.kind, fault.retry_after) == (kind, seconds)
