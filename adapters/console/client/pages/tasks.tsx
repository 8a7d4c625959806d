import { useState } from "preact/hooks";
import { call, type Gate, path, type Wait, type Workflow } from "../api.js";
import { Icon } from "../parts/icon.js";
import { Await, Empty, Page, SearchBox, Section } from "../parts/page.js";
import { Diagnostics, ProblemNote } from "../parts/problem.js";
import { Status, statusOfRun, When } from "../parts/status.js";
import { say } from "../preferences.js";
import { editLink, fileIfShared, historyLink, runLink } from "../route.js";
import { useAction } from "../use-action.js";
import { useData } from "../use-data.js";
import { Inbox } from "../waits/inbox.js";
import { RunForm } from "./run-form.js";

const PACE_MS = 100;
/** A skipped slot moves the next fire time without any run changing. */
const POLL_MS = 30_000;
const MAX_WAITS = 500;

export function TasksPage() {
  const words = say();
  const workflows = useData<Workflow[]>("/api/workflows", { paceMs: PACE_MS, pollMs: POLL_MS });
  const [filter, setFilter] = useState("");
  const [starting, setStarting] = useState<Workflow>();
  const matches = ({ name, title = "", description = "" }: Workflow): boolean =>
    `${name} ${title} ${description}`.toLowerCase().includes(filter.trim().toLowerCase());
  const actions = (
    <>
      <SearchBox label={words.findWorkflow} value={filter} onInput={setFilter} />
      <a class="button primary" href="#/new/workflow">
        <Icon name="plus" /> {words.create.workflow}
      </a>
    </>
  );
  const group = (title: string, list: Workflow[]) =>
    list.length > 0 && (
      <Section title={title}>
        <ul class="card list">
          {list.map((workflow) => (
            <WorkflowRow
              key={`${workflow.file} ${workflow.name}`}
              workflow={workflow}
              file={fileIfShared(workflow, list)}
              onRun={() => setStarting(workflow)}
            />
          ))}
        </ul>
      </Section>
    );
  return (
    <Page title={words.sections.workflows} actions={actions}>
      <OpenGates isHidden={filter !== ""} />
      <Await on={workflows}>
        {(all) => {
          const found = all.filter(matches);
          if (found.length === 0) return <Empty>{words.nothingMatches}</Empty>;
          return [
            group(
              words.yours,
              found.filter(({ shipped }) => !shipped),
            ),
            group(
              words.shipped,
              found.filter(({ shipped }) => shipped),
            ),
          ];
        }}
      </Await>
      {starting && <RunForm workflow={starting} onClose={() => setStarting(undefined)} />}
    </Page>
  );
}

function OpenGates({ isHidden }: { isHidden: boolean }) {
  const { data: gates } = useData<Gate[]>(`/api/gates?limit=${MAX_WAITS}`, { paceMs: PACE_MS });
  const { data: requests } = useData<Wait[]>(`/api/requests?limit=${MAX_WAITS}`, { paceMs: PACE_MS });
  if (!gates || !requests) return null;
  // An agent stands still while it waits, so its requests come first.
  const open = [...requests, ...gates];
  return (
    <div class="open-gates" hidden={isHidden}>
      <Section title={say().waitingForYou(open.length)}>
        <Inbox open={open} />
      </Section>
    </div>
  );
}

function WorkflowRow({ workflow, file, onRun }: { workflow: Workflow; file?: string; onRun(): void }) {
  const words = say();
  const { name, description, enabled, mode, triggers, nextFire, lastRun, diagnostics, missing } = workflow;
  const { problem, perform } = useAction();
  const toggle = () => call("POST", path`/api/workflows/${name}/toggle`, { enabled: !enabled });
  return (
    <li class={enabled ? "workflow" : "workflow off"}>
      <button
        type="button"
        role="switch"
        aria-checked={enabled}
        aria-label={words.enable(name)}
        disabled={!mode}
        onClick={() => perform(toggle)}
      />
      <div class="what">
        <a class="title" href={historyLink(name)}>
          {workflow.title ?? name} {workflow.title && <span class="muted">{name}</span>}
        </a>
        {description && <p class="muted clamp">{description}</p>}
        <div class="row chips">
          {!mode && <span class="pill bad">{words.doesNotLoad}</span>}
          {missing.length > 0 && (
            <span class="pill warn" title={missing.join("\n")}>
              {words.needsSetUp}
            </span>
          )}
          {triggers.map(({ kind, detail }) => (
            <span key={`${kind} ${detail}`} class="chip" title={words.sources[kind]}>
              <Icon name={kind} /> {detail}
            </span>
          ))}
          {nextFire !== undefined && (
            <span class="muted">
              {words.nextRun} <When time={nextFire} />
            </span>
          )}
        </div>
      </div>
      <div class="last">
        {lastRun ? (
          <a href={runLink(lastRun.id)} title={lastRun.id}>
            <Status of={statusOfRun(lastRun)} /> <When time={lastRun.createdAt} />
          </a>
        ) : (
          words.neverRun
        )}
      </div>
      <div class="row">
        <a class="button quiet" href={editLink("workflow", name, file)} title={words.edit(name)}>
          <Icon name="edit" />
        </a>
        <button type="button" aria-label={words.runNamed(name)} disabled={!mode || !enabled} onClick={onRun}>
          <Icon name="play" /> {words.run}
        </button>
      </div>
      <div class="wide">
        <Diagnostics list={diagnostics} />
        <ProblemNote problem={problem} />
      </div>
    </li>
  );
}
