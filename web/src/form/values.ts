// Reads a scenario's values by path, and spells settings as `--set` takes them.

import type { Value } from "../engine/protocol.ts";

export type Path = string[];

/** Of one kind of thing in the form. Thousands would freeze the page, and the editor has them all. */
export const MOST_SHOWN = 100;

export function isMap(value: Value | undefined): value is Record<string, Value> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Letter case does not matter in a scenario's names. */
export function valueAt(root: Value, path: Path): Value | undefined {
  return path.reduce<Value | undefined>((value, key) => {
    if (Array.isArray(value)) return value[Number(key)];
    if (!isMap(value)) return undefined;
    if (Object.hasOwn(value, key)) return value[key];
    return Object.entries(value).find(([name]) => name.toLowerCase() === key.toLowerCase())?.[1];
  }, root);
}

export function textAt(root: Value, path: Path): string | undefined {
  const value = valueAt(root, path);
  return typeof value === "string" ? value : undefined;
}

export function keysAt(root: Value, path: Path): string[] {
  const value = valueAt(root, path);
  return isMap(value)
    ? Object.keys(value)
        .filter((key) => key !== "*")
        .slice(0, MOST_SHOWN)
    : [];
}

/** The path of the variable that the value at `path` stands for, or else `path` itself. */
export function definitionOf(root: Value, path: Path): Path {
  const name = /^\$([\p{L}_][^*]*)$/u.exec(textAt(root, path) ?? "")?.[1];
  return name !== undefined && textAt(root, ["vars", name]) !== undefined ? ["vars", name] : path;
}

export function spelled(path: Path): string {
  return path.map((key) => (/^[\w/-]+$/.test(key) ? key : JSON.stringify(key))).join(".");
}

/** JSON is YAML, and keeps the user's text from being read as anything else. `null` removes the setting. */
export function setting(path: Path, value: Value): string {
  return `${spelled(path)}=${JSON.stringify(value)}`;
}

/** Removes an entry, and with it a section that would be left empty. */
export function removal(root: Value, [section, name]: [string, string]): string {
  const entries = valueAt(root, [section]);
  return setting(isMap(entries) && Object.keys(entries).length === 1 ? [section] : [section, name], null);
}

export function unusedName(root: Value, section: string, stem: string): string {
  let name = stem;
  for (let number = 2; valueAt(root, [section, name]) !== undefined; number++) name = `${stem}-${String(number)}`;
  return name;
}

/** Whether the scenario uses this built-in platform, or another of the same vendor. */
export function isOn(root: Value, platform: string): boolean {
  const vendor = (name: string): string | undefined => name.toLowerCase().split("-")[0];
  return [valueAt(root, ["platform"])]
    .flat()
    .some((name) => typeof name === "string" && vendor(name) === vendor(platform));
}
