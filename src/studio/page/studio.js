// The frame around the three jobs: which is shown, how the model stands, and undo.

import { check } from "./check.js";
import { $, count, list, write } from "./dom.js";
import { labelling } from "./label.js";
import { change, onChange, poll, refresh, sentence, store } from "./store.js";
import { teach } from "./teach.js";

const VIEWS = { teach, label: labelling, check };
let view = null;

function route() {
  const [, name, query] = /^#?(\w*)\??(.*)/.exec(location.hash);
  const chosen = Object.hasOwn(VIEWS, name) ? name : store.dataset?.recordings.length && !store.opens_live ? "label" : "teach";
  view = VIEWS[chosen];
  for (const other of Object.values(VIEWS)) other.element.hidden = other !== view;
  for (const tab of $("tabs").children) tab.setAttribute("aria-current", tab.hash === `#${chosen}` && "page");
  view.enter(new URLSearchParams(query));
}

/** The model's state in a few words, and its grade. */
function modelState() {
  const { busy, failure, labels, weak } = store.training ?? {};
  if (store.gone) return ["Offline", "bad"];
  if (busy) return ["Training…", "warn"];
  if (failure) return ["Training failed", "bad"];
  if (!labels) return ["No model yet", ""];
  return weak ? ["The model is weak", "bad"] : [`Trained on ${count(labels, "gesture")}`, "good"];
}

function drawFrame() {
  const { dataset, training, gone, unsaved } = store;
  const [state, grade] = modelState();
  write($("training"), state);
  $("training").dataset.grade = grade;
  const trouble = gone ? "The studio has stopped. All that it saved is in the data set; start it again to go on." : (dataset.fault ?? training.failure);
  $("trouble").hidden = !trouble;
  write($("trouble"), sentence(trouble ?? ""));
  if (!dataset) return;
  document.title = `${store.name} · gramline studio`;
  $("training").title = training.file;
  write($("dataset"), store.name);
  write($("saved"), gone ? "" : unsaved ? "Saving…" : "Saved");
  for (const id of ["undo", "redo"]) Object.assign($(id), { disabled: !dataset[id], title: dataset[id] ?? "" });
  $("overwritten").hidden = !dataset.overwritten;
  write($("overwritten").firstElementChild, `Another program saved labels.csv without ${count(dataset.overwritten, "change")} made here.`);
  list($("known"), "option", store.labels, (option, label) => (option.value = label));
}

onkeydown = (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), select") && event.key !== "Escape";
  const pressing = event.target.matches("button, a, [type=checkbox]") && [" ", "Enter"].includes(event.key);
  if (typing || pressing || $("keys").open || !store.dataset) return;
  const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (event.key.toLowerCase() === "z") {
    event.preventDefault();
    change(event.shiftKey ? "redo" : "undo");
  } else if (event.key === "?") $("keys").showModal();
  else if (!shortcut) view.key(event);
};
onbeforeunload = (event) => void (store.unsaved && event.preventDefault());
onhashchange = route;
for (const id of ["undo", "redo", "restore", "dismiss"]) $(id).onclick = () => change(id);
$("help").onclick = () => $("keys").showModal();
onChange(drawFrame);
await refresh();
route();
poll();
