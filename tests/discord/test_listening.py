import time

import pytest

from panelist.errors import PanelistError
from panelist.events import Deleted, Edited, Gone, Person
from panelist.testing.discord import Emulator
from panelist.views import Heard, Notice, Speaker


async def test_a_reply_arrives_with_names_for_mentions_and_is_ticked(discord, seam, general, maya, home):
    seam.reply, bo = Heard(), discord.person("bo")
    maya.say(home.thread, f"Ask <@{bo.id}> in <#{general}> <:party:123>")
    said = await seam.heard()
    assert (said.text, said.place, said.person.name) == ("Ask @bo in #general :party:", home.place, "maya")
    await discord.until(lambda: discord.read(home.thread)[0].reactions == ("✅",))


async def test_only_a_mention_of_the_bot_or_its_role_is_heard_in_a_channel(discord, seam, general, maya):
    [role] = discord.backend.guilds[discord.guild].members[discord.backend.bot_user.id].role_ids
    maya.say(general, "@everyone jam starts")
    maya.say(general, f"{discord.mention} debate Tabs?")
    maya.say(general, f"<@&{role}> debate Spaces?")
    await seam.heard(2)
    assert [(said.text, said.mentioned) for said in seam.events] == [
        ("debate Tabs?", True),
        ("debate Spaces?", True),
    ]


async def test_bots_and_our_own_personas_are_not_heard(discord, seam, maya, home):
    discord.person("parrot", bot=True).say(home.thread, f"{discord.mention} Polly")
    await seam.platform.send(home.place, seam.post("Hi", Speaker("a", "Ada")), again=False)
    maya.say(home.thread, "Me")
    assert (await seam.heard()).text == "Me"
    assert [said.text for said in await seam.platform.history(home.place, time.time() - 60)] == ["Me"]


@pytest.mark.parametrize("where", ["thread", "dm"])
async def test_replying_to_a_persona_addresses_it(discord, seam, maya, home, where):
    channel = home.thread if where == "thread" else maya.dm
    await seam.platform.send(seam.place(channel), seam.post("Hi", Speaker("c", "Clyde_2")), again=False)
    maya.say(channel, "Why?", reply_to=discord.read(channel)[0].id)
    assert (await seam.heard()).replying_to == "Clyde_2"


async def test_a_long_paste_with_no_content_type_can_be_read(seam, maya, home):
    maya.say(home.thread, files=[("message.txt", b"A long paste")])
    [upload] = (await seam.heard()).uploads
    assert (upload.name, await upload.read()) == ("message.txt", b"A long paste")


@pytest.mark.parametrize("where", ["thread", "dm"])
async def test_an_edit_and_a_deletion_follow_their_message(seam, maya, home, where):
    channel = home.thread if where == "thread" else maya.dm
    message = maya.say(channel, "Frist")
    maya.edit(channel, message, "First")
    maya.delete(channel, message)
    await seam.heard(3)
    place = seam.place(channel)
    assert seam.events[0].text == "Frist"
    assert seam.events[1:] == [Edited(str(message), place, "First"), Deleted(str(message), place)]


async def test_a_deleted_thread_or_channel_is_reported(discord, seam, general, home):
    channel = seam.place(general)
    discord.backend.delete_channel(home.thread)
    discord.backend.delete_channel(general)
    await seam.heard(2)
    assert seam.events == [
        Gone(home.place, "The thread was deleted."),
        Gone(channel, "The channel was deleted."),
    ]


async def test_history_has_every_page_in_order_with_roles(discord, idle_seam, general):
    thread, boss = discord.thread(general, "T"), discord.person("boss", manage_guild=True)
    since = time.time() - 1
    for n in range(230):
        boss.say(thread, str(n))
    discord.set_thread(thread, archived=True)
    async with idle_seam.running() as seam:
        missed = await seam.platform.history(seam.place(thread), since)
    assert [said.text for said in missed] == [str(n) for n in range(230)]
    assert missed[0].person.admin


async def test_a_resumed_connection_replays_and_a_new_one_has_the_core_catch_up(discord, seam, maya, home):
    async def at_once(*_, **__):
        pass

    seam.platform._client.before_identify_hook = at_once
    await discord.gateway.drop()
    maya.say(home.thread, "Still there?")
    assert ((await seam.heard()).text, seam.attaches) == ("Still there?", 1)
    await discord.gateway.drop(resumable=False)
    await discord.until(lambda: seam.attaches == 2)


async def test_trust_follows_the_applications_owner(discord, seam, general, maya):
    elsewhere = discord.server("Elsewhere")
    stranger, lobby = discord.person("stranger", guild=elsewhere), discord.channel("lobby", guild=elsewhere)
    boss = discord.person("boss", manage_guild=True)
    for who, where in ((maya, general), (boss, general), (stranger, lobby), (maya, maya.dm)):
        await who.slash(where, "panel search", text="x")
    await discord.owner.slash(discord.owner.dm, "panel search", text="x")
    assert [(event.person.trusted, event.person.admin) for event in seam.events] == [
        (True, False),
        (True, True),
        (False, False),
        (False, False),
        (True, False),
    ]


async def test_a_team_member_counts_as_an_owner_once_they_accept(discord, idle_seam, maya):
    invited = discord.person("invited")
    discord.world.team = {maya.id: True, invited.id: False}
    async with idle_seam.running() as seam:
        for who in (maya, invited):
            await who.slash(who.dm, "panel search", text="x")
    assert [event.person.trusted for event in seam.events] == [True, False]


async def test_who_can_read_follows_discords_permissions(discord, seam, general, maya):
    barred, forgetful, bo = (discord.person(name) for name in ("barred", "forgetful", "bo"))
    moderator = discord.person("moderator", manage_threads=True)
    outsider = discord.person("outsider", guild=discord.server("Elsewhere"))
    discord.deny(general, "view_channel", who=barred)
    discord.deny(general, "read_message_history", who=forgetful)
    public, old, deleted = (discord.thread(general, name) for name in ("Public", "Old", "Deleted"))
    private = discord.thread(general, "Private", maya, barred, private=True)
    places = {thread: seam.place(thread) for thread in (public, old, deleted, private, maya.dm)}
    discord.set_thread(old, archived=True)
    discord.backend.delete_channel(deleted)
    await seam.settled()

    async def readers(thread):
        everyone = (maya, bo, barred, forgetful, moderator, outsider)
        return [
            who for who in everyone if await seam.platform.can_read(Person(str(who.id), ""), places[thread])
        ]

    assert await readers(public) == await readers(old) == [maya, bo, moderator]
    assert await readers(private) == [maya, moderator]
    assert await readers(maya.dm) == [maya]
    assert await readers(deleted) == []


async def test_a_private_answer_to_something_typed_is_shown_only_to_the_asker(discord, seam, maya, home):
    seam.reply = Notice("Found in a secret channel")
    maya.say(home.thread, "!search secret")
    [offer] = await discord.until(lambda: discord.read(home.thread)[1:])
    mine, theirs = await maya.press(offer, "Show me"), await discord.person("bo").press(offer, "Show me")
    assert (mine.text, mine.private) == ("Found in a secret channel", True)
    assert "secret" not in offer.text + theirs.text


async def test_an_error_about_something_typed_is_shown_there(discord, seam, general, maya):
    seam.reply = Notice("There is no method @everyone.", error=True)
    maya.say(general, f"{discord.mention} x")
    [error] = await discord.until(lambda: discord.read(general)[1:])
    assert "There is no method @everyone." in error.text


async def test_each_shard_brings_its_own_servers(idle_seam, hasty, monkeypatch):
    async def at_once(*_, **__):
        pass

    monkeypatch.setattr("discord.Client.before_identify_hook", at_once)
    async with Emulator(shards=2) as discord:
        guilds = [discord.backend.create_guild("G", shard_id=n, shard_count=2) for n in range(2)]
        async with type(idle_seam)(discord, hasty).running() as seam:
            for guild in guilds:
                channel = discord.channel("c", guild=guild.id)
                discord.backend.create_message(channel, guild.owner_id, f"{discord.mention} hi")
            await seam.heard(2)
        assert (discord.gateway.identifies, len({said.place.space for said in seam.events})) == (2, 2)


async def test_a_wrong_token_says_what_to_do(discord, idle_seam, hasty):
    for token in ("wrong", "two\nlines"):
        with pytest.raises(PanelistError, match="Reset Token"):
            await hasty(token).run(idle_seam)


async def test_a_failure_while_logging_in_is_tried_again(discord, idle_seam):
    for call in ("GET /users/@me", "GET /gateway/bot", "PUT /applications/*/commands"):
        discord.faults.next(call, "unavailable")
    async with idle_seam.running():
        assert "panel" in discord.commands
