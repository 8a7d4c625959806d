import { useState } from "preact/hooks";
import { artifactUrl, call, type Gate, path, problemOf, type Snapshot } from "../api.js";
import { nameOf } from "../format.js";
import { Artifact, isBinary, isImage, MAX_PREVIEW_BYTES } from "../parts/artifact.js";
import { Changes } from "../parts/changes.js";
import { Dialog, submitOnControlEnter } from "../parts/dialog.js";
import { Icon } from "../parts/icon.js";
import { Markdown } from "../parts/markdown.js";
import { Await } from "../parts/page.js";
import { ProblemNote } from "../parts/problem.js";
import { When } from "../parts/status.js";
import { say } from "../preferences.js";
import { runLink } from "../route.js";
import { useAction } from "../use-action.js";
import { useData, useText } from "../use-data.js";
import { Failures } from "./step-output.js";

/** Files past these start folded, so that a gate over a large glob does not fetch them all. */
const UNFOLDED_FILES = 3;

type Choice = Gate["allow"][number];

/** With this as its key, a card and the feedback typed in it last for one round of one gate. */
export const gateKey = ({ run, step, round }: Gate): string => JSON.stringify([run, step, round]);

export function GateCard({ gate, linksToRun }: { gate: Gate; linksToRun?: boolean }) {
  const words = say();
  const { run, round } = gate;
  const rounds = useData<Gate[]>(round > 1 ? path`/api/runs/${run}/gates` : undefined, { follows: "nothing" });
  const before = rounds.data?.findLast((one) => one.step === gate.step && one.round < round);
  const [showsChanges, setShowsChanges] = useState(false);
  return (
    <article class="card gate" aria-label={gate.title}>
      <header>
        <span class="cue">
          <Icon name="gate" />
        </span>
        <div>
          <h2>{gate.title}</h2>
          <p class="meta">
            {linksToRun ? <a href={runLink(run)}>{run}</a> : <span>{gate.step}</span>}
            <span>{words.round(round)}</span>
            {gate.approvers && <span>{words.forApprovers(gate.approvers.join(", "))}</span>}
            <span>
              {words.expires} <When time={gate.expiresAt} />
            </span>
          </p>
        </div>
        {before && (
          <div class="segments">
            <button type="button" aria-pressed={!showsChanges} onClick={() => setShowsChanges(false)}>
              {words.summary}
            </button>
            <button type="button" aria-pressed={showsChanges} onClick={() => setShowsChanges(true)}>
              {words.changes}
            </button>
          </div>
        )}
      </header>
      <div class="body stack">
        {before?.decision?.feedback && (
          <p class="feedback">
            <strong>{words.askedFor(nameOf(before.decision.by))}</strong> {before.decision.feedback}
          </p>
        )}
        <Warnings gate={gate} />
        {before && showsChanges ? <SinceLastRound before={before} gate={gate} /> : <GateSummary gate={gate} />}
        <Failures list={gate.failures} count={gate.failureCount} />
      </div>
      <Decision gate={gate} />
    </article>
  );
}

/** What an approver could not tell from the content alone. */
function Warnings({ gate: { changed = [], missing, foreign = [], leadsToKnowledge } }: { gate: Gate }) {
  const words = say();
  return (
    <>
      {changed.length > 0 && <p class="note warn">{words.askedAgain(changed.join(", "))}</p>}
      {missing !== undefined && <p class="note warn">{words.noFileMatches(missing)}</p>}
      {foreign.length > 0 && <p class="note warn">{words.foreignFiles(foreign.join(", "))}</p>}
      {leadsToKnowledge && <p class="note warn">{words.filedForAll}</p>}
    </>
  );
}

export function GateSummary({ gate: { run, summary, parts, files } }: { gate: Gate }) {
  return (
    <>
      {summary && <Markdown text={summary} parts={parts} />}
      {files.map((file, index) => (
        <Artifact key={file.name} run={run} file={file} startsOpen={index < UNFOLDED_FILES} />
      ))}
    </>
  );
}

function SinceLastRound({ before, gate }: { before: Gate; gate: Gate }) {
  const byName = ({ files }: Gate) => new Map(files.map((file) => [file.name, file]));
  const [old, now] = [byName(before), byName(gate)];
  const changed = [...new Set([...now.keys(), ...old.keys()])].filter(
    (name) => old.get(name)?.hash !== now.get(name)?.hash,
  );
  return (
    <>
      {(before.summary !== gate.summary || changed.length === 0) && (
        <Changes before={before.summary} after={gate.summary} />
      )}
      {changed.map((name) => (
        <div key={name}>
          <h3 class="file-name">{name}</h3>
          <FileChanges run={gate.run} before={old.get(name)} after={now.get(name)} />
        </div>
      ))}
    </>
  );
}

function FileChanges({ run, before, after }: { run: string; before?: Snapshot; after?: Snapshot }) {
  const isComparable = [before, after].every(
    (file) => !file || (file.size <= MAX_PREVIEW_BYTES && !isImage(file) && !file.withheld),
  );
  const useVersion = (file?: Snapshot) => {
    const loaded = useText(isComparable && file ? artifactUrl(run, file) : undefined);
    return file ? loaded : { data: "" };
  };
  const [old, now] = [useVersion(before), useVersion(after)];
  if (!isComparable || isBinary(`${old.data}${now.data}`)) return <p class="note">{say().notComparable}</p>;
  return <Await on={old}>{(was) => <Await on={now}>{(is) => <Changes before={was} after={is} />}</Await>}</Await>;
}

function Decision({ gate }: { gate: Gate }) {
  const words = say();
  const { isBusy, problem, perform } = useAction();
  const [feedback, setFeedback] = useState<string>();
  const [asking, setAsking] = useState<{ choice: Choice; override?: true }>();

  async function send(choice: Choice, override?: true): Promise<void> {
    const said = {
      choice,
      gate: gate.step,
      round: gate.round,
      override,
      feedback: choice === "revise" ? feedback : undefined,
    };
    try {
      await call("POST", path`/api/runs/${gate.run}/decisions`, said);
    } catch (error) {
      if (problemOf(error).refused !== "needs-override") throw error;
      setAsking({ choice, override: true });
    }
  }

  function approve({ detail: clicks }: MouseEvent): void {
    // By the second click of a double click, the next gate may have moved under the pointer.
    if (clicks < 2) perform(() => send("approve"));
  }

  const choices = (
    <div class="row">
      {gate.actions.includes("approve") && (
        <button type="button" class="primary" aria-disabled={isBusy} onClick={approve}>
          <Icon name="check" /> {words.choices.approve}
        </button>
      )}
      {gate.actions.includes("revise") && (
        <button type="button" onClick={() => setFeedback("")}>
          <Icon name="repeat" /> {words.choices.revise}
        </button>
      )}
      {gate.actions.includes("reject") && (
        <button type="button" class="danger" onClick={() => setAsking({ choice: "reject" })}>
          <Icon name="cross" /> {words.choices.reject}
        </button>
      )}
    </div>
  );
  const revision = (
    <form
      class="stack"
      onKeyDown={submitOnControlEnter}
      onSubmit={(event) => {
        event.preventDefault();
        perform(() => send("revise"));
      }}
    >
      <label class="field">
        <span>{words.whatShouldChange}</span>
        <textarea
          required
          ref={focus}
          value={feedback}
          onInput={({ currentTarget }) => setFeedback(currentTarget.value)}
        />
      </label>
      <div class="row">
        <button type="submit" class="primary" aria-disabled={isBusy}>
          {words.sendBack}
        </button>
        <button type="button" onClick={() => setFeedback(undefined)}>
          {words.back}
        </button>
      </div>
    </form>
  );
  return (
    <footer class="stack">
      {feedback === undefined ? choices : revision}
      <ProblemNote problem={problem} />
      {asking && (
        <Dialog
          key={asking.override}
          title={asking.override ? words.overrideTitle : words.rejectTitle}
          confirm={asking.override ? words.overrideAnd(words.choices[asking.choice]) : words.choices.reject}
          isDangerous
          onConfirm={() => send(asking.choice, asking.override)}
          onClose={() => setAsking((current) => (current === asking ? undefined : current))}
        >
          <p>{asking.override ? words.overrideWarning(gate.approvers?.join(", ")) : words.rejectWarning(gate.run)}</p>
        </Dialog>
      )}
    </footer>
  );
}

const focus = (element: HTMLElement | null): void => element?.focus();
