"""From a request to a running session. All that can be refused is refused here, before any model call."""

import asyncio
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from panelist import limits
from panelist.archive.record import TOPIC, Record
from panelist.errors import PlatformError, UsageError
from panelist.events import Start
from panelist.methods import Method
from panelist.models import Profile, count_tokens
from panelist.models.language import detect_language
from panelist.options import CONSTRAINTS, Options, parse_options
from panelist.output import Opened
from panelist.persona import Persona
from panelist.personas.roster import Roster
from panelist.sessions.budget import AFRESH, CapReached, covers
from panelist.sessions.constraints import add_constraints, listed, read_constraints
from panelist.sessions.finder import Finder
from panelist.sessions.follow_ups import Subject, carry_context, carry_topic, read_post, subject_of
from panelist.sessions.links import Source, read_thread
from panelist.sessions.manager import Manager
from panelist.sessions.material import Material, Piece
from panelist.sessions.memory import remembered, remind
from panelist.sessions.pages import add_pages, unread
from panelist.sessions.run import Services
from panelist.sessions.state import persona_row
from panelist.sessions.transcript import author_of
from panelist.sessions.uploads import CANNOT_SEE, check_length
from panelist.spaces import Spaces
from panelist.state import Estimate, Kind, Setup
from panelist.turns import Turn, cleaned, is_aside, plain
from panelist.web.addresses import find_links
from panelist_storage import listings, tables
from panelist_storage.rows import SessionRow

_ID_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"
_MOST_QUOTED = 200
_LEAST_ROOM = 1_500
"""About what a first call reserves. With less left today, a session would only open to fail."""
_SMALL_BUDGET = "The budget here is small for this session, which may be cut short. An admin can raise it."
_PROMPT_TOKENS = 250
"""The rules, the persona and the instruction, for the estimate."""


def new_id() -> str:
    return "".join(secrets.choice(_ID_LETTERS) for _ in range(8))


class _Earlier(NamedTuple):
    """What a follow-up follows."""

    parent: Record
    sources: Sequence[Source]
    subject: Subject | None
    entered: Record
    """The session that has the thread's entries."""


class Starter:
    def __init__(
        self, services: Services, manager: Manager, finder: Finder, roster: Roster, spaces: Spaces
    ) -> None:
        self._services, self._manager, self._finder, self._roster = services, manager, finder, roster
        self._spaces = spaces
        self._locks: WeakValueDictionary[tuple[str, ...], asyncio.Lock] = WeakValueDictionary()

    async def start(self, event: Start, subject: int | None = None) -> str:
        """Start a session and give its id. A repeat gives the same. `subject` is the parent's turn to follow up."""
        thread = (event.place.platform, event.place.channel, event.place.thread or event.id)
        async with self._locks.setdefault(thread, asyncio.Lock()):
            if repeat := await self._finder.seen(event.place, event.id):
                return repeat
            event = replace(event, topic=plain(event.topic))
            return await self._begin(event, await self._earlier(event, subject))

    async def check(self, event: Start) -> None:
        """Refuse now what would be refused of a request that is kept for later, which is only words."""
        method, host = self._services.methods.named(event.method), author_of(event.person)
        if not event.topic:
            raise UsageError("Give a topic.", "topic")
        check_length(event.topic, limits.TOPIC_CHARACTERS, "The topic", "topic")
        check_length(" ".join(event.options.values()), limits.MESSAGE_CHARACTERS, "That", "options")
        options = parse_options(method.all_options, await self._with_defaults(event, method), small=False)
        read_constraints(options[CONSTRAINTS.name] if CONSTRAINTS in method.all_options else "")
        await self._seat(event, method, options["panel"], None)
        if method.check:
            method.check(
                Options(**options), [Turn(0, host, url, Kind.BRIEF) for url in find_links(event.topic)]
            )

    async def _earlier(self, event: Start, turn: int | None) -> _Earlier | None:
        finder = self._finder
        latest = await finder.row(found) if (found := await finder.latest(event.place)) else None
        if latest and latest.ended is None:
            raise UsageError("This thread already has an open session. Stop it, or start elsewhere.")
        if not (followed := event.parent or (latest and (finder.asked_about(latest) or latest.id))):
            return None
        if (parent := await finder.record(followed)).is_open:
            raise UsageError(f"Session {followed} has not ended yet.")
        sources = await self._services.store.run(read_thread, followed, "")
        entered = await finder.with_entries(parent)
        records = [parent, entered, *(source.record for source in sources)]
        brings = event.uploads or event.quoted or find_links(event.topic)
        needs_piece = self._services.methods.named(event.method).reads_files and not brings
        subject = (
            subject_of(records, event.topic, needs_piece=needs_piece)
            if turn is None
            else Subject(parent, turn)
        )
        # A DM is one endless thread, so a session there is a follow-up only if it points back.
        points_back = event.parent or subject or not (event.topic or event.uploads or event.quoted)
        return _Earlier(parent, sources, subject, entered) if points_back or not event.place.direct else None

    async def _begin(self, event: Start, earlier: _Earlier | None) -> str:
        services, place, host = self._services, event.place, author_of(event.person)
        method, parent = services.methods.named(event.method), earlier.parent if earlier else None
        check_length(event.topic, limits.TOPIC_CHARACTERS, "The topic", "topic")
        event = replace(event, options=await self._with_defaults(event, method))
        options = parse_options(method.all_options, event.options, small=False)
        constraints = options[CONSTRAINTS.name] if CONSTRAINTS in method.all_options else ""
        read_constraints(constraints)
        replied = event.message and event.message.reply
        beside = await self._beside(event, method, parent)
        home = beside.place if beside else place
        post = await services.store.run(read_post, home, replied.id) if replied and parent else []
        material = await self._material(event, follows=bool(earlier), replies_to_us=bool(post))
        briefs = material.pieces
        # A topic may be a model's wording of the message, and no model chooses what is fetched.
        urls = find_links(event.message.text if event.message else event.topic)
        # Beside a piece to work on, a page is only background.
        as_briefs = not (method.reads_files and (briefs or (earlier and earlier.subject)))
        if material.skipped and not (briefs or urls) and (method.reads_files or not (event.topic or parent)):
            raise UsageError(" ".join(material.skipped), "file")
        if not (event.topic or parent or briefs):
            raise UsageError(
                f'Give a topic, as in: {method.name} "How do we keep new members coming back?"', "topic"
            )
        panel, chair, cast = await self._seat(event, method, options["panel"], parent)
        if method.check:
            texts = [Turn(0, author, text, Kind.BRIEF) for author, text, *_ in briefs if text]
            if earlier and (subject := earlier.subject):
                texts.append(Turn(0, host, subject.record.text(subject.turn), Kind.BRIEF))
            texts += [Turn(0, host, url, Kind.BRIEF) for url in urls if as_briefs]
            method.check(Options(**options), texts)
        await self._check_limits(event, paced=bool(beside or (event.parent and event.message)))

        default, chosen = (
            services.config.default,
            event.model or (parent.setup.chosen_model if parent else ""),
        )
        profile = await services.models.profile(replace(default, model=chosen or default.model))
        options = parse_options(method.all_options, event.options, small=profile.small)
        if constraints:
            options[CONSTRAINTS.name] = ""  # Words are stored once, as turns.
        sample = "\n".join([event.topic, *(brief.text[:1000] for brief in briefs)])
        language = options["language"] or (parent.setup.language if parent else "")
        *seated, chaired = personas = [persona_row(persona) for persona in (*panel, chair)]
        setup = Setup(
            options,
            [persona.hash for persona in seated],
            chaired.hash,
            cast,
            seed=options["seed"] or secrets.randbits(63),
            language=language or await asyncio.to_thread(detect_language, sample),
            model=profile.model,
            chosen_model=chosen,
            small=profile.small,
            context=profile.context,
            private=bool(beside and beside.private)
            or bool(parent and parent.setup.private and parent.row.thread == place.thread),
            reply_to=event.message.id if beside and event.message else "",
            stand_ins=not options["panel"] and bool(method.casts and method.casts(Options(**options))),
            estimate=_estimate(method, len(panel) or cast, options, profile, briefs),
        )
        low_budget = await self._check_budget(event, setup.estimate)
        row = SessionRow(
            new_id(),
            method.name,
            method.version,
            **asdict(home),
            host_id=host.id,
            host_name=host.name,
            created=services.clock.now(),
            setup=asdict(setup),
            parent=parent.row.id if parent else None,
            card="" if beside or (parent and not method.listed and place.thread) else None,
            url=beside.url if beside else parent.row.url if parent else "",
        )
        root = (await services.store.run(listings.family, parent.row.id))[0].id if parent else row.id

        memory = await remembered(services.store, services.config, place, row.created)

        run = self._manager.create(tables.Saved(row, personas), root)
        state, transcript = run.state, run.state.transcript
        state.note_event(event.id, "start", event.person)
        carried = earlier and (earlier.subject or (None if event.topic else Subject(earlier.parent, TOPIC)))
        if not carried or carried.asked:
            # A question follows its message, as a remark does. Any other topic is the work of all who joined in.
            asked_in = event.message if method.role == "question" else None
            message = asked_in.id if asked_in and plain(asked_in.text) == event.topic else None
            transcript.add(Kind.TOPIC, host, event.topic or "The attached material", message=message)
        if carried:
            carry_topic(state, carried)
        if earlier:
            run.links.take(earlier.sources)
            asked = panel[0].id if panel and not method.listed else ""
            actions = services.methods.actions(earlier.parent.row.method).values()
            carry_context(
                state, run.links, earlier.parent, earlier.entered, event.topic, asked, post, actions
            )
        for piece in briefs:
            piece.name_in(
                transcript, transcript.add(Kind.BRIEF, piece.author, plain(piece.text), picture=piece.picture)
            )
        add_pages(
            state, host, urls if method.reads_files else unread(state, urls), event.id, briefs=as_briefs
        )
        remind(run, memory)
        if kept := add_constraints(transcript, host, constraints):
            state.announce(listed(kept))
        if low_budget:
            state.announce(low_budget)
        if material.skipped:
            state.announce(material.apology)
        if any(brief.picture for brief in briefs) and not profile.vision:
            state.announce(CANNOT_SEE)
        return await self._launch(row.id)

    async def _beside(self, event: Start, method: Method, parent: Record | None) -> Opened | None:
        """A question that follows no panel's session is answered where it was asked, if the platform can."""
        if event.message and method.role == "question" and (not parent or parent.setup.reply_to):
            return await self._manager.platform(event.place.platform).beside(event.message)
        return None

    async def _with_defaults(self, event: Start, method: Method) -> dict[str, str]:
        """The options as typed, over an admin's defaults. A default that does not suit the method is passed over."""
        rules, usual = self._spaces.rules(event.place), {}
        for option in (one for one in method.all_options if one.name in ("panel", "language", "wait")):
            if text := rules.default(option.name):
                with suppress(UsageError):
                    option.parse(text)
                    if option.name == "panel":
                        await self._seat(event, method, text, None)
                    usual[option.name] = text
        return usual | {
            name: text for name, text in event.options.items() if text.strip() or name not in usual
        }

    async def _material(self, event: Start, *, follows: bool, replies_to_us: bool) -> Material:
        material, said, place = Material(self._services.readers, event.person), event.message, event.place
        if said:
            await material.add_attached(said)
            await material.add_messages([said.reply] if said.reply and not replies_to_us else [])
        else:  # A file that was chosen for a command, and cannot be read, is a mistake to put right first.
            await material.add_files(event.person, event.uploads, strictly=True)
            await material.add_messages(event.quoted)
        if place.thread and not (place.direct or follows or (event.quoted and not said)):
            try:
                history = await self._manager.platform(place.platform).history(place, 0.0)
            except PlatformError as error:
                material.skipped.append(f"This thread's earlier messages could not be read. {error}")
            else:
                seen = {event.id, said.reply.id if said and said.reply else ""}
                talk = [one for one in cleaned(history) if one.id not in seen and not is_aside(one.text)]
                await material.add_messages([*talk[:1], *talk[1:][-_MOST_QUOTED:]])
        return material

    async def _launch(self, session: str) -> str:
        async with self._manager.hold(session) as run:
            await run.state.commit()
            if run.state.row.card is None:
                try:
                    await run.outbox.open(again=False)
                except PlatformError as error:
                    run.state.fail_to_open(str(error))
                    raise
            run.wake()
        return session

    async def _seat(
        self, event: Start, method: Method, wanted: str, parent: Record | None
    ) -> tuple[list[Persona], Persona, int]:
        """The panel, the chair, and how many personas are still to be generated."""
        catalogue = await self._roster.catalogue(event.place)
        [chair] = catalogue.seat(["chair"])
        names = catalogue.names_in(wanted)
        if [name.casefold() for name in names] == ["auto"]:
            return [], chair, len(catalogue.seat(method.panel))
        # The personas of the session before, as they were: they may have been generated, or changed since.
        # Behaviour is code, which no snapshot holds.
        coded = {key for key, persona in self._services.personas.items() if persona.behaviour}
        sat = (await self._finder.panellists(parent) if names else parent.at_table) if parent else ()
        before = {one.id: one for one in sat if one.id not in coded}
        try:
            if before.keys() & names:
                seated = (
                    one
                    for name in names
                    for one in ([before[name]] if name in before else catalogue.seat([name]))
                )
                panel = list({one.id: one for one in seated}.values())
            elif not names and _carries_on(method, list(before.values())):
                # A debate among all four of a brainstorm's seats is too long to read.
                panel = list(before.values())[: max(len(catalogue.seat(method.panel)), method.min_panel)]
            else:
                panel = catalogue.seat(names or method.panel)
            _check_size(method, len(panel))
        except UsageError as error:
            raise UsageError(str(error), "panel") from error
        return panel, chair, 0

    async def _check_limits(self, event: Start, *, paced: bool) -> None:
        place, host, store = event.place, event.person.id, self._services.store
        if not self._manager.platform(place.platform).local:
            if paced:
                self._services.budget.pace(place, host)
            in_space, hosted = await store.run(tables.count_open, place.platform, place.space, host)
            if hosted >= limits.OPEN_SESSIONS_A_PERSON:
                raise UsageError(f"You have {hosted} sessions open, which is the limit. Stop one first.")
            if place.space and in_space >= limits.OPEN_SESSIONS_A_SPACE:
                raise UsageError(f"There are {in_space} sessions open here, which is the limit.")

    async def _check_budget(self, event: Start, estimate: Estimate) -> str:
        """Refuse what would end midway on a budget that is nearly spent. Of one that is only small, give warning."""
        budget, needs = self._services.budget, (max(_LEAST_ROOM, estimate.tokens), estimate.cost or 0.0)
        daily = (await budget.accounts(event.place, event.person.id)).values()
        small = [
            cap
            for cap in (budget.session_cap(event.place), *(one.cap for one in daily))
            if not covers(cap, *needs)
        ]
        for account in daily:
            try:  # Others' reservations only hold a call up.
                account.has_room(*((_LEAST_ROOM, 0.0) if account.cap in small else needs))
            except CapReached as cap:
                raise UsageError(f"{cap} Too little is left for that. {AFRESH}") from cap
        return _SMALL_BUDGET * bool(small)


def _carries_on(method: Method, panel: Sequence[Persona]) -> bool:
    """A panel that was cast for the thread's topic stays, unless the method has roles of its own to fill."""
    fits = method.min_panel <= len(panel) < method.max_panel
    return fits and method.is_interpreted and not method.casts and all(persona.generated for persona in panel)


def _check_size(method: Method, size: int) -> None:
    if size < method.min_panel:
        raise UsageError(f"{method.name} needs at least {method.min_panel} personas, not {size}.")
    if size > method.max_panel:
        raise UsageError(f"{method.name} takes at most {method.max_panel} on its panel, not {size}.")


def _estimate(
    method: Method, size: int, options: dict[str, Any], profile: Profile, briefs: list[Piece]
) -> Estimate:
    """Rough: it takes each call to read about two turns and any briefs, and to write one."""
    calls = method.calls(size, Options(**options)) if method.calls else size * options.get("rounds", 1) + 1
    turn = int(options["length"] * 1.4)
    briefing = sum(count_tokens(brief.text) for brief in briefs)
    reading = min(_PROMPT_TOKENS + 2 * turn + briefing, profile.context)
    return Estimate(calls, round(calls * (reading + turn), -2), profile.price(calls * reading, calls * turn))
