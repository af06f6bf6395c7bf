"""Write to a session's thread, and read it back."""

import logging
from collections.abc import Sequence
from typing import Any

from panelist.errors import PlaceGone
from panelist.events import Place
from panelist.platforms.slack import emoji, layout
from panelist.platforms.slack.api import Api, Json, Refused
from panelist.views import Heard

log = logging.getLogger(__name__)
CLOCK_SKEW = 120
BAD_BLOCKS = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long")


class MessageParts:
    """A card's or a post's messages, for `Delivery`. Each holds a key, by which it is found again."""

    def __init__(
        self, api: Api, place: Place, messages: Sequence[Json], created: float, *, live: bool = False
    ) -> None:
        self._api, self._place, self._messages, self._created = api, place, messages, created
        self._first = layout.key_of(messages[0])
        self.key, self.count, self.live = f"{place.channel}/{self._first}", len(messages), live

    async def find(self) -> list[tuple[int, str]]:
        return [(number, message["ts"]) for number, message in await self._found()]

    async def _found(self) -> list[tuple[int, Json]]:
        messages = await read(self._api, self._place, self._created - CLOCK_SKEW)
        ours = [message for message in messages if message.get("bot_id") == self._api.me.bot]
        numbered = [(layout.part_number(layout.key_of(message), self._first), message) for message in ours]
        return [(number, message) for number, message in numbered if number is not None]

    async def create(self, number: int) -> str:
        return await post(self._api, self._place, self._messages[number])

    async def edit(self, number: int, message: str) -> bool:
        return await update(self._api, self._place, message, self._messages[number])

    async def delete(self, message: str) -> None:
        await delete(self._api, self._place, message)


async def update(api: Api, place: Place, ts: str, message: Json) -> bool:
    """False if the message has been deleted."""
    try:
        await _write(api, "chat.update", message, channel=place.channel, ts=ts)
    except Refused as refusal:
        if refusal.code != "message_not_found":
            raise
        return False
    return True


async def read(api: Api, place: Place, since: float) -> list[Json]:
    """A thread's messages, or else the channel's own, oldest first."""
    method = "conversations.replies" if place.thread else "conversations.history"
    oldest = f"{since:.6f}" if since > 0 else ""
    pages = api.pages(
        method, "messages", channel=place.channel, ts=place.thread, oldest=oldest, include_all_metadata=True
    )
    # A thread's first message comes back on every page, however old it is.
    found = {message["ts"]: message async for message in pages if float(message["ts"]) >= since}
    return sorted(found.values(), key=lambda message: float(message["ts"]))


async def find(api: Api, place: Place, ts: str) -> Json | None:
    found = await api.call(
        "conversations.replies", channel=place.channel, ts=place.thread, oldest=ts, latest=ts, inclusive=True
    )
    return next((m for m in found["messages"] if m["ts"] == ts and m.get("subtype") != "tombstone"), None)


async def acknowledge(api: Api, channel: str, ts: str, heard: Heard) -> None:
    """Show that a message was taken as input."""
    name = emoji.name_of(heard.mark) or emoji.name_of(Heard().mark)
    try:
        await api.call("reactions.add", channel=channel, timestamp=ts, name=name)
    except Refused as refusal:
        if refusal.code != "already_reacted":
            log.info("Could not acknowledge a message in %s: %s", channel, refusal)


async def _write(api: Api, method: str, message: Json, **arguments: Any) -> Json:
    try:
        return await api.call(method, parse="none", **arguments, **message)
    except Refused as refusal:
        if refusal.code not in BAD_BLOCKS or layout.picture_of(message):  # The picture goes first.
            raise
        # It would be refused every time, and so hold up its session for good.
        log.warning("Slack refused a message's formatting (%s), so it goes as plain text.", refusal.code)
        return await api.call(method, parse="none", **arguments, **layout.unstyled(message))


async def post(api: Api, place: Place, message: Json) -> str:
    quiet = {"unfurl_links": False, "unfurl_media": False}
    sent = await _write(
        api, "chat.postMessage", message, channel=place.channel, thread_ts=place.thread, **quiet
    )
    if place.thread and "message" in sent and not sent["message"].get("thread_ts"):
        # Slack puts a reply to a deleted message in the channel itself.
        await delete(api, place, sent["ts"])
        raise PlaceGone("The thread was deleted.")
    return str(sent["ts"])


async def delete(api: Api, place: Place, ts: str) -> None:
    api.taken_down.put((place.channel, ts), None)
    try:
        await api.call("chat.delete", channel=place.channel, ts=ts)
    except Refused as refusal:
        if refusal.code != "message_not_found":
            log.warning("Could not take down a message in %s: %s", place.channel, refusal)
