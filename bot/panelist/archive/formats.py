"""A session as Markdown, JSON and CSV. In each, what people and models wrote stays text."""

import csv
import html
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from panelist.archive import outline
from panelist.archive.exporter import Exporter
from panelist.archive.record import gist, money
from panelist.archive.standings import Cell, Standings, charts, direction, figure
from panelist.archive.transcript import is_backstage, phases, readable
from panelist.errors import PanelistError, UsageError
from panelist.turns import plain

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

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
    names = {item["id"]: item["label"] for item in session.get("board", ())}
    names |= {turn["id"]: turn["label"] or turn["speaker"] for turn in turns}
    return {
        turn["id"]: f" {turn['label']}".rstrip()
        + (f" on {name}" if (name := names.get(turn["about"])) and not is_named_in(turn, name) else "")
        + " (not posted)" * is_backstage(turn)
        for turn in turns
    }


def is_named_in(turn: Mapping[str, Any], name: str) -> bool:
    """Whether a turn's label, such as "For #5", already says what it is about."""
    return f" {turn['label']}".endswith(f" {name}")


def facts(session: Document) -> list[str]:
    """What a heading says of a session."""
    status = f"{session['status']}: {session['reason']}" if session["reason"] else session["status"]
    usage = session["usage"]
    calls, tokens = usage["calls"], usage["input_tokens"] + usage["output_tokens"]
    spent = f"{calls} call{'s' * (calls != 1)}, {tokens:,} tokens"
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
        tied = outline.few(first) if len(first) > outline.LONG else ", ".join(first)
        sides.append(f"{lead} by the votes of the {vote['decided_by']}: {tied}")
    return " · ".join(sides)


def rendered(exporter: Exporter, session: Document) -> bytes:
    try:
        output = exporter.render(session)
        return output if isinstance(output, bytes) else output.encode(errors="replace")
    except UsageError:
        raise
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
    """One row a turn."""
    rows: list[list[Any]] = [["session", *_COLUMNS, "posted", "people_votes", "panel_votes"]]
    counts = latest_counts(session)
    topic = dict.fromkeys(_COLUMNS, "") | {"kind": "topic", "text": session["topic"], "posted": True}
    for turn in [topic | {"speaker": session["host"]}, *all_turns(session)]:
        votes = counts.get(turn["id"], {})
        row = [session["id"], *(turn[column] for column in _COLUMNS), "yes" if turn["posted"] else "no"]
        rows.append([*row, votes.get("people"), votes.get("panel")])
    return spreadsheet(rows)


def spreadsheet(rows: Iterable[Iterable[Any]]) -> str:
    """CSV in which no cell is a formula. The byte-order mark is how Excel knows that it is UTF-8."""
    output = io.StringIO()
    csv.writer(output).writerows(map(_cell, row) for row in rows)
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
        if won := session.get("voted_again"):
            yield from ("### A later vote", _quoted(won))
        if result["decision"]:
            yield from ("### Decision", _quoted(outline.listed(result["decision"])))
    for n, one in enumerate(session.get("later", ())):
        yield from ["## Later in the thread"] * (not n)
        yield f"### {one_line(gist(one['topic'], 200))}"
        yield one_line(
            " · ".join(filter(None, (one["host"], one["method"], when(one["created"]), one["speaker"])))
        )
        yield _quoted(one["text"])
    for chart in charts(session).values():
        yield from _scores(chart)
    yield from _board(session)
    for vote in session["votes"]:
        yield from _vote(vote)
    yield from _transcript(session)


def _scores(chart: Standings) -> Iterator[str]:
    def marks(cell: Cell) -> str:
        panel = f"(panel {figure(cell.panel)}{', differs' * cell.apart})" if cell.panel else ""
        people = figure(cell.people) + ", people disagree" * cell.disputed
        return f"{people} {panel}".strip()

    yield f"## Scores: {one_line(', '.join(chart.criteria))}"
    yield f"{chart.title}. Each is a mean of marks from 1 to {chart.scale}."
    if chart.rows:
        head = ["", "Idea", *(f"{name} ({direction(name)})" for name in chart.criteria)]
        yield _table(head, ([row.label, row.text, *map(marks, row.cells)] for row in chart.rows))


def _board(session: Document) -> Iterator[str]:
    if not (board := session.get("board")):
        return
    yield "## Board"
    if len(board) <= outline.LONG:
        yield from _items(board)
        return
    leaders = outline.leaders(session)
    yield f"{len(board):,} ideas.{' These lead:' * bool(leaders)}"
    if leaders:
        yield _item_table(leaders)
    for part in outline.board_parts(session):
        yield from _part(part, _items)


def _items(items: Sequence[outline.Item]) -> Iterator[str]:
    """A table, and under it what a cell has no room for."""
    yield _item_table(items)
    for item in items:
        lines = [f"All authors: {', '.join(item['authors'])}"] if outline.many(item["authors"]) else []
        lines += [f"Comment by {', '.join(c['authors'])}: {c['text']}" for c in item["comments"]]
        lines += [f"Also worded by {', '.join(w['authors'])}: {w['text']}" for w in item["wordings"]]
        listed = "\n".join(f"- {one_line(line.replace('**', ''))}" for line in lines)
        if len(lines) > outline.LONG:
            yield from _folded(f"More on {item['label']}", [listed])
        elif lines:
            yield f"**More on {one_line(item['label'])}**\n\n{listed}"


def _item_table(items: Sequence[outline.Item]) -> str:
    def cells(item: outline.Item) -> list[str]:
        notes = (
            item["warning"] and f"⚠ {item['warning']}",
            item["parents"] and f"builds on {', '.join(item['parents'])}",
            item["score"],
            *outline.commitment(item),
        )
        words, by = item["text"].replace("**", ""), outline.few(item["authors"])
        return [item["label"], words, by, item["theme"], "; ".join(filter(None, notes))]

    return _table(["", "Item", "By", "Theme", "Notes"], map(cells, items))


def _vote(vote: Mapping[str, Any]) -> Iterator[str]:
    def table(options: Sequence[outline.Item]) -> list[str]:
        rows = ([f"{o['label']} {o['text']}", outline.backing(o), str(o["panel"])] for o in options)
        return [_table(["Option", "People", "Panel"], rows, "|---|--:|--:|")]

    yield f"## Vote: {one_line(outline.question(vote))}"
    if outline.in_hands(vote):
        yield outline.HANDS
    for part in outline.vote_parts(vote):
        yield from _part(part, table)
    if line := outcome(vote):
        yield one_line(line)


def _transcript(session: Document) -> Iterator[str]:
    notes = bylines(session)

    def said(turn: Mapping[str, Any]) -> str:
        byline = f"**{one_line(outline.few(turn['authors']))}**{one_line(notes[turn['id']])}"
        return f"{byline}\n\n{_quoted(turn['text'])}"

    yield "## Transcript"
    heading = ""
    for phase, part in phases(readable(all_turns(session))):
        if phase and phase != heading:
            yield f"### {one_line(heading := phase)}"
        yield from _part(part, lambda turns: map(said, turns))


def _table(head: Sequence[str], rows: Iterable[Sequence[str]], rule: str = "") -> str:
    first, *rest = (f"| {' | '.join(one_line(cell).strip() for cell in row)} |" for row in (head, *rows))
    return "\n".join([first, rule or "|---" * len(head) + "|", *rest])


def _part(part: outline.Part, write: Callable[[Sequence[outline.Item]], Iterable[str]]) -> Iterable[str]:
    blocks = [block for page in part.pages for block in _part(page, write)] or write(part.items)
    return _folded(part.title, blocks) if part.folded else blocks


def _folded(title: str, blocks: Iterable[str]) -> list[str]:
    """Markdown has no fold of its own. A viewer that ignores these tags shows all that is inside them."""
    return [f"<details><summary>{html.escape(title)}</summary>", *blocks, "</details>"]


def _quoted(text: str) -> str:
    """A quotation ends any fence left open inside it. Tags and images, if it has any, are defused."""

    def quote(text: str) -> str:
        return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))

    text = plain(text)
    tokens = (token for block in _parser().parse(quote(text)) for token in (block, *(block.children or ())))
    if any(token.type in ("html_block", "html_inline", "image") for token in tokens):
        text = text.replace("<", "&lt;").replace("![", "!\\[")
    return quote(text)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt()
