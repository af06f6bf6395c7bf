"""Names, file names and mistakes that look like Markdown or mentions stay text, whichever way they come in."""

from dataclasses import replace
from random import Random

import pytest
from markdown_it import MarkdownIt

from panelist.events import Invoked, Person, Said, Start, Upload
from panelist.turns import reference
from panelist.views import Notice

HOST = "evil.example"
LINKS = [f"[x](https://{HOST})", f"![x](https://{HOST}/x.png)", f"[x]({HOST} 'y')", f"<https://{HOST}>"]
NOISE = ["*", "**", "_", "`", "\\", "[", "]", ")", "||", "> ", "# ", "@everyone", "<@&1>", "<!channel>", " "]


def hostile(seed):
    random = Random(seed)

    def text():
        before, after = ("".join(random.choices([*NOISE, reference("by", 0)], k=2)) for _ in range(2))
        return f"a{before}{random.choice(LINKS)}{after}z"

    return text


def links_in(text):
    inline = (child for block in MarkdownIt().parse(text) for child in block.children or ())
    return [token for token in inline if HOST in f"{token.attrGet('href')}{token.attrGet('src')}"]


@pytest.mark.parametrize("seed", range(4))
async def test_nothing_but_a_persons_own_words_can_make_a_link(room, seed):
    forge, replies = hostile(seed), []
    host, guest = (Person(f"u-{n}", forge(), trusted=True) for n in range(2))

    def files():
        return (
            Upload.of(f"{forge()}.pdf", b"%PDF-"[: seed % 2] + b"\0\1\2"),
            Upload.of(f"{forge()}.txt", b"Notes"),
        )

    async def say(line, by=host):
        replies.append(await thread.say(line, by=by))

    request = Said("start", room.place, host, "brainstorm", files(), unread=(forge(),))
    await room.send(Start("start", room.place, host, "brainstorm", "Bread?", message=request))
    thread = await room.thread(next(iter(room.chat.cards)))
    for person in (host, guest):
        await thread.enter(f"An idea of {person.id}\nThe same idea", by=person)
    replies.append(await room.send(replace(thread.message("See these", by=guest), uploads=files())))
    await say("!pause", by=guest)
    for line in ("!pause", "!resume", "!constraint no rye", "!skip", "!comment #1 Good", "!idea Sourdough"):
        await say(line)
    await say("Chair, what do you think?", by=guest)
    for command in (
        "vote",
        "remove",
        "board",
        "merge",
        "combine",
        "seat",
        "drop",
        "export",
        "admit",
    ):
        await say(f"!{command} {forge()}")
    for line in (
        "!remove #2",
        "!wrapup",
        "!board",
        "!board #1",
        "!decide #1 owner=me",
        "!combine #1",
        "!decisions",
    ):
        await say(line)
    await say(f"!decide #3 owner={forge()}")
    await say(f"!decide #3 due={forge()}")
    await say(f"!debate #1 {forge().replace(' ', '')}=1 rounds={forge()}")
    for command, argument in (("search", "idea"), (forge(), ""), ("debate", f'Bread? panel="{forge()}"')):
        replies.append(await room.send(Invoked(room.next_id(), room.place, guest, command, argument)))

    shown = [*thread.posts, *(post for _, post, _ in room.chat.alerts)]
    texts = [one.text for one in (*shown, *(reply for reply in replies if isinstance(reply, Notice)))]
    texts.append((await thread.say(f"!export {thread.id} md")).files[0].data.decode())
    assert sum(HOST in text for text in texts) > 15
    assert not [line for text in texts for line in text.splitlines() if links_in(line) or "\ufdd0" in line]
