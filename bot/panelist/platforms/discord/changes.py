"""Find the edits and deletions that a thread had while the bot was away. Discord replays none after a restart."""

from collections.abc import Mapping, Sequence

import discord

from panelist.events import Deleted, Edited, Place
from panelist.platforms.discord.faults import Code, with_retries
from panelist.platforms.discord.posts import messages_since
from panelist.platforms.discord.proxies import COPY_SECONDS, Proxies
from panelist.platforms.discord.reader import Reader, from_a_person


async def find(
    channel: discord.PartialMessageable,
    place: Place,
    known: Mapping[str, str],
    reader: Reader,
    proxies: Proxies,
) -> list[Edited | Deleted]:
    """`known` has the words that the core kept of each message, by id."""
    kept = {int(message): words for message, words in known.items() if message.isdecimal()}
    if not kept:
        return []
    messages = await messages_since(channel, _posted(min(kept)) - 1)
    standing = {message.id: message for message in messages}
    relayed = [message for message in messages if message.webhook_id and reader.is_from_others(message)]
    changes: list[Edited | Deleted] = []
    for message_id, words in sorted(kept.items()):
        if message := standing.get(message_id):
            if message.edited_at and from_a_person(message) and not reader.is_hidden(message):
                changes.append(Edited(str(message_id), place, await reader.text(message)))
        elif copy := await _copy_of(message_id, words, relayed, reader):
            relayed.remove(copy)
            proxies.link(copy.id, message_id)
        elif await _is_deleted(channel, message_id):
            changes.append(Deleted(str(message_id), place))
    return changes


async def _copy_of(
    original: int, words: str, relayed: Sequence[discord.Message], reader: Reader
) -> discord.Message | None:
    """A proxy's copy came just after the original, and has its words or is nothing but files."""
    for copy in relayed if words else ():
        if 0 <= _posted(copy.id) - _posted(original) < COPY_SECONDS:
            text = await reader.text(copy)
            if words in text or (copy.attachments and not text):
                return copy
    return None


async def _is_deleted(channel: discord.PartialMessageable, message: int) -> bool:
    """Absence proves nothing: without Read Message History, a thread's history is simply empty."""
    try:
        await with_retries(lambda: channel.fetch_message(message))
    except (discord.NotFound, discord.Forbidden) as error:
        return error.code == Code.UNKNOWN_MESSAGE
    return False


def _posted(message: int) -> float:
    return discord.utils.snowflake_time(message).timestamp()
