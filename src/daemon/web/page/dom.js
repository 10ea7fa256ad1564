// Small helpers. Text reaches the page through `write` and `writeName` alone, and so is never read as markup.

export const $ = (id) => document.getElementById(id);

/** Sets an element's text. Unchanged text is left alone, so that it can be selected. */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** How many characters of a name's end are always shown. Names and ids often differ only there. */
const TAIL = 8;

/** Sets a name that, where there is no room for it, loses its middle and not its end. */
export function writeName(element, text) {
  if (element.textContent === text && element.children.length) return;
  const letters = Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
  // Scripts that join their letters or run from right to left cannot be cut in two.
  const cut = letters.length > 1.5 * TAIL && !/[\u0590-\u08ff]/.test(text) ? letters.length - TAIL : letters.length;
  const part = (some) => Object.assign(document.createElement("span"), { textContent: some.join("") });
  element.replaceChildren(part(letters.slice(0, cut)), part(letters.slice(cut)));
  element.classList.add("two-part");
  element.title = text;
}

/**
 * Gives `parent` one copy of a template for each item, reusing those that it has. With `keyOf`, an item keeps
 * its own element, and so the focus, while others come and go.
 */
export function list(parent, template, items, fill, keyOf = (item, place) => place) {
  const keys = items.map(keyOf), wanted = new Set(keys), kept = new Map();
  for (const child of [...parent.children]) {
    if (wanted.has(child.key) && !kept.has(child.key)) kept.set(child.key, child);
    else child.remove();
  }
  items.forEach((item, place) => {
    const child = kept.get(keys[place]) ?? $(template).content.firstElementChild.cloneNode(true);
    kept.delete((child.key = keys[place]));
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null);
    fill(child, item, place);
  });
}

/** A row of buttons, from `[value, text]` pairs, of which at most one is pressed. */
export function choices(parent, options, chosen, choose) {
  const fill = (button, [value, text]) => {
    writeName(button, text);
    button.setAttribute("aria-label", text);
    button.setAttribute("aria-pressed", value === chosen);
    button.onclick = () => choose(value);
  };
  list(parent, "choice", options, fill, ([value]) => value);
}

/** A label's hue. It comes from the name alone (FNV-1a), so it is the same in every model and on every page. */
export function hue(label) {
  const mix = (hash, letter) => Math.imul(hash ^ letter.codePointAt(0), 16777619);
  // The golden angle sends names that differ in their last letter far apart.
  return Math.round(137.508 * (([...(label ?? "")].reduce(mix, 2166136261) >>> 0) % 4093)) % 360;
}

/** A text of at most `room` characters, without its middle. */
export function shorten(text, room) {
  const letters = [...text], head = Math.floor((room - 1) / 3);
  return letters.length > room ? [...letters.slice(0, head), "…", ...letters.slice(head + 1 - room)].join("") : text;
}

/** An id in little room. */
export const shortId = (id) => shorten(id, 10);

export const percent = (share) => `${(100 * share).toFixed(2)}%`;

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export function duration(seconds) {
  const units = [[86400, "days"], [3600, "hours"], [60, "min"]];
  const [size, name] = units.find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${name}`;
}
