"""A persona, a panel or a draft, as chat shows it."""

from collections.abc import Sequence

from panelist.archive.record import credit
from panelist.persona import Panel, Persona
from panelist.personas.bundle import Bundle
from panelist.personas.shelf import DRAFT, Draft
from panelist.views import Button, Notice

GENERATED = " (generated)"
_DRAFT_CHARACTERS = 1_200


def shown(found: Persona | Panel) -> Notice:
    return Notice(f"{_about(found)}\n\nUse `panel={found.id}`.")


def shown_for_editing(found: Bundle | Persona | Panel, lead: str = "") -> Notice:
    if isinstance(found, Panel):
        edit = Button("Edit", "panel-edit", found.id, opens_form=True)
        return Notice(lead + shown(found).text, (edit, Button("Remove", "persona-remove", found.id)))
    bundle = found if isinstance(found, Bundle) else Bundle.of(found)
    text = f"{lead}{_about(bundle.words)}{_uploads(bundle)}\n\nUse `panel={bundle.words.id}`."
    return Notice(text, buttons(bundle.words.id))


def shown_draft(draft: Draft, left_out: Sequence[str] = ()) -> Notice:
    about = _about(draft.bundle.words)
    if len(about) > _DRAFT_CHARACTERS:
        about = f"{about[:_DRAFT_CHARACTERS]}… (**Edit** shows the rest)"
    text = f"Not saved yet. Only you can see this draft.\n\n{about}{_uploads(draft.bundle)}"
    if left_out:
        text += "\n\nLeft out:\n" + "\n".join(f"- {credit([what])}" for what in left_out)
    return Notice(text, buttons(draft.key))


def buttons(key: str) -> tuple[Button, ...]:
    """For a draft's key, or a saved persona's id."""
    is_draft = key.startswith(DRAFT)
    return (
        *([Button("Save", "persona-keep", key, "primary")] if is_draft else ()),
        Button("Edit", "persona-words" if is_draft else "persona-edit", key, opens_form=True),
        Button("Picture and files", "persona-files", key, opens_form=True),
        Button("Try it", "persona-try", key, opens_form=True),
        Button("Export", "persona-export", key),
        Button("Discard", "persona-discard", key) if is_draft else Button("Remove", "persona-remove", key),
    )


def _about(found: Persona | Panel) -> str:
    if isinstance(found, Panel):
        return f"**{found.id}**: {', '.join(found.personas)}\n{found.description}".strip()
    title = f"{found.emoji} {found.name}".strip()
    tools = f"\nTools: {', '.join(found.tools)}" * bool(found.tools)
    return f"**{title}**{GENERATED * found.generated}\n{found.describe()}{tools}"


def _uploads(bundle: Bundle) -> str:
    files = ", ".join(f"{credit([file.name])} ({file.characters:,} characters)" for file in bundle.files)
    return "\nPicture: uploaded" * bool(bundle.avatar) + f"\nKnowledge: {files}" * bool(files)
