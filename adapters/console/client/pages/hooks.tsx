import type { Reply } from "../api.js";
import { Await, Empty, Filter, Page } from "../parts/page.js";
import { Diagnostics } from "../parts/problem.js";
import { Status, When } from "../parts/status.js";
import { say } from "../preferences.js";
import { go, here, param, runLink } from "../route.js";
import { useData } from "../use-data.js";

type Log = Reply<"hookLogSchema">;

const OUTCOMES = ["fired", "skipped", "failed"] as const;

export function HooksPage() {
  const words = say();
  const { columns } = words;
  const log = useData<Log>("/api/hooks?limit=200", { paceMs: 500, pollMs: 5000 });
  const outcome = param("outcome");
  const entries = log.data?.entries.filter((entry) => outcome === undefined || entry.outcome === outcome) ?? [];
  const filter = (
    <Filter
      label={columns.outcome}
      any={words.anyOutcome}
      options={OUTCOMES.map((one) => [one, words.status[one]])}
      value={outcome}
      onChange={(chosen) => go(here({ outcome: chosen }), "replace")}
    />
  );
  return (
    <Page title={words.sections.hooks} about={words.aboutHooks} actions={filter}>
      <Diagnostics list={log.data?.diagnostics ?? []} />
      <Await on={log}>
        {() =>
          entries.length === 0 ? (
            <Empty>{outcome ? words.nothingMatches : words.noHooks}</Empty>
          ) : (
            <table class="card records">
              <thead>
                <tr>
                  <th>{columns.hook}</th>
                  <th>{columns.outcome}</th>
                  <th>{columns.event}</th>
                  <th>{columns.run}</th>
                  <th>{columns.time}</th>
                </tr>
              </thead>
              <tbody>{entries.map(rowOf)}</tbody>
            </table>
          )
        }
      </Await>
    </Page>
  );
}

function rowOf({ time, event, hook, outcome, detail, run }: Log["entries"][number], index: number) {
  return (
    <tr key={`${time} ${index}`}>
      <td>
        <span class="title">{hook}</span>
        <p class="muted">{detail}</p>
      </td>
      <td>
        <Status of={outcome} />
      </td>
      <td>
        <span class="chip">{event}</span>
      </td>
      <td>{run && <a href={runLink(run)}>{run}</a>}</td>
      <td class="muted">
        <When time={Date.parse(time)} />
      </td>
    </tr>
  );
}
