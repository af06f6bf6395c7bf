"""Listing personas in chat, and changing a server's own. Every step checks again who is asking."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from panelist.archive.record import gist
from panelist.commands.command import Command, Context, session_of
from panelist.commands.forms import with_error
from panelist.commands.persona_editors import editable, emoji_form, may_edit, offered_tools
from panelist.commands.persona_forms import (
    CHOICES,
    panel_form,
    persona_form,
    read_panel_form,
    read_persona_form,
)
from panelist.commands.persona_notices import GENERATED, shown, shown_for_editing
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist.files.names import slug
from panelist.persona import Panel, Persona
from panelist.personas.catalogue import Catalogue
from panelist.views import Button, Choice, Form, Notice, Reply

_LISTED = 60
_MAKING = re.compile(r"\s*(add|create|draft|make|new)\b", re.IGNORECASE)
_HOW_TO_MAKE = (
    "Press **Draft from a description** to have a persona written, or **New persona** to write it yourself."
)


async def _personas(context: Context, event: Invoked) -> Reply:
    if event.argument.strip().casefold() == "save":
        return await _save_cast(context, event)
    catalogue, own = await context.roster.catalogue(event.place), await context.roster.own(event.place)
    editor = may_edit(context, event)
    # "Make a persona: …" in plain words arrives as this command, and the list has the buttons that do it.
    making = editor and _MAKING.match(event.argument) and not catalogue.is_taken(slug(event.argument))
    if making or not event.argument.strip():
        drafts = await context.roster.shelf.drafts(event, context.clock.now()) if editor else {}
        listing = _listing(catalogue, own, editor, drafts)
        return replace(listing, text=_HOW_TO_MAKE) if making else listing
    key = slug(event.argument)
    found = catalogue.panels[key] if key in catalogue.panels else catalogue.seat([event.argument])[0]
    if editor and found.id in (*own.personas, *own.panels):
        return await _with_buttons(context, event, found)
    return shown(found)


async def _with_buttons(context: Context, event: Invoked, found: Persona | Panel, lead: str = "") -> Notice:
    bundle = await context.roster.shelf.bundle(event.place, found.id) if isinstance(found, Persona) else None
    return shown_for_editing(bundle or found, lead)


def _listing(catalogue: Catalogue, own: Catalogue, editor: bool, drafts: Mapping[str, str]) -> Notice:
    def names(personas: Iterable[Persona]) -> str:
        listed = [f"{p.emoji} {p.id}{GENERATED if p.generated else ''}".strip() for p in personas]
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
        Button("New draft", "persona-words", opens_form=True),
        Button("Draft from a description", "persona-draft", opens_form=True),
        Button("Import", "persona-import", opens_form=True),
        Button("New panel", "panel-edit", opens_form=True),
    ]
    if own.personas or own.panels:
        buttons.append(Button("Edit or remove", "persona-pick", opens_form=True))
    buttons += [Button(f"Draft: {gist(name, 30)}", "persona-show", key) for key, name in drafts.items()]
    return Notice("\n\n".join(parts), tuple(buttons))


def _existing(own: Catalogue, key: str) -> Persona | Panel:
    if found := own.personas.get(key) or own.panels.get(key):
        return found
    raise UsageError(f'"{gist(key)}" has been removed, or was not made here.')


async def _pick(context: Context, event: Invoked) -> Reply:
    own = await editable(context, event)
    if event.answers:
        return await _with_buttons(context, event, _existing(own, event.answers.chosen("which")))
    options = [(key, str(persona.speaker)) for key, persona in own.personas.items()]
    options += [(key, f"Panel: {key}") for key in own.panels]
    if not options:
        raise UsageError("No persona or panel has been made here yet.")
    which = Choice("which", "Which one?", tuple(options))
    return Form("Edit or remove", "persona-pick", "", (which,), "Next")


async def _edit(context: Context, event: Invoked) -> Reply:
    own, catalogue = await editable(context, event), await context.roster.catalogue(event.place)
    # If it was removed while the form was open, what was typed is kept as a new one.
    if event.argument and not event.answers:
        _existing(own, event.argument)
    bundle = await context.roster.shelf.bundle(event.place, event.argument)
    persona, panel = bundle.words if bundle else None, own.panels.get(event.argument)
    of_panel = event.command == "panel-edit"
    tools = offered_tools(context, event)
    form = panel_form(panel, catalogue, own) if of_panel else persona_form(persona, tools)
    if not (answers := event.answers):
        return form
    try:
        made = (
            read_panel_form(answers, panel, catalogue)
            if of_panel
            else read_persona_form(answers, persona, tools, emoji_form(context, event))
        )
        if isinstance(made, Persona) and bundle:
            await context.roster.shelf.save(event.place, replace(bundle, words=made), CHOICES)
        elif isinstance(made, Panel) and panel:
            await context.roster.shelf.save(event.place, made, CHOICES)
        elif made not in (*own.personas.values(), *own.panels.values()):  # A submission can arrive twice.
            if catalogue.is_taken(made.id):
                raise UsageError(f'The name "{made.id}" is taken. Choose another.', "name")
            await context.roster.shelf.add(event.place, [made], CHOICES)
    except UsageError as error:
        return with_error(form, answers, error)
    return await _with_buttons(context, event, made, "Saved. ")


async def _remove(context: Context, event: Invoked) -> Reply:
    own = await editable(context, event)
    found = _existing(own, event.argument)
    if panels := [panel.id for panel in own.panels.values() if found.id in panel.personas]:
        raise UsageError(f'"{found.id}" sits on {", ".join(panels)}. Take it off first.')
    if event.command == "persona-remove":
        confirm = Button("Remove for good", "persona-confirm", found.id, "danger")
        return Notice(f'Remove "{found.id}"? Sessions that have begun are not affected.', (confirm,))
    await context.roster.shelf.remove(event.place, found.id)
    return Notice(f'Removed "{found.id}".')


async def _save_cast(context: Context, event: Invoked) -> Reply:
    await editable(context, event)
    async with session_of(context, event) as (run, _):
        generated = [persona for persona in run.seats.panel if persona.generated]
    if not generated:
        raise UsageError("This session has no generated personas. Start one with `panel=auto`.")
    if not (new := (await context.roster.catalogue(event.place)).admitting(generated)):
        return Notice("These personas are already saved.")
    await context.roster.shelf.add(event.place, new, CHOICES)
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
