// Runs the chosen command whenever the scenario changes.

import { batch, effect, signal, untracked } from "@preact/signals";
import { Engine, problemsOf } from "../engine/engine.ts";
import type { Command, Problem, Report, Request } from "../engine/protocol.ts";
import { currentInspection } from "./inspection.ts";
import { scenario, slot, sourceOf } from "./scenario.ts";
import type { Scenario } from "./storage.ts";

/** A run of more requests than this takes more than a few seconds, and waits for the user to start it. */
const LIGHT_WORK = 5e6;
/** The estimate leaves out retries, so a run that the user has not asked for is also stopped after this time. */
const UNASKED_MS = 10_000;

export type Tab = Command | "limits";

export type Activity =
  | { kind: "waiting" | "done" | "invalid" | "cancelled" | "slow" }
  | { kind: "heavy"; work: number }
  | { kind: "running"; progress: number }
  | { kind: "failed"; problems: Problem[] };

export const tab = signal<Tab>("run");
/** The built-in platform whose limits are shown; `null` for the scenario's own. */
export const limitsOf = signal<string | null>(null);
export const activity = signal<Activity>({ kind: "waiting" });
/** Each tab's latest report, which stays in view while the next is made. */
export const reports = signal<Partial<Record<Tab, { report: Report; of: Scenario; platform: string | null }>>>({});

/** The most work that the user has started for this scenario. */
let agreedWork = 0;
/** The scenario as it was opened, until the user starts a run. */
let unasked: Scenario | null = null;
let running: AbortController | null = null;

/** Starts the tab's command, however large the scenario is. */
export function start(): void {
  agreedWork = Math.max(agreedWork, currentInspection.value?.facts?.work ?? 0);
  unasked = null;
  update();
}

export function cancel(): void {
  running?.abort();
  activity.value = { kind: "cancelled" };
}

export function followInspection(): void {
  slot.subscribe(() => {
    [agreedWork, unasked] = [0, scenario.peek()];
    batch(() => {
      [reports.value, tab.value, limitsOf.value] = [{}, "run", null];
    });
  });
  effect(() => {
    const [inspected, shown, platform] = [currentInspection.value, tab.value, limitsOf.value];
    untracked(() => update(inspected, shown, platform));
  });
}

function update(inspected = currentInspection.value, shown = tab.value, chosen = limitsOf.value): void {
  running?.abort();
  const [last, platform] = [reports.value[shown], shown === "limits" ? chosen : null];
  const work = inspected?.facts?.work ?? 0;
  if (!inspected) {
    activity.value = { kind: "waiting" };
  } else if (last?.of === inspected.of && last.platform === platform) {
    activity.value = { kind: "done" };
  } else if (!inspected.facts && platform === null) {
    activity.value = { kind: "invalid" };
  } else if (shown !== "limits" && work > Math.max(LIGHT_WORK, 2 * agreedWork)) {
    activity.value = { kind: "heavy", work };
  } else {
    void execute(shown, inspected.of, platform);
  }
}

async function execute(shown: Tab, of: Scenario, platform: string | null): Promise<void> {
  const [engine, { source, blobs }] = [new Engine(), sourceOf(of)];
  const request = (
    shown === "limits" ? { kind: "limits", source, platform } : { kind: "command", source, command: shown }
  ) satisfies Request;
  running = new AbortController();
  const stale = running.signal;
  const signal = of === unasked && shown === "run" ? AbortSignal.any([stale, AbortSignal.timeout(UNASKED_MS)]) : stale;
  const onProgress = (progress: number): void => {
    activity.value = { kind: "running", progress };
  };
  onProgress(0);
  try {
    const report = await engine.ask(request, { blobs, signal, onProgress });
    reports.value = { ...reports.value, [shown]: { report, of, platform } };
    activity.value = { kind: "done" };
  } catch (error) {
    if (!stale.aborted)
      activity.value = signal.aborted ? { kind: "slow" } : { kind: "failed", problems: problemsOf(error) };
  } finally {
    engine.release();
  }
}
