import type { JSX } from "preact";

/** One of the engine's sentences, in which backticks mark code. */
export function Sentence({ text }: { text: string }): JSX.Element {
  return <>{text.split("`").map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>;
}
