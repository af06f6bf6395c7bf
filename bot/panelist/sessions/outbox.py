"""Delivering a session's posts, in order and once each, and keeping its card and its live posts fresh.

A post is saved as an intent, sent, and then given its receipt. One that may already have been tried goes
out with `again`, so that the platform looks before it posts. The method never waits for any of this.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_exponential

from panelist.archive import chart
from panelist.errors import PlaceGone, PlatformError
from panelist.output import Output
from panelist.sessions.long_pieces import shortened
from panelist.sessions.render import draw_card, draw_post
from panelist.sessions.state import SessionState
from panelist.sessions.tasks import Tasks, session_log
from panelist.state import Kind
from panelist.views import Card, File, Post
from panelist_storage.rows import PostRow, Row

T = TypeVar("T")


async def with_retries(session: str, attempt: Callable[[bool], Awaitable[T]], tries: int | None = 5) -> T:
    """Call a platform until it works. `attempt` is told whether an earlier try may have got through."""

    def warn(state: RetryCallState) -> None:
        error = state.outcome and state.outcome.exception()
        session_log(session).warning("%s Retrying in %g s.", error, state.upcoming_sleep)

    retrying = AsyncRetrying(
        retry=retry_if_exception(lambda e: isinstance(e, PlatformError) and not isinstance(e, PlaceGone)),
        stop=lambda state: state.attempt_number == tries,
        wait=wait_exponential(0.25, 60),
        before_sleep=warn,
        reraise=True,
    )
    async for once in retrying:
        with once:
            result = await attempt(once.retry_state.attempt_number > 1)
    return result


class Outbox:
    def __init__(self, state: SessionState, platform: Output, tasks: Tasks) -> None:
        self.platform = platform
        self.on_gone: Callable[[str], None] = lambda _: None
        """Called with the reason when an open session can no longer post."""
        self.on_idle: Callable[[], None] = lambda: None
        self._state, self._tasks, self._log = state, tasks, session_log(state.id)
        self._next = next((post.number for post in state.posts if post.receipt is None), len(state.posts))
        self._saved = self._doubtful = len(state.posts)
        """Posts before `_doubtful` may have been sent already."""
        self._stale = {post.number for post in state.posts if post.drawn < post.revision}
        self._revised: dict[int, float] = {}
        self._posted = asyncio.Event()
        self._blocked = self._closed = self._card_stale = False
        self._sender: asyncio.Task[None] | None = None
        self._painter: asyncio.Task[None] | None = None
        self._writers: dict[str, str] = {}
        self._urgent = asyncio.Event()
        """A change of status does not wait its turn."""
        self._card: Card | None = None
        self._card_at = -inf

    @property
    def idle(self) -> bool:
        return not (self._sender or self._painter)

    async def open(self, *, again: bool) -> None:
        """Post the card and open the thread. Raises `PlatformError` if that keeps failing."""
        state, card = self._state, draw_card(self._state)
        place = state.record.place
        opened = await with_retries(
            state.id, lambda retry: self.platform.open(place, card, again=again or retry)
        )
        self._card, self._card_at = card, asyncio.get_running_loop().time()
        state.open_thread(opened)
        await state.commit()

    def saved(self, changes: Sequence[Row]) -> None:
        for post in (row for row in changes if isinstance(row, PostRow)):
            if post.number >= self._saved:
                self._saved = post.number + 1
                self._posted.set()
            if post.drawn < post.revision:
                self._stale.add(post.number)
        self.deliver()
        self.redraw_card()

    def deliver(self, *, unblock: bool = False) -> None:
        if unblock:
            self._blocked = False
        ready = self._state.row.card is not None and not (self._blocked or self._closed or self._sender)
        if ready and (self._next < self._saved or self._stale):
            self._sender = self._tasks.spawn(self._send_all())

    def redraw_card(self) -> None:
        self._card_stale = True
        if self._card and self._card.status != self._state.row.status:
            self._urgent.set()
        if self._state.row.card and not (self._painter or self._closed):
            self._painter = self._tasks.spawn(self._paint())

    def show_writer(self, key: str, name: str | None) -> None:
        """Say on the card who is writing: "" for someone whose work is sealed, and None once they are done."""
        if name is None:
            self._writers.pop(key, None)
        else:
            self._writers[key] = name
        self.redraw_card()

    async def drained(self) -> None:
        while self._sender:
            await asyncio.wait([self._sender])

    def close(self) -> None:
        self._closed = True
        for task in filter(None, (self._sender, self._painter)):
            task.cancel()

    async def _send_all(self) -> None:
        try:
            while not self._blocked and (self._next < self._saved or self._stale):
                if self._next < self._saved:
                    await self._send_next()
                elif await self._is_due(
                    number := min(self._stale, key=lambda n: (self._revised.get(n, 0), n))
                ):
                    await self._revise(number)
                    self._revised[number] = asyncio.get_running_loop().time()
                await self._state.commit()
        finally:
            self._sender = None
            self.on_idle()

    async def _is_due(self, number: int) -> bool:
        """A crowd changes a board faster than a platform takes edits. False if a new post comes meanwhile."""
        self._posted.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._revised.get(number, -inf) + self.platform.card_interval):
                await self._posted.wait()
        return self._next >= self._saved

    async def _send_next(self) -> None:
        state, row, receipt = self._state, self._state.posts[self._next], ""
        doubtful = row.number < self._doubtful
        try:
            # A session that failed to open has written its posts off.
            if row.receipt is None and (post := self._draw(row)).text:
                receipt = await self._send(replace(post, picture=await self._picture(row)), again=doubtful)
        except PlaceGone as gone:
            if state.record.is_open:
                self._blocked, self._doubtful = True, row.number + 1
                self.on_gone(str(gone))
                return
        except Exception:
            # One post that the platform cannot take must not hold up the rest. It is still in the archive.
            self._log.exception("Post %s could not be sent.", row.number)
        if not state.record.is_open and row.number == len(state.posts) - 1:
            # Nothing revisits a session once its last post has a receipt, so the card goes first.
            self.redraw_card()
            if self._painter:
                await asyncio.wait([self._painter])
        self._next += 1
        state.mark_drawn(row.number, receipt, row.revision if row.live and not doubtful else 0)

    def _draw(self, row: PostRow) -> Post:
        post = draw_post(self._state, row)
        return shortened(self._state.record, row, post) if self.platform.attaches else post

    async def _picture(self, post: PostRow) -> File | None:
        turn = self._state.record.show(post.turns[0])
        if turn and turn.kind == Kind.CHART and turn.data:
            return File("scores.png", await asyncio.to_thread(chart.as_png, turn.data))
        if (
            turn
            and turn.kind == Kind.SKETCH
            and (drawn := self._state.transcript.pictures.get(post.turns[0]))
        ):
            return File(f"sketch-{self._state.id}-{turn.id}.{drawn.media_type.partition('/')[2]}", drawn.data)
        return None

    async def _send(self, post: Post, *, again: bool) -> str:
        place = self._state.record.place
        return await with_retries(
            self._state.id, lambda retry: self.platform.send(place, post, again=again or retry), None
        )

    async def _revise(self, number: int) -> None:
        state, row, platform = self._state, self._state.posts[number], self.platform
        self._stale.remove(number)
        if row.drawn == row.revision:
            return
        post, receipt, place = self._draw(row), row.receipt or "", state.record.place
        try:
            if row.live and post.text and not (receipt and platform.revises):
                receipt = await self._send(replace(post, key=f"{post.key}.{row.revision}"), again=True)
            elif receipt:
                change = platform.revise if post.text else platform.retract
                moved = await with_retries(state.id, lambda _: change(place, post, receipt))
                receipt = (moved or receipt) if post.text else ""
        except PlatformError as error:
            self._log.warning("Post %s could not be redrawn: %s", number, error)
            if not isinstance(error, PlaceGone):
                return  # It is still stale in the archive, and is tried again when the session next loads.
        except Exception:
            self._log.exception("Post %s could not be redrawn.", number)
        state.mark_drawn(number, receipt, row.revision)

    async def _paint(self) -> None:
        try:
            while self._card_stale:
                self._card_stale = False
                if draw_card(self._state, self._writers.values()) == self._card:
                    continue
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(self._card_at + self.platform.card_interval):
                        await self._urgent.wait()
                await with_retries(self._state.id, self._show_card)
                self._card_at = asyncio.get_running_loop().time()
        except PlatformError as error:
            self._log.warning("The status card could not be updated: %s", error)
        finally:
            self._painter = None
            self.on_idle()

    async def _show_card(self, _retry: bool) -> None:
        self._urgent.clear()
        card = draw_card(self._state, self._writers.values())
        await self.platform.show(self._state.record.place, self._state.row.card or "", card)
        self._card = card
