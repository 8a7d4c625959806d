import { SetupError } from "../config/home.js";
import { type Amounts, dayOf } from "../engine/usage-totals.js";
import { duration, EXIT, type Flags, print, printJson, remark } from "./output.js";
import { table } from "./table.js";
import type { CliServices } from "./with-services.js";

const DAY_MS = 24 * 60 * 60_000;
const AMOUNTS = ["FAILURES", "TIME", "TOKENS IN", "TOKENS OUT", "COST"];

export async function printUsage({ operator }: CliServices, flags: Flags & { since: string }): Promise<number> {
  const report = await operator.admin.usage(startOf(flags.since));
  const { since, total, days, workflows, people, agents } = report;
  if (flags.json) printJson(report);
  else if (days.length === 0) remark(`Nothing has run since ${since}.`);
  else {
    const daily = days.map((one) => ({ ...one, name: one.day }));
    // The id stays, since two people may have one name, and anyone can choose theirs.
    const named = people.map((one) => (one.personName ? { ...one, name: `${one.personName} (${one.name})` } : one));
    const tables = [
      amountsTable(["WORKFLOW", "RUNS"], workflows),
      amountsTable(["PERSON", "RUNS"], named),
      amountsTable(["AGENT", "ATTEMPTS"], agents),
      amountsTable(["DAY (UTC)", "RUNS"], [...daily, { ...total, name: `since ${since}` }]),
    ];
    print(tables.filter(Boolean).join("\n\n"));
  }
  return EXIT.done;
}

/** `7d` is today and the six days before it. */
function startOf(written: string): number {
  const [, count, unit] = /^([1-9]\d{0,3})([dw])$/.exec(written) ?? [];
  if (count) return Date.now() - (Number(count) * (unit === "w" ? 7 : 1) - 1) * DAY_MS;
  const date = Date.parse(written);
  if (!Number.isNaN(date) && dayOf(date) === written) return date;
  throw new SetupError(
    `--since takes days or weeks, such as 30d or 4w, or a date as YYYY-MM-DD. "${written}" is neither.`,
  );
}

function amountsTable(heading: string[], lines: (Amounts & { name: string })[]): string {
  const count = (number: number): string => number.toLocaleString("en-US");
  const rows = lines.map(({ name, runs, failures, ms, inputTokens, outputTokens, usd }) => [
    name,
    count(runs),
    count(failures),
    duration(ms),
    ...[inputTokens, outputTokens].map((tokens) => (inputTokens + outputTokens > 0 ? count(tokens) : "")),
    usd === undefined ? "" : `$${usd.toFixed(usd > 0 && usd < 1 ? 4 : 2)}`,
  ]);
  return rows.length > 0 ? table([...heading, ...AMOUNTS], rows) : "";
}
