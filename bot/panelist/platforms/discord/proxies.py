"""Follow a person's message when a proxy bot deletes it and posts it again through a webhook.

Only the original is heard, since only it says who is speaking. The copy is never a request, so no webhook can
start a loop or borrow someone's rights. It keeps the original from counting as deleted, and stands for it in
later edits and deletions.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

import discord

from panelist.platforms.kit import Held
from panelist.views import Heard

COPY_SECONDS = 10.0
"""How long after the original a proxy may post its copy, or delete the original."""
_LONGEST_TAG = 40
"""A proxy takes off a tag, such as "w:" or brackets, which chooses the name to post under."""
_RECENT = 50
_LINK_SECONDS = 30 * 86400


@dataclass
class Original:
    message: discord.Message
    copy: discord.Message | None = None
    copied: asyncio.Event = field(default_factory=asyncio.Event)
    heard: Heard | None = None
    """How it was acknowledged, which the copy has to show too."""


class Proxies:
    def __init__(self, patience: float) -> None:
        """`patience` is how long the deletion of a new message waits for a copy to appear."""
        self._patience = patience
        self._recent: Held[int, list[Original]] = Held(COPY_SECONDS)
        """By channel."""
        self._originals: Held[int, int] = Held(_LINK_SECONDS)
        """By copy."""
        self._servers: set[discord.Guild | None] = set()
        """Those in which a proxy has been seen at work."""

    def note(self, message: discord.Message) -> Original:
        original = Original(message)
        if message.guild:
            self._recent.put(message.channel.id, [*self._fresh(message.channel.id)[-_RECENT:], original])
        return original

    def offer(self, copy: discord.Message) -> None:
        """A webhook has posted. If it repeats a new message, that one may be about to go."""
        waiting = [
            one for one in self._fresh(copy.channel.id) if not one.copy and _repeats(copy, one.message)
        ]
        if waiting:
            closest = min(waiting, key=lambda one: len(one.message.content))
            closest.copy = copy
            closest.copied.set()
            self._servers.add(copy.guild)

    async def replaced(self, channel: int, deleted: int) -> Original | None:
        """The deleted message with its copy, or None if it was really taken back."""
        original = next((one for one in self._fresh(channel) if one.message.id == deleted), None)
        if original is None:
            return None
        # While this waits, words that were taken back can still reach a prompt, so most servers are spared it.
        if original.message.guild in self._servers:
            with suppress(TimeoutError):
                await asyncio.wait_for(original.copied.wait(), self._patience)
        if original.copy is None:
            return None
        self.link(original.copy.id, deleted)
        return original

    def link(self, copy: int, original: int) -> None:
        self._originals.put(copy, original)

    def original_of(self, message: int) -> int:
        """The id by which the core knows a message."""
        return self._originals.get(message) or message

    def _fresh(self, channel: int) -> list[Original]:
        recent = self._recent.get(channel) or []
        newest = recent[-1].message.created_at.timestamp() if recent else 0
        return [one for one in recent if newest - one.message.created_at.timestamp() < COPY_SECONDS]


def _repeats(copy: discord.Message, original: discord.Message) -> bool:
    words = copy.content.strip()
    if words not in original.content or len(original.content) - len(words) > _LONGEST_TAG:
        return False
    files = [[file.filename for file in message.attachments] for message in (copy, original)]
    return bool(words) or (bool(files[0]) and files[0] == files[1])
