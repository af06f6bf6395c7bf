"""Taking a person's message as input to a session, and following its edits."""

from functools import partial

from panelist import limits
from panelist.events import Said
from panelist.sessions.constraints import read_constraints
from panelist.sessions.links import FILE_KEY
from panelist.sessions.run import Run
from panelist.sessions.state import SessionState
from panelist.sessions.transcript import author_of
from panelist.sessions.uploads import CANNOT_SEE, check_length, read_uploads
from panelist.state import Kind
from panelist.turns import plain

_TYPED = "/remark"


async def take_remark(run: Run, said: Said, to: str) -> None:
    """`to` is the id of the persona that it addresses."""
    state = run.state
    check_length(said.text, limits.MESSAGE_CHARACTERS, "That message", "text")
    documents = await read_uploads(run.readers, said.person, said.uploads)
    unseen = any(d.picture for d in documents) and not (await run.models.profile(run.seats.model)).vision
    if not state.note_event(said.id, "said", said.person):
        return
    add = partial(state.transcript.add, Kind.REMARK, author_of(said.person), audience="room", message=said.id)
    if said.text:
        state.notify("turn", add(said.text, key=_TYPED, to=to))
    for document in documents:  # Turns of their own, which an edit of the message leaves alone.
        add(plain(document.text) or "(shares a picture)", key=FILE_KEY, picture=document.picture)
    if unseen:
        state.announce(CANNOT_SEE)
    run.wake()


def amend(state: SessionState, message: str, text: str | None, constraints: str = "") -> None:
    """Follow an edit of a message or, with no text, its deletion. `constraints` are those that it now sets."""
    transcript, changed = state.transcript, []
    made = {n: transcript.current(n).text for n, row in transcript.rows.items() if row.message_id == message}
    rules = read_constraints(constraints)
    unused = (rule for rule in rules if rule not in made.values())
    for number, before in made.items():
        row, now = transcript.rows[number], None if text is None else before
        if row.removed:
            continue
        if row.kind == Kind.CONSTRAINT and before not in rules:
            now = next(unused, None)
        elif text and row.key == _TYPED:
            now = text[: limits.MESSAGE_CHARACTERS]
        if now == before:
            continue
        if now is None:
            transcript.remove(number)
        else:
            transcript.reword(number, now)
        changed.append(number)
    state.amended(changed)
