"""A whole Panelist with a real archive, a scripted model, a fake clock, and people whom a test plays."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, Self

from panelist.app import Panelist
from panelist.archive.record import Record
from panelist.commands.command import Command
from panelist.config import Config
from panelist.events import Answers, Incoming, Invoked, Person, Place, Said, Start, Upload
from panelist.methods import Method
from panelist.models import Models
from panelist.persona import Persona
from panelist.plugin import hookimpl
from panelist.registry import Registry
from panelist.sessions.listeners import Listener
from panelist.state import waits_from_json
from panelist.testing.chat import MemoryChat
from panelist.testing.clock import FakeClock
from panelist.testing.model import ScriptedModel
from panelist.testing.web import FakeWeb
from panelist.tools import Tool
from panelist.views import Button, Card, Choice, Form, Post, Reply, Text
from panelist_storage.store import Store

HOST = "Maya"
_PATIENCE_SECONDS = 60
_MOST_WAITS = 100


class Room:
    """Each action returns once Panelist has done all that it can without a person or the clock."""

    def __init__(
        self, home: Path, model: ScriptedModel | None = None, clock: FakeClock | None = None
    ) -> None:
        # With no cache, a parked method is always replayed, so a test finds any that cannot be.
        self.config = Config(home, cache_megabytes=0)
        self.model = model or ScriptedModel()
        self.models: Models = self.model
        """Set this and `restart` to use a real client."""
        self.clock = clock or FakeClock()
        self.chat = MemoryChat()
        self.web = FakeWeb()
        self.place = Place(self.chat.name, "team", "general")
        self.make_store: Callable[[Path], Store] = Store
        self._plugins: list[object] = []
        self._ids = count(1)

    async def __aenter__(self) -> Self:
        self.app = Panelist(
            self.config,
            models=self.models,
            registry=Registry(self.config.home / "plugins", self._plugins),
            clock=self.clock,
            store=self.make_store(self.config.archive),
            fetch=self.web,
        )
        await self.app.__aenter__()
        await self.app.attach(self.chat)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.app.__aexit__()

    async def restart(self, *, down_for: float = 0.0, **settings: Any) -> None:
        """Shut down and start again on the same archive, with any `Config` fields changed."""
        await self.__aexit__()
        self.clock.advance(down_for)
        self.config = replace(self.config, **settings)
        await self.__aenter__()
        await self.settle()

    async def install(self, *plugins: Method | Persona | Command | Listener | object) -> None:
        """Add plugin modules, or bare methods, personas, commands, listeners and tools."""
        self._plugins += [
            _Bare(p) if isinstance(p, Method | Persona | Command | Listener | Tool) else p for p in plugins
        ]
        await self.restart()

    def person(self, who: str | Person) -> Person:
        return who if isinstance(who, Person) else Person(f"id-{who.casefold()}", who, trusted=True)

    def next_id(self) -> str:
        return f"event-{next(self._ids)}"

    async def start(
        self,
        method: str | Method,
        topic: str = "How can a library bring in teenagers?",
        *,
        by: str | Person = HOST,
        place: Place | None = None,
        files: Iterable[tuple[str, bytes]] = (),
        **options: object,
    ) -> "Thread":
        """Start a session and let it run to its first wait. A refusal is raised as a `UsageError`."""
        typed = {name: str(value) for name, value in options.items()}
        called = method.name if isinstance(method, Method) else method
        event = Start(
            self.next_id(), place or self.place, self.person(by), called, topic, typed, _uploads(files)
        )
        session = await self.app.router.start(event)
        await self.settle()
        return await self.thread(session)

    async def run(
        self, method: str | Method, topic: str = "How can a library bring in teenagers?", **rest: Any
    ) -> Record:
        """Run a session to its end, with nobody answering."""
        return await (await self.start(method, topic, **rest)).finish()

    async def thread(self, session: str) -> "Thread":
        return Thread(self, session, (await self.app.record(session)).place)

    async def send(self, event: Incoming) -> Reply:
        reply = await self.app.router.handle(event)
        await self.settle()
        return reply

    async def command(self, name: str, argument: str = "", *, by: str | Person = HOST) -> Reply:
        """Use a slash command in the channel. In a thread, `say` it with `!`."""
        return await self.send(Invoked(self.next_id(), self.place, self.person(by), name, argument))

    async def advance(self, seconds: float) -> None:
        self.clock.advance(seconds)
        await self.settle()

    async def settle(self) -> None:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            held = quiet = 0
            await asyncio.sleep(0)
            # Twice running, since a finished write's callbacks are a tick behind it.
            while (quiet := quiet + 1 if self.app.manager.quiet else 0) < 2 and held < 10:
                await self.app.store.run(lambda _: None)
                # With a call held up, all is done once the archive has had time to go round a few times.
                held = held + 1 if self.model.waiting or self.web.waiting else 0


@dataclass
class Thread:
    """One session's thread."""

    room: Room
    id: str
    place: Place

    @property
    def posts(self) -> list[Post]:
        return self.room.chat.posts[self.place.thread]

    @property
    def text(self) -> str:
        """All that was posted, as one would read it."""
        return "\n\n".join(
            f"{post.speaker.name if post.speaker else 'Panelist'}: {post.text}" for post in self.posts
        )

    @property
    def live(self) -> list[Post]:
        """The live posts, the board among them, as they read now."""
        return [post for post in self.posts if post.live]

    @property
    def card(self) -> Card:
        return self.room.chat.cards[self.id][-1]

    async def record(self) -> Record:
        return await self.room.app.record(self.id)

    async def latest(self) -> "Thread":
        """The newest session in this thread, such as a follow-up."""
        return await self.room.thread(await self.room.app.router.latest(self.place) or self.id)

    def message(self, text: str, *, by: str | Person = HOST, files: Iterable[tuple[str, bytes]] = ()) -> Said:
        """Write in the thread without Panelist being told, as when it is down."""
        said = Said(self.room.next_id(), self.place, self.room.person(by), text, _uploads(files))
        self.room.chat.said[self.place.thread].append(said)
        return said

    async def say(
        self, text: str, *, by: str | Person = HOST, files: Iterable[tuple[str, bytes]] = ()
    ) -> Reply:
        return await self.room.send(self.message(text, by=by, files=files))

    async def press(self, label: str, *, by: str | Person = HOST, under: str = "") -> Reply:
        """Press a button on the card, or else on the newest post that has it. `under` is words of that post."""
        posted = (button for post in reversed(self.posts) if under in post.text for button in post.buttons)
        buttons = [*(() if under else self.card.buttons), *posted]
        for button in buttons:
            if button.label == label:
                return await self._invoke(button, by)
        raise AssertionError(f"There is no button {label!r} among {[button.label for button in buttons]}.")

    async def form(self, *, by: str | Person = HOST) -> Form:
        """Open the form of the current wait."""
        reply = await self._invoke(Button("", "answer", self.id), by)
        assert isinstance(reply, Form), reply
        return reply

    async def enter(
        self,
        text: str = "",
        *,
        by: str | Person = HOST,
        about: str = "",
        files: Iterable[tuple[str, bytes]] = (),
    ) -> Reply:
        """Hand in a private entry. `about` is the start of the label of the piece that it is on."""
        form = await self.form(by=by)
        choices = {"about": _values(form, [about])} if about else {}
        return await self._invoke(form, by, Answers({"text": text}, choices, _uploads(files)))

    async def choose(self, *labels: str, by: str | Person = HOST) -> Reply:
        """Vote, or answer a poll, by the start of each option's label."""
        form = await self.form(by=by)
        return await self._invoke(form, by, Answers(choices={"picks": _values(form, labels)}))

    async def fill(self, button: str, values: Mapping[str, object], *, by: str | Person = HOST) -> Reply:
        """Press a button, and send the form that it opens.

        A field goes by its name or the start of its label. A choice takes one or a list of the same.
        Any text that the form comes with stays, unless you replace it.
        """
        form = await self.press(button, by=by)
        assert isinstance(form, Form), form
        texts = {one.name: one.value for one in form.fields if isinstance(one, Text) and one.value}
        choices = {}
        for name, value in values.items():
            field = _named(name, [(f.name, f.label) for f in form.fields])
            if options := next(
                (f.options for f in form.fields if f.name == field and isinstance(f, Choice)), ()
            ):
                chosen = value if isinstance(value, list | tuple) else [value]
                choices[field] = tuple(_named(str(one), options) for one in chosen)
            else:
                texts[field] = str(value)
        return await self._invoke(form, by, Answers(texts, choices))

    async def move_on(self) -> None:
        """Let the wait that ends soonest run out."""
        row = (await self.record()).row
        assert row.wait, f"The session is not waiting; it is {row.status}. {row.reason}"
        ends = min(wait.ends for wait in waits_from_json(row.wait))
        await self.room.advance(max(ends - self.room.clock.now(), 0))

    async def finish(self) -> Record:
        """Let every remaining wait run out, those of actions too."""
        for _ in range(_MOST_WAITS):
            record = await self.record()
            if record.row.status == "paused" or not (record.is_open or record.row.wait):
                return record
            await self.move_on()
        raise AssertionError("The session never ends.")

    async def _invoke(
        self, control: Button | Form, by: str | Person, answers: Answers | None = None
    ) -> Reply:
        room = self.room
        return await room.send(
            Invoked(room.next_id(), self.place, room.person(by), control.command, control.argument, answers)
        )


class _Bare:
    def __init__(self, item: object) -> None:
        self._item = item

    @hookimpl
    def register_methods(self) -> list[Method]:
        return [self._item] if isinstance(self._item, Method) else []

    @hookimpl
    def register_personas(self) -> list[Persona]:
        return [self._item] if isinstance(self._item, Persona) else []

    @hookimpl
    def register_commands(self) -> list[Command]:
        return [self._item] if isinstance(self._item, Command) else []

    @hookimpl
    def register_listeners(self) -> list[Listener]:
        return [self._item] if isinstance(self._item, Listener) else []

    @hookimpl
    def register_tools(self) -> list[Tool]:
        return [self._item] if isinstance(self._item, Tool) else []


def _uploads(files: Iterable[tuple[str, bytes]]) -> tuple[Upload, ...]:
    return tuple(Upload.of(name, data) for name, data in files)


def _values(form: Form, labels: Sequence[str]) -> tuple[str, ...]:
    choices = [field for field in form.fields if isinstance(field, Choice)]
    assert len(choices) == 1, (
        f"The open form, {form.title!r}, is not one list to choose from. "
        f"Use `fill` for its fields: {[field.label for field in form.fields]}."
    )
    return tuple(_named(label, choices[0].options, by_value=False) for label in labels)


def _named(wanted: str, options: Sequence[tuple[str, str]], *, by_value: bool = True) -> str:
    for value, label in options:
        if f"{label} ".startswith((f"{wanted} ", f"{wanted}:")) or (by_value and value == wanted):
            return value
    raise AssertionError(f"{wanted!r} is not among {[label for _, label in options]}.")
