import { useState } from "preact/hooks";
import { call, type Diagnostic, path } from "../api.js";
import { Diagnostics, ProblemNote } from "../parts/problem.js";
import { StatusDot } from "../parts/status.js";
import { say } from "../preferences.js";
import { useAction } from "../use-action.js";

interface Case {
  name: string;
  passed: boolean;
  failures: string[];
  /** The path that the run took, beside the one that the case expects. */
  rows: { taken: string; expected: string; isWrong: boolean }[];
}

type TestFile = { file: string; diagnostics: Diagnostic[]; cases: Case[] };

/** Runs a workflow's tests on the text in the editor. */
export function Tests({ name, text }: { name: string; text: string }) {
  const words = say();
  const { isBusy, problem, perform } = useAction();
  const [last, setLast] = useState<{ text: string; files: TestFile[] }>();
  async function run(): Promise<void> {
    setLast(undefined);
    setLast({ text, ...(await call<{ files: TestFile[] }>("POST", path`/api/workflows/${name}/test`, { text })) });
  }
  const cases = last?.files.flatMap((file) => file.cases) ?? [];
  const passed = cases.filter((one) => one.passed).length;
  return (
    <section class="card body stack" aria-label={words.runTests}>
      <div class="row">
        <button type="button" aria-disabled={isBusy} onClick={() => perform(run)}>
          {words.runTests}
        </button>
        <p class="meta" role="status">
          {last && <span>{last.files.length === 0 ? words.noTests : words.casesPassed(passed, cases.length)}</span>}
          {last && last.text !== text && <span>{words.editedSince}</span>}
        </p>
      </div>
      <ProblemNote problem={problem} />
      <Diagnostics list={last?.files.flatMap(({ diagnostics }) => diagnostics) ?? []} />
      {cases.length > 0 && <ul class="decisions">{cases.map(drawCase)}</ul>}
    </section>
  );
}

function drawCase({ name, passed, failures, rows }: Case, index: number) {
  const { pathTaken, pathExpected } = say();
  return (
    <li key={`${index} ${name}`}>
      <StatusDot of={passed ? "done" : "failed"} />
      <div class="section prose">
        <strong>{name}</strong>
        {!passed && <pre class="note bad">{failures.join("\n")}</pre>}
        {!passed && rows.length > 0 && (
          <div class="scroll">
            <table>
              <thead>
                <tr>
                  <th>{pathTaken}</th>
                  <th>{pathExpected}</th>
                </tr>
              </thead>
              <tbody>
                {rows.map(({ taken, expected, isWrong }, row) => (
                  <tr key={`${row} ${taken}`} class={isWrong ? "danger" : undefined}>
                    <td>{taken}</td>
                    <td>{expected}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        )}
      </div>
    </li>
  );
}
