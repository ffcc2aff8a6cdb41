import * as api from "./api.js";
import { checkDraft } from "./check.js";
import { $, acceptFiles, counted, download, fill, fillMenu, goTo, growingBox, languageOf, make, onSubmitKeys } from "./dom.js";
import { arrange, focusPoint } from "./editor.js";
import { amend, blankPlan, canRedo, canUndo, change, indexOf, itemsOf, plan, points, redo, refresh, rows, toOutline,
  undo, watch } from "./plan.js";
import { Status } from "./status.js";

const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}\p{M}]|\b['’-]\b)+/gu;
const FAULTS = { stopped: "Stopped midway", unmet: "May not tell its point" };
const status = new Status("write");
const parts = new Map();
/** The unchecked text of each part that is being written, by its item's id. */
const growing = new Map();
const blank = make("p", { className: "blank" }, make("strong", {}, "Your draft will appear here."),
  "List what it should say, a point on each line. Each point gets its own part, which you can edit or redo.");

const itemOf = id => plan.items[indexOf(id)] ?? {};
const isWriting = () => growing.size > 0 || status.isBusy;
const isBeside = () => getComputedStyle($("write").querySelector(".plan")).position === "sticky";
const unwritten = () => points().filter(item => item.text.trim() && (!item.part || item.fault === "stopped"));
const markdown = () => api.text("assemble", { fields: { outline: toOutline(), parts: points().map(item => item.part) } });

function partOf(id) {
  const box = growingBox({
    oninput: ({ target }) => change(() => Object.assign(itemOf(id), { part: target.value, fault: null, writtenFor: null }), target),
  });
  const button = make("button", { onclick: () => write([itemOf(id)]).then(() => document.activeElement === document.body && button.focus()) });
  return make("div", { className: "part" },
    make("header", { className: "quiet" }, make("span", { dir: "auto" }), make("em"), button), box);
}

function showPart(item, number, isHeading) {
  if (!parts.has(item.id)) parts.set(item.id, partOf(item.id));
  const part = parts.get(item.id), box = part.querySelector("textarea"), isGrowing = growing.has(item.id);
  const [label, flag, button] = part.firstElementChild.children;
  const isStale = item.writtenFor && item.writtenFor !== item.text;
  label.textContent = label.title = isHeading ? `Part ${number}` : `${number}. ${item.text}`;
  label.lang = languageOf(item.text);
  flag.textContent = isGrowing ? "Drafting" : !item.part ? "" : FAULTS[item.fault] ?? (isStale ? "Its point has changed" : "");
  button.textContent = item.part ? "Redo" : "Write";
  button.ariaLabel = `${button.textContent} part ${number}`;
  button.disabled = isWriting() || !item.text.trim();
  part.classList.toggle("growing-in", isGrowing);
  Object.assign(box, { readOnly: isGrowing, ariaLabel: `Part ${number}`, placeholder: isGrowing ? "…" : "Not written yet." });
  fill(box, growing.get(item.id) || item.part);
  return part;
}

function render() {
  const heading = (level, text) => make(`h${Math.min(level, 6)}`, { dir: "auto", lang: languageOf(text) }, text);
  const blocks = plan.title.trim() ? [heading(1, plan.title)] : [];
  let number = 0;
  for (const { item, depth, isHeading, isPoint } of rows()) {
    if (isHeading) blocks.push(heading(depth + 2, item.text));
    if (isPoint) blocks.push(showPart(item, ++number, isHeading));
  }
  arrange($("draft"), number ? blocks : [blank]);
  for (const name of ["title", "opening"]) fill($(name), plan[name]);
  for (const name of ["kind", "words"]) if ($(name).value !== plan[name]) $(name).value = plan[name];

  const hasText = plan.items.some(item => item.part), isBusy = isWriting();
  const texts = blocks.map(block => block.querySelector("textarea")?.value ?? block.textContent);
  $("word-count").textContent = hasText || isBusy ? counted(texts.join(" ").match(WORD)?.length ?? 0, "word") : "";
  $("start-writing").textContent = isBusy ? "Stop" : !hasText ? "Write the draft" : unwritten().length ? "Write the rest" : "Write it again";
  $("copy-draft").disabled = $("check-draft").disabled = !hasText;
  $("write-downloads").inert = !number;
  $("undo").disabled = isBusy || !canUndo();
  $("redo").disabled = isBusy || !canRedo();
}

async function write(targets) {
  if (!targets.length) return status.fail("List a point or two first.");
  const asked = points().map(item => ({ ...item })), ids = new Set(targets.map(item => item.id));
  const fields = {
    outline: toOutline(),
    opening: plan.opening.trim() || null,
    kind: plan.kind || null,
    words: plan.words ? Math.round(plan.words) : null,
    keep: Object.fromEntries([...asked.entries()].filter(([, item]) => !ids.has(item.id)).map(([n, item]) => [n, item.part])),
  };
  const settle = (number, part, fault) => {
    const { id, text } = asked[number];
    growing.delete(id);
    // A part that has been edited since it arrived stays as it is, and an empty answer replaces nothing.
    if (part && itemOf(id).part === asked[number].part) Object.assign(itemOf(id), { part, fault, writtenFor: text });
    asked[number].part = part;
  };
  const follow = ({ number, text, final }) => {
    if (final) return amend(() => settle(number, text, null));
    growing.set(asked[number].id, text);
    render();
  };
  change(() => ids.forEach(id => growing.set(id, "")));
  parts.get(targets[0].id).scrollIntoView({ block: isBeside() ? "nearest" : "start" });
  await status.run(ids.size > 1 ? "Writing" : "Writing one part", async ({ signal, onEvent }) => {
    const draft = await api.stream("write", { fields, signal, onEvent: e => (e.event === "part" ? follow(e) : onEvent(e)) });
    // Offsets count code points, and a JavaScript string doesn't.
    const characters = [...draft.text];
    draft.sections.forEach(({ start, end, met }, number) => {
      if (ids.has(asked[number].id)) settle(number, characters.slice(start, end).join(""), met ? null : "unmet");
    });
    status.tell(...draft.notes.filter(note => !asked.some(item => note.endsWith(`: ${item.text.trim()}`))));
  }, ["Writing"]);
  // What a stop leaves is kept, unless that would replace a whole part.
  amend(() => [...asked.entries()].filter(([, item]) => growing.has(item.id)).forEach(([number, item]) =>
    settle(number, item.part && item.fault !== "stopped" ? "" : growing.get(item.id), "stopped")));
}

function writeOrStop() {
  if (isWriting()) status.stop();
  else write(unwritten().length ? unwritten() : points().filter(item => item.text.trim()));
}

function replacePlan(fields) {
  const hadWork = rows().length > 0;
  status.stop();
  change(() => Object.assign(plan, blankPlan(), fields));
  focusPoint(0);
  if (hadWork) status.tell("This took the place of your earlier outline. Undo (Ctrl+Z) brings it back.");
}

export const adoptOutline = outline => replacePlan({ title: outline.title ?? "", items: itemsOf(outline.nodes) });

for (const name of ["title", "opening", "kind", "words"]) {
  $(name).oninput = ({ target }) => change(() => { plan[name] = target.value.replaceAll("\n", " "); }, target);
}
$("title").onkeydown = event => {
  if (event.key !== "Enter" || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  focusPoint(0);
};
$("start-writing").onclick = writeOrStop;
onSubmitKeys($("write"), () => isWriting() || writeOrStop());
$("undo").onclick = undo;
$("redo").onclick = redo;
addEventListener("keydown", event => {
  const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
  if ($("write").hidden || (key !== "z" && key !== "y")) return;
  event.preventDefault();
  $(key === "y" || event.shiftKey ? "redo" : "undo").click();
});
$("clear-plan").onclick = () => replacePlan({});
acceptFiles($("write").querySelector(".plan"), $("pick-outline"), file =>
  status.attempt(async () => adoptOutline(await api.json("read/outline", { file }))));
$("points").addEventListener("pointchosen", ({ detail: id }) => {
  parts.forEach((part, owner) => part.classList.toggle("current", owner === id));
  if (isBeside()) parts.get(id)?.scrollIntoView({ block: "nearest" });
});
$("copy-draft").onclick = () => status.attempt(async () => {
  if (!navigator.clipboard) throw new Error("The browser allows copying only on localhost or HTTPS. Use Download.");
  await navigator.clipboard.writeText(await markdown());
  status.tell("Copied, as Markdown.");
});
$("check-draft").onclick = () => status.attempt(async () => {
  const text = await markdown();
  goTo("check");
  checkDraft(rows().map(({ item, depth }) => `${"  ".repeat(depth)}- ${item.text.trim() || "…"}`).join("\n"), text);
});
const saveOutline = format => () => status.attempt(async () =>
  download(await api.blob("convert", { fields: { outline: toOutline(), format } }), `${plan.title} outline`, format));
fillMenu($("write-downloads"), [
  ["The draft, as Markdown", () => status.attempt(async () => download(await markdown(), plan.title || "draft", "md"))],
  ["The outline, as OPML", saveOutline("opml")],
  ["The outline, as JSON", saveOutline("json")],
]);
watch(render);
refresh();
