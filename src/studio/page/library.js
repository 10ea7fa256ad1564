// The list of a data set's recordings.

import { $, list, write } from "./dom.js";
import { change, linkTo, store } from "./store.js";

/** More are found by searching. */
const LISTED = 1000;

let names = [], current = null;

export function drawLibrary(open = current) {
  const rows = Map.groupBy(store.dataset.rows, (row) => row.recording);
  const words = $("find").value.trim().toLowerCase();
  const matches = (name) => [name, ...(rows.get(name) ?? []).map((row) => row.label ?? "")].some((text) => text.toLowerCase().includes(words));
  names = store.dataset.recordings.filter(matches);
  list($("recordings"), "recording", names.slice(0, LISTED), (link, name) => {
    link.href = linkTo({ recording: name, start: null });
    link.setAttribute("aria-current", name === open);
    write(link.firstChild, name);
    write(link.lastChild, `${rows.get(name)?.length ?? "new"}`);
  });
  write($("unlisted"), names.length > LISTED ? `Search to find the other ${names.length - LISTED}.` : "");
  if (open !== current) $("recordings").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  current = open;
}

/** Goes so many places down the list. */
export function turn(places) {
  const name = names[names.indexOf(current) + places];
  if (name) location.hash = linkTo({ recording: name, start: null });
}

async function add(files) {
  for (const file of files) {
    if (await change(`recording?${new URLSearchParams({ name: file.name })}`, file)) location.hash = linkTo({ recording: file.name, start: null });
  }
}

$("find").oninput = () => drawLibrary();
$("add").onclick = () => $("upload").click();
$("upload").onchange = () => add([...$("upload").files]).then(() => ($("upload").value = ""));
$("labelling").ondragover = (event) => event.preventDefault();
$("labelling").ondrop = (event) => {
  event.preventDefault();
  add([...event.dataTransfer.files]);
};
