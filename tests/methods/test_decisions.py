"""What a thread decides, and what its report says of that."""

import csv
import io
import re
from datetime import UTC, datetime

import pytest

from panelist import method
from panelist.views import Heard
from tests.methods import test_living_board as living
from tests.methods.frames import SORTING, sorter
from tests.methods.test_living_board import board, debate_after, from_the_menu

scripted, voting = living.scripted, living.voting


@pytest.mark.parametrize(
    ("due", "day"),
    [("jan 15", "15 January 2028"), ("Friday", "31 December 2027"), ("tomorrow", "29 December 2027")],
)
async def test_a_decision_has_an_owner_and_a_date_on_the_card_the_board_and_the_sheet(room, voting, due, day):
    await voting.choose("#2", by="Kim")
    await voting.finish()
    assert voting.card.outcome == "Winner: #2 Sell bread"
    await room.restart(down_for=datetime(2027, 12, 28, tzinfo=UTC).timestamp() - room.clock.now())
    await voting.say(f"!decide #1 owner=Tom Ek due={due}")
    assert voting.card.outcome == f"Decided: #1 Hire a quokka · owner: Tom Ek, due {day}"
    assert f"**#1** ✅ Hire a quokka (Ana; owner: Tom Ek; due {day})" in board(voting)
    sheet = (await from_the_menu(voting, "Spreadsheet")).files[0].data.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(sheet)))
    assert len(rows) == 6
    assert [row["owner"] for row in rows if "Hire a quokka" in row.values()] == ["Tom Ek"]


async def test_the_list_of_decisions_has_the_latest_on_each_idea(room, voting):
    await voting.finish()
    for line in ("#1 owner=Tom", "#2 owner=Ana", "#1 owner=Bo"):
        room.clock.advance(60)
        await voting.say(f"!decide {line}")
    _, *lines = (await voting.say("!decisions")).text.splitlines()
    assert [line.partition("”: ")[2] for line in lines] == [
        "#1 Hire a quokka · owner: Bo",
        "#2 Sell bread · owner: Ana",
    ]


async def test_decisions_on_a_subject_include_those_of_its_follow_ups(room, voting):
    await voting.finish()
    await voting.say("!decide #1")
    await voting.say("!debate Now or later?")
    later = await voting.latest()
    await later.say("!decide Wait until spring")
    await later.finish()
    other = await room.start("debate", "Tabs or spaces?")
    await other.say("!decide Tabs")
    listed = (await voting.say("!decisions quokka")).text
    assert ("Hire a quokka" in listed, "Wait until spring" in listed, "Tabs" in listed) == (True, True, False)


async def test_a_shortlist_is_remembered_by_its_titles_beside_the_decision(room, model, voting):
    await voting.finish()
    await voting.say("!decide #1")
    await voting.say("!decide Shortlist for next time: #2, #3 and #99")
    listed = "Shortlist for next time: #2 (Sell bread), #3 (Bake loaves) and #99"
    assert voting.card.outcome == (f"Decided: {(await voting.record()).result()['decision']}")
    assert voting.card.outcome == "Decided: #1 Hire a quokka"
    await room.start("debate", "What next?")
    assert model.prompts("What next?", listed, "#1 Hire a quokka")
    await room.command("forget", "confirmed:me", by="Ben")
    assert "Bake loaves" not in (await room.command("decisions")).text


async def test_a_follow_ups_decision_joins_the_first_cards(voting):
    later = await debate_after(voting, "#1", "Now or later?")
    assert later.card.outcome == (await later.record()).result()["text"].splitlines()[0].replace("**", "")
    assert len(later.card.panel) == 2
    await later.say("!decide Wait until spring")
    await voting.say("!comment #1 Noted")
    assert (voting.card.outcome, later.card.outcome) == (
        "Decided: #1 Hire a quokka; Wait until spring",
        "Decided: Wait until spring",
    )


async def test_a_decision_that_opens_with_several_ideas_ticks_none_alone(voting):
    await voting.say("!decide #2 and #3")
    assert voting.card.outcome == "Decided: #2 (Sell bread) and #3 (Bake loaves)"
    assert "✅" not in board(voting)


async def test_a_follow_ups_decision_on_the_same_idea_replaces_the_first_everywhere(room, voting):
    later = await debate_after(voting, "#1 owner=Tom", "#1")
    await later.say("!decide #1 owner=Bo")
    assert voting.card.outcome == later.card.outcome == "Decided: #1 Hire a quokka · owner: Bo"
    for command in ("decisions", "memory"):
        listed = (await room.command(command)).text
        assert ("owner: Bo" in listed, "owner: Tom" in listed) == (True, False)
    first = (await room.command("export", f"{voting.id} md")).files[0].data.decode()
    assert "owner: Bo" in first.partition("### Decision")[2][:60]
    assert "The debate session" in [button.label for button in (await later.say("!export")).buttons]


@pytest.mark.parametrize(
    ("lines", "left"),
    [
        (["!undecide"], ["#1"]),
        (["!undecide #1"], ["#2"]),
        (["!decide #3 replaces=#1 and #2"], ["#3"]),
        (["!debate #1", "!decide #1 owner=Bo", "!undecide 1"], ["#2"]),
    ],
)
async def test_a_decision_can_be_taken_back_or_replaced(room, voting, lines, left):
    await voting.finish()
    for line in ("!decide #1", "!decide #2", *lines):
        room.clock.advance(60)
        await voting.say(line)
    assert re.findall(r"(#\d)\*\* ✅", board(voting)) == left
    listed = (await voting.say("!decisions")).text
    assert re.findall(r"”: (#\d)", listed) == left
    assert ("”: Dropped: #" in listed, "; dropped)" in board(voting)) == (True, True)
    assert re.findall(r"#\d", voting.card.outcome) == left
    assert "[removed]" not in "".join(post.text for post in voting.live)


async def test_only_the_host_takes_back_a_decision_that_there_is(voting):
    assert "No decision stands in this thread" in (await voting.say("!undecide")).text
    await voting.say("!decide #1")
    assert "No decision on that" in (await voting.say("!undecide #2")).text
    assert "Only the host" in (await voting.say("!undecide", by="Kim")).text


async def test_an_export_has_what_was_asked_and_decided_later_in_the_thread(room, model, voting):
    await voting.finish()
    model.when("The topic is a question", reply="Quokkas bite.")
    await voting.say("Chair, is it wise?", by="Kim")
    for name in ("html", "md", "json"):
        [file] = (await voting.say(f"!export {name}")).files
        assert all(words in file.data.decode() for words in ("is it wise?", "Quokkas bite.", "Kim"))


async def test_one_message_records_two_decisions_and_the_report_has_both(model, voting):
    said = "going with 1 and 2. Ravi owns 1, Carlos owns 2"
    model.means(said, "command", "decide", "#1 owner=Ravi", also=["!decide #2 owner=Carlos"])
    await voting.finish()
    assert await voting.say(said) == Heard()
    both = "#1 Hire a quokka · owner: Ravi\n#2 Sell bread · owner: Carlos"
    assert (await voting.record()).result()["decision"] == both
    assert "one decision at a time" in (await voting.say("!decide #3 owner=Ravi #4 owner=Carlos")).text


async def test_a_change_of_mind_blacks_nothing_out_and_keeps_its_reason(room, voting):
    await voting.finish()
    for line in (
        "!decide #1 owner=Ines due=29 Jan",
        "!decide #3 owner=Ravi due=20 Jan",
        "!debate #1",
        "!undecide #1 it failed its test",
        "!decide #2 owner=Ines due=29 Jan",
        "!decide #3 due=27 Jan",
    ):
        room.clock.advance(60)
        await voting.say(line)
    assert (await voting.record()).result()["decision"].splitlines() == [
        "#2 Sell bread · owner: Ines, due 29 January 2027",
        "#3 Bake loaves · owner: Ravi, due 27 January 2027",
        "Dropped: #1 Hire a quokka · it failed its test",
    ]
    assert re.findall(r"#\d", voting.card.outcome) == ["#2", "#3"]


async def test_tasks_add_up_and_other_words_say_what_they_replace(room, voting):
    await voting.finish()
    for line in ("Ask the bank owner=Ben", "Brief sales owner=me", "Call legal owner=Kim", "Go", "Wait"):
        room.clock.advance(60)
        await voting.say(f"!decide {line}")
    assert voting.posts[-1].text.endswith("Wait\nIt replaces: Go")
    room.clock.advance(60)
    await voting.say("!decide Ask the bank due=20 Jan")
    await voting.say("!undecide the legal call")
    assert (await voting.record()).result()["decision"].splitlines() == [
        "Brief sales · owner: Maya",
        "Wait",
        "Ask the bank · owner: Ben, due 20 January 2027",
        "Dropped: Call legal · owner: Kim",
    ]


async def test_a_report_opens_with_the_vote_that_settled_a_tie(voting):
    await voting.say("!vote 1 2", by="Kim")
    await voting.finish()
    await voting.say("!runoff #1 #2")
    await voting.say("!vote 2", by="Kim")
    await voting.move_on()
    page = (await voting.say("!export")).files[0].data.decode()
    assert page.index("Winner: #2 Sell bread") < page.index("It is a tie")
    assert ('">Run-off. Which one should it be?</p>' in page, "**" in page.partition("<body")[2]) == (
        True,
        False,
    )


async def test_what_is_done_is_not_called_dropped_and_the_report_lists_the_chosen_idea_first(room, voting):
    await voting.finish()
    for line in (
        "decide Recruit firms owner=Ben",
        "decide #1",
        "debate Or else?",
        "decide #2 replaces=#1",
        "done recruit",
    ):
        room.clock.advance(60)
        await voting.say(f"!{line}")
    page = (await voting.say("!export")).files[0].data.decode()
    assert re.findall("<li>(.*)</li>", page)[:3] == [
        "#2 Sell bread",
        "Done: Recruit firms · owner: Ben",
        "Dropped: #1 Hire a quokka",
    ]
    assert "Dropped: #1" in page.partition('id="board"')[2].partition('id="votes"')[0]
    _, first, *_ = (await voting.say("!decisions quokka")).text.splitlines()
    assert first.endswith("bring in teenagers?”: Dropped: #1 Hire a quokka")


async def test_the_latest_answer_is_exported_alone(model, voting):
    assert "no finished answer" in (await voting.say("!export answer")).text
    await voting.finish()
    model.when("The topic is a question", reply="**Update** <b>All</b> is well.")
    await voting.say("Chair, write my boss a note")
    page = (await voting.say("!export answer")).files[0].data.decode()
    assert "<strong>Update</strong> &lt;b&gt;All" in page
    assert not re.search("boss|quokka", page)


async def test_a_long_number_or_a_decision_that_was_never_made_replaces_nothing(voting):
    await voting.say(f"!decide #1 replaces={'1' * 200}x")
    assert "It replaces nothing" in voting.posts[-1].text


async def test_an_export_asked_for_with_its_answer_is_not_of_the_one_before(model, voting):
    await voting.finish()
    model.when("The topic is a question", reply="A note for the boss.")
    model.means("a page to forward", "ask", "chair", also=["export answer"])
    offer = await voting.say("a page to forward")
    assert not offer.files
    assert b"A note for the boss." in (await voting._invoke(offer.buttons[0], "Maya")).files[0].data


async def test_a_report_has_no_warning_on_a_removed_idea_and_a_card_keeps_its_owners(room, model):
    model.when(SORTING, reply=sorter(ruled_out={"quokka": "no animals"}))
    thread = await room.start("brainstorm", ideas=3, constraints="no animals", wait="10m")
    await thread.enter(f"Hire a quokka\n{'Sell bread ' * 20}\n{'Bake loaves ' * 20}", by="Ana")
    await thread.move_on()
    assert "goes against a constraint" in thread.text
    await thread.say("!remove #1")
    await thread.finish()
    for line in ("#2 a pilot first owner=Ravi due=20 Jan", "#3 a pilot first owner=Kim due=21 Jan"):
        await thread.say(f"!decide {line}")
    assert "“[removed]”" not in (await thread.say("!export")).files[0].data.decode()
    assert re.search(
        "owner: Ravi, due 20 January 2027; .*owner: Kim, due 21 January 2027$", thread.card.outcome
    )


async def test_the_reasons_that_come_with_a_decision_reach_later_answers(model, voting):
    said = (
        f"4 of 5 admins say that bread is the real pain, {'and they were quite clear, ' * 3}so we go with 2"
    )
    model.means(said, "command", "decide", "#2")
    await voting.finish()
    await voting.say(said)
    await voting.say("Chair, what changed?")
    assert model.prompts("what changed?", "4 of 5 admins", "Decided so far")


async def test_a_methods_own_turn_of_the_kind_decision_is_not_taken_for_peoples(room):
    @method(name="oracle", help="Pronounce.", panel=("artist",))
    async def oracle(session):
        [item] = await session.board.add("add", [await session.note("idea", "Picnic", kind="decision")])
        await session.note("verdict", "Rain", kind="decision", about=item)
        return f"It is said, {len(await session.find('own', 'decision'))} times."

    async def everywhere():
        in_sql = await room.app.store.run(
            lambda db: db.execute("select decision from sessions").fetchone()[0]
        )
        listed = (await room.command("decisions")).text.partition("”")[2]
        return [thread.card.outcome, (await thread.record()).result()["decision"], in_sql, listed]

    await room.install(oracle)
    thread = await room.start("oracle")
    assert await everywhere() == ["It is said, 2 times.", None, None, ""]
    await thread.say("!decide Go")
    assert await everywhere() == ["Decided: Go", "Go", "Go", ": Go"]
    await thread.say("!undecide Go")
    assert thread.card.outcome == "Dropped: Go"
    await thread.say("!solo wait=0 What now?")
    assert "No decision on that" in (await thread.say("!undecide Picnic")).text


async def test_an_earlier_answer_is_exported_by_its_words_or_its_button(model, voting):
    await voting.finish()
    model.when("Topic: Chair, write my boss", reply="BOSSNOTE")
    await voting.say("Chair, write my boss a note")
    await voting.say("Chair, what of audits?")
    assert b"BOSSNOTE" in (await voting.say("!export answer the note for my boss")).files[0].data
    assert (await voting.say("!export answer walrus")).text.startswith("No answer here has those words.")
    latest = await voting.say("!export answer")
    assert (b"BOSSNOTE" in latest.files[0].data, "audits" in latest.text) == (False, True)
    assert b"BOSSNOTE" in (await voting._invoke(latest.buttons[0], "Maya")).files[0].data

    written = model.hang("Topic: Chair, and taxes?")
    await voting.say("Chair, and taxes?")
    assert "still being written" in (await voting.say("!export answer")).text
    written.set()


async def test_the_ideas_spreadsheet_keeps_its_votes_after_a_follow_up(voting):
    await voting.say("!vote 2", by="Kim")
    await voting.finish()
    await voting.say("!debate #1 wait=0")
    assert (await voting.say("!export ideas")).text.startswith(f"The brainstorm session `{voting.id}`")


async def test_a_follow_up_stays_in_the_report_when_whoever_began_it_is_erased(room, model, voting):
    await voting.finish()
    await voting.say("!debate Is bread worth the bother? wait=0", by="Kim")
    await voting._invoke((await room.command("forget", "me", by="Kim")).buttons[0], "Kim")
    assert "with what came of it later" in (await voting.say("!export")).text


async def test_of_two_answers_on_one_thing_the_revised_one_is_exported(model, voting):
    await voting.finish()
    model.when("Topic: Chair, write the plan", reply="This is the current plan.")
    model.when("Topic: Chair, update our plan", reply="REVISED")
    for words in ("write the plan", "update our plan", "what of the audits?"):
        await voting.say(f"Chair, {words}")
    assert b"REVISED" in (await voting.say("!export answer the current plan")).files[0].data

    model.means("send me the plan", "command", "export")
    report = await voting.say("send me the plan")
    revised, _ = re.findall(r"(\w+) “Chair, \w+ \w+ plan”", model.prompts("send me the plan")[0])
    model.means("that update, as a file", "command", "export", f"answer {revised}", sure=False)
    assert b"REVISED" in (await voting.say("that update, as a file")).files[0].data
    assert "audits" in (await voting._invoke(report.buttons[-1], "Maya")).text
