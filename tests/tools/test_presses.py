"""Tools that write."""

import asyncio
from typing import Literal

import pytest

from panelist import Grants, PanelistError, tool
from panelist.events import Answers, Invoked


@pytest.fixture
def filed():
    return []


@pytest.fixture
async def thread(room, model, filed):
    @tool(writes=True, button="File it")
    async def ticket(
        title: str, points: int = 1, urgent: bool = False, kind: Literal["bug", "task"] = "task"
    ) -> str:
        filed.append((title, points, urgent, kind))
        if title == "hang":
            model.waiting += 1
            try:
                await asyncio.Future()
            finally:
                model.waiting -= 1
        if title == "fail":
            raise PanelistError("the tracker answered 502")
        return "T-1"

    await room.install(ticket)
    await room.restart(tools=Grants(spaces={"team": ("ticket",)}))
    thread = await room.start("brainstorm")
    await thread.enter("Open late")
    await thread.finish()
    await thread.say("!decide #1")
    return thread


def sending(thread, form, title):
    room = thread.room
    event = (room.next_id(), thread.place, room.person("Maya"), form.command, form.argument)
    return room.app.router.handle(Invoked(*event, Answers({"title": title})))


async def test_the_form_is_filled_from_the_idea_and_its_values_are_typed(thread, filed, model):
    calls = len(model.requests)
    assert (await thread.say("!use #1")).fields[0].value == "Open late"
    wrong = await thread.fill("File it", {"title": "Late", "points": "three"})
    assert [(f.value, f.error) for f in wrong.fields[:2]] == [
        ("Late", ""),
        ("three", "Write a whole number."),
    ]
    assert not filed
    await thread.fill("File it", {"title": "Late", "points": 3, "urgent": "yes", "kind": "bug"})
    assert filed == [("Late", 3, True, "bug")]
    assert "Maya used “File it” for #1. T-1" in thread.text
    assert len(model.requests) == calls


async def test_one_form_sent_twice_at_once_runs_once(thread, filed):
    form = await thread.press("File it")
    await asyncio.gather(sending(thread, form, "a"), sending(thread, form, "a"))
    await thread.room.restart()
    assert "done already" in (await sending(thread, form, "a")).text
    assert len(filed) == 1


async def test_a_crash_in_the_middle_does_not_run_it_again(thread, filed):
    form = await thread.press("File it")
    task = asyncio.create_task(sending(thread, form, "hang"))
    while not filed:
        await thread.room.settle()
    task.cancel()
    await asyncio.wait([task])
    await thread.room.restart()
    assert "may have been done" in (await sending(thread, form, "hang")).text
    assert len(filed) == 1


async def test_after_a_failure_a_person_can_choose_to_try_again(thread, filed):
    await thread.fill("File it", {"title": "fail"})
    assert "may not have been done: the tracker answered 502." in thread.text
    [again] = (await thread.press("File it")).buttons
    await sending(thread, await thread._invoke(again, "Maya"), "Late")
    assert [title for title, *_ in filed] == ["fail", "Late"]


async def test_only_the_host_may_and_only_where_it_is_offered(thread, filed):
    assert "Only the host" in (await thread.press("File it", by="Noor")).text
    form = await thread.press("File it")
    await thread.room.restart(tools=Grants(spaces={"other": ("ticket",)}))
    assert "offered no such tool" in (await sending(thread, form, "a")).text
    assert not filed


async def test_a_tool_with_no_arguments_still_waits_for_a_press(room, thread, filed):
    @tool(writes=True)
    def ring() -> None:
        """Ring the bell."""
        filed.append("rung")

    await room.install(ring)
    await room.restart(tools=Grants(offered=("ring", "ticket")))
    assert [button.label for button in (await thread.say("!use")).buttons] == ["Ring", "File it"]
    [press] = (await thread.say("!use ring go")).buttons
    assert not filed
    await thread._invoke(press, "Maya")
    assert filed == ["rung"]
