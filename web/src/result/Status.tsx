// What the chosen command is doing, or why it is not running.

import type { ComponentChildren, JSX } from "preact";
import { ProblemList } from "../shell/ProblemList.tsx";
import { inspection } from "../state/inspection.ts";
import { activity, cancel, start, tab } from "../state/result.ts";
import { TABS } from "./tabs.ts";

export function Progress(): JSX.Element | null {
  const now = activity.value;
  if (now.kind !== "running") return null;
  const { doing } = TABS[tab.value];
  return (
    <div class="progress">
      <span>{doing}…</span>
      <progress aria-label={doing} value={now.progress} />
      <button type="button" onClick={cancel}>
        Cancel
      </button>
    </div>
  );
}

export function Obstacle(): JSX.Element | null {
  const now = activity.value;
  switch (now.kind) {
    case "heavy": {
      const work = new Intl.NumberFormat("en", { notation: "compact", compactDisplay: "long" }).format(now.work);
      return (
        <Paused label="Start">
          This scenario is large: a run is about as much work as {work} requests. It waits for you to start it.
        </Paused>
      );
    }
    case "slow":
      return (
        <Paused label="Start">This scenario takes a while, so it was stopped. It waits for you to start it.</Paused>
      );
    case "cancelled":
      return <Paused label="Start again">Cancelled.</Paused>;
    case "failed":
      return (
        <div class="obstacle" role="alert">
          <ProblemList problems={now.problems} severity="error" />
        </div>
      );
    default:
      return null;
  }
}

/** A warning may say that the result does not mean what it seems to, so it stands above the report. */
export function Problems(): JSX.Element | null {
  const { errors = [], warnings = [] } = inspection.value ?? {};
  if (errors.length + warnings.length === 0 || activity.value.kind === "failed") return null;
  return (
    <div class="obstacle" role="alert">
      <ProblemList problems={errors} severity="error" />
      <ProblemList problems={warnings} severity="warning" />
    </div>
  );
}

function Paused({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class="obstacle row spread" role="status">
      <p>{children}</p>
      <button type="button" class="primary" onClick={start}>
        {label}
      </button>
    </div>
  );
}
