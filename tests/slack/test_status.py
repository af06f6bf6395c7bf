"""Slack's own working status in a session's thread."""


async def test_it_shows_while_the_panel_works_and_not_while_people_are_waited_for(office):
    release, statuses = office.model.hang(), office.channel.statuses
    card = await office.start("debate Tabs or spaces? rounds=1")
    assert await office.until(lambda: statuses.get(card.ts)) == "is working…"
    release.set()
    await office.prompt(card)
    await office.until(lambda: not statuses)


async def test_it_is_cleared_when_the_host_pauses(office):
    office.model.hang()
    card = await office.start("debate Tabs or spaces?")
    await office.until(lambda: office.channel.statuses)
    await office.maya.press(await office.controls(office.maya, card), "Pause")
    await office.until(lambda: "Paused" in card.text and not office.channel.statuses)


async def test_a_refusal_is_not_repeated_and_harms_nothing(office):
    office.slack.workspace.refusals["assistant.threads.setStatus"] = "not_allowed"
    release = office.model.hang()
    card = await office.start("debate Tabs or spaces? wait=0")
    await office.until(lambda: office.slack.calls["assistant.threads.setStatus"])
    release.set()
    await office.finish(card)
    assert office.slack.calls["assistant.threads.setStatus"] == 1
