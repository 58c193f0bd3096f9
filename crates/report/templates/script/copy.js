// The buttons that copy a command or a file.
for (const button of document.querySelectorAll("button.copy")) {
  const source = button.parentElement?.querySelector("pre");
  if (!(button instanceof HTMLElement) || !source) continue;
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // A page in a frame, or on a site without HTTPS, has no access to the clipboard.
      getSelection()?.selectAllChildren(source);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => {
      button.textContent = "Copy";
    }, 2000);
  });
}
