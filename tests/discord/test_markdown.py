import pytest

from panelist.platforms.discord.markdown import drawable
from panelist.views import Notice, Speaker

TABLE = "| Plan | Cost |\n|---|--:|\n| **Free** | 0 |\n| Team | |"
ROWS = "- **Plan**: **Free** · **Cost**: 0\n- **Plan**: Team"
RULE = "─" * 12


@pytest.mark.parametrize(
    ("markdown", "drawn"),
    [
        (f"Before\n{TABLE}\n\nAfter", f"Before\n{ROWS}\n\nAfter"),
        ("> a | b\n> --|--\n> 1 | x<br>y", "> - **a**: 1 · **b**: x y"),
        ("| a | b |\n|---|---|", "**a** · **b**"),
        (f"| {'h' * 61} | b |\n|-|-|\n| | 2 |", f"**{'h' * 61}** · **b**\n- – · 2"),
        ("#### Risks ##\n###### **Deep**\n### Kept", "**Risks**\n**Deep**\n### Kept"),
        ("One\n---\nTwo\n\n* * *\n> ___", f"One\n{RULE}\nTwo\n\n{RULE}\n> {RULE}"),
    ],
)
def test_what_discord_does_not_draw_is_converted(markdown, drawn):
    assert drawable(markdown) == drawn


@pytest.mark.parametrize(
    "markdown", [f"```\n{TABLE}\n#### a\n---\n```", "||spoiler|| a | b", "a --- b ####c", "***both***", ""]
)
def test_code_and_everything_else_is_left_alone(markdown):
    assert drawable(markdown) == markdown


async def test_posts_and_replies_are_converted(discord, seam, maya, home):
    text, drawn = f"#### Costs\n{TABLE}\n\n---", f"**Costs**\n{ROWS}\n\n{RULE}"
    await seam.platform.send(home.place, seam.post(text, Speaker("a", "Ada")), again=False)
    seam.reply = Notice(text)
    answer = await maya.slash(home.thread, "panel search", text="x")
    assert [discord.read(home.thread)[0].text, answer.text] == [drawn, drawn]
