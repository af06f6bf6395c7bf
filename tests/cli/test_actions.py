"""Live posts, actions, forms and several waits, at a real terminal and in a script."""

import json
import re
import shutil

import pytest

from tests.cli.harness import until

PIECE, AFTER = "Piece (private)", "Maya"
BOARD = "**The board**\n\n**Trade**\n- **#1** Sell soup\n- **#2** Lend hats ⚠ too dear\n\n**Joy**\n- **#3** Dance\n\n"


async def next_to_score(tty, criteria="fun, cost", after=()):
    """Each person gets the entries in an order of their own."""

    def label():
        [row] = tty.rows[tty.screen.cursor.y :][:1] or [""]
        found = row.removesuffix(f" {criteria} (private) ›")
        return found if found != row and found not in after else None

    await until(label, lambda: tty.text)
    return label()


@pytest.fixture
def run_on(tty, spawn):
    return lambda *arguments: spawn(*arguments, stdin=tty.slave, stdout=tty.slave, stderr=tty.slave)


async def test_a_board_that_is_built_in_steps_is_printed_once(cli, server):
    result = await cli("wall", "Rain", "--no-input")
    assert result.stdout == f"{BOARD}Result:\nWalled.\n\n"
    assert "/1" not in result.stderr


async def test_a_script_can_ask_for_actions_after_the_result(cli, server):
    result = await cli("wall", "Rain", input="\n/rate\n1 2\n1 2\n1 2\n!more 3\nspare\n")
    scored, added = result.stdout.split("**The board** (updated)")[1:]
    assert scored.count("(fun 1, cost 2)") == 3
    assert "builds on #3" in added
    assert "soup" not in added
    assert 'rest of the input, from "spare"' in result.stderr


async def test_enter_still_moves_on_after_plain_words_that_were_no_remark(sit, tty, model):
    model.means("another like soup", "command", "more", "#1")
    sitting = sit("floor")
    await tty.answer("Maya (to all)", "another like soup")
    await tty.shows("builds on #1")
    tty.type("\r")
    await tty.answer(AFTER, "")
    assert (await sitting).status == "finished"


async def test_actions_are_typed_or_pressed_in_the_middle_of_a_piece(sit, tty, model):
    model.queue("Sell stew", "Lend scarves")
    sitting = sit("wall")
    await tty.shows("/1  More", "/2  Rate")
    await tty.answer(PIECE, "Once", "!more #1", "!Bang")
    await tty.shows("(updated)\n\nOthers\n• #4 Sell stew (Chair; builds on #1)")
    await tty.answer(PIECE, "/1")
    await tty.answer("Like", "2")
    await tty.shows("• #5 Lend scarves")
    await tty.answer(PIECE, "/more #9", "/help", "The end", "")
    await tty.answer(AFTER, "")
    assert (await sitting).result()["data"]["pieces"] == ["Once\n!Bang\nThe end"]
    await tty.shows("The board has no #9.", "/more #4: Add one like it.", "/rate: Score the board.")
    assert (tty.text.count("• #4"), "/merge #2 #7:" in tty.text) == (1, True)


async def test_an_action_leaves_a_vote_open(sit, tty):
    sitting = sit("jam")
    await tty.answer("Ideas (private)", "")
    await tty.answer("Vote (private)", "/cheer Go on")
    await tty.shows("Banner\nGo on")
    await tty.answer("Vote (private)", "!cheer Well done")
    await tty.shows("Banner (updated)\n\nWell done")
    await tty.answer("Vote (private)", "2")
    await tty.answer(AFTER, "")
    assert (await sitting).result()["data"]["chosen"] == ["#2"]


async def test_waits_that_open_together_are_asked_in_turn(sit, tty):
    sitting = sit("survey")
    await tty.shows("The panel is now:  🪑 Chair", "Next: Again, Add privately")
    assert "Once more?" not in tty.text
    await tty.answer("Your street (private)", "Elm St", "", "1 2", "11", "0", "")
    await tty.answer("Again (private)", "no")
    await tty.answer("Ideas (private)", "Soup", "")
    await tty.answer(AFTER, "")
    assert (await sitting).result()["data"] == {
        "form": [{"name": "Elm St", "days": ["mo", "tu"], "keen": ["k0"]}],
        "poll": ["No"],
        "ideas": ["Soup"],
    }
    await tty.shows("This needs an answer.", "0 to 10")
    assert tty.text.index("(private) › 0") < tty.text.index("Once more?") < tty.text.index("Give your ideas.")


async def test_waits_that_close_before_their_turn_still_reach_the_transcript(cli, server):
    result = await cli("survey", "Rain", input="/stop\n")
    assert all(result.stdout.count(p) == 1 for p in ("Tell us about you.", "Once more?", "Give your ideas."))


@pytest.mark.parametrize(
    ("keys", "outcome"), [("/skip\r", "Rated."), ("/stop\r", "Stopped by"), ("\x04", "Rated.")]
)
async def test_an_actions_wait_after_the_result_can_be_ended(sit, tty, keys, outcome):
    sitting = sit("wall")
    await tty.answer(PIECE, "")
    await tty.answer(AFTER, "/rate")
    await next_to_score(tty)
    tty.type(keys)
    await tty.shows(outcome)
    tty.type("\x04")
    assert not (await sitting).row.actions


async def test_an_earlier_sessions_action_works_after_a_follow_up(sit, tty):
    sitting = sit("wall")
    await tty.answer(PIECE, "")
    await tty.answer(AFTER, "/natter")
    await tty.answer("Maya (to all)", "/wrapup")
    await tty.shows("Nattered.")
    await tty.answer(AFTER, "/rate")
    await next_to_score(tty)
    tty.type("33\r33\r33\r")
    await tty.shows("Dance (fun 3, cost 3)", "Rated.")
    await tty.answer(AFTER, "")
    assert (await sitting).row.method == "natter"


@pytest.mark.parametrize("leave", ["\x03", "/quit\r"], ids=["Ctrl-C", "quit"])
async def test_leaving_while_an_action_waits_keeps_it_and_the_scores_so_far(run_on, tty, server, leave):
    process = await run_on("wall", "Rain")
    await tty.answer(PIECE, "")
    await tty.answer(AFTER, "/2")
    first = await next_to_score(tty)
    tty.type("5 1\r")
    await next_to_score(tty, after=[first])
    tty.type(leave)
    assert await process.wait() == 0
    await tty.shows("An action is not done yet.", "panelist resume")

    process = await run_on("resume")
    await tty.shows("So far: 5 1")
    await tty.answer(f"{first} fun, cost (private)", "", "2 2", "")
    await tty.shows("(fun 5, cost 1)", "(fun 2, cost 2)", "Rated.")
    await tty.answer(AFTER, "")
    assert await process.wait() == 0


async def test_leaving_while_an_action_is_writing_keeps_it(sit, tty, model, cli, server):
    model.hang("MORE")
    sitting = sit("wall")
    await tty.answer(PIECE, "")
    await tty.answer(AFTER, "/more 1")
    await tty.shows("Chair is writing")
    tty.type("\x03")
    await sitting
    assert "builds on #1" in (await cli("resume", "--no-input")).stdout


async def test_the_shortlist_example_works_here_across_a_restart(
    run_on, tty, cli, server, home, pytestconfig
):
    shutil.copy(pytestconfig.rootpath / "plugins/examples/shortlist/panelist_shortlist.py", home / "plugins")
    process = await run_on("shortlist", "Bring in teenagers")
    await tty.answer("Ideas (private)", "Lend consoles")
    await tty.shows("Your idea is in")
    process.kill()
    await process.wait()

    process = await run_on("resume")
    await until(lambda: tty.text.count("/1  Simpler") == 2)
    await tty.answer("Ideas (private)", "/1", "2")
    await tty.shows("builds on #2")
    await tty.answer("Ideas (private)", "")
    scored = []
    for _ in range(3):  # Nobody scores their own idea.
        scored.append(await next_to_score(tty, "impact, ease", after=scored))
        tty.type("5 4\r" if scored[-1] == "#3" else "2 2\r")
    await tty.shows("Start with #3:")
    await tty.answer(AFTER, "/checklist", "")
    await tty.shows("☐ #4 Lend consoles")
    assert await process.wait() == 0
    assert [session["status"] for session in json.loads((await cli("sessions", "--json")).stdout)] == [
        "finished"
    ]


async def test_a_person_can_erase_the_session_and_then_leave(sit, tty):
    sitting = sit("wall")
    await tty.answer(PIECE, "")
    await tty.shows("/5  Export")
    await tty.answer(AFTER, "/forget session", "/6")
    await tty.shows("is erased.")
    await tty.answer(AFTER, "")
    assert await sitting is None


async def test_erasing_an_earlier_session_keeps_its_follow_up(sit, tty):
    sitting = sit("wall")
    await tty.answer(PIECE, "")
    await tty.shows("finished")
    first = re.search(r"Session (\w+) finished", tty.text)[1]
    await tty.answer(AFTER, "/natter")
    await tty.answer("Maya (to all)", "/wrapup")
    await tty.shows("Nattered.", "/7  Export")
    await tty.answer(AFTER, f"/forget {first}", "/8")
    await tty.shows("is erased.")
    await tty.answer(AFTER, "")
    assert (await sitting).row.method == "natter"
