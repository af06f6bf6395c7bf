"""Settings, the manifest and the doctor."""

import json

import pytest

from panelist.app import Panelist
from panelist.config import Config
from panelist.errors import PanelistError, UsageError
from panelist.platforms.slack import create, doctor, manifest, setup
from panelist.testing.slack import FakeSlack


def config(tmp_path, environ, **changes):
    return Config(tmp_path, environ={**environ, **changes})


def failures(checks):
    return [f"{check.what}: {check.detail}" for check in checks if not check.ok]


async def printed_manifest(tmp_path, **environ):
    text = await setup(config(tmp_path, environ))
    return json.loads(text[text.index("{") :])


async def test_without_tokens_slack_is_off(tmp_path):
    assert create(config(tmp_path, {})) is None
    assert await doctor(config(tmp_path, {}), "", False) == []


@pytest.mark.parametrize(
    ("environ", "named"),
    [
        ({"SLACK_BOT_TOKEN": "xoxb-1"}, "SLACK_APP_TOKEN"),
        ({"SLACK_APP_TOKEN": "xapp-1"}, "SLACK_BOT_TOKEN is not set"),
        ({"SLACK_BOT_TOKEN": "xapp-1", "SLACK_APP_TOKEN": "xoxb-1"}, 'should begin with "xoxb-"'),
        ({"SLACK_BOT_TOKEN": "xoxb-1\u200b", "SLACK_APP_TOKEN": "xapp-1"}, "Copy it again"),
        ({"SLACK_BOT_TOKEN": "xoxb-1", "PANELIST_SLACK_LISTEN": "everywhere"}, "PANELIST_SLACK_LISTEN"),
        ({"SLACK_BOT_TOKEN": "xoxb-1", "PANELIST_SLACK_SPEED": "nan"}, "PANELIST_SLACK_SPEED"),
        ({"SLACK_BOT_TOKEN": "xoxb-1", "PANELIST_SLACK_API_URL": "slack"}, "PANELIST_SLACK_API_URL"),
    ],
)
async def test_a_missing_or_wrong_setting_is_named(tmp_path, environ, named):
    with pytest.raises(UsageError, match=named):
        create(config(tmp_path, environ))
    assert named in " ".join(failures(await doctor(config(tmp_path, environ), "", False)))


@pytest.mark.parametrize(
    ("name", "token"), [("SLACK_BOT_TOKEN", "xoxb-old"), ("SLACK_APP_TOKEN", "xapp-old")]
)
async def test_a_revoked_token_stops_the_bot_with_its_name(slack, model, tmp_path, name, token):
    wrong = config(tmp_path, slack.environ, **{name: token})
    async with Panelist(wrong, models=model) as app:
        with pytest.raises(PanelistError, match=name):
            await create(wrong).run(app)
    (failure,) = failures(await doctor(wrong, "", False))
    assert name in failure
    assert token not in failure


async def test_the_printed_manifest_is_the_one_that_the_tests_install(tmp_path):
    assert await printed_manifest(tmp_path) == FakeSlack().workspace.manifest


async def test_the_manifest_for_http_has_the_address_everywhere(tmp_path):
    printed = await printed_manifest(
        tmp_path, PANELIST_SLACK_PUBLIC_URL="https://bot.example.com/", PANELIST_SLACK_COMMAND="ideas"
    )
    (slash,), settings = printed["features"]["slash_commands"], printed["settings"]
    urls = {
        slash["url"],
        *(settings[part]["request_url"] for part in ("interactivity", "event_subscriptions")),
    }
    assert urls == {"https://bot.example.com/slack/events"}
    assert (slash["command"], settings["socket_mode_enabled"]) == ("/ideas", False)


async def test_the_doctor_names_each_missing_scope(slack, tmp_path):
    assert failures(await doctor(config(tmp_path, slack.environ), "", False)) == []
    slack.workspace.scopes -= {"files:read", "im:write"}
    (failure,) = failures(await doctor(config(tmp_path, slack.environ), "", False))
    assert "files:read, im:write" in failure


async def test_the_doctor_posts_only_when_asked_and_only_where_invited(slack, tmp_path):
    joined, other = slack.channel("a"), slack.channel("b", invited=False)
    assert failures(await doctor(config(tmp_path, slack.environ), joined.id, False)) == []
    assert "/invite" in failures(await doctor(config(tmp_path, slack.environ), other.id, True))[0]
    assert "id" in failures(await doctor(config(tmp_path, slack.environ), "#a", True))[0]
    link = f"https://example.slack.com/archives/{other.id}"
    assert "/invite" in failures(await doctor(config(tmp_path, slack.environ), link, True))[0]
    assert not joined.messages + other.messages


@pytest.mark.parametrize("customize", [True, False])
async def test_the_live_check_reports_what_slack_really_does(tmp_path, customize):
    async with FakeSlack() as slack:
        channel = slack.channel("test", slack.person("Maya"))
        slack.workspace.scopes -= set() if customize else {"chat:write.customize"}
        checks = await doctor(config(tmp_path, slack.environ), channel.id, True)
    assert [f.count("chat:write.customize") for f in failures(checks)] == ([] if customize else [1, 1])
    assert "lost at the end of a stream" in checks[-1].detail
    assert len(channel.messages) == 1
    assert slack.violations == []
    assert set(slack.pings) <= {"<@U0PANELIST>", "@U0PANELIST"}


def test_the_data_page_explains_every_scope(pytestconfig):
    page = (pytestconfig.rootpath / "docs/slack-data.md").read_text()
    assert [scope for scope in manifest.scopes() if f"`{scope}`" not in page] == []
