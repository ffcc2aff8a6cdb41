import * as api from "./api.js";
import { $, acceptFiles, capitalised, counted, download, fillMenu, languageOf, make } from "./dom.js";
import { flush, post, unsent, watchOutbox } from "./outbox.js";
import { resultsOf } from "./results.js";
import { Status } from "./status.js";
import { load, save } from "./storage.js";

const status = new Status("rate");
/** The study that is open, its rater, and which of its outputs is shown. */
let place = await load("rating") ?? {};
let sheet, shownInput;

const isRated = output => Object.keys(sheet.questions).every(name => output.scores[name]);

function setScreen(screen, content) {
  $("rate-form").hidden = screen !== "studies";
  $("rate-bar").hidden = screen === "studies";
  $("show-results").hidden = screen !== "questions";
  $("show-questions").hidden = $("rate-downloads").hidden = screen !== "results";
  $("rate-body").replaceChildren(content ?? "");
  if (screen !== "questions") shownInput = null;
}

export function openRating() {
  if (!sheet) (place.study ? openStudy(place.study) : Promise.resolve()).then(() => sheet || listStudies());
}

function listStudies() {
  sheet = null;
  setScreen("studies");
  return status.attempt(async () => $("studies").replaceChildren(...(await api.json("studies")).map(study =>
    make("li", {}, make("button", { onclick: () => begin(study.id) }, make("strong", {}, study.name),
      make("small", {}, counted(study.outputs, study.task)), make("span", {}, "Rate these"))))));
}

function begin(study) {
  const rater = $("rater").value.trim();
  if (!rater) {
    $("rater").focus();
    return status.fail("Give your name first, so that you can carry on where you stop.");
  }
  place = { rater };
  openStudy(study);
}

function openStudy(study) {
  return status.run("Loading", async ({ signal }) => {
    await flush();
    sheet = await api.json(`studies/${study}?${new URLSearchParams({ rater: place.rater })}`, { signal });
    for (const score of unsent().filter(score => score.rater === place.rater)) {
      const output = sheet.outputs.find(({ id }) => id === score.output);
      if (output) output.scores[score.question] = score.score;
    }
    place.study = study;
    $("study-name").textContent = sheet.name;
    await showOutput(place.index ?? Math.max(0, sheet.outputs.findIndex(output => !isRated(output))));
  });
}

function showCount() {
  Object.assign($("rated"), { max: sheet.outputs.length, value: sheet.outputs.filter(isRated).length });
  $("rated-count").textContent = `${$("rated").value} of ${sheet.outputs.length} rated`;
}

const paragraphs = text => text.split(/\n\s*\n|(?<=.{130})\n|\n(?=#)|(?<=^#.*)\n/m).filter(block => block.trim()).map(block =>
  (/^#+ /.test(block) ? make("h3", { dir: "auto" }, block.replace(/^#+ /, "")) : make("p", { dir: "auto" }, block)));
const bullets = lines => make("ul", {}, lines.map(({ depth, heading, point }) =>
  make("li", { dir: "auto", style: `--depth: ${depth}` }, heading, point && make("small", {}, point))));

async function showOutput(index) {
  const output = sheet.outputs[index];
  const { text, outline, opening } = await api.json(`studies/${place.study}/outputs/${output.id}`);
  const isOutline = sheet.task === "outline";
  const pane = (className, title, ...content) =>
    make("article", { className, tabIndex: 0, lang: languageOf(text) }, make("h2", { lang: "en" }, title), ...content);
  const given = isOutline
    ? pane("given", "The article", paragraphs(text))
    : pane("given", "The outline", bullets(outline), opening && [make("h2", {}, "Its first sentence"), make("p", {}, opening)]);
  const isEmpty = isOutline ? !outline.length : !text.trim();
  const rated = pane("rated", `${capitalised(sheet.task)} ${index + 1} of ${sheet.outputs.length}`,
    isEmpty ? make("small", {}, "The system gave nothing.") : isOutline ? bullets(outline) : paragraphs(text));
  const scrolled = shownInput === output.input ? $("rate-body").querySelector(".given").scrollTop : 0;
  save("rating", place = { ...place, index });
  setScreen("questions", make("div", { className: `rating ${sheet.task}` }, given, rated, questionnaire(index)));
  shownInput = output.input;
  given.scrollTop = scrolled;
  showCount();
  scrollTo(0, 0);
  $("rate-body").querySelector("fieldset:not(:has(:checked)) input, .primary").focus({ preventScroll: true });
}

function questionnaire(index) {
  const output = sheet.outputs[index], isLast = index === sheet.outputs.length - 1;
  const give = (question, score) => {
    output.scores[question] = score;
    post({ study: place.study, output: output.id, rater: place.rater, question, score });
    showCount();
  };
  const option = question => (word, at) => make("label", { title: word }, make("input", {
    type: "radio", name: question, ariaLabel: `${at + 1}, ${word}`, checked: output.scores[question] === at + 1,
    onchange: () => give(question, at + 1),
  }), at + 1);
  const questions = Object.entries(sheet.questions).map(([name, wording]) => make("fieldset", {},
    make("legend", {}, make("b", {}, capitalised(name)), make("small", {}, wording)),
    make("div", { className: "choice" }, sheet.scale.map(option(name)))));
  const turn = to => () => status.attempt(() => showOutput(to));
  const next = make("button", { className: "primary", onclick: isLast ? finish : turn(index + 1) }, isLast ? "Finish" : "Next");
  const onkeydown = event => {
    const at = questions.findIndex(question => question.contains(event.target));
    const input = questions[at]?.querySelectorAll("input")[event.key - 1];
    if (!input || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    input.click();
    (questions[at + 1]?.querySelector(":checked") ?? questions[at + 1]?.querySelector("input") ?? next).focus();
  };
  return make("div", { className: "questions", onkeydown },
    make("small", {}, sheet.scale.map((word, at) => `${at + 1} ${word.toLowerCase()}`).join(", "), ". The number keys work too."),
    questions,
    make("div", { className: "row" }, make("button", { disabled: !index, onclick: turn(index - 1) }, "Previous"), next));
}

function finish() {
  const skipped = sheet.outputs.findIndex(output => !isRated(output));
  if (skipped < 0) return showResults();
  status.attempt(() => showOutput(skipped).then(() => status.tell("This one still has a question to answer.")));
}

function showResults(metrics = []) {
  status.run("Summarising", async options => {
    await flush();
    const summary = await api.stream(`studies/${place.study}/summary`, { fields: { metrics }, ...options });
    setScreen("results", resultsOf(summary, sheet, metrics.length ? null : showResults));
    scrollTo(0, 0);
    const name = sheet.name.replace(/\..*/, "");
    fillMenu($("rate-downloads"), [
      ["Every rating, as JSON Lines", () => status.attempt(async () =>
        download(await api.blob(`studies/${place.study}/ratings`), `${name} ratings`, "jsonl"))],
      ["This summary, as JSON", () => download(JSON.stringify(summary, null, 2), `${name} summary`, "json")],
    ]);
  });
}

$("show-results").onclick = () => {
  const warning = "The results name the systems, which may sway the scores that you have yet to give. Show them?";
  if (sheet.outputs.every(isRated) || confirm(warning)) showResults();
};
$("show-questions").onclick = () => status.attempt(() => showOutput(place.index));
$("leave-study").onclick = () => {
  save("rating", place = { rater: place.rater });
  listStudies();
};
$("rater").value = await load("rater") ?? "";
$("rater").oninput = () => save("rater", $("rater").value);
acceptFiles($("rate-form"), $("pick-study"), file => status.run(`Reading ${file.name}`, async ({ signal }) => {
  const { notes } = await api.json("studies", { file, signal });
  await listStudies();
  status.tell(...notes);
}));
let lastFault;
watchOutbox((count, fault) => {
  $("saving").textContent = fault ? `${counted(count, "score")} waiting to be saved` : count ? "Saving…" : "All saved";
  if (fault && fault !== lastFault) status.fail(`${fault} Your scores will be sent again until they are saved.`);
  if (lastFault && !count) status.clear();
  lastFault = count ? fault ?? lastFault : null;
});
