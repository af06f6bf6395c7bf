"""Where requests go: a provider's address and a proxy's, from the many ways in which people write them."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from panelist.errors import UsageError
from panelist.models import Unconfigured, hosts

_OPERATION = re.compile(r"/(chat/completions|completions|responses|messages|embeddings|models)$")
_DEPLOYMENT = re.compile(r"/openai/deployments/([^/]+)")
_PROXY_SCHEMES = {
    "http": "http",
    "https": "https",
    "socks": "socks5h",
    "socks5": "socks5",
    "socks5h": "socks5h",
}


@dataclass(frozen=True)
class Address:
    url: str
    """The root of the API. It is fit to show, as the query may not be."""
    query: tuple[tuple[str, str], ...] = ()
    model: str = ""
    """The one that the address names, as an Azure deployment's does."""


@dataclass(frozen=True)
class Proxy:
    url: str
    shown: str
    """Without its password, and with where it was set."""


def read_address(provider: str, written: str) -> Address:
    """Takes a provider's home address or a whole endpoint, as well as the root of its API."""
    parts = _split(written.strip())
    if parts and "@" in parts.netloc:
        raise UsageError(
            f'The base URL of provider "{provider}" cannot hold a password. Give it a key instead.'
        )
    if not parts or parts.scheme not in ("http", "https"):
        raise UsageError(f'The base URL of provider "{provider}" must look like http://localhost:11434/v1.')
    origin, path = f"{parts.scheme}://{parts.netloc}", _OPERATION.sub("", parts.path.rstrip("/"))
    host = hosts.host_at(origin)
    if host in hosts.HOSTED:
        deployment = _DEPLOYMENT.match(path)
        return Address(origin + host.path, model=unquote(deployment[1]) if deployment else "")
    if host is hosts.OLLAMA and re.fullmatch(r"(/api(/\w+)?)?", path):
        path = host.path
    return Address(origin + path, tuple(parse_qsl(parts.query)))


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".localhost", ".internal", ".lan"))


def proxy_for(url: str, environ: Mapping[str, str]) -> Proxy | None:
    """Only the setting that applies to this address is read, so an odd one for another purpose does no harm."""
    if is_local(url):
        return None  # A proxy cannot reach this machine or its network.
    from urllib import request

    # As in curl, the lower-case variable wins.
    named = {k.lower()[:-6]: v for k, v in sorted(environ.items()) if k.lower().endswith("_proxy")}
    settings, parts = request.getproxies() | named, urlsplit(url)
    kind = next((kind for kind in (parts.scheme, "all") if settings.get(kind, "").strip()), None)
    if kind is None:
        return None
    exempt = [
        name.lstrip("*.") or "*" for name in re.split(r"[\s,;]+", settings.get("no", "").lower()) if name
    ]
    names = (f".{parts.hostname}", f".{parts.netloc.lower()}")
    if any(name == "*" or own.endswith(f".{name}") for name in exempt for own in names):
        return None
    if not named and request.proxy_bypass(parts.netloc):  # The exceptions in macOS's or Windows's settings.
        return None
    source = f"{kind.upper()}_PROXY" if kind in named else "the system's settings"
    written = settings[kind].strip().strip("\"'")
    proxy = _split(written if "://" in written else f"http://{written}")
    if not proxy or proxy.scheme not in _PROXY_SCHEMES:
        raise Unconfigured(f"The proxy in {source} must look like http://HOST:PORT or socks5://HOST:PORT.")
    shown = f"{proxy.netloc.rpartition('@')[2]}, from {source}"
    return Proxy(f"{_PROXY_SCHEMES[proxy.scheme]}://{proxy.netloc}", shown)


def _split(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url)
        sound = parts.hostname and parts.port != 0 and url.isprintable() and " " not in parts.netloc
    except ValueError:
        return None
    return parts if sound else None
