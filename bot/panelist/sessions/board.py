"""Live posts, and the thread's board as a method changes it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

from panelist.archive.board import BOARD, Entry, entries
from panelist.sessions import publish
from panelist.sessions.job import Job
from panelist.sessions.render import action_buttons
from panelist.sessions.state import SessionState
from panelist.state import Kind
from panelist.turns import BOT, Author, Item, Turn
from panelist.views import Button

HEADING = "**The board**"


def put_live(state: SessionState, name: str, text: str, buttons: Sequence[Button]) -> None:
    """Post under this name, or redraw the post that has it."""
    if post := next((post for post in state.posts if post.live == name), None):
        state.transcript.reword(post.turns[0], text)
        state.notify("turn", post.turns[0])
        state.redraw([post], buttons)
    else:
        state.post([state.transcript.add(Kind.NOTICE, BOT, text, "room")], buttons, live=name)


def item_of(state: SessionState, entry: Entry) -> Item:
    turn, notes = state.transcript.current, entry.notes
    texts = {kind: state.record.text(number) for kind, number in notes.items()}
    scores = state.transcript.rows[notes[Kind.SCORE]].data if Kind.SCORE in notes else None
    return Item(
        **vars(turn(entry.turn)),
        theme=texts.get(Kind.THEME, ""),
        comments=tuple(map(turn, entry.comments)),
        scores=(scores or {}).get("means", {}),
        owner=turn(notes[Kind.OWNER]).author if Kind.OWNER in notes else None,
        warning=texts.get(Kind.WARNING, ""),
    )


class Board:
    """The thread's numbered items. It outlives the session, and the core keeps its post up to date."""

    def __init__(self, job: Job) -> None:
        self._job, self._state, self._transcript = job, job.state, job.state.transcript

    async def items(self, key: str) -> list[Item]:
        """The board as it stands, in order of number."""

        async def read() -> list[dict[str, Any]]:
            await self._job.links.sync()
            return [asdict(entry) for entry in entries(self._state.record)]

        saved = await self._job.slow_step(self._job.key(key), "board", read)
        return [item_of(self._state, Entry(**entry)) for entry in saved]

    async def add(
        self,
        key: str,
        turns: Iterable[Turn],
        *,
        theme: Callable[[Turn], str] | None = None,
        warning: Callable[[Turn], str] | None = None,
        anonymous: bool = False,
        footing: str = "",
    ) -> list[Turn]:
        """Publish turns as new items, and give them under their numbers. Anonymous ones must have been sealed.

        `footing` replaces the text below the items.
        """
        job, key, transcript = self._job, self._job.key(key), self._transcript
        if saved := job.claim(key, "publish"):
            return [transcript.turn(snapshot) for snapshot in saved.result]
        with job.working():
            async with job.links.numbering():
                first = 1 + max(row.item or 0 for row in transcript.rows.values())
                new = {t.number: t for t in turns if t and not transcript.rows[t.number].item}.values()
                order = publish.arrange(transcript, new, job.random(key) if anonymous else None, None)
                for number, turn in enumerate(order, first):
                    numbered = turn.labelled(f"#{number}")
                    transcript.publish(numbered, "room", job.phase, anonymous=anonymous, item=number)
                    self._state.notify("turn", turn.number)
                    for kind, note in ((Kind.THEME, theme), (Kind.WARNING, warning)):
                        if note and (text := note(turn)):
                            transcript.add(kind, BOT, text, about=turn.number)
                for wait in (wait for wait in self._state.waits if wait.grows):
                    self._state.put_wait(replace(wait, turns=[*wait.turns, *(t.number for t in order)]))
                if order:
                    self._draw(footing and f"{HEADING}\n{footing}")
                snapshots = await job.save(
                    key, "publish", [transcript.snapshot(turn.number) for turn in order]
                )
        return [transcript.turn(snapshot) for snapshot in snapshots]

    async def describe(self, key: str, heading: str = HEADING, footing: str = "") -> None:
        """Set the line above the items, and any text below them."""
        text = f"{' '.join(heading.split())}\n{footing}".strip()
        await self._job.step(self._job.key(key), "board-note", lambda: self._draw(text))

    async def group(self, key: str, items: Iterable[Turn], theme: str) -> None:
        await self._note(key, Kind.THEME, items, theme)

    async def warn(self, key: str, item: Turn, warning: str) -> None:
        """Mark an item, as when it breaks a constraint. An empty warning takes the mark away."""
        await self._note(key, Kind.WARNING, [item], warning)

    async def assign(self, key: str, item: Turn, owner: Author) -> None:
        await self._note(key, Kind.OWNER, [item], f"Owns {item.label}.", owner)

    async def comment(self, key: str, item: Turn, comment: Turn) -> None:
        """Show a turn under an item. It must not be sealed."""
        row = self._transcript.rows[comment.number] if comment else None
        if row and row.audience == "sealed":
            raise ValueError("A sealed turn cannot be a comment. Publish it first, with post=False.")
        await self._note(
            key, Kind.COMMENT, [item] if row else [], comment.ref, comment.author, bool(row and row.anonymous)
        )

    async def _note(
        self,
        key: str,
        kind: Kind,
        items: Iterable[Turn],
        text: str,
        by: Author = BOT,
        anonymous: bool = False,
    ) -> None:
        def write() -> None:
            for item in items:
                self._transcript.add(kind, by, text, about=item.number, anonymous=anonymous)
            self._draw()

        await self._job.step(self._job.key(key), "board-note", write)

    def _draw(self, text: str = "") -> None:
        if text or not self._state.redraw_board():
            put_live(
                self._state, BOARD, text or HEADING, action_buttons(self._state.id, self._job.method.actions)
            )
