import io
import random
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from PIL import Image
from pypdf import PdfReader, PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from panelist import limits
from panelist.errors import UsageError
from panelist.files.documents import read_document

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def saved(save, *args, **kwargs):
    save(file := io.BytesIO(), *args, **kwargs)
    return file.getvalue()


def pdf(*pages, password=None):
    writer = PdfWriter()
    writer.add_metadata({"/Author": "MARKER"})
    names = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in names.items()})
    for text in pages:
        page = writer.add_blank_page(300, 300)
        page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
        stream = DecodedStreamObject()
        stream.set_data(f"BT /F 12 Tf 20 200 Td ({text}) Tj ET".encode())
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    return saved(writer.write)


def word():
    document = docx.Document()
    document.core_properties.author = "MARKER"
    document.sections[0].header.paragraphs[0].text = "MARKER"
    document.add_heading("Plan", 2)
    paragraph = document.add_paragraph("Open ")
    document.add_comment(paragraph.runs, "MARKER", author="MARKER")
    for change in (
        f'<w:del {W} w:author="MARKER"><w:r><w:delText>never</w:delText></w:r></w:del>',
        f'<w:ins {W} w:author="MARKER"><w:r><w:t>on Sundays</w:t></w:r></w:ins>',
    ):
        paragraph._p.append(parse_xml(change))
    paragraph.add_run("MARKER").font.hidden = True
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["Café", "12"], strict=True):
        cell.text = text
    document.add_paragraph("Last", "List Bullet")
    return saved(document.save)


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def test_a_word_document_reads_in_order_with_changes_accepted_and_no_author():
    assert read_document("upload", word()).text == "## Plan\n\nOpen on Sundays\n\nCafé | 12\n\n- Last"


def manuscript(*paragraphs):
    document = docx.Document()
    document.styles.add_style("Aside", 1).font.hidden = True
    for xml in paragraphs:
        document.add_paragraph()._p.extend(parse_xml(f"<w:p {W}>{xml}</w:p>"))
    return saved(document.save)


def run(text, looks=""):
    return f"<w:r><w:rPr>{looks}</w:rPr><w:t>{text}</w:t></w:r>"


def styled(style):
    return f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>'


@pytest.mark.parametrize(
    ("paragraphs", "text"),
    [
        (['<w:pPr><w:framePr w:dropCap="drop"/></w:pPr>' + run("O"), run("nce")], "Once"),
        (["<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>" + run("It "), run("ran.")], "It ran."),
        ([run("Dusk."), "", "", run("Dawn.")], "Dusk.\n\n\nDawn."),
        (
            [run("Not ", "<w:i/>") + run("again ", '<w:rStyle w:val="Emphasis"/>') + run("no")],
            "*Not again* no",
        ),
        ([run("sad", "<w:strike/>") + run(" calm", '<w:vanish w:val="off"/>')], "~~sad~~ calm"),
        ([run("10") + run("2", '<w:vertAlign w:val="superscript"/>') + run(" un\xadits")], "10² units"),
        ([styled("ListNumber") + run("Lock"), styled("ListNumber") + run("Go")], "1. Lock\n\n2. Go"),
        ([run("Kept"), styled("Aside") + run("MARKER")], "Kept"),
        (
            [f"<w:r><w:ruby><w:rt>{run('やま')}</w:rt><w:rubyBase>{run('山')}</w:rubyBase></w:ruby></w:r>"],
            "山",
        ),
        (
            [f"{run('A')}<w:r><w:pict><w:txbxContent><w:p>{run('Box')}</w:p></w:txbxContent></w:pict></w:r>"],
            "A\nBox",
        ),
    ],
)
def test_a_manuscript_reads_as_its_writer_sees_it(paragraphs, text):
    assert read_document("story.docx", manuscript(*paragraphs)).text == text


def test_a_scan_is_known_despite_the_scanners_stamp():
    stamped = PdfWriter(io.BytesIO(pdf("Scanned with an app, 1", "Scanned with an app, 2")))
    for page in stamped.pages:
        page.merge_page(PdfReader(io.BytesIO(saved(Image.new("RGB", (50, 50)).save, "PDF"))).pages[0])
    with pytest.raises(UsageError, match="scanned PDF"):
        read_document("a.pdf", saved(stamped.write))


def test_a_pdf_is_known_by_its_content_and_keeps_its_author_to_itself():
    assert read_document("notes.txt", pdf("One", "Two")).text == "One\n\nTwo"


def test_a_pdf_that_only_forbids_editing_is_read():
    assert read_document("a.pdf", pdf("One", password="")).text == "One"


def test_a_page_with_no_text_is_not_skipped_in_silence():
    assert "Page 2 has no text" in read_document("a.pdf", pdf("One", "")).text


@pytest.mark.parametrize("text", ["BMW sales rose.", "Files begin with %PDF-1.7, usually.", "PK is a key."])
def test_text_that_resembles_a_signature_is_text(text):
    assert read_document("message.png", text.encode()).text == text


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
    assert read_document("IDEAS.CSV", data).text == 'Name,Idea\nZoë,"Tea, late"'


@pytest.mark.parametrize("text", ['Name,Idea\nAl,"Trams\nBo,Bikes', "Idea\nTrams; or buses\nBikes"])
def test_a_table_with_a_stray_quote_or_one_column_stays_as_typed(text):
    assert read_document("a.csv", text.encode()).text == text


def test_a_photo_comes_upright_smaller_and_without_its_metadata():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "MARKER"})
    photo = saved(Image.new("RGB", (4000, 2000)).save, "JPEG", exif=exif, comment="MARKER")
    picture = read_document("photo.txt", photo).picture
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
    picture = read_document("a", saved(Image.new(mode, (8, 8), colour).save, kind)).picture
    assert Image.open(io.BytesIO(picture.data)).getpixel((4, 4)) == seen


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b" \n", "no text"),
        (lambda: saved(Image.new("RGB", (50, 50)).save, "PDF"), "scanned PDF"),
        (lambda: pdf("One", password="secret"), "protected"),
        (lambda: pdf("One")[:200], "damaged PDF"),
        (lambda: word()[:2000], "damaged"),
        (lambda: zipped(**{"word/document.xml": "<a"}), "damaged Word"),
        (lambda: zipped(**{"xl/workbook.xml": ""}), "Excel.*CSV"),
        (lambda: zipped(**{"word/document.xml": "<a/>" * 2_000_001}), "too large"),
        (lambda: pdf("x" * 9 * 2**20), "too large"),
        (lambda: zipped(a="text"), "not a kind of file"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(100), "Office"),
        (lambda: rb"{\rtf1 hello}", "Rich Text"),
        (lambda: b"\0\0\0\x18ftypheic", "HEIC"),
        (lambda: b"\x89PNG\r\n\x1a\nrest", "damaged"),
        (lambda: saved(Image.new("1", (6000, 6000)).save, "PNG"), "too many pixels"),
        (lambda: random.Random(1).randbytes(2000), "not text"),
        (lambda: b"a" * (limits.FILE_BYTES + 1), "20 MB"),
        (lambda: b"a" * (limits.FILE_CHARACTERS + 1), "500,000 characters"),
    ],
)
def test_what_cannot_be_read_says_why(make, message):
    with pytest.raises(UsageError, match=f"^brief.*{message}"):
        read_document("brief", make())


def test_a_document_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    with pytest.raises(UsageError, match="unpacks"):
        read_document("a.docx", zipped(**{"word/document.xml": bytes(2**21)}))


@pytest.mark.parametrize(
    "make", [word, lambda: pdf("One"), lambda: saved(Image.new("RGB", (9, 9)).save, "JPEG")]
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(make):
    chance, whole, refused = random.Random(0), make(), 0
    for _ in range(60):
        data = bytearray(whole)
        for _ in range(12):
            data[chance.randrange(8, len(data))] = chance.randrange(256)
        try:
            read_document("a", bytes(data))
        except UsageError:
            refused += 1
    assert refused
