// Asks the daemon how it stands, and keeps what the user has chosen to look at.

import { $, choices, hue, list, write, writeName } from "./dom.js";
import { drawDaemon, drawFigures, drawScores, drawVerdict, drawWarnings, troubled, verdictOf } from "./panels.js";
import { Stage } from "./stage.js";
import { drawEvents, drawTimeline, remember } from "./timeline.js";

/** Milliseconds between requests, and until one is given up. */
const SCENE_EVERY = 33, OVERVIEW_EVERY = 250, RETRY_EVERY = 1000, PATIENCE = 3000;
const TILES = 8;
const KINDS = [["All", () => true], ["Active", (stream) => stream.active.length], ["Trouble", (stream) => stream.troubled]];
const byName = new Intl.Collator("en", { numeric: true }).compare;

const stage = new Stage($("stage").querySelector("canvas"), true);
const chosen = { stream: null, person: null, kind: "All", page: 0 };
let overview = null, events = [], scenes = new Map(), tiles = [];
/** When the daemon started, on this device's clock; when it last answered; and whether it has since failed to. */
let epoch = 0, heard = 0, gone = false;
/** Whether the pointer is over the tiles. */
let pointing = false;

const pinned = () => new URLSearchParams(location.hash.slice(1)).get("stream");
/** What keeps everything on the page from being current. */
const outage = () => (gone ? { severity: "fault", title: "The daemon is gone", detail: lastHeard() } : overview?.stuck);
const lastHeard = () => `${heard ? `No answer since ${new Date(heard).toTimeString().slice(0, 8)}` : "No answer"}. This page keeps trying.`;

async function get(path, query) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(PATIENCE) });
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

async function askOverview() {
  let news = await get("overview", { after: events.at(-1)?.seq ?? 0 });
  if (overview && news.run !== overview.run) {
    news = await get("overview", {});
    events = [];
  }
  const started = Date.now() - 1000 * news.uptime;
  // Left alone unless it is plainly off, so that times on the page do not jitter.
  if (Math.abs(started - epoch) > 500) epoch = started;
  overview = news;
  events = remember(events, news);
  chooseStreams();
}

async function askScenes(names) {
  const news = names.length ? await get("scenes", [...new Set(names)].map((name) => ["stream", name])) : [];
  const kept = [...scenes].filter(([name]) => !names.includes(name) && tiles.includes(name));
  scenes = new Map([...kept, ...news.map((scene) => [scene.name, scene])]);
}

/** Settles which stream is on the stage, and which have tiles. Unless `asked`, none moves from under the user's hand. */
function chooseStreams(asked) {
  const streams = overview?.streams ?? [];
  const own = streams.find((stream) => stream.name === chosen.stream);
  const heard = streams.find((stream) => stream.awake);
  chosen.stream = pinned() ?? (own?.awake ? own : (heard ?? own ?? streams[0]))?.name ?? chosen.stream;

  const words = $("filter").value.trim().toLowerCase();
  const matches = (stream) => [stream.name, ...stream.active].some((text) => text.toLowerCase().includes(words));
  const found = streams.filter(matches).filter(new Map(KINDS).get(chosen.kind)).map((stream) => stream.name);
  found.sort(byName);
  chosen.page = Math.max(Math.min(chosen.page, Math.ceil(found.length / TILES) - 1), 0);
  const first = chosen.page * TILES;
  $("streams").hidden = streams.every((stream) => stream.name === chosen.stream);
  const page = $("streams").hidden ? [] : found.slice(first, first + TILES);
  const held = !asked && (pointing || $("tiles").querySelector(":focus-visible"));
  tiles = held ? [...new Set([...tiles, ...page])].slice(0, TILES) : page;

  write($("place"), found.length ? `${first + 1}–${first + page.length} of ${found.length}` : "None");
  $("back").disabled = first === 0;
  $("forward").disabled = first + TILES >= found.length;
  const kinds = KINDS.map(([kind, test]) => [kind, `${kind} ${streams.filter(test).length}`]);
  choices($("kinds"), kinds, chosen.kind, (kind) => choose({ kind, page: 0 }));
}

function choose(change) {
  Object.assign(chosen, change);
  chooseStreams(true);
  drawTiles();
}

/** Why there is no scene: an input may know. */
function absence() {
  // A stream that was chosen a moment ago has its scene on the way.
  if (overview.streams.some((stream) => stream.name === chosen.stream)) return { title: "", detail: "" };
  const troubles = overview.streams.length ? [] : overview.inputs.flatMap((input) => input.trouble ?? []);
  return troubles.find((trouble) => trouble.severity === "fault") ?? troubles[0] ?? overview.absent;
}

function drawStage() {
  const scene = scenes.get(chosen.stream);
  const current = outage() ? null : scene;
  const people = current?.people ?? [];
  const held = people.find(({ id }) => id === chosen.person);
  const person = held ?? people.find(({ active }) => active) ?? people.find(({ hidden }) => hidden.length) ?? people[0];
  const verdict = current ? verdictOf(current, person) : troubled(outage() ?? absence());
  const picture = scene?.picture;

  stage.draw(scene, hue, !current);
  $("stage").classList.toggle("empty", !picture?.bodies.length);
  writeName($("name"), chosen.stream ?? "");
  write($("layout"), picture ? `${picture.layout} · ${picture.dims.toUpperCase()}` : "");
  drawVerdict($("stage"), $("label"), verdict, hue);
  write($("reason"), verdict.detail);
  drawWarnings(outage() ? [] : [overview.model.trouble ?? [], current?.troubles ?? []].flat(), verdict);

  $("people").hidden = people.length < 2;
  const options = [[null, "Whoever signals"], ...people.map(({ id }) => [id, `Person ${id}`])];
  choices($("people"), options, held?.id ?? null, (id) => (chosen.person = id === held?.id ? null : id));
  drawScores(overview?.model.labels ?? [], current, person, hue);
  return current;
}

function drawTiles() {
  const fill = (tile, name) => {
    const [canvas, caption, label] = tile.children;
    const scene = scenes.get(name);
    (tile.stage ??= new Stage(canvas, false)).draw(scene, hue, outage());
    writeName(caption, name);
    drawVerdict(tile, label, scene && !outage() ? verdictOf(scene) : { tone: "calm", title: "" }, hue);
    tile.setAttribute("aria-label", `${name}: ${label.textContent}`);
    tile.setAttribute("aria-pressed", name === chosen.stream);
    tile.onclick = () => (location.hash = new URLSearchParams({ stream: name }));
  };
  list($("tiles"), "tile", tiles, fill, (name) => name);
}

/** All that changes more slowly than the skeletons. */
function drawRest(current) {
  const trouble = outage();
  document.body.dataset.link = gone ? "gone" : trouble ? "stuck" : "live";
  write($("link"), gone ? "Offline" : trouble ? "Stuck" : "Live");
  $("banner").hidden = !trouble;
  write($("banner").firstChild, trouble ? `${trouble.title}.` : "");
  write($("banner").lastChild, trouble?.detail ?? "");
  drawFigures(current);
  if (!overview) return;
  const own = events.filter((event) => event.stream === chosen.stream);
  drawTimeline(own, current?.people ?? [], overview.uptime, hue);
  drawEvents(events, epoch, hue);
  drawDaemon(overview);
}

// One request at a time. Browsers give a hidden page no animation frames, so it asks for nothing.
async function poll() {
  for (let turn = 0, overviewDue = 0, failures = 0; ; turn++) {
    const begun = await new Promise(requestAnimationFrame);
    const whole = begun >= overviewDue || failures > 0;
    const withTiles = whole || turn % 3 === 0;
    try {
      if (whole) await askOverview();
      await askScenes([...(chosen.stream === null ? [] : [chosen.stream]), ...(withTiles ? tiles : [])]);
      if (whole) [heard, overviewDue] = [Date.now(), begun + OVERVIEW_EVERY];
      [gone, failures] = [false, 0];
    } catch (error) {
      // A connection that the daemon has closed to make room is worth a second try.
      gone = ++failures > 1 || error.name === "TimeoutError";
    }
    if (gone || !failures) {
      const current = drawStage();
      if (withTiles || gone) drawTiles();
      if (whole || gone) drawRest(current);
    }
    const pause = gone ? RETRY_EVERY : scenes.size ? SCENE_EVERY : OVERVIEW_EVERY;
    // Waiting for the next animation frame makes up the last few milliseconds.
    await new Promise((wake) => setTimeout(wake, begun + pause - 8 - performance.now()));
  }
}

$("filter").oninput = () => choose({ page: 0 });
$("back").onclick = () => choose({ page: chosen.page - 1 });
$("forward").onclick = () => choose({ page: chosen.page + 1 });
$("tiles").onpointerenter = () => (pointing = true);
$("tiles").onpointerleave = () => (pointing = false);
onhashchange = () => {
  chosen.person = null;
  chooseStreams();
  drawTiles();
};
poll();
