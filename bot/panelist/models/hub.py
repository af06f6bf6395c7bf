"""Files from the Hugging Face hub. What is cached costs no request. Everything here blocks."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.utils.tqdm import tqdm

from panelist.models import Outage, partial_files


class _Progress(tqdm):
    """Shown in a pipe too, though seldom: gigabytes of silence look like a hang."""

    def __init__(self, *args: Any, **options: Any) -> None:
        pace = {} if sys.stderr.isatty() else {"mininterval": 10, "maxinterval": 60}
        options |= pace | {"disable": (options.get("total") or 0) < 50e6}
        super().__init__(*args, **options)  # type: ignore[no-untyped-call]


def fetch(
    repository: str, names: Sequence[str], patience: float | None = None, quiet: bool = False
) -> list[Path]:
    """`patience` is how many seconds the hub has to say that it has a file."""
    cached = {name: hub.try_to_load_from_cache(repository, name) for name in names}
    paths = {name: Path(path) for name, path in cached.items() if isinstance(path, str)}
    if missing := [name for name in names if name not in paths]:
        with _asking_for(repository):
            # Asking first fails at once, where a download would retry for minutes.
            seconds = patience or hub.constants.HF_HUB_ETAG_TIMEOUT
            urls = {name: hub.hf_hub_url(repository, name) for name in missing}
            about = {name: hub.get_hf_file_metadata(url, timeout=seconds) for name, url in urls.items()}
            size = sum(file.size or 0 for file in about.values())
            if not quiet:
                print(f"Downloading {repository} ({size / 1e6:,.0f} MB), once.", file=sys.stderr, flush=True)
            for name in missing:
                paths[name] = _download(repository, name, about[name].etag)
    return [paths[name] for name in names]


def _download(repository: str, name: str, etag: str | None) -> Path:
    """The hub's client never resumes a partial file, and removes one only if it is allowed to unwind."""
    blobs = Path(hub.constants.HF_HUB_CACHE, repo_folder_name(repo_id=repository, repo_type="model"), "blobs")
    pattern = f"{etag}*.incomplete"
    earlier = set(blobs.glob(pattern))  # Another process may still be writing one.
    with partial_files.cleared(lambda: set(blobs.glob(pattern)) - earlier):
        path = Path(hub.hf_hub_download(repository, name, tqdm_class=_Progress))
    partial_files.remove(earlier)
    return path


def find(repository: str, quantisation: str) -> str | None:
    """The name of a repository's GGUF with this quantisation, looking in the cache first."""

    def first(names: Sequence[str]) -> str | None:
        ending = f"{quantisation}.gguf".lower()
        return min(
            (n for n in names if n.lower().endswith(ending) and "mmproj" not in n), key=len, default=None
        )

    with suppress(OSError, ValueError):
        folder = Path(hub.snapshot_download(repository, local_files_only=True))
        if name := first([path.relative_to(folder).as_posix() for path in folder.rglob("*.gguf")]):
            return name
    with _asking_for(repository):
        return first(hub.list_repo_files(repository))


@contextmanager
def _asking_for(repository: str) -> Iterator[None]:
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # It asks every anonymous user to log in.
    try:
        yield
    except Exception as error:  # The client raises from its own, httpx's and Xet's hierarchies.
        if status := getattr(getattr(error, "response", None), "status_code", None):
            why = f"the hub answered {status}"
        elif isinstance(error, OSError) and error.strerror:
            why = error.strerror.lower()
        elif "proxy" in f"{type(error).__name__} {error}".lower():
            why = "the proxy failed; HTTPS_PROXY and ALL_PROXY must start with http:// or socks5://"
        else:
            why = "the hub cannot be reached"
        raise Outage(f"Cannot download {repository} from Hugging Face ({why}).") from error
