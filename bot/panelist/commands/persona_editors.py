"""Who may change a server's personas, and what they may give them."""

from panelist.commands.command import Context
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist.personas.catalogue import Catalogue


def may_edit(context: Context, event: Invoked) -> bool:
    person = event.person
    named = not {person.id, *person.roles}.isdisjoint(context.config.access.persona_editors)
    return bool(event.place.space) and (named or context.is_admin(person))


def require_editor(context: Context, event: Invoked) -> None:
    if context.sessions.platform(event.place.platform).local:
        raise UsageError("Here personas are files. `panelist personas --help` shows how to add or save one.")
    if not event.place.space:
        raise UsageError("Personas belong to a server or workspace. Do this in one of its channels.")
    if not may_edit(context, event):
        raise UsageError("Only an admin, or someone whom the operator named in persona_editors, can do that.")


async def editable(context: Context, event: Invoked) -> Catalogue:
    """The server's own personas and panels, for someone who may change them."""
    require_editor(context, event)
    return await context.roster.own(event.place)


def offered_tools(context: Context, event: Invoked) -> list[str]:
    writing = {name for name, tool in context.toolbox.installed.items() if tool.writes}
    return sorted({*context.config.tools.offered_in(event.place.space)} - writing)


def emoji_form(context: Context, event: Invoked) -> str:
    return context.sessions.platform(event.place.platform).emoji_form
