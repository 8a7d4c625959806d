import { extname } from "node:path";
import type { Diagnostic } from "./catalog-port.js";
import { readRole, readRoles } from "./compile/roles.js";
import type { Persona } from "./compile/unit.js";
import { hasErrors } from "./diagnostics.js";
import { openMarkdown } from "./document/frontmatter.js";
import { Place } from "./document/place.js";
import { parseDocument } from "./document/read.js";
import type { Source } from "./document/source.js";
import { withoutForeignFields } from "./foreign-fields.js";
import { type Named, stemOf } from "./names.js";

export interface PersonaItem extends Named {
  /** Absent when its file has errors. */
  persona?: Persona;
  diagnostics: Diagnostic[];
}

/** A Markdown file is one persona. A YAML file is one, or a `roles:` mapping of several. */
export function personasIn(source: Source): PersonaItem[] {
  const stem = stemOf(source.file);
  const { fields = new Place(source, undefined), body } =
    extname(source.file).toLowerCase() === ".md"
      ? openMarkdown(source, true)
      : { fields: parseDocument(source), body: "" };
  checkStrayTools(source, body, fields.exists);
  const several = readRoles(fields.get("roles"));
  const only = several.size === 0 ? readRole(withoutForeignFields(fields), stem, body) : undefined;
  const { identity, prepare, execute, report, systemPrompt } = only?.role ?? {};
  if (
    only &&
    !hasErrors(source.diagnostics) &&
    ![identity, prepare, execute, report, systemPrompt].some((text) => text?.trim())
  ) {
    source.report(
      "error",
      0,
      "this persona tells an agent nothing",
      "write its system prompt under the frontmatter, or give it an identity",
    );
  }
  const { diagnostics } = source;
  const item = (name: string, aliases: string[], persona: Persona): PersonaItem => ({
    name,
    aliases,
    diagnostics,
    persona: hasErrors(diagnostics) ? undefined : persona,
  });
  return only ? [item(only.role.name, [stem], only)] : [...several].map(([name, persona]) => item(name, [], persona));
}

/** A list that has missed the frontmatter would be only words in the prompt, and the role would get the default tools. */
function checkStrayTools(source: Source, body: string, hasFields: boolean): void {
  // Further down it is likely to be an example, as in a role that writes other roles.
  const top = hasFields ? /^\s*.*/.exec(body)?.[0] : /^\s*(.+\n?)*/.exec(body.slice(0, 4000))?.[0];
  const stray = /^[ \t]*(tools|disallowed[-_]?[tT]ools):/m.exec(top ?? "");
  if (!stray) return;
  source.report(
    "error",
    source.text.length - body.length + stray.index,
    `"${stray[1]}" is outside the frontmatter, so it would limit nothing`,
    "put the fields at the top of the file, between two unindented lines of ---",
  );
}
