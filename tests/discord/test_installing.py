import pytest

from panelist.config import Config
from panelist.platforms.discord import create, doctor, setup


@pytest.fixture
def config(discord, tmp_path):
    return Config(tmp_path, environ={"DISCORD_TOKEN": f'"Bot {discord.token}"\n'})


async def failures(config, channel="", live=False):
    return [check.detail for check in await doctor(config, str(channel), live) if not check.ok]


async def test_without_a_token_there_is_no_platform_but_there_are_steps(tmp_path):
    config = Config(tmp_path)
    assert (create(config), await doctor(config, "", False)) == (None, ())
    assert "client_id=APPLICATION_ID" in await setup(config)


async def test_the_invite_asks_for_the_least_and_needs_no_call(discord, config):
    steps = await setup(config)
    assert "client_id=123456789&scope=bot+applications.commands&permissions=309774634048" in steps
    assert (discord.token in steps, discord.calls) == (False, [])


@pytest.mark.parametrize("form", ["{}", "<#{}>", "https://discord.com/channels/1/{}"])
async def test_the_invites_permissions_pass_and_a_live_check_leaves_nothing(discord, config, general, form):
    assert await failures(config, form.format(general), live=True) == []
    changes = [call.route.split()[0] for call in discord.calls if not call.route.startswith("GET")]
    assert changes == ["POST", "PATCH", "DELETE", "POST", "POST", "DELETE"]
    assert discord.read(general) == []


@pytest.mark.parametrize("where", ["channel", "thread"])
async def test_a_live_check_posts_as_a_persona_and_reads_it_back(discord, config, general, where):
    here = general if where == "channel" else discord.thread(general, "T")
    persona = (await doctor(config, str(here), True))[-1]
    assert (persona.ok, persona.what) == (True, "Discord persona post")

    discord.world.dropped_characters = "\u2061\u2062\u2063\u2064"
    [dropped] = await failures(config, here, live=True)
    assert "could double a post" in dropped
    assert (discord.read(here), len(discord.backend.webhooks)) == ([], 1)


async def test_each_fault_comes_with_its_mend(discord, config, general, tmp_path):
    [token] = await failures(Config(tmp_path, environ={"DISCORD_TOKEN": "wrong"}))
    assert "Reset Token" in token
    assert "Copy Link" in (await failures(config, "#general"))[0]
    assert "no channel 404" in (await failures(config, 404))[0]

    discord.deny(general, "manage_webhooks", "send_messages_in_threads")
    permissions, posting = await failures(config, discord.thread(general, "T"), live=True)
    assert "Manage Webhooks" in permissions
    assert "Send Messages in Threads" in permissions
    assert "Missing Permissions" in posting

    discord.deny(general, "view_channel")
    assert "View Channel" in (await failures(config, general))[-1]
    discord.backend.remove_guild(discord.guild)
    assert "oauth2/authorize" in (await failures(config))[-1]


async def test_an_outage_is_a_failed_check(discord, config):
    discord.faults.next("GET /users/@me", "unavailable")
    [outage] = await failures(config)
    assert "503" in outage
