import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { EditorPane } from "../editor/EditorPane.tsx";
import { QuestionsPane } from "../form/QuestionsPane.tsx";
import { ResultPane } from "../result/ResultPane.tsx";
import { notice } from "../state/notice.ts";
import { activity, reports, tab } from "../state/result.ts";
import { type Pane, isResultWide, pane, show } from "../state/view.ts";
import { DropZone } from "./DropZone.tsx";
import { Gallery } from "./Gallery.tsx";
import { Header } from "./Header.tsx";
import { Sentence } from "./Sentence.tsx";

const NOTICE_MS = 12_000;

const PANES: [Pane, string][] = [
  ["questions", "Questions"],
  ["yaml", "YAML"],
  ["result", "Result"],
];

export function App(): JSX.Element {
  return (
    <>
      <Header />
      <main data-pane={pane.value} data-wide={isResultWide.value}>
        <nav class="switcher" aria-label="Views">
          {PANES.map(([name, title]) => (
            <button
              key={name}
              type="button"
              class={`to-${name}`}
              aria-pressed={pane.value === name}
              onClick={() => show(name)}
            >
              {title} {name === "result" && <Badge />}
            </button>
          ))}
        </nav>
        <QuestionsPane />
        <EditorPane />
        <ResultPane />
      </main>
      <Gallery />
      <DropZone />
      <Toast />
    </>
  );
}

/** The result in a word, for a screen that is too narrow to show it beside the questions. */
function Badge(): JSX.Element | null {
  const [{ kind }, passed] = [activity.value, reports.value[tab.value]?.report.passed];
  if (kind === "invalid" || kind === "failed") return <span class="badge fail">error</span>;
  if (kind !== "done") return <span class="badge">{kind === "running" || kind === "waiting" ? "…" : "paused"}</span>;
  if (typeof passed !== "boolean") return null;
  return passed ? <span class="badge pass">pass</span> : <span class="badge fail">fail</span>;
}

function Toast(): JSX.Element {
  const shown = notice.value;
  const dismiss = (): null => (notice.value = null);
  useEffect(() => {
    const timer = shown && !shown.isError ? setTimeout(dismiss, NOTICE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div role="status">
      {shown && (
        <div class={shown.isError ? "toast row error" : "toast row"}>
          <p>
            <Sentence text={shown.text} />
          </p>
          {shown.action && (
            <button type="button" onClick={shown.action.run}>
              {shown.action.label}
            </button>
          )}
          <button type="button" class="quiet icon" aria-label="Dismiss" onClick={dismiss}>
            ×
          </button>
        </div>
      )}
    </div>
  );
}
