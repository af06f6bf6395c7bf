"""How well a linked page's main text is found: python benchmarks/pages.py FOLDER [EVERY]

The folder is `tests` from adbar/trafilatura, whose evaldata.json gives, for each saved page, a few passages of
its main text and a few of its menus and footers. With EVERY, only each nth page is read. Nothing is fetched.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from panelist.errors import UsageError
from panelist.files.formats import extract


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def main(folder: Path, every: int) -> None:
    count: Counter[str] = Counter()
    for page in list(json.loads((folder / "evaldata.json").read_bytes()).values())[::every]:
        path = next(path for part in ("cache", "eval") if (path := folder / part / page["file"]).exists())
        try:
            text = letters(extract("page.html", path.read_bytes(), "").text)
        except UsageError as error:
            print(path.name, error, file=sys.stderr)
            text = ""
        count.update(pages=1, refused=not text)
        for side in ("with", "without"):
            count[side] += len(page[side])
            count[f"{side} kept"] += sum(letters(passage) in text for passage in page[side])
    print(f"{count['pages']} pages, of which {count['refused']} were refused")
    for side, name in (("with", "main text"), ("without", "menus and footers")):
        print(f"Kept {count[f'{side} kept'] / count[side]:.1%} of {count[side]:,} passages of {name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1)
