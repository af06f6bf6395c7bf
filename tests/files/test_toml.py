import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from panelist.errors import UsageError
from panelist.files.schema import Flag, Number, Text, Whole, many, section, validate
from panelist.files.toml import read_toml
from panelist.files.toml_repair import repair

CLEAN = '''\
# It's a "comment"
name = "Zoë's friend"  # and another
prompt = """
You don't say "fine".
Ever."""
traits = ["calm", "dry, but kind"]
examples = [
  "Who's awake?",
  "Show me.",
]
on = true
caps = { tokens = 5, note = "a # b" }
'''


def curled(text):
    text = re.sub(r'(?<![^\s\[])"', "“", text)
    return text.replace('"', "”").replace("'", "’")


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.toml").write_text(text, encoding="utf-8")
        return read_toml(tmp_path / "a.toml")

    return read


@pytest.mark.parametrize(
    "text",
    [
        curled(CLEAN),
        CLEAN.replace('"calm"', "„calm“"),
        CLEAN.replace('"calm"', '“calm"'),
        CLEAN.replace('"calm"', "‘calm’"),
        CLEAN.replace("true", "TRUE"),
        CLEAN.replace(" = ", "\xa0=\u3000"),
        CLEAN.replace("traits", "\u200btraits"),
        f"```toml\n{CLEAN}```\n",
    ],
)
def test_a_file_from_a_word_processor_or_a_chat_reads_like_the_clean_one(read, text):
    assert read(text).values == tomllib.loads(CLEAN)


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ('a = "She said “no”, didn’t she?"', "She said “no”, didn’t she?"),
        ('a = "She said "no", and left."', 'She said "no", and left.'),
        ("a = 'It's late'", "It's late"),
        (r'a = "C:\Users\new\notes.md"', r"C:\Users\new\notes.md"),
    ],
)
def test_what_is_inside_a_string_survives(read, line, value):
    assert read(line).values["a"] == value


def test_two_values_on_a_line_are_not_taken_for_one(read):
    with pytest.raises(UsageError, match="line 1"):
        read('name = "Ada" prompt = "Asks why."')
    with pytest.raises(UsageError, match="line 1"):
        read('traits = ["calm" "dry"]')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 1\n\nname = Night Nurse\n", r"line 3 \(name\): .*no quotes"),
        ('a = 1\nname = "Night\nb = 2', r"line 2 \(name\): .*closing quote"),
        ('a = 1\nprompt = """one\ntwo\nthree\n', r"line 2 \(prompt\): .*closing quote"),
        ('name = "a"\nname = "b"\n', r"line 2 \(name\): .*twice"),
        ('a = 1\nname = "a"\nname = "b"', r"line 3 \(name\): .*twice"),
        ("name: Ada\n", r"line 1 \(name\): expected key ="),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
)
def test_a_syntax_error_names_the_file_the_line_and_the_cause(read, text, message):
    with pytest.raises(UsageError, match=rf"a\.toml.*{message}"):
        read(text)


def values(file, **types):
    return validate(file, TypeAdapter(section(dict, **types)))


def test_keys_match_in_any_case_and_style(read):
    file = read('[Caps]\nBase-URL = "x"')
    assert values(file, caps=section(dict, base_url=Text)) == {"caps": {"base_url": "x"}}


def test_one_key_in_two_cases_is_ambiguous(read):
    with pytest.raises(UsageError, match='line 2: "Name" and "name" mean the same'):
        values(read('name = "a"\nName = "b"'), name=Text)


def test_an_error_finds_its_line_past_lookalikes(read):
    file = read('p = """\nn = 1\n"""\n[[X]]\nn = 1\n[[X]]\n# n = 2\n\nN = [\n"two"]\nz = 1')
    with pytest.raises(UsageError, match='line 9: "N" must be a number'):
        values(file, p=Text, x=many(section(dict, n=Number, z=Number)))


@pytest.mark.parametrize(
    ("kind", "written", "value"),
    [
        (Number, '"$0,50"', 0.5),
        (Whole, '" 12 "', 12),
        (Flag, '" Yes"', True),
        (Flag, "0", False),
        (Text, "4", "4"),
        (many(Text), '"one"', ("one",)),
        (many(Text), '["one", " "]', ("one",)),
    ],
)
def test_a_value_with_one_meaning_is_accepted(read, kind, written, value):
    assert values(read(f"a = {written}"), a=kind) == {"a": value}


@pytest.mark.parametrize("written", ["500.000", '"500,000"', '"1,5"', "true", "nan", "-1"])
def test_a_doubtful_whole_number_is_refused(read, written):
    with pytest.raises(UsageError, match='line 1: "tokens" must be a whole number'):
        values(read(f"tokens = {written}"), tokens=Whole)


@pytest.mark.parametrize("kind", [Number, Whole, Flag, section(dict), many(section(dict))])
def test_an_error_never_repeats_the_value(read, kind):
    with pytest.raises(UsageError, match='line 1: "a" must be') as caught:
        values(read('a = "hunter2"'), a=kind)
    assert "hunter2" not in str(caught.value)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.text(alphabet="a =\"'“”’[]{},#\\\n.", max_size=40))
def test_repair_keeps_every_line_in_its_place(text):
    assert repair(text).count("\n") == text.count("\n")
