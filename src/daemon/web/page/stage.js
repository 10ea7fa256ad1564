// Skeletons on a canvas. Frames do not say how large the picture is, so the view follows the bodies.

import { shorten, shortId } from "./dom.js";

/** Milliseconds for which the view keeps room for a place where somebody was. */
const MEMORY = 8000;
/** Milliseconds of a wrist's trail. */
const TRAIL = 700;
const WRISTS = [["left_wrist", "L"], ["right_wrist", "R"]];

const distance = (a, b) => (a && b ? Math.hypot(a[0] - b[0], a[1] - b[1]) : 0);
const mix = (a, b, share) => a.map((value, axis) => value + (b[axis] - value) * share);
const mean = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
const boxOf = ([x, y], reach = 0) => [x - reach, y - reach, x + reach, y + reach];
const combine = (low, high) => (boxes) => boxes.reduce((a, b) => a.map((edge, i) => (i < 2 ? low : high)(edge, b[i])));
const union = combine(Math.min, Math.max);
const overlap = combine(Math.max, Math.min);

/** One body, with joints found by name. Its `size` is about the length of its trunk. */
function bodyOf(picture, points) {
  const joint = (name) => points[picture.joints.indexOf(name)];
  const seen = points.filter(Boolean);
  if (!seen.length) return null;
  const box = union(seen.map((point) => boxOf(point)));
  const trunk = Math.max(distance(joint("neck"), joint("pelvis")), 1.3 * distance(joint("left_shoulder"), joint("right_shoulder")));
  const size = trunk || Math.max(box[2] - box[0], box[3] - box[1]) / 3;
  const face = picture.face.map((place) => points[place]).filter(Boolean);
  const head = joint("head") ?? (face.length ? mean(face) : null);
  // Room for raised arms is kept from the start, so that the view does not move with every gesture.
  const room = union([box, boxOf(joint("neck") ?? seen[0], trunk * 1.25)]);
  return { points, joint, size, head, room, top: head ?? [(box[0] + box[2]) / 2, box[3]] };
}

/** Clears a canvas, fits its pixels to the screen, and gives its size in the units of the pen. */
export function clear({ canvas, pen }) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return [width, height];
}

export class Stage {
  /** A `detailed` stage also has ids, trails and the letters L and R. */
  constructor(canvas, detailed) {
    Object.assign(this, { canvas, detailed, pen: canvas.getContext("2d") });
  }

  /** Draws a scene, or nothing. `hueOf` gives a label's hue, and a `stale` scene is drawn in grey. */
  draw(scene, hueOf, stale) {
    const { pen } = this;
    const [width, height] = clear(this);
    const picture = scene?.picture;
    if (!picture) return;
    const subject = `${picture.layout}/${scene.name}`;
    if (subject !== this.subject) Object.assign(this, { subject, view: null, rooms: [], trails: [] });

    const bodies = picture.bodies.map((points) => bodyOf(picture, points));
    if (!bodies.some(Boolean)) return;
    const now = performance.now();
    this.follow(union(bodies.filter(Boolean).map((body) => body.room)), now);
    this.fit(width, height);
    this.trails = this.trails.filter((step) => now - step.now < TRAIL);
    pen.lineCap = pen.lineJoin = "round";
    bodies.forEach((body, place) => {
      if (!body) return;
      const person = stale ? null : scene.people.find((person) => person.body === place);
      const tone = person?.active ? `${hueOf(person.active)} 80% 72%` : person ? "215 45% 84%" : "215 12% 45%";
      const paint = (alpha = 1) => (pen.fillStyle = pen.strokeStyle = `hsl(${tone} / ${alpha})`);
      if (person && this.detailed) this.drawTrails(body, person.id, paint, now);
      this.drawBody(picture, body, paint);
      if (person && this.detailed) this.drawTags(body, person, paint, scene.people.length > 1);
    });
  }

  /** Eases the view towards all the room that was lately needed, but not for a joint that jumps out and back. */
  follow(room, now) {
    this.rooms = this.rooms.filter((old) => now - old.now < MEMORY);
    this.rooms.push({ now, room, kept: overlap([room, ...this.rooms.slice(-3).map((old) => old.room)]) });
    const wanted = union(this.rooms.map((old) => old.kept));
    this.view = this.view ? mix(this.view, wanted, 1 - Math.exp((this.drawn - now) / 200)) : wanted;
    this.drawn = now;
  }

  fit(width, height) {
    const [left, bottom, right, top] = this.view;
    const [side, above, below] = this.detailed ? [24, 22, 72] : [8, 18, 26];
    const scale = Math.min((width - 2 * side) / (right - left), (height - above - below) / (top - bottom));
    this.scale = Number.isFinite(scale) ? Math.max(scale, 0) : 1;
    const middle = (above + height - below) / 2;
    this.place = ([x, y]) => [width / 2 + (x - (left + right) / 2) * this.scale, middle - (y - (top + bottom) / 2) * this.scale];
  }

  path(points) {
    this.pen.beginPath();
    for (const point of points) this.pen.lineTo(...this.place(point));
  }

  circle(point, radius) {
    this.pen.beginPath();
    this.pen.arc(...this.place(point), radius, 0, 2 * Math.PI);
  }

  drawBody(picture, { points, joint, size, head }, paint) {
    const { pen } = this;
    const thickness = Math.min(Math.max(size * this.scale * 0.05, 1.5), 7);
    const torso = ["left_shoulder", "right_shoulder", "right_hip", "left_hip"].map(joint);
    if (torso.every(Boolean)) {
      paint(0.12);
      this.path(torso);
      pen.fill();
    }
    pen.lineWidth = thickness;
    paint(0.8);
    pen.beginPath();
    for (const [from, to] of picture.bones.map((bone) => bone.map((place) => points[place]))) {
      if (!from || !to) continue;
      pen.moveTo(...this.place(from));
      pen.lineTo(...this.place(to));
    }
    const [neck, radius] = [joint("neck"), size * 0.19];
    if (head && distance(head, neck) > radius) {
      pen.moveTo(...this.place(neck));
      pen.lineTo(...this.place(mix(head, neck, radius / distance(head, neck))));
    }
    pen.stroke();
    if (head) {
      this.circle(head, radius * this.scale);
      pen.stroke();
      paint(0.12);
      pen.fill();
    }
    paint();
    points.forEach((point, place) => {
      if (!point || picture.face.includes(place)) return;
      this.circle(point, thickness * 0.9);
      pen.fill();
    });
  }

  drawTrails(body, id, paint, now) {
    const wrists = WRISTS.map(([name]) => body.joint(name));
    this.trails.push({ id, now, wrists });
    const steps = this.trails.filter((step) => step.id === id);
    this.pen.lineCap = "butt";
    steps.slice(1).forEach((step, before) => {
      const fresh = 1 - (now - step.now) / TRAIL;
      paint(0.45 * fresh);
      this.pen.lineWidth = 1 + 4 * fresh;
      for (const ends of step.wrists.map((wrist, side) => [steps[before].wrists[side], wrist])) {
        if (!ends.every(Boolean)) continue;
        this.path(ends);
        this.pen.stroke();
      }
    });
    this.pen.lineCap = "round";
  }

  drawTags(body, person, paint, withLabel) {
    const { pen } = this;
    const font = (size) => (pen.font = `600 ${size}px ${getComputedStyle(this.canvas).fontFamily}`);
    const badge = (text, [x, y], height) => {
      const width = Math.max(pen.measureText(text).width + height - 8, height);
      paint();
      pen.beginPath();
      pen.roundRect(x - width / 2, y - height / 2, width, height, height / 2);
      pen.fill();
      pen.fillStyle = "#0c121c";
      pen.fillText(text, x, y + 0.5);
    };
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    font(10);
    for (const [name, letter] of body.size * this.scale > 50 ? WRISTS : []) {
      if (body.joint(name)) badge(letter, this.place(body.joint(name)), 16);
    }
    font(12);
    const [x, y] = this.place(body.top);
    const above = Math.max(y - body.size * this.scale * 0.19 - 20, 34);
    badge(shortId(person.id), [x, above], 20);
    const label = withLabel && person.active;
    if (label) badge(shorten(label, 22), [x, above - 23], 20);
  }
}
