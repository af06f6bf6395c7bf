"""The bundled export formats, which arrive through the same hook as anyone else's."""

import json
from collections.abc import Mapping
from typing import Any

from panelist.archive.exporter import Exporter
from panelist.hookspecs import hookimpl


@hookimpl
def register_exporters() -> list[Exporter]:
    return [Exporter("json", _json)]


def _json(session: Mapping[str, Any]) -> str:
    return json.dumps(session, ensure_ascii=False, indent=2) + "\n"
