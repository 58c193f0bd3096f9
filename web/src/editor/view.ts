// A CodeMirror view that stays in step with the open scenario.

import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { type Diagnostic, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { type ChangeSpec, EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { effect } from "@preact/signals";
import type { Problem } from "../engine/protocol.ts";
import { currentInspection } from "../state/inspection.ts";
import { scenario, setText, slot } from "../state/scenario.ts";
import { revealed } from "../state/view.ts";
import { complete } from "./completion.ts";
import { theme } from "./theme.ts";

const extensions = [
  yaml(),
  theme,
  history(),
  lineNumbers(),

  highlightActiveLine(),
  highlightSpecialChars(),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  autocompletion({ override: [complete], icons: false }),
  // Tab leaves the editor unless it accepts a completion, so that the keyboard is never trapped.
  keymap.of([{ key: "Tab", run: acceptCompletion }, ...closeBracketsKeymap, ...defaultKeymap]),
  keymap.of([...searchKeymap, ...historyKeymap, ...lintKeymap]),
  EditorView.contentAttributes.of({ "aria-label": "The scenario's YAML" }),
  EditorView.updateListener.of((update) => {
    if (update.docChanged) setText(update.state.doc.toString());
  }),
];

/** Gives the function that removes the editor again. */
export function mountEditor(host: HTMLElement): () => void {
  // In a shadow root CodeMirror needs no inline style sheet, which the content security policy forbids.
  const root = host.attachShadow({ mode: "open" });
  const view = new EditorView({ parent: root, root });
  const stops = [
    slot.subscribe(() => {
      view.setState(EditorState.create({ doc: scenario.value.text, extensions }));
    }),
    scenario.subscribe(({ text }) => {
      const shown = view.state.doc.toString();
      if (text !== shown) view.dispatch({ changes: difference(shown, text), annotations: isolateHistory.of("full") });
    }),
    effect(() => {
      if (!currentInspection.value) return;
      const { errors, warnings } = currentInspection.value;
      const marked = [...marks(errors, "error"), ...marks(warnings, "warning")];
      view.dispatch(
        setDiagnostics(
          view.state,
          marked.filter((mark) => mark.to <= view.state.doc.length),
        ),
      );
    }),
    revealed.subscribe((range) => {
      if (!range || range[1] > view.state.doc.length) return;
      // The pane may be hidden until the next frame.
      requestAnimationFrame(() => {
        view.dispatch({ selection: { anchor: range[0], head: range[1] }, scrollIntoView: true });
        view.focus();
      });
    }),
  ];
  return () => {
    for (const stop of stops) stop();
    view.destroy();
  };
}

function marks(problems: Problem[], severity: Diagnostic["severity"]): Diagnostic[] {
  return problems.flatMap(({ message, remarks, range }) =>
    range ? { from: range[0], to: range[1], severity, message: [message, ...remarks].join("\n") } : [],
  );
}

/** Replaces only what differs, so that the cursor and the scroll position stay. */
function difference(old: string, text: string): ChangeSpec {
  const most = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < most && old[start] === text[start]) start++;
  while (end < most - start && old.at(-1 - end) === text.at(-1 - end)) end++;
  return { from: start, to: old.length - end, insert: text.slice(start, text.length - end) };
}
