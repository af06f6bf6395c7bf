"""An admin makes personas with nothing but Discord."""

LIFT = "The east lift does not fit a bed."


async def test_an_admin_imports_a_card_and_makes_a_persona_whose_lore_is_in_its_prompt(
    discord, app, general, model, public_data
):
    ada = discord.person("ada", manage_guild=True)

    async def step(shown, button, values=None):
        answer = await ada.press(shown.messages[-1], button)
        answer = await ada.submit(answer, values) if values else answer
        assert answer.private
        return answer

    listing = await ada.slash(general, "panel personas")
    card = public_data / "cards/test_character_with_lorebook.charx"
    found = await step(
        listing, "Import", {"A character card or a TOML file": [(card.name, card.read_bytes())]}
    )
    await step(found, "Save")

    words = {
        "Name": "Porter",
        "Who are they, and how do they think?": "You walk it.",
        "Emoji": "<:hat:123456789012345678>",
    }
    draft = await step(listing, "New draft", words)
    lore = {"Add knowledge files, or a picture": [("ward.md", LIFT.encode())]}
    draft = await step(draft, "Picture and files", lore)
    model.when(LIFT, reply="Take the west lift.")
    tried = await step(draft, "Try it", {"Ask them something": "Which lift fits a bed?"})
    assert "Take the west lift." in tried.text
    exported = await step(await step(tried, "Save"), "Export")
    assert LIFT.encode() in exported.messages[0].files["porter.toml"]

    topic = "Which lift fits a bed, and what is the secret?"
    started = await ada.slash(
        general, "panel debate", topic=f"{topic} wait=0", panel="porter,lorebook-test-character"
    )
    assert "started" in started.text

    def post_by(name):
        posts = (post for thread in discord.threads(general) for post in discord.read(thread))
        return next((post for post in posts if name in post.author), None)

    await discord.until(lambda: post_by("Porter") and post_by("Lorebook"))
    assert "Take the west lift." in post_by("Porter").text
    assert model.prompts("You are Lorebook Test Character", "This is a secret lore entry.")
    assert "123456789012345678" in post_by("Porter").avatar
    assert post_by("Lorebook").avatar
