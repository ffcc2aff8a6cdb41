// The outline that is being written from: a flat list of items with depths, each holding its part of the draft.
import { load, onSavedElsewhere, save, shelve } from "./storage.js";

const MOST_UNDOS = 200, STORED_UNDOS = 30, TYPING_PAUSE = 1000;
const undone = [], done = await load("earlier-plans") ?? [], watchers = [];
let typing = {};

export const newItem = (text = "", depth = 0, isHeading = false) =>
  ({ id: crypto.getRandomValues(new Uint32Array(2)).join("-"), text, depth, isHeading, part: "" });
export const blankPlan = () => ({ title: "", opening: "", kind: "", words: "", items: [newItem(), newItem(), newItem()] });
export const plan = await load("plan") ?? blankPlan();

export const watch = watcher => watchers.push(watcher);
export const indexOf = id => plan.items.findIndex(item => item.id === id);
export const canUndo = () => done.length > 0;
export const canRedo = () => undone.length > 0;
export const refresh = () => watchers.forEach(watcher => watcher());

/** Makes an edit that can be undone. A run of typing in one `box` is undone as one. */
export function change(edit, box) {
  if (!box || box !== typing.box || Date.now() - typing.time > TYPING_PAUSE) {
    done.push(structuredClone(plan));
    done.splice(0, done.length - MOST_UNDOS);
    // What a button replaced can then be brought back after a reload too.
    if (!box) shelve("earlier-plans", done.slice(-STORED_UNDOS));
  }
  typing = { box, time: Date.now() };
  undone.length = 0;
  amend(edit);
}

/** Makes an edit that is undone together with the last. */
export function amend(edit) {
  edit();
  if (!plan.items.length) plan.items.push(newItem());
  closeGaps(plan.items);
  save("plan", plan);
  refresh();
}

function step(from, to) {
  if (!from.length) return;
  to.push(structuredClone(plan));
  typing = {};
  amend(() => Object.assign(plan, from.pop()));
}
export const undo = () => step(done, undone);
export const redo = () => step(undone, done);

onSavedElsewhere("plan", other => {
  Object.assign(plan, other);
  refresh();
});

/** No item may be more than one level below the one before it. */
function closeGaps(items) {
  const above = [];
  for (const item of items) {
    while (above.at(-1) >= item.depth) above.pop();
    above.push(item.depth);
    item.depth = above.length - 1;
  }
  return items;
}

/** The index after an item and everything under it. */
export function endOf(index) {
  const { items } = plan;
  let end = index + 1;
  while (items[end]?.depth > items[index].depth) end++;
  return end;
}

/** Puts an item and everything under it before what is now at `target`, at `depth`. */
export function relocate(index, target, depth) {
  const shift = depth - plan.items[index].depth;
  const block = plan.items.splice(index, endOf(index) - index);
  for (const item of block) item.depth += shift;
  plan.items.splice(target > index ? Math.max(index, target - block.length) : target, 0, ...block);
}

/** The place and depth to which an item would go in each direction, where it can. */
export function destinations(index) {
  const { items } = plan, { depth } = items[index], end = endOf(index);
  const before = items.slice(0, index).findLastIndex(item => item.depth <= depth);
  const isSibling = other => items[other].depth === depth;
  return {
    up: before >= 0 && [before, isSibling(before) ? depth : Math.min(depth, items[before - 1]?.depth ?? 0)],
    down: end < items.length && (isSibling(end)
      ? [endOf(end), depth]
      : [end + 1, items[endOf(end) > end + 1 ? end + 1 : end].depth]),
    in: before >= 0 && isSibling(before) && [index, depth + 1],
    out: depth > 0 && [index, depth - 1],
  };
}

/** The items that count, as the library will read them. A parent that still holds a part keeps it. */
export function rows() {
  const counted = plan.items.filter(item => item.text.trim() || item.part);
  return closeGaps(counted.map(item => ({ item, depth: item.depth }))).map((row, index, all) => {
    const isParent = all[index + 1]?.depth > row.depth;
    return { ...row, isParent, isHeading: isParent || row.item.isHeading, isPoint: !isParent || Boolean(row.item.part) };
  });
}
export const points = () => rows().filter(row => row.isPoint).map(row => row.item);

export function toOutline() {
  const levels = [[]];
  for (const { item, depth, isParent, isPoint } of rows()) {
    const heading = item.text.trim() || "…";
    const node = { heading, point: isParent && isPoint ? heading : null, is_label: item.isHeading, children: [] };
    levels[depth].push(node);
    levels[depth + 1] = node.children;
  }
  return { version: 1, title: plan.title.trim() || null, nodes: levels[0] };
}

export function itemsOf(nodes, depth = 0) {
  return nodes.flatMap(node => [
    newItem(node.heading, depth, node.is_label),
    ...node.point ? [newItem(node.point, depth + 1)] : [],
    ...itemsOf(node.children, depth + 1),
  ]);
}
