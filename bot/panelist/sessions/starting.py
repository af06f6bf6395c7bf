"""From a request to a running session. All that can be refused is refused here, before any model call."""

import asyncio
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from panelist import limits
from panelist.access import TERMINAL
from panelist.archive.record import Record
from panelist.errors import PlatformError, UsageError
from panelist.events import Start, Upload
from panelist.methods import Method
from panelist.models import Profile, count_tokens
from panelist.models.language import detect_language
from panelist.options import Options, parse_options
from panelist.persona import Persona
from panelist.sessions import following
from panelist.sessions.budget import CapReached
from panelist.sessions.ledger import Ledger, author_of
from panelist.sessions.run import snapshot
from panelist.sessions.uploads import check_length, read_uploads
from panelist.turns import Turn, plain
from panelist_storage import tables
from panelist_storage.rows import SessionRow

if TYPE_CHECKING:
    from panelist.app import Panelist
    from panelist.files.documents import Document

CANNOT_SEE = (
    "This model cannot see pictures, so the panel has only the words. Describe the picture in a reply."
)
_ID_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"
_PROMPT_TOKENS = 250
"""The rules, the persona and the instruction, for the estimate."""


async def start(
    app: "Panelist", event: Start, parent: Record | None = None, *, subject: int | None = None
) -> str:
    """Start a session and give its id. With a `parent`, `subject` is the turn of it to follow up."""
    method = app.registry.method(event.method)
    topic = plain(event.topic)
    check_length(topic, limits.TOPIC_CHARACTERS, "The topic", "topic")
    if parent and subject is None:
        subject = following.subject_of(parent, topic)
    options = parse_options(method.all_options, event.options, small=False)
    documents = await read_uploads(event.uploads)
    quoted = [(said, await _readable(said.uploads)) for said in event.quoted]
    briefs = [(event.person, document.text, document.picture) for document in documents]
    for said, files in quoted:
        briefs += [(said.person, said.text, None)] * bool(said.text.strip())
        briefs += [(said.person, document.text, document.picture) for document in files]
    if not (topic or parent or briefs):
        raise UsageError(
            f'Give a topic, as in: {method.name} "How do we keep new members coming back?"', "topic"
        )
    panel, chair, cast = await _seat(app, event, method, options["panel"], parent)
    if method.check:
        texts = [Turn(0, author_of(person), text, "brief") for person, text, _ in briefs if text]
        texts += (
            [Turn(0, author_of(event.person), parent.text(subject), "brief")] if parent and subject else []
        )
        method.check(Options(**options), texts)
    await _check_open_sessions(app, event)

    chosen = event.model or (parent.row.setup["chosen_model"] if parent else "")
    choice = replace(app.config.default, model=chosen or app.config.default.model)
    profile = await app.models.profile(choice)
    options = parse_options(method.all_options, event.options, small=profile.small)
    sample = "\n".join([topic, *(text[:1000] for _, text, _ in briefs)])
    language = options["language"] or (parent.row.setup["language"] if parent else "")
    personas = [snapshot(persona) for persona in (*panel, chair)]
    place = event.place
    row = SessionRow(
        "".join(secrets.choice(_ID_LETTERS) for _ in range(8)),
        method.name,
        method.version,
        place.platform,
        place.space,
        place.channel,
        place.thread,
        place.direct,
        event.person.id,
        plain(event.person.name),
        app.clock.now(),
        {
            "options": options,
            "panel": [persona.hash for persona in personas[:-1]],
            "chair": personas[-1].hash,
            "cast": cast,
            "seed": options["seed"] or secrets.randbits(63),
            "language": plain(language or await asyncio.to_thread(detect_language, sample)),
            "model": profile.model,
            "chosen_model": chosen,
            "small": profile.small,
            "context": profile.context,
            "estimate": _estimate(
                method, len(panel) or cast, options, profile, [text for _, text, _ in briefs]
            ),
        },
        parent=parent.row.id if parent else None,
        card="" if parent and not method.listed and place.thread else None,
        url=parent.row.url if parent else "",
    )
    try:
        for account in await app.budget.accounts(row):
            account.check(_PROMPT_TOKENS, 0.0)
    except CapReached as cap:
        raise UsageError(f"{cap} It starts afresh at midnight UTC, or the operator can raise it.") from cap

    ledger = Ledger(tables.Saved(row, personas), app.store, app.clock, new=True)
    ledger.add_event(event.id, "start", event.person)
    if parent and (subject is not None or not topic):
        following.carry_topic(ledger, parent, subject)
    else:
        ledger.add_turn("", "topic", author_of(event.person), topic or "The attached material", "backstage")
    if parent:
        following.carry_context(ledger, parent, topic, "" if method.listed else panel[0].id)
    for person, text, picture in briefs:
        number = ledger.add_turn("", "brief", author_of(person), plain(text), "backstage")
        if picture:
            ledger.add_picture(number, picture)
    if ledger.pictures and not profile.vision:
        ledger.announce(CANNOT_SEE)
    return await _launch(app, ledger)


async def _launch(app: "Panelist", ledger: Ledger) -> str:
    async with app.manager.hold(ledger) as run:
        await ledger.commit()
        if ledger.row.card is None:
            try:
                await run.outbox.open(again=False)
            except PlatformError as error:
                for post in ledger.posts:
                    ledger.add_receipt(post.number, "")
                ledger.update(status="failed", reason=str(error), ended=app.clock.now())
                raise
        run.wake()
    return run.id


async def _readable(uploads: Sequence[Upload]) -> "list[Document]":
    """The files of a quoted message. Nobody chose them for the panel, so one it cannot read is left out."""
    documents = []
    for upload in uploads[: limits.FILES]:
        with suppress(UsageError):
            documents += await read_uploads([upload])
    return documents


async def _seat(
    app: "Panelist", event: Start, method: Method, wanted: str, parent: Record | None
) -> tuple[list[Persona], Persona, int]:
    """The panel, the chair, and how many personas are still to be generated."""
    catalogue = await app.roster.catalogue(event.place)
    [chair] = catalogue.seat(["chair"])
    names = [name.strip() for name in wanted.split(",") if name.strip()]
    if [name.casefold() for name in names] == ["auto"]:
        return [], chair, len(catalogue.seat(method.panel))
    # The personas of the session before, as they were: they may have been generated, or changed since.
    before = {persona.id: persona for persona in parent.panel} if parent else {}
    if names and all(name in before and not _behaves(app, name) for name in names):
        panel = [before[name] for name in names]
    else:
        try:
            panel = catalogue.seat(names or method.panel)
        except UsageError as error:
            raise UsageError(str(error), "panel") from error
    if len(panel) < method.min_panel:
        raise UsageError(
            f"{method.name} needs at least {method.min_panel} personas, not {len(panel)}.", "panel"
        )
    if len(panel) > method.max_panel:
        raise UsageError(
            f"{method.name} takes at most {method.max_panel} on its panel, not {len(panel)}.", "panel"
        )
    return panel, chair, 0


def _behaves(app: "Panelist", persona: str) -> bool:
    """Behaviour is code, which no snapshot holds."""
    return persona in app.registry.personas and app.registry.personas[persona].behaviour is not None


async def _check_open_sessions(app: "Panelist", event: Start) -> None:
    place = event.place
    if place.platform == TERMINAL:
        return
    in_space, hosted = await app.store.run(tables.count_open, place.platform, place.space, event.person.id)
    if hosted >= limits.OPEN_SESSIONS_A_PERSON:
        raise UsageError(f"You have {hosted} sessions open, which is the limit. Stop one first.")
    if place.space and in_space >= limits.OPEN_SESSIONS_A_SPACE:
        raise UsageError(f"There are {in_space} sessions open here, which is the limit.")


def _estimate(
    method: Method, size: int, options: dict[str, Any], profile: Profile, briefs: list[str]
) -> dict[str, Any]:
    """Rough: it takes each call to read about two turns and any briefs, and to write one."""
    calls = method.calls(size, Options(**options)) if method.calls else size * options.get("rounds", 1) + 1
    turn = int(options["length"] * 1.4)
    reading = min(_PROMPT_TOKENS + 2 * turn + sum(map(count_tokens, briefs)), profile.context)
    tokens = round(calls * (reading + turn), -2)
    return {"calls": calls, "tokens": tokens, "cost": profile.price(calls * reading, calls * turn)}
