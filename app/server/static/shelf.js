/** What this tab keeps through a reload. A browser may refuse, and then only that is lost. */

const DAY = 24 * 3600 * 1000; // after which the result of a tab that was closed is dropped
const MOST_BYTES = 500e6; // of a file to keep with it, as the browser makes a copy

export function remember(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {}
}

export function remembered(name, otherwise) {
  try {
    return JSON.parse(sessionStorage.getItem(name)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

async function withStore(use) {
  const settled = (request, event) =>
    new Promise((resolve, reject) => {
      request[event] = () => resolve(request.result);
      request.onerror = request.onabort = () => reject(request.error);
    });
  try {
    const opening = indexedDB.open("unifast");
    opening.onupgradeneeded = () => opening.result.createObjectStore("results");
    const database = await settled(opening, "onsuccess");
    const transaction = database.transaction("results", "readwrite");
    const request = use(transaction.objectStore("results"));
    await settled(transaction, "oncomplete").finally(() => database.close());
    return request.result;
  } catch {
    return undefined;
  }
}

export async function keep(result) {
  const key = [Date.now(), Math.random()]; // so that old ones are a range
  const put = (files) => withStore((store) => store.put({ ...result, files }, key));
  const small = result.files.filter(([, file]) => file.size <= MOST_BYTES);
  const isKept = (await put(small)) ?? (await put([]));
  await forget();
  if (isKept) remember("result", key);
}

export function recall() {
  return withStore((store) => {
    const request = store.get(remembered("result", 0));
    store.delete(IDBKeyRange.upperBound([Date.now() - DAY]));
    return request;
  });
}

export function forget() {
  return withStore((store) => store.delete(remembered("result", 0)));
}
