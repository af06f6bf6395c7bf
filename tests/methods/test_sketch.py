import base64
import io
import re
from contextlib import asynccontextmanager

import pytest
from PIL import Image

from panelist import UsageError, method
from panelist.archive import lookup
from panelist.archive.document import exported
from panelist.archive.report import as_html
from panelist.config import Cap, Caps, ImageModel, ModelChoice, Provider
from panelist.events import Deleted
from panelist.files.settings import load_config
from panelist.models.pool import ModelPool
from panelist.testing import check_resumable
from panelist.testing.model import improvise_for
from panelist.testing.model_server import Fail, ModelServer
from panelist.views import Heard

IMAGES = ImageModel(model="gpt-image-2.6-flare", price=0.25)
BOARD = {"frame": "no", "top": 0, "ideas": 3, "rounds": 0, "panel": "artist,builder"}
IDEA = "Lend telescopes from the roof"


@pytest.fixture(autouse=True)
def _draws(model):
    model.image_model, model.vision = IMAGES, True


async def board(room):
    """A finished brainstorm, whose #1 is Sam's."""
    thread = await room.start("brainstorm", **BOARD)
    await thread.enter(IDEA, by="Sam")
    [label] = (item.label for item in (await thread.finish()).board() if item.text == IDEA)
    return thread, label


def pictures(thread):
    return [post for post in thread.posts if post.picture]


async def saved(room, thread):
    return await room.app.store.run(lookup.whole, thread.id)


@asynccontextmanager
async def served(room, images=IMAGES):
    async with ModelServer(reply=improvise_for) as server:
        providers = {"test": Provider(server.url, vision=True)}
        await room.restart(default=ModelChoice("test", "test-model"), providers=providers, images=images)
        room.models = ModelPool(room.config)
        await room.restart()
        yield server
        await room.models.close()


async def test_an_idea_is_drawn_critiqued_and_changed_through_the_real_client(room):
    async with served(room) as server:
        thread, idea = await board(room)
        before, spent = len(server.requests), (await thread.record()).usage.dollars
        await thread.say(f"!sketch {idea}", by="Ola")
        await thread.say(f"!sketch {idea} warmer, at night", by="Ola")
        await thread.say(f"!sketch {idea} afresh in ink")
        looks = server.requests[before:]
        await thread.say("!more")
        await thread.say("Artist, why?")

    first, changed, afresh = server.drawn
    assert first | {"prompt": ""} == {
        "model": IMAGES.model,
        "prompt": "",
        "size": "1024x1024",
        "quality": "low",
    }
    assert all(IDEA in one["prompt"] and "Sam" not in one["prompt"] for one in server.drawn)
    assert ("warmer, at night" in changed["prompt"], changed["image"]) == (
        True,
        pictures(thread)[0].picture.data,
    )
    assert ("in ink" in afresh["prompt"], "image" in afresh) == (True, False)
    assert pictures(thread)[1].text == f"**On {idea}** The sketch, changed: warmer, at night"
    shown = [re.findall(r"base64,([^']+)", str(body)) for body in looks]
    assert shown == [
        [base64.b64encode(post.picture.data).decode()] for post in pictures(thread) for _ in "ab"
    ]
    later = server.requests[before + len(looks) :]
    assert later
    assert "base64" not in str(later)
    assert (await thread.record()).usage.dollars - spent == pytest.approx(0.75)


def failing(*how):
    def paint(_):
        raise Fail(*how)

    return paint


@pytest.mark.parametrize(
    ("paint", "said", "cost"),
    [
        (
            failing(400, "Rejected by the safety system.", "moderation_blocked"),
            "refused the request (400: Rejected",
            0,
        ),
        (failing(500), "was not done. The model server", 0.25),
        (lambda _: b"<svg/>", "is not a picture that can be read", 0.25),
    ],
)
async def test_a_picture_that_fails_says_why_and_is_not_asked_for_again(room, paint, said, cost):
    async with served(room) as server:
        thread, idea = await board(room)
        server.paint, before = paint, len(server.requests)
        await thread.say(f"!sketch {idea}")
        await room.restart()

    record = await thread.record()
    assert said in thread.posts[-1].text
    assert (len(server.drawn), server.requests[before:], pictures(thread)) == (1, [], [])
    assert (record.row.status, record.usage.dollars) == ("finished", cost)


async def test_an_image_model_that_has_ended_names_the_setting(room):
    async with served(room, ImageModel(model="dall-e-3")):
        thread, idea = await board(room)
        await thread.say(f"!sketch {idea}")
    assert re.search(r'cannot draw with "dall-e-3".*Check \[images\]', thread.posts[-1].text)


async def test_with_no_image_model_it_offers_the_prompt(room, model):
    model.image_model = None
    thread, idea = await board(room)
    calls = len(model.requests)
    await thread.say(f"!sketch {idea} in ink")

    assert re.search(f"no image model.*{IDEA}.*in ink", thread.posts[-1].text, re.DOTALL)
    assert (len(model.requests), model.drawn) == (calls, [])


async def test_a_panel_that_cannot_see_says_nothing_of_the_picture(room, model):
    model.vision = False
    thread, idea = await board(room)
    calls = len(model.requests)
    await thread.say(f"!sketch {idea}")

    assert thread.posts[-2].picture
    assert "takes a model that can see" in thread.posts[-1].text
    assert len(model.requests) == calls


async def test_the_asker_s_cap_stops_a_picture_before_it_is_drawn(room, model):
    thread, idea = await board(room)
    await room.restart(caps=Caps(person_day=Cap(dollars=0.7)))
    for _ in range(3):
        await thread.say(f"!sketch {idea}", by="Ola")
    assert (len(model.drawn), "near its cap of $0.70" in thread.posts[-1].text) == (2, True)
    await thread.say(f"!sketch {idea}")
    assert len(model.drawn) == 3


async def test_a_restart_after_the_drawing_does_not_pay_again(room, model):
    thread, idea = await board(room)
    release = model.hang("The picture is a sketch")
    await thread.say(f"!sketch {idea}")
    await room.restart()
    release.set()
    await room.settle()

    assert (len(model.drawn), len(pictures(thread))) == (1, 1)
    assert [post.speaker.name for post in thread.posts[-2:]] == ["Artist", "Builder"]
    assert model.requests[-1].pictures[0].data == pictures(thread)[0].picture.data


async def test_it_survives_a_crash_at_every_step(room):
    options = BOARD | {"panel": "artist", "wait": 0}
    assert await check_resumable(
        room, "brainstorm", afterwards=["!sketch #1", "!sketch #1 warmer"], **options
    )


@pytest.mark.parametrize("follow_up", [False, True])
async def test_removing_an_idea_takes_its_pictures_and_what_was_said_of_them(room, model, follow_up):
    model.when("The picture is a sketch", IDEA, reply="The QUOKKA is well placed in the frame.")
    model.when("The picture is a sketch", "in ink", reply="The moon is well placed in the frame.")
    thread, idea = await board(room)
    if follow_up:
        await thread.say("!brainstorm Other ways in frame=no top=0 ideas=3 wait=0")
        first, thread = thread, await thread.latest()
        assert thread.id != first.id
    other = "#2" if idea == "#1" else "#1"
    for line in (idea, f"{idea} warmer", f"{other} in ink"):
        await thread.say(f"!sketch {line}")
    assert len(pictures(thread)) == 3
    await thread.say(f"!remove {idea}")

    whole = exported(await saved(room, thread))
    assert [post.text.split("**")[1] for post in pictures(thread)] == [f"On {other}"]
    assert len(whole["sketches"]) == 1
    left = [turn["text"] for turn in (*whole["turns"], *whole["backstage"]) if turn["phase"] == "sketch"]
    assert not re.search("QUOKKA|█", str(left))
    assert "The moon is well placed in the frame." in left


async def test_deleting_a_picture_s_post_removes_the_picture_and_leaves_the_idea(room):
    thread, idea = await board(room)
    await thread.say(f"!sketch {idea}")
    await room.send(Deleted(pictures(thread)[0].key, thread.place))

    whole = exported(await saved(room, thread))
    assert "sketches" not in whole
    assert IDEA in [item["text"] for item in whole["board"]]


@pytest.mark.parametrize(
    ("who", "what", "left"), [("Sam", "me", 0), ("Ola", "me", 1), ("Maya", "session", 0)]
)
async def test_erasure_takes_each_picture_that_was_drawn_from_the_words(room, who, what, left):
    thread, idea = await board(room)
    await thread.say(f"!sketch {idea}")
    await thread.say(f"!sketch {idea} with a llama", by="Ola")
    await thread.say(f"!sketch {idea} warmer")
    [erase] = (await thread.say(f"!forget {what}", by=who)).buttons
    await room.command(erase.command, erase.argument, by=who)

    assert await room.app.store.run(lambda db: db["picture"].count) == left


async def test_the_report_holds_the_picture_and_the_views_of_it(room, model):
    model.when("The picture is a sketch", reply="More <b>sky</b>.")
    thread, idea = await board(room)
    await thread.say(f'!sketch {idea} "><script>')
    page = as_html(exported(await saved(room, thread)))

    [figure] = re.findall('<figure id="p.*?</figure>', page, re.DOTALL)
    data = base64.b64decode(re.search(r'src="data:image/jpeg;base64,([^"]+)"', figure)[1])
    assert Image.open(io.BytesIO(data)).size == (64, 64)
    assert (figure.count("More &lt;b&gt;sky"), IDEA in figure) == (2, True)
    assert ("img-src data:" in page, "<script" in page) == (True, False)


async def test_cocreate_draws_words_and_then_changes_the_picture(room, model):
    thread = await room.start("cocreate", "A poster for the night market")
    await thread.say("Lanterns like jellyfish")
    for line in ("!sketch", "!sketch warmer", "!sketch afresh a noodle stall", "Good"):
        await thread.say(line)

    (talk, base), (wish, changed), (words, none) = model.drawn
    assert ("jellyfish" in talk, "warmer" in wish, "noodle stall" in words) == (True, True, True)
    assert (base, changed.data, none) == (None, pictures(thread)[0].picture.data, None)
    assert [len(request.pictures) for request in model.requests] == [0, 0, 1, 1, 1, 0]


def settings(tmp_path, text):
    (tmp_path / "config.toml").write_text(text)
    return load_config({"PANELIST_HOME": str(tmp_path)})


def test_the_operator_names_the_image_model(tmp_path):
    config = settings(tmp_path, '[images]\nprovider = "openai"\nmodel = "painter"\nprice = 0.02')
    assert (config.images, "openai" in config.providers) == (
        ImageModel("openai", "painter", price=0.02),
        True,
    )
    assert settings(tmp_path, 'images = "painter"').images == ImageModel(model="painter")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("price = 1", "needs a model"),
        ('model = "m"\nprovider = "local"', "has the images API"),
        ('model = "m"\nprovider = "opneai"', "openai"),
        ('model = "m"\nprice = -1', "price"),
    ],
)
def test_a_wrong_image_setting_is_named(tmp_path, text, error):
    with pytest.raises(UsageError, match=error):
        settings(tmp_path, f"[images]\n{text}")


async def test_a_cap_that_a_methods_own_picture_meets_leaves_people_their_vote(room, model):
    @method(name="poster", help="Draw, then vote.", panel=("artist",))
    async def poster(session):
        notes = [await session.note(words, words, kind="idea") for words in ("Red", "Blue")]
        ideas = await session.publish("ideas", notes, label=lambda n: f"#{n + 1}")
        await session.draw("draw", "A poster", "The poster")
        await session.vote("vote", ideas, "Which?", judges=())
        return "Voted."

    await room.install(poster)
    await room.restart(caps=Caps(session=Cap(dollars=0.2)))
    thread = await room.start("poster", wait="10m")
    assert ("Wrapping up" in thread.text, model.drawn) == (True, [])
    assert await thread.say("!vote 2", by="Kim") == Heard()
    assert (await thread.finish()).row.status == "finished"
