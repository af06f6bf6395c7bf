"""The picture of scores, and the ranking that it shares with the exports."""

import io

import pytest
from PIL import Image, ImageColor

from panelist.archive import chart, lettering
from panelist.archive.chart import as_png
from panelist.archive.standings import standings
from tests.archive.boards import entry, scores


def picture(data):
    return Image.open(io.BytesIO(as_png(data)))


def area(data, colour):
    """How many pixels have exactly this colour."""
    return {rgb: count for count, rgb in picture(data).getcolors(2**24)}.get(ImageColor.getrgb(colour), 0)


def order(data):
    return [row.label for row in standings(data).rows]


@pytest.fixture
def no_system_fonts(monkeypatch):
    monkeypatch.setattr(lettering, "_SYSTEM_FONTS", ("no-such-font.ttf",))


@pytest.mark.parametrize(
    ("criterion", "best"),
    [
        ("fun", "#2"),
        ("Effort", "#1"),
        ("dev cost", "#1"),
        ("工数", "#1"),
        ("cost savings", "#2"),
        ("low risk", "#2"),
    ],
)
def test_a_high_mark_is_best_unless_the_criterion_is_a_cost(criterion, best):
    assert order(scores(entry("#1", [[1]]), entry("#2", [[5]]), criteria=[criterion]))[0] == best


def test_the_panel_never_outranks_people_and_ranks_only_what_they_leave_open():
    data = scores(
        entry("#1", [[]], [[5]]),
        entry("#2", [[3]], [[4] * 9]),
        entry("#3", [[3]], [[5] * 9]),
        entry("#4", [[4]], [[1] * 9]),
        criteria=["fun"],
    )
    assert order(data) == ["#4", "#3", "#2", "#1"]
    assert [row.cells[0].apart for row in standings(data).rows] == [True, True, True, False]
    for one in data["entries"]:
        one["people"] = [[]]
    assert order(data) == ["#1", "#3", "#2", "#4"]
    assert "panel" in standings(data).title


def test_ideas_with_equal_scores_each_have_a_row_and_share_the_lead():
    tied = [entry(f"#{n}", [[4, 5], [1, 2]]) for n in (1, 2)]
    last = entry("#3", [[1], [5]])
    one, both = (area(scores(*some, last), chart._BEST_TINT) for some in (tied[:1], tied))
    assert both == pytest.approx(2 * one, rel=0.05)
    assert one > 0
    assert not area(scores(*tied), chart._BEST_TINT)


def test_disagreement_and_a_panel_that_differs_stand_out():
    calm = scores(entry("#1", [[1, 5], [2]], [[3], [2]]))
    split = scores(entry("#1", [[1, 5], [2]], [[3], [2]], disputed=["impact"]))
    apart = scores(entry("#1", [[1, 5], [2]], [[3], [5]]))
    assert area(split, chart._SPLIT_TINT) > 10 * area(calm, chart._SPLIT_TINT)
    assert area(apart, chart._PANEL) > area(calm, chart._PANEL) + 1000


def test_the_picture_holds_no_ideas_words_and_no_removed_idea():
    kept = entry("#1", [[4], [2]], text="A quokka petting zoo")
    gone = entry("#2", [[5], [1]], text="[removed]")
    assert as_png(scores(kept, gone)) == as_png(scores(kept | {"text": "Chess"}))


@pytest.mark.parametrize("count", [0, 1, 20])
@pytest.mark.parametrize(("columns", "scale", "marks"), [(1, 2, 1), (4, 25, 500), (2, 5, 0)])
def test_any_chart_is_opaque_and_fits_a_phone(count, columns, scale, marks):
    given = [sorted(1 + n % scale for n in range(marks))] * columns
    criteria = [f"{n} {'a very long name ' * 30}" for n in range(columns)]
    entries = (entry(f"#{1990 + n}", given, given) for n in range(count))
    image = picture(scores(*entries, criteria=criteria, scale=scale))
    assert (image.format, image.mode, image.width) == ("PNG", "RGB", 3 * 390)
    assert image.height <= 3 * 844


@pytest.mark.parametrize(
    ("name", "drawn"),
    [
        *((name, "2nd criterion") for name in ("影響", "تأثير", "प्रभाव", "👩🏽\u200d🚀", "fit 度")),
        ("fun 🎉", "fun"),
        ("vážnost", "vaznost"),
    ],
)
def test_a_name_with_no_font_is_never_drawn_as_boxes(no_system_fonts, name, drawn):
    given, expected = (scores(entry("#1", [[4], [2]]), criteria=["impact", one]) for one in (name, drawn))
    assert as_png(given) == as_png(expected)


def test_an_entry_with_no_label_goes_by_its_place():
    assert as_png(scores(entry("", [[4], [2]]))) == as_png(scores(entry("(1)", [[4], [2]])))
