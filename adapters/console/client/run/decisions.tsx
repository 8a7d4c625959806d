import { type PastDecision, type PrunedRun, path } from "../api.js";
import { dateOf, nameOf } from "../format.js";
import { Facts, Page, Section } from "../parts/page.js";
import { Status, StatusDot } from "../parts/status.js";
import { say } from "../preferences.js";
import { useData } from "../use-data.js";
import { decisionText, lookOfDecision } from "../waits/outcome.js";
import { triggerOf } from "./timeline.js";

/** A map of gates has thousands. The timeline has them all. */
const MAX_SHOWN = 100;

export function RunDecisions({ run }: { run: string }) {
  const url = path`/api/runs/${run}/decisions`;
  const { data = [] } = useData<PastDecision[]>(url, { follows: { run }, paceMs: 500 });
  return data.length > 0 && <Decisions list={data.slice(-MAX_SHOWN)} />;
}

function Decisions({ list }: { list: PastDecision[] }) {
  return (
    <Section title={say().decisions}>
      <ul class="decisions">
        {list.map(
          ({ step, title, request, decision }) =>
            decision && (
              <li key={`${step} ${decision.at} ${decision.by.id}`}>
                <StatusDot of={lookOfDecision(decision)} />
                <div>
                  <strong>{decisionText(decision)}</strong>
                  <p class="meta">
                    <span>{request ?? title ?? step}</span>
                    <time>{dateOf(decision.at)}</time>
                  </p>
                  {decision.feedback && <p class="feedback">{decision.feedback}</p>}
                </div>
              </li>
            ),
        )}
      </ul>
    </Section>
  );
}

/** What is kept of a run that has left the history. */
export function PrunedRunPage({ run }: { run: PrunedRun }) {
  const words = say();
  return (
    <Page title={run.id} badge={<Status of={run.status} />} about={words.pruned}>
      <div class="card body stack">
        <Decisions list={run.decisions} />
        <Facts
          rows={[
            [words.columns.trigger, triggerOf(run)],
            [words.columns.started, dateOf(run.createdAt)],
            [words.endedBy, run.endedBy && nameOf(run.endedBy)],
          ]}
        />
      </div>
    </Page>
  );
}
