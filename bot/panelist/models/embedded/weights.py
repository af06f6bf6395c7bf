"""From a model's name to a GGUF file on this machine. Everything here blocks."""

import os
import re
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from panelist.errors import UsageError, nearest
from panelist.models import Outage, hub, partial_files

DEFAULT = "qwen3-4b"
"""Apache-2.0, multilingual, answers without thinking first, and its plain attention can reuse any prefix."""
STAND_IN = "smollm2-1.7b"
PATIENCE_SECONDS = 5.0

_READY_MADE = {DEFAULT: ("unsloth/Qwen3-4B-Instruct-2507-GGUF", "Qwen3-4B-Instruct-2507-Q4_K_M.gguf")}
_BUILT = {
    "smollm2-135m": ("HuggingFaceTB/SmolLM2-135M-Instruct", "Q8_0"),
    "smollm2-360m": ("HuggingFaceTB/SmolLM2-360M-Instruct", "Q8_0"),
    STAND_IN: ("HuggingFaceTB/SmolLM2-1.7B-Instruct", "Q4_0"),
}
_ON_HUB = re.compile(
    r"(?:hf:(?://)?|(?:https://)?(?:huggingface|hf)\.co/)?(?P<repository>\w[\w.-]*/\w[\w.-]*)"
    r"(?:[/:](?:(?:resolve|blob)/main/)?(?P<file>.+\.gguf)(?:\?.*)?|:(?P<quantisation>\w+))?"
)


def locate(name: str) -> tuple[Path, str]:
    """The file, and a notice if it is not the one that was meant. An empty name means the default."""
    if name:
        return _checked(_named(name.strip())), ""
    try:
        return hub.fetch(_READY_MADE[DEFAULT][0], [_READY_MADE[DEFAULT][1]], PATIENCE_SECONDS)[0], ""
    except Outage as first:
        try:
            return _built(*_BUILT[STAND_IN]), f"{first} Using SmolLM2-1.7B in its place."
        except Outage as second:
            advice = (
                "Go online for the first run, give --model the path of a GGUF file, or set OPENAI_API_KEY."
            )
            raise Outage(f"{second} {advice}") from second


def _named(name: str) -> Path:
    short = name.lower()
    if short in _READY_MADE:
        repository, file = _READY_MADE[short]
        return hub.fetch(repository, [file])[0]
    for known, (repository, quantisation) in _BUILT.items():
        if short in (known, repository.lower()):
            return _built(repository, quantisation)
    path = Path(os.path.expanduser(name))  # noqa: PTH111  (pathlib's raises for an unknown user)
    if os.path.exists(path):  # noqa: PTH110  (and for a name that is too long)
        return path.absolute()
    if (place := _ON_HUB.fullmatch(name)) and not place["repository"].endswith(".gguf"):
        repository, quantisation = place["repository"], place["quantisation"] or "Q4_K_M"
        if found := place["file"] or hub.find(repository, quantisation):
            return hub.fetch(repository, [found])[0]
        raise UsageError(
            f"{repository} has no {quantisation} GGUF. Name one as {repository}/FILE.gguf.", "model"
        )
    if short.endswith(".gguf"):
        raise UsageError(f"There is no model file at {path}.", "model")
    raise UsageError(
        f'There is no embedded model "{name}"{nearest(name, [*_READY_MADE, *_BUILT])} A GGUF\'s path works too, '
        "or OWNER/REPOSITORY/FILE.gguf on Hugging Face. For a hosted model, set OPENAI_API_KEY.",
        "model",
    )


def _checked(path: Path) -> Path:
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise UsageError(f"Cannot read the model file {path}: {error.strerror}.", "model") from None
    if magic != b"GGUF":
        raise UsageError(f"{path} is not a GGUF file.", "model")
    return path


def _built(repository: str, quantisation: str) -> Path:
    name = repository.partition("/")[2]
    target = user_cache_path("panelist", appauthor=False) / "models" / f"{name}-{quantisation}.gguf"
    if target.exists():
        return target
    from panelist.models.embedded import convert

    files = hub.fetch(repository, convert.FILES)
    partial = target.with_suffix(".partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")), partial_files.cleared(lambda: [partial]):
            if not target.exists():
                print(f"Preparing {name} for this machine, once.", file=sys.stderr, flush=True)
                convert.convert(files, partial, name, quantisation)
                with partial.open("rb+") as written:
                    os.fsync(written.fileno())
                partial.replace(target)
    except OSError as error:
        raise Outage(f"Cannot write the model to {target.parent}: {error.strerror or error}.") from error
    return target
