"""Stream a slow reply: the typing indicator, and then the words so far.

A thread has at most one draft, a silent message of the bot's own that is edited and finally deleted. It does
not go through the webhook, whose small allowance is shared by every session in the channel: streaming never
delays a post. A reply that comes quickly gets no draft, and drafts are skipped when there are too many.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import discord

from panelist.platforms.discord import layout, marks
from panelist.platforms.discord.faults import FAILURES, with_retries
from panelist.platforms.discord.markdown import drawable
from panelist.platforms.kit import Gate, Tasks, split
from panelist.views import Preview

log = logging.getLogger(__name__)

_CALLS_A_SECOND = 10
"""The drafts' share of the 50 calls a second that Discord allows the bot."""
_TYPING_SECONDS = 8.0
_ABANDONED_SECONDS = 300.0
_SHOWN = 4


@dataclass
class _ThreadDraft:
    previews: dict[str, tuple[Preview, float]] = field(default_factory=dict)
    """By key, each with the time at which it last changed."""
    draft: discord.Message | None = None
    shown: str = ""
    typed: float = float("-inf")
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def keep(self, wanted: Callable[[Preview, float], bool]) -> None:
        self.previews = {key: noted for key, noted in self.previews.items() if wanted(*noted)}


class Drafts:
    def __init__(self, client: discord.Client, interval: float) -> None:
        self._client, self._interval = client, interval
        self._threads: dict[int, _ThreadDraft] = {}
        self._tasks = Tasks()
        self._swept: set[int] = set()
        self._gate = Gate(_CALLS_A_SECOND, burst=_CALLS_A_SECOND)

    def note(self, thread: int, preview: Preview) -> None:
        if thread not in self._threads:
            self._threads[thread] = _ThreadDraft()
            self._tasks.start(self._follow(thread, self._threads[thread]))
        previews = self._threads[thread].previews
        previews[preview.key] = (preview, time.monotonic())
        if preview.done and not (preview.kept and preview.text):
            del previews[preview.key]

    async def posted(self, thread: int, replaced: str) -> None:
        """Take the draft down. If others are still writing, a new one will appear below the post."""
        if writing := self._threads.get(thread):
            writing.keep(lambda preview, _: not preview.done and preview.key != replaced)
            async with writing.lock:
                await self._remove(writing)

    def mark_new(self, thread: int) -> None:
        """The thread is new, so no earlier process left a draft in it."""
        self._swept.add(thread)

    async def sweep(self, thread: int) -> None:
        """Remove any draft that a crash or a lost reply left behind."""
        if thread in self._swept:
            return
        async for message in self._client.get_partial_messageable(thread).history(limit=100):
            ours = message.author == self._client.user and marks.mark_of(message.content) == marks.DRAFT
            if ours and not (thread in self._threads and self._threads[thread].draft == message):
                with suppress(discord.NotFound):
                    await message.delete()
        self._swept.add(thread)

    async def close(self) -> None:
        await self._tasks.close()

    async def _follow(self, thread: int, writing: _ThreadDraft) -> None:
        channel = self._client.get_partial_messageable(thread)
        try:
            while writing.previews:
                await asyncio.sleep(self._interval)
                writing.keep(lambda _, changed: changed > time.monotonic() - _ABANDONED_SECONDS)
                async with writing.lock:
                    try:
                        await self._refresh(channel, writing)
                    except FAILURES as error:
                        log.debug("A draft in %s failed: %s", thread, type(error).__name__)
                        self._swept.discard(thread)
                        if isinstance(error, discord.NotFound):
                            writing.draft = None
        finally:
            del self._threads[thread]
            await self._remove(writing)

    async def _refresh(self, channel: discord.PartialMessageable, writing: _ThreadDraft) -> None:
        text = _text([preview for preview, _ in writing.previews.values()])
        if text:
            if (text != writing.shown or not writing.draft) and self._gate.try_enter():
                await self._draw(channel, writing, text)
            return
        await self._remove(writing)
        if writing.previews and time.monotonic() > writing.typed + _TYPING_SECONDS and self._gate.try_enter():
            writing.typed = time.monotonic()
            await channel.typing()

    async def _draw(self, channel: discord.PartialMessageable, writing: _ThreadDraft, text: str) -> None:
        content = marks.marked(text, marks.DRAFT)
        if writing.draft:
            await writing.draft.edit(content=content, suppress=True, allowed_mentions=layout.NO_PINGS)
        else:
            # With one nonce, an attempt whose reply was lost is found again, not doubled.
            nonce = marks.nonce(f"{channel.id}/{time.time()}")
            writing.draft = await with_retries(
                lambda: channel.send(
                    content, nonce=nonce, silent=True, suppress_embeds=True, allowed_mentions=layout.NO_PINGS
                )
            )
        writing.shown = text

    async def _remove(self, writing: _ThreadDraft) -> None:
        draft, writing.draft = writing.draft, None
        if draft:
            try:
                await with_retries(draft.delete)
            except FAILURES:
                self._swept.discard(draft.channel.id)


def _text(previews: list[Preview]) -> str:
    """The latest words of each writer whose reply will be posted. Work backstage is never shown."""
    public = [preview for preview in previews if preview.kept and preview.text.strip()][:_SHOWN]
    blocks = []
    for preview in public:
        head = f"{layout.label(preview.speaker)} is writing…\n"
        room = (layout.MESSAGE - marks.ROOM) // len(public) - len(head) - len(" ▌\n\n")
        blocks.append(f"{head}{(split(drawable(preview.text), room) or ['…'])[-1]} ▌")
    return "\n\n".join(blocks)
