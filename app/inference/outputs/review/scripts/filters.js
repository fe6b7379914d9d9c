import { counted } from "./dom.js";
import { folded } from "./turn.js";

/** The search field and the two menus. */
export class Filters {
  #words;
  #speaker;
  #emotion;
  #count;
  #emotions;
  onchange = () => {};

  constructor(root, speakers, emotions) {
    [this.#words, this.#speaker, this.#emotion] = root.querySelectorAll("input, select");
    this.#count = root.querySelector(".count");
    this.#emotions = emotions;
    this.#speaker.append(...speakers.map((_, number) => new Option("", number)));
    this.#speaker.hidden = speakers.length < 2;
    this.#emotion.append(...emotions.map((name, number) => new Option(name, number)));
    this.#words.oninput = this.#speaker.onchange = this.#emotion.onchange = () => this.onchange();
  }

  showNames(names) {
    names.forEach((name, number) => (this.#speaker.options[number + 1].text = name));
  }

  apply(turns) {
    const words = folded(this.#words.value).split(/\s+/).filter(Boolean);
    const speaker = this.#speaker.value;
    const hasEmotion = this.#emotionTest();
    const shown = turns.filter(
      (turn) =>
        (!speaker || turn.speaker === Number(speaker)) &&
        hasEmotion(turn) &&
        words.every((word) => turn.searchable.includes(word)),
    );
    const all = counted(turns.length, "turn");
    const isAll = shown.length === turns.length;
    this.#count.textContent = isAll ? "" : `${shown.length.toLocaleString("en")} of ${all}`;
    return shown;
  }

  clear() {
    this.#words.value = this.#speaker.value = this.#emotion.value = "";
    this.onchange();
  }

  focus() {
    this.#words.focus();
  }

  #emotionTest() {
    const { value } = this.#emotion;
    if (value === "") return () => true;
    if (value === "any") return (turn) => turn.isEmotional;
    if (value === "marked") return (turn) => turn.label !== undefined;
    return (turn) => turn.emotion === this.#emotions[value];
  }
}
