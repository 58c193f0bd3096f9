// The curves, logs and other files that come with the scenario.

import type { JSX } from "preact";
import { FilePicker } from "../shell/FilePicker.tsx";
import { values } from "../state/inspection.ts";
import { attempt } from "../state/notice.ts";
import { changeWithUndo, scenario, setFiles } from "../state/scenario.ts";
import type { Attachment } from "../state/storage.ts";
import { Section } from "./Field.tsx";
import { setting, valueAt } from "./values.ts";

export function Files(): JSX.Element {
  return (
    <Section title="Your data">
      {scenario.value.files.map((file) => (
        <AttachedFile key={file.name} file={file} />
      ))}
      <p class="hint">
        Drop a CSV file on this page: a curve of users, such as a Creator Hub export, or a log of calls.
      </p>
      <FilePicker label="+ Add a file" class="quiet" />
    </Section>
  );
}

function AttachedFile({ file }: { file: Attachment }): JSX.Element {
  const isUsed = JSON.stringify(values.value).includes(JSON.stringify(file.name).slice(1, -1));
  const use = (path: string[], done: string): void => attempt(changeWithUndo([setting(path, file.name)], done));
  return (
    <div class="event" role="group" aria-label={file.name}>
      <div class="row spread">
        <h3>{file.name}</h3>
        <button
          type="button"
          class="quiet"
          aria-label={`Remove ${file.name}`}
          onClick={() => setFiles(scenario.value.files.filter((other) => other !== file))}
        >
          Remove
        </button>
      </div>
      {!isUsed && !/\.ya?ml$/i.test(file.name) && (
        <div class="row">
          {valueAt(values.value, ["users"]) && (
            <button
              type="button"
              onClick={() => use(["users", "shape"], "The number of users now follows this curve.")}
            >
              Use as the curve of users
            </button>
          )}
          <button type="button" onClick={() => use(["replay"], "The log is now replayed beside the other calls.")}>
            Replay as a log
          </button>
        </div>
      )}
    </div>
  );
}
