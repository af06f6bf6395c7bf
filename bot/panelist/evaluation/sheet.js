"use strict";
const all = (query, within = document) => [...within.querySelectorAll(query)];
const ideas = all("article"), progress = document.getElementById("progress");
const storageKey = `panelist-sheet-${document.body.dataset.sheet}`;

// In the order of the saved file's columns: useful, fresh, same idea as, breaks a constraint.
const marksOf = idea => [
  ...all(".scale", idea).map(scale => scale.querySelector(":checked")?.value ?? ""),
  idea.querySelector("select").value,
  idea.querySelector("[type=checkbox]")?.checked ? "yes" : "",
];
const isMarked = idea => marksOf(idea).slice(0, 2).every(Boolean);

// Filled when first used, since every idea listing every other would make a long sheet slow to open.
function listOthers(idea) {
  const select = idea.querySelector("select");
  if (select.length > 1) return;
  for (const other of all("article", idea.parentElement)) {
    if (other !== idea) select.add(new Option(other.querySelector("p").textContent, other.id));
  }
}

function restore(idea, [useful, fresh, same, breaks]) {
  all(".scale", idea).forEach((scale, n) => {
    for (const radio of all("input", scale)) radio.checked = radio.value === [useful, fresh][n];
  });
  if (same) listOthers(idea);
  idea.querySelector("select").value = same;
  for (const box of all("[type=checkbox]", idea)) box.checked = Boolean(breaks);
}

function redraw() {
  for (const scale of all(".scale")) {
    const radio = scale.querySelector(":checked");
    scale.dataset.mark = radio?.value ?? "";
    scale.querySelector("output").value = radio?.title ?? "";
  }
  progress.textContent = `${ideas.filter(isMarked).length} of ${ideas.length} marked`;
}

function save() {
  const begun = all("section").map(task => all("article", task)).filter(
    task => task.some(idea => marksOf(idea).some(Boolean))).flat();
  const missing = begun.length ? begun.filter(idea => !isMarked(idea)) : ideas;
  if (missing.length) {
    missing[0].scrollIntoView();
    progress.textContent = `Not saved: ${missing.length} still to mark, starting with this one. Or clear its task`;
    return;
  }
  const lines = [document.body.dataset.headings, ...begun.map(idea => [idea.id, ...marksOf(idea)].join(","))];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([lines.join("\r\n") + "\r\n"], { type: "text/csv" }));
  link.download = "marks.csv";
  link.click();
  progress.textContent = `Saved ${begun.length} of ${ideas.length} as marks.csv`;
}

// A browser may refuse storage to a local file. Then the marks last only as long as the page, so warn on leaving.
function remember() {
  try {
    localStorage.setItem(storageKey, JSON.stringify(Object.fromEntries(ideas.map(idea => [idea.id, marksOf(idea)]))));
  } catch {
    onbeforeunload = event => event.preventDefault();
  }
}

function remembered() {
  try {
    return JSON.parse(localStorage.getItem(storageKey)) ?? {};
  } catch {
    return {};
  }
}

function changed() {
  remember();
  redraw();
}

const earlier = remembered();
for (const idea of ideas) {
  if (idea.id in earlier) restore(idea, earlier[idea.id]);
  for (const type of ["pointerdown", "focusin"]) idea.addEventListener(type, () => listOthers(idea));
}
document.addEventListener("change", changed);
// A click comes before its change, so the scale still holds the mark that it had.
document.addEventListener("click", ({ target }) => {
  if (target.type === "radio" && target.value === target.closest(".scale").dataset.mark) {
    target.checked = false;
    changed();
  } else if (target.matches(".clear") && confirm("Clear all of your marks for this task?")) {
    for (const idea of all("article", target.closest("section"))) restore(idea, ["", "", "", ""]);
    changed();
  }
});
document.getElementById("save").addEventListener("click", save);
redraw();
