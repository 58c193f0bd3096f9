// What a pass requires.

import type { JSX } from "preact";
import { values } from "../state/inspection.ts";
import { attempt } from "../state/notice.ts";
import { change } from "../state/scenario.ts";
import { Input, Section, Select } from "./Field.tsx";
import { MOST_SHOWN, setting, valueAt } from "./values.ts";

/** The usual thresholds, which the form words as questions. It shows any other as it is written. */
const USUAL = [
  { start: "drop_rate <", bound: "0.1%", label: "Dropped requests stay under" },
  { start: "worst_minute.drop_rate <", bound: "1%", label: "Even in the worst minute, under" },
  { start: "loss_rate <", bound: "0.01%", label: "Actions lost after all retries stay under" },
  { start: "p99 <", bound: "5s", label: "99% of actions finish within" },
];

export function Thresholds(): JSX.Element {
  const written = valueAt(values.value, ["thresholds"]) ?? [];
  const thresholds = [written].flat().filter((threshold) => typeof threshold === "string");
  const write = (list: string[]): string[] => [setting(["thresholds"], list.length > 0 ? list : null)];
  const unused = USUAL.filter(({ start }) => !thresholds.some((threshold) => threshold.startsWith(start)));
  return (
    <Section title="What counts as a pass">
      {thresholds.slice(0, MOST_SHOWN).map((threshold, index) => {
        const usual = USUAL.find(({ start }) => threshold.startsWith(`${start} `) || threshold === start);
        const path = Array.isArray(written) ? ["thresholds", String(index)] : ["thresholds"];
        return (
          <Input
            key={`${String(index)} of ${String(thresholds.length)}`}
            label={usual?.label ?? `Threshold ${String(index + 1)}`}
            isWide={!usual}
            path={path}
            value={threshold.slice(usual?.start.length).trim()}
            write={(text) => [setting(path, `${usual?.start ?? ""} ${text}`.trim())]}
          >
            <button
              type="button"
              class="quiet icon"
              aria-label={`Remove ${threshold}`}
              onClick={() => attempt(change(write(thresholds.toSpliced(index, 1))))}
            >
              ×
            </button>
          </Input>
        );
      })}
      {unused.length > 0 && (
        <Select
          key={unused.length}
          label="Add a requirement"
          value=""
          options={[
            ["", "Choose…"],
            ...unused.map(({ start, bound, label }): [string, string] => [`${start} ${bound}`, `${label} ${bound}`]),
          ]}
          onChoose={(threshold) => change(write([...thresholds, threshold]))}
        />
      )}
    </Section>
  );
}
