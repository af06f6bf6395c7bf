"""Casting a panel for a topic.

Asked for a varied panel, a model gives several of the same expert. So each seat has a fixed standpoint,
and the model only says who would hold it on this topic.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from panelist.casting.drafts import FAIRLY, Draft
from panelist.files.names import slug
from panelist.persona import Persona

if TYPE_CHECKING:
    from panelist.sessions.session import Session

CAST = "Choose one panelist for this topic: {who}. Be specific to the topic. " + FAIRLY
STAND_INS = "The model gave no usable persona for some seats, so they have a general one: {names}."


@dataclass(frozen=True)
class _Seat:
    name: str
    emoji: str
    who: str
    stance: str

    def stand_in(self) -> Persona:
        return Persona(slug(self.name), self.name, self.stance, self.emoji, generated=True)


_SEATS = (
    _Seat("Practitioner", "🛠️", "someone who does the hands-on work", "You go by what works in practice."),
    _Seat("User", "🙋", "an ordinary person whom it affects", "You speak from your own daily life."),
    _Seat("Outsider", "🧭", "someone from an unrelated trade", "You borrow the methods of your own trade."),
    _Seat("Critic", "🧐", "someone with good reason to object", "You look for what could go wrong."),
    _Seat("Researcher", "🧪", "someone who studies it", "You go by evidence."),
    _Seat("Funder", "💰", "someone who has to pay for it", "You weigh cost against benefit."),
    _Seat(
        "Inventor", "✨", "someone who would do it in a new way", "You question what others take as fixed."
    ),
    _Seat("Advocate", "📣", "someone who speaks for those left out", "You ask who is missing."),
    _Seat("Maintainer", "🧰", "someone who must keep it going for years", "You think of the long run."),
    _Seat("Regulator", "⚖️", "someone who sets or enforces its rules", "You ask what is safe and fair."),
    _Seat("Newcomer", "🐣", "someone meeting it for the first time", "You ask the simple questions."),
    _Seat("Rival", "♟️", "someone who offers an alternative to it", "You know what else people could do."),
)


async def cast(session: "Session", size: int) -> list[Persona]:
    """`size` personas with distinct names, whatever the model answers."""
    seats = _SEATS[:size]
    asked = (
        session.ask_for(f"/cast/{n}", session.chair, CAST.format(who=seat.who), Draft, max_tokens=200)
        for n, seat in enumerate(seats)
    )
    panel: list[Persona] = []
    stand_ins = []
    taken = {session.chair.id}
    for seat, draft in zip(seats, await session.together(*asked), strict=True):
        persona = draft.persona(seat.stance, seat.emoji) if draft else seat.stand_in()
        if persona.id in taken or persona.id in (slug(other.name) for other in seats if other != seat):
            persona = replace(persona, id=slug(seat.name), name=seat.name)
        if not draft:
            stand_ins.append(seat.name)
        if any(persona.emoji == other.emoji for other in panel):
            persona = replace(persona, emoji=seat.emoji)
        taken.add(persona.id)
        panel.append(persona)
    if stand_ins:
        await session.post("/cast/stand-ins", STAND_INS.format(names=", ".join(stand_ins)))
    return panel
