"""What holds for all of the built-in methods."""

import json
import re
from itertools import pairwise, takewhile

import pytest

from panelist import UsageError
from panelist.config import Cap, Caps
from panelist.models import count_tokens
from panelist.testing import check_resumable

METHODS = [
    "solo",
    "discuss",
    "debate",
    "review",
    "critique",
    "cocreate",
    "solve",
    "teach",
    "synthesize",
    "chat",
]
PIECE = [("pitch.txt", b"We will sell ice to penguins. They have plenty, but ours is square.")]


def bringing(method):
    return {"files": PIECE} if method == "critique" else {}


@pytest.mark.parametrize("small", [False, True])
@pytest.mark.parametrize("method", METHODS)
async def test_with_nobody_answering_it_ends_in_a_result_to_follow_up(room, model, method, small):
    model.small = small
    thread = await room.start(method, **bringing(method))
    record = await thread.finish()

    assert record.row.status == "finished", record.row.reason
    assert record.result()["items"]
    assert thread.posts[-1].text == record.result()["text"]
    assert not re.search("[\ufdd0\ufdd1]", thread.text + "".join(model.prompts()))
    buttons = [button for button in thread.posts[-1].buttons if button.command == "follow"]
    assert buttons
    for button in buttons:
        await thread.press(button.label)
        following = await (await thread.latest()).finish()
        assert (following.row.status, following.row.parent) == ("finished", thread.id), button.label
        assert following.row.method == button.argument.split(":")[1]
        thread.posts[:] = thread.posts[: [p.kind for p in thread.posts].index("result") + 1]


@pytest.mark.parametrize("method", METHODS)
async def test_it_ends_with_a_message_when_every_persona_passes(room, model, method):
    model.when(reply="")
    record = await room.run(method, **bringing(method))

    assert (record.row.status, record.row.reason[:23]) == ("failed", "No persona could answer")
    assert record.result()["text"].strip()
    assert "****" not in record.result()["text"]


@pytest.mark.parametrize("method", METHODS)
async def test_a_wrap_up_at_once_still_gives_something_to_use(room, model, method):
    release = model.hang()
    thread = await room.start(method, **bringing(method))
    await thread.say("Let us begin.")
    await thread.say("wrap up")
    release.set()
    await room.settle()

    record = await thread.record()
    assert record.row.status == "finished"
    assert record.result()["items"]


@pytest.mark.parametrize("method", METHODS)
async def test_skipping_all_that_can_be_skipped_still_finishes(room, model, method):
    release = model.hang()
    thread = await room.start(method, **bringing(method))
    for _ in range(12):
        if (await thread.record()).row.status == "running":
            await thread.say("skip")
    release.set()
    await room.settle()

    record = await thread.finish()
    assert record.row.status == "finished"
    assert record.result()["text"]


@pytest.mark.parametrize("method", ["discuss", "debate", "review", "teach"])
async def test_a_spending_cap_leaves_a_result(room, marking, choosing, method):
    marking("Use at most", "SAID")
    choosing("another round", "Yes")
    await room.restart(caps=Caps(session=Cap(tokens=20_000)))
    thread = await room.start(method, rounds=20)
    record = await thread.finish()

    assert "near its cap" in thread.text
    assert record.row.status == "finished"
    assert record.result()["items"]


@pytest.mark.parametrize("method", METHODS)
async def test_stop_cancels_calls_in_flight_and_nothing_comes_late(room, model, method):
    release = model.hang()
    thread = await room.start(method, wait=0, **bringing(method))
    assert model.waiting
    await thread.say("stop")
    assert not model.waiting
    release.set()
    await room.settle()

    assert thread.posts[-1].text == "Stopped by Maya."


@pytest.mark.parametrize("method", [m for m in METHODS if m != "solo"])
async def test_a_remark_reaches_every_later_call_and_an_aside_none(room, model, method):
    release = model.hang()
    thread = await room.start(method, **bringing(method))
    await thread.say("Assume {no} budget %s.", by="Sam")
    await thread.say("// lunch?", by="Sam")
    before = len(model.requests)
    release.set()
    await room.settle()
    await thread.finish()

    assert model.requests[before:]
    assert all("Assume {no} budget %s." in request.user for request in model.requests[before:])
    assert not model.prompts("lunch")


@pytest.mark.parametrize("method", METHODS)
async def test_a_polish_topic_asks_for_polish_and_polish_replies_are_understood(room, model, method):
    model.when("Reply only with JSON", '"choice"', reply="Wybieram opcję 1, bo jest najlepsza.")
    model.when('"weighing"', reply='{"weighing": "Tak jest lepiej.", "choice": "Strona B"}')
    topic = "Czy nasza biblioteka powinna być otwarta także w niedziele i święta?"
    thread = await room.start(
        method, topic, **bringing(method), **({"language": "Polish"} if bringing(method) else {})
    )
    record = await thread.finish()

    assert all("Write in Polish" in request.system for request in model.requests)
    assert record.result()["items"]
    assert "passes" not in thread.text


@pytest.mark.parametrize("method", METHODS)
async def test_wordy_replies_fit_a_4k_context(room, model, method):
    model.context = 4096
    model.when(
        "Use at most", reply=lambda request: " ".join(f"w{len(model.requests)}x{n}" for n in range(120))
    )
    rounds = {"rounds": 15} if method in ("discuss", "debate") else {}
    early = {"early": "no"} if rounds else {}
    thread = await room.start(method, **bringing(method), **rounds, **early)
    record = await thread.finish()

    assert record.row.status == "finished"
    assert "passes" not in thread.text
    assert all(count_tokens(r.system + r.user) + r.max_tokens <= 4096 for r in model.requests)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("solo", {}),
        ("solo", {"ideas": 5}),
        ("discuss", {"early": "no"}),
        ("discuss", {"rounds": 2, "panel": "product"}),
        ("debate", {"rounds": 4}),
        ("debate", {"sides": "a|b|c", "decision": "people", "early": "no", "flow": "paper"}),
        ("debate", {"style": "majority", "early": "no"}),
        ("review", {}),
        ("review", {"panel": "fiction", "rounds": 2, "reviewers": 2}),
        ("review", {"panel": "humanist,editor"}),
        ("review", {"decision": "people"}),
        ("critique", {}),
        ("critique", {"panel": "editor"}),
        ("solve", {"flow": "paper"}),
        ("teach", {"rounds": 3}),
        ("synthesize", {}),
        ("cocreate", {}),
        ("cocreate", {"flow": "paper"}),
        ("cocreate", {"mode": "quick", "flow": "paper"}),
        ("chat", {"early": "no"}),
        ("chat", {"proactivity": "high", "early": "no"}),
    ],
)
async def test_the_estimate_is_the_real_number_of_calls(room, model, choosing, method, options):
    """Where people or agreement decide the length, the estimate supposes five messages or two attempts."""
    model.when("What are the sides", reply='{"sides": ["Do.", "Do not."]}')
    model.when("Who has the most", reply='{"choice": 1}')
    model.when('"weighing"', reply='{"weighing": "Do.", "choice": "A"}')
    model.when(
        "Choose the 4", reply=json.dumps({"panel": [{"role": role, "knows": "all"} for role in "ABCD"]})
    )
    choosing("another round", "Yes")
    choosing("final answer right?", "No", "Yes")
    thread = await room.start(method, **bringing(method), **options)
    for n in range({"cocreate": 5, "chat": 4}.get(method, 0)):
        await thread.say(f"Thought {n}.")
    record = await thread.finish()

    assert record.usage.calls == record.row.setup["estimate"]["calls"]


@pytest.mark.parametrize(
    ("method", "options", "reason"),
    [
        *(
            (m, {"panel": "skeptic"}, "at least 2")
            for m in ("discuss", "debate", "review", "solve", "teach", "synthesize")
        ),
        *((m, {"panel": "product"}, "at most") for m in ("solo", "solve", "cocreate")),
        *((m, {"rounds": 0}, "rounds must be at least") for m in ("debate", "review", "solve", "teach")),
        ("discuss", {"rounds": 1}, "rounds must be at least 2"),
        ("review", {"rounds": 21}, "rounds must be at most 20"),
        ("critique", {}, "nothing to read"),
        ("debate", {"sides": "rent | rent"}, "2 to 4 different sides"),
        ("debate", {"sides": "a|b", "style": "majority"}, "has no sides"),
        ("chat", {"proactivity": "hihg"}, "high"),
    ],
)
async def test_bad_input_is_refused_before_any_call(room, model, method, options, reason):
    with pytest.raises(UsageError, match=reason):
        await room.start(method, **options)
    assert not model.requests


async def take_part(thread):
    wait = (await thread.record()).row.wait
    if wait["kind"] == "hear":
        await thread.say(f"A thought at {wait['key']}.")
        return
    form = await thread.form()
    choices = [
        field.options[-1 if wait["kind"] == "vote" else 0][1]
        for field in form.fields
        if hasattr(field, "options")
    ]
    if wait["kind"] == "collect":
        await thread.enter(f"Mine, at {wait['key']}.", about="".join(choices))
    else:
        await thread.choose(*choices)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("solo", {"ideas": 2}),
        ("discuss", {"panel": "artist,builder", "rounds": 4, "ideas": 2}),
        ("debate", {"rounds": 2}),
        ("debate", {"style": "majority", "rounds": 2}),
        ("review", {"panel": "humanist,editor", "rounds": 2}),
        ("critique", {"panel": "editor,skeptic", "files": PIECE}),
        ("critique", {"panel": "editor", "files": PIECE, "entries": "yes", "by": "Sam"}),
        ("cocreate", {"messages": 1}),
        ("solve", {"rounds": 2, "key": "19"}),
        ("teach", {"panel": "teacher,artist,builder"}),
        ("synthesize", {"panel": "artist,builder"}),
        ("chat", {"messages": 2, "proactivity": "high", "unprompted": 1}),
    ],
)
async def test_it_survives_a_crash_at_every_step_with_a_person_taking_part(room, method, options):
    assert await check_resumable(room, method, people=take_part, **options) > 0


@pytest.mark.parametrize("method", ["discuss", "chat"])
async def test_on_a_small_model_most_of_each_prompt_repeats_the_start_of_the_one_before(
    room, model, marking, method
):
    model.small = True
    marking("Use at most", "SAID")
    thread = await room.start(method)
    for n in range(3 * (method == "chat")):
        await thread.say(f"Thought {n}.")
    await thread.finish()

    prompts = model.prompts()
    shared = sum(
        len([*takewhile(lambda pair: pair[0] == pair[1], zip(a, b, strict=False))])
        for a, b in pairwise(prompts)
    )
    assert shared > sum(map(len, prompts)) / 2
