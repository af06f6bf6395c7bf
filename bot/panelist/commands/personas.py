"""Listing personas in chat, and changing a server's own. Every step checks again who is asking."""

from collections.abc import Iterable

from panelist.archive.record import gist
from panelist.commands.command import Command, Context, session_of
from panelist.commands.forms import with_error
from panelist.commands.persona_forms import (
    CHOICES,
    panel_form,
    persona_form,
    read_panel_form,
    read_persona_form,
)
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist.files.names import slug
from panelist.persona import Panel, Persona
from panelist.personas.catalogue import Catalogue
from panelist.views import Button, Choice, Form, Notice, Reply

_LISTED = 60
_GENERATED = " (generated)"


async def _personas(context: Context, event: Invoked) -> Reply:
    if event.argument.strip().casefold() == "save":
        return await _save_cast(context, event)
    catalogue, own = await context.roster.catalogue(event.place), await context.roster.own(event.place)
    editor = _may_edit(context, event)
    if not event.argument.strip():
        return _listing(catalogue, own, editor)
    key = slug(event.argument)
    found = catalogue.panels[key] if key in catalogue.panels else catalogue.seat([event.argument])[0]
    return _shown(found, editable=editor and found.id in (*own.personas, *own.panels))


def _listing(catalogue: Catalogue, own: Catalogue, editor: bool) -> Notice:
    def names(personas: Iterable[Persona]) -> str:
        listed = [f"{p.emoji} {p.id}{_GENERATED if p.generated else ''}".strip() for p in personas]
        more = f" and {len(listed) - _LISTED} more" if len(listed) > _LISTED else ""
        return " · ".join(listed[:_LISTED]) + more

    sections = {
        "Made here": names(own.personas.values()),
        "Personas": names(p for p in catalogue.personas.values() if p.id not in own.personas),
        "Panels": "\n".join(f"- {p.id}: {', '.join(p.personas)}" for p in catalogue.panels.values()),
    }
    parts = [f"**{heading}**\n{text}" for heading, text in sections.items() if text]
    parts.append("Seat them with `panel=skeptic,artist`, or `panel=auto`. `personas NAME` shows one.")
    if not editor:
        return Notice("\n\n".join(parts))
    if catalogue.problems:
        parts.append("Some could not be loaded or seated. The operator can run `panelist personas check`.")
    buttons = [
        Button("New persona", "persona-edit", style="primary", opens_form=True),
        Button("New panel", "panel-edit", opens_form=True),
    ]
    if own.personas or own.panels:
        buttons.append(Button("Edit or remove", "persona-pick", opens_form=True))
    return Notice("\n\n".join(parts), tuple(buttons))


def _shown(found: Persona | Panel, *, editable: bool, lead: str = "") -> Notice:
    if isinstance(found, Persona):
        text = f"**{found.speaker}**{_GENERATED if found.generated else ''}\n{found.describe()}"
        text += f"\nTools: {', '.join(found.tools)}" * bool(found.tools)
    else:
        text = f"**{found.id}**: {', '.join(found.personas)}\n{found.description}"
    edit = "persona-edit" if isinstance(found, Persona) else "panel-edit"
    buttons = (Button("Edit", edit, found.id, opens_form=True), Button("Remove", "persona-remove", found.id))
    return Notice(f"{lead}{text.strip()}\n\nUse `panel={found.id}`.", buttons if editable else ())


def _may_edit(context: Context, event: Invoked) -> bool:
    person = event.person
    named = not {person.id, *person.roles}.isdisjoint(context.config.access.persona_editors)
    return bool(event.place.space) and (named or context.is_admin(person))


async def _own(context: Context, event: Invoked) -> Catalogue:
    """The server's own personas and panels, for someone who may change them."""
    if context.sessions.platform(event.place.platform).local:
        raise UsageError("Here personas are files. `panelist personas --help` shows how to add or save one.")
    if not event.place.space:
        raise UsageError("Personas belong to a server or workspace. Do this in one of its channels.")
    if not _may_edit(context, event):
        raise UsageError("Only an admin, or someone whom the operator named in persona_editors, can do that.")
    return await context.roster.own(event.place)


def _existing(own: Catalogue, key: str) -> Persona | Panel:
    if found := own.personas.get(key) or own.panels.get(key):
        return found
    raise UsageError(f'"{gist(key)}" has been removed, or was not made here.')


async def _pick(context: Context, event: Invoked) -> Reply:
    own = await _own(context, event)
    if event.answers:
        return _shown(_existing(own, event.answers.chosen("which")), editable=True)
    options = [(key, str(persona.speaker)) for key, persona in own.personas.items()]
    options += [(key, f"Panel: {key}") for key in own.panels]
    if not options:
        raise UsageError("No persona or panel has been made here yet.")
    which = Choice("which", "Which one?", tuple(options))
    return Form("Edit or remove", "persona-pick", "", (which,), "Next")


async def _edit(context: Context, event: Invoked) -> Reply:
    own, catalogue = await _own(context, event), await context.roster.catalogue(event.place)
    # If it was removed while the form was open, what was typed is kept as a new one.
    if event.argument and not event.answers:
        _existing(own, event.argument)
    persona, panel = own.personas.get(event.argument), own.panels.get(event.argument)
    of_panel = event.command == "panel-edit"
    writing = {name for name, tool in context.toolbox.installed.items() if tool.writes}
    tools = sorted({*context.config.tools.offered_in(event.place.space)} - writing)
    form = panel_form(panel, catalogue, own) if of_panel else persona_form(persona, tools)
    if not (answers := event.answers):
        return form
    try:
        made = (
            read_panel_form(answers, panel, catalogue)
            if of_panel
            else read_persona_form(answers, persona, tools)
        )
        if panel if of_panel else persona:
            await context.roster.keep(event.place, made)
        elif made not in (*own.personas.values(), *own.panels.values()):  # A submission can arrive twice.
            if catalogue.is_taken(made.id):
                raise UsageError(f'The name "{made.id}" is taken. Choose another.', "name")
            await context.roster.add(event.place, [made], CHOICES)
    except UsageError as error:
        return with_error(form, answers, error)
    return _shown(made, editable=True, lead="Saved. ")


async def _remove(context: Context, event: Invoked) -> Reply:
    own = await _own(context, event)
    found = _existing(own, event.argument)
    if panels := [panel.id for panel in own.panels.values() if found.id in panel.personas]:
        raise UsageError(f'"{found.id}" sits on {", ".join(panels)}. Take it off first.')
    if event.command == "persona-remove":
        confirm = Button("Remove for good", "persona-confirm", found.id, "danger")
        return Notice(f'Remove "{found.id}"? Sessions that have begun are not affected.', (confirm,))
    await context.roster.remove(event.place, found.id)
    return Notice(f'Removed "{found.id}".')


async def _save_cast(context: Context, event: Invoked) -> Reply:
    await _own(context, event)
    async with session_of(context, event) as (run, _):
        generated = [persona for persona in run.seats.panel if persona.generated]
    if not generated:
        raise UsageError("This session has no generated personas. Start one with `panel=auto`.")
    if not (new := (await context.roster.catalogue(event.place)).admitting(generated)):
        return Notice("These personas are already saved.")
    await context.roster.add(event.place, new, CHOICES)
    return Notice(f"Saved. Use `panel={','.join(persona.id for persona in new)}`.")


COMMANDS: tuple[Command, ...] = (
    Command(
        "personas", _personas, "List, show, add and change personas and panels", "a name, or save", slash=True
    ),
    Command("persona-edit", _edit, opens_form=True),
    Command("panel-edit", _edit, opens_form=True),
    Command("persona-pick", _pick, opens_form=True),
    Command("persona-remove", _remove),
    Command("persona-confirm", _remove),
    Command("persona-save", _save_cast),
)
