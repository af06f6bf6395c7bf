from dataclasses import replace

import pytest
from rich.console import Console

from panelist.errors import UsageError
from panelist.events import Place
from panelist.platforms.terminal import render
from panelist.platforms.terminal.choices import Scales, picked
from panelist.platforms.terminal.platform import Terminal
from panelist.platforms.terminal.revisions import changes
from panelist.platforms.terminal.screen import Screen
from panelist.testing import FakeClock
from panelist.views import Button, Card, Choice, File, Post, Preview, Speaker

PLACE = Place("terminal", "", "terminal", "t")


def rows(text, width=80):
    return [row.plain for line in render.markdown(text) for row in line.rows(Console(), width)]


def choice(*labels):
    return Choice("picks", "Choose", tuple((label, label) for label in labels), most=2)


@pytest.mark.parametrize(
    "text",
    ["2 * 3 * 4 = a*b*c", "Roses are red,\n  violets not", "`**kwargs**`", "```\n- **x**\n```", "#4 wins"],
)
def test_what_is_not_emphasis_stays_as_written(text):
    assert rows(text) == text.split("\n")


def test_a_list_item_hangs_from_its_marker():
    assert rows("- **One** two *three* four", 15) == ["• One two three", "  four"]


@pytest.mark.parametrize("width", [20, 30, 50, 79])
def test_the_progress_line_fits_and_keeps_the_deadline(width):
    usage = "12 calls, 4,660 tokens, $0.02"
    card = Card("s", "Jam", "", "", (), "running", "Vote", "批评家, Builder are writing", 190.0, usage)
    line = render.progress(card, 100.0, width)
    assert line.cell_len == width
    assert "Vote · 1:30 left" in line.plain
    assert ("$0.02" in line.plain) == (width > 20)


def test_a_large_panels_previews_fit_the_room_they_have():
    writing = [Preview(str(n), Speaker(str(n), f"P{n}"), "語 word " * 200, kept=n > 5) for n in range(12)]
    shown = list(render.previews(writing, render.Palette(), Console(), 40, 10))
    assert len(shown) == 10
    assert max(row.cell_len for row in shown) <= 40
    assert shown[0].plain == "P6"


@pytest.mark.parametrize(
    ("labels", "line", "chosen"),
    [
        (["#3 Soup", "#7 Hats"], "7 and #3", ["#7 Hats", "#3 Soup"]),
        (["Side A Dogs", "Side B Ants", "Undecided"], "a, 3", ["Side A Dogs", "Undecided"]),
        (["Side A: Dogs", "Side B: Ants", "Undecided"], "B", ["Side B: Ants"]),
        (["A cat", "No"], "1", ["A cat"]),
        (["Yes", "No"], "no", ["No"]),
        (["是", "否"], "否", ["否"]),
        (["2", "3", "10"], "3", ["3"]),
    ],
)
def test_a_choice_is_made_by_its_label_its_number_or_its_words(labels, line, chosen):
    assert list(picked(choice(*labels), line)) == chosen


@pytest.mark.parametrize("line", ["4", "b", "Ca", "1 2 3", "1 maybe"])
def test_a_doubtful_choice_is_refused(line):
    with pytest.raises(UsageError):
        picked(choice("Cats", "Canaries", "Bees"), line)


def scales(top):
    marks = tuple((str(n), str(n)) for n in range(1, top + 1))
    return Scales([Choice(name, f"#3 {name}: Soup", marks, required=False) for name in ("fun", "cost")])


@pytest.mark.parametrize(
    ("top", "line", "fun", "cost"),
    [
        (5, "4 2", ("4",), ("2",)),
        (5, "42", ("4",), ("2",)),
        (5, "-, 2", (), ("2",)),
        (10, "10 1", ("10",), ("1",)),
    ],
)
def test_an_entrys_scores_take_one_line(top, line, fun, cost):
    assert scales(top).read(line) == {"fun": fun, "cost": cost}


@pytest.mark.parametrize(
    ("top", "line"), [(5, "4"), (5, "4 2 1"), (5, "6 1"), (5, "4.5"), (5, "ok"), (10, "42")]
)
def test_doubtful_scores_are_refused(top, line):
    with pytest.raises(UsageError, match=f"Give fun and cost, 1 to {top} each"):
        scales(top).read(line)


BOARD = "**Board**\n\n**Trade**\n- **#1** Soup\n  - Ada: Yes\n- **#2** Hats\n\n**Joy**\n- **#3** Dance"


@pytest.mark.parametrize(
    ("after", "printed"),
    [
        (f"{BOARD}\n- **#4** Sing", "\n\n**Joy**\n- **#4** Sing"),
        (BOARD.replace("Soup", "Soup (fun 4)"), "\n\n**Trade**\n- **#1** Soup (fun 4)"),
        (f"{BOARD}\n  - Bo: No", "\n\n**Joy**\n- **#3** Dance\n  - Bo: No"),
        (BOARD.replace("- **#2** Hats\n", "") + "\n- **#2** Hats", "\n\n**Joy**\n- **#2** Hats"),
        (BOARD.replace("- **#2** Hats\n", ""), "\nRemoved: #2"),
    ],
    ids=["added", "scored", "commented on", "moved", "removed"],
)
def test_only_what_changed_in_a_board_is_printed_and_under_its_theme(after, printed):
    assert changes(BOARD, after) == f"**Board** (updated){printed}"


@pytest.mark.parametrize(
    ("after", "printed"),
    [
        ("Best\n- Soup\n- Hats", ""),
        ("Best\n- Hats\n- Soup", "Best (updated)\n- Hats\n- Soup"),
        ("Best\n- Soup, for 3 votes\n- Hats", "Best (updated)\n- Soup, for 3 votes"),
        ("Best\n- Soup", "Best (updated)\nRemoved: Hats"),
        ("All done.", "All done. (updated)\nRemoved: Soup\nRemoved: Hats"),
    ],
)
def test_a_list_without_labels_is_followed_too(after, printed):
    assert changes("Best\n- Soup\n- Hats", after) == printed


def test_a_field_with_a_new_value_is_not_called_removed():
    after = "Plan\n- Due: whenever the hall is next free"
    assert changes("Plan\n- Due: Friday\n- Cost: nil", after).splitlines()[1:] == [
        "- Due: whenever the hall is next free",
        "Removed: Cost: nil",
    ]


def test_what_another_sessions_board_has_shown_is_not_repeated():
    grown = f"{BOARD}\n- **#4** Sing"
    assert changes(BOARD, grown, [grown]) == ""


@pytest.fixture
def terminal(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda: Terminal(Screen(reserved=True), FakeClock(), attended=True)


def test_buttons_are_listed_in_order_and_a_number_never_changes_its_meaning(terminal, capsys):
    more, vote, export = (Button(label, label) for label in ("More", "Vote", "Export"))
    drawn = terminal()
    for buttons in ((more, vote), (more, export), (export, vote, more)):
        drawn.offer(buttons)
    lists = [" ".join(rows.split()) for rows in capsys.readouterr().err.strip().split("\n\n")]
    assert lists == ["/1 More /2 Vote", "/1 More /3 Export", "/3 Export /4 Vote /5 More"]
    assert drawn.offers == [more, vote, export, vote, more]


@pytest.mark.parametrize("live", [False, True])
async def test_a_picture_is_saved_once_beside_any_other_file(terminal, capsys, tmp_path, live):
    (tmp_path / "chart.png").write_bytes(b"mine")
    post = Post("s-1", "Scores", live=live, picture=File("../chart.png", b"PNG"))
    for drawn in (terminal(), terminal()):  # The second is `resume`.
        for _ in range(2):
            await drawn.send(PLACE, post, again=True)
        drawn.flush()
        assert capsys.readouterr().err == "Scores\n\nThe picture is saved as chart-2.png.\n\n"
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.png")} == {
        "chart.png": b"mine",
        "chart-2.png": b"PNG",
    }


async def test_a_picture_that_cannot_be_saved_leaves_the_words(terminal, capsys):
    await terminal().send(PLACE, Post("s-1", "Scores", picture=File("x" * 300, b"PNG")), again=False)
    assert capsys.readouterr().err.startswith("Scores\n\nThe picture was not saved: ")


async def test_an_outcome_is_printed_when_it_changes(terminal, capsys):
    drawn, card = terminal(), Card("s", "Jam", "", "", (), "finished", "", "", None, "")
    for outcome in ("", "Chosen: #1", "Chosen: #1", "Chosen: #1 · Tom"):
        await drawn.show(PLACE, "", replace(card, outcome=outcome))
    assert capsys.readouterr().err == "Chosen: #1\n\nChosen: #1 · Tom\n\n"


async def test_a_question_that_no_ballot_will_follow_says_that_it_is_closed(terminal, capsys):
    drawn, closed = terminal(), Post("s-1", "Which is best?", kind="prompt")
    await drawn.send(PLACE, closed, again=True)
    expired = Post("s-2", "And now?", kind="prompt", buttons=(Button("Move on", "skip"),))
    await drawn.revise(PLACE, replace(expired, buttons=()), await drawn.send(PLACE, expired, again=True))
    assert capsys.readouterr().err.split("\n\nThis question is closed.\n\n") == [
        "Which is best?",
        "And now?",
        "",
    ]
