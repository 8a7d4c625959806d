import { once } from "node:events";
import { statSync, watch } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SetupError } from "../config/home.js";
import { formatDiagnostics, hasErrors } from "../definition/diagnostics.js";
import type { CaseReport, FileReport, TestRequest } from "../operations/tests-port.js";
import { EXIT, type Flags, indent, inert, paint, print, printJson, remark, reportRefusal } from "./output.js";
import type { CliServices } from "./with-services.js";

/** An editor may save a file in several writes. */
const SETTLE_MS = 100;
const COLUMN = 50;
const SHOWN_ROWS = 40;

export interface TestFlags extends Flags {
  from?: string;
  watch?: boolean;
}

export async function testWorkflows(services: CliServices, names: string[], flags: TestFlags): Promise<number> {
  if (flags.from !== undefined) {
    const found = await services.operator.admin.caseFrom(flags.from);
    if ("refused" in found) return reportRefusal(found, flags);
    print(found.text.trimEnd());
    return EXIT.done;
  }
  const requests = names.length > 0 ? names.map((name) => requestFor(services, name)) : [{}];
  const runOnce = async (): Promise<FileReport[]> => {
    const reports: FileReport[] = [];
    for (const request of requests) reports.push(...(await services.operator.admin.test(request)));
    if (reports.length === 0) {
      throw new SetupError(
        `There are no tests for that in ${join(services.config.home, "tests")}. To begin one: cuegate test --from RUN`,
      );
    }
    if (flags.json) printJson({ passed: reports.every(hasPassed), files: reports });
    else print(inert([...reports.map(fileText), summary(reports)].join("\n\n")));
    return reports;
  };
  const reports = await runOnce();
  if (flags.watch) await runOnChanges(services, reports, runOnce);
  return reports.every(hasPassed) ? EXIT.done : EXIT.ended;
}

function requestFor({ catalog }: CliServices, name: string): TestRequest {
  if (statSync(name, { throwIfNoEntry: false })?.isFile()) return { files: [resolve(name)] };
  if (catalog.find(name)) return { workflow: name };
  throw new SetupError(`${name} is not a file, nor the name of a workflow.`);
}

/** Goes on until Ctrl-C. */
async function runOnChanges(
  { catalog }: CliServices,
  reports: FileReport[],
  runOnce: () => Promise<unknown>,
): Promise<never> {
  const changes = new EventTarget();
  let hasChanged = false;
  const note = (): void => {
    hasChanged = true;
    changes.dispatchEvent(new Event("change"));
  };
  await catalog.watch(note);
  for (const folder of new Set(reports.map(({ file }) => dirname(file)))) watch(folder, note);
  for (;;) {
    remark("\nWatching for changes. Ctrl-C ends it.");
    if (!hasChanged) await once(changes, "change");
    await sleep(SETTLE_MS);
    hasChanged = false;
    await runOnce().catch((error) => remark(inert(error.message)));
  }
}

const hasPassed = ({ diagnostics, cases }: FileReport): boolean =>
  !hasErrors(diagnostics) && cases.every(({ passed }) => passed);

function fileText({ file, diagnostics, cases }: FileReport): string {
  const near = relative("", file);
  const shown = near.startsWith("..") ? file : near;
  return [shown, formatDiagnostics(diagnostics), ...cases.map((one) => caseText(one, shown))]
    .filter(Boolean)
    .join("\n");
}

function caseText({ name, line, passed, failures, rows }: CaseReport, file: string): string {
  if (passed) return `  ✓ ${name}`;
  const listed = rows.filter(({ isWrong }, index) => isWrong || index >= rows.length - SHOWN_ROWS);
  const cut = listed.map((row) => ({ ...row, taken: row.taken.replace(/\s+/g, " ").slice(0, COLUMN) }));
  const width = Math.max(5, ...cut.map(({ taken }) => taken.length));
  const table = [{ taken: "Taken", expected: "Expected", isWrong: false }, ...cut].map(({ taken, expected, isWrong }) =>
    `${isWrong ? "!" : " "} ${taken.padEnd(width)}   ${expected}`.trimEnd(),
  );
  const details = [...failures, ...(rows.length > 0 ? ["", ...table] : [])].join("\n");
  return `  ✗ ${name}  ${paint("dim", `${file}:${line}`)}\n${indent(details, "      ")}`;
}

function summary(reports: FileReport[]): string {
  const cases = reports.flatMap((report) => report.cases);
  const failed = cases.filter(({ passed }) => !passed).length;
  const broken = reports.filter(({ diagnostics }) => hasErrors(diagnostics)).length;
  const parts = [
    `${cases.length - failed} passed`,
    failed > 0 && `${failed} failed`,
    broken > 0 && `errors in ${broken} of ${reports.length} files`,
  ];
  return parts.filter(Boolean).join(", ");
}
