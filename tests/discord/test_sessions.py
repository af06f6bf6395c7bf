"""Whole sessions, through the real core and real discord.py, with only the invite's permissions."""

import re
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest

from panelist.testing.discord import Faults
from tests.methods.frames import CAST, framed

PREMORTEM = Path(__file__).parents[2] / "plugins/examples/premortem/panelist_premortem.py"

TOPIC = "How can a library bring in teenagers?"


class Watcher:
    """Follows one session as someone in the channel would."""

    def __init__(self, discord, channel):
        self._discord, self._channel = discord, channel
        self._dealt_with = set()

    @property
    def thread(self):
        return next(iter(self._discord.threads(self._channel)), self._channel)

    @property
    def card(self):
        return next(m for m in self._discord.read(self._channel) if "Status: " in m.text)

    @property
    def posts(self):
        return self._discord.read(self.thread)

    @property
    def text(self):
        return "\n".join(message.text for message in (self.card, *self.posts))

    def status(self, word):
        return self._discord.until(lambda: f"Status: {word}" in self.card.text)

    def shows(self, words):
        return self._discord.until(lambda: words in self.text)

    async def prompt(self):
        """The next post that waits for people, or None once the session has finished."""

        def waiting():
            prompts = (m for m in self.posts if "Move on" in m.buttons and "Status: " not in m.text)
            return next((m for m in prompts if m.id not in self._dealt_with), None)

        await self._discord.until(lambda: waiting() or "Status: Finished" in self.card.text)
        if found := waiting():
            self._dealt_with.add(found.id)
        return found

    async def control(self, host, label):
        return await host.press((await host.press(self.card, "Host controls")).messages[0], label)

    async def move_on(self, host, prompt):
        """Unless the wait has ended by itself, which takes its buttons away."""
        if any(post.id == prompt.id and post.buttons for post in self.posts):
            await host.press(prompt, "Move on")

    async def finish(self, host):
        while prompt := await self.prompt():
            await host.press(prompt, "Move on")
        await self._discord.until(lambda: any("Export" in post.buttons for post in self.posts))


@pytest.fixture
def session(discord, general):
    return Watcher(discord, general)


async def answer(person, prompt, text="", files=()):
    """Open a prompt's form, write in its text box, and take the first option of its first list."""
    form = await person.press(prompt, prompt.buttons[0])
    values = {}
    for label, control in form.fields.items():
        if "options" in control and not values:
            values[label] = [control["options"][0]["label"]]
        elif "style" in control:
            values[label] = text
        elif "options" not in control and files:
            values[label] = files
    sent = await person.submit(form, values)
    assert sent.private
    assert "⚠" not in sent.text
    return sent


async def test_a_brainstorm(discord, app, model, general, maya, session):
    model.when("Frame this question", reply=framed())
    # Seeded, since a persona that happens to doubt its own pick says nothing.
    started = await maya.slash(general, "panel brainstorm", topic=TOPIC, options="seed=1")
    assert (started.private, str(session.thread) in started.text) == (True, True)

    invitation = await session.prompt()
    await session.shows("How the panel reads this")
    await answer(maya, invitation, "Lend skateboards")
    maya.say(session.thread, "// lunch?")
    maya.say(session.thread, "Assume no budget")
    await discord.until(lambda: session.posts[-1].reactions)
    assert [post.reactions for post in session.posts if post.author == "maya"] == [(), ("✅",)]
    assert "skateboards" not in session.text
    await maya.press(invitation, "Move on")

    ballot = await session.prompt()
    assert "Lend skateboards" in session.text
    await answer(discord.person("bo"), ballot)
    await maya.press(ballot, "Move on")
    await session.finish(maya)

    assert len(discord.read(general)) == 1
    assert len({post.author for post in session.posts if post.webhook}) == len(CAST)
    assert model.prompts("Assume no budget")
    assert not model.prompts("lunch")
    await session.status("Finished")
    exported = await maya.press(session.card, "Export")
    assert exported.private
    assert any(b"Lend skateboards" in data for data in exported.messages[0].files.values())


@pytest.mark.parametrize("way", ["mention", "menu", "form", "thread", "forum", "dm"])
async def test_every_way_in_reaches_a_result(discord, app, model, general, maya, way):
    host, here = maya, general
    if way == "mention":
        maya.say(here, f"{discord.mention} {TOPIC}")
    elif way == "menu":
        await maya.menu(here, "Brainstorm on this", maya.say(here, TOPIC))
    elif way == "form":
        await maya.submit(await maya.slash(here, "panel start"), {"Topic": TOPIC})
    else:
        if way == "dm":
            host, here = discord.owner, discord.owner.dm
        else:
            here = discord.thread(discord.channel("c", kind="text" if way == "thread" else way), "Old")
        await host.slash(here, "panel brainstorm", topic=TOPIC)
    await discord.until(lambda: any("Status: " in message.text for message in discord.read(here)))
    await Watcher(discord, here).finish(host)
    assert model.prompts(TOPIC)


async def test_a_wrong_option_is_explained_privately(discord, app, general, maya):
    refused = await maya.slash(general, "panel brainstorm", topic=TOPIC, options="sead=7")
    assert (refused.private, 'did you mean "seed"' in refused.text, discord.read(general)) == (True, True, [])


async def test_a_server_without_the_operator_is_refused(discord, app, model):
    guild = discord.server("Strangers")
    lobby = discord.channel("lobby", guild=guild)
    refused = await discord.person("stranger", guild=guild).slash(lobby, "panel brainstorm", topic=TOPIC)
    assert ("⚠" in refused.text, discord.read(lobby), model.requests) == (True, [], [])


async def test_edits_deletions_and_files_reach_later_prompts(discord, app, model, general, maya, session):
    await maya.slash(general, "panel brainstorm", topic=TOPIC)
    invitation = await session.prompt()
    await session.shows("How the panel reads this")
    edited, deleted = (maya.say(session.thread, text) for text in ("We have plenty", "Regrettable"))
    await discord.until(lambda: session.posts[-1].reactions)
    maya.edit(session.thread, edited, "We have nothing")
    maya.delete(session.thread, deleted)
    maya.say(session.thread, files=[("message.txt", b"A long paste")])
    await discord.until(lambda: session.posts[-1].files and session.posts[-1].reactions)
    await maya.press(invitation, "Move on")
    await session.prompt()
    assert model.prompts("We have nothing", "A long paste")
    assert not model.prompts("plenty") + model.prompts("Regrettable")


@pytest.mark.parametrize("now", ["Chair, what of JENGA?", None])
async def test_a_question_that_waits_follows_its_edit_or_deletion(
    discord, app, model, general, maya, session, now
):
    await maya.slash(general, "panel brainstorm", topic=TOPIC)
    await session.finish(maya)
    written = model.hang("are you sure")
    maya.say(session.thread, "Chair, are you sure?")
    await discord.until(lambda: model.waiting)
    waiting = maya.say(session.thread, "Chair, what of ATLAS?")
    with patch.object(app.router, "foresee", wraps=app.router.foresee) as foresee:
        maya.edit(session.thread, waiting, now) if now else maya.delete(session.thread, waiting)
        await discord.until(lambda: foresee.called)
    written.set()
    maya.say(session.thread, "Chair, is that all?")
    await discord.until(
        lambda: model.prompts("Topic: Chair, is that all?") and (model.prompts("JENGA") or not now)
    )
    assert model.prompts("ATLAS") == []


async def test_a_day_long_wait_hears_what_was_said_while_the_bot_was_down(
    discord, serving, model, general, maya, session
):
    async with serving():
        await maya.slash(general, "panel brainstorm", topic=TOPIC, wait="24h")
        invitation = await session.prompt()
        await session.shows("How the panel reads this")
    maya.say(session.thread, "Said in the night")
    discord.set_thread(session.thread, archived=True)
    async with serving():
        await discord.until(lambda: session.posts[-1].reactions)
        await answer(maya, invitation, "Lend skateboards")
        await maya.press(invitation, "Move on")
        await session.finish(maya)
    assert model.prompts("Said in the night")


async def test_stop_works_while_posts_are_held_up_by_a_rate_limit(discord, app, general, maya, session):
    discord.faults = Faults(retry_after=0.2)
    discord.faults.next("POST /webhooks/*", "throttled", times=4)
    await maya.slash(general, "panel brainstorm", topic=TOPIC)
    await session.move_on(maya, await session.prompt())
    await discord.until(lambda: discord.faults.injected)
    stopped = await session.control(maya, "Stop")
    assert stopped.result.acknowledged
    await session.shows("Stopped by maya")


@pytest.mark.parametrize("reason", ["locked", "Send Messages in Threads"])
async def test_a_session_that_cannot_post_pauses_with_the_reason(
    discord, app, general, maya, session, reason
):
    await maya.slash(general, "panel brainstorm", topic=TOPIC)
    await session.prompt()
    await session.shows("Waiting for people")
    await session.shows("How the panel reads this")
    if reason == "locked":
        discord.set_thread(session.thread, locked=True)
    else:
        discord.deny(general, "send_messages_in_threads")
    await session.control(maya, "Move on")
    await session.status("Paused")
    assert reason in session.card.text

    discord.set_thread(session.thread, locked=False)
    discord.deny(general)
    await session.control(maya, "Resume")
    await session.finish(maya)


async def test_a_deleted_thread_ends_its_session_and_keeps_the_archive(discord, app, general, maya, session):
    await maya.slash(general, "panel brainstorm", topic=TOPIC)
    await session.prompt()
    discord.backend.delete_channel(session.thread)
    await session.status("Stopped")
    assert "The thread was deleted." in session.card.text
    assert (await app.record(session.card.text.split()[-1])).topic == TOPIC


async def test_every_built_in_method_is_a_subcommand_of_panel(discord, app):
    listed = {method.name for method in app.registry.methods.values() if method.listed}
    assert listed <= {subcommand["name"] for subcommand in discord.commands["panel"]["options"]}


async def test_a_plugins_method_works_with_no_change_to_the_core(
    discord, serving, model, general, maya, session, tmp_path
):
    (tmp_path / "home" / "plugins").mkdir(parents=True)
    shutil.copy(PREMORTEM, tmp_path / "home" / "plugins")
    model.when("never happens", reply="Pair someone with her.")
    async with serving():
        await maya.slash(general, "panel premortem", topic="Launch in May", decision="people")
        causes = await session.prompt()
        await answer(discord.person("ola"), causes, "Our one engineer left")
        await maya.press(causes, "Move on")

        vote = await session.prompt()
        form = await maya.press(vote, "Vote")
        [(label, ballot)] = form.fields.items()
        picks = [option["label"] for option in ballot["options"] if "engineer" in option["label"]]
        await maya.submit(form, {label: picks})
        await session.move_on(maya, vote)
        await session.finish(maya)
    assert "cause:** Our one engineer left\n\n**This week:** Pair someone with her." in session.text
    assert not re.search(r"\bola\b", session.text)


async def test_a_debate(discord, app, model, general, maya, session):
    await maya.slash(general, "panel debate", topic="Rent or buy?", sides="rent | buy", rounds=2)
    said = iter(["Renting keeps us nimble"])
    while prompt := await session.prompt():
        if prompt.buttons[0] == "Move on":
            maya.say(session.thread, "Rates are rising")
            await discord.until(lambda: any(post.reactions for post in session.posts))
        else:
            await answer(maya, prompt, next(said) if "Open" in prompt.buttons[0] else "")
        await session.move_on(maya, prompt)
    await session.finish(maya)

    assert "Renting keeps us nimble" in session.text
    assert len({post.author for post in session.posts if post.webhook}) >= 2
    assert model.prompts("Renting keeps us nimble", "Rates are rising")


async def test_a_review_that_two_people_enter_blind(discord, app, model, general, maya, session):
    ana, bo = discord.person("ana"), discord.person("bo")
    long_piece = "The lighthouse keeper counted ships. " * 150
    await maya.slash(general, "panel review", topic="A story about a lighthouse", rounds=2)

    entries = await session.prompt()
    await answer(ana, entries, "The lamp was lonely.")
    await answer(bo, entries, files=[("story.md", long_piece.encode())])
    await session.shows("2 answered")
    assert not any(secret in session.text for secret in ("lonely", "keeper"))

    asked, prompt = [], entries
    while prompt:
        if prompt is not entries:
            asked.append(prompt.buttons[0])
            for n, person in enumerate((ana, bo)):
                await answer(person, prompt, f"Words of mine, {len(asked)}.{n}")
        assert not re.search(
            r"\b(ana|bo)\b", "\n".join(post.text for post in session.posts if post.id <= prompt.id)
        )
        await session.move_on(maya, prompt)
        prompt = await session.prompt()
    await session.finish(maya)

    assert len(asked) == 3, asked  # Reviews, revisions and the vote.
    assert model.prompts("The lamp was lonely.")
    assert model.prompts(long_piece.strip())
    assert "Words of mine, 2.0" in session.text


async def test_no_reply_gives_away_a_typed_vote_for_ones_own_blind_entry(
    discord, app, general, maya, session
):
    ana, bo = discord.person("ana"), discord.person("bo")
    await maya.slash(general, "panel review", topic="A story about a lighthouse", rounds=1)
    prompt = await session.prompt()
    await answer(ana, prompt, "The lamp was lonely.")
    while prompt.buttons[0] != "Vote":
        await session.move_on(maya, prompt)
        prompt = await session.prompt()
    letter = re.findall(r"\b([A-Z])\*\*\s+The lamp was lonely", session.text)[-1]

    votes = [voter.say(session.thread, f"!vote {letter}") for voter in (ana, bo)]
    await discord.until(lambda: any("not counted" in post.text for post in discord.read(ana.dm)))

    def marks():
        return [post.reactions for post in session.posts if post.id in votes]

    await discord.until(lambda: all(marks()))
    assert marks()[0] == marks()[1]
    assert [post.id for post in session.posts[-2:]] == votes


async def test_a_cocreation(discord, app, model, general, maya, session):
    def replies():
        return [post for post in session.posts if post.webhook]

    await maya.slash(general, "panel cocreate", topic="Two circles and a line", mode="quick")
    await session.prompt()
    for n, words in enumerate(("A bicycle?", "Or a snowman lying down"), 1):
        maya.say(session.thread, words, reply_to=replies()[-1].id)
        await discord.until(lambda n=n: len(replies()) > n)
    maya.say(session.thread, "wrap up")
    await session.shows("Captions**")
    await session.status("Finished")
    assert model.prompts("A bicycle?", "snowman", "one-line captions")


async def test_a_results_button_starts_a_linked_session_in_its_thread(discord, app, general, maya, session):
    await maya.slash(general, "panel brainstorm", topic=TOPIC, wait="0")
    await session.finish(maya)
    result = next(post for post in session.posts if "Export" in post.buttons)
    await maya.press(result, next(label for label in result.buttons if label.startswith("Debate")))
    await discord.until(lambda: any(post.text.startswith("Debate\n") for post in session.posts))
    assert len(discord.read(general)) == 1


async def test_thirty_entries_are_posted_together_moderated_in_place_and_voted_on(
    discord, app, session, general, maya
):
    await maya.slash(general, "panel brainstorm", topic=TOPIC, wait="24h", ideas=4, options="seed=1")
    invitation = await session.prompt()
    for n in range(3):
        ideas = (f"Idea {n}.{m} is to lend out guitars and skateboards" for m in range(10))
        await answer(discord.person(f"p{n}"), invitation, "\n".join(ideas))
    await maya.press(invitation, "Move on")
    ballot = await session.prompt()
    await discord.until(lambda: not session.posts[0].buttons and "Closes" not in session.posts[0].text)
    assert sum("guitars" in post.text for post in session.posts) <= 3

    maya.say(session.thread, "!remove #1")
    await discord.until(lambda: "Idea 0.0" not in session.text and session.text.count("guitars") == 29)
    assert all(post.id < ballot.id for post in session.posts if "guitars" in post.text)

    form = await maya.press(ballot, "Vote")
    hand = "Choose all that you would back"
    label = next(o["label"] for o in form.fields[hand]["options"] if "guitars" in o["label"])
    await maya.submit(form, {hand: [label]})
    await maya.press(ballot, "Move on")
    await session.finish(maya)
    assert session.posts[-1].text.startswith(f"**Winner: {label.split()[0]}** Idea")
