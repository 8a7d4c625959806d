import { type RunSummary, type Workflow, withQuery } from "../api.js";
import { Await, Empty, Filter, Page } from "../parts/page.js";
import { Status, Took, When } from "../parts/status.js";
import { say } from "../preferences.js";
import { go, here, param, runLink } from "../route.js";
import { triggerOf } from "../run/timeline.js";
import { useData } from "../use-data.js";

const PAGE_SIZE = 50;
const STATUSES: RunSummary["status"][] = [
  "queued",
  "running",
  "waiting",
  "done",
  "partial-failed",
  "interrupted",
  "rejected",
  "expired",
  "cancelled",
];

export function HistoryPage() {
  const words = say();
  const { columns } = words;
  const [workflow, status, before] = ["workflow", "status", "before"].map(param);
  // One more than a page tells whether there is another.
  const runs = useData<RunSummary[]>(withQuery("/api/runs", { workflow, status, before, limit: PAGE_SIZE + 1 }), {
    paceMs: 100,
  });
  const { data: workflows = [] } = useData<Workflow[]>("/api/workflows", { follows: "nothing" });
  const narrow = (field: string) => (value?: string) => go(here({ [field]: value, before: undefined }), "replace");
  const names = [...new Set(workflows.map(({ name }) => name))];
  const filters = (
    <>
      <Filter
        label={columns.workflow}
        any={words.anyWorkflow}
        options={names.map((name) => [name, name])}
        value={workflow}
        onChange={narrow("workflow")}
      />
      <Filter
        label={columns.status}
        any={words.anyStatus}
        options={STATUSES.map((one) => [one, words.status[one]])}
        value={status}
        onChange={narrow("status")}
      />
    </>
  );
  const older = runs.data?.[PAGE_SIZE] && runs.data[PAGE_SIZE - 1]?.id;
  return (
    <Page title={words.sections.runs} actions={filters}>
      <Await on={runs}>
        {(list) =>
          list.length === 0 ? (
            <Empty>{workflow || status || before ? words.nothingMatches : words.noRuns}</Empty>
          ) : (
            <table class="card records">
              <thead>
                <tr>
                  <th>{columns.run}</th>
                  <th>{columns.status}</th>
                  <th>{columns.trigger}</th>
                  <th>{columns.started}</th>
                  <th>{columns.took}</th>
                </tr>
              </thead>
              <tbody>{list.slice(0, PAGE_SIZE).map(rowOf)}</tbody>
            </table>
          )
        }
      </Await>
      <div class="row pager">
        {before && (
          <a class="button" href={here({ before: undefined })}>
            {words.newest}
          </a>
        )}
        {older && (
          <a class="button" href={here({ before: older })} onClick={() => scrollTo(0, 0)}>
            {words.older}
          </a>
        )}
      </div>
    </Page>
  );
}

function rowOf(run: RunSummary) {
  const inputs = Object.entries(run.inputs).map(
    ([name, value]) => `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return (
    <tr key={run.id}>
      <td>
        <a class="title" href={runLink(run.id)}>
          {run.id}
        </a>
        <p class="muted clamp">{(run.error ?? run.trigger.text ?? inputs.join(" · ")).slice(0, 140)}</p>
      </td>
      <td>
        <Status of={run.status} />
      </td>
      <td class="muted">{triggerOf(run)}</td>
      <td class="muted">
        <When time={run.createdAt} />
      </td>
      <td class="muted">
        <Took of={run} />
      </td>
    </tr>
  );
}
