// The events so far, as a list and as lanes over the last minute. Times are the daemon's uptime.

import { $, list, percent, write, writeName } from "./dom.js";

const SECONDS = 60;
const KEPT = 8000;
/** Everyone who gestured has a lane. Others fill the lanes up to this number. */
const LANES = 6;
const LISTED = 50;

/** Adds an overview's events to the old, and forgets those that can no longer be shown. */
export function remember(old, { events, streams, uptime }) {
  const all = old.concat(events).slice(-KEPT);
  const active = new Map(streams.map((stream) => [stream.name, stream.active]));
  const goesOn = (event) => event.type === "start" && active.get(event.stream)?.includes(event.label);
  return all.filter((event, place) => event.at > uptime - SECONDS || place >= all.length - LISTED || goesOn(event));
}

/** Each person's performances and losses, in order. The last to have begun gesturing comes first. */
function lanesOf(events, people, now) {
  const lanes = new Map(people.map((person) => [person.id, []]));
  const open = new Map();
  const add = (person, span) => lanes.set(person, [...(lanes.get(person) ?? []), span]);
  for (const { type, person, label, at, lasted } of events) {
    if (type === "start") open.set(person, { label, from: at - lasted, sent: at });
    if (type === "lost") add(person, { lost: true, from: at, to: at });
    if (type === "end") {
      const start = open.get(person);
      add(person, { from: at - lasted, ...(start?.label === label && start), label, to: at });
      open.delete(person);
    }
  }
  for (const [id, start] of open) {
    // Its end may have been missed while the page was hidden.
    if (people.some((person) => person.id === id && person.active === start.label)) add(id, { ...start, to: now });
  }
  const present = (id) => people.some((person) => person.id === id);
  const recent = [...lanes].map(([id, spans]) => [id, spans.filter((span) => span.to > now - SECONDS)]);
  const gestured = ([, spans]) => spans.some((span) => !span.lost);
  const begun = ([, spans]) => spans.find((span) => !span.lost).from;
  const others = recent.filter((lane) => !gestured(lane));
  const rest = [...others.filter(([id]) => present(id)), ...others.filter(([id, spans]) => spans.length && !present(id)).reverse()];
  const first = recent.filter(gestured).sort((a, b) => begun(b) - begun(a));
  return [...first, ...rest].slice(0, Math.max(first.length, LANES));
}

export function drawTimeline(events, people, now, hueOf) {
  const lanes = lanesOf(events, people, now);
  list($("lanes"), "lane", lanes.length ? lanes : [[undefined, []]], (lane, [id, spans]) => {
    const [name, track] = lane.children;
    writeName(name, id === undefined ? "" : id === null ? "stream" : `id ${id}`);
    // An estimated onset may reach back into the performance before.
    const lefts = spans.map(({ from }, place) => Math.max(from, spans[place - 1]?.to ?? now - SECONDS));
    list(track, "span", spans, (element, { label = "lost", lost, from, sent = from, to }, place) => {
      const [text, bar] = element.children;
      // The text has all the room up to the next one.
      const [left, right] = [lefts[place], lefts[place + 1] ?? now];
      const share = (time, end) => percent(Math.max(time - left, 0) / (end - left || 1));
      element.classList.toggle("lost", Boolean(lost));
      element.style.setProperty("--hue", hueOf(label));
      element.style.right = percent((now - right) / SECONDS);
      element.style.width = percent((right - left) / SECONDS);
      element.title = lost ? label : `${label}, ${(to - from).toFixed(1)} s`;
      bar.style.width = share(to, right);
      bar.firstChild.style.left = share(sent, to);
      writeName(text, label);
      text.removeAttribute("title");
    });
  });
}

function detail({ type, confidence, reason, lasted, person }) {
  if (type === "start") return `confidence\u00a0${confidence.toFixed(2)}`;
  if (type === "end") return `${reason}, ${lasted.toFixed(1)} s`;
  return person === null ? "the whole stream" : "out of sight";
}

/** Lists the latest events of all streams. The daemon started at `epoch`, on this device's clock. */
export function drawEvents(events, epoch, hueOf) {
  $("no-events").hidden = events.length > 0;
  list($("events"), "event", events.slice(-LISTED).reverse(), (row, event) => {
    const who = event.person === null ? event.stream : `${event.stream} · ${event.person}`;
    const time = new Date(epoch + 1000 * event.at).toTimeString().slice(0, 8);
    row.dataset.type = event.type;
    row.style.setProperty("--hue", hueOf(event.label));
    const [when, type, label, how, whose] = row.children;
    [[when, time], [type, event.type], [how, detail(event)]].forEach((cell) => write(...cell));
    writeName(label, event.label ?? "");
    label.classList.toggle("labelled", Boolean(event.label));
    writeName(whose, who);
  });
}
