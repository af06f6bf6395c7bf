import pytest

from panelist.models.language import detect_language

ENGLISH = """
Pizza toppings | Café menu ideas | cats | Q3 OKRs | Kubernetes vs Nomad | Is Python dead? | Pasta al dente tips
Kraków or Łódź offsite | Tokyo 東京 itinerary for a week | Mario Kart tournament | Data retention policy
Los Angeles taco tour | Fiesta de Mayo party games | reduce churn | a la carte pricing | dog names | game jam: tides
Die Hard sequel ideas | Men in tennis | Plan a sauna marina gala | van den Berg memo review | SAVE MONEY ON CLOUD
Pro bono agenda items | Tabs or spaces? | Solar panel financing | Vegan lasagna recipe variations | mobile app ux
Alternative à la mode desserts | sourdough starter gone sour | Logo for Niño's Cantina | Remote versus hybrid
Translate "Wszystkiego najlepszego" for a card | debate: nuclear energy | Zen garden design | onboarding funnel
"""
OTHERS = {
    "Polish": "Nazwa dla kawiarni | Jak zachęcić użytkowników do zaproszenia kolegi? | Pomysły na prezent",
    "German": "Wie gewinnen wir mehr Kunden? | Ideen für die Weihnachtsfeier | Sollten wir die Preise erhöhen?",
    "Spanish": "Ideas para una fiesta | ¿Cómo reducimos la rotación de clientes? | Nombres para un gato",
    "French": "Comment fidéliser nos clients ? | Des idées pour un anniversaire | Faut-il passer au télétravail ?",
    "Italian": "Come aumentare le vendite | Idee per una festa di compleanno",
    "Portuguese": "Como aumentar as vendas da nossa loja? | Ideias para o aniversário",
    "Dutch": "Hoe krijgen we meer klanten?",
    "Turkish": "Satışları nasıl artırabiliriz?",
    "Swedish": "Hur får vi fler kunder att stanna kvar efter provperioden?",
    "Vietnamese": "Làm sao để tăng doanh số?",
    "Russian": "Как увеличить продажи | Как продвигать наш курс по Python? | Название для кофейни",
    "Ukrainian": "Як збільшити продажі нашої кав'ярні?",
    "Chinese": "如何提高销量 | 咖啡店 | 如何推广 Slack 应用",
    "Japanese": "新しいカフェの名前 | Slackボットのアイデア",
    "Korean": "카페 이름 아이디어",
    "Arabic": "كيف نزيد المبيعات؟",
    "Hindi": "बिक्री कैसे बढ़ाएं?",
    "Greek": "Ιδέες για πάρτι",
    "Hebrew": "רעיונות למסיבה",
    "Thai": "ไอเดียร้านกาแฟ",
}


def topics(text):
    return [topic.strip() for line in text.strip().splitlines() for topic in line.split("|")]


@pytest.mark.parametrize("topic", topics(ENGLISH))
def test_a_short_english_topic_is_never_called_something_else(topic):
    assert detect_language(topic) in ("English", "")


@pytest.mark.parametrize(
    ("language", "topic"), [(name, t) for name, text in OTHERS.items() for t in topics(text)]
)
def test_a_short_topic_in_another_language_is_named(language, topic):
    assert detect_language(topic) == language


@pytest.mark.parametrize(
    ("language", "topic"),
    [
        ("Russian", "Идеи для стартапа на Python"),
        ("Ukrainian", "Назва для кав’ярні"),
        ("Bulgarian", "Как да увеличим продажбите?"),
        ("Swedish", "Hur får vi fler kunder?"),
        ("Norwegian", "Hvordan får vi flere kunder?"),
    ],
)
def test_a_language_is_not_taken_for_its_neighbour(language, topic):
    assert detect_language(topic) in (language, "")


def test_plain_english_needs_no_model(monkeypatch):
    monkeypatch.setattr("panelist.models.language._identifier", None)
    assert detect_language("How do we get trial users to invite a teammate?") == "English"
    assert detect_language("Ideas for a team offsite") == "English"
    assert detect_language("Pizza toppings") == ""


@pytest.mark.parametrize("text", ["", " ", "12345", "🎉🎉", "https://example.pl/zażółć/gęślą/jaźń", "\ud83d"])
def test_text_without_prose_has_no_language(text):
    assert detect_language(text) == ""


def test_code_in_a_topic_is_not_its_language():
    assert detect_language("Dlaczego to nie działa? `with the_file and this or that as you`") == "Polish"
