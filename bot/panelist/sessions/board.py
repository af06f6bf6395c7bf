"""The thread's board, as a method changes it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from panelist.actions import Action
from panelist.archive.board import BOARD, Entry, entries
from panelist.archive.record import ANONYMOUS
from panelist.sessions import held, publish
from panelist.sessions.ballots import announce_hands
from panelist.sessions.job import Job
from panelist.sessions.render import board_buttons
from panelist.sessions.state import SessionState
from panelist.state import Kind
from panelist.turns import BOT, Audience, Author, Item, Turn

HEADING = "**The board**"


def draw_board(state: SessionState, actions: Iterable[Action], text: str = "") -> None:
    """Post the board, or redraw it. `text` is its heading and then its footing."""
    if text or not state.redraw_board():
        state.put_live(BOARD, text or HEADING, board_buttons(state.id, actions))
    announce_hands(state)


def number_items(state: SessionState, turns: Sequence[Turn], phase: str, *, anonymous: bool) -> None:
    """Publish those that are not items yet, and merge each one's duplicates into it.

    A person's duplicate gets a number too, after the rest, so that it can be read, removed or split off.
    """
    transcript, rows = state.transcript, state.transcript.rows
    numbers, folded = (
        count(1 + max((row.item or 0 for row in rows.on_board()), default=0)),
        state.record.folded(),
    )

    def number(turn: Turn, audience: Audience) -> None:
        item = next(numbers)
        transcript.publish(turn.labelled(f"#{item}"), audience, phase, anonymous=anonymous, item=item)
        state.notify("turn", turn.number)

    for turn in turns:
        if not rows[turn.number].item:
            number(replace(turn, merged=()), "room")
    for turn in turns:
        row = rows[folded.get(turn.number, turn.number)]
        new = [transcript.current(n) for n in turn.merged if not (rows[n].item or rows[n].removed)]
        # Another session's item is not this one's to change, and a name on an item would unmask a duplicate.
        joins = not row.source and anonymous <= (state.record.authors(row.number) == (ANONYMOUS,))
        for duplicate in publish.arrange(transcript, new, None, None):
            if duplicate.author.is_person:
                number(duplicate, "backstage" if joins else "room")
            elif rows[duplicate.number].audience == "sealed":
                transcript.publish(duplicate, "backstage", phase, anonymous=anonymous)
        if joins:
            transcript.merge(row.number, [*row.merged, *(duplicate.number for duplicate in new)])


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
            return [vars(entry) for entry in entries(self._state.record)]

        saved = await self._job.slow_step(self._job.key(key), "board", read)
        return [item_of(self._state, Entry(**entry)) for entry in saved]

    async def add(
        self,
        key: str,
        turns: Iterable[Turn],
        *,
        theme: Callable[[Turn], str] | str | None = None,
        warning: Callable[[Turn], str] | None = None,
        anonymous: bool = False,
        footing: str = "",
        post: bool = False,
    ) -> list[Turn]:
        """Publish turns as new items, and give them under their numbers. Anonymous ones must have been sealed.

        A turn that is an item already gains any new duplicates. `footing` replaces the text below the items.
        With `post`, the new items are also posted, for those who have scrolled past the board.
        """
        job, key, transcript = self._job, self._job.key(key), self._transcript
        if saved := job.claim(key, "publish"):
            return [transcript.turn(snapshot) for snapshot in saved.result]
        with job.working():
            async with job.links.numbering():
                given = {turn.number: turn for turn in publish.as_turns(turns) if turn}.values()
                old = [turn for turn in given if transcript.rows[turn.number].item]
                new = {self._heir(turn): turn for turn in given if not transcript.rows[turn.number].item}
                order = publish.arrange(transcript, new, job.random(key) if anonymous else None, None)
                standing = [turn for turn in old if not transcript.rows[turn.number].removed]
                number_items(self._state, [*order, *standing], job.phase, anonymous=anonymous)
                for turn in order:
                    for kind, note in ((Kind.THEME, theme), (Kind.WARNING, warning)):
                        if text := note(new[turn]) if callable(note) else note:
                            transcript.add(kind, BOT, text, about=turn.number)
                if order or standing:
                    self._draw(footing and f"{HEADING}\n{footing}")
                    self._state.amended([turn.number for turn in standing])
                    held.redraw(self._state)
                if post and order:
                    self._state.post([turn.number for turn in order])
                snapshots = await job.save(key, "publish", [transcript.snapshot(t.number) for t in order])
        return [transcript.turn(snapshot) for snapshot in snapshots]

    async def hold(self, key: str, turns: Iterable[Turn], why: Callable[[Turn], str] | None = None) -> None:
        """Keep sealed turns for the host, who can read them and admit or remove each.

        `why` gives a word or two, such as "spam". The author is told of any turn that has a reason.
        """
        job, key = self._job, self._job.key(key)

        def keep() -> None:
            order = publish.arrange(self._transcript, turns, job.random(key), None)
            held.hold(self._state, {turn: why(turn) if why else "" for turn in order})

        await job.step(key, "hold", keep)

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
        publish.as_turns([item, comment])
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

    def _heir(self, turn: Turn) -> Turn:
        """The turn or, if it has been removed, the first of its duplicates that has not."""
        left = [n for n in (turn.number, *turn.merged) if not self._transcript.rows[n].removed]
        if not left or left[0] == turn.number:
            return turn
        return replace(self._transcript.current(left[0]), merged=tuple(left[1:]))

    def _draw(self, text: str = "") -> None:
        draw_board(self._state, self._job.method.actions, text)
