"""Arrange servers, channels and people; start a bot against them; read what it posted."""

import asyncio
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import discord
from simcord.backend import Backend, serializers
from simcord.backend.models import Overwrite
from simcord.enums import ChannelType, OverwriteType

from panelist.platforms.discord.permissions import INVITE
from panelist.testing.discord import launcher
from panelist.testing.discord.bridge import TOKEN, Bridge, Call
from panelist.testing.discord.corrections import Corrected, WallClock
from panelist.testing.discord.faults import Faults
from panelist.testing.discord.people import Human, Seen, Stage
from panelist.testing.discord.schema import Schema

T = TypeVar("T")


class Emulator:
    """While it is open, discord.py in this process talks to it. Ids are Discord's, as integers.

    There is one server to begin with, `guild`, in which the bot has the invite's permissions and no others.
    The application's `owner` is a member.
    """

    token = TOKEN

    def __init__(self, *, schema: Path | Schema | None = None, shards: int = 1) -> None:
        """With `schema`, Discord's OpenAPI description, every request body is also checked against that."""
        self.backend = Backend(clock=WallClock())
        self.backend.bot_user.name = "Panelist"
        self.stage = Stage(self.backend)
        self.owner = Human(self, self.backend.make_user("operator").id)
        self.world = Corrected(self.backend, self.owner.id)
        self._waiting: set[asyncio.Event] = set()
        checked = Schema(schema) if isinstance(schema, Path) else schema
        self._bridge = Bridge(self.world, checked, shards, self._wake)
        self.gateway = self._bridge.gateway
        self._members_role: dict[int, int] = {}
        self._exits = ExitStack()
        self.guild = self.server("Home")
        self.join(self.owner, self.guild)

    async def __aenter__(self) -> Self:
        await self._bridge.start()
        self._exits.enter_context(launcher.redirected(self.url))
        return self

    async def __aexit__(self, *_: object) -> None:
        self._exits.close()
        await self._bridge.stop()

    async def launch(
        self, environ: Mapping[str, str], *command: str, **how: Any
    ) -> asyncio.subprocess.Process:
        """Start `panelist serve`, or another command, in its own process. The caller ends it."""
        env = {**os.environ, "DISCORD_TOKEN": self.token, **environ}
        line = (sys.executable, "-P", launcher.__file__, self.url, *(command or ("serve",)))
        return await asyncio.create_subprocess_exec(*line, env=env, **how)

    # What the bot did

    @property
    def url(self) -> str:
        return self._bridge.url

    @property
    def calls(self) -> list[Call]:
        return self._bridge.calls

    @property
    def violations(self) -> list[str]:
        """Requests that broke a limit or the schema, or could have pinged. A correct bot leaves none."""
        return self._bridge.violations

    @property
    def faults(self) -> Faults:
        return self._bridge.faults

    @faults.setter
    def faults(self, faults: Faults) -> None:
        self._bridge.faults = faults

    @property
    def commands(self) -> dict[str, dict[str, Any]]:
        return {command["name"]: command for command in self.backend.commands.get(None, {}).values()}

    @property
    def mention(self) -> str:
        return f"<@{self.backend.bot_user.id}>"

    def threads(self, channel: int) -> list[int]:
        return [
            one.id for one in self.backend.channels.values() if one.is_thread and one.parent_id == channel
        ]

    def read(self, channel: int) -> list[Seen]:
        """What everyone sees in a channel or thread, oldest first, without Discord's own notices."""
        return [
            Seen.of(self.backend, message)
            for message in self.backend.messages[channel].values()
            if not message.is_ephemeral and message.system_metadata is None
        ]

    async def until(self, condition: Callable[[], T | None], timeout: float = 30) -> T:
        """Wait for a true value, and return it. It is checked after each call that the bot makes."""
        changed = asyncio.Event()
        self._waiting.add(changed)
        try:
            async with asyncio.timeout(timeout):
                while not (value := condition()):
                    changed.clear()
                    with suppress(TimeoutError):
                        async with asyncio.timeout(0.05):
                            await changed.wait()
                return value
        finally:
            self._waiting.discard(changed)

    def _wake(self) -> None:
        for changed in self._waiting:
            changed.set()

    # What a server's administrators do

    def server(self, name: str) -> int:
        """Another server that has invited the bot."""
        guild = self.backend.create_guild(name)
        everyday = guild.everyone_role.permissions
        [bots_role] = guild.members[self.backend.bot_user.id].role_ids
        self.backend.edit_role(guild.id, guild.id, {"permissions": 0})
        self.backend.edit_role(guild.id, bots_role, {"permissions": INVITE.value})
        self._members_role[guild.id] = self.backend.create_role(guild.id, "members", permissions=everyday).id
        return guild.id

    def invite(self, name: str, *members: Human) -> int:
        """A server adds the running bot, which learns of it whole. Returns its one channel."""
        subscribers = self.backend.subscribers[:]
        self.backend.subscribers.clear()
        channel = self.channel("general", guild=(guild := self.server(name)))
        for member in members:
            self.join(member, guild)
        self.backend.subscribers.extend(subscribers)
        payload = dict(serializers.guild_create_payload(self.backend, self.backend.guilds[guild]))
        payload.pop("unavailable", None)  # Its absence is how Discord tells a join from an outage's end.
        self.backend.emit("GUILD_CREATE", payload)
        return channel

    def role(self, name: str, *holders: Human) -> int:
        role = self.backend.create_role(self.guild, name, permissions=0).id
        for holder in holders:
            self.backend.guilds[self.guild].members[holder.id].role_ids.append(role)
        return role

    def channel(self, name: str, *, kind: str = "text", guild: int | None = None) -> int:
        """A "text", "forum", "news" or "voice" channel."""
        return self.backend.create_channel(guild or self.guild, name, type=ChannelType[kind.upper()]).id

    def thread(self, channel: int, name: str, *members: Human, private: bool = False) -> int:
        """A thread or a forum's post that people made. They have added the bot to a private one."""
        kind = ChannelType.PRIVATE_THREAD if private else ChannelType.PUBLIC_THREAD
        thread = self.backend.create_thread(channel, name, self.backend.bot_user.id, type=kind)
        for member in members:
            self.backend.add_thread_member(thread.id, member.id)
        return thread.id

    def person(self, name: str, *, guild: int | None = None, bot: bool = False, **permissions: bool) -> Human:
        """A member with everyday permissions, and any more that are named, such as `manage_guild=True`."""
        human = Human(self, self.backend.make_user(name, bot=bot).id)
        self.join(human, guild or self.guild, **permissions)
        return human

    def webhook_post(self, channel: int, name: str, text: str = "", **parts: Any) -> int:
        """A post by another app's webhook, such as a proxy bot's. `parts` are its `embeds`, `components` and so on."""
        hook = self.backend.make_user("Another webhook", bot=True).id
        return self.backend.create_message(channel, hook, text, webhook_id=hook, author_name=name, **parts).id

    def join(self, human: Human, guild: int, **permissions: bool) -> None:
        roles = [self._members_role[guild]]
        if permissions:
            extra = discord.Permissions(**permissions).value
            roles.append(self.backend.create_role(guild, "staff", permissions=extra).id)
        self.backend.add_member(guild, human.id, roles=roles, announce=True)

    def deny(self, channel: int, *permissions: str, who: Human | None = None) -> None:
        """Take these permissions in a channel from a person, or the bot. Naming none gives them all back."""
        denied = discord.Permissions(**dict.fromkeys(permissions, True)).value
        target = who.id if who else self.backend.bot_user.id
        self.backend.set_overwrite(channel, Overwrite(target, OverwriteType.MEMBER, deny=denied))

    def set_thread(self, thread: int, **state: bool) -> None:
        """Set `archived` or `locked`."""
        self.backend.edit_channel(thread, {}, thread_metadata=state)
