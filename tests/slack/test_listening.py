"""What is heard in a session's thread, and what is not."""

from unittest.mock import patch

import pytest

from panelist.events import Person, Place
from panelist.testing.slack import FakeSlack


async def heard(office, person, card, text, files=None):
    message = await person.say(card, text, files)
    await office.until(lambda: message.reactions)
    return message


async def test_a_remark_is_ticked_and_reaches_the_panel_by_display_name(office):
    card = await office.waiting()
    aside = await office.omar.say(card, "// lunch?")
    await heard(office, office.noor, card, f"Assume no budget, as <@{office.omar.id}> said &amp; <!here>")
    await office.finish(card)
    assert office.model.prompts("Noor", "Assume no budget, as @Omar said & @here")
    assert not office.model.prompts("lunch?")
    assert not aside.reactions


async def test_edits_and_deletions_reach_later_prompts(office):
    card = await office.waiting()
    changed = await office.noor.say(card, "The budget is ten.")
    await office.noor.edit(changed, "The budget is twenty.")
    await office.noor.delete(await office.noor.say(card, "My password is hunter2."))
    await heard(office, office.noor, card, "That is all.")
    await office.finish(card)
    assert office.model.prompts("The budget is twenty.")
    assert not office.model.prompts("The budget is ten.") + office.model.prompts("hunter2")


@pytest.mark.parametrize("now", ["Chair, what of JENGA?", None])
async def test_a_question_that_waits_follows_its_edit_or_deletion(office, now):
    card, noor, model, router = await office.waiting(), office.noor, office.model, office.app.router
    await office.finish(card)
    written = model.hang("are you sure")
    await noor.say(card, "Chair, are you sure?")
    await office.until(lambda: model.waiting)
    waiting = await noor.say(card, "Chair, what of ATLAS?")
    with patch.object(router, "foresee", wraps=router.foresee) as foresee:
        await (noor.edit(waiting, now) if now else noor.delete(waiting))
        await office.until(lambda: foresee.called)
    written.set()
    await noor.say(card, "Chair, is that all?")
    await office.until(
        lambda: model.prompts("Topic: Chair, is that all?") and (model.prompts("JENGA") or not now)
    )
    assert model.prompts("ATLAS") == []


async def test_other_bots_and_channel_chatter_make_no_turns(office):
    card = await office.waiting()
    looked_up, bot = office.slack.calls["users.info"], office.slack.app("Parrot")
    for _ in range(2):
        await bot.say(card, "@Panelist beep boop")
    chatter = await office.noor.say(office.channel, "<!everyone> jam starts")
    await office.omar.say(chatter, "jam is on")
    await office.finish(card)
    assert not office.model.prompts("beep boop") + office.model.prompts("jam")
    assert office.channel.messages == [card, chatter]
    assert not office.noor.whispers + office.omar.whispers
    assert office.slack.calls["users.info"] == looked_up + 1, "only to tell the bot from a person's relay"


async def test_a_long_paste_with_no_content_type_is_read(office):
    card = await office.waiting()
    await heard(office, office.noor, card, "", {"message.txt": "Café owners churn.".encode("utf-16")})
    await office.finish(card)
    assert office.model.prompts("Café owners churn.")


async def test_a_sign_in_page_is_never_taken_for_the_file(office):
    card = await office.waiting()
    office.slack.workspace.scopes.remove("files:read")
    await office.noor.say(card, "See this", {"page.html": b"<p>Plan</p>"})
    await office.until(lambda: "files:read" in office.channel.text)
    await office.finish(card)
    assert office.model.prompts("See this")
    assert not office.model.prompts("page.html")


async def test_the_token_goes_to_slacks_own_hosts_only(office):
    card = await office.waiting()
    async with FakeSlack() as other_host:
        file = other_host.workspace.new_file("plan.txt", b"Plan").info
        event = {
            "type": "message",
            "channel": office.channel.id,
            "thread_ts": card.ts,
            "ts": "9.1",
            "text": "",
        }
        event |= {"subtype": "file_share", "user": office.noor.id, "files": [file]}
        told = await office.told(office.noor, office.slack.emit(event, office.channel))
    assert "not stored in Slack" in told.text


async def test_a_file_that_arrives_as_a_bare_id_is_looked_up(office):
    card = await office.waiting()
    file = office.slack.workspace.new_file("plan.txt", b"Open in Leeds.").info
    message = await office.noor.say(office.channel, "placeholder")
    event = message.to_json() | {"channel": office.channel.id, "thread_ts": card.ts, "subtype": "file_share"}
    await office.slack.emit(
        event | {"files": [{"id": file["id"], "file_access": "check_file_info"}]}, office.channel
    )
    await office.until(lambda: message.reactions)
    await office.finish(card)
    assert office.model.prompts("Open in Leeds.")


async def test_a_reply_made_while_the_bot_was_down_is_heard_once(office):
    card = await office.waiting()
    await office.down()
    missed = office.slack.workspace.manifest["settings"]["event_subscriptions"]["bot_events"]
    missed.remove("message.channels")
    remark = await office.noor.say(card, "Finance said no.")
    missed.append("message.channels")
    await office.up()
    await office.until(lambda: remark.reactions)
    await office.slack.emit(remark.to_json() | {"channel": office.channel.id}, office.channel)
    record = await office.finish(card)
    assert [record.text(n) for n, t in record.turns.items() if t.kind == "remark"] == ["Finance said no."]
    assert office.model.prompts("Finance said no.")


@pytest.mark.parametrize("way", ["button", "stop", "!stop", "@Panelist stop"])
async def test_stop_from_inside_the_thread_cancels_the_model_call(office, way):
    office.model.hang()
    card = await office.start("brainstorm lunch wait=0")
    await office.until(lambda: office.model.waiting)
    controls = await office.controls(office.maya, card)
    await (office.maya.press(controls, "Stop") if way == "button" else office.maya.say(card, way))
    await office.until(lambda: "Stopped by Maya" in card.text and not office.model.waiting)
    assert {message.speaker for message in card.replies} <= {"Panelist", "Maya"}


async def test_only_the_host_or_an_admin_steers(office):
    admin = office.slack.person("Ada", admin=True)
    office.channel.members.add(admin.id)
    card = await office.waiting()
    assert "Only the host" in (await office.told(office.noor, office.noor.say(card, "!pause"))).text
    await admin.press(await office.controls(admin, card), "Pause")
    await office.until(lambda: "Paused" in card.text)


@pytest.mark.parametrize("what", ["card", "channel"])
async def test_a_session_ends_when_its_place_goes(office, what):
    card = await office.waiting()
    session = office.session(card)
    await (office.maya.delete(card) if what == "card" else office.maya.archive(office.channel))
    ended = await office.app.manager.settled(session)
    assert ended.row.status == "stopped"
    assert what in ended.row.reason
    assert office.channel.messages == [card]


async def test_reading_follows_channel_membership(office):
    crowd = [office.slack.person(f"P{n}") for n in range(40)]
    secret = office.slack.channel("secret", *crowd, private=True)
    unseen = office.slack.channel("unseen", *crowd, private=True, invited=False)
    await office.waiting()

    async def can_read(member, channel, space="T0HOME"):
        return await office.platform.can_read(Person(member.id, ""), Place("slack", space, channel.id, "1.1"))

    assert await can_read(crowd[-1], secret)
    assert await can_read(office.maya, office.maya.direct)
    assert not await can_read(office.maya, secret)
    assert not await can_read(office.noor, office.maya.direct)
    assert not await can_read(crowd[-1], unseen)
    assert not await can_read(crowd[-1], secret, "T0OTHER")
    await crowd[-1].leave(secret)
    await office.told(office.maya, office.maya.slash(office.channel, "help"))
    assert not await can_read(crowd[-1], secret)


async def test_a_removed_entry_is_taken_down_in_all_its_parts(office):
    card = await office.start("critique A story about a lighthouse entries=yes")
    entering = await office.prompt(card)
    await office.fill(office.noor, entering, {"file": {"story.txt": b"A quokka came. " * 600}})
    await office.move_on(card, entering)
    before = list(card.replies)
    parts = [message for message in before if "quokka" in message.text]
    assert len(parts) >= 3
    office.slack.faults.plan("chat.delete", None, "lost")
    await office.maya.say(card, f"!remove {parts[0].text.splitlines()[0]}")
    await office.until(lambda: "quokka" not in office.channel.text)
    assert [message for message in before if message not in card.replies] == parts


async def test_a_closed_wait_loses_its_buttons_and_a_removed_idea_leaves_its_neighbour_in_place(office):
    card = await office.waiting()
    entering = card.replies[0]
    await office.fill(office.noor, entering, {"text": "A walrus\nA pelican"})
    await office.move_on(card, entering)
    await office.until(lambda: not entering.buttons)
    assert "Open until" not in entering.text

    ideas = next(message for message in card.replies if "walrus" in message.text)
    label = next(line for line in ideas.text.splitlines() if "walrus" in line).split()[0]
    await office.maya.say(card, f"!remove {label}")
    await office.until(lambda: "walrus" not in office.channel.text)
    assert "pelican" in ideas.text
    assert ideas in card.replies
