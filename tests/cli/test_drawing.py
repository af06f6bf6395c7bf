import pytest
from rich.console import Console

from panelist.errors import UsageError
from panelist.platforms.terminal import render
from panelist.platforms.terminal.choices import Scales, picked
from panelist.platforms.terminal.revisions import changes
from panelist.views import Card, Choice, Preview, Speaker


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
