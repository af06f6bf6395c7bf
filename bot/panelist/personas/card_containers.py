"""Getting a character card's JSON and its avatar out of a JSON, PNG or CHARX file. Nothing is fetched."""

import base64
import io
import json
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from panelist import limits
from panelist.errors import UsageError
from panelist.files.archives import open_zip, read_member
from panelist.files.text import check_size, decode, strip_code_fence

_PNG = b"\x89PNG\r\n\x1a\n"
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")


@dataclass(frozen=True)
class Unpacked:
    card: dict[str, Any]
    image: bytes = b""
    """The PNG that the card came in, without its text."""
    member: Callable[[str], bytes] = lambda path: b""
    """A file that came with the card, or nothing."""

    def asset(self, uri: str) -> bytes:
        if embedded := re.match(r"embedd?ed://(.+)", uri):
            return self.member(embedded[1])
        if inline := re.match(r"data:[^,]*;base64,", uri):
            return _from_base64(uri[inline.end() :].encode())
        return self.image if uri.startswith("ccdefault:") else b""


def unpack(name: str, data: bytes) -> Unpacked:
    check_size(name, data)
    if data.startswith(_PNG):
        return _png(name, data)
    if data.startswith(b"PK") or zipfile.is_zipfile(io.BytesIO(data)):  # Some apps put a JPEG in front.
        return _charx(name, data)
    if data.startswith((b"\xff\xd8\xff", b"RIFF", b"GIF8")):
        raise UsageError(f"{name} is a picture with no card in it. Download the card as PNG, JSON or CHARX.")
    return Unpacked(_json(name, data))


def _json(name: str, data: bytes) -> dict[str, Any]:
    expected = "A character card is a JSON, PNG or CHARX file."
    try:
        card = json.loads(strip_code_fence(decode(name, data)), strict=False)
    except json.JSONDecodeError as error:
        raise UsageError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}). {expected}") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{name}: a value is too long or nested too deeply.") from None
    if not isinstance(card, dict):
        raise UsageError(f"{name} holds JSON, but not one character card.")
    return card


def _charx(name: str, data: bytes) -> Unpacked:
    archive = open_zip(name, data)
    members = archive.namelist()
    # Unzipping a card and zipping the folder again moves it down a level.
    cards = [path for path in members if path.lower().rpartition("/")[2] == "card.json"]
    if not cards:
        raise UsageError(f"{name} is a zip file with no card.json in it.")
    card = min(cards, key=len)
    folder = card[: -len("card.json")]

    def member(path: str) -> bytes:
        return read_member(name, archive, folder + path) if folder + path in members else b""

    return Unpacked(_json(f"{name}: card.json", read_member(name, archive, card)), member=member)


def _png(name: str, data: bytes) -> Unpacked:
    texts: dict[bytes, tuple[bytes, bytes]] = {}
    image = [_PNG]
    for kind, chunk in _chunks(data):
        if kind in _TEXT_CHUNKS:
            keyword, _, body = chunk[8:-4].partition(b"\0")
            texts[keyword.lower()] = kind, body
        else:
            image.append(chunk)
    if not (found := texts.get(b"ccv3") or texts.get(b"chara")):
        raise UsageError(
            f"{name} is a picture with no card in it. Chat apps and image editors strip the card out, "
            "so download the original file."
        )
    text = _chunk_text(name, *found).strip()
    if not (card := text if text.startswith(b"{") else _from_base64(text)):
        raise UsageError(f"{name}: the card in this picture is damaged. Download it again.")
    return Unpacked(_json(f"the card in {name}", card), b"".join(image))


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Pillow stops at the image data and refuses text over a megabyte, and real cards need both."""
    at = len(_PNG)
    while at + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        if not kind.isalpha():
            return
        yield kind, data[at : at + length + 12]
        at += length + 12


def _chunk_text(name: str, kind: bytes, body: bytes) -> bytes:
    if kind == b"tEXt":
        return body
    packed = kind == b"zTXt" or body[:1] != b"\0"
    text = body[1:] if kind == b"zTXt" else body[2:].split(b"\0", 2)[-1]
    try:
        text = zlib.decompressobj().decompress(text, limits.FILE_BYTES + 1) if packed else text
    except zlib.error:
        return b""
    check_size(f"The card in {name}", text)
    return text


def _from_base64(text: bytes) -> bytes:
    try:
        return base64.urlsafe_b64decode(text + b"==")  # Takes either alphabet, with or without padding.
    except ValueError:
        return b""
