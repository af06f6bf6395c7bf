"""What config.toml may hold, and reading it as a `Config`."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter

from panelist.config import (
    EMBEDDED,
    Access,
    Caps,
    Config,
    Grants,
    ImageModel,
    LinkRules,
    Local,
    McpServer,
    ModelChoice,
    Provider,
    WebSearch,
    Who,
)
from panelist.errors import UsageError, nearest
from panelist.files.names import expand_user, is_url
from panelist.files.schema import (
    CommaList,
    FileName,
    Flag,
    Id,
    Number,
    Text,
    Whole,
    by_id,
    many,
    section,
    validate,
)
from panelist.files.toml import TomlFile, read_toml
from panelist.tools import BUILT_IN

_SYNONYMS = {
    "url": "baseurl",
    "serverday": "spaceday",
    "workspaceday": "spaceday",
    "servers": "spaces",
    "workspaces": "spaces",
    "groups": "roles",
    "users": "people",
}
_SECRET_KEY = re.compile(r"(^|[_ -]|api)(key|token|secret|password)$", re.IGNORECASE)
_SECRET_VALUE = re.compile(r"\s*(sk-|gsk_|xox[a-z]-|xapp-|hf_|AIza)[\w-]{16,}")


def _platform_ids(ids: tuple[str, ...]) -> tuple[str, ...]:
    """A name in a deny list would match nobody, and so quietly let them in."""
    if any(re.search(r"^[#@<]|\s", one) for one in ids):
        raise ValueError('takes ids, such as 81384788765712384 or "C024BE91L", not names')
    return tuple(one.upper() if re.fullmatch(r"[cdegstuw]0[a-z0-9]{7,11}", one) else one for one in ids)


def _hosts(hosts: tuple[str, ...]) -> tuple[str, ...]:
    """Anything but a host would match no link, and so quietly allow nothing."""
    for host in hosts:
        try:
            valid = (
                re.fullmatch(r"([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?", host) and urlsplit(f"//{host}").port != 0
            )
        except ValueError:
            valid = False
        if not valid:
            raise ValueError(
                'takes hosts, such as "wiki.example.com" or "wiki:8080", with no scheme, path or *'
            )
    return hosts


def _model_as_section(value: Any) -> Any:
    return {"model": value} if isinstance(value, str) else value


_Ids = Annotated[CommaList, AfterValidator(_platform_ids)]
_Dollars = Annotated[Number, Field(ge=0)]
_Count = Annotated[Whole, Field(ge=1)]
_Context = Annotated[Whole, Field(ge=512)]
_CHOICE: Any = Annotated[section(ModelChoice, provider=Id, model=Text), BeforeValidator(_model_as_section)]
_WHO = section(Who, spaces=_Ids, channels=_Ids, roles=_Ids, people=_Ids)
_CAPS = {
    key: section(partial(replace, cap), tokens=Whole, dollars=_Dollars) for key, cap in vars(Caps()).items()
}
_PROVIDER = section(
    partial(Provider, base_url=""),
    base_url=Text,
    api_key_env=Text,
    model=Text,
    concurrency=_Count,
    timeout=Annotated[Number, Field(ge=0.01)],
    context=_Context,
    vision=Flag,
    small=Flag,
    reasoning_effort=Id,
    tool_calls=Flag,
)
_MCP = section(
    McpServer, command=FileName, args=many(Text), env=CommaList, url=Text, token_env=Text, reads=CommaList
)
_FILE: TypeAdapter[dict[str, Any]] = TypeAdapter(
    section(
        dict,
        provider=Id,
        model=Text,
        retention_days=Whole,
        cache_megabytes=Whole,
        plain_words=Flag,
        providers=by_id(_PROVIDER),
        chair=_CHOICE,
        fallback=_CHOICE,
        embeddings=_CHOICE,
        interpreter=_CHOICE,
        transcription=_CHOICE,
        personas=by_id(_CHOICE),
        local=section(Local, model=FileName, context=_Context, threads=_Count),
        caps=section(Caps, **_CAPS),
        access=section(Access, allow=_WHO, deny=_WHO, admins=_Ids, persona_editors=_Ids),
        tools=section(Grants, everyone=CommaList, offered=CommaList, spaces=by_id(CommaList)),
        mcp=by_id(_MCP),
        search=section(WebSearch, provider=Id, model=Text, url=Text, price=_Dollars),
        images=Annotated[
            section(ImageModel, provider=Id, model=Text, size=Text, quality=Text, price=_Dollars),
            BeforeValidator(_model_as_section),
        ],
        links=section(LinkRules, enabled=Flag, allow=Annotated[CommaList, AfterValidator(_hosts)]),
    )
)


def read_config(path: Path, environ: Mapping[str, str]) -> Config:
    """The settings as the file gives them. The default provider is empty unless the file names one."""
    file = read_toml(path, _SYNONYMS)
    _refuse_secrets(file, file.values)
    values = validate(file, _FILE)
    default = ModelChoice(values.pop("provider", ""), values.pop("model", ""))
    config = Config(path.parent, default, environ=environ, **values)
    known = {EMBEDDED, "openai", *config.providers}

    def checked(choice: ModelChoice | None, *location: str) -> ModelChoice | None:
        if choice and (name := choice.provider) and name not in known:
            raise file.error(f"there is no [providers.{name}]{nearest(name, known)}", *location, "provider")
        return None if choice == ModelChoice() else choice

    checked(default)
    _check_tools(file, config)
    checked(ModelChoice(config.search.provider) if config.search else None, "search")
    if images := config.images:
        checked(ModelChoice(images.provider), "images")
        if not images.model or (images.provider or default.provider) == EMBEDDED:
            raise file.error("[images] needs a model, at a provider that has the images API.", "images")
    in_home = config.home / expand_user(config.local.model)
    return replace(
        config,
        providers={name: _provider(file, name, given, environ) for name, given in config.providers.items()},
        chair=checked(config.chair, "chair"),
        fallback=checked(config.fallback, "fallback"),
        embeddings=checked(config.embeddings, "embeddings"),
        interpreter=checked(config.interpreter, "interpreter"),
        transcription=checked(config.transcription, "transcription"),
        personas={key: one for key, one in config.personas.items() if checked(one, "personas", key)},
        local=replace(config.local, model=str(in_home)) if os.path.isfile(in_home) else config.local,  # noqa: PTH113
    )


def _check_tools(file: TomlFile, config: Config) -> None:
    for name, server in config.mcp.items():
        if name in BUILT_IN or not name.isascii():
            raise file.error(f'"{name}" cannot name a server; use other letters from a to z.', "mcp", name)
        if server.url if server.command else not is_url(server.url):
            raise file.error(
                f'server "{name}" needs either a command, or a url that begins with http.', "mcp", name
            )
    if (search := config.search) and (search.url if search.provider else not is_url(search.url)):
        raise file.error("[search] needs either a provider, or the url of a SearXNG server.", "search")


def _provider(file: TomlFile, name: str, given: Provider, environ: Mapping[str, str]) -> Provider:
    at = ("providers", name)
    if name == EMBEDDED:
        raise file.error(f'"{EMBEDDED}" is the embedded model; give this provider another name.', *at)
    url = given.base_url or (Provider.base_url if name == "openai" else "")
    if not is_url(url):
        cause = f'provider "{name}" needs a base_url such as "http://localhost:11434/v1".'
        raise file.error(cause, *at, "base_url")
    if "@" in urlsplit(url).netloc:
        raise _secret_error(file, *at, "base_url")
    variable = (given.api_key_env or ("OPENAI_API_KEY" if name == "openai" else "")).strip("${}")
    if variable and variable not in environ:
        if not re.fullmatch(r"[A-Za-z_]\w*", variable) or re.search(r"(?=[^_]*\d)[^_]{20}", variable):
            raise _secret_error(file, *at, "api_key_env")
        variable = variable.upper()
    return replace(given, base_url=url, api_key_env=variable)


def _refuse_secrets(file: TomlFile, values: Mapping[str, Any], *location: str) -> None:
    for key, value in values.items():
        if isinstance(value, dict):
            _refuse_secrets(file, value, *location, key)
        elif _SECRET_VALUE.match(str(value)) or (_SECRET_KEY.search(key) and len(str(value)) >= 12):
            raise _secret_error(file, *location, key)


def _secret_error(file: TomlFile, *location: str) -> UsageError:
    return file.error(
        f'"{location[-1]}" seems to hold a key or token, and config.toml must not. Put it in the environment '
        f"or in {file.path.with_name('.env')}, as OPENAI_API_KEY=… for instance. "
        'A provider names its variable: api_key_env = "MY_KEY".',
        *location,
    )
