import * as api from "./api.js";
import { $, acceptFiles, download, fill, fillMenu, onSubmitKeys, showPage } from "./dom.js";
import { Status } from "./status.js";
import { load, onSavedElsewhere, save, shelve } from "./storage.js";

const status = new Status("check");
const boxes = { outline: $("check-outline"), text: $("check-text") };
const typed = () => ({ outline: boxes.outline.value, text: boxes.text.value });
/** The last report, with the outline and text that it is about. */
let report = await load("report");
/** What a draft or a file took the place of. */
let replaced = await load("check-replaced");

function type(fields) {
  for (const [name, box] of Object.entries(boxes)) fill(box, fields[name]);
}

function replace(fields) {
  const before = typed();
  if (Object.keys(fields).some(name => before[name].trim() && before[name] !== fields[name])) {
    shelve("check-replaced", replaced = before);
  }
  type({ ...before, ...fields });
  save("check", typed());
  setEditing(true);
}

function setEditing(isEditing) {
  $("check-form").hidden = $("run-check").hidden = !isEditing;
  $("check-result").hidden = $("edit-check").hidden = $("check-downloads").hidden = isEditing;
  $("back-to-report").hidden = !isEditing || !report;
  $("restore-check").hidden = !isEditing || !replaced;
  save("check-editing", isEditing);
}

function check() {
  const fields = typed();
  if (!fields.outline.trim() || !fields.text.trim()) return status.fail("A check needs both an outline and a text.");
  status.run("Checking", async options => {
    const html = await api.stream("check", { fields: { ...fields, format: "html" }, ...options });
    shelve("report", report = { fields, html });
    showPage($("check-result"), html);
    setEditing(false);
    if ($("check").hidden) return;
    scrollTo(0, 0);
    $("edit-check").focus();
  });
}

export function checkDraft(outline, text) {
  replace({ outline, text });
  check();
}

const listed = (nodes, indent = "") => nodes.map(node =>
  `${indent}- ${node.heading}\n${node.point ? `${indent}  - ${node.point}\n` : ""}${listed(node.children, `${indent}  `)}`).join("");
const readers = {
  outline: async options => listed((await api.json("read/outline", options)).nodes),
  text: async options => (await api.json("read/text", options)).text,
};
for (const [name, box] of Object.entries(boxes)) {
  box.oninput = () => {
    fill(box, box.value);
    save("check", typed());
  };
  acceptFiles(box.parentElement, box.parentElement.querySelector("button"), file =>
    status.run(`Reading ${file.name}`, async ({ signal }) => replace({ [name]: await readers[name]({ file, signal }) })));
}
$("run-check").onclick = check;
onSubmitKeys($("check-form"), check);
$("edit-check").onclick = () => {
  setEditing(true);
  boxes.text.focus();
};
$("back-to-report").onclick = () => {
  setEditing(false);
  $("edit-check").focus();
};
$("restore-check").onclick = () => replace(replaced);
const saveAs = (format, ending) => () => status.run("Preparing the download", async ({ signal }) =>
  download(await api.blob("check", { fields: { ...report.fields, format }, signal }), "check", ending));
fillMenu($("check-downloads"), [
  ["Web page", () => download(report.html, "check", "html")],
  ["Heat map, as PNG", saveAs("png", "png")],
  ["Table, as text", saveAs("text", "txt")],
  ["JSON", saveAs("json", "json")],
]);
onSavedElsewhere("check", type);

type(await load("check") ?? { outline: "", text: "" });
if (report) showPage($("check-result"), report.html);
setEditing(await load("check-editing") || !report);
