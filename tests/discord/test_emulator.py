"""The emulator fails a broken bot. Otherwise the tests that pass against it would prove little."""

import aiohttp
import pytest

from panelist.testing.discord import Faults

QUIET = {"allowed_mentions": {"parse": []}}


@pytest.fixture
async def call(discord):
    async with aiohttp.ClientSession(headers={"Authorization": f"Bot {discord.token}"}) as http:

        async def request(method, path, body=None):
            async with http.request(method, f"{discord.url}/api/v10{path}", json=body) as response:
                return response.status

        yield request


@pytest.fixture
def webhook(discord, general):
    hook = discord.backend.create_webhook(general, "Hook", discord.backend.bot_user.id)
    return f"/webhooks/{hook.id}/{hook.token}?wait=true"


async def test_what_discord_refuses_is_refused_and_recorded(discord, call, general, maya, webhook):
    subcommands = [{"type": 1, "name": f"s{n}", "description": "d"} for n in range(26)]
    broken = [
        ("POST", f"/channels/{general}/messages", {"content": "x" * 2001} | QUIET),
        ("POST", f"/channels/{general}/messages", {"content": "x", "nonce": "n" * 26} | QUIET),
        ("POST", f"/channels/{general}/messages/{maya.say(general, 'Hi')}/threads", {"name": "x" * 101}),
        ("POST", webhook, {"content": "x", "username": "Clyde"} | QUIET),
        ("PUT", "/applications/1/commands", [{"name": "panel", "description": "d", "options": subcommands}]),
    ]
    for request in broken:
        assert await call(*request) == 400
        assert discord.violations
        discord.violations.clear()


async def test_a_message_that_could_ping_is_recorded(discord, call, general):
    assert await call("POST", f"/channels/{general}/messages", {"content": "Hi"}) == 200
    assert "could ping" in discord.violations.pop()


async def test_discords_schema_catches_what_simcord_lets_through(discord, call, webhook, schema):
    if schema is None:
        pytest.skip("PANELIST_TEST_DATA has no discord-openapi.json")
    await call("POST", webhook, {"content": "Hi", "avatar_url": 7} | QUIET)
    assert discord.violations.pop().startswith("POST /webhooks")


async def test_the_bot_has_no_more_than_the_invites_permissions(call, general, maya):
    assert await call("DELETE", f"/channels/{general}/messages/{maya.say(general, 'Mine')}") == 403


async def test_a_lost_reply_stores_the_post_and_a_rate_limit_does_not(discord, call, general, webhook):
    discord.faults = Faults(webhook_rate=(2, 60))
    discord.faults.next("POST /webhooks/*", "lost")
    assert [await call("POST", webhook, {"content": "Hi"} | QUIET) for _ in range(3)] == [502, 200, 429]
    assert len(discord.read(general)) == 2
