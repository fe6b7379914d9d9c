import { element } from "../review.js";

const NAMES = { media: "Recording", transcript: "Transcript", rttm: "Speakers" };

/** The chosen files, one of each kind. They may come together or one by one. */
export class ChosenFiles {
  #list;
  #transcripts;
  files = new Map(); // by the request's field

  constructor(list, transcriptSuffixes) {
    this.#list = list;
    this.#transcripts = transcriptSuffixes;
  }

  add(given) {
    const added = new Map([...given].map((file) => [this.#fieldOf(file), file]));
    if (added.size < given.length) {
      throw new Error("Choose one recording and one transcript at a time.");
    }
    // What came with the last recording does not belong to its successor.
    if (added.has("media") && this.files.has("media")) this.files.clear();
    this.set([...this.files, ...added]);
  }

  set(files) {
    this.files = new Map(files);
    this.#list.replaceChildren(...[...this.files].map(([field, file]) => this.#row(field, file)));
  }

  #fieldOf({ name }) {
    const suffix = name.slice(name.lastIndexOf(".")).toLowerCase();
    if (suffix === ".rttm") return "rttm";
    return this.#transcripts.includes(suffix) ? "transcript" : "media";
  }

  #row(field, { name }) {
    const onclick = () => this.set([...this.files].filter(([other]) => other !== field));
    return element(
      "li",
      {},
      element("small", { className: "muted" }, NAMES[field]),
      element("bdi", {}, name),
      element("button", { type: "button", ariaLabel: `Remove ${name}`, onclick }, "×"),
    );
  }
}
