import re

from hypothesis import given, settings
from hypothesis import strategies as st

from panelist.platforms.kit import split


def fences(part):
    return sum(line.startswith("```") for line in part.splitlines())


def substance(text):
    return re.sub(r"```(py)?|\s", "", text)


def test_short_text_is_left_alone_and_blank_text_has_no_parts():
    text = "One.\n\n- two\n  - three\n```py\n  x = 1\n```\nFour."
    assert split(text, 2000) == [text]
    assert split(" \n ", 2000) == []


def test_a_code_block_that_would_overflow_moves_whole_to_the_next_part():
    prose, code = "word " * 380, "```py\n" + "print(1)\n" * 66 + "```"
    assert split(f"{prose}\n{code}", 2000) == [prose.strip(), code]


def test_a_long_code_block_is_reopened_with_its_language_and_keeps_its_indents():
    parts = split("```py\n" + "    x = 1\n" * 500 + "```", 2000)
    assert len(parts) == 3
    assert all(part.startswith("```py\n    x") and part.endswith("1\n```") for part in parts)
    assert "".join(parts).count("    x = 1\n") == 500


def test_a_block_left_open_is_closed_but_one_closed_on_its_last_line_is_not_closed_twice():
    assert split("```\ncode", 100) == ["```\ncode\n```"]
    assert split("```\ncode```\nafter", 100) == ["```\ncode```\nafter"]


def test_breaks_prefer_paragraphs_then_sentences():
    assert split("a" * 50 + "\n\n" + "b " * 40, 100) == ["a" * 50, ("b " * 40).strip()]
    assert split("あ" * 70 + "。" + "い" * 70, 100) == ["あ" * 70 + "。", "い" * 70]


def test_a_joined_emoji_is_not_broken():
    assert all(part.replace("👩‍🚀", "") == "" for part in split("👩‍🚀" * 100, 100))


LINES = st.lists(
    st.one_of(st.sampled_from(["```", "```py", ""]), st.text("ab .é", max_size=200)), max_size=30
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(LINES, st.integers(60, 300))
def test_every_part_fits_and_nothing_is_cut(lines, limit):
    text = "\n".join(lines)
    parts = split(text, limit)
    assert all(part.strip() and len(part) <= limit for part in parts)
    assert substance("\n".join(parts)) == substance(text)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.tuples(st.booleans(), st.text("ab \n", max_size=400)), max_size=6), st.integers(60, 300))
def test_fences_balance_in_every_part(blocks, limit):
    text = "\n".join(f"```py\n{body}\n```" if fenced else body for fenced, body in blocks)
    assert all(fences(part) % 2 == 0 for part in split(text, limit))
