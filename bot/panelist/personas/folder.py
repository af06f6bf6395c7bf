"""The user's personas folder, read again only where it has changed."""

import threading
from dataclasses import dataclass
from pathlib import Path

from panelist.errors import UsageError
from panelist.personas.catalogue import Catalogue
from panelist.personas.knowledge import relevant
from panelist.personas.toml_files import PANELS, file_id, read_panels, read_persona, toml_files

_Stamp = tuple[int, ...]


@dataclass(frozen=True)
class _Reading:
    stamps: dict[Path, _Stamp]
    """Of the file and of all that it names, each taken before the read so that no edit is missed."""
    catalogue: Catalogue


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._readings: dict[Path, _Reading] = {}
        self._lock = threading.Lock()

    def read(self) -> Catalogue:
        """Blocks, and never raises: what cannot be read is in the catalogue's `broken`."""
        with self._lock:
            try:
                self._readings = {path: self._current(path) for path in toml_files(self.path)}
            except UsageError as error:
                return Catalogue(broken={self.path.name: str(error)})
            seen: dict[str, Path] = {}
            found: dict[str, Catalogue] = {}
            for path, reading in self._readings.items():
                key = file_id(path)
                found[key] = reading.catalogue
                if (first := seen.setdefault(key, path)) != path:
                    clash = f'{first} and {path.name} are both "{key}". Rename one.'
                    found[key] = Catalogue(broken={key: clash})
        return Catalogue(
            {key: persona for one in found.values() for key, persona in one.personas.items()},
            {key: panel for one in found.values() for key, panel in one.panels.items()},
            {key: error for one in found.values() for key, error in one.broken.items()},
        )

    def _current(self, path: Path) -> _Reading:
        last = self._readings.get(path)
        if last and all(_stamp(file) == stamp for file, stamp in last.stamps.items()):
            return last
        stamps = {path: _stamp(path)}
        return _Reading(stamps, read_file(path, stamps))


def read_file(path: Path, stamps: dict[Path, _Stamp]) -> Catalogue:
    """What one file holds. Every other file that it names is added to `stamps`."""
    try:
        if file_id(path) == PANELS:
            return Catalogue(panels={panel.id: panel for panel in read_panels(path)})
        persona = read_persona(path, lambda file: stamps.setdefault(file, _stamp(file)))
    except UsageError as error:
        return Catalogue(broken={file_id(path): str(error)})
    relevant(persona.knowledge, "", 0)  # Indexes it here, and not on the event loop at its first turn.
    return Catalogue({persona.id: persona})


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
