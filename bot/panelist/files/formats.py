"""Which reader a file goes to. Content decides, and the name only tells one kind of text from another.

All of this runs in the calling process, with no limit on time or memory. The bot uses `documents.py`.
"""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from panelist.errors import UsageError
from panelist.files.delimited import comma_separated
from panelist.files.text import check_characters, decode, strip_code_fence
from panelist.models import Picture
from panelist.turns import plain

Format = Literal["picture", "pdf", "office", "html", "text"]

_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*|....ftypavi[fs]", re.DOTALL
)
_WEB_PAGE = re.compile(rb"(?is)(\xef\xbb\xbf)?(\s|<\?xml[^>]*>|<!--.*?-->)*+<(!doctype\s+)?html[\s>]")
_RICH_TEXT = re.compile(rb"(\xef\xbb\xbf)?\s*\{\\rtf")
_UNREADABLE = {
    # anydoc reads these, but with their hidden text.
    rb"\xd0\xcf\x11\xe0": "is an old or password-protected Office file. Save it as .docx, .xlsx, .pptx or PDF.",
    rb"(?s)....ftyp(hei|hev|mif1)": "is a HEIC picture. Save it as JPEG or PNG.",
}
_SOFT_HYPHEN = re.compile("\xad(\n(?=.))?")


@dataclass(frozen=True)
class Document:
    """Text, or a picture with no text."""

    text: str
    picture: Picture | None = None
    title: str = ""


def format_of(name: str, data: bytes) -> Format:
    name, start = name.lower(), data[:1024]
    if _PICTURE.match(start):
        return "picture"
    if start.lstrip().startswith(b"%PDF-") or (name.endswith(".pdf") and b"%PDF-" in start):
        return "pdf"
    if start.startswith(b"PK\x03\x04") or _RICH_TEXT.match(start):
        return "office"
    if name.endswith((".html", ".htm", ".xhtml")) or (_WEB_PAGE.match(start) and not name.endswith(".txt")):
        return "html"
    return "text"


def extract(name: str, data: bytes, served_as: str | None = None) -> Document:
    """Raises `UsageError`. `served_as` is set for what was fetched: the server's charset, which may be empty."""
    title = ""
    for signature, advice in _UNREADABLE.items():
        if re.match(signature, data):
            raise UsageError(f"{name} {advice}")
    match kind := format_of(name, data):
        case "picture":
            from panelist.files.pictures import read_picture

            return Document("", read_picture(name, data))
        case "pdf":
            from panelist.files.pdf import read_pdf

            text = read_pdf(name, data)
        case "office":
            from panelist.files.office import read_office

            text = read_office(name, data)
        case "html" if served_as is not None:
            from panelist.files.web_page import read_page

            title, text = read_page(name, data, served_as)
        case "html":
            from panelist.files.office import read_html

            text = read_html(name, decode(name, data))
        case "text":
            text = decode(name, data)
    check_characters(name, len(text))  # Before the tidying, which takes many times the text's size.
    if kind == "text" and name.lower().endswith((".csv", ".tsv")):
        text = comma_separated(strip_code_fence(text))
    lines = plain(_SOFT_HYPHEN.sub("", text)).replace("\xa0", " ").split("\n")
    if not (text := unicodedata.normalize("NFC", "\n".join(line.rstrip() for line in lines))):
        raise UsageError(f"{name} has no text in it.")
    return Document(text, title=title)
