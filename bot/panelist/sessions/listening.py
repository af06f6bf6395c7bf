"""What a person's message in a thread means, and taking it as input."""

import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from panelist import limits
from panelist.events import Said
from panelist.persona import Persona
from panelist.sessions.ledger import author_of
from panelist.sessions.starting import CANNOT_SEE
from panelist.sessions.uploads import check_length, read_uploads
from panelist.turns import plain

if TYPE_CHECKING:
    from panelist.sessions.run import Run

_TYPED = "/remark"
_BARE = {
    "stop": "stop",
    "pause": "pause",
    "resume": "resume",
    "skip": "skip",
    "wrap up": "wrapup",
    "wrapup": "wrapup",
}
_SPOKEN = re.compile(
    r"(?P<mark>[!/]?)(?P<word>wrap up\b|[\w-]+)[:,]?(?:\s+(?P<rest>.*))?", re.DOTALL | re.IGNORECASE
)


def is_aside(text: str) -> bool:
    """Talk that is not meant for the panel: it starts with `//`, or is all in brackets."""
    return text.startswith("//") or bool(re.fullmatch(r"\([^()]*\)|\(\(.*\)\)", text, re.DOTALL))


def spoken_command(text: str, known: Collection[str], *, to_bot: bool) -> tuple[str, str] | None:
    """A command and its argument. One needs `!`, `/` or a mention, bar a lone "stop" and its like."""
    if bare := _BARE.get(text.casefold().strip("!/. ")):
        return bare, ""
    match = _SPOKEN.fullmatch(text)
    if not match:
        return None
    word = match["word"].casefold().replace(" ", "")
    # "@Panelist stop assuming a budget" is a remark.
    meant = bool(match["mark"]) or (to_bot and word in known and word not in _BARE.values())
    return (word, (match["rest"] or "").strip()) if meant else None


def addressee(said: Said, personas: Iterable[Persona]) -> str:
    """The id of the persona that a message opens with ("Ada, why?"), calls "@Ada", or is a reply to."""
    names = {name: persona.id for persona in personas for name in (persona.name, persona.id)}
    for text in (said.text, f"{said.replying_to},"):
        for name in sorted(names, key=len, reverse=True):
            spelt = re.escape(name)
            if re.search(
                rf"^\W{{0,4}}{spelt}\s*[,:，：、?]|(?<!\w)@{spelt}(?![A-Za-z0-9])", text, re.IGNORECASE
            ):
                return names[name]
    return ""


async def take_remark(run: "Run", said: Said) -> None:
    ledger = run.ledger
    check_length(said.text, limits.MESSAGE_CHARACTERS, "That message", "text")
    documents = await read_uploads(said.uploads)
    unseen = any(d.picture for d in documents) and not (await run.app.models.profile(run.choice)).vision
    if not ledger.add_event(said.id, "said", said.person):
        return
    author = author_of(said.person)
    if said.text:
        to = addressee(said, (*run.panel, run.chair))
        ledger.add_turn(_TYPED, "remark", author, said.text, "room", addressee=to, message_id=said.id)
    for document in documents:  # Turns of their own, which an edit of the message leaves alone.
        words = plain(document.text) or "(shares a picture)"
        number = ledger.add_turn("/file", "remark", author, words, "room", message_id=said.id)
        if document.picture:
            ledger.add_picture(number, document.picture)
    if unseen:
        ledger.announce(CANNOT_SEE)
    run.wake()


def amend(run: "Run", message_id: str, text: str | None) -> None:
    """Follow an edit of a message or, with no text, its deletion."""
    ledger = run.ledger
    numbers = [n for n, turn in ledger.turns.items() if turn.message_id == message_id and not turn.removed]
    if text is None or is_aside(text):
        for number in numbers:
            ledger.change_turn(number, removed=True)
    elif text:
        for number in numbers:
            if ledger.turns[number].key == _TYPED and text != ledger.wordings[number][-1]:
                ledger.reword(number, text[: limits.MESSAGE_CHARACTERS])
