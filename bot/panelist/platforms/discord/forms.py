"""Forms as modals, and submitted modals as answers. No I/O.

A select holds 25 options and a text box 4,000 characters, so one field may take several controls. A modal
holds five controls, so one form may take several pages. A control's id names its field: a submission makes
sense without the form, even to a process that never showed it.
"""

import re
import textwrap
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import discord
from discord.utils import escape_markdown

from panelist.platforms.kit import Payload, Verb, one_line
from panelist.platforms.kit.choices import is_cut_short
from panelist.views import Attach, Choice, Field, Form, Pick, Text

_CONTROLS, _OPTIONS, _TEXT = 5, 25, 4000
_FILLED = 3500
_PARAGRAPH = "p"
"""In the id of a box that begins a paragraph."""
_READING = 4000
"""A message's text displays hold so many characters in all. A modal's are taken to hold no more."""
_Label = discord.ui.Label[discord.ui.Modal]
_CHANNELS = [discord.ChannelType[name] for name in ("text", "news", "forum", "voice", "stage_voice")]
"""A thread goes by its channel's settings."""

Filled = dict[str, Any]
"""What was entered, by control id: a text, or a list of values or of attachments."""


@dataclass(frozen=True)
class FormProgress:
    """A form that someone has yet to finish."""

    form: Form
    remaining: tuple[int, ...]
    """The pages still to show, numbered from 1."""
    entered: Filled
    """What each control holds: the form's own value, until its page is submitted."""
    started: bool = False

    @classmethod
    def of(cls, form: Form, *, every_page: bool = False) -> "FormProgress":
        """A form with errors shows only the pages that have one, or that ask for files, which are not kept."""
        controls = [(field, control) for field in form.fields for control in _controls(field)]
        every_page = every_page or not any(field.error for field, _ in controls)
        pages = {
            n // _CONTROLS + 1
            for n, (field, _) in enumerate(controls)
            if every_page or field.error or isinstance(field, Attach)
        }
        return cls(form, tuple(sorted(pages)) or (1,), dict(_initial(control) for _, control in controls))

    def after(self, page: int, entered: Filled) -> "FormProgress":
        remaining = tuple(other for other in self.remaining if other != page)
        return replace(self, remaining=remaining, entered=self.entered | entered, started=True)


def modal(form: Form, page: int = 1) -> discord.ui.Modal:
    controls = [(field, control) for field in form.fields for control in _controls(field)]
    pages = -(-len(controls) // _CONTROLS)
    counter = f" ({page}/{pages})" if pages > 1 else ""
    drawn = discord.ui.Modal(
        title=(one_line(form.title, 45 - len(counter)) or "Panelist") + counter,
        custom_id=str(Payload(Verb.SUBMIT, form.command, form.argument, f"{page}/{pages}")),
    )
    shown = controls[(page - 1) * _CONTROLS : page * _CONTROLS]
    listings = _listings(form, shown)
    for n, (_, control) in enumerate(shown):
        if n in listings:
            drawn.add_item(discord.ui.TextDisplay(listings[n]))
        drawn.add_item(control)
    drawn.stop()
    return drawn


def _listings(form: Form, shown: Sequence[tuple[Field, _Label]]) -> dict[int, str]:
    """Long options written out, by the position of their select, while the page has components to spare."""
    lists: dict[int, list[str]] = {}
    for n, (field, label) in enumerate(shown):
        select = label.component
        if isinstance(field, Choice) and isinstance(select, discord.ui.Select) and is_cut_short(field, form):
            texts = dict(field.options)
            options = [texts[option.value[1:]] for option in select.options]
            if options not in lists.values() and len(shown) + len(lists) < _CONTROLS:
                lists[n] = options

    def written(limit: int) -> dict[int, str]:
        return {
            n: "\n\n".join(escape_markdown(one_line(text, limit)) for text in options)
            for n, options in lists.items()
        }

    # The longest options give way first, and only as far as they must.
    too_long = bisect(range(_READING), _READING, key=lambda limit: sum(map(len, written(limit).values())))
    return written(too_long - 1)


def errors(form: Form) -> list[str]:
    wrong = [field for field in form.fields if field.error]
    return [f"**{field.label}**: {field.error}" if form.fields[1:] else field.error for field in wrong]


def _controls(field: Field) -> Iterator[_Label]:
    match field:
        case Text():
            yield from _boxes(field)
        case Choice():
            yield from _selects(field)
        case Pick():
            yield _labelled(field, _picker(field))
        case Attach():
            upload: discord.ui.FileUpload[Any] = discord.ui.FileUpload(
                custom_id=f"0|{field.name}", required=False, min_values=0, max_values=min(field.most, 10)
            )
            yield _labelled(field, upload)


def _picker(field: Pick) -> discord.ui.Item[Any]:
    kind = discord.SelectDefaultValueType[
        {"channels": "channel", "roles": "role", "people": "user"}[field.among]
    ]
    # As strings, which Discord's schema asks for.
    ids: list[Any] = [one for one in field.value if one.isdecimal()][:_OPTIONS]
    shape: dict[str, Any] = {
        "custom_id": f"0|{field.name}",
        "required": False,
        "min_values": 0,
        "max_values": _OPTIONS,
        "default_values": [discord.SelectDefaultValue(id=one, type=kind) for one in ids],
    }
    if field.among == "channels":
        return discord.ui.ChannelSelect(channel_types=_CHANNELS, **shape)
    return discord.ui.RoleSelect(**shape) if field.among == "roles" else discord.ui.UserSelect(**shape)


def _initial(label: _Label) -> tuple[str, Any]:
    """A control's id, and what it would submit if left alone."""
    control: Any = label.component
    if isinstance(control, discord.ui.TextInput):
        return control.custom_id, control.default or ""
    if picked := getattr(control, "default_values", None):
        return control.custom_id, [str(one.id) for one in picked]
    return control.custom_id, [
        option.value[1:] for option in getattr(control, "options", ()) if option.default
    ]


def _boxes(field: Text) -> Iterator[_Label]:
    for n, (mark, piece) in enumerate(_pieces(field.value)):
        box: discord.ui.TextInput[Any] = discord.ui.TextInput(
            custom_id=f"{n}{mark}|{field.name}",
            style=discord.TextStyle.long if field.long or "\n" in piece else discord.TextStyle.short,
            default=piece or None,
            placeholder=one_line(field.hint, 100) or None,
            required=field.required and n == 0,
        )
        yield _labelled(field, box, f" (part {n + 1})" if n else "")


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Each box's mark and text. A box ends with a paragraph where it can, and so leaves room to write in."""
    mark = ""
    while len(text) > _FILLED:
        breaks = [found.start() for found in re.finditer(r"(?<=\S)\n\n(?=\S)", text[:_FILLED])]
        cut = breaks[-1] if breaks and breaks[-1] > _FILLED // 2 else 0
        if not cut and len(text) <= _TEXT:
            break
        yield mark, text[: cut or _FILLED]
        mark, text = (_PARAGRAPH, text[cut + 2 :]) if cut else ("", text[_FILLED:])
    yield mark, text


def _selects(field: Choice) -> Iterator[_Label]:
    lists = -(-len(field.options) // _OPTIONS)
    several = lists > 1
    for n, start in enumerate(range(0, len(field.options), _OPTIONS)):
        options = field.options[start : start + _OPTIONS]
        most = min(field.most, len(options))
        ticked = [value for value, _ in options if value in field.value][:most]
        required = field.required and not several
        select: discord.ui.Select[Any] = discord.ui.Select(
            custom_id=f"{n}|{field.name}",
            options=[_option(value, text, ticked=value in ticked) for value, text in options],
            placeholder=f"{one_line(options[0][1], 20)} to {one_line(options[-1][1], 20)}"
            if several
            else None,
            required=required,
            min_values=int(required),
            max_values=most,
        )
        if several:
            note = f"At most {field.most} from the {lists} lists together"
            yield _labelled(field, select, f" (list {n + 1} of {lists})", note)
        else:
            yield _labelled(field, select)


def _option(value: str, text: str, *, ticked: bool) -> discord.SelectOption:
    """A modal hides the thread, so a long option runs on into a second line."""
    first, *rest = textwrap.wrap(text, 100, break_on_hyphens=False) or ["…"]
    # Discord refuses an empty value, so each has a prefix.
    return discord.SelectOption(
        label=first, description=one_line(" ".join(rest), 100) or None, value=f"={value}", default=ticked
    )


def _labelled(field: Field, control: discord.ui.Item[Any], suffix: str = "", note: str = "") -> _Label:
    text = one_line(field.label, 45 - len(suffix))
    note = f"⚠ {field.error}" if field.error else field.label if text.endswith("…") else note
    return discord.ui.Label(text=text + suffix, description=one_line(note, 100) or None, component=control)


def filled(data: Mapping[str, Any]) -> Filled:
    """Read a submitted modal."""
    attachments = data.get("resolved", {}).get("attachments", {})
    found: Filled = {}
    for control in (row["component"] for row in data["components"] if "component" in row):
        values = control.get("values") or ()
        if control["type"] == discord.ComponentType.text_input.value:
            found[control["custom_id"]] = control.get("value") or ""
        elif control["type"] == discord.ComponentType.file_upload.value:
            found[control["custom_id"]] = [attachments[value] for value in values]
        elif control["type"] == discord.ComponentType.string_select.value:
            found[control["custom_id"]] = [value[1:] for value in values]
        else:
            found[control["custom_id"]] = list(values)
    return found


def by_field(entered: Filled) -> tuple[dict[str, str], dict[str, tuple[str, ...]], Sequence[Any]]:
    """The texts, choices and attachments, with each field's controls put together again."""
    texts: dict[str, str] = {}
    choices: dict[str, tuple[str, ...]] = {}
    attachments = []
    for control, value in entered.items():
        box, _, name = control.partition("|")
        if isinstance(value, str):
            before = texts.get(name, "")
            texts[name] = before + "\n\n" * bool(box.endswith(_PARAGRAPH) and before and value) + value
        elif value and isinstance(value[0], str):
            choices[name] = (*choices.get(name, ()), *value)
        else:
            attachments += value
    return texts, choices, attachments
