import base64
import io

import pytest
from pypdf import PdfWriter

from panelist.errors import UsageError
from panelist.files.formats import extract
from tests.files.samples import at, drawn, pdf, saved, stream

SCAN = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q "
LOGO = SCAN.replace("600 0 0 800", "40 0 0 40")


def read(*pages, **rest):
    return extract("a.pdf", drawn(*pages, **rest)).text


def locked(password):
    writer = PdfWriter(io.BytesIO(pdf("One")))
    writer.encrypt(password, "owner", algorithm="AES-256")
    return saved(writer.write)


def test_a_pdf_is_known_by_its_content_and_keeps_its_author_to_itself():
    assert extract("notes.txt", pdf("One", "Two")).text == "One\n\nTwo"


def test_a_pdf_that_only_forbids_editing_is_read_and_one_with_a_password_is_not():
    assert extract("a.pdf", locked("")).text == "One"
    with pytest.raises(UsageError, match="protected"):
        extract("a.pdf", locked("secret"))


def test_a_page_with_no_text_is_not_skipped_in_silence():
    assert "Page 2 has no text" in extract("a.pdf", pdf("One", "")).text


def test_a_scan_is_known_despite_the_scanners_stamp_and_a_logo_makes_no_scan():
    with pytest.raises(UsageError, match="scanned PDF"):
        read(*(SCAN + at(20, 20, f"Scanned with an app, {n}") for n in (1, 2)))
    assert read(LOGO + at(60, 20, "Open late")) == "Open late"


def test_unseen_text_is_left_out_unless_it_was_recognised_in_a_scan():
    unseen = "The reading room stays open until ten on weekdays, and until six on Sundays."
    assert read(at(20, 700, "Shown") + at(900, 600, "MARKER") + "3 Tr " + at(20, 500, unseen)) == "Shown"
    assert read(SCAN + "3 Tr " + at(20, 500, unseen)) == unseen


def test_a_filled_form_has_its_answers_beside_their_questions():
    fields = [
        "/FT/Tx/T(a)/V(A skylight)/Rect[120 695 300 715]",
        "/FT/Btn/T(b)/V/Yes/AS/Yes/AP<</N<</Yes 9 0 R>>>>/Rect[30 648 42 660]",
        "/FT/Tx/T(c)/V(It is dark)/Rect[50 500 300 585]",
        "/FT/Tx/T(d)/V(MARKER)/F 2/Rect[50 400 300 420]",
    ]
    more = [*(f"<</Type/Annot/Subtype/Widget{field}>>" for field in fields), stream(b"")]
    listed = "[5 0 R 6 0 R 7 0 R 8 0 R]"
    page = at(50, 700, "Purpose:") + at(50, 650, "Urgent") + at(50, 600, "Why?") + at(50, 450, "Thanks")
    text = read(page, more=more, page=f"/Annots{listed}", catalog=f"/AcroForm<</Fields{listed}>>")
    assert text == "Purpose: [A skylight]\n[x] Urgent\nWhy?\n[It is dark]\nThanks"


def test_a_compact_font_with_its_own_encoding_keeps_its_signs():
    # A CFF font of four squares, whose code 1 is named "less" and 2 "multiply".
    font = base64.b64decode(
        "AQAEAQABAQEGU2lnbnMAAQEBC6wPtRCL9w4SuxEAAAAAAAAdAKgAXABeAQIBAWYBAAUBAQ4bKDVC+Ii97xX4JPgk/CQGDviIve8V"
        "+CT4JPwkBg74iL3vFfgk+CT8JAYO+Ii97xX4JPgk/CQGDviIve8V+CT4JPwkBg4="
    )
    more = [
        "<</Type/Font/Subtype/Type1/BaseFont/Signs/FontDescriptor 6 0 R>>",
        "<</Type/FontDescriptor/FontName/Signs/Flags 4/FontFile3 7 0 R>>",
        stream(font, "/Subtype/Type1C"),
    ]
    page = r"BT 50 700 Td /F 12 Tf (It is 3) Tj /G 12 Tf (\002) Tj /F 12 Tf (4 metres.) Tj ET"
    assert read(page, more=more, fonts="/G 5 0 R") == "It is 3×4 metres."


def test_a_font_with_no_unicode_map_is_refused_or_its_page_is_marked():
    more = [
        "<</Type/Font/Subtype/Type0/BaseFont/ArialMT/Encoding/Identity-H/DescendantFonts[6 0 R]>>",
        "<</Type/Font/Subtype/CIDFontType2/BaseFont/ArialMT/CIDToGIDMap/Identity"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>",
    ]
    page = "BT /G 12 Tf 50 700 Td <0037004b004800550052> Tj ET"
    with pytest.raises(UsageError, match="no Unicode map"):
        read(page, more=more, fonts="/G 5 0 R")
    text = read(at(50, 700, "The reading room is open."), page, more=more, fonts="/G 5 0 R")
    assert text == "The reading room is open.\n\n[Page 2 cannot be read: its font has no Unicode map.]"


def test_a_bitmap_font_from_tex_is_read_by_its_codes():
    more = [
        "<</Type/Font/Subtype/Type3/FontBBox[0 0 1 1]/FontMatrix[1 0 0 1 0 0]/FirstChar 104/LastChar 105"
        "/Widths[1 1]/Encoding<</Differences[104/a104/a105]>>/CharProcs<</a104 6 0 R/a105 6 0 R>>>>",
        stream(b"1 0 0 0 1 1 d1 0 0 1 1 re f"),
    ]
    assert read("BT /G 12 Tf 50 700 Td (hi) Tj ET", more=more, fonts="/G 5 0 R") == "hi"


def test_an_arabic_ligature_keeps_the_order_of_its_letters():
    letters = "3 beginbfchar <61> <0645> <62> <06440627> <63> <0633> endbfchar"
    more = ["<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 6 0 R>>", stream(letters.encode())]
    assert read("BT /G 12 Tf 50 700 Td (abc) Tj ET", more=more, fonts="/G 5 0 R") == "سلام"


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (at(50, 700, "10") + at(63.4, 705, "6", 8) + at(71, 700, "seats"), "10⁶ seats"),
        (at(50, 700, "H") + at(58.7, 698, "2", 8) + at(63.2, 700, "O"), "H₂O"),
        (at(50, 700, "3") + at(57, 705, "1", 7) + at(57, 696, "2", 7), "3¹₂"),
        (at(50, 707, "1") + at(50, 695, "2"), "1\n2"),
        (at(50, 700, "1.") + at(80, 700, "Lock") + at(50, 686, "2.") + at(80, 686, "Go"), "1. Lock\n2. Go"),
    ],
)
def test_digits_that_stand_apart_do_not_run_together(page, text):
    assert read(page) == text


def test_a_figure_stays_in_its_column_or_the_doubt_is_marked():
    rows = [
        {50: "Item", 150: "Count", 250: "Cost"},
        {50: "Tea", 250: "12"},
        {150: "7"},
        {50: "Cake", 210: "9"},
    ]
    page = "".join(at(x, 700 - 15 * n, text) for n, row in enumerate(rows) for x, text in row.items())
    assert read(page) == "Item | Count | Cost\nTea |  | 12\n| 7 |\nCake | 9 [columns unclear]"
