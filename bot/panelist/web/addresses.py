"""Finding the links in a message, and telling a public address from any other. No I/O."""

import re
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SLACK_MESSAGE = re.compile(r"https://[\w.-]+\.slack\.com/archives/")
"""Slack itself shares the message that this points at. A fetch would only meet its sign-in."""
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_NOT_PUBLIC = (
    # Some versions of Python take these for global. Tunnels can lead to any IPv4 address.
    *map(
        ip_network, ("192.0.0.0/24", "192.88.99.0/24", "224.0.0.0/4", "2001::/23", "2002::/16", "3fff::/20")
    ),
    ip_network("168.63.129.16/32"),  # Azure's agent for its machines, which has a public number.
)


def find_links(text: str) -> list[str]:
    """Each http or https address once, without its fragment. One in code is an example, and is left alone."""
    if "://" not in text:
        return []
    inline = (token for block in _markdown().parse(text) for token in block.children or ())
    targets = (str(token.attrs["href"]) for token in inline if token.type == "link_open")
    wanted = (url.partition("#")[0] for url in targets if url.lower().startswith(("http://", "https://")))
    return list(dict.fromkeys(url for url in wanted if not _SLACK_MESSAGE.match(url)))


def is_public(address: str) -> bool:
    """Whether this is the number of a machine on the public internet. A name is not."""
    try:
        number = ip_address(address)
    except ValueError:
        return False
    if isinstance(number, IPv6Address):
        if number.ipv4_mapped or number in _NAT64:
            number = IPv4Address(number.packed[-4:])
        elif number.scope_id or number not in _GLOBAL_UNICAST:
            return False
    return number.is_global and not any(number in network for network in _NOT_PUBLIC)


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("js-default", {"linkify": True}).disable(["code", "table", "reference"])
    assert markdown.linkify
    # Or notes.md would be a site in Moldova.
    markdown.linkify.set({"fuzzy_link": False, "fuzzy_email": False})
    return markdown
