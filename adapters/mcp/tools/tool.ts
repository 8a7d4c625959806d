import * as z from "zod/mini";
import english from "zod/v4/locales/en.js";
import type { Services } from "../../../src/app/services-port.js";
import type { Actor, Run } from "../../../src/core/state.js";
import { formatDiagnostics } from "../../../src/definition/diagnostics.js";
import type { JsonObject } from "../../../src/definition/plan.js";
import type { Refusal, StartCommand } from "../../../src/engine/command.js";
import type { RunView } from "../../../src/engine/engine-port.js";
import { messageOf } from "../../../src/system/log.js";
import { withoutSecrets } from "../../../src/system/redact.js";

const { localeError } = english();

/** Whom a model is working for, and how its host follows a run. */
export interface Caller {
  services: Services;
  user: Actor;
  start: Pick<StartCommand, "trigger" | "trusted" | "cwd">;
  sees(run: Run): boolean;
  /** Gives the run at its next stop, or as it is after `waitMs`. */
  follow(run: string, options: { waitMs: number; ask?: boolean }): Promise<RunView>;
  /** Tells the model how a person decides a gate in this host. */
  gateAdvice(run: RunView): string;
}

export interface Tool {
  name: string;
  title: string;
  description: string;
  isReadOnly: boolean;
  /** JSON Schema. */
  parameters(): JsonObject;
  /** Never rejects: whatever goes wrong is an answer that a model can act on. */
  call(caller: Caller, args: unknown): Promise<ToolAnswer>;
}

export interface ToolAnswer {
  text: string;
  data?: Record<string, unknown>;
  isError: boolean;
}

/** A mistake of the caller's. Its message says what to do instead. */
export class ToolError extends Error {}

export function refused({ message, diagnostics = [] }: Refusal): ToolError {
  return new ToolError([message, formatDiagnostics(diagnostics)].join("\n").trim());
}

interface Definition<Shape extends z.core.$ZodShape> extends Omit<Tool, "parameters" | "call"> {
  input: Shape;
  act(
    caller: Caller,
    args: z.output<z.ZodMiniObject<Shape, z.core.$strict>>,
  ): Promise<Record<string, unknown> | string>;
}

export function defineTool<Shape extends z.core.$ZodShape>({ input, act, ...about }: Definition<Shape>): Tool {
  const schema = z.strictObject(input);

  async function answer(caller: Caller, args: unknown): Promise<Record<string, unknown> | string> {
    // Some models send null for each argument that they mean to leave out.
    const isObject = typeof args === "object" && args !== null && !Array.isArray(args);
    const parsed = schema.safeParse(
      isObject ? Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null)) : (args ?? {}),
      { error: localeError },
    );
    if (parsed.success) return act(caller, parsed.data);
    const takes = Object.keys(input).join(", ") || "no arguments";
    throw new ToolError(`${z.prettifyError(parsed.error)}\n${about.name} takes ${takes}.`);
  }

  return {
    ...about,
    parameters() {
      const { $schema, ...parameters } = z.toJSONSchema(schema, { io: "input" });
      return parameters as JsonObject;
    },
    async call(caller, args) {
      const { config, log } = caller.services;
      try {
        const value = withoutSecrets(await answer(caller, args), config.secrets);
        return typeof value === "string"
          ? { text: value, isError: false }
          : { text: JSON.stringify(value), data: value, isError: false };
      } catch (error) {
        if (!(error instanceof ToolError)) log.error({ tool: about.name }, messageOf(error));
        return { text: withoutSecrets(messageOf(error), config.secrets), isError: true };
      }
    },
  };
}
