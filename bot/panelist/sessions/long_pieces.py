"""A long piece as its opening and a file, in place of many messages."""

import re
from dataclasses import replace

from panelist.archive.record import Record, gist
from panelist.views import Button, File, Post
from panelist_storage.rows import PostRow

COMMAND = "read-piece"
AS_FILE = "as_file"
"""In the data of a turn that may be posted so."""
LONG_CHARACTERS = 3_800
"""Two of Discord's messages."""
_OPENING = 600


def file_of(record: Record, number: int, key: str) -> File:
    """`key` ends its name, by which a platform can find it again."""
    name = re.sub(r"[^a-z0-9]+", "-", record.turns[number].label.lower()).strip("-")[:40] or "piece"
    return File(f"{name}-{key}.txt", record.text(number).encode())


def _opening(text: str) -> str:
    """Its first paragraphs as they were written. One that must be cut loses its markup, which could be left open."""
    whole = text[:_OPENING].rpartition("\n\n")[0]
    if len(whole) >= _OPENING // 2 and "```" not in whole:
        return f"{whole}\n\n…"
    start = re.sub(r"\s+\S{0,40}$", "", text[:_OPENING])
    return "\n".join(gist(line, _OPENING) for line in start.splitlines()) + "…"


def shortened(record: Record, row: PostRow, post: Post) -> Post:
    """Only its length decides, so that the form of a post says nothing of who wrote it."""
    turn = record.show(number := row.turns[0])
    if not (turn and (turn.data or {}).get(AS_FILE)) or len(turn.text) <= LONG_CHARACTERS:
        return post
    if row.turns[1:] or post.speaker:
        return post
    heading = post.text.removesuffix(turn.text)
    return replace(
        post,
        text=f"{heading}{_opening(turn.text)}\n\n*All {len(turn.text):,} characters are in the file.*",
        # A platform may refuse the file.
        buttons=(Button("Read it here", COMMAND, f"{row.session}:{turn.id}"),),
        file=file_of(record, number, post.key),
    )
