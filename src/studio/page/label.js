// Label and Suggest: one recording, its spans, and those that the model proposes.

import { $, choices, count, hue, list, write, writeName } from "./dom.js";
import { drawLibrary, turn } from "./library.js";
import { MARGIN } from "./loop.js";
import { Recording } from "./recording.js";
import { Stage } from "./stage.js";
import { BACKGROUND, edit, onChange, post, sameRow, saved, spelled, store, tint, toast } from "./store.js";
import { SHORTEST, Track, clamp, clock } from "./track.js";

/** Seconds by which a key moves a span. */
const NUDGE = 0.1;
/** Milliseconds for which the stage's view goes on easing after a change. */
const SETTLE = 700;
/** A clock that begins later than this many seconds is shown from the first frame. */
const LATE_CLOCK = 3600;

const stage = new Stage($("viewer").querySelector("canvas"), true);
/** The recording asked for, its frames once they have come, and the performer's speed in them. */
let name = null, recording = null, movement = null;
/** Each span has a `start`, an `end`, a `label` and its `row`, which for a `suggested` one is not yet in the file. */
let spans = [], selection = null;
/** All that the model proposed. Those that a row overlaps are hidden, so an undo brings one back. */
let proposals = null, suggesting = false;
/** What a new span gets, and the span being marked: open while it has no `end`, and else waiting for a label. */
let label = null, person = null, subject = null, draft = null;
let t = 0, playing = false, looping = false, changed = 0, drawn = 0;

const round = (seconds) => Math.round(seconds * 1000) / 1000;
const rows = () => store.dataset.rows.filter((row) => row.recording === name);
const selected = () => spans.find((span) => selection && sameRow(span.row, selection)) ?? null;
const pending = () => spans.filter((span) => span.suggested);
const palette = () => [...new Set([...store.labels, ...(label && label !== BACKGROUND ? [label] : []), BACKGROUND])];
const newRow = ({ start, end }, label) => ({ recording: name, subject, person: recording.idWithin(person, { start, end }), label, start: round(start), end: round(end) });
const redraw = () => (changed = performance.now());
const track = new Track($("track"), $("minimap"), { spans: () => spans, selected, seek, select, mark, move, redraw });

function seek(time) {
  t = clamp(time, recording.first, recording.last);
  if (looping) playing = looping = false;
  stage.trails = [];
  if (!track.drag) track.reveal(t);
  redraw();
}

function select(span) {
  selection = span?.row ?? null;
  if (looping) playing = looping = false;
  if (span) write($("spoken"), `${span.label}${span.suggested ? ", suggested" : ""}, ${span.start.toFixed(1)} to ${span.end.toFixed(1)} seconds`);
  update();
}

/** Selects a span and goes to it. A suggestion plays over and over until it is judged. */
function visit(span) {
  select(span);
  if (!span) return;
  seek(span.start);
  track.reveal(span.start - MARGIN, span.end + MARGIN);
  playing = looping = Boolean(span.suggested);
}

function visitNext(direction) {
  const place = spans.indexOf(selected());
  const fromPlayhead = direction > 0 ? spans.find((span) => span.end > t) : spans.findLast((span) => span.start < t);
  const next = place < 0 ? fromPlayhead : spans[place + direction];
  if (next) visit(next);
}

function mark(times, keepSelected = true) {
  draft = null;
  if (times.end - times.start < SHORTEST) return update();
  if (!label) {
    draft = times;
    toast("Type this span's label, and press Enter.");
    $("new-label").focus();
    return update();
  }
  const row = newRow(times, label);
  selection = keepSelected ? row : null;
  edit(`Mark ${label}`, [[null, row]]);
}

function toggleMark() {
  if (draft) return mark({ start: Math.min(draft.start, t), end: Math.max(draft.start, t) }, false);
  draft = { start: t };
  select(null);
}

function move(span, { start = span.start, end = span.end }) {
  if (!(end - start >= SHORTEST / 2)) return toast("A span must end after it starts.", true), update();
  selection = { ...span.row, start: round(start), end: round(end) };
  if (!span.suggested) return edit(`Move ${span.label ?? "a span"}`, [[span.row, selection]]);
  proposals[proposals.indexOf(span.row)] = selection;
  update();
}

function nudge(span, seconds) {
  const shift = clamp(seconds, recording.first - span.start, recording.last - span.end);
  if (shift) move(span, { start: span.start + shift, end: span.end + shift });
}

/** Writes a suggestion with a label, which for a rejected one is background, and goes on to the next. */
function judge(span, verdict) {
  const title = verdict === span.label ? `Accept ${verdict}` : verdict === BACKGROUND ? `Reject ${span.label}` : `Correct ${span.label} to ${verdict}`;
  edit(title, [[null, newRow(span, verdict)]]);
  visit(pending().find((other) => other.start >= span.start) ?? pending()[0] ?? null);
}

function remove(span) {
  if (span.suggested) judge(span, BACKGROUND);
  else edit(`Delete ${span.label ?? "a span"}`, [[span.row, null]]);
}

function chooseLabel(chosen) {
  const span = selected();
  label = chosen;
  if (draft?.end !== undefined) mark(draft);
  else if (span?.suggested) judge(span, chosen);
  else if (span && span.label !== chosen) edit(`Change ${span.label ?? "a span"} to ${chosen}`, [[span.row, (selection = { ...span.row, label: chosen })]]);
  else update();
}

/** Gives each of these rows the values that `valuesOf` has for it. */
function amend(title, chosen, valuesOf) {
  if (chosen.length) edit(title, chosen.map((row) => [row, { ...row, ...valuesOf(row) }]));
  else update();
}

/** Names the performer of the selected span, or else of all. New spans get them too. */
function choosePerformer(id) {
  const span = selected();
  person = id;
  amend(`Make person ${id} the performer`, span && !span.suggested ? [span.row] : rows(), (row) => ({ person: recording.idWithin(id, row) }));
}

/** The span that the playhead is in. */
function spanInView() {
  const under = spans.filter((span) => span.start <= t && t <= span.end);
  return under.find((span) => span === selected()) ?? under.at(-1);
}

/** The ids of those in view, and the performer's among them. */
function company() {
  const present = recording.present(t).map(([track]) => track).filter((track) => track.id);
  const performer = recording.performer(spanInView()?.row.person ?? person);
  return [[...new Set(present.map((track) => track.id))], present.find((track) => performer.includes(track))?.id];
}

async function suggest() {
  if (suggesting) return;
  const asked = name;
  suggesting = true;
  update();
  await saved();
  const found = await post("suggest", { recording: name }).catch((error) => toast(error.message, true));
  suggesting = false;
  if (found && asked === name) proposals = found.map((span) => newRow(span, span.label));
  update();
  if (found && asked === name) visit(pending()[0] ?? null);
}

function togglePlay() {
  if (!playing && t >= recording.last) seek(recording.first);
  [playing, looping] = [!playing, !playing && Boolean(selected()?.suggested)];
  redraw();
}

function gatherSpans() {
  const own = recording ? rows() : [];
  if (own.length) subject = own.findLast((row) => row.subject)?.subject ?? null;
  if (own.length && !own.some((row) => row.person && row.person === recording.idWithin(person, row))) person = own.findLast((row) => row.person)?.person ?? null;
  const marked = own.map((row) => ({ row, label: row.label, start: row.start ?? recording.first, end: row.end ?? recording.last }));
  const isJudged = ({ start, end }) => marked.some((span) => span.label && Math.min(end, span.end) - Math.max(start, span.start) > (end - start) / 2);
  const open = (proposals ?? []).filter((row) => !isJudged(row)).map((row) => ({ ...row, row, suggested: true }));
  spans = [...marked, ...open].sort((a, b) => a.start - b.start);
  if (recording && movement?.person !== person) movement = { ...recording.movement(person), person };
}

function suggestionNote(span) {
  const left = pending().length;
  if (suggesting) return "Learning from the marked spans, and looking for more…";
  if (span?.suggested) return `Is this ${span.label}? If it is another gesture, press that label's key. ${left} left.`;
  if (left) return `${count(left, "suggestion")} left. Press ↓ or click one.`;
  if (!proposals) return "Mark about three spans of each label, and the model proposes the rest.";
  return proposals.length ? "All judged. Suggest again: it learns from your answers." : "Nothing more was found.";
}

/** Brings all but the moving picture up to date. */
function update() {
  if ($("labelling").hidden || !store.dataset) return;
  if (name === null && store.dataset.recordings.length) return void open(store.dataset.recordings[0]);
  gatherSpans();
  label ??= spans.find((span) => span.label !== BACKGROUND)?.label ?? store.labels[0] ?? null;
  const [span, counts] = [selected(), Map.groupBy(rows(), (row) => row.label)];
  drawLibrary(name);
  if (name === null) write($("unopened"), "There is no recording yet. Drop one here, or record a gesture under Teach.");
  write($("palette-title"), span ? `Label of this ${span.suggested ? "suggestion" : "span"}` : "Label for new spans");
  list($("labels"), "swatch", palette(), (button, own, place) => {
    const key = place < 20 ? `${place < 10 ? "" : "⇧"}${(place + 1) % 10}` : "";
    writeName(button.children[0], own === BACKGROUND ? "none (background)" : own);
    write(button.children[1], `${counts.get(own)?.length ?? ""}`);
    write(button.children[2], key);
    tint(button, own);
    button.setAttribute("aria-pressed", own === (span ? span.label : label));
    button.onclick = () => chooseLabel(own);
  });
  write($("suggested"), suggestionNote(span));
  write($("mark").firstChild, draft ? "End span" : "Begin span");
  $("judge").hidden = !span?.suggested;
  $("selection").hidden = !span;
  $("delete").hidden = Boolean(span?.suggested);
  $("editor").inert = !recording;
  $("suggest").disabled = !recording || suggesting;
  for (const [id, value] of [["start", span && round(span.start)], ["end", span && round(span.end)], ["subject", subject]]) {
    if (document.activeElement !== $(id)) $(id).value = value ?? "";
  }
  redraw();
}

/** Opens a recording, and resolves to whether it is still the one that is wanted. */
async function open(wanted) {
  [name, recording, movement, proposals, selection, draft, person, subject, playing] = [wanted, null, null, null, null, null, null, null, false];
  track.open(null);
  writeName($("viewed"), name);
  write($("unopened"), "Opening…");
  update();
  const opened = await Recording.open(wanted).catch((error) => error);
  if (wanted !== name) return false;
  write($("unopened"), opened.message ?? "");
  if (opened instanceof Error) return false;
  recording = Object.assign(opened, { origin: opened.first < 0 || opened.first > LATE_CLOCK ? opened.first : 0 });
  write($("viewed-layout"), `${recording.picture.layout} · ${recording.picture.dims.toUpperCase()}`);
  track.open(recording);
  seek(recording.performer()[0]?.times[0] ?? recording.first);
  update();
  if (!document.activeElement.matches("input")) $("track").focus({ preventScroll: true });
  return true;
}

function advance(seconds) {
  const span = looping && selected();
  t += seconds * Number($("speed").value);
  if (span && t > Math.min(span.end + MARGIN, recording.last)) t = Math.max(span.start - MARGIN, recording.first);
  if (t >= recording.last) [t, playing] = [recording.last, false];
  if (!span && !track.drag) track.reveal(t);
  redraw();
}

function drawPerformers() {
  const [ids, chosen] = recording?.tracks.some((track) => !track.performs) ? company() : [[]];
  choices($("performers"), ids.map((id) => [id, id === chosen ? `Person ${id} performs` : `Person ${id}`]), chosen, choosePerformer);
}

function draw(now) {
  requestAnimationFrame(draw);
  const seconds = (now - drawn) / 1000;
  drawn = now;
  if ($("labelling").hidden) return;
  if (playing) advance(Math.min(seconds, 0.25));
  if (now - changed > SETTLE + 1000 * seconds) return;
  const span = spanInView();
  stage.draw(recording?.scene(t, span?.row.person ?? person, span?.label === BACKGROUND ? null : span?.label), hue);
  track.draw(t, movement, draft && { start: Math.min(draft.start, draft.end ?? t), end: Math.max(draft.start, draft.end ?? t) }, label);
  tint($("performing"), span?.label);
  write($("performing"), span?.label ? `${span.label}${span.suggested ? "?" : ""}` : "");
  write($("play"), playing ? "Pause" : "Play");
  write($("clock"), recording ? `${clock(t - recording.origin, 2)} / ${clock(recording.last - recording.origin, 0)}` : "");
  drawPerformers();
}

function nextPerformer() {
  const [ids, chosen] = company();
  const place = ids.indexOf(chosen);
  if (ids.length > (place < 0 ? 0 : 1)) choosePerformer(ids[(place + 1) % ids.length]);
}

const onSelected = (action) => () => selected() && action(selected());
const accept = onSelected((span) => span.suggested && judge(span, span.label));
const KEYS = {
  " ": togglePlay,
  arrowleft: (shift) => seek(shift ? t - 1 : recording.step(t, -1)),
  arrowright: (shift) => seek(shift ? t + 1 : recording.step(t, 1)),
  pageup: () => seek(t - track.seconds),
  pagedown: () => seek(t + track.seconds),
  home: () => seek(recording.first),
  end: () => seek(recording.last),
  arrowup: () => visitNext(-1),
  arrowdown: () => visitNext(1),
  "+": () => track.zoom(1 / 2, t),
  "=": () => track.zoom(1 / 2, t),
  "-": () => track.zoom(2, t),
  f: () => track.zoom(Infinity, t),
  m: toggleMark,
  "[": onSelected((span) => move(span, { start: t })),
  "]": onSelected((span) => move(span, { end: t })),
  ",": onSelected((span) => nudge(span, -NUDGE)),
  ".": onSelected((span) => nudge(span, NUDGE)),
  x: onSelected(remove),
  delete: onSelected(remove),
  backspace: onSelected(remove),
  a: accept,
  enter: accept,
  s: suggest,
  p: nextPerformer,
  l: () => $("new-label").focus(),
  escape: () => ((draft = null), select(null)),
};

export const labelling = {
  element: $("labelling"),

  async enter(query) {
    const wanted = query.get("recording");
    if (wanted === null || (wanted === name && recording)) update();
    else if (!(await open(wanted))) return;
    if (!query.has("t") || !recording) return;
    const at = Number(query.get("t"));
    const span = spans.find((span) => Math.abs(span.start - at) < 1e-3);
    if (span) visit(span);
    else if (Number.isFinite(at)) seek(at);
  },

  key(event) {
    const key = event.key.toLowerCase();
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
    // On some keyboards the brackets and signs share the digits' keys.
    const chosen = digit !== undefined && !KEYS[key] && palette()[((Number(digit) + 9) % 10) + (event.shiftKey ? 10 : 0)];
    // A key that is held must not judge or delete spans that nobody has seen.
    if (event.repeat && (chosen || ["a", "enter", "x", "delete", "backspace", "m", " "].includes(key))) return event.preventDefault();
    if (key === "n") turn(event.shiftKey ? -1 : 1);
    else if (recording && chosen) chooseLabel(chosen);
    else if (recording && KEYS[key]) KEYS[key](event.shiftKey);
    else return;
    event.preventDefault();
  },
};

for (const [id, key] of Object.entries({ play: " ", mark: "m", delete: "x", reject: "x", accept: "a", suggest: "s", "zoom-in": "+", "zoom-out": "-" })) {
  $(id).onclick = () => KEYS[key]();
}
// After a click the keys go on working, and Space does not press that button again.
$("labelling").addEventListener("click", (event) => event.detail && event.target.closest("button, a") && $("track").focus({ preventScroll: true }));
for (const edge of ["start", "end"]) $(edge).onchange = onSelected((span) => move(span, { [edge]: $(edge).valueAsNumber }));
$("speed").onchange = () => $("track").focus();
$("subject").onchange = () => {
  subject = $("subject").value.trim() || null;
  amend("Name the subject", rows(), () => ({ subject }));
};
$("naming").onsubmit = (event) => {
  event.preventDefault();
  const typed = spelled($("new-label").value);
  $("new-label").value = "";
  $("track").focus();
  if (typed && recording) chooseLabel(typed);
};
$("labelling").addEventListener("keydown", (event) => {
  if (event.target.matches("input") && (event.key === "Escape" || (event.key === "Enter" && event.target.matches("#transport *")))) $("track").focus();
});
new ResizeObserver(redraw).observe($("labelling"));
matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
onChange(update);
requestAnimationFrame(draw);
