"""Forms at Slack's limits, and the commands that answer in private."""

from panelist.platforms.slack import modals
from panelist.testing.slack import blockkit
from panelist.views import Attach, Choice, Form, Notice, Text

PINGS = "@everyone <!channel> <@U0123>"


def drawn(*fields):
    view = modals.form(Form(PINGS * 3, "save", "x", fields, PINGS), modals.Origin("C1"))
    blockkit.check_view(view)
    assert not blockkit.pings("", view["blocks"])
    return view


def sent_unchanged(view):
    values = {}
    for block in view["blocks"]:
        if element := block.get("element"):
            state = {key.replace("initial", "selected"): value for key, value in element.items()}
            values[block["block_id"]] = {
                element["action_id"]: state | {"value": element.get("initial_value")}
            }
    return modals.filled(view | {"state": {"values": values}})


def test_a_value_too_long_for_one_box_comes_back_whole():
    prompt = "You ask what happens at 3 a.m. 🌙\n" * 200
    assert sent_unchanged(drawn(Text("prompt", PINGS, prompt, long=True))).texts == {"prompt": prompt}


def test_a_full_ballot_shows_long_entries_and_returns_any_value():
    options = (
        ("", PINGS),
        ("v" * 200, "long value"),
        *((str(n), "idea " * 40 + f"end{n}") for n in range(98)),
    )
    view = drawn(Choice("picks", "Choose", options, ("v" * 200, "", "7"), most=3), Attach("file", "File", 50))
    assert sent_unchanged(view).choices == {"picks": ("v" * 200, "", "7")}
    assert "end97" in blockkit.read(view["blocks"])


def test_options_that_lose_only_a_word_are_not_repeated_under_the_menu():
    view = drawn(
        Choice("method", "Method", (("a", "word " * 17), ("b", "short"))),
        Text("t", "Topic"),
        Text("p", "Panel"),
    )
    assert "word" not in blockkit.read(view["blocks"])


def test_inputs_that_slack_leaves_out_keep_what_they_began_with():
    view = drawn(
        Text("name", "Name", "Ada"),
        Text("note", "Note", required=False),
        Choice("one", "One", (("a", "A"), ("b", "B")), ("b",)),
        Attach("file", "File"),
    )
    filled = modals.filled(view | {"state": {"values": {"name": {"stale": {"value": "Old"}}}}})
    assert (filled.texts, filled.choices, filled.files) == ({"name": "Ada", "note": ""}, {"one": ("b",)}, [])


def test_a_huge_notice_fits_a_modal_and_says_that_it_is_cut():
    view = modals.notice(Notice("word " * 80_000), modals.Origin("C1"))
    blockkit.check_view(view)
    assert "too long to show" in blockkit.read(view["blocks"])


async def test_a_persona_made_in_a_form_speaks_with_the_emoji_that_slack_named(office):
    admin = office.slack.person("Ada", admin=True)
    office.channel.members.add(admin.id)
    listing = await office.told(admin, admin.slash(office.channel, "personas"))
    entered = {"Name": "Night Nurse", "prompt": "You work nights.", "Emoji": ":crescent_moon:"}
    await office.fill(admin, listing, entered, button="New persona")
    card = await office.start("brainstorm lunch panel=night-nurse,artist wait=0")
    await office.finish(card)
    post = next(message for message in card.replies if message.speaker == "Night Nurse")
    assert post.extra["icons"] == {"emoji": ":crescent_moon:"}


async def test_ideas_sent_after_the_wait_has_closed_are_not_lost(office):
    card, noor = await office.waiting(), office.noor
    await noor.press(card, "Add ideas privately")
    form = await noor.form()
    await office.finish(card)
    await noor.submit({"text": "A late walrus"})
    await office.until(lambda: "closed" in "".join(form.errors.values()) + noor.modal.text)
    assert list(form.typed.values()) == ["A late walrus"]
    assert "walrus" not in office.channel.text


async def test_search_and_export_reach_only_what_the_person_can_read(office):
    secret = office.slack.channel("secret", office.maya, private=True)
    card = await office.start("brainstorm the walrus merger wait=0", channel=secret)
    await office.finish(card)
    for person, found in ((office.maya, True), (office.noor, False)):
        told = await office.told(person, person.slash(office.channel, "search walrus"))
        assert ("merger" in told.text) is found
        await office.told(person, person.slash(office.channel, f"export {office.session(card)}"))
        assert bool(person.downloads) is found
    assert not office.channel.messages
