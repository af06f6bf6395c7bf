"""Slack being slow, refusing, or losing replies. The fixture checks that no post is ever doubled."""

import asyncio
import json
import sqlite3
import time

import aiohttp
import pytest

from panelist.errors import PlatformError
from panelist.events import Place
from panelist.testing.slack import blockkit
from panelist.testing.slack.transport import signed
from panelist.views import Card, Post, Speaker
from panelist_storage import tables

ADA = Speaker("ada", "Ada", "🌱")


async def assert_all_posted_in_order(office, card):
    saved = await office.app.store.run(tables.load, office.session(card))
    numbers = [int(message.key.split("-")[1].split("/")[0]) for message in card.replies if message.key]
    assert numbers == [post.number for post in saved.posts]


@pytest.mark.parametrize("fault", ["ratelimited", "unavailable", "dropped", "lost", "internal_error"])
async def test_a_failed_post_is_neither_lost_nor_doubled(office, fault):
    office.slack.faults.plan("chat.postMessage", fault, None, None, fault, None, fault)
    card = await office.start("brainstorm lunch wait=0")
    await office.finish(card)
    await assert_all_posted_in_order(office, card)
    assert office.channel.messages == [card]
    assert office.slack.faults.injected[fault] == 3


async def test_a_message_that_the_archive_cannot_take_is_not_dropped_in_silence(office, monkeypatch, caplog):
    def locked(*_):
        raise sqlite3.OperationalError("database is locked")

    card = await office.waiting()
    monkeypatch.setattr(tables, "latest_in", locked)
    told = await office.told(office.noor, office.noor.say(card, "Think of the night shift"))
    assert "could not save that" in told.text
    assert "database is locked" in caplog.text
    caplog.clear()


@pytest.mark.parametrize("metadata_comes_back", [True, False])
async def test_a_long_post_cut_short_is_completed(office, metadata_comes_back):
    card = await office.waiting("brainstorm lunch frame=no")
    place, before = Place("slack", "T0HOME", office.channel.id, card.ts), len(card.replies)
    post = Post(
        "long", "\n\n".join(f"Part {n}. " + "word " * 600 for n in range(3)), ADA, created=time.time()
    )
    office.slack.faults.plan("chat.postMessage", None, "lost")
    with pytest.raises(PlatformError, match="did not answer"):
        await office.platform.send(place, post, again=False)
    for message in card.replies[before:] * (not metadata_comes_back):
        del message.extra["metadata"]
    receipt = await office.platform.send(place, post, again=True)
    assert [message.text[:6] for message in card.replies[before:]] == ["Part 0", "Part 1", "Part 2"]
    assert receipt.split(",") == [message.ts for message in card.replies[before:]]


async def test_a_post_whose_rich_text_is_refused_goes_as_plain_text(office, monkeypatch):
    def check(blocks, usual=blockkit.check_message):
        if any(node["type"] == "rich_text_list" for node in blockkit.walk(blocks)):
            raise blockkit.Invalid("a rule that nobody knew of")
        usual(blocks)

    monkeypatch.setattr(blockkit, "check_message", check)
    card = await office.start("brainstorm lunch wait=0")
    await office.finish(card)
    await assert_all_posted_in_order(office, card)
    result = card.replies[-1]
    assert "Objection" in result.text
    assert "Export" in result.buttons
    assert "#12" in "".join(message.text for message in card.replies)
    assert office.slack.violations
    while office.slack.violations:
        assert "nobody knew of" in office.slack.violations.pop()


async def test_a_card_posted_twice_is_left_once(office):
    await office.told(office.maya, office.maya.slash(office.channel, "help"))
    place = Place("slack", "T0HOME", office.channel.id)
    card = Card("s", "Brainstorm", "lunch", "Maya", (), "running", "", "", None, "", created=time.time())
    first = await office.platform.open(place, card, again=False)
    await office.platform.open(place, card, again=False)
    assert await office.platform.open(place, card, again=True) == first
    assert len(office.channel.messages) == 1


async def test_stop_works_while_posts_are_held_up_and_none_is_lost(office):
    card = await office.waiting("brainstorm lunch panel=artist,builder,ecologist,economist,skeptic")
    office.slack.faults.stall("chat.postMessage")
    office.slack.faults.plan("chat.postMessage", *["ratelimited"] * 5)
    sent = office.slack.calls["chat.postMessage"]
    controls = await office.controls(office.maya, card)
    await office.maya.press(controls, "Move on")
    await office.until(lambda: office.slack.calls["chat.postMessage"] > sent)
    await office.maya.press(controls, "Stop")
    await office.until(lambda: "Stopped by Maya" in card.text)
    office.slack.faults.release()
    await office.app.manager.settled(office.session(card))
    await assert_all_posted_in_order(office, card)


async def test_a_tenth_of_all_calls_failing_harms_no_session(office):
    channels = [office.slack.channel(f"c{n}", office.maya) for n in range(4)]
    cards = [await office.waiting(channel=channel) for channel in channels]
    office.slack.faults.rate = office.slack.faults.redeliver = 0.1
    for card in cards:
        await office.maya.say(card, "!wrapup" if card is cards[0] else "!skip")
    await office.until(lambda: all(any("Vote" in m.buttons for m in card.replies) for card in cards[1:]))
    for card in cards:
        await office.finish(card)
        await assert_all_posted_in_order(office, card)
    assert office.slack.faults.injected.total() >= 4


async def test_a_slow_start_is_acknowledged_first_and_answered_in_the_modal(office):
    maya, faults = office.maya, office.slack.faults
    faults.stall("users.info")
    await maya.slash(office.channel)
    await office.until(lambda: maya.modal and "One moment" in maya.modal.text)
    faults.release()
    await maya.form()

    faults.stall("chat.postMessage")
    await maya.submit({"Method": "brainstorm", "Topic": "lunch"})
    assert "One moment" in maya.modal.text
    faults.release()
    await office.until(lambda: "started" in maya.modal.text)
    maya.close()
    assert maya.modal is None


async def test_a_slow_refusal_marks_the_field_and_keeps_what_was_typed(office):
    maya = office.maya
    await maya.slash(office.channel)
    await maya.form()
    await office.restart()
    office.slack.faults.stall("users.info")
    await maya.submit({"Method": "brainstorm", "Topic": "Better lunches", "Panel": "artsit"})
    office.slack.faults.release()
    form = await maya.form()
    assert 'did you mean "artist"' in form.fields["Panel"]["hint"]["text"]
    assert form.fields["Topic"]["element"]["initial_value"] == "Better lunches"


async def test_a_form_whose_trigger_is_gone_is_offered_again(office):
    office.slack.faults.plan("views.open", *["unavailable"] * 4)
    offer = await office.told(office.maya, office.maya.slash(office.channel))
    await office.maya.press(offer, "Open the form")
    assert "Topic" in (await office.maya.form()).fields


async def test_a_modal_whose_reply_is_lost_is_still_filled_in(office):
    office.slack.faults.stall("users.info")
    office.slack.faults.plan("views.open", "lost")
    await office.maya.slash(office.channel)
    await office.until(lambda: office.slack.calls["views.open"] == 2)
    office.slack.faults.release()
    assert "Topic" in (await office.maya.form()).fields


async def test_a_socket_refresh_loses_nothing(office):
    card = await office.waiting()
    await office.slack.transport.refresh()
    await office.slack.connected()
    remark = await office.noor.say(card, "Still here?")
    assert await office.until(lambda: remark.reactions) == ["white_check_mark"]


async def test_a_reply_made_while_the_socket_was_down_is_heard(office, monkeypatch):
    monkeypatch.setattr("panelist.platforms.slack.transport._PING", 1)
    await office.restart()
    card = await office.waiting()
    office.slack.faults.stall("apps.connections.open")
    await office.slack.transport.close()
    remark = await office.noor.say(card, "Anyone there?")
    await asyncio.sleep(1)  # The outage outlasts the fake's retries.
    office.slack.faults.release()
    assert await office.until(lambda: remark.reactions) == ["white_check_mark"]


async def test_the_operator_is_warned_of_a_failing_post(office, caplog):
    office.slack.faults.plan("chat.postMessage", "unavailable")
    await office.start()
    assert "Slack did not answer chat.postMessage (HTTP 503)" in caplog.text


async def test_a_stray_oauth_setting_changes_nothing(office, monkeypatch):
    monkeypatch.setenv("SLACK_CLIENT_ID", "1.2")
    monkeypatch.setenv("SLACK_CLIENT_SECRET", "secret")
    await office.restart()
    assert "Brainstorm" in (await office.start()).text


@pytest.mark.parametrize("transport", ["http"])
async def test_a_bad_signature_or_a_stale_timestamp_is_refused(office):
    def mention(ts):
        event = {"type": "app_mention", "channel": office.channel.id, "user": office.maya.id, "ts": ts}
        event["text"] = f"<@U0PANELIST> brainstorm topic {ts}"
        return json.dumps({"type": "event_callback", "team_id": "T0HOME", "event": event})

    async def status(body, headers):
        async with aiohttp.request("POST", office.slack.transport.url, data=body, headers=headers) as reply:
            return reply.status

    now = time.time()
    assert await status(mention("1.1"), {}) == 401
    assert await status(mention("1.2"), signed(mention("1.2"), at=now, secret="wrong")) == 401
    assert await status(mention("1.3"), signed(mention("1.3"), at=now - 400)) == 401
    assert await status(mention("1.4"), signed(mention("1.0"), at=now)) == 401
    assert await status("{broken", {}) == 400
    assert await status(mention("1.5"), signed(mention("1.5"), at=now)) == 200
    (card,) = await office.until(lambda: office.channel.messages)
    assert "topic 1.5" in card.text


@pytest.mark.parametrize("speed", [20])
async def test_a_crowded_channel_does_not_hold_up_a_quiet_one(office):
    await office.told(office.maya, office.maya.slash(office.channel, "help"))
    quiet = office.slack.channel("quiet")

    def send(channel, key):
        place = Place("slack", "T0HOME", channel.id)
        return office.platform.send(place, Post(key, key, ADA), again=False)

    await asyncio.gather(*(send(office.channel, f"busy{n}") for n in range(20)), send(quiet, "quiet"))
    assert len(office.channel.messages) == 20
    assert quiet.messages[0].ts < office.channel.messages[10].ts
