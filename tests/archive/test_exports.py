import csv
import io
import json
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from panelist import method
from panelist.archive.formats import as_markdown
from panelist.archive.idea_sheet import as_ideas
from panelist.archive.record import Shown
from panelist.archive.report import as_html
from panelist.archive.themes import themes
from panelist.archive.unmarking import titled
from panelist.models import Embeddings
from tests.archive.boards import add_chart, crowd, document_of, entry, scores, with_board
from tests.archive.scenes import command, pitched

FORMULAS = ['=HYPERLINK("https://example.com","x")', "+1+1", "@SUM(A1)", "＝1+1"]


async def test_a_spreadsheet_gets_text_and_never_a_formula(room, cli):
    thread = await pitched(room, *FORMULAS, 'Café, "quoted"', topic="-2+3", author="=Bo")
    data = cli("export", thread.id, "--format", "csv").stdout_bytes
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    assert data.startswith(b"\xef\xbb\xbf")
    assert {row["text"] for row in rows} >= {"'-2+3", 'Café, "quoted"', *(f"'{text}" for text in FORMULAS)}
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]
    assert sum(int(row["panel_votes"] or 0) for row in rows) == 2


async def test_markdown_holds_no_live_tag_and_no_runaway_fence(room, model, cli):
    model.queue("Look:\n```python\nif a < b: pass", "<img src=x> ![p](https://example.com/p.png)")
    thread = await pitched(room, "<script>alert(1)</script>", topic="<b>Bold</b> | plans", author="<i>Bo")
    page = MarkdownIt().render(cli("export", thread.id).stdout)
    assert not [tag for tag in ("<script", "<img", "<b>", "<i>") if tag in page]
    assert "if a &lt; b: pass" in page
    transcript = page.partition("<h2>Transcript")[2]
    assert page.index("<h2>Result") < page.index("<h2>Vote") < page.index(transcript)
    assert transcript.index("if a") < transcript.index("<h3>Vote")


async def test_nothing_in_a_session_can_drive_the_terminal(room, model, cli):
    model.when("Build on it.", reply="Otters \x1b]0;owned\x07 and \x9b2J more")
    thread = await pitched(room, "Otters \x1b[31m", author="Bo\x1b[2J")
    commands = [("show", thread.id, "--prompts"), ("search", "otters"), ("export", thread.id)]
    commands += [("show", thread.id, "--prompts", "--json"), ("export", thread.id, "--format", "csv")]
    for arguments in commands:
        output = cli(*arguments, color=True).stdout
        assert "Otters" in output
        assert not [code for code in ("\x1b]", "\x07", "\x9b", "\x1b[31m", "\x1b[2J") if code in output]


async def test_the_output_files_ending_picks_the_format(room, cli, tmp_path):
    thread = await pitched(room, "Free pizza")
    cli("export", thread.id, "--output", "out.json", "--prompts")
    assert json.loads((tmp_path / "out.json").read_bytes())["calls"]
    assert "No such file" in cli("export", thread.id, "--output", "missing/out.md", status=1).stderr
    assert 'did you mean "html"' in cli("export", thread.id, "--format", "htm", status=2).stderr
    assert "archive itself" in cli("export", thread.id, "--output", room.config.archive, status=2).stderr


async def test_a_plugin_adds_a_format(room, cli):
    thread = await pitched(room, "Free pizza", topic="Lunch")
    (room.config.home / "plugins").mkdir(exist_ok=True)
    (room.config.home / "plugins" / "shout.py").write_text(
        "from panelist import Exporter, hookimpl\n"
        "@hookimpl\n"
        "def register_exporters():\n"
        "    return [Exporter('txt', lambda s: s['topic'].upper()), Exporter('bad', lambda s: s['nope'])]\n"
    )
    assert cli("export", thread.id, "--format", "txt").stdout == "LUNCH"
    assert "bad exporter failed: KeyError" in cli("export", thread.id, "--format", "bad", status=1).stderr


async def test_the_button_gives_the_report_and_offers_the_other_formats(room):
    thread = await pitched(room, "Free pizza")
    reply = await thread.press("Export", by="Dee")
    assert [file.name for file in reply.files] == [f"panelist-{thread.id}.html"]
    endings = {"Markdown": ".md", "JSON": ".json", "CSV": ".csv", "Ideas spreadsheet": "-ideas.csv"}
    assert [button.label for button in reply.buttons] == list(endings)
    for button in reply.buttons:
        [file] = (await command(room, button.command, button.argument)).files
        assert file.name == f"panelist-{thread.id}{endings[button.label]}"
        assert (b"number,title" if button.label == "Ideas spreadsheet" else b"Free pizza") in file.data
    assert (await thread.say("!export csv")).files[0].name == f"panelist-{thread.id}.csv"


async def test_in_chat_only_those_who_could_read_a_session_export_it(room):
    room.chat.members["board"] = {"id-maya"}
    thread = await pitched(room, "Free pizza", place=replace(room.place, channel="board"))
    assert (await command(room, "export", thread.id)).files
    assert (await command(room, "export", thread.id, by="Bo")).error
    assert (await command(room, "export", thread.id, place=replace(room.place, space="rival"))).error
    assert (await command(room, "export")).error


def grouped(cli, thread):
    whole = json.loads(cli("export", thread.id, "--format", "json").stdout)
    labels = {turn["id"]: turn["label"] for turn in whole["turns"]}
    return {theme["name"]: [labels[idea] for idea in theme["ideas"]] for theme in whole["themes"]}


async def test_ideas_are_grouped_by_lineage_and_by_shared_words_but_not_the_topics(room, cli):
    thread = await pitched(
        room, "Library pizza", "Library gaming", "Gaming league", "Library pods", panel="artist"
    )
    assert grouped(cli, thread) == {"Group 1": ["#1", "#5"], "gaming": ["#2", "#3"], "": ["#4"]}


async def test_the_sessions_own_embeddings_group_ideas_with_no_word_in_common(room, model, cli, monkeypatch):
    meanings = {"Pizza": [1, 0, 0], "Chess": [0, 1, 0], "Draughts": [0, 1, 0], "Naps": [0, 0, 1]}

    async def embed(texts, language):
        return Embeddings([meanings[text] for text in texts], "semantic")

    monkeypatch.setattr(model, "embed", embed)
    thread = await pitched(room, *meanings, panel="artist")
    whole = json.loads(cli("export", thread.id, "--format", "json").stdout)
    texts = {turn["id"]: turn["text"] for turn in whole["turns"]}
    assert ["Chess", "Draughts"] in [[texts[idea] for idea in theme["ideas"]] for theme in whole["themes"]]


async def test_in_chat_nobody_is_told_how_a_person_voted(room, as_json):
    thread = await room.start("pitch")
    await thread.enter("Free pizza", by="Bo")
    await thread.move_on()
    await thread.choose("#1", by="Kimberly")
    await thread.choose(by="Dee")
    await thread.finish()
    for name in ("html", "json"):
        assert b"Kimberly" not in (await command(room, "export", f"{thread.id} {name}")).files[0].data
    assert b"People: 1 voted, 1 abstained" in (await thread.press("Export")).files[0].data
    assert "Kimberly" in str(as_json("show", thread.id)["votes"])


async def test_a_vote_follows_an_entry_that_is_posted_after_it(room, as_json):
    @method(panel=["artist", "builder", "skeptic"])
    async def shortlist(session):
        pieces = await session.ask_all("write", session.panel, "Write.", audience="backstage")
        best = (await session.vote("vote", pieces, "Which?")).ranking[0]
        await session.publish("best", [best])
        return best

    await room.install(shortlist)
    whole = as_json("show", (await room.run("shortlist")).row.id)
    assert whole["votes"][0]["options"][0]["turn"] == whole["result"]["items"][0]["id"]


def sheet(session):
    return list(csv.DictReader(io.StringIO(as_ideas(session).removeprefix("\ufeff"), newline="")))


@pytest.fixture
async def worked(room, cli):
    """A board that a team has scored, merged, commented on and decided."""
    session = await with_board(room, cli, "**Pizza**: free on *Fridays*", "Chess ladder")
    session["board"][1] |= {
        "theme": "Games",
        "parents": ["#1"],
        "wordings": [{"id": 90, "label": "#9", "text": "**Chess** league", "authors": ["Cy"]}],
        "comments": [{"authors": ["Dee"], "text": "Who *runs* it?"}, {"authors": ["Bo"], "text": "Me"}],
        "warning": "needs boards",
        "decision": "Try it for a month",
        "owner": "Maya",
        "due": "2027-01-15",
    }
    pizza = entry("#1", [[1, 2, 5], [4]], [[5, 5], []], text="Pizza | pie", disputed=["impact"])
    gone = entry("#7", [[5], [1]], text="[removed]")
    add_chart(session, scores(pizza, entry("#2", [[4, 5], [1]], [[4], [1]], text="Chess"), gone))
    return session


def test_the_ideas_sheet_has_a_clean_row_for_each_idea(worked):
    worked["result"]["items"] = [{"id": item["id"]} for item in worked["board"][1::-1]]
    for option in worked["votes"][0]["options"]:
        option.update(people=int(option["label"][1:]), panel=0)
    pizza, chess, *others = sheet(worked)
    assert (pizza["title"], pizza["description"], pizza["rank"]) == ("Pizza", "free on Fridays", "2")
    assert (pizza["impact_people"], pizza["impact_panel"], pizza["effort_panel"]) == ("2.67", "5", "")
    assert [(row["number"], row["rank"], row["impact_people"]) for row in others] == [
        ("#3", "", ""),
        ("#4", "", ""),
    ]
    assert chess == {
        "number": "#2",
        "title": "Chess ladder",
        "description": "",
        "theme": "Games",
        "authors": "Bo",
        "rank": "1",
        "people_votes": "2",
        "panel_votes": "0",
        "impact_people": "4.5",
        "impact_panel": "4",
        "effort_people": "1",
        "effort_panel": "1",
        "builds_on": "#1",
        "other_wordings": "Chess league (Cy)",
        "comments": "Who runs it? (Dee)\nMe (Bo)",
        "warning": "needs boards",
        "decision": "Try it for a month",
        "owner": "Maya",
        "due": "2027-01-15",
        "link": worked["url"],
    }


def test_each_score_is_from_the_latest_chart_with_that_idea_and_criterion(worked):
    add_chart(worked, scores(entry("#1", [[3], [2]]), entry("#9", [[1], [5]]), criteria=["Impact", "fun"]))
    columns = ("impact_people", "impact_panel", "effort_people", "fun_people")
    pizza, chess = ([row[column] for column in columns] for row in sheet(worked)[:2])
    assert pizza == ["3", "", "4", "2"]
    assert chess == ["4.5", "4", "1", "5"], "A merged duplicate's marks only fill gaps."


@pytest.mark.parametrize(
    ("idea", "title", "description"),
    [
        ("**Late hours:** open `24/7`", "Late hours", "open 24/7"),
        ("**Late hours** — see [this](https://example.com)", "Late hours", "see this (https://example.com)"),
        ("**夜間開館**：深夜まで**開ける。**毎日", "夜間開館", "深夜まで開ける。毎日"),
        ("**Free** pizza for all", "Free pizza for all", ""),
        ("A 2*3*4 grid in C# for snake_case_names <b>", "A 2*3*4 grid in C# for snake_case_names <b>", ""),
        ("# Plan\n- one\n- two", "Plan", "Plan\n• one\n• two"),
        ("word " * 30, "word " * 16 + "word…", "word " * 29 + "word"),
        ("---", "---", ""),
    ],
)
def test_an_idea_becomes_a_title_and_a_description(idea, title, description):
    assert titled(idea) == (title, description)


@pytest.mark.parametrize("formula", FORMULAS)
def test_no_cell_of_the_ideas_sheet_is_a_formula(worked, formula):
    said = [{"id": 90, "label": "#9", "authors": [formula], "text": formula}]
    words = dict.fromkeys(("theme", "warning", "decision", "owner"), formula)
    worked["board"][0] |= words | {"text": f"**{formula}**: {formula}", "comments": said, "wordings": said}
    add_chart(worked, scores(entry("#1", [[3]]), criteria=[formula]))
    [row, *_] = sheet(worked)
    assert row["title"] == row["description"] == f"'{formula}"
    assert not [cell for cell in (*row, *row.values()) if cell.startswith(tuple("=+-@＝"))]


async def test_the_ideas_file_has_one_name_in_chat_and_on_the_command_line(room, cli, tmp_path):
    thread = await pitched(room, "Free pizza")
    [file] = (await thread.say("!export ideas")).files
    assert file.name == f"panelist-{thread.id}-ideas.csv"
    cli("export", thread.id[:5], "--format", "ideas", "--output", ".")
    cli("export", thread.id, "--output", "panelist-copy-ideas.csv")
    cli("export", thread.id, "--output", "my-ideas.csv")
    assert (
        (tmp_path / file.name).read_bytes()
        == (tmp_path / "panelist-copy-ideas.csv").read_bytes()
        == file.data
    )
    assert (tmp_path / "my-ideas.csv").read_text("utf-8-sig").startswith("session,id,")
    assert (
        "no place for prompts" in cli("export", thread.id, "--format", "ideas", "--prompts", status=2).stderr
    )


async def test_with_no_board_the_ideas_are_the_results_and_with_neither_there_is_an_error(room, cli):
    session = document_of(cli, (await room.run("contest")).row)
    [winner], [row] = session["result"]["items"], sheet(session)
    assert (session["board"], row["number"], row["rank"]) == ([], winner["label"], "1")
    assert winner["text"] in (row["title"], row["description"])
    empty = await room.start("pitch")
    reply = await empty.say("!export ideas")
    assert reply.error
    for told in (reply.text, cli("export", empty.id, "--format", "ideas", status=2).stderr):
        assert "has no ideas to export" in told
        assert "failed" not in told


def test_markdown_has_the_scores_and_all_that_the_board_knows(worked):
    page = as_markdown(worked)
    assert (
        "|  | Idea | impact (high is best) | effort (low is best) |\n|---|---|---|---|\n"
        "| #2 | Chess | 4.5 (panel 4.0) | 1.0 (panel 1.0) |\n"
        "| #1 | Pizza \\| pie | 2.7, people disagree (panel 5.0, differs) | 4.0 |\n\n"
    ) in page
    assert "⚠ needs boards; builds on #1; decision: Try it for a month; owner: Maya; due 2027-01-15 |" in page
    assert "- Comment by Bo: Me\n- Also worded by Cy: Chess league" in page


@pytest.mark.parametrize("export", [as_markdown, as_html])
def test_a_transcript_has_no_raw_json_and_no_theme_notes(worked, export):
    said = worked["turns"][0] | {"posted": False, "speaker_kind": "persona"}
    reply = {"first_step": "Ask <b>around", "seats": [{"role": "Usher", "ids": [1, 2]}], "faults": []}
    worked["backstage"] += [
        said | {"id": 70, "kind": "data", "text": json.dumps(reply)},
        said | {"id": 71, "kind": "theme", "text": "Nightlife", "speaker_kind": "bot"},
        said | {"id": 72, "kind": "data", "text": "[not JSON at all"},
        said | {"id": 73, "kind": "chart", "text": '{"shown": 1}', "posted": True},
    ]
    worked["turns"].append(worked["backstage"].pop())
    page = export(worked)
    page = MarkdownIt().render(page) if export is as_markdown else page
    assert "<strong>First step:</strong> Ask &lt;b&gt;around" in page
    assert "<strong>Entries:</strong> 1, 2" in page
    assert not [word for word in ("first_step", "Faults", "Nightlife") if word in page]
    assert "[not JSON at all" in page
    assert "{&quot;shown&quot;: 1}" in page


async def test_a_crowds_markdown_leads_with_the_best_and_folds_the_rest(room, cli):
    session = crowd(await with_board(room, cli, "Time loop"))
    session["board"][0]["theme"] = "</summary><script>"
    page = as_markdown(session)
    board = page[page.index("## Board") : page.index("## Vote")]
    in_view, _, folded = board.partition("<details>")
    assert "| #2000 | Game 2000. | Jammer 0, Jammer 1, Jammer 2 and 197 others |" in in_view
    assert (in_view.count("| Game "), folded.count("| Game ")) == (10, 2000)
    assert "Jammer 199" in folded
    assert "| #1 Game 1. | 3 of 12 | 0 |" in page
    assert page.count("<details>") == page.count("</details>")
    assert "<script>" not in MarkdownIt().enable("table").render(page)


async def test_the_ideas_sheet_keeps_a_round_of_hands_apart_from_the_run_off(room, cli):
    first, *_, last = rows = sheet(crowd(await with_board(room, cli, "Time loop")))
    columns = ("rank", "people_votes", "hand_votes", "hand_shown")
    assert len(rows) == 2000
    assert [first[column] for column in columns] == ["", "", "3", "12"]
    assert [last[column] for column in columns] == ["1", "90", "3", "12"]


def test_a_crowds_ideas_are_not_compared_pair_by_pair(worked):
    ideas = [Shown(**worked["turns"][0] | {"id": n, "text": f"Game genre{n % 5}"}) for n in range(2000)]
    assert themes(ideas, "A jam") == [{"name": "", "ideas": list(range(2000))}]


@pytest.mark.parametrize("export", [as_markdown, as_html])
async def test_the_board_gives_a_decisions_owner_and_date_once(room, cli, export):
    session = await with_board(room, cli, "Pizza")
    decision = "#1 Pizza · owner: Tom, due 15 January 2027"
    session["board"][0] |= {"decision": decision, "owner": "Tom", "due": "2027-01-15"}
    page = export(session)
    assert (page.count("owner: Tom"), page.count("due 15 January 2027")) == (1, 1)
    assert "due 2027-01-15" not in page


def test_the_report_folds_working_notes_but_not_what_people_wrote(worked):
    said = worked["turns"][0] | {"posted": False, "speaker_kind": "persona", "label": ""}
    worked["backstage"] = [
        said | {"id": 70, "kind": "data", "text": '{"marks": "1:4,3"}'},
        said | {"id": 71, "kind": "list", "text": "A first try"},
        said | {"id": 72, "kind": "constraint", "text": "No deposits", "speaker_kind": "person"},
    ]
    _, folded = as_html(worked).split("<summary>Working notes, not posted (2)</summary>")
    inside, after = folded.split("</details>", 1)
    assert "1:4,3" in inside
    assert "A first try" in inside
    assert "No deposits" in after
    assert as_markdown(worked).count("(not posted)") == 2


@pytest.mark.parametrize("export", [as_markdown, as_html])
def test_a_speech_names_its_idea_once(worked, export):
    idea = worked["board"][0]
    said = worked["turns"][0] | {"about": idea["id"], "parents": []}
    worked["turns"] += [said | {"id": 70, "label": "For #1"}, said | {"id": 71, "label": "For #11"}]
    worked["turns"] += [said | {"id": 72, "label": "#1"}]
    words = " ".join(re.sub("<[^>]*>", "", export(worked)).split())
    assert " #1 on" not in words
    assert "For #11 on #1" in words


@pytest.mark.parametrize(("backed", "folded"), [(2, True), (7, False), (0, False)])
def test_the_report_folds_a_votes_many_zeros(worked, backed, folded):
    blank = {"turn": None, "text": "", "panel": 0, "winner": False}
    options = [blank | {"label": f"Option {n}", "people": int(n < backed)} for n in range(8)]
    vote = {"question": "Which?", "decided_by": "people", "turnout": {}, "options": options, "ballots": []}
    page = as_html(worked | {"votes": [vote]})
    assert ("6 with no votes" in page, "with no votes" in page) == (folded, folded)
    assert [page.count(f"Option {n}") for n in range(8)] == [1] * 8
    assert page.count("Which?") == 1
    assert "<th>Panel</th>" not in page


@pytest.mark.parametrize("export", [as_markdown, as_html])
def test_a_transcript_gives_an_actions_words_once(worked, export):
    said = worked["turns"][0] | {"posted": False, "speaker_kind": "person", "label": ""}
    worked["backstage"] = [
        said | {"id": 70, "kind": "constraint", "text": "No deposits"},
        said | {"id": 71, "kind": "wish", "text": "cheaper to build"},
        said | {"id": 72, "kind": "action", "text": "!more #1 cheaper to build"},
    ]
    page = export(worked)
    assert (page.count("No deposits"), page.count("cheaper to build")) == (1, 1)
