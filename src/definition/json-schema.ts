import * as z from "zod/mini";
import { anyStep } from "./field-types.js";
import { workflowSchema } from "./schema.js";
import { STEP_KINDS } from "./step-kinds/table.js";

/** The workflow format as JSON Schema, for editors. */
export function workflowJsonSchema(): object {
  const step = {
    anyOf: Object.values(STEP_KINDS).map(({ schema }) => ({ ...toJsonSchema(schema), $schema: undefined })),
  };
  return { title: "Cuegate workflow", ...toJsonSchema(workflowSchema), definitions: { step } };
}

function toJsonSchema(schema: z.ZodMiniType): object {
  return z.toJSONSchema(schema, {
    io: "input",
    target: "draft-7",
    override({ zodSchema, jsonSchema: part }) {
      if (zodSchema === (anyStep as unknown)) part.$ref = "#/definitions/step";
      if (part.properties)
        Object.assign(part, { additionalProperties: false, patternProperties: { "^(x-|\\$schema$)": {} } });
      if (part.properties?.version)
        part.properties.version = { type: ["string", "number"] } as z.core.JSONSchema.BaseSchema;
      const items = part.items as z.core.JSONSchema.BaseSchema | undefined;
      // One value may stand for a list of one.
      if (part.type === "array" && items?.type === "string") Object.assign(part, { type: ["array", "string"] });
    },
  });
}
