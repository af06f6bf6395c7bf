"""`panelist eval`, through the real command line and the real client."""

import json
import re
from itertools import cycle
from pathlib import Path

import pytest

from panelist.testing.model import improvise, improvise_for
from panelist.testing.model_server import Fail

BOARD = "brainstorm[top=0 rounds=0]"
PLUGIN = """
from panelist import Metric, hookimpl

async def letters(sample, instruments):
    return {}

@hookimpl
def register_metrics():
    return [Metric("letters", "Letters an item", letters)]
"""


def prompt(body):
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def judged(server):
    return [body for body in server.requests if "rubric" in body["messages"][0]["content"]]


def full_marks(body):
    count = re.search(r"one line for each of the (\d+) ideas", prompt(body))
    return count and "\n".join(f"{n + 1}, 5, 5, -" for n in range(int(count[1])))


def numbered(*ideas):
    return "\n".join(f"{n}. {idea}" for n, idea in enumerate(ideas, 1))


def by_method(report):
    return {summary["method"]: summary for summary in report["methods"]}


def home_file(name, text):
    path = Path("home", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


async def test_it_writes_a_table_json_and_a_page_and_leaves_the_archive_alone(panelist):
    result = await panelist("eval", "topics", "--limit", 1)
    assert result.stdout.startswith("Nobody has rated these ideas yet. To count keepers, send")
    assert re.search(r"brainstorm +rival +solo\nvendi", result.stdout)
    assert all(cost in result.stdout for cost in ("words an item", "tokens", "calls", "seconds"))
    assert "solo ran on test-model" in result.stdout
    assert "Running 3/3" in result.stderr
    assert Path("panelist-eval/report.txt").read_text() == result.stdout
    assert len(json.loads(Path("panelist-eval/report.json").read_text())["results"]) == 3
    assert "<svg" in Path("panelist-eval/report.html").read_text()
    assert not Path("home/panelist.db").exists()


async def test_methods_are_scored_on_the_same_number_of_ideas_and_a_real_gap_gets_a_verdict(report, server):
    server.reply = lambda body: (
        numbered(*["Do the same thing"] * 4) if "List 12" in prompt(body) else improvise_for(body)
    )
    found = await report("topics", "--methods", f"{BOARD},solo", "--limit", 5, "--metrics", "vendi,self-bleu")
    assert {len(result["items"]) for result in found["results"]} == {4}
    assert any("shortest: 5, to as few as 4" in note for note in found["notes"])
    assert by_method(found)["solo"]["scores"]["vendi"]["value"] == pytest.approx(1)
    assert [(c["metric"], c["verdict"], c["wins"]) for c in found["comparisons"]] == [
        ("vendi", "better", 5),
        ("self-bleu", "better", 5),
    ]


async def test_the_matched_baseline_spends_at_least_as_much_and_gets_the_same_selection(report, server):
    def reply(body):
        fresh = improvise(str(body["seed"]))
        return (
            numbered(*["Do the same thing"] * 11, fresh) if "List 12" in prompt(body) else improvise_for(body)
        )

    server.reply = reply
    methods = "brainstorm[top=0 frame=no],matched,solo"
    ours, rival, solo = (await report("topics", "--methods", methods, "--limit", 1))["results"]
    spent = [r["usage"]["input_tokens"] + r["usage"]["output_tokens"] for r in (ours, rival, solo)]
    assert spent[0] <= spent[1] < spent[0] + spent[2] * 1.1
    assert len(set(rival["items"])) == len(rival["items"]) == len(rival["sessions"]) + 1
    assert solo["sessions"] == rival["sessions"][:1]


async def test_after_an_outage_the_same_command_carries_on_and_repeats_no_call(panelist, server):
    answered = []

    def reply(body):
        if len(answered) == 6 and failing:
            raise Fail(401, "No.", "invalid_api_key")
        answered.append((prompt(body), body.get("seed")))
        return full_marks(body) or improvise_for(body)

    server.reply, failing = reply, True
    home_file("config.toml", "[providers.openai]\nconcurrency = 1\n")
    command = (
        "eval",
        "topics",
        "--methods",
        BOARD,
        "--limit",
        2,
        "--jobs",
        1,
        "--judge",
        "j",
        "--metrics",
        "fluency",
    )
    first = await panelist(*command)
    assert (first.exit_code, "Run the same command again" in first.stderr) == (1, True)
    failing = False
    second = await panelist(*command)
    assert (await panelist(*command)).stdout == second.stdout != ""
    assert len(answered) == len(set(answered)) == 2 * 6 + 2


async def test_another_seed_model_or_option_is_not_served_from_an_earlier_run(report, server):
    for more in ([], ["--seed", 2], ["--model", "other"], ["--option", "temperature=1"]):
        await report("topics", "--methods", "solo", "--limit", 1, *more)
    assert len(server.requests) == 4


async def test_the_judge_is_another_model_is_blind_and_its_failures_are_counted(report, server):
    marks = cycle(['{"mark": 4}', "I would rather not say.", '{"mark": 2}'])
    server.reply = lambda body: (
        full_marks(body) or (next(marks) if body["model"] == "wise:7b" else improvise_for(body))
    )
    found = await report(
        *("topics", "--methods", f"{BOARD},solo", "--limit", 1, "--ideas", 3, "--jobs", 1),
        *("--judge", "wise:7b", "--metrics", "originality"),
    )
    for summary in found["methods"]:
        assert (summary["scores"]["originality"]["value"], summary["failures"]) == (3, {"originality": 1})
    assert len(judged(server)) == 6
    assert not re.search(r"brainstorm|solo|Artist|Assistant|\*\*|#\d", json.dumps(judged(server)))
    assert any("not been checked" in note for note in found["notes"])


@pytest.mark.parametrize(("mark", "poor"), [(lambda n: n % 5 + 1, False), (lambda n: 3, True)])
async def test_the_judge_is_checked_against_peoples_ratings(report, server, mark, poor):
    Path("r.csv").write_text("task,idea,rating\n" + "".join(f"Brick,use {n},{n % 5}\n" for n in range(20)))
    server.reply = lambda body: json.dumps({"mark": mark(int(re.search(r"use (\d+)", prompt(body))[1]))})
    found = await report("--ratings", "r.csv", "--limit", 15)
    assert found["agreement"]["rows"] == 15
    assert any("Claim nothing" in note for note in found["notes"]) is poor


async def test_only_a_method_given_the_key_sees_it(report, server):
    Path("p.jsonl").write_text('{"question": "How many?", "answer": "#### 4217"}')
    server.reply = lambda body: improvise_for(body) if "response_format" in body else "Answer: 5"
    await report("p.jsonl", "--methods", "solve,solo")
    assert "4217" not in json.dumps(server.requests)
    found = await report("p.jsonl", "--methods", "solve[key=given]")
    assert "4217" in json.dumps(server.requests)
    assert found["results"][0]["scores"] == {"accuracy": 0}


async def test_pooled_answers_go_by_majority_and_no_answer_is_a_wrong_one(report, server):
    Path("p.csv").write_text("question,answer\nHow many?,7\nHow hard?,1\n")
    answers = iter(["Answer: 9", "It is 7.0", "Answer: 7"])
    server.reply = lambda body: next(answers) if "How many" in prompt(body) else ""
    [summary] = (await report("p.csv", "--methods", "solo[runs=3]"))["methods"]
    assert (summary["scores"]["accuracy"]["value"], summary["scores"]["accuracy"]["n"]) == (0.5, 2)


async def test_a_task_that_one_method_fails_is_scored_for_none(report, server):
    server.reply = lambda body: (
        "" if "List 12" in prompt(body) and "bakery" in prompt(body) else improvise_for(body)
    )
    found = await report("topics", "--methods", f"{BOARD},solo", "--limit", 2)
    assert [(s["failed"], s["scores"]["vendi"]["n"]) for s in found["methods"]] == [(0, 1), (1, 1)]
    assert any("solo gave nothing on 1 of 2" in note for note in found["notes"])


async def test_a_session_that_a_cap_cuts_short_is_a_failure_and_not_a_low_score(report):
    home_file("config.toml", "[caps.session]\ntokens = 3000\n")
    [result] = (await report("topics", "--methods", "brainstorm", "--limit", 1))["results"]
    assert (result["scores"], result["failure"]) == ({}, "It reached a spending cap.")


async def test_stories_are_scored_for_novelty_against_the_users_corpus(report, server):
    Path("corpus").mkdir()
    Path("corpus/old.txt").write_text("The ship came home at last.")
    server.reply, server.logprobs = lambda body: "The ship came home at last.", True
    common = ("stories", "--methods", "solo[runs=2]", "--limit", 1)
    [result] = (await report(*common, "--corpus", "corpus"))["results"]
    assert [result["scores"][name] for name in ("kl", "novelty", "volume")] == pytest.approx(
        [0] * 3, abs=1e-6
    )
    assert (await report(*common, "--metrics", "surprisal"))["results"][0]["scores"]["surprisal"] > 0


async def test_the_scoring_embedder_is_not_the_one_that_selects(report, panelist, server, monkeypatch):
    monkeypatch.delenv("PANELIST_EMBEDDINGS")
    home_file("config.toml", 'embeddings = "selector"')
    command = ("topics", "--methods", BOARD, "--limit", 1)
    assert any("flatters" in note for note in (await report(*command))["notes"])
    server.embedded.clear()
    monkeypatch.setenv("PANELIST_EMBEDDINGS", "lexical")  # The flag beats it.
    assert not any("flatters" in note for note in (await report(*command, "--embedder", "scorer"))["notes"])
    assert {body["model"] for body in server.embedded} == {"scorer"}

    server.any_model = False
    server.requests.clear()
    result = await panelist("eval", *command, "--embedder", "missing", "--seed", 2)
    assert (result.exit_code, "embedder failed" in result.stderr, server.requests) == (1, True, [])


async def test_archived_captions_are_judged_with_their_picture(report, panelist, server):
    from PIL import Image

    Image.new("RGB", (40, 40), "red").save("droodle.png")
    home_file("config.toml", "[providers.openai]\nvision = true\n")
    held = json.loads(
        (await panelist("cocreate", "Caption it", "--file", "droodle.png", "--no-input", "--json")).stdout
    )
    await panelist("solo", "Something else", "--no-input")
    for chosen in (["archive", "--methods", "cocreate"], ["--session", held["id"][:5]]):
        [result] = (await report(*chosen, "--judge", "test-model"))["results"]
        assert result["sessions"] == [held["id"]]
        assert 1 <= result["scores"]["caption"] <= 4
    assert ["image_url" in json.dumps(body) for body in judged(server)] == [True] * len(
        held["result"]["items"]
    )


async def test_a_plugins_metric_joins_in_and_is_named_if_it_fails(report, panelist, server):
    server.reply = lambda body: numbered("four", "sixsix")
    command = ("topics", "--methods", "solo", "--limit", 1)
    home_file("plugins/mine.py", PLUGIN.format("[len(item) for item in sample.items]"))
    assert (await report(*command))["results"][0]["scores"]["letters"] == 5
    home_file("plugins/mine.py", PLUGIN.format("1 / 0"))
    assert 'The metric "letters" failed (ZeroDivisionError' in (await panelist("eval", *command)).stderr


async def test_what_people_and_models_write_stays_text_on_the_page(report, server):
    Path("t.txt").write_text("<script>alert(1)</script> {{ 7 * 7 }}")
    server.reply = lambda body: numbered("<img src=x onerror=alert(1)>", "Sing")
    await report("t.txt", "--methods", "solo")
    page = Path("panelist-eval/report.html").read_text()
    assert not re.search("<script|<img", page)
    assert "&lt;/script&gt; {{ 7 * 7 }}" in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bad.jsonl", "bad.jsonl, line 2"),
        ("", "Give a suite or a file"),
        ("topics --methods solo,brainstrom", 'did you mean "brainstorm"'),
        ("topics --methods solo,brainstorm[tpo=0]", 'did you mean "top"'),
        ("topics --methods solo,brainstorm[top=x]", "top must be a whole number"),
        ("topics --methods solo,brainstorm[top]", "needs a value"),
        ("topics --methods solo,brainstorm[top=0", "Cannot read --methods"),
        ("topics --methods solo,brainstorm[panel=artist,nobody]", "nobody"),
        ("topics --methods solo,solve[panel=artist]", "at least 2"),
        ("topics --methods solo,solve[key=given]", "no answers"),
        ("topics --methods solo,solo", "twice"),
        ("topics --methods matched,solo", "the method before it"),
        ("stories --methods rival,solo", "the method before it"),
        ("stories --more 1", "tasks to run that ask for ideas"),
        ("stories --judge a --judge b", "only ideas have"),
        ("topics --marks missing.csv", "no such file"),
        ("topics --marks bad.jsonl", "no column is headed id"),
        ("topics --marks ann.xlsx", "Save its sheet as CSV"),
        ("topics --option colour=red", 'option "colour"'),
        ("topics --option colour", "KEY=VALUE"),
        ("topics --option seed=4", "--seed"),
        ("topics --metrics vendy", 'did you mean "vendi"'),
        ("topics --metrics kl", "--corpus"),
        ("topics --corpus missing.txt", "no such file"),
        ("topics --ratings bad.jsonl", "line 1"),
        ("topics --output bad.jsonl", "Cannot write in"),
        ("topics --session abc", "not both"),
        ("archive", "no archive"),
    ],
)
async def test_bad_input_is_refused_before_any_model_call(panelist, server, arguments, message):
    Path("bad.jsonl").write_text('{"task": "a"}\n{"task": 7}')
    result = await panelist("eval", *arguments.split())
    assert (result.exit_code, server.requests) == (2, [])
    assert message in result.stderr
