"""The `Session` that a method talks to.

Every method here that takes a `key` is a saved step. After a restart the method runs again from the top,
and a saved step returns what it returned before. So a key must be unique in the session and the same on
every run, and a method must get all that can vary (time, chance, the outside world) from a step.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack

from panelist.models import Embeddings, count_tokens
from panelist.models.context import QUOTING_TOKENS, batches, spans
from panelist.models.replies import Shape
from panelist.options import Options
from panelist.persona import Persona
from panelist.sessions import asking, publishing, vectors
from panelist.sessions.calling import Question
from panelist.sessions.ledger import Pin
from panelist.sessions.tally import Poll, Tally
from panelist.sessions.voting import hold_poll, hold_vote
from panelist.sessions.waiting import Wait, wait_for
from panelist.turns import BOT, Audience, Author, Turn

if TYPE_CHECKING:
    from panelist.sessions.run import Run

T = TypeVar("T")


class How(TypedDict, total=False):
    """The keyword arguments of `Session.ask`."""

    seeing: Sequence[Turn]
    """The conversation so far, with its speakers' names. Condensed if it does not fit."""
    quoting: Sequence[Turn]
    """Pieces to work on, quoted as data under their labels and with no author."""
    blind: bool
    """Name nobody, even where a text names its own author."""
    audience: Audience
    closing: bool
    """Needed for the result, so it is asked even after a wrap-up, a skip or a spending cap."""
    words: int
    """The length to ask for. By default, the session's."""
    max_tokens: int
    """A hard limit in place of `words`, for a prompt that says how long the reply should be."""
    temperature: float
    kind: str
    label: str
    about: Turn
    parents: Sequence[Turn]
    check: Callable[[str], str]
    """Gives the text to keep, or raises ValueError saying what is wrong, for one more try."""
    schema: Mapping[str, Any]
    """A JSON schema, for the servers that enforce one."""


class Session:
    def __init__(self, run: "Run") -> None:
        self._run, self._ledger = run, run.ledger
        self._heard: set[int] = set()
        row = run.ledger.row
        self.id = row.id
        self.topic = run.ledger.turn([0, 0, "", []])
        """What the session is about. The core puts it in every prompt."""
        self.options = Options(**{o.name: o.default for o in run.method.all_options} | row.setup["options"])
        self.host = Author(row.host_id, row.host_name, "person")
        self.briefs = tuple(turn for turn in run.ledger.of_kind("brief") if turn)
        """The text of each file or message that came with the request."""
        self.language: str = row.setup["language"]
        """Its English name, or empty if the topic is too short to tell. The core asks for replies in it."""
        self.small: bool = row.setup["small"]
        """The model is small and slow: keep prompts short and plain."""
        self.reading_room: int = row.setup["context"] // 2
        """About how many tokens of `quoting` one call can take."""

    @property
    def panel(self) -> tuple[Persona, ...]:
        return self._run.panel

    @property
    def chair(self) -> Persona:
        """A neutral persona, to judge and sum up."""
        return self._run.chair

    def phase(self, name: str) -> None:
        """Name what comes next. People see it, and the host's "skip" passes over all that has this name."""
        self._ledger.update(phase=name)
        self._run.outbox.redraw()

    async def ask(self, key: str, persona: Persona, prompt: str, **how: Unpack[How]) -> Turn:
        """Have a persona speak. It sees the topic, the briefs, people's remarks and what you pass, no more.

        The turn is false if the persona passed, or if the host or a cap cut the work off.
        """
        return await asking.ask(self._run, Question(key, persona, prompt, self._ledger.row.phase, **how))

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
        shape = Shape(returns)
        defaults: How = {"audience": "backstage", "kind": "data", "max_tokens": 400}
        how = {**defaults, **how, "check": shape.tidy, "schema": shape.schema}
        turn = await self.ask(key, persona, f"{prompt}\nReply only with JSON: {shape.sketch}", **how)
        return shape.read(turn.text) if turn else None

    async def together(self, *steps: Awaitable[T]) -> list[T]:
        """Run steps at once and give their results in order. If one fails, the rest are cancelled."""
        tasks = [asyncio.ensure_future(step) for step in steps]
        try:
            return await asyncio.gather(*tasks)
        except BaseException:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            raise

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

        def record() -> Pin:
            links: dict[str, Any] = {
                "about": about.number if about else None,
                "parents": [p.number for p in parents if p],
            }
            number = self._ledger.add_turn(key, kind, by, text, audience, **links)
            if audience == "room":
                self._ledger.add_post([number])
            return self._ledger.pin(number)

        return self._ledger.turn(await self._run.step(key, "note", record))

    async def post(self, key: str, text: str) -> Turn:
        """Say something as the bot."""
        return await self.note(key, text, kind="notice", audience="room")

    async def publish(
        self,
        key: str,
        turns: Iterable[Turn],
        *,
        anonymous: bool = False,
        label: Callable[[int], str] | None = None,
        post: bool = True,
    ) -> list[Turn]:
        """Bring sealed or backstage turns into the room, or with `post=False` only into the archive.

        Anonymous turns must have been sealed. They are shuffled, then put in order of their labels.
        `label` names each by its index in the final order. Passes and removed turns are left out.
        A turn with the label and kind of an earlier one is its revision.
        """

        def open_up() -> list[Pin]:
            order = publishing.arrange(
                self._ledger, turns, self._run.random(key) if anonymous else None, label
            )
            publishing.place(self._ledger, order, anonymous=anonymous, post=post)
            return [self._ledger.pin(turn.number) for turn in order]

        return [self._ledger.turn(pin) for pin in await self._run.step(key, "publish", open_up)]

    async def reveal(self, key: str) -> None:
        """Name the authors of anonymous turns, unless the `reveal` option leaves it to the host or forbids it."""
        now = getattr(self.options, "reveal", "end") == "end"
        await self._run.step(key, "reveal", lambda: self._run.reveal() if now else None)

    async def hear(self, key: str, prompt: str = "", *, seconds: float | None = None) -> list[Turn]:
        """People's remarks since the last `hear`. If there are none, wait for one; empty if none comes."""

        def unheard() -> list[Pin]:
            return [
                self._ledger.pin(t.number)
                for t in self._ledger.of_kind("remark")
                if t.number not in self._heard
            ]

        pins = await wait_for(self._run, Wait("hear", key, seconds=self._seconds(seconds)), prompt, unheard)
        self._heard.update(pin[0] for pin in pins)
        return [self._ledger.turn(pin) for pin in pins]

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
    ) -> list[Turn]:
        """Take private entries from people, sealed until you publish them.

        A person has one entry, which they can replace; with `many`, each line is an entry. With `about`,
        each entry is on one of those turns, never the person's own. `among` limits who may answer.
        """
        ledger = self._ledger
        wait = Wait(
            "collect",
            key,
            button,
            kind,
            many,
            turns=[turn.number for turn in about],
            among=None if among is None else sorted({who.id for who in among if who.is_person}),
            seconds=self._seconds(seconds),
        )

        def entries() -> list[Pin]:
            return [ledger.pin(t.number) for t in ledger.of_kind(kind) if ledger.turns[t.number].key == key]

        return [ledger.turn(pin) for pin in await wait_for(self._run, wait, prompt, entries)]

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
        wait = Wait("poll", key, button, options=list(options), seconds=self._seconds(seconds))
        return await hold_poll(self._run, wait, question)

    async def vote(
        self,
        key: str,
        entries: Sequence[Turn],
        question: str,
        *,
        picks: int = 1,
        judges: Sequence[Persona] | None = None,
        seconds: float | None = None,
    ) -> Tally:
        """People and the panel vote on published entries, apart. The `decision` option says who decides."""
        numbers = [entry.number for entry in entries]
        wait = Wait(
            "vote",
            key,
            "Vote",
            turns=numbers,
            picks=picks,
            seconds=self._seconds(seconds) if numbers[1:] else 0,
        )
        return await hold_vote(
            self, self._run, wait, entries, question, self.panel if judges is None else judges
        )

    async def embed(self, key: str, texts: Iterable[str | Turn]) -> Embeddings:
        async def compute() -> dict[str, Any]:
            words = [text.text if isinstance(text, Turn) else text for text in texts]
            return vectors.pack(await self._run.app.models.embed(words, self.language), words)

        return vectors.unpack(await self._run.slow_step(key, "embed", compute))

    async def recall(self, key: str, ideas: Sequence[Turn]) -> None:
        """Tell the room which of these published ideas came up before in this channel, and what was decided."""

        async def remind() -> None:
            for idea, old in await vectors.seen_before(self._run, ideas):
                self._ledger.announce(
                    vectors.reminder(idea, old), kind="recall", data={"session": old.session}
                )

        await self._run.slow_step(key, "recall", remind)

    async def shuffle(self, key: str, items: Sequence[T]) -> list[T]:
        order = await self._run.step(
            key, "shuffle", lambda: self._run.random(key).sample(range(len(items)), len(items))
        )
        return [items[index] for index in order]

    async def now(self, key: str) -> float:
        return float(await self._run.step(key, "now", self._run.app.clock.now))

    async def step(self, key: str, effect: Callable[[], Awaitable[Any]]) -> Any:
        """Do anything else once, such as fetch a page. Its result must be JSON."""

        async def as_json() -> Any:
            return json.loads(json.dumps(await effect()))

        return await self._run.slow_step(key, "step", as_json)

    def parts(self, turn: Turn) -> list[Turn]:
        """A long piece as excerpts that each fit one call. A short one is its own only part."""
        return [turn.excerpt(start, stop) for start, stop in spans(turn.text, self.reading_room)]

    def batches(self, turns: Sequence[Turn]) -> list[list[Turn]]:
        """The turns in order, in groups that each fit one call. A full group has at least two."""
        sizes = [count_tokens(turn.text) + QUOTING_TOKENS for turn in turns]
        return [[turns[index] for index in group] for group in batches(sizes, self.reading_room)]

    def _seconds(self, seconds: float | None) -> float:
        return float(self.options.wait if seconds is None else seconds)
