import * as z from "zod/mini";
import english from "zod/v4/locales/en.js";
import type { JsonObject } from "../definition/plan.js";
import type { StartCommand } from "../engine/command.js";
import type { CallerOperations, InterfaceServices } from "../operations/operations-port.js";
import { RefusedError } from "../operations/refused-error.js";
import type { CallerRunView } from "../operations/run-view.js";
import { messageOf } from "../system/log.js";

const { localeError } = english();

/** Whom a model is working for, and how its host follows a run. */
export interface ToolCaller {
  services: InterfaceServices;
  /** Those of the person, with `isAutomated`. */
  operations: CallerOperations;
  start: Pick<StartCommand, "trigger" | "cwd">;
  /** The session that asks. Its own turns would crowd all else out of the latest runs. */
  session?: string;
  /** Gives the run at its next stop, or as it is after `waitMs`. */
  follow(run: string, options: { waitMs: number; ask?: boolean }): Promise<CallerRunView>;
  /** Tells the model how a person decides a gate in this host. */
  gateAdvice(run: CallerRunView): string;
}

export interface Tool {
  name: string;
  title: string;
  description: string;
  isReadOnly: boolean;
  /** JSON Schema. */
  parameters(): JsonObject;
  /** Never rejects: whatever goes wrong is an answer that a model can act on. */
  call(caller: ToolCaller, args: unknown): Promise<ToolAnswer>;
}

export interface ToolAnswer {
  text: string;
  data?: Record<string, unknown>;
  isError: boolean;
}

/** A mistake of the caller's. Its message says what to do instead. */
export class ToolError extends Error {}

/** Another conversation's run gets the same answer as none at all. */
export const noSuchRun = (id: string): ToolError =>
  new ToolError(`There is no run called "${id}". Call cuegate_status with no arguments to list the latest.`);

interface Definition<Shape extends z.core.$ZodShape> extends Omit<Tool, "parameters" | "call"> {
  input: Shape;
  act(
    caller: ToolCaller,
    args: z.output<z.ZodMiniObject<Shape, z.core.$strict>>,
  ): Promise<Record<string, unknown> | string>;
}

export function defineTool<Shape extends z.core.$ZodShape>({ input, act, ...about }: Definition<Shape>): Tool {
  const schema = z.strictObject(input);

  async function answer(caller: ToolCaller, args: unknown): Promise<Record<string, unknown> | string> {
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
      const { operations, log } = caller.services;
      try {
        // A workflow's file and an error do not come through the operations.
        const value = operations.withoutSecrets(await answer(caller, args));
        return typeof value === "string"
          ? { text: value, isError: false }
          : { text: JSON.stringify(value), data: value, isError: false };
      } catch (error) {
        if (!(error instanceof ToolError || error instanceof RefusedError))
          log.error({ tool: about.name }, messageOf(error));
        return { text: operations.withoutSecrets(messageOf(error)), isError: true };
      }
    },
  };
}
