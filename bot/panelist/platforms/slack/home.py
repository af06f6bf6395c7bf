"""The App Home tab. Pure."""

from collections.abc import Iterator, Sequence

from panelist.platforms.slack import layout, richtext
from panelist.platforms.slack.layout import clip, plain
from panelist.platforms.slack.modals import Origin
from panelist.platforms.slack.richtext import Json, run
from panelist.views import Home, Listing

_OPEN = ("running", "paused")
_MOST_PERSONAS = 200
_PERSONAS_A_BLOCK = 10


def draw(view: Home, origin: Origin) -> Json:
    blocks = [richtext.convert(view.notice)] if view.notice else []
    blocks += layout.actions(view.buttons)
    blocks += _sessions("Running", [s for s in view.sessions if s.status in _OPEN])
    blocks += _sessions("Recent", [s for s in view.sessions if s.status not in _OPEN])
    if view.buttons and not view.sessions:
        blocks += layout.context("The sessions that you start will be listed here.")
    blocks += _personas(view)
    return {"type": "home", "blocks": blocks, "private_metadata": origin.to_metadata()}


def _sessions(heading: str, sessions: Sequence[Listing]) -> Iterator[Json]:
    if sessions:
        yield _header(heading)
    for session in sessions:
        title = run(session.title, "bold") | ({"type": "link", "url": session.url} if session.url else {})
        when = layout.timestamp(session.created, "{time}")
        yield layout.rich(title, run(f" · {session.status} · "), when, run(f"\n{clip(session.topic, 300)}"))


def _personas(view: Home) -> Iterator[Json]:
    if view.personas:
        yield _header("Personas")
    lines = [
        richtext.section(
            run(clip(str(speaker), 100) or "…", "bold"),
            run(" "),
            run(clip(speaker.id, 100), "code"),
            run(f" {clip(about, 150)}"),
        )
        for speaker, about in view.personas[:_MOST_PERSONAS]
    ]
    for at in range(0, len(lines), _PERSONAS_A_BLOCK):
        yield {"type": "rich_text", "elements": lines[at : at + _PERSONAS_A_BLOCK]}
    if view.personas[_MOST_PERSONAS:]:
        yield from layout.context(f"And {len(view.personas) - _MOST_PERSONAS} more.")


def _header(text: str) -> Json:
    return {"type": "header", "text": plain(text, 150)}
