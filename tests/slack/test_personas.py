"""An admin makes personas with nothing but Slack."""

TIDE = "The harbour gate shuts at half tide."


async def test_an_admin_imports_a_card_and_makes_a_persona_whose_lore_is_in_its_prompt(office, public_data):
    ada = office.slack.person("Ada", admin=True)
    office.channel.members.add(ada.id)

    async def step(shown, button, expected, entered=None):
        """The reply is in a modal if it was slow, and its buttons are then pressed there."""
        before = len(ada.whispers)
        await ada.press(shown, button)
        if entered:
            await ada.submit(entered)
        return await office.until(
            lambda: next(
                (one for one in (ada.modal, *ada.whispers[before:]) if one and expected in one.text), None
            )
        )

    async def listing():
        while ada.modal:
            ada.close()
        await ada.slash(office.channel, "personas")
        return await office.until(
            lambda: next((one for one in ada.whispers if "Import" in one.buttons), None)
        )

    file = public_data / "cards/with_lorebook.json"
    found = await step(await listing(), "Import", "Left out", {"file": {file.name: file.read_bytes()}})
    await step(found, "Save", "Saved.")

    words = {"Name": "Wren", "prompt": "You keep the harbour.", "Emoji": ":harbour_hat:"}
    draft = await step(await listing(), "New draft", "Not saved yet", words)
    draft = await step(draft, "Picture and files", "tides.md", {"file": {"tides.md": TIDE.encode()}})
    office.model.when(TIDE, reply="Be in by half tide.")
    tried = await step(draft, "Try it", "Be in by half tide.", {"question": "When does the gate shut?"})
    await step(await step(tried, "Save", "Saved."), "Export", "wren.toml")
    assert TIDE.encode() in ada.downloads["wren.toml"]
    assert not office.channel.messages

    card = await office.start(
        "debate A lore test: when does the gate shut? panel=wren,character-with-lorebook wait=0"
    )
    await office.finish(card)
    assert "Be in by half tide." in next(post for post in card.replies if "Wren" in post.speaker).text
    assert office.model.prompts("You are Character with Lorebook", "This is test lore content for entry 1.")
