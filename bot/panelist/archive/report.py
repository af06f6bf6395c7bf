"""The HTML report: one file, with no script and nothing to fetch."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from panelist.archive import outline
from panelist.archive.formats import (
    Document,
    all_turns,
    facts,
    is_named_in,
    latest_counts,
    outcome,
    when,
)
from panelist.archive.record import gist
from panelist.archive.standings import charts, direction, figure
from panelist.archive.transcript import phases, readable, runs

Turn = Mapping[str, Any]

_ROW = 64
_HEADING = 36
_GUTTER = 56
"""The map's measures, in sixteenths of a rem, which the list and the drawing beside it share."""
_MAPPED = 100
_UNBACKED = 3


@dataclass(frozen=True)
class Map:
    height: int
    heights: dict[int, int]
    """How far down each idea's dot is."""
    arcs: list[str]


def as_html(session: Document) -> str:
    turns = readable(all_turns(session))
    by_id = {turn["id"]: turn for turn in turns}
    board = session.get("board", ())
    speakers = dict.fromkeys(
        turn["speaker"] for turn in turns if turn["speaker_kind"] in ("persona", "person")
    )
    colours = {name: f"c{number % 8}" for number, name in enumerate(speakers)}
    pages = _pages()
    pages.filters |= {
        "when": when,
        "outcome": outcome,
        "runs": runs,
        "direction": direction,
        "figure": figure,
        "colour": lambda turn: f"{colours.get(turn['speaker'], '')} {turn['speaker_kind']}",
    }
    pages.tests |= {"naming": is_named_in, "laid_out": _is_laid_out}
    return pages.get_template("report.html").render(
        session={"later": (), "voted_again": "", **session},
        facts=facts(session),
        phases=list(phases(turns)),
        outline=outline,
        vote_parts=_vote_parts,
        charts=charts(session),
        on_board={item["id"]: item["label"] for item in board},
        anchors={one["label"]: item["id"] for item in board for one in (item, *item["wordings"])},
        by_id=by_id,
        drawn={sketch["turn"] for sketch in session.get("sketches", ())},
        counts=latest_counts(session),
        map=_map(session, by_id),
        measures={"row": _ROW, "heading": _HEADING, "gutter": _GUTTER},
        revisions=list(_revisions(turns)),
    )


def text_as_html(text: str) -> str:
    """A page with nothing on it but this Markdown."""
    return _pages().get_template("answer.html").render(text=text)


def _pages() -> Environment:
    # A link or a picture that a model wrote is shown as it was typed, and never followed.
    markdown = MarkdownIt("js-default", {"breaks": True}).disable(["link", "image", "autolink", "reference"])
    pages = Environment(
        loader=PackageLoader("panelist.archive"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "prose": lambda text: Markup(markdown.render(text)),
        "verse": partial(_line_by_line, markdown),
        "gist": gist,
    }
    return pages


def _is_laid_out(turn: Turn) -> bool:
    """Whether its indents and line breaks are its writer's, as in a poem, and not a document's Markdown."""
    own = turn["speaker_kind"] == "person" or turn["kind"] in ("draft", "entry", "piece", "brief")
    return own and not re.search(r"(?m)^(#+ |\||```)", turn["text"])


def _line_by_line(markdown: MarkdownIt, text: str) -> Markup:
    return Markup("\n".join(markdown.renderInline(line) for line in text.splitlines()))


def _vote_parts(vote: Mapping[str, Any]) -> list[outline.Part]:
    """On a phone, a board's worth of zeros would push the rest of the page several screens down."""
    parts = outline.vote_parts(vote)
    backed = [option for option in vote["options"] if option["people"] or option["panel"]]
    rest = [option for option in vote["options"] if not (option["people"] or option["panel"])]
    if parts[1:] or not backed or len(rest) <= _UNBACKED:
        return parts
    return [outline.Part("", backed, False), outline.fold(f"{len(rest)} with no votes", rest)]


def _map(session: Document, by_id: Mapping[int, Turn]) -> Map | None:
    """None where it would be too long to follow, or would only repeat the board."""
    heights = {}
    top = 0
    for theme in session["themes"]:
        top += _HEADING
        for idea in theme["ideas"]:
            heights[idea] = top + _ROW // 2
            top += _ROW
    links = ((heights[p], y) for idea, y in heights.items() for p in by_id[idea]["parents"] if p in heights)
    arcs = [_arc(*link) for link in links]
    repeats = not arcs and any(item["theme"] for item in session.get("board", ()))
    return Map(top, heights, arcs) if 0 < len(heights) <= _MAPPED and not repeats else None


def _arc(start: int, end: int) -> str:
    """From one dot to another. A longer arc swings wider, so that it clears the short ones."""
    edge = _GUTTER - 21
    bend = edge - min(44, 20 + abs(end - start) // 14)
    return f"M{edge} {start}C{bend} {start} {bend} {end} {edge - 1} {end}"


def _revisions(turns: Sequence[Turn]) -> Iterator[tuple[Turn, list[Turn], Turn]]:
    """Each revised draft, the reviews of it, and its revision: one that names it, or takes over its label."""
    reviews: dict[int, list[Turn]] = {}
    for turn in turns:
        reviews.setdefault(turn["about"], []).append(turn)
    drafts: dict[int, Turn] = {}
    labelled: dict[str, Turn] = {}
    for turn in (turn for turn in turns if turn["kind"] in ("draft", "entry")):
        named = [parent for parent in turn["parents"] if parent in drafts]
        if before := drafts[max(named)] if named else labelled.get(turn["label"]):
            yield before, reviews.get(before["id"], []), turn
        drafts[turn["id"]] = turn
        if turn["label"]:
            labelled[turn["label"]] = turn
