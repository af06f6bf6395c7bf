import asyncio
import logging
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from panelist.platforms import kit, splitting
from panelist.platforms.kit import Delivery, Gate, Held, Payload, Tasks, Verb, or_notice, retry, shorten
from panelist.views import Button, Notice

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def test_the_kit_imports_no_sdk():
    code = "import sys; from panelist.platforms.kit import *; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "panelist.platforms.kit.delivery" in loaded.split()
    assert not {"discord", "slack_sdk", "slack_bolt", "prompt_toolkit", "openai"} & set(loaded.split())


def test_split_is_still_where_the_first_release_had_it():
    assert splitting.split is kit.split


class Crash(Exception):
    pass


class Thread:
    """Messages by id, each a number and a text. Call number `dies_at` takes effect, and then raises."""

    def __init__(self):
        self.shown, self.calls, self.dies_at = {}, 0, None

    def post(self, text, count, live=True):
        def call(result=None):
            self.calls += 1
            if self.calls == self.dies_at:
                raise Crash
            return result

        async def find():
            return call([(number, key) for key, (number, _) in self.shown.items()])

        async def create(number):
            self.shown[key := f"m{self.calls}"] = (number, text)
            return call(key)

        async def edit(number, key):
            if key in self.shown:
                self.shown[key] = (number, text)
            return call(key in self.shown)

        async def delete(key):
            call(self.shown.pop(key, None))

        return SimpleNamespace(
            key="k", count=count, live=live, find=find, create=create, edit=edit, delete=delete
        )


revisions = st.tuples(st.integers(1, 4), st.none() | st.integers(0, 3), st.integers(1, 12), st.booleans())


@settings(quick, max_examples=200)
@given(st.lists(revisions, max_size=8))
def test_a_live_post_is_right_after_any_crashes_and_deletions(steps):
    async def play():
        thread, delivery = Thread(), Delivery()
        receipt = await delivery.send(thread.post("first", 1), again=False)
        for n, (count, deleted, dies_after, restarts) in enumerate([*steps, (1, None, 99, False)]):
            if deleted is not None and thread.shown:
                del thread.shown[list(thread.shown)[deleted % len(thread.shown)]]
            thread.dies_at = thread.calls + dies_after
            try:
                receipt = await delivery.revise(thread.post(n, count), receipt) or receipt
            except Crash:
                delivery = Delivery() if restarts else delivery
                continue
            assert list(thread.shown.values()) == [(part, n) for part in range(count)]
            assert receipt == ",".join(thread.shown)

    asyncio.run(play())


async def test_a_live_post_that_grows_moves_to_the_end_whole_and_then_stays():
    thread, delivery = Thread(), Delivery()
    receipt = await delivery.send(thread.post("small", 1), again=False)
    thread.shown["talk"] = (None, "a remark")
    receipt = await delivery.revise(thread.post("large", 2), receipt)
    thread.shown["more talk"] = (None, "another")
    assert await delivery.revise(thread.post("changed", 2), receipt) is None
    assert [text for _, text in thread.shown.values()] == ["a remark", "changed", "changed", "another"]


async def test_an_ordinary_post_that_a_moderator_deleted_stays_down():
    thread, delivery = Thread(), Delivery()
    receipt = await delivery.send(thread.post("rude", 2, live=False), again=False)
    del thread.shown[receipt.split(",")[0]]
    before = thread.calls
    assert await Delivery().revise(thread.post("still rude", 2, live=False), receipt) is None
    assert thread.calls - before == 2, "two edits, and no read even after a restart"
    assert list(thread.shown.values()) == [(1, "still rude")]


@quick
@given(st.text(), st.booleans())
def test_a_payload_comes_back_whatever_its_argument(argument, opens_form):
    payload = Payload.of(Button("Go", "more", argument, opens_form=opens_form), "17.5")
    assert Payload.parse(str(payload)) == payload


def test_payloads_in_messages_of_the_first_release_parse():
    assert Payload.parse("o11|answer|s1:a|b") == Payload(Verb.OPEN, "answer", "s1:a|b", "11")
    assert Payload.parse("s2/3|vote|") == Payload(Verb.SUBMIT, "vote", "", "2/3")


@pytest.mark.parametrize("text", ["", "stop", "|stop|s1", "x|stop|s1"])
def test_an_unknown_payload_is_a_usage_error(text):
    with pytest.raises(kit.UsageError, match="does not know that button"):
        Payload.parse(text)


@quick
@given(st.text("aé語😀 "), st.integers(0, 20))
def test_shortened_text_fits_in_every_unit(text, limit):
    sizes = {
        "characters": len,
        "bytes": lambda s: len(s.encode()),
        "utf-16": lambda s: len(s.encode("utf-16-le")) // 2,
    }
    for unit, size in sizes.items():
        short = shorten(text, limit, unit)
        assert size(short) <= limit
        assert (short == text) == (size(text) <= limit)
        assert text.startswith(short.removesuffix("…"))


def test_held_values_expire_and_the_oldest_makes_room(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("panelist.platforms.kit.held.time", clock)
    held = Held(seconds=10, most=2)
    for key in "abac":
        held.put(key, key.upper())
    assert [held.get(key) for key in "abc"] == ["A", None, "C"]
    clock.monotonic = lambda: 10
    assert [held.get(key) for key in "abc"] == [None] * 3


async def test_only_our_own_errors_are_shown(caplog):
    async def fail(error):
        raise error

    assert await or_notice(fail(kit.UsageError("No such idea."))) == Notice("No such idea.", error=True)
    assert "secret" not in (await or_notice(fail(KeyError("secret")))).text
    assert "secret" in caplog.text


@pytest.mark.parametrize(
    ("errors", "forever", "calls", "raised"),
    [
        ([OSError] * 2, False, 3, None),
        ([OSError] * 3, False, 3, OSError),
        ([OSError, KeyError], False, 2, KeyError),
        ([OSError] * 5, True, 6, None),
    ],
)
async def test_a_call_is_retried_only_for_the_errors_and_pauses_given(errors, forever, calls, raised, caplog):
    made = []

    async def call():
        made.append(None)
        if len(made) <= len(errors):
            raise errors[len(made) - 1]

    how = {
        "when": lambda error: isinstance(error, OSError),
        "pauses": (0, 0.001),
        "log": logging.getLogger("t"),
    }
    [outcome] = await asyncio.gather(retry(lambda: call(), forever=forever, **how), return_exceptions=True)
    assert (len(made), outcome and type(outcome), len(caplog.records)) == (calls, raised, calls - 1)


async def test_closing_lets_quick_work_finish_and_cancels_the_rest_even_in_a_retry(caplog):
    tasks = Tasks()
    quick_one = tasks.start(asyncio.sleep(0, "done"))
    endless = tasks.start(retry(asyncio.Event().wait, when=lambda _: True, pauses=(0,), forever=True))
    tasks.start(asyncio.to_thread(int, "broken"))
    await tasks.close(grace=0.2)
    assert (quick_one.result(), endless.cancelled()) == ("done", True)
    assert "broken" in caplog.text


async def test_a_gate_paces_callers_in_order_and_honours_a_hold():
    gate, passed, began = Gate(per_second=100, burst=2), [], time.monotonic()

    async def call(n):
        await gate.enter()
        passed.append((n, time.monotonic() - began))

    gate.hold(0.05)
    await asyncio.gather(*map(call, range(5)))
    assert [n for n, _ in passed] == list(range(5))
    assert all(at >= 0.049 + n / 100 for n, at in passed)


def test_a_call_that_can_be_skipped_is_refused_past_the_burst():
    gate = Gate(per_second=0.001, burst=3)
    assert [gate.try_enter() for _ in range(5)] == [True, True, True, False, False]
