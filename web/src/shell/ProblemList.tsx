import type { JSX } from "preact";
import type { Problem } from "../engine/protocol.ts";
import { inspection } from "../state/inspection.ts";
import { reveal } from "../state/view.ts";
import { Sentence } from "./Sentence.tsx";

export function ProblemList({
  problems,
  severity,
}: {
  problems: Problem[];
  severity: "error" | "warning";
}): JSX.Element | null {
  if (problems.length === 0) return null;
  return (
    <ul class={`problems ${severity}`} aria-label={`${severity}s`}>
      {problems.map((problem, index) => (
        <li key={index}>
          <Description problem={problem} />
        </li>
      ))}
    </ul>
  );
}

function Description({ problem: { message, remarks, rendered, range } }: { problem: Problem }): JSX.Element {
  // A line of another file can only be quoted.
  if (!range && rendered.includes("-->")) return <pre tabIndex={0}>{rendered}</pre>;
  const line = range && inspection.value?.of.text.slice(0, range[0]).split("\n").length;
  return (
    <>
      <p>
        {range && (
          <button type="button" class="quiet" onClick={() => reveal(range)}>
            Line {line}
          </button>
        )}{" "}
        <Sentence text={message} />
      </p>
      {remarks.map((remark) => (
        <p key={remark} class="hint">
          <Sentence text={remark} />
        </p>
      ))}
    </>
  );
}
