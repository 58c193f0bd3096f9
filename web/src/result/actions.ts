// The next steps that a report proposes, as buttons.

import type { Action } from "../engine/protocol.ts";
import { tab } from "../state/result.ts";
import { changeWithUndo } from "../state/scenario.ts";
import { TABS } from "./tabs.ts";

export function labelOf({ set, command }: Action): string {
  return set.length > 0 ? `Apply and ${command}` : TABS[command].title;
}

export async function take({ set, command }: Action): Promise<void> {
  if (set.length > 0) await changeWithUndo(set, "The change is in your scenario.");
  tab.value = command;
  document.getElementById(`tab-${command}`)?.focus();
}
