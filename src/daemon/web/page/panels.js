// The parts of the page that are text and bars.

import { $, count, duration, list, percent, write } from "./dom.js";

/** What to say of a stream in large letters, why, and in which tone. */
export function verdictOf(scene, person) {
  if (scene.trouble) return troubled(scene.trouble);
  const signaller = person?.active ? person : scene.people.find((other) => other.active);
  if (!signaller) return { tone: "calm", title: "No gesture", detail: `Watching ${count(scene.people.length, "person", "people")}` };
  return { tone: "active", title: signaller.active, detail: `Person ${signaller.id}` };
}

export const troubled = ({ fault, title, detail }) => ({ tone: fault ? "fault" : "calm", title, detail });

export function drawVerdict(screen, label, verdict, hueOf) {
  screen.dataset.tone = verdict.tone;
  screen.style.setProperty("--hue", hueOf(verdict.title));
  write(label, verdict.title);
}

/** One bar for each label. Without a scene or a person, they are empty. */
export function drawScores(labels, scene, person, hueOf) {
  list($("bars"), "bar", scene?.labels ?? labels, (bar, label, place) => {
    const [name, track, figure] = bar.children;
    const [fill, mark] = track.children;
    const [confidence, threshold] = [person?.confidences?.[place], scene?.thresholds[place]];
    write(name, label);
    write(figure, confidence?.toFixed(2) ?? "–");
    bar.title = threshold === undefined ? label : `${label} starts at ${threshold.toFixed(2)}`;
    bar.classList.toggle("active", person?.active === label);
    bar.style.setProperty("--hue", hueOf(label));
    fill.style.width = percent(confidence ?? 0);
    mark.hidden = threshold === undefined;
    mark.style.left = percent(threshold ?? 0);
  });
  // When nobody at all is scored, the stage says why.
  const trouble = scene?.trouble ? null : person?.trouble;
  write($("unscored"), trouble ? `${trouble.title}. ${trouble.detail}` : "");
}

export function drawFigures(scene) {
  const show = (id, figure, unit, warn) => {
    write($(id).querySelector("b"), figure);
    write($(id).querySelector("span"), unit);
    $(id).classList.toggle("warn", warn);
  };
  if (!scene) return ["rate", "delay", "refused", "shed"].forEach((id) => show(id, "–", "", false));
  const { rate, delay, refused, shed_frames: frames, shed_decisions: decisions } = scene;
  show("rate", rate ? rate.toFixed(1) : "–", "Hz", false);
  show("delay", delay ? (1000 * delay).toFixed(delay < 0.01 ? 2 : 0) : "–", "ms", delay > 0.05);
  show("refused", refused.toLocaleString("en"), "frames", refused > 0);
  show("shed", frames.toLocaleString("en"), decisions ? `frames, ${count(decisions, "decision")}` : "frames", frames + decisions > 0);
}

export function drawDaemon({ model, inputs, outputs, streams, uptime }) {
  const people = streams.reduce((sum, stream) => sum + stream.people, 0);
  write($("totals"), `${count(streams.length, "stream")} · ${count(people, "person", "people")} · up ${duration(uptime)}`);
  const input = ({ source, messages, bad, trouble }) => {
    const counts = `${count(messages, "message")}, ${bad.toLocaleString("en")} bad`;
    return ["Input", source, trouble ? `${counts}. ${trouble.title}: ${trouble.detail}` : counts, trouble?.fault];
  };
  const facts = [
    ["Model", count(model.labels.length, "label"), `${model.dims.toUpperCase()}, method ${model.method}`],
    ...inputs.map(input),
    ...outputs.map(({ sink, subscribers }) => ["Output", sink, count(subscribers, "subscriber")]),
  ];
  list($("facts"), "fact", facts, (row, [term, value, note, warn]) => {
    [term, value, note].forEach((text, i) => write(row.querySelectorAll("dt, bdi, span")[i], text));
    row.classList.toggle("warn", Boolean(warn));
  });
}
