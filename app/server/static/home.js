import { Review, download, element } from "../review.js";
import { KeyError, fetchLimits, score } from "./client.js";
import { ChosenFiles } from "./files.js";
import { Meter } from "./meter.js";
import { forget, keep, recall, remember, remembered } from "./shelf.js";

const find = (selector) => document.querySelector(selector);
const chosen = new ChosenFiles(find("#chosen"), find("#files").dataset.transcripts.split(" "));
const meter = new Meter(find("#job"));
let review = null;
let running = null; // the request's AbortController

/** Runs `action`, and shows what goes wrong in it. What is on the page stays. */
async function trying(action) {
  find("#problem").textContent = "";
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError") return;
    showIntake(true);
    find("#problem").textContent = error.message;
    find("#problem").scrollIntoView({ block: "nearest" });
    if (error instanceof KeyError) {
      find("#unlock").hidden = false;
      find("#key").select();
    }
  }
}

function showIntake(isShown) {
  find("#intake").hidden = !isShown;
  find("#another").ariaExpanded = isShown;
}

async function unlock() {
  const key = find("#key").value.trim();
  const limits = await fetchLimits(key);
  remember("key", key);
  find("#unlock").hidden = true;
  return { key, limits };
}

function requestFor(files) {
  const body = new FormData(find("#options"));
  if (!body.has("modalities")) throw new Error("Under Options, choose something to judge by.");
  if (!find("[name=modalities]:not(:checked)")) body.delete("modalities");
  if (!body.get("language").trim()) body.delete("language");
  if (!files.has("media")) for (const name of ["speakers", "channels"]) body.delete(name);
  for (const [field, file] of files) body.set(field, file);
  return body;
}

function refuseOversized(files, limits) {
  for (const [field, { name, size }] of files) {
    const most = field === "media" ? limits.upload_bytes : limits.text_bytes;
    if (size > most) throw new Error(`${name} is over this server’s limit of ${most / 1e6} MB.`);
  }
}

function mayReplace() {
  return !review?.isUnsaved || confirm("Your corrections are not downloaded yet. Go on anyway?");
}

function setRunning(controller) {
  running = controller;
  find("#job").hidden = !running;
  for (const button of document.querySelectorAll(".ways .primary")) {
    button.ariaDisabled = Boolean(running);
  }
}

async function submit(files) {
  if (running || !mayReplace()) return;
  const body = requestFor(files);
  setRunning(new AbortController());
  try {
    meter.show({ status: "reading" });
    find("#job").scrollIntoView({ block: "nearest" });
    const { key, limits } = await unlock();
    refuseOversized(files, limits);
    const formats = await score(body, key, running.signal, (line) => meter.show(line));
    const { name } = files.get("media") ?? files.get("transcript");
    const result = { name: name.replace(/\.[^.]*$/, ""), formats, files: [...files] };
    await keep(result);
    history.replaceState(null, "", location.pathname);
    show(result);
    scrollTo(0, 0);
    find("#another").focus();
  } finally {
    setRunning(null);
  }
}

/** The saved page's own markup, which the server has escaped. With no result, the first view. */
function show(result) {
  review?.close();
  review = null;
  find("#result").replaceChildren();
  find("#bar nav").hidden = !result;
  showIntake(!result);
  document.title = "unifast";
  if (!result) return;

  const { name, formats, files } = result;
  const page = new DOMParser().parseFromString(formats[".html"], "text/html");
  const root = page.querySelector(".review");
  document.title = page.title;
  find("#result").append(root);
  review = new Review(root, { isSaved: false, recording: new Map(files).get("media") });
  const buttons = Object.entries(formats).map(([suffix, content]) =>
    element(
      "button",
      { onclick: () => download(`${name}.emotions${suffix}`, content) },
      suffix.slice(1).toUpperCase(),
    ),
  );
  find("#downloads").replaceChildren("Save the estimates as", ...buttons);
}

function onSubmit(selector, action) {
  find(selector).onsubmit = (event) => {
    event.preventDefault();
    trying(action);
  };
}

onSubmit("#unlock", unlock);
onSubmit("#options", () => {});
onSubmit("#with-files", () => {
  const files = new Map(chosen.files);
  if (files.has("media") || files.has("transcript")) return submit(files);
  throw new Error("Choose a recording or a transcript.");
});
onSubmit("#with-text", () => {
  const text = find("#dialogue").value;
  if (!text.trim()) throw new Error("Type or paste a dialogue.");
  return submit(new Map([["transcript", new File([text], "dialogue.txt")]]));
});

find("#cancel").onclick = () => running.abort();
find("#another").onclick = () => showIntake(find("#intake").hidden);
find("#forget").onclick = async () => {
  const warning = review.isUnsaved ? " Your corrections are not downloaded yet." : "";
  if (!confirm(`Clear this result from the browser?${warning}`)) return;
  await forget();
  chosen.set([]);
  show(null);
};
find("#dialogue").oninput = ({ target }) => remember("dialogue", target.value);
find("#files").onchange = ({ target }) => {
  trying(() => chosen.add(target.files));
  target.value = "";
};
document.ondragover = document.ondragleave = document.ondrop = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type !== "drop") return;
  showIntake(true);
  scrollTo(0, 0);
  trying(() => chosen.add(event.dataTransfer.files));
};
addEventListener("beforeunload", (event) => running && event.preventDefault());
addEventListener("pagehide", () => running?.abort());

find("#dialogue").value = remembered("dialogue", "");
find("#key").value = remembered("key", "");
const kept = await recall();
if (kept) {
  if (new Map(kept.files).has("media")) chosen.set(kept.files);
  show(kept);
}
trying(unlock);
