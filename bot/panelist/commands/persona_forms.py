"""The forms for a server's own personas and panels.

A form sets a persona's words, and tools that the operator offers. Whatever else a submission holds is never
read, so it cannot name a file, an address, a provider or a model.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from panelist import limits
from panelist.errors import UsageError
from panelist.events import Answers
from panelist.files.names import slug
from panelist.persona import Panel, Persona
from panelist.personas.bundle import NAME_CHARACTERS
from panelist.personas.catalogue import Catalogue
from panelist.personas.toml_files import is_emoji
from panelist.turns import plain
from panelist.views import Choice, Form, Text

CHOICES = 100
"""The most that a form can offer, and so the most personas and panels that a server can own."""

_CHARACTERS = {
    "name": NAME_CHARACTERS,
    "emoji": 110,
    "speciality": 200,
    "voice": 400,
    "description": 200,
    **dict.fromkeys(("prompt", "biography", "traits", "examples"), 4_000),
}
_IMPORTED = {
    "biography": "Background",
    "traits": "Traits, one a line",
    "examples": "Sample lines, one a line",
}
"""Offered only to a persona that has them, so that the usual form fits one page on Discord."""


def persona_form(persona: Persona | None, tools: Sequence[str]) -> Form:
    now = persona or Persona("", "")
    hint = "You ask what happens at 3 a.m. when nobody is around."
    fields = (
        Text("name", "Name", now.name, "Night Nurse"),
        Text(
            "prompt",
            "Who are they, and how do they think?",
            now.prompt,
            hint,
            required=not _has_more(now),
            long=True,
        ),
        Text("emoji", "Emoji", now.emoji, "🌙", required=False),
        Text("speciality", "Speciality", now.speciality, "hospital nights", required=False),
        Text("voice", "Voice", now.voice, "Dry and kind.", required=False),
        *(
            Text(field, label, _written(now, field), required=False, long=True)
            for field, label in _IMPORTED.items()
            if getattr(now, field)
        ),
        *(
            [
                Choice(
                    "tools",
                    "Tools",
                    tuple((one, one) for one in tools),
                    now.tools,
                    most=len(tools),
                    required=False,
                )
            ]
            if tools
            else ()
        ),
    )
    return Form("Edit persona" if now.name else "New persona", "persona-edit", now.id, fields, "Save")


def _has_more(persona: Persona) -> bool:
    """One that was imported may say who it is without a prompt."""
    return bool(persona.biography or (persona.speciality and not persona.prompt))


def _written(persona: Persona, field: str) -> str:
    value = getattr(persona, field)
    return value if isinstance(value, str) else "\n".join(value)


def read_persona_form(
    answers: Answers, before: Persona | None, tools: Sequence[str], emoji_form: str = ""
) -> Persona:
    """A field that comes back as it was shown is left alone, since an imported one may be over a form's limit."""
    name = _name(answers)
    now = before or Persona(slug(name), name)
    changes: dict[str, Any] = {}
    for field in ("prompt", "emoji", "speciality", "voice", *(one for one in _IMPORTED if getattr(now, one))):
        if answers.texts.get(field, "").split() != _written(now, field).split() or field == "prompt":
            text = _text(answers, field, len(_written(now, field)))
            lines = tuple(filter(None, map(str.strip, text.split("\n"))))
            changes[field] = lines if field in ("traits", "examples") else text
    chosen = tuple(one for one in tools if one in answers.choices.get("tools", ()))
    persona = replace(now, name=name, bundled=False, tools=chosen, **changes)
    if not (persona.prompt or (_has_more(now) and _has_more(persona))):
        raise UsageError("Say who they are, in a sentence or two.", "prompt")
    if len(persona.describe()) > limits.MESSAGE_CHARACTERS:
        raise UsageError(f"That makes over {limits.MESSAGE_CHARACTERS:,} characters in all.", "prompt")
    if persona.emoji and not is_emoji(persona.emoji, emoji_form):
        other = f"or one of this server's as `{emoji_form}`" if emoji_form else "and not its :name:"
        raise UsageError(f"Use one emoji itself, such as 🌙, {other}.", "emoji")
    return persona


def panel_form(panel: Panel | None, catalogue: Catalogue, own: Catalogue) -> Form:
    now = panel or Panel("", ())
    seated = tuple(key for key in now.personas if key in catalogue.personas)
    offered = list(dict.fromkeys([*seated, *own.personas, *catalogue.personas]))[:CHOICES]
    options = tuple((key, str(catalogue.personas[key].speaker)) for key in offered)
    fields = (
        *(() if panel else (Text("name", "Name", hint="launch-review"),)),
        Choice("personas", "Personas", options, seated, most=min(limits.PANEL, len(options))),
        Text("description", "What is it for?", now.description, required=False),
    )
    return Form("Edit panel" if panel else "New panel", "panel-edit", now.id, fields, "Save")


def read_panel_form(answers: Answers, before: Panel | None, catalogue: Catalogue) -> Panel:
    key = before.id if before else slug(_name(answers))
    chosen = tuple(dict.fromkeys(answers.choices.get("personas", ())))
    if not 0 < len(chosen) <= limits.PANEL:
        raise UsageError(f"Choose 1 to {limits.PANEL} personas.", "personas")
    if not catalogue.personas.keys() >= set(chosen):
        raise UsageError("One of those personas has been removed. Choose again.", "personas")
    return Panel(key, chosen, _text(answers, "description"))


def _name(answers: Answers) -> str:
    if not slug(name := _text(answers, "name")):
        raise UsageError("Give a name with a letter or a digit in it.", "name")
    return name


def _text(answers: Answers, field: str, at_least: int = 0) -> str:
    text, most = plain(answers.texts.get(field, "")), max(_CHARACTERS[field], at_least)
    if len(text) > most:
        raise UsageError(f"That is {len(text):,} characters; the limit is {most:,}.", field)
    return text if field in ("prompt", *_IMPORTED) else " ".join(text.split())
