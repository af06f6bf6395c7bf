"""Seating a persona in a thread, and dropping one."""

from panelist import limits
from panelist.archive.record import credit, gist
from panelist.commands.command import Command, Context, require_host, session_of
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist.files.names import slug
from panelist.state import Kind, WaitKind
from panelist.turns import BOT
from panelist.views import Heard, Notice, Reply

_FIRST_WORDS = "You have just joined this panel. What does your view add to what has been said?"


async def _seat(context: Context, event: Invoked) -> Reply:
    catalogue = await context.roster.catalogue(event.place)
    async with session_of(context, event, origin=True) as (run, wanted):
        require_host(context, run, event.person, "seat a persona")
        state, present = run.state, {persona.id for persona in (*run.seats.at_table, run.seats.chair)}
        if not (named := catalogue.seat([catalogue.as_seat(name) for name in catalogue.names_in(wanted)])):
            raise UsageError("Name a persona or a role, as in `!seat a lawyer`.")
        if not (joining := [persona for persona in named if persona.id not in present]):
            return Notice(f"{credit([named[0].name])} is here already.", public=True)
        if len(run.seats.at_table) + len(joining) > limits.PANEL:
            raise UsageError(f"A panel has at most {limits.PANEL} personas. `!drop` one first.")
        if not state.note_event(event.id, "seat", event.person):
            return None
        method = context.methods.get(state.row.method)
        # While people think in private, nothing is put into their heads.
        quiet = (
            not method or method.conversational or any(wait.kind is WaitKind.COLLECT for wait in state.waits)
        )
        for persona in joining:
            name = credit([persona.name])
            state.reseat(persona, f"{persona.emoji} {name} joins the panel. To ask: “{name}, …”".strip())
            if state.record.is_open and not quiet:
                state.transcript.add(Kind.REMARK, BOT, _FIRST_WORDS, held=True, key="/seat", to=persona.id)
        run.wake()
        return Heard()


async def _drop(context: Context, event: Invoked) -> Reply:
    async with session_of(context, event, origin=True) as (run, wanted):
        require_host(context, run, event.person, "drop a persona")
        state, seated = run.state, dict(zip(run.state.setup.seated(), run.seats.at_table, strict=True))
        spelt = slug(wanted).removeprefix("the-")
        if not (key := next((k for k, one in seated.items() if spelt in (one.id, slug(one.name))), None)):
            names = credit(persona.name for persona in seated.values())
            raise UsageError(f'Nobody here is called "{gist(wanted, 40)}". The panel is {names}.')
        if len(seated) <= (method.min_panel if (method := context.methods.get(state.row.method)) else 1):
            raise UsageError(f"{state.row.method} needs {len(seated)} on its panel. `!seat` another first.")
        if not state.note_event(event.id, "drop", event.person):
            return None
        state.reseat(key, f"{credit([seated[key].name])} leaves the panel.")
        return Heard()


COMMANDS = (
    Command("seat", _seat, "Add a persona to the panel", "its name, or a role such as a lawyer"),
    Command("drop", _drop, "Take a persona off the panel", "its name"),
)
