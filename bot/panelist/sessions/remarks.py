"""Taking a person's message as input to a session, and following its edits."""

import re
from functools import partial

from panelist import limits
from panelist.errors import UsageError
from panelist.events import Said
from panelist.sessions.constraints import read_constraints
from panelist.sessions.follow_ups import read_post
from panelist.sessions.links import FACT_KEY, FILE_KEY
from panelist.sessions.material import Material
from panelist.sessions.pages import add_pages, is_page, unread, urls_of
from panelist.sessions.run import Run
from panelist.sessions.transcript import author_of
from panelist.sessions.uploads import CANNOT_SEE, check_length
from panelist.state import Kind
from panelist.views import Heard, Notice, Reply
from panelist.web.addresses import find_links

_TYPED = "/remark"


async def take_remark(run: Run, said: Said, to: str, *, fact: bool = False, chatter: bool = False) -> Reply:
    """`to` is the id of the persona that it addresses. A `fact` holds for the thread's later sessions too.

    Of `chatter`, which is taken for what is attached to it, no link is read.
    """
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
    if urls := [] if chatter else find_links(said.text):
        await run.links.sync()
    if not state.note_event(said.id, "said", said.person):
        return None
    add = partial(state.transcript.add, Kind.REMARK, audience="room", message=said.id)
    if said.text:
        about, key = (
            run.links.link(post[0].record, post[0].turn) if post else None,
            FACT_KEY if fact else _TYPED,
        )
        state.notify("turn", add(author_of(said.person), said.text, key=key, to=to, about=about))
    for piece in material.pieces:  # Turns of their own, which an edit of the message leaves alone.
        number = add(piece.author, piece.text or "(shares a picture)", key=FILE_KEY, picture=piece.picture)
        piece.name_in(state.transcript, number, said.id)
    add_pages(state, author_of(said.person), unread(state, urls), said.id)
    if unseen:
        state.announce(CANNOT_SEE)
    run.wake()
    if material.skipped:
        return Notice(f"The panel has the rest. {material.apology}", public=True)
    return Heard("📝", remark=True) if fact else Heard(remark=True)


async def amend(run: Run, message: str, text: str | None, constraints: str = "") -> None:
    """Follow an edit of a message or, with no text, its deletion. `constraints` are those that it now sets."""
    if urls := find_links(text or ""):
        await run.links.sync()
    state, transcript, changed = run.state, run.state.transcript, []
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
        elif is_page(row):
            now = before if set(urls_of(row)) <= set(urls) else None
        elif text and row.kind == Kind.MEMORY and not row.key:
            now = _fact_in(text, before)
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
    rows = [transcript.rows[number] for number in made]
    if heard := [row for row in rows if is_page(row) or (row.key in (_TYPED, FACT_KEY) and not row.removed)]:
        # A platform reports its own preview of a link as an edit, so only an address that is new is read.
        tried = {url for row in rows if is_page(row) for url in urls_of(row)}
        if new := unread(state, [url for url in urls if url not in tried]):
            add_pages(state, transcript.current(heard[0].number).author, new, message)
            run.wake()


def _fact_in(text: str, before: str) -> str | None:
    """What is kept of a message that asked for a fact to be remembered, once it has been edited."""
    words = " ".join(text.split())
    asked = re.match(r"(?i)[!/]?remember\b[:,]? ?", words)
    fact = words[asked.end() :] if asked else words
    return (before if not asked and before in words else fact[: limits.FACT_CHARACTERS]) or None
