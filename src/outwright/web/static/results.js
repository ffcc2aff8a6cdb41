import { capitalised, counted, make } from "./dom.js";

const WITH_MODELS = {
  outline: [["ote"], "OTE"],
  text: [["dv", "pd", "coverage", "order"], "DV, PD, coverage and order"],
};

function cell({ value, low, high, outputs }, [least, most]) {
  if (value === null) return make("td", {}, make("small", {}, "n/a"));
  const share = number => `${100 * ((number ?? value) - least) / (most - least)}%`;
  const shown = number => number.toFixed(2).replace("-", "−");
  const style = `--value: ${share(value)}; --low: ${share(low)}; --high: ${share(high)}`;
  return make("td", { title: counted(outputs, "output") },
    shown(value), low !== null && make("small", {}, `${shown(low)} to ${shown(high)}`),
    make("div", { className: "range", style }, make("i")));
}

function table(corner, rows, questions, range, titles = {}) {
  return make("div", { className: "scrolls", tabIndex: 0 }, make("table", {},
    make("thead", {}, make("tr", {}, [corner, ...questions].map(name => make("th", { scope: "col" }, capitalised(name))))),
    make("tbody", {}, Object.entries(rows).map(([name, estimates]) => make("tr", {},
      make("th", { scope: "row", title: titles[name] ?? "" }, name),
      questions.map(question => cell(estimates[question], range)))))));
}

/** `addMetrics` is given the names of those that need a model, unless they are already there. */
export function resultsOf(summary, sheet, addMetrics) {
  const questions = Object.keys(sheet.questions), [metrics, names] = WITH_MODELS[sheet.task];
  return make("div", { className: "sheet results" },
    make("h1", {}, "Results"),
    make("p", { className: "lead" },
      `${counted(summary.ratings, "score")} from ${counted(summary.raters, "rater")}. `, summary.notes.join(" ")),
    make("h2", {}, "Mean scores"),
    make("small", {}, "From 1 to 5, with 95% intervals from resampling the inputs."),
    table("system", summary.systems, questions, [1, 5]),
    make("h2", {}, "Agreement with automatic metrics"),
    make("small", {}, "Spearman's correlation over outputs, from −1 to 1. It is n/a where either side never varies."),
    table("metric", summary.correlations, questions, [-1, 1], summary.signatures),
    addMetrics && make("div", { className: "row" },
      make("button", { onclick: () => addMetrics(metrics) }, `Add ${names}`), make("small", {}, "This runs a model.")));
}
