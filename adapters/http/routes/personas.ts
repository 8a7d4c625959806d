import { z } from "@hono/zod-openapi";
import type { PersonaEntry } from "../../../src/definition/catalog-port.js";
import type { Api } from "../api.js";
import { personaSchema, sourceSchema } from "../definition-schemas.js";
import { problem } from "../problem.js";
import { definitionRoutes } from "./definitions.js";

export function personaRoutes(api: Api): void {
  const { catalog } = api.site.app;
  const describe = ({ role, ...entry }: PersonaEntry) => ({ ...entry, description: role?.description });

  api.route({ method: "get", path: "/api/personas", summary: "Every persona", reply: z.array(personaSchema) }, () =>
    catalog.personas().map(describe),
  );

  definitionRoutes(api, {
    noun: "persona",
    reply: sourceSchema,
    list: () => catalog.personas(),
    check: (source, file) => catalog.checkPersona(source, file),
    find: (name) =>
      catalog.personas().find((entry) => entry.name === name) ??
      problem("not-found", `There is no persona called "${name}".`),
    isUsedBy: ({ roles }, name) => Object.values(roles).some((role) => role.name === name),
    describe: async (entry) => describe(entry),
  });
}
