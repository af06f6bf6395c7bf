"""Delivering a session's posts, in order and once each, and keeping its card fresh.

A post is saved as an intent, sent, and then given its receipt. One that may already have been tried goes
out with `again`, so that the platform looks before it posts. The method never waits for any of this.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from panelist.errors import PlaceGone, PlatformError
from panelist.sessions.drawing import draw_card, draw_post
from panelist.views import Card, Post

if TYPE_CHECKING:
    from panelist.sessions.run import Run

T = TypeVar("T")

_FIRST_DELAY, _LONGEST_DELAY = 0.25, 60.0
_FEW_TRIES = 5


class Outbox:
    def __init__(self, run: "Run") -> None:
        self._run, self._ledger = run, run.ledger
        posts = self._ledger.posts
        self._next = next((post.number for post in posts if post.receipt is None), len(posts))
        self._doubtful = len(posts)
        """Posts before this one may have been sent already."""
        self._blocked = self._closed = False
        self._sender: asyncio.Task[None] | None = None
        self._painter: asyncio.Task[None] | None = None
        self._stale = False
        self._urgent = asyncio.Event()
        """A change of status does not wait its turn."""
        self._drawn: Card | None = None
        self._drawn_at = float("-inf")

    @property
    def idle(self) -> bool:
        return not (self._sender or self._painter)

    async def open(self, *, again: bool) -> None:
        """Post the card and open the thread. Raises `PlatformError` if that keeps failing."""
        ledger = self._ledger
        card = draw_card(ledger, ())
        opened = await self._retry(
            lambda again: self._run.platform.open(ledger.place, card, again=again), again, _FEW_TRIES
        )
        self._drawn, self._drawn_at = card, asyncio.get_running_loop().time()
        ledger.update(setup=ledger.row.setup | {"private": opened.private})
        ledger.update(
            channel=opened.place.channel, thread=opened.place.thread, card=opened.card, url=opened.url
        )
        await ledger.commit()

    def deliver(self, *, unblock: bool = False) -> None:
        self._blocked &= not unblock
        ready = self._ledger.row.card is not None and not (self._blocked or self._closed or self._sender)
        if ready and self._next < self._ledger.saved_posts:
            self._sender = self._run.app.manager.spawn(self._send_all())

    def redraw(self) -> None:
        self._stale = True
        if self._drawn and self._drawn.status != self._ledger.row.status:
            self._urgent.set()
        if self._ledger.row.card and not (self._painter or self._closed):
            self._painter = self._run.app.manager.spawn(self._paint())

    def revise(self, number: int, before: Post) -> None:
        """Bring a post into line with the ledger, in the background. It is not tried again after a restart."""
        self._run.app.manager.spawn(self._revise(number, before))

    def close_prompt(self, turn: int) -> None:
        """Take the buttons and the deadline off the post that invited people to a wait."""
        for post in self._ledger.posts:
            if post.turns == [turn] and (drawn := draw_post(self._ledger, post)):
                self.revise(post.number, drawn)

    async def drained(self) -> None:
        while self._sender:
            await asyncio.wait([self._sender])

    def close(self) -> None:
        self._closed = True
        for task in filter(None, (self._sender, self._painter)):
            task.cancel()

    async def _send_all(self) -> None:
        ledger = self._ledger
        try:
            while self._next < ledger.saved_posts:
                number = self._next
                try:
                    receipt = await self._send(number)
                except PlaceGone as gone:
                    if ledger.is_open:
                        self._blocked, self._doubtful = True, number + 1
                        self._run.pause(str(gone), announce=False)
                        await ledger.commit()
                        return
                    receipt = ""
                if not ledger.is_open and number == len(ledger.posts) - 1:
                    # Nothing revisits a session once its last post has a receipt, so the card goes first.
                    self.redraw()
                    if self._painter:
                        await asyncio.wait([self._painter])
                self._next += 1
                ledger.add_receipt(number, receipt)
                await ledger.commit()
        finally:
            self._sender = None
            self._run.check_settled()

    async def _send(self, number: int) -> str:
        ledger, platform = self._ledger, self._run.platform
        if not (post := draw_post(ledger, ledger.posts[number])):
            return ""
        try:
            return await self._retry(
                lambda again: platform.send(ledger.place, post, again=again), number < self._doubtful
            )
        except PlaceGone:
            raise
        except Exception:
            # One post that the platform cannot take must not hold up the rest. It is still in the archive.
            self._run.log(logging.ERROR, "Post %s could not be sent.", post.key, exc_info=True)
            return ""

    async def _revise(self, number: int, before: Post) -> None:
        await self.drained()  # It may be on its way, as it was before.
        ledger, platform = self._ledger, self._run.platform
        if not (receipt := ledger.posts[number].receipt):
            return
        post = draw_post(ledger, ledger.posts[number])
        if post and post.kind == "prompt":
            post = replace(post, buttons=(), deadline=None)
        change = platform.revise if post else platform.retract
        await self._retry(lambda _: change(ledger.place, post or before, receipt), False, _FEW_TRIES)

    async def _paint(self) -> None:
        ledger, platform, loop = self._ledger, self._run.platform, asyncio.get_running_loop()
        try:
            while self._stale:
                self._stale = False
                if draw_card(ledger, self._run.writing) == self._drawn:
                    continue
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(self._drawn_at + platform.card_interval):
                        await self._urgent.wait()
                await self._retry(self._show, False, _FEW_TRIES)
                self._drawn_at = loop.time()
        except PlatformError as error:
            self._run.log(logging.WARNING, "The status card could not be updated: %s", error)
        finally:
            self._painter = None
            self._run.check_settled()

    async def _show(self, _again: bool) -> None:
        self._urgent.clear()
        card = draw_card(self._ledger, self._run.writing)
        await self._run.platform.show(self._ledger.place, self._ledger.row.card or "", card)
        self._drawn = card

    async def _retry(
        self, attempt: Callable[[bool], Awaitable[T]], again: bool, tries: int | None = None
    ) -> T:
        delay, failures = _FIRST_DELAY, 0
        while True:
            try:
                return await attempt(again or failures > 0)
            except PlatformError as error:
                failures += 1
                if isinstance(error, PlaceGone) or failures == tries:
                    raise
                self._run.log(logging.WARNING, "%s Trying again in %g s.", error, delay)
            await asyncio.sleep(delay)
            delay = min(delay * 2, _LONGEST_DELAY)
