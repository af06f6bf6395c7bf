"""Asking for a method's action: by its button, by its form, or by typing it."""

import re
from collections.abc import Mapping
from typing import Any

from panelist import limits
from panelist.actions import Action, Argument, Takes
from panelist.archive.record import Record, gist
from panelist.commands.command import Command, Context, require_host, session_of
from panelist.commands.entries import enter_openly
from panelist.commands.forms import filled, with_error
from panelist.commands.items import items_field, named_items
from panelist.errors import UsageError
from panelist.events import Invoked
from panelist.sessions.actions import request_action
from panelist.sessions.render import ACTION_COMMAND, action_buttons, open_wait
from panelist.sessions.transcript import author_of
from panelist.sessions.uploads import check_length
from panelist.state import Status
from panelist.views import Choice, Field, Form, Heard, Notice, Reply, Text

_BY_BUTTON = "That was not added. This round is private, so send it with a button."
_PATIENCE_SECONDS = 120
"""How long a press waits for a private answer. After that, it is sent as an alert."""


async def do_action(context: Context, event: Invoked) -> Reply:
    """The argument is `SESSION:NAME`, and then whatever was typed after the name."""
    async with session_of(context, event) as (run, rest):
        state, (name, _, typed) = run.state, rest.partition(" ")
        if not (action := context.methods.actions(state.row.method).get(name)):
            raise UsageError(f'The {state.row.method} method has no action "{name}".')
        if action.who == "host":
            require_host(context, run, event.person, f"use `!{name}`")
        texts = filled(event.answers) if event.answers else {}
        if rounds := [wait for wait in state.waits if wait.many and wait.entry_kind == name]:
            if not (rounds[1:] or action.arguments[1:]):
                return await enter_openly(context, run, event, rounds[0], typed or "\n".join(texts.values()))
            # Its line is more than the words, or could be for either round.
            buttons = tuple(filter(None, (open_wait(state, wait).answer for wait in rounds)))
            return Notice(_BY_BUTTON, buttons, public=event.typed)
        await run.links.sync()
        if not (event.answers or typed) and any(argument.required for argument in action.arguments):
            return _form(state.record, action)
        if action.private and action.button and event.typed and not (typed or state.row.direct):
            return Notice("Press for a private answer.", tuple(action_buttons(run.id, [action])), public=True)
        try:
            given = _values(state.record, action, texts if event.answers else _split(action, typed))
            if not state.note_event(event.id, "action", event.person):
                return None
            request = request_action(state, action, author_of(event.person), given, event)
        except UsageError as error:
            if event.answers and action.arguments:
                return with_error(_form(state.record, action), event.answers, error)
            raise UsageError(f"{error} Use: `{f'!{name} {action.usage}'.strip()}`") from None
        run.wake()
        if state.record.status is Status.PAUSED:
            return Notice(
                "The session is paused. This is kept, and will be done when it resumes.", public=True
            )
        if not request.private:
            return Heard()
        answer = await run.answer_to(request, _PATIENCE_SECONDS)
        if answer is None:
            return Notice("That is kept. Its answer will come as a direct message.")
        return Notice(answer) if answer else Heard()


def _split(action: Action, typed: str) -> dict[str, str]:
    """Each argument's share of a typed line, in order. An optional one that does not fit is passed over."""
    texts, rest = {}, typed.strip()
    for argument in action.arguments:
        # Where more may follow, neither "more 3 cheap ones" nor "mix #1 #2 3 ways" means #3.
        last, marked = argument is action.arguments[-1], rest.startswith("#")
        bare = r"|\d+(?![^\s,])" if last or (argument.required and not marked) else "" if marked else r"|\d+$"
        number = rf"#\s?\d+{bare}"
        patterns = {
            Takes.ITEM: number,
            Takes.ITEMS: rf"(?:(?:{number})(?:[\s,+&]|and\b)*)+",
            Takes.VALUE: r"\S+",
        }
        found = re.match(patterns.get(argument.takes, ".+"), rest, re.DOTALL)
        if found and (argument.required or last or _parses(argument, found[0])):
            texts[argument.name], rest = found[0], rest[found.end() :].lstrip(" \n,:")
    if rest and all(argument.name in texts for argument in action.arguments if argument.required):
        raise UsageError(f'"{gist(rest, 40)}" is not something that this takes.')
    return texts


def _parses(argument: Argument, word: str) -> bool:
    try:
        argument.option.parse(word)
    except UsageError:
        return False
    return True


def _values(record: Record, action: Action, texts: Mapping[str, str]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for argument in action.arguments:
        name, text = argument.name, texts.get(argument.name, "").strip()
        check_length(text, limits.MESSAGE_CHARACTERS, "That", name)
        if text and argument.takes in (Takes.ITEM, Takes.ITEMS):
            given[name] = named_items(record, text, name, only_one=argument.takes is Takes.ITEM)
        elif text:
            given[name] = argument.option.parse(text)
        elif argument.required:
            raise UsageError(f"{argument.label.rstrip('?')} is missing.", name)
    return given


def _form(record: Record, action: Action) -> Form:
    def field(argument: Argument) -> Field:
        name, label, required = argument.name, argument.label, argument.required
        choices = ("yes", "no") if isinstance(argument.option.default, bool) else argument.option.choices
        if choices:
            return Choice(name, label, tuple(zip(choices, choices, strict=True)), required=required)
        if argument.takes not in (Takes.ITEM, Takes.ITEMS):
            return Text(name, label, required=required, long=argument.takes is Takes.WORDS)
        return items_field(record, name, label, many=argument.takes is Takes.ITEMS, required=required)

    address = f"{record.row.id}:{action.name}"
    return Form(
        action.button or action.name.capitalize(),
        ACTION_COMMAND,
        address,
        tuple(map(field, action.arguments)),
    )


COMMANDS = (Command(ACTION_COMMAND, do_action, opens_form=True),)
