"""Each provider works from its address and key alone, against a stand-in that has its documented ways."""

import asyncio
import re
from pathlib import Path

import pytest

from panelist.config import ModelChoice
from panelist.errors import UsageError
from panelist.models import Outage, TooLong, catalogue, hosts, prices
from panelist.models.survey import Survey
from panelist.testing.model import improvise
from panelist.testing.model_server import PROFILES, Fail, ModelServer
from tests.models.calls import ADDRESSES, KEY, ask, run

DEFAULT = ModelChoice()
USUAL = {  # The default model, and the effort that it is asked for.
    "openai": ("gpt-6-luna", "low"),
    "azure": ("gpt-6-luna", "low"),
    "anthropic": ("claude-haiku-5-5", None),
    "gemini": ("gemini-3.8-flash", "low"),
    "groq": ("openai/gpt-oss-120b", "low"),
    "deepseek": ("deepseek-flash", "low"),
    "mistral": ("mistral-small-latest", None),
    "openrouter": ("openai/gpt-6-luna", "low"),
    "ollama": ("qwen3:8b", "none"),
    "llama.cpp": ("Qwen3-14B-Q4_K_M.gguf", None),
    "vllm": ("Qwen/Qwen3-32B", None),
}
LOCAL = ("ollama", "llama.cpp", "vllm")
SENTENCE = "Sell yesterday's loaves to the brewery, and put its beer on the counter. " * 4


def obey_prompts(server, pool):
    """Have the stand-in write the JSON that a prompt describes, in a fence where no schema binds it."""
    schemas, complete = {}, pool.complete

    async def noting(request, on_text=None):
        schemas[request.user] = request.schema
        return await complete(request, on_text)

    def reply(body):
        prompt = body["messages"][-1]["content"]
        text = improvise(prompt, schema := schemas.get(prompt))
        return f"Here it is:\n```json\n{text}\n```" if schema and "response_format" not in body else text

    pool.complete, server.reply = noting, reply


async def brainstorm(room, seat, server, pool):
    obey_prompts(server, pool)
    await seat(pool)
    record, thread = await run(room)
    assert (record.row.status, record.row.reason) == ("finished", "")
    assert "passes" not in thread.text
    assert "abstains" not in thread.text
    assert record.result()["data"]["top"]
    return record, thread


@pytest.mark.parametrize("name", PROFILES)
async def test_a_whole_brainstorm_runs_from_the_address_and_key_alone(room, seat, provider, connect, name):
    server, settings = await provider(name)
    record, thread = await brainstorm(room, seat, server, connect(**settings))
    model, effort = USUAL[name]
    assert {body["model"] for body in server.requests} == {thread.card.model} == {model}
    assert {body.get("reasoning_effort") for body in server.requests if "temperature" not in body} == {effort}
    assert len(server.billed) == len(server.requests), "A request was refused."
    assert record.usage.tokens == sum(usage["total_tokens"] for usage in server.billed)
    assert server.most_in_flight <= (server.slots or 32)
    assert bool(record.usage.unpriced) == (name in LOCAL)
    # Only a model of one's own, whose name says nothing, may have to be caught thinking first.
    assert len(server.requests) == record.usage.calls or name in ("llama.cpp", "vllm")


@pytest.mark.parametrize("name", PROFILES)
async def test_behind_a_gateway_a_providers_ways_are_learnt(room, seat, connect, name):
    async with ModelServer(profile=name, key=KEY) as server:
        pool = connect(server.url, key=KEY, model=USUAL[name][0] if name == "anthropic" else "")
        _, thread = await brainstorm(room, seat, server, pool)
    assert thread.card.model == USUAL[name][0]


@pytest.mark.parametrize("name", PROFILES)
async def test_every_option_of_a_request_is_taken_or_adapted(provider, connect, name):
    _, settings = await provider(name)
    done = await connect(**settings).complete(ask(temperature=0.7, top_p=0.9, seed=1))
    assert (done.text, done.parameters["temperature"]) == ("OK.", 0.7)


@pytest.mark.parametrize("name", PROFILES)
async def test_a_wrong_key_pauses_the_session_and_names_its_variable(room, seat, provider, connect, name):
    _, settings = await provider(name)
    await seat(connect(**settings | {"key": "sk-wrong"}))
    record, _ = await run(room)
    assert record.row.status == "paused"
    assert re.search("refused the key.*Check MAIN_KEY", record.row.reason)


@pytest.mark.parametrize("name", sorted(PROFILES.keys() - {"llama.cpp"}))
async def test_a_retired_or_unknown_model_is_named(provider, connect, name):
    _, settings = await provider(name)
    with pytest.raises(Outage, match=r'no model "llama-3\.3-70b-versatile"'):
        await connect(**settings, model="llama-3.3-70b-versatile").complete(ask())


@pytest.mark.parametrize("name", sorted(PROFILES.keys() - {"ollama"}))
async def test_a_prompt_that_is_too_long_is_known_as_that(provider, connect, name):
    _, settings = await provider(name, context=2000)
    with pytest.raises(TooLong):
        await connect(**settings).complete(ask("word " * 2000))


@pytest.mark.parametrize("name", ["gemini", "anthropic"])
async def test_hidden_thoughts_that_leave_a_few_words_are_given_room(provider, connect, name):
    server, settings = await provider(
        name, reply=lambda body: SENTENCE, models=("novel",), reasoning_tokens=96
    )
    done = await connect(**settings, model="novel").complete(ask())
    assert (done.text, done.cut_short, len(server.requests)) == (SENTENCE.strip(), False, 2)


async def test_a_model_that_is_seen_to_think_gets_room_before_it_runs_out(server, pool):
    server.reasoning_tokens = 20
    await pool.complete(ask())
    server.reasoning_tokens = 500
    assert ((await pool.complete(ask())).text, len(server.requests)) == ("OK.", 2)


async def test_a_reply_that_is_simply_too_long_is_not_asked_for_again(provider, connect):
    server, settings = await provider("mistral", reply=lambda body: SENTENCE * 9)
    assert (await connect(**settings).complete(ask())).cut_short
    assert len(server.requests) == 1


@pytest.mark.parametrize("name", ["openai", "azure", "groq", "openrouter"])
async def test_thoughts_that_overrun_as_an_error_are_given_room_and_counted(provider, connect, name):
    server, settings = await provider(name, models=("novel",), reasoning_tokens=900)
    done = await connect(**settings, model="novel").complete(ask(schema={"type": "string"}))
    assert (done.text, done.output_tokens, len(server.requests)) == ("OK.", 100 + 901, 2)


@pytest.mark.parametrize(
    ("name", "model", "effort"), [("groq", "qwen/qwen3.8-27b", "none"), ("ollama", "gpt-oss:20b", "low")]
)
async def test_the_effort_suits_the_model_as_well_as_the_host(provider, connect, name, model, effort):
    server, settings = await provider(name)
    done = await connect(**settings, model=model).complete(ask())
    assert (done.text, done.parameters["reasoning_effort"], len(server.requests)) == ("OK.", effort, 1)


@pytest.mark.parametrize("model", ["gpt-6-luna", "gpt-6.1-terra"])
async def test_a_temperature_is_kept_by_switching_thoughts_off(provider, connect, notices, model):
    server, settings = await provider("openai")
    sent = (await connect(**settings, model=model).complete(ask(temperature=1.3))).parameters
    assert (sent["temperature"], sent["reasoning_effort"], sent["max_completion_tokens"]) == (
        1.3,
        "none",
        100,
    )
    assert (len(server.requests), notices) == (1, [])


@pytest.mark.parametrize(
    ("model", "chosen", "refused"),
    [("gpt-6.2-sol", "", 0), ("gpt-6-luna", "low", 0), ("gpt-7-6.9-sol", "", 1)],
)
async def test_a_temperature_that_cannot_be_kept_is_said_once(
    provider, connect, notices, model, chosen, refused
):
    server, settings = await provider("openai", models=(model,))
    pool = connect(**settings, model=model, reasoning_effort=chosen)
    for _ in range(2):
        sent = (await pool.complete(ask(temperature=1.3))).parameters
        assert ("temperature" in sent, sent["reasoning_effort"]) == (False, "low")
    assert notices == [f"{model} does not take a temperature of 1.3, so it was left out."]
    assert len(server.requests) == 2 + refused


def listing(*names, **entry):
    return Survey(dict.fromkeys(names, entry))


@pytest.mark.parametrize(
    ("url", "survey", "chosen"),
    [
        (ADDRESSES["openai"], listing("gpt-6.2-astra", "gpt-5.4-mini"), "gpt-5.4-mini"),
        ("https://a.example/v1", listing("llama-guard-4", "orpheus-v1", "the-one"), "the-one"),
        ("https://a.example/v1", listing("dearest", "deepseek-flash"), "deepseek-flash"),
        ("http://localhost:1234/v1", listing("text-embedding-nomic", "mine", "other"), "mine"),
        ("https://a.example/v1", Survey(), "default"),
    ],
)
def test_the_default_model_is_a_sensible_one(url, survey, chosen):
    assert catalogue.default_model(url, survey) == chosen


@pytest.mark.parametrize(
    ("url", "survey", "words"),
    [
        ("https://a.example/v1", listing("big", "bigger", "whisper-1"), "choose from big, bigger."),
        ("http://localhost:4000/v1", listing("claude-opus-5", "gpt-6-astra"), "Name one of its models"),
        ("http://localhost:4000/v1", listing("a", "b", pricing={}), "Name one of its models"),
        ("http://localhost:11434/v1", listing("nomic-embed-text"), "lists no chat model"),
        (ADDRESSES["openai"], listing("gpt-6-luna", shutdown_date="2020-01-01"), "lists no chat model"),
    ],
)
def test_with_no_sensible_default_the_person_is_asked_to_choose(url, survey, words):
    with pytest.raises(UsageError, match=words):
        catalogue.default_model(url, survey)


async def test_no_session_starts_until_a_model_is_chosen(room, seat, server, pool):
    server.models = ("claude-opus-5", "gpt-6-astra")
    await seat(pool)
    with pytest.raises(UsageError, match="choose from claude-opus-5, gpt-6-astra"):
        await run(room)
    assert (server.requests, room.chat.cards) == ([], {})


async def test_a_gateway_that_hides_its_models_gets_a_request_to_name_one(room, seat, connect):
    async with ModelServer(profile="anthropic") as server:
        await seat(connect(server.url))
        record, _ = await run(room)
    assert (record.row.status, "Name one with --model" in record.row.reason) == ("paused", True)


@pytest.mark.parametrize("name", sorted(ADDRESSES.keys() - {*LOCAL}))
def test_each_hosts_first_choice_is_cheap_and_documented(name):
    model = hosts.host_at(ADDRESSES[name]).defaults[0]
    assert 0 < prices.look_up(ADDRESSES[name], model).rates().input < 1e-6
    assert f"`{model}`" in (Path(__file__).parents[2] / "docs/models.md").read_text(encoding="utf-8")


def test_the_configuration_page_names_only_models_that_a_stand_in_serves():
    page = (Path(__file__).parents[2] / "docs/configuration.md").read_text(encoding="utf-8")
    named = {name for name in re.findall(r'(?m)^model = "(.+?)"', page) if not name.endswith(".gguf")}
    listings = (profile.listing.items() for profile in PROFILES.values())
    assert named
    assert named <= {name for rows in listings for name, entry in rows if "shutdown_date" not in entry}


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("This location is not supported for use of the API.", "FAILED_PRECONDITION"),
        ("You have reached the API usage limits that you set.", None),
        ("The model `test-model` has been decommissioned.", "model_decommissioned"),
        ("Your organisation has been flagged.", None),
        ("Words that nobody foresaw.", None),
    ],
)
async def test_a_400_for_every_request_pauses_with_the_cause(room, seat, server, pool, message, code):
    def refuse(body):
        raise Fail(400, message, code)

    server.reply = refuse
    await seat(pool)
    record, thread = await run(room)
    assert record.row.status == "paused"
    assert message.rstrip(".") in record.row.reason
    obey_prompts(server, pool)
    await thread.press("Resume")
    assert (await room.app.manager.settled(thread.id)).row.status == "finished"
    assert "passes" not in thread.text


@pytest.mark.parametrize("message", ["The account is on hold", "Your organisation has been flagged"])
async def test_a_400_for_every_request_is_an_outage_after_good_answers_too(server, pool, message):
    await pool.complete(ask())
    server.fail(*[Fail(400, message)] * 2)
    with pytest.raises(Outage, match=f"refuses every request.*{message}"):
        await pool.complete(ask())


@pytest.mark.parametrize("settings", [{"reply": lambda body: ""}, {"reasoning_tokens": 10_000}])
async def test_a_model_that_never_says_a_word_pauses_the_session(room, seat, connect, settings):
    async with ModelServer(**settings) as server:
        await seat(connect(server.url))
        record, _ = await run(room)
    assert (record.row.status, "only empty replies" in record.row.reason) == ("paused", True)


async def test_a_topic_that_a_working_model_always_refuses_is_no_success(room, seat, server, pool):
    def reply(body):
        if "bread" in str(body):
            raise Fail(400, "Flagged by the content policy.")
        return "OK."

    server.reply = reply
    await seat(pool)
    record, thread = await run(room)
    assert (record.row.status, "No persona could answer" in record.row.reason) == ("failed", True)
    assert "Flagged by the content policy" in thread.text


@pytest.mark.parametrize(("concurrency", "most"), [(None, 1), (3, 3)])
async def test_ollama_is_known_on_any_port_and_sent_one_call_at_a_time(connect, concurrency, most):
    async with ModelServer(profile="ollama", delay=0.1) as server:
        pool = connect(server.url, concurrency=concurrency)
        await asyncio.gather(*(pool.complete(ask()) for _ in range(6)))
    assert server.most_in_flight == most


def test_an_unknown_profile_is_refused():
    with pytest.raises(ValueError, match="choose from openai"):
        ModelServer(profile="opneai")
