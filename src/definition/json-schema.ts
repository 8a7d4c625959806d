import * as z from "zod/mini";
import { workflowSchema } from "./schema.js";

/** The workflow format as JSON Schema, for editors. */
export function workflowJsonSchema(): object {
  const schema = z.toJSONSchema(workflowSchema, {
    io: "input",
    target: "draft-7",
    override({ jsonSchema: part }) {
      // Editors match patterns without Unicode classes.
      if (part.pattern?.includes("\\p{")) delete part.pattern;
      if (part.properties)
        Object.assign(part, { additionalProperties: false, patternProperties: { "^(x-|\\$schema$)": {} } });
      if (part.properties?.version)
        part.properties.version = { type: ["string", "number"] } as z.core.JSONSchema.BaseSchema;
      const items = part.items as z.core.JSONSchema.BaseSchema | undefined;
      // One value may stand for a list of one.
      if (part.type === "array" && items?.type === "string") Object.assign(part, { type: ["array", "string"] });
    },
  });
  return { title: "Cuegate workflow", ...schema };
}
