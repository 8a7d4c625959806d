import type { Actor } from "../core/state.js";
import type { Answer, Command } from "../engine/command.js";
import type { Engine } from "../engine/engine-port.js";
import { unknownRun } from "../engine/refusal.js";
import { type Caller, THE_OPERATOR } from "../operations/caller.js";
import type { ExtraWrites, Operations } from "../operations/operations-port.js";
import { RefusedError } from "../operations/refused-error.js";
import type { LibraryEngine } from "./app-port.js";

const COMMANDS: Record<Command["type"], true> = {
  start: true,
  decide: true,
  cancel: true,
  resume: true,
  tell: true,
  reply: true,
  permit: true,
};

/** `app.engine`: the operations, for a program that names the person in each command. It reads as the operator. */
export function libraryEngine(operations: Operations, engine: Engine): LibraryEngine {
  const operator = operations.as(THE_OPERATOR);
  return {
    ...engine,
    async send(command: Command, writes?: ExtraWrites): Promise<Answer> {
      checkShape(command);
      return operations.as(callerOf(command)).send(command, writes);
    },
    view: operator.view,
    activity: async (id, after, limit) => (await operator.activity(id, after, limit)) ?? [],
    watch: operator.watch,
    async follow(id, signal) {
      const run = await operator.follow(id, signal);
      if (!run) throw new RefusedError(unknownRun(id));
      return run;
    },
  };
}

/** The program's word is taken for who someone is, and that it lets them in. A workflow's and a gate's rules still hold. */
function callerOf(command: Command): Caller {
  const vouched = { authorised: true, seesAllRuns: true };
  if (command.type !== "start") return { ...vouched, user: personOf(command.by) };
  return { ...vouched, user: personOf(command.trigger.user), isOwner: command.trusted };
}

/** Plain JavaScript can pass anything. Someone with no id would never count as the initiator, or as having approved. */
function personOf(given: Actor | string | undefined): Actor | undefined {
  const person = typeof given === "string" ? { id: given } : given;
  if (person === undefined || (typeof person?.id === "string" && person.id !== "")) return person;
  throw new TypeError(`A person is "PLATFORM:ID" or { id: "PLATFORM:ID", name }, and not ${JSON.stringify(given)}.`);
}

function checkShape(command: Command): void {
  if (!Object.hasOwn(COMMANDS, command.type))
    throw new TypeError(`A command's type is one of ${Object.keys(COMMANDS).join(", ")}, and not ${command.type}.`);
  if (command.type === "decide" && typeof command.gate !== "object")
    throw new TypeError("A decision names its gate as gate: { run: ID }.");
}

/** A run with no `user` is the operator's, so a person who was named in another way must not be dropped. */
export function checkRunOptions(options: object): void {
  const isKnown = (name: string): boolean => name === "conversation" || name === "user";
  if (typeof options !== "object" || !Object.keys(options).every(isKnown))
    throw new TypeError(`The options of run are { conversation, user }, and not ${JSON.stringify(options)}.`);
}
