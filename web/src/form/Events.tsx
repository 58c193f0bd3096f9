// The length of the run, and the restarts, crashes and outages in it.

import type { JSX } from "preact";
import { facts, values } from "../state/inspection.ts";
import { attempt } from "../state/notice.ts";
import { change, changeWithUndo } from "../state/scenario.ts";
import { Field, Section } from "./Field.tsx";
import { isGame } from "./People.tsx";
import { keysAt, removal, setting, unusedName, valueAt } from "./values.ts";

export function Events(): JSX.Element {
  function add(name: string, event: Record<string, string>): void {
    const path = ["events", unusedName(values.value, "events", name)];
    attempt(change([setting(path, { at: facts.value?.halfway ?? "1m", ...event })]));
  }
  return (
    <Section title="What happens">
      <Field path={["duration"]} label="How long to simulate" placeholder="as in 30m" />
      {keysAt(values.value, ["events"]).map((name) => (
        <Event key={name} name={name} />
      ))}
      <div class="row">
        {isGame() && (
          <button type="button" class="quiet" onClick={() => add("update", { restart: "100%" })}>
            + Publish an update
          </button>
        )}
        <button type="button" class="quiet" onClick={() => add("incident", { outage: "2m" })}>
          + Add an outage
        </button>
      </div>
    </Section>
  );
}

function Event({ name }: { name: string }): JSX.Element {
  const at = (field: string): string[] => ["events", name, field];
  const remove = (): void => attempt(changeWithUndo([removal(values.value, ["events", name])], `Removed ${name}.`));
  return (
    <div class="event" role="group" aria-label={name}>
      <div class="row spread">
        <h3>{name}</h3>
        <button type="button" class="quiet" aria-label={`Remove ${name}`} onClick={remove}>
          Remove
        </button>
      </div>
      <Field path={at("at")} label="Starts at" />
      <Field path={at("restart")} label="Servers that restart" />
      {valueAt(values.value, at("restart")) && <Field path={at("over")} label="Spread over" placeholder="0s" />}
      <Field path={at("crash")} label="Servers that crash" />
      <Field path={at("outage")} label="The service fails for" />
    </div>
  );
}
