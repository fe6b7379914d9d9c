import { copyOf, counted } from "./dom.js";
import { Editor } from "./editor.js";
import { Filters } from "./filters.js";
import { Player } from "./player.js";
import { Timeline } from "./timeline.js";
import { Transcript } from "./transcript.js";
import { Turn } from "./turn.js";

/** One conversation's parts, kept in step about a current turn. */
export class Conversation {
  #root;
  #speakers;
  #labels;
  #corrections;
  #turns;
  #shown;
  #current;
  #names = [];
  #offered = null; // while checking the least certain: the turns offered so far
  #timeline;
  #transcript;
  #filters;
  #editor;
  #player;

  constructor(root, data, corrections, { labels, palette, recordings, templates }) {
    this.#root = root;
    this.#speakers = data.speakers;
    this.#labels = labels;
    this.#corrections = corrections;
    const rows = root.querySelectorAll(".transcript li");
    const turns = data.turns.map((turn, index) => new Turn(turn, index, rows[index], palette));
    this.#turns = this.#shown = turns;

    const find = (selector) => root.querySelector(selector);
    find(".deck").append(copyOf(templates.filters));
    find(".workspace").append(copyOf(templates.panel));
    const isUnsure = turns.some((turn) => turn.estimate === "unsure");
    const emotions = isUnsure ? [...labels, "unsure"] : labels;
    this.#filters = new Filters(find(".filters"), data.speakers, emotions);
    this.#timeline = new Timeline(find(".timeline"), turns);
    this.#transcript = new Transcript(find(".workspace"), turns);
    this.#editor = new Editor(find(".editor"), labels, palette.classes);
    this.#player = new Player(find(".player"), { ...data, turns }, recordings);

    this.#connect();
    this.#select(turns[0]);
    this.#showCorrections();
    this.#zoom(0);
  }

  /** Goes to a turn that a link names, whatever the filters. */
  visit(row, { play }) {
    const turn = this.#turns.find((turn) => turn.row === row);
    if (!this.#transcript.isShown(turn)) this.#filters.clear();
    this.#go(turn, { play });
    this.#transcript.focus();
  }

  close() {
    this.#player.pause();
  }

  prepareToPrint() {
    this.#transcript.finish();
  }

  tell(text) {
    this.#root.querySelector(".told").textContent = text;
  }

  #button(name) {
    return this.#root.querySelector(`button[name=${name}]`);
  }

  #connect() {
    this.#timeline.onpick = (turn) => this.#go(turn, { play: true });
    this.#transcript.onpick = (turn) => {
      this.#go(turn, { play: true });
      this.#transcript.focus();
    };
    this.#player.onturn = (turn) => this.#follow(turn);
    this.#filters.onchange = () => this.#filter();
    this.#editor.onmark = (label) => this.#mark(label);
    this.#editor.onrename = ({ speaker, index }, name) =>
      this.#corrections.rename(this.#speakers[speaker], name, index);
    this.#corrections.onchange = () => this.#showCorrections();
    this.#button("in").onclick = () => this.#zoom(1);
    this.#button("out").onclick = () => this.#zoom(-1);
    this.#button("check").onclick = () => this.#offerLeastCertain();
    this.#button("stop").onclick = () => this.#setChecking(null);
    this.#button("undo").onclick = () => this.#undo();
    this.#root.querySelector(".workspace").onkeydown = (event) => this.#press(event);
  }

  #select(turn) {
    this.#current = turn;
    this.#transcript.select(turn);
    this.#timeline.select(turn);
    this.#editor.show(turn, this.#corrections.name(this.#speakers[turn.speaker]));
  }

  #go(turn, { play, reveal = true } = {}) {
    if (!turn) return;
    this.#select(turn);
    this.#player.seek(turn, { play, alone: Boolean(this.#offered) });
    if (reveal) this.#transcript.reveal();
  }

  /** Playback moves the page only for a person who has not scrolled away from it. */
  #follow(turn) {
    if (this.#editor.isInUse) return false;
    if (!this.#transcript.isShown(turn)) return true;
    const isWatched = this.#transcript.isInSight || !this.#player.isPlaying;
    this.#select(turn);
    if (isWatched) this.#transcript.reveal();
    return true;
  }

  #filter() {
    this.#shown = this.#filters.apply(this.#turns);
    this.#transcript.show(this.#shown);
    this.#timeline.draw(this.#shown);
    if (!this.#transcript.isShown(this.#current)) this.#select(this.#shown[0] ?? this.#current);
    this.#transcript.rewind();
  }

  #zoom(step) {
    this.#timeline.zoom(step);
    const [canOut, canIn] = [-1, 1].map((step) => this.#timeline.canZoom(step));
    this.#button("out").ariaDisabled = !canOut;
    this.#button("in").ariaDisabled = !canIn;
    this.#root.querySelector(".zoom").hidden = !canOut && !canIn;
  }

  #mark(label) {
    if (label === undefined) return;
    const { index, label: before } = this.#current;
    this.#corrections.mark(index, label === before && !this.#offered ? undefined : label);
    if (this.#offered) this.#offerLeastCertain();
  }

  #undo() {
    if (!this.#corrections.canUndo) return;
    const turn = this.#turns[this.#corrections.undo()];
    this.#offered?.delete(this.#current);
    if (!this.#transcript.isShown(turn)) this.#filters.clear();
    this.#go(turn);
  }

  #offerLeastCertain() {
    const offered = this.#offered ?? new Set();
    const [turn] = this.#shown
      .filter((turn) => turn.estimate && turn.label === undefined && !offered.has(turn))
      .sort((one, other) => one.confidence - other.confidence);
    this.#setChecking(turn ? offered.add(turn) : null);
    if (turn) this.#go(turn, { play: true });
    else this.tell("No turn is left to check.");
  }

  #setChecking(offered) {
    this.#offered = offered;
    if (document.activeElement === this.#button("stop")) this.#button("check").focus();
    this.#button("check").textContent = offered ? "Skip" : "Check least certain";
    this.#button("stop").hidden = !offered;
  }

  #showCorrections() {
    const corrections = this.#corrections;
    for (const turn of this.#turns) turn.setLabel(corrections.label(turn.index));
    this.#showNames(this.#speakers.map((name) => corrections.name(name) ?? "unknown"));
    this.#timeline.draw(this.#shown);
    this.#select(this.#current);
    this.#button("undo").ariaDisabled = !corrections.canUndo;

    const count = this.#turns.filter((turn) => turn.label !== undefined).length;
    const where = corrections.isKept ? "kept in this browser" : "and lost unless downloaded";
    this.tell(
      count
        ? `${counted(count, "turn")} marked, ${where}.`
        : "Choose an emotion to mark this turn.",
    );
  }

  #showNames(names) {
    if (names.every((name, number) => name === this.#names[number])) return;
    this.#names = names;
    this.#filters.showNames(names);
    for (const place of this.#root.querySelectorAll("[data-speaker]")) {
      const name = names[place.dataset.speaker];
      if (place.textContent !== name) place.textContent = name;
    }
  }

  #press(event) {
    const { target, key, ctrlKey, metaKey, altKey } = event;
    if (target.matches("input, select, video") || altKey) return;
    if (event.repeat && !key.startsWith("Arrow")) return; // a held digit would mark many turns
    const action =
      ctrlKey || metaKey ? key === "z" && (() => this.#undo()) : this.#actionFor(key, target);
    if (!action) return;
    event.preventDefault();
    action();
  }

  #actionFor(key, target) {
    if (/^[1-9]$/.test(key)) return () => this.#mark(this.#labels[key - 1]);
    const anywhere = {
      n: () => this.#offerLeastCertain(),
      u: () => this.#undo(),
      Escape: () => this.#setChecking(null),
      "/": () => this.#filters.focus(),
      "+": () => this.#zoom(1),
      "-": () => this.#zoom(-1),
    };
    // Scrolling must not take the timeline from a person who is stepping along it.
    const reveal = !target.matches(".scroller") || this.#transcript.keepsTimelineInSight;
    const to = (turn) => () => this.#go(turn, { reveal });
    const { index } = this.#current;
    const previous = to(this.#shown.findLast((turn) => turn.index < index));
    const next = to(this.#shown.find((turn) => turn.index > index));
    const moves = { ArrowUp: previous, ArrowLeft: previous, ArrowDown: next, ArrowRight: next };
    const onTurns = {
      Home: to(this.#shown[0]),
      End: to(this.#shown.at(-1)),
      Enter: () => this.#go(this.#current, { play: true, reveal }),
      " ": () => this.#player.toggle(),
    };
    const actions = { ...anywhere, ...moves, ...(target.matches("li, .scroller") && onTurns) };
    return actions[key.length === 1 ? key.toLowerCase() : key];
  }
}
