import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { ProblemList } from "../shell/ProblemList.tsx";
import { inspection } from "../state/inspection.ts";
import { scenario, slot } from "../state/scenario.ts";
import { mountEditor } from "./view.ts";

export function EditorPane(): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => (host.current ? mountEditor(host.current) : undefined), []);
  const { errors = [], warnings = [] } = inspection.value ?? {};
  return (
    <section class="pane yaml" aria-label="YAML">
      <div class="pane-head">
        <h2>{scenario.value.name}</h2>
        <span class="hint desk-only">
          <kbd>Ctrl</kbd> <kbd>Space</kbd> lists the fields
        </span>
      </div>
      <div class="editor" ref={host} inert={!slot.value} />
      <div class="editor-problems">
        <ProblemList problems={errors} severity="error" />
        <ProblemList problems={warnings} severity="warning" />
      </div>
    </section>
  );
}
