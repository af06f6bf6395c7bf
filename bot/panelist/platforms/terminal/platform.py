"""Drawing what the core sends."""

import asyncio

from panelist.events import Place
from panelist.platforms import App, Opened, Platform
from panelist.platforms.terminal import render
from panelist.platforms.terminal.screen import Screen
from panelist.views import Button, Card, Post, Preview

TERMINAL = "terminal"
_RECEIPT = "printed"


class Terminal(Platform):
    name = TERMINAL
    local = True
    resumes = False
    card_interval = 0.0
    _app: App

    def __init__(self, screen: Screen, *, attended: bool) -> None:
        self.screen, self.attended = screen, attended
        self.changed = asyncio.Event()
        """Set whenever the card is redrawn."""
        self.next_steps: tuple[Button, ...] = ()
        """The buttons under the latest result."""

    async def run(self, app: App) -> None:
        """There is no connection to keep up: a `TerminalSession` feeds the router."""
        self._app = app
        await app.attach(self)

    async def open(self, place: Place, card: Card, *, again: bool) -> Opened:
        if not self.screen.card or self.screen.card.session != card.session:
            self.next_steps = ()
            self.screen.note(render.heading(card, self.screen.palette, self.screen.width))
        await self.show(place, _RECEIPT, card)
        return Opened(place, _RECEIPT)

    async def send(self, place: Place, post: Post, *, again: bool) -> str:
        screen = self.screen
        screen.previews.pop(post.preview, None)
        if post.kind == "result":
            self.next_steps = post.buttons
        if post.kind == "notice" and post.text == await self._failure(place):
            screen.note(render.said(f"Error: {post.text}", "red"))
        elif not any(button.command == "resume" for button in post.buttons):  # The sitting explains a pause.
            screen.post(post)
        return _RECEIPT

    async def show(self, place: Place, receipt: str, card: Card) -> None:
        self.screen.card = card
        if card.status != "running":
            self.screen.previews.clear()
        self.screen.progress(card)
        self.changed.set()

    def preview(self, place: Place, preview: Preview) -> None:
        if preview.done and not (preview.kept and preview.text):
            self.screen.previews.pop(preview.key, None)
        else:
            self.screen.previews[preview.key] = preview

    async def _failure(self, place: Place) -> str:
        """Why the session failed, if it has. The card may not say so until after the last post."""
        session = await self._app.router.latest(place)
        row = (await self._app.record(session)).row if session else None
        return row.reason if row and row.status == "failed" else ""
