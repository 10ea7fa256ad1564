// The parts of the page that are text and bars.

import { $, count, duration, list, percent, write, writeName } from "./dom.js";

const TONES = { waiting: "calm", warning: "fault", fault: "fault" };

/** What to say of a stream in large letters, why, and in which tone. The daemon lists its troubles, the most telling first. */
export function verdictOf(scene, person) {
  const [trouble] = scene.troubles;
  const signaller = person?.active ? person : scene.people.find((other) => other.active);
  if (signaller && trouble?.severity !== "fault") return { tone: "active", title: signaller.active, detail: `Person ${signaller.id}` };
  if (trouble) return troubled(trouble);
  return { tone: "calm", title: "No gesture", detail: `Watching ${count(scene.people.length, "person", "people")}` };
}

export const troubled = ({ severity, title, detail }) => ({ tone: TONES[severity] ?? "calm", title, detail });

export function drawVerdict(screen, label, verdict, hueOf) {
  screen.dataset.tone = verdict.tone;
  screen.style.setProperty("--hue", hueOf(verdict.title));
  writeName(label, verdict.title);
}

/** Whatever is wrong besides what the verdict says. */
export function drawWarnings(troubles, verdict) {
  const others = troubles.filter(({ severity, detail }) => severity !== "waiting" && detail !== verdict.detail);
  list($("warnings"), "warning", others, (row, { title, detail }) => {
    write(row.firstChild, `${title}.`);
    write(row.lastChild, detail);
  });
  $("stage").style.setProperty("--inset", others.length ? `${$("warnings").offsetHeight + 20}px` : "0px");
}

/** Scrolls a list, and not the page, so that one of its items shows. */
function reveal(item) {
  const [own, all] = [item, item.parentElement].map((element) => element.getBoundingClientRect());
  item.parentElement.scrollBy(...[["left", "right"], ["top", "bottom"]].map(([low, high]) => Math.min(own[low] - all[low], 0) + Math.max(own[high] - all[high], 0)));
}

/** One bar for each label. Without a scene or a person, they are empty. */
export function drawScores(labels, scene, person, hueOf) {
  // When nobody at all is scored, the stage says why.
  const trouble = scene?.troubles.some(({ detail }) => detail === person?.trouble?.detail) ? null : person?.trouble;
  write($("unscored"), trouble ? `${trouble.title}. ${trouble.detail}` : "");
  const fill = (bar, label, place) => {
    const [name, track, figure] = bar.children;
    const [fill, mark] = track.children;
    const [unseen, threshold] = [Boolean(person?.hidden.includes(place)), scene?.thresholds[place]];
    const confidence = unseen ? undefined : person?.confidences?.[place];
    writeName(name, label);
    write(figure, unseen ? "hidden" : (confidence?.toFixed(2) ?? "–"));
    track.title = threshold === undefined ? "" : `Starts at ${threshold.toFixed(2)}`;
    bar.classList.toggle("active", person?.active === label);
    bar.classList.toggle("unseen", unseen);
    bar.style.setProperty("--hue", hueOf(label));
    fill.style.width = percent(confidence ?? 0);
    mark.hidden = threshold === undefined;
    mark.style.left = percent(threshold ?? 0);
  };
  list($("bars"), "bar", scene?.labels ?? labels, fill, (label) => label);
  // The active bar is brought into sight when it changes or the list does, and is otherwise left to the reader.
  const active = $("bars").querySelector(".active"), state = `${$("bars").clientHeight} ${active?.key}`;
  if (active && state !== $("bars").revealed) reveal(active);
  $("bars").revealed = state;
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
  write($("totals"), `${count(streams.filter((stream) => stream.awake).length, "stream")} · ${count(people, "person", "people")} · up ${duration(uptime)}`);
  const input = ({ source, messages, bad, trouble }) => {
    const counts = `${count(messages, "message")}, ${bad.toLocaleString("en")} bad`;
    return ["Input", source, trouble ? `${counts}. ${trouble.title}: ${trouble.detail}` : counts, trouble && trouble.severity !== "waiting"];
  };
  const about = model.labels.length ? [`${count(model.labels.length, "label")}, ${model.dims.toUpperCase()}, method ${model.method}`] : [];
  if (model.trouble) about.push(`${model.trouble.title}: ${model.trouble.detail}`);
  writeName($("model"), model.name.split(/[/\\]/).at(-1));
  const facts = [
    ["Model", model.name, about.join(". "), model.trouble],
    ...inputs.map(input),
    ...outputs.map(({ sink, subscribers }) => ["Output", sink, count(subscribers, "subscriber")]),
  ];
  list($("facts"), "fact", facts, (row, [term, value, note, warn]) => {
    write(row.firstChild, term);
    writeName(row.lastChild.firstChild, value);
    write(row.lastChild.lastChild, note);
    row.classList.toggle("warn", Boolean(warn));
  });
}
