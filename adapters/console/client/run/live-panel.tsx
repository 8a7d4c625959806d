import { useLayoutEffect, useRef } from "preact/hooks";
import { type Activity, call, path, type Run } from "../api.js";
import { draftOf } from "../drafts.js";
import { clockOf, nameOf, textOf } from "../format.js";
import { submitOnControlEnter } from "../parts/dialog.js";
import { Section } from "../parts/page.js";
import { ProblemNote } from "../parts/problem.js";
import { say } from "../preferences.js";
import { useAction } from "../use-action.js";
import { useActivity } from "./activity.js";

/** Within this of the end, the reader is following the log and not looking back. */
const NEAR_THE_END = 40;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are a terminal's colours and movements.
const TERMINAL_CODES = /\u001b\[[0-9;?]*[A-Za-z]/g;

/** What a run's agents and scripts do, as they do it, and the way to speak to the agents. */
export function LivePanel({ run, isBrief }: { run: Run; isBrief?: boolean }) {
  const lines = useActivity(run.id);
  const log = useRef<HTMLOListElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (isFollowing.current) log.current?.scrollTo(0, log.current.scrollHeight);
  }, [lines]);
  return (
    <Section title={say().tabs.activity}>
      <ol
        ref={log}
        class={isBrief ? "activity brief" : "activity"}
        aria-label={say().tabs.activity}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          isFollowing.current = scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
        }}
      >
        {lines.length === 0 && <li class="muted">{say().noActivity}</li>}
        {lines.map((line) => (
          <li key={`${line.seq} ${line.step} ${line.type} ${line.id} ${line.at}`} class={line.type}>
            <p class="meta">
              <time>{clockOf(line.at)}</time>
              <span>{line.step}</span>
            </p>
            <Line of={line} />
          </li>
        ))}
      </ol>
      <Steering run={run} />
    </Section>
  );
}

function Line({ of: { type, text = "", name, input, output, isError, by } }: { of: Activity }) {
  const words = say();
  switch (type) {
    case "output":
      return <code>{text.replace(TERMINAL_CODES, "").trimEnd()}</code>;
    case "tool-call":
    case "tool-result": {
      const detail = type === "tool-call" ? textOf(input ?? "") : (output ?? "");
      return (
        <details class={isError ? "bad" : undefined}>
          <summary>
            <strong>{type === "tool-call" ? name : `↳ ${name}`}</strong> <code>{detail.slice(0, 200)}</code>
          </summary>
          <pre>{detail}</pre>
        </details>
      );
    }
    case "told":
      return (
        <p class="feedback">
          <strong>{by && words.said(nameOf(by))}</strong> {text}
        </p>
      );
    case "unheard":
      return <p class="note warn">{`${words.unheard} ${text}`}</p>;
    case "truncated":
      return <p class="muted">{words.logTruncated}</p>;
    default:
      return <p>{text}</p>;
  }
}

export const steeringDraft = (run: string) => draftOf<string>(`message to ${run}`);

function Steering({ run }: { run: Run }) {
  const words = say();
  const [text = "", setText] = steeringDraft(run.id);
  const { isBusy, problem, perform } = useAction();
  const mayTell = run.actions.includes("tell");
  if (!mayTell && text === "") return null;
  async function tell(): Promise<void> {
    await call("POST", path`/api/runs/${run.id}/messages`, { text });
    if (steeringDraft(run.id)[0] === text) setText(undefined);
  }
  return (
    <form
      class="stack"
      onKeyDown={submitOnControlEnter}
      onSubmit={(event) => {
        event.preventDefault();
        perform(tell);
      }}
    >
      <div class="row compose">
        <textarea
          required
          rows={1}
          aria-label={words.tellAgent}
          placeholder={words.tellAgent}
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value || undefined)}
        />
        <button type="submit" disabled={!mayTell} aria-disabled={isBusy}>
          {words.send}
        </button>
      </div>
      <ProblemNote problem={problem} />
    </form>
  );
}
