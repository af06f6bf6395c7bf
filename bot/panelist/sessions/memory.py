"""Keeping a fact for a channel, and giving a session what its channel remembers."""

from dataclasses import asdict, replace

from panelist.archive.memory import Kept, kept_in
from panelist.archive.record import TOPIC
from panelist.config import Config
from panelist.events import Invoked, Place
from panelist.persona import Persona
from panelist.sessions.run import Run
from panelist.sessions.state import persona_row
from panelist.state import Kind, Setup, Status
from panelist.turns import BOT, plain, reference
from panelist_storage import rows
from panelist_storage.store import Store


async def remembered(store: Store, config: Config, place: Place, now: float) -> list[Kept]:
    # What is due to be erased waits for the open sessions that link to it, so no new one may.
    since = now - config.retention_days * 86400 if config.retention_days else 0.0
    return await store.run(kept_in, place, since)


def fact_rows(
    session: str, event: Invoked, text: str, chair: Persona, now: float, *, private: bool
) -> list[rows.Row]:
    """A `private` fact is for the event's thread alone. With no place in a transcript, none is in the search index."""
    place, person, seated = event.place, event.person, persona_row(chair)
    row = rows.SessionRow(
        session,
        rows.FACT,
        1,
        **asdict(replace(place, thread=place.thread if private else "")),
        host_id="",
        host_name="",
        created=now,
        setup=asdict(Setup(chair=seated.hash, private=private)),
        status=Status.FINISHED.value,
        card="",
        ended=now,
    )
    author = (person.id, plain(person.name), "person")
    return [
        row,
        seated,
        rows.TurnRow(
            session, TOPIC, "", Kind.MEMORY.value, "", *author, "backstage", now, message_id=event.id
        ),
        rows.WordingRow(session, TOPIC, 0, text),
        rows.EventRow(place.platform, place.channel, event.id, session, "remember", person.id, now),
    ]


def remind(run: Run, kept: list[Kept]) -> None:
    """Link to whatever the session does not have yet. A decision of its own thread is already in its brief."""
    for one in reversed(kept):
        if one.record.row.id == run.id or run.links.to(one.record.row.id, [one.turn]):
            continue
        number = run.links.link(one.record, one.turn, shared=one.is_fact, placed=False)
        if not one.is_fact:
            topic = run.links.link(one.record, TOPIC, placed=False)
            text = f"Decided on “{reference('gist', topic)}”: {reference('text', number)}"
            run.state.transcript.add(Kind.MEMORY, BOT, text, held=True, about=number)
