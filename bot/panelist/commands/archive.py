"""Searching, exporting and erasing from chat. A person reaches only what they could have read."""

import asyncio
import logging
from dataclasses import replace
from functools import partial
from itertools import groupby

from panelist import limits
from panelist.archive import lookup
from panelist.archive.answers import Answer, answers_in
from panelist.archive.document import exported, later
from panelist.archive.erasure import REMAINS, Erasure
from panelist.archive.formats import Document, one_line, rendered, when
from panelist.archive.record import credit, gist, place_of
from panelist.archive.search import Hit, search_within
from panelist.commands.command import Command, Context
from panelist.errors import PanelistError, UsageError, nearest
from panelist.events import Invoked
from panelist.turns import plain
from panelist.views import Button, File, Notice, Reply
from panelist_storage import listings, lookups, schedules
from panelist_storage.database import StorageError
from panelist_storage.index import Scope
from panelist_storage.rows import OPEN, SessionRow
from panelist_storage.tables import Saved
from panelist_storage.words import words as words_in

log = logging.getLogger(__name__)

_HITS = 6
_READ_BY_PEOPLE = ("html", "md")
"""A thread's report opens with its first session, and goes on to what came later."""
_ANSWER = "answer"
_ME = "me"
_SIBLINGS = 5
_CONFIRMED = "confirmed:"
_SWEPT_LATER = " The last traces leave the archive's file within a day."


async def _search(context: Context, event: Invoked) -> Reply:
    query = plain(event.argument)[: limits.TOPIC_CHARACTERS]
    if not query:
        raise UsageError("Say what to look for, as in: search onboarding checklist")
    scope = Scope(event.place.platform, event.place.space, event.place.channel)
    hits = await search_within(context.store, query, _HITS, scope, partial(_may_read, context, event))
    if not hits:
        return Notice("Nothing that you can read here has those words.")
    return Notice("\n\n".join(_listed(list(own)) for _, own in groupby(hits, lambda hit: hit.session.id)))


def _listed(hits: list[Hit]) -> str:
    row = hits[0].session
    link = f" · [Open the thread]({row.url})" if row.url else ""
    lines = [f"**{one_line(hits[0].topic)}**", f"{row.method} · {when(row.created)} · `{row.id}`{link}"]
    for hit in hits:
        marked = "".join(f"**{one_line(s)}**" if n % 2 else one_line(s) for n, s in enumerate(hit.snippet))
        lines.append(f"- {one_line(hit.byline)}: {marked}")
    return "\n".join(lines)


async def _export(context: Context, event: Invoked) -> Reply:
    exporters = context.exporters
    words = plain(event.argument).lower().split()
    if _ANSWER in words and _ANSWER not in exporters:
        return await _export_answer(
            context, event, " ".join(w for w in words if w not in (_ANSWER, *exporters))
        )
    name = next((word for word in words if word in exporters), "html")
    named = next((word for word in words if word not in exporters), "")
    row = await _session(context, event, named)
    if not (row and await _may_read(context, event, row)):
        if not row and await context.store.run(lookups.ever_held, named):
            raise UsageError("That session has been erased.")
        if not named:
            raise UsageError(
                "There is no session here. Type `!export` in a session's thread, or give its id."
            )
        raise UsageError(
            f'"{named}" is neither a session that you can read nor a format{nearest(named, exporters)}'
        )
    family = await context.store.aside(listings.family, row.id)
    thread = [one for one in family if (one.platform, one.thread) == (row.platform, row.thread)]
    row = thread[0] if name in _READ_BY_PEOPLE and not named else row
    if name == "ideas" and not named:  # The votes are with the session that the ideas came from.
        boards = [one for one in thread if await context.store.run(listings.shared_turns, one.id, (), ())]
        row = boards[-1] if boards else row
    saved = await context.store.aside(lookup.whole, row.id)
    since = {"later": await context.store.aside(later, row)}
    data = await asyncio.to_thread(lambda: rendered(exporters[name], {**_for_the_room(saved), **since}))
    others = [
        Button(_format_name(other), "export", f"{row.id} {other}") for other in exporters if other != name
    ][:10]
    file = File(exporters[name].file_name(row.id), data)
    rest = [one for one in thread if one.id != row.id and not context.finder.asked_about(one)][-_SIBLINGS:]
    others += [Button(f"The {one.method} session", "export", f"{one.id} {name}") for one in rest]
    others += [Button("Only the latest answer", "export", _ANSWER)] * bool(since["later"] and not named)
    more = ", with what came of it later" * bool(since["later"] and name in _READ_BY_PEOPLE)
    text = f"The {row.method} session `{row.id}`{more}, as {_format_name(name)}."
    return Notice(text, tuple(others), (file,))


async def _export_answer(context: Context, event: Invoked, about: str) -> Reply:
    """`about` is an answer's id, or words of it or of its question. Of equal fits, the last is meant."""
    from panelist.archive.report import text_as_html  # Jinja is slow to import.

    latest = await context.finder.row(await context.finder.latest(event.place) or "")
    answers = await context.store.aside(answers_in, latest) if latest else ()
    wanted = {word for word in words_in(about) if len(word) > 3 or not word.isascii()} or set(words_in(about))

    def fit(answer: Answer) -> tuple[bool, int, bool]:
        asked, said = (wanted.intersection(words_in(part)) for part in (answer.topic, answer.text))
        return answer.session == about, len(asked), bool(asked or said)

    if not (chosen := max(answers, key=fit, default=None)):
        raise UsageError("There is no finished answer here. `!export` gives the session so far.")
    page = await asyncio.to_thread(text_as_html, chosen.text)
    others = [one for one in answers if one is not chosen][:_SIBLINGS]
    return Notice(
        "No answer here has those words. " * bool(about and not any(fit(chosen)))
        + f"The answer to “{credit([gist(chosen.topic, 80)])}”, on a page of its own."
        + " Another is still being written." * bool(latest and latest.ended is None)
        + " For another, press its question." * bool(others),
        tuple(Button(gist(one.topic, 60), "export", f"{_ANSWER} {one.session}") for one in others),
        (File(f"panelist-{chosen.session}.html", page.encode()),),
    )


def _format_name(name: str) -> str:
    return {"md": "Markdown", "ideas": "Ideas spreadsheet"}.get(name, name.upper())


def _for_the_room(saved: Saved) -> Document:
    """People vote in private, and the room may be meant not to see the work backstage yet."""
    whole = exported(replace(saved, ballots=[b for b in saved.ballots if b.voter_kind != "person"]))
    return whole | {"backstage": (), "votes": (), "themes": ()} if saved.session.status in OPEN else whole


async def _forget(context: Context, event: Invoked) -> Reply:
    argument = plain(event.argument).lower()
    named = argument.removeprefix(_CONFIRMED)
    row = None if named == _ME else await _session(context, event, "" if named == "session" else named)
    if row and not _may_erase(context, event, row):
        if named:
            raise UsageError(
                "Only its host or an admin can erase a session. `forget me` erases your own words."
            )
        row = None
    if named not in ("", _ME) and not row:
        raise UsageError(
            "There is no such session here. Say `forget me`, `forget session`, or a session's id. "
            "Only the person themselves, or the bot's operator, can erase a person."
        )
    if named and argument.startswith(_CONFIRMED):
        return await _erase(context, event, row)
    choices = {}
    if named in ("", _ME):
        mine = Button("Erase my words", "forget", _CONFIRMED + _ME, "danger")
        choices[mine] = "all that you have written to Panelist, with your name and your votes"
    if row:
        whole = Button("Erase the session", "forget", _CONFIRMED + row.id, "danger")
        choices[whole] = f"the whole of the {row.method} session `{row.id}`, from {when(row.created)}"
    warning = f"This cannot be undone, and stops any open session that cannot do without it. {REMAINS}"
    return Notice(f"Erase {', or '.join(choices.values())}?\n{warning}", tuple(choices))


async def _erase(context: Context, event: Invoked, row: SessionRow | None) -> Reply:
    who = (event.place.platform, event.person.id, plain(event.person.name))
    what = Erasure([row.id]) if row else await context.store.aside(Erasure.of_person, *who)
    scheduled = 0 if row else await context.store.run(schedules.count_owned, *who[:2])
    await context.eraser.erase(what, event.person.id)
    # Whoever restores a backup must erase these again.
    log.info("Erased %s.", f"session {row.id}" if row else f"the words of {event.person.id}")
    try:
        later = "" if await context.eraser.sweep_if_quick() else _SWEPT_LATER
    except StorageError as error:
        log.error("%s", error)
        raise PanelistError(
            "Erased, but traces may be left in the archive's file. Tell its operator."
        ) from error
    if row:
        return Notice(f"Session `{row.id}` is erased.{later}")
    later = f" Your schedules are removed.{later}" if scheduled else later
    if not (count := len(what.sessions)):
        return Notice(later.strip() if scheduled else "The archive holds nothing of yours.")
    return Notice(f"Your words are erased from {count} session{'s' if count > 1 else ''}.{later}")


async def _session(context: Context, event: Invoked, named: str) -> SessionRow | None:
    """The session of this space with that id, or else the thread's, looking past a question about it."""
    place = event.place
    session = named or await context.finder.origin(place) or ""
    row = await context.finder.row(session)
    return row if row and (row.platform, row.space) == (place.platform, place.space) else None


async def _may_read(context: Context, event: Invoked, row: SessionRow) -> bool:
    platform = context.sessions.platform(row.platform)
    elsewhere = row.direct and row.channel != event.place.channel
    return platform.local or (not elsewhere and await platform.can_read(event.person, place_of(row)))


def _may_erase(context: Context, event: Invoked, row: SessionRow) -> bool:
    return event.person.id == row.host_id or (not row.direct and context.is_admin(event.person))


COMMANDS = (
    Command("search", _search, "Find words in past sessions", "the words to find", slash=True),
    Command(
        "export",
        _export,
        "Get the thread, or a session, as a file",
        "html, md, csv, ideas or json, and a session's id; or answer, and words of its question, for one alone",
        slash=True,
    ),
    Command(
        "forget",
        _forget,
        "Erase your words, or a session",
        "me, session, or a session's id",
        slash=True,
        open_to_all=True,
    ),
)
