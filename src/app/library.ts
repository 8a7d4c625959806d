import type { Answer, Command } from "../engine/command.js";
import type { Engine } from "../engine/engine-port.js";
import { unknownRun } from "../engine/refusal.js";
import { type Caller, THE_OPERATOR } from "../operations/caller.js";
import type { ExtraWrites, Operations } from "../operations/operations-port.js";
import { RefusedError } from "../operations/refused-error.js";
import type { LibraryEngine } from "./app-port.js";

/** `app.engine`: the operations, for a program that names the person in each command. It reads as the operator. */
export function libraryEngine(operations: Operations, engine: Engine): LibraryEngine {
  const operator = operations.as(THE_OPERATOR);
  return {
    ...engine,
    send: (command: Command, writes?: ExtraWrites): Promise<Answer> =>
      operations.as(callerOf(command)).send(command, writes),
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
  if (command.type !== "start") return { ...vouched, user: command.by };
  return { ...vouched, user: command.trigger.user, isOwner: command.trusted };
}
