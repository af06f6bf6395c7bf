import docx
import pytest
from docx.oxml import parse_xml
from PIL import Image

from panelist.errors import UsageError
from panelist.files.formats import extract
from tests.files.samples import W, book, deck, open_document, saved, shape, word, word_of, workbook


def test_a_word_document_reads_in_order_with_changes_accepted_and_no_author():
    assert extract("upload", word()).text == "## Plan\n\nOpen on Sundays\n\nCafé | 12\n\n- Last"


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
        ([run("2") + run("1.5", '<w:vertAlign w:val="superscript"/>')], "2^(1.5)"),
        ([run("1") + run("st", '<w:vertAlign w:val="superscript"/>')], "1st"),
        ([run("9") + "<w:r><w:noBreakHyphen/><w:t>5</w:t><w:tab/><w:sym/></w:r>"], "9-5\t[symbol]"),
        ([run("1. *Not* a_list [sic] &lt;b&gt;")], "1. *Not* a_list [sic] <b>"),
        ([run("Kept"), styled("Aside") + run("MARKER")], "Kept"),
        (
            [f"<w:r><w:ruby><w:rt>{run('やま')}</w:rt><w:rubyBase>{run('山')}</w:rubyBase></w:ruby></w:r>"],
            "山",
        ),
        (
            [f"{run('A')}<w:r><w:pict><w:txbxContent><w:p>{run('Box')}</w:p></w:txbxContent></w:pict></w:r>"],
            "A\n\nBox",
        ),
    ],
)
def test_a_manuscript_reads_as_its_writer_sees_it(paragraphs, text):
    assert extract("story.docx", manuscript(*paragraphs)).text == text


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{run(text)}</w:p>"


def test_a_merged_cell_leaves_figures_in_their_columns():
    rows = [[("Item", 1), ("Count", 1), ("Cost", 1)], [("Total", 2), ("900", 1)]]
    cell = '<w:tc><w:tcPr><w:gridSpan w:val="{}"/></w:tcPr>{}</w:tc>'
    table = "".join(f"<w:tr>{''.join(cell.format(n, paragraph(t)) for t, n in row)}</w:tr>" for row in rows)
    assert extract("a", word_of(f"<w:tbl>{table}</w:tbl>")).text == "Item | Count | Cost\nTotal |  | 900"


@pytest.mark.parametrize("by_style", [False, True])
def test_clauses_keep_their_numbers(by_style):
    kinds = [("decimal", "%1"), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("upperRoman", "%4.")]
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for n, (kind, text) in enumerate(kinds)
    )
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    level = '<w:numPr><w:ilvl w:val="{}"/><w:numId w:val="1"/></w:numPr>'
    styles = "".join(
        f'<w:style w:styleId="L{n}"><w:pPr>{level.format(n)}</w:pPr></w:style>' for n in range(4)
    )
    setting = '<w:pStyle w:val="L{}"/>' if by_style else level
    body = "".join(paragraph("x", setting.format(n)) for n in (0, 1, 2, 3, 3, 3, 3, 2, 1))
    text = extract("a", word_of(body, numbering=numbering, styles=styles)).text
    assert text.split()[::2] == ["1", "1.1", "(a)", "I.", "II.", "III.", "IV.", "(b)", "1.2"]


def test_text_hidden_by_an_inherited_style_goes_with_its_footnote():
    styles = '<w:style w:styleId="A"><w:rPr><w:vanish/></w:rPr></w:style>'
    styles += '<w:style w:styleId="B"><w:basedOn w:val="A"/></w:style>'
    cite = '<w:r><w:footnoteReference w:id="{}"/></w:r>'
    body = f"<w:p>{run('Open')}{cite.format(1)}</w:p><w:p>{styled('B')}{run('MARKER')}{cite.format(2)}</w:p>"
    notes = "".join(
        f'<w:footnote w:id="{n}">{paragraph(t)}</w:footnote>' for n, t in ((1, "Late"), (2, "MARKER"))
    )
    assert extract("a", word_of(body, styles=styles, footnotes=notes)).text == "Open[^1]\n\n[^1]: Late"


def test_a_picture_is_marked_without_the_path_that_it_came_from(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "MARKER.png")
    document = docx.Document()
    document.add_picture(str(tmp_path / "MARKER.png"))._inline.docPr.set("descr", "C:/Users/MARKER/a.png")
    with pytest.raises(UsageError, match="no text"):
        extract("a", saved(document.save))
    document.add_paragraph("Our hall")
    assert extract("a", saved(document.save)).text == "[picture]\n\nOur hall"


def test_a_workbook_reads_as_it_is_shown():
    metres = '<r><t>m</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r>'
    rows = (
        f'<row r="1"><c r="A1" t="inlineStr"><is>{metres}</is></c><c r="B1" s="1"><v>0.15</v></c>'
        '<c r="C1" s="2"><v>46096</v></c></row>'
        '<row r="2" hidden="1"><c r="A2" t="inlineStr"><is><t>MARKER</t></is></c></row>'
        '<row r="3"><c r="A3"><f>1+1</f><v>2</v></c><c r="C3"><f>SUM(A3:B3)</f><v/></c></row>'
    )
    assert extract("a", workbook(rows)).text == "m² | 15% | 2026-03-15\n2 |  | =SUM(A3:B3)"


def test_a_deck_has_its_notes_and_nothing_that_is_hidden():
    marker = "<a:r><a:t>MARKER</a:t></a:r>"
    title = shape("<a:r><a:t>Plan</a:t></a:r>", role="title")
    figure = shape('<a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>6</a:t></a:r>')
    data = deck(
        ("", title + figure + shape(marker, 'hidden="1"'), "Pause"), ('show="0"', shape(marker), "MARKER")
    )
    assert extract("a", data).text == "## Plan\n\n10⁶\n\n> Speaker notes: Pause"


def test_an_open_document_reads_as_its_writer_sees_it():
    style = '<style:style style:name="{}" style:family="text"><style:text-properties {}/></style:style>'
    styles = style.format("Up", 'style:text-position="super 58%"') + style.format(
        "Gone", 'text:display="none"'
    )
    body = (
        '<text:h text:outline-level="1">Plan</text:h><text:p>10<text:span text:style-name="Up">2</text:span> '
        '<text:span text:style-name="Gone">MARKER</text:span>seats'
        "<office:annotation><text:p>MARKER</text:p></office:annotation>.</text:p>"
        '<text:section text:display="none"><text:p>MARKER</text:p></text:section>'
    )
    assert extract("a", open_document(body, styles)).text == "# Plan\n\n10² seats."


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (rb"{\info{\author MARKER}}{\header MARKER}Caf\'e9 {\i now}", "Café *now*"),
        (rb"Open {\v MARKER\'e9\u1078?{\b MARKER}}late\v MARKER\v0 r", "Open later"),
        (rb"Open{\deleted MARKER} \v MARKER\plain late", "Open late"),
        (rb"Open{\v{\footnote\plain MARKER}}", "Open"),
        (rb"10{\super 2} of H\sub 2\nosupersub O", "10² of H₂O"),
        (rb"{\stylesheet{\s1\v Aside;}}Open \{late\}", "Open {late}"),
    ],
)
def test_rich_text_reads_as_its_writer_sees_it(source, text):
    assert extract("a", rb"{\rtf1\ansi\ansicpg1252 " + source + b"}").text == text


def test_rich_text_is_known_behind_a_byte_order_mark():
    assert extract("a", "\n{\\rtf1 Open}".encode("utf-8-sig")).text == "Open"


CSS = ".gone { display: none } span.up { vertical-align: super }"
PAGE = (
    '<h1 id="top">Plan</h1><!-- MARKER --><script>MARKER</script><p hidden="">MARKER</p><p class="gone">MARKER</p>'
    '<p>10<span class="up">2</span> of H<sub>2</sub>O<b style="visibility: hidden">MARKER</b>, '
    '<a href="file:///MARKER">here</a></p>'
    '<table><tr><th>Item</th><th>Count</th><th>Cost</th></tr><tr><td colspan="2">Café</td><td>9</td></tr></table>'
)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a", book(PAGE, CSS)),
        ("a", f'<!DOCTYPE html><meta name="author" content="MARKER"><style>{CSS}</style>{PAGE}'.encode()),
        ("a.HTM", f'<style>{CSS}</style>{PAGE}<o:p @click="x"><p>'.encode("utf-16")),
    ],
    ids=["book", "page", "fragment"],
)
def test_a_book_or_a_web_page_reads_as_a_browser_shows_it(name, data):
    assert extract(name, data).text == "# Plan\n\n10² of H₂O, here\n\nItem | Count | Cost\nCafé |  | 9"


def test_the_source_of_a_page_can_be_sent_as_text():
    assert extract("page.html.txt", b"<html><p>Hi</p></html>").text == "<html><p>Hi</p></html>"


@pytest.mark.parametrize(
    "source",
    [
        "<!doctype html><title>Notes</title><main><p>Tea</p><p hidden>MARKER</p></main><p>Milk",
        "<html><body><p>Tea</p></body><p hidden>MARKER</p></html><p>Milk</p>",
    ],
)
def test_a_web_page_loses_nothing_that_is_outside_its_body_tags(source):
    assert extract("notes.html", source.encode()).text == "Tea\n\nMilk"
