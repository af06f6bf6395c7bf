"""Undo what word processors, chat apps and Windows habits do to TOML.

Only a file that does not parse is repaired, and every line keeps its number. Inside a string, quotes are
straightened only if those around it were curled too.
"""

import json
import re

from panelist.files.text import straightened

_DOUBLE = '"“”„‟«»'
_SINGLE = "'‘’‚"
_ESCAPE = re.compile(r'\\(?:[btnfr"\\]|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[ \t]*\n)')
_LINE_END = r"[^\S\n]*(?:#[^\n]*)?(?:\n|\Z)"
_KEY_END = r"[^\S\n]*[=.\]]"
_ITEM_END = rf"[^\S\n]*(?:[\]}}=]|,\s*(?:[{_DOUBLE}{_SINGLE}\]#\d]|[\w-]+\s*=))|{_LINE_END}"
_OUTSIDE = re.compile(r"#[^\n]*|[\w-]+|.", re.DOTALL)
_RUN_ON = re.compile(rf"[{_DOUBLE}][\s,;]*(?:[\w-]+\s*=\s*)?[{_DOUBLE}]")
_INVISIBLE = "\u200b\u200c\u200d\u200e\u200f\u2060"


def repair(text: str) -> str:
    pieces: list[str] = []
    at, depth, in_value = 0, 0, False
    while at < len(text):
        ending = _ITEM_END if depth else _LINE_END if in_value else _KEY_END
        if found := _repair_string(text, at, ending):
            piece, at = found
            pieces.append(piece)
            continue
        token = next(_OUTSIDE.finditer(text, at))
        piece, at = token[0], token.end()
        if piece == "=":
            in_value = True
        elif piece == "\n" and not depth:
            in_value = False
        elif in_value and piece in ("[", "{", "]", "}"):
            depth = max(0, depth + (1 if piece in "[{" else -1))
        pieces.append(_repair_token(piece, in_value))
    return "".join(pieces)


def _repair_token(piece: str, in_value: bool) -> str:
    if piece in _INVISIBLE:
        return ""
    if piece.isspace() and piece != "\n":
        return " "
    if in_value and piece.lower() in ("true", "false"):
        return piece.lower()
    if not in_value and piece[0].isalnum() and not piece.isascii():
        return f'"{piece}"'
    return piece


def _repair_string(text: str, at: int, ending: str) -> tuple[str, int] | None:
    """The string that opens here, in straight quotes, and where it ends.

    A quote closes it only where a string can end, so quotations and apostrophes inside it survive.
    """
    quotes = next((family for family in (_DOUBLE, _SINGLE) if text[at] in family), "")
    if not quotes:
        return None
    character = r"(?:\\.|[^\\])" if quotes == _DOUBLE else "."
    block = re.compile(rf"[{quotes}]{{3}}({character}*?)[{quotes}]{{3}}(?={ending})", re.DOTALL)
    line = re.compile(rf"[{quotes}]([^\n]*?)[{quotes}](?={ending})")
    if valid := re.compile(rf"""("(?:{_ESCAPE.pattern}|[^"\\\n])*"|'[^'\n]*')(?={ending})""").match(text, at):
        return valid[0], valid.end()
    match = block.match(text, at) or line.match(text, at)
    if not match or (match.re is line and _RUN_ON.search(match[1])):
        return None
    body = match[1] if text[at].isascii() else straightened(match[1])
    # One stray backslash shows that none is an escape.
    if quotes == _SINGLE or "\\" in _ESCAPE.sub("", body):
        body = "\n".join(json.dumps(part, ensure_ascii=False)[1:-1] for part in body.split("\n"))
    else:
        body = re.sub(r'\\.|"', lambda found: '\\"' if found[0] == '"' else found[0], body)
    fence = '"""' if match.re is block else '"'
    return f"{fence}{body}{fence}", match.end()
