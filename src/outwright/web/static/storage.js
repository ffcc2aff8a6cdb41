// Typed work goes to localStorage, which is written at once and so survives a reload at any moment.
// Files, results and texts too large for it go to IndexedDB.
import { $ } from "./dom.js";

const PREFIX = "outwright-1:";
/** Of one value, so that there is always room for unsent ratings. */
const MOST_CHARACTERS = 600_000;
const settled = request => new Promise((resolve, reject) => {
  request.onsuccess = request.oncomplete = () => resolve(request.result);
  request.onerror = request.onabort = () => reject(request.error);
});
const latest = new Map();
let opening;

async function shelf(mode) {
  opening ??= settled(Object.assign(indexedDB.open("outwright", 1), {
    onupgradeneeded: event => event.target.result.createObjectStore("shelf"),
  }));
  return (await opening).transaction("shelf", mode).objectStore("shelf");
}

export async function shelve(key, value) {
  try {
    const store = await shelf("readwrite");
    store.put(value, key);
    await settled(store.transaction);
    return true;
  } catch {
    $("trouble").textContent = "The browser can't store your work, so a reload would lose it. Download it first.";
    $("trouble").hidden = false;
    return false;
  }
}

export async function save(key, value) {
  const text = JSON.stringify(value);
  latest.set(key, text);
  try {
    if (text.length < MOST_CHARACTERS) return localStorage.setItem(PREFIX + key, text);
  } catch { /* It is full or forbidden. */ }
  if (await shelve(key, value) && latest.get(key) === text) forget(key);
}

export async function load(key) {
  try {
    return peek(key) ?? await settled((await shelf("readonly")).get(key));
  } catch {
    return undefined;
  }
}

export const peek = key => JSON.parse(localStorage.getItem(PREFIX + key));
export const forget = key => localStorage.removeItem(PREFIX + key);
export const keysFrom = start =>
  Object.keys(localStorage).filter(key => key.startsWith(PREFIX + start)).map(key => key.slice(PREFIX.length));

/** Follows another tab's changes, which this one would otherwise overwrite. */
export function onSavedElsewhere(key, take) {
  addEventListener("storage", event => {
    if (event.key === PREFIX + key && event.newValue) take(JSON.parse(event.newValue));
  });
}
