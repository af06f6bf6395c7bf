from hypothesis import given, settings
from hypothesis import strategies as st

from panelist.models import count_tokens
from panelist.persona import Passage
from panelist.personas.knowledge import relevant, split

NOTES = split(
    "# Parking\nThe car park is locked at ten.\n\n# Food\n\nThe canteen closes early, so the nurses use "
    "vending machines.\n\nThe kettle is broken.\n\n# 交接\n夜班护士七点交接。"
)


def test_only_the_apt_passage_joins_under_its_heading():
    assert relevant(NOTES, "Where should the nurse find a vending machine?", 500) == [
        "Food: The canteen closes early, so the nurses use vending machines."
    ]
    assert relevant(NOTES, "What is the point of the moon?", 500) == []


def test_a_script_without_spaces_is_matched():
    assert relevant(NOTES, "如何帮助夜班的人", 500) == ["交接: 夜班护士七点交接。"]


def test_a_key_must_occur_as_a_word_and_constants_come_first():
    lore = [Passage("Art lore.", ("Art",)), Passage("Always.", constant=True), Passage("龙。", ("龙",))]
    assert relevant(lore, "start with lore", 500) == ["Always."]
    assert relevant(lore, "The ARTS, 和龙的故事", 500) == ["Always.", "Art lore.", "龙。"]


def test_what_does_not_fit_gives_way_to_what_does():
    lore = [Passage("long " * 100, constant=True), Passage("Short.", constant=True)]
    assert relevant(lore, "", 20) == ["Short."]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.sampled_from(["word ", "x", "End. ", "\n", "\n\n", "字"]), st.integers(1, 400))))
def test_splitting_loses_no_words_and_leaves_no_long_passage(runs):
    text = "".join(piece * times for piece, times in runs)
    passages = [passage.text for passage in split(text)]
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(count_tokens(passage) < 300 for passage in passages)
