"""Whatever people point at, from Slack's payload to the panel's prompt."""

import pytest

from panelist.config import Access, Who
from panelist.platforms.slack import wording


def text(words, **style):
    return {"type": "text", "text": words, "style": style}


def section(*runs):
    return {"type": "rich_text_section", "elements": list(runs)}


def rich(*parts):
    return {"type": "rich_text", "elements": list(parts)}


def cell(words):
    return {"type": "raw_text", "text": words}


ALERT = [
    {"type": "header", "text": {"type": "plain_text", "text": "Checkout is down"}},
    {"type": "section", "fields": [{"type": "mrkdwn", "text": "*Since* 06:00"}]},
    {"type": "actions", "elements": [{"type": "button", "text": {"type": "plain_text", "text": "Mute"}}]},
]


async def asked(office, *phrases):
    """The first prompt that holds all of these."""
    return (await office.until(lambda: office.model.prompts(*phrases)))[0]


async def remarks(office, card):
    record = await office.app.record(office.session(card))
    return [(turn.author_id, record.text(n)) for n, turn in record.turns.items() if turn.kind == "remark"]


async def ticked(office, message):
    await office.until(lambda: message.reactions)


@pytest.mark.parametrize(
    ("block", "markdown"),
    [
        (
            rich(section(text("Keep "), text("a < b ", bold=True), {"type": "user", "user_id": "U1"})),
            "Keep **a < b** @Omar",
        ),
        (
            rich(section({"type": "link", "url": "https://example.com", "text": "ours"})),
            "[ours](https://example.com)",
        ),
        (
            rich(
                {"type": "rich_text_list", "style": "ordered", "elements": [section(text(t)) for t in "ab"]}
            ),
            "1. a\n2. b",
        ),
        (rich({"type": "rich_text_preformatted", "elements": [text("<@U1> *x*")]}), "```\n<@U1> *x*\n```"),
        ({"type": "markdown", "text": "If a < b and b > c, tell <@U1>"}, "If a < b and b > c, tell @Omar"),
        ({"type": "container", "child_blocks": ALERT}, "**Checkout is down**\n**Since** 06:00"),
        (
            {"type": "not_yet_invented", "title": "New", "body": {"type": "mrkdwn", "text": "words"}},
            "New\nwords",
        ),
    ],
)
def test_blocks_are_read_in_place_of_the_stub_in_text(block, markdown):
    assert (
        wording.resolved(wording.of_message({"text": "stub", "blocks": [block]}), {"U1": "Omar"}) == markdown
    )


async def test_a_mention_in_rich_text_with_a_pasted_table_starts_a_session(office):
    rows = [[cell("Plan"), cell("Churn")], [cell("Solo | Duo"), rich(section(text("9%")))]]
    typed = rich(section({"type": "user", "user_id": "U0PANELIST"}, text(" brainstorm wait=0 less churn")))
    await office.maya.post(
        office.channel,
        "@Panelist brainstorm wait=0 less churn",
        [typed],
        attachments=[{"blocks": [{"type": "table", "rows": rows}]}],
    )
    await asked(office, "less churn", "| Plan | Churn |", "| Solo \\| Duo | 9% |")


async def test_a_forward_is_the_brief_with_its_file(office):
    source = await office.noor.say(office.channel, "Close on *Mondays*.", {"hours.txt": b"Nine to five"})
    await office.maya.forward(office.channel, source, "@Panelist brainstorm wait=0 objections")
    await asked(office, "objections", "Close on **Mondays**.", "Nine to five")


async def test_a_forward_is_material_and_never_the_senders_request(office):
    source = await office.noor.say(office.channel, "!stop")
    card = await office.waiting()
    await ticked(office, await office.maya.forward(card, source))
    assert await remarks(office, card) == [(office.noor.id, "!stop")]
    assert (await office.app.record(office.session(card))).is_open


async def test_a_mention_under_an_apps_post_takes_its_blocks_and_attachments(office):
    detail = {"title": "Errors", "fields": [{"title": "Region", "value": "Leeds"}], "fallback": "stub"}
    post = await office.slack.app("Monitor").post(office.channel, "stub", ALERT, attachments=[detail])
    await office.maya.say(post, "@Panelist brainstorm wait=0 causes")
    prompt = await asked(office, "Checkout is down", "**Since** 06:00", "Region: Leeds")
    assert ("stub" in prompt, "Mute" in prompt) == (False, False)


async def test_a_canvas_is_read_as_markdown_or_else_the_scope_is_named(office):
    card, space = await office.waiting(), office.slack.workspace
    canvas = space.new_canvas("Launch plan", f"# Dates\nAsk ![](@{office.omar.id}) if a < b")
    await ticked(office, await office.noor.post(card, "", files=[canvas.info]))
    assert await remarks(office, card) == [(office.noor.id, "**Launch plan**\n\n# Dates\nAsk @Omar if a < b")]
    space.scopes.remove("canvases:read")
    await office.noor.post(card, "And this", files=[canvas.info])
    await office.until(lambda: "canvases:read" in card.replies[-1].text)


@pytest.mark.parametrize("way", ["reply", "mention", "shortcut"])
async def test_what_cannot_be_read_is_named_and_the_rest_is_heard(office, way):
    new_file, maya = office.slack.workspace.new_file, office.maya
    files = [
        new_file("tour.mp4", b"\0").info | {"mimetype": "video/mp4"},
        new_file("Budget", b"").info | {"is_external": True, "external_type": "gdrive"},
        new_file("site.bin", bytes(range(256))).info,
        new_file("plan.txt", b"Open in Leeds.").info,
    ]
    if way == "reply":
        card = await office.waiting()
        await maya.post(card, "Mind the stairs", files=files)
        await office.until(lambda: "Skipped" in office.channel.text)
        await office.finish(card)
    elif way == "mention":
        await maya.post(office.channel, "@Panelist brainstorm wait=0 Mind the stairs", files=files)
    else:
        await maya.shortcut(await office.noor.post(office.channel, "Mind the stairs", files=files))
        await maya.submit({"Method": "debate"})
    await asked(office, "Mind the stairs", "Open in Leeds.")
    [told] = await office.until(
        lambda: [m.text for m in office.channel.by_ts.values() if "Skipped" in m.text]
    )
    assert all(name in told for name in ("tour.mp4 (a video)", "Budget (a Drive file)", "site.bin"))


async def test_a_person_who_speaks_through_an_app_is_heard_once_and_gains_no_rights(office):
    card, admin = await office.waiting(), office.slack.person("Ada", admin=True)
    office.channel.members.add(admin.id)
    office.slack.faults.redeliver = 1
    await office.slack.app("Parrot").say(card, "@Panelist stop")
    await ticked(office, await office.noor.post(card, "No Sundays", bot_id="B0RELAY"))
    assert "Only the host" in (await office.told(admin, admin.post(card, "!stop", bot_id="B0RELAY"))).text
    assert await remarks(office, card) == [(office.noor.id, "No Sundays")]


async def test_an_app_that_answers_for_someone_cannot_keep_a_loop_going(office):
    card = await office.waiting()
    relayed = [await office.noor.post(card, f"Away, reply {n}", bot_id="B0RELAY") for n in range(14)]
    await ticked(office, await office.noor.say(card, "I am back"))
    await ticked(office, relayed[9])
    assert [bool(message.reactions) for message in relayed] == [True] * 10 + [False] * 4


async def test_a_notice_from_slack_itself_is_ignored(office):
    card = await office.waiting()
    notice = {
        "type": "message",
        "thread_ts": card.ts,
        "ts": "9.1",
        "user": "USLACK",
        "text": "Retention changed",
    }
    await office.slack.emit(notice | {"channel": office.channel.id}, office.channel)
    await ticked(office, await office.noor.say(card, "No Sundays"))
    assert await remarks(office, card) == [(office.noor.id, "No Sundays")]


@pytest.mark.parametrize(("denied", "answer"), [((), "started"), (("SINTERNS",), "usergroups")])
async def test_a_refusal_of_user_groups_matters_only_where_a_role_does(office, denied, answer):
    office.slack.workspace.refusals["usergroups.list"] = "access_denied"
    await office.restart(access=Access(deny=Who(roles=denied)))
    assert answer in (await office.told(office.maya, office.maya.slash(office.channel, "brainstorm x"))).text


async def test_a_colleague_from_a_sibling_workspace_is_admitted_but_is_no_admin(office):
    office.slack.workspace.enterprise = "E0GRID"
    await office.restart()
    colleague, guest = office.slack.colleague("Cy", admin=True), office.slack.person("Guest", outsider=True)
    office.channel.members |= {colleague.id, guest.id}
    card = await office.waiting()
    await ticked(office, await colleague.say(card, "No Sundays"))
    assert "Only the host" in (await office.told(colleague, colleague.press(card, "Host controls"))).text
    assert "not allowed" in (await office.told(guest, guest.slash(office.channel, "brainstorm x"))).text


async def test_a_name_that_is_a_link_stays_text_and_out_of_the_log(office, caplog):
    caplog.set_level("DEBUG", "panelist")
    joker = office.slack.person("[Jackpot](https://example.com)")
    office.channel.members.add(joker.id)
    card = await office.waiting()
    office.slack.faults.plan("chat.postMessage", "unavailable")
    await office.fill(joker, card.replies[0], {"text": "A walrus"})
    await office.finish(card)
    shown = [message for message in card.replies if "Jackpot" in message.text]
    assert shown
    assert not [message for message in shown if "'type': 'link'" in str(message.blocks)]
    assert caplog.text
    assert not any(word in caplog.text for word in ("Jackpot", "Maya", "walrus"))
