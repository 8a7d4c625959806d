import type { OwnTool } from "../../src/agent/agent-port.js";
import { withItems } from "../../src/agent/json-schema.js";
import type { Json, JsonObject } from "../../src/definition/plan.js";
import type { Knowledge } from "../../src/knowledge/knowledge-port.js";
import { CUT_MARK } from "../../src/system/shorten.js";

export type { OwnTool };

export const SUBMIT_RESULT = "submit_result";
/** Keeps one result from filling the model's context. */
export const MAX_RESULT_LENGTH = 30_000;

/** Makes a tool whose arguments are all text. A name that ends in `?` is optional. */
export function textTool<Name extends string>(
  name: string,
  description: string,
  fields: Record<Name, string>,
  run: (input: { [N in Name as N extends `${infer Bare}?` ? Bare : N]: string }) => string | Promise<string>,
): OwnTool {
  const all = Object.entries<string>(fields).map(([key, about]) => ({
    field: key.replace(/\?$/, ""),
    about,
    isNeeded: !key.endsWith("?"),
  }));
  const properties = Object.fromEntries(all.map(({ field, about }) => [field, { type: "string", description: about }]));
  return {
    name,
    description,
    schema: { type: "object", properties, required: all.filter(({ isNeeded }) => isNeeded).map(({ field }) => field) },
    run(input) {
      const entries = all.map(({ field, isNeeded }) => {
        const value = input?.[field] ?? (isNeeded ? undefined : "");
        if (value === undefined || typeof value === "object") throw new Error(`"${field}" must be given, as text.`);
        return [field, String(value)];
      });
      return run(Object.fromEntries(entries));
    },
  };
}

export function clip(text: string): string {
  const left = text.length - MAX_RESULT_LENGTH;
  return left > 0 ? `${text.slice(0, MAX_RESULT_LENGTH)}${CUT_MARK}\n[${left} more characters are not shown]` : text;
}

/** Takes whatever it is given: the step checks the report, and asks for a repair if it must. */
export function submitTool(schema: JsonObject, receive: (report: Json) => void): OwnTool {
  return {
    name: SUBMIT_RESULT,
    description: "Hands in the report. Call it only when you are asked for the report.",
    schema: withItems({ type: "object", ...schema }),
    run(report) {
      receive(report);
      return "Received.";
    },
  };
}

export function knowledgeTools(knowledge: Knowledge): OwnTool[] {
  const fields = { query: "Plain words", "collection?": "Search only this collection" };
  return [
    textTool(
      "search_knowledge",
      "Searches the stored documents and context cards.",
      fields,
      async ({ query, collection }) => {
        const hits = await knowledge.search(query, { collection: collection || undefined, limit: 8 });
        return hits.length > 0 ? JSON.stringify(hits) : "Nothing was found.";
      },
    ),
    textTool(
      "read_knowledge",
      "Gives a stored document or card in full.",
      { id: "The id of a search hit" },
      async ({ id }) => clip((await knowledge.read(id))?.text ?? "Nothing has that id."),
    ),
  ];
}
