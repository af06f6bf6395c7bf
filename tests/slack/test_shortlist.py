"""The example with a live list, an action, scores and a command."""

import shutil


async def test_the_shortlist_example_works_across_a_restart(office, pytestconfig):
    (plugins := office.config.home / "plugins").mkdir(parents=True, exist_ok=True)
    shutil.copy(pytestconfig.rootpath / "plugins/examples/shortlist/panelist_shortlist.py", plugins)
    await office.restart()
    office.model.when("but simpler", reply="Put up one poster.")
    maya, card = office.maya, await office.start("shortlist Bring in teenagers")
    adding = await office.prompt(card)
    [board] = (message for message in card.replies if "Simpler" in message.buttons)
    await office.fill(office.noor, adding, {"text": "Lend consoles"}, button="Add")
    await maya.press(board, "Simpler")
    await maya.form()

    await office.restart()
    await maya.submit({"Item": "#2"})
    await office.until(lambda: "#3 Put up one poster." in board.text)
    await maya.press(await office.move_on(card, adding), "Score")
    fields = (await maya.form()).fields
    assert len(fields) == 8
    await office.told(maya, maya.submit({label: "5" if label.startswith("#3") else "2" for label in fields}))
    await office.finish(card)

    assert "Start with #3: Put up one poster." in card.replies[-1].text
    assert "Lend consoles (Noor; impact 2" in board.text
    checklist = await office.told(maya, maya.say(card, "!checklist"))
    assert checklist.text.endswith("☐ #3 Put up one poster.\n☐ #4 Lend consoles")
