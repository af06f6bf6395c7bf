"""The web as a test supplies it. Nothing is resolved, and no connection is made."""

import asyncio
import mimetypes

from panelist.errors import UsageError
from panelist.web.fetched import Fetched


class FakeWeb:
    def __init__(self) -> None:
        self.pages: dict[str, str | bytes] = {}
        """By address. Its ending gives the kind of document, and with none it is a web page."""
        self.fetched: list[str] = []
        self._held: list[asyncio.Event] = []
        self._gates: dict[str, asyncio.Event] = {}

    @property
    def waiting(self) -> bool:
        return not all(gate.is_set() for gate in self._held)

    def hold(self, url: str) -> asyncio.Event:
        """Keep fetches of this address waiting until the event is set."""
        return self._gates.setdefault(url, asyncio.Event())

    async def __call__(self, url: str) -> Fetched:
        self.fetched.append(url)
        if gate := self._gates.get(url):
            self._held.append(gate)
            try:
                await gate.wait()
            finally:
                self._held.remove(gate)
        if (page := self.pages.get(url)) is None:
            raise UsageError("Its site could not be found.")
        name = url.partition("://")[2].partition("/")[2].rpartition("/")[2]
        data = page.encode() if isinstance(page, str) else page
        return Fetched(name, data, mimetypes.guess_type(name)[0] or "text/html")
