"""The example with a live list, an action, scores and a command."""

import shutil

LONG = "Open the reading room until midnight on Fridays, with free pizza and no adults at the desk."


async def test_the_shortlist_example_works_across_a_restart(
    discord, serving, model, general, maya, tmp_path, pytestconfig
):
    (plugins := tmp_path / "home" / "plugins").mkdir(parents=True)
    shutil.copy(pytestconfig.rootpath / "plugins/examples/shortlist/panelist_shortlist.py", plugins)
    model.when("Propose one thing", reply=LONG)
    model.when("but simpler", reply="Put up one poster.")

    def post(words):
        posts = lambda: (m for thread in discord.threads(general) for m in discord.read(thread))  # noqa: E731
        return discord.until(lambda: next((m for m in posts() if words in m.text), None))

    async with serving():
        await maya.slash(general, "panel shortlist", topic="Bring in teenagers", constraints="no budget")
        adding, board, ola = await post("What is missing?"), await post("#2"), discord.person("ola")
        await ola.submit(await ola.press(adding, "Add"), {"Ideas, one a line": "Lend consoles"})
        choosing = await maya.press(board, "Simpler")

    async with serving():
        await maya.submit(choosing, {"Item": [f"#2 {LONG}"]})
        assert (await post("Put up one poster.")).id == board.id
        await maya.press(adding, "Move on")
        scoring = await post("how easy is it?")
        message, button, labels = scoring, "Score", []
        while button:
            page = await maya.press(message, button)
            labels += page.fields
            answer = await maya.submit(page, {f: ["5" if f.startswith("#3") else "2"] for f in page.fields})
            message = answer.messages[-1]
            button = "Continue" * ("Continue" in message.buttons)
        await maya.press(scoring, "Move on")
        await post("Start with #3:** Put up one poster.")
        assert (await post("Lend consoles (ola; impact 2")).id == board.id
        checklist = await maya.slash(board.channel, "panel checklist")

    assert checklist.text.endswith("☐ #3 Put up one poster.\n☐ #4 Lend consoles")
    assert "#1 impact: Open the reading room until midni…" in labels
    heads = {label.partition(":")[0] for label in labels}
    assert heads == {f"#{n} {criterion}" for n in range(1, 5) for criterion in ("impact", "ease")}
    assert model.prompts("but simpler", "no budget")


async def test_every_built_in_method_fits_under_one_command_with_its_constraints(discord, app):
    offered = {
        one["name"]: [o["name"] for o in one.get("options") or ()]
        for one in discord.commands["panel"]["options"]
    }
    listed = [method.name for method in app.router.methods.values() if method.listed]
    assert [name for name in listed if "constraints" not in offered.get(name, ())] == []
