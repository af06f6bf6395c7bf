import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from panelist.models import CannotSee, ModelChoice, Picture, Refusal, TooLong, count_tokens, thoughts
from panelist.testing.model_server import Fail
from tests.models.calls import ask

SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
PICTURE = (Picture("image/png", b"\x89PNG"),)


def full():
    return ask(temperature=0.7, top_p=0.9, seed=1, schema=SCHEMA)


async def test_a_reply_streams_and_is_counted(server, pool):
    server.reply, server.chunk_size = lambda body: "An apple", 4
    seen = []
    done = await pool.complete(ask(), seen.append)
    assert seen == ["", "An a", "An apple"]
    assert (done.text, done.provider, done.model) == ("An apple", "main", "test-model")
    assert (done.input_tokens, done.output_tokens, done.cost) == (13, 3, None)
    assert done.parameters | {"messages": server.requests[0]["messages"]} == server.requests[0]


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("<think>secret</think>Hi", "Hi"),
        ("\n<THINK>\nsecret\n</THINK>\n\nHi", "Hi"),
        ("<thinking>secret</thinking>Hi<think>secret</think>", "Hi"),
        ("[THINK]secret[/THINK]Hi", "Hi"),
        ("Hi <think>secret", "Hi"),
        ("<think>secret", ""),
        ("1 < 2 [sic], and `<think>` is a tag <", "1 < 2 [sic], and `<think>` is a tag <"),
    ],
)
async def test_thoughts_are_never_shown(server, pool, raw, text, size):
    await pool.complete(ask())  # A model that has never said a word would be an outage.
    server.reply, server.chunk_size = lambda body: raw, size
    seen = []
    done = await pool.complete(ask(), seen.append)
    assert (done.text, done.raw) == (text, raw)
    assert all(text.startswith(shown) for shown in seen)


async def test_thoughts_without_an_opener_are_removed_and_next_time_not_previewed(server, pool):
    server.reply, server.chunk_size = lambda body: "secret</think>Hi", 3
    assert (await pool.complete(ask())).text == "Hi"
    seen = []
    await pool.complete(ask(), seen.append)
    assert seen == ["", "H", "Hi"]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text("ab <>[/`\n"), st.text("XY <[/\n"), st.text("ab <>[/\n"))
def test_no_part_of_a_reply_shows_a_thought(before, thought, after):
    raw = f"{before} <think>{thought}</think>{after}"
    assert thoughts.answer_in(raw) == f"{before} {after}".strip()
    assert not any(set("XYthink") & set(thoughts.answer_so_far(raw[:n], False)) for n in range(len(raw)))


@pytest.mark.parametrize("content", [None, "", " \n"])
async def test_a_blank_reply_is_returned_for_the_core_to_judge(server, pool, content):
    server.reply = lambda body: content if "fruit" in str(body) else "OK."
    assert [(await pool.complete(ask())).text for _ in range(2)] == ["", ""]
    assert len(server.requests) == 3  # The first blank is followed by a check that the model can speak.


async def test_usage_is_estimated_when_the_server_gives_none(server, pool):
    server.usage, server.reply = False, lambda body: "word " * 50
    done = await pool.complete(ask())
    assert done.input_tokens > 0
    assert done.output_tokens == count_tokens("word " * 50)


async def test_a_server_that_cannot_stream_works(server, pool):
    server.streams = False
    assert (await pool.complete(ask())).text == "OK."


async def test_half_an_emoji_harms_neither_the_request_nor_the_reply(server, pool):
    server.reply, server.chunk_size = lambda body: "\ud83d\ude00 \ud83d", 1
    assert (await pool.complete(ask("批评家 \ud83d"))).text == "😀 \ufffd"
    assert server.requests[0]["messages"][1]["content"] == "批评家 \ufffd"


@pytest.mark.parametrize(
    "refused",
    ["max_tokens", "temperature", "top_p", "seed", "response_format", "stream_options", "stream", "system"],
)
async def test_a_refused_parameter_is_adapted_to_once(server, pool, refused):
    server.refuses = {refused}
    first, second = await pool.complete(full()), await pool.complete(full())
    assert first.text == second.text == "OK."
    assert len(server.requests) == 3
    lost = server.requests[0].keys() - server.requests[2].keys()
    assert lost == {"system": set(), "stream": {"stream", "stream_options"}}.get(refused, {refused})
    assert "Be brief." in server.requests[2]["messages"][0]["content"]
    assert 100 in (second.parameters.get("max_tokens"), second.parameters.get("max_completion_tokens"))


async def test_many_calls_adapt_to_many_refusals_at_once(server, pool):
    server.refuses = {"max_tokens", "temperature", "top_p", "seed", "response_format", "system"}
    replies = await asyncio.gather(*(pool.complete(full()) for _ in range(20)))
    assert {reply.text for reply in replies} == {"OK."}
    server.requests.clear()
    await pool.complete(full())
    assert len(server.requests) == 1


async def test_only_openai_is_asked_not_to_store_and_may_refuse_that(connect, provider):
    assert "store" not in (await connect().complete(ask())).parameters
    server, settings = await provider("openai")
    sent = (await connect(**settings).complete(ask())).parameters
    assert (sent["store"], sent["reasoning_effort"], "max_tokens" in sent) == (False, "low", False)
    server.refuses = {"store"}
    assert "store" not in (await connect(**settings).complete(ask())).parameters


async def test_a_chat_template_that_raises_for_the_system_role_is_adapted_to(server, pool):
    server.fail(Fail(500, "Jinja Exception: System role not supported"))
    await pool.complete(ask())
    assert server.requests[1]["messages"] == [{"role": "user", "content": "Be brief.\n\nName a fruit."}]


async def test_a_server_that_does_not_say_what_it_dislikes_works(server, pool):
    def reply(body):
        if "response_format" in body:
            raise Fail(400, "Bad request")
        return "OK."

    server.reply = reply
    assert (await pool.complete(full())).parameters["temperature"] == 0.7
    server.requests.clear()
    await pool.complete(full())
    assert len(server.requests) == 1


async def test_a_refusal_for_another_reason_teaches_nothing(server, pool):
    def reply(body):
        if "poison" in str(body):
            raise Fail(400, "Cannot discuss the temperature of poison.")
        return "OK."

    server.reply = reply
    with pytest.raises(Refusal, match="Cannot discuss"):
        await pool.complete(ask("poison", temperature=0.7))
    assert (await pool.complete(full())).parameters["temperature"] == 0.7


async def test_one_personas_odd_temperature_does_not_cost_the_others_theirs(server, pool):
    await pool.complete(full())
    server.fail(Fail(400, "temperature: range: 0..1"))
    assert "temperature" not in (await pool.complete(ask(temperature=1.5))).parameters
    assert "temperature" in (await pool.complete(full())).parameters


async def test_a_schema_is_strict_only_when_it_can_be(pool):
    for schema, strict in [(SCHEMA, False), (SCHEMA | {"additionalProperties": False}, True)]:
        sent = (await pool.complete(ask(schema=schema))).parameters
        assert sent["response_format"]["json_schema"]["strict"] is strict


async def test_a_limit_beyond_what_the_model_writes_is_lowered(server, pool):
    server.fail(
        Fail(400, "max_tokens is too large: 9000. This model supports at most 4096 completion tokens")
    )
    assert (await pool.complete(ask(max_tokens=9000))).parameters["max_tokens"] == 4096


async def test_a_model_that_spends_its_limit_on_thoughts_gets_room_and_both_calls_are_counted(server, pool):
    server.reasoning_tokens = 500
    replies = await asyncio.gather(pool.complete(ask()), pool.complete(ask()))
    assert [(reply.text, reply.output_tokens) for reply in replies] == [("OK.", 101 + 501)] * 2
    assert (await pool.complete(ask())).output_tokens == 501


async def test_room_for_thoughts_stays_within_the_context(server, pool):
    server.context = 2000
    await pool.complete(ask())
    server.reasoning_tokens = 10_000
    done = await pool.complete(ask())
    assert (done.text, done.cut_short, len(server.requests)) == ("", True, 3)


async def test_a_prompt_that_is_too_long_teaches_the_context(server, pool):
    await pool.profile(ModelChoice())
    server.context = 1000
    with pytest.raises(TooLong):
        await pool.complete(ask("word " * 2000))
    assert (await pool.profile(ModelChoice())).context == 1000


@pytest.mark.parametrize("message", ["Prompt is too long", "The maximum context length is 128000 tokens."])
async def test_the_context_shrinks_below_the_prompt_whatever_the_server_says(server, pool, message):
    server.fail(Fail(400, message))
    with pytest.raises(TooLong):
        await pool.complete(ask("word " * 2000))
    assert 512 < (await pool.profile(ModelChoice())).context < count_tokens("word " * 2000)


async def test_a_guessed_context_does_not_last(server, pool, monkeypatch):
    monkeypatch.setattr("panelist.models.model.SQUEEZE_SECONDS", 0)
    server.fail(Fail(400, "Prompt is too long"))
    with pytest.raises(TooLong):
        await pool.complete(ask())
    assert (await pool.profile(ModelChoice())).context == 128_000


async def test_pictures_are_sent_until_the_model_refuses_them(server, pool):
    await pool.complete(ask(pictures=PICTURE))
    assert (
        server.requests[0]["messages"][1]["content"][1]["image_url"]["url"]
        == "data:image/png;base64,iVBORw=="
    )
    server.refuses = {"image"}
    with pytest.raises(CannotSee):
        await pool.complete(ask(pictures=PICTURE))
    assert not (await pool.profile(ModelChoice())).vision


async def test_one_bad_picture_does_not_blind_the_model(pool):
    with pytest.raises(Refusal, match="Invalid image"):
        await pool.complete(ask(pictures=(Picture("image/tiff", b"x"),)))
    assert (await pool.profile(ModelChoice())).vision
