// Draws a plot again, as src/draw/xy.rs first drew it.

/** @type {(view: View) => void} Replaces the plot that the page came with, while it is zoomed or lacks a series. */
function redraw(view) {
  const [plot, frame, [from, to]] = [view.panel.plot, view.layout.frame, shownPart(view)];
  if (!plot || !frame) return;
  const isWhole = from === 0 && to === 1 && [...plot.series, ...plot.rules].every(({ key }) => !view.hidden.has(key));
  view.layer?.classList.toggle("replaced", !isWhole);
  view.redrawn?.remove();
  if (isWhole) return;

  const series = stacked(plot.series.filter(({ key }) => !view.hidden.has(key)));
  const rules = plot.rules.filter(({ key }) => !view.hidden.has(key));
  // Positions are rounded, so a step that only touches the period may seem to reach into it.
  const reaches = (/** @type {number} */ start, end = 1) => to - from === 1 || (start < to - 1e-4 && end > from + 1e-4);
  const heights = series.flatMap(({ xs, ys, intervals }) =>
    ys.map((y, at) => (reaches(xs[at], xs[at + 1]) ? (intervals[at]?.[1] ?? y ?? 0) : 0)),
  );
  const highest = [...heights, ...rules.map((rule) => rule.at)].reduce((most, y) => Math.max(most, y), 0);
  const ruler = plot.rulers.findLast(({ high }) => highest > 0 && high >= highest) ?? plot.rulers[0];
  const scaled = (/** @type {number} */ value) => (ruler.log ? Math.log(Math.max(value, ruler.low)) : value);
  const x = (/** @type {number} */ at) => frame.start + ((at - from) / (to - from)) * (frame.end - frame.start);
  const y = (/** @type {number} */ value) =>
    frame.bottom -
    ((scaled(value) - scaled(ruler.low)) / (scaled(ruler.high) - scaled(ruler.low))) * (frame.bottom - frame.top);

  const box = {
    x: frame.left,
    y: frame.top - 6,
    width: frame.right - frame.left,
    height: frame.bottom - frame.top + 12,
  };
  const clipped = shape("svg", { ...box, viewBox: Object.values(box).join(" ") });
  clipped.append(
    ...series
      .filter(isStacked)
      .reverse()
      .flatMap((one) => seriesShapes(one, x, y)),
    ...series.filter((one) => !isStacked(one)).flatMap((one) => seriesShapes(one, x, y)),
    ...rules.map(({ at }) =>
      line(
        [
          [frame.left, y(at)],
          [frame.right, y(at)],
        ],
        paints.ink,
        1.25,
        true,
      ),
    ),
  );
  const group = shape("g", { class: "redrawn", "stroke-linejoin": "round" });
  group.append(...background(view.layout.marks, frame, ruler, x, y), clipped);
  if (plot.time) group.append(...timeTicks(plot.time.ticks, frame, x));
  view.svg.append(group);
  view.redrawn = group;
}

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
  shape("polyline", {
    points: points.join(" "),
    fill: "none",
    stroke,
    "stroke-width": width,
    "stroke-dasharray": isDashed ? "5 3.5" : "none",
  });

/** @type {(points: number[][], fill: string, opacity: number) => SVGElement} */
const area = (points, fill, opacity) => shape("polygon", { points: points.join(" "), fill, opacity });

/** @type {(text: string, x: number, y: number, anchor: string, fill: string) => SVGElement} */
const label = (text, x, y, anchor, fill) =>
  shape("text", { x, y: y + 4, "text-anchor": anchor, fill, "font-size": 11 }, text);

/** @type {(marks: Mark[], frame: Frame, ruler: Ruler, x: Scale, y: Scale) => SVGElement[]} */
function background(marks, { left, right, top, bottom }, ruler, x, y) {
  const inView = marks.filter((mark) => x(mark.to) >= left && x(mark.from) <= right);
  const within = (/** @type {number} */ at) => Math.min(right, Math.max(left, x(at)));
  const washes = inView.map(({ from, to }) =>
    shape("rect", {
      x: within(from),
      y: top,
      width: within(to) - within(from),
      height: bottom - top,
      fill: paints.wash,
    }),
  );
  const grid = ruler.ticks.flatMap(([value, text]) => [
    line(
      [
        [left, y(value)],
        [right, y(value)],
      ],
      value === 0 ? paints.muted : paints.grid,
      1,
    ),
    label(text, left - 7, y(value), "end", paints.softInk),
  ]);
  const names = inView.flatMap((mark) => {
    const at = within(mark.from);
    const side = at + mark.label.length * 7 < right ? 1 : -1;
    const name = label(mark.label, at + 4 * side, mark.top + 5, side > 0 ? "start" : "end", paints.ink);
    return x(mark.from) < left
      ? [name]
      : [
          name,
          line(
            [
              [at, mark.top],
              [at, bottom],
            ],
            paints.muted,
            1,
          ),
        ];
  });
  return [...washes, ...grid, ...names];
}

/** @type {(levels: Ticks[], frame: Frame, x: Scale) => SVGElement[]} The closest ticks whose labels have room. */
function timeTicks(levels, { left, right, bottom }, x) {
  const inView = levels.map((ticks) => ticks.filter(([at]) => x(at) >= left - 0.5 && x(at) <= right + 0.5));
  const hasRoom = (/** @type {Ticks} */ ticks) =>
    ticks
      .slice(1)
      .every(([at, text], before) => x(at) - x(ticks[before][0]) > (text.length + ticks[before][1].length) * 3.5 + 30);
  return (inView.findLast(hasRoom) ?? []).flatMap(([at, text]) => [
    line(
      [
        [x(at), bottom],
        [x(at), bottom + 4],
      ],
      paints.muted,
      1,
    ),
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
  const under = (/** @type {number[][]} */ points) => [
    ...points,
    [points[points.length - 1][0], y(0)],
    [points[0][0], y(0)],
  ];
  const band = (/** @type {number[]} */ stretch) => [
    ...stretch.map((at) => point(at, intervals[at]?.[0])),
    ...stretch.map((at) => point(at, intervals[at]?.[1])).reverse(),
  ];
  const half = 0.38 * xs.slice(1).reduce((least, at, before) => Math.min(least, x(at) - x(xs[before])), 72);
  const bar = (/** @type {number[]} */ [middle, top]) =>
    under([
      [middle - half, top],
      [middle + half, top],
    ]);
  /** @type {Record<Series["style"], (stretch: number[]) => SVGElement[]>} */
  const styles = {
    line: (stretch) => [
      area(band(stretch), colour, 0.2),
      line(
        stretch.map((at) => point(at)),
        colour,
        2,
      ),
    ],
    dashed: (stretch) => [
      line(
        stretch.map((at) => point(at)),
        colour,
        1.5,
        true,
      ),
    ],
    steps: (stretch) => [line(steps(stretch), colour, 1.5)],
    area: (stretch) => [area(under(steps(stretch)), colour, 0.2), line(steps(stretch), colour, 1.5)],
    stackedArea: (stretch) => [area(under(steps(stretch)), colour, 1)],
    stackedBars: (stretch) => stretch.map((at) => area(bar(point(at)), colour, 1)),
    points: (stretch) => stretch.map((at) => line(band([at]), colour, 1.5)),
  };
  const dots = stretches.flat().flatMap((at) => {
    const [[cx, cy], fill] = [point(at), markers[at]];
    if (fill !== "cross") return fill ? [shape("circle", { cx, cy, r: 3.5, fill })] : [];
    return [-3.8, 3.8].map((arm) =>
      line(
        [
          [cx - 3.8, cy - arm],
          [cx + 3.8, cy + arm],
        ],
        paints.fail,
        2.2,
      ),
    );
  });
  return [...stretches.flatMap(styles[style]), ...dots];
}
