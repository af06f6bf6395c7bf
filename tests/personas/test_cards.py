import base64
import io
import json
import struct
import zipfile
import zlib
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from panelist import limits
from panelist.errors import UsageError
from panelist.persona import Passage, Persona
from panelist.personas.cards import import_card
from panelist.personas.toml_files import read_persona
from panelist.personas.writer import save_persona

ZOE = {"name": "Zoë", "description": "{{Char}} runs a café.", "mes_example": "<USER>: Hi\n<bot>: Sit."}
PERSONA = Persona("zoë", "Zoë", biography="Zoë runs a café.", examples=("Sit.",))


def as_json(card):
    return json.dumps(card).encode()


def picture():
    Image.new("RGB", (600, 600), "red").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def png(*chunks):
    """With the text after the image data, where real cards have it."""
    image = picture()
    packed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return image[:-12] + b"".join(packed) + image[-12:]


def charx(card, folder=""):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(f"{folder}card.json", as_json(card))
        archive.writestr(f"{folder}assets/a.png", picture())
    return file.getvalue()


def imported(**fields):
    return import_card("card", as_json({"data": ZOE | fields}))


ENCODED = base64.b64encode(as_json({"spec": "chara_card_v3", "data": ZOE}))


@pytest.mark.parametrize(
    "data",
    [
        as_json(ZOE),
        json.dumps(ZOE, ensure_ascii=False).encode("utf-16"),
        as_json({"name": "Stale", "personality": None, "data": ZOE}),
        as_json(dict(zip(["char_name", "char_persona", "example_dialogue"], ZOE.values(), strict=True))),
        png(b"tEXtchara\0" + ENCODED.rstrip(b"=")),
        png(b"tEXtccv3\0" + ENCODED, b"tEXtchara\0" + base64.b64encode(as_json({"name": "Stale"}))),
        png(b"zTXtchara\0\0" + zlib.compress(ENCODED)),
        png(b"iTXtChara\0\1\0en\0\0" + zlib.compress(ENCODED)),
        png(b"iTXtchara\0\0\0\0\0" + ENCODED),
        charx({"data": ZOE}),
        charx({"data": ZOE}, "zoe/"),
        b"\xff\xd8\xff a cover picture" + charx({"data": ZOE}),
    ],
    ids=lambda data: str(len(data)),
)
def test_every_form_of_a_card_gives_the_same_persona(data):
    assert import_card("card", data).persona == PERSONA


@pytest.mark.parametrize("scheme", ["embeded", "embedded"])
def test_the_avatar_is_the_main_icon(scheme):
    assets = [
        {"type": "icon", "name": n, "uri": f"{scheme}://assets/{f}.png"}
        for n, f in [("x", "b"), ("main", "a")]
    ]
    found = import_card("card", charx({"data": ZOE | {"assets": assets}}))
    assert Image.open(io.BytesIO(found.picture.data)).size == (256, 256)


def test_a_png_is_its_own_avatar_without_the_card_inside():
    assert ENCODED not in import_card("card", png(b"tEXtchara\0" + ENCODED)).picture.data


def test_what_is_left_out_is_reported_and_is_in_no_prompt():
    keys = ("creator_notes", "tags", "creator", "scenario", "post_history_instructions", "extensions")
    found = imported(**dict.fromkeys(keys, "MARKER"), assets=[{"type": "icon", "uri": "https://a.example/a"}])
    assert found.persona == PERSONA
    assert all(word in " ".join(found.left_out) for word in (*keys, "nothing is fetched"))
    assert imported().left_out == ()


def test_macros_are_settled_once():
    text = "{{original}}<CHAR> likes {{random:{{user}},b}}, {{PICK::x,y::z}}"
    text += "{{// no}}{{comment: no}} {{roll:6}}{{time}}."
    found = imported(system_prompt=text, nickname=r"Z\1")
    assert found.persona.prompt == r"Z\1 likes the user, x,y 1."
    assert "the macro {{time}}: not supported" in found.left_out


def test_lore_keeps_its_order_and_drops_what_would_never_join():
    entries = [
        {"keys": "tea, /t.*/i", "content": "@@depth 4\nTea is free.", "insertion_order": "2"},
        {"keys": [], "content": "{{char}} is up early.", "constant": True, "insertion_order": 1},
        {"keys": ["x"], "content": "Off.", "enabled": False},
        {"keys": None, "content": "No key."},
    ]
    found = imported(character_book={"entries": entries})
    assert found.persona.knowledge == (
        Passage("Zoë is up early.", (), True),
        Passage("Tea is free.", ("tea",)),
    )
    assert len(found.left_out) == 4


def test_a_very_long_description_is_kept_whole_but_not_in_every_prompt(folder):
    persona = imported(description="She bakes. " * 3000 + "The end.").persona
    assert len(persona.describe()) < 5000
    assert read_persona(save_persona(folder, persona)).knowledge[-1].text.endswith("The end.")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (as_json({"data": {"description": "x"}}), 'no "name"'),
        (b'{\n"name": "Zo', "line 2: not valid JSON"),
        (b"[1]", "not one character card"),
        (png(), "no card in it"),
        (png(b"zTXtchara\0\0junk"), "damaged"),
        (png(b"zTXtchara\0\0" + zlib.compress(bytes(limits.FILE_BYTES + 1))), "over the limit"),
        (charx({})[:50], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_card_says_why(data, message):
    with pytest.raises(UsageError, match=message):
        import_card("card", data)


KEYS = "description personality system_prompt mes_example character_book assets entries keys content constant"
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text("a \n\t\"'\\\0“{}", max_size=12),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=8,
)


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(st.dictionaries(st.sampled_from(KEYS.split()), ANYTHING))
def test_fields_of_any_type_import_and_read_back_the_same(tmp_path_factory, fields):
    persona = imported(**fields).persona
    assert read_persona(save_persona(tmp_path_factory.getbasetemp() / "cards", persona)) == persona


def test_real_cards_import_bar_the_invalid_one(folder, public_data):
    cards = [path for path in (public_data / "cards").iterdir() if not path.name.startswith("invalid")]
    assert cards
    for path in cards:
        found = import_card(path.name, path.read_bytes())
        read = read_persona(save_persona(folder, found.persona, found.picture))
        assert replace(read, picture="") == found.persona
        assert bool(read.picture) == (path.suffix != ".json")
    with pytest.raises(UsageError, match='no "name"'):
        import_card("card", (public_data / "cards/invalid_missing_name.json").read_bytes())
