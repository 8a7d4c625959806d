import { join } from "node:path";
import { z } from "@hono/zod-openapi";
import type { Plan } from "../../../src/definition/plan.js";
import type { Api } from "../api.js";
import { DefinitionFiles, diagnosticsOf, type Entry, type Kind } from "../definition-files.js";
import { checkSchema, formatSchema, sourceSchema } from "../definition-schemas.js";
import { isProblem, type Problem, problem } from "../problem.js";

interface Definitions<Found extends Entry> extends Kind<Found> {
  find(name: string): Found | Problem;
  describe(entry: Found): Promise<Omit<z.output<typeof sourceSchema>, "source" | "format" | "version" | "usedBy">>;
  /** Whether a workflow needs the entry of this name. */
  isUsedBy(plan: Plan, name: string): boolean;
  preview?(entry: Found): Pick<z.output<typeof checkSchema>, "graph" | "references"> | undefined;
  /** What `describe` gives, with the text. */
  reply: z.ZodType<z.output<typeof sourceSchema>>;
}

const draft = z.strictObject({
  source: z.string(),
  name: z
    .string()
    .regex(/^[^./\\\p{Cc}][^/\\\p{Cc}]*$/u, "a name cannot be empty, start with a dot or hold a slash")
    .optional()
    .openapi({
      description: "The file's name, without an extension. By default, the name in the text",
      pattern: undefined,
    }),
  format: formatSchema.optional().openapi({ description: "By default, told from the text" }),
});

const which = z.object({
  file: z.string().optional().openapi({ description: "As it is listed, when two files give the same name" }),
});

/** Reading, checking and saving files, which is the same for workflows and personas. */
export function definitionRoutes<Found extends Entry>(api: Api, kind: Definitions<Found>): void {
  const { noun, reply } = kind;
  const files = new DefinitionFiles(kind, join(api.site.app.config.home, `${noun}s`), api.site);
  const path = `/api/${noun}s/{name}` as const;

  function find(name: string, file: string | undefined): Found | Problem {
    if (file === undefined) return kind.find(name);
    const entry = kind.list().find((one) => one.name === name && one.file === file);
    return entry ?? problem("not-found", `There is no ${noun} called "${name}" in that file.`);
  }

  async function open(name: string | Problem, file?: string): Promise<z.output<typeof sourceSchema> | Problem> {
    const entry = isProblem(name) ? name : find(name, file);
    if (isProblem(entry)) return entry;
    // A shipped workflow never uses one of the user's personas.
    const users = api.site.app.catalog.list().filter(({ shipped }) => !shipped || entry.shipped);
    const usedBy = users.flatMap(({ name, plan }) => (plan && kind.isUsedBy(plan, entry.name) ? name : []));
    return { ...(await kind.describe(entry)), ...files.read(entry), usedBy };
  }

  api.route(
    { method: "post", path: `/api/${noun}s`, summary: `Create a ${noun}`, body: draft, reply, status: 201 },
    ({ body }) => open(files.create(body)),
  );

  api.route(
    { method: "get", path, summary: `A ${noun}, with its file's text`, query: which, reply },
    ({ params, query }) => open(params.name, query.file),
  );

  const edit = z.strictObject({ source: z.string(), version: sourceSchema.shape.version });
  api.route(
    { method: "put", path, summary: `Replace a ${noun}'s file`, query: which, body: edit, reply },
    async ({ params, query, body }) => {
      const entry = find(params.name, query.file);
      return isProblem(entry) ? entry : open(await files.update(entry, body.source, body.version));
    },
  );

  api.route(
    {
      method: "delete",
      path,
      summary: `Delete a ${noun}'s file`,
      query: which.extend({ version: z.string().optional() }),
      reply: z.object({ deleted: z.string() }),
    },
    ({ params, query }) => {
      const entry = find(params.name, query.file);
      return isProblem(entry) ? entry : (files.remove(entry, query.version) ?? { deleted: entry.name });
    },
  );

  api.route(
    {
      method: "post",
      path: `/api/checks/${noun}s`,
      summary: `Check a ${noun}'s text without saving it`,
      body: draft.extend({
        replaces: z
          .string()
          .optional()
          .openapi({ description: `The ${noun} being edited` }),
      }),
      query: which,
      reply: checkSchema,
    },
    ({ body, query }) => {
      const edited = body.replaces === undefined ? undefined : find(body.replaces, query.file);
      if (isProblem(edited)) return edited;
      const entries = edited ? files.checkEdit(edited, body.source) : files.checkDraft(body);
      const shown = entries.find(({ name }) => name === edited?.name) ?? entries[0];
      if (!shown) return problem("invalid-definition", `The text holds no ${noun}.`);
      return { diagnostics: diagnosticsOf(entries), name: shown.name, ...kind.preview?.(shown) };
    },
  );
}
