// Check: how the model does on takes that it has not seen, and the choice of its strictness.

import { $, choices, count, list, percent, write, writeName } from "./dom.js";
import { Loop } from "./loop.js";
import { change, edit, linkTo, onChange, post, sameRow, sentence, store, tint } from "./store.js";

/** The F1 from which a model or a label is called good, and below which it is said not to work. */
const GOOD = 0.85, USABLE = 0.6;

const loop = new Loop($("evidence").querySelector("canvas"), true);
/** The last results or failure, the data set that they are of, and whether more are on the way. */
let results = null, failure = null, checked = null, checking = false;
/** The label and kind of the examples on the screen, and which of them it plays. */
let shown = null;

const subject = () => `${store.dataset.version} ${store.training.strictness}`;
const share = (value) => `${Math.round(100 * (value ?? 0))}%`;
const gradeOf = ({ f1 }) => (f1 >= GOOD ? "good" : f1 >= USABLE ? "warn" : "bad");
const rate = ({ false_per_min: rate }) => `${(rate ?? 0).toFixed(rate >= 10 ? 0 : 2)} false a min`;

async function ask() {
  [checking, checked] = [true, subject()];
  [results, failure] = await post("check").then((news) => [news, null], (error) => [null, error.message]);
  checking = false;
  update();
}

/** A label's mistakes and odd takes, in groups of one kind. */
function groupsOf({ label, mistakes }) {
  const found = ["odd", "unmarked"].flatMap((kind) => store.training[kind].filter((span) => span.label === label).map((span) => ({ ...span, kind })));
  const title = ({ kind, other }) => ({ odd: "odd", unmarked: "not marked", missed: "missed", repeat: "fired twice", false: "fired on no gesture", confused: `taken for ${other}` })[kind];
  return [...Map.groupBy([...found, ...mistakes], title)];
}

function drawSummary() {
  const { unmarked } = store.training;
  const advice = `${count(unmarked.length, "performance")} may not be marked, and would count as false here: press Suggest under Label`;
  const warnings = [...store.training.warnings, ...(unmarked.length ? [advice] : [])];
  const figures = results?.figures;
  const grade = checking || !figures ? "" : store.training.weak ? "bad" : gradeOf(figures);
  const titles = { good: "This model works", warn: "This model makes mistakes", bad: "This model will not work", "": checking ? "Checking…" : "Nothing to check yet" };
  const measured = figures && `On ${results.held_out}, it found ${figures.hits} of ${count(figures.spans, "take")}, with ${count(figures.false_events, "false event")} in ${figures.minutes.toFixed(1)} minutes.`;
  const delay = figures?.delay_s ? ` A label comes ${figures.delay_s.toFixed(1)} s into its gesture.` : "";
  $("summary").dataset.grade = grade;
  write($("summary").children[0], titles[grade]);
  write($("summary").children[1], checking ? "Training without some of the takes, and testing on those." : (failure ?? measured + delay));
  list($("findings"), "item", warnings, (item, text) => write(item, sentence(text)));
}

function drawLevels() {
  list($("levels"), "level", results.levels, (button, { strictness, figures }) => {
    const name = strictness === 0 ? "0, the default" : `${strictness > 0 ? "+" : "−"}${Math.abs(strictness)}`;
    [name, `${share(figures.recall)} found`, rate(figures)].forEach((text, i) => write(button.children[i], text));
    button.setAttribute("aria-pressed", strictness === store.training.strictness);
    button.onclick = () => change("strictness", strictness);
  });
}

function drawGrades(labels) {
  list($("grades"), "grade", labels, (row, own) => {
    const [name, meter, found, groups] = row.children;
    row.dataset.grade = gradeOf(own.figures);
    tint(row, own.label);
    writeName(name, own.label);
    write(found, `${own.figures.hits} of ${own.figures.spans}`);
    meter.firstChild.style.width = percent(own.figures.recall ?? 0);
    const options = groupsOf(own).map(([title, examples]) => [title, `${examples.length} ${title}`]);
    choices(groups, options, shown?.label === own.label ? shown.title : null, (title) => show({ label: own.label, title, place: 0 }));
  }, ({ label }) => label);
}

function drawEvidence(groups) {
  const examples = groups.find(({ label, title }) => label === shown?.label && title === shown.title)?.examples;
  $("evidence").hidden = !examples;
  if (!examples) return;
  const place = (shown.place + examples.length) % examples.length;
  const example = examples[place];
  const row = example.kind === "false" ? null : store.dataset.rows.find((row) => sameRow(row, example));
  loop.show(example);
  tint($("evidence-title"), shown.label);
  write($("evidence-title"), `${shown.label}: ${shown.title}`);
  write($("evidence-place"), `${place + 1} of ${examples.length} · ${example.recording}${example.start === null ? "" : ` at ${example.start.toFixed(1)} s`}`);
  $("earlier").disabled = $("later").disabled = examples.length < 2;
  $("earlier").onclick = () => show({ ...shown, place: place - 1 });
  $("later").onclick = () => show({ ...shown, place: place + 1 });
  $("evidence-open").href = linkTo(example);
  $("evidence-drop").hidden = !row;
  $("evidence-drop").onclick = () => edit(`Drop a take of ${row.label}`, [[row, null]]);
}

function show(chosen) {
  shown = chosen;
  update();
  $("evidence").scrollIntoView({ block: "nearest" });
}

function update() {
  if ($("check").hidden || !store.dataset) return;
  if (!checking && !store.unsaved && checked !== subject()) ask();
  drawSummary();
  $("results").hidden = !results;
  $("results").classList.toggle("stale", checking);
  const labels = results?.labels.toSorted((a, b) => (a.figures.f1 ?? 0) - (b.figures.f1 ?? 0)) ?? [];
  const groups = labels.flatMap((own) => groupsOf(own).map(([title, examples]) => ({ label: own.label, title, examples })));
  if (!groups.some(({ label, title }) => label === shown?.label && title === shown.title)) shown = groups[0] && { ...groups[0], place: 0 };
  if (results) drawLevels();
  drawGrades(labels);
  drawEvidence(groups);
}

export const check = { element: $("check"), enter: update, key() {} };

onChange(update);
