"""Talking to one persona, and working without the Message Content intent."""

import os

import pytest
from PIL import Image

from panelist.config import Config
from panelist.platforms.discord import doctor
from panelist.views import Speaker
from tests.discord.test_sessions import TOPIC, Watcher
from tests.platforms.plugins import install

EMOJI = "<:harbour_master_hat:123456789012345678>"


def answer_to(discord, channel, asked):
    def found():
        messages = discord.backend.messages[channel]
        replies = (m for m in discord.read(channel) if (messages[m.id].reference or {}).get("message_id"))
        return next((m for m in replies if int(messages[m.id].reference["message_id"]) == asked), None)

    return discord.until(found)


@pytest.mark.parametrize("intent", [True, False])
async def test_a_persona_answers_in_the_channel_and_a_reply_carries_on_after_a_restart(
    discord, serving, general, maya, model, tmp_path, intent
):
    install(tmp_path / "home", EMOJI)
    discord.world.content_intent, model.plain_words = intent, True
    model.queue("Before seven.", "Bring a coat.")
    async with serving():
        await answer_to(discord, general, maya.say(general, f"{discord.mention} !remember The pier is shut"))
        first = await answer_to(
            discord, general, maya.say(general, f"{discord.mention} Wren, when is the ferry?")
        )
        assert first.text == f"**{EMOJI} Wren**\nBefore seven."
        assert len(model.requests) == len(model.prompts("6:40", "The pier is shut")) == 1
    async with serving():
        maya.say(general, "unrelated talk")
        maya.say(general, "thanks!", reply_to=first.id)
        second = await answer_to(
            discord, general, maya.say(general, "And what do I wear?", reply_to=first.id)
        )
        await answer_to(discord, general, maya.say(general, "Which colour?", reply_to=second.id))
    assert len(model.requests) == 3
    assert model.prompts(
        "You keep the harbour", "when is the ferry", "Before seven.", "Bring a coat.", "colour"
    )
    assert not discord.threads(general)
    assert not any("Status" in message.text for message in discord.read(general))


async def test_two_questions_cut_off_by_a_restart_are_each_answered_once_and_kept_apart(
    discord, serving, general, maya, model
):
    release = model.hang()
    async with serving():
        asked = [
            maya.say(general, f"{discord.mention} {text}") for text in ("Skeptic, cats?", "Artist: dogs?")
        ]
        await discord.until(lambda: model.waiting == 2)
    maya.say(general, "said while it was down")
    release.set()
    async with serving():
        answers = [await answer_to(discord, general, one) for one in asked]
    assert ["Skeptic" in answers[0].text, "Artist" in answers[1].text] == [True, True]
    assert len([m for m in discord.read(general) if m.author == "Panelist" and "writing" not in m.text]) == 2
    assert not model.prompts("cats?", "dogs?")
    assert not model.prompts("while it was down")


async def test_a_question_in_peoples_own_thread_reads_it_and_then_leaves_it_alone(
    discord, app, general, maya, model
):
    model.plain_words, thread = True, discord.thread(general, "Plans", maya)
    maya.say(thread, "Let us move to Tuesdays")
    first = await answer_to(discord, thread, maya.say(thread, f"{discord.mention} Skeptic, is this wise?"))
    maya.say(thread, "see you at the meeting then")
    await answer_to(discord, thread, maya.say(thread, "Why?", reply_to=first.id))
    assert len(model.requests) == len(model.prompts("move to Tuesdays")) == 2


async def test_without_the_intent_it_works_and_says_what_it_cannot_hear(
    discord, serving, general, maya, model, tmp_path
):
    discord.world.content_intent, session = False, Watcher(discord, general)
    checks = await doctor(Config(tmp_path, environ={"DISCORD_TOKEN": discord.token}), str(general), True)
    assert all(check.ok for check in checks)
    assert any("cannot hear other messages" in check.detail for check in checks)

    async with serving():
        await maya.menu(general, "Brainstorm on this", maya.say(general, TOPIC))
        prompt = await session.prompt()
        await session.shows("mention me")
        unheard = maya.say(session.thread, "walruses")
        maya.say(session.thread, "more walruses")
        assert "did not hear that" in (await answer_to(discord, session.thread, unheard)).text
        heard = maya.say(session.thread, f"{discord.mention} we have a piano")
        await discord.until(lambda: any(m.id == heard and m.reactions for m in session.posts))
        maya.edit(
            session.thread, heard, "we have a piano!"
        )  # It can no longer be read, which is no deletion.
    async with serving():
        await maya.press(prompt, "Move on")
        await session.finish(maya)
    assert model.prompts(TOPIC, "we have a piano")
    assert not model.prompts("walruses")
    assert session.text.count("did not hear that") == 1
    assert not any(post.webhook for post in session.posts)


async def test_an_avatar_is_an_uploaded_picture_or_else_the_servers_emoji(discord, seam, home, tmp_path):
    async def posted(emoji, picture=""):
        post = seam.post("Hello", Speaker("wren", "Wren", emoji, str(picture)))
        await seam.platform.send(home.place, post, again=False)
        assert discord.read(home.thread)[-1].author == "Wren"
        return discord.read(home.thread)[-1].avatar

    path, avatars = tmp_path / "wren.png", set()
    assert "123456789012345678" in await posted(EMOJI)
    assert "123456789012345678" in await posted(EMOJI, path)
    assert await posted(":from_slack:") == ""
    for n, colour in enumerate(("red", "blue")):
        Image.new("RGB", (8, 8), colour).save(path)
        os.utime(path, (n, n))
        avatars.add(await posted(EMOJI, path))
    assert len(avatars) == len(discord.world.emoji_images) == 2
