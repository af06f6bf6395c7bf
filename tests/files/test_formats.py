import io
import random

import pytest
from PIL import Image

from panelist import limits
from panelist.errors import UsageError
from panelist.files.formats import extract
from tests.files.samples import book, open_document, pdf, saved, word, word_of, workbook, zipped


@pytest.mark.parametrize("text", ["BMW sales rose.", "Files begin with %PDF-1.7, usually.", "PK is a key."])
def test_text_that_resembles_a_signature_is_text(text):
    assert extract("message.png", text.encode()).text == text


@pytest.mark.parametrize(
    "data",
    [
        'Name,Idea\nZoë,"Tea, late"\n'.encode(),
        "Name;Idea;;\r\nZoë;Tea, late;;\r\n;;;\r\n".encode("cp1252"),
        "sep=;\nName;Idea\nZoë;Tea, late".encode("utf-8-sig"),
        "Name\tIdea\r\nZoë\tTea, late\r\n".encode("utf-16"),
    ],
)
def test_a_table_is_the_same_from_any_spreadsheet(data):
    assert extract("IDEAS.CSV", data).text == 'Name,Idea\nZoë,"Tea, late"'


@pytest.mark.parametrize("text", ['Name,Idea\nAl,"Trams\nBo,Bikes', "Idea\nTrams; or buses\nBikes"])
def test_a_table_with_a_stray_quote_or_one_column_stays_as_typed(text):
    assert extract("a.csv", text.encode()).text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Jak udržet nové členy? Potřebujeme více nápadů.", "cp1250"),
        ("Yeni üyeleri nasıl tutarız?", "cp1254"),
    ],
)
def test_a_brief_in_a_national_encoding_reads_as_written(text, encoding):
    assert extract("a.txt", text.encode(encoding)).text == text


def test_a_photo_comes_upright_smaller_and_without_its_metadata():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "MARKER"})
    photo = saved(Image.new("RGB", (4000, 2000)).save, "JPEG", exif=exif, comment="MARKER")
    picture = extract("photo.txt", photo).picture
    assert picture.media_type == "image/jpeg"
    assert Image.open(io.BytesIO(picture.data)).size == (784, 1568)
    assert b"MARKER" not in picture.data


@pytest.mark.parametrize(
    ("mode", "colour", "kind", "seen"),
    [
        ("RGBA", (0, 0, 0, 0), "PNG", (255, 255, 255)),
        ("I;16", 32896, "PNG", (128, 128, 128)),
        ("CMYK", (0, 255, 255, 0), "TIFF", (255, 0, 0)),
        ("RGB", (255, 0, 0), "GIF", (255, 0, 0)),
        ("RGB", (255, 0, 0), "BMP", (255, 0, 0)),
    ],
)
def test_other_pictures_keep_their_looks(mode, colour, kind, seen):
    picture = extract("a", saved(Image.new(mode, (8, 8), colour).save, kind)).picture
    assert Image.open(io.BytesIO(picture.data)).getpixel((4, 4)) == seen


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b" \n", "no text"),
        (lambda: saved(Image.new("RGB", (50, 50)).save, "PDF"), "scanned PDF"),
        (lambda: pdf("One")[:200], "damaged PDF"),
        (lambda: word()[:2000], "damaged"),
        (lambda: word_of("<a"), "damaged Word"),
        (lambda: workbook("<row><c><f></c>"), "damaged Excel"),
        (lambda: open_document("", kind="spreadsheet"), "Save it as .xlsx"),
        (lambda: open_document("", more={"META-INF/manifest.xml": "<encryption-data/>"}), "protected"),
        (lambda: book("", more={"META-INF/encryption.xml": '<a URI="c.xhtml"/>'}), "protected"),
        (lambda: b"<html><script>draw()</script>", "no text"),
        (lambda: word_of("<w:sdt>" * 300 + "</w:sdt>" * 300), "too large"),
        (lambda: pdf(*[""] * 2001), "2,000 pages"),
        (lambda: zipped({"a": "text"}), "not a kind of file"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(100), "Office"),
        (lambda: b"\0\0\0\x18ftypheic", "HEIC"),
        (lambda: b"\x89PNG\r\n\x1a\nrest", "damaged"),
        (lambda: saved(Image.new("1", (6000, 6000)).save, "PNG"), "too many pixels"),
        (lambda: random.Random(1).randbytes(2000), "not text"),
        (lambda: b"a" * (limits.FILE_CHARACTERS + 1), "500,000 characters"),
    ],
)
def test_what_cannot_be_read_says_why(make, message):
    with pytest.raises(UsageError, match=f"^brief.*{message}"):
        extract("brief", make())


def test_a_document_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    with pytest.raises(UsageError, match="unpacks"):
        extract("a.docx", zipped({"word/document.xml": bytes(2**21)}))


@pytest.mark.parametrize(
    "make",
    [
        word,
        lambda: pdf("One"),
        lambda: book("One"),
        lambda: workbook(""),
        lambda: open_document(""),
        lambda: saved(Image.new("RGB", (9, 9)).save, "JPEG"),
    ],
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(make):
    chance, whole, refused = random.Random(0), make(), 0
    for _ in range(60):
        data = bytearray(whole)
        for _ in range(12):
            data[chance.randrange(8, len(data))] = chance.randrange(256)
        try:
            extract("a", bytes(data))
        except UsageError:
            refused += 1
    assert refused
