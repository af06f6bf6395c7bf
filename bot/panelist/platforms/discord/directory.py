"""Discord's users, channels and files as the core's values, and who may read a thread.

The bot has no members intent, so it knows a member only from their own events or by asking.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import discord

from panelist.errors import PlatformError, UsageError
from panelist.events import Person, Place, Upload
from panelist.platforms.discord.faults import FAILURES, with_retries
from panelist.platforms.kit import Held, unlinked

NAME = "discord"

_TOKEN = re.compile(r"<(@!?|@&|#)(\d+)>|<a?(:\w+:)\d+>")
_MEMBER_SECONDS, _TRUST_SECONDS = 10.0, 300.0
_UNKNOWN = "@unknown"


def server_of(place: Place) -> int | None:
    """A member's DM has the space whose budget it is on, but to Discord it is in no server."""
    return int(place.space) if place.space and not place.direct else None


class Directory:
    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._members: Held[tuple[int, int], discord.Member | None] = Held(_MEMBER_SECONDS)
        self._trusted_guilds: Held[int, None] = Held(_TRUST_SECONDS)

    async def channel(self, channel_id: int) -> Any:
        """An archived thread, or a DM after a restart, is not in discord.py's cache."""
        cached = self._client.get_channel(channel_id)
        return cached or await with_retries(lambda: self._client.fetch_channel(channel_id))

    def place(self, channel: Any) -> Place:
        here = str(channel.id)
        if isinstance(channel, discord.Thread):
            return Place(NAME, str(channel.guild.id), str(channel.parent_id), here)
        if channel.guild is None:
            return Place(NAME, "", here, here, direct=True)
        # A voice channel has a chat, but no threads.
        threadless = isinstance(channel, discord.VoiceChannel | discord.StageChannel)
        return Place(NAME, str(channel.guild.id), here, here if threadless else "")

    async def locate(self, channel_id: int, guild_id: int | None) -> Place:
        if guild_id is None:
            return Place(NAME, "", str(channel_id), str(channel_id), direct=True)
        return self.place(await self.channel(channel_id))

    async def person(self, user: discord.User | discord.Member, place: Place) -> Person:
        if isinstance(user, discord.Member):
            self._members.put((user.guild.id, user.id), user)
        return await self._described(user, place)

    async def _described(self, user: discord.User | discord.Member, place: Place) -> Person:
        guild = self._client.get_guild(int(place.space or 0))
        if guild is None:
            return Person(str(user.id), _shown(user), trusted=user.id in self._operators())
        member = await self._member(guild, user.id)
        trusted = user.id in self._operators() or await self._has_an_operator(guild)
        if member is None:
            return Person(str(user.id), _shown(user), trusted=trusted)
        roles = frozenset(str(role.id) for role in member.roles)
        channel = guild.get_channel(int(place.channel or 0))
        here = channel.permissions_for(member) if channel else member.guild_permissions
        admin = member.guild_permissions.manage_guild
        return Person(str(user.id), _shown(member), roles, admin, trusted, moderator=here.manage_messages)

    async def member(self, place: Place, person: str) -> Person | None:
        guild = self._client.get_guild(int(place.space or 0))
        if guild and guild.unavailable:
            raise PlatformError("Discord has not sent this server yet.")
        member = await self._member(guild, int(person)) if guild and person.isdecimal() else None
        if member is None:
            return None
        found = await self._described(member, place)
        return found if place.direct or not place.channel or await self.can_read(found, place) else None

    async def names(self, space: str, ids: Sequence[str]) -> dict[str, str]:
        if (guild := self._client.get_guild(int(space or 0))) is None:
            return {}
        found = {}
        for one in filter(str.isdecimal, ids):
            target = int(one)
            kind = "#" if guild.get_channel_or_thread(target) else "@&" if guild.get_role(target) else "@"
            if (name := await self._name(guild, kind, target)) != _UNKNOWN:
                found[one] = name
        return found

    async def member_named(self, guild: discord.Guild, user: int) -> Person:
        """Someone who is only credited, and so needs no roles."""
        member = await self._member(guild, user)
        return Person(str(user), _shown(member) if member else "Someone", bot=bool(member and member.bot))

    def addresses_us(self, message: discord.Message) -> bool:
        """Whether it mentions the bot or the bot's own role. @everyone and replies do not count."""
        return any(
            int(found[2] or 0) in self._own_ids(message.guild) for found in _TOKEN.finditer(message.content)
        )

    async def readable(
        self, text: str, guild: discord.Guild | None, known: Iterable[discord.User | discord.Member] = ()
    ) -> str:
        """Replace mentions with names, and remove mentions of the bot."""
        names = {user.id: f"@{_shown(user)}" for user in known} | dict.fromkeys(self._own_ids(guild), "")
        mentioned = {int(found[2]): found[1] for found in _TOKEN.finditer(text) if found[2]}
        for target, kind in list(mentioned.items())[:25]:
            if target not in names and guild:
                names[target] = await self._name(guild, kind, target)
        return _TOKEN.sub(lambda found: found[3] or names.get(int(found[2]), _UNKNOWN), text).strip()

    def upload(self, attachment: Mapping[str, Any]) -> Upload:
        name = attachment["filename"]

        async def read() -> bytes:
            try:
                return await with_retries(lambda: self._client.http.get_from_cdn(attachment["url"]))
            except FAILURES:
                raise UsageError(f"{name} could not be fetched from Discord. Attach it again.") from None

        return Upload(name, attachment["size"], read)

    async def can_read(self, person: Person, place: Place) -> bool:
        try:
            channel = await self.channel(int(place.thread or place.channel))
            if isinstance(channel, discord.DMChannel):
                return any(str(user.id) == person.id for user in channel.recipients)
            member = await self._member(channel.guild, int(person.id))
            if member is None:
                return False
            held = channel.permissions_for(member)
            if not (held.view_channel and held.read_message_history):
                return False
            if channel.type is discord.ChannelType.private_thread and not held.manage_threads:
                await with_retries(lambda: channel.fetch_member(member.id))
        except (discord.NotFound, discord.Forbidden, discord.ClientException):
            return False
        return True

    async def _name(self, guild: discord.Guild, kind: str, target: int) -> str:
        if kind == "#":
            return f"#{getattr(guild.get_channel_or_thread(target), 'name', 'unknown')}"
        if kind == "@&":
            return f"@{getattr(guild.get_role(target), 'name', 'unknown').lstrip('@')}"
        with suppress(*FAILURES):
            if member := await self._member(guild, target):
                return f"@{_shown(member)}"
        return _UNKNOWN

    def _own_ids(self, guild: discord.Guild | None) -> list[int]:
        return [own.id for own in (self._client.user, guild and guild.self_role) if own]

    def _operators(self) -> list[int]:
        application = self._client.application
        assert application, "Logging in fetches it."
        if application.team is None:
            return [application.owner.id]
        accepted = discord.TeamMembershipState.accepted
        return [member.id for member in application.team.members if member.membership_state is accepted]

    async def _has_an_operator(self, guild: discord.Guild) -> bool:
        if guild.id in self._trusted_guilds:
            return True
        for operator in self._operators():
            if await self._member(guild, operator):
                self._trusted_guilds.put(guild.id, None)
                return True
        return False

    async def _member(self, guild: discord.Guild, user: int) -> discord.Member | None:
        member = self._members.get((guild.id, user))
        if member is None and (guild.id, user) not in self._members:
            with suppress(discord.NotFound):
                member = await with_retries(lambda: guild.fetch_member(user))
            self._members.put((guild.id, user), member)
        return member


def _shown(user: discord.User | discord.Member) -> str:
    return unlinked(user.display_name)
