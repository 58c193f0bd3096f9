import type { JSX } from "preact";
import type { Action } from "../engine/protocol.ts";
import { Sentence } from "../shell/Sentence.tsx";
import { catalog, values } from "../state/inspection.ts";
import { attempt } from "../state/notice.ts";
import { type Tab, activity, limitsOf, reports, tab } from "../state/result.ts";

import { isResultWide } from "../state/view.ts";
import { labelOf, take } from "./actions.ts";
import { ReportFrame } from "./ReportFrame.tsx";
import { Obstacle, Problems, Progress } from "./Status.tsx";
import { suggestion } from "./suggestion.ts";
import { TABS } from "./tabs.ts";

export function ResultPane(): JSX.Element {
  const [report, { kind }] = [reports.value[tab.value]?.report, activity.value];
  const next = kind === "failed" ? suggestion(values.value, tab.value) : kind === "done" && report?.actions[0];
  return (
    <section class="pane result" aria-label="Result">
      <Tabs />
      <div
        class="outcome"
        id="outcome"
        role="tabpanel"
        aria-labelledby={`tab-${tab.value}`}
        aria-busy={kind === "running" || kind === "waiting"}
      >
        {tab.value === "limits" && <PlatformChoice />}
        <Problems />
        <Obstacle />
        {next && <NextStep action={next} />}
        {report && <ReportFrame key={tab.value} report={report} isStale={kind !== "done"} />}
        {!report && kind === "waiting" && <p class="empty">Loading the simulator…</p>}
        <Progress />
      </div>
      <p class="visually-hidden" role="status">
        {kind === "done" && report?.verdict}
      </p>
    </section>
  );
}

function Tabs(): JSX.Element {
  // The arrow keys only move the focus, because choosing a tab starts its work.
  function move(event: KeyboardEvent): void {
    const focused = event.target as HTMLElement;
    const next = { ArrowLeft: focused.previousElementSibling, ArrowRight: focused.nextElementSibling }[event.key];
    if (next instanceof HTMLElement) next.focus();
  }
  return (
    <div class="tab-bar">
      <div role="tablist" aria-label="Commands" onKeyDown={move}>
        {Object.entries(TABS).map(([name, { title, question }]) => (
          <button
            key={name}
            id={`tab-${name}`}
            type="button"
            role="tab"
            aria-controls="outcome"
            aria-selected={tab.value === name}
            tabIndex={tab.value === name ? 0 : -1}
            onClick={() => (tab.value = name as Tab)}
          >
            <b>{title}</b> <span>{question}</span>
          </button>
        ))}
      </div>
      <button type="button" class="quiet desk-only" onClick={() => (isResultWide.value = !isResultWide.value)}>
        {isResultWide.value ? "Edit" : "Widen"}
      </button>
    </div>
  );
}

/** The first of the report's next steps, which is then in view without scrolling. */
function NextStep({ action }: { action: Action }): JSX.Element {
  return (
    <div class="toolbar next row spread" role="group" aria-label="Next step">
      <p>
        <Sentence text={action.text} />
      </p>
      <button type="button" class="primary" onClick={() => attempt(take(action))}>
        {labelOf(action)}
      </button>
    </div>
  );
}

function PlatformChoice(): JSX.Element {
  return (
    <label class="toolbar row">
      Limits of
      <select value={limitsOf.value ?? ""} onChange={(event) => (limitsOf.value = event.currentTarget.value || null)}>
        <option value="">this scenario</option>
        {catalog.value?.platforms.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}
