"""From what a server sends to the text that a panel gets."""

import asyncio
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from panelist.cli import main
from panelist.config import LinkRules
from panelist.errors import UsageError
from panelist.files.documents import Readers
from panelist.files.formats import extract
from panelist.files.settings import load_config
from panelist.testing.model import improvise_for
from panelist.testing.model_server import ModelServer
from panelist.web.reader import Web
from tests.web.conftest import Site

PROSE = "".join(
    f"<p>In week {n}, four in ten of the teams on trial used single sign-on.</p>" for n in range(9)
)
ARTICLE = f"""<!doctype html><title>Trial notes</title>
<nav><a href="/">Home</a> <a href="/jobs">Careers</a></nav>
<article><h1>What we found</h1>{PROSE}<p hidden>Unseen</p><p style="display:none">Unseen</p><!-- Unseen -->
<p>The room is 10<sup>2</sup> metres, see <a href="https://b.example/target">the plan</a>.</p>
<table><tr><th>Plan</th><th>Seats</th><th>Price</th></tr><tr><td>Team</td><td></td><td>12</td></tr></table>
</article><footer>All rights reserved</footer><script>Unseen</script>"""


def test_a_page_gives_its_title_and_main_text_and_nothing_hidden():
    page = extract("page.html", ARTICLE.encode(), "")
    assert page.title == "Trial notes"
    for kept in ("In week 8", "10² metres, see the plan.", "| Team |  | 12 |"):
        assert kept in page.text
    assert [word for word in ("Careers", "rights", "Unseen", "target") if word in page.text] == []


@pytest.mark.parametrize(
    ("data", "charset", "text"),
    [
        ("<p>Příliš".encode("iso8859-2"), "ISO-8859-2", "Příliš"),
        ('<meta charset="iso-8859-2"><p>Příliš'.encode("iso8859-2"), "", "Příliš"),
        ("<p>“Tea”".encode("cp1252"), "iso-8859-1", "“Tea”"),
        ("<p>Příliš".encode(), "nonsense", "Příliš"),
        ("<p>Příliš".encode(), "zlib", "Příliš"),
    ],
)
def test_a_page_is_decoded_as_it_is_declared(data, charset, text):
    assert extract("page.html", data, charset).text == text


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (
            '<div id="app"></div><noscript>Enable scripts</noscript><script>go()</script>',
            "until its scripts run",
        ),
        ('<h1>Welcome back</h1><form><input type="password"></form>', "asks for a sign-in"),
    ],
)
def test_a_page_with_nothing_to_read_is_not_taken_for_read(source, cause):
    with pytest.raises(UsageError, match=cause):
        extract("page.html", source.encode(), "")


async def test_a_document_is_read_as_a_file_is_and_its_errors_hold_no_name_of_the_servers(site):
    site.serve("/sales.csv", body=b"Tea;12\nMilk;3\n", content_type="text/csv")
    site.serve("/obey-me.pdf", body=b"%PDF-1.7 and no more", content_type="application/octet-stream")
    web = Web(LinkRules(allow=("127.0.0.1",)), Readers())
    table = await web.read(site.url("/sales.csv", "127.0.0.1"), "maya")
    assert (table.title, table.text) == ("sales.csv", "Tea,12\nMilk,3")
    with pytest.raises(UsageError, match=r"^It is a damaged PDF"):
        await web.read(site.url("/obey-me.pdf", "127.0.0.1"), "maya")


def configure(text):
    (home := Path(os.environ["PANELIST_HOME"])).mkdir(exist_ok=True)
    (home / "config.toml").write_text(text)


def test_the_settings(monkeypatch):
    configure('[links]\nallow = ["wiki.example.com", "wiki:8080", "[fd00::1]"]')
    assert load_config().links == LinkRules(False, ("wiki.example.com", "wiki:8080", "[fd00::1]"))
    monkeypatch.delenv("PANELIST_LINKS")
    assert load_config().links.enabled
    configure("[links]\nenabled = false")
    assert not load_config().links.enabled
    for host in ("https://wiki.example.com", "*.example.com", "wiki:99999", "[::x]", "[1]"):
        configure(f'[links]\nallow = ["{host}"]')
        with pytest.raises(UsageError, match=r"line 2: .*takes hosts"):
            load_config()


async def test_a_brainstorm_in_the_terminal_reads_its_link(monkeypatch):
    site = Site()
    site.serve("/notes", text=ARTICLE, content_type="text/html")
    async with site.server, ModelServer(reply=improvise_for) as server:
        configure(f'[links]\nallow = ["127.0.0.1:{site.server.port}"]')
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("PANELIST_LINKS", "on")
        topic = f"More invites? Notes: {site.url('/notes', '127.0.0.1')}"
        done = await asyncio.to_thread(CliRunner().invoke, main, ["brainstorm", topic, "--no-input"])
    assert done.exit_code == 0, done.output
    assert "Read **L1** `Trial notes`" in done.output
    assert len(site.requests) == 1
    assert "four in ten of the teams" in str(server.requests[-1])
