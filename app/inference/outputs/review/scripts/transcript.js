const MARGIN = 12; // pixels kept free around the current row
const SCREENFUL = 25; // rows
const BLOCKS_A_STEP = 4;
const PAUSE = 150; // milliseconds for the first view to be drawn, or the next letter typed

/**
 * The rows: which are shown, which is current, and keeping that one in sight.
 * Firefox takes long to show or hide thousands of rows, so those out of sight follow in steps.
 */
export class Transcript {
  #root;
  #blocks; // the turns of each
  #shown;
  #outdated; // blocks
  #timer;
  #deck;
  #panel;
  #row;
  onpick = () => {};

  constructor(workspace, turns) {
    this.#root = workspace.querySelector(".transcript");
    this.#deck = workspace.querySelector(".deck");
    this.#panel = workspace.querySelector(".panel");
    this.#blocks = Map.groupBy(turns, ({ row }) => row.parentNode);
    this.#shown = new Set(turns);
    this.#outdated = new Set(this.#blocks.keys());
    this.#catchUpSoon();
    this.#root.onclick = ({ target }) => {
      const row = target.closest("li");
      const turn = turns.find((turn) => turn.row === row);
      if (turn && getSelection().isCollapsed) this.onpick(turn); // else it is being copied
    };
  }

  show(shown) {
    this.#shown = new Set(shown);
    const counts = Map.groupBy(shown, ({ row }) => row.parentNode);
    let above = 0;
    for (const block of this.#blocks.keys()) {
      const count = counts.get(block)?.length ?? 0;
      block.style.containIntrinsicBlockSize = `calc(${count} * var(--row))`;
      block.classList.toggle("empty", !count);
      this.#outdated.add(block);
      if (count && above < SCREENFUL) this.#update(block);
      above += count;
    }
    this.#catchUpSoon();
  }

  isShown(turn) {
    return this.#shown.has(turn);
  }

  /** Before printing, which takes every row. */
  finish() {
    for (const block of this.#outdated) this.#update(block);
  }

  #catchUpSoon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#catchUp(), PAUSE);
  }

  #catchUp() {
    for (const block of [...this.#outdated].slice(0, BLOCKS_A_STEP)) this.#update(block);
    if (this.#outdated.size) this.#timer = setTimeout(() => this.#catchUp(), 20);
  }

  #update(block) {
    if (!this.#outdated.delete(block)) return;
    block.classList.add("ready");
    for (const turn of this.#blocks.get(block)) turn.row.hidden = !this.isShown(turn);
  }

  /** Only the current row is a stop for the Tab key. */
  select({ row }) {
    const before = this.#row;
    const { previousElementSibling: above, nextElementSibling: below } = row.parentNode;
    for (const block of [above, row.parentNode, below]) this.#update(block);
    if (row === before) return;
    this.#row = Object.assign(row, { ariaCurrent: "true", tabIndex: 0 });
    if (document.activeElement === before) this.focus();
    before?.removeAttribute("aria-current");
    before?.removeAttribute("tabindex");
  }

  focus() {
    this.#row.focus({ preventScroll: true });
  }

  get isInSight() {
    const { top, bottom } = this.#row.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  }

  get keepsTimelineInSight() {
    return getComputedStyle(this.#deck).position === "sticky";
  }

  /** Scrolls the current row clear of the timeline above it and, on a phone, the panel below. */
  reveal() {
    const isDocked = getComputedStyle(this.#panel).bottom === "0px";
    const above = MARGIN + (this.keepsTimelineInSight ? this.#deck.offsetHeight : 0);
    const below = MARGIN + (isDocked ? this.#panel.offsetHeight : 0);
    const block = this.isInSight ? "nearest" : "center";
    // The blocks nearby get their true heights only once they are drawn.
    const scroll = (frames) => {
      this.#row.style.scrollMarginBlock = `${above}px ${below}px`;
      this.#row.scrollIntoView({ block });
      if (frames) requestAnimationFrame(() => scroll(frames - 1));
    };
    scroll(3);
  }

  /** After filtering: the first rows, if the page was scrolled past them. */
  rewind() {
    const { top } = this.#root.parentNode.getBoundingClientRect();
    if (top < 0) scrollBy(0, top);
  }
}
