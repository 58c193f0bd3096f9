// The repository's examples, each with the files that it reads.

import { readFileSync, readdirSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import type { Example } from "virtual:examples";
import type { Plugin } from "vite";
import { ask } from "./engine.ts";

export const SCENARIOS = fileURLToPath(new URL("../../scenarios", import.meta.url));
const MODULE = "virtual:examples";

/** Those with scripts are left out. Any other that the module cannot read fails the build. */
export function readExamples(): Example[] {
  const entries = readdirSync(SCENARIOS, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map((entry) => relative(SCENARIOS, join(entry.parentPath, entry.name)));
  const names = paths.map((path) => path.replaceAll(sep, "/")).sort();
  const contents = names.map((name) => readFileSync(join(SCENARIOS, name)));
  const files = names.map((name, index) => ({ name, text: String(contents[index]) }));
  return files
    .filter(({ name }) => /^[^/]+\.yaml$/.test(name))
    .flatMap(({ name, text }) => {
      const { facts, errors, hasScripts } = ask({ kind: "inspect", source: { name, text, files: names } }, contents);
      if (hasScripts) return [];
      if (!facts) throw new Error(errors.map((error) => error.rendered).join("\n"));
      const question = /^# (.*)/.exec(text)?.[1] ?? "";
      return { name, text, title: facts.name, question, files: facts.files.flatMap((index) => files[index] ?? []) };
    });
}

export function examples(): Plugin {
  return {
    name: "quotasim-examples",
    resolveId: (id) => (id === MODULE ? `\0${MODULE}` : null),
    load: (id) => (id === `\0${MODULE}` ? `export default ${JSON.stringify(readExamples())}` : null),
  };
}
