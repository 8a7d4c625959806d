import { extname } from "node:path";
import { hasErrors } from "../diagnostics.js";
import { openMarkdown } from "../document/frontmatter.js";
import { Place } from "../document/place.js";
import { parseDocument } from "../document/read.js";
import type { Source } from "../document/source.js";
import type { Declaration } from "../name-index.js";
import { type Named, stemOf } from "../names.js";
import type { NativeWorkflow } from "./native-workflow.js";
import { readRoleGraph } from "./role-graph.js";
import { readSessionList } from "./session-list.js";
import { readStepList } from "./step-list.js";

/** Tells a file's dialect by its shape. A file that cannot be parsed gives one workflow, which holds nothing. */
export function workflowsIn(source: Source): NativeWorkflow[] {
  const isMarkdown = extname(source.file).toLowerCase() === ".md";
  const root = isMarkdown ? openMarkdown(source).fields : parseDocument(source);
  if (!root?.exists) {
    const fault =
      root || !source.text.trim() ? "there is no workflow in this file: it is empty" : "this file has no frontmatter";
    if (!hasErrors(source.diagnostics))
      source.report("error", 0, fault, isMarkdown ? "put the workflow between two lines of ---" : undefined);
    // The name is still wanted, to tell whoever runs it what is wrong.
    const [, name] = /^(?:name| {0,4}\{? ?"id") *: *["']?([^"'#\n]+)/im.exec(source.text) ?? [];
    return [{ root: new Place(source, undefined), name }];
  }
  if (root.isList && extname(source.file).toLowerCase() === ".json") return readSessionList(root);
  if (root.get("graph").exists) return [readRoleGraph(root)];
  const first = root.get("steps", 0);
  const isStepList = first.get("type").exists && !first.get("id").exists;
  return [isStepList ? readStepList(root) : { root, name: root.get("name").text }];
}

export function nameOf({ root, name, alias }: NativeWorkflow): Named {
  const stem = stemOf(root.source.file);
  return { name: (name?.trim() || stem).normalize("NFC"), aliases: [alias ?? stem] };
}

/** What can be told of a file's workflows without compiling them. */
export function declarationsIn(source: Source): Declaration[] {
  return workflowsIn(source).map((workflow) => {
    const { root } = workflow;
    const triggers = root.get("triggers").items();
    // A typo that leaves the file unreadable must not hand its secret to every script.
    const secrets = root.exists
      ? triggers.map((trigger) => trigger.get("webhook", "secret").text)
      : (source.text.match(/secret\W*:.*/gi) ?? []);
    const secretVariables = [
      ...secrets.flatMap((secret) => secret?.match(/\$\{\w+\}/g) ?? []),
      ...stepSecretsIn(root).map((name) => `\${${name}}`),
    ];
    return secretVariables.length > 0 ? { ...nameOf(workflow), secretVariables } : nameOf(workflow);
  });
}

/** The variables that steps name as `{{secret.NAME}}` or under `secrets`. Few files have any, so the text is asked first. */
function stepSecretsIn(root: Place): string[] {
  const { text } = root.source;
  if (!/secret/i.test(text)) return [];
  const listedIn = (place: Place): string[] => [
    ...(place.get("kind").exists ? place.get("secrets").items() : []).flatMap((name) => name.text?.match(/\w+/g) ?? []),
    ...(place.isList ? place.items() : place.entries()).flatMap(listedIn),
  ];
  return [...Array.from(text.matchAll(/\{\{\s*secret\.(\w+)/g), ([, name = ""]) => name), ...listedIn(root)];
}
