// The scenario that is open. Its text is the only record of the user's answers: the form reads it and rewrites it.

import { batch, signal } from "@preact/signals";
import { Engine } from "../engine/engine.ts";
import type { Source } from "../engine/protocol.ts";
import { notice } from "./notice.ts";
import { type Attachment, type Saved, type Scenario, Slot, load } from "./storage.ts";

/** For the short requests of the form and the menus. */
export const helper = new Engine();

export const scenario = signal<Scenario>({ name: "scenario.yaml", text: "", files: [] });
/** Changes when another scenario is opened. `null` until the first one is. */
export const slot = signal<Slot | null>(null);
export const isSaved = signal(true);

export function sourceOf({ name, text, files }: Scenario): { source: Source; blobs: Blob[] } {
  return { source: { name, text, files: files.map((file) => file.name) }, blobs: files.map((file) => file.blob) };
}

function save(isEdit: boolean): void {
  slot.value?.save(scenario.value, isEdit).then(
    () => (isSaved.value = true),
    () => (isSaved.value = false),
  );
}

/** `isOwn` lists it among the user's scenarios even if it is never edited. */
export function open(opened: Scenario, isOwn = false, into = new Slot()): void {
  if (slot.value?.id !== into.id) void slot.value?.close();
  batch(() => {
    // The editor has these line ends, and positions in the text must agree with it.
    scenario.value = { ...opened, text: opened.text.replace(/\r\n?/g, "\n") };
    slot.value = into;
    notice.value = null;
  });
  save(isOwn);
}

export async function openSaved(saved: Saved): Promise<void> {
  const before = slot.value;
  const loaded = await load(saved);
  if (slot.value === before) open(loaded, false, new Slot(saved, loaded.files));
}

export function setText(text: string): void {
  if (text === scenario.value.text) return;
  scenario.value = { ...scenario.value, text };
  save(true);
}

export function setFiles(files: Attachment[]): void {
  scenario.value = { ...scenario.value, files };
  save(true);
}

/** Writes settings into the text, each as `--set` takes it. */
export async function change(set: string[]): Promise<void> {
  const [before, openSlot] = [scenario.value, slot.value];
  const { source, blobs } = sourceOf(before);
  const text = await helper.ask({ kind: "rewrite", source, set }, { blobs });
  if (slot.value !== openSlot) return;
  // What was typed in the meantime must not be overwritten.
  if (scenario.value.text === before.text) setText(text);
  else await change(set);
}

/** A change with a notice that can undo it, until the text changes again. */
export async function changeWithUndo(set: string[], done: string): Promise<void> {
  const before = scenario.value.text;
  await change(set);
  const after = scenario.value.text;
  const shown = { text: done, action: { label: "Undo", run: () => setText(before) } };
  notice.value = shown;
  const stop = scenario.subscribe(({ text }) => {
    if (text === after) return;
    if (notice.peek() === shown) notice.value = null;
    stop();
  });
}
