"""`/panel schedule`: making, listing and changing schedules. Every press checks again who is asking."""

import asyncio
import hashlib
import re
from collections.abc import Mapping, Sequence
from itertools import islice

from panelist import schedules
from panelist.access import refusal
from panelist.archive.record import credit, gist
from panelist.commands.command import Command, Context
from panelist.commands.forms import with_error
from panelist.commands.start import method_choice, read_form
from panelist.errors import UsageError
from panelist.events import Invoked, Start
from panelist.options import split_options
from panelist.schedules import Schedule
from panelist.timetable import read_timetable, read_zone
from panelist.views import Button, Form, Notice, Reply, Text

SHAPE = "WHEN; TIME ZONE; METHOD TOPIC"
_EXAMPLE = "every Monday at 9; Europe/Berlin; brainstorm What should we try this week?"
_NEW = Button("New schedule", "schedule-new", style="primary", opens_form=True)
_LIST = Button("All schedules", "schedule")
_VERBS = {"pause": "pause", "stop": "pause", "resume": "resume"}
_VERBS |= dict.fromkeys(("remove", "delete", "cancel"), "remove")
_PAGE = 10
_ID = re.compile(r"[0-9a-f]{8}")
_UNKNOWN = "There is no such schedule here that you can change. Only its owner or an admin can."


async def _schedule(context: Context, event: Invoked) -> Reply:
    _require_a_server(context, event)
    verb, _, rest = " ".join(event.argument.casefold().split()).partition(" ")
    if verb in ("", "list"):
        return await _list(context, event, int(rest) if rest.isdecimal() and len(rest) < 6 else 1)
    if verb == "new" and not rest:
        return await _form(context, event)
    if verb not in _VERBS:
        return await _from_line(context, event)
    if not _ID.fullmatch(rest.strip("` ")):  # Such as "the Monday one". The list has a button for each.
        return await _list(context, event, 1)
    one, scheduler = await _named(context, event, rest), context.scheduler
    if _VERBS[verb] == "remove":  # Plain words can be misread, so this takes a press.
        button = Button("Remove it", "schedule-remove", one.id, "danger")
        return Notice(f"Remove this schedule?\n{_line(one)}", (button,))
    if _VERBS[verb] == "resume":
        _admit(context, event)
    if not (changed := await (scheduler.pause if _VERBS[verb] == "pause" else scheduler.resume)(one)):
        raise UsageError(_UNKNOWN)
    return Notice(_line(changed), (*_buttons(changed), _LIST))


async def _remove(context: Context, event: Invoked) -> Reply:
    _require_a_server(context, event)
    await context.scheduler.remove(one := await _named(context, event, event.argument))
    return Notice(f"Schedule `{one.id}` is removed.", (_LIST,))


def _require_a_server(context: Context, event: Invoked) -> None:
    if not (context.scheduler.serves(event.place.platform) and event.place.space):
        raise UsageError("Schedules belong to a server or a workspace. Do this in one of its channels.")


def _admit(context: Context, event: Invoked) -> None:
    """The commands are open to all only so that an owner who has lost access can see why, and remove theirs."""
    if refused := context.refusal(event.person, event.place):
        raise UsageError(refused)


# Making one


async def _form(context: Context, event: Invoked) -> Reply:
    _require_a_server(context, event)
    _admit(context, event)
    fields = (
        Text("when", "When", hint="Such as every Monday at 9, weekdays 09:30, or 15 Jan 10:00"),
        Text("zone", "Time zone", await _usual_zone(context, event), "Such as Europe/Berlin, or UTC"),
        method_choice(context, event.place),
        Text("topic", "Topic", long=True),
        Text("options", "Options", hint="Such as panel=artist, skeptic wait=2h", required=False),
    )
    form = Form("Schedule a session", "schedule-new", "", fields, "Schedule")
    if not (answers := event.answers):
        return form
    try:
        start = read_form(context, event, answers)
        return await _make(context, start, answers.texts.get("when", ""), answers.texts.get("zone", ""))
    except UsageError as error:
        otherwise = {"": "when", "file": "topic"}.get(error.field, "options")
        return with_error(form, answers, error, otherwise=otherwise)


async def _from_line(context: Context, event: Invoked) -> Reply:
    _admit(context, event)
    when, _, rest = event.argument.partition(";")
    zone = ""
    if ";" in rest and _first_word(rest) not in context.methods:
        zone, _, rest = rest.partition(";")
    if not rest.strip():
        raise UsageError(f"Write {SHAPE}, as in: schedule {_EXAMPLE}")
    method = context.methods.named(_first_word(rest))
    topic, options = split_options("".join(rest.split(maxsplit=1)[1:]), method.all_options)
    start = Start(event.id, event.place, event.person, method.name, topic, options)
    return await _make(context, start, when, zone.strip() or await _usual_zone(context, event))


def _first_word(text: str) -> str:
    return "".join(text.split(maxsplit=1)[:1]).casefold().rstrip(":,;")


async def _usual_zone(context: Context, event: Invoked) -> str:
    """That of their newest schedule here."""
    every = await context.store.run(schedules.in_space, event.place)
    return next((one.timetable.zone for one in reversed(every) if one.owner.id == event.person.id), "")


async def _make(context: Context, start: Start, when: str, zone: str) -> Notice:
    now, place = context.clock.now(), start.place
    table = read_timetable(when, await asyncio.to_thread(read_zone, zone), now)
    key = hashlib.blake2b(f"{place.channel}/{start.id}".encode(), digest_size=4).hexdigest()
    request = (start.person, start.method, start.topic.strip(), start.options)
    one = await context.scheduler.add(Schedule(key, place, *request, table, now, now, table.start))
    times = [f"- {one.timetable.spelt(moment)}" for moment in islice(one.timetable.times(now), 3)]
    where = "here" if place.direct else "in this thread" if place.thread else "in this channel"
    lines = [
        f"Scheduled {_title(one)}",
        f"It {'repeats' if table.repeats else 'runs only once,'} {where}, and is charged to you. In {table.zone}:",
        *times,
    ]
    return Notice("\n".join(lines), (*_buttons(one), _LIST))


# Listing and changing them


async def _within_reach(context: Context, event: Invoked, every: Sequence[Schedule]) -> list[Schedule]:
    """A person's own and, for an admin, those in the channels and threads that they can read."""
    person, platform = event.person, context.sessions.platform(event.place.platform)
    oversees = context.is_admin(person) and not refusal(context.config.access, person, event.place)
    places = {one.place for one in every if oversees and one.owner.id != person.id and not one.place.direct}
    readable = {place for place in places if await platform.can_read(person, place)}
    return [one for one in every if one.owner.id == person.id or one.place in readable]


async def _named(context: Context, event: Invoked, key: str) -> Schedule:
    every = await context.store.run(schedules.in_space, event.place)
    if not (
        found := await _within_reach(context, event, [one for one in every if one.id == key.strip("` ")])
    ):
        raise UsageError(_UNKNOWN)
    return found[0]


async def _list(context: Context, event: Invoked, page: int) -> Notice:
    place, platform = event.place, context.sessions.platform(event.place.platform)
    every = await _within_reach(context, event, await context.store.run(schedules.in_space, place))
    if not every:
        _admit(context, event)
        return Notice(
            f"You have no schedules here. Press the button, or type: `{platform.slash} schedule {_EXAMPLE}`",
            (_NEW,),
        )
    pages = -(-len(every) // _PAGE)
    page = min(max(page, 1), pages)
    shown = every[(page - 1) * _PAGE : page * _PAGE]
    # An owner who has left a private channel is not told what it is now called.
    places = {one.place for one in shown if not one.place.direct}
    channels = {one.channel for one in places if await platform.can_read(event.person, one)}
    names = await platform.names(place.space, sorted(channels))
    lines = [f"{_line(one)}\n{_whose(one, names)}" for one in shown]
    more = [Button(f"Page {page + 1} of {pages}", "schedule", f"list {page + 1}")] * (page < pages)
    return Notice("\n\n".join(lines), (_NEW, *(button for one in shown for button in _buttons(one)), *more))


def _title(one: Schedule) -> str:
    panel = f", with {gist(one.options['panel'], 60)}" if one.options.get("panel") else ""
    rest = " ".join(f"{name}={text}" for name, text in one.options.items() if name != "panel")
    return (
        f"`{one.id}` **{one.method}**: {credit([gist(one.topic) + panel + f' ({gist(rest)})' * bool(rest)])}"
    )


def _line(one: Schedule) -> str:
    table = one.timetable
    coming = "Next" if table.repeats else "Once"
    state = one.status.capitalize() if one.due is None else f"{coming}: {table.spelt(one.due)}"
    return f"{_title(one)}\n{credit([f'{table.words} ({table.zone}). {state}. {one.note}'.strip()])}"


def _whose(one: Schedule, names: Mapping[str, str]) -> str:
    channel = "a direct message" if one.place.direct else names.get(one.place.channel)
    return credit([f"By {one.owner.name}{f', in {channel}' * bool(channel)}"])


def _buttons(one: Schedule) -> list[Button]:
    missed = one.status == "stopped" and not one.timetable.repeats
    verbs = ["pause" if one.status == "on" else "resume"] * (not missed) + ["remove"]
    return [Button(f"{verb.capitalize()} {one.id}", "schedule", f"{verb} {one.id}") for verb in verbs]


COMMANDS = (
    Command(
        "schedule",
        _schedule,
        "A session once, or on a repeat: every Monday 09:30; Europe/Berlin; brainstorm Risks panel=a,b",
        f"{SHAPE}. Or pause, resume or remove and an id. Or nothing, to list them",
        slash=True,
        open_to_all=True,
    ),
    Command("schedule-new", _form, opens_form=True, open_to_all=True),
    Command("schedule-remove", _remove, open_to_all=True),
)
