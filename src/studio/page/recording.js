// A recording in memory, from which any instant can be drawn at once.

import { request } from "./store.js";

/** Seconds for which a pose stands in for missing frames. */
const HOLD = 0.5;
/** Seconds over which movement is measured, so that jitter counts for little. */
const STRIDE = 0.2;

/** How many of the rising `times` are at most `t`. */
export function countUpTo(times, t) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= t) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Recording {
  /** Fetches a recording, or the part of it from `start` to `end`. */
  static async open(name, part = {}) {
    const response = await request(`recording?${new URLSearchParams({ name, ...part })}`);
    return new Recording(name, await response.arrayBuffer());
  }

  /** The bytes are laid out as src/studio/recordings.rs says. */
  constructor(name, bytes) {
    const length = Number(new DataView(bytes).getBigUint64(0, true));
    const { tracks, ...header } = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 8, length)));
    Object.assign(this, header, { name, width: 2 * header.picture.joints.length });
    let at = 8 + length;
    this.tracks = tracks.map(({ frames, ...track }) => {
      const times = new Float64Array(bytes, at, frames);
      const points = new Float32Array(bytes, at + times.byteLength, frames * this.width);
      at += times.byteLength + points.byteLength;
      return { ...track, id: track.id ?? "", times, points };
    });
  }

  /** The tracks of the person with this id, or without one those that training would choose. */
  performer(id) {
    const named = id && this.tracks.find((track) => track.id === id);
    return this.tracks.filter((track) => (named ? track.person === named.person : track.performs));
  }

  /** The id that the person with this one bears in a span, as a tracker may give them several in turn. */
  idWithin(id, { start, end }) {
    const frames = ({ times }) => countUpTo(times, end ?? this.last) - countUpTo(times, start ?? this.first);
    const named = id ? this.performer(id).filter((track) => track.id && frames(track)) : [];
    return named.sort((a, b) => frames(b) - frames(a))[0]?.id ?? id;
  }

  /** The tracks in view at `t`, each with the number of its frame. */
  present(t) {
    const frames = this.tracks.map((track) => [track, countUpTo(track.times, t + 1e-6) - 1]);
    return frames.filter(([track, frame]) => frame >= 0 && t - track.times[frame] < HOLD);
  }

  /** The instant `t` as a stage draws it, with the performer in the colour of `active`. */
  scene(t, id, active) {
    const [present, performer] = [this.present(t), this.performer(id)];
    const bodies = present.map(([{ points }, frame]) =>
      this.picture.joints.map((_, joint) => {
        const at = frame * this.width + 2 * joint;
        return Number.isNaN(points[at]) ? null : [points[at], points[at + 1]];
      }),
    );
    const people = present.flatMap(([track], body) => (performer.includes(track) ? [{ id: track.id, body, active }] : []));
    return { name: this.name, picture: { ...this.picture, bodies }, people };
  }

  /** The time of the nearest frame after `t`, or with a negative `direction` before it. */
  step(t, direction) {
    const near = this.tracks.map(({ times }) => (direction > 0 ? times[countUpTo(times, t + 1e-6)] : times[countUpTo(times, t - 1e-6) - 1]));
    return near.reduce((best, time) => (direction * time < direction * best ? time : best), direction > 0 ? this.last : this.first);
  }

  /** How fast the performer moves in each `step` of seconds, from 0 to 1. */
  movement(id) {
    const step = Math.max(0.05, (this.last - this.first) / 400_000);
    const speeds = new Float32Array(Math.floor((this.last - this.first) / step) + 1);
    for (const { times, points } of this.performer(id)) {
      for (let frame = 1, from = 0; frame < times.length; frame++) {
        while (from + 1 < frame && times[frame] - times[from + 1] >= STRIDE) from++;
        if (times[frame] - times[frame - 1] > HOLD) continue;
        let travel = 0;
        for (let at = 0; at < this.width; at++) travel += Math.abs(points[frame * this.width + at] - points[from * this.width + at]) || 0;
        const [left, right] = [frame - 1, frame].map((place) => Math.floor((times[place] - this.first) / step));
        speeds.fill(travel / (times[frame] - times[from]), left, right + 1);
      }
    }
    // Scaled by a high quantile, so that a tracker's glitches do not flatten the rest.
    const moving = speeds.filter(Boolean).sort();
    const top = moving[Math.floor(0.98 * moving.length)] ?? 1;
    return { step, speeds: speeds.map((speed) => Math.min(speed / top, 1)) };
  }
}
