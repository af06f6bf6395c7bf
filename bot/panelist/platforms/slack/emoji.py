"""Slack's short codes for emoji, such as :seedling:, which it uses in icons and in what people type.

The `emoji` package has Unicode's names and GitHub's. This module holds where Slack's differ from those.
"""

import re
from functools import cache

_SHORT_CODE = re.compile(r"(?<![A-Za-z0-9]):([a-z0-9_+-]+):(?![A-Za-z0-9])")
_NEWEST = 15.1
"""The latest Emoji version that is sent as an icon. Slack cannot draw a code that it does not know."""
_RULES = (
    (r"(.*_facing_right|(wo)?man_(standing|kneeling|feeding_baby|climbing|in_.*))", r"\1"),
    (r"(wo)?man_(superhero|supervillain|mage|fairy|vampire|elf|genie|zombie)", r"\1male_\2"),
    (r"(wo)?man_health_worker", r"\1male-doctor"),
    (
        r"(wo)?man_(\w+(?:er|ist|or)|cook|student|mechanic|astronaut|judge|pilot|guard|detective)",
        r"\1male-\2",
    ),
    (r"(\w+)_with_white_cane", r"\1_with_probing_cane"),
    (r"(\w+)_blond_hair", r"blond-haired-\1"),
    (r"(\w+)_(red|curly|white)_hair", r"\2_haired_\1"),
    (r"(\w+)_bald", r"bald_\1"),
    (r"(\w+)_beard", r"\1_with_beard"),
    (r"(?:couple_with_)?(heart|kiss)_(\w*man)_(\w*man)", r"\2-\1-\3"),
    (r"family_((?:wo)?man)_(\w+)", r"\1-\2"),
    (r"((?:wo)?m)[ae]n_(\w+ing(?:_\w+)?)", r"\1an-\2"),
)
"""From Unicode's name of a sequence, such as "woman_farmer", to Slack's. The first that matches holds."""
_EXCEPTIONS = """
    *️⃣ keycap_star  🔟 keycap_ten  ⏏️ eject  ⏮️ black_left_pointing_double_triangle_with_vertical_bar
    🌤️ mostly_sunny sun_small_cloud  🌥️ barely_sunny sun_behind_cloud  🌦️ partly_sunny_rain  🌧️ rain_cloud
    🌨️ snow_cloud  🌩️ lightning lightning_cloud  🌪️ tornado tornado_cloud  ☃️ snowman  ⛄ snowman_without_snow
    ☂️ umbrella  ☔ umbrella_with_rain_drops  ⛱️ umbrella_on_ground  🏖️ beach_with_umbrella
    🏔️ snow_capped_mountain  🐞 ladybug  🪲 beetle  🦊 fox_face  🦒 giraffe_face  🦓 zebra_face  🦃 turkey
    🍊 tangerine  🥝 kiwifruit  🥚 egg  🍳 fried_egg  🧀 cheese_wedge  🧉 mate_drink  🧊 ice_cube
    🍽️ knife_fork_plate  🎖️ medal  🏅 sports_medal  🥇 first_place_medal  🥈 second_place_medal
    🥉 third_place_medal  🎞️ film_frames  🎟️ admission_tickets  📸 camera_with_flash  📡 satellite_antenna
    🛰️ satellite  📧 e-mail  ✉️ email  🖇️ linked_paperclips  🗳️ ballot_box_with_ballot  🛍️ shopping_bags
    🛒 shopping_trolley  🛑 octagonal_sign  🚱 non-potable_water  🛫 airplane_departure  🛴 scooter
    🥁 drum_with_drumsticks  🥿 womans_flat_shoe  🦯 probing_cane  🧩 jigsaw  🧱 bricks  🪅 pinata
    ⚕️ medical_symbol staff_of_aesculapius  ❣️ heavy_heart_exclamation_mark_ornament  🏳️‍🌈 rainbow-flag
    🟠 large_orange_circle  🟡 large_yellow_circle  🟢 large_green_circle  🟣 large_purple_circle
    🟤 large_brown_circle  🟥 large_red_square  🟦 large_blue_square  🟧 large_orange_square
    🟨 large_yellow_square  🟩 large_green_square  🟪 large_purple_square  🟫 large_brown_square
    👊 facepunch  🖕 middle_finger  🖖 spock-hand  🤘 the_horns  🤟 i_love_you_hand_sign
    🤞 crossed_fingers hand_with_index_and_middle_fingers_crossed  👁️‍🗨️ eye-in-speech-bubble
    🙄 face_with_rolling_eyes  🤔 thinking_face  🤠 face_with_cowboy_hat  🥰 smiling_face_with_3_hearts
    🤨 face_with_raised_eyebrow face_with_one_eyebrow_raised  🤩 star-struck grinning_face_with_star_eyes
    🤪 zany_face grinning_face_with_one_large_and_one_small_eye  🤮 face_vomiting face_with_open_mouth_vomiting
    🤫 shushing_face face_with_finger_covering_closed_lips  🤯 exploding_head shocked_face_with_exploding_head
    🤬 face_with_symbols_on_mouth serious_face_with_symbols_covering_mouth
    🤭 face_with_hand_over_mouth smiling_face_with_smiling_eyes_and_hand_covering_mouth
    🧑 adult  🧓 older_adult  🧔 bearded_person  👱 person_with_blond_hair  👳 man_with_turban
    🧕 person_with_headscarf  👰 bride_with_veil  💂 guardsman  🤶 mrs_claus mother_christmas
    💁 information_desk_person  🙆 ok_woman  🙍 person_frowning  🙎 person_with_pouting_face  🤦 face_palm
    🤷 shrug  🧍 standing_person  🧎 kneeling_person  🛌 sleeping_accommodation  👫 man_and_woman_holding_hands
    🕴️ man_in_business_suit_levitating  🏋️ weight_lifter  🏌️ golfer  ⛹️ person_with_ball  🤺 fencer
    🤸 person_doing_cartwheel  🤹 juggling  🤼 wrestlers  🤽 water_polo  🤾 handball
    👯‍♀️ women-with-bunny-ears-partying woman-with-bunny-ears-partying
    👯‍♂️ men-with-bunny-ears-partying man-with-bunny-ears-partying
    🏻 skin-tone-2  🏼 skin-tone-3  🏽 skin-tone-4  🏾 skin-tone-5  🏿 skin-tone-6
"""
"""Each emoji is followed by its short codes, the usual one first."""


def name_of(emoji: str) -> str:
    """The emoji's short code without colons, or "" if Slack has none for it."""
    return tables()[0].get(_bare(emoji), "")


def spelt_out(text: str) -> str:
    """The text with an emoji in place of each short code. A workspace's custom emoji stay as codes."""
    return _SHORT_CODE.sub(lambda found: tables()[1].get(found[1], found[0]), text)


@cache
def tables() -> tuple[dict[str, str], dict[str, str]]:
    """Short codes by emoji, and emoji by short code. The first call reads a large file."""
    from emoji import EMOJI_DATA, STATUS

    codes: dict[str, str] = {}
    synonyms: dict[str, str] = {}
    for emoji, data in EMOJI_DATA.items():
        if data["status"] == STATUS["fully_qualified"] and _bare(emoji) == emoji.replace("\ufe0f", ""):
            name, *aliases = (code.strip(":").lower() for code in (data["en"], *data.get("alias", ())))
            synonyms |= dict.fromkeys((name, *aliases), emoji)
            if data["E"] <= _NEWEST:
                # Slack shares GitHub's names for the first emoji, and took Unicode's for the later ones.
                early = aliases and data["E"] <= 1
                codes[emoji] = _sequence_code(emoji, name) or (aliases[0] if early else name)
    by_code = synonyms | {code: emoji for emoji, code in codes.items()}
    for emoji, listed in re.findall(r"(\S+) ([\w -]+)", _EXCEPTIONS):
        codes[emoji] = listed.split()[0]
        by_code |= dict.fromkeys(listed.split(), emoji)
    return {_bare(emoji): code for emoji, code in codes.items() if _bare(emoji)}, by_code


def _sequence_code(emoji: str, name: str) -> str:
    """Slack's code for a flag or for emoji that are joined into one, and "" for any other."""
    if "🇦" <= emoji[0] <= "🇿":
        return "flag-" + "".join(chr(ord(letter) - ord("🇦") + ord("a")) for letter in emoji)
    if name in ("england", "scotland", "wales"):
        return f"flag-{name}"
    if "\u200d" not in emoji:
        return ""
    for pattern, template in _RULES:
        if found := re.fullmatch(pattern, name):
            code = found.expand(template).replace("womale", "female")
            return code.replace("_", "-") if "-" in code else code
    return name


def _bare(emoji: str) -> str:
    """Without the variation selector and skin tones, which are no part of a short code."""
    return "".join(c for c in emoji if c != "\ufe0f" and not "\U0001f3fb" <= c <= "\U0001f3ff")
