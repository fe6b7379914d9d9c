import { Conversation } from "./conversation.js";
import { Corrections } from "./corrections.js";
import { download } from "./dom.js";
import { manifestText } from "./manifest.js";
import { Recordings } from "./recordings.js";

/** The whole page: its index, the conversation that is open, and the manifest of them all. */
export class Review {
  #root;
  #data;
  #articles;
  #corrections;
  #shared;
  #conversations = new Map(); // by article; each is set up when it is first opened
  #open;
  #listeners = new AbortController();

  /** A page that is not saved finds no recording by itself, and may be given one. */
  constructor(root, { isSaved = true, recording } = {}) {
    this.#root = root;
    root.classList.add("scripted");
    this.#data = JSON.parse(root.querySelector(".data").textContent);
    const { labels, classes, emotional, conversations } = this.#data;
    this.#articles = [...root.querySelectorAll(".conversation")];
    this.#corrections = conversations.map(({ key }) => new Corrections(key));
    const recordings = new Recordings(isSaved);
    if (recording) recordings.choose(conversations[0]?.sources[0]?.path ?? "", recording);
    const [filters, panel] = root.querySelectorAll("template");
    const palette = { classes: new Map(classes), emotional: new Set(emotional) };
    this.#shared = { labels, palette, recordings, templates: { filters, panel } };

    const listen = (type, listener) =>
      addEventListener(type, listener, { signal: this.#listeners.signal });
    listen("hashchange", () => this.#route());
    listen("beforeprint", () => this.#open?.prepareToPrint());
    listen("storage", (event) => this.#corrections.forEach((one) => one.follow(event)));
    listen("beforeunload", (event) => this.isUnsaved && event.preventDefault());
    root.onclick = (event) => this.#click(event);
    root.querySelector(".index .download")?.removeAttribute("hidden");
    this.#route();
  }

  get isUnsaved() {
    return this.#corrections.some((one) => one.isUnsaved);
  }

  close() {
    this.#open?.close();
    this.#listeners.abort();
    this.#shared.recordings.release();
  }

  #route() {
    const index = this.#root.querySelector(".index");
    const target = document.getElementById(location.hash.slice(1));
    const article = target?.closest(".conversation") ?? (index ? null : this.#articles[0]);
    if (index) index.hidden = Boolean(article);
    for (const one of this.#articles) one.classList.toggle("open", one === article);
    this.#open?.close();
    this.#open = article && this.#conversationOf(article);
    if (target?.matches("li")) this.#open.visit(target, { play: false });
    else if (target) {
      target.querySelector("h1")?.focus(); // the link that had the focus is hidden now
      target.scrollIntoView();
    }
  }

  #conversationOf(article) {
    if (!this.#conversations.has(article)) {
      const number = this.#articles.indexOf(article);
      const [data, corrections] = [this.#data.conversations[number], this.#corrections[number]];
      this.#conversations.set(article, new Conversation(article, data, corrections, this.#shared));
    }
    return this.#conversations.get(article);
  }

  #click(event) {
    if (event.target.closest(".download")) this.#download();
    const moment = event.target.closest(".overview .moment");
    if (!moment) return;
    event.preventDefault();
    this.#open.visit(document.getElementById(moment.hash.slice(1)), { play: true });
  }

  #download() {
    const { title, manifest, conversations } = this.#data;
    const changes = conversations.flatMap(({ turns, speakers }, number) =>
      turns.map(({ speaker }, index) => {
        const corrections = this.#corrections[number];
        const name = corrections.name(speakers[speaker]);
        return { label: corrections.label(index), speaker: name ?? undefined };
      }),
    );
    const locate = (path) => this.#shared.recordings.locate(path);
    download(`${title}.labels.csv`, manifestText(manifest, changes, locate));
    for (const corrections of this.#corrections) corrections.noteSaved();
    const hasRecordings = conversations.some(({ sources }) => sources.length);
    this.#open?.tell(hasRecordings ? "Downloaded. Keep it with the recording." : "Downloaded.");
  }
}
