// The period that all charts over time show.

const FEWEST_COLUMNS = 4;

/** @type {[number, number]?} The period that is shown, in seconds. */
let period = null;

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
    Math.min(now[column + 1], xs[xs.length - 1]) - Math.max(now[column], xs[0]) >
      0.25 * (now[column + 1] - now[column]) ||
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
