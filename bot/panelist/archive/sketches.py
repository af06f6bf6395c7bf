"""Pictures that a model drew: what each depends on, and its copy for an export."""

import base64
import io
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from panelist.archive.record import Record
from panelist.state import Kind
from panelist_storage.rows import PictureRow, TurnRow

_EXPORTED_PIXELS = 768
"""With JPEG, this keeps a report of many sketches within what a chat will attach."""


def is_sketch(turn: TurnRow) -> bool:
    return (turn.kind, turn.author_kind) == (Kind.SKETCH, "bot")


def drawn_from(turns: Collection[TurnRow], gone: Iterable[int]) -> set[int]:
    """The sketches that go with these turns, since a picture cannot be blacked out, and what was said of them."""
    going, found = set(gone), set[int]()
    # A sketch is later than all that it was drawn from, so one pass follows a chain of changes.
    for turn in sorted((t for t in turns if t.kind == Kind.SKETCH_PROMPT), key=lambda turn: turn.number):
        if turn.about is not None and going & {turn.about, *turn.parents}:
            going.add(turn.about)
            found.add(turn.about)
    return found | {turn.number for turn in turns if turn.about in found and turn.author_kind != "person"}


def exported_sketches(record: Record, pictures: Iterable[PictureRow]) -> Iterator[dict[str, Any]]:
    for picture in pictures:
        if is_sketch(record.turns[picture.turn]) and (turn := record.show(picture.turn)):
            yield {"turn": turn.id, "jpeg": base64.b64encode(_small(picture.content)).decode()}


def _small(data: bytes) -> bytes:
    from PIL import Image

    with Image.open(io.BytesIO(data)) as image:
        image.thumbnail((_EXPORTED_PIXELS, _EXPORTED_PIXELS))
        image.convert("RGB").save(saved := io.BytesIO(), "JPEG", quality=82)
    return saved.getvalue()
