import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { makeLink } from "../state/link.ts";
import { attempt, notice } from "../state/notice.ts";
import { activity, reports, tab } from "../state/result.ts";
import { isSaved, scenario } from "../state/scenario.ts";
import { isGalleryOpen } from "../state/view.ts";

export function Header(): JSX.Element {
  return (
    <header>
      <h1>
        <img src="./icon.svg" alt="" width="24" height="24" /> quotasim
      </h1>
      <p class="hint desk-only">Find what a rate limit will drop, before your users do</p>
      {!isSaved.value && (
        <p class="unsaved" role="alert">
          This browser is not saving your work. Download it.
        </p>
      )}
      <nav class="row" aria-label="Scenario">
        <button type="button" onClick={() => (isGalleryOpen.value = true)}>
          Open<span class="desk-only"> or see examples</span>
        </button>
        <Share />
        <Downloads />
      </nav>
    </header>
  );
}

function Share(): JSX.Element {
  const [link, setLink] = useState<{ url: string; leftOut: string[] } | null>(null);
  async function copy(url: string): Promise<void> {
    await navigator.clipboard.writeText(url);
    notice.value = { text: "The link is copied." };
  }
  return (
    <>
      <button
        type="button"
        popovertarget="share"
        onClick={() => {
          setLink(null);
          attempt(makeLink(scenario.value).then(setLink));
        }}
      >
        Share
      </button>
      <div id="share" class="menu" popover="auto">
        <p>The link holds the scenario itself. Anybody who has the link can read it.</p>
        {link && link.leftOut.length > 0 && (
          <p class="banner">Too large for a link, so send separately: {link.leftOut.join(", ")}.</p>
        )}
        <div class="row">
          <input readOnly aria-label="Link" value={link?.url ?? ""} onFocus={(event) => event.currentTarget.select()} />
          <button
            type="button"
            class="primary"
            onClick={() => {
              if (link) attempt(copy(link.url));
            }}
          >
            Copy
          </button>
        </div>
      </div>
    </>
  );
}

function Downloads(): JSX.Element {
  const menu = useRef<HTMLDivElement>(null);
  const { name, text, files } = scenario.value;
  const report = activity.value.kind === "done" ? reports.value[tab.value]?.report : undefined;
  const item = (label: string, file: string, content: string | Blob): JSX.Element => (
    <button
      key={file}
      type="button"
      class="item"
      onClick={() => {
        download(file, content);
        menu.current?.hidePopover();
      }}
    >
      {label} <span class="hint">{file}</span>
    </button>
  );
  // An attachment may come from a link, so only kinds of file that a scenario reads are offered.
  const inputs = files.filter((file) => /\.(ya?ml|csv|tsv|jsonl?|ndjson|har|log)$/i.test(file.name));
  return (
    <>
      <button type="button" popovertarget="downloads">
        Download
      </button>
      <div id="downloads" class="menu" popover="auto" ref={menu}>
        {item("Scenario", name, text)}
        {inputs.map((file) => item("Input", file.name.replace(/.*\//, ""), file.blob))}
        {report && item("Report", `${name.replace(/\.ya?ml$/i, "")}-${tab.value}.html`, report.html)}
        {report?.files.map((file) => item(file.name.endsWith(".csv") ? "Spreadsheet" : "Data", file.name, file.text))}
        {!report && <p class="hint">The report and its data appear here when the result is ready.</p>}
      </div>
    </>
  );
}

function download(name: string, content: string | Blob): void {
  const url = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
