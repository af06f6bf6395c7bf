"""A person at a real terminal."""

import asyncio
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from panelist.models import Outage
from panelist.platforms.terminal.platform import Terminal
from panelist.routing.router import Router
from panelist.views import Button
from tests.cli.harness import until
from tests.platforms import desk

IDEAS, VOTE, TO_ALL, AFTER = "Ideas (private)", "Vote (private)", "Maya (to all)", "Maya"


def turns(record, kind):
    return [(turn.speaker, turn.text) for turn in record.transcript(backstage=True) if turn.kind == kind]


def stream(model, phrase):
    """Has each persona stop partway through its reply, until the event is set."""
    release, complete = asyncio.Event(), model.complete

    async def slowly(request, on_text=None):
        if phrase in request.user:
            on_text(
                "Dabs of paint so"
                if "You are Artist" in request.system + request.user
                else "Rows of brick so"
            )
            await release.wait()
        return await complete(request, on_text)

    model.complete = slowly
    return release


@pytest.mark.parametrize("columns", [80, 36])
async def test_a_person_enters_ideas_interjects_votes_and_leaves(sit, tty, model, monkeypatch):
    handle, taken = Router.handle, []

    async def noting(router, event):
        reply = await handle(router, event)
        taken.append(getattr(event, "text", None))
        return reply

    monkeypatch.setattr(Router, "handle", noting)
    thinking = model.hang("THINK")
    sitting = sit("jam")
    await tty.answer(IDEAS, "Lend umbrellas", "Sell soup", "")
    await until(lambda: model.waiting == 2)
    await tty.answer(TO_ALL, "Assume no budget")
    await tty.shows("› Assume no budget")
    await tty.prompts(TO_ALL)
    await until(lambda: "Assume no budget" in taken)  # A line is echoed before it is saved.
    thinking.set()
    await tty.answer(VOTE, "#4, 3")
    await tty.answer(AFTER, "")
    record = await sitting

    assert turns(record, "idea") == [("Maya", "Lend umbrellas"), ("Maya", "Sell soup")]
    assert len(model.prompts("TALK", "Assume no budget")) == 2
    assert record.result()["data"]["chosen"] == ["#3", "#4"]
    await tty.shows(f"Session {record.row.id} finished", "A stray print.")
    assert tty.text.index("about 3 calls") < tty.text.index("Chosen: #3 #4.") < tty.text.index("4 calls")
    assert "left" not in tty.text, "No progress line stays behind."


async def test_replies_stream_apart_in_their_own_colours_and_are_printed_once(sit, tty, model):
    release = stream(model, "TALK")
    model.when("TALK", reply="All said and done.")
    sitting = sit("jam", no_input=True)
    await tty.shows("Artist\n  Dabs of paint so\n", "Builder\n  Rows of brick so\n", "Ours · Artist, Builder")
    assert len({tty.colour_of("Artist"), tty.colour_of("Builder"), "default"}) == 3
    release.set()
    await sitting
    await tty.shows("finished")
    assert tty.text.count("All said and done.") == 2
    assert "Dabs" not in tty.text


async def test_backstage_work_shows_only_in_passing(sit, tty, model):
    release = stream(model, "THINK")
    sitting = sit("jam", no_input=True)
    await tty.shows("Artist backstage\n  Dabs of paint so")
    release.set()
    await sitting
    await tty.shows("finished")
    assert "backstage" not in tty.text


async def test_a_private_line_that_misses_its_deadline_is_not_made_public(sit, tty, model):
    model.hang("THINK")
    sitting = sit("jam", wait="3")
    await tty.prompts(IDEAS)
    tty.type("My secret")
    await tty.shows("› My secret", "0:0", "left")
    await tty.shows("That has closed.")
    tty.type("\r")
    await tty.shows("That closed before you sent this.", f"{TO_ALL} › My secret")
    tty.type("\x15stop\r")
    await tty.answer(AFTER, "q")
    record = await sitting
    assert record.row.status == "stopped"
    assert "My secret" not in str(record.wordings)


async def test_a_remark_under_way_stays_a_remark_when_a_vote_opens(sit, tty, model):
    talking = model.hang("TALK")
    sitting = sit("jam")
    await tty.answer(IDEAS, "")
    await tty.prompts(TO_ALL)
    tty.type("Half a")
    await tty.shows("› Half a")
    talking.set()
    await tty.shows("Which is best?", "  #2  ", f"{TO_ALL} › Half a")
    tty.type(" thought\r")
    await tty.answer(VOTE, "\x04")
    assert turns(await sitting, "remark") == [("Maya", "Half a thought")]


async def test_pieces_reviews_and_polls_come_from_the_forms(sit, tty):
    Path("my piece.txt").write_text("First part.\n\nSecond part.\n", encoding="utf-16")
    sitting = sit("swap")
    await tty.answer("Piece (private)", "/file nothing.txt", "/file 'my piece.txt'", "oops", "")
    await tty.answer("Which (private)", "A", "b", "Too wet.", "Stop!", "", "C", "Fine.", "", "")
    await tty.answer("Answer (private)", "yes")
    await tty.answer(AFTER, "")
    assert (await sitting).result()["data"] == {
        "pieces": ["First part.\n\nSecond part."],
        "reviews": {"Entry B": "Too wet.\nStop!", "Entry C": "Fine."},
        "poll": ["Yes, gladly"],
    }
    await tty.shows("nothing.txt: there is no such file", "this line is not", '"a" is not among the choices')


async def test_a_pasted_piece_keeps_its_paragraphs(sit, tty):
    sitting = sit("swap")
    await tty.answer("Piece (private)", "\x1b[200~One.\r\rTwo.\x1b[201~")
    await tty.shows("Your piece is in")
    tty.type("\x04")
    assert (await sitting).result()["data"]["pieces"] == ["One.\n\nTwo."]


async def test_a_pause_stops_the_clock_and_keeps_the_form(sit, tty, model):
    sitting = sit("jam")
    await tty.answer(IDEAS, "/pause")
    await tty.shows("Paused by Maya.")
    await tty.answer(IDEAS, "Thought of at leisure", "/say Artist, why blue?", "/resume")
    await until(lambda: model.prompts("why blue?"))
    await tty.answer(IDEAS, "And another", "/wrapup")
    await tty.answer(AFTER, "/quit")
    record = await sitting
    assert record.row.status == "finished"
    assert [text for _, text in turns(record, "idea")] == ["Thought of at leisure", "And another"]
    assert [who for who, _ in turns(record, "answer")] == ["Artist"]
    assert not model.prompts("THINK")


async def test_after_the_result_a_person_asks_decides_exports_and_follows_up(sit, tty, model):
    model.when("how long?", reply="About a week.")
    sitting = sit("jam", wait="0")
    await tty.shows("/1  Chat about it", "/2  Record decision", "/3  Export")
    await tty.answer(AFTER, "Builder, how long?")
    await tty.shows("Builder\n  About a week.", "1 call,")
    await tty.answer(AFTER, "/2", "We lend umbrellas", "", "", "/export md")
    await tty.shows("Decision (Maya): We lend umbrellas", "Saved as")
    assert "We lend umbrellas" in next(Path().glob("*.md")).read_text()
    await tty.answer(AFTER, "/1")
    await tty.shows("Natter:", "Your turn")
    tty.type("Hello\r")
    await tty.shows("› Hello")
    tty.type("\x04")
    record = await sitting
    assert record.result()["data"]["heard"] == [["Hello"], [], []]


async def test_lines_typed_during_an_answer_wait_for_it(sit, tty, model):
    answering = model.hang("First?")
    model.when("Second?", reply="Also that.")
    sitting = sit("jam", wait="0")
    await tty.answer(AFTER, "First?")
    await until(lambda: model.waiting)
    tty.type("Second?\r\rtyped")
    await tty.shows("› typed")
    answering.set()
    record = await sitting
    assert (record.topic, record.row.status) == ("Second?", "finished")
    await tty.shows("Also that.")


async def test_the_example_plugins_method_works_here(sit, tty, model, home, pytestconfig):
    shutil.copy(pytestconfig.rootpath / "plugins/examples/premortem/panelist_premortem.py", home / "plugins")
    model.when("never happens", reply="Pair someone with her.")
    sitting = sit("premortem")
    await tty.answer("Causes (private)", "Our one engineer left", "")
    await tty.prompts(VOTE)
    label, cause = next(row for row in tty.rows if row.startswith("  #")).split(maxsplit=1)
    tty.type(f"{label}\r")
    await tty.answer(AFTER, "")
    assert (await sitting).row.status == "finished"
    await tty.shows(f"Likeliest cause: {cause[:30]}", "This week: Pair someone with her.", "People: 1 voted")
    assert model.prompts("most likely", "Our one engineer left")


async def test_an_outage_ends_the_sitting_with_one_message(sit, tty, model):
    model.when("THINK", reply=Outage("The server is down."))
    sitting = sit("jam")
    await tty.answer(IDEAS, "")
    record = await sitting
    await tty.shows(f"panelist resume {record.row.id}")
    assert tty.text.count("The server is down.") == 1


async def test_what_anyone_wrote_stays_text(sit, tty, model):
    model.when("TALK", reply="\x1b]0;owned\x07\x1b[2J[red]x[/red] <b>y</b> [z](http://a.test) \u202eend.")
    await sit("jam", no_input=True)
    await tty.shows("Jam: Rainy days", "[red]x[/red] <b>y</b> [z](http://a.test) end.")
    assert tty.screen.title == ""


async def test_a_download_from_another_thread_is_not_drawn_over(sit, tty, model):
    model.hang("THINK")
    sit("jam", no_input=True)
    await tty.shows("are writing")
    await asyncio.to_thread(sys.stderr.write, "Downloading, once.\n\r10%\r55%")
    await tty.shows("Downloading, once.\n", "\n55%\n", "are writing")
    assert "10%" not in tty.text


async def test_a_plugins_notices_files_and_forms_lead_on_to_one_another(
    sit, tty, home, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    desk.install(home)
    sitting = sit("jam")
    await tty.answer(IDEAS, "/desk")
    await tty.shows("Saved as held.txt.", "\n".join(f"  /{n}  Tool {n}" for n in range(1, 13)))
    assert (tmp_path / "held.txt").read_text() == "Two entries are held."
    await tty.answer(IDEAS, "/11", "/12")
    await tty.answer("Note 12", "soup")
    await tty.shows("Pressed 11.", "Noted soup.", "/13  Another")
    await tty.answer(IDEAS, "/13")
    await tty.answer("Note 112", "hats")
    await tty.shows("Noted hats.")
    await tty.answer(IDEAS, "/quit")
    assert turns(await sitting, "idea") == []


async def test_a_slow_commands_answer_is_waited_for(sit, tty, home, monkeypatch):
    desk.install(home)
    ready, handle = asyncio.Event(), Router.handle

    async def slowly(router, event):
        if getattr(event, "command", "") == "desk":
            await ready.wait()
        return await handle(router, event)

    monkeypatch.setattr(Router, "handle", slowly)
    sitting = sit("jam")
    await tty.answer(IDEAS, "/desk press 1")
    tty.type("Sell soup\r")
    ready.set()
    await tty.shows("Pressed 1.", "Your idea is in")
    await tty.answer(IDEAS, "/quit")
    await sitting
    assert tty.text.index("Pressed 1.") < tty.text.index("Your idea is in")


@pytest.mark.parametrize(("count", "most", "columns"), [(10, 10, 80), (25, 3, 100)])
async def test_a_ballots_long_options_are_shown_whole_and_in_order(sit, tty, home, count, most):
    desk.install(home)
    sitting, ideas = sit("jam"), desk.ideas(count, 300)
    await tty.answer(IDEAS, f"/desk ballot {count} 300 {most}")
    await tty.prompts("Best")
    assert " ".join(ideas) in " ".join(tty.text.split())
    picks = " ".join(idea.split()[0] for idea in ideas[:most])
    await tty.answer("Best", picks)
    await tty.shows(f"Chose {picks}.")
    await tty.answer(IDEAS, "/quit")
    await sitting


async def test_the_answer_to_a_waits_form_keeps_its_buttons(sit, tty, home, monkeypatch):
    desk.install(home)
    handle = Router.handle

    async def with_a_button(router, event):
        reply = await handle(router, event)
        if getattr(event, "command", "") == "answer" and event.answers:
            return replace(reply, buttons=(Button("A nudge", "desk", "form 1", opens_form=True),))
        return reply

    monkeypatch.setattr(Router, "handle", with_a_button)
    sitting = sit("jam")
    await tty.answer(IDEAS, "Sell soup")
    await tty.shows("/1  A nudge")
    await tty.answer(IDEAS, "/1")
    await tty.answer("Note 1", "hats")
    await tty.shows("Noted hats.")
    await tty.answer(IDEAS, "/quit")
    await sitting


async def test_a_ballot_follows_its_question_though_the_card_shows_the_vote_first(sit, tty, monkeypatch):
    send = Terminal.send

    async def behind_the_card(terminal, place, post, *, again):
        if post.text == "Which is best?":
            await until(lambda: terminal.screen.card.phase == "Vote" and terminal.screen.card.waits)
            await asyncio.sleep(0.2)  # Time for a ballot that does not wait to be printed.
        return await send(terminal, place, post, again=again)

    monkeypatch.setattr(Terminal, "send", behind_the_card)
    sitting = sit("jam")
    await tty.answer(IDEAS, "")
    await tty.prompts(VOTE)
    await tty.shows("Which is best?\n\n  #1  ")
    await tty.answer(VOTE, "/quit")
    await sitting


async def test_resuming_a_vote_shows_its_ballot_again(sit, tty):
    sitting = sit("jam")
    await tty.answer(IDEAS, "")
    await tty.answer(VOTE, "/pause", "/resume")
    await tty.shows("› /resume\n  #1  ")
    await tty.answer(VOTE, "/quit")
    await sitting
