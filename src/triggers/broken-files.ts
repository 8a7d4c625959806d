import { isDeepStrictEqual } from "node:util";
import type { RecordWrite } from "../core/task.js";
import type { Diagnostic, WorkflowEntry } from "../definition/catalog-port.js";
import { formatDiagnostics } from "../definition/diagnostics.js";
import { RecordSpace } from "../engine/record-space.js";
import type { InterfaceServices } from "../operations/operations-port.js";
import type { Workflow } from "../operations/workflows.js";
import { ALERTS, type Alert, clearAlert, raiseAlert } from "./alerts.js";
import type { HookLog } from "./hook-log.js";

const LISTED_ERRORS = 5;
const HOOKS_FILE = "hooks file";

/** What a workflow with triggers was when it last loaded. A file with errors no longer tells, not even its name. */
type LastLoaded = { file: string; events: string[] };

const TRIGGERED = new RecordSpace<LastLoaded>("triggered-workflows");

/** A workflow whose triggers have stopped, because its file has errors. */
export interface Stopped extends LastLoaded {
  name: string;
}

/** Notices the triggers that an edit has stopped, and says so in the log, the hook log and to the admins. */
export class BrokenFiles {
  constructor(
    private readonly services: InterfaceServices,
    private readonly hookLog: HookLog,
  ) {}

  async checkWorkflows(entries: Workflow[]): Promise<Stopped[]> {
    const { operations } = this.services;
    const known = new Map((await operations.records.list(TRIGGERED)).map(({ key, value }) => [key, value]));
    const alerted = new Set((await operations.records.list(ALERTS)).map(({ key }) => key));
    const records: RecordWrite[] = [];
    for (const { name, file, plan, enabled } of entries) {
      if (!plan || !enabled || plan.triggers.length === 0) continue;
      const loaded = { file, events: plan.triggers.flatMap((rule) => (rule.kind === "event" ? rule.event : [])) };
      if (!isDeepStrictEqual(known.get(name), loaded)) records.push(TRIGGERED.put(name, loaded));
      if (alerted.has(subjectOf(name))) records.push(clearAlert(subjectOf(name)));
      known.delete(name);
    }
    const stopped: Stopped[] = [];
    for (const [name, loaded] of known) {
      const broken = entries.find((entry) => !entry.plan && (entry.name === name || entry.file === loaded.file));
      if (broken) {
        stopped.push({ name, ...loaded });
        await this.report(name, workflowAlert(name, broken));
      } else {
        records.push(TRIGGERED.remove(name), clearAlert(subjectOf(name)));
      }
    }
    if (records.length > 0) await operations.commit({ records });
    return stopped;
  }

  async checkHooks(diagnostics: Diagnostic[]): Promise<void> {
    const { operations } = this.services;
    const cause = errorsText(diagnostics);
    const headline = {
      en: "The hooks file has errors. The hooks that they are in do not fire as written.",
      zh: "钩子文件有错误，出错的钩子不会按所写的内容触发。",
    };
    if (cause !== "") return this.report(HOOKS_FILE, { subject: HOOKS_FILE, headline, cause });
    if (await operations.records.get(ALERTS, HOOKS_FILE))
      await operations.commit({ records: [clearAlert(HOOKS_FILE)] });
  }

  private async report(hook: string, alert: Alert): Promise<void> {
    const { operations, log } = this.services;
    const { outbox, records } = await raiseAlert(this.services, alert);
    if (records.length === 0) return;
    const detail = `${alert.headline.en}\n${alert.cause}`;
    log.error({ hook }, detail);
    records.push(this.hookLog.entry({ event: "load", hook, outcome: "failed", detail }));
    await operations.commit({ outbox, records });
  }
}

const subjectOf = (workflow: string): string => `file ${workflow}`;

function workflowAlert(name: string, { diagnostics }: WorkflowEntry): Alert {
  const headline = {
    en: `The triggers of \`${name}\` start nothing until its file is mended.`,
    zh: `\`${name}\` 的文件有错误，修好之前它的触发器不会启动任何运行。`,
  };
  return { subject: subjectOf(name), headline, cause: errorsText(diagnostics) };
}

function errorsText(diagnostics: Diagnostic[]): string {
  return formatDiagnostics(diagnostics.filter(({ severity }) => severity === "error").slice(0, LISTED_ERRORS));
}
