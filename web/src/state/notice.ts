// The short message at the foot of the page.

import { signal } from "@preact/signals";

export interface Notice {
  text: string;
  isError?: boolean;
  action?: { label: string; run: () => void };
}

export const notice = signal<Notice | null>(null);

/** Waits for something that the user started, and tells them if it fails. */
export function attempt(work: Promise<unknown>): void {
  work.catch((error: unknown) => {
    notice.value = { text: error instanceof Error ? error.message : String(error), isError: true };
  });
}
