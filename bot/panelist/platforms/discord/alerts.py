"""Notify one person: by DM or, where that is refused and the core allows it, by a mention in the thread."""

import logging
from datetime import timedelta
from functools import partial
from types import SimpleNamespace
from typing import Any

import discord

from panelist.errors import PlatformError
from panelist.events import Place, Said
from panelist.platforms import App
from panelist.platforms.discord import layout, marks
from panelist.platforms.discord.faults import Code, is_temporary, with_retries
from panelist.platforms.discord.posts import own_messages
from panelist.platforms.kit import Locks
from panelist.platforms.kit.alerts import FRESH_SECONDS, is_plain_talk, names_a_method
from panelist.views import Post

log = logging.getLogger(__name__)

_BELL = "🔔\u2064"
"""Opens each alert in a DM. The invisible character tells it from a post that opens with a bell."""
_MORE = "\u2064\u2060"
"""Opens the later messages of a long one, unseen. No mark begins so."""
_RECENT = 10


class Alerts:
    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._locks = Locks()

    async def send(self, place: Place, person: str, post: Post, *, openly: bool) -> None:
        if not person.isdecimal():
            return
        async with self._locks[person]:
            try:
                await self._by_dm(place, person, post)
                return
            except discord.HTTPException as error:
                _raise_if_temporary(error)
                log.info("An alert could not go by DM: %s", error.text)
            if openly and not place.direct:
                # discord.py would send the id as a number, where Discord's schema asks for a string.
                user: Any = SimpleNamespace(id=person)
                only_them = discord.AllowedMentions(
                    everyone=False, roles=False, users=[user], replied_user=False
                )
                try:
                    await self._once(int(place.thread), person, post, f"<@{person}>", only_them)
                except discord.HTTPException as error:
                    _raise_if_temporary(error)
                    log.info("An alert could not be posted in %s: %s", place.thread, error.text)

    async def is_answered_by(self, message: discord.Message, said: Said, app: App) -> bool:
        """Whether it replies to an alert, or follows one and would start a session."""
        if not is_plain_talk(said):
            return False
        if message.reference:
            return self.is_replied_to(message, said)
        if not names_a_method(said, app.router.methods):
            return False

        async def earlier() -> list[discord.Message]:
            return [one async for one in message.channel.history(limit=_RECENT, before=message)]

        last = next((one for one in await with_retries(earlier) if one.author == self._client.user), None)
        fresh = last and message.created_at - last.created_at < timedelta(seconds=FRESH_SECONDS)
        return bool(fresh) and self._is_alert(last)

    def is_replied_to(self, message: discord.Message, said: Said) -> bool:
        return is_plain_talk(said) and self._is_alert(message.reference and message.reference.resolved)

    def _is_alert(self, message: object) -> bool:
        return (
            isinstance(message, discord.Message)
            and message.author == self._client.user
            and message.content.startswith((_BELL, _MORE))
        )

    async def _by_dm(self, place: Place, person: str, post: Post) -> None:
        direct = int((await with_retries(partial(self._client.http.start_private_message, person)))["id"])
        # If the session is in this very DM, a reply to its alert is meant for the panel.
        lead = _BELL[0] if str(direct) == place.thread else _BELL
        await self._once(direct, person, post, lead, layout.NO_PINGS)

    async def _once(
        self, where: int, person: str, post: Post, lead: str, pings: discord.AllowedMentions
    ) -> None:
        """The core does not say whether this is a repeat, so the channel is always read first."""
        channel, key = self._client.get_partial_messageable(where), f"alert/{person}/{post.key}"
        sent = {marks.mark_of(one.content) for one in await own_messages(self._client, channel, post.created)}
        for number, text in enumerate(layout.alert(post, lead, _MORE if lead == _BELL else "")):
            if (mark := marks.mark(key, number)) not in sent:
                await channel.send(
                    marks.marked(text, mark),
                    nonce=marks.nonce(f"{where}/{key}", number),
                    suppress_embeds=True,
                    allowed_mentions=layout.NO_PINGS if number else pings,
                )


def _raise_if_temporary(error: discord.HTTPException) -> None:
    """A passing fault is no reason to name someone in public."""
    if error.code == Code.OPENING_DMS_TOO_FAST:
        raise PlatformError("Discord is limiting how fast the bot opens DMs.") from None
    if is_temporary(error) or error.status == 401:
        raise error
