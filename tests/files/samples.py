"""Small files of each kind. MARKER stands wherever a reader must not look."""

import io
import zipfile

import docx
from docx.oxml import parse_xml

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
OFFICE = "http://schemas.openxmlformats.org"
RELATIONS = f"{OFFICE}/officeDocument/2006/relationships"


def saved(save, *args, **kwargs):
    save(file := io.BytesIO(), *args, **kwargs)
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def stream(data, keys=""):
    return b"<</Length %d %s>>\nstream\n%s\nendstream" % (len(data), keys.encode(), data)


def at(x, y, text, size=12):
    return f"BT /F 1 Tf {size} 0 0 {size} {x} {y} Tm ({text}) Tj ET "


def drawn(*pages, more=(), page="", catalog="", fonts=""):
    """A PDF in which /F is Helvetica, and `more` are objects 5 onwards."""
    first = 5 + len(more)
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R {catalog}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        "<</Author(MARKER)>>",
        *more,
    ]
    for n, drawing in enumerate(pages):
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {first + 2 * n + 1} 0 R"
            f"/Resources<</Font<</F 3 0 R {fonts}>>>> {page}>>",
            stream(drawing.encode()),
        ]
    data, table, size = b"%PDF-1.4\n", b"", len(objects) + 1
    for n, one in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (n, one.encode() if isinstance(one, str) else one)
    ending = b"trailer\n<</Size %d/Root 1 0 R/Info 4 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (size, len(data))
    return data + b"xref\n0 %d\n0000000000 65535 f \n" % size + table + ending


def pdf(*pages):
    return drawn(*(at(20, 200, text) for text in pages))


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


def relations(*links):
    rows = (
        f'<Relationship Id="r{n}" Type="{RELATIONS}/{kind}" Target="{to}"/>'
        for n, (kind, to) in enumerate(links)
    )
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{"".join(rows)}</Relationships>'


def package(main, parts):
    properties = (
        '<properties xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:creator>MARKER</dc:creator></properties>'
    )
    return zipped(
        {"_rels/.rels": relations(("officeDocument", main)), "docProps/core.xml": properties, **parts}
    )


def word_of(body, **parts):
    """`parts` gives the inside of styles, numbering or footnotes."""
    return package(
        "word/document.xml",
        {
            "word/document.xml": f"<w:document {W}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": relations(*((name, f"{name}.xml") for name in parts)),
            **{f"word/{name}.xml": f"<w:{name} {W}>{xml}</w:{name}>" for name, xml in parts.items()},
        },
    )


def workbook(rows):
    """Style 1 is a percentage and 2 a date. A second sheet is hidden."""
    names = f'xmlns="{OFFICE}/spreadsheetml/2006/main" xmlns:r="{RELATIONS}"'
    sheets = '<sheet name="Costs" sheetId="1" r:id="r0"/><sheet name="MARKER" sheetId="2" state="hidden" r:id="r1"/>'
    sheet = f"<worksheet {names}><sheetData>{rows}</sheetData></worksheet>"
    formats = '<numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/></numFmts>'
    styles = '<cellXfs><xf numFmtId="0"/><xf numFmtId="9"/><xf numFmtId="164"/></cellXfs>'
    links = relations(("worksheet", "1.xml"), ("worksheet", "2.xml"), ("styles", "styles.xml"))
    return package(
        "xl/workbook.xml",
        {
            "xl/workbook.xml": f"<workbook {names}><sheets>{sheets}</sheets></workbook>",
            "xl/_rels/workbook.xml.rels": links,
            "xl/styles.xml": f"<styleSheet {names}>{formats}{styles}</styleSheet>",
            "xl/1.xml": sheet,
            "xl/2.xml": sheet,
        },
    )


def shape(runs, properties="", role=""):
    role = role and f'<p:ph type="{role}"/>'
    about = f'<p:nvSpPr><p:cNvPr id="2" name="MARKER" {properties}/><p:nvPr>{role}</p:nvPr></p:nvSpPr>'
    return f"<p:sp>{about}<p:txBody><a:p>{runs}</a:p></p:txBody></p:sp>"


def deck(*slides):
    """Each slide is its attributes, its shapes and its notes."""
    names = f'xmlns:p="{OFFICE}/presentationml/2006/main" xmlns:a="{OFFICE}/drawingml/2006/main" xmlns:r="{RELATIONS}"'
    listed = "".join(f'<p:sldId id="{256 + n}" r:id="r{n}"/>' for n in range(len(slides)))
    parts = {
        "ppt/presentation.xml": f"<p:presentation {names}><p:sldIdLst>{listed}</p:sldIdLst></p:presentation>",
        "ppt/_rels/presentation.xml.rels": relations(*(("slide", f"s{n}.xml") for n in range(len(slides)))),
    }
    for n, (attributes, shapes, notes) in enumerate(slides):
        said = shape(f"<a:r><a:t>{notes}</a:t></a:r>", role="body")
        parts[f"ppt/s{n}.xml"] = (
            f"<p:sld {names} {attributes}><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></p:sld>"
        )
        parts[f"ppt/n{n}.xml"] = f"<p:notes {names}><p:cSld><p:spTree>{said}</p:spTree></p:cSld></p:notes>"
        parts[f"ppt/_rels/s{n}.xml.rels"] = relations(("notesSlide", f"n{n}.xml"))
    return package("ppt/presentation.xml", parts)


def open_document(body, styles="", kind="text", more=()):
    names = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "text", "style")
    )
    content = (
        f"<office:document-content {names}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:text>{body}</office:text></office:body></office:document-content>"
    )
    return zipped(
        {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content, **dict(more)}
    )


def book(body, css="", more=()):
    head = '<head><link rel="stylesheet" href="s.css"/></head>'
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="b.opf"/></container>',
            "b.opf": '<package><metadata><creator>MARKER</creator></metadata><item id="c" href="c.xhtml"/>'
            '<spine><itemref idref="c"/></spine></package>',
            "c.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml">{head}<body>{body}</body></html>',
            "s.css": css,
            **dict(more),
        }
    )
