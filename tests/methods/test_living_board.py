"""A team works on a brainstorm's board."""

import asyncio
import json
import re
from dataclasses import replace

import pytest

from panelist.config import Cap, Caps
from panelist.events import Deleted
from panelist.testing import check_resumable
from panelist.testing.model import improvise
from panelist.views import Form, Heard
from tests.methods.frames import SORTING, framed, sorter

WEEK = 7 * 86400


@pytest.fixture(autouse=True)
def scripted(model):
    model.when("Frame this question", reply=framed())
    model.when(SORTING, reply=sorter())
    model.when("someone else's idea", reply="PASS")
    model.when("Make one new idea", reply="1. a jotting\nFINAL\n1. **Both**: Quokkas sell bread")
    model.when("Someone is stuck", reply="Who walks past at four? You could open a window.")


@pytest.fixture
async def voting(room):
    """#1 and #2 are Ana's, #3 is Ben's, #4 to #6 are the panel's, and the vote is open."""
    thread = await room.start("brainstorm", ideas=3, wait="10m")
    await thread.enter("Hire a quokka\nSell bread", by="Ana")
    await thread.enter("Bake loaves", by="Ben")
    await thread.move_on()
    return thread


def board(thread):
    return next(post.text for post in thread.live if post.text.startswith("**The board**"))


async def ballot(thread, by):
    return [label.split()[0] for _, label in (await thread.form(by=by)).fields[0].options]


def votes(record):
    *_, last = (turn for turn in record.transcript(backstage=True) if turn.kind == "tally")
    return {entry["label"]: entry["people"] for entry in last.data["entries"] if entry["people"]}


async def from_the_menu(thread, label, by="Maya"):
    [button] = (one for one in (await thread.press("Menu", by=by)).buttons if one.label == label)
    return await thread._invoke(button, by)


@pytest.mark.parametrize("line", ["!idea Open a café", "My idea: Open a café", "idea - Open a café"])
async def test_a_typed_idea_joins_the_board_and_the_open_ballot(voting, line):
    assert await voting.say(line, by="Tom") == Heard()
    assert voting.posts[-1].text == "**#7** (by Tom) Open a café"
    assert "**#7** Open a café (Tom)" in board(voting)
    assert await voting.say("i vote 7 and #2", by="Kim") == Heard()
    assert votes(await voting.finish()) == {"#7": 1, "#2": 1}


@pytest.mark.parametrize(
    "line", ["I have no idea: sorry", "I vote a lot", "the idea is good", "i vote for none"]
)
async def test_talk_that_only_sounds_like_it_is_no_idea_and_no_vote(voting, line):
    await voting.say(line, by="Tom")
    record = await voting.finish()
    assert (len(record.board()), votes(record)) == (6, {})


async def test_an_idea_typed_in_the_private_round_counts_and_its_author_is_told(room, model):
    thread = await room.start("brainstorm", ideas=3)
    reply = await thread.say("My idea: a hackathon", by="Tom")
    assert "everyone here could read it" in reply.text
    await thread.finish()
    assert "**#1** a hackathon (Tom)" in board(thread)
    assert not model.prompts("write FINAL", "hackathon")


@pytest.mark.parametrize(
    ("typed", "count"),
    [
        ("Hackathon\n  - with pizza\n  - overnight", 1),
        ("- Hackathon\n\t* with pizza\n- Quiz", 2),
        ("  - Hackathon\n  - Quiz\n  - Film", 3),
        ("9. Hackathon\n 10. Quiz", 2),
    ],
)
async def test_indented_lines_belong_to_the_idea_above(room, typed, count):
    thread = await room.start("brainstorm", ideas=3)
    await thread.enter(typed)
    theirs = [item.text for item in (await thread.finish()).board() if item.speaker == "Maya"]
    assert len(theirs) == count
    assert re.findall("[a-z]+", " ".join(theirs)) == re.findall("[a-z]+", typed)


async def test_a_late_duplicate_shares_the_idea_and_its_author_hears_so_in_private(voting, model):
    model.when(SORTING, reply=sorter(same=[["a wallaby", "a quokka"]]))
    reply = await voting.fill("Add an idea", {"idea": "Employ a wallaby"}, by="Tom")
    assert "on the board as **#1** Hire a quokka" in reply.text
    assert "Hire a quokka (Ana, Tom; also #7)" in board(voting)
    assert "**#7** Employ a wallaby (Tom)" in (await voting.say("!board #1")).text


async def test_a_combination_has_both_parents_and_reads_their_comments(voting, model):
    await voting.say("!comment #2 Only sourdough", by="Tom")
    await voting.say("!combine #1 #2", by="Tom")
    assert "**#7** **Both**: Quokkas sell bread (Chair; builds on #1, #2)" in board(voting)
    assert "Sell bread (Ana)\n  - Tom: Only sourdough" in board(voting)
    assert model.prompts("Make one new idea", "Hire a quokka", "Only sourdough")
    assert "#7" in await ballot(voting, "Kim")


async def test_a_merge_pools_authors_and_votes_and_counts_each_voter_once(voting):
    for voter, picks in (("Kim", ["#2", "#3"]), ("Lee", ["#3"]), ("Mo", ["#1"])):
        await voting.choose(*picks, by=voter)
    await voting.say("!merge #2 #3")
    assert "Sell bread (Ana, Ben; also #3)" in board(voting)
    assert "#3" not in await ballot(voting, "Kim")
    assert votes(await voting.finish()) == {"#2": 2, "#1": 1}


async def test_a_split_gives_back_each_idea_with_its_own_votes(voting):
    before = board(voting)
    await voting.choose("#3", by="Lee")
    for line in ("!merge 2 3", "!merge 1 2", "!split #2"):
        await voting.say(line)
    assert "Sell bread (Ana, Ben; also #3)" in board(voting)
    await voting.say("!split #2")
    assert board(voting) == before
    assert votes(await voting.finish()) == {"#3": 1}


async def test_a_merge_from_a_follow_up_shows_on_every_copy_of_the_board(room, voting):
    await voting.finish()
    await voting.say("!brainstorm #2 wait=0 ideas=3")
    await voting.say("!merge #1 #8")
    await room.restart()
    copies = [post.text for post in voting.live if post.text.startswith("**The board**")]
    assert ["also #8" in copy and "**#8**" not in copy for copy in copies] == [True, True]
    await voting.say("!split #8")
    assert sum("**#8**" in post.text for post in voting.live) == 2


async def test_two_people_acting_at_once_lose_nothing(room, voting):
    lines = [("!idea Chess", "Kim"), ("!idea Films", "Lee"), ("!merge 1 2", "Maya"), ("!merge 2 1", "Maya")]
    await asyncio.gather(*(voting.say(line, by=who) for line, who in lines))
    await room.settle()
    assert [item.label for item in (await voting.record()).board()] == ["#1", *(f"#{n}" for n in range(3, 9))]


@pytest.mark.parametrize(
    ("line", "by", "answer"),
    [
        ("!combine #1 #99", "Tom", "The board has no #99."),
        ("!combine #1", "Tom", "Name 2 to 5 different ideas"),
        ("!comment #1", "Tom", "Your comment is missing."),
        ("!merge #1 #2", "Tom", "Only the host"),
        ("!merge #1 #1", "Maya", "two or more different"),
        ("!split #1", "Maya", "#1 is not merged"),
        ("!remove #1 #99", "Maya", 'no entry "#99"'),
        ("!board cheese", "Tom", 'no theme "cheese"'),
        ("!score a, b, c, d, e", "Tom", "1 to 4 short criteria"),
        ("!decide #99", "Maya", "The board has no #99."),
        ("!admit H1", "Maya", "Nothing is held."),
        ("i vote 99", "Tom", 'no entry "99"'),
    ],
)
async def test_a_mistake_gets_a_clear_answer_and_changes_nothing(voting, line, by, answer):
    before = board(voting)
    reply = await voting.say(line, by=by)
    assert answer in getattr(reply, "text", voting.posts[-1].text)
    assert board(voting) == before


async def test_several_are_removed_at_once_and_a_removal_takes_its_duplicates(voting):
    await voting.say("!merge #2 #3")
    await voting.say("!remove #1 #2")
    assert sorted(await ballot(voting, "Kim")) == ["#4", "#5", "#6"]
    assert not re.search("quokka|bread|loaves", board(voting))


async def test_deleting_the_bots_post_of_an_idea_withdraws_it(room, voting):
    await voting.say("!idea Open a casino", by="Tom")
    await room.send(Deleted(voting.posts[-1].key, voting.place))
    assert "#7" not in await ballot(voting, "Kim")
    assert "casino" not in voting.text


async def test_a_tie_for_the_last_place_and_a_narrow_lead_are_shown(voting):
    for voter, picks in (
        ("Kim", "#1 #2 #3"),
        ("Lee", "#1 #4"),
        ("Mo", "#1 #2 #5"),
        ("Jo", "#2"),
        ("Al", "#1"),
    ):
        await voting.choose(*picks.split(), by=voter)
    text = (await voting.finish()).result()["text"]
    [tie] = re.findall("Tied with .*", text)
    assert sorted(re.findall(r"#\d", tie)) == ["#3", "#4", "#5"]
    assert "The lead of #1 over #2 is too close to call." in text


async def test_scores_are_private_then_charted_with_the_disagreement(room, voting):
    await voting.finish()
    await room.restart(down_for=WEEK)
    await voting.say("!score #1 #3 impact and effort", by="Tom")
    for who, mark in (("Kim", 1), ("Lee", 5)):
        await voting.fill("Score", {"#1 impact": mark, "#1 effort": 2, "#3 impact": 4}, by=who)
    assert "impact" not in board(voting)
    await voting.finish()
    chart = voting.posts[-1]
    assert chart.picture.data.startswith(b"\x89PNG")
    assert "impact 3 (panel 1), effort 2 (panel 1)" in chart.text
    assert chart.text.endswith("**People disagree on** #1 (impact).")
    assert (
        b"data:image/png" in (report := (await voting.say("!export html")).files[0].data) or b"<svg" in report
    )


async def test_a_wrong_date_keeps_the_rest_of_the_form(voting):
    await voting.finish()
    form = await voting.fill("Record decision", {"item": "#2", "owner": "Tom", "due": "whenever"})
    assert [(field.value, bool(field.error)) for field in form.fields[2:]] == [
        ("Tom", False),
        ("whenever", True),
    ]


async def test_a_nudge_is_a_private_question_that_knows_nothing_sealed(room, model):
    thread = await room.start("brainstorm")
    await thread.enter("Hire a quokka", by="Ana")
    assert [button.label for button in (await thread.say("!nudge", by="Ben")).buttons] == [
        "Stuck? Get a nudge"
    ]
    for who in ("Ben", "Kim"):
        assert (await thread.press("Stuck? Get a nudge", by=who)).text == "💭 Who walks past at four?"
    assert not model.prompts("quokka")
    assert len(model.prompts("Someone is stuck", "Who walks past")) == 1
    assert "walks past" not in thread.text
    assert "Ben" not in json.dumps((await thread.record()).to_json(backstage=True))


async def test_a_private_answer_that_a_restart_cuts_off_comes_as_an_alert(room, model):
    thread = await room.start("brainstorm")
    await thread.say("!pause")
    assert "kept" in (await thread.press("Stuck? Get a nudge", by="Ben")).text
    await room.restart()
    await thread.say("!resume")
    assert [(who, openly) for who, post, openly in room.chat.alerts if "walks" in post.text] == [
        ("id-ben", False)
    ]
    assert "walks past" not in thread.text


async def test_every_button_of_the_menu_does_something(voting):
    await voting.finish()
    for button in (await voting.press("Menu")).buttons:
        reply = await from_the_menu(voting, button.label)
        assert isinstance(reply, Form) == button.opens_form
        assert not getattr(reply, "error", False), reply
    assert "was not done" not in voting.text


async def test_a_board_past_the_reading_budget_is_shortened_with_the_rest_a_press_away(voting):
    for n in range(12):
        await voting.say(f"!idea Plan{n} {'with many more words ' * 12}END", by=f"Person{n}")
    assert len(board(voting).split()) < 520
    assert "END" not in board(voting)
    assert (await from_the_menu(voting, "Read it all")).text.count("END") == 12
    assert sum(len(label.split()) for _, label in (await voting.form()).fields[0].options) <= 600


@pytest.mark.parametrize("options", [{}, {"authors": "hidden"}, {"frame": "no"}], ids=str)
async def test_a_crash_at_every_step_of_each_action_resumes_to_the_same_board(room, model, options):
    model.when(SORTING, reply=sorter(held={"casino": "spam"}, themes={"e": "Things"}))

    async def people(thread):
        if thread.card.phase == "Your ideas":
            await thread.enter("Sell bread\nwww.casino.example", by="Ana")
            await thread.enter("sell bread!", by="Ben")
        elif "Score" in [button.label for button in thread.card.buttons]:
            await thread.fill("Score", {"#3 impact": 4}, by="Kim")

    lines = ["!idea Open late", "!idea Sell bread", "!more", "!more #1", "!more wilder", "!combine #1 #3"]
    lines += ["!comment #1 Yes", "!merge #3 #4", "!split #4", "!admit H1", "!reframe For parents", "!others"]
    lines += ["!score #1 #3 impact", "!decide #1 owner=Tom"]
    crashes = await check_resumable(
        room, "brainstorm", people=people, afterwards=lines, ideas=3, top=1, **options
    )
    assert crashes > 50


@pytest.mark.parametrize("tie", [True, False])
async def test_a_tie_for_first_is_called_one_and_each_side_is_weighed(room, model, tie):
    thread = await room.start("brainstorm", ideas=3, top=1, wait="10m")
    await thread.move_on()
    await thread.choose("#1", by="Kim")
    await thread.choose("#2" if tie else "#1", by="Lee")
    result = (await thread.finish()).result()
    assert result["text"].startswith("**It is a tie for first.**") == tie
    assert {pick["label"] for pick in result["data"]["top"]} == ({"#1", "#2"} if tie else {"#1"})
    assert bool(model.prompts("The vote chose these entries: 1, 2.")) == tie


async def test_a_run_off_breaks_a_tie_and_the_card_names_its_winner(voting):
    await voting.choose("#1", by="Kim")
    await voting.choose("#3", by="Lee")
    await voting.finish()
    assert voting.card.outcome.startswith("Tied")
    assert (await voting.say("!runoff #1 #3", by="Kim")).error
    await voting.say(re.search("`(!runoff.*)`", voting.text)[1])
    assert sorted(await ballot(voting, "Ben")) == ["#1", "#3"], "One of them is his own."
    await voting.choose("#3", by="Kim")
    await voting.say("!vote 3", by="Lee")
    await voting.move_on()
    assert "**#3 wins the run-off.**\n- **#3** Bake loaves: 2" in voting.text
    assert voting.card.outcome == "Winner: #3 Bake loaves"


async def test_a_run_off_with_no_votes_leaves_the_winner(voting):
    await voting.choose("#1", by="Kim")
    await voting.finish()
    await voting.say("!runoff #2 #3")
    await voting.move_on()
    assert "Nobody voted in the run-off." in voting.text
    assert voting.card.outcome == "Winner: #1 Hire a quokka"


async def debate_after(thread, decision, topic):
    await thread.finish()
    await thread.say(f"!decide {decision}")
    thread.room.clock.advance(60)
    await thread.say(f"!debate {topic}")
    later = await thread.latest()
    await later.finish()
    return later


async def test_the_chair_is_told_the_count_and_the_authors(model, voting):
    await voting.choose("#3", by="Kim")
    await voting.finish()
    await voting.say("Chair, write an announcement")
    [asked] = model.prompts("write an announcement")
    assert "- #3: people 1" in asked
    assert "Sell bread (by Ana)" in asked


async def test_the_interpreter_is_told_the_deadline_and_then_the_count(model, voting):
    model.plain_words = True
    await voting.choose("#3", by="Kim")
    await voting.say("how long do we have")
    assert model.prompts(
        "A vote is open. It closes in 0d 0h 10m, and 1 have answered. Each picks up to 3", "ideas=3 ("
    )
    await voting.finish()
    await voting.say("keep the runners-up")
    assert model.prompts("keep the runners-up", "votes: #3 (1, ", "#3 Bake loaves (by Ben)")


@pytest.mark.parametrize("frame", ["yes", "no"])
async def test_with_no_ideas_from_the_panel_the_board_is_peoples_own(room, frame):
    thread = await room.start("brainstorm", ideas=0, frame=frame)
    await thread.enter("Hire a quokka\nSell bread", by="Ana")
    record = await thread.finish()
    assert [item.text for item in record.board()] == ["Hire a quokka", "Sell bread"]
    assert record.result()["data"]["top"]
    await thread.say("!more")
    assert len((await thread.record()).board()) > 2


async def test_a_prompt_says_when_it_has_closed(voting):
    shown = [post.text for post in voting.posts if post.kind == "prompt"]
    assert [text.endswith("*This has closed.*") for text in shown] == [True, False]


async def test_all_that_stands_under_a_name_is_removed_at_once(model, voting):
    await voting.say("Buy my coin", by="Ana")
    await voting.say("!comment #3 Buy it now", by="Ana")
    assert (await voting.say("!remove all by Ana", by="Ben")).error
    await voting.say("!remove everything from @ana")
    assert [item.label for item in (await voting.record()).board()] == ["#3", "#4", "#5", "#6"]
    await voting.say("Chair, what is left?")
    assert "Buy" not in model.prompts()[-1] + board(voting)


async def test_removing_by_name_finds_no_blind_entry(room):
    thread = await room.start("brainstorm", authors="hidden")
    await thread.enter("Hire a quokka", by="Ana")
    await thread.move_on()
    assert "Nothing here is under the name" in (await thread.say("!remove all by Ana")).text


async def test_a_vote_that_outgrows_its_ballot_says_so_and_the_panel_sees_the_finalists(model, voting):
    await voting.choose("#1", by="Kim")
    for n in range(21):
        await voting.say(f"!idea {improvise(str(n))}", by=f"Person{n}")
    assert voting.text.count("The vote now has over 25 ideas.") == 1
    await voting.say("!vote 27", by="Lee")
    await voting.finish()
    late = (await voting.record()).board()[26].text
    assert len(model.prompts("Choose the best", late)) == 4


async def test_a_long_board_shows_some_of_the_panels_ideas_by_name_and_cuts_no_sentence(room, model):
    serial = iter(range(1000))

    def ideas(_):
        lines = (
            f"{n}. **Name{(k := next(serial))}**: {f'w{k}a w{k}b w{k}c w{k}d ' * 5}END" for n in range(1, 11)
        )
        return "FINAL\n" + "\n".join(lines)

    model.when("Other panelists are answering too", reply=ideas)
    thread = await room.start("brainstorm", ideas=26, wait="10m")
    await thread.enter(f"**Mine**: {'in my own words ' * 5}END", by="Ana")
    await thread.move_on()
    lines = [line for line in board(thread).splitlines() if line.startswith("- **#")]
    named = [line for line in lines if "END" not in line]
    assert len(lines) == 27
    assert 0 < len(named) < 10
    assert all(re.fullmatch(r"- \*\*#\d+\*\* \*\*Name\d+\*\*", line) for line in named)


async def test_a_late_constraint_marks_the_board_and_the_ballot_until_it_is_removed(voting, model):
    model.when("ideas on a board", reply=sorter(ruled_out={"quokka": "no animals"}))
    await voting.say("!constraint no animals", by="Kim")
    assert voting.posts[-1].text == "⚠ Marked on the board as going against a constraint: #1"
    assert "Hire a quokka (Ana) ⚠ goes against: no animals" in board(voting)
    assert "#1 ⚠ Hire a quokka" in dict((await voting.form(by="Kim")).fields[0].options).values()
    await voting.say("!recheck")
    assert "nothing new to mark" in voting.posts[-1].text
    await voting.say("!remove C1")
    assert "⚠" not in board(voting)
    asked = [
        turn.text for turn in (await voting.record()).transcript(backstage=True) if turn.kind == "action"
    ]
    assert asked == ["!recheck"]


async def test_a_constraint_before_the_board_costs_no_call(room, model):
    thread = await room.start("brainstorm", ideas=3, wait="10m")
    await thread.say("!constraint no animals")
    assert "📌" in thread.posts[-1].text
    assert not model.prompts("ideas on a board")


async def test_the_full_count_is_given_once_the_vote_has_closed(room, model):
    thread = await room.start("brainstorm", ideas=0, decision="people", wait="10m")
    await thread.enter("Hire a quokka\nSell bread\nBake loaves", by="Ana")
    assert "no vote here" in (await thread.say("!votes")).text
    await thread.move_on()
    await thread.say("!vote 2 3", by="Kim")
    await thread.say("!vote 2", by="Tom")
    assert "private until" in (await thread.say("!votes")).text
    await thread.finish()
    assert (await thread.say("!votes", by="Kim")).text.splitlines() == [
        "**The last vote.** People: 2 voted.",
        "- **#2** Sell bread (people 2)",
        "- **#3** Bake loaves (people 1)",
        "Nothing else got a vote.",
    ]


async def test_all_that_is_held_is_removed_at_once(voting, model):
    model.when(SORTING, reply=sorter(held={"coins": "spam"}))
    for line in ("Free coins", "More coins"):
        await voting.say(f"!idea {line}", by="Troll")
    assert await voting.say("!remove all held") == Heard()
    assert (await voting.say("!held")).text == "Nothing is held."


@pytest.mark.parametrize("over", [False, True])
async def test_an_erased_persons_words_leave_the_bots_own_posts(room, voting, over):
    await voting.say("!idea Meet at 14 Alder Road", by="Tom")
    await voting.say("!vote 7", by="Kim")
    if over:
        await voting.finish()
        assert "Alder Road" in voting.card.outcome
    assert "Alder Road" in voting.text
    await room.command("forget", "confirmed:me", by="Tom")
    assert not re.search("Alder|Tom", f"{voting.text} {voting.card}")
    assert "Hire a quokka" in board(voting)


async def test_a_winner_is_called_one_and_the_channel_can_ask_for_it(voting):
    for name in ("Kim", "Tom"):
        await voting.say("!vote 2", by=name)
    await voting.finish()
    assert voting.posts[-1].text.startswith("**Winner: #2** Sell bread")
    assert voting.posts[-1].text.endswith("`!votes` has the full count.")
    assert (await voting.say("!decisions")).text.endswith("Winner: #2 Sell bread")


async def test_search_shows_none_of_the_chairs_json(voting):
    await voting.finish()
    assert "Nothing that you can read" in (await voting.say("!search lore")).text
    assert "quokka" in (await voting.say("!search quokka")).text


@pytest.mark.parametrize("hurried", [False, True])
async def test_a_cap_leaves_people_their_vote_unless_the_host_wraps_up_too(room, hurried):
    await room.restart(caps=Caps(session=Cap(4000, 0)))
    thread = await room.start("brainstorm", ideas=3, wait="10m")
    await thread.enter("Hire a quokka\nSell bread", by="Ana")
    await thread.move_on()
    assert "Wrapping up" in thread.text
    assert await thread.say("!vote 2", by="Kim") == Heard()
    await thread.say("!wrapup" if hurried else "!skip")
    assert votes(await thread.record()) == {"#2": 1}


async def test_plain_words_that_a_spent_budget_cannot_read_are_not_met_with_silence(room, model, voting):
    model.means("can we still vote?", "about")
    await voting.finish()
    await room.restart(caps=Caps(space_day=Cap(1000, 0)))
    assert "could not read that" in (await voting.say("can we still vote?", by="Kim")).text
    assert await voting.say("can we still vote?", by="Kim") is None


@pytest.mark.parametrize(("other", "error"), [("votes", True), ("usage", False)])
async def test_a_refusal_among_several_requests_is_no_more_open_than_alone(model, voting, other, error):
    await voting.finish()
    alone = await voting.say(f"!{other}")
    model.means("that, and split 99", "command", other, also=["split #99"])
    reply = await voting.say("that, and split 99")
    assert (alone.public, reply.error, reply.public) == (error, error, False)
    assert (reply.text.startswith("`!split` was not done"), alone.text[:20] in reply.text) == (True, True)


@pytest.mark.parametrize("meant", [("vote", "#2", "remove #6"), ("remove", "#6", "vote #2")])
async def test_a_vote_counts_beside_a_removal_that_is_not_the_senders_to_make(model, voting, meant):
    model.means("2 for me, and take 6 off", "command", *meant[:2], also=[meant[2]])
    reply = await voting.say("2 for me, and take 6 off", by="Kim")
    assert reply.text.startswith("`!remove` was not done. Only the host (Maya), a moderator or an admin")
    assert (reply.text.endswith("The rest goes ahead."), reply.buttons) == (True, ())
    record = await voting.finish()
    assert (votes(record), len(record.board())) == ({"#2": 1}, 6)


@pytest.mark.parametrize("over", [False, True])
@pytest.mark.parametrize("kind", ["fact", "remark", "ask"])
async def test_a_question_and_a_command_beside_anything_are_both_done(model, voting, kind, over):
    if over:
        await voting.finish()
    model.when("We are TINY", "Chair", reply="AN ANSWER")
    model.means("We are TINY. Add Chess. Chair?", kind, also=["idea Chess", "ask chair"])
    await voting.say("We are TINY. Add Chess. Chair?", by="Kim")
    record = await voting.record()
    assert ("Chess" in [item.text for item in record.board()], "Chair: AN ANSWER" in voting.text) == (
        True,
        True,
    )
    assert sum(row.key == "/fact" for row in record.turns.values()) == (kind == "fact")


async def test_a_refusal_among_three_requests_says_once_that_the_rest_goes_ahead(model, voting):
    model.means("no ads, drop 6, why?", "constraint", text="no ads", also=["remove #6", "ask chair"])
    assert (await voting.say("no ads, drop 6, why?", by="Kim")).text.count("The rest goes ahead.") == 1


@pytest.mark.parametrize(
    "meant",
    [("command", "remove", "#5", ["drop artist"]), ("ask", "chair", "", ["remove #5", "drop artist"])],
)
async def test_each_of_two_refused_requests_is_named_with_its_own_reason(model, voting, meant):
    model.means("5 out, artist out", *meant[:3], also=meant[3])
    remove, drop, *rest = (await voting.say("5 out, artist out", by="Kim")).text.split("\n\n")
    assert re.fullmatch(r"`!remove` was not done\. .* can use `!remove`\.", remove)
    assert re.fullmatch(r"`!drop` was not done\. .* can drop a persona\.", drop)
    assert len(rest) == (meant[0] == "ask")


async def test_only_the_rule_in_a_message_is_pinned(model, voting):
    model.means("no ads, and 2 for me", "constraint", text="no ads", also=["vote #2"])
    assert await voting.say("no ads, and 2 for me", by="Kim") == Heard("📌")
    assert (await voting.say("!constraint")).text.endswith(" no ads")


async def test_a_vote_in_words_is_refused_aloud_once_the_vote_is_over(voting):
    await voting.finish()
    assert "No vote is open" in (await voting.say("I vote 2", by="Kim")).text


async def test_several_requests_wait_for_one_press_if_any_is_final_and_a_refused_one_is_named(model, voting):
    said = "merge 1 and 3, take 6 off, and split 99"
    model.means(said, "command", "merge", "#1 #3", also=["remove #6", "split #99"])
    assert "Only the host" in (await voting.say(said, by="Kim")).text
    offer = await voting.say(said)
    assert ("`!remove #6`" in offer.text, len((await voting.record()).board())) == (True, 6)
    assert "`!split` was not done" in (await voting._invoke(offer.buttons[0], "Maya")).text
    assert [item.label for item in (await voting.record()).board()] == ["#1", "#2", "#4", "#5"]


async def test_a_second_request_cannot_name_a_buttons_own_command(model, voting):
    model.means("hm, board", "command", "board", also=[f"do-action {voting.id}:more"])
    calls = len(model.requests)
    assert "Board" not in [button.label for button in (await voting.say("hm, board")).buttons]
    assert len(model.requests) == calls + 1


async def test_a_command_beside_a_question_is_done_too_and_what_cannot_be_is_named(model, voting):
    await voting.finish()
    model.means("lock in 2 and write it up", "ask", "chair", also=["decide #2"])
    await voting.say("lock in 2 and write it up")
    assert (await voting.record()).result()["decision"] == "#2 Sell bread"
    assert model.prompts("The topic is a question", "write it up")
    model.means("show it, and email it", "command", "board", "#1", lacking="emailing it")
    assert "I cannot do this part: emailing it" in (await voting.say("show it, and email it")).text


async def test_a_plea_for_erasure_that_a_cap_keeps_unread_is_not_just_ticked(room, model, voting):
    model.means("delete all I said", "command", "forget", "me")
    await room.restart(caps=Caps(space_day=Cap(1000, 0)))
    for _ in range(2):
        reply = await room.send(replace(voting.message("delete all I said", by="Tom"), mentioned=True))
        assert "`/panel forget` erases your words" in reply.text


async def test_an_erased_constraint_leaves_no_empty_notice(room, voting):
    await voting.say("!constraint no ferrets", by="Tom")
    await room.command("forget", "confirmed:me", by="Tom")
    assert "📌" not in voting.text


@pytest.mark.parametrize(
    ("first", "line", "after"), [(12, "a couple for phones", 14), (12, "3 cheap ones", 15), (18, "", 25)]
)
async def test_more_adds_as_many_as_were_asked_for_and_keeps_to_one_ballot(room, first, line, after):
    thread = await room.start("brainstorm", ideas=first, wait="10m")
    await thread.move_on()
    await thread.say(f"!more {line}")
    assert len((await thread.record()).board()) == after


async def test_a_vote_for_ones_own_hidden_idea_is_no_ballot_and_a_removed_parent_is_not_named(room):
    thread = await room.start("brainstorm", ideas=3, authors="hidden", wait="10m")
    await thread.enter("Hire a quokka", by="Ana")
    await thread.move_on()
    own = next(item.label for item in (await thread.record()).board() if "quokka" in item.text)
    await thread.say(f"!vote {own}", by="Ana")
    others = [f"#{n}" for n in (1, 2, 3) if f"#{n}" != own][:2]
    await thread.say(f"!combine {' '.join(others)}")
    await thread.say(f"!remove {others[0]}")
    assert f"builds on {others[1]})" in board(thread)
    await thread.say(f"!remove {others[1]}")
    await thread.finish()
    assert "builds on" not in (await thread.say("!export")).files[0].data.decode().partition("<main>")[2]
    assert re.search("People: none voted[ .](?!, )", (await thread.record()).result()["text"])


async def test_a_tie_of_four_is_counted_on_the_card_and_names_each_idea_once(voting, model):
    notes = [{"id": n, "objection": "Dear", "test": "Ask"} for n in (1, 2, 3, 4)]
    model.when("The vote chose these entries", reply=json.dumps({"notes": notes}))
    await voting.say("!vote 1 2", by="Kim")
    await voting.say("!vote 3 4", by="Tom")
    text = (await voting.finish()).result()["text"]
    assert voting.card.outcome.endswith("and 1 more")
    assert sorted(re.findall(r"\*\*(?:Wild card: )?(#\d)\*\*", text)) == ["#1", "#2", "#3", "#4"]
    assert "Wild card" not in text
