import { type Graph, type PrunedRun, path, type Reply, type Run } from "../api.js";
import { dateOf, nameOf, progressOf, textOf, usageOf } from "../format.js";
import { Artifact } from "../parts/artifact.js";
import { GraphView } from "../parts/graph.js";
import { KeptFiles } from "../parts/markdown.js";
import { Await, Empty, Facts, Page, Section } from "../parts/page.js";
import { Status, statusOfRun, Took, When } from "../parts/status.js";
import { say } from "../preferences.js";
import { here, historyLink, param } from "../route.js";
import { useData } from "../use-data.js";
import { Inbox } from "../waits/inbox.js";
import { PrunedRunPage, RunDecisions } from "./decisions.js";
import { LivePanel, steeringDraft } from "./live-panel.js";
import { RunControls } from "./run-controls.js";
import { Observation, Result, Verbatim } from "./step-output.js";
import { InnerSteps, Steps } from "./steps.js";
import { Timeline, triggerOf } from "./timeline.js";
import { WaitNotes } from "./wait-notes.js";

const TABS = ["overview", "activity", "steps", "files", "timeline"] as const;
/** A map may have thousands of items that wait. Its step lists them all. */
const MAX_WAIT_NOTES = 5;

export function RunPage({ id }: { id: string }) {
  const words = say();
  const loaded = useData<Run>(path`/api/runs/${id}?detail=outline`, { follows: { run: id } });
  const { data: graph } = useData<Graph>(path`/api/runs/${id}/graph`, { follows: "nothing" });
  const isUnknown = loaded.problem?.refused === "unknown-run";
  const pruned = useData<PrunedRun>(isUnknown ? path`/api/pruned-runs/${id}` : undefined, { follows: "nothing" });
  const run = loaded.data;
  if (pruned.data) return <PrunedRunPage run={pruned.data} />;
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
      {run.title && <span>{id}</span>}
      <a href={historyLink(run.workflow)}>{run.workflow}</a>
      <span>{triggerOf(run)}</span>
      <When time={run.createdAt} />
      <Took of={run} />
    </>
  );
  const badge = (
    <span role="status">
      <Status of={statusOfRun(run)} />
    </span>
  );
  return (
    <Page title={run.title ?? id} badge={badge} about={about} actions={<RunControls run={run} />}>
      <div class="run">
        <div class="gates">
          <Inbox
            run={id}
            open={[...run.waits.filter(({ kind }) => kind === "permission" || kind === "question"), ...run.gates]}
          />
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
            <Steps run={run} />
          ) : (
            <div class="body stack">
              {tab === "overview" && <Overview run={run} />}
              {tab === "activity" && <LivePanel run={run} />}
              {tab === "files" && <Files run={id} />}
              {tab === "timeline" && <Timeline run={run} />}
            </div>
          )}
        </div>
      </div>
    </Page>
  );
}

function Overview({ run }: { run: Run }) {
  const words = say();
  const { id, steps, result, trigger } = run;
  const inputs = Object.entries(run.inputs);
  const failed = steps.filter(({ error }) => error);
  return (
    <>
      <WaitNotes waits={run.waits.slice(0, MAX_WAIT_NOTES)} />
      {(run.status === "running" || steeringDraft(id)[0]) && <LivePanel run={run} isBrief />}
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
      <RunDecisions run={id} />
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
            [
              words.repository,
              run.checkout?.path && [run.checkout.name ?? run.checkout.path, run.checkout.base].join(" · "),
            ],
            [words.workspace, <code key="path">{run.workspace}</code>],
            [words.payload, trigger.payload !== undefined && <Verbatim value={trigger.payload} />],
          ]}
        />
      </Section>
    </>
  );
}

function Files({ run }: { run: string }) {
  const words = say();
  const url = path`/api/runs/${run}/artifacts`;
  const loaded = useData<Reply<"keptFileSchema">[]>(url, { follows: { run }, paceMs: 1000 });
  const files = loaded.data?.toReversed() ?? [];
  const newest = new Map(loaded.data?.map((file) => [file.name, file]));
  const listed = files.map((file) => {
    const { from, step, round = 1, name, hash } = file;
    const about = [
      words.origins[from],
      step,
      round > 1 && words.round(round),
      newest.get(name) !== file && words.earlierVersion,
    ];
    return <Artifact key={`${hash} ${name}`} run={run} file={file} about={about.filter(Boolean).join(" · ")} />;
  });
  return (
    <KeptFiles.Provider value={{ run, files }}>
      <Await on={loaded}>{() => (files.length === 0 ? <Empty>{words.noFiles}</Empty> : listed)}</Await>
    </KeptFiles.Provider>
  );
}
