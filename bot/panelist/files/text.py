"""Bytes to text, whichever editor saved them."""

import codecs
import re
import unicodedata
from pathlib import Path

from panelist import limits
from panelist.errors import UsageError

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LATIN = ("cp1252", "mac_roman", "cp1250", "cp850")
_OTHER_SCRIPTS = (
    *("cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949"),
)
_SAMPLE = 65_536
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_LINE_END = re.compile("\r{0,2}\n|[\r\x0b\x0c\x85\u2028\u2029]")
_LITTER = re.compile("[\ufeff\x00\x1a]|\x1b\\[[0-9;]*m")
_WORD = re.compile(r"[A-Za-z\x80-\U0010ffff]+")
_PUNCTUATION = "‘’“”„«»–—…•·¡¿\xa0€£¥§©®™°±×÷²³½¼¾ºªµ´"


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


def decode(name: str, data: bytes) -> str:
    """The text, with Unix line ends, ordinary spaces and composed accents."""
    text = _LINE_END.sub("\n", _LITTER.sub("", _characters(name, data)))
    return unicodedata.normalize("NFC", text.replace("\xa0", " "))


def straightened(text: str) -> str:
    return re.sub("[‘’]", "'", re.sub("[“”„]", '"', text))


def unfenced(text: str) -> str:
    """Data copied from a chat or a web page, without its code fence. Every line keeps its number."""
    first, _, rest = text.strip().partition("\n")
    if re.fullmatch(r"```\w*\s*", first) and rest.endswith("\n```"):
        return text.replace(first, "", 1).rstrip().removesuffix("```")
    return text


def _characters(name: str, data: bytes) -> str:
    if wide := _wide_encoding(data):
        try:
            return data.decode(wide)
        except UnicodeDecodeError:
            raise UsageError(f"{name} is cut short or damaged. Save it again as UTF-8.") from None
    head = data.rstrip(b"\x00")[:_SAMPLE]
    if len(_BINARY.findall(head)) > 1 + len(head) // 100:
        raise UsageError(f"{name} is not text, and not a PDF, a Word document (.docx) or a picture.")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        if text := _mixed(data) or _latin(data) or _other_script(data):
            return text
        line = len(data[: error.start + 1].splitlines())
        raise UsageError(
            f"{name}, line {line}: this is not UTF-8, and its encoding cannot be told. Save it as UTF-8."
        ) from None


def _wide_encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data.rstrip(b"\x00")[:_SAMPLE]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 5 and min(even, odd) <= max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    return ""


def _mixed(data: bytes) -> str:
    """UTF-8 into which a Windows program has put some lines of its own."""
    lines, own = [], 0
    for line in data.splitlines(keepends=True):
        try:
            lines.append(line.decode())
        except UnicodeDecodeError:
            lines.append(line.decode("cp1252", errors="replace"))
            own += 1
    unicode = sum(not line.isascii() for line in lines) - own
    text = "".join(lines)
    return text if unicode and unicode * 4 >= own and "\ufffd" not in text else ""


def _latin(data: bytes) -> str:
    """Statistical detectors misread the usual case, a short file with few accents, so judge its words."""
    readings = []
    for encoding in _LATIN:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        words = [word for line in text.split("\n") if not line.isascii() for word in _WORD.findall(line)]
        accented = [word for word in words if not word.isascii()][:2_000]
        readings.append((sum(map(_garbled, accented)) / len(accented), text))
    garbled, text = min(readings, key=lambda reading: reading[0])
    return text if garbled <= 0.1 else ""


def _garbled(word: str) -> bool:
    """Whether no language in the Latin alphabet would write this."""
    core = word.lstrip("‘“„«»¡¿\xa0€£¥§©±•–—…°").rstrip("‘’“”«»\xa0€®™°²³ºª–—…")
    if len(word) <= 2 and not core.strip(_PUNCTUATION):
        return False
    for part in filter(None, re.split("[’‘´–—…·\xa0]", core)):
        cased = part.islower() or part.isupper() or part.istitle()
        if not (part.isalpha() and cased) or re.search(r"[^\x00-\x7f]{5}|^[^\x00-\x7f]{3,}$", part):
            return True
    return not core


def _other_script(data: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=list(_OTHER_SCRIPTS), threshold=0.1).best()
    # Any bytes are some text in some encoding, so ask that it also looks like a language.
    return str(best) if best and (best.coherence > 0.1 or best.multi_byte_usage > 0.1) else ""
