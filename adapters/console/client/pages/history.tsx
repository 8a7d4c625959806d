import { type RunSummary, type Workflow, withQuery } from "../api.js";
import { errorLine, inputsText } from "../format.js";
import { Await, Empty, Filter, Page, QueryBox } from "../parts/page.js";
import { Status, type StatusName, statusOfRun, Took, When } from "../parts/status.js";
import { say } from "../preferences.js";
import { go, here, param, runLink } from "../route.js";
import { triggerOf } from "../run/timeline.js";
import { useData } from "../use-data.js";

const PAGE_SIZE = 50;
const FAILED = "partial-failed,interrupted";
const STATUSES: StatusName[] = [
  "queued",
  "running",
  "waiting",
  "done",
  "failed",
  "interrupted",
  "rejected",
  "expired",
  "cancelled",
];

/** The start of a day by the reader's own clock, or of a later one. */
function startOf(day: string | undefined, daysLater: number): number | undefined {
  const date = new Date(`${day}T00:00`);
  return date.setDate(date.getDate() + daysLater) || undefined;
}

export function HistoryPage() {
  const words = say();
  const { columns } = words;
  const [workflow, status, before, text, from, to] = ["workflow", "status", "before", "query", "from", "to"].map(param);
  const query = {
    workflow,
    status: status === "failed" ? FAILED : status,
    before,
    text,
    since: startOf(from, 0),
    until: startOf(to, 1),
  };
  // One more than a page tells whether there is another.
  const runs = useData<RunSummary[]>(withQuery("/api/runs", { ...query, limit: PAGE_SIZE + 1 }), {
    paceMs: 100,
  });
  const { data: workflows = [] } = useData<Workflow[]>("/api/workflows", { follows: "nothing" });
  const narrow = (field: string) => (value?: string) => go(here({ [field]: value, before: undefined }), "replace");
  const names = [...new Set(workflows.map(({ name }) => name))];
  const day = (field: "from" | "to", value = "") => (
    <label class="day">
      <span class="muted">{words.days[field]}</span>
      <input type="date" value={value} onChange={({ currentTarget }) => narrow(field)(currentTarget.value)} />
    </label>
  );
  const filters = (
    <>
      <QueryBox label={words.searchRuns} resets={["before"]} />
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
      <div class="row days">
        {day("from", from)}
        {day("to", to)}
      </div>
    </>
  );
  const older = runs.data?.[PAGE_SIZE] && runs.data[PAGE_SIZE - 1]?.id;
  return (
    <Page title={words.sections.runs} actions={filters}>
      <Await on={runs}>
        {(list) =>
          list.length === 0 ? (
            <Empty>
              {Object.values(query).some(Boolean) ? words.nothingMatches : words.noRuns}{" "}
              {text && /^\S+-\d{4,}$/.test(text) && <a href={runLink(text)}>{words.lookForPruned(text)}</a>}
            </Empty>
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
  return (
    <tr key={run.id}>
      <td>
        <a class="title" href={runLink(run.id)}>
          {run.title ?? run.id}
          {run.title && <span class="muted"> {run.id}</span>}
        </a>
        <p class="muted clamp">
          {(run.error ? errorLine(run.error) : (run.trigger.text ?? inputsText(run.inputs))).slice(0, 140)}
        </p>
      </td>
      <td>
        <Status of={statusOfRun(run)} />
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
