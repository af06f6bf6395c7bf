"""A workshop, through the real SDK."""

import time

from panelist.events import Place
from panelist.views import File, Post

STORY = "\n\n".join(
    f"Paragraph {n} of the tale goes on for a little while, and then it stops." for n in range(120)
)


def shared(office, card):
    files = office.slack.workspace.files
    return [files[file["id"]].data for message in card.replies for file in message.extra.get("files", ())]


async def test_feedback_comes_in_private_and_the_draft_is_filled_in(office):
    maya, noor = office.maya, office.noor
    card = await office.waiting("workshop Short stories reviewers=0")
    entering = await office.prompt(card)
    await office.fill(noor, entering, {"file": {"a.txt": STORY.encode()}, "aside": "Is the end earned?"})
    await office.fill(maya, entering, {"text": "A short one."})
    reading = await office.move_on(card, entering)
    assert shared(office, card) == [STORY.encode()]

    await maya.press(reading, "Give feedback")
    assert "Its writer asks: Is the end earned?" in str((await maya.form()).fields)
    await office.told(maya, maya.submit({"text": "The end is QUOKKA."}))
    await office.fill(noor, reading, {"text": "Too WOMBAT."})
    revising = await office.prompt(card, after=reading)
    await office.until(lambda: "QUOKKA" in noor.direct.text)

    await office.restart()
    [sent] = (message for message in card.replies if "My feedback" in message.buttons)
    fetched = (await office.told(noor, noor.press(sent, "My feedback"))).text
    assert ("QUOKKA" in fetched, "WOMBAT" in fetched) == (True, False)
    await noor.press(revising, "Revise privately")
    await noor.form()
    await office.told(noor, noor.submit({"Draft (part 4)": "The end."}))
    await office.finish(card)

    revised = shared(office, card)[1].decode()
    assert revised.endswith("\nThe end.")
    assert STORY.startswith(revised.removesuffix("The end."))
    assert not any("QUOKKA" in message.text for message in card.replies)


async def test_a_post_s_file_is_shared_once_and_taken_down_with_it(office):
    card = await office.waiting("workshop Short stories")
    place = Place("slack", "", office.channel.id, card.ts)
    post = Post("s-1", "Its opening", created=time.time(), file=File("piece-a-s-1.txt", b"All of it"))
    await office.platform.send(place, post, again=False)
    await office.restart()
    receipt = await office.platform.send(place, post, again=True)
    assert shared(office, card) == [b"All of it"]

    await office.platform.retract(place, Post(post.key, "", created=post.created), receipt)
    assert (shared(office, card), office.slack.workspace.files) == ([], {})
