// A first `plan`, `sweep` or threshold, for a scenario that lacks the one that its command needs.

import type { Action, Value } from "../engine/protocol.ts";
import { definitionOf, keysAt, setting, spelled, textAt, valueAt } from "../form/values.ts";
import type { Tab } from "../state/result.ts";

export function suggestion(root: Value, tab: Tab): Action | null {
  if ((tab === "plan" || tab === "advise") && !valueAt(root, ["thresholds"])) {
    return {
      text: "Require that under 0.1% of requests are dropped.",
      command: tab,
      set: [setting(["thresholds"], ["drop_rate < 0.1%"])],
    };
  }
  const counts = ["homes", "clients"].flatMap((section) =>
    keysAt(root, [section]).map((name) => [section, name, "count"]),
  );
  const path = [["users", "concurrent"], ...counts].find((path) => textAt(root, path));
  if (!path || valueAt(root, [tab])) return null;
  const [name, count] = [spelled(path), Number(textAt(root, definitionOf(root, path))?.replace(/[,_]/g, "")) || 1];
  const times = (...factors: number[]): string[] => factors.map((factor) => String(Math.ceil(factor * count)));
  if (tab === "plan") {
    const plan = { maximize: name, between: times(0.01, 10) };
    return { text: `Search for the largest \`${name}\` that passes.`, command: tab, set: [setting(["plan"], plan)] };
  }
  if (tab === "sweep") {
    const sweep = { [name]: [...new Set(times(0.5, 1, 2, 4))] };
    return {
      text: `Try \`${name}\` at half, twice and four times its value.`,
      command: tab,
      set: [setting(["sweep"], sweep)],
    };
  }
  return null;
}
