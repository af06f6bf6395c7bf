"""The rating study. An idea here says how it is to be marked, so every figure can be worked out by hand."""

import asyncio
import csv
import html
import io
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from panelist.evaluation import statistics
from panelist.evaluation.house_style import uniform
from panelist.testing.model import improvise_for

CHROMIUM = shutil.which("chromium")
SHEET = Path("panelist-eval/sheet/sheet.csv")
COMMAND = ("t.txt", "--methods", "solo,rival", "--metrics", "keepers")
# u is useful, f is fresh, and ideas with the same g are the same idea.
OURS = ["u5 f3 g1 ours", "u4 f5 g1 again", "u4 f4 g2 gin", "u5 f2 g3 stale"]
THEIRS = ["u4 f3 g1 theirs", "u3 f5 g4 odd", "u1 f1 g5 bad"]


def marks_for(ideas):
    """For texts by id: useful, fresh, same idea as, and breaks a constraint."""
    latest, marks = {}, {}
    for name, text in ideas.items():
        useful, fresh, group = re.search(r"u(\d) f(\d) g(\d+)", text, re.IGNORECASE).groups()
        marks[name] = [useful, fresh, latest.get(group, ""), "yes" if "gin" in text else ""]
        latest[group] = name
    return marks


def reply(body):
    prompt = body["messages"][-1]["content"]
    if prompt.startswith("You are judge"):
        marks = marks_for(dict(re.findall(r'^(\d+)\. (".*)', prompt, re.MULTILINE)))
        return "\n".join(
            f"{n}, {u}, {f}, {same or '-'}, {broken or 'no'}" for n, (u, f, same, broken) in marks.items()
        )
    if rounds := prompt.count("Give me 12 more"):
        return f"FINAL\n1. u4 f3 g1 echo{rounds}\n2. u4 f3 g{rounds}0 new"
    return "\n".join(f"{n}. {idea}" for n, idea in enumerate(THEIRS if "FINAL" in prompt else OURS, 1))


@pytest.fixture(autouse=True)
def _tasks(server):
    Path("t.txt").write_text(
        "Fill a hall\n  Constraints: No gin\n" + "".join(f"Task {n}\n" for n in range(4))
    )
    server.reply = reply


def rows_of(path):
    return list(csv.reader(io.StringIO(Path(path).read_text(encoding="utf-8-sig"))))


def filled_rows():
    header, *rows = rows_of(SHEET)
    marks = {}
    for task in {row[1] for row in rows}:
        marks |= marks_for({row[0]: row[-1] for row in rows if row[1] == task})
    return [header, *([*row[:4], *marks[row[0]], row[-1]] for row in rows)]


def save(path, rows, encoding="utf-8", **dialect):
    with Path(path).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def means(found, method):
    return {name: score["value"] for name, score in found["study"]["scores"][method].items()}


async def test_keepers_lead_the_report_and_the_same_idea_counts_once(report):
    found = await report(*COMMAND, "--judge", "j")
    wanted = (
        "keepers",
        "distinct-keepers",
        "useful",
        "fresh",
        "usable",
        "against-constraints",
        "words",
        "calls",
    )
    assert [means(found, "solo")[name] for name in wanted] == [3, 2, 4.5, 3.5, 1, 1, 4, 1]
    assert [means(found, "rival")[name] for name in wanted] == pytest.approx([1, 1, 8 / 3, 3, 2 / 3, 0, 4, 1])
    assert found["study"]["scores"]["solo"]["against-constraints"]["n"] == 1
    lead = found["study"]["comparisons"][0]
    assert (lead["metric"], lead["against"], lead["verdict"]) == ("keepers", "rival", "better")
    assert lead["ratio"] == {"value": 3, "n": 5, "low": 3, "high": 3}
    text = Path("panelist-eval/report.txt").read_text()
    assert text.startswith("Rated blind by 1 rater; model-labelled.")
    assert re.search(r"solo +rival\nkeepers +3.00 .*\ndistinct keepers +2.00", text)


async def test_more_lengthens_the_list_and_a_method_without_it_is_reported(report):
    found = await report(*COMMAND, "--more", 2, "--judge", "j")
    wanted = ("keepers", "whole-ideas", "whole-keepers", "whole-distinct-keepers")
    assert [means(found, "rival")[name] for name in wanted] == [1, 7, 5, 3]
    assert [means(found, "solo")[name] for name in wanted] == [3, 4, 3, 2]
    assert any(note.startswith("solo gave no more when asked, on 5 of 5") for note in found["notes"])


async def test_all_tasks_contenders_and_judges_are_in_flight_at_once(report, server):
    barrier = asyncio.Barrier(10)

    async def held(body):
        await asyncio.wait_for(barrier.wait(), 30)
        return reply(body)

    server.reply = held
    await report(*COMMAND, "--judge", "j", "--judge", "j")
    assert (len(server.requests), server.most_in_flight) == (20, 10)


async def test_a_rerun_costs_nothing_and_a_fresh_folder_sends_the_same_prompts(report, server):
    command = (*COMMAND, "--more", 1, "--judge", "j", "--judge", "j")
    first = await report(*command)
    sent = sorted(json.dumps(body["messages"]) for body in server.requests)
    server.requests.clear()
    assert (await report(*command), server.requests) == (first, [])
    await report(*command, "--output", "elsewhere")
    assert sorted(json.dumps(body["messages"]) for body in server.requests) == sent


async def test_a_run_that_is_killed_while_asking_for_more_carries_on(server, spawn):
    asking = asyncio.Event()

    async def held(body):
        if "On the board already" in body["messages"][-1]["content"]:
            asking.set()
            await asyncio.Event().wait()
        return improvise_for(body)

    command = "eval t.txt --methods brainstorm --limit 1 --more 1 --metrics keepers"
    server.reply = held
    first = await spawn(*command.split())
    await asyncio.wait_for(asking.wait(), 60)
    first.kill()
    await first.wait()
    server.reply = improvise_for
    second = await spawn(*command.split())
    assert await asyncio.wait_for(second.wait(), 60) == 0
    assert len(rows_of(SHEET)[1:]) > 12


async def test_each_judge_has_its_own_order_and_fills_the_same_sheet(report, server):
    found = await report(*COMMAND, "--limit", 1, "--judge", "j", "--judge", "j")
    one, two = sorted(body["messages"][0]["content"] for body in server.requests if body["model"] == "j")
    assert (one[:16], two[:16]) == ("You are judge 1.", "You are judge 2.")
    orders = [re.findall(r'^\d+\. (".*)', prompt, re.MULTILINE) for prompt in (one, two)]
    assert orders[0] != orders[1]
    assert sorted(orders[0]) == sorted(orders[1])
    assert not re.search("solo|rival", one)
    assert {alpha["value"] for alpha in found["study"]["agreement"].values()} == {1}
    again = await report(*COMMAND, "--limit", 1, "--marks", "panelist-eval/judge-2.csv")
    assert again["study"]["scores"] == found["study"]["scores"]


@pytest.mark.parametrize("spoilt", ["", "1, 4.5, 3, -, no\n", "1, 4, 3, 99, no\n", "1, 4, 3\n"])
async def test_a_judges_bad_line_drops_that_task_for_all_until_a_rerun_mends_it(report, server, spoilt):
    def careless(body):
        text = reply(body)
        is_spoilt = body["model"] == "j" and "hall" in json.dumps(body)
        return spoilt + text.partition("\n")[2] if is_spoilt else text

    server.reply = careless
    found = await report(*COMMAND, "--judge", "j")
    assert [scores["keepers"]["n"] for scores in found["study"]["scores"].values()] == [4, 4]
    assert re.search(r"judge 1 could not be used on 1 of 5 tasks \(.*idea 1", found["notes"][0])
    server.reply = reply
    server.requests.clear()
    found = await report(*COMMAND, "--judge", "j")
    assert (found["study"]["scores"]["solo"]["keepers"]["n"], len(server.requests)) == (5, 1)


async def test_the_sheet_shows_no_method_whatever_their_order(report):
    await report(*COMMAND)
    handed_out = {file.name: file.read_bytes() for file in SHEET.parent.iterdir()}
    assert not re.search(b"solo|rival", b"".join(handed_out.values()))
    await report("t.txt", "--methods", "rival,solo", "--output", "swapped")
    assert {file.name: file.read_bytes() for file in Path("swapped/sheet").iterdir()} == handed_out
    method_of = {row[0]: row[2] for row in rows_of("panelist-eval/sheet-key.csv")}
    orders = {tuple(method_of[r[0]] for r in rows_of(SHEET) if r[1] == f"Task {n}") for n in range(4)}
    assert len(orders) > 1


@pytest.mark.parametrize(
    "idea",
    [
        "**Rain Check**: Give an iPad away.",
        "**Rain check:** give an iPad away",
        "#4 **Rain check.** Give an *iPad* away [1].",
        "💡 Rain check — give an `iPad` away.",
        "**Rain check**\nGive an iPad  away.",
    ],
)
def test_house_styles_come_out_alike(idea):
    assert uniform(idea) == "Rain Check: Give an iPad away"


@pytest.mark.parametrize(
    "idea", ["Open at 10:30", "Use snake_case_names", "Charge 2 * 3 * 4", "-5% on Mondays"]
)
def test_an_ideas_own_signs_are_kept(idea):
    assert uniform(idea) == idea


@pytest.mark.parametrize(
    ("name", "encoding", "delimiter", "four"),
    [("a.csv", "utf-8-sig", ",", "4.0"), ("a.csv", "cp1252", ";", "4,00"), ("a.txt", "utf-16", "\t", " 4 ")],
)
async def test_a_sheet_as_a_spreadsheet_saves_it_reads_the_same(report, name, encoding, delimiter, four):
    judged = await report(*COMMAND, "--judge", "j")
    header, *rows = filled_rows()
    rows = [[r[0].upper(), *(four if c == "4" else c for c in r[1:]), "café"] for r in reversed(rows)]
    save(
        name,
        [["Ann's marks"], [], [*map(str.title, header), "Notes"], *rows, [""] * 9],
        encoding,
        delimiter=delimiter,
    )
    assert (await report(*COMMAND, "--marks", name))["study"]["scores"] == judged["study"]["scores"]


async def test_raters_are_averaged_task_by_task_and_may_leave_tasks_out(report):
    await report(*COMMAND)
    header, *rows = filled_rows()
    Path("back").mkdir()
    save("back/ann.csv", [header, *rows])
    save("back/bo.csv", [header, *([*r[:4], 1, *r[5:]] for r in rows if r[1] == "Task 0")])
    found = await report(*COMMAND, "--marks", "back", "--marks", "back/ann.csv")
    assert means(found, "solo")["keepers"] == pytest.approx((4 * 3 + 1.5) / 5)
    assert [rater["keepers"]["solo"] for rater in found["study"]["raters"]] == [3, 0]
    assert found["study"]["agreement"]["fresh"]["value"] == 1 > found["study"]["agreement"]["useful"]["value"]
    assert "back/bo.csv marked 1 of 5 tasks." in found["notes"]
    assert "model-labelled" not in found["study"]["headline"]


async def test_a_sheet_filled_in_where_it_lies_is_not_overwritten(report):
    await report(*COMMAND, "--limit", 1)
    await report(*COMMAND)
    save(SHEET, rows := filled_rows())
    found = await report(*COMMAND, "--marks", SHEET)
    assert (rows_of(SHEET), found["study"]["scores"]["solo"]["keepers"]["n"]) == (rows, 5)


async def test_a_bad_or_missing_mark_is_named_by_file_row_and_value(report, panelist):
    await report(*COMMAND)
    rows = filled_rows()

    async def refusal(changed):
        save("ann.csv", changed)
        result = await panelist("eval", *COMMAND, "--marks", "ann.csv")
        assert result.exit_code == 2
        return result.stderr

    for column, value, message in [
        (4, "7", 'useful is "7"'),
        (4, "3.5", 'useful is "3.5"'),
        (4, "4%", 'useful is "4%"'),
        (5, "", "fresh is empty"),
        (5, "good", 'fresh is "good"'),
        (6, rows[-1][0], f'same idea as is "{rows[-1][0]}"'),
        (7, "maybe", 'breaks a constraint is "maybe"'),
        (0, "zzzz", 'has the id "zzzz"'),
        (0, rows[1][0], "is on line 2 too"),
        (0, "", "has no id"),
    ]:
        plain = [[*row[:6], "", *row[7:]] for row in rows[1:]]
        plain[1][column] = value
        assert re.search(f"ann.csv, line 3: .*{message}", await refusal([rows[0], *plain]))
    assert f"ann.csv has no row for idea {rows[-1][0]}" in await refusal(rows[:-1])
    assert 'no column headed "same idea as"' in await refusal([[*row[:6], *row[7:]] for row in rows])


async def test_every_bad_cell_is_named_at_once_and_an_unmarked_row_gets_advice(report, panelist):
    await report(*COMMAND)
    rows = filled_rows()
    rows[1][4:6], rows[2][4:8] = ["0", "9"], [""] * 4
    save("ann.csv", rows)
    said = (await panelist("eval", *COMMAND, "--marks", "ann.csv")).stderr
    assert re.search('line 2: .*useful is "0".*fresh is "9".*\n.*line 3: .*delete all of that task', said)


async def test_the_folder_that_was_sent_out_may_come_back_whole(report):
    await report(*COMMAND)
    shutil.copytree(SHEET.parent, "back")
    save("back/marks.csv", filled_rows())
    found = await report(*COMMAND, "--marks", "back")
    assert [rater["name"] for rater in found["study"]["raters"]] == ["back/marks.csv"]


async def test_a_copy_or_an_earlier_save_is_not_another_rater(report):
    await report(*COMMAND)
    header, *rows = filled_rows()
    Path("back").mkdir()
    save("back/marks.csv", [header, *rows])
    save("back/marks (1).csv", [header, *reversed(rows)], "utf-16")
    save("back/early.csv", [header, *(row for row in rows if row[1] == "Task 0")])
    found = await report(*COMMAND, "--marks", "back")
    assert ([r["name"] for r in found["study"]["raters"]], found["study"]["agreement"]) == (
        ["back/marks.csv"],
        {},
    )
    assert sum("only repeats marks of back/marks.csv" in note for note in found["notes"]) == 2
    await report(*COMMAND, "--judge", "j")
    found = await report(*COMMAND, "--judge", "j", "--marks", "panelist-eval/judge-1.csv")
    assert [rater["name"] for rater in found["study"]["raters"]] == ["judge 1"]
    rows[0][4] = "2"
    save("back/marks (1).csv", [header, *rows])
    assert any("very same marks on 4 of 5" in n for n in (await report(*COMMAND, "--marks", "back"))["notes"])


@pytest.mark.parametrize("column", [0, 1, -1])
async def test_a_sheet_sorted_in_one_column_is_refused(report, panelist, column):
    await report(*COMMAND)
    header, *rows = filled_rows()
    for row, cell in zip(rows, sorted((row[column] for row in rows), reverse=True), strict=True):
        row[column] = cell
    save("ann.csv", [header, *rows])
    result = await panelist("eval", *COMMAND, "--marks", "ann.csv")
    assert (result.exit_code, "sorted without the others" in result.stderr) == (2, True)


async def test_what_a_spreadsheet_does_to_text_is_allowed_for(report, panelist, server):
    ideas = [
        "-5% at the café's bar",
        "延长开放时间",
        "夜猫",
        "1/2",
        "Lend a coat to all who come in wet " * 9,
    ]
    server.reply = lambda body: "\n".join(f"{n}. {idea}" for n, idea in enumerate(ideas, 1))
    await report(*COMMAND)
    header, *rows = rows_of(SHEET)

    async def exit_code(change):
        save("ann.csv", [header, *([r[0], change(r[1]), "", "", 3, 3, "", "", change(r[-1])] for r in rows)])
        return (await panelist("eval", *COMMAND, "--marks", "ann.csv")).exit_code

    for change in [
        lambda text: text.encode("ascii", "replace").decode(),
        lambda text: text.encode().decode("cp1252", "replace"),
        lambda text: text.replace("'-5% at the café's bar", "#NAME?").replace("1/2", "01-Feb"),
        lambda text: text.upper().replace("'", "’")[:255],
        lambda text: "",
    ]:
        assert await exit_code(change) == 0
    assert await exit_code(lambda text: text.replace("夜猫", "延长开放时间")) == 2
    assert await exit_code(lambda text: "Something from quite another spreadsheet") == 2


async def test_marks_with_a_changed_command_are_refused_before_any_call(report, panelist, server):
    await report(*COMMAND, "--limit", 2)
    save("ann.csv", filled_rows())
    await report(*COMMAND, "--limit", 2, "--seed", 3, "--methods", "solo")
    Path("u.txt").write_text("One\nTwo")
    server.requests.clear()
    for arguments, cause in [
        (
            (*COMMAND, "--methods", "brainstorm,rival"),
            "--methods was solo,rival, and is now brainstorm,rival",
        ),
        ((*COMMAND, "--methods", "solo", "--seed", 3), "--seed was 1, and is now 3"),
        ((*COMMAND, "--limit", 3), "(--limit) was 2, and is now 3"),
        ((*COMMAND, "--more", 1), "--more was 0"),
        ((*COMMAND, "--model", "big"), "the model was test-model"),
        ((*COMMAND, "--option", "temperature=1"), "--option was not given"),
        ((*COMMAND, "--output", "other"), "No sheet has been written in other"),
        (("u.txt", *COMMAND[1:]), "the tasks, their briefs or their constraints have changed"),
    ]:
        result = await panelist("eval", "--limit", 2, *arguments, "--marks", "ann.csv")
        assert (result.exit_code, server.requests) == (2, [])
        assert cause in result.stderr
    assert (await report(*COMMAND, "--limit", 2, "--marks", "ann.csv"))["study"]["raters"]
    await report(*COMMAND)
    assert "ann.csv marked 2 of 5 tasks." in (await report(*COMMAND, "--marks", "ann.csv"))["notes"]


@pytest.mark.parametrize(
    ("first", "second", "lost"),
    [
        (("--marks", "ann.csv"), COMMAND, "rated report"),
        (("--judge", "j"), ("stories", "--methods", "solo", "--limit", 1), "rated report"),
        ((), (*COMMAND, "--limit", 1), "sheet"),
    ],
)
async def test_a_rated_report_or_a_sheet_is_copied_before_it_is_replaced(report, first, second, lost):
    await report(*COMMAND)
    save("ann.csv", filled_rows())
    for _ in range(2):
        await report(*COMMAND, *first)
    output = Path("panelist-eval")
    names = ("report.html", "report.json", "sheet-key.csv", "sheet/sheet.html", "sheet/sheet.csv")
    before = [(output / name).read_bytes() for name in names]
    note = f"This run replaces an earlier {lost}. A copy is in {output / 'earlier-1'}."
    assert note in (await report(*second))["notes"]
    await report(*second)
    [copy] = output.glob("earlier-*")
    assert [(copy / name).read_bytes() for name in names] == before


def test_alpha_matches_krippendorffs_worked_example():
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11"]
    assert statistics.alpha([[list(map(int, unit)) for unit in units]]).value == pytest.approx(
        0.849, abs=5e-4
    )
    assert statistics.alpha([[[3, 3], [3, 3]]]) is None


async def test_ideas_stay_text_in_a_spreadsheet(report, server):
    Path("t.txt").write_text("=1+1\n  Brief: @SUM(A1)\n  Constraints: +cmd")
    server.reply = lambda body: '1. =HYPERLINK("x")\n2. -2+3'
    await report(*COMMAND)
    for file in (SHEET, "panelist-eval/sheet-key.csv"):
        cells = [cell for row in rows_of(file) for cell in row]
        assert "'-2+3" in cells
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


PROBE = """<!doctype html><body><pre id="seen"></pre><iframe src="sheet.html" width="360"></iframe><script>
onload = () => {
  const frame = document.querySelector("iframe"), found = {};
  let page = frame.contentDocument;
  const press = () => (page.getElementById("save").click(), page.getElementById("progress").textContent);
  const ideas = [...page.querySelector("section").querySelectorAll("article")];
  ideas[0].querySelector("[value='5']").click();
  found.early = press();
  for (const radio of ideas.flatMap(idea => [...idea.querySelectorAll("[value='4']")])) radio.click();
  ideas[1].querySelector("select").dispatchEvent(new Event("focusin", { bubbles: true }));
  ideas[1].querySelector("select").value = ideas[0].id;
  ideas[1].querySelector("[type=checkbox]").click();
  const skipped = page.querySelectorAll("section")[1], slip = skipped.querySelector("[value='2']");
  slip.click();
  found.blocked = press();
  slip.click();
  found.cleared = [slip.checked, skipped.querySelector("output").value];
  for (const radio of skipped.querySelectorAll("[value='3']")) radio.click();
  frame.contentWindow.confirm = () => true;
  skipped.querySelector(".clear").click();
  ideas[2].scrollIntoView();
  found.taskTop = page.querySelector("h2").getBoundingClientRect().top;
  found.overflow = page.documentElement.scrollWidth - page.documentElement.clientWidth;
  found.live = page.querySelectorAll("article :is(img, script)").length;
  found.text = page.body.textContent;
  frame.onload = () => {
    page = frame.contentDocument;
    frame.contentWindow.URL.createObjectURL = blob => {
      blob.text().then(saved => seen.textContent = JSON.stringify({ ...found, saved }));
      return "#";
    };
    frame.contentWindow.HTMLAnchorElement.prototype.click = () => {};
    press();
  };
  frame.contentWindow.location.reload();
};
</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
async def test_the_page_fits_a_phone_survives_a_reload_and_saves_marks_that_read_back(
    report, server, tmp_path
):
    hostile = ["<img src=x onerror=alert(1)> {{ 7 * 7 }}", "</script><script>alert(1)</script>", "W" * 200]
    server.reply = lambda body: "\n".join(f"{n}. {idea}" for n, idea in enumerate(hostile, 1))
    await report(*COMMAND)
    probe = tmp_path / SHEET.with_name("probe.html")
    probe.write_text(PROBE)
    flags = """--headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update
        --allow-file-access-from-files --virtual-time-budget=20000 --dump-dom"""
    command = [CHROMIUM, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seen = json.loads(html.unescape(re.search(r'<pre id="seen">(.*?)</pre>', dom, re.DOTALL)[1]))
    assert (seen["overflow"], seen["live"]) == (0, 0)
    assert all(idea in seen["text"] for idea in hostile)
    assert seen["early"].startswith("Not saved: 3 still to mark")
    assert seen["blocked"].startswith("Not saved")
    assert (seen["cleared"], len(seen["saved"].splitlines()), seen["taskTop"]) == ([False, ""], 4, 0)
    Path("marks.csv").write_text(seen["saved"], newline="")
    scores = means(await report(*COMMAND, "--marks", "marks.csv"), "solo")
    assert [scores[name] for name in ("keepers", "distinct-keepers", "against-constraints")] == [3, 2, 1]
