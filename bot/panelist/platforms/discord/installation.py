"""`panelist setup discord` and Discord's part of `panelist doctor`. Neither opens the gateway."""

import base64
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import discord

from panelist.config import Config
from panelist.errors import PlatformError
from panelist.platforms import Check
from panelist.platforms.discord import marks, permissions, webhooks
from panelist.platforms.discord.faults import platform_errors
from panelist.platforms.discord.layout import NO_PINGS

PORTAL = "https://discord.com/developers/applications"
BAD_TOKEN = f"Discord refused DISCORD_TOKEN. At {PORTAL}, open Bot → Reset Token, and set the new one."
NO_INTENT = (
    "The Message Content intent is off. Commands, forms, mentions and DMs work, but the bot cannot hear other "
    f"messages, and personas post under its name. To turn it on, open Bot → Privileged Gateway Intents at {PORTAL}."
)
_TESTER = "Test Persona"


def token(config: Config) -> str:
    """DISCORD_TOKEN, without any quotes or "Bot " that were pasted with it."""
    return config.environ.get("DISCORD_TOKEN", "").strip().strip("\"'").removeprefix("Bot ").strip()


def is_well_formed(secret: str) -> bool:
    """Whether the token can be sent in an HTTP header."""
    return bool(re.fullmatch(r"[!-~]+", secret))


def silence_voice_warnings() -> None:
    """The bot uses no voice, so discord.py's warnings about those libraries would only mislead."""
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


def invite(application: int | str) -> str:
    return discord.utils.oauth_url(application, permissions=permissions.INVITE)


async def setup(config: Config) -> str:
    application = _application_id(token(config))
    link = invite(application or "APPLICATION_ID")
    if not application:
        link += "\n   Run this again once the token is set, and APPLICATION_ID will be filled in."
    asked = "\n".join(f"     {name}, {purpose}" for name, purpose in permissions.PURPOSES.values())
    return f"""\
1. Open {PORTAL} and choose New Application.
2. Under Bot → Privileged Gateway Intents, turn on Message Content Intent.
   Without it, the bot hears only commands, forms, mentions and DMs.
3. Under Bot, choose Reset Token. Put it in your environment, or in a .env file:
     DISCORD_TOKEN=the-token{"          (done: a token is set)" if application else ""}
4. Invite the bot to a server that you are a member of:
     {link}
   It asks for these permissions and no others:
{asked}
5. Run `panelist doctor --live CHANNEL`, with a channel's link, and then `panelist serve`.
6. In a channel, type /panel brainstorm and a question."""


def _application_id(secret: str) -> str:
    """A token begins with the bot's id, which is also its application's."""
    with suppress(ValueError):
        decoded = base64.urlsafe_b64decode(secret.partition(".")[0] + "==")
        if decoded.isdigit():
            return decoded.decode()
    return ""


async def doctor(config: Config, channel: str, live: bool) -> Sequence[Check]:
    if not token(config):
        return ()
    if not is_well_formed(token(config)):
        return [Check(False, "Discord token", BAD_TOKEN)]
    checks: list[Check] = []
    try:
        with platform_errors():
            async with _logged_in(token(config)) as client:
                checks += await _check_application(client)
                async for check in _check_channel(client, channel, live):
                    checks.append(check)
    except discord.LoginFailure:
        checks.append(Check(False, "Discord token", BAD_TOKEN))
    except PlatformError as error:
        checks.append(Check(False, "Discord", f"{error} Check the network, and https://discordstatus.com."))
    return checks


@asynccontextmanager
async def _logged_in(secret: str) -> AsyncIterator[discord.Client]:
    silence_voice_warnings()
    async with discord.Client(intents=discord.Intents(guilds=True)) as client:
        await client.login(secret)
        yield client


def _hears(client: discord.Client) -> bool:
    flags = client.application and client.application.flags
    return bool(flags and (flags.gateway_message_content or flags.gateway_message_content_limited))


async def _check_application(client: discord.Client) -> list[Check]:
    application = client.application
    assert application, "Logging in fetches it."
    servers = [guild.name async for guild in client.fetch_guilds(limit=10)]
    checks = [
        Check(True, "Discord token", f"signed in as {client.user}"),
        Check(True, "Discord Message Content intent", "" if _hears(client) else NO_INTENT),
        Check(bool(servers), "Discord servers", ", ".join(servers) or f"Invite it: {invite(application.id)}"),
    ]
    if application.interactions_endpoint_url:
        fix = f"Commands go there, not here. At {PORTAL}, clear it under General Information."
        checks.append(Check(False, "Discord Interactions Endpoint URL", fix))
    return checks


async def _check_channel(client: discord.Client, given: str, live: bool) -> AsyncIterator[Check]:
    # Slack's ids begin with a letter, and are for Slack's checks.
    if not given or re.fullmatch(r"[CGD][A-Z0-9]{6,}", given):
        return
    how = "Right-click the channel, choose Copy Link, and give that."
    found = re.fullmatch(r"(?:https://\S+/channels/[^/]+/|<#)?(\d{1,20})(?:>|/\d*)?", given.strip())
    if not found:
        yield Check(False, "Discord channel", f'"{given}" is not a channel\'s id or link. {how}')
        return
    try:
        channel = await client.fetch_channel(int(found[1]))
    except discord.Forbidden:
        yield Check(
            False, "Discord channel", "The bot cannot see it. Invite it, and allow View Channel there."
        )
        return
    except discord.NotFound:
        yield Check(False, "Discord channel", f"There is no channel {found[1]}. {how}")
        return
    if isinstance(channel, discord.abc.PrivateChannel | discord.CategoryChannel):
        yield Check(False, "Discord channel", f"That is not a channel of a server. {how}")
        return
    guild = await client.fetch_guild(channel.guild.id)
    # Fetched through its guild, a channel knows the roles that its permissions depend on.
    parent = await guild.fetch_channel(
        channel.parent_id or 0 if isinstance(channel, discord.Thread) else channel.id
    )
    held = parent.permissions_for(await guild.fetch_member(client.user.id if client.user else 0))
    missing = permissions.describe_missing(held, tuple(permissions.PURPOSES))
    yield Check(not missing, f"Discord permissions in #{channel.name}", missing)
    if live:
        yield (posted := await _check_posting(channel))
        # Without Manage Webhooks, which is reported above, personas post as the bot does.
        if posted.ok and held.manage_webhooks and _hears(client):
            yield await _check_persona(client, parent.id, channel.id)


async def _check_posting(channel: object) -> Check:
    what = "Discord test message"
    if not isinstance(channel, discord.abc.Messageable):
        return Check(False, what, "A forum takes no messages of its own. Give one of its posts.")
    try:
        message = await channel.send("Panelist is checking this channel…", allowed_mentions=NO_PINGS)
        try:
            await message.edit(content="Panelist can post and edit here.", allowed_mentions=NO_PINGS)
        finally:
            await message.delete()
    except discord.Forbidden as error:
        return Check(False, what, f'Discord said "{error.text}". Fix the permissions above.')
    return Check(True, what, "posted, edited and removed")


async def _check_persona(client: discord.Client, parent: int, here: int) -> Check:
    """Post as a persona does, and read it back as a restart would. The webhook stays, for sessions to use."""
    what, mark = "Discord persona post", marks.mark("doctor")
    channel = client.get_partial_messageable(here)
    thread = channel if here != parent else discord.utils.MISSING
    async with webhooks.session() as http:
        if (hook := await webhooks.Webhooks(client, http).of(parent)) is None:
            fix = "Personas will post under the bot's name. A channel holds 15 webhooks: delete one."
            return Check(False, what, f"Discord refused a webhook. {fix}")
        text = marks.marked("Panelist is checking how personas post…", mark)
        sent = await hook.send(text, username=_TESTER, thread=thread, allowed_mentions=NO_PINGS, wait=True)
        try:
            seen = await channel.fetch_message(sent.id)
        finally:
            await hook.delete_message(sent.id, thread=thread)
    if seen.author.name != _TESTER:
        return Check(False, what, f'It came back under the name "{seen.author.name}", not "{_TESTER}".')
    if marks.mark_of(seen.content) != mark:
        return Check(False, what, "Discord dropped its invisible mark, so a crash could double a post.")
    return Check(True, what, "posted under its own name, read back with its mark, and removed")
