"""A session as Markdown, JSON and CSV. In each, what people and models wrote stays text."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from panelist.archive.exporter import Exporter
from panelist.archive.record import money
from panelist.errors import PanelistError
from panelist.turns import plain

Document = Mapping[str, Any]
"""A session, as `panelist.archive.document` gives it."""

_COLUMNS = ("id", "phase", "kind", "label", "speaker", "speaker_kind", "authors", "text", "about", "parents")


def when(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M} UTC"


def all_turns(session: Document) -> list[Mapping[str, Any]]:
    """What was posted and what was done backstage, in one order, without the bookkeeping."""
    backstage = (turn for turn in session["backstage"] if turn["kind"] not in ("ballot", "tally", "quote"))
    return sorted([*session["turns"], *backstage], key=lambda turn: turn["id"])


def bylines(session: Document) -> dict[int, str]:
    """What follows each turn's authors: its label, what it is about, and whether it was posted."""
    turns = all_turns(session)
    names = {turn["id"]: turn["label"] or turn["speaker"] for turn in turns}
    return {
        turn["id"]: f" {turn['label']}".rstrip()
        + (f" on {names[turn['about']]}" if turn["about"] in names else "")
        + ("" if turn["posted"] else " (not posted)")
        for turn in turns
    }


def facts(session: Document) -> list[str]:
    """What a heading says of a session."""
    status = f"{session['status']}: {session['reason']}" if session["reason"] else session["status"]
    usage = session["usage"]
    spent = f"{usage['calls']} calls, {usage['input_tokens'] + usage['output_tokens']:,} tokens"
    cost = f", {money(usage['cost'])}" if usage["cost"] else ""
    return [session["method"], status, when(session["created"]), session["model"], spent + cost]


def outcome(vote: Mapping[str, Any]) -> str:
    """Who voted and abstained, and what came first. Empty for a poll."""
    sides = [
        f"{side.capitalize()}: {count['voters'] or 'none'} voted"
        + (f", {count['abstentions']} abstained" if count["abstentions"] else "")
        for side, count in vote["turnout"].items()
    ]
    if first := [option["label"] or option["text"] for option in vote["options"] if option["winner"]]:
        lead = "Tied for first" if first[1:] else "First"
        sides.append(f"{lead} by the votes of the {vote['decided_by']}: {', '.join(first)}")
    return " · ".join(sides)


def rendered(exporter: Exporter, session: Document) -> bytes:
    try:
        output = exporter.render(session)
        return output if isinstance(output, bytes) else output.encode(errors="replace")
    except Exception as error:
        raise PanelistError(
            f"The {exporter.name} exporter failed: {type(error).__name__}: {error}"
        ) from error


def one_line(text: str) -> str:
    """Markdown for exactly these words, with nothing in them taken as markup."""
    return re.sub(r"([\\`*_\[\]<>|~&])", r"\\\1", re.sub(r"\s+", " ", text))


def as_json(value: Any) -> str:
    """Some terminals obey the C1 controls, which `json` leaves bare."""
    text = json.dumps(value, ensure_ascii=False, indent=2)
    return re.sub("[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"


def as_csv(session: Document) -> str:
    """One row a turn. The byte-order mark is how Excel knows that it is UTF-8."""
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(["session", *_COLUMNS, "posted", "people_votes", "panel_votes"])
    counts = latest_counts(session)
    topic = dict.fromkeys(_COLUMNS, "") | {"kind": "topic", "text": session["topic"], "posted": True}
    for turn in [topic | {"speaker": session["host"]}, *all_turns(session)]:
        votes = counts.get(turn["id"], {})
        row = [session["id"], *(turn[column] for column in _COLUMNS), "yes" if turn["posted"] else "no"]
        writer.writerow(map(_cell, [*row, votes.get("people"), votes.get("panel")]))
    return "\ufeff" + output.getvalue()


def latest_counts(session: Document) -> dict[int, Mapping[str, Any]]:
    """Each turn's counts in the last vote that it stood in."""
    options = (option for vote in session["votes"] for option in vote["options"])
    return {option["turn"]: option for option in options if option["turn"] is not None}


def _cell(value: Any) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    text = (
        ", ".join(map(str, value)) if isinstance(value, list | tuple) else "" if value is None else str(value)
    )
    text = plain(text)
    return f"'{text}" if text.startswith(tuple("-=+@－＝＋＠")) else text


def as_markdown(session: Document) -> str:
    return plain("\n\n".join(_blocks(session))) + "\n"


def _blocks(session: Document) -> Iterator[str]:
    yield f"# {one_line(session['topic'])}"
    yield one_line(" · ".join([*facts(session), f"session {session['id']}"]))
    yield one_line(f"Host: {session['host']}. Panel: {', '.join(p['name'] for p in session['panel'])}.")
    if session["url"].startswith("https://"):
        yield f"<{session['url']}>"
    if result := session["result"]:
        yield from ("## Result", _quoted(result["text"]))
        if result["decision"]:
            yield from ("### Decision", _quoted(result["decision"]))
    if board := session.get("board"):
        cells = (
            [
                item["label"],
                item["text"].replace("**", ""),
                ", ".join(item["authors"]),
                item["theme"],
                _notes(item),
            ]
            for item in board
        )
        table = (f"| {' | '.join(map(one_line, row))} |" for row in cells)
        yield "## Board"
        yield "\n".join(["| | Item | By | Theme | Notes |", "|---|---|---|---|---|", *table])
    for vote in session["votes"]:
        yield f"## Vote: {one_line(vote['question'])}"
        rows = (
            f"| {one_line(option['label'] + ' ' + option['text']).strip()} | {option['people']} | {option['panel']} |"
            for option in vote["options"]
        )
        yield "\n".join(["| Option | People | Panel |", "|---|--:|--:|", *rows])
        if line := outcome(vote):
            yield one_line(line)
    yield "## Transcript"
    phase, notes = "", bylines(session)
    for turn in all_turns(session):
        if turn["phase"] and turn["phase"] != phase:
            yield f"### {one_line(phase := turn['phase'])}"
        yield f"**{one_line(', '.join(turn['authors']))}**{one_line(notes[turn['id']])}"
        yield _quoted(turn["text"])


def _notes(item: Mapping[str, Any]) -> str:
    notes = (
        item["warning"] and f"⚠ {item['warning']}",
        item["score"],
        item["owner"] and f"owner: {item['owner']}",
    )
    return "; ".join(filter(None, notes))


def _quoted(text: str) -> str:
    """A quotation ends any fence left open inside it. Tags and images, if it has any, are defused."""
    from markdown_it import MarkdownIt

    def quote(text: str) -> str:
        return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))

    text = plain(text)
    tokens = (
        token for block in MarkdownIt().parse(quote(text)) for token in (block, *(block.children or ()))
    )
    if any(token.type in ("html_block", "html_inline", "image") for token in tokens):
        text = text.replace("<", "&lt;").replace("![", "!\\[")
    return quote(text)
