import * as api from "./api.js";
import { $, closeMenu } from "./dom.js";
import { load, save } from "./storage.js";
import "./check.js";
import "./outline.js";
import "./write.js";
import { openRating } from "./rate.js";

const tabs = new Map([...$("views").children].map(tab => [tab.pathname.slice(1), tab]));
const scrolls = {};
let shown;

function show(view) {
  if (view === shown) return;
  scrolls[shown] = scrollY;
  shown = view;
  for (const [name, tab] of tabs) {
    $(name).hidden = name !== view;
    tab.ariaCurrent = name === view ? "page" : null;
  }
  document.title = `${tabs.get(view).textContent} · Outwright`;
  scrollTo(0, scrolls[view] ?? 0);
  save("view", view);
  if (view === "rate") openRating();
}

for (const [view, tab] of tabs) {
  tab.onclick = event => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (view !== shown) history.pushState(null, "", tab.pathname);
    show(view);
  };
  // A toolbar may wrap, and what stays in sight below it has to know how tall it is.
  const toolbar = $(view).querySelector(".toolbar");
  new ResizeObserver(() => $(view).style.setProperty("--toolbar", `${toolbar.offsetHeight}px`)).observe(toolbar);
}
addEventListener("popstate", () => show(location.pathname.slice(1)));

const openMenus = () => document.querySelectorAll(".menu[open]");
addEventListener("click", event => openMenus().forEach(menu => menu.contains(event.target) || closeMenu(menu)));
addEventListener("keydown", event => {
  if (event.key !== "Escape" || !openMenus().length) return;
  event.preventDefault();
  openMenus().forEach(closeMenu);
}, { capture: true });

// A file dropped beside its target would otherwise replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, event => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

if (location.pathname === "/") history.replaceState(null, "", `/${await load("view") ?? "outline"}`);
show(location.pathname.slice(1));

Object.assign(api.server, await api.json("status"));
const { model_host: host, shared } = api.server;
$("where").textContent = host ? `Text is sent to ${host}` : `Text stays on ${shared ? location.hostname : "this computer"}`;
