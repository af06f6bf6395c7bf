import pytest

from panelist.platforms.slack.emoji import name_of, spelt_out, tables


@pytest.mark.parametrize(
    ("code", "emoji"),
    [
        ("seedling", "🌱"),
        ("thumbsup", "👍"),
        ("thinking_face", "🤔"),
        ("large_green_circle", "🟢"),
        ("egg", "🥚"),
        ("turkey", "🦃"),
        ("satellite", "🛰️"),
        ("flag-br", "🇧🇷"),
        ("female-technologist", "👩‍💻"),
        ("male-doctor", "👨‍⚕️"),
        ("female_mage", "🧙‍♀️"),
        ("woman-mountain-biking", "🚵‍♀️"),
        ("man_kneeling", "🧎‍♂️"),
        ("man-woman-girl", "👨‍👩‍👧"),
        ("woman-heart-woman", "👩‍❤️‍👩"),
        ("heart_on_fire", "❤️‍🔥"),
        ("red_haired_person", "🧑‍🦰"),
    ],
)
def test_a_short_code_converts_both_ways(code, emoji):
    assert (name_of(emoji), spelt_out(f"so :{code}:!")) == (code, f"so {emoji}!")


def test_every_code_that_is_sent_reads_back_as_its_emoji():
    assert [code for code in tables()[0].values() if name_of(spelt_out(f":{code}:")) != code] == []


def test_a_skin_tone_is_kept_in_text_and_dropped_from_an_icon():
    assert spelt_out(":+1::skin-tone-2: :wave::skin-tone-6:") == "👍🏻 👋🏿"
    assert name_of("👩🏽‍🔬") == "female-scientist"


def test_custom_emoji_and_times_stay_as_typed():
    assert spelt_out(":party-parrot: at 10:100:30") == ":party-parrot: at 10:100:30"
    assert name_of("x") == name_of("") == ""
