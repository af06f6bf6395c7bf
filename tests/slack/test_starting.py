"""Every way into a session."""

import pytest

from panelist.config import Access, Who
from panelist.testing.slack.workspace import BOT_USER


def cards(messages):
    return [message for message in messages if message.key.startswith("card/")]


async def test_a_bare_command_opens_a_form_that_starts_a_session(office):
    await office.maya.slash(office.channel)
    form = await office.maya.form()
    assert list(form.fields)[:4] == ["Method", "Topic", "Panel", "Time for people's ideas"]
    entered = {"Method": "brainstorm", "Topic": "Better lunches", "Panel": "artist, economist", "wait": "24h"}
    told = await office.told(office.maya, office.maya.submit(entered))
    (card,) = office.channel.messages
    assert "started" in told.text
    assert "Better lunches" in card.text
    record = await office.app.record(office.session(card))
    assert [persona.id for persona in record.panel] == ["artist", "economist"]
    assert record.row.setup["options"]["wait"] == 86400


@pytest.mark.parametrize(
    ("field", "wrong", "error"),
    [("Panel", "artsit", '"artist"'), ("Time for people's ideas", "soonish", "a time such as")],
)
async def test_a_wrong_value_is_marked_at_its_field_and_the_rest_is_kept(office, field, wrong, error):
    maya = office.maya
    await maya.slash(office.channel)
    await maya.submit({"Method": "brainstorm", "Topic": "Better lunches", field: wrong})
    form = await maya.form()
    assert error in (form.errors.get(field) or form.fields[field]["hint"]["text"])
    assert not office.channel.messages
    await office.told(maya, maya.submit({field: ""}))
    assert "Better lunches" in office.channel.messages[0].text


async def test_an_unknown_method_gets_a_private_suggestion(office):
    told = await office.told(office.maya, office.maya.slash(office.channel, "brainstrom lunch"))
    assert 'did you mean "brainstorm"' in told.text
    assert not office.channel.messages


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("typed", ["", "brainstorm lunch"])
async def test_in_a_channel_it_has_not_joined_it_says_how_to_invite_it(office, private, typed):
    elsewhere = office.slack.channel("other", office.maya, private=private, invited=False)
    told = await office.told(office.maya, office.maya.slash(elsewhere, typed))
    assert "/invite @panelist" in told.text
    assert not elsewhere.messages
    assert "lunch" not in (await office.maya.open_home()).text

    elsewhere.members.add(BOT_USER)
    assert "lunch" in (await office.start("brainstorm lunch", elsewhere)).text


async def test_a_topic_with_no_method_opens_the_form_with_it(office):
    await office.maya.slash(office.channel, "What should Q&amp;A day cover?")
    await office.told(office.maya, office.maya.submit())
    assert "Brainstorm\nWhat should Q&A day cover?" in office.channel.messages[0].text


async def test_the_form_takes_a_file_as_the_brief(office):
    await office.maya.slash(office.channel)
    entered = {"Method": "critique", "Topic": "Is it sound?", "file": {"plan.md": b"Open a shop in Leeds."}}
    await office.told(office.maya, office.maya.submit(entered))
    await office.finish(office.channel.messages[0])
    assert office.model.prompts("Open a shop in Leeds.")


async def test_help_names_a_renamed_command(office):
    await office.restart(environ={**office.config.environ, "PANELIST_SLACK_COMMAND": "ideas"})
    await office.maya.say(office.channel, "@Panelist help")
    [told] = await office.until(lambda: office.channel.messages[1:])
    assert "/ideas METHOD" in told.text
    assert "/panel" not in told.text


@pytest.mark.parametrize("kind", ["private", "direct"])
async def test_it_works_in_a_private_channel_and_in_a_direct_message(office, kind):
    where = office.maya.direct if kind == "direct" else office.slack.channel("p", office.maya, private=True)
    card = await office.waiting(channel=where)
    await office.until((await office.maya.say(card, "No discounts.")).reactions.copy)
    await office.finish(card)
    assert office.model.prompts("No discounts.")
    assert where.messages == [card]


@pytest.mark.parametrize("earlier", [0, 1])
async def test_a_mention_starts_one_session_whichever_event_comes_first(office, earlier):
    office.slack.faults.redeliver = 1
    for _ in range(earlier):
        await office.noor.say(office.channel, "morning")
    asked = await office.maya.say(office.channel, f"@Panelist brainstorm a gift for <@{office.noor.id}>")
    await office.until(lambda: asked.reactions)
    await office.restart()
    await office.slack.emit(asked.to_json() | {"channel": office.channel.id}, office.channel)
    await office.finish(cards(office.channel.messages)[0])
    (card,) = cards(office.channel.messages)
    assert "a gift for @Noor" in card.text


async def test_a_mention_that_only_asks_for_help_is_answered_once(office):
    await office.maya.say(office.channel, "@Panelist help")
    await office.until(lambda: office.channel.messages[1:])
    await office.restart()
    assert (len(office.channel.messages), office.maya.whispers) == (2, [])


async def test_a_mention_in_a_thread_takes_the_discussion_as_the_brief(office):
    root = await office.noor.say(office.channel, "Churn doubled in March.")
    for n in range(20):
        await office.omar.say(root, f"Observation {n}, for <@{office.maya.id}>.")
    await office.maya.say(root, "@Panelist brainstorm fixes")
    (card,) = await office.until(lambda: cards(root.replies))
    await office.maya.press(await office.prompt(root), "Move on")
    prompt, *_ = await office.until(lambda: office.model.prompts("Churn doubled in March."))
    assert "Observation 19, for @Maya." in prompt
    assert "<@" not in prompt
    assert office.channel.messages == [root]
    assert "fixes" in card.text


async def test_the_shortcut_takes_a_message_and_its_file_under_its_authors_name(office):
    root = await office.noor.say(office.channel, "Our *plan*", {"plan.txt": b"Open a shop in Leeds."})
    await office.maya.shortcut(root)
    await office.maya.form()
    await office.restart()
    await office.told(office.maya, office.maya.submit({"Method": "brainstorm"}))
    (card,) = cards(root.replies)
    record = await office.app.record(office.session(card))
    briefs = [(t.author_id, record.text(n)) for n, t in record.turns.items() if t.kind == "brief"]
    assert [author for author, _ in briefs] == [office.noor.id] * 2
    assert briefs[0][1] == "Our **plan**"
    assert "Open a shop in Leeds." in briefs[1][1]


async def test_a_form_asked_for_by_message_opens_from_a_button(office):
    offer = await office.told(office.maya, office.maya.say(office.channel, "@Panelist start"))
    await office.maya.press(offer, "Open the form")
    assert "Topic" in (await office.maya.form()).fields


async def test_home_lists_ones_own_sessions_and_the_personas(office):
    await office.finish(await office.start("brainstorm Old topic"))
    await office.waiting("brainstorm New topic")
    text = (await office.maya.open_home()).text
    marks = ["Running", "New topic", "Recent", "Old topic", "Personas", "Ecologist"]
    assert sorted(marks, key=text.index) == marks
    assert "topic" not in (await office.noor.open_home()).text.partition("Personas")[0]


async def test_home_starts_a_session_in_a_chosen_channel_or_else_alone(office):
    maya, not_hers = office.maya, office.slack.channel("theirs", office.noor)
    await maya.press(await maya.open_home(), "Start a session")
    await office.told(maya, maya.submit({"Method": "brainstorm", "Topic": "Alone"}))
    assert "Alone" in maya.direct.messages[0].text

    await maya.press(await maya.open_home(), "Start a session")
    await maya.submit({"Method": "brainstorm", "Topic": "Together", "Channel": not_hers})
    await office.until(lambda: "Join that" in maya.modal.text + maya.modal.errors.get("Channel", ""))
    if not maya.modal.fields:
        maya.close()
    await office.told(maya, maya.submit({"Channel": office.channel}))
    assert "Together" in office.channel.messages[0].text
    assert not not_hers.messages


async def test_someone_from_another_workspace_is_refused_even_if_an_admin_there(office):
    guest = office.slack.person("Guest", outsider=True, admin=True)
    office.channel.members.add(guest.id)
    assert "not allowed" in (await office.told(guest, guest.slash(office.channel, "brainstorm x"))).text
    await office.restart(access=Access(allow=Who(spaces=("T0HOME",))))
    card = await office.waiting()
    assert "Only the host" in (await office.told(guest, guest.press(card, "Host controls"))).text


async def test_user_groups_are_roles(office):
    designer = office.slack.person("Dana", groups=("SDESIGN",))
    office.channel.members.add(designer.id)
    await office.restart(access=Access(allow=Who(roles=("SDESIGN",))))
    for person, answer in ((office.maya, "only to certain roles"), (designer, "started")):
        assert answer in (await office.told(person, person.slash(office.channel, "brainstorm x"))).text
