import asyncio
import os
import time
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from panelist.access import refusal
from panelist.app import Panelist
from panelist.commands.command import Command
from panelist.config import Config
from panelist.events import Place
from panelist.methods import Method
from panelist.options import ROUNDS
from panelist.persona import Panel, Persona
from panelist.personas.catalogue import Catalogue
from panelist.platforms.discord.platform import DiscordPlatform
from panelist.routing.router import Router
from panelist.testing.discord import Emulator
from panelist.testing.discord.schema import Schema
from panelist.views import Card, Post


@pytest.fixture(scope="session")
def schema():
    path = Path(os.environ.get("PANELIST_TEST_DATA", ""), "discord-openapi.json")
    return Schema(path) if path.is_file() else None


@pytest.fixture
async def discord(schema):
    """Every test fails if any request broke a limit or Discord's schema, or could have pinged."""
    async with Emulator(schema=schema) as emulator:
        yield emulator
    assert emulator.violations == []


@pytest.fixture
def general(discord):
    return discord.channel("general")


@pytest.fixture
def maya(discord):
    return discord.person("maya")


@pytest.fixture
def hasty():
    """Makes a platform that does not wait on the clock."""

    def make(token=Emulator.token):
        platform = DiscordPlatform(token)
        platform.guild_wait = platform.draft_interval = platform.card_interval = 0.03
        platform.proxy_wait = 0.5
        return platform

    return make


class Seam:
    """Stands where the core would, to see exactly what crosses the `Platform` seam."""

    def __init__(self, emulator, make_platform):
        self._emulator, self._make_platform, self._keys = emulator, make_platform, count()
        self.events = []
        self.reply = None
        self.attaches = 0
        self.config = Config(Path())
        self.methods = {
            "brainstorm": Method("brainstorm", None, "Find ideas", (), (ROUNDS,), menu="Brainstorm on this"),
            "critique": Method(
                "critique", None, "Review a piece", (), reads_files=True, menu="Critique this"
            ),
        }
        self.commands = {
            "search": Command("search", None, "Search", "the words to find", slash=True),
            "persona": Command("persona", None, "Make a persona", slash=True, opens_form=True),
        }
        self.registry = self.router = self.roster = self._context = self

    seatable = Router.seatable

    def foresee(self, change):
        """No message waits here."""

    def refusal(self, person, place):
        return refusal(self.config.access, person, place)

    async def attach(self, platform):
        self.attaches += 1

    async def handle(self, event):
        self.events.append(event)
        return await self.reply(event) if callable(self.reply) else self.reply

    async def catalogue(self, place):
        people = {name.lower(): Persona(name.lower(), name) for name in ("Artist", "Builder", "Ecologist")}
        return Catalogue(people, {"makers": Panel("makers", ("artist", "builder"))})

    @asynccontextmanager
    async def running(self):
        self.platform, before = self._make_platform(), self.attaches
        task = asyncio.create_task(self.platform.run(self))
        try:
            await self._emulator.until(lambda: self.attaches > before or (task.done() and task.result()))
            yield self
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    def place(self, channel):
        where = self._emulator.backend.channels[channel]
        if where.guild_id is None:
            return Place("discord", "", str(channel), str(channel), direct=True)
        if where.is_thread:
            return Place("discord", str(where.guild_id), str(where.parent_id), str(channel))
        return Place("discord", str(where.guild_id), str(channel))

    def card(self, **changes):
        card = Card("s1", "Brainstorm", "Names for a cat", "maya", (), "running", "ideas", "", None, "$0.02")
        return replace(card, **{"created": time.time(), **changes})

    def post(self, text, speaker=None, **rest):
        return Post(f"key{next(self._keys)}", text, speaker, created=time.time(), **rest)

    async def heard(self, events=1):
        await self._emulator.until(lambda: len(self.events) >= events)
        return self.events[events - 1]

    async def settled(self):
        """Wait until the bot has read all that the gateway has sent so far."""
        marker = str(self._emulator.owner.say(self._emulator.owner.dm, "marker"))

        def found():
            return next((event for event in self.events if getattr(event, "id", "") == marker), None)

        self.events.remove(await self._emulator.until(found))


@pytest.fixture
def idle_seam(discord, hasty):
    return Seam(discord, hasty)


@pytest.fixture
async def seam(idle_seam, general, maya):
    async with idle_seam.running():
        yield idle_seam


@pytest.fixture
async def home(seam, general):
    """A session's thread, as `place` and as `thread`, and its card's receipt."""
    opened = await seam.platform.open(seam.place(general), seam.card(), again=False)
    return SimpleNamespace(place=opened.place, thread=int(opened.place.thread), card=opened.card)


@pytest.fixture
def serving(discord, general, hasty, model, tmp_path):
    """The whole of Panelist, with a scripted model, connected to the emulator for the length of a block."""

    @asynccontextmanager
    async def serve(**settings):
        async with Panelist(Config(tmp_path / "home", **settings), models=model) as app:
            before = discord.gateway.identifies
            task = asyncio.create_task(hasty().run(app))
            try:
                await discord.until(lambda: discord.commands and discord.gateway.identifies > before)
                yield app
            finally:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task

    return serve


@pytest.fixture
async def app(serving, maya):
    async with serving() as running:
        yield running
