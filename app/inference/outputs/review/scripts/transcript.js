const MARGIN = 12; // pixels kept free around the current row

/** The rows: which are shown, which is current, and keeping that one in sight. */
export class Transcript {
  #root;
  #turns;
  #deck;
  #panel;
  #row;
  onpick = () => {};

  constructor(workspace, turns) {
    this.#root = workspace.querySelector(".transcript");
    this.#deck = workspace.querySelector(".deck");
    this.#panel = workspace.querySelector(".panel");
    this.#turns = turns;
    this.#root.onclick = ({ target }) => {
      const row = target.closest("li");
      const turn = turns.find((turn) => turn.row === row);
      if (turn && getSelection().isCollapsed) this.onpick(turn); // else it is being copied
    };
  }

  show(shown) {
    const wanted = new Set(shown);
    const counts = new Map([...this.#root.children].map((block) => [block, 0]));
    for (const turn of this.#turns) {
      const { row } = turn;
      if (row.hidden === wanted.has(turn)) row.hidden = !row.hidden;
      if (!row.hidden) counts.set(row.parentNode, counts.get(row.parentNode) + 1);
    }
    for (const [block, count] of counts) {
      block.hidden = !count;
      block.style.containIntrinsicBlockSize = `calc(${count} * var(--row))`;
    }
  }

  /** Only the current row is a stop for the Tab key. */
  select({ row }) {
    const before = this.#row;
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
