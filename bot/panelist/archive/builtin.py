"""The bundled export formats, which arrive through the same hook as anyone else's."""

from collections.abc import Mapping
from typing import Any

from panelist.archive import formats
from panelist.archive.exporter import Exporter
from panelist.archive.idea_sheet import as_ideas
from panelist.plugin import hookimpl

IDEAS = Exporter("ideas", as_ideas, "-ideas.csv")
"""It yields to a plugin's of the same name, which may be older."""


@hookimpl
def register_exporters() -> list[Exporter]:
    return [
        Exporter("md", formats.as_markdown),
        Exporter("json", formats.as_json),
        Exporter("csv", formats.as_csv),
        Exporter("html", _as_html),
    ]


def _as_html(session: Mapping[str, Any]) -> str:
    from panelist.archive.report import as_html  # Jinja is slow to import.

    return as_html(session)
