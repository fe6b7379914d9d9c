const REACH = 5; // pixels within which a click finds the tallest mark

/** The lanes: zoom, a cursor, and marks that follow the filters. Places are percentages. */
export class Timeline {
  #scroller;
  #canvas;
  #lanes;
  #axes;
  #cursor;
  #level = 0;
  #current;
  #shown = [];
  onpick = () => {};

  constructor(root, turns) {
    this.#scroller = root.querySelector(".scroller");
    this.#canvas = root.querySelector(".lanes");
    this.#lanes = [...root.querySelectorAll("svg")];
    this.#axes = [...root.querySelectorAll(".axis")];
    this.#cursor = root.querySelector(".cursor");
    this.#shown = turns;

    const slider = { role: "slider", tabIndex: 0, ariaValueMin: 1, ariaValueMax: turns.length };
    Object.assign(this.#scroller, slider);
    this.#canvas.onclick = (event) => {
      const turn = this.#turnAt(event);
      if (turn) this.onpick(turn);
    };
    this.#canvas.onpointermove = (event) => {
      this.#canvas.title = this.#turnAt(event)?.describe() ?? "";
    };
  }

  draw(shown) {
    this.#shown = shown;
    const outlines = this.#lanes.map(() => new Map());
    for (const { mark, colour } of shown) {
      const { lane, left, width, height } = mark;
      const outline = `M${left} 100v-${height}h${width}v${height}z`;
      outlines[lane].set(colour, (outlines[lane].get(colour) ?? "") + outline);
    }
    this.#lanes.forEach((lane, number) => {
      const paths = [...outlines[number]].map(([colour, outline]) => {
        const path = document.createElementNS(lane.namespaceURI, "path");
        path.setAttribute("class", colour);
        path.setAttribute("d", outline);
        return path;
      });
      // The most frequent is drawn first, so that it buries no rare one.
      lane.replaceChildren(...paths.sort((one, other) => size(other) - size(one)));
    });
  }

  select(turn) {
    this.#current = turn;
    const { lane, left, width } = turn.mark;
    this.#cursor.hidden = false;
    this.#cursor.style = `--at:${lane}; left:${left}%; width:${width}%`;
    this.#scroller.ariaValueNow = turn.index + 1;
    this.#scroller.ariaValueText = turn.describe();
    if (!this.#level) return;
    const [from, to] = this.#inView();
    if (left < from || left + width > to) this.#centre(left + width / 2);
  }

  canZoom(step) {
    return this.#level + step in this.#axes;
  }

  /** About the current turn if that is in view, and otherwise about the middle. */
  zoom(step) {
    if (!step || !this.canZoom(step)) return;
    const [from, to] = this.#inView();
    const { left } = this.#current.mark;
    this.#level += step;
    this.#axes.forEach((axis, level) => (axis.hidden = level !== this.#level));
    this.#canvas.style.setProperty("--zoom", this.#axes[this.#level].dataset.zoom);
    this.#centre(left >= from && left <= to ? left : (from + to) / 2);
  }

  #inView() {
    const { scrollLeft, scrollWidth, clientWidth } = this.#scroller;
    return [scrollLeft, scrollLeft + clientWidth].map((pixels) => (100 * pixels) / scrollWidth);
  }

  #centre(percent) {
    const { scrollWidth, clientWidth } = this.#scroller;
    this.#scroller.scrollLeft = (percent * scrollWidth) / 100 - clientWidth / 2;
  }

  #turnAt({ target, clientX }) {
    const lane = this.#lanes.indexOf(target.closest("svg"));
    const box = this.#canvas.getBoundingClientRect();
    const scale = box.width / 100;
    const x = (clientX - box.left) / scale;
    const pixelsTo = ({ left, width }) => Math.max(left - x, x - left - width, 0) * scale;
    const isHit = (mark) => !pixelsTo(mark) && mark.width * scale > REACH;
    return this.#shown
      .filter(({ mark }) => mark.lane === lane && pixelsTo(mark) <= REACH)
      .sort(({ mark: a }, { mark: b }) => isHit(b) - isHit(a) || b.height - a.height)[0];
  }
}

function size(path) {
  return path.getAttribute("d").length;
}
