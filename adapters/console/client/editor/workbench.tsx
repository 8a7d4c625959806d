import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { GraphView } from "../parts/graph.js";
import { Icon } from "../parts/icon.js";
import { Empty } from "../parts/page.js";
import { Diagnostics } from "../parts/problem.js";
import { say } from "../preferences.js";
import type { CodeEditor } from "./code-mirror.js";
import { useCheck } from "./use-draft.js";

interface Props {
  noun: "workflow" | "persona";
  /** The name of what is being edited. */
  replaces?: string;
  text: string;
  onChange(text: string): void;
}

/** The text, what is wrong with it, and the graph that it gives. */
export function Workbench(props: Props) {
  const words = say();
  const { noun, replaces, text } = props;
  const host = useRef<HTMLDivElement>(null);
  const current = useRef(props);
  current.current = props;
  const [editor, setEditor] = useState<CodeEditor>();
  const [isUnavailable, setUnavailable] = useState(false);
  const { diagnostics, graph } = useCheck(noun, text, replaces);

  useEffect(() => {
    const opening = import("./code-mirror.js").then(({ openEditor }) => {
      if (!host.current) return undefined;
      const { text } = current.current;
      return openEditor(host.current, {
        text,
        label: words.sourceText,
        hasFrontmatter: /^---\n[\s\S]*\n---/.test(text),
        onChange: (typed) => current.current.onChange(typed),
      });
    });
    opening.then(setEditor, () => setUnavailable(true));
    return () =>
      void opening.then(
        (opened) => opened?.destroy(),
        () => {},
      );
  }, []);
  useLayoutEffect(() => editor?.setText(text), [editor, text]);
  useEffect(() => editor?.mark(diagnostics ?? []), [editor, diagnostics]);

  const hasErrors = diagnostics?.some(({ severity }) => severity === "error");
  return (
    <div class={`workbench ${noun}-bench`}>
      <div class="card source">
        {isUnavailable && <Empty>{words.editorUnavailable}</Empty>}
        <div class="code" ref={host} />
        <footer aria-live="polite">
          {diagnostics?.length === 0 && (
            <p class="all-clear">
              <Icon name="check" /> {words.noProblems}
            </p>
          )}
          <Diagnostics list={diagnostics ?? []} onPick={(one) => editor?.reveal(one)} />
        </footer>
      </div>
      {noun === "workflow" && (
        <div class={hasErrors ? "card canvas stale" : "card canvas"}>
          {graph ? <GraphView graph={graph} /> : hasErrors && <Empty>{words.noGraph}</Empty>}
        </div>
      )}
    </div>
  );
}
