// Who makes the calls: users, servers, homes and clients.

import type { JSX } from "preact";
import type { Value } from "../engine/protocol.ts";
import { facts, values } from "../state/inspection.ts";
import { Field, PresetField, Section } from "./Field.tsx";
import { keysAt, valueAt } from "./values.ts";

const ARRIVALS: [Value, string][] = [
  [null, "They are there from the start"],
  [{ "0s": "20%", "10m": "100%" }, "Over ten minutes"],
  [{ "0s": "5%", "2m": "5%", "3m": "100%" }, "In a rush of one minute"],
];

export function isGame(): boolean {
  return ["servers", "places"].some((section) => valueAt(values.value, [section]));
}

export function Users(): JSX.Element | null {
  if (!valueAt(values.value, ["users"])) return null;
  const [title, users] = isGame() ? ["Players", "players"] : ["Users", "users"];
  const session = ["users", "session"];
  return (
    <Section title={title}>
      <Field path={["users", "concurrent"]} label={`How many ${users} at the peak?`} />
      <Field path={["servers", "capacity"]} label="How many fit on a server?" />
      <Field path={["servers", "count"]} label="On how many servers?" />
      {keysAt(values.value, ["places"]).map((place) => (
        <Field key={place} path={["places", place, "capacity"]} label={`How many fit on a server of ${place}?`} />
      ))}
      <Field path={session} label="Each stays for" />
      <Field path={[...session, "exponential"]} label="On average they stay for" />
      <Field path={[...session, "lognormal", "median"]} label="Half of them leave within" />
      <Field path={[...session, "lognormal", "p95"]} label="95% of them leave within" />
      <PresetField path={["users", "shape"]} presets={ARRIVALS} label="How do they arrive?" />
    </Section>
  );
}

export function Homes(): JSX.Element {
  const kinds = keysAt(values.value, ["homes"]);
  return (
    <>
      {kinds.map((kind) => (
        <Section key={kind} title={kinds.length > 1 ? `Homes: ${kind}` : "Homes"}>
          <Field path={["homes", kind, "count"]} label="How many homes?" />
          <Field path={["homes", kind, "users"]} label="Linked accounts in each" />
          {facts.value?.deviceTypes.map((type) => (
            <Field
              key={type}
              path={["homes", kind, "devices", type]}
              label={`Devices in each: ${type.replaceAll("_", " ")}`}
              placeholder="0"
            />
          ))}
        </Section>
      ))}
    </>
  );
}

export function Clients(): JSX.Element | null {
  const groups = keysAt(values.value, ["clients"]);
  if (groups.length === 0) return null;
  return (
    <Section title="Clients">
      {groups.map((group) => (
        <Field key={group} path={["clients", group, "count"]} label={`How many copies of ${group} run?`} />
      ))}
    </Section>
  );
}
