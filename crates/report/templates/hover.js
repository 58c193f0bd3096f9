// Shows the exact values under the pointer. Names only ever become text nodes.
const tip = document.getElementById("tip");
const pointed = document.createElementNS("http://www.w3.org/2000/svg", "rect");
pointed.setAttribute("class", "pointed");

/** @type {(edges: number[], at: number) => number} The stretch that holds a coordinate, or -1. */
const stretch = (edges, at) => edges.findIndex((edge, index) => edge <= at && at < edges[index + 1]);

/** @type {(text: string, className: string) => HTMLElement} A name and, after a tab, its value. */
function line(text, className) {
  const [name, value] = text.split("\t");
  const part = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const element = Object.assign(document.createElement("div"), { className });
  element.append(part("span", name), part("b", value ?? ""));
  return element;
}

function hide() {
  tip.hidden = true;
  pointed.remove();
}

/** @type {(svg: SVGSVGElement, zones: number[][][], tips: string[][][], event: PointerEvent) => void} */
function show(svg, zones, tips, event) {
  const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  const panel = zones.findIndex(([xs, ys]) => stretch(xs, at.x) >= 0 && stretch(ys, at.y) >= 0);
  if (panel < 0) return hide();
  const [[xs, ys], [columns, rows, cells]] = [zones[panel], tips[panel]];
  const [column, row] = [stretch(xs, at.x), stretch(ys, at.y)];
  const box = { x: xs[column], y: ys[row], width: xs[column + 1] - xs[column], height: ys[row + 1] - ys[row] };
  for (const [name, value] of Object.entries(box)) pointed.setAttribute(name, value);
  if (pointed.parentNode !== svg) svg.append(pointed);
  tip.replaceChildren(
    ...[columns[column], rows[row]].filter(Boolean).map((text) => line(text, "heading")),
    ...cells[row * (xs.length - 1) + column].split("\n").map((text) => line(text, "")),
  );
  tip.hidden = false;
  const left = Math.min(event.clientX + 14, document.documentElement.clientWidth - tip.offsetWidth - 8);
  const above = event.clientY - tip.offsetHeight - 14;
  tip.style.translate = `${Math.max(8, left)}px ${above < 8 ? event.clientY + 20 : above}px`;
}

for (const figure of document.querySelectorAll("figure")) {
  const tips = JSON.parse(figure.querySelector("script").textContent);
  for (const svg of figure.querySelectorAll("svg")) {
    const zones = JSON.parse(svg.dataset.zones);
    for (const type of ["pointermove", "pointerdown"]) svg.addEventListener(type, (event) => show(svg, zones, tips, event));
    // A finger leaves as it lifts, before the values could be read.
    svg.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hide());
  }
}
addEventListener("scroll", hide);
