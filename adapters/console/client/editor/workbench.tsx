import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { GraphView } from "../parts/graph.js";
import { Icon } from "../parts/icon.js";
import { Empty } from "../parts/page.js";
import { Diagnostics, ProblemNote } from "../parts/problem.js";
import { say } from "../preferences.js";
import { useData } from "../use-data.js";
import type { CodeEditor } from "./code-mirror.js";
import type { Schema, Vocabulary } from "./completion.js";
import { type Target, useCheck } from "./use-check.js";

interface Props {
  target: Target;
  text: string;
  onChange(text: string): void;
}

/** The text, what is wrong with it, and the graph that it gives. */
export function Workbench(props: Props) {
  const words = say();
  const { target, text } = props;
  const { noun } = target;
  const host = useRef<HTMLDivElement>(null);
  const current = useRef(props);
  current.current = props;
  const [editor, setEditor] = useState<CodeEditor>();
  const [isUnavailable, setUnavailable] = useState(false);
  const { diagnostics, graph, references, problem, source } = useCheck(target, text);
  const { data: schema } = useData<Schema>(noun === "workflow" ? "/api/schema" : undefined, { follows: "nothing" });
  const vocabulary = useRef<Vocabulary>({});
  vocabulary.current = { schema, references };

  useEffect(() => {
    const opening = import("./code-mirror.js").then(({ openEditor }) => {
      if (!host.current) return undefined;
      const { text } = current.current;
      return openEditor(host.current, {
        text,
        label: words.sourceText,
        hasFrontmatter: /^---\n[\s\S]*\n---/.test(text),
        vocabulary: () => vocabulary.current,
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
          {problem && <ProblemNote problem={{ ...problem, message: `${problem.message} ${words.notChecked}` }} />}
          {diagnostics?.length === 0 && source !== text && <p class="muted">{words.checking}</p>}
          {diagnostics?.length === 0 && source === text && (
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
