/** Requests to the server. A failure is an Error whose message is fit to show. */

export class KeyError extends Error {}

function authorisation(key) {
  // A header holds bytes, and the server compares the key's UTF-8.
  return `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
}

/** The server's limits. Asking for them also tries the key, before anything large is sent. */
export async function fetchLimits(key) {
  const headers = key ? { Authorization: authorisation(key) } : {};
  const answer = await fetch("v1/model", { headers }).catch(() => null);
  if (answer?.status === 401) throw new KeyError(key ? "That API key is wrong." : "");
  if (!answer?.ok) throw new Error("The server does not answer.");
  return (await answer.json()).limits;
}

/** The result in every format. It uses XMLHttpRequest, as fetch tells nothing of an upload. */
export function score(body, key, signal, onprogress) {
  signal.throwIfAborted();
  const request = new XMLHttpRequest();
  let read = 0;
  let last;

  function readLines() {
    const text = request.responseText;
    const end = text.lastIndexOf("\n");
    if (request.status !== 200 || end < read) return;
    last = JSON.parse(text.slice(read, end).split("\n").at(-1));
    read = end + 1;
    onprogress(last);
  }

  request.upload.onprogress = ({ loaded, total }) =>
    onprogress({ status: "working", stage: "sending", done: loaded, total });
  request.onprogress = readLines;
  signal.onabort = () => request.abort();
  return new Promise((resolve, reject) => {
    request.onloadend = () => {
      readLines();
      if (last?.status === "done") resolve(last.result);
      else reject(signal.reason ?? new Error(last?.detail ?? refusal(request)));
    };
    request.open("POST", "v1/score/page");
    if (key) request.setRequestHeader("Authorization", authorisation(key));
    request.send(body);
  });
}

function refusal(request) {
  if (request.getResponseHeader("Content-Type") === "application/json") {
    return JSON.parse(request.responseText).detail;
  }
  if (request.status === 413) return "The upload is larger than a proxy before the server allows.";
  return "The connection to the server was lost.";
}
