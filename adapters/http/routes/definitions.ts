import { join } from "node:path";
import { z } from "@hono/zod-openapi";
import type { Api } from "../api.js";
import { DefinitionFiles, diagnosticsOf, type Entry, type Kind } from "../definition-files.js";
import { isProblem, type Problem, problem } from "../problem.js";
import { checkSchema, formatSchema, sourceSchema } from "../schemas.js";

interface Definitions<Found extends Entry> extends Kind<Found> {
  find(name: string): Found | Problem;
  describe(entry: Found): Promise<Omit<z.output<typeof sourceSchema>, "source" | "format" | "version">>;
  graph?(entry: Found): z.output<typeof checkSchema>["graph"];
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

/** Reading, checking and saving files, which is the same for workflows and personas. */
export function definitionRoutes<Found extends Entry>(api: Api, kind: Definitions<Found>): void {
  const { noun, reply } = kind;
  const files = new DefinitionFiles(kind, join(api.site.app.config.home, `${noun}s`), api.site);
  const path = `/api/${noun}s/{name}` as const;

  async function open(name: string | Problem): Promise<z.output<typeof sourceSchema> | Problem> {
    const entry = isProblem(name) ? name : kind.find(name);
    return isProblem(entry) ? entry : { ...(await kind.describe(entry)), ...files.read(entry) };
  }

  api.route(
    { method: "post", path: `/api/${noun}s`, summary: `Create a ${noun}`, body: draft, reply, status: 201 },
    ({ body }) => open(files.create(body)),
  );

  api.route({ method: "get", path, summary: `A ${noun}, with its file's text`, reply }, ({ params }) =>
    open(params.name),
  );

  const edit = z.strictObject({ source: z.string(), version: sourceSchema.shape.version });
  api.route({ method: "put", path, summary: `Replace a ${noun}'s file`, body: edit, reply }, ({ params, body }) => {
    const entry = kind.find(params.name);
    return isProblem(entry) ? entry : open(files.update(entry, body.source, body.version));
  });

  api.route(
    {
      method: "delete",
      path,
      summary: `Delete a ${noun}'s file`,
      query: z.object({ version: z.string().optional() }),
      reply: z.object({ deleted: z.string() }),
    },
    ({ params, query }) => {
      const entry = kind.find(params.name);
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
      reply: checkSchema,
    },
    ({ body }) => {
      const edited = body.replaces === undefined ? undefined : kind.find(body.replaces);
      if (isProblem(edited)) return edited;
      const entries = edited ? files.checkEdit(edited, body.source) : files.checkDraft(body);
      const shown = entries.find(({ name }) => name === edited?.name) ?? entries[0];
      if (!shown) return problem("invalid-definition", `The text holds no ${noun}.`);
      return { diagnostics: diagnosticsOf(entries), graph: kind.graph?.(shown) };
    },
  );
}
