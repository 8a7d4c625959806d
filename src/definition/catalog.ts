import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Catalog, Diagnostic, PersonaEntry, WorkflowEntry } from "./catalog-port.js";
import type { Found, Library } from "./compile/unit.js";
import { compileWorkflow } from "./compile/workflow.js";
import type { NativeWorkflow } from "./dialects/native-workflow.js";
import { workflowsIn } from "./dialects/workflow-file.js";
import { Disk, type DiskFile } from "./disk.js";
import { openSource } from "./document/source.js";
import { type PersonaItem, personasIn } from "./personas.js";
import type { Plan, Skill } from "./plan.js";
import { doubleBraces } from "./references.js";
import { type Named, Shelf, type Shelved, stemOf } from "./shelf.js";
import { skillIn } from "./skills.js";
import { nearest, suggest } from "./suggest.js";
import { watchFolders } from "./watch.js";

/** Well past the limit on child workflows, and well short of the stack's. */
const MAX_CALL_CHAIN = 20;

export interface Folders {
  home: string;
  shippedRoot: string;
  /** Read at each use, as they follow the config. */
  readonly workflowDirs: string[];
  readonly personaDirs: string[];
  capabilities: Library["capabilities"];
}

interface WorkflowItem extends Named {
  index: number;
  /** Kept from finding its name until it is compiled. */
  draft?: NativeWorkflow;
  compiled?: { entry: WorkflowEntry; look: number; stillHolds: (() => boolean)[] };
}

export function createCatalog(folders: Folders): Catalog {
  const disk = new Disk();
  const foldersOf = (kind: string, more: string[]): string[] => [
    ...new Set([join(folders.home, kind), ...more]),
    join(folders.shippedRoot, kind),
  ];
  const workflowFolders = (): string[] => foldersOf("workflows", folders.workflowDirs);
  const personaFolders = (): string[] => foldersOf("personas", folders.personaDirs);
  // Claude Code keeps `skills/` beside `agents/`, as the home keeps it beside `personas/`.
  const skillFolders = (): string[] =>
    personaFolders()
      .slice(0, -1)
      .map((folder) => join(dirname(folder), "skills"));
  const workflows = new Shelf(disk, workflowFolders, [".md", ".yaml", ".yml", ".json"], (file) =>
    workflowsIn(file.open()).map(itemOf),
  );
  const personas = new Shelf(disk, personaFolders, [".md", ".yaml", ".yml"], (file) => personasIn(file.open()));
  // A shipped workflow relies on its roles' reports and tools, so a user's persona of the same name is not for it.
  const shippedPersonas = new Shelf(
    disk,
    () => personaFolders().slice(-1),
    [".md"],
    (file) => personasIn(file.open()),
  );
  /** The workflows being compiled, each called by the one before it. */
  const calling: string[] = [];

  function entryOf({ item, file, shipped, rival }: Shelved<WorkflowItem>): WorkflowEntry {
    if (rival) return { name: item.name, file: file.path, shipped, diagnostics: [nameTaken(item.name, file, rival)] };
    const { compiled } = item;
    calling.push(item.name);
    try {
      if (compiled && (compiled.look === disk.look || compiled.stillHolds.every((holds) => holds()))) {
        compiled.look = disk.look;
        return compiled.entry;
      }
      const draft = item.draft ?? (workflowsIn(file.open())[item.index] as NativeWorkflow);
      const stillHolds: (() => boolean)[] = [];
      const fresh = compile(draft, item.name, shipped, stillHolds);
      const entry =
        compiled && !fresh.plan && JSON.stringify(fresh) === JSON.stringify(compiled.entry) ? compiled.entry : fresh;
      Object.assign(item, { draft: undefined, compiled: { entry, look: disk.look, stillHolds } });
      return entry;
    } finally {
      calling.pop();
    }
  }

  function compile(
    { root, notation = { text: doubleBraces } }: NativeWorkflow,
    name: string,
    shipped: boolean,
    stillHolds: (() => boolean)[],
  ): WorkflowEntry {
    const library = libraryNoting(stillHolds, shipped ? shippedPersonas : personas);
    const plan = root.exists ? compileWorkflow(root, name, notation, library) : undefined;
    return { name, file: root.source.file, shipped, plan, diagnostics: root.source.diagnostics };
  }

  /** Notes each thing that a workflow draws on, so that a change to any has it compiled again. */
  function libraryNoting(stillHolds: (() => boolean)[], personas: Shelf<PersonaItem>): Library {
    const noted = <T>(look: () => T): T => {
      const seen = look();
      stillHolds.push(() => look() === seen);
      return seen;
    };
    return {
      capabilities: folders.capabilities,
      persona(name) {
        const persona = noted(() => personaEntryOf(personas.find(name))?.persona);
        if (persona) return { value: persona };
        const [fault] = noted(() => personas.find(name)?.item)
          ? (personaEntryOf(personas.find(name))?.diagnostics ?? [])
          : [];
        if (fault) return unusable(`the persona "${name}"`, fault);
        return {
          problem: `no persona is called "${name}"`,
          hint: suggest(
            name,
            personas.list().map(({ item }) => item.name),
          ),
        };
      },
      skill: (name) =>
        skillOf(
          name,
          noted(() => skillFile(name)),
          noted(() => folderWithFiles(skillFile(name))),
        ),
      workflow(name) {
        const found = childPlan(name);
        stillHolds.push(() => "value" in found && (childPlan(name) as { value?: Plan }).value === found.value);
        return found;
      },
      script(path) {
        const source = noted(() => disk.file(path))?.open();
        if (!source) return { problem: `there is no file at ${path}`, hint: "the path starts at this file's folder" };
        return source.diagnostics[0] ? unusable("the script", source.diagnostics[0]) : { value: source.text };
      },
    };
  }

  function childPlan(name: string): Found<Plan> {
    const found = workflows.find(name);
    const called = found?.item.name ?? name;
    if (calling.includes(called))
      return {
        problem: `these workflows call each other in a cycle: ${[...calling.slice(calling.indexOf(called)), called].join(" -> ")}`,
      };
    if (!found) return { problem: `no workflow is called "${name}"`, hint: suggest(name, workflowNames()) };
    if (calling.length > MAX_CALL_CHAIN) return { problem: "this goes past the limit of 5 levels of child workflows" };
    const { plan, diagnostics } = entryOf(found);
    return plan
      ? { value: plan }
      : unusable(
          `the workflow "${name}"`,
          diagnostics.find(({ severity }) => severity === "error"),
        );
  }

  const workflowNames = (): string[] => workflows.list().map(({ item }) => item.name);
  function skillFile(name: string): DiskFile | undefined {
    // A plugin's subagent says `PLUGIN:SKILL`.
    const names = [name, name.replace(/^.*:/, "")];
    const found = skillFolders().flatMap((parent) =>
      names.filter((one) => disk.folder(parent)?.includes(one)).map((one) => join(parent, one)),
    );
    const files = found.flatMap((folder) =>
      (disk.folder(folder) ?? []).filter((one) => /^skill\.md$/i.test(one)).map((one) => join(folder, one)),
    );
    return files[0] === undefined ? undefined : disk.file(files[0]);
  }

  function folderWithFiles(skill: DiskFile | undefined): string | undefined {
    if (!skill) return undefined;
    const folder = dirname(skill.path);
    const hasMore = disk.folder(folder)?.some((name) => name !== basename(skill.path) && !name.startsWith("."));
    return hasMore ? realpathSync.native(folder) : undefined;
  }

  /** Each question from outside takes a fresh look at the disk. */
  const afresh =
    <A extends unknown[], R>(answer: (...args: A) => R) =>
    (...args: A): R => {
      disk.look += 1;
      return answer(...args);
    };
  const list = afresh(() => workflows.list().map(entryOf).sort(byName));
  const listPersonas = afresh(() =>
    personas
      .list()
      .flatMap((one) => personaEntryOf(one) ?? [])
      .map(({ persona: _, ...entry }) => entry)
      .sort(byName),
  );

  return {
    find: afresh((name) => {
      const found = workflows.find(name);
      return found && entryOf(found);
    }),
    list,
    mentioning: afresh((word) => workflows.mentioning(word).map(entryOf)),
    nearest: afresh((name) => nearest(name, workflowNames())),
    personas: listPersonas,
    check: afresh((content, file) =>
      workflowsIn(openSource(content, resolve(file))).map((draft, index) => {
        const { name } = itemOf(draft, index);
        calling.push(name);
        try {
          return compile(draft, name, false, []);
        } finally {
          calling.pop();
        }
      }),
    ),
    checkPersona: (content, file) =>
      personasIn(openSource(content, file)).map(({ name, persona, diagnostics }) => ({
        name,
        file,
        shipped: false,
        role: persona?.role,
        diagnostics,
      })),
    watch: watchFolders(
      () => [...workflowFolders().slice(0, -1), ...personaFolders().slice(0, -1)],
      () => [...list(), ...afresh(() => personas.list())().map(({ item }) => item)],
    ),
  };
}

function itemOf(draft: NativeWorkflow, index: number): WorkflowItem {
  const stem = stemOf(draft.root.source.file);
  return { name: (draft.name?.trim() || stem).normalize("NFC"), aliases: [draft.alias ?? stem], index, draft };
}

function personaEntryOf(
  found: Shelved<PersonaItem> | undefined,
): (PersonaEntry & Pick<PersonaItem, "persona">) | undefined {
  if (!found) return undefined;
  const { item, file, shipped, rival } = found;
  const persona = rival ? undefined : item.persona;
  const diagnostics = rival ? [nameTaken(item.name, file, rival)] : item.diagnostics;
  return { name: item.name, file: file.path, shipped, persona, role: persona?.role, diagnostics };
}

function nameTaken(name: string, { path }: DiskFile, rival: string): Diagnostic {
  const where = rival === path ? "twice in this file" : `in ${rival} too`;
  return {
    severity: "error",
    file: path,
    line: 1,
    column: 1,
    message: `the name "${name}" is used ${where}`,
    hint: "give one of them another name",
  };
}

function unusable(what: string, fault: Diagnostic | undefined): { problem: string } {
  return { problem: `${what} does not load: ${fault?.file}:${fault?.line}:${fault?.column} ${fault?.message}` };
}

const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : Number(a.name > b.name));

function skillOf(name: string, file: DiskFile | undefined, folder: string | undefined): Found<Skill> | undefined {
  const source = file?.open();
  const value = source && skillIn(source, name, folder);
  return source?.diagnostics[0] ? unusable(`the skill "${name}"`, source.diagnostics[0]) : value && { value };
}
