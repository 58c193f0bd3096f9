// Completions from the engine's schema, and from the names that the scenario defines.

import { type Completion, type CompletionContext, type CompletionResult } from "@codemirror/autocomplete";
import type { Schema } from "../engine/protocol.ts";
import { keysAt } from "../form/values.ts";
import { catalog, facts, values } from "../state/inspection.ts";
import { scenario } from "../state/scenario.ts";
import { contextAt } from "./context.ts";

export function complete({ state, pos, explicit }: CompletionContext): CompletionResult | null {
  const context = contextAt(state.sliceDoc(0, pos), pos);
  // After a colon and a space the values are offered at once. Elsewhere Enter must still start a new line.
  if (!context || !(explicit || context.typed || state.sliceDoc(pos - 2, pos) === ": ")) return null;
  const { path, isKey, earlierKeys, typed } = context;
  const hasColon = /^[\w-]*:/.test(state.sliceDoc(pos, state.doc.lineAt(pos).to));
  const options = isKey
    ? keyOptions(path)
        .filter((option) => !earlierKeys.includes(option.label))
        .map((option) => ({ ...option, type: "property", apply: hasColon ? option.label : `${option.label}: ` }))
    : valueOptions(path, typed);
  return { from: pos - typed.length, options };
}

/** Every form that the value at a path may take. */
function schemasAt(path: string[]): Schema[] {
  const forms = (schema: Schema): Schema[] => [schema, ...(schema.anyOf ?? []).flatMap(forms)];
  const child = (schema: Schema, key: string): Schema[] => {
    const found = schema.properties?.[key.toLowerCase()] ?? schema.items ?? schema.additionalProperties;
    return typeof found === "object" ? forms(found) : [];
  };
  const root = catalog.value ? [catalog.value.schema] : [];
  return path.reduce((schemas, key) => schemas.flatMap((schema) => child(schema, key)), root);
}

function described(label: string, info?: string): Completion {
  return info ? { label, info } : { label };
}

function keyOptions(path: string[]): Completion[] {
  const libraries = catalog.value?.libraries ?? [];
  if (path[0] === "libraries" && path.length === 1) {
    return libraries.map((library) => described(library.name, library.description));
  }
  if (path[0] === "homes" && path[2] === "devices")
    return (facts.value?.deviceTypes ?? []).map((type) => described(type));
  const library = libraries.find(({ name }) => path.join(".") === `libraries.${name}`);
  const fields: Schema["properties"][] = [
    library?.parameters ?? {},
    ...schemasAt(path).map((schema) => schema.properties),
  ];
  return fields.flatMap((map) => Object.entries(map ?? {}).map(([key, field]) => described(key, field.description)));
}

function valueOptions(path: string[], typed: string): Completion[] {
  const defined = (...at: string[]): string[] => keysAt(values.value, at);
  if (typed.startsWith("$")) return defined("vars").map((name) => described(`$${name}`));
  const field = path.findLast((key) => !/^\d+$/.test(key));
  if (field === "platform" || field === "use") {
    const builtins = (field === "use" ? catalog.value?.libraries : catalog.value?.platforms) ?? [];
    return builtins.map((builtin) => described(builtin.name, builtin.description));
  }
  const files = scenario.value.files.map((file) => file.name);
  const names = new Map([
    ["call", facts.value?.calls],
    ["after", facts.value?.workloads],
    ["per", ["user", "server", "home", "device", ...(facts.value?.deviceTypes ?? []), ...defined("clients")]],
    ["project", defined("projects")],
    ["in", defined("places")],
    ["only", [...defined("users", "groups"), ...defined("homes")]],
    ["shape", files],
    ["replay", files],
  ]);
  const words = schemasAt(path).flatMap((schema) => [...(schema.enum ?? []), ...(schema.examples ?? [])]);
  // An example of a number or a duration shows the form, and is in the way once the user types their own.
  const offered = words.map(String).filter((word) => word !== "null" && !(typed && /^\d/.test(word)));
  return [...new Set([...(names.get(field ?? "") ?? []), ...offered])].map((label) => described(label));
}
