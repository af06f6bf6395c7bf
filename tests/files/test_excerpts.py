"""A file longer than the context."""

import threading

import pytest

from panelist import method
from panelist.events import Deleted
from panelist.models import count_tokens
from panelist.sessions import excerpts
from panelist.testing import Room
from panelist.testing.model import ScriptedModel
from tests.core.scenes import saved_prompts

CONTEXT = 4_000
TEENS = "Teenagers say that the library shuts before their bus arrives."
ROOF = "Repairing the roof will cost 41,000."
FILLER = [f"Minute {n} was read aloud, seconded and filed by the clerk without remark." for n in range(900)]
REPORT = "\n\n".join(["Annual report", *FILLER[:500], TEENS, *FILLER[500:803], ROOF, *FILLER[803:]]).encode()


@method(panel=["artist"])
async def consult(session):
    """Hear people, then answer."""
    said = await session.hear("floor", "Anything first?")
    await session.ask("answer", session.panel[0], "Advise us.", seeing=said)


@pytest.fixture
async def room(tmp_path):
    async with Room(tmp_path, ScriptedModel(context=CONTEXT)) as room:
        await room.install(consult)
        yield room


async def test_a_long_brief_gives_its_start_and_what_bears_on_the_topic(room):
    thread = await room.start("consult", files=[("report.txt", REPORT)])
    await thread.finish()
    [request] = room.model.requests
    assert TEENS in request.user
    assert "<background>\nAnnual report" in request.user
    assert count_tokens(request.system + request.user) + request.max_tokens <= CONTEXT
    assert "shown only parts" in thread.text
    assert request.user in await saved_prompts(thread)


async def test_a_file_shared_later_gives_what_people_ask_about(room):
    thread = await room.start("consult", "What next?", wait="2m")
    await thread.say("What would the roof repairs cost?", files=[("report.txt", REPORT)])
    await thread.finish()
    assert room.model.prompts("Advise us.", ROOF)


async def test_with_nothing_to_match_the_passages_come_from_all_over(room):
    await room.run("consult", "Sum up", files=[("report.txt", REPORT)])
    [prompt] = room.model.prompts()
    assert all(any(line in prompt for line in FILLER[n : n + 150]) for n in range(0, 900, 150))


async def test_a_row_comes_with_its_heading_and_the_names_of_its_columns(room):
    rows = [f"Branch {n} | {n * 3} | {n * 7}" for n in range(3000)]
    rows[2222] = "Ferndale | 5 | 6"
    text = "\n\n".join([*FILLER[:50], "## Loans", "\n".join(["Place | Adults | Children", *rows])])
    await room.run("consult", "How is Ferndale doing?", files=[("loans.md", text.encode())])
    assert room.model.prompts("## Loans\n", "Place | Adults | Children\n", "Ferndale | 5 | 6")


async def test_the_passages_of_a_deleted_file_leave_the_saved_prompts(room):
    thread = await room.start("consult", wait="2m")
    await room.send(message := thread.message("", by="Bo", files=[("report.txt", REPORT)]))
    await thread.finish()
    assert TEENS in "".join(await saved_prompts(thread))
    await room.send(Deleted(message.id, thread.place))
    assert TEENS not in "".join(await saved_prompts(thread))


async def test_ten_large_files_are_indexed_once_each_and_never_on_the_event_loop(room, monkeypatch):
    threads, index = [], excerpts.Index
    monkeypatch.setattr(
        excerpts, "Index", lambda texts: threads.append(threading.current_thread()) or index(texts)
    )
    files = [(f"{n}.txt", REPORT[: 20_000 + n]) for n in range(10)]
    await room.run("discuss", files=files)
    assert len(room.model.requests) > 2
    assert len(threads) == 10
    assert threading.current_thread() not in threads
