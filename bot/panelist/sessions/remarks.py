"""Taking a person's message as input to a session, and following its edits."""

from panelist import limits
from panelist.events import Said
from panelist.models import Models
from panelist.sessions.links import FILE_KEY
from panelist.sessions.run import Run
from panelist.sessions.state import SessionState
from panelist.sessions.transcript import author_of
from panelist.sessions.uploads import CANNOT_SEE, check_length, read_uploads
from panelist.state import Kind
from panelist.turns import plain

_TYPED = "/remark"


async def take_remark(run: Run, said: Said, to: str, models: Models) -> None:
    """`to` is the id of the persona that it addresses."""
    state, author = run.state, author_of(said.person)
    check_length(said.text, limits.MESSAGE_CHARACTERS, "That message", "text")
    documents = await read_uploads(said.uploads)
    unseen = any(d.picture for d in documents) and not (await models.profile(run.seats.model)).vision
    if not state.note_event(said.id, "said", said.person):
        return
    if said.text:
        state.notify(
            "turn",
            state.transcript.add(Kind.REMARK, author, said.text, "room", key=_TYPED, to=to, message=said.id),
        )
    for document in documents:  # Turns of their own, which an edit of the message leaves alone.
        words = plain(document.text) or "(shares a picture)"
        state.transcript.add(
            Kind.REMARK, author, words, "room", key=FILE_KEY, message=said.id, picture=document.picture
        )
    if unseen:
        state.announce(CANNOT_SEE)
    run.wake()


def amend(state: SessionState, message: str, text: str | None) -> None:
    """Follow an edit of a message or, with no text, its deletion."""
    transcript = state.transcript
    for row in [row for row in transcript.rows.values() if row.message_id == message and not row.removed]:
        if text is None:
            transcript.remove(row.number)
        elif text and row.key == _TYPED and text != transcript.current(row.number).text:
            transcript.reword(row.number, text[: limits.MESSAGE_CHARACTERS])
