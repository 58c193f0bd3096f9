// Added to a report in its frame. It keeps the reader's place, and puts a button where a next step has a command.
addEventListener("scroll", () => parent.postMessage({ top: scrollY }, "*"));
addEventListener("message", ({ source, data: { top, labels } }) => {
  if (source !== parent) return;
  document.querySelectorAll(".steps > li").forEach((item, step) => {
    if (!labels[step]) return;
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: labels[step] });
    Object.assign(button.style, { marginTop: "8px", padding: "6px 12px", color: "var(--link)", font: "inherit" });
    button.addEventListener("click", () => parent.postMessage({ step }, "*"));
    item.querySelector(".copyable")?.replaceWith(button);
  });
  scrollTo({ top, behavior: "instant" });
});
