"""The HTML report: one file, with no script and nothing to fetch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from panelist.archive.formats import Document, all_turns, facts, latest_counts, outcome
from panelist.archive.record import gist

Turn = Mapping[str, Any]

_ROW = 64
_HEADING = 36
_GUTTER = 56
"""The map's measures, in sixteenths of a rem, which the list and the drawing beside it share."""


@dataclass(frozen=True)
class Map:
    height: int
    heights: dict[int, int]
    """How far down each idea's dot is."""
    arcs: list[str]


def as_html(session: Document) -> str:
    turns = all_turns(session)
    by_id = {turn["id"]: turn for turn in turns}
    speakers = dict.fromkeys(
        turn["speaker"] for turn in turns if turn["speaker_kind"] in ("persona", "person")
    )
    colours = {name: f"c{number % 8}" for number, name in enumerate(speakers)}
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
        "gist": gist,
        "outcome": outcome,
        "colour": lambda turn: f"{colours.get(turn['speaker'], '')} {turn['speaker_kind']}",
    }
    return pages.get_template("report.html").render(
        session=session,
        facts=facts(session),
        turns=turns,
        by_id=by_id,
        counts=latest_counts(session),
        map=_map(session, by_id),
        measures={"row": _ROW, "heading": _HEADING, "gutter": _GUTTER},
        revisions=list(_revisions(turns)),
    )


def _map(session: Document, by_id: Mapping[int, Turn]) -> Map | None:
    heights = {}
    top = 0
    for theme in session["themes"]:
        top += _HEADING
        for idea in theme["ideas"]:
            heights[idea] = top + _ROW // 2
            top += _ROW
    links = ((heights[p], y) for idea, y in heights.items() for p in by_id[idea]["parents"] if p in heights)
    return Map(top, heights, [_arc(*link) for link in links]) if heights else None


def _arc(start: int, end: int) -> str:
    """From one dot to another. A longer arc swings wider, so that it clears the short ones."""
    edge = _GUTTER - 21
    bend = edge - min(44, 20 + abs(end - start) // 14)
    return f"M{edge} {start}C{bend} {start} {bend} {end} {edge - 1} {end}"


def _revisions(turns: Sequence[Turn]) -> Iterator[tuple[Turn, list[Turn], Turn]]:
    """Each revised draft, the reviews of it, and its revision: one that names it, or takes over its label."""
    drafts: list[Turn] = []
    for turn in (turn for turn in turns if turn["kind"] in ("draft", "entry")):
        named = [draft for draft in drafts if draft["id"] in turn["parents"]]
        if before := named or [
            draft for draft in drafts if turn["label"] and draft["label"] == turn["label"]
        ]:
            yield before[-1], [t for t in turns if t["about"] == before[-1]["id"]], turn
        drafts.append(turn)
