import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from panelist.config import Access, Cap, Caps, Config, Local, ModelChoice, Provider, Who
from panelist.errors import UsageError
from panelist.files.settings import load_config

GROQ = '[providers.groq]\nbase_url = "https://groq.example/v1"\n'
KEY = "sk-proj-4f9a8b7c6d5e4f3a2b1c0d9e8f"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "h").mkdir()

    def load(text=None, encoding="utf-8", **environ):
        if text is not None:
            (tmp_path / "h/config.toml").write_text(text, encoding=encoding)
        return load_config({"PANELIST_HOME": str(tmp_path / "h"), **environ})

    return load


def test_with_nothing_set_the_embedded_model_is_the_default(load):
    assert load(OPENAI_API_KEY=" ").default == ModelChoice("local")


def test_with_no_config_file_no_slow_library_is_loaded(tmp_path):
    probe = (
        "import sys, panelist.files.settings as s; s.load_config({'PANELIST_HOME': '.'}); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", probe], cwd=tmp_path, text=True).split()
    assert "panelist.config" in loaded
    assert not {"pydantic", "chardet"} & set(loaded)


def test_a_key_or_an_address_makes_openai_the_default(load):
    assert load(OPENAI_API_KEY="k").providers == {"openai": Provider(api_key_env="OPENAI_API_KEY")}
    config = load(OPENAI_BASE_URL="http://localhost:1/v1", PANELIST_MODEL="m")
    assert config.default == ModelChoice("openai", "m")
    assert config.providers["openai"].base_url == "http://localhost:1/v1"


def test_the_default_is_the_one_named_then_the_environments_then_the_first(load):
    assert load(f'provider = "Groq"\n{GROQ}', OPENAI_API_KEY="k").default.provider == "groq"
    assert load(GROQ, OPENAI_API_KEY="k").default.provider == "openai"
    assert load(GROQ).default.provider == "groq"


def test_another_provider_is_never_given_the_openai_key(load):
    assert load(GROQ, OPENAI_API_KEY="k").providers["groq"].api_key_env == ""


def test_the_environment_beats_the_folders_env_file_which_beats_the_homes(load, tmp_path):
    (tmp_path / ".env").write_text("A=folder\r\nexport b = “two words”\r\n", encoding="utf-16")
    (tmp_path / "h/.env").write_text("A=home\nB=home\nC=pa$$${A}")
    environ = load(A="real").environ
    assert [environ[name] for name in "ABC"] == ["real", "two words", "pa$$${A}"]


@pytest.mark.parametrize("line", ['set A="C:/new"', '$env:A = "C:\\new"', "```sh\nA=C:/new\n```"])
def test_an_env_line_may_be_pasted_from_a_windows_shell_or_a_web_page(load, tmp_path, line):
    (tmp_path / ".env").write_text(line)
    assert load().environ["A"] == "C:/new"


@pytest.mark.parametrize("line", [KEY, f"OPENAI_API_KEY:{KEY}"])
def test_a_key_with_no_equals_sign_is_not_passed_over(load, tmp_path, line):
    (tmp_path / ".env").write_text(f"INHERITED\n{line}")
    with pytest.raises(UsageError, match="line 2: expected NAME=value"):
        load()


def test_an_env_file_can_choose_the_home(load, tmp_path):
    (tmp_path / ".env").write_text("PANELIST_HOME=elsewhere")
    assert load_config({}).home == tmp_path / "elsewhere"
    assert not (tmp_path / "elsewhere").exists()


def test_a_broken_env_line_is_named_but_not_repeated(load, tmp_path):
    (tmp_path / ".env").write_text(f'A=1\n\nOPENAI_API_KEY="{KEY}\n')
    with pytest.raises(UsageError, match=r"\.env, line 3") as caught:
        load()
    assert KEY not in str(caught.value)


def documented():
    docs = Path(__file__).parents[2] / "docs"
    page = "".join((docs / name).read_text(encoding="utf-8") for name in ("configuration.md", "tools.md"))
    return "\n".join(re.findall(r"```toml\n(.*?)```", page, re.DOTALL))


def test_the_manuals_examples_set_every_setting(load):
    config = load(documented())
    default = Config(config.home)
    assert [f.name for f in fields(Config) if getattr(config, f.name) == getattr(default, f.name)] == ["home"]
    assert config.providers["ollama"] == Provider(
        "http://localhost:11434/v1",
        "",
        "qwen3:8b",
        2,
        600,
        8192,
        vision=False,
        small=True,
        tool_calls=False,
        reasoning_effort="low",
    )
    assert config.personas["skeptic"] == ModelChoice("ollama")
    assert config.local == Local("models/my-model.gguf", 4096, 4)
    assert config.access.allow.spaces == ("81384788765712384", "T024BE7LD")


def test_a_config_saved_by_notepad_in_capitals_reads_the_same(load):
    shouted = re.sub(r"(?m)^(\[.*\]|\w+ =)", lambda found: found[0].upper(), documented())
    saved = re.sub(r'"(.*?)"', r"“\1”", shouted).replace("false", "False").replace("\n", "\r\n")
    assert load(saved, "utf-16") == load(documented())


def test_one_cap_changes_alone_and_zero_lifts_it(load):
    assert load("caps.session.dollars = 0").caps == Caps(session=Cap(Caps().session.tokens, 0))


def test_ids_may_be_numbers_or_stand_alone(load):
    access = load('[access]\nadmins = 7\ndeny.users = "8, u024be7lh"').access
    assert access == Access(deny=Who(people=("8", "U024BE7LH")), admins=("7",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\nmodle = "m"', 'line 2: unknown key "modle"; did you mean "model"'),
        ("[caps.session]\ntoken = 5", 'line 2: unknown key "token"; did you mean "tokens"'),
        ('[caps.session]\ntoken = "500k"', 'line 2: unknown key "token"; did you mean "tokens"'),
        (f'{GROQ}[chair]\nprovider = "grok"', 'line 4: .*did you mean "groq"'),
        ('[providers.x]\nmodel = "m"', "line 1: .*needs a base_url"),
        ('[providers.x]\nbase_url = "localhost:1"', "line 2: .*needs a base_url"),
        ('[providers.local]\nbase_url = "http://a"', "embedded model"),
        (f"{GROQ}concurrency = 0", "line 3: .*1 or more"),
        ('[access.deny]\nchannels = ["#general"]', "line 2: .*not names"),
        ("[access.deny]\npeople = [8.13e16]", "line 2"),
        ('[Providers."My Server"]\nurl = "http://a"\nTime-Out = 0', 'line 3: "Time-Out" .*0.01 or more'),
        ('[access.deny]\n\nusers = "@maya"', "line 3: .*not names"),
        ("[local]\nretention_days = 5", "line 2: .*belongs at the top"),
        ("caps = 5", "must be a section"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, text, message):
    with pytest.raises(UsageError, match=rf"config\.toml.*{message}"):
        load(text)


@pytest.mark.parametrize(
    "text",
    [
        f'{GROQ}api_key = "{KEY[8:]}"',
        f'{GROQ}api_key_env = "{KEY}"',
        f'{GROQ}api_key_env = "{KEY[8:].replace("4", "d")}"',
        f'DISCORD_TOKEN = "{KEY[8:]}"',
        f'model = "{KEY}"',
        f'[providers.x]\nbase_url = "https://me:{KEY}@a.example/v1"',
    ],
)
def test_a_pasted_key_is_refused_with_advice_and_not_repeated(load, text):
    with pytest.raises(UsageError, match=r"\.env") as caught:
        load(text)
    assert KEY[-10:] not in str(caught.value)


def test_an_address_with_no_scheme_is_explained(load):
    with pytest.raises(UsageError, match="OPENAI_BASE_URL must be an address"):
        load(OPENAI_BASE_URL="localhost:11434")
