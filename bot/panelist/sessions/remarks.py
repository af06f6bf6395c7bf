"""Taking a person's message as input to a session."""

from functools import partial

from panelist import limits
from panelist.errors import UsageError
from panelist.events import Said
from panelist.sessions.follow_ups import read_post
from panelist.sessions.links import FACT_KEY, FILE_KEY
from panelist.sessions.material import Material
from panelist.sessions.pages import add_pages, unread
from panelist.sessions.run import Run
from panelist.sessions.transcript import author_of
from panelist.sessions.uploads import CANNOT_SEE, check_length
from panelist.state import Kind
from panelist.views import Heard, Notice, Reply
from panelist.web.addresses import find_links

TYPED_KEY = "/remark"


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
            FACT_KEY if fact else TYPED_KEY,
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
