import io
import time
from dataclasses import replace

import pytest
from PIL import Image

from panelist.errors import PlaceGone, PlatformError
from panelist.platforms.discord import pictures
from panelist.testing.discord import Faults
from panelist.views import Button, Preview, Speaker

ADA = Speaker("ada", "Ada")
PINGS = "@everyone <@&1> <!channel> @here"


def said(discord, thread):
    return [(message.author, message.text) for message in discord.read(thread)]


async def deliver(attempt):
    """As the core does: until it works, and after the first time with `again`."""
    for n in range(30):
        try:
            return await attempt(again=n > 0)
        except PlaceGone:
            raise
        except PlatformError:
            continue
    raise AssertionError("never delivered")


async def test_a_session_is_one_message_in_the_channel_and_the_rest_in_its_thread(
    discord, seam, general, home
):
    await seam.platform.send(home.place, seam.post("Hello", ADA), again=False)
    await seam.platform.send(home.place, seam.post("Vote", buttons=(Button("Vote", "vote"),)), again=False)
    card = seam.card(
        panel=(Speaker("a", "Artist", "🎨"),),
        phase="vote",
        deadline=1900000000,
        buttons=(Button("Stop", "stop"),),
    )
    await seam.platform.show(home.place, home.card, card)

    [shown] = discord.read(general)
    assert all(part in shown.text for part in ("🎨 Artist", "vote", "<t:1900000000:R>", "$0.02"))
    assert shown.buttons == ("Stop",)
    assert said(discord, home.thread) == [("Ada", "Hello"), ("Panelist", "Vote")]
    assert discord.read(home.thread)[1].buttons == ("Vote",)


@pytest.mark.parametrize("kind", ["thread", "forum", "dm", "voice"])
async def test_a_session_stays_where_it_was_started_if_that_cannot_have_a_thread(discord, seam, maya, kind):
    if kind in ("thread", "forum"):
        here = discord.thread(discord.channel("c", kind="forum" if kind == "forum" else "text"), "Old")
    else:
        here = maya.dm if kind == "dm" else discord.channel("c", kind="voice")
    await maya.slash(here, "panel brainstorm", topic="Cats")
    opened = await seam.platform.open(seam.events[0].place, seam.card(), again=False)
    await seam.platform.send(opened.place, seam.post("Hello", ADA), again=False)
    await seam.platform.show(opened.place, opened.card, seam.card(status="finished"))

    card, post = discord.read(here)
    assert "Finished" in card.text
    assert (post.author, post.text) == (("Panelist", "**Ada**\nHello") if kind == "dm" else ("Ada", "Hello"))


async def test_only_a_private_thread_is_reported_as_private(discord, seam, general):
    places = (general, discord.thread(general, "Open"), discord.thread(general, "Shut", private=True))
    opened = [await seam.platform.open(seam.place(p), seam.card(session=str(p)), again=False) for p in places]
    assert [one.private for one in opened] == [False, False, True]


async def test_a_long_reply_with_code_arrives_whole(discord, seam, home):
    prose, code = "word " * 380, "```py\n" + "print(1)\n" * 66 + "```"
    await seam.platform.send(home.place, seam.post(f"{prose}\n{code}", ADA), again=False)
    assert said(discord, home.thread) == [("Ada", prose.strip()), ("Ada", code)]


async def test_mentions_stay_readable_and_ping_nobody(discord, seam, general, maya):
    text, loud = f"{PINGS} <@{maya.id}>", Speaker("x", PINGS)
    card = seam.card(topic=text, host=text, panel=(loud,))
    opened = await seam.platform.open(seam.place(general), card, again=False)
    await seam.platform.show(opened.place, opened.card, card)
    for speaker in (loud, None):
        await seam.platform.send(opened.place, seam.post(text, speaker), again=False)

    thread = int(opened.place.thread)
    assert said(discord, thread) == [(PINGS, text), ("Panelist", text)]
    assert not any(m.ping_user_ids or m.mention_everyone for m in discord.backend.messages[thread].values())


async def test_a_card_of_any_size_fits(discord, seam, general):
    crowd = tuple(Speaker(str(n), "*" * 200) for n in range(12))
    long = "x" * 8000
    buttons = (Button(long, "c" * 40, "a" * 50),) * 30
    card = seam.card(
        title=long, topic=long, host=long, panel=crowd, phase=long, activity=long, buttons=buttons
    )
    await seam.platform.open(seam.place(general), card, again=False)
    assert len(discord.read(general)[0].buttons) == 25


async def test_personas_with_forbidden_names_post_under_repaired_ones(discord, seam, home):
    for name in ("Clyde", "Discord Mod", "here", "EVERYONE", "n" * 81, "批评家", " "):
        await seam.platform.send(home.place, seam.post("Hi", Speaker("x", name)), again=False)
    names = [message.author for message in discord.read(home.thread)]
    assert names == ["Cl·yde", "Dis·cord Mod", "here.", "EVERYONE.", "n" * 79 + "…", "批评家", "Persona"]


async def test_a_local_image_is_uploaded_once_even_across_a_restart(discord, idle_seam, general, tmp_path):
    Image.effect_noise((900, 600), 90).save(tmp_path / "ada.jpg")
    ada = Speaker("ada", "Ada", "🎨", str(tmp_path / "ada.jpg"))
    thread = discord.thread(general, "T")
    for _ in range(2):
        async with idle_seam.running() as seam:
            await seam.platform.send(seam.place(thread), seam.post("Hi", ada), again=False)

    [(emoji, image)] = discord.world.emoji_images.items()
    assert Image.open(io.BytesIO(image)).size == (128, 128)
    assert {(m.author, m.avatar) for m in discord.read(thread)} == {
        ("Ada", f"{discord.url}/cdn/emojis/{emoji}.png")
    }
    assert len(discord.backend.webhooks) == 1


async def test_a_post_does_not_wait_out_a_long_limit_on_pictures(discord, seam, home, monkeypatch, tmp_path):
    monkeypatch.setattr(pictures, "_UPLOAD_TIMEOUT", 0.05)
    Image.new("RGB", (9, 9)).save(tmp_path / "ada.png")
    discord.faults = Faults(retry_after=3600)
    discord.faults.next("POST /applications/*/emojis", "throttled")
    ada = Speaker("a", "Ada", "🎨", str(tmp_path / "ada.png"))
    await seam.platform.send(home.place, seam.post("Hi", ada), again=False)
    assert said(discord, home.thread) == [("🎨 Ada", "Hi")]


async def test_an_emoji_becomes_a_picture(discord, seam, home):
    if pictures.draw(Speaker("", "", "🙂")) is None:
        pytest.skip("no colour emoji font")
    for emoji in "🎨🌱":
        await seam.platform.send(home.place, seam.post("Hi", Speaker("a", "Ada", emoji)), again=False)
    first, second = discord.read(home.thread)
    assert (first.author, len({first.avatar, second.avatar} - {""})) == ("Ada", 2)


async def test_with_no_picture_to_be_had_the_emoji_goes_in_the_name(
    discord, seam, home, monkeypatch, tmp_path
):
    monkeypatch.setattr(pictures, "_FONTS", ())
    (tmp_path / "broken.png").write_text("not an image")
    for picture in ("", str(tmp_path / "broken.png"), "https://example.com/ada.png"):
        await seam.platform.send(home.place, seam.post("Hi", Speaker("a", "Ada", "🎨", picture)), again=False)
    shown = [(message.author, message.avatar) for message in discord.read(home.thread)]
    assert shown == [("🎨 Ada", ""), ("🎨 Ada", ""), ("Ada", "https://example.com/ada.png")]


@pytest.mark.parametrize("why", ["full", "forbidden"])
async def test_without_a_webhook_posts_are_labelled(discord, seam, general, maya, home, why):
    if why == "full":
        for n in range(15):
            discord.backend.create_webhook(general, f"hook {n}", maya.id)
    else:
        discord.deny(general, "manage_webhooks")
    for text in ("One", "x" * 2500):
        await seam.platform.send(home.place, seam.post(text, Speaker("a", "A_da", "🎨")), again=False)

    assert said(discord, home.thread)[0] == ("Panelist", "**🎨 A\\_da**\nOne")
    assert sum(text.count("x") for _, text in said(discord, home.thread)) == 2500
    assert sum(call.status >= 400 for call in discord.calls) == 1


async def test_a_deleted_webhook_is_replaced(discord, seam, home):
    await seam.platform.send(home.place, seam.post("One", ADA), again=False)
    discord.backend.delete_webhook(*discord.backend.webhooks)
    await seam.platform.send(home.place, seam.post("Two", ADA), again=False)
    assert said(discord, home.thread) == [("Ada", "One"), ("Ada", "Two")]


@pytest.mark.parametrize("fault", ["lost", "dropped", "unavailable", "throttled"])
async def test_a_post_whose_call_fails_appears_once_beside_its_twin(discord, seam, home, fault):
    await seam.platform.send(home.place, seam.post("I pass.", ADA), again=False)
    discord.faults.next("POST /webhooks/*", fault)
    twin = seam.post("I pass.", ADA)
    await deliver(lambda again: seam.platform.send(home.place, twin, again=again))
    assert discord.faults.injected == {fault: 1}
    assert said(discord, home.thread) == [("Ada", "I pass.")] * 2


@pytest.mark.parametrize("call", ["POST /channels/*/messages", "POST /channels/*/threads"])
async def test_a_card_whose_reply_is_lost_appears_once(discord, seam, general, call):
    discord.faults.next(call, "dropped")
    card = seam.card()
    opened = await deliver(lambda again: seam.platform.open(seam.place(general), card, again=again))
    assert len(discord.read(general)) == 1
    assert discord.threads(general) == [int(opened.place.thread)]


async def test_a_post_is_found_behind_more_than_a_page_of_chatter(discord, seam, maya, home):
    post = seam.post("a" * 3000, ADA)
    receipt = await seam.platform.send(home.place, post, again=False)
    for n in range(120):
        maya.say(home.thread, str(n))
    assert await seam.platform.send(home.place, post, again=True) == receipt
    assert sum(message.webhook for message in discord.read(home.thread)) == 2


async def test_long_posts_keep_their_order_when_a_third_of_calls_fail(discord, seam, home):
    discord.faults = Faults(0.33, seed=4, kinds=("unavailable", "throttled", "dropped"), retry_after=0.01)
    for n in range(8):
        post = seam.post(f"{n}a {'x' * 1500}\n\n{n}b {'y' * 1500}", ADA if n % 2 else None)
        await deliver(lambda again, post=post: seam.platform.send(home.place, post, again=again))
    assert [m.text[:2] for m in discord.read(home.thread)] == [
        f"{n}{part}" for n in range(8) for part in "ab"
    ]
    assert len(discord.faults.injected) == 3


async def test_text_that_automod_blocks_does_not_hold_up_the_session(discord, seam, general):
    discord.world.blocked_words.add("cat")
    opened = await seam.platform.open(seam.place(general), seam.card(), again=False)
    for text in ("A cat", "A dog"):
        await seam.platform.send(opened.place, seam.post(text, ADA), again=False)
    blocked, after = discord.read(int(opened.place.thread))
    assert ("AutoMod" in blocked.text, after.text) == (True, "A dog")


async def test_an_archived_thread_is_reopened(discord, seam, general):
    thread = discord.thread(general, "Old")
    opened = await seam.platform.open(seam.place(thread), seam.card(), again=False)
    discord.set_thread(thread, archived=True)
    await seam.platform.show(opened.place, opened.card, seam.card(status="finished"))
    discord.set_thread(thread, archived=True)
    await seam.settled()
    await seam.platform.send(opened.place, seam.post("Hi", ADA), again=False)
    card, post = discord.read(thread)
    assert ("Finished" in card.text, post.text) == (True, "Hi")


@pytest.mark.parametrize("speaker", [ADA, None])
@pytest.mark.parametrize("reason", ["deleted", "locked", "Send Messages in Threads", "View Channel"])
async def test_a_place_that_is_gone_says_why(discord, seam, general, home, reason, speaker):
    if reason == "deleted":
        discord.backend.delete_channel(home.thread)
    elif reason == "locked":
        discord.set_thread(home.thread, locked=True)
    else:
        discord.deny(general, reason.lower().replace(" ", "_"))
    await seam.settled()
    with pytest.raises(PlaceGone, match=reason):
        await seam.platform.send(home.place, seam.post("Hi", speaker), again=False)


async def test_a_deleted_card_is_no_fault(discord, seam, general, home):
    discord.backend.delete_message(general, home.thread)
    await seam.platform.show(home.place, home.card, seam.card())
    assert discord.read(general) == []


async def test_a_slow_reply_streams_and_is_replaced_by_its_post(discord, seam, home):
    def shows(words):
        return lambda: any(words in message.text for message in discord.read(home.thread))

    seam.platform.preview(home.place, Preview("p", ADA, "Once", kept=True))
    await discord.until(shows("**Ada** is writing…\nOnce"))
    seam.platform.preview(home.place, Preview("p", ADA, "Once upon " + "a " * 3000 + "time", kept=True))
    await discord.until(shows("a time"))
    assert len(discord.read(home.thread)) == 1
    await seam.platform.send(home.place, seam.post("The end.", ADA, preview="p"), again=False)
    assert said(discord, home.thread) == [("Ada", "The end.")]


async def test_a_draft_that_comes_to_nothing_is_taken_down(discord, seam, home):
    seam.platform.preview(home.place, Preview("p", ADA, "Once", kept=True))
    await discord.until(lambda: discord.read(home.thread))
    seam.platform.preview(home.place, Preview("p", ADA, "", kept=True, done=True))
    await discord.until(lambda: not discord.read(home.thread))


async def test_work_backstage_shows_only_as_typing(discord, seam, home):
    seam.platform.preview(home.place, Preview("p", ADA, "a sealed entry", kept=False))
    await discord.until(lambda: any(call.route.endswith("/typing") for call in discord.calls))
    assert "sealed" not in str(discord.calls)


async def test_a_draft_left_by_a_crash_is_removed(discord, idle_seam, general):
    thread = discord.thread(general, "T")
    async with idle_seam.running() as seam:
        seam.platform.preview(seam.place(thread), Preview("p", ADA, "Once", kept=True))
        await discord.until(lambda: discord.read(thread))
        [draft] = discord.backend.messages[thread].values()
    discord.backend.messages[thread][draft.id] = draft
    async with idle_seam.running() as seam:
        await seam.platform.history(seam.place(thread), time.time())
    assert discord.read(thread) == []


@pytest.mark.parametrize("speaker", [ADA, None])
async def test_a_post_during_shutdown_fails_in_a_way_that_keeps_it_for_later(
    idle_seam, discord, general, speaker
):
    thread = discord.thread(general, "T")
    async with idle_seam.running() as seam:
        await seam.platform.send(seam.place(thread), seam.post("Early", speaker), again=False)
    with pytest.raises(PlatformError, match="closed"):
        await seam.platform.send(seam.place(thread), seam.post("Late", speaker), again=False)


@pytest.mark.parametrize("voice", ["bot", "webhook", "labelled"])
async def test_a_post_is_revised_in_place_and_retracted_whole(discord, seam, general, home, voice):
    if voice == "labelled":
        discord.deny(general, "manage_webhooks")
    post = seam.post("Vile. " * 400, ADA)
    if voice == "bot":
        post = replace(post, speaker=None, buttons=(Button("Vote", "vote"),), deadline=1900000000)
    receipt = await seam.platform.send(home.place, post, again=False)
    first, _ = discord.read(home.thread)
    discord.set_thread(home.thread, archived=True)

    await seam.platform.revise(home.place, replace(post, text=PINGS, buttons=(), deadline=None), receipt)
    [left] = discord.read(home.thread)
    assert (left.id, left.text, left.buttons) == (first.id, "**Ada**\n" * (voice == "labelled") + PINGS, ())
    await seam.platform.retract(home.place, post, receipt)
    assert discord.read(home.thread) == []


async def test_a_card_inside_a_locked_thread_is_redrawn_once_that_is_unlocked(discord, seam, general):
    thread = discord.thread(general, "Old")
    opened = await seam.platform.open(seam.place(thread), seam.card(), again=False)
    discord.set_thread(thread, locked=True)
    with pytest.raises(PlaceGone, match="locked"):
        await seam.platform.show(opened.place, opened.card, seam.card(status="paused"))
    discord.set_thread(thread, locked=False)
    await discord.until(lambda: "Status: Paused" in discord.read(thread)[0].text)
