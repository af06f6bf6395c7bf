import pytest

from panelist.errors import UsageError
from panelist.files.text import decode, read_bytes

SHORT_FRENCH = "Zoë tient un café à Nîmes.\n“Déjà vu”, dit-elle – c’est 5 € l’été.\n"
FRENCH = SHORT_FRENCH + "Elle préfère ouvrir très tôt, et ses employés répondent à toutes les idées.\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac_roman"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_every_encoding_and_line_end_gives_the_same_text(encoding, line_end):
    assert decode("a.txt", FRENCH.replace("\n", line_end).encode(encoding)) == FRENCH


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('name = "Zoë"', "cp1252"),
        ('name = "José"', "cp1252"),
        ("Größe und Übung, ¿qué año?", "cp1252"),
        ("A informação não é ação. 20 °C, 5 m², ½ price…", "cp1252"),
        ("Þú átt góðan dag á Íslandi", "cp1252"),
        ("Zażółć gęślą jaźń, proszę. Był tu wczoraj mały chłopiec.", "cp1250"),
        ("Příliš žluťoučký kůň úpěl ďábelské ódy", "cp1250"),
        ("Jak udržet nové členy? Potřebujeme více nápadů.", "cp1250"),
        ('name = "Jiří"\nprompt = "Ptáš se, kdo to zaplatí a proč."', "cp1250"),
        ("Yeni üyeleri nasıl tutarız? Daha çok fikir lazım.", "cp1254"),
        ('name = "Ayşe"\nprompt = "Kimin ödeyeceğini sorarsın."', "cp1254"),
        ("name = “Night Nurse”", "cp1252"),
        ("It’s a “great” idea – really.", "cp1252"),
        ("Як утримати нових учасників? Потрібні ідеї, є їжа.", "cp1251"),
        ("Wir müssen die Kündigungen im März senken.", "cp850"),
        ('name = "Критик"\nprompt = "Вы всегда спрашиваете, кто за это заплатит и почему."', "cp1251"),
        ('name = "批评家"\nprompt = "你总是问谁来付钱，以及为什么我们现在需要这个产品。"', "gb18030"),
        ('name = "看護師"\nprompt = "あなたは二十年間、病院の夜勤で働いてきました。"', "cp932"),
        (
            'name = "비평가"\nprompt = "당신은 항상 누가 비용을 지불하는지 그리고 왜 필요한지 묻습니다."',
            "cp949",
        ),
    ],
)
def test_a_short_file_in_a_national_encoding_is_read(text, encoding):
    assert decode("a.txt", text.encode(encoding)) == text


@pytest.mark.xfail(strict=True, reason="chardet guesses wrongly, as docs/configuration.md warns")
@pytest.mark.parametrize(
    ("data", "text"),
    [
        (SHORT_FRENCH.encode("cp1252"), SHORT_FRENCH),
        ("批评家 café\n".encode() + "naïve\n".encode("cp1252"), "批评家 café\nnaïve\n"),
    ],
    ids=["two short lines", "two encodings"],
)
def test_a_file_with_too_little_evidence_of_its_encoding_is_read(data, text):
    assert decode("a.txt", data) == text


@pytest.mark.parametrize(
    "text",
    ["", "BMW café", "OTTO is a shop", "a +AGE- b ~{ab~}", '<meta charset="koi8-r"> é', "x" * 300_000 + "é"],
    ids=lambda text: text[:20],
)
def test_utf_8_is_read_exactly_whatever_it_resembles(text):
    assert decode("a.txt", text.encode()) == text


def test_colour_codes_and_stray_marks_are_dropped():
    log = f"{FRENCH}\x1b[32mgreen\x1b[0m te\x00xt\xa0here\x1a"
    assert decode("log.txt", log.encode()) == f"{FRENCH}green text here"


@pytest.mark.parametrize("data", [bytes(range(256)), FRENCH.encode("utf-16")[:-1]], ids=["binary", "cut"])
def test_what_cannot_be_decoded_is_refused_with_advice(data):
    with pytest.raises(UsageError, match=r"a\.txt is not text, or is damaged.*UTF-8"):
        decode("a.txt", data)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(UsageError, match=r"gone\.md: there is no such file"):
        read_bytes(tmp_path / "gone.md")
    with pytest.raises(UsageError, match="is a folder"):
        read_bytes(tmp_path)
