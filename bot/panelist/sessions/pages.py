"""Reading the links that people send, beside whatever the session is doing.

A link is saved with its message, as a turn which says that it has not been read. A task then replaces that turn
with one that holds the page, or says why not. So nobody's message waits for a fetch, a prompt is always true to
what has been read, and a restart repeats only a fetch that was in flight.
"""

import asyncio
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from panelist import limits
from panelist.archive.record import TOPIC, gist
from panelist.archive.turn_table import role_of
from panelist.errors import PanelistError
from panelist.files.documents import Document
from panelist.sessions.citations import headed
from panelist.sessions.links import Thread
from panelist.sessions.state import PAGES, SessionState
from panelist.sessions.tasks import Tasks, session_log
from panelist.state import Kind
from panelist.turns import Author, Turn, plain, reference
from panelist.web.reader import Web
from panelist_storage import tables
from panelist_storage.rows import DeliveryRow, TurnRow
from panelist_storage.store import Store

_UNREAD = "Nobody on the panel has read the link {url}\n{why}\nDo not guess what it says."
_WAITING, _READ, _FAILED = "waiting", "read", "failed"
_SHOWN = 70
"""How much of a title or an address the thread is shown."""


def unread(state: SessionState, urls: Iterable[str]) -> list[str]:
    """Those that the thread has not read, and is not reading. Call it with the session's links up to date."""
    # A link to another session's turn keeps the data that it was made with, and turns here never change theirs.
    known = {_url(row) for row in _standing(state) if _stage(row) != _FAILED}
    return [url for url in urls if url not in known]


def add_pages(
    state: SessionState, author: Author, urls: Sequence[str], message: str, *, briefs: bool | None = None
) -> None:
    """Have these read. A request says whether its pages are to be `briefs`, the session's own files."""
    labels = (row.label for row in _pages(state))
    used = max((int(label[1:]) for label in labels if re.fullmatch(r"L\d+", label)), default=0)
    room = max(min(limits.LINKS, limits.LINKS_A_THREAD - used), 0)
    for n, url in enumerate(urls[:room], used + 1):
        text = _UNREAD.format(url=url, why="It has not been fetched yet.")
        data = {"url": url, "stage": _WAITING} | ({} if briefs is None else {"brief": briefs})
        state.transcript.add(Kind.PAGE, author, text, label=f"L{n}", message=message, data=data)
    if urls[room:]:
        why = f"The limit is {limits.LINKS} links in a message, and {limits.LINKS_A_THREAD} in a thread."
        text = _UNREAD.format(url=" or ".join(urls[room:]), why=why)
        data = {"url": " ".join(urls[room:]), "stage": _FAILED}
        state.transcript.add(Kind.PAGE, author, text, message=message, data=data)
        state.announce(f"Not read: {len(urls) - room} more link{'s' * (len(urls) > room + 1)}. {why}")


def in_prompts(state: SessionState) -> tuple[list[Turn], list[Turn]]:
    """The pages that are not the session's own files, and a note for each link that is still unread."""
    latest = {_url(row): row.number for row in _standing(state)}
    turns = [
        turn for turn in state.transcript.of_kind(Kind.PAGE, core=True) if turn.number in latest.values()
    ]
    read = [turn for turn in turns if _stage(state.transcript.rows[turn.number]) == _READ]
    return read, [turn for turn in turns if turn not in read]


def is_page(row: TurnRow) -> bool:
    return bool(_stage(row))


def urls_of(row: TurnRow) -> list[str]:
    """One, bar the turn that lists those past the limit."""
    return _url(row).split()


class Pages:
    """One session's reading."""

    def __init__(self, state: SessionState, thread: Thread, web: Web, store: Store, tasks: Tasks) -> None:
        self.on_idle: Callable[[], None] = lambda: None
        self._state, self._thread, self._web, self._store, self._tasks = state, thread, web, store, tasks
        self._reading: dict[asyncio.Task[None], list[int]] = {}

    @property
    def idle(self) -> bool:
        return not self._reading

    async def of_request(self) -> bool:
        """Wait for the links that the session began with. Gives whether they stood in place of files."""
        rows = self._state.transcript.rows
        asked = [row for row in _pages(self._state) if not row.source and "brief" in (row.data or {})]
        begun = self._state.steps or self._state.waits
        await self.sent_with([] if begun else [rows[TOPIC], *asked])
        return not begun and any((row.data or {})["brief"] for row in asked)

    def wake(self) -> None:
        """Start on every link that is waiting, a message's together."""
        taken = {number for numbers in self._reading.values() for number in numbers}
        by_message: dict[str | None, list[TurnRow]] = {}
        for row in self._waiting():
            if row.number not in taken:
                by_message.setdefault(row.message_id, []).append(row)
        for rows in by_message.values():
            self._state.save(DeliveryRow(PAGES, self._state.id, "read", None, ""))
            task = self._tasks.spawn(self._read(rows))
            self._reading[task], self._thread.reading[task] = [row.number for row in rows], rows[0]
            task.add_done_callback(self._done)

    def halt(self) -> None:
        for task, numbers in self._reading.items():
            task.cancel()
            numbers.clear()

    def give_up(self, why: str) -> None:
        for row in self._waiting():
            self._replace(row, why)

    async def sent_with(self, said: Sequence[TurnRow]) -> None:
        """Wait for the links of these messages, and their authors' earlier ones. Nobody waits for another's."""

        def is_theirs(link: TurnRow, row: TurnRow) -> bool:
            if (link.session, link.message_id) == (row.session, row.message_id):
                return True
            earlier = link.number < row.number if link.session == row.session else link.created <= row.created
            return earlier and link.author_id == row.author_id

        reading = self._thread.reading.items()
        if theirs := [task for task, link in reading if any(is_theirs(link, row) for row in said)]:
            await asyncio.wait(theirs)

    def _waiting(self) -> list[TurnRow]:
        return [row for row in _standing(self._state) if _stage(row) == _WAITING and not row.source]

    async def _read(self, rows: Sequence[TurnRow]) -> None:
        state = self._state
        await state.commit()
        outcomes = await asyncio.gather(*map(self._outcome, rows))
        wanted = (pair for pair in zip(rows, outcomes, strict=True) if pair[0] in self._waiting())
        if lines := [self._replace(row, outcome) for row, outcome in wanted]:
            state.announce("\n".join(lines))
        await state.commit()
        queued = await self._store.run(tables.deliveries, PAGES)
        if not self._waiting():
            await self._store.run(tables.delivered, *(row for row in queued if row.session == state.id))

    async def _outcome(self, row: TurnRow) -> Document | str:
        """The page, or why not."""
        try:
            return await self._web.read(_url(row), row.author_id)
        except PanelistError as error:
            return str(error)
        except Exception:
            session_log(self._state.id).exception("A link could not be read.")
            return "Something went wrong. The operator will find the reason in the log."

    def _replace(self, row: TurnRow, outcome: Document | str) -> str:
        """Gives the line for the thread, which points at the new turn's words so that it goes when they do."""
        transcript, url, data = self._state.transcript, _url(row), row.data or {}
        author = transcript.current(row.number).author
        add = partial(transcript.add, author=author, label=row.label, message=row.message_id)
        transcript.remove(row.number)

        def quote(words: str, most: int) -> str:
            start = text.index(words)
            return reference("text", number, (start, start + min(len(words), most))) + "…" * (
                len(words) > most
            )

        address = url.partition("://")[2]
        if isinstance(outcome, str):
            text = _UNREAD.format(url=url, why=outcome)
            number = add(Kind.PAGE, text=text, data=data | {"stage": _FAILED})
            return f"Not read: `{quote(address, _SHOWN)}`. {outcome}"
        # A title is a stranger's words in the bot's own post, so it is shown as code and cannot be a link.
        title = gist(plain(outcome.title), _SHOWN) or "Untitled"
        text = headed(title, url, plain(outcome.text))
        number = add(Kind.BRIEF if data.get("brief") else Kind.PAGE, text=text, data=data | {"stage": _READ})
        return f"Read **{row.label}** `{quote(title, _SHOWN)}` from `{quote(address, _SHOWN)}`"

    def _done(self, task: "asyncio.Task[None]") -> None:
        del self._reading[task], self._thread.reading[task]
        self.on_idle()


def _pages(state: SessionState) -> list[TurnRow]:
    return [row for row in state.transcript.rows.of(Kind.PAGE, Kind.BRIEF) if is_page(row)]


def _standing(state: SessionState) -> list[TurnRow]:
    return [row for row in _pages(state) if not row.removed]


def _stage(row: TurnRow) -> str:
    ours = row.data and not row.key and role_of(row) in (Kind.PAGE, Kind.BRIEF)
    return str((row.data or {}).get("stage", "")) if ours else ""


def _url(row: TurnRow) -> str:
    return str((row.data or {})["url"])
