import { randomUUID } from "node:crypto";
import type { Briefing, OwnTool } from "../../../src/agent/agent-port.js";
import { coerce, isObject, tryJson, withItems } from "../../../src/agent/json-schema.js";
import type { Json, JsonObject } from "../../../src/definition/plan.js";
import { asText } from "../../../src/definition/render.js";
import { messageOf } from "../../../src/system/log.js";
import type { CallOptions } from "./language-model.js";
import type { Completion, Message } from "./request.js";

type Definition = Extract<NonNullable<CallOptions["tools"]>[number], { type: "function" }>;
export type ToolResult = Extract<Extract<Message, { role: "tool" }>["content"][number], { type: "tool-result" }>;

/** A call in a form that every provider takes back in the history, whatever the model wrote. */
export interface ToolCall {
  id: string;
  name: string;
  input: JsonObject;
  /** Why it is not run. */
  problem?: string;
}

/** From this many rounds of the same calls with the same results, the model is told that it is going in circles. */
const REPEATS_BEFORE_WARNING = 3;
const GOING_IN_CIRCLES = "\n\n[You keep making this call and getting this result. Use it, or try something else.]";

/** The tools of one conversation, which never change, and the running of a model's calls to them. */
export class ToolRunner {
  readonly names: string[];
  readonly definitions: Definition[];
  private readonly tools: Map<string, OwnTool>;
  private readonly ids = new Set<string>();
  private lastRound = "";
  private repeats = 0;

  constructor(
    tools: OwnTool[],
    private readonly briefing: Pick<Briefing, "emit">,
  ) {
    this.tools = new Map(tools.map((tool) => [tool.name, tool]));
    this.names = [...this.tools.keys()];
    this.definitions = [...this.tools.values()].map(({ name, description, schema }) => ({
      type: "function",
      name,
      description,
      inputSchema: withItems(schema),
      // Strict mode would reject any schema with an optional field.
      strict: false,
    }));
  }

  read(given: { id?: string; name: string; input: Json }): ToolCall {
    // Some servers give no id, or number each reply's calls from nought, and others refuse an id that comes twice.
    const id = given.id && !this.ids.has(given.id) ? given.id : randomUUID().replaceAll("-", "").slice(0, 9);
    this.ids.add(id);
    const name = this.nameFor(given.name);
    const definition = this.definitions.find((one) => one.name === name);
    const input = readInput(given.input);
    if (!definition) {
      const problem = `There is no tool called "${name}". The tools are: ${this.names.join(", ") || "none"}.`;
      return { id, name, input: input ?? {}, problem };
    }
    if (!input)
      return { id, name, input: {}, problem: "The arguments were not a valid JSON object, so nothing was run." };
    return { id, name, input: coerce(input, definition.inputSchema as JsonObject) as JsonObject };
  }

  /** Runs one reply's calls at once. A call that the reply makes twice is run once. */
  async run(calls: ToolCall[]): Promise<ToolResult[]> {
    const { emit } = this.briefing;
    const started = new Map<string, Promise<ToolResult["output"]>>();
    const results = await Promise.all(
      calls.map(async (call): Promise<ToolResult> => {
        const { id, name, input, problem } = call;
        emit({ type: "tool-call", id, name, input });
        const key = JSON.stringify([name, input, problem]);
        const running = started.get(key) ?? this.execute(call);
        started.set(key, running);
        const output = await running;
        emit({ type: "tool-result", id, name, output: textOf(output), isError: output.type === "error-text" });
        return { type: "tool-result", toolCallId: id, toolName: name, output };
      }),
    );
    const round = JSON.stringify([...started.keys(), ...results.map(({ output }) => textOf(output))]);
    this.repeats = round === this.lastRound ? this.repeats + 1 : 1;
    this.lastRound = round;
    const last = results.at(-1);
    if (last && this.repeats >= REPEATS_BEFORE_WARNING && /^(error-)?text$/.test(last.output.type)) {
      last.output = { type: "text", value: textOf(last.output) + GOING_IN_CIRCLES };
    }
    return results;
  }

  private async execute({ name, input, problem }: ToolCall): Promise<ToolResult["output"]> {
    if (problem) return { type: "error-text", value: problem };
    try {
      const output = await this.tools.get(name)?.run(input);
      // Providers refuse an empty result, and one that was clipped between the halves of a surrogate pair.
      return { type: "text", value: asText(output).replace(/\p{Surrogate}/gu, "\ufffd") || "[no output]" };
    } catch (error) {
      return { type: "error-text", value: messageOf(error) };
    }
  }

  /** Models add a namespace or a control token to a name, or change its case: `functions.Read_File<|channel|>`. */
  private nameFor(given: string): string {
    if (this.names.includes(given)) return given;
    const bare = /^[\w-]{1,64}/.exec(given.trim().replace(/^(functions|tools|default_api)[.:]/, ""))?.[0] ?? "unnamed";
    const letters = (name: string): string => name.toLowerCase().replace(/[_-]/g, "");
    const [match, other] = this.names.filter((name) => letters(name) === letters(bare));
    return match && !other ? match : bare;
  }
}

/** Some servers stream parallel calls as one, with their arguments glued together: `{"path":"a"}{"path":"b"}`. */
export function ungluedCalls(content: Completion["content"]): Completion["content"] {
  return content.flatMap((part) => {
    if (part.type !== "tool-call" || !/\}\s*\{/.test(part.input) || tryJson(part.input) !== undefined) return [part];
    const listed = part.input.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\}\s*\{/g, (token) =>
      token[0] === "}" ? "},{" : token,
    );
    const inputs = tryJson(`[${listed}]`);
    if (!Array.isArray(inputs)) return [part];
    // Only the first call's name has come through, so one with other fields may be meant for another tool.
    const shapes = new Set(inputs.map((input) => Object.keys(input ?? {}).join()));
    return shapes.size === 1 ? inputs.map((input) => ({ ...part, input: JSON.stringify(input) })) : [part];
  });
}

export function textOf(output: ToolResult["output"]): string {
  if (output.type === "content")
    return output.value.map((part) => ("text" in part ? part.text : "[a file]")).join("\n");
  return "value" in output ? asText(output.value as Json) : "";
}

/** Arguments come as JSON, as nothing at all, or as JSON inside a JSON string. */
function readInput(given: Json | undefined): JsonObject | undefined {
  if (typeof given === "string") return given.trim() === "" ? {} : readInput(tryJson(given));
  if (given === null) return {};
  return isObject(given) ? given : undefined;
}
