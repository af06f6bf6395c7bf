"""The forms for a server's own personas and panels.

Only a persona's words, and tools that the operator offers, can be set from chat. Whatever else a submission
holds is never read, so it cannot name a file, a picture, a provider or a model.
"""

from collections.abc import Sequence
from dataclasses import replace

from panelist import limits
from panelist.errors import UsageError
from panelist.events import Answers
from panelist.files.names import slug
from panelist.persona import Panel, Persona
from panelist.personas.catalogue import Catalogue
from panelist.personas.toml_files import is_emoji
from panelist.turns import plain
from panelist.views import Choice, Form, Text

CHOICES = 100
"""The most that a form can offer, and so the most personas and panels that a server can own."""

_CHARACTERS = {"name": 80, "prompt": 4_000, "emoji": 40, "speciality": 200, "voice": 400, "description": 200}


def persona_form(persona: Persona | None, tools: Sequence[str]) -> Form:
    now = persona or Persona("", "")
    hint = "You ask what happens at 3 a.m. when nobody is around."
    fields = (
        Text("name", "Name", now.name, "Night Nurse"),
        Text("prompt", "Who are they, and how do they think?", now.prompt, hint, long=True),
        Text("emoji", "Emoji", now.emoji, "🌙", required=False),
        Text("speciality", "Speciality", now.speciality, "hospital nights", required=False),
        Text("voice", "Voice", now.voice, "Dry and kind.", required=False),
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
    return Form("Edit persona" if persona else "New persona", "persona-edit", now.id, fields, "Save")


def read_persona_form(answers: Answers, before: Persona | None, tools: Sequence[str]) -> Persona:
    name = _name(answers)
    if not (prompt := _text(answers, "prompt")):
        raise UsageError("Say who they are, in a sentence or two.", "prompt")
    if (emoji := _text(answers, "emoji")) and not is_emoji(emoji):
        raise UsageError("Use one emoji itself, such as 🌙, and not its :name:.", "emoji")
    return replace(
        before or Persona(slug(name), name),
        name=name,
        prompt=prompt,
        emoji=emoji,
        speciality=_text(answers, "speciality"),
        voice=_text(answers, "voice"),
        bundled=False,
        tools=tuple(one for one in tools if one in answers.choices.get("tools", ())),
    )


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


def _text(answers: Answers, field: str) -> str:
    text = plain(answers.texts.get(field, ""))
    if len(text) > _CHARACTERS[field]:
        raise UsageError(f"That is {len(text):,} characters; the limit is {_CHARACTERS[field]:,}.", field)
    return text if field == "prompt" else " ".join(text.split())
