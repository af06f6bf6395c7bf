"""The README's first command, on the smallest real model. Its words are poor, so only the structure is checked."""

import json
import subprocess

import pytest


@pytest.mark.real_model
@pytest.mark.timeout(600)
async def test_a_brainstorm_runs_on_the_embedded_model(spawn, cli, monkeypatch):
    monkeypatch.delenv("PANELIST_EMBEDDINGS", raising=False)
    topic = "How can a town library get more teenagers through the door?"
    flags = ("--model", "smollm2-135m", "--seed", "1", "--option", "ideas=6", "--no-input", "--json")
    process = await spawn("brainstorm", topic, *flags, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    output, notices = await process.communicate()
    assert process.returncode == 0, notices.decode()
    assert b"modest ideas" in notices

    session = json.loads(output)
    ideas = [turn for turn in session["turns"] if turn["kind"] == "idea" and turn["label"]]
    assert (session["status"], session["topic"]) == ("finished", topic)
    assert 3 <= len(ideas) <= 6
    assert [idea["label"] for idea in ideas] == [f"#{n + 1}" for n in range(len(ideas))]
    assert len({idea["text"] for idea in ideas}) == len(ideas)
    assert {idea["speaker"] for idea in ideas} <= {"Ecologist", "Artist", "Economist", "Builder"}
    top = session["result"]["data"]["top"]
    assert len(top) == 3
    assert {pick["idea"] for pick in top} <= {idea["text"] for idea in ideas}
    assert session["usage"]["calls"] >= 8
    assert json.loads((await cli("show", session["id"], "--json")).stdout)["result"] == session["result"]
