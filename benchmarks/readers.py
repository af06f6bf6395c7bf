"""How well files are read: python benchmarks/readers.py FOLDER

Beside each document, such as plan.docx, the folder has its right text, as plan.docx.txt. Words and numbers are
counted without regard to their order, and a refused file counts as having none.
"""

import re
import sys
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from panelist.errors import UsageError
from panelist.files.documents import read_document

OUR_MARKS = re.compile(r"\[(picture|symbol|columns unclear|Page \d+ [^]]*|\^\d+)\]|Speaker notes:")


class Score(NamedTuple):
    shared: int
    right: int
    read: int


def words(text: str) -> Counter[str]:
    """Plain text has no raised digits, so 10² counts as 102."""
    return Counter(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text)))


def score(path: Path, right_text: Path) -> Score:
    try:
        read = words(OUR_MARKS.sub("", read_document(path.name, path.read_bytes()).text))
    except UsageError as error:
        print(error, file=sys.stderr)
        read = Counter()
    right = words(right_text.read_text(encoding="utf-8-sig"))
    return Score((read & right).total(), right.total(), read.total())


def main(folder: Path) -> None:
    scores = defaultdict(list)
    for right_text in sorted(folder.glob("*.*.txt")):
        path = right_text.with_suffix("")
        scores[path.suffix[1:].upper()].append(score(path, right_text))
    print("| Kind | Files | Words | Found | Right | Files with 98% found |\n|---|--:|--:|--:|--:|--:|")
    for kind, files in sorted(scores.items()):
        shared, right, read = map(sum, zip(*files, strict=True))
        whole = sum(file.shared >= 0.98 * file.right for file in files)
        print(
            f"| {kind} | {len(files)} | {right:,} | {shared / right:.1%} | {shared / max(read, 1):.1%} | {whole} |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
