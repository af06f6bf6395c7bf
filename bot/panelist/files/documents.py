"""Briefs, entries and knowledge, from the files that people bring. Content decides the kind, not the name."""

import csv
import io
import re
import time
import unicodedata
from collections import Counter
from dataclasses import dataclass

from panelist import limits
from panelist.errors import UsageError
from panelist.files.text import check_size, decode, strip_code_fence
from panelist.models import Picture
from panelist.turns import plain

_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*|....ftypavi[fs]", re.DOTALL
)
_UNREADABLE = {
    rb"\xd0\xcf\x11\xe0": "is an old or password-protected Office file. Save it as .docx, PDF or CSV.",
    rb"\{\\rtf": "is Rich Text. Save it as .docx, PDF or plain text.",
    rb"(?s)....ftyp(hei|hev|mif1)": "is a HEIC picture. Save it as JPEG or PNG.",
}
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SOFT_HYPHEN = re.compile("\xad(\n(?=.))?")
_PAGES = 2_000
_PAGE_BYTES = 8 * 2**20
_PDF_SECONDS = 120
"""pypdf cannot be interrupted within a page, so both a page's size and the whole time are bounded."""
_STAMP_LETTERS = 40
"""Scanners add their name or a page number. Pictures with no more words than this in all are a scan."""


@dataclass(frozen=True)
class Document:
    """Text, or a picture with no text."""

    text: str
    picture: Picture | None = None


def read_document(name: str, data: bytes) -> Document:
    """Raises `UsageError`. A large file takes seconds, so call this off the event loop."""
    check_size(name, data)
    if _PICTURE.match(data):
        from panelist.files.pictures import read_picture

        return Document("", read_picture(name, data))
    lines = plain(_SOFT_HYPHEN.sub("", _text(name, data))).replace("\xa0", " ").split("\n")
    text = unicodedata.normalize("NFC", "\n".join(line.rstrip() for line in lines))
    if not text:
        raise UsageError(f"{name} has no text in it.")
    _check_length(name, len(text))
    return Document(text)


def _check_length(name: str, characters: int) -> None:
    if characters > limits.FILE_CHARACTERS:
        raise UsageError(
            f"{name} is over the limit of {limits.FILE_CHARACTERS:,} characters. Send a part of it."
        )


def _text(name: str, data: bytes) -> str:
    for signature, advice in _UNREADABLE.items():
        if re.match(signature, data):
            raise UsageError(f"{name} {advice}")
    named_pdf = name.lower().endswith(".pdf")
    if data[:1024].lstrip().startswith(b"%PDF-") or (named_pdf and b"%PDF-" in data[:1024]):
        return _pdf(name, data)
    if data.startswith(b"PK\x03\x04"):
        return _zipped(name, data)
    text = decode(name, data)
    _check_length(name, len(text))
    return _table(strip_code_fence(text)) if name.lower().endswith((".csv", ".tsv")) else text


def _zipped(name: str, data: bytes) -> str:
    from panelist.files.archives import open_zip
    from panelist.files.word import main_part, read_word

    with open_zip(name, data) as archive:
        if main_part(archive):
            return read_word(name, archive)
        if "xl/workbook.xml" in archive.namelist():
            raise UsageError(f"{name} is an Excel workbook. Save the sheet as CSV.")
    raise UsageError(
        f"{name} is not a kind of file that can be read. Send text, PDF, .docx, CSV or a picture."
    )


def _pdf(name: str, data: bytes) -> str:
    from pypdf import PdfReader
    from pypdf.errors import FileNotDecryptedError, LimitReachedError

    pages: list[str] = []
    pictured = True
    deadline = time.monotonic() + _PDF_SECONDS
    try:
        reader = PdfReader(io.BytesIO(data))
        if len(reader.pages) > _PAGES:
            raise UsageError(f"{name} is over the limit of {_PAGES:,} pages. Send a part of it.")
        characters = unpacked = 0
        for page in reader.pages:
            contents = page.get_contents()
            drawn = contents.get_data() if contents is not None else b""
            unpacked += len(drawn)
            if unpacked > limits.UNPACKED_BYTES or len(drawn) > _PAGE_BYTES or time.monotonic() > deadline:
                raise LimitReachedError
            pages.append(page.extract_text().translate(_LIGATURES).strip())
            pictured = pictured and bool(re.search(rb"\sDo\b", drawn))
            characters += len(pages[-1])
            _check_length(name, characters)
    except UsageError:
        raise
    except FileNotDecryptedError:
        raise UsageError(f"{name} is protected. Save or print a copy with no password.") from None
    except LimitReachedError:
        raise UsageError(f"{name} is too large or intricate to read. Send a part of it.") from None
    except Exception as error:  # pypdf raises whatever a broken file leads it to.
        raise UsageError(f"{name} is a damaged PDF. Export it again.") from error
    worded = {re.sub(r"[\W\d]", "", page) for page in pages}
    if not any(pages) or (pictured and sum(map(len, worded)) <= _STAMP_LETTERS):
        raise UsageError(
            f"{name} has no text: it looks like a scanned PDF. Run text recognition (OCR) on it, "
            "or send its pages as pictures."
        )
    return "\n\n".join(
        page or f"[Page {n} has no text. It may be scanned.]" for n, page in enumerate(pages, 1)
    )


def _table(text: str) -> str:
    """The same comma-separated text, whichever way a spreadsheet wrote it. No cell is reinterpreted."""
    delimiters = "\t;,|"
    if hint := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):
        delimiters, text = hint[1], text[hint.end() :]
    readings = [rows for delimiter in delimiters if (rows := _rows(text, delimiter))]
    rows = max(readings, key=_commonest_width, default=[])
    if _commonest_width(rows)[0] * 2 <= len(rows):  # One column, in which a semicolon is only punctuation.
        return text
    written = io.StringIO()
    for row in rows:
        while not row[-1]:
            row.pop()
    csv.writer(written, lineterminator="\n").writerows(rows)
    return written.getvalue()


def _rows(text: str, delimiter: str) -> list[list[str]]:
    try:
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        return [cells for row in rows if any(cells := [cell.strip() for cell in row])]
    except (csv.Error, ValueError):
        return []


def _commonest_width(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
