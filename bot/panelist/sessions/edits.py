"""Following the edit or the deletion of a person's message, in all that was made of it."""

import re
from collections.abc import Iterator

from panelist import limits
from panelist.errors import UsageError
from panelist.events import Answers
from panelist.sessions.constraints import read_constraints
from panelist.sessions.entries import split_entries, submit_entry
from panelist.sessions.links import FACT_KEY
from panelist.sessions.pages import add_pages, is_page, unread, urls_of
from panelist.sessions.remarks import TYPED_KEY
from panelist.sessions.run import Run
from panelist.sessions.state import SessionState
from panelist.state import Kind
from panelist.web.addresses import find_links
from panelist_storage.rows import TurnRow

_EDITED = " (edited since: the answer is to its first wording)"
_STANDS = "Your edit did not change your {noun}, which is already in. To correct it, delete the message and resend it."


async def amend(run: Run, message: str, text: str | None, request: tuple[str, str] | None = None) -> None:
    """No `text` is a deletion. `request` is the command and its argument, if the message is now an exact one."""
    if urls := find_links(text or ""):
        await run.links.sync()
    state, transcript, changed = run.state, run.state.transcript, []
    made = {n: transcript.current(n).text for n, row in transcript.rows.items() if _is_from(row, message)}
    argument = request[1] if request and request[0] in {transcript.rows[n].kind for n in made} else None
    ruling = {
        n for n in made if (row := transcript.rows[n]).kind == Kind.CONSTRAINT and row.message_id == message
    }
    rules = read_constraints(argument or text or "") if ruling else []
    lines = split_entries((argument or "")[: limits.MESSAGE_CHARACTERS])

    def unused(wanted: list[str]) -> Iterator[str]:
        return (one for one in wanted if one not in made.values())

    new_rules, new_lines = unused(rules), unused(lines)
    for number, before in made.items():
        row, now = transcript.rows[number], None if text is None else before
        if row.removed:
            continue
        if is_page(row):
            now = before if set(urls_of(row)) <= set(urls) else None
        elif number in ruling:
            now = before if before in rules else next(new_rules, None)
        elif text and row.kind == Kind.MEMORY and not row.key:
            now = _fact_in(text, before)
        elif text and row.kind == Kind.TOPIC:
            now = text[: limits.TOPIC_CHARACTERS] + _EDITED * (text not in state.record.wordings[number][0])
        elif text and row.key in (TYPED_KEY, FACT_KEY):
            now = text[: limits.MESSAGE_CHARACTERS]
        elif lines and state.wait(row.key):
            now = before if before in lines else next(new_lines, None)
        elif text and _is_entry(row) and not (before in lines or _holds(text, argument, before)):
            _say_it_stands(state, row)
        if now == before:
            continue
        if now is None:
            transcript.remove(number)
        else:
            transcript.reword(number, now)
        changed.append(number)
        if now is None and row.kind == Kind.TOPIC and state.record.is_open:
            run.stop("")
    state.amended(changed)
    rows = [transcript.rows[number] for number in made]
    if rows and (wait := state.wait(rows[0].key)) and wait.many and (added := "\n".join(new_lines)):
        try:
            submit_entry(state, wait, transcript.current(rows[0].number).author, Answers(), added, message)
        except UsageError as error:
            state.tell([rows[0].author_id], f"What your edit added was not taken. {error}")
    if heard := [
        row for row in rows if is_page(row) or (row.key in (TYPED_KEY, FACT_KEY) and not row.removed)
    ]:
        # A platform reports its own preview of a link as an edit, so only an address that is new is read.
        tried = {url for row in rows if is_page(row) for url in urls_of(row)}
        if new := unread(state, [url for url in urls if url not in tried]):
            add_pages(state, transcript.current(heard[0].number).author, new, message)
            run.wake()


def _is_from(row: TurnRow, message: str) -> bool:
    """A request that is only part of a message has the message's id and a suffix."""
    return row.message_id == message or (row.message_id or "").startswith((f"{message}+", f"{message}/"))


def _is_entry(row: TurnRow) -> bool:
    """Once its round is over it has been screened, and perhaps voted on, so an edit must not change it."""
    return row.kind != Kind.REMARK and bool(row.label or row.key) and row.author_kind == "person"


def _holds(text: str, argument: str | None, words: str) -> bool:
    return (
        argument.endswith(words)
        if argument
        else bool(re.search(rf"(?<!\w){re.escape(words)}(?![.,]?\w)", text))
    )


def _say_it_stands(state: SessionState, row: TurnRow) -> None:
    if (step := f"/edited/{row.number}") not in state.steps:
        state.add_step(step, "notice", None)
        state.tell([row.author_id], _STANDS.format(noun=row.kind))


def _fact_in(text: str, before: str) -> str | None:
    """What is kept of a message that asked for a fact to be remembered, once it has been edited."""
    words = " ".join(text.split())
    asked = re.match(r"(?i)[!/]?remember\b[:,]? ?", words)
    fact = words[asked.end() :] if asked else words
    return (before if not asked and before in words else fact[: limits.FACT_CHARACTERS]) or None
