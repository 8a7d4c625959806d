import { autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml, yamlFrontmatter } from "@codemirror/lang-yaml";
import { HighlightStyle, indentOnInput, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Annotation, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Diagnostic } from "../api.js";
import { complete, type Vocabulary } from "./completion.js";

export interface CodeEditor {
  setText(text: string): void;
  mark(diagnostics: Diagnostic[]): void;
  reveal(diagnostic: Diagnostic): void;
  destroy(): void;
}

interface Options {
  text: string;
  label: string;
  hasFrontmatter: boolean;
  vocabulary(): Vocabulary;
  onChange(text: string): void;
}

const fromPage = Annotation.define<true>();
const plainText = StreamLanguage.define({ token: (stream) => stream.skipToEnd() ?? null });

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent-ink)", fontWeight: "600" },
  { tag: [tags.string, tags.special(tags.string)], color: "var(--busy)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: [tags.punctuation, tags.meta], color: "var(--muted)" },
]);

const look = EditorView.theme({
  "&": { height: "100%", color: "var(--ink)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.65" },
  ".cm-content": { padding: "12px 0", caretColor: "var(--ink)" },
  ".cm-gutters": { background: "var(--sunken)", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { paddingLeft: "12px" },
  ".cm-line": { padding: "0 12px" },
  ".cm-activeLine": { background: "color-mix(in srgb, var(--ink) 4%, transparent)" },
  ".cm-tooltip-autocomplete > ul > li[aria-selected]": { background: "var(--accent)", color: "var(--on-accent)" },
  ".cm-tooltip": { background: "var(--surface)", border: "1px solid var(--line-strong)", fontFamily: "var(--sans)" },
});

/** The only module that imports CodeMirror. It is fetched when an editor opens. */
export function openEditor(
  host: HTMLElement,
  { text, label, hasFrontmatter, vocabulary, onChange }: Options,
): CodeEditor {
  // In a shadow root CodeMirror adopts a style sheet. In the page it would add a <style>, which the policy forbids.
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  const view = new EditorView({
    root,
    parent: root,
    doc: text,
    extensions: [
      lineNumbers(),
      lintGutter(),
      history(),
      indentOnInput(),
      autocompletion({ override: [(context) => complete(context, vocabulary())], icons: false }),
      highlightActiveLine(),
      highlightSpecialChars(),
      // Tab is left to move the focus.
      keymap.of([...defaultKeymap, ...historyKeymap]),
      hasFrontmatter ? yamlFrontmatter({ content: plainText }) : yaml(),
      syntaxHighlighting(colours),
      look,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        if (docChanged && !transactions.some((one) => one.annotation(fromPage))) onChange(state.doc.toString());
      }),
    ],
  });
  return {
    setText(insert) {
      const { doc } = view.state;
      if (insert === doc.toString()) return;
      view.dispatch({ changes: { from: 0, to: doc.length, insert }, annotations: fromPage.of(true) });
    },
    mark(diagnostics) {
      const marks = diagnostics.map((one) => ({
        ...rangeOf(view.state.doc, one),
        severity: one.severity,
        message: [one.message, one.hint].filter(Boolean).join("\n"),
      }));
      view.dispatch(setDiagnostics(view.state, marks));
    },
    reveal(diagnostic) {
      view.dispatch({ selection: { anchor: rangeOf(view.state.doc, diagnostic).from }, scrollIntoView: true });
      view.focus();
    },
    destroy: () => view.destroy(),
  };
}

/** A diagnostic gives a point. The word that starts there is underlined. */
function rangeOf(doc: Text, { line, column }: Diagnostic): { from: number; to: number } {
  const { from, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
  const start = Math.max(0, Math.min(column - 1, text.length));
  const word = /^[^\s,:]*/.exec(text.slice(start))?.[0] ?? "";
  return { from: from + start, to: from + start + word.length };
}
