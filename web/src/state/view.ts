// Which parts of the page are in view.

import { signal } from "@preact/signals";

export type Pane = "questions" | "yaml" | "result";

/** The pane that a narrow screen shows. */
export const pane = signal<Pane>("questions");
/** On a wide screen, whether the result has all of it. */
export const isResultWide = signal(false);
export const isGalleryOpen = signal(false);
/** A range that the editor is asked to select. */
export const revealed = signal<[number, number] | null>(null);

export function show(shown: Pane): void {
  pane.value = shown;
  isResultWide.value = false;
}

export function reveal([from, to]: [number, number]): void {
  show("yaml");
  revealed.value = [from, to];
}
