"""Drawing what the core sends.

Two kinds of post are held back, so that the screen reads in the order that things are asked. A live post
is printed once it has stopped changing, and a wait's prompt when the person gets to that wait.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from panelist.clock import Clock, Timer
from panelist.errors import PanelistError
from panelist.events import Place
from panelist.platforms import App, Opened, Platform
from panelist.platforms.terminal import downloads, render
from panelist.platforms.terminal.revisions import changes
from panelist.platforms.terminal.screen import Screen
from panelist.views import Button, Card, File, OpenWait, Post, Preview

TERMINAL = "terminal"
STILL_SECONDS = 0.5
"""How long a live post must stay the same before it is printed for someone who is watching."""
_RECEIPT = "printed"


class Terminal(Platform):
    name = TERMINAL
    local = True
    resumes = False
    card_interval = 0.0
    _app: App

    def __init__(self, screen: Screen, clock: Clock, *, attended: bool) -> None:
        self.screen, self.attended, self._clock = screen, attended, clock
        self.changed = asyncio.Event()
        """Set whenever a card is redrawn."""
        self.cards: dict[str, Card] = {}
        """By session. An action may bring an earlier session of the thread back to life."""
        self.next_steps: tuple[Button, ...] = ()
        """The buttons under the latest result."""
        self.offers: list[Button] = []
        self._outcomes: dict[str, str] = {}
        self._pictures: dict[str, list[render.Line]] = {}
        """By post, where its picture was saved, until that is printed."""
        self._sent: set[str] = set()
        self._prompts: dict[Button, Post] = {}
        """Those held back, by their wait's "Move on"."""
        self._reached: set[Button] = set()
        self._unprinted: dict[str, Post] = {}
        self._printed: dict[str, Post] = {}
        self._timer: Timer | None = None

    async def run(self, app: App) -> None:
        """There is no connection to keep up: a `TerminalSession` feeds the router."""
        self._app = app
        await app.attach(self)

    async def open(self, place: Place, card: Card, *, again: bool) -> Opened:
        if card.session not in self.cards:
            self.flush()
            self.next_steps = ()
            self.cards[card.session] = self.screen.card = card
            self.screen.note(render.heading(card, self.screen.palette, self.screen.width))
        await self.show(place, _RECEIPT, card)
        return Opened(place, _RECEIPT)

    async def send(self, place: Place, post: Post, *, again: bool) -> str:
        repeat = again and post.key in self._sent
        self._sent.add(post.key)
        self.screen.previews.pop(post.preview, None)
        if post.picture and not repeat:
            self._pictures[post.key] = await _saved(post.picture)
        if post.live:
            self._hold(post)
        elif not repeat:
            await self._send(place, post)
        return _RECEIPT

    async def revise(self, place: Place, post: Post, receipt: str) -> None:
        if post.live:
            self._hold(post)
        for move_on in [button for button, held in self._prompts.items() if held.key == post.key]:
            if post.buttons:  # Only its deadline has moved.
                self._prompts[move_on] = post
            else:
                self._print_closed(self._prompts.pop(move_on))

    async def show(self, place: Place, receipt: str, card: Card) -> None:
        screen, before = self.screen, self.cards.get(card.session, card)
        self.cards[card.session] = card
        if not screen.card or screen.card.session == card.session:
            screen.card = card
        if card.panel != before.panel:
            screen.note(render.panel(card, screen.palette, screen.width, replaced=bool(before.panel)))
        if card.outcome != self._outcomes.get(card.session, ""):
            self._outcomes[card.session] = card.outcome
            if card.outcome and card.status == before.status:  # As it ends, its result says the same.
                self.flush()
                screen.note(render.outcome(card))
        if card.status not in ("running", before.status):
            screen.previews.clear()
        screen.progress(card)
        self.changed.set()

    def preview(self, place: Place, preview: Preview) -> None:
        if preview.done and not (preview.kept and preview.text):
            self.screen.previews.pop(preview.key, None)
        else:
            self.screen.previews[preview.key] = preview

    def turn_to(self, wait: OpenWait) -> None:
        """Print all that the person should have read before they answer this wait."""
        self._reached.add(wait.move_on)
        self.flush()
        if prompt := self._prompts.pop(wait.move_on, None):
            self._print(prompt)

    def offer(self, buttons: Sequence[Button]) -> None:
        """A number never changes its meaning, so that what is further up the screen still works.

        A button keeps its number too, unless the list would then be out of order.
        """
        rows, number = [], 0
        for button in dict.fromkeys(buttons):
            if button not in self.offers[number:]:
                self.offers.append(button)
            number = self.offers.index(button, number) + 1
            rows.append(render.offer(number, button))
        if rows and self.attended:
            self.screen.note([*rows, render.blank()])

    def flush(self) -> None:
        """Print each live post that is new, and what has changed in the others."""
        if self._timer:
            self._timer.cancel()
        # New ones first, since an earlier session's board has then nothing to add.
        for key in sorted(self._unprinted, key=lambda key: key in self._printed or key not in self._sent):
            post, before = self._unprinted.pop(key), self._printed.get(key)
            text = post.text
            if before or key not in self._sent:
                others = [p.text for p in self._printed.values() if _session_of(p) != _session_of(post)]
                text = changes(before.text if before else "", text, others)
            self._printed[key] = post
            if text:
                self.screen.post(replace(post, text=text))
            self._say_where_picture_is(post)
            self.offer([button for button in post.buttons if not before or button not in before.buttons])

    async def _send(self, place: Place, post: Post) -> None:
        commands = {button.command: button for button in post.buttons}
        if post.kind == "notice" and post.text == await self._failure(place):
            self.flush()
            self.screen.note(render.said(f"Error: {post.text}", "red"))
        elif post.kind == "prompt":
            if self.attended and "skip" in commands and commands["skip"] not in self._reached:
                self._prompts[commands["skip"]] = post
            elif post.buttons or post.deadline:
                self._print(post)
            else:
                self._print_closed(post)
        elif post.kind == "result":
            self.next_steps = post.buttons
            self._print(post)
        elif "resume" not in commands:  # The `TerminalSession` explains a pause.
            self._print(post)
            self.offer(post.buttons)

    def _print(self, post: Post) -> None:
        self.flush()
        self.screen.post(post)
        self._say_where_picture_is(post)

    def _print_closed(self, prompt: Post) -> None:
        """No form follows this question, as when `resume` goes over what has happened."""
        self._print(prompt)
        self.screen.note([*render.said("This question is closed.", "dim"), render.blank()])

    def _say_where_picture_is(self, post: Post) -> None:
        if lines := self._pictures.pop(post.key, None):
            self.screen.note([*lines, render.blank()])

    def _hold(self, post: Post) -> None:
        self._unprinted[post.key] = post
        if self._timer:
            self._timer.cancel()
        if self.screen.watched:
            self._timer = self._clock.call_at(self._clock.now() + STILL_SECONDS, self.flush)

    async def _failure(self, place: Place) -> str:
        """Why the session failed, if it has. The card may not say so until after the last post."""
        session = await self._app.router.latest(place)
        row = (await self._app.record(session)).row if session else None
        return row.reason if row and row.status == "failed" else ""


async def _saved(picture: File) -> list[render.Line]:
    """`resume` sends every post again, so a copy that is there already is reused."""
    try:
        path = await asyncio.to_thread(downloads.save, picture, reuse=True)
    except PanelistError as error:
        return render.said(f"The picture was not saved: {error}", "yellow")
    return render.said(f"The picture is saved as {path}.")


def _session_of(post: Post) -> str:
    return post.key.rpartition("-")[0]
