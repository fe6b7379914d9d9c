/** Where the recordings are. The page knows each by its path from where the page was saved. */
export class Recordings {
  #chosen = new Map(); // by path: the name and address of a file that a person gave
  #found = new Map(); // by path: the one at which it played
  #isSaved;

  constructor(isSaved) {
    this.#isSaved = isSaved;
  }

  choose(path, file) {
    this.#chosen.set(path, { name: file.name, address: URL.createObjectURL(file) });
  }

  isChosen(path) {
    return this.#chosen.has(path);
  }

  /** The places to try, in order: where it was, and beside the page. */
  places(path) {
    if (this.isChosen(path)) return [{ path, address: this.#chosen.get(path).address }];
    const paths = path && this.#isSaved ? [...new Set([path, fileName(path)])] : [];
    return paths.map((one) => ({ path: one, address: addressOf(one) }));
  }

  noteFound(path, place) {
    this.#found.set(path, place.path);
  }

  /** For a manifest: the full path if the page is a file that can tell it, else the name. */
  locate(path) {
    if (this.isChosen(path)) return this.#chosen.get(path).name;
    if (location.protocol !== "file:") return path;
    const { host, pathname } = new URL(addressOf(this.#found.get(path) ?? path), location);
    return (host && `//${host}`) + decodeURIComponent(pathname).replace(/^\/(?=\w:)/, "");
  }

  release() {
    for (const { address } of this.#chosen.values()) URL.revokeObjectURL(address);
  }
}

export function fileName(path) {
  return path.split("/").at(-1);
}

function addressOf(path) {
  return path.split("/").map(encodeURIComponent).join("/");
}
