import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Config } from "../config/config.js";
import type { Run } from "../core/state.js";
import type { Catalog, WorkflowEntry } from "../definition/catalog-port.js";
import type { Place } from "../definition/document/place.js";
import { openDocument, readFields } from "../definition/document/read.js";
import type { Plan } from "../definition/plan.js";
import type { Executors } from "../engine/executor-port.js";
import type { CaseReport, FileReport, TestRequest } from "../operations/tests-port.js";
import { messageOf } from "../system/log.js";
import { runId } from "../system/safe-name.js";
import { fileSchema, readCases, type TestCase } from "./case-file.js";
import type { Rehearsed } from "./describe-step.js";
import { judge } from "./expectations.js";
import { somebody } from "./placeholders.js";
import { prepareWorkspace, realSteps } from "./real-steps.js";
import { rehearse } from "./rehearse.js";
import { type Setting, surroundingsOf } from "./surroundings.js";

export interface TestBench extends Pick<Setting, "capabilities" | "preview"> {
  config: Config;
  catalog: Catalog;
  /** Executors with the home's agents and secrets, and with a store of their own in that folder. */
  openScratch(folder: string): Promise<{ executors: Executors; close(): Promise<void> }>;
}

/** Runs the given files, or else all those in the home's `tests/`. */
export async function runTests(bench: TestBench, { files, workflow, source }: TestRequest): Promise<FileReport[]> {
  const { catalog, config } = bench;
  const only = workflow === undefined ? undefined : catalog.find(workflow);
  const [edited] = only && source !== undefined ? catalog.check(source, only.file) : [];
  const reports: FileReport[] = [];
  for (const file of files ?? testFilesIn(join(config.home, "tests"))) {
    const root = openDocument(readFileSync(file), file);
    const saved = workflowOf(root, catalog);
    // A file that does not say whose it is may be this workflow's, and must not pass by being left out.
    if (only && saved && saved.name !== only.name) continue;
    reports.push(await runFile(bench, root, saved && (edited ?? saved)));
  }
  return reports;
}

function workflowOf(root: Place, catalog: Catalog): WorkflowEntry | undefined {
  const name = root.source.errorCount > 0 ? undefined : readFields(root, fileSchema).workflow;
  if (name === undefined) return undefined;
  const entry = catalog.find(name);
  const nearest = entry ? undefined : catalog.nearest(name);
  return (
    entry ?? root.get("workflow").error(`no workflow is called "${name}"`, nearest && `did you mean "${nearest}"?`)
  );
}

async function runFile(bench: TestBench, root: Place, entry: WorkflowEntry | undefined): Promise<FileReport> {
  const { source } = root;
  const plan = entry?.plan;
  const cases: CaseReport[] = [];
  const written = plan ? readCases(root.get("cases"), plan, bench.capabilities) : [];
  if (plan && source.errorCount === 0)
    for (const one of written) cases.push(await runCase(bench, plan, one, source.file));
  const diagnostics = [...source.diagnostics, ...(entry && !plan ? entry.diagnostics : [])];
  return { file: source.file, workflow: entry?.name, diagnostics, cases };
}

/** Deeper folders are left for the files that cases send in, which may be YAML or JSON too. */
function testFilesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name))
    .sort()
    .map((name) => join(folder, name));
}

async function runCase(bench: TestBench, plan: Plan, testCase: TestCase, file: string): Promise<CaseReport> {
  const { name, line, given, real } = testCase;
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "cuegate-test-")));
  const run = runOf(plan, testCase, join(folder, "workspaces", "test"));
  const path: Rehearsed[] = [];
  const scratch = real.length > 0 ? await bench.openScratch(folder) : undefined;
  try {
    if (scratch) prepareWorkspace(run, plan, dirname(file));
    const setting = { ...bench, given, stage: scratch && realSteps(real, scratch.executors) };
    const { failures, rows } = judge(
      testCase,
      await rehearse(plan, run, surroundingsOf(setting, path), bench.config.timezone),
      path,
    );
    return {
      name,
      line,
      passed: failures.length === 0,
      failures,
      path: rows.flatMap(({ taken }) => taken || []),
      rows,
    };
  } catch (error) {
    return { name, line, passed: false, failures: [messageOf(error)], path: path.map(({ id }) => id), rows: [] };
  } finally {
    await scratch?.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

function runOf({ name }: Plan, { inputs, trigger }: TestCase, workspace: string): Run {
  const createdAt = Date.now();
  const user = trigger.user === undefined ? somebody(0) : { id: trigger.user };
  return {
    id: runId(name, 1),
    workflow: name,
    status: "queued",
    inputs,
    readable: [],
    trigger: { ...trigger, source: "cli", time: new Date(createdAt).toISOString(), user },
    workspace,
    attachments: [],
    audience: [],
    reviewers: [],
    createdAt,
  };
}
