import type { Diagnostic, Problem } from "../api.js";
import { say } from "../preferences.js";
import { runLink } from "../route.js";

/** The server words its refusals in English. Another language puts a sentence of its own in front. */
export function ProblemNote({ problem }: { problem: Problem | undefined }) {
  if (!problem) return null;
  const { refused, message, run, diagnostics = [] } = problem;
  return (
    <div class="note bad" role="alert">
      <p>
        {say().refusals[refused]} {message}{" "}
        {["busy", "already-started"].includes(refused) && run && <a href={runLink(run)}>{say().openRun}</a>}
      </p>
      <Diagnostics list={diagnostics} />
    </div>
  );
}

export function Diagnostics({ list, onPick }: { list: Diagnostic[]; onPick?(diagnostic: Diagnostic): void }) {
  if (list.length === 0) return null;
  return (
    <ul class="diagnostics">
      {list.map((one) => (
        <li key={JSON.stringify(one)} class={one.severity === "error" ? "bad" : "warn"}>
          {onPick ? (
            <button type="button" class="place" onClick={() => onPick(one)}>
              {one.line}:{one.column}
            </button>
          ) : (
            <span class="place" title={one.file}>
              {one.file.split(/[/\\]/).at(-1)}:{one.line}:{one.column}
            </span>
          )}
          <span>
            {one.message} {one.hint && <em>{one.hint}</em>}
          </span>
        </li>
      ))}
    </ul>
  );
}
