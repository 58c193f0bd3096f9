// The limits that a scenario writes down itself.

import { Fragment, type JSX } from "preact";
import { values } from "../state/inspection.ts";
import { Field, Section } from "./Field.tsx";
import { MOST_SHOWN, keysAt } from "./values.ts";

export function Limits(): JSX.Element | null {
  const levels = keysAt(values.value, ["limits"]);
  const limits = levels.flatMap((level) => keysAt(values.value, ["limits", level]).map((name) => [level, name]));
  if (limits.length === 0) return null;
  return (
    <Section title="The API's limits">
      {limits.slice(0, MOST_SHOWN).map((limit) => (
        <Fragment key={limit.join(".")}>
          <Field path={["limits", ...limit, "base"]} label={`${limit.join(".")} allows`} />
          <Field path={["limits", ...limit, "period"]} label={`${limit.join(".")} counts over`} />
          <Field path={["limits", ...limit, "cap"]} label={`${limit.join(".")} saves up at most`} />
        </Fragment>
      ))}
    </Section>
  );
}
