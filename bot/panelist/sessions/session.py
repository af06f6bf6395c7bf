"""The `Session` that a method or an action talks to.

Every method here that takes a `key` is a saved step. After a restart the method runs again from the top,
and a saved step returns what it returned before. So a key must be unique in the session and the same on
every run, and a method must get all that can vary (time, chance, the outside world) from a step.
"""

import json
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeVar, Unpack

from panelist.actions import Action
from panelist.errors import expect, nearest
from panelist.models import Embeddings
from panelist.models.context import spans
from panelist.models.replies import Shape
from panelist.options import Options
from panelist.persona import Persona
from panelist.sessions import digests, judges, letters, long_pieces, persona_turns, publish, sketches, vectors
from panelist.sessions.board import Board
from panelist.sessions.forms import Response, fields_of, hold_form
from panelist.sessions.job import Job
from panelist.sessions.look_ups import granted
from panelist.sessions.publish import as_turns
from panelist.sessions.question import How, Question
from panelist.sessions.render import action_buttons
from panelist.sessions.scores import Scores, hold_scores, post_chart
from panelist.sessions.tally import Poll, Tally
from panelist.sessions.tasks import together
from panelist.sessions.votes import hold_poll, hold_vote
from panelist.sessions.waits import wait_for
from panelist.state import Kind, TurnSnapshot, Wait, WaitKind
from panelist.turns import BOT, PASSED, Audience, Author, Turn, cleaned
from panelist.views import Choice, Text
from panelist_storage.rows import TurnRow

T = TypeVar("T")
_shape: Callable[[type], Shape[Any]] = lru_cache(maxsize=64)(Shape)


class Session:
    def __init__(self, job: Job) -> None:
        self._job, self._state, self._transcript, self._key = job, job.state, job.state.transcript, job.key
        self._heard: set[int] = set()
        self._seated_at = job.request.turn if job.request else -1
        row, setup = job.state.row, job.state.setup
        self.id = row.id
        self.topic = self._transcript.topic
        """What the session is about. The core puts it in every prompt."""
        added = {o.name: o.default if o.before is None else o.before for o in job.method.all_options}
        self.options = Options(**added | cleaned(setup.options))
        self.chair = job.seats.chair
        """A neutral persona, to judge and sum up."""
        self.host = Author(row.host_id, row.host_name, "person")
        self.asker = self._transcript.current(job.request.turn).author if job.request else self.host
        """In an action, whoever asked for it. Otherwise the host."""
        self.in_action = job.request is not None
        self.briefs = self._transcript.briefs
        """The text of each file, page or message that came with the request."""
        self.board = Board(job)
        self.language = setup.language
        """Its English name, or empty if the topic is too short to tell. The core asks for replies in it."""
        self.small = setup.small
        """The model is small and slow: keep prompts short and plain."""
        self.reading_room = setup.context // 2
        """About how many tokens of `quoting` one call can take."""

    @property
    def panel(self) -> tuple[Persona, ...]:
        return self._job.seats.at(self._seated_at)

    async def seated(self, key: str, at: Turn | None = None) -> None:
        """Bring `panel` up to date with whom the host has seated or dropped: by now, or by the time of a turn."""
        now = len(self._transcript.rows)
        self._seated_at = at.number if at else await self._job.step(self._key(key), "seated", lambda: now)

    def phase(self, name: str) -> None:
        """Name what comes next. People see it, and the host's "skip" passes over all that has this name."""
        self._job.phase = name
        if not self._job.request:
            self._state.begin_phase(name)
            self._job.outbox.redraw_card()

    async def seat(self, key: str, personas: Sequence[Persona]) -> None:
        """Make these the panel. On a later run, `panel` holds them from the start."""
        await self._job.step(self._key(key), "seat", lambda: self._state.seat(personas))
        self._job.outbox.redraw_card()

    async def constraints(self, key: str) -> list[Turn]:
        """The thread's standing constraints. The core puts them in every prompt."""
        return await self._find(key, Kind.CONSTRAINT, core=True)

    async def find(self, key: str, kind: str) -> list[Turn]:
        """The turns of this kind so far, and never a sealed one. An action reads what the method left so."""
        return await self._find(key, kind, core=False)

    async def ask(self, key: str, persona: Persona, prompt: str, **how: Unpack[How]) -> Turn:
        """Have a persona speak. It sees the thread's brief, people's remarks and what you pass, no more.

        The turn is false if the persona passed, or if the host or a cap cut the work off.
        """
        expect(persona, Persona, "Whoever is asked", "Take one from `session.panel`.")
        if unknown := how.keys() - How.__annotations__:
            raise TypeError(f'`ask` takes no "{min(unknown)}"{nearest(min(unknown), How.__annotations__)}')
        how["seeing"], how["quoting"] = as_turns(how.get("seeing", ())), as_turns(how.get("quoting", ()))
        question = Question(self._key(key), persona, prompt, self._job.phase, **how)
        return await persona_turns.ask(self._job, question)

    async def ask_all(
        self, key: str, personas: Iterable[Persona], prompt: str, **how: Unpack[How]
    ) -> list[Turn]:
        """Ask several personas at once, none seeing another's reply. Passes are left out."""
        turns = await self.together(*(self.ask(f"{key}/{p.id}", p, prompt, **how) for p in personas))
        return [turn for turn in turns if turn]

    async def ask_for(
        self, key: str, persona: Persona, prompt: str, returns: type[T], **how: Unpack[How]
    ) -> T | None:
        """Have a persona fill a dataclass or pydantic model, backstage. None is a pass."""
        shape: Shape[T] = _shape(returns)
        defaults: How = {"audience": "backstage", "kind": "data", "max_tokens": 400}
        how = {**defaults, **how, "check": shape.tidy, "schema": shape.schema}
        turn = await self.ask(key, persona, f"{prompt}\nReply only with JSON: {shape.sketch}", **how)
        try:
            return shape.read(turn.text) if turn else None
        except ValueError:  # It was checked when it came, but an erasure has since blacked out some of it.
            return None

    async def look_up(self, key: str, prompt: str, *, words: int = 80) -> list[Turn]:
        """Have the personas with tools find things out, once for each set of tools. With none, it costs nothing.

        Their findings are posted, and join the brief of every later call in the thread.
        """
        job, distinct = self._job, dict[frozenset[str], Persona]()
        for persona in self.panel:
            names = (
                f"{name}/{persona.id}" if name == "knowledge" else name for name in granted(job, persona)
            )
            distinct.setdefault(frozenset(names), persona)
        grounded = [persona for names, persona in distinct.items() if names and not self.small]
        if not grounded:
            return []
        found = await self.ask_all(key, grounded, prompt, kind="look-up", words=words)

        def keep() -> list[int]:
            return [self._transcript.add(Kind.FINDING, BOT, turn.ref, held=True) for turn in found]

        await job.step(self._key(f"{key}//kept"), "note", keep)
        return found

    async def condense(self, key: str, said: Sequence[Turn]) -> list[Turn]:
        """A conversation to go on with: as it is while it is short, and then the chair's notes and the latest turns.

        The core no longer adds to any call the remarks that those notes cover.
        """
        return await digests.condense(self._job, self._key(key), said)

    async def together(self, *steps: Awaitable[T]) -> list[T]:
        """Run steps at once and give their results in order. If one fails, the rest are cancelled."""
        return await together(*steps)

    async def note(
        self,
        key: str,
        text: str,
        *,
        by: Author = BOT,
        kind: str = "note",
        audience: Audience = "backstage",
        about: Turn | None = None,
        parents: Sequence[Turn] = (),
    ) -> Turn:
        """Record a turn that code made, such as one idea out of a persona's list."""

        key = self._key(key)

        def record() -> TurnSnapshot:
            subject, sources = about.number if about else None, [p.number for p in parents if p]
            number = self._transcript.add(
                kind, by, text, audience, key=key, phase=self._job.phase, about=subject, parents=sources
            )
            if audience == "room":
                self._state.post([number])
            return self._transcript.snapshot(number)

        return self._transcript.turn(await self._job.step(key, "note", record))

    async def post(self, key: str, text: str) -> Turn:
        """Say something as the bot."""
        return await self.note(key, text, kind=Kind.NOTICE, audience="room")

    async def live(self, key: str, name: str, text: str, *, buttons: Sequence[Action] = ()) -> None:
        """Post as the bot or, if the session has a live post of this name, redraw it in place."""
        drawn = action_buttons(self.id, buttons)
        await self._job.step(self._key(key), "live", lambda: self._state.put_live(f":{name}", text, drawn))

    async def publish(
        self,
        key: str,
        turns: Iterable[Turn],
        *,
        anonymous: bool = False,
        label: Callable[[int], str] | None = None,
        post: bool = True,
        as_files: bool = False,
    ) -> list[Turn]:
        """Bring sealed or backstage turns into the room, or with `post=False` only into the archive.

        Anonymous turns must have been sealed. They are shuffled, then put in order of their labels.
        `label` names each by its index in the final order. Passes and removed turns are left out.
        A turn with the label and kind of an earlier one is its revision.
        With `as_files`, a long turn that has a post of the bot's to itself is shown as its opening and a file.
        """

        job, key = self._job, self._key(key)

        def open_up() -> list[TurnSnapshot]:
            order = publish.arrange(self._transcript, turns, job.random(key) if anonymous else None, label)
            for turn in order:
                self._transcript.publish(
                    turn, "room" if post else "backstage", job.phase, anonymous=anonymous
                )
                if as_files:
                    self._transcript.mark(turn.number, long_pieces.AS_FILE)
            if post:
                publish.post(self._state, order)
            return self._snapshots(order)

        return self._turns(await job.step(key, "publish", open_up))

    async def send(
        self,
        key: str,
        texts: Mapping[Turn, str],
        notice: str = "",
        *,
        button: str = "Read mine",
        on_request: bool = False,
        buttons: Sequence[Action] = (),
    ) -> None:
        """Send each text to its turn's author alone. A `ref` in it reads through a seal, which holds for all others.

        Any `notice` is posted with a button that shows each person theirs. With `on_request`, only that does.
        """
        more = action_buttons(self.id, buttons)
        send = partial(letters.send, self._state, texts, notice, more, label=button, on_request=on_request)
        await self._job.step(self._key(key), "send", send)

    async def sent_to(self, key: str, person: Author) -> list[Turn]:
        """What `send` has sent this person unasked, still sealed, each `about` their own turn."""

        def find() -> list[TurnSnapshot]:
            return [*map(self._transcript.snapshot, letters.sent_to(self._state.record, person.id))]

        return self._turns(await self._job.step(self._key(key), "find", find))

    async def written_by(self, key: str, person: Author, kind: str) -> list[Turn]:
        """One person's turns of this kind, even those still sealed: only for an answer to that person alone."""

        def find() -> list[TurnSnapshot]:
            rows = (row for row in self._transcript.rows.of(kind) if not (row.removed or row.source))
            return [self._transcript.snapshot(row.number) for row in rows if row.author_id == person.id]

        return self._turns(await self._job.step(self._key(key), "find", find))

    async def reveal(self, key: str) -> None:
        """Name the authors of anonymous turns, unless the `reveal` option leaves it to the host or forbids it."""
        now = getattr(self.options, "reveal", "end") == "end"
        await self._job.step(self._key(key), "reveal", lambda: publish.reveal(self._state) if now else None)

    async def hear(
        self, key: str, prompt: str = "", *, seconds: float | None = None, lasts: bool = False
    ) -> list[Turn]:
        """People's remarks since the last `hear`. If there are none, wait for one; empty if none comes.

        With `lasts`, the floor stays open to its deadline, however many speak.
        """

        asked = self._job.request.turn if self._job.request else 0

        def is_new(row: TurnRow) -> bool:
            return row.number not in self._heard and row.number > asked

        def unheard() -> list[Turn]:
            if self._job.method.conversational:
                return self._transcript.of_kind(Kind.REMARK, where=is_new)
            return self._job.remarks(is_new)

        heard = await self._wait_for_turns(
            self._wait(WaitKind.HEAR, key, seconds, lasts=lasts), prompt, unheard
        )
        self._heard.update(turn.number for turn in heard)
        await self._job.pages_of(heard)
        return heard

    async def collect(
        self,
        key: str,
        prompt: str,
        *,
        button: str = "Add privately",
        kind: str = "entry",
        many: bool = False,
        about: Sequence[Turn] = (),
        among: Iterable[Author] | None = None,
        seconds: float | None = None,
        aside: str = "",
        drafts: Sequence[Turn] = (),
        dealt: Mapping[Author, Sequence[Turn]] | None = None,
        beside: Sequence[Turn] = (),
    ) -> list[Turn]:
        """Take private entries from people, sealed until you publish them.

        A person has one entry, which they can replace; with `many`, each line is an entry. With `about`,
        each entry is on one of those turns, never the person's own. `among` limits who may answer.

        `aside` labels a short second field, whose answers follow the entries, each `about` its own. Each of `drafts`
        fills its author's form. `dealt` gives a person their own few of `about`. Each of `beside`, even if sealed,
        is shown to those who may write on the turn that it is about.
        """
        if (aside or drafts) and (many or about):
            raise ValueError("`aside` and `drafts` are for one entry a person, without `many` or `about`.")
        wait = self._wait(WaitKind.COLLECT, key, seconds, button=button, among=_people(among))
        wait = replace(wait, entry_kind=kind, many=many, turns=_numbers(about), aside=aside)
        hands = {who.id: _numbers(hand) for who, hand in (dealt or {}).items()}
        wait = replace(wait, drafts=_numbers(drafts), dealt=hands, beside=_numbers(beside))

        def entered() -> list[Turn]:
            return [t for key in (wait.key, wait.aside_key) for t in self._transcript.entered_in(key) if t]

        return await self._wait_for_turns(wait, prompt, entered)

    async def form(
        self,
        key: str,
        prompt: str,
        fields: Sequence[Text | Choice],
        *,
        button: str = "Answer",
        among: Iterable[Author] | None = None,
        seconds: float | None = None,
    ) -> list[Response]:
        """Have people fill a private form. A person can send it again, to change their answers."""
        wait = self._wait(WaitKind.FORM, key, seconds, button=button, among=_people(among))
        return await hold_form(self._job, replace(wait, fields=fields_of(fields)), prompt)

    async def poll(
        self,
        key: str,
        question: str,
        options: Sequence[str],
        *,
        button: str = "Answer",
        seconds: float | None = None,
    ) -> Poll:
        """Have each person choose one option, privately."""
        wait = self._wait(WaitKind.POLL, key, seconds, button=button, options=_words(options, "options"))
        return await hold_poll(self._job, wait, question)

    async def vote(
        self,
        key: str,
        entries: Sequence[Turn],
        question: str,
        *,
        picks: int = 1,
        judges: Sequence[Persona] | None = None,
        seconds: float | None = None,
        grows: bool = False,
        aloud: bool = False,
        own: bool = False,
    ) -> Tally:
        """People and the panel vote on published entries, apart. The `decision` option says who decides.

        Of more than 25, each person marks short hands, and the best ten go to a run-off.
        With `grows`, people's ballot has all of the session's board items, even those that come while it is open.
        With `aloud`, each persona speaks once, for its first pick or against a tempting one.
        With `own`, people may vote for their own entries.
        """
        wait = self._wait(WaitKind.VOTE, key, seconds if len(entries) > 1 else 0, button="Vote")
        wait = replace(wait, turns=_numbers(entries), picks=picks, grows=grows, own=own)
        panel = self._judges(judges)
        return await hold_vote(self._job, wait, entries, question, panel, self._decision, aloud)

    async def score(
        self,
        key: str,
        entries: Sequence[Turn],
        criteria: Sequence[str],
        question: str,
        *,
        scale: int = 5,
        judges: Sequence[Persona] | None = None,
        seconds: float | None = None,
    ) -> Scores:
        """People and the panel score published entries from 1 to `scale`, apart, and as blindly as they vote."""
        wait = self._wait(WaitKind.FORM, key, seconds if entries else 0, button="Score")
        return await hold_scores(
            self._job,
            wait,
            as_turns(entries),
            _words(criteria, "criteria"),
            question,
            self._judges(judges),
            scale,
        )

    async def chart(self, key: str, scores: Scores) -> None:
        """Post scores as a picture that shows their spread, and a line for each entry, best first."""
        await self._job.step(self._key(key), "note", lambda: post_chart(self._state, scores))

    async def draw(
        self, key: str, prompt: str, caption: str, *, about: Turn | None = None, changing: Turn | None = None
    ) -> Turn:
        """Have the image model draw a picture, or change an earlier one, and post it as a turn of kind "sketch".

        It goes when any turn that it was drawn from does. If there is no picture, the turn is false and the room
        is told why: with no image model, it is given the prompt.
        """
        key = self._key(key)
        draw = partial(sketches.draw, self._job, key, prompt, caption, about, changing)
        drawn = await self._job.slow_step(key, "draw", draw)
        return self._transcript.turn(drawn) if drawn else Turn(PASSED, BOT, "")

    async def embed(self, key: str, texts: Iterable[str | Turn]) -> Embeddings:
        words = (text.text if isinstance(text, Turn) else text for text in texts)
        compute = partial(vectors.packed, self._job, words)
        return vectors.unpack(await self._job.slow_step(self._key(key), "embed", compute))

    async def recall(self, key: str, ideas: Sequence[Turn]) -> None:
        """Tell the room which of these published ideas came up before in this channel, and what was decided."""

        async def remind() -> None:
            for idea, old in await vectors.seen_before(self._job, ideas):
                text, data = vectors.reminder(idea, old), {"session": old.session}
                self._state.post([self._transcript.add(Kind.RECALL, BOT, text, "room", data=data)])

        await self._job.slow_step(self._key(key), "recall", remind)

    async def shuffle(self, key: str, items: Sequence[T]) -> list[T]:
        return await judges.shuffle(self._job, self._key(key), items)

    async def now(self, key: str) -> float:
        return float(await self._job.step(self._key(key), "now", self._job.clock.now))

    async def step(self, key: str, effect: Callable[[], Awaitable[Any]]) -> Any:
        """Do anything else once, such as fetch a page. Its result must be JSON. Make outside text `inert`."""

        async def as_json() -> Any:
            return json.loads(json.dumps(await effect()))

        return await self._job.slow_step(self._key(key), "step", as_json)

    def parts(self, turn: Turn) -> list[Turn]:
        """A long piece as excerpts that each fit one call. A short one is its own only part."""
        return [turn.excerpt(start, stop) for start, stop in spans(turn.text, self.reading_room)]

    def batches(self, turns: Sequence[Turn]) -> list[list[Turn]]:
        """The turns in order, in groups that each fit one call. A full group has at least two."""
        return judges.heats(self._job, turns)

    async def _find(self, key: str, kind: str, *, core: bool) -> list[Turn]:
        async def read() -> list[TurnSnapshot]:
            await self._job.links.sync()
            return self._snapshots(self._transcript.of_kind(kind, core=core))

        return self._turns(await self._job.slow_step(self._key(key), "find", read))

    @property
    def _decision(self) -> str:
        return getattr(self.options, "decision", "recommend")

    def _judges(self, named: Sequence[Persona] | None) -> Sequence[Persona]:
        return () if self._decision == "people" else self.panel if named is None else named

    def _wait(self, kind: WaitKind, key: str, seconds: float | None, **rest: Any) -> Wait:
        seconds = float(self.options.wait if seconds is None else seconds)
        return Wait(kind, self._key(key), seconds=seconds, **rest)

    async def _wait_for_turns(self, wait: Wait, prompt: str, find: Callable[[], list[Turn]]) -> list[Turn]:
        return self._turns(await wait_for(self._job, wait, prompt, lambda: self._snapshots(find())))

    def _snapshots(self, turns: Iterable[Turn]) -> list[TurnSnapshot]:
        return [self._transcript.snapshot(turn.number) for turn in turns]

    def _turns(self, snapshots: Iterable[TurnSnapshot]) -> list[Turn]:
        return [self._transcript.turn(snapshot) for snapshot in snapshots]


def _numbers(turns: Iterable[Turn]) -> list[int]:
    return [turn.number for turn in as_turns(turns)]


def _words(texts: Sequence[str], what: str) -> list[str]:
    if isinstance(texts, str):
        raise TypeError(f'The {what} must be a list, as in ["{texts}"].')
    return list(texts)


def _people(among: Iterable[Author] | None) -> list[str] | None:
    return None if among is None else sorted({who.id for who in among if who.is_person})
