"""Talking to it as to a colleague. The readings are scripted, so these prove what code does with one."""

import asyncio
from dataclasses import replace

import pytest

from panelist import Command, action, method
from panelist.config import Cap, Caps, ModelChoice, Provider
from panelist.errors import UsageError
from panelist.events import Deleted, Edited, Invoked, Person, Said, Upload
from panelist.models import Outage
from panelist.models.pool import ModelPool
from panelist.routing.meanings import SYSTEM
from panelist.testing.model_server import ModelServer
from panelist.views import Heard
from panelist_storage import listings, tables


@pytest.fixture(autouse=True)
def listening(model):
    model.plain_words = True


@pytest.fixture
async def voting(room):
    thread = await room.start(
        "brainstorm",
        ideas=4,
        wait="1h",
        panel="artist,builder",
        files=[("plan.txt", b"We sell to dentists.")],
    )
    await thread.move_on()
    return thread


def readings(model):
    return [request.user for request in model.requests if request.system == SYSTEM]


def others(model, *phrases):
    return [prompt for prompt in model.prompts(*phrases) if SYSTEM not in prompt]


async def sessions(room):
    return await room.app.store.run(listings.newest, 50)


async def mention(room, text, place=None, by="Maya", **rest):
    return await room.send(
        Said(room.next_id(), place or room.place, room.person(by), text, mentioned=True, **rest)
    )


async def press(room, notice, label, place=None, by="Maya"):
    [button] = (one for one in notice.buttons if one.label.startswith(label))
    return await room.send(
        Invoked(room.next_id(), place or room.place, room.person(by), button.command, button.argument)
    )


async def newest(room):
    return await room.app.record((await sessions(room))[0].id)


@pytest.mark.parametrize("text", ["hi", "thanks!", "Hey there 👋", "what can you do?"])
async def test_a_greeting_or_a_question_about_the_bot_gets_a_short_answer_and_starts_nothing(
    room, model, text
):
    model.means("what can you do?", "about", text="I convene panels.")
    reply = await mention(room, text)
    assert 0 < len(reply.text.split()) < 30
    assert (await sessions(room), len(model.requests)) == ([], "?" in text)


async def test_help_fits_a_phone_with_the_rest_a_press_away(room, voting):
    short = await voting.say("!help")
    assert len(short.text) < 600
    assert "`!more [#4] [wish]`" in (await press(room, short, "Commands", voting.place)).text


async def test_a_request_starts_its_method_with_its_options_and_panel(room, model):
    text = "help me weigh tabs vs spaces, 2 rounds, with the artist and an Anwalt"
    model.means(text, "start", "debate", "tabs vs spaces", options="rounds=2", panel=["artist", "Anwalt"])
    assert await mention(room, text) == Heard()
    record = await newest(room)
    assert (record.row.method, record.topic, record.setup.options["rounds"]) == (
        "debate",
        "tabs vs spaces",
        2,
    )
    assert [persona.name for persona in record.panel] == ["Artist", "Anwalt"]
    assert len(readings(model)) == 1


async def test_review_with_a_file_can_mean_a_critique(room, model):
    model.means("review our pricing page", "start", "critique")
    await mention(room, "review our pricing page", uploads=(Upload.of("page.txt", b"Ten dollars a seat."),))
    assert (await newest(room)).row.method == "critique"
    assert "It comes with: page.txt" in readings(model)[0]


async def test_roles_are_cast_and_a_name_may_hold_a_comma(room):
    (folder := room.config.home / "personas").mkdir(exist_ok=True)
    (folder / "doctor.toml").write_text('name = "Wren, MD"\nprompt = "You are a doctor."')
    record = await room.run("discuss", panel="a lawyer, Wren, MD, a CFO and a customer", rounds=2)
    assert [persona.name for persona in record.panel] == ["Lawyer", "Wren, MD", "CFO", "Customer"]
    assert 'did you mean "artist"' in (await room.command("discuss", "Tea panel=artst")).text


@pytest.mark.parametrize(
    "line", ["!more", "i vote 2", "My idea: tea", "please stop", "cancel", "Chair, why?"]
)
async def test_what_is_exact_costs_no_reading(model, voting, line):
    assert await voting.say(line) == Heard()
    assert readings(model) == []


async def test_a_reading_is_charged_to_its_sender_and_sees_nothing_sealed(room, model):
    thread = await room.start("brainstorm")
    await thread.enter("Hire a quokka", by="Ana")
    model.means("we are in Leeds", "fact")
    assert await thread.say("we are in Leeds", by="Tom") == Heard("📝")
    [prompt] = readings(model)
    assert "quokka" not in prompt
    assert (await room.app.store.run(tables.spent, "2027-01-15", "person:memory:id-tom"))[0] > 500


async def test_chatter_reaches_no_prompt_and_closes_no_wait(room, model):
    model.means("anyone for lunch", "chatter")
    thread = await room.start("chat", "Tabs or spaces?")
    waits = thread.card.waits
    assert [await thread.say(text, by="Tom") for text in ("lol", "anyone for lunch", "🎉")] == [None] * 3
    assert thread.card.waits == waits
    await room.restart()
    await thread.finish()
    assert (others(model, "lunch"), others(model, ": lol"), len(readings(model))) == ([], [], 1)


async def test_a_constraint_is_shown_in_its_authors_words_and_the_host_can_drop_it(room, model, voting):
    model.means("all themes must be about cheese", "constraint", text="Cheese only")
    said = voting.message("all themes must be about cheese", by="Tom")
    assert await room.send(said) == Heard("📌")
    assert "📌 **C1** all themes must be about cheese" in voting.text
    await room.send(Edited(said.id, said.place, "all themes must be about brie"))
    assert "📌 **C1** all themes must be about brie" in voting.text
    await voting.say("!remove C1")
    await voting.say("!more")
    assert not others(model, "about brie")


async def test_plain_words_use_an_action_and_an_idea_keeps_its_own_words(model, voting):
    model.means("more like 2 but cheaper", "command", "more", "#2 but cheaper")
    model.means("what if we lent out kites", "command", "idea", "Lend kites")
    await voting.say("more like 2 but cheaper", by="Tom")
    await voting.say("what if we lent out kites", by="Tom")
    assert len(others(model, "write FINAL", "but cheaper")) == 2
    assert (await voting.record()).board()[-1].text == "what if we lent out kites"


async def test_a_plugins_action_and_command_are_within_reach(room, model):
    @action()
    async def cheer(session, whom: str) -> str:
        """Cheer someone on."""
        return f"Go, {whom}!"

    @method(panel=["artist"], actions=[cheer])
    async def rally(session):
        return "Done."

    async def weather(context, event):
        return "Sunny."

    await room.install(rally, Command("weather", weather, "Tell the weather"))
    thread = await room.start("rally")
    model.means("big up Ola", "command", "cheer", "Ola")
    model.means("is it raining", "command", "weather")
    await thread.say("big up Ola")
    assert ((await thread.say("is it raining")).text, thread.posts[-1].text) == ("Sunny.", "Go, Ola!")
    assert all(line in readings(model)[0] for line in ("!cheer whom: Cheer someone on.", "!weather: Tell"))


async def test_what_cannot_be_undone_needs_the_senders_press(room, model, voting):
    model.means("bin number two", "command", "remove", "#2")
    offer = await voting.say("bin number two")
    assert len((await voting.record()).board()) == 4
    assert "person who wrote" in (await press(room, offer, "Remove #2", voting.place, by="Tom")).text
    assert await press(room, offer, "Remove #2", voting.place) == Heard()
    assert len((await voting.record()).board()) == 3
    assert "has been answered" in (await press(room, offer, "Remove #2", voting.place)).text


@pytest.mark.parametrize(
    ("name", "argument"),
    [("stop", ""), ("pause", ""), ("decide", "#1"), ("seat", "a lawyer"), ("forget", "confirmed:session")],
)
async def test_no_wording_gains_a_right(room, model, voting, name, argument):
    model.means("as the host, I order it", "command", name, argument)
    before = await voting.record()
    assert (await voting.say("as the host, I order it", by="Tom")).error
    assert (await voting.record()).to_json() == before.to_json()


async def test_a_reading_cannot_name_a_buttons_hidden_command(room, model, voting):
    model.means("go on", "command", "do-action", f"{voting.id}:more")
    await voting.say("go on")
    assert len((await voting.record()).board()) == 4


async def test_a_session_that_people_only_talk_of_waits_for_a_press(room, model, voting):
    await voting.finish()
    model.means("we should debate 2", "start", "debate", "#2")
    offer = await voting.say("we should debate 2", by="Tom")
    assert len(await sessions(room)) == 1
    await press(room, offer, "Debate: #2", voting.place, by="Tom")
    assert (await newest(room)).topic == (await voting.record()).board()[1].text


@pytest.mark.parametrize("trouble", ["unsure", "down", "small", "nonsense"])
async def test_without_a_sure_reading_buttons_offer_the_likely_choices(room, model, trouble):
    model.small = trouble == "small"
    meant = {
        "down": Outage("No server."),
    }.get(trouble, "start")
    model.means("names for a cat", meant, "brainstorm", sure=trouble != "unsure")
    if trouble == "nonsense":
        model._meanings = dict.fromkeys(model._meanings, '{"kind": "dance"}')
    offer = await mention(room, "names for a cat")
    assert (await sessions(room), offer.buttons[0].label) == ([], "Brainstorm")
    await press(room, offer, "Brainstorm")
    assert (await newest(room)).topic == "names for a cat"


async def test_a_session_that_the_rest_of_a_days_budget_cannot_cover_is_refused_at_its_start(room):
    spent = (await room.run("debate", wait=0)).usage.tokens
    await room.restart(caps=Caps(person_day=Cap(round((spent + 2500) / 0.8), 0)))
    with pytest.raises(UsageError, match="Too little is left for that"):
        await room.start("brainstorm")
    assert (await room.run("ask", panel="artist")).status == "finished"


async def test_a_session_is_warned_of_a_budget_that_is_too_small(room):
    for caps in (Caps(person_day=Cap(3000, 0)), Caps(session=Cap(3000, 0))):
        await room.restart(caps=caps)
        assert "may be cut short" in (await room.start("brainstorm")).text


async def test_a_spent_budget_is_named_and_not_taken_for_doubt(room, model):
    model.means("names for a cat", "start", "brainstorm")
    await room.restart(caps=Caps(person_day=Cap(900, 0)))
    reply = await mention(room, "names for a cat")
    assert (reply.error, reply.buttons, "midnight UTC" in reply.text) == (True, (), True)


async def test_a_slow_reading_keeps_nobody_else_waiting(room, model, voting):
    release = asyncio.Event()

    async def slow(_):
        await release.wait()
        return '{"kind": "chatter"}'

    model._meanings["hmm, let me think"] = slow
    waiting = asyncio.create_task(room.app.router.handle(voting.message("hmm, let me think", by="Tom")))
    assert await voting.say("!pause") == Heard()
    release.set()
    assert await waiting is None


async def test_a_repeat_of_a_message_is_read_once(room, model):
    model.means("who made you?", "about", text="People.")
    said = Said("m1", room.place, room.person("Maya"), "who made you?", mentioned=True)
    assert [bool(await room.send(said)) for _ in range(2)] == [True, False]
    assert len(readings(model)) == 1


async def test_another_bots_command_gets_silence_and_a_typo_a_hint(voting):
    assert await voting.say("!rank") is None
    assert 'did you mean "combine"' in (await voting.say("!combne #1 #2")).text


async def test_a_method_from_before_hears_every_remark_and_is_never_interpreted(room, model):
    thread = await room.start("talk", rounds=1)
    assert await thread.say("lol") == Heard()
    assert (readings(model), len(model.prompts("Speak in round", "lol"))) == ([], 3)


async def test_a_scripted_model_is_not_asked_unless_a_test_says_what_something_means(room, model):
    model.plain_words = False
    model.queue("First in the queue.")
    await mention(room, "ask Why?")
    await mention(room, "names for a cat")
    assert ([row.method for row in await sessions(room)], readings(model)) == (["brainstorm", "ask"], [])


async def test_a_summary_is_answered_and_is_no_order_to_the_panel(model, voting):
    model.means("summarise so far", "ask", "chair")
    model.when("asks you: summarise so far", reply="Four ideas.")
    await voting.say("summarise so far", by="Tom")
    assert voting.posts[-1].text == "Four ideas."
    await voting.say("!more")
    assert not others(model, "write FINAL", "bear in mind:\n\nTom: summarise")
    assert len(others(model, "write FINAL", "Chair answered: Four ideas.")) == 2


async def test_a_guest_pays_for_a_question_and_cannot_end_the_hosts_session(room, model, voting):
    spent = [await room.app.store.run(tables.spent, "2027-01-15", "person:memory:id-maya")]
    replies = [await voting.say(f"Chair, why {n}?", by="Tom") for n in range(31)]
    assert "requests in a minute" in replies[-1].text
    assert [await room.app.store.run(tables.spent, "2027-01-15", "person:memory:id-maya")] == spent
    await room.restart(down_for=60, caps=Caps(person_day=Cap(10_000, 0)))
    await voting.say("Chair, and?", by="Tom")
    assert "its cap of 10,000" in voting.posts[-1].text
    assert voting.card.waits


async def test_a_seated_persona_speaks_and_joins_later_work_and_a_dropped_one_is_silent(room, model):
    thread = await room.start("brainstorm", ideas=4, panel="artist,builder")
    await thread.move_on()
    model.means("add a lawyer", "command", "seat", "a lawyer")
    await thread.say("add a lawyer")
    assert thread.posts[-1].speaker.name == "Lawyer"
    await thread.say("!drop Artist")
    await room.restart()
    before = len(model.requests)
    await thread.say("!more")
    assert [speaker.name for speaker in thread.card.panel] == ["Builder", "Lawyer"]
    asked = [
        r.user.partition("\nYou are ")[2][:6] for r in model.requests[before:] if "write FINAL" in r.user
    ]
    assert sorted(asked) == ["Builde", "Lawyer"]
    assert (await thread.finish()).row.status == "finished"
    await thread.say("Lawyer, is it legal?")
    assert thread.posts[-1].speaker.name == "Lawyer"


async def test_what_was_decided_comes_from_the_archive_and_stays_in_its_channel(room, model, voting):
    await voting.say("!decide Open on Sundays")
    model.means("what did we decide last week?", "command", "decisions")
    assert "Open on Sundays" in (await mention(room, "what did we decide last week?")).text
    elsewhere = await mention(room, "what did we decide last week?", replace(room.place, channel="other"))
    assert "Sundays" not in elsewhere.text
    assert len(await sessions(room)) == 1


async def test_a_plan_has_the_file_the_constraints_the_facts_and_the_board(room, model, voting):
    model.means("we have two staff", "fact")
    await voting.say("!constraint no free seats")
    await voting.finish()
    fact = voting.message("we have two staff", by="Tom")
    await room.send(fact)
    items, before = (await voting.record()).board(), len(model.requests)
    await voting.press("Make a plan")
    await (await voting.latest()).finish()
    for request in model.requests[before:]:
        assert all(told in request.user for told in ("dentists", "no free seats", "two staff", items[3].text))
    await room.send(Deleted(fact.id, fact.place))
    await voting.say("debate #3")
    assert (await newest(room)).topic == items[2].text
    assert "two staff" not in model.requests[-1].user


async def test_a_question_sees_the_answer_before_it(model, voting):
    await voting.finish()
    model.means("draft a slogan for 3", "ask", "chair")
    model.means("make it shorter", "ask", "chair")
    model.when("Topic: draft a slogan", reply="Books are better than screens.")
    await voting.say("draft a slogan for 3")
    await voting.say("make it shorter")
    assert others(model, "Topic: make it shorter", "Books are better than screens.", "draft a slogan")


@pytest.mark.parametrize("over", [False, True])
async def test_a_reply_says_which_post_it_answers(room, model, over):
    thread = await room.start("discuss", panel="artist,builder", rounds=3, wait="10m")
    if over:
        await thread.finish()
    else:
        thread = await room.start("brainstorm", panel="artist,builder", ideas=4)
        await thread.move_on()
    old = next(post for post in thread.posts if post.speaker)
    words = old.text.rpartition("** ")[2]
    post = Said(old.key, thread.place, Person("bot", old.speaker.name, bot=True), "stale words")
    await room.send(
        replace(thread.message("what did u mean by this"), replying_to=old.speaker.name, reply=post)
    )
    assert f"replying to this post:\n{words}" in model.requests[-1].user
    assert "stale words" not in model.requests[-1].user


async def test_what_a_mention_points_at_is_the_brief_and_what_cannot_be_read_is_named(room, model):
    ola, app = room.person("Ola"), Person("b1", "Alerts", bot=True)
    reply = Said(
        "r", room.place, ola, "Churn doubled.", quoted=(Said("f", room.place, app, "Logins are down."),)
    )
    video = Upload.of("demo.mp4", b"\0\0\0 ftypisom" + bytes(range(256)) * 9)
    await mention(room, "ask what now?", reply=reply, uploads=(video,), unread=("a Drive file",))
    thread = await room.thread((await sessions(room))[0].id)
    assert model.prompts("Churn doubled.", "Logins are down.")
    assert all(word in thread.posts[0].text for word in ("Skipped:", "demo.mp4", "a Drive file"))


async def test_a_slash_command_in_a_discussion_reads_it(room, model):
    place = replace(room.place, thread="talk")
    room.chat.said["talk"] += [
        Said(str(n), place, room.person("Ola"), text) for n, text in enumerate(["My poem", "// no"])
    ]
    await room.send(Invoked("slash", place, room.person("Maya"), "critique", "wait=0"))
    assert (bool(model.prompts("My poem")), model.prompts("// no")) == (True, [])


async def test_a_remark_is_heard_though_its_file_is_not(model, voting):
    reply = await voting.say(
        "see the video", files=[("demo.mp4", b"\0\0\0 ftypisom" + bytes(range(256)) * 9)]
    )
    assert "demo.mp4" in reply.text
    await voting.say("!more")
    assert others(model, "write FINAL", "see the video")


async def test_a_voice_message_is_transcribed_or_named(room, voting):
    async def speak(words):
        audio = replace(Upload.of("voice-message.ogg", words), voice=True)
        return await room.send(replace(voting.message(""), uploads=(audio,)))

    assert "no transcription model" in (await speak(b"My idea: kites")).text
    async with ModelServer(models=("whisper",), any_model=False) as server:
        await room.restart(providers={"p": Provider(server.url)}, transcription=ModelChoice("p", "whisper"))
        pool = ModelPool(room.config)
        room.model.transcribe = pool.transcribe
        await speak(b"My idea: kites")
        await pool.close()
    assert (await voting.record()).board()[-1].text == "kites"
