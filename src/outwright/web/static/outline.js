import { followReading } from "/shared/tree.js";
import * as api from "./api.js";
import { $, acceptFiles, download, fill, fillMenu, goTo, onSubmitKeys, showPage } from "./dom.js";
import { Status, demand } from "./status.js";
import { load, onSavedElsewhere, save, shelve } from "./storage.js";
import { adoptOutline } from "./write.js";

const FORMATS = [
  ["md", "Markdown", "md"],
  ["html", "Web page, with the text", "html"],
  ["opml", "OPML, for outliners", "opml"],
  ["json", "JSON", "json"],
  ["pageindex", "PageIndex tree", "pageindex.json"],
  ["chunks", "Chunks, for retrieval", "chunks.jsonl"],
];
const LONGEST_PREPARED = 200_000;
const status = new Status("outline");
/** What was last outlined: { source: { text } or { file }, choice, outline, html }. */
let current = await load("outlined");
/** Outlines of `source` that are made or on their way, by choice. */
let made = { source: current?.source, outlines: new Map() };
let reading, wanted;

const radio = (name, value) => $(name).querySelector(value ? `[value="${value}"]` : ":checked");
const chosen = () => ({ detail: radio("detail").value, style: radio("style").value, ignore_headings: $("afresh").checked });
const keyOf = choice => JSON.stringify([choice.detail, choice.style, choice.ignore_headings]);

function choose({ detail = "moderate", style = "objective", ignore_headings = false } = {}) {
  radio("detail", detail).checked = radio("style", style).checked = true;
  $("afresh").checked = ignore_headings;
}

/** The making of one outline, begun only if it wasn't already. */
function making(source, choice) {
  if (made.source !== source) made = { source, outlines: new Map() };
  const { outlines } = made, key = keyOf(choice);
  if (outlines.has(key) && !outlines.get(key).controller.signal.aborted) return outlines.get(key);
  const job = { controller: new AbortController() }, { signal } = job.controller;
  job.result = (async () => {
    const [path, fields] = source.file ? ["outline/file", choice] : ["outline", { ...choice, text: source.text }];
    const outline = await api.stream(path, { fields, file: source.file, signal, onEvent: event => job.onEvent?.(event) });
    const html = await api.text("convert", { fields: { outline, format: "html" }, signal });
    job.isDone = true;
    return { source, choice, outline, html };
  })();
  job.result.catch(() => outlines.get(key) === job && outlines.delete(key));
  outlines.set(key, job);
  return job;
}

function dropUnfinished(isDropped) {
  for (const [key, job] of made.outlines) if (!job.isDone && isDropped(key, job)) job.controller.abort();
}

async function outline(source) {
  const choice = chosen(), asked = wanted = { source };
  dropUnfinished(key => made.source !== source || key !== keyOf(choice));
  const isDone = await status.run("Outlining", async ({ signal, onEvent }) => {
    const job = Object.assign(making(source, choice), { onEvent });
    signal.onabort = () => job.isDone || job.controller.abort();
    const result = await job.result;
    signal.throwIfAborted();
    const isNew = $("outline-result").hidden || current?.source !== source;
    current = result;
    show();
    if (isNew) start();
    shelve("outlined", current);
    status.tell(...current.outline.notes);
  });
  if (wanted !== asked) return;
  wanted = null;
  if (isDone) prepareOtherStyle();
  else if (!$("outline-result").hidden) choose(current.choice);
}

/** While the writer reads, an idle machine makes the other style. It is never done at a server's cost. */
function prepareOtherStyle() {
  const { source, choice, outline } = current;
  if (api.server.model_host !== null || api.server.shared || outline.text.length > LONGEST_PREPARED) return;
  making(source, { ...choice, style: choice.style === "objective" ? "literary" : "objective" });
}

function start() {
  scrollTo(0, 0);
  if (!$("outline").hidden) $("outline-result").querySelector(".tree a").focus({ preventScroll: true });
}

function show() {
  reading?.abort();
  reading = new AbortController();
  setEditing(false);
  followReading(showPage($("outline-result"), current.html), reading.signal);
  const { source, outline, choice } = current;
  const name = `${source.file?.name.replace(/\.\w+$/, "") ?? outline.title ?? "document"} outline`;
  const converted = (format, ending) => () =>
    status.attempt(async () => download(await api.blob("convert", { fields: { outline, format } }), name, ending));
  const bookmarked = () => status.run("Adding bookmarks", async ({ signal }) => download(
    await api.blob("outline/file", { fields: { ...choice, format: "pdf" }, file: source.file, signal }), name, "pdf"));
  fillMenu($("outline-downloads"), [
    ...FORMATS.map(([format, label, ending]) => [label, converted(format, ending)]),
    ...outline.source.cues.length ? [["Video chapters", converted("chapters", "txt")]] : [],
    ...outline.source.page_starts.length ? [["The PDF, with bookmarks", bookmarked]] : [],
  ]);
  $("back-to-outline").textContent = `Back to ${source.file?.name ?? "the outline"}`;
}

function setEditing(isEditing) {
  $("outline-form").hidden = !isEditing;
  $("outline-result").hidden = $("outline-actions").hidden = isEditing;
  $("back-to-outline").hidden = !current;
  if (!isEditing) choose(current.choice);
  save("outline-editing", isEditing);
}

function outlineTyped() {
  const text = $("document").value;
  if (text.trim()) outline(text === made.source?.text ? made.source : { text });
  else status.fail("Paste a text first, or choose a file.");
}

function outlineFile(picked) {
  // A copy, since the browser refuses to read a picked file again once it has changed on the disk.
  const copy = async () => new File([await picked.arrayBuffer()], picked.name);
  status.attempt(async () => outline({ file: picked.size > api.server.max_upload ? picked : await copy() }));
}

$("make-outline").onclick = outlineTyped;
onSubmitKeys($("outline-form"), outlineTyped);
acceptFiles($("outline"), $("pick-document"), outlineFile);
$("document").oninput = () => {
  fill($("document"), $("document").value);
  save("document", $("document").value);
};
$("outline").querySelector(".toolbar").onchange = () => {
  if (wanted || !$("outline-result").hidden) outline((wanted ?? current).source);
};
$("other-document").onclick = () => {
  status.stop();
  setEditing(true);
  $("document").focus();
};
$("back-to-outline").onclick = () => {
  setEditing(false);
  start();
};
$("write-from").onclick = () => {
  goTo("write");
  adoptOutline(current.outline);
};
demand.addEventListener("work", event => event.detail === "outline" || dropUnfinished((_, job) => !job.onEvent));
onSavedElsewhere("document", text => fill($("document"), text));

const wasEditing = await load("outline-editing");
fill($("document"), await load("document") ?? "");
choose(current?.choice);
if (current) show();
setEditing(wasEditing || !current);
