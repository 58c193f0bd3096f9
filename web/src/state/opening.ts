// The ways to open a scenario: a starting one, a link, or dropped files.

import { isLink, readLink } from "./link.ts";
import { notice } from "./notice.ts";
import { helper, open, openSaved, scenario, setFiles, slot } from "./scenario.ts";
import { type Saved, lastOpen } from "./storage.ts";

export interface Starter {
  title: string;
  about: string;
  file: string;
  platform: string;
  library?: string;
}

export const GAME: Starter = {
  title: "Roblox game",
  about: "Data stores, and the errors 301 to 306",
  file: "my-game.yaml",
  platform: "roblox",
  library: "ProfileStore",
};
export const HOME: Starter = {
  title: "Nest integration",
  about: "Device Access, and RESOURCE_EXHAUSTED",
  file: "my-integration.yaml",
  platform: "nest-sandbox",
};
export const CUSTOM: Starter = {
  title: "Another API",
  about: "Any limits that you write down",
  file: "my-api.yaml",
  platform: "custom",
};
export const STARTERS = [GAME, HOME, CUSTOM];

export async function openStarter({ file, platform, library }: Starter): Promise<void> {
  const before = slot.value;
  const text = await helper.ask({ kind: "starter", platform, library });
  // On a slow network, the user may have opened something else by now.
  if (slot.value === before) open({ name: file, text, files: [] });
}

/** Opens the link in the address bar beside the user's own scenarios, and replaces none of them. */
export async function openLink(): Promise<void> {
  const { hash, pathname, search } = location;
  if (!isLink(hash)) return;
  history.replaceState(null, "", pathname + search);
  open(await readLink(hash), true);
}

export async function openLast(): Promise<void> {
  let saved: Saved | undefined;
  try {
    saved = lastOpen();
  } catch {
    // The browser blocks storage. The header says so when the first save fails.
  }
  await (saved ? openSaved(saved) : openStarter(GAME));
}

/** A YAML file is opened as a scenario, unless a scenario names it. All other files are attached. */
export async function addFiles(files: File[]): Promise<void> {
  const yaml = files.filter((file) => /\.ya?ml$/i.test(file.name));
  const texts = await Promise.all(yaml.map(readText));
  const isNamed = (file: File, index: number): boolean =>
    [scenario.value.text, ...texts.toSpliced(index, 1)].some((text) => text.replace(/#.*/g, "").includes(file.name));
  const index = yaml.findIndex((file, index) => !isNamed(file, index));
  const [main, text] = [yaml[index], texts[index]];
  const added = files.filter((file) => file !== main).map((file) => ({ name: file.name, blob: file }));
  if (main && text !== undefined) {
    open({ name: main.name, text, files: added }, true);
  } else if (added.length > 0) {
    const isReplaced = (name: string): boolean => added.some((file) => file.name === name.split("/").at(-1));
    setFiles([...scenario.value.files.filter((file) => !isReplaced(file.name)), ...added]);
    notice.value = { text: `Added ${added.map((file) => file.name).join(", ")}. Files stay in this browser.` };
  }
}

async function readText(file: File): Promise<string> {
  // The engine refuses anything over a megabyte, and the editor need not hold much more to show that.
  if (file.size > 4 << 20) throw new Error(`${file.name} is too large for a scenario.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 or UTF-16 text. Save it as UTF-8.`);
  }
}
