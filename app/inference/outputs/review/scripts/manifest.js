/**
 * The CSV of `score`, with what a person changed: `changes` has `{label, speaker}` for each row.
 * `locate` says where a recording lies, as the download will not land where the page is.
 */
export function manifestText([header, ...rows], changes, locate) {
  const corrected = rows.map((row, index) =>
    row.map((cell, column) => {
      const name = header[column];
      if (cell && (name === "audio" || name === "video")) return inert(locate(unguarded(cell)));
      const change = changes[index][name];
      return change === undefined ? cell : inert(change);
    }),
  );
  const lines = [header, ...corrected].map((cells) => `${cells.map(quoted).join(",")}\r\n`);
  return `\ufeff${lines.join("")}`; // without the mark, Excel garbles accents
}

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
function inert(text) {
  return /^[=+\-@\t\r]/.test(text) && !Number.isFinite(Number(text)) ? `'${text}` : text;
}

function unguarded(cell) {
  return cell.replace(/^'(?=[=+\-@])/, "");
}

function quoted(cell) {
  return /[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
}
