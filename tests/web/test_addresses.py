"""Pure functions on strings. Nothing here opens a connection."""

import pytest

from panelist.web.addresses import find_links, is_public

NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.9.9.9 168.63.129.16 169.254.169.254 172.16.0.1
    192.0.0.192 192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 ::127.0.0.1 ::8.8.8.8 ::ffff:127.0.0.1 ::ffff:7f00:1 ::ffff:10.0.0.1 ::ffff:169.254.169.254 ::ffff:0:7f00:1
    64:ff9b::7f00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0
    fec0::1 ff02::1 ff0e::1 2606:4700::1%1
    localhost example.com 2130706433 0x7f.1 0177.0.0.1 127.1
"""


def test_only_an_address_on_the_public_internet_is_public():
    assert [address for address in ("", *NOT_PUBLIC.split()) if is_public(address)] == []
    public = ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]
    assert [address for address in public if is_public(address)] == public


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("Notes: https://a.example/x.", ["https://a.example/x"]),
        ("(see https://a.example/Tea_(meal)), ok?", ["https://a.example/Tea_(meal)"]),
        (
            "[this](https://a.example/?a=1&b=2) <http://b.example>",
            ["https://a.example/?a=1&b=2", "http://b.example"],
        ),
        ("**https://a.example/a_b_c**", ["https://a.example/a_b_c"]),
        ("https://a.example/x#top https://a.example/x#end", ["https://a.example/x"]),
        ("See\n\n    https://a.example/é", ["https://a.example/%C3%A9"]),
        ("https://team.slack.com/archives/C1/p2", []),
        ("http://wiki:8080/Home", ["http://wiki:8080/Home"]),
        ("`curl https://a.example` and\n```\nhttps://b.example\n```", []),
        ("notes.md, node.js, me@a.example, ftp://a.example, [x](file:///notes.txt), https://", []),
    ],
)
def test_links_are_found_as_people_write_them(text, links):
    assert find_links(text) == links
