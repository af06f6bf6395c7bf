"""A team steering a brainstorm while it runs, and after."""

from dataclasses import replace
from random import Random

import pytest

from panelist import Outage


async def voting(room, **options):
    thread = await room.start("brainstorm", wait="2h", seed=1, **options)
    await thread.enter("Open late\nLend guitars", by="Noor")
    await thread.move_on()
    return thread


@pytest.mark.parametrize("seed", range(4))
async def test_merges_splits_and_removals_during_a_vote_leave_the_panels_ballots_as_cast(room, seed):
    random, thread = Random(seed), await voting(room)
    before, labels = await thread.record(), [item.label for item in (await thread.record()).board()]
    for command in ("merge", "merge", "remove", "merge", "split", "merge"):
        await thread.say(f"!{command} {' '.join(random.sample(labels, 2 if command == 'merge' else 1))}")
        await room.restart()
    record = await thread.finish()
    assert record.row.status == "finished", record.row.reason
    assert len(room.model.prompts("Judge the entries")) == len(before.panel)


async def test_a_guests_question_does_not_make_them_the_host(room):
    thread = await voting(room)
    await thread.finish()
    await thread.say("Chair, why?", by="Noor")
    assert (await thread.say("!resume")).text == "This session is over."
    assert "(Maya)" in (await thread.say("!stop", by="Noor")).text


@pytest.mark.parametrize(
    ("due", "cause"),
    [("end of next week", "is not a date"), ("3/4", "could be two dates"), ("1 May 1969", "is in the past")],
)
async def test_a_decision_is_kept_when_its_date_cannot_be_read(room, due, cause):
    thread = await voting(room)
    await thread.say(f"!decide #1 owner=Noor due={due}")
    assert "owner: Noor" in thread.card.outcome
    assert f'It has no date yet. "{due}" {cause}' in thread.text


async def test_the_host_adds_time_and_the_post_shows_it(room):
    thread = await voting(room)
    [deadline] = [wait.deadline for wait in thread.card.waits]
    assert (await thread.say("!extend", by="Noor")).error
    assert "a time such as" in (await thread.say("!extend a bit")).text
    await thread.say("!extend 10 min")
    await room.advance(deadline - room.clock.now() + 1)
    assert [wait.deadline for wait in thread.card.waits] == [deadline + 600]
    async with room.app.manager.hold(thread.id) as run:
        assert run.state.posts[[p.deadline for p in run.state.posts].index(deadline + 600)].drawn


async def test_with_the_model_down_an_idea_is_added_and_plain_words_are_not_ticked_in_silence(room, model):
    thread = await voting(room)
    model.when("", reply=Outage("Down."))
    model.means("more like 3", Outage("Down."))
    await thread.say("!idea Standing desks", by="Noor")
    assert "Standing desks" in thread.live[-1].text
    assert "not answering" in (await thread.say("more like 3")).text
    assert not hasattr(await thread.say("more like 3"), "text")


async def test_a_panel_that_was_cast_for_the_thread_carries_on_by_name_or_by_default(room, model):
    thread = await voting(room, panel="a CFO, a busy parent, a chef")
    await thread.finish()
    await thread.say("!debate #1")
    debate = await thread.latest()
    assert [one.name for one in debate.card.panel] == ["CFO", "Busy parent"]
    await debate.finish()
    model.means("talk it over with the cfo and a lawyer", "start", "chat", panel=["cfo", "a lawyer"])
    await room.send(replace(thread.message("talk it over with the cfo and a lawyer"), mentioned=True))
    assert [one.name for one in (await thread.latest()).card.panel] == ["CFO", "Lawyer"]
