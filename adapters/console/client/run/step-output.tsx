import type { Gate, Step } from "../api.js";
import { countOf, textOf } from "../format.js";
import { Artifact } from "../parts/artifact.js";
import { Markdown } from "../parts/markdown.js";
import { Section } from "../parts/page.js";
import { say } from "../preferences.js";

/** A map of thousands has outputs to match. The API gives all of them. */
const MAX_SHOWN_CHARACTERS = 20_000;

export function Verbatim({ value }: { value: unknown }) {
  const text = textOf(value);
  return <pre>{text.length > MAX_SHOWN_CHARACTERS ? `${text.slice(0, MAX_SHOWN_CHARACTERS)}\n…` : text}</pre>;
}

export function Result({ text, isProse }: { text: string; isProse: boolean }) {
  const isLong = text.length > MAX_SHOWN_CHARACTERS;
  const download = (event: MouseEvent): void => {
    (event.currentTarget as HTMLAnchorElement).href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  };
  return (
    <Section title={say().result}>
      {isProse && !isLong ? <Markdown text={text} /> : <Verbatim value={text} />}
      {isLong && (
        <a href="result.txt" download="result.txt" onClick={download}>
          {say().download("result.txt")}
        </a>
      )}
    </Section>
  );
}

export function Observation({
  run,
  of: { label, text, exact, file, problem },
}: {
  run: string;
  of: NonNullable<Step["observation"]>;
}) {
  return (
    <Section title={label}>
      {text !== undefined && <Markdown text={text} exact={exact} />}
      {file && <Artifact key={file.hash} run={run} file={file} exact={exact} startsOpen />}
      {problem && <p class="note warn">{problem}</p>}
    </Section>
  );
}

/** All that one try at a step gave. */
export function StepOutput({ run, step }: { run: string; step: Step }) {
  const words = say();
  const { feedback, error, notes = [], observation, result, outputs } = step;
  const hasOutputs = Object.keys(outputs ?? {}).length > 0;
  return (
    <>
      {feedback && (
        <p class="feedback">
          <strong>{words.feedback}</strong> {feedback}
        </p>
      )}
      {error && <pre class="note bad">{error}</pre>}
      {notes.map((note) => (
        <p key={note} class="note warn">
          {note}
        </p>
      ))}
      {observation && <Observation run={run} of={observation} />}
      {result && result !== observation?.text && !step.count && (
        <Result text={result} isProse={step.kind === "agent"} />
      )}
      {step.stderr && !error && (
        <Section title={words.stderr}>
          <Verbatim value={step.stderr} />
        </Section>
      )}
      {hasOutputs && (
        <Section title={words.outputs}>
          <Verbatim value={outputs} />
        </Section>
      )}
    </>
  );
}

export function Failures({ list, count }: { list: Gate["failures"]; count: number }) {
  if (count === 0) return null;
  return (
    <div class="note bad">
      <strong>{say().failedCount(countOf(count))}</strong>
      <ul>
        {list.map(({ step, key, error }) => (
          <li key={`${step} ${key}`}>
            <code>{key === step ? step : `${step} · ${key}`}</code> {error}
          </li>
        ))}
      </ul>
    </div>
  );
}
