"""What goes to the model, and what is made of its replies."""

import asyncio
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from panelist import Persona, method
from panelist.config import ModelChoice
from panelist.models import Outage, Refusal, count_tokens
from panelist.models.context import condense, spans
from panelist.models.replies import own_words


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("Ada: yes\n**Bo:** agreed", "yes"),
        ("**Ada**: yes", "yes"),
        ("🌙 Ada (night nurse): yes\n\n批评家：不", "yes"),
        ("Bo: no\nAda: yes", "yes"),
        ("Bo: you are wrong.", "Bo: you are wrong."),
        ('As Bo said: "no".\n> Bo: never\nI disagree.', 'As Bo said: "no".\n> Bo: never\nI disagree.'),
        ("Note: this stays", "Note: this stays"),
        ("It is right.\n\nYou are Ada. You check", "It is right."),
        ('<entry id="A">\nAda: yes\n</entry>', "yes"),
        ("Give each <entry> an id.", "Give each <entry> an id."),
        ("```xml\n<entry>\n</entry>\n```", "```xml\n<entry>\n</entry>\n```"),
    ],
)
def test_only_a_personas_own_words_are_kept(reply, kept):
    assert own_words(reply, "Ada", ["Bo", "批评家"]) == kept


async def test_a_blank_reply_gets_one_retry_and_then_a_visible_pass(room, model):
    model.when("You are Artist", reply="  ")
    thread = await room.start("talk", rounds=1, wait=0)
    assert len(model.prompts("You are Artist")) == 2
    assert thread.posts[0].text == "Artist passes: the reply was empty."
    assert thread.card.status == "finished"


async def test_one_personas_failure_costs_one_turn(room, model):
    await room.restart(personas={"builder": ModelChoice("elsewhere", "big")})
    model.when("You are Artist", reply=Refusal("The request was filtered."))
    model.when("You are Builder", reply=Outage("elsewhere cannot be reached."))
    thread = await room.start("talk", rounds=1, wait=0)
    assert [post.text for post in thread.posts[:2]] == [
        "Artist passes: The request was filtered.",
        "Builder passes: elsewhere cannot be reached.",
    ]
    assert thread.card.status == "finished"


async def test_an_outage_pauses_says_so_and_can_be_resumed(room, model):
    model.when("round 2", reply=Outage("The server cannot be reached."))
    thread = await room.start("talk", rounds=2, wait=0)
    assert thread.card.status == "paused"
    assert "The server cannot be reached." in thread.posts[-1].text
    model.when("round 2", reply="Back again.")
    await thread.press("Resume")
    assert thread.card.status == "finished"
    assert len(model.prompts("round 1")) == thread.text.count("Back again.") == 3


async def test_the_chair_can_have_a_model_of_its_own(room, model):
    await room.restart(chair=ModelChoice(model="wise"))
    await room.run("talk", rounds=1, wait=0)
    assert [request.choice.model for request in model.requests] == ["", "", "", "wise"]


async def test_sixty_turns_fit_a_4k_context_and_keep_the_task_and_what_people_said(room, model):
    model.context = 4096
    model.when("round", reply=lambda request: f"Turn {len(model.requests)}. {'More words here. ' * 30}")
    thread = await room.start("talk", "The one task", rounds=20)
    await thread.say("Never on a Sunday")
    assert len(model.requests) == 61
    assert model.prompts("The one task", "Maya: Never on a Sunday") == model.prompts()
    assert f"Turn 60. {'More words here. ' * 29}" in model.prompts("Sum up")[0]
    assert "passes" not in thread.text


async def test_a_brief_too_long_to_read_is_shortened_with_a_notice(room, model):
    model.context = 2048
    thread = await room.start("talk", rounds=1, wait=0, files=[("big.txt", b"Long text. " * 5000)])
    assert thread.text.count("longer than the model can read") == 1
    assert "passes" not in thread.text


async def test_a_polish_topic_is_answered_in_polish(room, model):
    await room.run("talk", "Jak zachęcić młodzież do częstszego odwiedzania biblioteki?", rounds=1)
    assert model.prompts("Write in Polish.") == model.prompts() != []


async def test_a_structured_reply_is_validated_and_repaired_once(room, model):
    @dataclass
    class Verdict:
        winner: int
        reason: str

    @method(panel=["artist"])
    async def judge(session):
        return repr(await session.ask_for("verdict", session.chair, "Judge.", Verdict)).rpartition(".")[2]

    await room.install(judge)
    model.queue('{"winner": "the first"}', 'Sure! {"winner": 1, "reason": "clear"')
    assert (await room.run("judge")).result()["text"] == "Verdict(winner=1, reason='clear')"
    assert "winner: Input should be a valid integer" in model.prompts()[1]


async def test_a_persona_with_behaviour_can_fetch_context_or_need_no_model(room, model):
    async def informed(cue):
        return await cue.ask_model("It is raining.")

    async def echo(cue):
        return f"You asked about: {cue.topic}"

    await room.install(
        Persona("informed", "Informed", behaviour=informed), Persona("echo", "Echo", behaviour=echo)
    )
    thread = await room.start("talk", "Picnics", panel="informed,echo", rounds=1, wait=0)
    assert len(model.prompts("You are Informed", "It is raining.")) == 1
    assert model.prompts("You are Echo") == []
    assert "Echo: You asked about: Picnics" in thread.text


@pytest.mark.parametrize("fault", [KeyError, SystemExit, asyncio.CancelledError])
async def test_a_persona_that_raises_or_hangs_passes_its_turn(room, fault):
    hanging = asyncio.Event()

    async def broken(cue):
        raise fault("secret detail")

    async def stuck(cue):
        hanging.set()
        await asyncio.Event().wait()

    await room.install(
        Persona("broken", "Broken", behaviour=broken), Persona("stuck", "Stuck", behaviour=stuck)
    )
    thread = await room.start("talk", panel="broken,stuck", rounds=1)
    await room.app.router.handle(thread.message("Go"))
    await hanging.wait()
    await room.advance(31)
    assert "Broken passes: its plugin failed.\n\nPanelist: Stuck passes: it took too long." in thread.text
    assert thread.card.status == "finished"


async def test_a_method_that_exits_fails_its_session_and_no_more(room):
    @method(panel=["artist"])
    async def leave(session):
        raise SystemExit(3)

    await room.install(leave)
    assert (await room.run("leave")).row.status == "failed"


async def test_a_running_session_keeps_the_persona_that_it_began_with(room, model):
    file = room.config.home / "personas" / "nurse.toml"
    file.parent.mkdir()
    file.write_text('name = "Nurse"\nprompt = "You work nights."')
    thread = await room.start("talk", panel="nurse", rounds=1)
    file.write_text('name = "Nurse"\nprompt = "You work the day shift."')
    await room.restart()
    await thread.finish()
    assert len(model.prompts("You work nights.")) == 1
    assert model.prompts("day shift") == []


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(13, 900), st.booleans())), st.integers(0, 3000))
def test_a_condensed_conversation_always_fits(turns, room):
    sizes = [size for size, _ in turns]
    caps = condense(sizes, [person for _, person in turns], room)
    assert sum(caps) <= room
    assert all(0 <= cap <= size for cap, size in zip(caps, sizes, strict=True))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(alphabet="ab .\n語", max_size=600), st.integers(2, 60))
def test_splitting_a_piece_loses_nothing(text, tokens):
    parts = [text[start:stop] for start, stop in spans(text, tokens)]
    assert "".join(parts) == text
    assert all(count_tokens(part) <= tokens for part in parts)
