// Looks at the report in the frame as a reader would, and writes what it saw into the document as JSON.
addEventListener("load", () => {
  const view = document.querySelector("iframe").contentWindow;
  const page = view.document;
  const all = (selector, within = page) => [...within.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const charts = all("figure > svg").filter((svg) => box(svg).width > 0);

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
  const { left, top, width, height } = box(first);
  first.dispatchEvent(
    new view.PointerEvent("pointermove", { clientX: left + width * 0.6, clientY: top + height * 0.65 }),
  );

  const lightness = (colour) =>
    colour
      .match(/\d+/g)
      .slice(0, 3)
      .reduce((sum, part) => sum + part / 765, 0);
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
  if (page.querySelector(".kind").textContent.endsWith("run")) seen.used = use(view, charts);
  const spelled = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  document.body.textContent = JSON.stringify(seen).replace(/[<>&\u00a0]/g, spelled);
});

// Zooms, moves by keyboard, hides a series and copies a command, on the page of a run.
function use(view, charts) {
  const page = view.document;
  const [dropRate, errors] = ["Drop rate", "Errors"].map((title) =>
    charts.find((svg) => svg.ariaLabel.startsWith(title)),
  );
  const texts = (svg) => [...svg.querySelectorAll("text")].filter((text) => text.getBoundingClientRect().width > 0);
  const labels = (svg) => texts(svg).map((text) => text.textContent.trim());
  const press = (target, key, more) =>
    target.dispatchEvent(new view.KeyboardEvent("keydown", { key, bubbles: true, ...more }));
  const tip = () =>
    [...page.querySelectorAll("#tip div")].map((line) => [...line.children].map((part) => part.textContent));
  const xOf = (svg, label) => {
    const { left, right } = texts(svg)
      .find((text) => text.textContent.trim() === label)
      .getBoundingClientRect();
    return (left + right) / 2;
  };

  const plot = dropRate.querySelector(".plot").getBoundingClientRect();
  const [start, end] = [xOf(dropRate, "0s"), dropRate.querySelector(".plot polyline").getBoundingClientRect().right];
  for (const [type, minute] of [
    ["pointerdown", 2.01],
    ["pointermove", 4.99],
    ["pointerup", 4.99],
  ]) {
    const at = { clientX: start + ((end - start) * minute) / 10, clientY: (plot.top + plot.bottom) / 2 };
    dropRate.dispatchEvent(new view.PointerEvent(type, at));
  }
  const used = { period: page.querySelector("#zoom b").textContent, zoomed_labels: labels(errors) };

  // The line is as high under the cursor as the tooltip says, by the ticks that are drawn beside it.
  press(dropRate, "End");
  const line = [...[...dropRate.querySelectorAll(".redrawn svg polyline")].find((it) => it.points.length > 2).points];
  const cursor = dropRate.querySelector(".pointed");
  const y = line.findLast((point) => point.x < cursor.x.baseVal.value + cursor.width.baseVal.value / 2).y;
  const ticks = texts(dropRate).filter((text) => /^[\d.]+%$/.test(text.textContent));
  const [zero, highest] = [ticks[0], ticks.at(-1)].map((tick) => tick.y.baseVal[0].value - 4);
  used.drawn = ((zero - y) / (zero - highest)) * Number.parseFloat(ticks.at(-1).textContent);
  used.told = Number.parseFloat(tip()[1][1]);

  press(errors, "Home");
  used.first_tip = tip();
  press(errors.querySelector("[data-key]"), "Enter", { shiftKey: true });
  press(errors, "Home");
  used.isolated_tip = tip();
  used.isolated_areas = errors.querySelectorAll(".redrawn polygon").length;
  press(errors.querySelector("[data-key]"), "Enter", { shiftKey: true });
  press(errors, "Escape");
  used.redrawn_after_reset = page.querySelectorAll(".redrawn, .replaced").length;

  Object.defineProperty(view.navigator, "clipboard", {
    value: { writeText: async (text) => Object.assign(used, { copied: text }) },
  });
  page.querySelector("button.copy").click();
  return used;
}
