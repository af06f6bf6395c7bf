"""Reading in a process of its own."""

import asyncio
import sys
from pathlib import Path

import psutil
import pytest
from PIL import Image

from panelist import limits
from panelist.errors import UsageError
from panelist.events import Start, Upload
from panelist.files import documents
from panelist.files.documents import Readers, read_document
from tests.files.samples import pdf, saved, word_of

STUCK = "import sys, time; sys.stdin.buffer.read(); time.sleep(100)"


@pytest.fixture(params=["the operator's", "sent"])
def read(request):
    if request.param == "sent":
        return lambda name, data: Readers().read(name, data, "eve")
    return lambda name, data: asyncio.to_thread(read_document, name, data)


def worker_runs(monkeypatch, code):
    monkeypatch.setattr(documents, "_command", lambda: [sys.executable, "-c", code])


def stuck_workers():
    return [child for child in psutil.Process().children() if STUCK in child.cmdline()]


async def until_stuck():
    while not stuck_workers():
        await asyncio.sleep(0.01)


async def test_text_pictures_and_refusals_come_back_whatever_is_in_the_current_folder(read):
    Path("json.py").write_text("raise SystemExit(1)")
    assert (await read("a.pdf", pdf("One"))).text == "One"
    assert (await read("a", saved(Image.new("RGB", (4, 4)).save, "PNG"))).picture.data.startswith(b"\x89PNG")
    with pytest.raises(UsageError, match=r"^Zoë\.pdf is a damaged PDF"):
        await read("Zoë.pdf", b"%PDF-1.4")


async def test_too_large_a_file_is_refused(read):
    with pytest.raises(UsageError, match="20 MB"):
        await read("a", b"a" * (limits.FILE_BYTES + 1))


async def test_a_small_file_that_unpacks_to_20_mb_is_refused_for_its_length_in_little_memory(
    read, monkeypatch
):
    monkeypatch.setattr(limits, "READING_BYTES", 300 * 2**20)
    data = word_of("<w:p><w:r><w:t>" + "ab \n" * 5 * 2**20 + "</w:t></w:r></w:p>")
    assert len(data) < 25_000
    with pytest.raises(UsageError, match="500,000 characters"):
        await read("a.docx", data)


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("READING_BYTES", 2**20, "1 MB of memory"), ("READING_SECONDS", 0, "0 seconds")],
)
async def test_a_worker_ends_itself_at_a_limit(read, monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UsageError, match=f"a.pdf is too large or intricate to read in {cause}"):
        await read("a.pdf", pdf("One"))


async def test_a_worker_that_does_not_end_itself_is_killed(read, monkeypatch):
    worker_runs(monkeypatch, STUCK)
    monkeypatch.setattr(limits, "READING_SECONDS", 0)
    monkeypatch.setattr(documents, "_GRACE_SECONDS", 0.1)
    with pytest.raises(UsageError, match="0 seconds"):
        await read("a.pdf", pdf("One"))
    assert not stuck_workers()


async def test_a_reader_that_crashes_costs_one_file(read, monkeypatch):
    worker_runs(monkeypatch, "raise SystemExit(139)")
    with pytest.raises(UsageError, match=r"a\.pdf made the reader crash"):
        await read("a.pdf", pdf("One"))


async def test_six_slow_files_delay_only_their_sender(room, monkeypatch):
    slow = (Upload.of("a.pdf", pdf("Slow")),)
    starts = [
        Start(f"e{n}", room.place, room.person("Eve"), "solo", "How is it?", {}, slow) for n in range(6)
    ]
    with monkeypatch.context() as patch:
        worker_runs(patch, STUCK)
        waiting = [asyncio.create_task(room.app.router.handle(start)) for start in starts]
        await until_stuck()
    try:
        await room.run("solo", by="Bo", files=[("b.pdf", pdf("Most come by bicycle."))])
        assert room.model.prompts("Most come by bicycle.")
        assert not any(task.done() for task in waiting)
    finally:
        for task in waiting:
            task.cancel()
        await asyncio.wait(waiting)
    assert not stuck_workers()
