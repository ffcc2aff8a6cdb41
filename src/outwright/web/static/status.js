import { $, counted, make } from "./dom.js";

/** Tells work that nobody has asked for yet to give way. */
export const demand = new EventTarget();

/** One view's work in hand: its progress, its Stop button, and its notes and errors. */
export class Status {
  #view;
  #controller = null;
  #step = make("span", { role: "status" });
  #bar = make("progress", { ariaLabel: "Progress" });
  #note = make("small");
  #card = make("div", { className: "card", hidden: true },
    make("div", {}, this.#step, this.#bar, this.#note),
    make("button", { title: "Esc", onclick: () => this.stop() }, "Stop"));
  #messages = make("div");

  constructor(view) {
    this.#view = view;
    $(view).append(make("div", { className: "status" }, this.#messages, this.#card));
    addEventListener("keydown", event => {
      if (event.key !== "Escape" || event.defaultPrevented || event.isComposing || $(view).hidden) return;
      this.#messages.replaceChildren();
      this.stop();
    });
  }

  get isBusy() {
    return this.#controller !== null;
  }

  stop() {
    this.#controller?.abort();
  }

  /**
   * Runs `work({ signal, onEvent })` in place of any other, and says whether it finished.
   * With `steps`, only those steps move the bar.
   */
  async run(label, work, steps) {
    this.stop();
    const controller = this.#controller = new AbortController();
    demand.dispatchEvent(new CustomEvent("work", { detail: this.#view }));
    this.#messages.replaceChildren();
    this.#note.textContent = "";
    this.#progress(label);
    this.#setBusy(true);
    const onEvent = ({ event, step, done, total, ahead, message, warning }) => {
      if (event === "queued") this.#progress(`Waiting behind ${counted(ahead, "other request")}`);
      if (event === "note" && !warning) this.#note.textContent = message.replace(/; --.*/, ".");
      if (event !== "progress") return;
      if (!step) this.#progress(label);
      else if (!steps || steps.includes(step)) this.#progress(steps ? label : `${label}: ${step.toLowerCase()}`, done / total);
    };
    try {
      await work({ signal: controller.signal, onEvent });
      return true;
    } catch (error) {
      if (!controller.signal.aborted) this.fail(error.message);
      return false;
    } finally {
      if (this.#controller === controller) {
        this.#controller = null;
        this.#setBusy(false);
      }
    }
  }

  /** Runs brief work beside any other, showing only its failure. */
  async attempt(work) {
    try {
      await work();
    } catch (error) {
      this.fail(error.message);
    }
  }

  fail(message) {
    this.#say(message, "fault", "alert");
  }

  tell(...messages) {
    if (messages.length) this.#say(messages.join("\n"), "", "status");
  }

  clear() {
    this.#messages.replaceChildren();
  }

  #say(message, tone, role) {
    const card = make("div", { className: `card ${tone}`, role }, make("span", {}, message),
      make("button", { onclick: () => card.remove() }, "Close"));
    this.#messages.replaceChildren(card);
  }

  #progress(text, share) {
    if (this.#step.textContent !== `${text}…`) this.#step.textContent = `${text}…`;
    if (share > 0) this.#bar.value = Math.min(share, 1);
    else this.#bar.removeAttribute("value");
  }

  #setBusy(isBusy) {
    this.#card.hidden = !isBusy;
    $(this.#view).classList.toggle("waiting", isBusy);
    document.querySelector(`#views a[href="/${this.#view}"]`).classList.toggle("busy", isBusy);
  }
}
