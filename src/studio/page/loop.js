// A span of a recording, played over and over on a canvas.

import { hue } from "./dom.js";
import { Recording } from "./recording.js";
import { Stage } from "./stage.js";
import { BACKGROUND } from "./store.js";

/** Seconds shown on either side of a span, and the most that are fetched of it. */
export const MARGIN = 0.4;
const LONGEST = 30;
/** Milliseconds between pictures. */
const DRAW_EVERY = 45;

const visible = new Set();
const stillness = matchMedia("(prefers-reduced-motion: reduce)");
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) visible[isIntersecting ? "add" : "delete"](target.loop);
});

export class Loop {
  /** A `detailed` loop was asked for, and so plays even where motion is to be reduced. */
  constructor(canvas, detailed) {
    Object.assign(this, { canvas, detailed });
    canvas.loop = this;
    watcher.observe(canvas);
  }

  /** Its frames are fetched once the canvas is in view. */
  show(span) {
    const key = JSON.stringify([span.recording, span.start, span.end]);
    if (key !== this.key) Object.assign(this, { key, asked: false, recording: null, stage: new Stage(this.canvas, this.detailed) });
    Object.assign(this, { span, drawn: false });
  }

  async fetch() {
    const { key, span } = this;
    this.asked = true;
    const part = { longest: LONGEST };
    if (span.start !== null) part.start = span.start - MARGIN;
    if (span.end !== null) part.end = span.end + MARGIN;
    const recording = await Recording.open(span.recording, part).catch((error) => void (this.canvas.parentElement.title = error.message));
    if (key === this.key) Object.assign(this, { recording, begun: performance.now(), drawn: false });
  }

  draw(now) {
    if (!this.span) return;
    if (!this.asked) this.fetch();
    const { recording, span } = this;
    const still = !recording || (stillness.matches && !this.detailed && !this.canvas.parentElement.matches(":hover, :focus-within"));
    if (still && this.drawn) return;
    this.drawn = true;
    if (!recording) return this.stage.draw(null);
    const length = recording.last - recording.first || 1;
    const t = recording.first + (still ? length / 2 : (Math.max(now - this.begun, 0) / 1000) % length);
    const within = t >= (span.start ?? t) && t <= (span.end ?? t) && span.label !== BACKGROUND;
    this.stage.draw(recording.scene(t, span.person, within ? span.label : null), hue);
    this.canvas.dataset.shown = recording.name;
  }
}

let drawn = 0;
requestAnimationFrame(function drawAll(now) {
  requestAnimationFrame(drawAll);
  if (now - drawn < DRAW_EVERY) return;
  drawn = now;
  for (const loop of visible) loop.draw(now);
});
