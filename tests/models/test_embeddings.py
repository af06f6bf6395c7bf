"""The pairs are model-written. `pytest -s -m "" -k separates` prints the figures in `Embedder`'s docstring."""

from itertools import combinations
from math import hypot
from statistics import median

import pytest

from panelist.config import ModelChoice, Provider
from panelist.models.embeddings import lexical

# One idea a row: as written, lightly edited, and in other words. Every row answers the same question.
IDEAS = """
Give both people a free month when an invite is accepted | Give both users a free month once the invite is accepted | Reward inviter and invitee with thirty days at no charge
Leave half of the first board blank, labelled with a teammate's name | Leave half the first board empty and label it with a teammate's name | Reserve an empty section of the starter board for a named colleague
Suggest colleagues from the same email domain | Suggest coworkers with the same email domain | Recommend people whose addresses share the user's company domain
Extend the trial by a week for each teammate who joins | Extend the trial one week for every teammate that joins | Each new colleague who signs up adds seven days to the trial
Let guests comment without creating an account | Allow guests to comment without an account | Visitors can leave feedback with no sign-up
Add an invite step to the onboarding checklist | Put an invite step in the onboarding checklist | Make inviting someone one of the getting-started tasks
Send a weekly report that is worth forwarding | Email a weekly report worth forwarding to others | Mail a digest every week that users want to pass along
Require a second person to approve the first project | Have a second person approve the first project | The first project needs a colleague's sign-off
Plant a tree for every accepted invitation | Plant one tree for each invitation accepted | Fund reforestation whenever someone accepts an invite
Import the team from Slack in one click | One-click import of the team from Slack | Pull in all Slack workspace members with a single button
Mentioning a name in a comment sends an invite | An invite is sent when you mention a name in a comment | Tagging someone who is not a member invites them automatically
Offer a live workshop to teams of three or more | Offer teams of three or more a free live workshop | Groups with at least three members get a training session
"""  # noqa: E501


def similarity(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


@pytest.mark.parametrize(
    ("kind", "threshold"), [("lexical", 0.5), pytest.param("semantic", 0.8, marks=pytest.mark.real_model)]
)
async def test_a_threshold_separates_edits_from_different_ideas(open_pool, kind, threshold):
    pool = open_pool(environ={"PANELIST_EMBEDDINGS": kind})
    found = [await pool.embed(row.split(" | ")) for row in IDEAS.strip().splitlines()]
    assert {embeddings.kind for embeddings in found} == {kind}
    rows = [embeddings.vectors for embeddings in found]
    edited, reworded = ([similarity(row[0], row[n]) for row in rows] for n in (1, 2))
    different = [similarity(a, b) for one, other in combinations(rows, 2) for a in one for b in other]
    for scores in (edited, reworded, different):
        print(kind, f"{min(scores):.2f} {median(scores):.2f} {max(scores):.2f}")
    assert max(different) < threshold < min(edited)


@pytest.mark.parametrize(
    "texts",
    [
        ("邀请同事即可延长试用期", "邀请一位同事就延长试用期", "每周发送一份数据报告"),
        ("同僚を招待すると試用期間が延びる", "同僚を招待したら試用期間が延びます", "毎週レポートを送る"),
        ("Darmowy miesiąc za zaproszenie", "Miesiąc darmowy za każde zaproszenie", "Cotygodniowy raport"),
        ("हर आमंत्रण पर एक महीना मुफ़्त", "आमंत्रण पर एक महीना मुफ़्त दें", "साप्ताहिक रिपोर्ट भेजें"),
    ],
)
def test_lexical_vectors_work_in_any_script(texts):
    idea, edited, different = map(lexical, texts)
    assert similarity(idea, different) < 0.2
    assert similarity(idea, edited) > 0.5


async def test_odd_texts_get_unit_vectors(open_pool):
    pool = open_pool(environ={"PANELIST_EMBEDDINGS": "lexical"})
    vectors = (await pool.embed(["🎉", "🌙", "", "a", "\ud83d", "word " * 10_000])).vectors
    assert [hypot(*vector) for vector in vectors] == pytest.approx([1] * 6)
    assert similarity(*vectors[:2]) == 0
    assert (await pool.embed([])).vectors == []


@pytest.mark.parametrize(("text", "language"), [("Darmowy miesiąc", "Polish"), ("延长试用期", "English")])
async def test_minilm_is_not_asked_about_other_languages(open_pool, monkeypatch, notices, text, language):
    monkeypatch.setattr("panelist.models.embeddings._load_minilm", lambda: 1 / 0)
    assert (await open_pool().embed([text], language)).kind == "lexical"
    assert not notices


async def test_a_failed_download_falls_back_with_one_notice(open_pool, monkeypatch, notices):
    monkeypatch.setattr("panelist.models.embeddings._load_minilm", lambda: 1 / 0)
    pool = open_pool()
    assert [(await pool.embed(["An idea"])).kind for _ in range(2)] == ["lexical"] * 2
    assert len(notices) == 1


async def test_the_configured_endpoint_embeds_any_language(open_pool, server):
    pool = open_pool(embeddings=ModelChoice("main", "e5"), providers={"main": Provider(server.url)})
    found = await pool.embed(["", *(f"pomysł {n}" for n in range(99))], "Polish")
    assert found.kind == "semantic"
    assert [hypot(*vector) for vector in found.vectors] == pytest.approx([1] * 100)
    assert {body["model"] for body in server.embedded} == {"e5"}


async def test_a_failed_endpoint_falls_back_and_says_why(open_pool, dead_url, notices):
    pool = open_pool(embeddings=ModelChoice("main", "e5"), providers={"main": Provider(dead_url)})
    assert (await pool.embed(["An idea"])).kind == "lexical"
    assert "Cannot reach" in notices[0]
