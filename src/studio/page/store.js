// The studio's state as the server last gave it, and every request that changes it.

import { $, hue, write } from "./dom.js";

export const BACKGROUND = "none";
/** Milliseconds between looks at the state. */
const POLL_EVERY = 400;

/** `dataset` and `training` are the server's; `unsaved` counts the changes on their way to it. */
export const store = { name: "", opens_live: false, dataset: null, training: null, labels: [], gone: false, unsaved: 0 };
const listeners = [];
let queue = Promise.resolve(), changes = 0, toastTimer = 0;

export const onChange = (listener) => listeners.push(listener);

/** Gives an element a label's colour. Background is grey. */
export function tint(element, label) {
  element.style.setProperty("--hue", hue(label));
  element.style.setProperty("--saturation", label && label !== BACKGROUND ? "" : "0%");
}

export function toast(text, failed = false) {
  write($("toast"), text);
  $("toast").dataset.grade = failed ? "bad" : "";
  $("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), failed ? 8000 : 2000);
}

/** Fetches, and throws the server's own words if it refuses. */
export async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The studio does not answer.");
  });
  if (!response.ok) throw new Error(sentence(await response.text()));
  return response;
}

export const sentence = (text) => text.trim().replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/[^.?]$/, "$&.");

export async function post(path, value = {}) {
  const body = value instanceof Blob ? value : JSON.stringify(value);
  return (await request(path, { method: "POST", body, referrerPolicy: "same-origin" })).json();
}

function announce() {
  const labels = new Set(store.dataset?.rows.map((row) => row.label));
  store.labels = [...labels].filter((label) => label && label !== BACKGROUND);
  for (const listener of listeners) listener();
}

/** Asks for the state. An answer that a change has overtaken is ignored. */
export async function refresh() {
  const before = changes;
  try {
    const news = await (await request(`state?known=${store.dataset?.revision ?? ""}`)).json();
    if (store.unsaved || changes !== before) return;
    if (!news.dataset && !store.gone && JSON.stringify(news.training) === JSON.stringify(store.training)) return;
    Object.assign(store, news, { dataset: news.dataset ?? store.dataset, gone: false });
  } catch {
    store.gone = true;
  }
  announce();
}

export async function poll() {
  for (;;) {
    await refresh();
    await new Promise((wake) => setTimeout(wake, POLL_EVERY));
    // A hidden page gets no animation frames, and so asks for nothing.
    await new Promise(requestAnimationFrame);
  }
}

/** Sends a change after those before it, and resolves to whether it was made. */
export function change(path, value) {
  store.unsaved++;
  changes++;
  announce();
  queue = queue.then(async () => {
    const made = await post(path, value).then(
      (said) => (toast(said), true),
      (error) => (toast(error.message, true), false),
    );
    if (store.dataset) store.dataset.revision = "";
    if (--store.unsaved === 0) await refresh();
    return made;
  });
  return queue;
}

/** Resolves once every change so far has reached the file. */
export const saved = () => queue;

export const sameRow = (a, b) => ["recording", "label", "start", "end"].every((key) => a?.[key] === b?.[key]);

/** Replaces rows, given as pairs of before and after; either may be null. The page shows it at once. */
export function edit(title, pairs) {
  const rows = [...store.dataset.rows];
  for (const [before, after] of pairs) {
    const place = before ? rows.findIndex((row) => sameRow(row, before)) : rows.length;
    if (place >= 0) rows.splice(place, 1, ...(after ? [after] : []));
  }
  store.dataset = { ...store.dataset, rows };
  return change("edit", { title, edits: pairs.map(([before, after]) => ({ before, after })) });
}

/** A label as it was typed, in the spelling that the data set has for it. */
export function spelled(text) {
  const typed = text.trim().normalize();
  return [...store.labels, BACKGROUND].find((known) => known.toLowerCase() === typed.toLowerCase()) ?? typed;
}

/** The address of a moment of a recording, in Label. */
export const linkTo = ({ recording, start }) => `#label?${new URLSearchParams({ recording, ...(start === null ? {} : { t: start }) })}`;
