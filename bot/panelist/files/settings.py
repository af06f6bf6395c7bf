"""Reading `Config` from the environment, .env files and config.toml. The environment wins."""

import io
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from panelist.config import EMBEDDED, Config, ModelChoice, Provider
from panelist.errors import UsageError
from panelist.files.names import expand_user, is_url
from panelist.files.text import decode, read_bytes, straightened, strip_code_fence

_OPENAI = Provider(api_key_env="OPENAI_API_KEY")
_WINDOWS_SET = re.compile(r"(?im)^[ \t]*(set[ \t]+(?=\w)|\$env:)")
_WINDOWS_PATH = re.compile(r'"[A-Za-z]:\\[^"\n]*"')


def load_config(environ: Mapping[str, str] | None = None) -> Config:
    """The settings, or a `UsageError`. This creates nothing, not even the home folder."""
    environ = _read_dotenv(Path(".env")) | dict(os.environ if environ is None else environ)
    home = _home(environ)
    environ = _read_dotenv(home / ".env") | environ
    config = Config(home, default=ModelChoice(), environ=environ)
    if os.path.lexists(path := home / "config.toml"):
        from panelist.files.config_file import read_config

        config = read_config(path, environ)
    return _apply_environment(config)


def _apply_environment(config: Config) -> Config:
    key, url, model = (
        config.environ.get(name, "").strip()
        for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "PANELIST_MODEL")
    )
    if url and not is_url(url):
        raise UsageError("OPENAI_BASE_URL must be an address such as http://localhost:11434/v1.")
    providers = dict(config.providers)
    if key or url:
        openai = providers.get("openai", _OPENAI)
        providers["openai"] = replace(openai, base_url=url or openai.base_url)
    implied = "openai" if key or url else next(iter(providers), EMBEDDED)
    default = ModelChoice(config.default.provider or implied, model or config.default.model)
    choices = (
        default,
        config.chair,
        config.fallback,
        config.embeddings,
        config.interpreter,
        config.transcription,
        config.search,
        config.images,
    )
    if any(choice and choice.provider == "openai" for choice in (*choices, *config.personas.values())):
        providers = {"openai": _OPENAI} | providers
    if (links := config.environ.get("PANELIST_LINKS", "").strip().lower()) not in ("", "on", "off"):
        raise UsageError('PANELIST_LINKS must be "on" or "off".')
    if links:
        config = replace(config, links=replace(config.links, enabled=links == "on"))
    return replace(config, default=default, providers=providers)


def _home(environ: Mapping[str, str]) -> Path:
    from platformdirs import user_data_path

    chosen = environ.get("PANELIST_HOME", "").strip()
    home = expand_user(chosen).absolute() if chosen else user_data_path("panelist", appauthor=False)
    if os.path.isfile(home):  # noqa: PTH113  Path.is_file raises where a folder may not be entered.
        raise UsageError(f"PANELIST_HOME must be a folder, but {home} is a file.")
    return home


def _read_dotenv(path: Path) -> dict[str, str]:
    if not os.path.isfile(path):  # noqa: PTH113
        return {}
    from dotenv.parser import parse_stream

    text = strip_code_fence(straightened(decode(str(path), read_bytes(path)))).replace("\u200b", "")
    text = _WINDOWS_PATH.sub(lambda path: re.sub(r"\\+", "/", path[0]), _WINDOWS_SET.sub("", text))
    found = {}
    for binding in parse_stream(io.StringIO(text)):
        if binding.error or (binding.key and binding.value is None and not binding.key.isidentifier()):
            written = binding.original.string
            line = binding.original.line + written[: len(written) - len(written.lstrip())].count("\n")
            raise UsageError(f"{path.absolute()}, line {line}: expected NAME=value, with any quotes closed.")
        if binding.key and binding.value is not None:
            found[binding.key] = binding.value.strip()
    return {name.upper(): value for name, value in found.items()} | found
