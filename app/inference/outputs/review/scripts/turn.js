const QUIET = 12; // the height, as a percentage, of a turn that shows no emotion

/** One turn: the model's estimate, a person's mark, and its row in the transcript. */
export class Turn {
  #palette;
  #height;
  #searchable;
  label; // the mark

  constructor({ speaker, emotion, confidence, percents, clip, mark }, index, row, palette) {
    Object.assign(this, { speaker, confidence, percents, index, row, estimate: emotion });
    this.clip = clip && { source: clip[0], start: clip[1], end: clip[2] };
    this.mark = { lane: mark[0], left: mark[1], width: mark[2], height: mark[3] };
    this.#height = this.mark.height;
    this.#palette = palette;
  }

  get emotion() {
    return this.label ?? this.estimate;
  }

  get colour() {
    return this.#palette.classes.get(this.emotion) ?? "none"; // a mark from another model
  }

  get isEmotional() {
    return this.#palette.emotional.has(this.emotion);
  }

  get when() {
    return this.row.querySelector(".when").textContent;
  }

  get text() {
    return this.row.querySelector("p").textContent;
  }

  get searchable() {
    return (this.#searchable ??= folded(this.text));
  }

  describe() {
    const speaker = this.row.querySelector(".who").textContent;
    return `${this.when}, ${speaker}, ${this.emotion ?? "not scored"}: ${this.text.slice(0, 200)}`;
  }

  setLabel(label) {
    if (label === this.label) return;
    this.label = label;
    this.mark.height = label === undefined ? this.#height : this.isEmotional ? 100 : QUIET;
    this.row.className = this.colour + (label === undefined ? "" : " marked");
    this.row.querySelector(".emotion").textContent = this.emotion ?? "not scored";
  }
}

/** Without case, accents or curly apostrophes, which a person who searches does not type. */
export function folded(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replaceAll("’", "'").toLowerCase();
}
