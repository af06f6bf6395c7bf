"""DOCX, XLSX, PPTX, ODT, RTF, EPUB and HTML, all read by anydoc once `visible` has prepared them."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import anydoc
from lxml.etree import LxmlError

from panelist.errors import UsageError
from panelist.files.archives import open_zip, read_member
from panelist.files.markdown import to_markdown
from panelist.files.visible import excel, html, opendocument, powerpoint, rtf, word

_Parts = Mapping[str, bytes]
_PACKAGES: Mapping[anydoc.Format, Callable[[_Parts], _Parts]] = {
    "docx": word.visible,
    "xlsx": excel.visible,
    "pptx": powerpoint.visible,
    "odt": opendocument.visible,
    "epub": html.visible,
}
_CALLED = {
    "docx": "Word document",
    "xlsx": "Excel workbook",
    "pptx": "PowerPoint deck",
    "odt": "OpenDocument text",
    "epub": "EPUB book",
    "rtf": "Rich Text file",
    "html": "web page",
}
_SAVE_AS = {"ods": "spreadsheet. Save it as .xlsx or CSV", "odp": "presentation. Save it as .pptx or PDF"}
_MEDIA = re.compile(r"(?i)\.(png|jpe?g|gif|bmp|tiff?|emf|wmf|webp|mp[34]|mov|wav|[ot]tf|odttf|woff2?)$")


def read_office(name: str, data: bytes) -> str:
    if not data.startswith(b"PK"):
        with _explained(name, "rtf"):
            return to_markdown(anydoc.to_document(rtf.visible(data[data.index(b"{") :]), "rtf"))
    with open_zip(name, data) as archive:
        # Pictures are only marked, so their bytes are not unpacked.
        parts = {n: b"-" if _MEDIA.search(n) else read_member(name, archive, n) for n in archive.namelist()}
    kind = anydoc.format_from_bytes(data)
    if kind in _SAVE_AS:
        raise UsageError(f"{name} is an OpenDocument {_SAVE_AS[kind]}.")
    if not kind or kind not in _PACKAGES:
        raise UsageError(
            f"{name} is not a kind of file that can be read. "
            "Those that can are text, PDF, DOCX, XLSX, PPTX, ODT, RTF, EPUB, HTML, CSV and, as a brief, a picture."
        )
    with _explained(name, kind):
        if _is_locked(parts):
            raise anydoc.EncryptedError
        document = anydoc.to_document(_zipped(_PACKAGES[kind](parts)), kind)
        return to_markdown(document, quotes="Speaker notes: " if kind == "pptx" else "")


def read_html(name: str, source: str) -> str:
    with _explained(name, "html"):
        return to_markdown(anydoc.to_document(_zipped(html.as_book(source)), "epub"))


def _is_locked(parts: _Parts) -> bool:
    """OpenDocument and EPUB encrypt their parts one by one. A book that is free to read may still list its fonts."""
    return b"encryption-data" in parts.get("META-INF/manifest.xml", b"") or bool(
        re.search(rb'URI="[^"]*\.x?html?"', parts.get("META-INF/encryption.xml", b""))
    )


@contextmanager
def _explained(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except anydoc.EncryptedError:
        raise UsageError(f"{name} is protected. Save a copy with no password or DRM.") from None
    except (anydoc.ResourceLimitError, RecursionError):
        raise UsageError(f"{name} is too large or intricate to read. Send a part of it.") from None
    except (anydoc.ConvertError, LxmlError) as error:
        raise UsageError(f"{name} is a damaged {_CALLED[kind]}. Open it and save it again.") from error


def _zipped(parts: _Parts) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in parts.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return file.getvalue()
