"""Whatever people point at, as it reaches the core."""

import asyncio
import time

import pytest

from panelist.events import Deleted, Edited, Invoked
from panelist.views import Button, Heard, Notice, Speaker

ALERT = {
    "title": "Boiler",
    "description": "It is cold.",
    "fields": [{"name": "Since", "value": "06:00"}],
    "footer": {"text": "Monitor"},
}


async def test_a_mention_in_reply_to_a_message_carries_that_message(discord, seam, general, maya):
    first = discord.person("bo").say(general, "Close on Mondays.", files=[("hours.txt", b"9 to 5")])
    maya.say(general, f"{discord.mention} Is this wise?", reply_to=first)
    said = await seam.heard()
    assert (said.text, said.replying_to) == ("Is this wise?", "")
    assert (said.reply.id, said.reply.person.name, said.reply.text) == (str(first), "bo", "Close on Mondays.")
    assert await said.reply.uploads[0].read() == b"9 to 5"


@pytest.mark.parametrize("where", ["thread", "dm"])
async def test_a_reply_to_a_persona_names_the_post_by_its_receipt(seam, maya, home, where):
    channel = home.thread if where == "thread" else maya.dm
    post = seam.post("Try **owls**.", Speaker("a", "Ada"))
    receipt = await seam.platform.send(seam.place(channel), post, again=False)
    maya.say(channel, "what did u mean", reply_to=int(receipt))
    reply = (await seam.heard()).reply
    assert (reply.id, reply.text, reply.person.name, reply.person.bot) == (receipt, post.text, "Ada", True)


async def test_a_reply_to_a_deleted_message_is_still_heard(seam, maya, home):
    first = maya.say(home.thread, "Oops")
    maya.say(home.thread, "As I said", reply_to=first)
    maya.delete(home.thread, first)
    [said] = await seam.platform.history(home.place, 0.0)
    assert (said.text, said.reply, said.unread) == ("As I said", None, ("the message that it replies to",))


async def test_a_forward_is_material_and_never_the_senders_request(discord, idle_seam, general, maya):
    source = discord.person("bo").say(general, f"{discord.mention} !stop", files=[("a.txt", b"Leak")])
    thread = discord.thread(general, "T")
    async with idle_seam.running() as seam:
        maya.forward(thread, general, source)
        said = await seam.heard()
        [quoted] = said.quoted
        assert (said.text, said.uploads, said.mentioned, said.reply) == ("", (), False, None)
        assert (quoted.text, await quoted.uploads[0].read()) == ("!stop", b"Leak")


async def test_a_poll_and_a_links_preview_are_quoted(discord, seam, maya, home):
    maya.poll(home.thread, "Which day?", "Monday", "Sunday")
    preview = {"type": "link", "title": "Hours", "description": "9 to 5", "provider": {"name": "Library"}}
    discord.backend.create_message(home.thread, maya.id, "See https://example.com", embeds=[preview])
    await seam.heard(2)
    assert [(said.text, [(q.person.name, q.text) for q in said.quoted]) for said in seam.events] == [
        ("", [("maya", "Poll: Which day?\n- Monday\n- Sunday")]),
        ("See https://example.com", [("Library", "**Hours**\n9 to 5")]),
    ]


async def test_a_voice_message_is_marked_and_a_video_is_named(seam, maya, home):
    maya.speak(home.thread, b"OggS")
    maya.say(home.thread, "Look", files=[("tour.mp4", b"x"), ("app.ts", b"let a"), ("song.ogg", b"OggS")])
    await seam.heard(2)
    spoken, shown = seam.events
    assert [(upload.voice, await upload.read()) for upload in spoken.uploads] == [(True, b"OggS")]
    assert (shown.text, shown.unread) == ("Look", ("tour.mp4 (a video)",))
    assert [(upload.name, upload.voice) for upload in shown.uploads] == [
        ("app.ts", False),
        ("song.ogg", False),
    ]


async def test_a_menu_reads_an_apps_embeds_and_components(discord, seam, general, maya):
    laid_out = [{"type": 17, "components": [{"type": 10, "content": "Build 7 failed"}]}]
    for parts in ({"embeds": [ALERT]}, {"components": laid_out, "flags": 1 << 15}):
        await maya.menu(general, "Critique this", discord.webhook_post(general, "Monitor", **parts))
    assert [(q.person.name, q.person.bot, q.text) for start in seam.events for q in start.quoted] == [
        ("Monitor", True, "**Boiler**\nIt is cold.\nSince: 06:00\nMonitor"),
        ("Monitor", True, "Build 7 failed"),
    ]


async def test_a_discussion_has_its_starter_and_other_apps_but_nothing_of_ours(discord, seam, general, maya):
    thread = maya.start_thread(general, maya.say(general, "The skylight leaks."), "Repairs")
    await seam.settled()
    place = seam.place(thread)
    discord.webhook_post(thread, "Monitor", "Rain is due.")
    discord.person("parrot", bot=True).say(thread, f"{discord.mention} Polly")
    await seam.platform.open(place, seam.card(), again=False)
    for speaker in (None, Speaker("a", "Ada")):
        await seam.platform.send(place, seam.post("Ours", speaker), again=False)
    maya.say(thread, "Well?")
    assert [(s.text, s.person.bot, s.mentioned) for s in await seam.platform.history(place, 0.0)] == [
        ("The skylight leaks.", False, False),
        ("Rain is due.", True, False),
        ("Polly", True, False),
        ("Well?", False, False),
    ]
    assert [said.text for said in await seam.platform.history(place, time.time() - 60)] == ["Well?"]


@pytest.mark.parametrize("replies", [0, 310])
async def test_a_forum_posts_title_and_first_message_lead_its_discussion(discord, idle_seam, maya, replies):
    post = maya.start_post(discord.channel("ideas", kind="forum"), "Open on Sundays?", "Staff are split.")
    for n in range(replies):
        maya.say(post, str(n))
    async with idle_seam.running() as seam:
        title, first, *rest = await seam.platform.history(seam.place(post), 0.0)
    assert (title.text, title.person.name, first.text) == ("Open on Sundays?", "maya", "Staff are split.")
    assert (title.id != first.id, len(rest)) == (True, min(replies, 300))


@pytest.mark.parametrize("first", ["copy", "deletion"])
async def test_a_proxied_message_is_heard_once_and_follows_its_copy(
    discord, seam, general, maya, home, first
):
    if first == "deletion":  # The bot waits for a copy only in a server where it has seen one.
        maya.say(general, "w: Morning")
        discord.webhook_post(general, "Wren", "Morning")
    seam.reply = Heard("📝")
    own = maya.say(home.thread, "w: Sundays are impossible")
    await seam.heard()
    if first == "deletion":
        maya.delete(home.thread, own)
    copy = discord.webhook_post(home.thread, "Wren", "Sundays are impossible")
    if first == "copy":
        maya.delete(home.thread, own)
    await discord.until(lambda: discord.read(home.thread)[-1].reactions == ("📝",))
    maya.edit(home.thread, copy, "Sundays are hard")
    maya.delete(home.thread, copy)
    await seam.heard(4)
    assert seam.events[0].person.id == str(maya.id)
    assert seam.events[1:] == [
        Edited(str(own), home.place, "Sundays are impossible"),
        Edited(str(own), home.place, "Sundays are hard"),
        Deleted(str(own), home.place),
    ]


async def test_a_webhook_cannot_speak_for_a_person_or_keep_their_words(discord, seam, maya, home):
    kept, regretted = maya.say(home.thread, "Do not stop"), maya.say(home.thread, "My password")
    echo = discord.webhook_post(home.thread, "maya", "stop")
    maya.edit(home.thread, echo, f"{discord.mention} !stop")
    discord.webhook_post(home.thread, "maya", "Something else")
    maya.delete(home.thread, regretted)
    assert await seam.heard(3) == Deleted(str(regretted), home.place)
    assert [said.id for said in seam.events[:2]] == [str(kept), str(regretted)]


@pytest.mark.parametrize("mark", ["✅", "📌", "📝"])
async def test_the_mark_that_the_core_names_is_drawn(discord, seam, maya, home, mark):
    seam.reply = Heard(mark)
    maya.say(home.thread, "No budget")
    assert await discord.until(lambda: discord.read(home.thread)[0].reactions) == (mark,)


async def test_a_slow_reply_holds_up_only_its_own_edit(discord, seam, maya, home):
    thinking = asyncio.Event()

    async def slowly(event):
        if getattr(event, "text", "") == "Slow":
            await thinking.wait()
            return Notice("An answer", public=True)
        return None

    seam.reply = slowly
    slow = maya.say(home.thread, "Slow")
    maya.edit(home.thread, slow, "Slower")
    maya.say(home.thread, "stop")
    assert (await seam.heard(2)).text == "stop"
    discord.faults.next("POST /channels/*/messages", "dropped")
    thinking.set()
    assert await seam.heard(3) == Edited(str(slow), home.place, "Slower")
    assert [seen.text for seen in discord.read(home.thread)] == ["Slower", "stop", "An answer"]


@pytest.mark.parametrize("where", ["channel", "thread", "dm"])
async def test_a_public_notice_is_a_plain_reply_whose_buttons_work(discord, seam, general, maya, where):
    channel = {"channel": general, "thread": discord.thread(general, "T"), "dm": maya.dm}[where]
    seam.reply = Notice("Start one?", (Button("Yes", "confirm", "7"),), public=True)
    maya.say(channel, f"{discord.mention} hi")
    [reply] = await discord.until(lambda: discord.read(channel)[1:])
    await maya.press(reply, "Yes")
    said, pressed = seam.events
    assert reply.text == "Start one?"
    assert pressed == Invoked(pressed.id, said.place, said.person, "confirm", "7")


async def test_a_name_that_is_a_link_stays_text(discord, seam, home):
    joker = discord.person("[Win](https://example.com)")
    joker.say(home.thread, f"Ask <@{joker.id}>")
    said = await seam.heard()
    await seam.platform.send(home.place, seam.post(f"{said.person.name}: {said.text}"), again=False)
    posted = discord.calls[-1].body["content"]
    assert ("](" in posted, "://" in posted) == (False, False)
    assert discord.read(home.thread)[-1].text == "[Win](https://example.com): Ask @[Win](https://example.com)"
