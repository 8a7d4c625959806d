import { dirname, join, resolve } from "node:path";
import type { Catalog, Diagnostic, ListScope, PersonaEntry, WorkflowEntry } from "./catalog-port.js";
import type { Found, Library, Persona, Problem } from "./compile/unit.js";
import { compileWorkflow } from "./compile/workflow.js";
import { DefinitionFiles, type Folders } from "./definition-files.js";
import { unusable } from "./diagnostics.js";
import { nameOf, workflowsIn } from "./dialects/workflow-file.js";
import { openSource, type Source } from "./document/source.js";
import { type DefinitionFile, type Located, listByName, type Named } from "./names.js";
import { type PersonaItem, personasIn } from "./personas.js";
import type { Plan } from "./plan.js";
import { doubleBraces } from "./references.js";
import { findSkill } from "./skill-folders.js";
import { nearest, suggest } from "./suggest.js";
import { summariesOf } from "./summaries.js";
import { watchFolders } from "./watch.js";

/** Well past the limit on child workflows, and well short of the stack's. */
const MAX_CALL_CHAIN = 20;

type WorkflowItem = Named & { entry: WorkflowEntry };

const NO_OTHER_FILE: Problem = { problem: "this draft cannot name another file", hint: "write its text here" };

export function createCatalog(options: Folders & Pick<Library, "capabilities">): Catalog {
  const files = new DefinitionFiles(options);
  const { cache } = files;
  /** The workflows being compiled, each called by the one before it. */
  const calling: string[] = [];

  const workflowsOf = (file: DefinitionFile): WorkflowItem[] =>
    files.load("workflows", file, (source) => compileFile(source, file.shipped));
  const personasOf = (file: DefinitionFile): PersonaItem[] => files.load("personas", file, personasIn);
  const namesOf = (kind: "workflows" | "personas"): string[] =>
    listByName(files.all(kind), (file) => files.declarationsIn(kind, file)).map(({ item }) => item.name);

  function compileFile(source: Source, shipped: boolean, library = libraryFor(shipped)): WorkflowItem[] {
    return workflowsIn(source).map((workflow) => {
      const { root, notation = { text: doubleBraces } } = workflow;
      const { name, aliases } = nameOf(workflow);
      calling.push(name);
      try {
        const plan = root.exists ? compileWorkflow(root, name, notation, library) : undefined;
        const { file, diagnostics } = root.source;
        return { name, aliases, entry: { name, file, shipped, plan, diagnostics } };
      } finally {
        calling.pop();
      }
    });
  }

  function workflowEntry(found: Located<Named>): WorkflowEntry | undefined {
    return conflictEntry(found) ?? workflowsOf(found.file)[found.index]?.entry;
  }

  function libraryFor(shipped: boolean): Library {
    return {
      capabilities: options.capabilities,
      persona: (name) => cache.get(`persona ${shipped} ${name}`, () => findPersona(name, shipped)),
      workflow: findChild,
      skill(name) {
        // Claude Code keeps `skills/` beside `agents/`, as the home keeps it beside `personas/`.
        const folders = files.ownFolders("personas").map((folder) => join(dirname(folder), "skills"));
        return findSkill(cache, folders, name);
      },
      text(path) {
        if (cache.stat(path).type !== "file")
          return { problem: `there is no file at ${path}`, hint: "the path starts at this file's folder" };
        const { text, diagnostics } = cache.read(path);
        return diagnostics.length > 0 ? unusable("the file", diagnostics) : { value: text };
      },
    };
  }

  function findPersona(name: string, isForShipped: boolean): Found<Persona> {
    // A shipped workflow relies on its roles' reports and tools, so a user's persona of the same name is not for it.
    const candidates = files.all("personas").filter(({ shipped }) => shipped || !isForShipped);
    const found = files.find("personas", name, candidates);
    const item = found && personasOf(found.file)[found.index];
    if (!found || !item) return { problem: `no persona is called "${name}"`, hint: suggest(name, namesOf("personas")) };
    const conflict = conflictEntry(found);
    if (item.persona && !conflict) return { value: item.persona };
    return unusable(`the persona "${name}"`, (conflict ?? item).diagnostics);
  }

  function findChild(name: string): Found<Plan> {
    const found = files.find("workflows", name);
    const called = found?.item.name ?? name;
    const refusal = problemWithChain([called]);
    if (refusal) return refusal;
    const entry = found && workflowEntry(found);
    if (!entry) return { problem: `no workflow is called "${name}"`, hint: suggest(name, namesOf("workflows")) };
    if (!entry.plan) return unusable(`the workflow "${name}"`, entry.diagnostics);
    // Text that is only being checked can close a cycle which the files on disk do not have.
    const caller = Object.keys(entry.plan.children).find((child) => calling.includes(child));
    return (caller !== undefined && problemWithChain([called, caller])) || { value: entry.plan };
  }

  function problemWithChain(onward: string[]): Problem | undefined {
    const start = calling.indexOf(onward.at(-1) ?? "");
    if (start < 0 && calling.length <= MAX_CALL_CHAIN) return undefined;
    // Whether this is a fault depends on who is calling, and not on the files alone.
    cache.doNotKeep();
    if (start < 0) return { problem: "this goes past the limit of 5 levels of child workflows" };
    const cycle = [...calling.slice(start), ...onward].join(" -> ");
    return { problem: `these workflows call each other in a cycle: ${cycle}` };
  }

  const filesIn = (kind: "workflows" | "personas", scope: ListScope): DefinitionFile[] =>
    files.all(kind).filter(({ shipped }) => scope === "all" || !shipped);
  const listWorkflows = (scope: ListScope): WorkflowEntry[] =>
    listByName(filesIn("workflows", scope), workflowsOf)
      .map((found) => conflictEntry(found) ?? found.item.entry)
      .sort(byName);
  const listPersonas = (scope: ListScope = "all"): Located<PersonaItem>[] =>
    listByName(filesIn("personas", scope), personasOf);

  return {
    find: (name) =>
      files.query(() => {
        const found = files.find("workflows", name);
        return found && workflowEntry(found);
      }),
    list: (scope = "all") => files.query(() => listWorkflows(scope)),
    summaries: () =>
      files.query(() => {
        const all = files.all("workflows");
        const summaries = summariesOf(all, workflowsOf, cache, files.summaryIndex());
        return listByName(all, ({ path }) => summaries.get(path) ?? [])
          .map((found) => conflictEntry(found) ?? found.item.entry)
          .sort(byName);
      }),
    secretVariables: () =>
      files.query(() => {
        const own = files.all("workflows").filter(({ shipped }) => !shipped);
        const declarations = own.flatMap((file) => files.declarationsIn("workflows", file));
        return declarations.flatMap(({ secretVariables = [] }) => secretVariables);
      }),
    nearest: (name) => files.query(() => nearest(name, namesOf("workflows"))),
    personas: () =>
      files
        .query(listPersonas)
        .map((found) => conflictEntry(found) ?? personaEntry(found.item, found.file))
        .sort(byName),
    check(content, file, { standsAlone = false } = {}) {
      const library = { ...libraryFor(false), ...(standsAlone && { text: () => NO_OTHER_FILE }) };
      return files.query(() =>
        compileFile(openSource(content, resolve(file)), false, library).map(({ entry }) => entry),
      );
    },
    checkPersona: (content, path) =>
      personasIn(openSource(content, path)).map((item) => personaEntry(item, { path, shipped: false })),
    watch: watchFolders(
      () => [...files.ownFolders("workflows"), ...files.ownFolders("personas")],
      () => files.query(() => [...listWorkflows("own"), ...listPersonas("own")]),
    ),
  };
}

function personaEntry(item: PersonaItem, { path, shipped }: Omit<DefinitionFile, "key">): PersonaEntry {
  return { name: item.name, file: path, shipped, role: item.persona?.role, diagnostics: item.diagnostics };
}

/** How a workflow or a persona is listed when it has lost its name. */
function conflictEntry({ item: { name }, file, conflictsWith }: Located<Named>): WorkflowEntry | undefined {
  if (conflictsWith === undefined) return undefined;
  const where = conflictsWith === file.path ? "twice in this file" : `in ${conflictsWith} too`;
  const diagnostic: Diagnostic = {
    severity: "error",
    file: file.path,
    line: 1,
    column: 1,
    message: `the name "${name}" is used ${where}`,
    hint: "give one of them another name",
  };
  return { name, file: file.path, shipped: file.shipped, diagnostics: [diagnostic] };
}

const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : Number(a.name > b.name));
