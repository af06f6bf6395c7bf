"""Neutral views as styled lines. Nothing that anyone wrote is ever read as markup or as an escape sequence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from panelist.turns import plain
from panelist.views import Button, Card, Post, Preview, Speaker

WIDEST = 100
"""Longer lines are hard to read, however wide the window is."""

_COLOURS = ("green", "magenta", "cyan", *(f"color({n})" for n in (208, 33, 168, 142, 135, 36, 166, 67, 131)))
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
_EMPHASIS = re.compile(
    r"`[^`]+`|\*\*(?P<bold>\S(?:.*?\S)??)\*\*|(?<![\w*])\*(?P<italic>[\w#][^*]*?(?<! ))\*(?![\w*])"
)
_MARKER = re.compile(r"\s*(?:[-*•>]|\d+[.)])\s+|\s*")
_HEADING = re.compile(r"#{1,6} +")


@dataclass(frozen=True)
class Line:
    """A paragraph. When it wraps, it hangs from the end of its `lead`; with `clip` it is cut short instead."""

    text: Text
    lead: str = ""
    clip: bool = False
    lead_style: str = ""

    def rows(self, console: Console, width: int) -> list[Text]:
        lead = self.lead if cell_len(self.lead) <= width // 2 else self.lead.lstrip()
        room = max(width - cell_len(lead), 1)
        rows = self.text.wrap(console, room, no_wrap=self.clip, overflow="ellipsis" if self.clip else "fold")
        for row in rows:
            row.rstrip()
        return [
            Text.assemble(" " * cell_len(lead) if n else (lead, self.lead_style), row)
            for n, row in enumerate(rows)
        ]


@dataclass(frozen=True)
class Mode:
    """What a line typed now would be, and how to move on."""

    label: str
    hint: str
    form: object = None
    """The form that the line would fill. With none, the line is said to the whole panel."""


class Palette:
    """Gives each persona the next colour when it first appears."""

    def __init__(self) -> None:
        self._given: dict[str, str] = {}

    def name(self, speaker: Speaker) -> Text:
        colour = self._given.setdefault(speaker.id, _COLOURS[len(self._given) % len(_COLOURS)])
        return Text.assemble((one_line(str(speaker)), f"bold {colour}"))


def safe(text: str) -> str:
    return _REORDERING.sub("", plain(text))


def one_line(text: str) -> str:
    return " ".join(safe(text).split())


def blank() -> Line:
    return Line(Text())


def said(text: str, style: str = "") -> list[Line]:
    """Text exactly as it is."""
    return [Line(Text(line, style)) for line in safe(text).split("\n")]


def markdown(text: str, style: str = "", indent: str = "") -> list[Line]:
    """Emphasis, headings and lists. All else stays as written: rich's own Markdown drops whatever looks like
    HTML, hides a link's address and joins the lines of a poem."""
    lines, fenced = [], False
    for line in safe(text).expandtabs(4).split("\n"):
        fence = line.lstrip().startswith("```")
        fenced ^= fence
        if fence or fenced:
            lines.append(Line(Text(line, "dim" if fence else style), indent))
        elif heading := _HEADING.match(line):
            lines.append(Line(_emphasised(line[heading.end() :], f"bold {style}"), indent))
        else:
            marker = found[0] if (found := _MARKER.match(line)) else ""
            lines.append(Line(_emphasised(line[len(marker) :], style), indent + re.sub("[-*]", "•", marker)))
    return lines


def _emphasised(line: str, style: str) -> Text:
    text, end = Text(style=style), 0
    for found in _EMPHASIS.finditer(line):
        text.append(line[end : found.start()])
        text.append(found[found.lastgroup or 0], found.lastgroup)
        end = found.end()
    return text.append(line[end:])


def flow(parts: Iterable[Text], between: str, width: int) -> list[Line]:
    """As many parts to a line as fit whole."""
    rows: list[Text] = []
    for part in parts:
        if rows and rows[-1].cell_len + len(between) + part.cell_len <= width:
            rows[-1].append(between).append(part)
        else:
            rows.append(part.copy())
    return [Line(row) for row in rows]


def aside(text: str, width: int) -> list[Line]:
    """Small print, whose parts have dots between them."""
    return flow((Text(part, "dim") for part in one_line(text).split(" · ")), " · ", width)


def heading(card: Card, palette: Palette, width: int) -> list[Line]:
    return [
        Line(Text.assemble((f"{card.title}: ", "bold"), one_line(card.topic))),
        *flow(map(palette.name, card.panel), "  ", width),
        *aside(" · ".join(filter(None, (f"Session {card.session}", card.model, card.usage))), width),
        blank(),
    ]


def panel(card: Card, palette: Palette, width: int, *, replaced: bool) -> list[Line]:
    """For a panel that was seated after the heading was printed."""
    lead = Text("The panel is now:" if replaced else "The panel:", "dim")
    return [*flow([lead, *map(palette.name, card.panel)], "  ", width), blank()] if card.panel else []


def outcome(card: Card) -> list[Line]:
    return [Line(Text(one_line(card.outcome), "bold green")), blank()]


def post(post: Post, palette: Palette, width: int) -> list[Line]:
    if post.speaker:
        return [Line(palette.name(post.speaker)), *markdown(post.text, indent="  "), blank()]
    if post.kind == "result":
        rule = Text.assemble(("── ", "dim"), ("Result ", "bold"), ("─" * (width - 10), "dim"))
        return [Line(rule), blank(), *markdown(post.text), blank()]
    return [*markdown(post.text, "yellow" if post.kind == "prompt" else ""), blank()]


def post_as_text(post: Post) -> str:
    """For a file or a pipe: the Markdown as it is, unwrapped."""
    head = one_line(str(post.speaker)) if post.speaker else "Result" if post.kind == "result" else ""
    return f"{head}:\n{safe(post.text)}\n\n" if head else f"{safe(post.text)}\n\n"


def offer(number: int, button: Button) -> Line:
    """A button, with what to type to press it."""
    return Line(Text.assemble((f"/{number}", "bold"), f"  {one_line(button.label)}"), "  ")


def prompt(mode: Mode) -> Text:
    return Text.assemble((f"{one_line(mode.label)} › ".lstrip(), "bold yellow" if mode.form else "bold"))


def previews(
    writing: Sequence[Preview], palette: Palette, console: Console, width: int, height: int
) -> Iterator[Text]:
    """The end of each reply that is being written, each in a block of its own, in at most `height` rows."""
    shown = sorted(writing, key=lambda preview: not preview.kept)[: max(height // 2, 1)]
    for preview in shown:
        room = max(height // len(shown) - 1, 1)
        name = palette.name(preview.speaker)
        if not preview.kept:
            room = min(room, 3 if len(shown) == 1 else 1)
            name.append(" backstage", "dim")
        yield from Line(name, clip=True).rows(console, width)
        lines = markdown(preview.text[-4000:], "" if preview.kept else "dim", "  ")
        yield from [row for line in lines[-room:] for row in line.rows(console, width)][-room:]


def progress(card: Card, now: float, width: int) -> Text:
    """One row. Where it is narrow the counts go first, and then who is writing; never the deadline."""
    mark = "‖" if card.status == "paused" else _SPINNER[int(now * 10) % len(_SPINNER)]
    left = Text.assemble((f"{mark} ", "cyan"), (one_line(card.phase) or card.title, "bold"))
    if card.deadline and card.deadline > now:
        remaining = card.deadline - now
        left.append(" · ", "dim").append(f"{clock(remaining)} left", "bold red" if remaining < 15 else "")
    needed = left.cell_len + 1
    if card.activity:
        left.append(f" · {one_line(card.activity)}", "dim")
    usage = card.usage if left.cell_len + len(card.usage) + 2 <= width else card.usage.rpartition(", ")[2]
    right = f"  {usage}" if needed + len(usage) + 2 <= width else ""
    left.truncate(width - len(right), overflow="ellipsis", pad=True)
    return left.append(right, "dim")


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}h{minutes % 60:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
