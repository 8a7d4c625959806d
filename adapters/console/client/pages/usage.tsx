import type { UsageReport } from "../api.js";
import { countOf, dollarsOf, durationOf, wordFor } from "../format.js";
import { Await, Empty, Page, Section } from "../parts/page.js";
import { say } from "../preferences.js";
import { go, here, param } from "../route.js";
import { useData } from "../use-data.js";
import { usePeople } from "./people.js";

type Amounts = UsageReport["total"];

const DAY_MS = 24 * 60 * 60_000;
const PERIODS = ["7", "30", "90"];
const MEASURES = {
  runs: { of: ({ runs }: Amounts) => runs, text: countOf },
  failures: { of: ({ failures }: Amounts) => failures, text: countOf },
  time: { of: ({ ms }: Amounts) => ms, text: durationOf },
  tokens: { of: ({ inputTokens, outputTokens }: Amounts) => inputTokens + outputTokens, text: countOf },
  cost: { of: ({ usd }: Amounts) => usd, text: dollarsOf },
};
type Measure = keyof typeof MEASURES;
const NAMES = Object.keys(MEASURES) as Measure[];

/** A cost is unknown where no agent has a price, and that is not the same as free. */
function amountText(measure: Measure, amounts: Amounts): string {
  const amount = MEASURES[measure].of(amounts);
  return amount === undefined ? "–" : MEASURES[measure].text(amount);
}

export function UsagePage() {
  const words = say();
  const days = PERIODS.find((one) => one === param("days")) ?? "30";
  const measure = NAMES.find((one) => one === param("measure")) ?? "runs";
  const usage = useData<UsageReport>(`/api/usage?days=${days}`, { paceMs: 2000 });
  const people = usePeople().data ?? [];
  const personName = (id: string) => people.find((one) => one.id === id)?.name ?? wordFor(words.sources, id);
  const periods = (
    <div class="segments">
      {PERIODS.map((one) => (
        <button key={one} type="button" aria-pressed={one === days} onClick={() => go(here({ days: one }), "replace")}>
          {words.lastDays(one)}
        </button>
      ))}
    </div>
  );
  return (
    <Page title={words.sections.usage} about={words.aboutUsage} actions={periods}>
      <Await on={usage}>
        {(report) =>
          report.days.length === 0 ? (
            <Empty>{words.noUsage}</Empty>
          ) : (
            <>
              <div class="card body stack">
                <div class="totals">
                  {NAMES.map((one) => (
                    <button
                      key={one}
                      type="button"
                      aria-pressed={one === measure}
                      onClick={() => go(here({ measure: one }), "replace")}
                    >
                      <span class="muted">{words.measures[one]}</span>
                      <strong>{amountText(one, report.total)}</strong>
                    </button>
                  ))}
                </div>
                <Chart report={report} count={Number(days)} measure={measure} />
              </div>
              <Lines title={words.sections.workflows} lines={report.workflows} />
              <Lines title={words.sections.people} lines={report.people} nameOf={personName} />
              <Lines title={words.agents} lines={report.agents} />
            </>
          )
        }
      </Await>
    </Page>
  );
}

function Chart({ report, count, measure }: { report: UsageReport; count: number; measure: Measure }) {
  const { of, text } = MEASURES[measure];
  const bars = Array.from({ length: count }, (_, index) => {
    const day = new Date(Date.parse(report.since) + index * DAY_MS).toISOString().slice(0, 10);
    const used = report.days.find((one) => one.day === day);
    return { day, amount: (used && of(used)) ?? 0 };
  });
  const most = Math.max(...bars.map(({ amount }) => amount));
  return (
    <figure class="chart" aria-label={say().byDay(say().measures[measure])}>
      <span class="muted">{most > 0 ? text(most) : "–"}</span>
      <div class="bars">
        {bars.map(({ day, amount }) => (
          <span key={day} role="img" aria-label={`${day}: ${text(amount)}`} title={`${day}: ${text(amount)}`}>
            {amount > 0 && <span style={{ height: `${(100 * amount) / most}%` }} />}
          </span>
        ))}
      </div>
      <figcaption class="muted">
        <time>{bars[0]?.day}</time>
        <time>{bars.at(-1)?.day}</time>
      </figcaption>
    </figure>
  );
}

interface LinesProps {
  title: string;
  lines: UsageReport["workflows"];
  nameOf?(name: string): string;
}

function Lines({ title, lines, nameOf = String }: LinesProps) {
  const { measures } = say();
  if (lines.length === 0) return null;
  return (
    <Section title={title}>
      <table class="card records amounts">
        <thead>
          <tr>
            <th>{say().columns.name}</th>
            {NAMES.map((one) => (
              <th key={one}>{measures[one]}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {lines.map((line) => (
            <tr key={line.name}>
              <td class="title">{nameOf(line.name)}</td>
              {NAMES.map((one) => (
                <td key={one} data-label={measures[one]}>
                  {amountText(one, line)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}
