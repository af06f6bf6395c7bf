"""Tool calls through the real SDK, against each provider's ways."""

import json
from typing import Literal

import pytest

from panelist import tool
from panelist.models.tool_calls import Fragments
from panelist.testing import calling
from panelist.testing.model_server import PROFILES, Fail, ModelServer
from tests.models.calls import KEY, ask


@tool()
def wiki(query: str, depth: Literal[1, 2] = 1) -> str:
    """Search the wiki."""
    return query


@tool()
def today() -> str:
    """Give the date."""
    return "Monday"


ASKED = ask(tools=(wiki, today), temperature=0.7)
WANTED = [("wiki", {"query": "überall “sso”"}), ("wiki", {"query": "b", "depth": 2}), ("today", {})]
REPLY = "\n".join(calling(name, **arguments) for name, arguments in WANTED)


def made(completion):
    return [(call.name, json.loads(call.arguments)) for call in completion.calls]


@pytest.mark.parametrize("name", PROFILES)
async def test_calls_come_through_from_the_address_and_key_alone(provider, connect, name):
    server, settings = await provider(name, reply=lambda body: REPLY)
    shown = []
    assert made(await connect(**settings).complete(ASKED, shown.append)) == WANTED
    assert ("tools" in server.requests[-1]) == (name != "vllm")
    assert len(server.billed) == len(server.requests) or name == "vllm"
    assert not any(shown)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("openai", "gpt-6.2-astra"),
        ("azure", "our-deployment"),
        ("ollama", "gemma4:27b"),
        ("openrouter", "maker/newest-and-dearest"),
    ],
)
async def test_a_model_with_no_tool_calling_calls_them_in_words(connect, name, model):
    async with ModelServer(lambda body: REPLY, profile=name, key=KEY, models=(model,)) as server:
        pool = connect(server.url, model, KEY, reasoning_effort="low" * (name == "azure"))
        assert made(await pool.complete(ASKED)) == WANTED
        asked = len(server.requests)
        await pool.complete(ASKED)
    assert "tools" not in server.requests[-1]
    assert "Search the wiki." in server.requests[-1]["messages"][-1]["content"]
    assert len(server.requests) == asked + 1


async def test_a_server_that_ignores_tools_can_be_told_of_them_in_words(server, connect):
    server.reply = lambda body: f"```\n{REPLY}\n```"
    assert made(await connect(tool_calls=False).complete(ASKED)) == WANTED
    assert "tools" not in server.requests[0]


@pytest.mark.parametrize("status", [400, 200])
async def test_a_malformed_call_on_groq_is_asked_for_again(provider, connect, status):
    server, settings = await provider("groq", reply=lambda body: REPLY)
    server.fail(Fail(status, "Failed to call a function.", "tool_use_failed"))
    assert made(await connect(**settings).complete(ASKED)) == WANTED
    assert all("tools" in body for body in server.requests)


@pytest.mark.parametrize("quirk", [{"finish_reason": None}, {"streams": False}])
async def test_calls_count_however_the_reply_ends(connect, quirk):
    async with ModelServer(lambda body: REPLY, **quirk) as server:
        assert made(await connect(server.url).complete(ASKED)) == WANTED


def test_fragments_with_no_index_or_id_are_joined():
    fragments = Fragments()
    for name, arguments in [("a", ""), ("", '{"x"'), ("a", ": 1}"), ("b", {"y": 2})]:
        fragments.add([{"function": {"name": name, "arguments": arguments}}])
    assert made(fragments) == [("a", {"x": 1}), ("b", {"y": 2})]
