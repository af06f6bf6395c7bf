"""Asking a server about itself, before its first call."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from panelist.models.addresses import is_local
from panelist.models.faults import Fault, Kind
from panelist.models.retries import Retries
from panelist.models.server_json import dig

if TYPE_CHECKING:
    from panelist.models.connection import Connection

SURVEY_SECONDS = 3.0
SLOW_LISTING_SECONDS = 20.0


@dataclass(frozen=True)
class Survey:
    """A server's account of itself: /models by id, and llama.cpp's /props."""

    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    props: Mapping[str, Any] = field(default_factory=dict)

    @property
    def owners(self) -> list[object]:
        return [entry.get("owned_by") for entry in self.models.values()]


class Surveyor:
    def __init__(self, retries: Retries) -> None:
        self._retries = retries
        self._silent_until = 0.0

    async def survey(self, connection: "Connection") -> Survey:
        """Raises `Fault` if the server is not there, or not ready."""
        silence = Fault(Kind.UNREACHABLE, "no answer")
        if time.monotonic() < self._silent_until:
            raise silence
        get, url = partial(self._get, connection), connection.url
        props_url = url.removesuffix("/v1") + "/props"
        entries = _entries(await get("/models"))
        if not self._retries.reached:
            # Even a 404 tells a server that is slow to list its models from one that is not there.
            await get(props_url)
            if not self._retries.reached:
                self._silent_until = time.monotonic() + SURVEY_SECONDS  # Spare the next caller the wait.
                raise silence
            entries = _entries(await get("/models", SLOW_LISTING_SECONDS))
        # Servers announce themselves by their bare address, though most keep the API under /v1.
        if not entries and not urlsplit(url).path and (entries := _entries(await get("/v1/models"))):
            connection.url = f"{url}/v1"
        found = Survey({_name(entry): entry for entry in entries})
        props = await get(props_url) if is_local(url) or "llamacpp" in found.owners else None
        return Survey(found.models, props if isinstance(props, dict) else {})

    async def _get(self, connection: "Connection", path: str, seconds: float | None = None) -> Any:
        """None if the server will not say: many lack these pages, or keep them from a key that can chat."""
        try:
            return await self._retries.run(partial(connection.get, path), seconds or SURVEY_SECONDS, most=3)
        except Fault as fault:
            # llama.cpp answers 503 while it loads its model, and has more to say later.
            if fault.kind is Kind.UNREACHABLE or fault.status == 503:
                raise
            return None


def _entries(listing: Any) -> list[Mapping[str, Any]]:
    entries = dig(listing, "data") or listing
    entries = entries if isinstance(entries, list) else []
    return [entry for entry in entries if isinstance(name := dig(entry, "id"), str) and name.isprintable()]


def _name(entry: Mapping[str, Any]) -> str:
    """Gemini lists its models with a prefix that nobody writes. Elsewhere that could be a folder's name."""
    name: str = entry["id"]
    return name.removeprefix("models/") if entry.get("owned_by") == "google" else name
