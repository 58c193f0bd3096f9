// Looks at the report in the frame as a reader would, and writes what it saw into the document as JSON.
addEventListener("load", () => {
  const view = document.querySelector("iframe").contentWindow;
  const page = view.document;
  const all = (selector, within = page) => [...within.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const charts = all("svg").filter((svg) => box(svg).width > 0);

  const problems = [];
  for (const svg of charts) {
    const texts = all("text", svg);
    texts.forEach((text, index) => {
      const own = box(text);
      const frame = box(svg);
      if (own.left < frame.left || own.right > frame.right || own.top < frame.top || own.bottom > frame.bottom) {
        problems.push(`cut off: ${text.textContent.trim()}`);
      }
      // A line's box is taller than its letters.
      const slack = own.height / 4;
      for (const other of texts.slice(0, index)) {
        const { left, right, top, bottom } = box(other);
        if (own.left < right && left < own.right && own.top + slack < bottom && top + slack < own.bottom) {
          problems.push(`overlap: ${text.textContent.trim()} | ${other.textContent.trim()}`);
        }
      }
    });
  }

  const first = charts[0];
  const [xs, ys] = JSON.parse(first.dataset.zones)[0];
  const middle = (edges) => (edges[0] + edges.at(-1)) / 2;
  const at = new view.DOMPoint(middle(xs), middle(ys)).matrixTransform(first.getScreenCTM());
  first.dispatchEvent(new view.PointerEvent("pointermove", { clientX: at.x, clientY: at.y }));

  const lightness = (colour) => colour.match(/\d+/g).slice(0, 3).reduce((sum, part) => sum + part / 765, 0);
  const pixels = (text) => parseFloat(view.getComputedStyle(text).fontSize) * text.getScreenCTM().a;
  const seen = {
    verdict: page.querySelector(".answer").textContent,
    title: page.querySelector("h1").textContent,
    charts: charts.length,
    problems,
    tip: page.getElementById("tip").hidden ? "" : page.getElementById("tip").textContent,
    scrolls_sideways: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    smallest_chart_text: Math.min(...charts.flatMap((svg) => all("text", svg)).map(pixels)),
    chart_paper: lightness(view.getComputedStyle(first.parentNode).backgroundColor),
    chart_ink: lightness(view.getComputedStyle(first.querySelector("text")).fill),
    loads: view.performance.getEntriesByType("resource").length + all("[src], link:not([href^='data:'])").length,
  };
  const spelled = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  document.body.textContent = JSON.stringify(seen).replace(/[<>&\u00a0]/g, spelled);
});
