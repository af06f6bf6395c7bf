"""Reading a file's bytes, and turning them into text."""

import re
import unicodedata
from pathlib import Path

from panelist import limits
from panelist.errors import UsageError

# Given all that it knows, chardet reads a line with curly quotes as some DOS or Mac code page.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("latin-1", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("mac_roman", "cp850", "koi8_r", "cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)
_LINE_END = re.compile("\r{0,2}\n|[\r\x0b\x0c\x85\u2028\u2029]")
_CONTROL_CODES = re.compile("[\ufeff\x00\x1a]|\x1b\\[[0-9;]*m")


def read_bytes(path: Path) -> bytes:
    """A file's contents, or a `UsageError` that says why they cannot be had."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except FileNotFoundError:
        raise UsageError(f"{path}: there is no such file.") from None
    except IsADirectoryError:
        raise UsageError(f"{path} is a folder, not a file.") from None
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror or error}.") from None
    check_size(str(path), data)
    return data


def check_size(name: str, data: bytes) -> None:
    if len(data) > limits.FILE_BYTES:
        raise UsageError(f"{name} is over the limit of {limits.FILE_BYTES // 2**20} MB for a file.")


def check_characters(name: str, count: int) -> None:
    if count > limits.FILE_CHARACTERS:
        raise UsageError(
            f"{name} is over the limit of {limits.FILE_CHARACTERS:,} characters. Send a part of it."
        )


def decode(name: str, data: bytes) -> str:
    """The text, with Unix line ends, ordinary spaces and composed accents."""
    import chardet

    found = chardet.detect(
        data, include_encodings=_ENCODINGS, prefer_superset=True, max_bytes=limits.FILE_BYTES
    )
    try:
        # chardet names no encoding for text that starts like a binary format, as "BMW" does like a bitmap.
        text = data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not text, or is damaged. If it is text, save it as UTF-8.") from None
    text = _LINE_END.sub("\n", without_control_codes(text))
    return unicodedata.normalize("NFC", text.replace("\xa0", " "))


def without_control_codes(text: str) -> str:
    return _CONTROL_CODES.sub("", text)


def straightened(text: str) -> str:
    return re.sub("[‘’]", "'", re.sub("[“”„]", '"', text))


def strip_code_fence(text: str) -> str:
    """Data copied from a chat or a web page, without its code fence. Every line keeps its number."""
    first, _, rest = text.strip().partition("\n")
    if re.fullmatch(r"```\w*\s*", first) and rest.endswith("\n```"):
        return text.replace(first, "", 1).rstrip().removesuffix("```")
    return text
