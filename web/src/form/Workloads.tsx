// The scenario's own calls, each in a card that unfolds.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { facts, values } from "../state/inspection.ts";
import { attempt } from "../state/notice.ts";
import { change, changeWithUndo } from "../state/scenario.ts";
import { Field, NameField, Section, Select } from "./Field.tsx";
import { isGame } from "./People.tsx";
import { keysAt, removal, setting, textAt, unusedName, valueAt } from "./values.ts";

interface Trigger {
  field: string;
  value: string;
  label: string;
}

const TIMERS: Trigger[] = [
  { field: "every", value: "1m", label: "On a timer" },
  { field: "rate", value: "1/min", label: "At random moments" },
];
const VISITS: Trigger[] = [
  { field: "when", value: "join", label: "On joining" },
  { field: "when", value: "leave", label: "On leaving" },
];

function owners(): string[] {
  const has = (section: string): boolean => Boolean(valueAt(values.value, [section]));
  return [
    ...(has("users") || has("homes") ? ["user"] : []),
    ...(isGame() ? ["server"] : []),
    ...(has("homes") ? ["home", "device", ...(facts.value?.deviceTypes ?? [])] : []),
    ...keysAt(values.value, ["clients"]),
  ];
}

export function Workloads(): JSX.Element {
  const [added, setAdded] = useState<string>();
  const [per, call] = [owners()[0], facts.value?.calls[0]];
  function add(per: string, call: string): void {
    const name = unusedName(values.value, "workloads", "new-call");
    setAdded(name);
    attempt(change([setting(["workloads", name], { per, every: "1m", call })]));
  }
  return (
    <Section title="Your own calls">
      {keysAt(values.value, ["workloads"]).map((name) => (
        <Workload key={name} name={name} isNew={name === added} />
      ))}
      {per && call && (
        <button type="button" class="quiet" onClick={() => add(per, call)}>
          + Add a call
        </button>
      )}
    </Section>
  );
}

function Workload({ name, isNew }: { name: string; isNew: boolean }): JSX.Element {
  const [isOpen, setOpen] = useState(isNew);
  const at = (...path: string[]): string[] => ["workloads", name, ...path];
  const text = (field: string): string | undefined => textAt(values.value, at(field));
  const isOn = !/^(false|no|off)$/i.test(text("enabled") ?? "");
  const triggers = text("per") === "user" && isGame() ? [...TIMERS, ...VISITS] : TIMERS;
  const trigger = triggers.find(({ field, value }) => (field === "when" ? text(field) === value : text(field)));
  const summary = [
    text("call"),
    text("every") && `every ${text("every") ?? ""}`,
    text("rate"),
    text("when") && `on ${text("when") ?? ""}`,
  ];

  return (
    <details class="workload" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <b>{name}</b> <span class="hint">{isOn ? summary.filter(Boolean).join(", ") : "switched off"}</span>
      </summary>
      {isOpen && (
        <div class="workload-fields">
          <NameField path={at("call")} names={facts.value?.calls ?? []} label="Which call?" />
          <NameField path={at("per")} names={owners()} label="Made for each" />
          {trigger && (
            <Select
              label="When?"
              value={trigger.label}
              options={triggers.map(({ label }) => [label, label])}
              onChoose={(label) =>
                change(triggers.filter((it) => it.label === label).map((it) => setting(at(it.field), it.value)))
              }
            />
          )}
          <Field path={at("every")} label="Time between calls" />
          <Field path={at("rate")} label="How often, on average" />
          <Field path={at("at")} label="At this time" />
          <Field path={at("count")} label="Calls each time" placeholder="1" />
          <Field path={at("size")} label="Size of the value" placeholder={isGame() ? "as in 2KB" : undefined} />
          <Field path={at("key")} label="Key" placeholder={isGame() ? "its own" : undefined} />
          <Field
            path={at("retry", "attempts")}
            label="Attempts, with retries"
            placeholder={text("retry") ? undefined : "1"}
          />
          <Field
            path={at("retry", "wait")}
            label="Wait before a retry"
            placeholder={textAt(values.value, at("retry", "attempts")) && "as in 1s"}
          />
          <div class="row">
            <button type="button" onClick={() => attempt(change([setting(at("enabled"), isOn ? "false" : null)]))}>
              {isOn ? "Switch off" : "Switch on"}
            </button>
            <button
              type="button"
              onClick={() => attempt(changeWithUndo([removal(values.value, ["workloads", name])], `Removed ${name}.`))}
            >
              Remove
            </button>
          </div>
        </div>
      )}
    </details>
  );
}
