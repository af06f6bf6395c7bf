"""A schedule, through real Bolt."""

import time

from panelist.clock import Clock
from panelist_storage import listings

TOPIC = "What should we try this week?"


async def test_a_weekly_brainstorm_from_the_form_starts_once_across_a_restart(office, monkeypatch):
    maya, channel = office.maya, office.channel
    # It is made a week ago, so that the session's own times agree with Slack's.
    words = time.strftime("every %A at %H:%M", time.gmtime(time.time() - 120))
    with monkeypatch.context() as patch:
        patch.setattr(Clock, "now", lambda _: time.time() - 7 * 86400)
        listing = await office.told(maya, maya.slash(channel, "schedule"))
        entered = {"When": words, "Time zone": "UTC", "Topic": TOPIC}
        made = await office.fill(maya, listing, entered, button="New schedule")
        assert made.text.count(words[-5:]) == 3
        await office.down()
    assert channel.messages == []
    await office.up()
    [card] = await office.until(lambda: channel.messages)
    await office.prompt(card)
    await office.restart()
    assert "Next: " in (await office.told(maya, maya.slash(channel, "schedule"))).text
    await office.until(lambda: office.app.manager.quiet)
    [row] = await office.app.store.run(listings.newest, 5)
    assert (row.method, row.host_id) == ("brainstorm", maya.id)
    assert [TOPIC in message.text for message in channel.messages] == [True]
