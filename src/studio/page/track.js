// The timeline of one recording and its overview: what they draw, and what the pointer does on them.

import { hue } from "./dom.js";
import { BACKGROUND } from "./store.js";

/** Pixels: the ruler's height, where the spans begin, and how near an edge the pointer takes hold of it. */
const RULER = 24, LANE = 46, GRIP = 6;
/** Seconds: the narrowest view, and the shortest span. */
const NARROWEST = 1;
export const SHORTEST = 0.05;
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** Seconds as minutes and seconds. */
export function clock(seconds, digits) {
  const rounded = Number(Math.max(seconds, 0).toFixed(digits));
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(digits).padStart(digits ? 3 + digits : 2, "0")}`;
}

/** A cleared canvas at the screen's resolution, and the page's colours. */
function prepare(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  const [pen, style] = [canvas.getContext("2d"), getComputedStyle(canvas)];
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.font = `500 12px ${style.fontFamily}`;
  const [ink, faint, rule, light] = ["ink", "faint", "rule", "light"].map((name) => style.getPropertyValue(`--${name}`));
  const colour = (label, alpha) => `hsl(${hue(label)} ${label && label !== BACKGROUND ? 68 : 0}% ${light} / ${alpha})`;
  return { pen, width, height, ink, faint, rule, colour };
}

export class Track {
  /** `editor` has `spans()` and `selected()`, and is told to `seek`, `select`, `mark`, `move` and `redraw`. */
  constructor(canvas, minimap, editor) {
    Object.assign(this, { canvas, minimap, editor, recording: null, drag: null });
    canvas.onpointerdown = (event) => this.recording && event.button === 0 && this.press(event);
    canvas.onpointermove = (event) => this.recording && this.point(event);
    canvas.onpointerup = () => this.release();
    canvas.onpointercancel = () => (this.drag = null);
    canvas.addEventListener("wheel", (event) => this.recording && this.wheel(event), { passive: false });
    minimap.onpointerdown = minimap.onpointermove = (event) => {
      if (!this.recording || event.buttons !== 1) return;
      minimap.setPointerCapture(event.pointerId);
      const t = this.recording.first + (event.offsetX / minimap.clientWidth) * this.length;
      this.view(t - this.seconds / 2, this.seconds);
      editor.seek(t);
    };
  }

  open(recording) {
    Object.assign(this, { recording, drag: null });
    if (recording) this.view(recording.first, 60);
  }

  get length() {
    return Math.max(this.recording.last - this.recording.first, NARROWEST);
  }

  /** Shows so many seconds from a time on, as far as the recording goes. */
  view(from, seconds) {
    this.seconds = clamp(seconds, NARROWEST, this.length);
    this.from = clamp(from, this.recording.first, this.recording.first + this.length - this.seconds);
    Object.assign(this.canvas.dataset, { from: this.from, seconds: this.seconds });
    this.editor.redraw();
  }

  zoom(factor, about) {
    const seconds = clamp(this.seconds * factor, NARROWEST, this.length);
    this.view(about - ((about - this.from) * seconds) / this.seconds, seconds);
  }

  /** Scrolls to a stretch of time, if it is out of view. */
  reveal(start, end = start) {
    if (start < this.from || end > this.from + this.seconds) this.view(start - this.seconds / 5, this.seconds);
  }

  x(t) {
    return ((t - this.from) / this.seconds) * this.canvas.clientWidth;
  }

  time({ offsetX }) {
    return clamp(this.from + (offsetX / this.canvas.clientWidth) * this.seconds, this.recording.first, this.recording.last);
  }

  /** What the pointer would take hold of. Of spans that overlap, it is the selected one, or else the shortest. */
  target({ offsetX: x, offsetY: y }) {
    if (y < RULER) return { part: "ruler" };
    const near = this.editor.spans().filter(({ start, end }) => x > this.x(start) - GRIP / 2 && x < this.x(end) + GRIP / 2);
    const span = near.find((span) => span === this.editor.selected()) ?? near.sort((a, b) => a.end - a.start - (b.end - b.start))[0];
    if (!span) return { part: "lane" };
    const [left, right] = [this.x(span.start), this.x(span.end)];
    const grip = Math.min(GRIP, (right - left) / 3);
    // A span that fills the recording cannot move, so a drag across it marks a new one.
    const body = span.start <= this.recording.first && span.end >= this.recording.last ? "lane" : "body";
    return { span, part: x < left + grip ? "start" : x > right - grip ? "end" : body };
  }

  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.drag = { ...this.target(event), x: event.offsetX, t: this.time(event), to: null };
    if (this.drag.part !== "ruler") this.editor.select(this.drag.span ?? null);
    this.editor.seek(this.drag.t);
  }

  point(event) {
    const { drag } = this;
    if (!drag) {
      const cursors = { ruler: "col-resize", lane: "crosshair", body: "grab", start: "ew-resize", end: "ew-resize" };
      this.canvas.style.cursor = cursors[this.target(event).part];
      return;
    }
    const t = this.time(event);
    if (drag.part === "ruler") return this.editor.seek(t);
    if (!drag.to && Math.abs(event.offsetX - drag.x) < 4) return;
    const { start, end } = drag.span ?? {};
    const shift = clamp(t - drag.t, this.recording.first - start, this.recording.last - end);
    drag.to = {
      lane: { start: Math.min(drag.t, t), end: Math.max(drag.t, t) },
      body: { start: start + shift, end: end + shift },
      start: { start: Math.min(t, end - SHORTEST), end },
      end: { start, end: Math.max(t, start + SHORTEST) },
    }[drag.part];
    this.editor.seek(drag.part === "body" ? drag.to.start : t);
  }

  release() {
    const { part, span, to } = this.drag ?? {};
    this.drag = null;
    if (to && part === "lane") this.editor.mark(to);
    else if (to) this.editor.move(span, to);
  }

  wheel(event) {
    event.preventDefault();
    const across = event.shiftKey ? event.deltaX + event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) ? event.deltaX : 0;
    if (across) this.view(this.from + (across / this.canvas.clientWidth) * this.seconds, this.seconds);
    else this.zoom(Math.exp(clamp(event.deltaY, -200, 200) / 400), this.time(event));
  }

  /** Draws the playhead at `t`, the performer's `movement`, and a `draft` span if there is one. */
  draw(t, movement, draft, label) {
    const [main, small] = [prepare(this.canvas), prepare(this.minimap)];
    if (!this.recording) return;
    this.drawRuler(main);
    this.drawMovement(main, movement);
    const { drag } = this;
    const selected = this.editor.selected();
    this.editor.spans().forEach((span, place, all) => {
      const moved = drag?.span === span && drag.part !== "lane" && drag.to;
      this.drawSpan(main, moved ? { ...span, ...moved } : span, span === selected, moved ? undefined : all[place + 1]?.start);
    });
    const fresh = drag?.part === "lane" && drag.to ? drag.to : draft;
    if (fresh) this.drawSpan(main, { ...fresh, label }, true);
    const { pen, height, ink } = main;
    pen.fillStyle = ink;
    pen.beginPath();
    pen.rect(this.x(t) - 1, 0, 2, height);
    pen.roundRect(this.x(t) - 5, 0, 10, 12, [0, 0, 5, 5]);
    pen.fill();
    this.drawMinimap(small, t);
  }

  drawRuler({ pen, width, height, faint, rule }) {
    const least = (70 * this.seconds) / width;
    const tick = TICKS.find((seconds) => seconds >= least) ?? 3600 * Math.ceil(least / 3600);
    const { origin } = this.recording;
    for (let n = Math.ceil((this.from - origin) / tick); origin + n * tick <= this.from + this.seconds; n++) {
      const x = Math.round(this.x(origin + n * tick));
      pen.fillStyle = rule;
      pen.fillRect(x, 0, 1, height);
      pen.fillStyle = faint;
      pen.fillText(clock(n * tick, tick < 1 ? 1 : 0), x + 5, 16);
    }
    pen.fillStyle = rule;
    pen.fillRect(0, RULER, width, 1);
  }

  drawMovement({ pen, width, height, faint }, { step, speeds }) {
    const place = (x) => Math.floor((this.from + (x / width) * this.seconds - this.recording.first) / step);
    pen.beginPath();
    pen.moveTo(0, height);
    for (let x = 0; x <= width; x++) {
      const [first, last] = [place(x), Math.max(place(x + 1) - 1, place(x))];
      let sum = 0;
      for (let at = first; at <= last; at++) sum += speeds[at] ?? 0;
      pen.lineTo(x, height - 4 - (sum / (last - first + 1)) * (height - LANE - 10));
    }
    pen.lineTo(width, height);
    Object.assign(pen, { fillStyle: faint, globalAlpha: 0.38 });
    pen.fill();
    pen.globalAlpha = 1;
  }

  /** Its name stands above it, with all the room up to the `next` span. */
  drawSpan({ pen, width, height, ink, faint, colour }, { start, end, label, suggested }, selected, next = Infinity) {
    const [left, right] = [Math.max(this.x(start), -10), Math.min(this.x(end), width + 10)];
    if (right < 0 || left > width) return;
    const size = Math.max(right - left, 2);
    pen.save();
    pen.beginPath();
    pen.roundRect(left, LANE, size, height - LANE - 3, Math.min(5, size / 2));
    pen.fillStyle = colour(label, suggested ? 0.1 : size < 8 ? 0.6 : 0.32);
    pen.fill();
    pen.setLineDash(suggested ? [5, 4] : []);
    Object.assign(pen, { strokeStyle: selected ? ink : colour(label, 1), lineWidth: selected ? 2 : 1 });
    if (selected || size >= 4) pen.stroke();
    pen.restore();
    const room = Math.min(this.x(next), width + 10) - Math.max(left, 0) - 6;
    if (room < 24) return;
    const letters = [...`${label ?? ""}${suggested ? "?" : ""}`];
    const fitting = Math.floor((letters.length * room) / pen.measureText(letters.join("")).width);
    pen.fillStyle = suggested && !selected ? faint : ink;
    pen.fillText(fitting < letters.length ? `${letters.slice(0, Math.max(fitting - 2, 1)).join("")}…` : letters.join(""), Math.max(left, 2), LANE - 6);
  }

  drawMinimap({ pen, width, height, ink, faint, colour }, t) {
    const x = (time) => ((time - this.recording.first) / this.length) * width;
    for (const { start, end, label, suggested } of this.editor.spans()) {
      pen.fillStyle = colour(label, suggested ? 0.6 : 1);
      pen.fillRect(x(start), suggested ? 10 : 5, Math.max(x(end) - x(start), 1.5), suggested ? 4 : height - 10);
    }
    pen.beginPath();
    pen.roundRect(x(this.from) + 1, 1, Math.max((this.seconds / this.length) * width - 2, 3), height - 2, 6);
    Object.assign(pen, { strokeStyle: faint, lineWidth: 1.5, fillStyle: ink });
    pen.stroke();
    pen.fillRect(x(t) - 0.5, 0, 1, height);
  }
}
