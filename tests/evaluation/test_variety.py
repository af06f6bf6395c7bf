import numpy as np

from panelist import Embeddings, Variety


def variety(*ideas, kind="semantic"):
    """Each idea is its nearness to the topic, and then its direction apart from the topic."""
    rows = [[near, *(np.sqrt(1 - near**2) * np.array(rest) / np.linalg.norm(rest))] for near, rest in ideas]
    return Variety(Embeddings([[1, 0, 0, 0], *rows], kind))


def test_one_of_each_kind_comes_before_a_second_of_any():
    chosen = variety((0.5, [1, 0, 0]), (0.5, [1, 1.2, 0]), (0.5, [0, 1, 0]), (0.5, [0, 0, 1])).choose(3)
    assert set(chosen) == {0, 2, 3}


def test_ideas_are_not_duplicates_for_sharing_the_topics_words():
    assert variety((0.95, [1, 0, 0]), (0.95, [0, 1, 0]), (0.95, [0, 1, 0.1])).choose(3, kept=2) == {
        0: [],
        1: [2],
    }


def test_an_off_topic_idea_is_dropped_however_different_it_is():
    ideas = (0.5, [1, 0, 0]), (0.5, [1, 2, 0]), (0.05, [0, 0, 1])
    assert set(variety(*ideas).choose(3)) == {0, 1}
    assert set(variety(*ideas, kind="lexical").choose(3)) == {0, 1, 2}
    assert 0 in variety(*ideas[::-1]).choose(1, kept=1)


def test_a_restatement_of_the_topic_is_kept_only_if_it_must_be():
    ideas = (1, [1, 0, 0]), (1, [0, 1, 0]), (0.8, [0, 0, 1])
    assert variety(*ideas).choose(3) == {2: []}
    assert variety(*ideas).choose(3, kept=1) == {0: [1], 2: []}


def test_there_may_be_nothing_to_choose_from():
    assert variety().choose(5) == {}
