// A score stays in the browser until the server has it, so neither a reload nor an outage loses one.
import * as api from "./api.js";
import { forget, keysFrom, peek, save } from "./storage.js";

const RETRY = 3000;
let sending = Promise.resolve(), timer, watcher;

export const unsent = () => keysFrom("score:").map(peek).filter(Boolean);

/** `watcher` is told how many scores are unsent, and why if that is a fault. */
export function watchOutbox(newWatcher) {
  watcher = newWatcher;
  flush();
}

export function post(score) {
  save(`score:${JSON.stringify([score.study, score.output, score.rater, score.question])}`, score);
  watcher(unsent().length);
  flush();
}

/** Scores go one at a time, so that a change of mind never arrives before what it replaces. */
export function flush() {
  return sending = sending.then(async () => {
    let fault;
    for (const key of keysFrom("score:")) {
      const { study, output, ...fields } = peek(key) ?? {};
      try {
        if (study) await api.request(`studies/${study}/outputs/${output}/rating`, { method: "PUT", fields });
        if (peek(key)?.score === fields.score) forget(key);
      } catch (error) {
        fault = error.message;
      }
    }
    clearTimeout(timer);
    if (fault) timer = setTimeout(flush, RETRY);
    watcher(unsent().length, fault);
  });
}
