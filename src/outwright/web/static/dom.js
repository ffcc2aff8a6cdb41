export const $ = id => document.getElementById(id);

/** An element. Children that are strings stay text. */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(child => child || child === 0));
  return element;
}

export const capitalised = word => word[0].toUpperCase() + word.slice(1);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Han characters take different shapes in each language, so the browser has to be told which. */
export function languageOf(text) {
  const start = text.slice(0, 2000);
  if (/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(start)) return "ja";
  return /\p{sc=Hangul}/u.test(start) ? "ko" : /\p{sc=Han}/u.test(start) ? "zh" : "";
}

export function growingBox(properties) {
  return make("div", { className: "growing" }, make("textarea", { rows: 1, dir: "auto", ...properties }));
}

/** Sets a text box without moving its caret needlessly, and fits it to its text. */
export function fill(box, text) {
  if (box.value !== text) box.value = text;
  box.parentElement.lang = languageOf(text);
  if (box.parentElement.classList.contains("growing")) box.parentElement.dataset.text = text;
}

/** Shows the body of one of the library's own pages, which it has already escaped. */
export function showPage(holder, html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const body = page.querySelector("main");
  body.querySelector("script")?.remove();
  for (const link of body.querySelectorAll("a[href]:not([href^='#'])")) {
    Object.assign(link, { target: "_blank", rel: "noreferrer" });
  }
  const reader = make("div", { className: body.className, lang: page.documentElement.lang }, [...body.children]);
  holder.replaceChildren(reader);
  return reader;
}

/** Fills a menu from pairs of a label and an action. */
export function fillMenu(menu, entries) {
  const entry = ([label, act]) => make("button", { onclick: () => { closeMenu(menu); act(); } }, label);
  menu.lastElementChild.replaceChildren(...entries.map(entry));
}

export function closeMenu(menu) {
  if (menu.contains(document.activeElement)) menu.firstElementChild.focus();
  menu.open = false;
}

export function download(content, name, ending) {
  const href = URL.createObjectURL(new Blob([content]));
  make("a", { href, download: `${name.trim().slice(0, 60) || "untitled"}.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Gives `take` a file that is dropped on `area`, or chosen through `button`. */
export function acceptFiles(area, button, take) {
  const input = make("input", { type: "file", hidden: true });
  input.onchange = () => {
    if (input.files[0]) take(input.files[0]);
    input.value = "";
  };
  button.after(input);
  button.onclick = () => input.click();
  area.ondragover = event => area.classList.toggle("over", event.dataTransfer.types.includes("Files"));
  area.ondragleave = () => area.classList.remove("over");
  area.ondrop = event => {
    area.classList.remove("over");
    if (event.dataTransfer.files[0]) take(event.dataTransfer.files[0]);
  };
}

export function onSubmitKeys(area, act) {
  area.addEventListener("keydown", event => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    act();
  });
}

export function goTo(view) {
  document.querySelector(`#views a[href="/${view}"]`).click();
}
