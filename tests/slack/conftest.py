import asyncio
import logging
from contextlib import suppress
from dataclasses import replace

import pytest

from panelist.app import Panelist
from panelist.config import Config
from panelist.platforms.slack import create
from panelist.testing.slack import FakeSlack


class Office:
    """Panelist in this process, connected to a fake workspace with three people in #product."""

    def __init__(self, slack, model, home):
        self.slack, self.model, self.until = slack, model, slack.until
        self.config = Config(home, environ=slack.environ)
        self.maya, self.noor, self.omar = (slack.person(name) for name in ("Maya", "Noor", "Omar"))
        self.channel = slack.channel("product", self.maya, self.noor, self.omar)

    async def up(self, **settings):
        self.config = replace(self.config, **settings)
        self.app = Panelist(self.config, models=self.model)
        self.platform = create(self.config)
        self._running = asyncio.create_task(self.platform.run(self.app))
        await self.slack.connected()

    async def down(self):
        self._running.cancel()
        with suppress(asyncio.CancelledError):
            await self._running
        await self.app.__aexit__()

    async def restart(self, **settings):
        await self.down()
        await self.up(**settings)

    async def start(self, text="brainstorm How do we get trial users to invite a teammate?", channel=None):
        """Maya's slash command. Gives the card once she has been told that the session began."""
        channel, told = channel or self.channel, len(self.maya.whispers)
        await self.maya.slash(channel, text)
        await self.until(lambda: self.maya.whispers[told:])
        assert "started" in self.maya.whispers[told].text
        return channel.messages[-1]

    async def waiting(self, *args, **kwargs):
        """A session that has reached its first wait for people."""
        card = await self.start(*args, **kwargs)
        await self.prompt(card)
        # The card is redrawn at its own pace, and so may get the wait's buttons after the prompt is posted.
        await self.until(lambda: "Waiting for people" in card.text)
        return card

    async def prompt(self, card, after=None):
        """The next post that waits for people."""

        def found():
            later = [m for m in card.replies if not after or m.ts > after.ts]
            return next((m for m in later if "Open until" in m.text), None)

        return await self.until(found)

    async def fill(self, person, message, entered, button=None):
        """Press a button, send its form, and give what the person is then told."""
        await person.press(message, button or next(iter(message.buttons)))
        await person.form()
        return await self.told(person, person.submit(entered))

    async def told(self, person, action):
        """The private reply to an action, which is in a modal if the machine was slow."""
        before = len(person.whispers)
        await action

        def found():
            modal = person.modal
            if modal and not modal.fields and "One moment" not in modal.text:
                person.close()
                return modal
            return next(iter(person.whispers[before:]), None)

        return await self.until(found)

    async def controls(self, person, card):
        return await self.told(person, person.press(card, "Host controls"))

    async def move_on(self, card, prompt):
        """The host ends a wait. Gives the next one."""
        await self.maya.press(prompt, "Move on")
        return await self.prompt(card, after=prompt)

    async def finish(self, card):
        """Have the host move on from every wait, until the card says that it is over."""
        skipped = None

        def pending():
            latest = [m for m in card.replies if "Open until" in m.text][-1:]
            return next((m for m in latest if m is not skipped), None)

        while (prompt := await self.until(lambda: "Export" in card.buttons or pending())) is not True:
            await self.maya.press(skipped := prompt, "Move on")
        await self.app.manager.settled(self.session(card))
        assert "Finished" in card.text
        return await self.app.record(self.session(card))

    def session(self, card):
        return card.key.split("/")[1]


@pytest.fixture
def transport():
    return "socket"


@pytest.fixture
def speed():
    return 1000


@pytest.fixture
async def slack(transport, speed):
    async with FakeSlack(transport, speed=speed) as fake:
        yield fake
    assert fake.violations == []
    assert fake.pings == []
    for channel in fake.workspace.channels.values():
        keys = [message.key for message in channel.by_ts.values() if message.key]
        assert len(keys) == len(set(keys)), "a post was doubled"


@pytest.fixture
async def office(slack, model, tmp_path, caplog):
    running = Office(slack, model, tmp_path / "home")
    await running.up()
    yield running
    await running.down()
    assert [r.getMessage() for r in caplog.get_records("call") if r.levelno >= logging.ERROR] == []
