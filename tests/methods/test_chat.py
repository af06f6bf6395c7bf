import pytest

WHO = "Who has the most"


@pytest.fixture(autouse=True)
def _talkative(model, marking):
    marking("Use at most", "SAID")
    model.when(WHO, reply='{"choice": 1}')


def speakers(thread):
    return [post.speaker.name for post in thread.posts if post.speaker]


async def test_at_low_only_a_persona_that_is_addressed_speaks(room, model):
    thread = await room.start("chat", proactivity="low")
    await thread.say("Teens like music.")
    assert not model.requests

    await thread.say("Skeptic, do they?")
    assert speakers(thread) == ["Skeptic"]
    assert model.prompts("Teens like music.", "do they?")


async def test_at_medium_personas_answer_a_person_only_if_they_have_something_to_add(room, choosing):
    thread = await room.start("chat")
    assert len(set(speakers(thread))) == 2

    choosing(WHO, "Nobody")
    await thread.say("Thanks.")
    assert len(speakers(thread)) == 2

    choosing(WHO, "Builder", "Nobody")
    await thread.say("What would it cost?")
    await thread.say("Designer, and you?")
    assert speakers(thread)[2:] == ["Builder", "Product Designer"]


async def test_a_question_to_the_room_is_never_met_with_silence(room, model):
    thread = await room.start("chat")
    asked = len(model.prompts(WHO))
    await thread.say("Anyone?")

    first, second = model.prompts(WHO)[asked:]
    assert ("Nobody" in first, "Nobody" in second) == (False, True)


async def test_at_high_they_carry_on_up_to_the_cap_and_never_on_a_timer(room, model):
    thread = await room.start("chat", proactivity="high", unprompted=4)
    spoke = speakers(thread)
    assert len(spoke) == 5
    assert all(spoke[n] != spoke[n + 1] for n in range(4))

    calls = len(model.requests)
    await room.advance(14 * 60)
    assert len(model.requests) == calls


async def test_personas_that_only_agree_fall_silent(room, model):
    model.when("Carry the conversation", reply="Agreed, thanks!")
    thread = await room.start("chat", proactivity="high", unprompted=10)

    assert len(speakers(thread)) == 2


async def test_a_person_who_cuts_in_is_answered_before_the_personas_carry_on(room, model):
    release = model.hang("A person said")
    thread = await room.start("chat", proactivity="high", unprompted=10)
    await thread.say("Chair, where are we?")
    release.set()
    await room.settle()

    assert speakers(thread)[1] == "Chair"


async def test_a_silence_ends_it_with_a_summary(room, model):
    model.when("Sum up", reply="Music, mostly.")
    thread = await room.start("chat")
    await room.advance(15 * 60)

    assert "Music, mostly." in (await thread.record()).result()["text"]


async def test_sixty_turns_fit_a_4k_context_and_an_early_remark_is_kept(room, model):
    model.context = 4096
    thread = await room.start("chat", proactivity="low")
    await thread.say("We have no budget.")
    for n in range(30):
        await thread.say(f"Builder, what about plan {n}? " + "It has many sides to it. " * 6)
    await thread.finish()

    assert model.prompts("Write notes on the conversation", "We have no budget.")
    assert model.prompts("Sum up", "Notes on the earlier talk")
    assert "passes" not in thread.text
