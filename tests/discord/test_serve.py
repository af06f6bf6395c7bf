"""`panelist` in a process of its own."""

import asyncio
import signal
from asyncio.subprocess import PIPE, STDOUT
from contextlib import suppress

import pytest

from panelist.testing.model import improvise_for
from panelist.testing.model_server import ModelServer
from panelist_storage import tables
from panelist_storage.store import Store


@pytest.fixture
async def server():
    async with ModelServer(improvise_for) as running:
        yield running


@pytest.fixture
async def launch(discord, server):
    started = []

    async def start(*command, **how):
        environ = {"OPENAI_BASE_URL": server.url, "PANELIST_MODEL": "test-model"}
        started.append(await discord.launch(environ, *command, **how))
        return started[-1]

    yield start
    for process in started:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


@pytest.mark.timeout(240)
async def test_sigkill_loses_and_doubles_no_post_and_sigterm_is_clean(
    discord, launch, general, maya, tmp_path
):
    def until(condition):
        return discord.until(condition, timeout=90)

    bot = await launch()
    await until(lambda: discord.gateway.connected)
    discord.faults.next("POST /webhooks/*", "dropped")
    maya.say(general, f"{discord.mention} brainstorm wait=0 How can a library bring in teenagers?")
    # Discord has stored a persona's post, and the bot will never hear that it did.
    await until(lambda: discord.faults.injected)
    bot.kill()
    await bot.wait()
    [thread] = discord.threads(general)
    assert not any("Export" in post.buttons for post in discord.read(thread))

    bot = await launch(stderr=PIPE)
    await until(lambda: any("Export" in post.buttons for post in discord.read(thread)))
    await until(lambda: "Finished" in discord.read(general)[1].text)
    store, session = Store(tmp_path / "home" / "panelist.db"), discord.read(general)[1].text.split()[-1]
    try:
        while not all(post.receipt for post in (await store.run(tables.load, session)).posts):
            await asyncio.sleep(0.05)
        saved = await store.run(tables.load, session)
    finally:
        await store.close()
    bot.send_signal(signal.SIGTERM)
    _, log = await bot.communicate()

    shown = discord.read(thread)
    assert [post.id for post in shown] == [int(n) for post in saved.posts for n in post.receipt.split(",")]
    assert len({post.text for post in shown}) == len(shown)
    assert any(post.webhook for post in shown)
    assert (len(discord.read(general)), len(discord.backend.webhooks)) == (2, 1)
    assert bot.returncode == 0
    assert not any(word in log.decode() for word in ("Traceback", "Unclosed", "ERROR", discord.token))


async def test_doctor_checks_a_channel_live(discord, launch, general):
    doctor = await launch("doctor", "--live", str(general), stdout=PIPE, stderr=STDOUT)
    report, _ = await doctor.communicate()
    assert "posted, edited and removed" in report.decode()
    assert "voice" not in report.decode()
    assert doctor.returncode == 0
