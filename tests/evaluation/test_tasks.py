import json
from pathlib import Path

import pytest

from panelist import UsageError
from panelist.evaluation.agreement import Rating, read_ratings
from panelist.evaluation.tasks import Task, load_suite

TWO = (Task("Name a café, cheaply"), Task("Fill a hall"))


def load(name, content, kind=None):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_suite(name, kind)


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("topics", 30),
        ("uses", 30),
        ("instances", 30),
        ("similarities", 30),
        ("science", 30),
        ("stories", 100),
    ],
)
def test_bundled_suites_are_whole_and_marked_as_model_written(name, size):
    suite = load_suite(name)
    assert len(set(suite.tasks)) == len(suite.tasks) == size
    assert "model-written" in suite.notes[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", "# Ours\nName a café, cheaply\n\n  Fill a hall  \n"),
        ("t.txt", "Name a café, cheaply\r\nFill a hall".encode("utf-16")),
        ("t.csv", 'id,task\n1,"Name a café, cheaply"\n2,Fill a hall\n'),
        (
            "t.csv",
            "Our tasks;;\r\n;;\r\nID; Topic ;\r\n1;Name a café, cheaply;\r\n;;\r\n2;Fill a hall;".encode(
                "cp1252"
            ),
        ),
        ("t.csv", '\ufeffsep=,\n"Question"\n"Name a café, cheaply"\nFill a hall\n'),
        ("t.csv", "task\nName a café, cheaply\nFill a hall\n"),
        ("t.csv", "```csv\ntask\nName a café, cheaply\nFill a hall\n```\n"),
        ("t.json", '\n```json\n["Name a café, cheaply", "Fill a hall"]\n```'),
        ("t.tsv", "prompt\tby\nName a café, cheaply\tx\nFill a hall\n"),
        ("t.json", '["Name a café, cheaply", {"Task": "Fill a hall"}]'),
        ("t.json", '{"name": "ours", "data": [{"topic": "Name a café, cheaply"}, "Fill a hall"]}'),
        ("t.json", '{"tasks": ["Name a café, cheaply", "Fill a hall"]}'),
        ("t.jsonl", '{"prompt": "Name a café, cheaply"}\n\n"Fill a hall"\n'),
        ("t.txt", '{"prompt": "Name a café, cheaply"}\n{"prompt": "Fill a hall"}'),
    ],
)
def test_every_way_of_saving_gives_the_same_tasks(name, content):
    suite = load(name, content)
    assert (suite.kind, suite.tasks) == ("ideas", TWO)


BRIEFED = (
    Task("Fill a hall", "", "It seats 80, and is cold.", ("No alcohol", "Under £50, all told")),
    Task("Name a café"),
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "t.txt",
            "Fill a hall\nBrief: It seats 80, and is cold.\nConstraints: No alcohol | "
            "Under £50, all told\n\nName a café",
        ),
        (
            "t.txt",
            "Fill a hall\n  brief: It seats 80,\n    and is cold.\n  Constraint: No alcohol\n  Constraint: "
            "Under £50, all told\n\nName a café",
        ),
        (
            "t.md",
            "Fill a hall\n\nConstraints:\n- No alcohol\n- Under £50,\n  all told\n\nBrief:\n  It seats 80, and is "
            "cold.\n\nName a café",
        ),
        (
            "t.txt",
            "Fill a hall\n  Brief: It seats 80, and is cold.\n  Constraints:\n    No alcohol\n    "
            "Under £50, all told\nName a café",
        ),
        (
            "t.csv",
            'Topic;Brief;Constraints\nFill a hall;It seats 80, and is cold.;"No alcohol\n'
            'Under £50, all told"\nName a café;-;none',
        ),
        (
            "t.json",
            '[{"task": "Fill a hall", "brief": "It seats 80, and is cold.", "constraints": ["No alcohol", "'
            'Under £50, all told"]}, "Name a café"]',
        ),
    ],
)
def test_a_task_may_have_a_brief_and_constraints(name, content):
    assert load(name, content).tasks == BRIEFED


FISH = Task("Where do fish live?\n(A) trees\n(B) the sea", "B")


@pytest.mark.parametrize(
    ("row", "task"),
    [
        (
            {"question": "How many?", "answer": "2 * 600 = <<2*600=1200>>1200\n#### 1,200"},
            Task("How many?", "1200"),
        ),
        ({"Body": "Jo has 5", "Question": "How many?", "Answer": 5.0}, Task("Jo has 5. How many?", "5")),
        ({"question": "How many?", "answer": 0}, Task("How many?", "0")),
        ({"question": "How much?", "answer": "2,5"}, Task("How much?", "2.5")),
        (
            {
                "answerKey": "B",
                "question": {
                    "stem": "Where do fish live?",
                    "choices": [{"label": "B", "text": "the sea"}, {"label": "A", "text": "trees"}],
                },
            },
            FISH,
        ),
        (
            {
                "question": "Where do fish live?",
                "choices": {"label": ["A", "B"], "text": ["trees", "the sea"]},
                "answerKey": "B",
            },
            FISH,
        ),
    ],
)
def test_reasoning_formats(row, task):
    suite = load("t.jsonl", json.dumps(row))
    assert (suite.kind, suite.tasks) == ("problems", (task,))


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("1.2E+03", "1200"),
        ("１２", "12"),
        ("(3)", "-3"),
        ("3-", "-3"),
        ("$ 1 200.50", "1200.5"),
        ("1.234,5", "1234.5"),
        ("0,125", "0.125"),
    ],
)
def test_answers_as_spreadsheets_write_them(typed, key):
    assert load("t.csv", f"question;answer\nHow many?;{typed}").tasks[0].key == key


def test_the_published_files_load(public_data):
    gsm8k, svamp = (load_suite(str(public_data / name)) for name in ("gsm8k-first-200.jsonl", "svamp.json"))
    assert (len(gsm8k.tasks), gsm8k.tasks[0].key, svamp.tasks[0].key) == (200, "18", "51")
    assert all(task.key.lstrip("-").isdigit() for task in (*gsm8k.tasks, *svamp.tasks))
    assert len(read_ratings(public_data / "aut-human-ratings.jsonl", 5000)) == 1010


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.jsonl", '{"task": "a"}\n\n{"task": "b"\n{"task": "c"}', "line 3: this is not valid JSON"),
        ("t.jsonl", '{"task": "a"}\n{"task": b}', "line 2: this is not valid JSON"),
        ("t.jsonl", '{"task": "a"}\n{"tsak": "b"}', "line 2: there is no task"),
        ("t.json", '[\n"a",\n\n7\n]', "line 4: expected a text or an object"),
        ("t.json", '[\n{"task": "a"},\n{"task": ["b"]}\n]', "line 3: there is no task"),
        ("t.json", "[" * 100_000, "line 1: this JSON is nested too deeply"),
        ("t.jsonl", '{"task": "a", "answer": 1}\n{"task": "b"}', "line 2: this problem has no answer"),
        ("t.jsonl", '{"task": "a", "answer": NaN}', "line 1: the answer must be"),
        ("t.jsonl", '{"task": "a", "choices": ["x", "y"], "answer": "F"}', "not one of the choices"),
        ("t.jsonl", '{"task": "a", "choices": "x or y", "answer": "A"}', "the choices must be a list"),
        ("t.csv", 'id,task\n1,"two\nlines"\n2,a, b\n', "line 4: there are more cells than headings"),
        ("t.csv", 'id,task\n1,a\n2,"open\n3,c\n', "line 3: this row cannot be read"),
        ("t.csv", "id,task\n1,a\n2,\n", "line 3: there is no task.*delete the row"),
        ("t.csv", "task,answer\na,1.200\n", 'line 2: "1.200" could be 1.2 or 1200'),
        ("t.csv", "task,answer\na,1\nb,N/A\n", "line 3: this problem has no answer"),
        ("t.csv", "body,question,answer\na,b,1\n,c,2\n", "line 3: .* no body"),
        ("t.csv", "id,idea\n1,a\n", "line 1: no column is headed task"),
        ("t.txt", "a\n" + "b" * 9000, "line 2: this task is over the limit"),
        ("t.txt", "a\nBrief: It seats 80\nand is cold", "line 3: is this more of the brief above"),
        ("t.jsonl", '{"task": "a", "constraints": [7]}', "line 1: the constraints must be a text"),
        ("t.txt", "Fill a hall\n  that is cold", "line 2: is this indented line part of the task above"),
        ("t.txt", "Fill a hall\n\tContext: It is cold", "line 2: is this indented line"),
        ("t.txt", "a\n  Brief: It seats 80.\n\n  It is cold.", "line 4: is this more of the brief above"),
        ("t.txt", "a\nBreif: It seats 80", 'line 2: did you mean "Brief:"'),
        ("t.txt", "a\n\n**Brief:** It seats 80", 'line 3: did you mean "Brief:"'),
        ("t.txt", "a\nBrief - It seats 80", 'line 2: did you mean "Brief:"'),
        ("t.txt", "a\nBrief: Cold\n  Contraints: No gin", 'line 3: did you mean "Constraints:"'),
        ("t.txt", "\n \n", "has no tasks"),
    ],
    ids=lambda value: value[:30],
)
def test_a_malformed_row_is_named_by_its_line(name, content, message):
    with pytest.raises(UsageError, match=message):
        load(name, content)


@pytest.mark.parametrize(
    "content",
    [
        "Fill a hall\nGrief: how can we help?\nContracts: make them shorter\nBrief the staff",
        "  a\n  b\n  c\n  d",
        "- a\n  Brief: One.\n\n    Two.\n- b\n- c\n- d",
        "a\nBrief: One.\n\nb\nBrief: Two.\nConstraints: None\n\nc\nBrief: Three.\n\nd\nBrief: Four.",
    ],
)
def test_tasks_that_only_resemble_details_load_without_remark(content):
    suite = load("t.txt", content)
    assert (len(suite.tasks), suite.notes) == (4, ())


@pytest.mark.parametrize("content", ["a\nBrief: One.\n\nTwo.", "a\nb\n\n  c", "a\nb\nc\n d"])
def test_a_line_that_may_or_may_not_be_a_task_is_named_in_the_notes(content):
    [note] = load("t.txt", content).notes
    assert "may belong to the task above: 4." in note


def test_a_repeated_task_counts_once_and_the_report_says_so():
    suite = load("t.txt", "a\nb\na\n")
    assert (len(suite.tasks), suite.notes) == (2, ("Repeated tasks left out: 1.",))


def test_a_misspelt_suite_gets_a_suggestion():
    with pytest.raises(UsageError, match='did you mean "topics"'):
        load_suite("topcis")


def test_ratings_can_be_a_table():
    Path("r.csv").write_text("task;idea;rating\nUses of a brick;doorstop;1,5\n")
    assert read_ratings(Path("r.csv"), 10) == [Rating("Uses of a brick", "doorstop", 1.5)]


@pytest.mark.parametrize(
    "grouped",
    [
        {"Naming": [TWO[0].text], "Events": [{"prompt": TWO[1].text}], "version": 2},
        [{"category": "Naming", "prompts": [TWO[0].text]}, {"category": "Events", "prompts": [TWO[1].text]}],
        {"Task": [{"Original": "Not a task", "Example": [task.text], "Amount": "1"} for task in TWO]},
    ],
)
def test_tasks_may_be_grouped_by_category(grouped):
    assert load("t.json", json.dumps(grouped)).tasks == TWO


def test_a_fault_in_a_category_names_its_line():
    with pytest.raises(UsageError, match="line 3: expected a text"):
        load("t.json", '{"Naming": ["Name a café"],\n"Events": ["Fill a hall",\n7]}')


def test_columns_are_not_taken_for_categories():
    with pytest.raises(UsageError, match="there is no task here"):
        load("t.json", json.dumps({"question": ["2 + 2?", "3 + 3?"], "answer": ["4", "6"]}))


def test_a_template_is_filled_with_each_of_its_objects():
    wordings = [{"Problem": ["Find uses", "for {object}."]}, {"Problem": ["Another {object}"]}]
    file = {"Task": wordings, "Examples": [{"object": "a fork"}, {"object": "a jar"}], "prompt": "Unused"}
    assert load("t.json", json.dumps(file)).tasks == (
        Task("Find uses for a fork."),
        Task("Find uses for a jar."),
    )


@pytest.mark.parametrize("last", [",Total,10", "Grand total:,,10", ",TOTAL (2),"])
def test_a_row_of_totals_is_flagged_and_not_scored(last):
    suite = load("t.csv", f"id,question,answer\n1,Total of 2 and 2?,4\n2,3 + 3?,6\n{last}\n")
    assert [task.key for task in suite.tasks] == ["4", "6"]
    assert suite.notes == ("Lines of t.csv that look like a spreadsheet's totals, and were left out: 4.",)


def test_colour_codes_escaped_in_json_are_dropped():
    assert load("t.json", json.dumps([f"\x1b[32m{task.text}\x1b[0m" for task in TWO])).tasks == TWO
