import { counted } from "../review.js";

const LEAST_TO_JUDGE = 2000; // milliseconds of a stage, before its pace means anything

/** How far a request is, and how long its stage still takes. */
export class Meter {
  #stage;
  #left;
  #bar;
  #begun = {};

  constructor(root) {
    [this.#stage, this.#left] = root.querySelectorAll("span");
    this.#bar = root.querySelector("progress");
  }

  show({ status, ahead, stage, done, total }) {
    const name = status === "queued" ? `in the queue, behind ${counted(ahead, "request")}` : stage;
    const text = name ?? (status === "reading" ? "reading" : "scoring");
    const heading = text[0].toUpperCase() + text.slice(1);
    if (heading !== this.#stage.textContent || done < this.#begun.done) {
      this.#stage.textContent = heading;
      this.#begun = { time: performance.now(), done };
    }
    if (total) this.#bar.value = done / total;
    else this.#bar.removeAttribute("value");
    const percent = total ? `${Math.floor((100 * done) / total)}%` : "";
    this.#left.textContent = percent + this.#timeLeft(done, total);
  }

  #timeLeft(done, total) {
    const spent = performance.now() - this.#begun.time;
    if (spent < LEAST_TO_JUDGE || !(done > this.#begun.done)) return "";
    const seconds = ((total - done) * spent) / (done - this.#begun.done) / 1000;
    const amount =
      seconds > 90 ? `${Math.round(seconds / 60)} min` : `${5 * Math.ceil(seconds / 5)} s`;
    return seconds > 0 ? `, about ${amount} left of this step` : "";
  }
}
