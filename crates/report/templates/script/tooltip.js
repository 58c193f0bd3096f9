// The values at the cursor.

/** @type {Cursor?} */
let cursor = null;
const pointed = shape("rect", { class: "pointed" });

/** @type {(name: string, value: string, colour: string?) => HTMLElement} */
function tipLine(name, value, colour) {
  const [row, title, figure] = ["div", "span", "b"].map((tag) => document.createElement(tag));
  if (colour)
    title
      .appendChild(shape("svg", { viewBox: "0 0 1 1" }))
      .append(shape("rect", { width: 1, height: 1, fill: colour }));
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
  const beside = [marked.right + 12, marked.left - 12 - tip.offsetWidth].find(
    (x) => x > 8 && x + tip.offsetWidth < room - 8,
  );
  const above = marked.top - tip.offsetHeight - 8;
  const x = beside ?? (room - tip.offsetWidth) / 2;
  const y = beside === undefined ? (above > 0 ? above : marked.bottom + 8) : Math.max(8, marked.top);
  tip.style.translate = `${x + scrollX}px ${y + scrollY}px`;
}
