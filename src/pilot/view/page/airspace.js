// The drone, its box and its floor, in perspective from behind the operator. Places are [right, away, up] in metres.

import { clear } from "./stage.js";

/** Milliseconds of the drone's trail. */
const TRAIL = 6000;
/** Radians by which the eye looks down, and from the side. */
const PITCH = 0.3, YAW = -0.2;
const [GREEN, AMBER, PALE] = ["162 72% 57%", "37 100% 67%", "215 45% 84%"];
const CORNERS = [[-1, -1], [1, -1], [1, 1], [-1, 1]];

const add = (a, b, times = 1) => a.map((value, axis) => value + b[axis] * times);

export class Airspace {
  constructor(canvas) {
    Object.assign(this, { canvas, pen: canvas.getContext("2d"), trail: [] });
  }

  draw({ position, centre, reach, floor, height, step, operator, hindered, faces }) {
    const now = performance.now();
    const top = centre[2] + reach[2];
    const bottom = Math.min(Math.max(centre[2] - reach[2], floor), top);
    // The ground is left out if it is so far below that the box would shrink to nothing.
    const ground = height !== null && bottom - (position[2] - height) < 2 * reach[2] ? position[2] - height : null;
    const base = ground ?? bottom;
    this.aim([centre[0], centre[1], (top + base) / 2], reach[0], (top - base) / 2, now);

    const square = (z, grow = 1) => CORNERS.map(([x, y]) => [centre[0] + x * reach[0] * grow, centre[1] + y * reach[1] * grow, z]);
    if (ground !== null) this.drawGround(ground, reach[0] * 1.5);
    const tone = operator === null ? PALE : GREEN;
    this.polygon(square(bottom), bottom === floor ? AMBER : tone, 0.07, 0.45);
    this.polygon(square(top), tone, 0, 0.3);
    square(bottom).forEach((corner, place) => this.line([corner, square(top)[place]], tone, 0.3));
    if (bottom === floor) this.text("floor", square(bottom)[1], AMBER);
    this.text(`box, ${2 * reach[0]} m wide`, square(top)[1], tone);

    this.trail = [...this.trail.filter((old) => now - old.now < TRAIL), { now, position }];
    this.trail.slice(1).forEach((next, before) => {
      this.line([this.trail[before].position, next.position], tone, 0.5 * (1 - (now - next.now) / TRAIL), 2);
    });
    const size = Math.max(0.24, reach[0] / 12);
    const foot = [position[0], position[1], Math.min(base, position[2])];
    this.disc(foot, size * 1.3, PALE, 0.12, 0);
    this.line([foot, position], PALE, 0.25);
    this.drawDrone(position, size, faces === "away" ? 1 : -1, step ? GREEN : hindered && operator !== null ? AMBER : PALE);
    if (step) this.drawStep(position, step, size);
  }

  /** Clears the canvas, and eases the view towards a box of these half sizes. */
  aim(middle, wide, tall, now) {
    const { pen } = this;
    const [width, height] = clear(this);
    pen.lineJoin = "round";

    const wanted = [...middle, Math.max(Math.min(width / (3.3 * wide), (height - 130) / (2.3 * tall + 0.8 * wide)), 1)];
    this.view = this.view ? add(this.view, add(wanted, this.view, -1), 1 - Math.exp((this.drawn - now) / 300)) : wanted;
    this.drawn = now;
    const distance = 6 * Math.max(wide, tall);
    this.project = (point) => {
      const [x, y, z] = add(point, this.view, -1);
      const [across, ahead] = [x * Math.cos(YAW) - y * Math.sin(YAW), x * Math.sin(YAW) + y * Math.cos(YAW)];
      const [depth, up] = [ahead * Math.cos(PITCH) - z * Math.sin(PITCH), ahead * Math.sin(PITCH) + z * Math.cos(PITCH)];
      const scale = (this.view[3] * distance) / Math.max(distance + depth, distance / 10);
      return [width / 2 + across * scale, height / 2 - 26 - up * scale];
    };
  }

  drawGround(z, reach) {
    const cell = 10 ** Math.max(Math.floor(Math.log10(reach / 2)), 0);
    const [x, y] = this.view.map((metres) => Math.round(metres / cell) * cell);
    const half = Math.ceil(reach / cell) * cell;
    for (let offset = -half; offset <= half; offset += cell) {
      this.line([[x + offset, y - half, z], [x + offset, y + half, z]], PALE, 0.09);
      this.line([[x - half, y + offset, z], [x + half, y + offset, z]], PALE, 0.09);
    }
  }

  /** `nose` is 1 if it points away from the operator, and -1 if at them. */
  drawDrone(position, size, nose, tone) {
    for (const [x, y] of CORNERS) {
      const motor = add(position, [x, y, 0.15], size);
      this.line([position, motor], tone, 0.95, 4);
      this.disc(add(motor, [0, 0, 0.15], size), size * 0.72, tone, 0.2, 0.85);
      this.line([add(position, [x, y, 0], size * 0.4), add(position, [x * 0.55, y * 0.55, -0.5], size)], tone, 0.6, 2);
    }
    this.disc(position, size * 0.5, tone, 1, 1);
    this.disc(add(position, [0, nose * 0.6, 0], size), size * 0.2, "5 100% 70%", 1, 1);
  }

  /** An arrow as long as the step, from beside the drone. */
  drawStep(position, step, size) {
    const from = add(position, step, ((step[2] ? 1 : 2.1) * size) / Math.hypot(...step));
    const [[x0, y0], [x1, y1]] = [from, add(from, step)].map(this.project);
    const angle = Math.atan2(y1 - y0, x1 - x0);
    this.line([from, add(from, step)], GREEN, 1, 3);
    this.pen.beginPath();
    for (const turn of [0, 2.3, -2.3]) this.pen.lineTo(x1 + 9 * Math.cos(angle + turn), y1 + 9 * Math.sin(angle + turn));
    this.pen.fillStyle = `hsl(${GREEN})`;
    this.pen.fill();
  }

  line(points, tone, alpha, width = 1) {
    this.pen.beginPath();
    for (const point of points) this.pen.lineTo(...this.project(point));
    Object.assign(this.pen, { strokeStyle: `hsl(${tone} / ${alpha})`, lineWidth: width }).stroke();
  }

  polygon(points, tone, fill, edge) {
    this.line([...points, points[0]], tone, edge, 1.25);
    Object.assign(this.pen, { fillStyle: `hsl(${tone} / ${fill})` }).fill();
  }

  disc(middle, radius, tone, fill, edge) {
    const rim = Array.from({ length: 24 }, (_, place) => (place * Math.PI) / 12);
    this.polygon(rim.map((angle) => add(middle, [Math.cos(angle), Math.sin(angle), 0], radius)), tone, fill, edge);
  }

  text(words, point, tone) {
    const [x, y] = this.project(point);
    const font = `12px ${getComputedStyle(this.canvas).fontFamily}`;
    Object.assign(this.pen, { font, textAlign: "right", fillStyle: `hsl(${tone} / 0.8)` }).fillText(words, x - 6, y + 16);
  }
}
