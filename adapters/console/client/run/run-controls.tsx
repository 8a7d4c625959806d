import { useState } from "preact/hooks";
import { call, path, type Run, type Workflow } from "../api.js";
import { RunForm } from "../pages/run-form.js";
import { Dialog } from "../parts/dialog.js";
import { Icon } from "../parts/icon.js";
import { Await, Facts } from "../parts/page.js";
import { ProblemNote } from "../parts/problem.js";
import { say } from "../preferences.js";
import { useAction } from "../use-action.js";
import { useData } from "../use-data.js";

type Fate = { id: string; title?: string; fate: "kept" | "partly" | "runs" };

const resume = (run: Run, how: object = {}) => call("POST", path`/api/runs/${run.id}/resume`, how);

export function RunControls({ run }: { run: Run }) {
  const words = say();
  const { isBusy, problem, perform } = useAction();
  const [dialog, setDialog] = useState<"cancel" | "latest">();
  const [again, setAgain] = useState<Workflow>();
  const openForm = async () => setAgain(await call<Workflow>("GET", path`/api/workflows/${run.workflow}`));
  const can = (action: Run["actions"][number]): boolean => run.actions.includes(action);
  const close = () => setDialog(undefined);
  return (
    <>
      <ProblemNote problem={problem} />
      {can("resumeLatest") && (
        <button type="button" class={can("resume") ? "primary" : undefined} onClick={() => setDialog("latest")}>
          <Icon name="play" /> {words.resumeLatest}
        </button>
      )}
      {can("resume") && (
        <button
          type="button"
          class={can("resumeLatest") ? undefined : "primary"}
          aria-disabled={isBusy}
          onClick={() => perform(() => resume(run))}
        >
          <Icon name="play" /> {run.isEdited ? words.resumeOld : words.resume}
        </button>
      )}
      {can("again") && (
        <button type="button" onClick={() => perform(openForm)}>
          <Icon name="repeat" /> {words.runAgain}
        </button>
      )}
      {can("cancel") && (
        <button type="button" onClick={() => setDialog("cancel")}>
          {words.cancelRun}
        </button>
      )}
      {again && <RunForm workflow={again} again={run} onClose={() => setAgain(undefined)} />}
      {dialog === "latest" && <ResumeLatest run={run} onClose={close} />}
      {dialog === "cancel" && (
        <Dialog
          title={words.cancelTitle(run.id)}
          confirm={words.cancelRun}
          isDangerous
          onConfirm={() => call("POST", path`/api/runs/${run.id}/cancel`)}
          onClose={close}
        >
          <p>{words.cancelWarning}</p>
        </Dialog>
      )}
    </>
  );
}

function ResumeLatest({ run, onClose }: { run: Run; onClose(): void }) {
  const words = say();
  const fates = useData<Fate[]>(path`/api/runs/${run.id}/resume`, { follows: "files" });
  const named = (list: Fate[], wanted: Fate["fate"]) =>
    list.flatMap(({ id, title, fate }) => (fate === wanted ? (title ?? id) : [])).join(", ") || undefined;
  return (
    <Dialog
      title={words.resumeLatest}
      confirm={words.resume}
      isDangerous
      onConfirm={() => resume(run, { latest: true })}
      onClose={onClose}
    >
      <Await on={fates}>
        {(list) => (
          <Facts rows={(["kept", "partly", "runs"] as const).map((fate) => [words.fates[fate], named(list, fate)])} />
        )}
      </Await>
    </Dialog>
  );
}

export function Rerun({ run, from }: { run: Run; from: string }) {
  const words = say();
  const [isAsking, setAsking] = useState(false);
  return (
    <div>
      <button type="button" onClick={() => setAsking(true)}>
        {words.rerunFrom}
      </button>
      {isAsking && (
        <Dialog
          title={words.rerunFrom}
          confirm={words.resume}
          onConfirm={() => resume(run, { from })}
          onClose={() => setAsking(false)}
        >
          <p>{words.rerunWarning(from)}</p>
          {run.isEdited && <p class="note warn">{words.runsOldFile}</p>}
        </Dialog>
      )}
    </div>
  );
}
