"""Taking a person's message as input to a session, and following its edits."""

from functools import partial

from panelist import limits
from panelist.errors import UsageError
from panelist.events import Said
from panelist.sessions.constraints import read_constraints
from panelist.sessions.follow_ups import read_post
from panelist.sessions.links import FACT_KEY, FILE_KEY
from panelist.sessions.material import Material
from panelist.sessions.run import Run
from panelist.sessions.state import SessionState
from panelist.sessions.transcript import author_of
from panelist.sessions.uploads import CANNOT_SEE, check_length
from panelist.state import Kind
from panelist.views import Heard, Notice, Reply

_TYPED = "/remark"


async def take_remark(run: Run, said: Said, to: str, *, fact: bool = False) -> Reply:
    """`to` is the id of the persona that it addresses. A `fact` holds for the thread's later sessions too."""
    state, material = run.state, Material(run.readers, said.person)
    check_length(said.text, limits.MESSAGE_CHARACTERS, "That message", "text")
    if to and said.person.id != state.row.host_id:
        run.budget.pace(said.place, said.person.id)
    await material.add_attached(said)
    if not (said.text or material.pieces):
        raise UsageError(" ".join(material.skipped), "file")
    post = await run.store.run(read_post, said.place, said.reply.id) if said.reply else []
    if said.reply and to and not post:
        await material.add_messages([said.reply])
    unseen = (
        any(one.picture for one in material.pieces) and not (await run.models.profile(run.seats.model)).vision
    )
    if not state.note_event(said.id, "said", said.person):
        return None
    add = partial(state.transcript.add, Kind.REMARK, audience="room", message=said.id)
    if said.text:
        about, key = run.links.link(*post[0]) if post else None, FACT_KEY if fact else _TYPED
        state.notify("turn", add(author_of(said.person), said.text, key=key, to=to, about=about))
    for (
        author,
        text,
        picture,
    ) in material.pieces:  # Turns of their own, which an edit of the message leaves alone.
        add(author, text or "(shares a picture)", key=FILE_KEY, picture=picture)
    if unseen:
        state.announce(CANNOT_SEE)
    run.wake()
    if material.skipped:
        return Notice(f"The panel has the rest. {material.apology}", public=True)
    return Heard("📝") if fact else Heard()


def amend(state: SessionState, message: str, text: str | None, constraints: str = "") -> None:
    """Follow an edit of a message or, with no text, its deletion. `constraints` are those that it now sets."""
    transcript, changed = state.transcript, []
    made = {n: transcript.current(n).text for n, row in transcript.rows.items() if row.message_id == message}
    ruling = any(transcript.rows[number].kind == Kind.CONSTRAINT for number in made)
    rules = read_constraints(constraints) if ruling else []
    unused = (rule for rule in rules if rule not in made.values())
    for number, before in made.items():
        row, now = transcript.rows[number], None if text is None else before
        if row.removed:
            continue
        if row.kind == Kind.CONSTRAINT and before not in rules:
            now = next(unused, None)
        elif text and row.key in (_TYPED, FACT_KEY):
            now = text[: limits.MESSAGE_CHARACTERS]
        if now == before:
            continue
        if now is None:
            transcript.remove(number)
        else:
            transcript.reword(number, now)
        changed.append(number)
    state.amended(changed)
