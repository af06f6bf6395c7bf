"""Show that a slow model is alive: typing, and then the words so far.

A thread has at most one draft, a silent message of the bot's own that is edited and finally deleted. It does
not go through the webhook, whose small allowance is shared by every session in the channel: streaming never
delays a post. A reply that comes quickly gets no draft, and drafts are skipped when there are too many.
"""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field

import discord

from panelist.platforms.discord import drawing, marks
from panelist.platforms.discord.faults import FAILURES, persist
from panelist.platforms.splitting import split
from panelist.views import Preview

log = logging.getLogger(__name__)

_CALLS_A_SECOND = 10
"""Of the 50 that Discord allows the whole bot."""
_TYPING_SECONDS = 8.0
_POST_DUE_SECONDS = 60.0
_SHOWN = 4


@dataclass
class _Writing:
    previews: dict[str, tuple[Preview, float]] = field(default_factory=dict)
    """Each with when it last changed."""
    overtaken: bool = False
    """A post has been made below the draft."""
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class Drafts:
    def __init__(self, client: discord.Client, interval: float) -> None:
        self._client, self._interval = client, interval
        self._threads: dict[int, _Writing] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._live: set[int] = set()
        self._swept: set[int] = set()
        self._next_call = 0.0

    def note(self, thread: int, preview: Preview) -> None:
        if thread not in self._threads:
            self._threads[thread] = _Writing()
            task = asyncio.create_task(self._follow(thread, self._threads[thread]))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        writing = self._threads[thread]
        writing.previews[preview.key] = (preview, time.monotonic())
        if preview.done and not (preview.kept and preview.text):
            del writing.previews[preview.key]
            writing.changed.set()

    def posted(self, thread: int, replaced: str) -> None:
        if writing := self._threads.get(thread):
            writing.previews.pop(replaced, None)
            writing.overtaken = True
            writing.changed.set()

    def fresh(self, thread: int) -> None:
        """The thread is new, so no earlier process left a draft in it."""
        self._swept.add(thread)

    async def sweep(self, thread: int) -> None:
        """Remove any draft that a crash or a lost reply left behind."""
        if thread in self._swept:
            return
        async for message in self._client.get_partial_messageable(thread).history(limit=100):
            ours = message.author == self._client.user and marks.mark_of(message.content) == marks.DRAFT
            if ours and message.id not in self._live:
                with suppress(discord.NotFound):
                    await message.delete()
        self._swept.add(thread)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _follow(self, thread: int, writing: _Writing) -> None:
        channel = self._client.get_partial_messageable(thread)
        draft: discord.Message | None = None
        shown, typed = "", 0.0
        try:
            while await self._pause(writing):
                if writing.overtaken and draft:
                    await self._remove(draft)
                    draft = None
                if writing.changed.is_set():
                    writing.overtaken = False
                    continue
                text = _text([preview for preview, _ in writing.previews.values()])
                if text and (text != shown or draft is None) and self._may_call():
                    draft, shown = await self._draw(channel, draft, text), text
                elif not text and draft:
                    await self._remove(draft)
                    draft = None
                elif not text and time.monotonic() > typed + _TYPING_SECONDS and self._may_call():
                    typed = time.monotonic()
                    with suppress(*FAILURES):
                        await channel.typing()
        finally:
            del self._threads[thread]
            if draft:
                await self._remove(draft)

    async def _pause(self, writing: _Writing) -> bool:
        """Wait for the next edit, or for a reason to take the draft down. False once nobody is writing."""
        writing.changed.clear()
        if writing.previews:
            with suppress(TimeoutError):
                await asyncio.wait_for(writing.changed.wait(), self._interval)
        overdue = time.monotonic() - _POST_DUE_SECONDS
        writing.previews = {
            k: (p, at) for k, (p, at) in writing.previews.items() if not p.done or at > overdue
        }
        return bool(writing.previews)

    def _may_call(self) -> bool:
        now = time.monotonic()
        if self._next_call > now + 1:
            return False
        self._next_call = max(self._next_call, now) + 1 / _CALLS_A_SECOND
        return True

    async def _draw(
        self, channel: discord.PartialMessageable, draft: discord.Message | None, text: str
    ) -> discord.Message | None:
        content = marks.marked(text, marks.DRAFT)
        try:
            if draft:
                await draft.edit(content=content, suppress=True, allowed_mentions=drawing.NO_PINGS)
                return draft
            # With one nonce, an attempt whose reply was lost is found again, not doubled.
            nonce = marks.nonce(f"{channel.id}/{time.time()}")
            draft = await persist(
                lambda: channel.send(
                    content, nonce=nonce, silent=True, suppress_embeds=True, allowed_mentions=drawing.NO_PINGS
                )
            )
            self._live.add(draft.id)
        except FAILURES as error:
            log.debug("A draft in %s failed: %s", channel.id, type(error).__name__)
            self._swept.discard(channel.id)
        return draft

    async def _remove(self, draft: discord.Message) -> None:
        self._live.discard(draft.id)
        try:
            await persist(draft.delete)
        except FAILURES:
            self._swept.discard(draft.channel.id)


def _text(previews: list[Preview]) -> str:
    """The latest words of each writer whose reply will be posted. Work backstage is never shown."""
    public = [preview for preview in previews if preview.kept and preview.text.strip()][:_SHOWN]
    blocks = []
    for preview in public:
        head = f"{drawing.label(preview.speaker)} is writing…\n"
        room = (drawing.MESSAGE - marks.ROOM) // len(public) - len(head) - len(" ▌\n\n")
        blocks.append(f"{head}{split(preview.text, room)[-1]} ▌")
    return "\n\n".join(blocks)
