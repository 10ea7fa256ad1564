// Small helpers. Text reaches the page through `write` alone, and so is never read as markup.

export const $ = (id) => document.getElementById(id);

/** Sets an element's text. Unchanged text is left alone, so that it can be selected. */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Gives `parent` one copy of a template for each item, reusing those that it has. */
export function list(parent, template, items, fill) {
  while (parent.children.length > items.length) parent.lastElementChild.remove();
  while (parent.children.length < items.length) parent.append($(template).content.cloneNode(true));
  items.forEach((item, place) => fill(parent.children[place], item, place));
}

/** A row of buttons, from `[value, text]` pairs, of which one is pressed. */
export function choices(parent, options, chosen, choose) {
  list(parent, "choice", options, (button, [value, text]) => {
    write(button, text);
    button.setAttribute("aria-pressed", value === chosen);
    button.onclick = () => choose(value);
  });
}

/** A label's hue. The golden angle keeps neighbours apart, however many there are. */
export const hue = (labels, label) => Math.round(160 + 137.5 * labels.indexOf(label)) % 360;

/** An id in little room. A Kinect's ids differ only at the end. */
export const shortId = (id) => (id.length > 8 ? `…${id.slice(-6)}` : id);

export const percent = (share) => `${(100 * share).toFixed(2)}%`;

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export function duration(seconds) {
  const units = [[86400, "days"], [3600, "hours"], [60, "min"]];
  const [size, name] = units.find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${name}`;
}
