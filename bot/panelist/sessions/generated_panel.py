"""Casting a panel for a topic.

Asked for a varied panel, a model gives several of the same expert. So each seat has a fixed standpoint,
and the model only says who would hold it on this topic. A small model puts the topic's most obvious
profession in every seat even then, so it is given the role too, and says what that role wants and asks.
"""

from dataclasses import dataclass, replace

from pydantic import Field, create_model

from panelist.files.names import slug
from panelist.persona import Persona
from panelist.personas.drafts import FAIRLY, Draft
from panelist.sessions.prompts import Style
from panelist.sessions.session import Session

CAST = "Cast one panelist for this topic: {who}. Be specific to the topic. " + FAIRLY
DESCRIBE = "Describe one panelist: the {name}, {who}. Keep to the {name}'s own point of view."
STAND_INS = "The model gave no new persona for some seats, so they have a general one: {names}."


@dataclass(frozen=True)
class _Seat:
    name: str
    emoji: str
    who: str
    stance: str

    def stand_in(self) -> Persona:
        return Persona(slug(self.name), self.name, self.stance, self.emoji, generated=True)


_OUTSIDER = _Seat("Outsider", "🧭", "an expert in a quite different trade", "You borrow from your own trade.")
_SEATS = (
    _Seat("Practitioner", "🛠️", "a worker with hands-on experience", "You go by what works in practice."),
    _Seat("User", "🙋", "a member of the public most affected", "You speak from your own daily life."),
    _OUTSIDER,
    _Seat("Critic", "🧐", "an opponent with good reason to object", "You look for what could go wrong."),
    _Seat("Researcher", "🧪", "a researcher who studies it", "You go by evidence."),
    _Seat("Funder", "💰", "a funder who has to pay for it", "You weigh cost against benefit."),
    _Seat("Inventor", "✨", "an inventor with a new approach", "You question what others take as fixed."),
    _Seat("Advocate", "📣", "an advocate for those left out", "You ask who is missing."),
    _Seat("Maintainer", "🧰", "a maintainer who keeps it going", "You think of the long run."),
    _Seat("Regulator", "⚖️", "an official who enforces its rules", "You ask what is safe and fair."),
    _Seat("Newcomer", "🐣", "a beginner meeting it for the first time", "You ask the simple questions."),
    _Seat("Rival", "♟️", "a rival who offers an alternative", "You know what else people could do."),
)
_TRADES = ("Beekeeper", "Chef", "Magician", "Midwife", "Pilot", "Referee", "Puppeteer", "Firefighter")


async def cast(session: Session, size: int) -> list[Persona]:
    """`size` personas with distinct names, whatever the model answers."""
    seats, given_roles = _SEATS[:size], Style.of(small=session.small).given_roles
    if given_roles:
        trade, *_ = await session.shuffle("/cast/trade", _TRADES)
        seats = tuple(replace(seat, name=trade) if seat == _OUTSIDER else seat for seat in seats)
    asked = (_ask(session, seat, given_roles) for seat in seats)
    panel: list[Persona] = []
    stand_ins = []
    for seat, draft in zip(seats, await session.together(*asked), strict=True):
        others = [session.chair, *panel, *(other.stand_in() for other in seats if other != seat)]
        persona = draft.persona(seat.stance) if draft else None
        if not persona or any(persona.id == other.id for other in others):
            persona = seat.stand_in()
            stand_ins.append(seat.name)
        if given_roles or persona.emoji in ("", *(other.emoji for other in others)):
            persona = replace(persona, emoji=seat.emoji)
        panel.append(persona)
    if stand_ins:
        await session.post("/cast/stand-ins", STAND_INS.format(names=", ".join(stand_ins)))
    return panel


async def _ask(session: Session, seat: _Seat, given_role: bool) -> Draft | None:
    key = f"/cast/{slug(seat.name)}"
    if not given_role:
        return await session.ask_for(key, session.chair, CAST.format(who=seat.who), Draft)
    role = Field(json_schema_extra={"enum": [seat.name]})
    form = create_model("Draft", __base__=Draft, role=(str, role))
    prompt = DESCRIBE.format(name=seat.name, who=seat.who)
    draft = await session.ask_for(key, session.chair, prompt, form, max_tokens=160)
    return draft.model_copy(update={"role": seat.name}) if draft else None
