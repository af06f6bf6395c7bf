"""Count the ideas that are on the point and could be acted on, without knowing whose they are.

    python benchmarks/quality/usable.py REPORT.json LABELS.csv

The first run writes LABELS.csv: every scored idea of the report, shuffled, with no method. Fill in its
`usable` column with 1 or 0 and run it again.
"""

import argparse
import csv
import json
import random
from pathlib import Path
from statistics import fmean
from typing import Any

from panelist.evaluation import statistics
from panelist.evaluation.tables import figure


def cell(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{text}" if text.startswith(tuple("=+-@")) else text


def write_sheet(results: list[dict[str, Any]], sheet: Path) -> None:
    rows = sorted({(cell(result["task"]), cell(idea)) for result in results for idea in result["items"]})
    random.Random(0).shuffle(rows)
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["usable", "task", "idea"])
        writer.writerows(["", *row] for row in sorted(rows, key=lambda row: row[0]))
    print(f"Wrote {len(rows)} ideas to {sheet}.")


def count(results: list[dict[str, Any]], sheet: Path) -> None:
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        labels = {(row["task"], row["idea"]): row["usable"].strip() for row in csv.DictReader(file)}
    shares: dict[str, list[float]] = {}
    for result in results:
        marks = [labels.get((cell(result["task"]), cell(idea))) for idea in result["items"]]
        if not set(marks) <= {"0", "1"}:
            raise SystemExit(f"{sheet}: an idea for {result['task']!r} is not labelled 1 or 0.")
        shares.setdefault(result["method"], []).append(fmean(mark == "1" for mark in marks))
    first = next(iter(shares))
    for method, values in shares.items():
        gap = f"; {first} minus this: {figure(statistics.difference(shares[first], values), '+')}"
        print(f"{method}: {figure(statistics.mean(values))}{gap * (method != first)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("labels", type=Path)
    arguments = parser.parse_args()
    report = json.loads(arguments.report.read_text(encoding="utf-8"))
    results = [result for result in report["results"] if result["items"]]
    (count if arguments.labels.exists() else write_sheet)(results, arguments.labels)


if __name__ == "__main__":
    main()
