// Checks the scenario after each change.

import { computed, effect, signal } from "@preact/signals";
import { Engine, problemsOf } from "../engine/engine.ts";
import type { Catalog, Facts, Inspection, Value } from "../engine/protocol.ts";
import { scenario, slot, sourceOf } from "./scenario.ts";
import type { Scenario } from "./storage.ts";

/** A pause in typing. */
const DELAY_MS = 150;

export const catalog = signal<Catalog | null>(null);
export const inspection = signal<(Inspection & { of: Scenario }) | null>(null);
/** The last values that were valid YAML, so that the form stays while the user types in the editor. */
export const values = signal<Value>(null);
/** The facts of the last valid scenario, so that names are still offered while it has an error. */
export const facts = signal<Facts | null>(null);
/** The inspection, unless the scenario has changed since. */
export const currentInspection = computed(() => (inspection.value?.of === scenario.value ? inspection.value : null));

export function followScenario(): void {
  const engine = new Engine();
  let inspectedSlot = slot.peek();
  async function inspect(of: Scenario, signal: AbortSignal): Promise<void> {
    const { source, blobs } = sourceOf(of);
    const found = await engine
      .ask({ kind: "inspect", source }, { blobs, signal })
      .catch((error: unknown): Inspection => ({
        values: null,
        hasScripts: false,
        errors: problemsOf(error),
        warnings: [],
        facts: null,
      }));
    if (signal.aborted) return;
    const isSame = inspectedSlot === slot.value;
    inspectedSlot = slot.value;
    values.value = found.values ?? (isSame && of.text.trim() ? values.value : null);
    facts.value = found.facts ?? (isSame ? facts.value : null);
    inspection.value = { ...found, of };
  }
  effect(() => {
    if (!slot.value) return;
    const [of, stale] = [scenario.value, new AbortController()];
    const timer = setTimeout(() => void inspect(of, stale.signal), slot.value === inspectedSlot ? DELAY_MS : 0);
    return () => {
      clearTimeout(timer);
      stale.abort();
    };
  });
}
