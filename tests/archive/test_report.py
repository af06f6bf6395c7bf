"""The HTML report, in a real browser."""

import html
import json
import re
import shutil
import subprocess

import pytest

from panelist.archive.report import as_html
from tests.archive.boards import add_chart, crowd, entry, scores, with_board
from tests.archive.scenes import pitched

CHROMIUM = shutil.which("chromium")
HOSTILE = [
    "<script>document.title = 'owned'</script>",
    "<img src=x onerror=\"document.title = 'owned'\">",
    "![p](p.png) [click](javascript:document.title='owned')",
    "</style></svg><iframe src=p.html></iframe> {{ 7 * 7 }}",
    "W" * 300,
]

# The report allows no script, so a page round it does the looking. Each frame's width is its viewport's.
PROBE = """<!doctype html><body><pre id="seen"></pre><script>
const look = frame => {
  const page = frame.contentDocument, all = query => [...page.querySelectorAll(query)];
  const box = node => node.getBoundingClientRect(), middle = node => box(node).top + box(node).height / 2;
  const style = frame.contentWindow.getComputedStyle(page.body), dots = all(".map :is(circle, rect)");
  const height = page.documentElement.scrollHeight;
  all("details").forEach(fold => fold.open = true);
  return {
    title: page.title,
    height,
    items: all(".item[id]").length,
    scored: all(".scored").map(row => [row.querySelector("p").innerText, ...[...row.querySelectorAll("circle")]
      .map(dot => Math.round(100 * dot.cx.baseVal.value / box(dot.parentNode).width))]),
    text: page.body.textContent,
    sections: all("section").sort((a, b) => box(a).top - box(b).top).map(section => section.id),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    colours: [style.backgroundColor, style.color],
    live: all("script, img, iframe, link, a:not([href^='#'], nav a)").length,
    fetched: frame.contentWindow.performance.getEntriesByType("resource").length,
    broken: all("a[href^='#']").filter(link => !page.getElementById(link.getAttribute("href").slice(1))).length,
    drift: all(".map li").map((row, n) => Math.abs(middle(row) - middle(dots[n]))),
    arrows: all(".map path").length,
    beside: all(".beside").map(pair => box(pair.children[0]).top == box(pair.children[1]).top),
  };
};
onload = () => seen.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(look));
</script>"""


def browse(folder, *pages, dark=False, widths=(360, 1280)):
    frames = (f'<iframe src="{page}.html" width="{width}"></iframe>' for page in pages for width in widths)
    (folder / "probe.html").write_text(PROBE + "".join(frames))
    flags = """--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom
        --disable-background-networking --disable-component-update --allow-file-access-from-files"""
    scheme = f"--blink-settings=preferredColorScheme={int(not dark)}"
    command = [CHROMIUM, *flags.split(), scheme, f"--user-data-dir={folder / 'profile'}"]
    done = subprocess.run(
        [*command, (folder / "probe.html").as_uri()], capture_output=True, text=True, check=True
    )
    return json.loads(html.unescape(re.search(r'<pre id="seen">(.*?)</pre>', done.stdout, re.DOTALL)[1]))


def brightness(colour):
    return sum(map(int, re.findall(r"\d+", colour))) / 3 / 255


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
@pytest.mark.parametrize("dark", [False, True])
async def test_the_report_reads_on_a_phone_and_a_desktop_and_runs_nothing(room, cli, tmp_path, dark):
    thread = await pitched(room, *HOSTILE, topic="</title><script>x</script> Plans", author="<b>Bo")
    cli("export", thread.id, "--output", "ideas.html")
    cli("export", (await room.run("contest")).row.id, "--output", "drafts.html")
    phone, desktop, drafts_on_phone, drafts_on_desktop = pages = browse(
        tmp_path, "ideas", "drafts", dark=dark
    )
    for page in pages:
        assert (page["overflow"], page["live"], page["fetched"], page["broken"]) == (0, 0, 0, 0)
        paper, ink = map(brightness, page["colours"])
        assert (ink - paper if dark else paper - ink) > 0.7
    for page in (phone, desktop):
        assert page["title"] == "</title><script>x</script> Plans · Panelist"
        assert all(text in page["text"] for text in [*HOSTILE, "<b>Bo"])
        assert page["sections"] == ["result", "ideas", "votes", "transcript"]
        assert (len(page["drift"]), page["arrows"]) == (len(HOSTILE) + 2, 2)
        assert max(page["drift"]) < 2
    assert (drafts_on_phone["beside"], drafts_on_desktop["beside"]) == ([False], [True])


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
async def test_charts_and_the_board_keep_their_words_as_text(room, cli, tmp_path):
    session = await with_board(room, cli, "Pizza", "Chess")
    words = " ".join(HOSTILE)
    said = [{"id": 90, "label": "#9", "authors": [words], "text": words}]
    notes = dict.fromkeys(("theme", "warning", "score", "decision", "owner"), words)
    session["board"][1] |= notes | {"comments": said, "wordings": said, "parents": ["#1", "#9", "#77"]}
    gone = entry("#3", [[5]] * 4, text="[removed]")
    best = entry("#2", [[5], [3, 5], [1, 5], []], [[1]] * 4, text="Chess", disputed=HOSTILE[2:3])
    add_chart(session, scores(entry("#1", [[1]] * 4, text=HOSTILE[0]), best, gone, criteria=HOSTILE[1:]))
    add_chart(session, scores(entry("#1", [[], []], [[2], []], text="Pizza")))
    (tmp_path / "scored.html").write_text(as_html(session), "utf-8")
    for page in browse(tmp_path, "scored"):
        assert (page["overflow"], page["live"], page["fetched"], page["broken"]) == (0, 0, 0, 0)
        assert page["scored"] == [["#2 Chess", 100, 75, 50], [f"#1 {HOSTILE[0]}", 0, 0, 0, 0], ["#1 Pizza"]]
        assert page["text"].count("people disagree") == 1
        assert page["text"].count(words) == len(notes) + 4
        assert "builds on #1, #9, #77" in page["text"]


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
async def test_a_crowds_report_holds_every_idea_in_a_few_screens(room, cli, tmp_path):
    session = crowd(await with_board(room, cli, "Time loop"))
    (tmp_path / "crowd.html").write_text(as_html(session), "utf-8")
    [page] = browse(tmp_path, "crowd", widths=[390])
    assert (page["items"], page["overflow"], page["broken"]) == (2000, 0, 0)
    assert page["height"] < 5 * 844
    assert "3 of 12" in page["text"]
