"""Plain words, and what they point at, through the real core. The readings are scripted."""

import pytest

from panelist.config import ModelChoice, Provider
from panelist.models.pool import ModelPool
from panelist.testing.model_server import ModelServer
from tests.discord.test_sessions import Watcher


async def test_thanks_starts_nothing_a_request_starts_its_method_and_a_voice_is_transcribed(
    discord, serving, model, general, maya
):
    model.means("let's debate tabs vs spaces", "start", "debate", "tabs vs spaces")
    model.means("no new tools", "constraint")
    model.means("we write Go", "fact")
    session = Watcher(discord, general)

    def mark_on(message):
        return discord.until(lambda: next(seen.reactions for seen in session.posts if seen.id == message))

    async with (
        ModelServer(models=("whisper",), any_model=False) as server,
        serving(providers={"p": Provider(server.url)}, transcription=ModelChoice("p", "whisper")) as app,
    ):
        pool = ModelPool(app.config)
        model.transcribe = pool.transcribe

        maya.say(general, f"{discord.mention} thanks!")
        [answer] = await discord.until(lambda: discord.read(general)[1:])
        assert (answer.text, model.requests, discord.threads(general)) == ("👍", [], [])

        maya.say(general, f"{discord.mention} let's debate tabs vs spaces")
        await discord.until(lambda: discord.threads(general))
        assert session.card.text.startswith("Debate\ntabs vs spaces")
        prompt = await session.prompt()

        assert await mark_on(maya.say(session.thread, "no new tools")) == ("📌",)
        assert await mark_on(maya.speak(session.thread, b"we write Go")) == ("📝",)
        await pool.close()
        await session.move_on(maya, prompt)
        await session.finish(maya)
    assert model.prompts("we write Go", "no new tools")


@pytest.mark.parametrize("way", ["reply", "thread", "forum", "discussion"])
async def test_what_is_pointed_at_is_the_brief(discord, app, model, general, maya, way):
    bo, words, request = discord.person("bo"), "Close on Mondays", f"{discord.mention} critique wait=0"
    if way == "reply":
        maya.say(general, request, reply_to=bo.say(general, words))
    elif way == "thread":
        maya.say(maya.start_thread(general, bo.say(general, words), "Hours"), request)
    elif way == "forum":
        maya.start_post(discord.channel("ideas", kind="forum"), words, request)
    else:
        bo.say(thread := discord.thread(general, "Hours"), words)
        await maya.slash(thread, "panel critique", wait="0")
    assert await discord.until(lambda: model.prompts(words))


async def test_a_video_is_named_the_text_is_heard_and_the_log_has_no_names(
    discord, app, model, general, maya, caplog
):
    caplog.set_level("DEBUG", "panelist")
    discord.faults.next("POST /webhooks/*", "dropped")
    maya.say(general, f"{discord.mention} debate wait=0 Mind the stairs", files=[("tour.mp4", b"\0")])
    await discord.until(lambda: discord.threads(general))
    await (session := Watcher(discord, general)).finish(maya)
    assert "tour.mp4 (a video)" in session.text
    assert model.prompts("Mind the stairs")
    assert caplog.text
    assert not any(word in caplog.text for word in ("maya", "stairs"))
