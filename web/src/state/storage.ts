// Scenarios that are kept in this browser. Text goes to localStorage, whose writes end before a page can close.

import { del, get, set } from "idb-keyval";

export interface Attachment {
  name: string;
  blob: Blob;
}

export interface Scenario {
  /** The file's name. */
  name: string;
  text: string;
  files: Attachment[];
}

export interface Saved {
  id: string;
  name: string;
  text: string;
  savedAt: number;
  /** An example or a starting scenario that is unchanged is kept only until another is opened. */
  isOwn: boolean;
}

const PREFIX = "quotasim.scenario.";
const OPEN = "quotasim.open";

/** The latest first. */
export function allSaved(): Saved[] {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  return keys.flatMap((key) => read(key.slice(PREFIX.length)) ?? []).sort((a, b) => b.savedAt - a.savedAt);
}

function read(id: string): Saved | null {
  return JSON.parse(localStorage.getItem(PREFIX + id) ?? "null") as Saved | null;
}

/** The scenario that this tab had open, or else the latest. */
export function lastOpen(): Saved | undefined {
  return read(sessionStorage.getItem(OPEN) ?? "") ?? allSaved()[0];
}

export async function load({ id, name, text }: Saved): Promise<Scenario> {
  return { name, text, files: (await get<Attachment[]>(PREFIX + id)) ?? [] };
}

export async function forget(id: string): Promise<void> {
  localStorage.removeItem(PREFIX + id);
  await del(PREFIX + id);
}

/** Where one open scenario is saved. */
export class Slot {
  #saved: Saved | null;
  #files: Attachment[] | null;

  /** Without `saved`, the scenario is new. */
  constructor(saved: Saved | null = null, files: Attachment[] | null = null) {
    this.#saved = saved;
    this.#files = files;
  }

  get id(): string | undefined {
    return this.#saved?.id;
  }

  async save({ name, text, files }: Scenario, isEdit: boolean): Promise<void> {
    const last = this.#saved;
    // If another tab has changed the scenario, both versions are kept.
    const isCurrent = last !== null && read(last.id)?.text === last.text;
    const id = isCurrent ? last.id : crypto.getRandomValues(new Uint32Array(2)).join("-");
    const savedAt = isEdit || !last ? Date.now() : last.savedAt;
    const saved = { id, name, text, savedAt, isOwn: isEdit || (last?.isOwn ?? false) };
    localStorage.setItem(PREFIX + id, JSON.stringify(saved));
    sessionStorage.setItem(OPEN, id);
    this.#saved = saved;
    const hasNewFiles = isCurrent ? files !== this.#files : files.length > 0;
    this.#files = files;
    if (hasNewFiles) await set(PREFIX + id, files);
  }

  async close(): Promise<void> {
    if (this.#saved && read(this.#saved.id)?.isOwn === false) await forget(this.#saved.id);
  }
}
