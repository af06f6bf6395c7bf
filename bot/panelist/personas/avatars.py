"""A server's uploaded pictures as files, which is how a platform takes them. The archive has the originals."""

import base64
import logging
from collections.abc import Mapping
from pathlib import Path

from panelist.events import Place
from panelist.personas.shelf import digest

log = logging.getLogger(__name__)


class Avatars:
    def __init__(self, home: Path, place: Place) -> None:
        self._folder = home.absolute() / "cache" / "pictures" / digest([place.platform, place.space])

    def path(self, avatar: str) -> str:
        return avatar and str(self._folder / f"{digest(avatar)}.png")

    def write(self, avatars: Mapping[str, str], *, prune: bool) -> None:
        """Blocks. Write those that are missing, by path. With `prune`, delete any other."""
        from panelist.personas.writer import write_whole

        try:
            present = set(map(str, self._folder.glob("*.png")))
            for path in avatars.keys() - present:
                write_whole(Path(path), base64.b64decode(avatars[path]))
            for path in present - avatars.keys() if prune else ():
                Path(path).unlink(missing_ok=True)
        except OSError as error:
            log.warning("A persona's picture could not be cached, so it goes without: %s", error)
