import { element } from "./dom.js";

const KEYS = 9; // labels that have a digit

/** The current turn in the panel: its speaker's name to change, and an emotion to choose. */
export class Editor {
  #root;
  #name;
  #labels;
  #buttons;
  #turn;
  onmark = () => {};
  onrename = () => {};

  constructor(root, labels, classes) {
    this.#root = root;
    this.#labels = labels;
    // The second click of a double one would remove the mark, or put it on the next turn.
    const choose = (label) => (click) => click.detail > 1 || this.onmark(label);
    this.#buttons = labels.map((label, number) =>
      element(
        "button",
        { className: classes.get(label), onclick: choose(label) },
        element("bdi", { className: "emotion" }, label),
        element("small"),
        number < KEYS ? element("kbd", { ariaHidden: "true" }, number + 1) : "",
      ),
    );
    root.querySelector(".choices").append(...this.#buttons);
    this.#name = root.querySelector("input");
    this.#name.onchange = () => this.onrename(this.#turn, this.#name.value.trim());
  }

  /** Whether a person is about to change the turn, so that playback must not swap it. */
  get isInUse() {
    const isPointedAt = matchMedia("(hover: hover)").matches && this.#root.matches(":hover");
    return isPointedAt || document.activeElement === this.#name;
  }

  show(turn, name) {
    if (turn !== this.#turn) this.#scrollToLikeliest(turn);
    this.#turn = turn;
    this.#name.value = name ?? "";
    this.#root.querySelector(".when").textContent = turn.when;
    this.#root.querySelector(".words").textContent = turn.text;
    this.#buttons.forEach((button, number) => {
      const percent = `${turn.percents[number]}%`;
      button.ariaPressed = turn.label === this.#labels[number];
      button.style.setProperty("--strength", percent);
      button.querySelector("small").textContent = turn.confidence ? percent : "";
    });
  }

  /** A model may have more labels than the panel has room for. */
  #scrollToLikeliest({ percents }) {
    if (this.#labels.length <= KEYS) return;
    const { offsetTop, parentNode } = this.#buttons[percents.indexOf(Math.max(...percents))];
    parentNode.scrollTop = offsetTop - parentNode.clientHeight / 2;
  }
}
