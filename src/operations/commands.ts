import type { Actor } from "../core/state.js";
import type { Answer, Command, DecideCommand, EngineCommand, Refusal, StartCommand } from "../engine/command.js";
import { closedGate, duplicate, refuse, unknownRun } from "../engine/refusal.js";
import type { ExtraWrites } from "../engine/store-port.js";
import { approvalsOfOthers, authorize } from "./authorize.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";
import { findGate } from "./find-gate.js";
import { withRealValues } from "./real-values.js";
import { chooseRepos } from "./repos.js";
import { type StartRequest, withEarlierStart } from "./run-again.js";
import { findWorkflow } from "./workflows.js";

type Unsigned<One> = One extends { by: Actor } ? Omit<One, "by"> : One;

/** A command as an interface sends it. Who sent it, and whether they are trusted, comes from the caller. */
export type Request = Unsigned<Command> | StartRequest;

/** Authorizes a request, and hands it to the engine. A refusal commits nothing. */
export async function send(backend: Backend, who: Identity, request: Request, writes?: ExtraWrites): Promise<Answer> {
  const command = await commandFor(backend, who, request);
  if (!("refused" in command)) return backend.engine.send(command, writes);
  // A request that comes again is often refused for its own first effect, such as a gate that it closed.
  const first = writes?.key === undefined ? undefined : await backend.store.seen(writes.key);
  return first ? duplicate(first.run) : command;
}

async function commandFor(backend: Backend, who: Identity, request: Request): Promise<EngineCommand | Refusal> {
  if (request.type === "start") return startCommand(backend, who, request);
  const by = who.user;
  if (!by) return refuse("not-allowed", "Only a start can be sent without saying who asks.");
  if (request.type === "decide") return decideCommand(backend, who, { ...request, by });
  if (request.type === "permit" || request.type === "reply") {
    const wait = await backend.store.wait(request.token);
    if (!wait) return refuse("superseded", "That request is no longer open.");
    const { run } = wait;
    if (request.type === "reply") {
      return (await authorize(backend, who, "tell", { run, isAnswer: true })) ?? { ...request, by };
    }
    const allowing = request.allow && wait.kind === "permission" ? wait : undefined;
    return (await authorize(backend, who, "permit", { run, allowing })) ?? { ...request, by };
  }
  if (request.type === "tell") return tellCommand(backend, who, { ...request, by });
  const refusal = await authorize(backend, who, request.type, { run: request.run });
  if (refusal || request.type === "cancel") return refusal ?? { ...request, by };
  const mayRedo = request.from !== undefined || request.latest;
  return { ...request, by, usedApprovals: mayRedo ? await approvalsOfOthers(backend, who, request.run) : [] };
}

async function tellCommand(
  backend: Backend,
  who: Identity,
  request: Extract<Command, { type: "tell" }>,
): Promise<EngineCommand | Refusal> {
  const { run, text } = request;
  const refusal = await authorize(backend, who, "tell", { run });
  if (refusal?.refused !== "approved-by-others") return refusal ?? { ...request, conversation: who.conversation };
  // They may still answer a question, and on a platform without replies this is the way to.
  const { waits = [] } = (await backend.engine.view(run, "outline")) ?? {};
  const [question, ...others] = waits.filter(({ kind }) => kind === "question");
  if (!question || others.length > 0) return refusal;
  return commandFor(backend, who, { type: "reply", token: question.token, answer: text });
}

async function startCommand(backend: Backend, who: Identity, asked: StartRequest): Promise<StartCommand | Refusal> {
  const entry = await findWorkflow(backend, who, asked.workflow);
  if ("refused" in entry) return entry;
  const request = await withEarlierStart(backend, who, asked, entry.plan);
  if ("refused" in request) return request;
  // `trusted: false` is for values that an admin set off but did not choose, such as those of an event.
  const trusted = who.isAdmin && request.trusted !== false;
  if (request.workspace !== undefined && !trusted) {
    return refuse("not-allowed", "Only an admin may choose the workspace.");
  }
  const chosen = entry.plan ? chooseRepos(backend, who, entry.plan, request.inputs) : request;
  if ("refused" in chosen) return chosen;
  return { ...request, inputs: chosen.inputs, trusted, trigger: { ...request.trigger, user: who.user } };
}

async function decideCommand(
  backend: Backend,
  who: Identity,
  request: DecideCommand,
): Promise<EngineCommand | Refusal> {
  const gate = await findGate(backend, who, request.gate);
  if ("refused" in gate) return gate;
  const refusal = await authorize(backend, who, "decide", { gate });
  if (gate.status !== "open") {
    return refusal && (await authorize(backend, who, "see", { gate })) ? refusal : closedGate(gate);
  }
  // An override is recorded only where it made the difference.
  const override = refusal?.refused === "needs-override" && request.override === true;
  if (refusal && !override) return refusal;
  const given = withRealValues(gate, request.values, backend.secrets());
  if ("refused" in given) return given;
  const cwd = who.user?.operator ? request.cwd : undefined;
  return { ...request, ...given, gate, override, cwd };
}

/** Queues a run's undelivered messages again. */
export async function resend(backend: Backend, who: Identity, run: string): Promise<{ queued: number } | Refusal> {
  const refusal = await authorize(backend, who, "resend", { run });
  if (refusal) return refusal;
  return (await backend.store.header(run)) ? { queued: await backend.requeue(run) } : unknownRun(run);
}
