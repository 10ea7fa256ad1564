// Asks the pilot how the flight stands, and shows it.

import { Airspace } from "./airspace.js";
import { $, duration, list, percent, shortId, write } from "./dom.js";
import { Stage } from "./stage.js";

/** Milliseconds between requests, and until one is given up. */
const EVERY = 40, RETRY_EVERY = 1000, PATIENCE = 2000;
/** A status that is so many seconds old comes from a pilot that is held up. */
const STUCK = 1;
const ACTIONS = { up: "Up", down: "Down", operator_left: "Left", operator_right: "Right", away: "Away", towards: "Nearer" };
const WAYS = [["right", "left"], ["away", "nearer"], ["up", "down"]];
const GREEN = 162;

const airspace = new Airspace($("airspace").querySelector("canvas"));
const stage = new Stage($("camera").querySelector("canvas"), true);
let flight = null, scene = null;

const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const way = (metres, axis) => WAYS[axis][metres < 0 ? 1 : 0];

function drawSignal(item, { label, picture }, title, isCurrent) {
  const [frame, heading, name] = item.children;
  frame.hidden = !picture;
  if (picture && frame.firstChild.getAttribute("src") !== picture) frame.firstChild.src = picture;
  write(heading, title);
  write(name, label);
  item.setAttribute("aria-current", isCurrent);
}

function drawOrder({ operator, step, hindered, why, position, centre, height }) {
  const axis = step?.findIndex(Boolean);
  document.body.dataset.control = operator === null ? "free" : "held";
  $("airspace").dataset.tone = step ? "moving" : hindered ? "hindered" : operator === null ? "calm" : "holding";
  write($("control"), operator === null ? "Nobody has control" : `Person ${shortId(operator)} has control`);
  write($("order"), step ? `Moving ${way(step[axis], axis)}` : operator === null ? "Not steered" : "Hovering");
  write($("why"), `${sentence(why)}.`);
  const offsets = position.map((metres, axis) => metres - centre[axis]);
  const parts = offsets.flatMap((metres, axis) => (Math.abs(metres) < 0.05 ? [] : `${Math.abs(metres).toFixed(1)} m ${way(metres, axis)}`));
  write($("place"), [...parts, height === null ? "height unknown" : `${Math.max(height, 0).toFixed(1)} m high`].join(" · "));
}

function drawSignals({ operator, label, sequence, progress, moves, release }) {
  write($("goal"), operator === null ? "To take control" : "To land");
  write($("hint"), sequence.length ? "hold each until its bar is full" : "no signal is set");
  list($("sequence"), "card", sequence, (item, signal, place) => {
    const isDone = place < progress.step;
    drawSignal(item, signal, isDone ? "Done" : place === progress.step ? "Next" : "Then", place === progress.step);
    item.classList.toggle("done", isDone);
    item.querySelector(".fill").style.width = percent(isDone ? 1 : place === progress.step ? progress.held : 0);
  });
  const cards = [...moves.map(({ signal, action }) => [signal, ACTIONS[action]]), [release, "Stop, give up"]];
  list($("moves"), "card", cards, (item, [signal, title]) => drawSignal(item, signal, title, signal.label === label));
}

function drawCamera({ stream, operator, label, has_scene: hasScene }, isStale) {
  const people = scene?.people ?? [];
  const active = operator === null ? people.find((person) => person.active)?.active : label;
  stage.draw(scene, () => GREEN, isStale);
  $("camera").dataset.tone = active ? "active" : "calm";
  write($("name"), stream);
  write($("signal"), active ?? (scene || operator !== null ? "No signal" : ""));
  const missing = hasScene ? "The daemon's page gives no picture of this stream." : "Give the pilot --daemon-page to see the skeletons here.";
  write($("unseen"), scene ? "" : missing);
}

function draw(isGone) {
  const outage = isGone ? "The pilot does not answer." : flight.age > STUCK ? "The pilot is held up, and its last order has run out." : "";
  document.body.dataset.link = isGone ? "gone" : outage ? "stuck" : "live";
  write($("link"), isGone ? "Offline" : outage ? "Stuck" : "Live");
  $("banner").hidden = !outage;
  write($("banner"), outage && `${outage} What this page shows is old.`);
  if (!flight) return;
  write($("totals"), flight.drone ?? "A simulated drone: nothing is sent");
  airspace.draw(flight);
  drawOrder(flight);
  drawSignals(flight);
  drawCamera(flight, Boolean(outage));
  $("no-news").hidden = flight.news.length > 0;
  list($("news"), "line", flight.news, (item, { ago, line }) => {
    write(item.firstChild, duration(ago));
    write(item.lastChild, `${sentence(line)}.`);
  });
}

/** Asks for `path` again and again, one request at a time, and gives `take` each answer, or null for none. */
async function poll(path, take) {
  for (;;) {
    // Browsers give a hidden page no animation frames, so it asks for nothing.
    const begun = await new Promise(requestAnimationFrame);
    const answer = await fetch(path, { signal: AbortSignal.timeout(PATIENCE) }).then((response) => response.json()).catch(() => null);
    const pause = take(answer) ? EVERY : RETRY_EVERY;
    await new Promise((wake) => setTimeout(wake, begun + pause - performance.now()));
  }
}

poll("flight", (answer) => {
  flight = answer ?? flight;
  draw(!answer);
  return answer;
});
poll("scene", (scenes) => (scene = scenes?.[0] ?? null));
