import { waitTopic } from "../core/notice.js";
import { ADMINS, OPERATOR } from "../core/state.js";
import type { Gate, Permission } from "../core/wait.js";
import type { Plan } from "../definition/plan.js";
import type { Refusal } from "../engine/command.js";
import { approvedByOthers, refuse, unknownRun, unknownSchedule } from "../engine/refusal.js";
import type { RunHeader } from "../engine/store-port.js";
import type { Backend } from "./backend.js";
import { type Caller, type Identity, isInPrivate } from "./caller.js";
import { currentPlan, type GateRules, gateRules } from "./current-rules.js";
import type { PersonalSchedule } from "./schedule-records.js";

/** An action with what it is done to. */
export type Intent =
  | [action: "start", subject: { name: string; plan?: Plan }]
  | [action: "see", subject: { run: string } | { gate: Gate } | "knowledge"]
  | [action: "decide", subject: { gate: Gate }]
  /** `see` is a run's status. `read` is its inputs, results, files and log. */
  | [action: "read" | "cancel" | "resume" | "resend", subject: { run: string }]
  | [action: "see" | "unschedule", subject: { schedule: PersonalSchedule }]
  /** To have schedules and reminders of one's own. What a schedule starts is a `start`, each time. */
  | [action: "schedule", subject?: undefined]
  /** `tell` is to steer a run's agents, or with `isAnswer` to answer a question that one has put. */
  | [action: "tell", subject: { run: string; isAnswer?: boolean }]
  /** `allowing` is the request, when the answer is not Deny. */
  | [action: "permit", subject: { run: string; allowing?: Permission }]
  | [action: "administer", subject?: undefined];

/**
 * Who may do what, for every interface. Gives the reason why not, or undefined if they may. It goes by the config and
 * the files as they are now. Whether a run's state allows the action is the engine's to say.
 */
export async function authorize(backend: Backend, who: Identity, ...intent: Intent): Promise<Refusal | undefined> {
  const [action, subject] = intent;
  if (!who.isAllowed) return refuse("not-allowed", `You are not allowed to use this bot. Your id is ${who.user?.id}`);
  if (who.isAutomated && (action === "decide" || action === "permit")) {
    return refuse("not-allowed", "A gate or a request is a person's to decide, and a model or a step asked.");
  }
  if (who.isAutomated && action === "tell") {
    return refuse("not-allowed", "Only a person may speak to an agent, and a model or a step asked.");
  }
  if (action === "start") return isInAllow(who, subject.plan) ? undefined : notInAllow(subject.name);
  if (!who.user) return refuse("not-allowed", "A trigger may only start runs.");
  if (action === "administer") return who.isAdmin ? undefined : refuse("not-allowed", "Only an admin may do that.");
  if (action === "schedule" || subject === "knowledge" || (who.isAdmin && action !== "decide")) return undefined;
  if ("schedule" in subject) return mayTend(who, action, subject.schedule);

  const run = "gate" in subject ? subject.gate.run : subject.run;
  const header = await backend.store.header(run);
  if (!header) return unknownRun(run);
  if (action === "decide") return mayDecide(backend, who, header, subject.gate);
  if ("gate" in subject) return (await seesGate(backend, who, header, subject.gate)) ? undefined : unknownRun(run);

  const plan = await currentPlan(backend, header);
  // Those who only hear the result, through `notify`, neither read its drafts nor direct its agents.
  const isTheirs =
    action === "read" || action === "permit" || action === "tell"
      ? wasAskedHere(who, header)
      : reportsHere(who, header, plan);
  // To a conversation that is not its own, a run is as good as unknown.
  if (!isTheirs) return action === "see" && (await isApproverOf(backend, who, header)) ? undefined : unknownRun(run);
  // An agent works with the access of whoever started its run, so nobody else may put words in their mouth.
  if (action === "tell" && header.run.trigger.user?.id !== who.user.id) {
    return refuse("not-allowed", "Only whoever started a run, or an admin, may speak to its agents.");
  }
  const [approved] = action === "tell" && !subject.isAnswer ? await approvalsOfOthers(backend, who, run) : [];
  if (approved) return approvedByOthers(approved, "direct its agents");
  if (action === "permit" && subject.allowing?.isForAdmins) {
    return refuse("not-allowed", "No sandbox would hold this, so only an admin may allow it.");
  }
  return action === "see" || action === "read" ? undefined : whyNotSteer(backend, who, header, plan);
}

async function mayDecide(backend: Backend, who: Identity, header: RunHeader, gate: Gate): Promise<Refusal | undefined> {
  const rules = await gateRules(backend, header, gate);
  const about = { run: gate.run, gates: [gate] };
  if (who.user?.operator) {
    if (!excludesOperator(rules)) return undefined;
    const whom = rules.approvers?.join(", ") ?? "someone other than the initiator";
    const message = `"${gate.title}" is for ${whom} to decide. The operator needs an override, which is recorded.`;
    return refuse("needs-override", message, about);
  }
  if (rules.barred === who.user?.id) {
    return refuse("initiator", `You started this run, so someone else has to decide "${gate.title}".`, about);
  }
  const notApprover = refuse("not-approver", `Only its approvers may decide "${gate.title}".`, about);
  // Approvers are named for the gate, and need not be among those who may start the workflow.
  if (isNamedApprover(who, rules)) return undefined;
  if (rules.approvers) return notApprover;
  if (who.isAdmin) return undefined;
  if (!(await wasPutHere(backend, who, header, gate, rules))) return notApprover;
  return whyNotSteer(backend, who, header, await currentPlan(backend, header));
}

/**
 * The approvals that a run is acting on, and that this person could not have given alone. They may neither change what
 * is done under those, nor have it done twice.
 */
export async function approvalsOfOthers(backend: Backend, who: Identity, run: string): Promise<Gate[]> {
  const stored = who.isAdmin ? undefined : await backend.store.load(run);
  if (!stored) return [];
  const gates: Gate[] = [];
  for (const state of stored.steps.values()) {
    const gate = state.kind === "gate" && state.status === "done" ? state.gate : undefined;
    if (gate?.decision?.choice !== "approve") continue;
    if ((gate.approvals ?? 1) > 1 || (await mayDecide(backend, who, stored, gate))) gates.push(gate);
  }
  return gates;
}

/** To move a run on takes what starting it would: its workflow, and its repository. */
function whyNotSteer(backend: Backend, who: Identity, { run }: RunHeader, plan: Plan | undefined): Refusal | undefined {
  return isInAllow(who, plan) ? whyNotRepo(backend, who, run.checkout?.name) : notInAllow(run.workflow);
}

/**
 * Who may use a configured repository. An admin may use any, as they could give its path, and a trigger that no person
 * set off is the author's own. One that has been taken out of the config is nobody else's.
 */
export function whyNotRepo(
  { config }: Backend,
  { user, isAdmin }: Identity,
  name: string | undefined,
): Refusal | undefined {
  if (name === undefined || isAdmin || !user) return undefined;
  const repo = config().repos[name];
  const mayUse = repo !== undefined && (repo.allow?.includes(user.id) ?? true);
  return mayUse ? undefined : refuse("not-allowed", `You are not among those who may use the repository ${name}.`);
}

/** A conversation sees the schedules that report to it. Only their owners remove them. */
function mayTend(who: Identity, action: Intent[0], { id, owner, conversation }: PersonalSchedule): Refusal | undefined {
  if (owner.id === who.user?.id) return undefined;
  if (conversation !== who.conversation) return unknownSchedule(id);
  return action === "see" ? undefined : refuse("not-owner", "Only whoever made it, or an admin, may remove it.");
}

/** A workflow's `allow` holds for admins too, when they start it. A trigger that no person set off is the author's own. */
function isInAllow({ user }: Caller, plan: Plan | undefined): boolean {
  return !user || user.operator === true || plan?.allow === undefined || plan.allow.includes(user.id);
}

function notInAllow(workflow: string): Refusal {
  return refuse("not-allowed", `You are not among those who may use ${workflow}.`);
}

function wasAskedHere({ conversation, seesAllRuns = false }: Caller, { run }: RunHeader): boolean {
  return seesAllRuns || (conversation !== undefined && run.trigger.conversation === conversation);
}

function reportsHere(who: Caller, header: RunHeader, plan: Plan | undefined): boolean {
  const { conversation = "" } = who;
  if (wasAskedHere(who, header)) return true;
  // A person whom `notify` does not name is in the audience only for having been an admin.
  return (
    header.run.audience.includes(conversation) && (!isInPrivate(who) || plan?.notify.includes(conversation) === true)
  );
}

async function seesGate(backend: Backend, who: Identity, header: RunHeader, gate: Gate): Promise<boolean> {
  const rules = await gateRules(backend, header, gate);
  return (isInPrivate(who) && isNamedApprover(who, rules)) || wasPutHere(backend, who, header, gate, rules);
}

/** A card that reached a person as an admin or an approver gives them nothing once they no longer are one. */
async function wasPutHere(
  { store }: Backend,
  who: Caller,
  header: RunHeader,
  gate: Gate,
  { to }: GateRules,
): Promise<boolean> {
  const { conversation = "" } = who;
  if (who.seesAllRuns || to.includes(conversation) || (to.length === 0 && wasAskedHere(who, header))) return true;
  // A group that has the card keeps its say.
  return !isInPrivate(who) && (await store.outbox({ topic: waitTopic(gate), conversation, limit: 1 })).length > 0;
}

/** An approver may follow a run in private, though not cancel or resume it. */
async function isApproverOf(backend: Backend, who: Identity, header: RunHeader): Promise<boolean> {
  if (!isInPrivate(who)) return false;
  for (const gate of await backend.store.gates({ run: header.run.id })) {
    if (isNamedApprover(who, await gateRules(backend, header, gate))) return true;
  }
  return false;
}

function isNamedApprover({ user, isAdmin }: Identity, { approvers = [], escalated }: GateRules): boolean {
  return [...approvers, ...escalated].some((approver) => (approver === ADMINS ? isAdmin : approver === user?.id));
}

function excludesOperator({ approvers, barred }: GateRules): boolean {
  const isNamed = approvers?.some((approver) => approver === ADMINS || approver === OPERATOR) ?? true;
  return !isNamed || barred !== undefined;
}
