// The editor's look. The colours are the page's, so they follow its light or dark scheme.

import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

export const theme = [
  EditorView.theme({
    "&": { height: "100%", color: "var(--ink)", fontSize: "var(--code-size)" },
    "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "-2px" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
    ".cm-content": { padding: "10px 0", caretColor: "var(--ink)" },

    ".cm-gutters": { border: "none", background: "var(--card)", color: "var(--soft)" },
    ".cm-activeLine": { background: "color-mix(in srgb, var(--accent) 7%, transparent)" },
    ".cm-tooltip, .cm-panels": { border: "1px solid var(--line)", background: "var(--card)", color: "var(--ink)" },
    ".cm-tooltip": { borderRadius: "6px", boxShadow: "var(--shadow)" },
    ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent)", color: "var(--on-accent)" },
    ".cm-completionInfo, .cm-diagnostic": { maxWidth: "26em", font: "13px/1.4 var(--sans)" },
    ".cm-button, .cm-textfield": { border: "1px solid var(--line)", background: "var(--page)", color: "var(--ink)" },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.propertyName, color: "var(--accent)" },
      { tag: tags.string, color: "var(--pass)" },
      { tag: [tags.comment, tags.punctuation, tags.meta], color: "var(--soft)" },
    ]),
  ),
];
