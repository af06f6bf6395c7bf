"""Forms and notices as modals, and what comes back from them. Pure.

A modal carries all that its submission needs, so a form opened before a restart still works after it.
"""

import json
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace

from panelist.platforms.kit.choices import is_cut_short
from panelist.platforms.slack import emoji, layout, richtext
from panelist.platforms.slack.layout import clip, plain
from panelist.platforms.slack.richtext import Json, run
from panelist.views import Attach, Choice, Field, Form, Notice, Pick, Text

CALLBACK = "panelist_form"
START = "start"
"""The core's command for the form that starts a session."""
_CHANNEL_FIELD = "@where"
_CONTINUED = "+"
_INPUT_LENGTH = 3_000
_OPTION = 75
_MOST_BLOCKS = 100
MOST_PICKED = 25
_PICKED = {"channels": "conversations", "people": "users"}
"""Slack's word for each. It has no menu of user groups, so `Directory.with_groups` makes those a `Choice`."""


@dataclass(frozen=True)
class Origin:
    """Where an interaction began, and what its form is for."""

    channel: str
    thread: str = ""
    ephemeral_thread: str = ""
    """Where a private reply goes. Empty for a card in a channel, as its thread may not be open."""
    response_url: str = ""
    home: bool = False
    quoted: str = ""
    """The ts of the message that the shortcut was used on."""
    stacked: bool = False
    """This modal lies on top of a form that has been sent."""
    command: str = ""
    argument: str = ""
    long_values: list[str] = field(default_factory=list)
    """Options' values that are too long for Slack, which the options refer to by position."""

    @classmethod
    def of(cls, view: Json) -> "Origin":
        stored = json.loads(view["private_metadata"])
        if "beside" in stored:  # The name in a modal that 0.1.0 opened.
            stored["ephemeral_thread"] = stored.pop("beside")
        return cls(**stored)

    @classmethod
    def of_button(cls, context: str, channel: str, response_url: str) -> "Origin":
        """Undo `to_context`. An older button has only a thread, in the `channel` where it was pressed."""
        named = context.split("/") if "/" in context else [channel, context, context]
        return cls(named[0], named[1], named[2], response_url)

    def to_context(self) -> str:
        """For a private message's buttons: it may be shown outside the thread that they are about."""
        return f"{self.channel}/{self.thread}/{self.ephemeral_thread}"

    def to_metadata(self) -> str:
        return json.dumps({key: value for key, value in asdict(self).items() if value or key == "channel"})


@dataclass(frozen=True)
class Filled:
    texts: dict[str, str]
    choices: dict[str, tuple[str, ...]]
    files: list[Json]
    where: str
    """The channel chosen on a form that asked for one."""


def form(view: Form, origin: Origin, *, ask_channel: bool = False) -> Json:
    options = [value for f in view.fields if isinstance(f, Choice) for value, _ in f.options]
    long_values = [value for value in dict.fromkeys(options) if clip(value, _OPTION - 1) != value]
    origin = replace(origin, command=view.command, argument=view.argument, long_values=long_values)
    blocks = _fields(view, long_values)
    if clip(view.title, 24) != view.title:
        blocks.insert(0, layout.rich(run(clip(view.title, 500), "bold")))
    if ask_channel:
        kinds = {"include": ["public", "private"]}
        picker = {"type": "conversations_select", "action_id": "value", "filter": kinds}
        blocks.append(
            _input(_CHANNEL_FIELD, "Channel", picker, False, "Leave it empty to work with the panel alone.")
        )
    return _modal(view.title, blocks, origin) | {
        "callback_id": CALLBACK,
        "submit": plain(view.submit, 24),
        "close": plain("Cancel", 24),
    }


def notice(view: Notice, origin: Origin) -> Json:
    blocks = [block for message in layout.notice(view) for block in message["blocks"]]
    if len(blocks) > _MOST_BLOCKS:
        blocks[_MOST_BLOCKS - 5 : -4] = layout.context("The rest is too long to show here.")
    # After an error, the form underneath still holds what was typed.
    back = view.error and origin.stacked
    closing = {"close": plain("Back" if back else "Close", 24), "clear_on_close": not back}
    return _modal("Panelist", blocks, origin) | closing


def waiting(origin: Origin) -> Json:
    return notice(Notice("One moment…"), origin)


def filled(view: Json) -> Filled:
    texts: dict[str, str] = {}
    choices: dict[str, tuple[str, ...]] = {}
    files: list[Json] = []
    where = ""
    long_values = Origin.of(view).long_values
    for name, state in _states(view):
        match state["type"]:
            case "plain_text_input":
                name = name.rstrip(_CONTINUED)
                before, typed = texts.get(name, ""), emoji.spelt_out(state.get("value") or "")
                texts[name] = before + ("\n" if typed and before[-1:].strip() else "") + typed
            case "file_input":
                files += state.get("files") or ()
            case "multi_conversations_select" | "multi_users_select":
                choices[name] = tuple(
                    state.get("selected_conversations") or state.get("selected_users") or ()
                )
            case "conversations_select":
                where = state.get("selected_conversation") or ""
            case _:
                chosen = state.get("selected_options") or [state.get("selected_option")]
                values = [option["value"] for option in chosen if option]
                choices[name] = tuple(v[1:] if v[0] == "=" else long_values[int(v)] for v in values)
    return Filled(texts, choices, files, where)


def _states(view: Json) -> Iterator[tuple[str, Json]]:
    """What each input holds. Slack may leave out one that was not touched, which then holds what it began with."""
    for block in _inputs(view):
        name, element = block["block_id"], block["element"]
        untouched = {
            "type": element["type"],
            "value": element.get("initial_value"),
            "selected_option": element.get("initial_option"),
            "selected_options": element.get("initial_options"),
            "selected_conversations": element.get("initial_conversations"),
            "selected_users": element.get("initial_users"),
        }
        yield name, view["state"]["values"].get(name, {}).get(element["action_id"], untouched)


def _inputs(view: Json) -> list[Json]:
    return [block for block in view["blocks"] if block["type"] == "input"]


def errors(reply: Form | Notice, view: Json) -> dict[str, str]:
    """The reply as errors by block id. Empty if it needs more than marking the submitted form."""
    names = [block["block_id"] for block in _inputs(view)]
    if isinstance(reply, Notice):
        wrong = reply.error and names and not reply.buttons
        found = {_CHANNEL_FIELD if _CHANNEL_FIELD in names else names[0]: reply.text} if wrong else {}
    elif reply.command == Origin.of(view).command and all(f.name in names for f in reply.fields):
        found = {f.name: f.error for f in reply.fields if f.error}
    else:
        found = {}
    return {name: clip(richtext.break_mentions(error), 1_000) for name, error in found.items()}


def _modal(title: str, blocks: list[Json], origin: Origin) -> Json:
    return {
        "type": "modal",
        "title": plain(title, 24),
        "blocks": blocks,
        "private_metadata": origin.to_metadata(),
        "clear_on_close": origin.stacked,
    }


def _fields(whole: Form, long_values: list[str]) -> list[Json]:
    """The inputs and, while the modal has room, each list of long options in full above its first menu."""
    inputs = [list(_field(view, long_values)) for view in whole.fields]
    room = _MOST_BLOCKS - sum(map(len, inputs)) - 2  # The title and the channel picker.
    blocks: list[Json] = []
    listed: list[list[Json]] = []
    for view, drawn in zip(whole.fields, inputs, strict=True):
        labels = _full_labels(view) if isinstance(view, Choice) and is_cut_short(view, whole) else []
        if labels not in listed and len(labels) <= room:
            listed.append(labels)
            blocks += labels
            room -= len(labels)
        blocks += drawn
    return blocks


def _full_labels(view: Choice) -> list[Json]:
    """A menu cuts its options short, and nobody should have to vote on the first few words of an idea."""
    labels = [clip(label, 600) for _, label in view.options[:100]]
    return [layout.rich(run("\n\n".join(labels[at : at + 10]))) for at in range(0, len(labels), 10)]


def _field(view: Field, long_values: list[str]) -> Iterator[Json]:
    error = view.error and f"⚠️ {view.error}"
    match view:
        case Text():
            yield from _text(view, error)
        case Choice() if view.options:
            yield _choice(view, error, long_values)
        case Pick() if view.among in _PICKED:
            yield _pick(view, error)
        case Attach():
            element = {"type": "file_input", "action_id": "value", "max_files": min(view.most, 10)}
            yield _input(view.name, view.label, element, False, error)


def _text(view: Text, error: str) -> Iterator[Json]:
    """A value too long for one box runs on into more."""
    rest, n = view.value, 0
    while rest or not n:
        piece = rest
        if clip(rest, _INPUT_LENGTH) != rest:
            room = len(clip(rest, _INPUT_LENGTH - 500)) - 1
            piece = rest[
                : rest.rfind("\n", room // 2, room) + 1 or rest.rfind(" ", room // 2, room) + 1 or room
            ]
        element: Json = {"type": "plain_text_input", "action_id": _action(piece), "max_length": _INPUT_LENGTH}
        element["multiline"] = view.long or "\n" in piece
        if piece:
            element["initial_value"] = piece
        if n:
            yield _input(view.name + _CONTINUED * n, f"{view.label} (part {n + 1})", element, False, "")
        else:
            yield _input(view.name, view.label, element, view.required, error or view.hint)
        rest, n = rest[len(piece) :], n + 1


def _choice(view: Choice, error: str, long_values: list[str]) -> Json:
    options = {
        value: {
            "text": plain(" ".join(label.split()), _OPTION),
            "value": str(long_values.index(value)) if value in long_values else f"={value}",
        }
        for value, label in view.options[:100]
    }
    element: Json = {"action_id": _action(repr(view.value)), "options": list(options.values())}
    initial = [options[value] for value in view.value if value in options]
    if view.most > 1:
        element |= {"type": "multi_static_select", "max_selected_items": view.most}
        element |= {"initial_options": initial} if initial else {}
    else:
        element["type"] = "static_select"
        element |= {"initial_option": initial[0]} if initial else {}
    return _input(view.name, view.label, element, view.required, error)


def _pick(view: Pick, error: str) -> Json:
    kind = _PICKED[view.among]
    element: Json = {"type": f"multi_{kind}_select", "action_id": _action(repr(view.value))}
    element["max_selected_items"] = MOST_PICKED
    if view.value:
        element[f"initial_{kind}"] = list(view.value[:MOST_PICKED])
    if view.among == "channels":
        element["filter"] = {"include": ["public", "private"]}
    return _input(view.name, view.label, element, False, error)


def _input(name: str, label: str, element: Json, required: bool, hint: str) -> Json:
    block = {"type": "input", "block_id": name, "label": plain(label, 2_000), "element": element}
    return block | {"optional": not required} | ({"hint": plain(hint, 2_000)} if hint.strip() else {})


def _action(initial: str) -> str:
    """Across an update, Slack keeps what an input holds and ignores its initial value, unless its id changes."""
    return f"value:{zlib.crc32(initial.encode(errors='replace'))}"
