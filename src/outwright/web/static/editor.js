// The list of points: typing, keys, buttons and dragging.
import * as api from "./api.js";
import { $, fill, growingBox, make } from "./dom.js";
import { change, destinations, endOf, indexOf, itemsOf, newItem, plan, relocate, watch } from "./plan.js";

const EXAMPLES = ["What happens first, in one sentence", "What happens next", "How it ends"];
const INDENT = 21;
const list = $("points"), lines = new Map();
let currentId;
/** Someone who is only tabbing through the page mustn't nest a point on the way. */
let isPassing = false;

const boxOf = id => lines.get(id).querySelector("textarea");
const currentIndex = () => Math.max(0, indexOf(currentId));

export function focusPoint(index, caret) {
  const box = boxOf(plan.items[index].id);
  box.focus();
  box.setSelectionRange(caret ?? box.value.length, caret ?? box.value.length);
}

/** Makes `parent` hold `children`, without taking the focus from one that stays. */
export function arrange(parent, children) {
  const wanted = new Set(children), active = document.activeElement;
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
  if (active !== document.activeElement && active.isConnected) active.focus();
}

function lineOf(id) {
  const box = growingBox({
    onkeydown: event => onKey(event, indexOf(id)),
    onpaste: event => onPaste(event, id),
    oninput: ({ target }) => change(() => { plan.items[indexOf(id)].text = target.value.replaceAll("\n", " "); }, target),
    onfocus: () => {
      currentId = id;
      showTools();
      list.dispatchEvent(new CustomEvent("pointchosen", { detail: id }));
    },
  });
  const grip = make("span", { className: "grip", title: "Drag to move", onpointerdown: event => drag(event, indexOf(id)) });
  return make("li", {}, grip, box);
}

function render() {
  const isBlank = plan.items.every(item => !item.text);
  arrange(list, plan.items.map((item, index) => {
    if (!lines.has(item.id)) lines.set(item.id, lineOf(item.id));
    const line = lines.get(item.id), box = boxOf(item.id);
    line.style.setProperty("--depth", item.depth);
    line.classList.toggle("heading", item.isHeading || endOf(index) > index + 1);
    box.ariaLabel = `Point ${index + 1}, level ${item.depth + 1}`;
    box.placeholder = isBlank ? EXAMPLES[index] ?? "" : "";
    fill(box, item.text);
    return line;
  }));
  showTools();
}

function showTools() {
  const index = currentIndex();
  plan.items.forEach((item, other) => { boxOf(item.id).tabIndex = other === index ? 0 : -1; });
  for (const [direction, place] of Object.entries(destinations(index))) {
    $("tools").querySelector(`[data-do="${direction}"]`).disabled = !place;
  }
  $("tools").querySelector('[data-do="heading"]').ariaPressed = plan.items[index].isHeading;
}

/** Does what a button or key names, and says whether it could. */
function act(name, index) {
  const item = plan.items[index], place = destinations(index)[name];
  if (name === "heading") change(() => { item.isHeading = !item.isHeading; });
  else if (name === "remove") change(() => plan.items.splice(index, 1));
  else if (place) change(() => relocate(index, ...place));
  else return false;
  if (name === "remove") focusPoint(Math.max(index - 1, 0));
  else boxOf(item.id).focus();
  return true;
}

function split(index, start, end) {
  const item = plan.items[index], isAbove = end === 0 && item.text !== "";
  if (!item.text && act("out", index)) return;
  change(() => {
    if (isAbove) return plan.items.splice(index, 0, newItem("", item.depth));
    const depth = item.depth + (endOf(index) > index + 1);
    plan.items.splice(index + 1, 0, newItem(item.text.slice(end).trimStart(), depth));
    item.text = item.text.slice(0, start).trimEnd();
  });
  focusPoint(index + 1, 0);
}

function joinToPrevious(index) {
  const [previous, item] = plan.items.slice(index - 1, index + 1), caret = previous.text.length;
  change(() => {
    previous.text += /\w\p{P}?$/u.test(previous.text) && item.text ? ` ${item.text}` : item.text;
    previous.part = [previous.part, item.part].filter(Boolean).join("\n\n");
    plan.items.splice(index, 1);
  });
  focusPoint(index - 1, caret);
}

function onKey(event, index) {
  // An input method uses these same keys to choose its characters. Safari marks them only by the key code.
  if (event.isComposing || event.keyCode === 229 || event.ctrlKey || event.metaKey) return;
  const { key, shiftKey, target: box } = event, { selectionStart: start, selectionEnd: end } = box;
  const direction = { ArrowUp: "up", ArrowDown: "down" }[key];
  const isOneLine = box.clientHeight < 2 * parseFloat(getComputedStyle(box).lineHeight);
  const atEdge = !shiftKey && (isOneLine || (direction === "up" ? end === 0 : start === box.value.length));
  const neighbour = index + (direction === "up" ? -1 : 1);
  if (key === "Enter") split(index, start, end);
  else if (key === "Escape" && !$("write").classList.contains("waiting")) $("add-point").focus();
  else if (key === "Backspace" && end === 0 && index > 0) joinToPrevious(index);
  else if (direction && event.altKey) act(direction, index);
  else if (direction && atEdge && plan.items[neighbour]) focusPoint(neighbour);
  else if (key !== "Tab" || isPassing || !act(shiftKey ? "out" : "in", index)) return;
  event.preventDefault();
}

async function onPaste(event, id) {
  const text = event.clipboardData.getData("text/plain");
  if (!text.trim().includes("\n")) return;
  event.preventDefault();
  const plain = text.split("\n").filter(line => line.trim()).map(line => ({ heading: line.trim(), children: [] }));
  const outline = await api.json("convert", { fields: { outline: text } }).catch(() => ({ nodes: plain }));
  const index = indexOf(id) < 0 ? plan.items.length - 1 : indexOf(id), here = plan.items[index];
  const hasOwnTitle = outline.title && plan.title && outline.title !== plan.title;
  const nodes = hasOwnTitle ? [{ heading: outline.title, is_label: true, children: outline.nodes }] : outline.nodes;
  const added = itemsOf(nodes, here.depth), isEmpty = item => !item.text && !item.part;
  change(() => {
    plan.title ||= outline.title ?? "";
    if (plan.items.every(isEmpty)) plan.items = added;
    else plan.items.splice(isEmpty(here) ? index : endOf(index), isEmpty(here) ? 1 : 0, ...added);
  });
  focusPoint(indexOf(added.at(-1).id));
}

function drag(down, index) {
  const { items } = plan, grip = down.target, end = endOf(index), shown = [...list.children];
  const unmark = () => shown.forEach(line => line.classList.remove("drop-above", "drop-below"));
  let place;
  down.preventDefault();
  grip.setPointerCapture(down.pointerId);
  shown.slice(index, end).forEach(line => line.classList.add("lifted"));
  grip.onpointermove = event => {
    const isAbove = line => line.getBoundingClientRect().top + line.offsetHeight / 2 < event.clientY;
    const passed = shown.filter(isAbove).length, target = passed >= index && passed <= end ? index : passed;
    const pulled = items[index].depth + Math.round((event.clientX - down.clientX) / INDENT);
    const shallowest = items[target === index ? end : target]?.depth ?? 0;
    place = [target, Math.min(Math.max(pulled, shallowest), (items[target - 1]?.depth ?? -1) + 1)];
    const line = shown[target] ?? shown.at(-1);
    unmark();
    line.classList.add(shown[target] ? "drop-above" : "drop-below");
    line.style.setProperty("--drop", place[1]);
    line.scrollIntoView({ block: "nearest" });
  };
  grip.onpointerup = grip.onpointercancel = event => {
    const { id } = items[index];
    grip.onpointermove = grip.onpointerup = grip.onpointercancel = null;
    unmark();
    shown.forEach(line => line.classList.remove("lifted"));
    if (place && event.type === "pointerup") change(() => relocate(index, ...place));
    boxOf(id).focus();
  };
}

for (const button of $("tools").querySelectorAll("[data-do]")) {
  button.onclick = () => act(button.dataset.do, currentIndex());
}
$("add-point").onclick = () => {
  change(() => plan.items.push(newItem("", plan.items.at(-1).depth)));
  focusPoint(plan.items.length - 1);
};
addEventListener("keydown", ({ key, target }) => {
  if (key !== "Shift") isPassing = key === "Tab" && (isPassing || !list.contains(target));
});
addEventListener("pointerdown", () => { isPassing = false; });
watch(render);
