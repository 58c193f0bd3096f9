// The command line's own HTML page, in a frame that has no access to this page or its storage.

import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Report } from "../engine/protocol.ts";
import { attempt, notice } from "../state/notice.ts";
import { labelOf, take } from "./actions.ts";
import script from "./frame-script.js?raw";

export function ReportFrame({ report, isStale }: { report: Report; isStale: boolean }): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const scrolled = useRef(0);

  useEffect(() => {
    function hear({ source, data }: MessageEvent<{ top?: number; step?: number }>): void {
      if (source !== host.current?.querySelector<HTMLIFrameElement>("iframe:last-child")?.contentWindow) return;
      scrolled.current = data.top ?? scrolled.current;
      const action = report.actions[data.step ?? -1];
      if (!action) return;
      if (isStale) notice.value = { text: "This step was proposed before your last change. Wait for the new result." };
      else attempt(take(action));
    }
    addEventListener("message", hear);
    return () => removeEventListener("message", hear);
  }, [report, isStale]);

  // The new page loads out of sight and then replaces the old one, so that nothing flickers.
  useEffect(() => {
    const url = URL.createObjectURL(new Blob([report.html, `<script>${script}</script>`], { type: "text/html" }));
    const frame = Object.assign(document.createElement("iframe"), {
      title: "Report",
      className: "loading",
      allow: "clipboard-write *",
      src: url,
    });
    frame.sandbox.add("allow-scripts");
    frame.onload = () => {
      frame.contentWindow?.postMessage(
        { top: scrolled.current, labels: report.actions.map((action) => action && labelOf(action)) },
        "*",
      );
      while (frame.previousSibling) frame.previousSibling.remove();
      frame.className = "";
    };
    host.current?.append(frame);
    return () => {
      if (frame.className) frame.remove();
      URL.revokeObjectURL(url);
    };
  }, [report]);

  return <div class={isStale ? "report stale" : "report"} ref={host} />;
}
