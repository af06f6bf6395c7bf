"""Plain words, from a Slack message to what the thread shows. The readings are scripted."""

from panelist.config import ModelChoice, Provider
from panelist.models.pool import ModelPool
from panelist.testing.model_server import ModelServer


async def test_thanks_starts_nothing_a_request_starts_its_method_and_a_clip_is_transcribed(office):
    maya, model, channel = office.maya, office.model, office.channel
    model.means("let's debate tabs vs spaces", "start", "debate", "tabs vs spaces")
    model.means("no new tools", "constraint")
    model.means("we write Go", "fact")
    async with ModelServer(models=("whisper",), any_model=False) as server:
        await office.restart(providers={"p": Provider(server.url)}, transcription=ModelChoice("p", "whisper"))
        pool = ModelPool(office.config)
        model.transcribe = pool.transcribe

        await maya.say(channel, "@Panelist thanks!")
        [answer] = await office.until(lambda: channel.messages[1:])
        assert (answer.text, model.requests) == ("👍", [])

        await maya.say(channel, "@Panelist let's debate tabs vs spaces")
        [card] = await office.until(lambda: [m for m in channel.messages if m.key.startswith("card/")])
        assert card.text.startswith("Debate\ntabs vs spaces")
        await office.prompt(card)

        typed = await maya.say(card, "no new tools")
        assert await office.until(lambda: typed.reactions) == ["pushpin"]
        spoken = await maya.speak(card, b"we write Go")
        assert await office.until(lambda: spoken.reactions) in (["memo"], ["pencil"])
        await pool.close()
    await office.finish(card)
    assert model.prompts("we write Go", "no new tools")
