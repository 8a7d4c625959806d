import { type Reply, withQuery } from "../api.js";
import { Await, Empty, Filter, Page, Pager, QueryBox } from "../parts/page.js";
import { Diagnostics } from "../parts/problem.js";
import { Status, When } from "../parts/status.js";
import { say } from "../preferences.js";
import { go, here, offsetParam, param, runLink, turnTo } from "../route.js";
import { useData } from "../use-data.js";

type Log = Reply<"hookLogSchema">;

const PAGE_SIZE = 100;
const OUTCOMES = ["fired", "skipped", "failed"] as const;

export function HooksPage() {
  const words = say();
  const { columns } = words;
  const [outcome, text, offset] = [param("outcome"), param("query"), offsetParam()];
  const url = withQuery("/api/hooks", { outcome, text, offset, limit: PAGE_SIZE });
  const log = useData<Log>(url, { paceMs: 500, pollMs: 5000 });
  const { entries = [], total = 0 } = log.data ?? {};
  const filter = (
    <>
      <QueryBox label={words.searchKnowledge} resets={["offset"]} />
      <Filter
        label={columns.outcome}
        any={words.anyOutcome}
        options={OUTCOMES.map((one) => [one, words.status[one]])}
        value={outcome}
        onChange={(chosen) => go(here({ outcome: chosen, offset: undefined }), "replace")}
      />
    </>
  );
  return (
    <Page title={words.sections.hooks} about={words.aboutHooks} actions={filter}>
      <Diagnostics list={log.data?.diagnostics ?? []} />
      <Await on={log}>
        {() =>
          entries.length === 0 ? (
            <Empty>{outcome || text ? words.nothingMatches : words.noHooks}</Empty>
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
      <Pager offset={offset} size={PAGE_SIZE} total={total} onTurn={turnTo} />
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
