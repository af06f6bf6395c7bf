import pytest
from rich.console import Console

from panelist.errors import UsageError
from panelist.platforms.terminal import render
from panelist.platforms.terminal.choices import picked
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
    ],
)
def test_a_choice_is_made_by_its_label_its_number_or_its_words(labels, line, chosen):
    assert list(picked(choice(*labels), line)) == chosen


@pytest.mark.parametrize("line", ["4", "b", "Ca", "1 2 3", "1 maybe"])
def test_a_doubtful_choice_is_refused(line):
    with pytest.raises(UsageError):
        picked(choice("Cats", "Canaries", "Bees"), line)
