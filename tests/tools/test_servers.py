"""MCP servers and web search, through their real clients."""

import sys
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from panelist import Grants, UsageError
from panelist.config import McpServer, ModelChoice, Provider, WebSearch
from panelist.events import Answers
from panelist.files.settings import load_config
from panelist.models.pool import ModelPool
from panelist.testing import calling
from panelist.testing.model_server import ModelServer

NOTES = McpServer(sys.executable, (str(Path(__file__).with_name("mcp_notes.py")),), env=("PASSED",))


async def test_a_server_over_stdio_is_read_cited_restarted_and_written_to_by_a_press(room, model, equip):
    await equip(names=["notes"])
    await room.restart(
        mcp={"notes": NOTES}, environ={"PASSED": "yes", "KEPT": "no"}, tools=Grants(offered=("notes",))
    )
    model.queue(*(calling("notes_read", name=name) for name in ("missing", "die", "plans/q3")))
    model.queue('It rose [S1 "rose in March"].')
    thread = await room.start("consult", panel="user")
    assert [tool.name for tool in model.requests[0].tools] == ["notes_read"]
    assert thread.text.count(r"User tried notes_read, but") == 2
    assert "It rose (📎 notes read q3: “rose in March”)." in thread.text
    assert model.prompts("Passed: yes. Kept: None.")

    await thread._invoke(await thread.say("!use"), "Maya", Answers({"text": "Done"}))
    assert "Maya used “Notes write”. Written." in thread.text


async def test_a_server_that_will_not_start_is_named_and_the_persona_answers(room, equip):
    await equip(names=["notes"])
    await room.restart(mcp={"notes": McpServer("no-such-command-here")})
    thread = await room.start("consult", panel="user")
    assert '"notes" is not available (its command was not found)' in thread.text
    assert (await thread.record()).result()["text"]


async def test_a_search_server_is_sent_only_the_words(room, model, equip):
    asked = []

    async def search(request):
        asked.append(dict(request.query))
        return web.json_response(
            {"results": [{"title": "Hours", "url": "https://a.example/", "content": "Open till nine."}]}
        )

    app = web.Application()
    app.router.add_get("/search", search)
    await equip(names=["web"])
    async with TestServer(app) as server:
        await room.restart(search=WebSearch(url=str(server.make_url("/"))))
        model.queue(calling("web", query="!!g hours"), 'Late [S1 "open till nine"].')
        thread = await room.start("consult", panel="user")
    assert asked == [{"q": "  g hours", "format": "json"}]
    assert "Late (📎 [Hours](https://a.example/): “Open till nine”)." in thread.text


async def test_a_providers_search_is_cited_and_paid_for(room, equip):
    replies = [calling("web", query="hours"), 'Late [S2 "open till nine"].']
    pages = [
        ("Fees", "https://a.example/", "Entry is free."),
        ("Hours", "https://b.example/", "Open till nine."),
    ]
    await equip(names=["web"])
    async with ModelServer(lambda body: replies.pop(0), profile="openai", pages=pages) as server:
        await room.restart(
            default=ModelChoice("main"), providers={"main": Provider(server.url)}, search=WebSearch("main")
        )
        room.models = ModelPool(room.config)
        await room.restart()
        thread = await room.start("consult", panel="user")
    assert [body["input"] for body in server.searched] == ["hours"]
    assert "Late (📎 [Hours](https://b.example/): “Open till nine”)." in thread.text
    assert (await thread.record()).usage.dollars >= 0.02


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[mcp.docs]\nargs = ['x']", "needs either a command, or a url"),
        ("[mcp.docs]\ncommand = 'x'\nurl = 'https://a.example'", "needs either a command, or a url"),
        ("[mcp.web]\ncommand = 'x'", "cannot name a server"),
        ("[search]\nmodel = 'x'", "needs either a provider"),
        ("[search]\nprovider = 'groc'", r"there is no \[providers.groc\]"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, cause):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(UsageError, match=f"line .*{cause}"):
        load_config({"PANELIST_HOME": str(tmp_path)})
