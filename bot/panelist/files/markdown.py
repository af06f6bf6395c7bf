"""anydoc's model of a document, as the text that a panel is given and people see posted.

anydoc's own Markdown escapes the writer's punctuation, and passes on what no reader sees: bookmarks, the
targets of links and the descriptions of pictures, which often hold a path with the author's name.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from anydoc import Block, Document, Inline, List, Table

from panelist.files.visible import BLANK_LINE, TAB

_PICTURE = "[picture]"
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


def to_markdown(document: Document, quotes: str = "") -> str:
    """`quotes` says what the format's block quotes are. A document of nothing but pictures gives no text."""
    writer = _Writer({note.id: n for n, note in enumerate(document.notes, 1)}, quotes)
    blocks = list(writer.blocks(document.blocks))
    # A note whose mark was in hidden or deleted text goes with it.
    blocks += (
        f"[^{n}]: {writer.line(note.blocks)}" for n, note in enumerate(document.notes, 1) if n in writer.cited
    )
    text = "\n\n".join(blocks).replace(BLANK_LINE, "").replace(TAB, "\t")
    return re.sub(r"\n{4,}", "\n\n\n", text) if text.replace(_PICTURE, "").strip() else ""


class _Writer:
    def __init__(self, notes: dict[str, int], quotes: str) -> None:
        self._notes, self._quotes = notes, quotes
        self.cited: set[int] = set()

    def blocks(self, blocks: Sequence[Block]) -> Iterator[str]:
        return filter(None, map(self._block, blocks))

    def line(self, blocks: Sequence[Block]) -> str:
        return " ".join(" ".join(self.blocks(blocks)).replace(BLANK_LINE, "").split())

    def _block(self, block: Block) -> str:
        if listed := block.list:
            return "\n\n".join(self._items(listed))
        if table := block.table:
            return self._table(table)
        match block.kind:
            case "block_quote":
                quoted = "\n\n".join(self.blocks(block.blocks or ()))
                return quoted and re.sub(r"(?m)^", "> ", self._quotes + quoted)
            case "code_block":
                return f"```\n{block.text}\n```"
            case "math":
                return f"$${block.text}$$"
            case "rule":
                return "---"
        text = self._inlines(block.content or ()).strip()
        return f"{'#' * block.level} {text}" if block.level and text.strip(BLANK_LINE) else text

    def _items(self, listed: List) -> Iterator[str]:
        for number, item in enumerate(listed.items, listed.start):
            text = re.sub(r"\n(?=.)", "\n   ", "\n\n".join(self.blocks(item.blocks)))
            if text.strip(BLANK_LINE):
                yield f"{item.marker_label or _marker(listed.marker, number)} {text}"

    def _table(self, table: Table) -> str:
        """A merged cell leaves the others that it covers empty, so that every figure stays in its column."""
        grid = [[slot.cell.blocks if slot.cell else [] for slot in row] for row in table.grid]
        if all(len(row) == 1 for row in grid):  # A frame round a page or a note, and no table.
            return "\n\n".join(text for row in grid for text in self.blocks(row[0]))
        rows = [[self.line(cell).replace("|", "\\|") for cell in row] for row in grid]
        return "\n".join(" | ".join(row).strip() for row in rows if any(row))

    def _inlines(self, inlines: Sequence[Inline]) -> str:
        """Editors cut a phrase into runs anywhere, so those with the same mark are joined first."""
        pieces = []
        for mark, alike in groupby(inlines, key=_mark):
            text = "".join(map(self._inline, alike))
            pieces.append(re.sub(r"\S(.*\S)?", rf"{mark}\g<0>{mark}", text) if mark else text)
        return "".join(pieces)

    def _inline(self, inline: Inline) -> str:
        match inline.kind:
            case "link":
                return self._inlines(inline.content or ())
            case "image":
                return _PICTURE
            case "line_break":
                return "\n"
            case "checkbox":
                return "[x] " if inline.checked else "[ ] "
            case "math":
                return f"${inline.text}$"
            case "note_ref" if number := self._notes.get(inline.note_id or ""):
                self.cited.add(number)
                return f"[^{number}]"
        return inline.text or ""


def _mark(inline: Inline) -> str:
    if not (style := inline.style) or inline.text in (BLANK_LINE, TAB):
        return ""
    return "~~" if style.strike else "*" if style.italic else ""


def _marker(kind: str, number: int) -> str:
    if kind == "bullet":
        return "-"
    if kind == "decimal" or not 0 < number < 4000:
        return f"{number}."
    if kind.endswith("alpha"):
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    else:
        label = ""
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            label += letters * times
    return f"{label.upper() if kind.startswith('upper') else label}."
