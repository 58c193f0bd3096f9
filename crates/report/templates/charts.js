// Values under the pointer or the keyboard's cursor, zooming, and hiding series. src/draw/live.rs writes the data,
// with every label already spelled. Names only ever become text nodes.

/** @typedef {[number, string][]} Ticks */
/** @typedef {{low: number, high: number, log: boolean, ticks: Ticks}} Ruler */
/** @typedef {{key: number?, name: string, colour: string?, values: string[]}} Reading */
/**
 * @typedef {object} Series
 * @property {number?} key
 * @property {"line" | "dashed" | "steps" | "area" | "stackedArea" | "stackedBars" | "points"} style
 * @property {string} colour
 * @property {number[]} xs From 0 at the left of the whole axis to 1 at its right.
 * @property {(number?)[]} ys
 * @property {([number, number]?)[]} intervals
 * @property {(string?)[]} markers The colour of each point's dot, or "cross".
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
/** @typedef {{panel: Panel, layout: Layout, svg: SVGSVGElement, hidden: Set<number?>, layer: Element?}} View */
/** @typedef {{view: View, column: number, row: number}} Cursor */

const FEWEST_COLUMNS = 4;
/** In pixels. A shorter drag is a click. */
const LEAST_DRAG = 12;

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
/** @type {[number, number]?} The period that is shown, in seconds. */
let period = null;
/** @type {Cursor?} */
let cursor = null;

/** @type {(tag: string, attributes: Record<string, string | number>, text?: string) => SVGElement} */
function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return element;
}

const pointed = shape("rect", { class: "pointed" });

// Zooming

/** @type {(view: View) => [number, number]} The part of its axis that a panel shows, from 0 to 1. */
function shownPart({ panel }) {
  const time = panel.plot?.time;
  if (!time || !period) return [0, 1];
  const [from, to] = period.map((at) => Math.min(1, Math.max(0, (at - time.low) / (time.high - time.low))));
  return to - from > 1e-9 ? [from, to] : [0, 1];
}

/** @type {(view: View) => number[]} The edges of a panel's columns, in pixels, as they are shown now. */
function edges(view) {
  const [{ xs, frame }, [from, to]] = [view.layout, shownPart(view)];
  if (!frame) return xs;
  return xs.map((x) => frame.start + (x - frame.start - from * (frame.end - frame.start)) / (to - from));
}

/** @type {(view: View) => [number, number]} The first and the last column that are shown. */
function shownColumns(view) {
  const [{ xs }, now] = [view.layout, edges(view)];
  const isShown = (/** @type {number} */ _, /** @type {number} */ column) =>
    Math.min(now[column + 1], xs[xs.length - 1]) - Math.max(now[column], xs[0]) > 0.25 * (now[column + 1] - now[column]) ||
    (now[column] <= xs[0] && now[column + 1] >= xs[xs.length - 1]);
  return [Math.max(0, now.findIndex(isShown)), Math.max(0, now.findLastIndex(isShown))];
}

/** @type {(view: View, first: number, last: number) => void} Shows these columns' period on every chart. */
function zoom(view, first, last) {
  const [time, { xs, frame }] = [view.panel.plot?.time, view.layout];
  if (!time || !frame) return;
  const count = Math.max(FEWEST_COLUMNS, last - first + 1);
  if (count >= xs.length - 1) return showPeriod(null, "");
  const from = Math.max(0, Math.min(first, xs.length - 1 - count));
  const seconds = (/** @type {number} */ edge) =>
    time.low + ((xs[edge] - frame.start) / (frame.end - frame.start)) * (time.high - time.low);
  showPeriod([seconds(from), seconds(from + count)], `${time.names[from]} to ${time.names[from + count]}`);
}

/** @type {(shown: [number, number]?, name: string) => void} */
function showPeriod(shown, name) {
  period = shown;
  zoomBar.hidden = !shown;
  find("#zoom b").textContent = name;
  views.forEach(redraw);
}

// Drawing a plot again

/** @type {(view: View) => void} Replaces the plot that the page came with, while it is zoomed or lacks a series. */
function redraw(view) {
  const [plot, frame, [from, to]] = [view.panel.plot, view.layout.frame, shownPart(view)];
  if (!plot || !frame) return;
  const isWhole = from === 0 && to === 1 && [...plot.series, ...plot.rules].every(({ key }) => !view.hidden.has(key));
  view.layer?.classList.toggle("replaced", !isWhole);
  drawn.get(view)?.remove();
  if (isWhole) return;

  const series = stacked(plot.series.filter(({ key }) => !view.hidden.has(key)));
  const rules = plot.rules.filter(({ key }) => !view.hidden.has(key));
  const heights = series.flatMap(({ xs, ys, intervals }) =>
    ys.map((y, at) => (xs[at] < to - 1e-4 || to === 1 ? ((xs[at + 1] ?? 1) > from + 1e-4 ? (intervals[at]?.[1] ?? y ?? 0) : 0) : 0)),
  );
  const highest = [...heights, ...rules.map((rule) => rule.at)].reduce((most, y) => Math.max(most, y), 0);
  const ruler = plot.rulers.findLast(({ high }) => highest > 0 && high >= highest) ?? plot.rulers[0];
  const scaled = (/** @type {number} */ value) => (ruler.log ? Math.log(Math.max(value, ruler.low)) : value);
  const x = (/** @type {number} */ at) => frame.start + ((at - from) / (to - from)) * (frame.end - frame.start);
  const y = (/** @type {number} */ value) =>
    frame.bottom - ((scaled(value) - scaled(ruler.low)) / (scaled(ruler.high) - scaled(ruler.low))) * (frame.bottom - frame.top);

  const box = { x: frame.left, y: frame.top - 6, width: frame.right - frame.left, height: frame.bottom - frame.top + 12 };
  const clipped = shape("svg", { ...box, viewBox: Object.values(box).join(" ") });
  clipped.append(
    ...series.filter(isStacked).reverse().flatMap((one) => seriesShapes(one, x, y)),
    ...series.filter((one) => !isStacked(one)).flatMap((one) => seriesShapes(one, x, y)),
    ...rules.map(({ at }) => line([[frame.left, y(at)], [frame.right, y(at)]], paints.ink, 1.25, true)),
  );
  const group = shape("g", { class: "redrawn", "stroke-linejoin": "round" });
  group.append(...background(view.layout.marks, frame, ruler, x, y), clipped);
  if (plot.time) group.append(...timeTicks(plot.time.ticks, frame, x));
  view.svg.append(group);
  drawn.set(view, group);
}

/** @type {Map<View, Element>} */
const drawn = new Map();

/** @type {(series: Series) => boolean} */
const isStacked = ({ style }) => style === "stackedArea" || style === "stackedBars";

/** @type {(all: Series[]) => Series[]} Puts each stacked series on top of the earlier ones. */
function stacked(all) {
  /** @type {number[]} */
  const tops = [];
  const raise = (/** @type {number?} */ y, /** @type {number} */ at) => {
    tops[at] = (tops[at] ?? 0) + (y ?? 0);
    return y ? tops[at] : 0;
  };
  return all.map((series) => (isStacked(series) ? { ...series, ys: series.ys.map(raise) } : series));
}

/** @typedef {(value: number) => number} Scale */

/** @type {(points: number[][], stroke: string, width: number, isDashed?: boolean) => SVGElement} */
const line = (points, stroke, width, isDashed = false) =>
  shape("polyline", { points: points.join(" "), fill: "none", stroke, "stroke-width": width, "stroke-dasharray": isDashed ? "5 3.5" : "none" });

/** @type {(points: number[][], fill: string, opacity: number) => SVGElement} */
const area = (points, fill, opacity) => shape("polygon", { points: points.join(" "), fill, opacity });

/** @type {(text: string, x: number, y: number, anchor: string, fill: string) => SVGElement} */
const label = (text, x, y, anchor, fill) => shape("text", { x, y: y + 4, "text-anchor": anchor, fill, "font-size": 11 }, text);

/** @type {(marks: Mark[], frame: Frame, ruler: Ruler, x: Scale, y: Scale) => SVGElement[]} */
function background(marks, { left, right, top, bottom }, ruler, x, y) {
  const inView = marks.filter((mark) => x(mark.to) >= left && x(mark.from) <= right);
  const within = (/** @type {number} */ at) => Math.min(right, Math.max(left, x(at)));
  const washes = inView.map(({ from, to }) =>
    shape("rect", { x: within(from), y: top, width: within(to) - within(from), height: bottom - top, fill: paints.wash }),
  );
  const grid = ruler.ticks.flatMap(([value, text]) => [
    line([[left, y(value)], [right, y(value)]], value === 0 ? paints.muted : paints.grid, 1),
    label(text, left - 7, y(value), "end", paints.softInk),
  ]);
  const names = inView.flatMap((mark) => {
    const at = within(mark.from);
    const side = at + mark.label.length * 7 < right ? 1 : -1;
    const name = label(mark.label, at + 4 * side, mark.top + 5, side > 0 ? "start" : "end", paints.ink);
    return x(mark.from) < left ? [name] : [name, line([[at, mark.top], [at, bottom]], paints.muted, 1)];
  });
  return [...washes, ...grid, ...names];
}

/** @type {(levels: Ticks[], frame: Frame, x: Scale) => SVGElement[]} The closest ticks whose labels have room. */
function timeTicks(levels, { left, right, bottom }, x) {
  const inView = levels.map((ticks) => ticks.filter(([at]) => x(at) >= left - 0.5 && x(at) <= right + 0.5));
  const hasRoom = (/** @type {Ticks} */ ticks) =>
    ticks.slice(1).every(([at, text], before) => x(at) - x(ticks[before][0]) > (text.length + ticks[before][1].length) * 3.5 + 30);
  return (inView.findLast(hasRoom) ?? []).flatMap(([at, text]) => [
    line([[x(at), bottom], [x(at), bottom + 4]], paints.muted, 1),
    label(text, Math.min(x(at), right + 6 - text.length * 3.5), bottom + 14, "middle", paints.softInk),
  ]);
}

/** @type {(series: Series, x: Scale, y: Scale) => SVGElement[]} */
function seriesShapes({ style, colour, xs, ys, intervals, markers }, x, y) {
  /** @type {number[][]} The positions of the points in each stretch without a gap. */
  const stretches = [];
  ys.forEach((value, at) => {
    if (value === null) return;
    if (at === 0 || ys[at - 1] === null) stretches.push([]);
    stretches[stretches.length - 1].push(at);
  });
  const point = (/** @type {number} */ at, value = ys[at] ?? 0) => [x(xs[at]), y(value)];
  const steps = (/** @type {number[]} */ stretch) =>
    stretch.flatMap((at) => [point(at), point(Math.min(at + 1, xs.length - 1), ys[at] ?? 0)]);
  const under = (/** @type {number[][]} */ points) => [...points, [points[points.length - 1][0], y(0)], [points[0][0], y(0)]];
  const band = (/** @type {number[]} */ stretch) => [
    ...stretch.map((at) => point(at, intervals[at]?.[0])),
    ...stretch.map((at) => point(at, intervals[at]?.[1])).reverse(),
  ];
  const half = 0.38 * xs.slice(1).reduce((least, at, before) => Math.min(least, x(at) - x(xs[before])), 72);
  const bar = (/** @type {number[]} */ [middle, top]) => under([[middle - half, top], [middle + half, top]]);
  /** @type {Record<Series["style"], (stretch: number[]) => SVGElement[]>} */
  const styles = {
    line: (stretch) => [area(band(stretch), colour, 0.2), line(stretch.map((at) => point(at)), colour, 2)],
    dashed: (stretch) => [line(stretch.map((at) => point(at)), colour, 1.5, true)],
    steps: (stretch) => [line(steps(stretch), colour, 1.5)],
    area: (stretch) => [area(under(steps(stretch)), colour, 0.2), line(steps(stretch), colour, 1.5)],
    stackedArea: (stretch) => [area(under(steps(stretch)), colour, 1)],
    stackedBars: (stretch) => stretch.map((at) => area(bar(point(at)), colour, 1)),
    points: (stretch) => stretch.map((at) => line(band([at]), colour, 1.5)),
  };
  const dots = stretches.flat().flatMap((at) => {
    const [[cx, cy], fill] = [point(at), markers[at]];
    if (fill !== "cross") return fill ? [shape("circle", { cx, cy, r: 3.5, fill })] : [];
    return [-3.8, 3.8].map((arm) => line([[cx - 3.8, cy - arm], [cx + 3.8, cy + arm]], paints.fail, 2.2));
  });
  return [...stretches.flatMap(styles[style]), ...dots];
}

// The values at the cursor

/** @type {(name: string, value: string, colour: string?) => HTMLElement} */
function tipLine(name, value, colour) {
  const [row, title, figure] = ["div", "span", "b"].map((tag) => document.createElement(tag));
  if (colour) title.appendChild(shape("svg", { viewBox: "0 0 1 1" })).append(shape("rect", { width: 1, height: 1, fill: colour }));
  title.append(name);
  figure.append(value);
  row.append(title, figure);
  return row;
}

function hideTip() {
  cursor = null;
  tip.hidden = true;
  pointed.remove();
}

/** @type {(at: Cursor, otherColumn?: number) => void} Marks a cell, or the columns from it to another. */
function point(at, otherColumn = at.column) {
  cursor = at;
  const { view, column, row } = at;
  const [{ xs, ys }, now, { columns, rows, readings }] = [view.layout, edges(view), view.panel];
  const left = Math.max(now[Math.min(column, otherColumn)], xs[0]);
  const right = Math.min(now[Math.max(column, otherColumn) + 1], xs[xs.length - 1]);
  const box = { x: left, y: ys[row], width: Math.max(0, right - left), height: ys[row + 1] - ys[row] };
  for (const [name, value] of Object.entries(box)) pointed.setAttribute(name, String(value));
  if (view.svg.lastChild !== pointed) view.svg.append(pointed);

  const cell = row * (xs.length - 1) + column;
  const shown = readings.filter(({ key, values }) => values[cell] && !view.hidden.has(key));
  tip.replaceChildren(
    ...[columns[column], rows[row]].filter(Boolean).map((heading) => tipLine(heading, "", null)),
    ...shown.map(({ name, values, colour }) => tipLine(name, values[cell], colour)),
  );
  tip.hidden = false;
  const [marked, room] = [pointed.getBoundingClientRect(), document.documentElement.clientWidth];
  const beside = [marked.right + 12, marked.left - 12 - tip.offsetWidth].find((x) => x > 8 && x + tip.offsetWidth < room - 8);
  const above = marked.top - tip.offsetHeight - 8;
  const x = beside ?? (room - tip.offsetWidth) / 2;
  const y = beside === undefined ? (above > 0 ? above : marked.bottom + 8) : Math.max(8, marked.top);
  tip.style.translate = `${x + scrollX}px ${y + scrollY}px`;
}

/** @type {(edges: number[], at: number) => number} The stretch that holds a coordinate, or -1. */
const stretchAt = (edges, at) => edges.findIndex((edge, index) => edge <= at && at < edges[index + 1]);

/** @type {(svg: SVGSVGElement, panels: View[]) => void} */
function followPointer(svg, panels) {
  /** @type {{from: Cursor, x: number}?} */
  let drag = null;
  const position = (/** @type {PointerEvent} */ event) =>
    new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM()?.inverse());
  const show = (/** @type {PointerEvent} */ event) => {
    const { x, y } = position(event);
    const view = drag?.from.view ?? panels.find(({ layout }) => stretchAt(layout.xs, x) >= 0 && stretchAt(layout.ys, y) >= 0);
    if (!view) return hideTip();
    const { xs, ys } = view.layout;
    const column = stretchAt(edges(view), Math.min(Math.max(x, xs[0] + 0.5), xs[xs.length - 1] - 0.5));
    point({ view, column: Math.max(0, column), row: Math.max(0, stretchAt(ys, y)) }, drag?.from.column);
  };
  svg.addEventListener("pointermove", show);
  svg.addEventListener("pointerdown", (event) => {
    show(event);
    if (event.button !== 0 || !cursor?.view.panel.plot?.time) return;
    drag = { from: cursor, x: event.clientX };
    if (event.isTrusted) svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointerup", (event) => {
    if (drag && cursor && Math.abs(event.clientX - drag.x) >= LEAST_DRAG) {
      zoom(cursor.view, Math.min(drag.from.column, cursor.column), Math.max(drag.from.column, cursor.column));
      hideTip();
    }
    drag = null;
  });
  svg.addEventListener("pointercancel", () => {
    drag = null;
    hideTip();
  });
  // A finger leaves as it lifts, before the values could be read.
  svg.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideTip());
}

/** @type {(svg: SVGSVGElement, panels: View[]) => void} */
function followKeys(svg, panels) {
  svg.addEventListener("blur", hideTip);
  svg.addEventListener("keydown", (event) => {
    if (event.target !== svg || event.ctrlKey || event.metaKey || event.altKey || panels.length === 0) return;
    const here = cursor && panels.includes(cursor.view) ? cursor : null;
    let { view, column, row } = here ?? { view: panels[0], column: shownColumns(panels[0])[0], row: 0 };
    const [[first, last], step] = [shownColumns(view), here ? (event.shiftKey ? 10 : 1) : 0];
    const count = last - first + 1;
    const zoomAround = (/** @type {number} */ wanted) => zoom(view, column - (wanted >> 1), column - (wanted >> 1) + wanted - 1);
    const moveRow = (/** @type {number} */ by) => {
      const next = panels[panels.indexOf(view) + by];
      if (view.layout.ys[row + by + Math.max(0, by)] !== undefined) row += by;
      else if (next) [view, row] = [next, by > 0 ? 0 : next.layout.ys.length - 2];
    };
    /** @type {Record<string, (() => unknown) | undefined>} */
    const actions = {
      ArrowLeft: () => (column -= step),
      ArrowRight: () => (column += step),
      ArrowUp: () => moveRow(-Math.sign(step)),
      ArrowDown: () => moveRow(Math.sign(step)),
      Home: () => (column = first),
      End: () => (column = last),
      "+": () => zoomAround(count >> 1),
      "=": () => zoomAround(count >> 1),
      "-": () => zoomAround(count * 2),
    };
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
    // A cursor that leaves the period takes it along.
    const [start, end] = shownColumns(view);
    column = Math.max(0, Math.min(column, view.layout.xs.length - 2));
    const shift = Math.min(0, column - start) + Math.max(0, column - end);
    if (shift !== 0) zoom(view, start + shift, end + shift);
    point({ view, column, row });
  });
}

// The legend

/** @type {(figure: Element, hidden: Set<number?>) => void} */
function followLegend(figure, hidden) {
  const entries = [...figure.querySelectorAll("g[data-key]")];
  const keyOf = (/** @type {Element} */ entry) => Number(entry.getAttribute("data-key"));
  const choose = (/** @type {number} */ key, /** @type {boolean} */ alone) => {
    const others = entries.map(keyOf).filter((other) => other !== key);
    if (alone) {
      const isAlone = !hidden.has(key) && others.every((other) => hidden.has(other));
      hidden.clear();
      if (!isAlone) for (const other of others) hidden.add(other);
    } else if (!hidden.delete(key)) {
      hidden.add(key);
    }
    for (const entry of entries) entry.setAttribute("aria-pressed", String(!hidden.has(keyOf(entry))));
    views.filter((view) => view.hidden === hidden).forEach(redraw);
  };
  for (const entry of entries) {
    if (!(entry instanceof SVGElement)) continue;
    for (const [name, value] of Object.entries({ tabindex: "0", role: "button", "aria-pressed": "true" })) entry.setAttribute(name, value);
    entry.addEventListener("click", (event) => choose(keyOf(entry), event.shiftKey));
    entry.addEventListener("dblclick", () => choose(keyOf(entry), true));
    entry.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(keyOf(entry), event.shiftKey);
    });
  }
}

document.querySelectorAll("figure").forEach((figure, index) => {
  const [{ panels, layouts }, hidden] = [figures[index], new Set()];
  figure.querySelectorAll("svg").forEach((svg, size) => {
    const layers = [...svg.querySelectorAll("g.plot")];
    const own = panels.map((panel, at) => {
      return { panel, layout: layouts[size][at], svg, hidden, layer: panel.plot ? (layers.shift() ?? null) : null };
    });
    views.push(...own);
    if (own.length > 0) svg.setAttribute("tabindex", "0");
    followPointer(svg, own);
    followKeys(svg, own);
  });
  followLegend(figure, hidden);
});
for (const hint of document.querySelectorAll(".hint")) hint.removeAttribute("hidden");
find("#zoom button").addEventListener("click", () => showPeriod(null, ""));
addEventListener("pointerdown", (event) => (event.target instanceof Element && event.target.closest("figure")) || hideTip());
addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  hideTip();
  showPeriod(null, "");
});
