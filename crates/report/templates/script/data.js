// The charts' data, which src/draw/live.rs writes with every label already spelled. Names only ever become text nodes.

/** @typedef {[number, string][]} Ticks */
/** @typedef {{low: number, high: number, log: boolean, ticks: Ticks}} Ruler */
/** @typedef {{key: number?, name: string, colour: string?, values: string[]}} Reading */
/**
 * @typedef {object} Series
 * @property {number?} key
 * @property {"line" | "dashed" | "steps" | "area" | "stackedArea" | "stackedBars" | "points"} style
 * @property {string} colour
 * @property {number[]} xs From 0 at the left of the whole axis to 1 at its right.
 * @property {(number | null)[]} ys
 * @property {([number, number] | null)[]} intervals
 * @property {string[]} markers The colour of each point's dot, or "cross".
 */
/**
 * @typedef {object} Plot
 * @property {Series[]} series
 * @property {{key: number?, at: number}[]} rules
 * @property {Ruler[]} rulers From the longest to the shortest.
 * @property {{low: number, high: number, names: string[], ticks: Ticks[]}?} time
 */
/** @typedef {{columns: string[], rows: string[], readings: Reading[], plot: Plot?}} Panel */
/** @typedef {{left: number, right: number, top: number, bottom: number, start: number, end: number}} Frame */
/** @typedef {{from: number, to: number, label: string, top: number}} Mark */
/** @typedef {{xs: number[], ys: number[], frame: Frame?, marks: Mark[]}} Layout */
/** @typedef {{panel: Panel, layout: Layout, svg: SVGSVGElement, hidden: Set<number?>, layer: Element?, redrawn?: Element}} View */
/** @typedef {{view: View, column: number, row: number}} Cursor */

/** @type {(selector: string) => HTMLElement} */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const [tip, zoomBar] = [find("#tip"), find("#zoom")];
/** @type {unknown[]} */
const shared = JSON.parse(find("#shared").textContent ?? "");
/** @type {{figures: {panels: Panel[], layouts: Layout[][]}[], paints: Record<string, string>}} */
const { figures, paints } = JSON.parse(find("#charts").textContent ?? "", (_, value) =>
  value?.shared === undefined ? value : shared[value.shared],
);

/** @type {View[]} */
const views = [];

/** @type {(tag: string, attributes: Record<string, string | number>, text?: string) => SVGElement} */
function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return element;
}
