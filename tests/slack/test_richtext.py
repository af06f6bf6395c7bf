import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from panelist.platforms.slack import layout, richtext
from panelist.platforms.slack.reader import to_markdown
from panelist.testing.slack import blockkit
from panelist.views import Button, Card, Notice, Post, Speaker

PINGS = "@everyone <@&1> <!channel> <@U0123> <!subteam^S1|team> @here &lt;!here&gt;"


def styled(block, style):
    return [node["text"] for node in blockkit.walk(block) if style in node.get("style", ())]


def accepted(messages):
    for message in messages:
        blockkit.check_message(message["blocks"])
        assert 0 < blockkit.length(message["text"]) <= 4000
        assert not blockkit.pings(message["text"], message["blocks"])
    return "\n".join(blockkit.read(message["blocks"]) for message in messages)


@pytest.mark.parametrize("bold", ["重要", "「重要」", "重要。"])
def test_bold_works_without_spaces_around_it(bold):
    block = richtext.convert(f"これは**{bold}**です")
    assert blockkit.read(block) == f"これは{bold}です"
    assert styled(block, "bold") == [bold]


def test_asterisks_that_are_meant_stay():
    assert (
        blockkit.read(richtext.convert(r"2 * 3, \*\*not bold\*\*, `a**b**`")) == "2 * 3, **not bold**, a**b**"
    )


def test_a_nested_list_keeps_its_shape_and_numbers():
    lists = richtext.convert("3. three\n   * inner\n4. four")["elements"]
    assert [(x["style"], x["indent"], x.get("offset"), blockkit.read(x)) for x in lists] == [
        ("ordered", 0, 2, "three"),
        ("bullet", 1, None, "inner"),
        ("ordered", 0, 3, "four"),
    ]


def test_a_paragraph_after_a_list_is_set_apart_from_it():
    assert blockkit.read(richtext.convert("#1\n- a\n\n#2\n- b")) == "#1\na\n\n#2\nb"


def test_a_table_reads_as_one_line_a_row():
    table = "| Idea | Cost |\n|---|--:|\n| **Gift** | $5 |\n| Board | |"
    assert blockkit.read(richtext.convert(table)) == "Idea: Gift · Cost: $5\nIdea: Board"


def test_only_web_and_mail_addresses_become_links():
    block = richtext.convert(
        "[a](https://example.com/x?a=1&b=2), [b](slack://open) and https://example.org/y."
    )
    assert [n["url"] for n in blockkit.walk(block) if n["type"] == "link"] == [
        "https://example.com/x?a=1&b=2",
        "https://example.org/y",
    ]
    assert blockkit.read(block) == "a, b (slack://open) and https://example.org/y."


def test_markup_in_code_is_untouched():
    code = '<!DOCTYPE html>\n<a href="x">&amp; me@here.org</a>'
    assert blockkit.read(richtext.convert(f"```html\n{code}\n```")) == code


@pytest.mark.parametrize("prose", [1900, 3300, 30_000])
def test_a_long_reply_loses_nothing_and_keeps_its_code_whole(prose):
    code = "\n".join(f"line_{n:03} = 1 * 2" for n in range(38))
    messages = layout.post(Post("k", "word " * (prose // 5) + f"\n\n```py\n{code}\n```"))
    assert accepted(messages).count("word") == prose // 5
    blocks = [
        n for m in messages for n in blockkit.walk(m["blocks"]) if n["type"] == "rich_text_preformatted"
    ]
    assert [blockkit.read(block) for block in blocks] == [code]
    assert len({layout.key_of(message) for message in messages}) == len(messages)


def test_a_table_that_grows_when_drawn_still_fits():
    table = f"| {'a' * 200} | {'b' * 200} |\n|-|-|\n" + "".join(f"|r{n}|x|\n" for n in range(300))
    seen = accepted(layout.post(Post("k", table)))
    assert all(f"r{n}" in seen for n in range(300))


def test_nothing_pings_from_a_post_a_card_or_a_notice():
    speaker, buttons = Speaker("x", PINGS), (Button(PINGS, "stop"),)
    card = Card("s", PINGS, PINGS, PINGS, (speaker,), "running", PINGS, PINGS, 5.0, PINGS, buttons)
    posts = layout.post(Post("k", f"{PINGS}\n\n`{PINGS}` [{PINGS}](https://example.com)", speaker))
    seen = accepted([layout.card(card), *posts, *layout.notice(Notice(PINGS, buttons))])
    assert "@everyone <@&1> <!channel>" in seen.replace("\u200b", "")
    assert "<" not in posts[0]["username"]


@pytest.mark.parametrize(
    ("speaker", "shown"),
    [
        (Speaker("a", "Ecologist", "🌱"), {"username": "Ecologist", "icon_emoji": ":seedling:"}),
        (Speaker("a", "Judge", "⚖️", "/on/disk.png"), {"username": "Judge", "icon_emoji": ":scales:"}),
        (
            Speaker("a", "Bo", "", "https://example.com/b"),
            {"username": "Bo", "icon_url": "https://example.com/b"},
        ),
        (Speaker("a", "批评家", "§"), {"username": "§ 批评家"}),
        (Speaker("a", "x" * 81), {"username": "x" * 79 + "…"}),
        (Speaker("a", " "), {"username": "Persona"}),
    ],
)
def test_a_persona_appears_under_a_name_and_icon_that_slack_takes(speaker, shown):
    (message,) = layout.post(Post("k", "Hi", speaker))
    assert {key: value for key, value in message.items() if key.startswith(("username", "icon"))} == shown


PIECES = [
    "*",
    "**",
    "`",
    "```",
    "\n",
    "\n\n",
    "- ",
    "1. ",
    "> ",
    "  ",
    "|",
    "|-|\n",
    "#",
    "[",
    "](",
    ")",
    "!",
]
PIECES += ["<", "@U1>", "<!here>", "&lt;", "https://a.b", "x", "😀" * 900, "\ud83d", "~~", "\\", "---"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_markdown_makes_messages_that_slack_takes(text):
    assert accepted(layout.post(Post("k", f"{text}\n\nend"))).count("end") == 1


@pytest.mark.parametrize("opening", [">", "- ", "*a **", "["])
def test_absurd_nesting_is_still_drawn(opening):
    assert "core" in accepted(layout.post(Post("k", opening * 600 + "core")))


@pytest.mark.parametrize(
    ("mrkdwn", "markdown"),
    [
        ("ask <@U1> in <#C1|old> or <!subteam^S1>", "ask @Maya in #product or @design"),
        ("<!here> a &lt;b&gt; &amp;amp;", "@here a <b> &amp;"),
        (
            "<https://a.b/c?d&amp;e|this> <http://a.com|a.com> <https://a.b>",
            "[this](https://a.b/c?d&e) a.com https://a.b",
        ),
        (":+1::tada: :our-logo: a:b:c `:tada:`", "👍🎉 :our-logo: a:b:c `:tada:`"),
        ("*bold* ~gone~ `*code*` 2*3*4", "**bold** ~~gone~~ `*code*` 2*3*4"),
        ("run ```a *b*``` now", "run \n```\na *b*\n```\n now"),
    ],
)
def test_what_people_type_becomes_plain_markdown(mrkdwn, markdown):
    assert to_markdown(mrkdwn, {"U1": "Maya", "C1": "product", "S1": "design"}) == markdown
