"""A conversation that outgrows what each call should read."""

from itertools import count

import pytest

from panelist.events import Deleted, Edited
from panelist.models import count_tokens
from panelist.sessions.digests import NOTES
from panelist.testing.model import improvise
from tests.core.scenes import park

SECRET = "Our lease ends in Thermidor"


@pytest.fixture
def model(model):
    """Its answers have about 50 words, and its notes keep the secret if they were shown it."""
    numbers = count()
    model.when("Use at most", reply=lambda r: " ".join(improvise(f"{len(r.user)}/{n}") for n in range(4)))
    model.when(
        NOTES, reply=lambda r: f"Notes {next(numbers)}.{' It is Thermidor.' * ('Thermidor' in r.user)}"
    )
    return model


async def talk(thread, messages):
    for n in messages:
        await thread.say(f"And what of question {n}?")


async def test_a_hundred_messages_fit_the_default_cap(room, model):
    thread = await room.start("chat")
    await talk(thread, range(100))

    record = await thread.finish()
    assert not record.row.wrapping_up
    assert model.prompts("question 99?", "answer it directly")
    assert max(count_tokens(request.user) for request in model.requests) < 2_500


async def test_the_notes_stand_in_for_old_turns_and_replay_the_same(room, model):
    thread = await room.start("chat")
    await thread.say(SECRET, by="Bo")
    await talk(thread, range(20))
    made = len(model.prompts(NOTES))
    await park(room)
    await thread.say("Builder, when?")

    [prompt] = model.prompts("A person asks you: Builder, when?")
    assert "It is Thermidor." in prompt
    assert "question 19?" in prompt
    assert SECRET not in prompt
    assert "question 0?" not in prompt
    assert len(model.prompts(NOTES)) - made <= 1 < made
    assert "Notes 0." not in thread.text


@pytest.mark.parametrize("how", ["deleted", "edited", "erased"])
async def test_notes_go_with_the_words_that_they_rest_on(room, model, how):
    thread = await room.start("chat")
    await thread.say("We have nine chairs")
    await room.send(said := thread.message(SECRET, by="Bo"))
    await talk(thread, range(20))
    if how == "erased":
        await thread._invoke((await thread.say("!forget me", by="Bo")).buttons[0], "Bo")
    else:
        await room.send(
            Deleted(said.id, thread.place) if how == "deleted" else Edited(said.id, thread.place, "Hm")
        )
    model.requests.clear()
    await talk(thread, range(20, 23))

    assert not model.prompts("Thermidor")
    assert model.prompts(NOTES, "We have nine chairs")
    assert "Thermidor" not in str((await thread.record()).to_json(backstage=True))


async def test_a_message_deleted_while_the_notes_are_written_is_not_kept_in_them(room, model):
    thread = await room.start("chat")
    await room.send(said := thread.message(SECRET, by="Bo"))
    release = model.hang(NOTES)
    for n in count():
        await talk(thread, [n])
        if model.waiting:
            break
    await room.send(Deleted(said.id, thread.place))
    release.set()
    await room.settle()

    notes = (await thread.record()).turns.of("talk-digest")
    assert [row.removed for row in notes] == [True]


async def test_a_shared_file_outlasts_the_notes(room, model):
    thread = await room.start("chat")
    await thread.say("Here it is", files=[("plan.txt", b"The annex opens in spring.")])
    await talk(thread, range(20))

    assert "The annex opens in spring." in model.prompts("question 19?", "answer it directly")[0]
