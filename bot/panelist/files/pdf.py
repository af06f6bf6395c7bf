"""A PDF's text, read by PDFium, with what was typed into its forms."""

import ctypes
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby

import pypdfium2 as pdfium
from pypdfium2 import raw

from panelist.errors import UsageError
from panelist.files.pdf_layout import UNKNOWN, Glyph, lay_out
from panelist.files.text import check_characters

_PAGES = 2_000
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_ENCODED_LIGATURES = ("لا", "لأ", "لإ", "لآ", "الله")
"""These are often a single code in a font's map, and PDFium then spells them out in the right order."""
_STAMP_LETTERS = 40
"""Scanners add their name or a page number. Pictures with no more words than this in all are a scan."""
_SCANNED_AREA = 0.05
"""A picture that covers less of the page is a logo."""
_MOST_UNKNOWN = 0.3
"""The share of a page's characters that may have no known meaning. Those of a formula often have none."""
_OCR = "Run text recognition (OCR) on it, or send its pages as pictures."


def read_pdf(name: str, data: bytes) -> str:
    pages: list[str] = []
    pictured, characters = True, 0
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            if len(document) > _PAGES:
                raise UsageError(f"{name} is over the limit of {_PAGES:,} pages. Send a part of it.")
            document.init_forms()
            for number in range(len(document)):
                text, has_picture = _read_page(name, document, number)
                pages.append(text)
                pictured, characters = pictured and has_picture, characters + len(text)
                check_characters(name, characters)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UsageError(f"{name} is protected. Save or print a copy with no password.") from None
        raise UsageError(f"{name} is a damaged PDF. Export it again.") from error
    if _is_garbled("".join(pages)):
        raise UsageError(
            f"{name} cannot be read: its fonts do not say which letters they draw (no Unicode map). "
            f"Send the file that it was made from. Or: {_OCR}"
        )
    worded = {re.sub(r"[\W\d]", "", page) for page in pages}
    if not any(pages) or (pictured and sum(map(len, worded)) <= _STAMP_LETTERS):
        raise UsageError(f"{name} has no text: it looks like a scanned PDF. {_OCR}")
    return "\n\n".join(_marked(page, number) for number, page in enumerate(pages, 1))


def _is_garbled(text: str) -> bool:
    return text.count(UNKNOWN) > _MOST_UNKNOWN * len("".join(text.split()))


def _marked(text: str, number: int) -> str:
    if _is_garbled(text):
        return f"[Page {number} cannot be read: its font has no Unicode map.]"
    return text or f"[Page {number} has no text. It may be scanned.]"


def _read_page(name: str, document: pdfium.PdfDocument, number: int) -> tuple[str, bool]:
    """Its text, and whether it may be a scan."""
    with closing(document[number]) as page, closing(page.get_textpage()) as text:
        check_characters(name, text.count_chars())
        pictures = [picture.get_bounds() for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
        pictured = sum(map(_area, pictures)) > _SCANNED_AREA * _area(page.get_bbox())
        glyphs = list(_in_order(_glyphs(text, page.get_bbox(), bool(pictures))))
        answers = list(_answers(document, page)) if document.formenv else []
    return lay_out(glyphs, answers).translate(_LIGATURES).strip(), pictured


def _area(edges: tuple[float, ...]) -> float:
    return (edges[2] - edges[0]) * (edges[3] - edges[1])


def _glyphs(text: pdfium.PdfTextPage, edges: tuple[float, ...], pictured: bool) -> Iterator[Glyph]:
    """In reading order. Invisible text is kept only over a picture, where it is a scan's recognised text."""
    box, matrix, x, y = raw.FS_RECTF(), raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(text, index)
        character = chr(code) if 0 < code <= 0x10FFFF else UNKNOWN
        if raw.FPDFText_IsHyphen(text, index):
            character = "-\n"
        elif raw.FPDFText_HasUnicodeMapError(text, index) and not _is_as_coded(text, index, code):
            character = UNKNOWN
        if character.isspace():
            yield Glyph(character)
            continue
        raw.FPDFText_GetLooseCharBox(text, index, box)
        if box.right < edges[0] or box.top < edges[1] or box.left > edges[2] or box.bottom > edges[3]:
            continue
        mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text, index))
        if (invisible := mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE) and not pictured:
            continue
        raw.FPDFText_GetMatrix(text, index, matrix)
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        is_level = matrix.a > 0 and abs(matrix.b) < matrix.a / 100
        is_measured = is_level and not invisible and not _runs_leftwards(character)
        size = abs(raw.FPDFText_GetFontSize(text, index) * matrix.d) if is_measured else 0
        yield Glyph(character, box.left, box.right, y.value, size)


def _runs_leftwards(text: str) -> bool:
    return any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)


def _in_order(glyphs: Iterable[Glyph]) -> Iterator[Glyph]:
    """PDFium turns Arabic round letter by letter, even within a ligature, whose letters were in order already."""
    for _, alike in groupby(glyphs, key=lambda glyph: (glyph.left, glyph.right, glyph.baseline)):
        letters = list(alike)
        text = "".join(letter.text for letter in letters)
        is_turned = len(letters) > 1 and _runs_leftwards(text) and text not in _ENCODED_LIGATURES
        yield from reversed(letters) if is_turned else letters


def _is_as_coded(text: pdfium.PdfTextPage, index: int, code: int) -> bool:
    """TeX's bitmap fonts have no map, and no name either, but keep letters where ASCII has them."""
    return 32 <= code < 127 and raw.FPDFText_GetFontInfo(text, index, None, 0, None) <= 1


def _answers(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[Glyph]:
    """Each filled field of a form, with its place. A field's text is not part of the page's."""
    form, box = document.formenv, raw.FS_RECTF()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        field = raw.FPDFPage_GetAnnot(page, index)
        kind, value = raw.FPDFAnnot_GetFormFieldType(form, field), ""
        if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
            value = "x" if raw.FPDFAnnot_IsChecked(form, field) else " "
        elif kind in (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
            size = raw.FPDFAnnot_GetFormFieldValue(form, field, None, 0)
            buffer = (raw.FPDF_WCHAR * (size // 2))()
            raw.FPDFAnnot_GetFormFieldValue(form, field, buffer, size)
            value = " ".join(bytes(buffer)[:-2].decode("utf-16-le", "replace").split())
        hidden = raw.FPDFAnnot_GetFlags(field) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW)
        raw.FPDFAnnot_GetRect(field, box)
        raw.FPDFPage_CloseAnnot(field)
        if value and not hidden:
            yield Glyph(f"[{value}]", box.left, box.right, max(box.bottom + 3, box.top - 14))
