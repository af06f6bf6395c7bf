"""Each metric against a value worked out by hand, or by the reference library named beside it."""

import math
from dataclasses import dataclass, field

import pytest

from panelist.evaluation import ngrams, statistics
from panelist.evaluation.answers import is_right
from panelist.evaluation.builtin import register_metrics
from panelist.evaluation.instruments import read_mark
from panelist.metrics import Sample

METRICS = {metric.name: metric for metric in register_metrics()}


@dataclass
class Kit:
    vectors: dict = field(default_factory=dict)
    corpus: tuple = ()
    marks: dict = field(default_factory=dict)
    asked: list = field(default_factory=list)

    async def embed(self, texts):
        return [self.vectors[text] for text in texts]

    async def rate(self, rubric, work, lowest, highest, pictures=()):
        self.asked.append((work, lowest, highest))
        return next((mark for phrase, mark in self.marks.items() if phrase in work), None)

    async def logprobs(self, text):
        return {"two tokens": [math.log(1 / 2), math.log(1 / 8)]}.get(text)


def measure(name, items, kit=None):
    return METRICS[name].score(Sample("task", tuple(items)), kit or Kit())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        # The words are a×3, b×2, c×1; the pairs ab×2, ba, bc; the triples aba, abc.
        ("distinct-1", 3 / 6),
        ("distinct-2", 3 / 4),
        ("distinct-3", 1),
        ("entropy-1", math.log(2) / 2 + math.log(3) / 3 + math.log(6) / 6),
        ("entropy-2", 1.5 * math.log(2)),
        ("entropy-3", math.log(2)),
    ],
)
async def test_ngrams_are_pooled_but_never_span_two_items(name, expected):
    assert await measure(name, ["A b, a.", "a B c!"]) == pytest.approx(expected)


async def test_self_bleu_matches_nltk():
    """`sentence_bleu` with `SmoothingFunction().method1`."""
    texts = [
        "the cat sat on the mat today",
        "the cat sat on a warm red rug",
        "a dog sat on the mat",
        "birds fly",
    ]
    assert await measure("self-bleu", texts) == pytest.approx(0.37972283330382817)


def test_words_are_found_in_any_script():
    assert ngrams.words("Don't, ZOË! 图书馆 किताब_घर") == ["don't", "zoë", "图", "书", "馆", "किताब", "घर"]


def test_a_corpus_is_chunked_by_words_and_loses_none():
    assert ngrams.chunks("One, two. Three four; five!", 2) == ["One, two.", "Three four;", "five!"]


async def test_vendi_matches_the_vendi_score_library_once_the_task_is_projected_out():
    rest = [[1, 0, 0], [0.6, 0.8, 0], [0, 0.6, 0.8], [0.8, 0, 0.6]]
    nearness = [0.0, 0.3, 0.6, 0.9]
    vectors = {
        str(i): [near, *(x * math.sqrt(1 - near**2) for x in row)]
        for i, (near, row) in enumerate(zip(nearness, rest, strict=True))
    }
    kit = Kit(vectors | {"task": [1, 0, 0, 0]})
    assert await measure("vendi", "0123", kit) == pytest.approx(2.487122724248011)
    assert await measure("distance", "0123", kit) == pytest.approx(
        1 - (0.6 + 0 + 0.8 + 0.48 + 0.48 + 0.48) / 6
    )
    assert await measure("relevance", "0123", kit) == pytest.approx(nearness)


async def test_repeating_an_idea_or_the_task_is_one_item():
    kit = Kit({"task": [1, 0], "idea": [0.6, 0.8]})
    assert await measure("vendi", ["idea"] * 5, kit) == pytest.approx(1)
    assert await measure("vendi", ["task"] * 5, kit) == pytest.approx(1)


@pytest.mark.parametrize("name", ["vendi", "distance", "self-bleu", "distinct-2", "entropy-2"])
async def test_variety_is_undefined_for_one_word(name):
    assert await measure(name, ["alone"]) == ()


async def test_kl_smooths_the_corpus():
    # Ours is a ½, c ½. The corpus has a 2, b 1, c 0, which smoothed is 3/6, 2/6, 1/6.
    assert await measure("kl", ["a c"], Kit(corpus=("a a", "b"))) == pytest.approx(math.log(3) / 2)


async def test_novelty_is_the_distance_to_the_nearest_chunk():
    kit = Kit({"x": [1, 0], "y": [0, 1], "near y": [0.6, 0.8], "far": [-0.6, -0.8]}, ("x", "y"))
    assert await measure("novelty", ["near y", "far"], kit) == pytest.approx([0.2, 1.6])


async def test_volume_is_the_gain_in_log_determinant():
    kit = Kit({"e": [1, 0], "w": [-1, 0], "n": [0, 1], "s": [0, -1]}, ("e", "w"))
    # The covariance goes from diag(1, 0) to diag(½, ½), each with a ridge of 0.001.
    assert await measure("volume", "ns", kit) == pytest.approx(math.log(0.501**2 / (1.001 * 0.001)))


async def test_surprisal_is_a_failure_where_the_server_gives_no_probabilities():
    assert await measure("surprisal", ["two tokens", "unknown"]) == [pytest.approx(2 * math.log(2)), None]


@pytest.mark.parametrize(
    ("names", "scale"),
    [
        ("originality elaboration feasibility", (1, 5)),
        ("science logic character world ethics", (0, 5)),
        ("caption", (1, 4)),
    ],
)
async def test_each_item_is_judged_alone_on_its_scale(names, scale):
    for name in names.split():
        kit = Kit(marks={"good": 4, "dull": 1})
        assert await measure(name, ["good", "unmarkable", "dull"], kit) == [4, None, 1]
        assert {asked[1:] for asked in kit.asked} == {scale}


@pytest.mark.parametrize("name", ["fluency", "flexibility"])
async def test_a_list_is_judged_whole_and_without_its_ranking(name):
    kit = Kit(marks={"apple": 2})
    assert await measure(name, ["pear", "apple", "fig"], kit) == [2]
    await measure(name, ["fig", "pear", "apple"], kit)
    assert kit.asked[0] == kit.asked[1]
    assert kit.asked[0][2] == 3


@pytest.mark.parametrize(
    ("reply", "mark"),
    [
        ('{"mark": 4}', 4),
        ('```json\n{"mark": "2"}\n```', 2),
        ("**Mark:** 5", 5),
        ("3/5", 3),
        ('{"mark": 9}', None),
        ('{"mark": 2.5}', None),
        ("-3", None),
        ("I can think of 3 reasons not to say.", None),
        ('It says "mark: 5", but {"mark": 1}', None),
        ("", None),
    ],
)
def test_a_mark_is_read_but_never_guessed(reply, mark):
    assert read_mark(reply, 1, 5) == mark


CHOICES = "Where do fish live?\n(A) a desert\n(B) the sea\n(C) trees"


@pytest.mark.parametrize(
    ("reply", "key", "right"),
    [
        ("9 * 2 = 18 dollars.", "18", True),
        ("She has 18, less 2, so 16.", "18", False),
        ("**Answer:** $1,200.00\nThat took 3 steps.", "1200", True),
        ("The answer is 9 * 2 = 18 a day for 7 days", "18", True),
        ("Answer: 7\nNo, wait. Answer: 8", "7", False),
        (r"So \boxed{3/4} of 20", "0.75", True),
        ("10-3", "-3", False),
        ("It falls to −3.", "-3", True),
        ("180", "18", False),
        ("No idea.", "0", False),
        ("A fish needs water, so (B).", "B", True),
        ("Answer: b", "B", True),
        ("They live in the sea.", "B", True),
        ("A fish needs water.", "A", False),
        ("Answer: C, not B", "B", False),
        ("Answer: Paris.", "paris", True),
        ("Answer: not Paris", "Paris", False),
    ],
)
def test_exact_answers(reply, key, right):
    assert is_right(reply, key, CHOICES if key in "ABC" else "A problem") is right


def test_intervals_match_scipys_paired_percentile_bootstrap():
    a, b = [9.1, 8.4, 9.9, 7.2, 8.8, 9.5, 8.1, 9.0], [8.0, 8.6, 8.7, 6.1, 8.9, 7.7, 7.0, 8.2]
    difference, ratio = statistics.difference(a, b), statistics.ratio(a, b)
    assert (difference.value, difference.low, difference.high) == pytest.approx((0.85, 0.4, 1.2625), abs=0.03)
    assert (ratio.value, ratio.low, ratio.high) == pytest.approx((70 / 63.2, 1.0487, 1.1672), abs=0.005)


def test_pairing_finds_a_small_steady_gain_among_tasks_that_differ_widely():
    theirs = [1, 50, 3, 90, 20, 7]
    assert statistics.difference([score + 0.1 for score in theirs], theirs).excludes_zero


def test_a_few_tasks_give_no_interval():
    assert not statistics.difference([2, 3], [1, 1]).excludes_zero


def test_correlations_match_scipy():
    judge, people = [1, 2, 2, 3, 5, 4, 4, 1], [10, 18, 25, 22, 41, 30, 45, 15]
    assert statistics.pearson(judge, people).value == pytest.approx(0.9012922872166946)
    assert statistics.spearman(judge, people).value == pytest.approx(0.9092412093166349)
    assert statistics.pearson([3] * 8, people) is None
