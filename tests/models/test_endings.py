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


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize("finish", [None, "eos", "STOP"])
async def test_a_whole_reply_is_accepted_whatever_its_end_is_called(server, pool, finish, streams):
    server.finish_reason, server.streams = finish, streams
    done = await pool.complete(ask())
    assert (done.text, done.cut_short, len(server.requests)) == ("OK.", False, 1)


async def test_with_no_finish_reason_the_usage_shows_a_reply_that_met_its_limit(server, pool):
    server.finish_reason, server.reply = None, lambda body: "word " * 80
    assert (await pool.complete(ask())).cut_short


async def test_with_neither_a_finish_reason_nor_usage_the_reply_broke_off(server, pool):
    server.finish_reason, server.usage = None, False
    with pytest.raises(Outage, match="broke off"):
        await pool.complete(ask())


def test_a_running_count_on_each_chunk_is_not_the_final_usage():
    reply = Reply(100)
    reply.add({"choices": [{"delta": {"role": "assistant"}}], "usage": {"completion_tokens": 0}})
    reply.add({"choices": [{"delta": {"content": HALF}}], "usage": {"completion_tokens": 5}})
    with pytest.raises(Fault, match="broke off"):
        reply.check_end()


def test_thoughts_among_the_parts_of_the_content_are_left_out():
    reply = Reply(100)
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "secret"}]}
    reply.add({"choices": [{"delta": {"content": [thinking, {"type": "text", "text": "Hi"}]}}]})
    assert (reply.raw, reply.shows_thought) == ("Hi", True)
