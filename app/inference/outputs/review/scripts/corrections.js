const UNSAVED = "unsaved";

/** A person's marks and names for one conversation, kept in the browser as they are made. */
export class Corrections {
  #key;
  #entries = {};
  #history = [];
  isKept = true;
  onchange = () => {};

  constructor(fingerprint) {
    this.#key = `unifast:${fingerprint}`;
    this.#load();
  }

  label(turn) {
    return this.#entries[`turn:${turn}`];
  }

  name(speaker) {
    return this.#entries[`name:${speaker ?? ""}`] ?? speaker;
  }

  /** Whether anything changed since the manifest was last downloaded. */
  get isUnsaved() {
    return UNSAVED in this.#entries && Object.keys(this.#entries).length > 1;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  mark(turn, label) {
    this.#change(`turn:${turn}`, label, turn);
  }

  rename(speaker, name, turn) {
    this.#change(`name:${speaker ?? ""}`, name && name !== speaker ? name : undefined, turn);
  }

  /** Takes back the last change, and gives the turn at which it was made. */
  undo() {
    const { key, before, turn } = this.#history.pop();
    this.#set(key, before);
    return turn;
  }

  noteSaved() {
    if (!(UNSAVED in this.#entries)) return;
    delete this.#entries[UNSAVED];
    this.#store();
  }

  /** Takes up another tab's changes, which the next change here would otherwise overwrite. */
  follow({ key }) {
    if (key !== this.#key) return;
    this.#load();
    this.onchange();
  }

  #change(key, value, turn) {
    if (value === this.#entries[key]) return;
    this.#history.push({ key, before: this.#entries[key], turn });
    this.#set(key, value);
  }

  #set(key, value) {
    if (value === undefined) delete this.#entries[key];
    else this.#entries[key] = value;
    this.#entries[UNSAVED] = true;
    this.#store();
    this.onchange();
  }

  #load() {
    try {
      this.#entries = JSON.parse(localStorage.getItem(this.#key)) ?? {};
    } catch {
      this.isKept = false;
    }
  }

  #store() {
    try {
      localStorage.setItem(this.#key, JSON.stringify(this.#entries));
    } catch {
      this.isKept = false;
    }
  }
}
