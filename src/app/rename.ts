import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { memorySpacesOf } from "../capabilities/filter-new.js";
import { BINDINGS } from "../chat/bindings.js";
import type { RecordWrite } from "../core/task.js";
import type { Catalog, WorkflowEntry } from "../definition/catalog-port.js";
import type { Plan } from "../definition/plan.js";
import { fold } from "../definition/suggest.js";
import { withName } from "../definition/with-name.js";
import type { Refusal } from "../engine/command.js";
import { SWITCHES } from "../engine/record-space.js";
import { refuse, unknownWorkflow } from "../engine/refusal.js";
import type { Renamed } from "../operations/backend.js";
import { rewriteSchedules } from "../operations/schedule-records.js";
import { sessionSpacesOf } from "../steps/agent/history.js";
import { safeName } from "../system/safe-name.js";
import { writeAtomically } from "../system/write-atomically.js";
import { cronLinesOf } from "../triggers/cron-lines.js";
import { HookLog } from "../triggers/hook-log.js";
import { CURSORS } from "../triggers/schedules.js";
import { foldersToMove, type Move, moveFolders } from "../workspace/rename-folders.js";
import type { Services } from "./services-port.js";

const cannot = (why: string): Refusal => refuse("not-renamed", `Nothing was renamed: ${why}.`);

/**
 * Renames a workflow's file, and carries along all that is kept under its name. The file goes last, and each part before
 * it is safe to repeat, so after a crash the same command finishes the job. It also serves for a file renamed by hand.
 */
export async function renameWorkflow(services: Services, written: string, wanted: string): Promise<Renamed | Refusal> {
  const { catalog, store, engine, workspaces } = services;
  const [found, namesake] = [catalog.find(written), catalog.find(wanted)];
  // Once the name in a file has been changed, the old one may still find that file, or a shipped one that it had hidden.
  const isRenamed =
    namesake?.shipped === false &&
    (found?.shipped || (found?.name === namesake.name && fold(written) !== fold(found.name)));
  const entry = isRenamed ? undefined : found;
  const [from, to] = [entry?.name ?? written, entry ? wanted.trim() : (namesake?.name ?? wanted)];
  if (!entry && !namesake) return unknownWorkflow(written, catalog.nearest(written));
  if (from === to) return cannot("that is its name already");
  if (entry && namesake && namesake.file !== entry.file) return cannot(`${namesake.file} has the name ${to}`);
  const owner = entry ?? (found?.file === namesake?.file ? namesake : undefined);
  const edit = owner && editOf(catalog, { ...owner, name: from }, to);
  if (edit && "refused" in edit) return edit;

  const hasRuns = async (workflow: string): Promise<boolean> => (await store.runs({ workflow, limit: 1 })).length > 0;
  if (!entry && !(await hasRuns(from))) return unknownWorkflow(written, catalog.nearest(written));
  if ((await hasRuns(from)) && (await hasRuns(to)))
    return cannot(`there are runs under both names, which would be mixed`);
  const [busy] = await store.runs({ workflow: from, statuses: ["queued", "running"], limit: 1 });
  if (busy) return cannot(`${busy.run.id} is ${busy.run.status}. Wait for it to end or to wait, or cancel it`);
  // A workspace that the file names stays where it is.
  const folders = (entry ?? namesake)?.plan?.workspace === undefined ? foldersToMove(workspaces.root, from, to) : [];
  const differsInCase = from.toLowerCase() === to.toLowerCase();
  const taken = folders.find(([before, after]) => existsSync(before) && existsSync(after) && !differsInCase);
  if (taken) return cannot(`${taken[1]} is in the way`);

  // The switch is there first, so that a workflow that is off is never seen under its new name as on.
  await engine.post({ records: await switchFor(services, from, to) });
  const moving = folders.filter(([before]) => existsSync(before));
  moveFolders(moving);
  const spaces = [sessionSpacesOf, memorySpacesOf].map((prefixOf): Move => [prefixOf(from), prefixOf(to)]);
  if (!(await store.renameWorkflow({ from, to, folders, spaces }))) {
    moveFolders(moving.map(([before, after]) => [after, before]));
    return cannot(`a run of ${from} has just gone to work. Try again`);
  }
  const cursors = await cursorsFor(services, (entry ?? namesake)?.plan, from, to);
  await engine.post({ records: [...(await pointersFor(services, from, to)), ...cursors] });
  if (owner && edit) {
    writeAtomically(owner.file, edit.text);
    if (edit.file !== owner.file) renameSync(owner.file, edit.file);
  }
  await engine.post({ records: [SWITCHES.remove(from)] });
  return { name: to, file: edit?.file ?? namesake?.file ?? "", mentionedIn: filesNaming(services.config.home, from) };
}

function editOf(catalog: Catalog, entry: WorkflowEntry, to: string): { file: string; text: string } | Refusal {
  const { name, file: before } = entry;
  if (entry.shipped) return cannot(`${name} ships with Cuegate. Copy its file to your workflows, and rename that`);
  if (!entry.plan) return cannot(`${before} has errors`);
  const user = catalog
    .list()
    .find(({ plan }) => plan && (Object.hasOwn(plan.children, name) || plan.workflows?.includes(name)));
  if (user) return cannot(`${user.file} uses ${name}. Write ${to} there first`);
  const file = join(dirname(before), safeName(to) + extname(before));
  if (file.toLowerCase() !== before.toLowerCase() && existsSync(file)) return cannot(`${file} is in the way`);
  const text = withName(readFileSync(before, "utf8"), before, to);
  const [renamed, other] = catalog.check(text, file);
  const error = renamed?.diagnostics.find(({ severity }) => severity === "error");
  if (error) return cannot(error.message);
  return renamed?.name === to && !other
    ? { file, text }
    : cannot(`change the name in ${before} by hand, and then ask again`);
}

async function switchFor({ operations }: Services, from: string, to: string): Promise<RecordWrite[]> {
  const isOn = await operations.records.get(SWITCHES, from);
  return isOn === undefined ? [] : [SWITCHES.put(to, isOn)];
}

/** The conversations that are bound to it, and people's schedules. */
async function pointersFor({ operations: { records } }: Services, from: string, to: string): Promise<RecordWrite[]> {
  const bound = (await records.list(BINDINGS)).filter(({ value }) => value === from);
  const schedules = await rewriteSchedules(records, (one) => (one.workflow === from ? { ...one, workflow: to } : one));
  return [...bound.map(({ key }) => BINDINGS.put(key, to)), ...schedules];
}

/** How far each cron line has been dealt with, so that a missed slot is still caught up. The scheduler drops the old. */
async function cursorsFor(
  services: Services,
  plan: Plan | undefined,
  from: string,
  to: string,
): Promise<RecordWrite[]> {
  if (!plan) return [];
  const { operations } = services;
  const idsUnder = (name: string): string[] =>
    cronLinesOf([{ ...plan, name }], services, new HookLog(operations)).map(({ id }) => id);
  const stored = new Map((await operations.records.list(CURSORS)).map(({ key, value }) => [key, value]));
  const before = idsUnder(from);
  return idsUnder(to).flatMap((id, index) => {
    const cursor = stored.get(before[index] ?? "");
    return cursor && !stored.has(id) ? [CURSORS.put(id, { ...cursor, workflow: to })] : [];
  });
}

/** Hooks, tests and the config are the person's own to edit. */
function filesNaming(home: string, name: string): string[] {
  const filesIn = (folder: string): string[] =>
    existsSync(folder) ? readdirSync(folder).map((one) => join(folder, one)) : [];
  return [...filesIn(home), ...filesIn(join(home, "tests"))].filter(
    (file) =>
      /^[^.].*\.(ya?ml|json)$/.test(basename(file)) &&
      readFileSync(file, "utf8")
        .split(/[\s"',:[\]{}]+/)
        .includes(name),
  );
}
