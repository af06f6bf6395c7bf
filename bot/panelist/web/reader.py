"""From a link to a title and a text."""

import asyncio
from functools import cached_property
from weakref import WeakValueDictionary

from panelist.config import LinkRules
from panelist.errors import UsageError
from panelist.files.documents import Document, Readers
from panelist.web.fetched import Fetch

_AT_ONCE_A_PERSON = 3
_NAMES = {
    "text/html": "page.html",
    "application/xhtml+xml": "page.html",
    "application/pdf": "page.pdf",
    "text/csv": "page.csv",
    "text/tab-separated-values": "page.tsv",
    "text/plain": "page.txt",
}


class Web:
    """One person's slow links delay nobody else's."""

    def __init__(self, rules: LinkRules, readers: Readers, fetch: Fetch | None = None) -> None:
        self._rules, self._readers, self._given = rules, readers, fetch
        self._senders: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def read(self, url: str, sender: str) -> Document:
        """A page's main text, or all of a document's. Raises `UsageError`."""
        if not self._rules.enabled:
            raise UsageError("Reading links is turned off here. Attach it as a file.")
        async with self._senders.setdefault(sender, asyncio.Semaphore(_AT_ONCE_A_PERSON)):
            fetched = await self._fetch(url)
            # The readers open their errors with the file's name, which here a stranger would have chosen.
            name = _NAMES.get(fetched.media_type, "page.data")
            try:
                document = await self._readers.read(name, fetched.data, sender, served_as=fetched.charset)
            except UsageError as error:
                raise UsageError(str(error).replace(name, "It", 1)) from error
        if document.picture:
            raise UsageError("It is a picture. Attach it as a file.")
        return Document(document.text, title=document.title or fetched.name)

    @cached_property
    def _fetch(self) -> Fetch:
        if self._given:
            return self._given
        from panelist.web.fetcher import Fetcher  # aiohttp is slow to import.

        return Fetcher(self._rules.allow)
