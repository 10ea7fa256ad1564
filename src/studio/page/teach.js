// Teach: the camera, the lesson's cues, and the takes so far.

import { $, count, hue, list, percent, write } from "./dom.js";
import { Loop } from "./loop.js";
import { drawScores, drawVerdict, drawWarnings, verdictOf } from "./panels.js";
import { Stage } from "./stage.js";
import { BACKGROUND, edit, linkTo, onChange, post, refresh, request, sameRow, sentence, spelled, store, tint, toast } from "./store.js";

/** Milliseconds between requests for the camera's scene. */
const LIVE_EVERY = 33;
/** The takes that a label shows until all are asked for. */
const SHOWN = 6;
/** Each cue's notes, as pitch in hertz and length in seconds. */
const TUNES = {
  countdown: [[660, 0.14]],
  recording: [[1320, 0.45]],
  stopping: [[440, 0.45]],
  saved: [[880, 0.1], [1175, 0.1], [1760, 0.18]],
  spoilt: [[330, 0.2], [247, 0.4]],
};

const stage = new Stage($("stage").querySelector("canvas"), true);
const unfolded = new Set();
let audio = null, lesson = null, recognised = null;

function sound(cue) {
  if (!audio) return;
  let at = Math.max(audio.currentTime, audio.busyUntil ?? 0);
  for (const [frequency, length] of TUNES[cue] ?? []) {
    const [tone, volume] = [new OscillatorNode(audio, { type: "triangle", frequency }), new GainNode(audio, { gain: 0.9 })];
    volume.gain.setTargetAtTime(0, at + length - 0.04, 0.01);
    tone.connect(volume).connect(audio.destination);
    tone.start(at);
    tone.stop((at += length));
  }
  audio.busyUntil = at;
}

function begin(label, options) {
  // Browsers allow sound only after a click or a key.
  audio ??= new AudioContext();
  const script = { label, subject: $("teacher").value, countdown: $("countdown").valueAsNumber, ...options };
  post("teach", script).catch((error) => toast(error.message, true));
}

function cueOf({ phase, count: left, label, whole, spoilt }, scene) {
  const background = label === BACKGROUND;
  if (phase === "waiting") return ["Ready", scene.troubles[0]?.title ?? "Step into view"];
  if (phase === "countdown") return [`${left}`, spoilt ? `Once more. ${sentence(spoilt)}` : background || whole ? "Get ready" : "Stand at rest"];
  if (phase === "stopping") return ["Stop", "Come back to rest"];
  return ["Go", background ? "Do whatever must not fire" : whole ? "Perform it until “stop”" : "Perform it, then rest"];
}

function drawLesson(news, scene) {
  const before = lesson?.number === news?.number ? lesson : null;
  lesson = news;
  const running = Boolean(news) && news.phase !== "over";
  $("cue").hidden = !running;
  $("lesson").inert = $("gallery").inert = running;
  if (!running) delete $("stage").dataset.phase;
  if (!news) return;
  if (before && news.saved > before.saved) sound("saved");
  if (before && news.retakes > before.retakes) sound("spoilt");
  if (news.phase !== before?.phase || news.count !== before?.count) sound(news.phase);
  const name = news.label === BACKGROUND ? "background" : news.label;
  const kept = `Saved ${count(news.saved, "take")} of ${name}.`;
  write($("outcome"), running ? "" : news.failure ? `${sentence(news.failure)} ${kept}` : kept);
  $("outcome").dataset.grade = news.failure ? "bad" : "good";
  if (!running) {
    if (before && before.phase !== "over") refresh().then(() => $("gesture").select());
    return;
  }
  const [word, hint] = cueOf(news, scene);
  $("stage").dataset.phase = news.phase;
  write($("cue-take"), news.takes > 1 ? `${name} · ${Math.min(news.saved + 1, news.takes)} of ${news.takes}` : name);
  write($("cue-word"), word);
  write($("cue-hint"), hint);
  $("cue-time").style.width = percent(news.phase === "recording" ? news.elapsed : 0);
}

function drawScene(scene) {
  const person = scene.people.find(({ active }) => active) ?? scene.people[0];
  const verdict = scene.labels || scene.troubles.length ? verdictOf(scene, person) : { tone: "calm", title: "Ready", detail: "Name a gesture and press Record." };
  stage.draw(scene, hue, false);
  $("stage").classList.toggle("empty", !scene.picture?.bodies.length);
  write($("name"), scene.name);
  write($("layout"), scene.picture ? `${scene.picture.layout} · ${scene.picture.dims.toUpperCase()}` : "");
  drawVerdict($("stage"), $("label"), verdict, hue);
  write($("reason"), verdict.detail);
  drawWarnings(scene.troubles, verdict);
  drawScores([], scene, person, hue);
  $("untrained").hidden = Boolean(scene.labels);
  if (person?.active && person.active !== recognised && $("cue").hidden) sound("saved");
  recognised = person?.active;
}

async function watch() {
  for (;;) {
    const begun = await new Promise(requestAnimationFrame);
    if (!$("teach").hidden) {
      const live = await request("live").then((response) => response.json()).catch(() => null);
      if (live) drawScene(live.scene);
      drawLesson(live?.lesson ?? null, live?.scene);
    }
    await new Promise((wake) => setTimeout(wake, begun + LIVE_EVERY - 8 - performance.now()));
  }
}

function drawTake(tile, row) {
  const [canvas, link, drop] = tile.children;
  const odd = store.training.odd.some((take) => sameRow(take, row));
  const length = row.start === null || row.end === null ? "whole" : `${(row.end - row.start).toFixed(1)} s`;
  (canvas.loop ?? new Loop(canvas, false)).show(row);
  tile.toggleAttribute("data-grade", odd);
  write(link, odd ? `${length} · odd` : length);
  Object.assign(link, { href: linkTo(row), title: `Open ${row.recording}`, ariaLabel: `Open ${row.recording}` });
  drop.title = drop.ariaLabel = `Drop this take of ${row.label}`;
  drop.onclick = () => edit(`Drop a take of ${row.label}`, [[row, null]]);
}

function drawGallery() {
  if ($("teach").hidden || !store.dataset) return;
  const takes = Map.groupBy(store.dataset.rows, (row) => row.label);
  const labels = [...store.labels].reverse().concat(takes.has(BACKGROUND) ? [BACKGROUND] : []);
  list($("gallery"), "shelf", labels, (shelf, label) => {
    const [title, number, rename, fold] = shelf.firstChild.children;
    const rows = takes.get(label);
    tint(shelf, label);
    write(title.firstChild, label === BACKGROUND ? "Background" : label);
    write(number, count(rows.length, "take"));
    write(fold, unfolded.has(label) ? "Show the latest" : "Show all");
    rename.hidden = label === BACKGROUND;
    rename.onclick = () => {
      const typed = prompt(`A new name for ${label}:`, label) ?? "";
      const name = spelled(typed) === label ? typed.trim() : spelled(typed);
      if (name && name !== label) edit(`Rename ${label} to ${name}`, rows.map((row) => [row, { ...row, label: name }]));
    };
    fold.hidden = rows.length <= SHOWN;
    fold.onclick = () => {
      if (!unfolded.delete(label)) unfolded.add(label);
      drawGallery();
    };
    list(shelf.lastChild, "take", unfolded.has(label) ? rows : rows.slice(-SHOWN), drawTake, (row) => `${row.start} ${row.recording}`);
  }, (label) => label);
}

export const teach = {
  element: $("teach"),
  enter: drawGallery,
  key(event) {
    if (event.key === "Escape" && !$("cue").hidden) post("stop");
  },
};

$("lesson").onsubmit = (event) => {
  event.preventDefault();
  begin($("gesture").value, { takes: $("takes").valueAsNumber, seconds: $("seconds").valueAsNumber, whole: $("whole").checked });
};
$("background").onclick = () => {
  if ($("background-seconds").reportValidity()) begin(BACKGROUND, { takes: 1, seconds: $("background-seconds").valueAsNumber, whole: true });
};
$("stop").onclick = () => post("stop");
onChange(drawGallery);
watch();
