import { useState } from "preact/hooks";
import { hasEnded } from "../../../../src/core/state.js";
import { call, type Graph, path, type Run, type Snapshot, type Workflow } from "../api.js";
import { dateOf, nameOf, progressOf, textOf, usageOf } from "../format.js";
import { RunForm } from "../pages/run-form.js";
import { Artifact } from "../parts/artifact.js";
import { Dialog } from "../parts/dialog.js";
import { GraphView } from "../parts/graph.js";
import { Icon } from "../parts/icon.js";
import { Await, Empty, Facts, Page, Section } from "../parts/page.js";
import { ProblemNote } from "../parts/problem.js";
import { Status, Took, When } from "../parts/status.js";
import { say } from "../preferences.js";
import { here, historyLink, param } from "../route.js";
import { useAction } from "../use-action.js";
import { useData } from "../use-data.js";
import { GateCard, gateKey } from "./gate-card.js";
import { Observation, Result, Verbatim } from "./step-output.js";
import { InnerSteps, Steps } from "./steps.js";
import { Timeline, triggerOf } from "./timeline.js";

const TABS = ["overview", "steps", "files", "timeline"] as const;

export function RunPage({ id }: { id: string }) {
  const words = say();
  const loaded = useData<Run>(path`/api/runs/${id}?detail=outline`, { follows: { run: id } });
  const { data: graph } = useData<Graph>(path`/api/runs/${id}/graph`, { follows: "nothing" });
  const run = loaded.data;
  if (!run) {
    return (
      <Page title={id}>
        <Await on={loaded}>{() => null}</Await>
      </Page>
    );
  }
  const tab = TABS.find((one) => one === param("tab")) ?? "overview";
  const about = (
    <>
      <a href={historyLink(run.workflow)}>{run.workflow}</a>
      <span>{triggerOf(run)}</span>
      <When time={run.createdAt} />
      <Took of={run} />
    </>
  );
  const badge = (
    <span role="status">
      <Status of={run.status} />
    </span>
  );
  return (
    <Page title={id} badge={badge} about={about} actions={<Controls run={run} />}>
      <div class="run">
        <div class="gates stack">
          {run.gates.map((gate) => (
            <GateCard key={gateKey(gate)} gate={gate} />
          ))}
        </div>
        <div class="card canvas">{graph && <GraphView graph={graph} steps={run.steps} selected={param("step")} />}</div>
        <div class="card details">
          <nav class="tabs">
            {TABS.map((one) => (
              <a key={one} href={here({ tab: one, step: undefined })} aria-current={one === tab || undefined}>
                {words.tabs[one]}
              </a>
            ))}
          </nav>
          {tab === "steps" ? (
            <Steps run={run} canRerun={run.actions.includes("rerun")} />
          ) : (
            <div class="body stack">
              {tab === "overview" ? (
                <Overview run={run} />
              ) : tab === "files" ? (
                <Files run={id} />
              ) : (
                <Timeline run={run} />
              )}
            </div>
          )}
        </div>
      </div>
    </Page>
  );
}

function Controls({ run }: { run: Run }) {
  const words = say();
  const { isBusy, problem, perform } = useAction();
  const [isCancelling, setCancelling] = useState(false);
  const [again, setAgain] = useState<Workflow>();
  const base = path`/api/runs/${run.id}`;
  const openForm = async () => setAgain(await call<Workflow>("GET", path`/api/workflows/${run.workflow}`));
  return (
    <>
      <ProblemNote problem={problem} />
      {run.actions.includes("resume") && (
        <button
          type="button"
          class="primary"
          aria-disabled={isBusy}
          onClick={() => perform(() => call("POST", `${base}/resume`))}
        >
          <Icon name="play" /> {words.resume}
        </button>
      )}
      {hasEnded(run.status) && (
        <button type="button" onClick={() => perform(openForm)}>
          <Icon name="repeat" /> {words.runAgain}
        </button>
      )}
      {run.actions.includes("cancel") && (
        <button type="button" onClick={() => setCancelling(true)}>
          {words.cancelRun}
        </button>
      )}
      {again && <RunForm workflow={again} given={run.inputs} onClose={() => setAgain(undefined)} />}
      {isCancelling && (
        <Dialog
          title={words.cancelTitle(run.id)}
          confirm={words.cancelRun}
          isDangerous
          onConfirm={() => call("POST", `${base}/cancel`)}
          onClose={() => setCancelling(false)}
        >
          <p>{words.cancelWarning}</p>
        </Dialog>
      )}
    </>
  );
}

function Overview({ run }: { run: Run }) {
  const words = say();
  const { id, steps, result, trigger } = run;
  const inputs = Object.entries(run.inputs);
  const failed = steps.filter(({ error }) => error);
  return (
    <>
      {run.error && failed.length === 0 && <p class="note">{run.error}</p>}
      {failed.map(({ key, error }) => (
        <div key={key} class="note bad">
          <a href={here({ tab: "steps", step: key })}>{key}</a>
          <pre>{error}</pre>
        </div>
      ))}
      {steps.map(
        ({ key, count }) =>
          Boolean(count?.failed) && (
            <Section key={key} title={`${key} · ${count && progressOf(count)}`}>
              <InnerSteps run={id} under={key} only="failed" />
            </Section>
          ),
      )}
      {steps.map(({ key, observation }) => observation && <Observation key={key} run={id} of={observation} />)}
      {result && !steps.some(({ observation }) => observation?.text === result) && (
        <Result text={result} isProse={!steps.some((step) => step.exact && step.result === result)} />
      )}
      {inputs.length > 0 && (
        <Section title={words.inputs}>
          <Facts rows={inputs.map(([name, value]) => [name, textOf(value)])} />
        </Section>
      )}
      <Section title={words.details}>
        <Facts
          rows={[
            [words.columns.started, dateOf(run.createdAt)],
            [words.conversation, trigger.conversation],
            [words.message, trigger.text],
            [words.endedBy, run.endedBy && nameOf(run.endedBy)],
            [words.usage, run.usage && usageOf(run.usage)],
            [words.workspace, <code key="path">{run.workspace}</code>],
            [words.payload, trigger.payload !== undefined && <Verbatim value={trigger.payload} />],
          ]}
        />
      </Section>
    </>
  );
}

function Files({ run }: { run: string }) {
  const files = useData<Snapshot[]>(path`/api/runs/${run}/artifacts`, { follows: { run }, paceMs: 1000 });
  return (
    <Await on={files}>
      {(list) =>
        list.length === 0 ? (
          <Empty>{say().noFiles}</Empty>
        ) : (
          list.toReversed().map((file) => <Artifact key={`${file.hash} ${file.name}`} run={run} file={file} />)
        )
      }
    </Await>
  );
}
