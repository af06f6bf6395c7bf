"""The user's personas folder, cached so that only changed files are read again."""

import threading
from dataclasses import dataclass
from pathlib import Path

from panelist.errors import UsageError
from panelist.personas.catalogue import Catalogue
from panelist.personas.knowledge import relevant
from panelist.personas.toml_files import PANELS, file_id, read_panels, read_persona, toml_files

_FileVersion = tuple[int, ...]


@dataclass(frozen=True)
class _CachedFile:
    versions: dict[Path, _FileVersion]
    """Of the file and of those that it refers to. Each is taken before the read, so no edit is missed."""
    catalogue: Catalogue


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._cache: dict[Path, _CachedFile] = {}
        self._lock = threading.Lock()

    def read(self) -> Catalogue:
        """Blocks, and never raises: what cannot be read is in the catalogue's `broken`."""
        with self._lock:
            try:
                self._cache = {path: self._current(path) for path in toml_files(self.path)}
            except UsageError as error:
                return Catalogue(broken={self.path.name: str(error)})
            seen: dict[str, Path] = {}
            found: dict[str, Catalogue] = {}
            for path, cached in self._cache.items():
                key = file_id(path)
                found[key] = cached.catalogue
                if (first := seen.setdefault(key, path)) != path:
                    clash = f'{first} and {path.name} are both "{key}". Rename one.'
                    found[key] = Catalogue(broken={key: clash})
        return Catalogue(
            {key: persona for one in found.values() for key, persona in one.personas.items()},
            {key: panel for one in found.values() for key, panel in one.panels.items()},
            {key: error for one in found.values() for key, error in one.broken.items()},
        )

    def _current(self, path: Path) -> _CachedFile:
        last = self._cache.get(path)
        if last and all(_version(file) == version for file, version in last.versions.items()):
            return last
        versions = {path: _version(path)}
        return _CachedFile(versions, read_file(path, versions))


def read_file(path: Path, versions: dict[Path, _FileVersion]) -> Catalogue:
    """What one file holds. Every other file that it names is added to `versions`."""
    try:
        if file_id(path) == PANELS:
            return Catalogue(panels={panel.id: panel for panel in read_panels(path)})
        persona = read_persona(path, lambda file: versions.setdefault(file, _version(file)))
    except UsageError as error:
        return Catalogue(broken={file_id(path): str(error)})
    relevant(persona.knowledge, "", 0)  # Indexes it here, and not on the event loop at its first turn.
    return Catalogue({persona.id: persona})


def _version(path: Path) -> _FileVersion:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
