"""A schedule, through real discord.py."""

import time

from panelist.clock import Clock
from panelist_storage import listings
from tests.discord.test_sessions import TOPIC, Watcher


async def test_a_weekly_brainstorm_from_the_form_starts_once_across_a_restart(
    discord, serving, general, maya, monkeypatch
):
    # It is made a week ago, so that the session's own times agree with Discord's.
    words = time.strftime("every %A at %H:%M", time.gmtime(time.time() - 120))
    with monkeypatch.context() as patch:
        patch.setattr(Clock, "now", lambda _: time.time() - 7 * 86400)
        async with serving():
            form = await maya.press((await maya.slash(general, "panel schedule")).messages[0], "New schedule")
            wrong = await maya.submit(form, {"When": words, "Time zone": "Mars", "Topic": TOPIC})
            assert "**Time zone**" in wrong.text
            again = await maya.press(wrong.messages[0], wrong.messages[0].buttons[0])
            made = await maya.submit(again, {"Time zone": "UTC"})
            assert made.private
            assert made.text.count(words[-5:]) == 3
    assert discord.threads(general) == []
    for _ in range(2):
        async with serving() as app:
            await discord.until(lambda: discord.threads(general))
            await Watcher(discord, general).shows(TOPIC)
            assert "Next: " in (await maya.slash(general, "panel schedule")).text
            await discord.until(lambda: app.manager.quiet)
            [row] = await app.store.run(listings.newest, 5)
    assert (row.method, row.host_id) == ("brainstorm", str(maya.id))
    assert len(discord.threads(general)) == 1
