import csv
import io
import json
from dataclasses import replace

from markdown_it import MarkdownIt

from panelist import method
from panelist.models import Embeddings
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
    for button in reply.buttons:
        [file] = (await command(room, button.command, button.argument)).files
        assert file.name.endswith(button.label.lower())
        assert b"Free pizza" in file.data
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
