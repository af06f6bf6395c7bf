"""Slack's own "Panelist is working…" line, in the thread of a panel at work.

It needs only `chat:write`. It is a nicety, so it never delays a post and never reports a failure.
"""

import asyncio
import logging
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass, field

from panelist.errors import PlatformError
from panelist.events import Place
from panelist.platforms.kit import Held, Tasks
from panelist.platforms.slack.api import Api, Refused
from panelist.views import Card, Preview

log = logging.getLogger(__name__)

_WORKING = "is working…"
"""It names nobody, since who is writing may be a secret."""
_RENEW_SECONDS = 90
"""Slack drops a status after two minutes."""
_SETTLE_SECONDS = 0.5
_ABANDONED_SECONDS = 900


@dataclass
class _Thread:
    work: dict[str, float] = field(default_factory=dict)
    """By session or by reply being written, when it last showed signs of life."""
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def busy(self) -> bool:
        return any(seen > time.monotonic() - _ABANDONED_SECONDS for seen in self.work.values())


class Status:
    def __init__(self, api: Api) -> None:
        # Its successor works only for an app that is declared an agent, so an operator can do nothing about this.
        warnings.filterwarnings("ignore", r"assistant\.threads\.setStatus is deprecated")
        self._api = api
        self._threads: dict[Place, _Thread] = {}
        self._refused: Held[str, None] = Held()
        """The channels in which Slack will not show one."""
        self._tasks = Tasks()

    def card(self, place: Place, card: Card) -> None:
        self._note(place, card.session, working=card.status == "running" and not card.waits)

    def preview(self, place: Place, preview: Preview) -> None:
        """Covers what a card does not: an answer or an action during a wait, or after the result."""
        self._note(place, preview.key, working=not preview.done)

    def posted(self, place: Place) -> None:
        """Slack clears the status whenever the app posts in the thread."""
        if thread := self._threads.get(place):
            thread.changed.set()

    async def close(self) -> None:
        await self._tasks.close()

    def _note(self, place: Place, key: str, *, working: bool) -> None:
        thread = self._threads.get(place)
        if working and not thread and place.thread and place.channel not in self._refused:
            thread = self._threads[place] = _Thread()
            self._tasks.start(self._follow(place, thread))
        if thread:
            was_busy = thread.busy
            if working:
                thread.work[key] = time.monotonic()
            else:
                thread.work.pop(key, None)
            if thread.busy != was_busy:
                thread.changed.set()

    async def _follow(self, place: Place, thread: _Thread) -> None:
        speed, shown = self._api.settings.speed, False
        try:
            while (shown or thread.busy) and place.channel not in self._refused:
                # One persona stops just before the next begins, which should not make it flicker.
                await asyncio.sleep(_SETTLE_SECONDS / speed)
                thread.changed.clear()
                if shown or thread.busy:
                    await self._set(place, _WORKING if (shown := thread.busy) else "")
                if shown:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_RENEW_SECONDS / speed):
                            await thread.changed.wait()
        finally:
            del self._threads[place]

    async def _set(self, place: Place, status: str) -> None:
        try:
            await self._api.call(
                "assistant.threads.setStatus", channel_id=place.channel, thread_ts=place.thread, status=status
            )
        except PlatformError as error:
            log.debug("No status in %s: %s", place.channel, error)
            if isinstance(error, Refused):
                self._refused.put(place.channel, None)
