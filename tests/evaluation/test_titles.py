"""A model's line gives the same text on the sheet, whether a method or the rival asked for it."""

import pytest

from panelist import without_emphasis
from panelist.evaluation import rival
from panelist.evaluation.house_style import uniform
from panelist_plugins import lists

TITLED = "Rain Check: Lend a coat"


def on_the_sheet(line):
    [ours], [theirs] = lists.read_final(f"FINAL\n{line}"), rival.read_final(f"FINAL\n{line}", 1)
    return uniform(without_emphasis(ours)), uniform(theirs)


@pytest.mark.parametrize("number", ["1. **", "**1. ", "**1.** **", "- **", "1. 💡 **"])
@pytest.mark.parametrize(
    "rest",
    [
        *("**: lend", ":** lend", ".** Lend", ".** lend", "**. Lend", "** Lend", "** : Lend", "**：Lend"),
        *("**—lend", "** – lend", "** - lend", "**--lend", ":**Lend"),
    ],
)
def test_every_style_of_bold_title_is_a_title_by_either_route(number, rest):
    line = f"{number}Rain check{rest} a coat."
    assert on_the_sheet(line) == (TITLED, TITLED)
    assert "Rain check**: " in lists.read_list(line)[0]


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("**Rain check!** lend a coat", "Rain Check!: Lend a coat"),
        ("**Rain check!**: Lend a coat", "Rain Check!: Lend a coat"),
        ("***Rain check*** Lend a coat", TITLED),
        ("__Rain check.__ Lend a coat", TITLED),
        ("*Rain check*—lend a coat", TITLED),
        ("**Wet?** Lend a coat", "Wet?: Lend a coat"),
        ("**“Rain check”**: Lend a coat", TITLED),
        ("**Rain check.**\n   lend a coat", TITLED),
        ("**Rain check**\nLend a coat", TITLED),
        ("**Rain check**:\n   - Lend\n   - a coat", TITLED),
        ("**Pluie** Échanger un manteau", "Pluie: Échanger un manteau"),
        ("**夜猫**：延长开放时间", "夜猫: 延长开放时间"),
        ("**夜猫**: 时间：九点", "夜猫: 时间：九点"),
        ("**Short Name**: Lend a coat", "Lend a coat"),
        ("**Lend a coat to all who come in wet.** Ask", "Lend a coat to all who come in wet: Ask"),
        ("**Partner** with a school", "Partner with a school"),
        ("**Owl**-themed nights", "Owl-themed nights"),
        ("**Coats**, lent free", "Coats, lent free"),
        ("**Lend a coat.**", "Lend a coat"),
    ],
)
def test_other_lines_come_out_alike(line, text):
    assert on_the_sheet(f"1. {line}") == (text, text)
