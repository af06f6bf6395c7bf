import pytest

from panelist.cli.logs import Redactor
from panelist.files.settings import load_config

PIGEON = """
from panelist import PlatformKind, hookimpl
from panelist.platforms import Check

async def doctor(config, channel, live):
    return [Check(channel == "loft", "Pigeon", f"{channel} {live} {config.environ['PIGEON_KEY']}")]

@hookimpl
def register_platforms():
    return [PlatformKind("pigeon", "PIGEON_KEY", lambda config: None, doctor=doctor)]
"""


def failures(result):
    return [line.removeprefix("FAIL  ") for line in result.stdout.splitlines() if line.startswith("FAIL")]


async def test_a_sound_set_up_has_nothing_to_mend(cli, server, home):
    result = await cli("doctor")
    assert (result.exit_code, failures(result), len(server.requests)) == (0, [], 1)
    assert "set DISCORD_TOKEN" in result.stdout
    assert not (home / "panelist.db").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("config.toml", 'modle = "x"', 'did you mean "model"'),
        ("config.toml", '[chair]\nmodel = "missing"', "Chair's model: "),
        ("config.toml", '[access.deny]\npeople = ["tom99", 81384788765712384, "U024BE7LH"]', ": tom99."),
        ("panelist.db", "This is no database. " * 10, "Move it away"),
        ("plugins/bad.py", "import nothing_here", "bad.py"),
        ("personas/nurse.toml", 'name = "Nurse"\npromt = "Care."', "nurse.toml"),
    ],
)
async def test_each_fault_is_named(cli, server, home, name, text, message):
    server.any_model = False
    (home / "personas").mkdir()
    (home / name).write_text(text)
    result = await cli("doctor")
    [failure] = failures(result)
    assert result.exit_code == 1
    assert message in failure


async def test_keys_and_an_archive_that_others_can_read_are_faults(cli, server, home):
    await cli("natter", "Rain")
    (home / ".env").write_text("A=b")
    home.chmod(0o755)
    for name in (".env", "panelist.db"):
        (home / name).chmod(0o644)
    mends = [failure.partition("Run: ")[2] for failure in failures(await cli("doctor"))]
    assert mends == [f"chmod 600 {home / '.env'}", f"chmod 600 {home / 'panelist.db'}"]


async def test_a_damaged_archive_is_found(cli, server, home):
    await cli("jam", "Rain")
    with (home / "panelist.db").open("r+b") as archive:
        archive.seek(-4096, 2)
        archive.write(b"\xff" * 4096)
    [failure] = failures(await cli("doctor"))
    assert "Restore it from a backup" in failure


async def test_a_fallback_does_not_hide_a_broken_model(cli, server, home):
    server.any_model = False
    (home / "config.toml").write_text('model = "missing"\n[fallback]\nmodel = "test-model"')
    result = await cli("doctor")
    assert [failure.split(":")[0] for failure in failures(result)] == ["Model"]
    assert "ok    Fallback model" in result.stdout


async def test_a_plugins_platform_is_set_up_and_checked(cli, server, home, monkeypatch):
    (home / "plugins" / "pigeon.py").write_text(PIGEON)
    monkeypatch.setenv("PIGEON_KEY", "very-secret")
    assert "Set PIGEON_KEY" in (await cli("setup", "pigeon")).stdout
    assert failures(await cli("doctor", "--channel", "roof")) == ["Pigeon: roof False [redacted]"]
    assert "ok    Pigeon: loft True" in (await cli("doctor", "--live", "loft")).stdout


@pytest.mark.parametrize(
    ("logged", "shown"),
    [
        ("key open-sesame!", "key [redacted]!"),
        ("none of it", "none of it"),
        ("got xoxb-1234567890-abc.", "got [redacted]"),
        ("Authorization: Bearer abcdef123456", "Authorization: Bearer [redacted]"),
        ("http://me:hunter2@host/v1", "http://[redacted]@host/v1"),
        ("POST /webhooks/12/aB-c_9?wait=1", "POST /webhooks/12/[redacted]?wait=1"),
        ("wss://host/link/?ticket=ab-12&app=1", "wss://host/link/?ticket=[redacted]&app=1"),
    ],
)
def test_credentials_are_kept_out_of_logs(home, monkeypatch, logged, shown):
    (home / "config.toml").write_text(
        '[providers.own]\nbase_url = "http://127.0.0.1:1"\napi_key_env = "MAGIC"'
    )
    monkeypatch.setenv("MAGIC", "open-sesame")
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    assert Redactor(load_config())(logged) == shown
