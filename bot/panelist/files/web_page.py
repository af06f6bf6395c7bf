"""The title and main text of a page that was fetched, without its menus and whatever a browser hides."""

import codecs
import re
from contextlib import suppress

import trafilatura
from lxml import etree

from panelist.errors import UsageError
from panelist.files.office import read_html
from panelist.files.text import decode
from panelist.files.visible.html import as_book

_DECLARED = re.compile(rb"""(?i)<meta[^>]{0,200}?charset\s*=\s*["']?([\w-]+)""")
_SIGN_IN_CHARACTERS = 1_000
"""A page with a password field and less text than this is taken for a sign-in form."""


def read_page(name: str, data: bytes, charset: str) -> tuple[str, str]:
    source = _decoded(name, data, charset)
    shown = as_book(source)["page.xhtml"]
    page = etree.fromstring(shown, etree.XMLParser(resolve_entities=False, huge_tree=True))
    whole = read_html(name, source)
    if page.xpath("//input[@type='password']") and len(whole) < _SIGN_IN_CHARACTERS:
        raise UsageError(f"{name} asks for a sign-in. Attach it as a file.")
    etree.strip_tags(page, "sup", "sub")  # Their text is already raised or lowered.
    html = etree.tostring(page, method="html", encoding="unicode")
    main = trafilatura.extract(html, output_format="markdown", favor_recall=True)
    if not (text := main or whole):
        raise UsageError(f"{name} has no text until its scripts run. Paste the text, or attach it as a file.")
    return page.findtext(".//title") or "", text


def _decoded(name: str, data: bytes, charset: str) -> str:
    """As the server or the page says, where that fits."""
    declared = _DECLARED.search(data, 0, 4096)
    for label in (charset, declared[1].decode() if declared else ""):
        with suppress(LookupError, ValueError):
            # Browsers read Latin-1 as Windows-1252, and pages rely on it for their curly quotes.
            return data.decode("cp1252" if codecs.lookup(label).name == "iso8859-1" else label).lstrip(
                "\ufeff"
            )
    return decode(name, data)
