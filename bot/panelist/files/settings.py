"""Reading `Config` from the environment, .env files and config.toml. The environment wins."""

import io
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from panelist.config import EMBEDDED, Access, Cap, Caps, Config, Local, ModelChoice, Provider, Who
from panelist.errors import UsageError, nearest
from panelist.files.names import slug
from panelist.files.text import decode, read_bytes, straightened, unfenced
from panelist.files.toml import Table, read_toml

_OPENAI = "openai"
_TOP = (
    *("provider", "model", "retention_days"),
    *("providers", "chair", "fallback", "embeddings", "personas", "local", "caps", "access"),
)
_SECRET_KEY = re.compile(r"(^|[_ -]|api)(key|token|secret|password)$", re.IGNORECASE)
_SECRET_VALUE = re.compile(r"\s*(sk-|gsk_|xox[a-z]-|xapp-|hf_|AIza)[\w-]{16,}")
_WINDOWS_SET = re.compile(r"(?im)^[ \t]*(set[ \t]+(?=\w)|\$env:)")
_WINDOWS_PATH = re.compile(r'"[A-Za-z]:\\[^"\n]*"')
_WHO = {"servers": "spaces", "workspaces": "spaces", "groups": "roles", "users": "people"}


def load_config(environ: Mapping[str, str] | None = None) -> Config:
    """The settings, or a `UsageError`. This creates nothing, not even the home folder."""
    environ = _dotenv(Path(".env")) | dict(os.environ if environ is None else environ)
    home = _home(environ)
    environ = _dotenv(home / ".env") | environ
    path = home / "config.toml"
    top = read_toml(path) if os.path.lexists(path) else Table(path, "", {})
    _refuse_secrets(top)
    top = top.expect(_TOP)
    providers = _providers(top.table("providers"), environ)
    known = (EMBEDDED, _OPENAI, *providers)
    personas = _by_name(top.table("personas"))
    config = Config(
        home=home,
        default=_default(top, providers, environ),
        chair=_choice(top, "chair", known),
        fallback=_choice(top, "fallback", known),
        embeddings=_choice(top, "embeddings", known),
        personas={name: choice for name in personas.values if (choice := _choice(personas, name, known))},
        providers=providers,
        local=_local(top.table("local"), home),
        caps=_caps(top.table("caps")),
        access=_access(top.table("access")),
        retention_days=top.whole("retention_days") or 0,
        environ=environ,
    )
    choices = (config.default, config.chair, config.fallback, config.embeddings, *config.personas.values())
    if any(choice and choice.provider == _OPENAI for choice in choices):
        return replace(config, providers={_OPENAI: Provider(api_key_env="OPENAI_API_KEY")} | providers)
    return config


def _home(environ: Mapping[str, str]) -> Path:
    from platformdirs import user_data_path

    chosen = environ.get("PANELIST_HOME", "").strip()
    home = _expanded(chosen).absolute() if chosen else user_data_path("panelist", appauthor=False)
    if os.path.isfile(home):  # noqa: PTH113  Path.is_file raises where a folder may not be entered.
        raise UsageError(f"PANELIST_HOME must be a folder, but {home} is a file.")
    return home


def _expanded(path: str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111  Path.expanduser raises for an unknown user.


def _dotenv(path: Path) -> dict[str, str]:
    if not os.path.isfile(path):  # noqa: PTH113
        return {}
    from dotenv.parser import parse_stream

    text = unfenced(straightened(decode(str(path), read_bytes(path)))).replace("\u200b", "")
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


def _refuse_secrets(table: Table) -> None:
    for key, value in table.values.items():
        if isinstance(value, dict):
            _refuse_secrets(table.table(key))
        elif _SECRET_VALUE.match(str(value)) or (_SECRET_KEY.search(key) and len(str(value)) >= 12):
            raise _pasted_key(table, key)


def _pasted_key(table: Table, key: str) -> UsageError:
    return table.error(
        key,
        f'"{key}" seems to hold a key or token, and config.toml must not. Put it in the environment or in '
        f"{table.path.with_name('.env')}, as OPENAI_API_KEY=… for instance. "
        'A provider names its variable: api_key_env = "MY_KEY".',
    )


def _by_name(table: Table) -> Table:
    return table.named({key: slug(key) for key in table.values})


def _keys(kind: type) -> list[str]:
    return [field.name for field in fields(kind)]


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, "")}


def _providers(section: Table, environ: Mapping[str, str]) -> dict[str, Provider]:
    section = _by_name(section)
    if EMBEDDED in section:
        raise section.error(EMBEDDED, f'"{EMBEDDED}" is the embedded model; give this provider another name.')
    providers = {name: _provider(name, section.table(name), environ) for name in section.values}
    if _openai_in(environ):
        provider = providers.get(_OPENAI, Provider(api_key_env="OPENAI_API_KEY"))
        url = environ.get("OPENAI_BASE_URL", "").strip()
        if url and not _is_address(url):
            raise UsageError("OPENAI_BASE_URL must be an address such as http://localhost:11434/v1.")
        providers[_OPENAI] = replace(provider, base_url=url or provider.base_url)
    return providers


def _openai_in(environ: Mapping[str, str]) -> bool:
    return any(environ.get(name, "").strip() for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"))


def _provider(name: str, table: Table, environ: Mapping[str, str]) -> Provider:
    table = table.expect(_keys(Provider), {"url": "base_url"})
    url = table.text("base_url", Provider.base_url if name == _OPENAI else "")
    if not _is_address(url):
        raise table.error(
            "base_url", f'provider "{name}" needs a base_url such as "http://localhost:11434/v1".'
        )
    if "@" in urlsplit(url).netloc:
        raise _pasted_key(table, "base_url")
    variable = table.text("api_key_env", "OPENAI_API_KEY" if name == _OPENAI else "").strip("${}")
    if variable and variable not in environ:
        if not re.fullmatch(r"[A-Za-z_]\w*", variable) or re.search(r"(?=[^_]*\d)[^_]{20}", variable):
            raise _pasted_key(table, "api_key_env")
        variable = variable.upper()
    return Provider(
        base_url=url,
        api_key_env=variable,
        model=table.text("model"),
        context=table.whole("context", 512),
        vision=table.flag("vision"),
        small=table.flag("small"),
        **_given(concurrency=table.whole("concurrency", 1), timeout=table.number("timeout", 0.01)),
    )


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _default(top: Table, providers: Mapping[str, Provider], environ: Mapping[str, str]) -> ModelChoice:
    written = _named_choice(top, (EMBEDDED, _OPENAI, *providers))
    implied = _OPENAI if _openai_in(environ) else next(iter(providers), EMBEDDED)
    return ModelChoice(
        written.provider or implied, environ.get("PANELIST_MODEL", "").strip() or written.model
    )


def _choice(parent: Table, key: str, known: Collection[str]) -> ModelChoice | None:
    """A section with a provider and a model, or just the name of a model at the default provider."""
    if isinstance(parent.values.get(key), str):
        choice = ModelChoice(model=parent.text(key))
    else:
        choice = _named_choice(parent.table(key).expect(_keys(ModelChoice)), known)
    return None if choice == ModelChoice() else choice


def _named_choice(table: Table, known: Collection[str]) -> ModelChoice:
    provider = slug(table.text("provider"))
    if provider and provider not in known:
        raise table.error("provider", f"there is no [providers.{provider}]{nearest(provider, set(known))}")
    return ModelChoice(provider, table.text("model"))


def _local(table: Table, home: Path) -> Local:
    table = table.expect(_keys(Local))
    model = next(iter(table.paths("model")), "")
    if model and os.path.isfile(beside := home / _expanded(model)):  # noqa: PTH113
        model = str(beside)
    return Local(model, threads=table.whole("threads", 1), **_given(context=table.whole("context", 512)))


def _caps(section: Table) -> Caps:
    section = section.expect(_keys(Caps), {"server_day": "space_day", "workspace_day": "space_day"})

    def cap(name: str, default: Cap) -> Cap:
        table = section.table(name).expect(_keys(Cap))
        return replace(default, **_given(tokens=table.whole("tokens"), dollars=table.number("dollars")))

    return Caps(**{name: cap(name, getattr(Caps(), name)) for name in _keys(Caps)})


def _access(section: Table) -> Access:
    section = section.expect(_keys(Access))

    def who(name: str) -> Who:
        table = section.table(name).expect(_keys(Who), _WHO)
        return Who(**{key: _ids(table, key) for key in table.values})

    return Access(who("allow"), who("deny"), _ids(section, "admins"), _ids(section, "persona_editors"))


def _ids(table: Table, key: str) -> tuple[str, ...]:
    """A name in a deny list would match nobody, and so quietly let them in."""
    ids = table.texts(key, commas=True)
    if any(re.search(r"^[#@<]|\s", one) for one in ids):
        raise table.error(key, f'"{key}" takes ids, such as 81384788765712384 or "C024BE91L", not names.')
    return tuple(one.upper() if re.fullmatch(r"[cdegstuw]0[a-z0-9]{7,11}", one) else one for one in ids)
