// Moving the cursor and zooming, by pointer and by keyboard.

/** In pixels. A shorter drag is a click. */
const LEAST_DRAG = 12;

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
    const view =
      drag?.from.view ?? panels.find(({ layout }) => stretchAt(layout.xs, x) >= 0 && stretchAt(layout.ys, y) >= 0);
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
    const zoomAround = (/** @type {number} */ wanted) =>
      zoom(view, column - (wanted >> 1), column - (wanted >> 1) + wanted - 1);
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
