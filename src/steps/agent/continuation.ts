import type { Conversation, PastTurn } from "../../agent/agent-port.js";
import type { StepActivity } from "../../core/activity.js";
import type { StepValue } from "../../core/step-state.js";
import type { StepTask } from "../../core/task.js";
import type { AgentStep, Json } from "../../definition/plan.js";
import type { TaskContext } from "../../engine/executor-port.js";
import type { Store } from "../../engine/store-port.js";
import type { Assignment } from "../../prompt/turns.js";
import { withoutSecrets } from "../../system/redact.js";
import { FinalFault } from "./agent-fault.js";
import { estimateTokens } from "./history.js";

/** Of one step's tool calls and their results. No context holds more, so past it the oldest are not kept. */
const MAX_WORK_LENGTH = 4_000_000;

/** One step's part in a conversation. It is plain text, so that any agent and any model can take it up. */
interface Part {
  asked: string;
  /** Each tool call with its result. */
  work: string[];
  answered: string;
  images: string[];
}

/** A conversation as it stood at the end of a step. It is a blob of the run, so a waiting run holds none of it. */
export interface SavedConversation {
  parts: Part[];
  /** The agent's own session, where it has one that can be opened again. */
  session?: { agent: string; handle: Json };
}

/** What a step with `continue` goes on from. */
export interface Earlier extends SavedConversation {
  /** The last answer as it is now, if a person has edited it since. */
  edited?: string;
}

/** Notes an agent's tool calls, for the step that will continue. */
export class WorkLog {
  private readonly calls = new Map<string, string>();
  readonly entries: string[] = [];
  private length = 0;

  add(activity: StepActivity): void {
    if (activity.type === "tool-call")
      this.calls.set(activity.id, `${activity.name} ${JSON.stringify(activity.input)}`);
    if (activity.type !== "tool-result" || activity.name.endsWith("submit_result")) return;
    const entry = `You called ${this.calls.get(activity.id)}, and it gave:\n${activity.output}`;
    this.calls.delete(activity.id);
    this.entries.push(entry);
    this.length += entry.length;
    while (this.length > MAX_WORK_LENGTH) this.length -= this.entries.shift()?.length ?? 0;
  }
}

/** Undefined when the step continues none, one that was skipped or failed, or itself in its first round. */
export async function readEarlier(
  { run, step, values, conversation }: StepTask<AgentStep>,
  store: Pick<Store, "blob">,
  secrets: string[],
): Promise<Earlier | undefined> {
  const { isOwn, from } = step.continues ?? {};
  const value: StepValue | undefined = isOwn ? { conversation } : values.steps[from?.path[0] ?? ""];
  if (!value?.conversation) return undefined;
  const bytes = await store.blob(run.id, value.conversation);
  if (!bytes) throw new FinalFault("the store has lost the conversation that this step continues");
  const saved: SavedConversation = JSON.parse(new TextDecoder().decode(bytes));
  const isEdited = !isOwn && answerOf(withoutSecrets(value, secrets)) !== saved.parts.at(-1)?.answered;
  return { ...saved, edited: isEdited ? answerOf(value) : undefined };
}

/** Keeps the conversation with the attempt's outcome, and gives the name by which it is read again. */
export function keepConversation(
  earlier: Earlier | undefined,
  now: { assignment: Assignment; log: WorkLog; answer: StepValue; session: SavedConversation["session"] },
  { keep }: TaskContext,
  secrets: string[],
): string {
  const { guidance, task, edited, feedback, images } = now.assignment;
  const asked = [edited && `Your last answer was edited to:\n${edited}`, ...guidance, task, feedback];
  const part = { asked: asked.filter(Boolean).join("\n\n"), work: now.log.entries, images };
  // Blanked before it is JSON, in which a secret may be spelt another way.
  const answered = answerOf(withoutSecrets(now.answer, secrets));
  const parts = [...(earlier?.parts ?? []), { ...withoutSecrets(part, secrets), answered }];
  return keep("conversation", Buffer.from(JSON.stringify({ parts, session: now.session }))).hash;
}

function answerOf({ result = "", outputs }: StepValue): string {
  return outputs === undefined ? result : `${result}\n\n${JSON.stringify(outputs)}`;
}

/** Adds to an assignment what the agent has to be told of the conversation so far. */
export function takeUp(
  earlier: Earlier | undefined,
  assignment: Assignment,
  { isResumed }: Conversation,
  roomTokens: number,
  notes: Set<string>,
): void {
  if (!earlier) notes.add("The step that it continues gave no answer, so it began a new conversation.");
  assignment.edited = earlier?.edited;
  if (!earlier || isResumed) return;
  const { turns, leftOut } = turnsOf(earlier, roomTokens);
  assignment.history = turns;
  assignment.images = [...new Set([...earlier.parts.flatMap(({ images }) => images), ...assignment.images])];
  if (leftOut > 0) notes.add(`Of its earlier tool calls, ${leftOut} did not fit in the context, and it was told so.`);
}

/** What was asked and answered always goes whole. Of the tool calls, the newest that fit go too. */
function turnsOf({ parts }: SavedConversation, roomTokens: number): { turns: PastTurn[]; leftOut: number } {
  let room = parts.reduce((left, { asked, answered }) => left - estimateTokens(asked + answered), roomTokens);
  let leftOut = 0;
  const turns = parts.toReversed().map(({ asked, work, answered }) => {
    const shown = work.toReversed().flatMap((entry) => {
      const size = estimateTokens(entry);
      if (size > room) return [];
      room -= size;
      return [entry];
    });
    leftOut += work.length - shown.length;
    const gap = shown.length < work.length ? ` ${work.length - shown.length} of them are not shown.` : "";
    // On the user's side, since a model that saw calls as its own text would go on writing them so.
    const record = [`[A record of the tool calls that you then made.${gap}]`, ...shown.reverse()];
    return { user: [asked, ...(work.length > 0 ? record : [])].join("\n\n"), assistant: answered };
  });
  return { turns: turns.reverse(), leftOut };
}
