// The save library or the integration that makes the calls.

import { Fragment, type JSX } from "preact";
import type { Builtin, Value } from "../engine/protocol.ts";
import { catalog, values } from "../state/inspection.ts";
import { changeWithUndo, helper } from "../state/scenario.ts";
import { Field, Section, Select } from "./Field.tsx";
import { isMap, isOn, keysAt, removal, setting, textAt, valueAt } from "./values.ts";

/** Parameters that only give names, and so are left to the editor. */
const NAMES = new Set(["store", "key", "camera"]);

export function Libraries(): JSX.Element | null {
  const root = values.value;
  const offered = catalog.value?.libraries.filter((it) => it.platform && isOn(root, it.platform));
  if (!offered?.[0]) return null;
  const used = keysAt(root, ["libraries"]);
  const find = (name: string): Builtin | undefined =>
    offered.find((it) => it.name.toLowerCase() === name.toLowerCase());
  const builtin = (name: string): Builtin | undefined => find(textAt(root, ["libraries", name, "use"]) ?? name);
  const [first, sample, hasHomes] = [used[0], offered[0], Boolean(valueAt(root, ["homes"]))];
  return (
    <Section title={hasHomes ? "Integration" : "Saving"}>
      {used.length <= 1 && (
        <Select
          label={hasHomes ? "Which integration runs in the homes?" : "How does the game save?"}
          hint={first && builtin(first)?.description}
          value={first ?? ""}
          options={[...offered.map(({ name }): [string, string] => [name, name]), ["", "Only my own calls, below"]]}
          onChoose={(name) => replace(root, first, find(name), sample)}
        />
      )}
      {used.map((name) => (
        <Fragment key={name}>
          {used.length > 1 && <h3>{name}</h3>}
          {Object.entries(builtin(name)?.parameters ?? {})
            .filter(([key, parameter]) => !NAMES.has(key) && typeof parameter.default === "string")
            .map(([key, parameter]) => {
              const [label = key, hint] = parameter.description?.split(/\.(?: |$)/) ?? [];
              const placeholder = parameter.default as string;
              return <Field key={key} path={["libraries", name, key]} {...{ label, hint, placeholder }} />;
            })}
        </Fragment>
      ))}
    </Section>
  );
}

/** Workloads that a library stands in for are switched off rather than removed, so that their settings are kept. */
async function replace(
  root: Value,
  old: string | undefined,
  chosen: Builtin | undefined,
  sample: Builtin,
): Promise<void> {
  const platform = sample.platform ?? "";
  const [plain, withLibrary] = await Promise.all([starterValues(platform), starterValues(platform, sample.name)]);
  const byHand = keysAt(plain, ["workloads"]).filter((name) => !valueAt(withLibrary, ["workloads", name]));
  const has = (name: string): boolean => Boolean(valueAt(root, ["workloads", name]));
  if (!chosen) {
    const size = valueAt(root, ["libraries", old ?? "", "size"]) ?? valueAt(plain, ["vars", "profile"]) ?? null;
    const restored = byHand.map((name) => {
      const workload = valueAt(plain, ["workloads", name]);
      if (has(name) || !isMap(workload)) return setting(["workloads", name, "enabled"], null);
      return setting(["workloads", name], { ...workload, size });
    });
    return changeWithUndo(
      [removal(root, ["libraries", old ?? ""]), ...restored],
      "Your own calls replace the library.",
    );
  }
  const before = old === undefined ? firstParameters(root) : valueAt(root, ["libraries", old]);
  const takes = ([key, value]: [string, Value]): boolean =>
    value !== null && (["project", "in", "only"].includes(key) || key in (chosen.parameters ?? {}));
  const added = setting(
    ["libraries", chosen.name],
    Object.fromEntries(Object.entries(isMap(before) ? before : {}).filter(takes)),
  );
  if (old !== undefined)
    return changeWithUndo([added, setting(["libraries", old], null)], `${chosen.name} replaces ${old}.`);
  const disabled = byHand.filter(has).map((name) => setting(["workloads", name, "enabled"], "false"));
  return changeWithUndo(
    [added, ...disabled],
    `Added ${chosen.name}. Switch off any of your own calls that it replaces.`,
  );
}

function firstParameters(root: Value): Value {
  const size = valueAt(root, ["workloads", "autosave", "size"]) ?? null;
  return { size, project: keysAt(root, ["projects"])[0] ?? null };
}

async function starterValues(platform: string, library?: string): Promise<Value> {
  const text = await helper.ask({ kind: "starter", platform, library });
  return (await helper.ask({ kind: "inspect", source: { name: "starter.yaml", text, files: [] } })).values;
}
