"""`/panel settings`: an admin's own limits and defaults. Every press and submission checks again who is asking."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from panelist.access import refusal
from panelist.archive.formats import when
from panelist.archive.record import credit
from panelist.commands.command import Command, Context
from panelist.commands.forms import with_error
from panelist.commands.setting_forms import (
    LABELS,
    PAGES,
    PICKS,
    TITLES,
    ceiling,
    field_for,
    read_field,
    spelt,
)
from panelist.commands.start import START_BUTTON
from panelist.config import Cap
from panelist.errors import PanelistError, UsageError
from panelist.events import Invoked, Joined, Place
from panelist.preferences import Preferences
from panelist.spaces import Change
from panelist.views import Button, Form, Notice, Reply

_SHOWN_CHANGES = 15
_STALE = "These changed while your form was open, so nothing was saved. This is how they stand now."
_BY_BUTTON = "Nothing has changed yet: settings are changed with the buttons below.\n"
_UNPRICED = "⚠ This model's price is not known, so dollars alone limit nothing. Add tokens to: {budgets}.\n"
_WELCOME = """Thanks for adding Panelist. It convenes a panel of AI personas, whom your people can join in a thread.
To try it, mention it in a channel: “brainstorm what we should do for our next event”.
`{slash} settings` limits where it works and what it spends."""


async def welcome(context: Context, event: Joined) -> Reply:
    if not await context.spaces.first_meeting(event.place):
        return None
    text = _WELCOME.format(slash=context.sessions.platform(event.place.platform).slash)
    return Notice(text, (START_BUTTON, Button("Settings", "settings")), public=True)


def require_admin(context: Context, event: Invoked) -> None:
    """Only the operator's rules apply, so that no admin can lock themselves out."""
    if context.sessions.platform(event.place.platform).local:
        raise UsageError(
            "That is for a Discord server or a Slack workspace. Here the settings are in config.toml."
        )
    if refused := refusal(context.config.access, event.person, event.place):
        raise UsageError(refused)
    if not event.place.space or event.place.direct:
        raise UsageError("Do this in a channel of the server or workspace.")
    if not context.is_admin(event.person):
        raise UsageError(
            "Only an admin can do that, so ask one. Moderators can stop sessions and remove entries."
        )


async def _settings(context: Context, event: Invoked) -> Reply:
    require_admin(context, event)
    wanted = event.argument.strip().casefold()
    if wanted == "history":
        return await _history(context, event.place)
    scope = "channel" if wanted == "channel" and event.place.channel else "server"
    return await _shown(context, event.place, scope, _BY_BUTTON * event.typed)


async def _edit(context: Context, event: Invoked) -> Reply:
    """The argument is a page, and for a channel's its id."""
    require_admin(context, event)
    address, _, opened_on = event.argument.partition("@")
    page, _, channel = address.partition(" ")
    if page not in TITLES or channel not in ("", event.place.channel):
        raise UsageError("That form is out of date. Open the settings again.")
    place, scope = event.place, "channel" if channel else "server"
    now: Preferences = getattr(context.spaces.rules(place), scope)
    picks = context.sessions.platform(place.platform).picks
    fields = tuple(
        field_for(name, now, context.config, context.methods, picks=picks) for name in PAGES[scope][page]
    )
    version = f"{zlib.crc32(repr([getattr(now, field.name) for field in fields]).encode()):x}"
    form = Form(TITLES[page], "settings-edit", f"{address}@{version}", fields, "Save")
    if not (answers := event.answers):
        return form
    if opened_on not in ("", version):  # Saving would undo the other change without anyone having seen it.
        return replace(form, fields=(replace(fields[0], error=_STALE), *fields[1:]))
    catalogue = await context.roster.catalogue(place)
    try:
        given = {field.name: read_field(field, answers, context.config, catalogue) for field in fields}
    except UsageError as error:
        return with_error(form, answers, error)
    if changed := [name for name, value in given.items() if value != getattr(now, name)]:
        change = Change(context.clock.now(), event.person.id, channel, replace(now, **given), changed)
        await context.spaces.change(place, change)
    lead = "Saved. " if changed else "Nothing changed. "
    caps = {LABELS[name]: cap for name, cap in given.items() if isinstance(cap, Cap)}
    if in_dollars := [label for label, cap in caps.items() if cap.dollars and not cap.tokens]:
        with suppress(PanelistError):
            if (await context.models.profile(context.config.default)).input_price is None:
                lead += _UNPRICED.format(budgets="; ".join(in_dollars))
    return await _shown(context, place, scope, lead)


async def _shown(context: Context, place: Place, scope: str, lead: str = "") -> Notice:
    now: Preferences = getattr(context.spaces.rules(place), scope)
    names = await _names(context, place, [now])
    lines = [f"{lead}**Settings for {'this channel' if scope == 'channel' else 'the whole server'}**"]
    for page, fields in PAGES[scope].items():
        own = [
            _line(now, name, names) for name in fields if getattr(now, name) != getattr(Preferences(), name)
        ]
        usual = "as for the server" if scope == "channel" else _usual(context, page)
        lines += [f"- {line}" for line in own or [f"{TITLES[page]}: {usual}"]]
    channel = place.channel if scope == "channel" else ""
    buttons = [
        Button(title, "settings-edit", f"{page} {channel}".strip(), opens_form=True)
        for page, title in TITLES.items()
    ]
    other = Button("Whole server", "settings") if channel else Button("This channel", "settings", "channel")
    return Notice("\n".join(lines), (*buttons, other, Button("History", "settings", "history")))


async def _history(context: Context, place: Place) -> Notice:
    changes = (await context.spaces.history(place))[:_SHOWN_CHANGES]
    named = [one for change in changes for one in (change.by, change.channel)]
    names = await _names(context, place, [change.values for change in changes], named)
    lines = [
        f"- {when(one.when)}, {names[one.by]}{f' in {names[one.channel]}' if one.channel else ''}. "
        + "; ".join(_line(one.values, name, names) for name in one.names)
        for one in changes
    ]
    return Notice("\n".join(lines) or "No setting has been changed here.")


def _usual(context: Context, page: str) -> str:
    if page == "budgets":
        day = spelt(ceiling(context.config, "day"))
        return f"the operator's, {day} a day" if day else "none"
    usual = {"access": "everyone, in every channel", "moderators": "none named"}
    return usual.get(page) or f"a {context.methods.in_role('default')}"


def _line(values: Preferences, name: str, names: Mapping[str, str]) -> str:
    value = getattr(values, name)
    if name in PICKS:
        text = ", ".join(names[one] for one in value)
    else:
        text = spelt(value) if isinstance(value, Cap) else "off" if value is True else credit([value or ""])
    return f"{LABELS[name]}: {text or 'not set'}"


async def _names(
    context: Context, place: Place, values: Iterable[Preferences], more: Sequence[str] = ()
) -> dict[str, str]:
    picked = (one for each in values for name in PICKS for one in getattr(each, name))
    ids = list(dict.fromkeys(filter(None, (*picked, *more))))
    found = await context.sessions.platform(place.platform).names(place.space, ids)
    return {one: credit([found.get(one, one)]) for one in ids}


COMMANDS = (
    Command(
        "settings",
        _settings,
        "For admins: where it works, who may use it, moderators, defaults and budgets",
        slash=True,
        open_to_all=True,
    ),
    Command("settings-edit", _edit, opens_form=True, open_to_all=True),
)
