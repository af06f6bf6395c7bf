"""Only a reply that the model or its limit ended is kept."""

import pytest

from panelist.models import Outage, Refusal
from panelist.models.faults import Fault
from panelist.models.streams import Reply
from panelist.testing.model import improvise_for
from tests.models.calls import ask, run

HALF = "It would fail because the"


@pytest.mark.parametrize(
    ("finish", "tries"),
    [("content_filter", 1), ("content_filter: RECITATION", 1), ("insufficient_system_resource", 7)],
)
async def test_half_a_sentence_is_dropped(server, pool, finish, tries):
    def reply(body):
        server.finish_reason = finish if "fruit" in str(body) else "stop"
        return HALF

    server.reply = reply
    with pytest.raises(Refusal) as caught:
        await pool.complete(ask())
    assert HALF not in str(caught.value)
    assert sum("fruit" in str(body) for body in server.requests) == tries


async def test_a_filtered_turn_is_a_pass_and_is_never_posted(room, seat, server, pool):
    def reply(body):
        filtered = len(server.requests) == 2
        server.finish_reason = "content_filter" if filtered else "stop"
        return HALF if filtered else improvise_for(body)

    server.reply = reply
    await seat(pool)
    record, thread = await run(room, "discuss", rounds=2)
    assert (record.row.status, HALF in thread.text) == ("finished", False)
    assert "a content filter stopped the reply" in thread.text
    assert record.usage.calls == len(server.requests)


@pytest.mark.parametrize("usage", [True, False])
@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize("finish", [None, "eos", "STOP"])
async def test_a_whole_reply_is_accepted_whatever_its_end_is_called(server, pool, finish, streams, usage):
    server.finish_reason, server.streams, server.usage = finish, streams, usage
    replies = [await pool.complete(ask()) for _ in range(2)]
    assert {(done.text, done.cut_short) for done in replies} == {("OK.", False)}
    assert len(server.requests) == 2


@pytest.mark.parametrize("usage", [True, False])
async def test_a_session_finishes_on_streams_with_no_finish_reason(room, seat, server, pool, usage):
    server.finish_reason, server.usage, server.reply = None, usage, improvise_for
    await seat(pool)
    record, thread = await run(room)
    assert (record.row.status, "passes" in thread.text) == ("finished", False)
    assert record.result()["data"]["top"]


@pytest.mark.parametrize("usage", [True, False])
@pytest.mark.parametrize("streams", [True, False])
async def test_with_no_finish_reason_a_reply_that_met_its_limit_is_known(server, pool, streams, usage):
    server.finish_reason, server.streams, server.usage = None, streams, usage
    server.reply = lambda body: "word " * 80
    assert (await pool.complete(ask())).cut_short


async def test_a_stream_that_stops_with_no_sign_of_its_end_broke_off(server, pool):
    server.finish_reason, server.usage = None, False
    server.fail(*["cut"] * 7)
    with pytest.raises(Outage, match="broke off"):
        await pool.complete(ask())


async def test_done_alone_is_not_believed_of_a_model_that_gives_finish_reasons(server, pool):
    def reply(body):
        broken = len(server.requests) == 2
        server.finish_reason, server.usage = (None, False) if broken else ("stop", True)
        return HALF if broken else "OK."

    server.reply = reply
    assert [(await pool.complete(ask())).text for _ in range(2)] == ["OK.", "OK."]


@pytest.mark.parametrize(
    "chunk",
    [
        {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 0, "total_tokens": 109}},
        {"choices": [{"delta": {"reasoning": "Let me see."}}]},
    ],
    ids=["hidden", "shown"],
)
def test_with_no_finish_reason_thoughts_that_took_the_whole_limit_are_no_break(chunk):
    reply = Reply(100, done=True)
    reply.add(chunk)
    reply.check_end()
    assert reply.cut_short


@pytest.mark.parametrize(
    "last",
    [
        {"content": " bread"},
        {"reasoning": "Let me see."},
        {"tool_calls": [{"index": 0, "function": {"name": "find", "arguments": '{"wh'}}]},
    ],
)
def test_a_running_count_on_each_chunk_is_not_the_final_usage(last):
    reply = Reply(100)
    for count, delta in enumerate([{"role": "assistant"}, {"content": HALF}, last]):
        reply.add({"choices": [{"delta": delta}], "usage": {"completion_tokens": count}})
    with pytest.raises(Fault, match="broke off"):
        reply.check_end()


def test_thoughts_among_the_parts_of_the_content_are_left_out():
    reply = Reply(100)
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "secret"}]}
    reply.add({"choices": [{"delta": {"content": [thinking, {"type": "text", "text": "Hi"}]}}]})
    assert (reply.raw, reply.shows_thought) == ("Hi", True)
